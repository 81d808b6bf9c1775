//! The process's one pool of threads.

use std::num::NonZeroUsize;
use std::sync::{Once, OnceLock};

pub use staunch_host::machine::available_memory;

static ASKED_THREADS: OnceLock<NonZeroUsize> = OnceLock::new();

/// Notes how many threads to start, if any are ever needed.
pub fn ask_for_threads(asked: Option<NonZeroUsize>) {
    _ = asked.map(|asked| ASKED_THREADS.set(asked));
}

/// Starts the threads, unless that has been done.
pub fn start_threads() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let threads = staunch_host::machine::threads(ASKED_THREADS.get().copied());
        // This thread works too. It can only fail if the system has no threads to give, which rayon then reports.
        _ = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global();
    });
}
