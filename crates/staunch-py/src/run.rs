//! Runs work with the GIL released, and stops it on Ctrl-C.

use std::num::NonZeroUsize;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};
use staunch_core::Diagnostic;
use staunch_core::limits::Cancellation;
use staunch_host::machine;

use crate::report::Error;

/// How often the calling thread lets Python handle its signals.
const TICK: Duration = Duration::from_millis(20);

/// Stops the runs of this process that were given it.
#[pyclass(frozen, module = "staunch._native")]
#[derive(Default)]
pub struct Stop(pub Cancellation);

#[pymethods]
impl Stop {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Stops them.
    fn set(&self) {
        self.0.cancel();
    }

    /// Another process gets one of its own, which nothing here can set.
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> (Bound<'py, PyType>, Bound<'py, PyTuple>) {
        (this.get_type(), PyTuple::empty(this.py()))
    }
}

/// The result of `work`, which runs in a `rayon` pool of so many `threads`. If a signal handler raises an exception
/// meanwhile, that is the result, once `work` has obeyed `cancellation`.
///
/// The pool ends with the call. One that stayed would have no threads in the child of a `fork`, and hang there.
pub fn interruptibly<T: Send>(
    py: Python<'_>,
    threads: Option<NonZeroUsize>,
    cancellation: &Cancellation,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    let mut result = None;
    let supervise = |pool: &ThreadPool| {
        pool.in_place_scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            scope.spawn(|_| {
                let _running = running;
                result = Some(work());
            });
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                Python::try_attach(|py| py.check_signals()).transpose().inspect_err(|_| cancellation.cancel())?;
            }
            PyResult::Ok(())
        })
    };
    let threads = machine::threads(threads);
    let builder = || ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "staunch".into());
    let ran = py.detach(|| builder().build_scoped(ThreadBuilder::run, supervise));
    ran.map_err(|error| Error::too_large(Diagnostic::error(format!("cannot start {threads} threads: {error}"))))??;
    Ok(result.expect("the scope has waited for the work"))
}
