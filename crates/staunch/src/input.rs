//! The files that the user names.

use std::path::{Path, PathBuf};

use staunch_core::loader::{DiskLoader, LoadError, Loader};
use staunch_core::{Diagnostic, Source};

use crate::console::{Console, Outcome, Status};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Stark,
    Starlark,
    Stav,
}

impl Language {
    /// The one that the extension names.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "stark" | "jspec" => Some(Self::Stark),
            "star" | "bzl" | "sky" => Some(Self::Starlark),
            "stav" => Some(Self::Stav),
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
        let help = "STARK is `.stark` or `.jspec`; Stav is `.stav`; Starlark is `.star`, `.bzl` or `.sky`";
        console.fail(Status::Usage, error.with_help(help))
    })
}

/// A Starlark file. Its name may be any but that of another language's, as `BUILD` is.
pub fn open_script(console: &Console, path: &Path) -> Outcome<Source> {
    let (kind, help) = match Language::of(path) {
        Some(Language::Stark) => ("a STARK model", "use `simulate`, `distance` or `verify`"),
        Some(Language::Stav) => ("a Stav program", "use `eval`"),
        _ => return read(path).map_err(|error| console.fail(Status::Io, error)),
    };
    let error = Diagnostic::error(format!("`{}` is {kind}, and not a Starlark script", path.display()));
    Err(console.fail(Status::Usage, error.with_help(help)))
}

/// `path` if it is no directory, and otherwise the files of `language` below it, in order. Links to directories are
/// not followed.
pub fn files(console: &Console, path: &Path, language: Language) -> Outcome<Vec<PathBuf>> {
    walk(console, path, language, |_| true)
}

/// The same, without the links and the hidden entries below `path`, which are not the user's to rewrite.
pub fn own_files(console: &Console, path: &Path, language: Language) -> Outcome<Vec<PathBuf>> {
    walk(console, path, language, |entry| {
        entry.depth() == 0
            || !entry.file_name().as_encoded_bytes().starts_with(b".")
                && (entry.file_type().is_dir() || entry.file_type().is_file())
    })
}

fn walk(
    console: &Console,
    path: &Path,
    language: Language,
    is_entered: fn(&walkdir::DirEntry) -> bool,
) -> Outcome<Vec<PathBuf>> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        !entry.path().is_dir() && (entry.depth() == 0 || Language::of(entry.path()) == Some(language))
    };
    let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_entered);
    let files = entries.filter(|entry| entry.as_ref().map_or(true, is_wanted)).map(|entry| Ok(entry?.into_path()));
    files.collect::<walkdir::Result<_>>().map_err(|error| {
        let (path, reason) = (error.path().unwrap_or(path).display(), error.io_error().map(ToString::to_string));
        console.fail(Status::Io, Diagnostic::error(format!("cannot read `{path}`: {}", reason.unwrap_or_default())))
    })
}
