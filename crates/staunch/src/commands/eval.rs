use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use staunch_core::data::{self, Data};
use staunch_core::{Diagnostic, Language, Sources};
use staunch_starlark::DiagnosticKind;

use super::why::Why;
use crate::configuration::{self, Schema};
use crate::console::{Console, Outcome, Status, Stderr};
use crate::script::arguments::Setting;
use crate::script::{Host, Output};
use crate::{input, language, machine};

#[derive(Args)]
pub struct Eval {
    /// Stav entries, which merge in order; or one Starlark file, whose public globals are printed if they are data
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The notation
    #[arg(short, long, value_name = "FORMAT", default_value = "json", ignore_case = true)]
    output: Notation,
    /// Write the JSON of RFC 8785: sorted, and with no blanks
    #[arg(long)]
    canonical: bool,
    /// Print only this part, such as `servers."eu.west".0`
    #[arg(long, value_name = "ATTR")]
    path: Option<data::Path>,
    #[command(flatten)]
    schema: Schema,
    /// Add a contribution that beats every priority; repeatable
    #[arg(long, value_name = "ATTR=EXPR", help_heading = "Stav")]
    set: Vec<String>,
    /// In place of the value, list every contribution to this attribute; `*` marks the winners
    #[arg(long, value_name = "ATTR", help_heading = "Stav", conflicts_with_all = ["path", "output", "canonical"])]
    why: Option<data::Path>,
    #[command(flatten)]
    setting: Setting,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Notation {
    Json,
    Toml,
    Yaml,
}

pub fn eval(console: &Console, arguments: &Eval) -> Outcome {
    let notation = match (arguments.output, arguments.canonical) {
        (Notation::Json, false) => data::Notation::Json,
        (Notation::Json, true) => data::Notation::CanonicalJson,
        (Notation::Toml, false) => data::Notation::Toml,
        (Notation::Yaml, false) => data::Notation::Yaml,
        (_, true) => return Err(console.fail(Status::Usage, Diagnostic::error("`--canonical` is only for JSON"))),
    };
    let Eval { files, schema, set, why, .. } = arguments;
    let is_for_stav =
        files.len() > 1 || schema.root.is_some() || schema.std.is_some() || !set.is_empty() || why.is_some();
    for path in files {
        match language::of(console, path)? {
            Language::Stav => {}
            _ if !is_for_stav => return script(console, arguments, notation),
            _ => {
                let error = Diagnostic::error(format!("`{}` is not Stav", path.display()))
                    .with_note("only Stav takes several files, `--root`, `--std`, `--set` and `--why`");
                return Err(console.fail(Status::Usage, error));
            }
        }
    }
    if let Some(flag) = arguments.setting.dialect.given_flag() {
        return Err(console.conflict(flag, "a Stav program; it is for Starlark"));
    }
    configuration(console, arguments, notation)
}

fn configuration(console: &Console, arguments: &Eval, notation: data::Notation) -> Outcome {
    let Eval { files, schema, set, setting, .. } = arguments;
    let compile = || configuration::compile(console, files, schema, setting.root_dir.as_deref(), set);
    // The command is about to end, which frees these faster than dropping them would.
    let program = ManuallyDrop::new(machine::returning_memory(compile)?);
    let limits = staunch_host::configuration::limits(setting.fuel, setting.max_memory);
    let failed = |failure| configuration::report(console, &failure);
    let evaluation = program.evaluation().limits(limits);
    let evaluation = if arguments.why.is_some() { evaluation.keep_origins() } else { evaluation };
    let value = ManuallyDrop::new(evaluation.run().map_err(failed)?);
    if let Some(path) = &arguments.why {
        let contributions = value.contributions(path).map_err(failed)?;
        return console.print(Why { sources: program.sources(), contributions: &contributions }, Status::Success);
    }
    let document = value.document(&arguments.path.clone().unwrap_or_default(), notation).map_err(failed)?;
    console.print(document, Status::Success)
}

fn script(console: &Console, arguments: &Eval, notation: data::Notation) -> Outcome {
    let source = input::read_script(console, &arguments.files[0])?;
    let host = Host::new(console, &arguments.setting, Output::new(Stderr));
    let (mut thread, environment) =
        host.thread(host.files(Some(&arguments.files[0]))?, arguments.setting.dialect.options(), []);
    let module = host.judge(thread.run(source, &environment))?;
    let (data, warnings) = host.judge(staunch_host::script::data(&mut thread, &module))?;
    console.report(&Sources::default(), &warnings);

    let not_data = |error: Diagnostic| console.fail(Status::Error, error.with_code(DiagnosticKind::NotData.code()));
    let part: &Data =
        arguments.path.as_ref().map_or(Ok(&data), |path| path.select(&data)).map_err(|error| not_data(*error))?;
    let document = part.document(notation).map_err(|error| not_data(Diagnostic::error(error.to_string())))?;
    console.print(document, Status::Success)
}
