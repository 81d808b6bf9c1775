use std::fmt;

use staunch_core::{Diagnostic, Diagnostics, Sources};
use staunch_stark::eval::{EvalError, EvalErrorKind, MemoryCause};
use staunch_stark::ir::NameError;

/// What went wrong, with the files that it speaks of. It displays with excerpts.
#[derive(Clone, Debug)]
pub struct Error {
    /// Whose fault it is.
    pub kind: ErrorKind,
    /// The files.
    pub sources: Sources,
    /// At least one error. Those of a check come with its warnings.
    pub diagnostics: Diagnostics,
    /// The point of the sweep that failed, counted from 0, if it is the error of one.
    pub point: Option<usize>,
}

/// The classes of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The model has a mistake.
    Invalid,
    /// The request names what the model lacks, or has an option that is wrong.
    Usage,
    /// The model fails in the run, or with these params, or the run is past a limit of the language.
    Runtime,
    /// The request needs more memory than it may have.
    Memory,
    /// It needs more fuel than is left.
    Fuel,
    /// It was cancelled.
    Cancelled,
}

/// What the user calls each option that makes a request large.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each is the name of that option")]
pub struct Spelling {
    pub samples: &'static str,
    pub scale: &'static str,
    pub bootstrap: &'static str,
    pub at: &'static str,
}

impl Spelling {
    /// As on the command line.
    pub const FLAGS: Self = Self { samples: "--samples", scale: "--scale", bootstrap: "--bootstrap", at: "--at" };
    /// As in a script.
    pub const KEYWORDS: Self = Self { samples: "samples", scale: "scale", bootstrap: "bootstrap", at: "at" };
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, sources: &Sources, diagnostics: impl Into<Diagnostics>) -> Self {
        Self { kind, sources: sources.clone(), diagnostics: diagnostics.into(), point: None }
    }

    /// An option that is wrong.
    pub fn usage(message: impl Into<String>) -> Self {
        Diagnostic::error(message).with_code("K0503").into()
    }

    /// An error of a run of the model in `sources`. A request that is too large gets advice in the user's `spelling`.
    pub fn of_run(error: &EvalError, sources: &Sources, spelling: Spelling) -> Self {
        let (Spelling { samples, scale, bootstrap, at }, mut diagnostic) = (spelling, error.to_diagnostic());
        let kind = match error.kind {
            EvalErrorKind::OutOfMemory { cause, .. } => {
                diagnostic.help = Some(match cause {
                    MemoryCause::Samples => format!("lower `{samples}`"),
                    MemoryCause::Replicas => format!("lower `{samples}` or `{scale}`"),
                    MemoryCause::Bootstrap => format!("lower `{bootstrap}`"),
                    MemoryCause::Steps => format!("ask for fewer steps with `{at}`, or shorten the model's intervals"),
                });
                ErrorKind::Memory
            }
            EvalErrorKind::OutOfFuel => ErrorKind::Fuel,
            EvalErrorKind::Cancelled => ErrorKind::Cancelled,
            EvalErrorKind::EmptySampleSet | EvalErrorKind::InvalidConfidence => ErrorKind::Usage,
            _ => ErrorKind::Runtime,
        };
        Self::new(kind, sources, vec![diagnostic])
    }

    /// Adds `note` to each diagnostic.
    pub fn with_note(self, note: &str) -> Self {
        let noted: Vec<_> = self.diagnostics.iter().map(|diagnostic| diagnostic.clone().with_note(note)).collect();
        Self { diagnostics: noted.into(), ..self }
    }
}

/// A usage error that has no place in a file.
impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(ErrorKind::Usage, &Sources::default(), vec![diagnostic])
    }
}

impl From<NameError> for Error {
    fn from(error: NameError) -> Self {
        Diagnostic::from(error).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.diagnostics.render(&self.sources))
    }
}

impl std::error::Error for Error {}
