//! Opens a STARK model, and reports what goes wrong with it.

use std::path::Path;

use staunch_core::{Language, Source};
use staunch_study::{Error, ErrorKind, Model};

use crate::console::{Console, Outcome, Status};
use crate::{input, language};

/// Reports no warnings, since those depend on the params that a study sets.
pub fn open(console: &Console, path: &Path) -> Outcome<Model> {
    let source = input::read(console, path)?;
    if language::of(console, path)? != Language::Stark {
        input::expect(console, path, Language::Stark, "a STARK model")?;
    }
    Model::compile(source).map_err(|error| report(console, &error))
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
