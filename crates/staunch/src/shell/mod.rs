//! `staunch shell`: the command language of the Java tool, from scripts or from a terminal.

mod command;
mod results;
mod session;

use std::io::{self, BufRead, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustyline::error::ReadlineError;
use signal_hook::consts::SIGINT;
use staunch_core::{Diagnostic, Source};
use staunch_stark::eval::{Fuel, Monitor};

use crate::arguments::MessageFormat;
use crate::console::{Console, Outcome, Status};
use crate::input;
use session::Session;

pub fn run(console: &Console, scripts: &[PathBuf]) -> Outcome {
    let unreadable = |error: &dyn std::error::Error| {
        console.fail(Status::Io, Diagnostic::error(format!("cannot read a command: {error}")))
    };
    if scripts.is_empty() && io::stdin().is_terminal() {
        return converse(console).map_err(|error| unreadable(&error));
    }
    let mut session = Session::new(console, false);
    if scripts.is_empty() {
        // A line at a time, so that another program can wait for each answer.

        for (index, line) in io::stdin().lock().lines().enumerate() {
            session.run(Source::new("<stdin>", line.map_err(|error| unreadable(&error))?).starting_at_line(index + 1));
            if session.has_quit {
                break;
            }
        }
    }
    let sources = scripts.iter().map(|path| input::read(path).map_err(|error| console.fail(Status::Io, error)));
    for (source, path) in sources.collect::<Outcome<Vec<_>>>()?.into_iter().zip(scripts) {
        session.directory = path.parent().unwrap_or(Path::new("")).into();
        session.run(source);
    }
    Ok(session.status)
}

/// At a terminal a mistake is seen and put right, so it does not colour the exit status.
fn converse(console: &Console) -> Result<Status, ReadlineError> {
    let mut editor =
        rustyline::DefaultEditor::with_config(rustyline::Config::builder().auto_add_history(true).build())?;
    let mut session = Session::new(console, true);
    // Ctrl-C stops the query and not the shell. Anywhere else it ends the process, as it always does.
    let is_interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGINT, Arc::clone(&is_interrupted))?;
    session.settings.monitor = Monitor::new(Arc::clone(&is_interrupted).into());
    console.remark("Type `help` for the commands, and `quit` or Ctrl-D to leave.");
    while !session.has_quit {
        match editor.readline("stark> ") {
            Ok(line) => {
                is_interrupted.store(false, Ordering::Relaxed);
                session.run(Source::new("<input>", line));
            }
            Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error),
        }
    }
    Ok(Status::Success)
}

/// For the fuzzer: runs `script` in `directory`, with so much `fuel` for its queries. Gives its diagnostics as JSON.
pub fn rehearse(script: Source, directory: &Path, fuel: u64) -> Vec<String> {
    let console = Console::new(MessageFormat::Json, clap::ColorChoice::Never).holding();
    let mut session = Session::new(&console, false);
    (session.directory, session.settings.monitor.fuel) = (directory.into(), Fuel::new(fuel));
    session.run(script);
    console.into_held()
}
