//! The files that the user names.

use std::path::{Path, PathBuf};

use staunch_core::loader::{DiskLoader, LoadError, Loader};
use staunch_core::{Diagnostic, Source};

use crate::console::{Console, Outcome, Status};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Stark,
    Starlark,
}

impl Language {
    /// The one that the extension names.
    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "stark" | "jspec" => Some(Self::Stark),
            "star" | "bzl" | "sky" => Some(Self::Starlark),
            _ => None,
        }
    }
}

pub fn read(path: &Path) -> Result<Source, LoadError> {
    DiskLoader::around(path)?.load(path)
}

/// A program, and the language that its extension names.
pub fn open(console: &Console, path: &Path) -> Outcome<(Language, Source)> {
    let source = read(path).map_err(|error| console.fail(Status::Io, error))?;
    Language::of(path).map(|language| (language, source)).ok_or_else(|| {
        let error = Diagnostic::error(format!("cannot tell the language of `{}`", path.display()));
        let help = "STARK is `.stark` or `.jspec`; Starlark is `.star`, `.bzl` or `.sky`";
        console.fail(Status::Usage, error.with_help(help))
    })
}

/// A Starlark file. Its name may be any but that of another language's, as `BUILD` is.
pub fn open_script(console: &Console, path: &Path) -> Outcome<Source> {
    if Language::of(path) == Some(Language::Stark) {
        let error = Diagnostic::error(format!("`{}` is a STARK model, and not a Starlark script", path.display()));
        return Err(console.fail(Status::Usage, error.with_help("use `simulate`, `distance` or `verify`")));
    }
    read(path).map_err(|error| console.fail(Status::Io, error))
}

/// `path` if it is no directory, and otherwise the files of `language` below it, in order. Links to directories are
/// not followed.
pub fn files(console: &Console, path: &Path, language: Language) -> Outcome<Vec<PathBuf>> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        !entry.path().is_dir() && (entry.depth() == 0 || Language::of(entry.path()) == Some(language))
    };
    let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
    let files = entries.filter(|entry| entry.as_ref().map_or(true, is_wanted)).map(|entry| Ok(entry?.into_path()));
    files.collect::<walkdir::Result<_>>().map_err(|error| {
        let (path, reason) = (error.path().unwrap_or(path).display(), error.io_error().map(ToString::to_string));
        console.fail(Status::Io, Diagnostic::error(format!("cannot read `{path}`: {}", reason.unwrap_or_default())))
    })
}
