//! Opens a STARK model, and reports what goes wrong with it.

use std::path::Path;

use staunch_core::{Diagnostic, Source};
use staunch_study::{Error, ErrorKind, Model};

use crate::console::{Console, Outcome, Status};
use crate::input::{self, Language};

pub fn open(console: &Console, path: &Path) -> Outcome<Model> {
    let (Language::Stark, source) = input::open(console, path)? else {
        return Err(
            console.fail(Status::Usage, Diagnostic::error(format!("`{}` is not a STARK model", path.display())))
        );
    };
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
