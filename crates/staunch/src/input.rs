//! The files that the user names.

use std::path::Path;

use staunch_core::loader::{DiskLoader, LoadError, Loader};
use staunch_core::{Diagnostic, Source};

use crate::console::{Console, Outcome, Status};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Stark,
    Starlark,
}

pub fn read(path: &Path) -> Result<Source, LoadError> {
    DiskLoader::around(path)?.load(path)
}

/// A program, and the language that its extension names.
pub fn open(console: &Console, path: &Path) -> Outcome<(Language, Source)> {
    let source = read(path).map_err(|error| console.fail(Status::Io, error))?;
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("stark" | "jspec") => Ok((Language::Stark, source)),
        Some("star" | "bzl" | "sky") => Ok((Language::Starlark, source)),
        _ => {
            let error = Diagnostic::error(format!("cannot tell the language of `{}`", path.display()));
            let help = "STARK is `.stark` or `.jspec`; Starlark is `.star`, `.bzl` or `.sky`";
            Err(console.fail(Status::Usage, error.with_help(help)))
        }
    }
}
