//! The error of a check or an evaluation.

use std::fmt;

use staunch_core::{Diagnostic, Diagnostics, Sources};

use crate::code::Code;

/// What went wrong, with the files that it speaks of. It displays with excerpts.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The files.
    pub sources: Sources,
    /// At least one error. Those of a check come with its warnings.
    pub diagnostics: Diagnostics,
    /// The fuel that was spent on the way.
    pub steps: u64,
}

impl Failure {
    /// Whether a file that the host named could not be read, which is no fault of a program.
    pub fn is_unreadable_entry(&self) -> bool {
        let codes = [Code::Unreadable, Code::NotRegular].map(|code| Some(code.code()));
        self.diagnostics.iter().any(|error| error.labels.is_empty() && codes.contains(&error.code))
    }

    /// Whether the evaluation went past a limit on sizes.
    pub fn is_too_large(&self) -> bool {
        self.diagnostics.iter().any(|error| error.code == Some(Code::TooLarge.code()))
    }

    pub(crate) fn new(sources: &Sources, diagnostics: Vec<Diagnostic>) -> Self {
        Self { sources: sources.clone(), diagnostics: diagnostics.into(), steps: 0 }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.diagnostics.render(&self.sources))
    }
}

impl std::error::Error for Failure {}
