//! The REPL: each input adds to one module, and the value of an expression is printed.

use std::env;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use rustyline::error::ReadlineError;
use staunch_core::{Diagnostic, Source};
use staunch_starlark::{Environment, Module, Thread, is_unfinished};

use super::Host;
use crate::console::{Outcome, Status};
use crate::{input, output};

struct Repl<'a> {
    host: &'a Host<'a>,
    thread: &'a mut Thread,
    environment: Environment,
    module: &'a Module,
    /// The lines of the input so far, and how many came before them.
    input: String,
    lines_before: usize,
    status: Status,
}

/// Runs standard input. At a terminal a mistake is seen and put right, so it does not colour the exit status.
pub fn run(host: &Host<'_>, thread: &mut Thread, mut environment: Environment, module: &Module) -> Outcome {
    let options = &mut environment.options;
    options.global_reassign = true;
    options.top_level_control = true;
    options.load_binds_globally = true;
    let mut repl =
        Repl { host, thread, environment, module, input: String::new(), lines_before: 0, status: Status::Success };
    if io::stdin().is_terminal() {
        let unreadable = |error| Diagnostic::error(format!("cannot read the input: {error}"));
        return repl.converse().map_err(|error| host.console.fail(Status::Io, unreadable(error)))?;
    }
    for line in input::stdin_lines(host.console) {
        if repl.add(&line?) {
            repl.run()?;
        }
        if host.is_interrupted.load(Ordering::Relaxed) {
            return Ok(Status::Error);
        }
    }
    repl.run().and(Ok(repl.status))
}

fn history_file() -> Option<PathBuf> {
    let state =
        env::var_os("XDG_STATE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".local/state")))?;
    fs::create_dir_all(state.join("staunch")).ok().map(|()| state.join("staunch/history"))
}

impl Repl<'_> {
    fn converse(&mut self) -> Result<Outcome, ReadlineError> {
        let mut editor = rustyline::DefaultEditor::new()?;
        let history = history_file();
        editor.bind_sequence(rustyline::KeyEvent::from('\t'), rustyline::Cmd::Insert(1, "    ".into()));
        // The REPL is of use without its history.
        _ = history.as_ref().map(|history| editor.load_history(history));
        self.host.console.remark("Starlark. An empty line ends a block, and Ctrl-D leaves.");
        loop {
            match editor.readline(if self.input.is_empty() { ">>> " } else { "... " }) {
                Ok(line) if self.add(&line) => {
                    editor.add_history_entry(self.input.trim_end())?;
                    // The editor would rewrite the file in place, and lose it on a full disk.
                    let append = |copy: &Path| editor.append_history(copy).map_err(io::Error::other);
                    _ = history.as_ref().map(|history| output::amend(history, append));
                    self.host.is_interrupted.store(false, Ordering::Relaxed);
                    if let Err(status) = self.run() {
                        return Ok(Err(status));
                    }
                }
                Ok(_) => {}
                Err(ReadlineError::Interrupted) => self.input.clear(),
                Err(ReadlineError::Eof) => return Ok(Ok(Status::Success)),
                Err(error) => return Err(error),
            }
        }
    }

    /// Adds a line, and says whether the input is complete.
    fn add(&mut self, line: &str) -> bool {
        // Not looking at these keeps a long table or a long block from being scanned again for each of its lines.
        let goes_on = !self.input.is_empty()
            && (line.ends_with(',')
                || line.starts_with([' ', '\t'])
                    && !line.contains([')', ']', '}', '"', '\''])
                    && !line.trim().is_empty());
        self.input.extend([line, "\n"]);
        !goes_on && !is_unfinished(&self.input)
    }

    fn run(&mut self) -> Outcome {
        let source = Source::new(input::STDIN, std::mem::take(&mut self.input)).starting_at_line(self.lines_before + 1);
        self.lines_before += source.text().lines().count();
        self.thread.refuel(self.host.limits.fuel);
        let program = self.thread.compile(source, &self.environment, self.module);
        let shown = program.and_then(|program| self.thread.execute(program)).and_then(|value| {
            if !value.is_none() {
                _ = writeln!(self.host.output.clone(), "{}", self.thread.bounded(|_| value.repr())?);
                self.environment.insert("_", value);
            }
            Ok(())
        });
        match shown {
            Ok(()) => self.host.flush(self.status),
            Err(failure) => {
                self.status = Status::Error;
                self.host.report(&failure)
            }
        }
    }
}
