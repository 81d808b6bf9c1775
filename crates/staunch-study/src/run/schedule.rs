//! Spreads jobs over the threads. What comes of them does not depend on how.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use staunch_core::limits::Bytes;
use staunch_stark::eval::Options;

use crate::{Error, ErrorKind, Progress};

/// What one job may use.
pub struct Job<'a> {
    pub options: &'a Options,
    pub progress: &'a Progress,
    /// Its share of the progress.
    pub share: f64,
    /// Whether `options` gives it all the memory. Otherwise it must fail with [`ErrorKind::Memory`] wherever more memory could
    /// change its result, and it then runs again alone.
    pub has_all_memory: bool,
}

impl Job<'_> {
    /// Calls `run` for a request that is this `part` of the job.
    pub fn track<T>(&self, part: f64, run: impl FnOnce(Options) -> T) -> T {
        let with = |monitor| run(Options { monitor, ..self.options.clone() });
        self.progress.track(&self.options.monitor, self.share * part, with)
    }
}

/// The results of `work` for the jobs from 0 on, or the error of the lowest that fails. Together the jobs make up the
/// fraction `share` of the progress.
///
/// Each job is in exactly one of the `groups`, in ascending order. The jobs of a group run one after the other: the first
/// simulates, and the others find its results in the cache. A thread with no group left steals work from inside the jobs
/// of the others. `work` may be called twice for a job.
pub fn run<T: Send>(
    groups: &[Vec<usize>],
    options: &Options,
    progress: &Progress,
    share: f64,
    work: impl Fn(usize, &Job<'_>) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let workers = rayon::current_num_threads().min(groups.len()).max(1);
    let divided = Options { max_memory: Bytes(options.max_memory.0 / workers as u64), ..options.clone() };
    let next_group = AtomicUsize::new(0);
    let first_failure = AtomicUsize::new(usize::MAX);
    let needs_more_memory = |error: &Error| workers > 1 && error.kind == ErrorKind::Memory;

    // 1. Each worker takes one group after another, with its share of the memory. It skips the jobs after a failure.
    let worker = |_| {
        let mut results = Vec::new();
        while let Some(group) = groups.get(next_group.fetch_add(1, Relaxed)) {
            for (position, &index) in group.iter().enumerate() {
                if index >= first_failure.load(Relaxed) {
                    break;
                }
                // The first job of a group does nearly all its work.
                let share = if position == 0 { share / groups.len() as f64 } else { 0.0 };
                let result = work(index, &Job { options: &divided, progress, share, has_all_memory: workers == 1 });
                if result.is_err() {
                    first_failure.fetch_min(index, Relaxed);
                }
                results.push((index, result));
            }
        }
        results
    };
    let mut results: Vec<_> = (0..workers).into_par_iter().with_max_len(1).flat_map_iter(worker).collect();
    results.sort_unstable_by_key(|&(index, _)| index);

    // 2. A job that did not fit in its share runs again with all the memory, and so do the jobs that were skipped for it.
    let mut results = results.into_iter().peekable();
    let count = groups.iter().map(Vec::len).sum::<usize>();
    let alone = Job { options, progress, share: share / count as f64, has_all_memory: true };
    let result = |index| match results.next_if(|&(done, _)| done == index) {
        Some((_, result)) if !result.as_ref().is_err_and(needs_more_memory) => result,
        _ => work(index, &alone),
    };
    (0..count).map(result).collect()
}
