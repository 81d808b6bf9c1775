//! Messages on stderr, and the exit status.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use anstream::AutoStream;
use clap::{ColorChoice, ValueEnum};
use staunch_core::terminal::{Escaped, printable};
use staunch_core::{Diagnostic, Format, Sources};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MessageFormat {
    Human,
    Json,
}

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

static HAS_LOST_A_MESSAGE: AtomicBool = AtomicBool::new(false);

/// Whether stderr could not be written, though someone was there to read it.
pub fn has_lost_a_message() -> bool {
    HAS_LOST_A_MESSAGE.load(Ordering::Relaxed)
}

/// A stderr that never fails, since no result should be lost with a message. Only the exit status tells of it.
pub struct Stderr;

impl Write for Stderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if io::stderr().write_all(bytes).is_err_and(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            HAS_LOST_A_MESSAGE.store(true, Ordering::Relaxed);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Console {
    format: Format,
    /// Whether results may be coloured.
    pub colors_stdout: bool,
    /// The diagnostics so far, if it keeps them back.
    held: Option<Mutex<Vec<String>>>,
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
        Self { format, colors_stdout: colors(AutoStream::choice(&io::stdout())), held: None }
    }

    /// A console like this one that keeps its diagnostics back, for work that runs beside other work.
    pub fn holding(&self) -> Self {
        Self { held: Some(Mutex::default()), ..*self }
    }

    /// The diagnostics that it kept back, as text.
    pub fn into_held(self) -> Vec<String> {
        self.held.unwrap_or_default().into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a person reads stderr, and not a program.
    pub fn is_human(&self) -> bool {
        self.format != Format::Json
    }

    pub fn report(&self, sources: &Sources, diagnostics: &[Diagnostic]) {
        let messages = diagnostics.iter().map(|diagnostic| diagnostic.render(sources, self.format));
        match &self.held {
            Some(held) => held.lock().unwrap_or_else(PoisonError::into_inner).extend(messages),
            None => self.write(messages),
        }
    }

    /// Writes diagnostics that are text already.
    pub fn write(&self, messages: impl IntoIterator<Item: AsRef<str>>) {
        let mut stderr = io::BufWriter::new(Stderr);
        _ = messages.into_iter().try_for_each(|message| stderr.write_all(message.as_ref().as_bytes()));
    }

    /// Reports an error that has no place in a source.
    pub fn fail(&self, status: Status, error: impl Into<Diagnostic>) -> Status {
        self.report(&Sources::default(), &[error.into()]);
        status
    }

    /// A remark for a person, which is neither a result nor a diagnostic.
    pub fn remark(&self, text: &str) {
        if self.is_human() {
            _ = writeln!(Stderr, "{}", printable(text));
        }
    }

    /// Judges a write to the file at `path`.
    pub fn saved(&self, path: &Path, result: io::Result<()>) -> Outcome<()> {
        result.map_err(|error| {
            self.fail(Status::Io, Diagnostic::error(format!("cannot write `{}`: {error}", path.display())))
        })
    }

    /// Writes results to stdout. A file or a pipe gets their exact bytes, and a terminal gets no control code.
    pub fn print(&self, text: impl Display, status: Status) -> Outcome {
        let mut stdout = io::BufWriter::new(io::stdout().lock());
        let result =
            if io::stdout().is_terminal() { write!(stdout, "{}", Escaped(text)) } else { write!(stdout, "{text}") };
        self.written(result.and_then(|()| stdout.flush()), status)
    }

    /// Refuses two parts of a command line that contradict each other.
    pub fn conflict(&self, flag: &str, other: &str) -> Status {
        self.fail(Status::Usage, Diagnostic::error(format!("`{flag}` cannot be used with {other}")))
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
