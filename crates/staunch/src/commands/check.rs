use std::path::PathBuf;
use std::slice;

use clap::Args;
use staunch_core::{Diagnostic, Language, Source, Sources};
use staunch_study::Model;

use crate::configuration::{self, Schema};
use crate::console::{Console, Outcome, Status};
use crate::script::arguments::Dialect;
use crate::walk::{self, Input};
use crate::{batch, input, model};

#[derive(Args)]
pub struct Check {
    /// STARK (`.stark`, `.jspec`), Stav entries (`.stav`) or Starlark (`.star`, `.bzl`, `.sky`); a directory means
    /// those below it, but no link or hidden entry
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// STARK: print each model as it is lowered
    #[arg(long)]
    ir: bool,
    /// Stav: the directory that imports and paths cannot leave [default: that of the file]
    #[arg(long, value_name = "DIR")]
    root_dir: Option<PathBuf>,
    #[command(flatten)]
    schema: Schema,
    #[command(flatten)]
    dialect: Dialect,
}

/// Checks every file, and gives the gravest status of any.
pub fn check(console: &Console, arguments: &Check) -> Outcome {
    let (inputs, status) = walk::sources(console, &arguments.paths, None);
    if inputs.is_empty() && status == Status::Success {
        console.report(&Sources::default(), &[Diagnostic::warning("there is no source file to check")]);
    }
    Ok(status.max(batch::run(console, &inputs, |console, input, results| {
        if let Some(model) = file(console, input, arguments)?.filter(|_| arguments.ir) {
            let heading = if inputs.len() > 1 { format!("// {}\n", input.path.display()) } else { String::new() };
            *results = format!("{heading}{}", model.program());
        }
        Ok(Status::Success)
    })?))
}

/// Gives the model, if the file is one.
fn file(console: &Console, input: &Input, arguments: &Check) -> Outcome<Option<Model>> {
    if Language::of(&input.path) == Some(Language::Stav) {
        if input.is_named || configuration::is_entry(console, &input.path, &arguments.schema)? {
            let place = (&arguments.schema, arguments.root_dir.as_deref());
            configuration::compile(console, slice::from_ref(&input.path), place, &[])?;
        }
        return Ok(None);
    }
    let source = input::read(console, &input.path)?;
    match Language::of_program(&input.path).map_err(|error| console.fail(Status::Usage, error))? {
        Language::Stark => model::compile(console, source).map(Some),
        _ => script(console, source, &arguments.dialect).and(Ok(None)),
    }
}

fn script(console: &Console, source: Source, dialect: &Dialect) -> Outcome<()> {
    let options = dialect.options();
    let predeclared = staunch_study::script::environment(options).predeclared();
    let diagnostics = staunch_starlark::check(&source, options, &predeclared);
    console.report(&source.into(), &diagnostics);
    if diagnostics.has_errors() { Err(Status::Error) } else { Ok(()) }
}
