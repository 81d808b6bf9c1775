//! Does the same to many files at once, and reports as if it had taken them in turn.

use std::collections::HashSet;

use rayon::prelude::*;

use crate::console::{Console, Outcome, Status};
use crate::machine;

/// So many files are done before any is reported, which bounds the messages that wait.
const ROUND: usize = 256;

/// Gives the gravest status of any input. `work` reports to its console, and adds its results to its string.
pub fn run<T: Sync>(
    console: &Console,
    inputs: &[T],
    work: impl Fn(&Console, &T, &mut String) -> Outcome + Sync,
) -> Outcome {
    let is_parallel = inputs.len() > 1;
    if is_parallel {
        machine::start_threads();
    }
    let one = |input| {
        let (console, mut results) = (console.holding(), String::new());
        let status = work(&console, input, &mut results).unwrap_or_else(|failed| failed);
        (status, console.into_held(), results)
    };
    let (mut gravest, mut reported, mut is_stdout_open) = (Status::Success, HashSet::new(), true);
    for round in inputs.chunks(ROUND) {
        let done: Vec<_> = match is_parallel {
            true => round.par_iter().with_max_len(1).map(one).collect(),
            false => round.iter().map(one).collect(),
        };
        for (status, mut messages, results) in done {
            gravest = gravest.max(status);
            // Each Stav program that imports a file finds its mistakes.
            messages.retain(|message| !reported.contains(message));
            console.write(&messages);
            reported.extend(messages);
            // The status must count every input, whether or not anyone still reads the results.
            if is_stdout_open && let Err(failed) = console.print(results, gravest) {
                (gravest, is_stdout_open) = (failed, false);
            }
        }
    }
    Ok(gravest)
}
