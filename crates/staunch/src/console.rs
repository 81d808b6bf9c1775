//! Messages on stderr, and the exit status.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anstream::AutoStream;
use clap::ColorChoice;
use staunch_core::{Diagnostic, Format, Sources};

use crate::arguments::MessageFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    Error = 1,
    Usage = 2,
    Io = 3,
    SomeFalse = 4,
    SomeUnknown = 5,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// An `Err` has been reported already, and holds the status to exit with.
pub type Outcome<T = Status> = Result<T, Status>;

pub struct Console {
    format: Format,
    /// Whether results may be coloured.
    pub colors_stdout: bool,
}

impl Console {
    pub fn new(format: MessageFormat, color: ColorChoice) -> Self {
        let colors = |detected| match color {
            ColorChoice::Auto => detected != anstream::ColorChoice::Never,
            _ => color == ColorChoice::Always,
        };
        let format = match format {
            MessageFormat::Json => Format::Json,
            MessageFormat::Human if colors(AutoStream::choice(&io::stderr())) => Format::Colored,
            MessageFormat::Human => Format::Plain,
        };
        Self { format, colors_stdout: colors(AutoStream::choice(&io::stdout())) }
    }

    /// Whether a person reads stderr, and not a program.
    pub fn is_human(&self) -> bool {
        self.format != Format::Json
    }

    pub fn report(&self, sources: &Sources, diagnostics: &[Diagnostic]) {
        let mut stderr = io::BufWriter::new(io::stderr().lock());
        // With stderr gone there is nowhere left to say so.
        _ = diagnostics
            .iter()
            .try_for_each(|diagnostic| stderr.write_all(diagnostic.render(sources, self.format).as_bytes()));
    }

    /// Reports an error that has no place in a source.
    pub fn fail(&self, status: Status, error: impl Into<Diagnostic>) -> Status {
        self.report(&Sources::default(), &[error.into()]);
        status
    }

    /// A remark for a person, which is neither a result nor a diagnostic.
    pub fn remark(&self, text: &str) {
        if self.is_human() {
            _ = writeln!(io::stderr(), "{text}");
        }
    }

    /// Judges a write to the file at `path`.
    pub fn saved(&self, path: &Path, result: io::Result<()>) -> Outcome<()> {
        result.map_err(|error| {
            self.fail(Status::Io, Diagnostic::error(format!("cannot write `{}`: {error}", path.display())))
        })
    }

    /// Judges a write to stdout. A reader that has had enough is no error: the command ends quietly, with `status`.
    pub fn written(&self, result: io::Result<()>, status: Status) -> Outcome {
        match result {
            Ok(()) => Ok(status),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(status),
            Err(error) => Err(self.fail(Status::Io, Diagnostic::error(format!("cannot write the results: {error}")))),
        }
    }
}
