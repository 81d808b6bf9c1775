//! Opens a STARK model, and reports what goes wrong with it.

use std::path::Path;

use staunch_core::Source;
use staunch_study::{Error, ErrorKind, Model};

use crate::console::{Console, Outcome, Status};
use crate::input::{self, Language};

pub fn open(console: &Console, path: &Path) -> Outcome<Model> {
    let source = input::read(path).map_err(|error| console.fail(Status::Io, error))?;
    Language::expect_model(path).map_err(|error| console.fail(Status::Usage, error))?;
    compile(console, source)
}

/// The model, after its warnings have been reported.
pub fn compile(console: &Console, source: Source) -> Outcome<Model> {
    let model = Model::compile(source).map_err(|error| report(console, &error))?;
    console.report(model.sources(), model.warnings());
    Ok(model)
}

pub fn report(console: &Console, error: &Error) -> Status {
    console.report(&error.sources, &error.diagnostics);
    if error.kind == ErrorKind::Usage { Status::Usage } else { Status::Error }
}
