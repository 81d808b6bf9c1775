//! The process's one pool of threads, and its allocator.

use std::num::NonZeroUsize;
use std::sync::{Once, OnceLock};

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

/// Runs `work` with the allocator giving freed memory back to the system at once.
///
/// Otherwise it waits for seconds, and meanwhile takes fresh pages in preference. So a stage that frees much of what it
/// allocates would count in full against the peak of the next.
pub fn returning_memory<T>(work: impl FnOnce() -> T) -> T {
    use mimalloc::sys::mi_option_purge_delay as PURGE_DELAY;
    let usual = mimalloc::option_get(PURGE_DELAY);
    mimalloc::option_set(PURGE_DELAY, 0);
    let result = work();
    mimalloc::option_set(PURGE_DELAY, usual);
    result
}
