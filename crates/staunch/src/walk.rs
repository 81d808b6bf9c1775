//! Turns the paths of a command line into files.

use std::path::{Path, PathBuf};

use staunch_core::Language;

use crate::console::{Console, Outcome, Status};

/// A file for a command to work on.
pub struct Input {
    pub path: PathBuf,
    /// Whether the user named it, and not just a directory above it.
    pub is_named: bool,
}

/// `path` if it is no directory, and otherwise the files of `language` below it.
pub fn files(console: &Console, path: &Path, language: Language) -> Outcome<Vec<PathBuf>> {
    match sources(console, &[path.into()], Some(language)) {
        (inputs, Status::Success) => Ok(inputs.into_iter().map(|input| input.path).collect()),
        (_, failed) => Err(failed),
    }
}

/// Each of `paths` that is no directory, and the source files below the others, of one language or of all. The status
/// tells whether every directory could be read.
pub fn sources(console: &Console, paths: &[PathBuf], language: Option<Language>) -> (Vec<Input>, Status) {
    let mut inputs = Vec::new();
    let mut status = Status::Success;
    for path in paths {
        if path == Path::new("-") || !path.is_dir() {
            inputs.push(Input { path: path.clone(), is_named: true });
            continue;
        }
        let listing = staunch_host::walk::source_files(path, usize::MAX);
        let wanted = listing.files.into_iter().filter(|file| language.is_none() || Language::of(file) == language);
        inputs.extend(wanted.map(|path| Input { path, is_named: false }));
        for error in listing.errors {
            status = console.fail(Status::Io, error);
        }
    }
    (inputs, status)
}
