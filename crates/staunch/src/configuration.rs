//! Stav programs on the disk.

use std::path::{Path, PathBuf};

use clap::Args;
use staunch_core::FileId;
use staunch_host::configuration::Setup;
use staunch_stav::syntax::{self, tree::Item};
use staunch_stav::{Compiler, Failure, Program};

use crate::console::{Console, Outcome, Status};
use crate::input;

// What `check`, `eval` and `lsp` take.
#[derive(Args, Default)]
#[command(next_help_heading = "Stav")]
pub struct Schema {
    /// The root struct, which the first entry declares [default: Root]
    #[arg(long, value_name = "STRUCT")]
    pub root: Option<String>,
    /// Serve `std/NAME` from DIR/NAME.stav
    #[arg(long, value_name = "DIR")]
    pub std: Option<PathBuf>,
}

/// Checks the program that has these entries, and reports its warnings.
pub fn compile(
    console: &Console,
    entries: &[PathBuf],
    (schema, root_dir): (&Schema, Option<&Path>),
    settings: &[String],
) -> Outcome<Program> {
    let setup = Setup { root_dir, root_struct: schema.root.as_deref(), std: schema.std.as_deref(), settings };
    let compiled = setup.compile(entries).map_err(|error| console.fail(Status::Io, error))?;
    let program = compiled.map_err(|mut failure| {
        if let ([error], Some(path)) = (&*failure.diagnostics, entries.iter().find(|path| !path.is_file()))
            && failure.is_unreadable_entry()
        {
            failure.diagnostics = vec![input::with_advice(error.clone(), path)].into();
        }
        report(console, &failure)
    })?;
    console.report(program.sources(), program.warnings());
    Ok(program)
}

/// Whether a file declares the root struct, and so is a program. Any other file has a meaning only in the
/// programs that use it, so all that is wrong with it alone is its syntax, which this reports.
pub fn is_entry(console: &Console, path: &Path, schema: &Schema) -> Outcome<bool> {
    let source = input::read(console, path)?;
    let (file, errors) = syntax::parse(FileId::ENTRY, source.text());
    if !errors.is_empty() {
        console.report(&source.into(), &errors);
        return Err(Status::Error);
    }
    let root = schema.root.as_deref().unwrap_or(Compiler::DEFAULT_ROOT);
    Ok(file.items.iter().any(|item| matches!(item, Item::Struct(it) if &source.text()[it.name.range()] == root)))
}

pub fn report(console: &Console, failure: &Failure) -> Status {
    console.report(&failure.sources, &failure.diagnostics);
    if failure.is_unreadable_entry() { Status::Io } else { Status::Error }
}
