//! Does the same to many files at once, and reports as if it had taken them in turn.

use std::collections::HashSet;

use rayon::prelude::*;

use crate::console::{Console, Outcome, Status};
use crate::machine;

/// So many files are done before any is reported, which bounds the messages that wait.
const ROUND: usize = 256;

/// Work on many inputs, in one pass or several.
pub struct Batch<'a> {
    console: &'a Console,
    gravest: Status,
    /// The messages so far. Each Stav program that imports a file finds its mistakes, and they are shown once.
    reported: HashSet<String>,
    is_stdout_open: bool,
}

/// What the work on one input has come to.
struct Done {
    status: Status,
    messages: Vec<String>,
    results: String,
}

impl<'a> Batch<'a> {
    /// `status` is that of the command so far.
    pub fn new(console: &'a Console, status: Status) -> Self {
        Self { console, gravest: status, reported: HashSet::new(), is_stdout_open: true }
    }

    /// The gravest status of any input.
    pub fn status(&self) -> Status {
        self.gravest
    }

    /// Does `work` for each input. It reports to its console, and adds its results to its string.
    pub fn run<T: Sync>(&mut self, inputs: &[T], work: impl Fn(&Console, &T, &mut String) -> Outcome + Sync) {
        let is_parallel = inputs.len() > 1;
        if is_parallel {
            machine::start_threads();
        }
        let console = self.console;
        let one = |input| {
            let console = console.holding();
            let mut results = String::new();
            let status = work(&console, input, &mut results).unwrap_or_else(|failed| failed);
            Done { status, messages: console.into_held(), results }
        };
        for round in inputs.chunks(ROUND) {
            let done: Vec<_> = match is_parallel {
                true => round.par_iter().with_max_len(1).map(one).collect(),
                false => round.iter().map(one).collect(),
            };
            done.into_iter().for_each(|done| self.report(done));
        }
    }

    fn report(&mut self, Done { status, mut messages, results }: Done) {
        self.gravest = self.gravest.max(status);
        messages.retain(|message| !self.reported.contains(message));
        self.console.write(&messages);
        self.reported.extend(messages);
        // The status must count every input, whether or not anyone still reads the results.
        if self.is_stdout_open
            && !results.is_empty()
            && let Err(failed) = self.console.print(results, self.gravest)
        {
            self.gravest = failed;
            self.is_stdout_open = false;
        }
    }
}
