//! The source files below a directory.

use std::path::{Path, PathBuf};

use staunch_core::{Diagnostic, Language};

use crate::console::{Console, Outcome, Status};

/// `path` if it is no directory, and otherwise the files of `language` below it, in order. Links to directories are
/// not followed.
pub fn files(console: &Console, path: &Path, language: Language) -> Outcome<Vec<PathBuf>> {
    walk(console, path, Some(language), |_| true)
}

/// A file for `fmt` or `check`.
pub struct Input {
    pub path: PathBuf,
    /// Whether the user named it, and not just a directory above it.
    pub is_named: bool,
}

/// Each of `paths` that is no directory, and the source files below the others, of one language or of all; and the
/// status after any that cannot be read. Links and hidden entries below a directory are not the user's own, and are
/// left out.
pub fn sources(console: &Console, paths: &[PathBuf], language: Option<Language>) -> (Vec<Input>, Status) {
    let is_own = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !entry.file_name().as_encoded_bytes().starts_with(b".")
                && (entry.file_type().is_dir() || entry.file_type().is_file())
    };
    let (mut inputs, mut status) = (Vec::new(), Status::Success);
    for path in paths {
        if path == Path::new("-") || !path.is_dir() {
            inputs.push(Input { path: path.clone(), is_named: true });
            continue;
        }
        match walk(console, path, language, is_own) {
            Ok(found) => inputs.extend(found.into_iter().map(|path| Input { path, is_named: false })),
            Err(failed) => status = failed,
        }
    }
    (inputs, status)
}

fn walk(
    console: &Console,
    path: &Path,
    language: Option<Language>,
    is_entered: fn(&walkdir::DirEntry) -> bool,
) -> Outcome<Vec<PathBuf>> {
    let is_asked_for = |found| language.is_none_or(|language| language == found);
    let is_wanted = |entry: &walkdir::DirEntry| {
        (entry.file_type().is_file() || !entry.path().is_dir())
            && (entry.depth() == 0 || Language::of(entry.path()).is_some_and(is_asked_for))
    };
    // The entries of one directory sort alike by path and by name, and a name must first be parsed out of its path.
    let entries = walkdir::WalkDir::new(path)
        .sort_by(|left, right| left.path().as_os_str().cmp(right.path().as_os_str()))
        .into_iter()
        .filter_entry(is_entered);
    let files = entries.filter(|entry| entry.as_ref().map_or(true, is_wanted)).map(|entry| Ok(entry?.into_path()));
    files.collect::<walkdir::Result<_>>().map_err(|error| {
        let (path, reason) = (error.path().unwrap_or(path).display(), error.io_error().map(ToString::to_string));
        console.fail(Status::Io, Diagnostic::error(format!("cannot read `{path}`: {}", reason.unwrap_or_default())))
    })
}
