use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use staunch_stark::eval::{Monitor, Round};

/// How far a study has come, for another thread to show.
#[derive(Debug, Default)]
pub struct Progress(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// The share of the runs that have ended.
    done: f64,
    /// Those that have not, each with its share.
    running: BTreeMap<u64, (Monitor, f64)>,
    started: u64,
}

impl Progress {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The part that is done, from 0 to 1.
    pub fn fraction(&self) -> f64 {
        let state = self.state();
        state.running.values().fold(state.done, |sum, (monitor, share)| sum + monitor.progress() * share).min(1.0)
    }

    /// The furthest round that a search for a verdict is in just now.
    pub fn round(&self) -> Option<Round> {
        self.state().running.values().filter_map(|(monitor, _)| monitor.round()).max()
    }

    /// Calls `run` with a fork of `monitor`. It is this `share` of the whole.
    pub fn track<T>(&self, monitor: &Monitor, share: f64, run: impl FnOnce(Monitor) -> T) -> T {
        let monitor = monitor.fork();
        let number = {
            let state = &mut *self.state();
            state.started += 1;
            state.running.insert(state.started, (monitor.clone(), share));
            state.started
        };
        let result = run(monitor);
        let mut state = self.state();
        state.running.remove(&number);
        state.done += share;
        result
    }
}
