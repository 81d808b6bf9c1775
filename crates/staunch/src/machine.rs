//! The process's one pool of threads, and its allocator.

use std::num::NonZeroUsize;
use std::sync::{Once, OnceLock};

use staunch_core::limits::Bytes;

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

/// The memory that a run on all threads may take.
pub fn available_memory() -> Bytes {
    // What a thread maps when it starts counts against `ulimit`, so every thread must be up before the rest is measured.
    if staunch_host::machine::lowest_process_limit().is_some() {
        start_threads();
        rayon::broadcast(|_| ());
    }
    staunch_host::machine::available_memory()
}

/// Under `ulimit -d` or `-v`, makes the allocator map little more than is in use. Call it before anything is allocated.
///
/// Otherwise it maps arenas of 1 GiB and keeps them, and the limits count all of that.
pub extern "C" fn fit_allocator_to_limits() {
    use mimalloc::sys::{mi_option_arena_max_object_size, mi_option_arena_reserve};
    let Some(limit) = staunch_host::machine::lowest_process_limit() else { return };
    // Both options are in KiB. The allocator makes no arena smaller than 32 MiB.
    let arena = ((limit.0 >> 10) / 32).clamp(32 << 10, 1 << 20);
    mimalloc::option_set(mi_option_arena_reserve, arena as _);
    // A larger object gets a mapping of its own, which ends when the object is freed.
    mimalloc::option_set(mi_option_arena_max_object_size, (arena / 4) as _);
}

/// Runs `work` with the allocator giving each large block back to the system as soon as it is freed.
///
/// Otherwise it waits for seconds, and meanwhile does not reuse the block for small objects. So a stage that frees many
/// large buffers would count in full against the peak of the next. Giving back small pages too would cost more system
/// calls and page faults than it saves.
pub fn returning_memory<T>(work: impl FnOnce() -> T) -> T {
    use mimalloc::sys::mi_option_arena_purge_immediate_size as SMALLEST_RETURNED;
    let usual = mimalloc::option_get(SMALLEST_RETURNED);
    // The option is in KiB. This is just more than a page for objects of medium size.
    mimalloc::option_set(SMALLEST_RETURNED, 600);
    let result = work();
    mimalloc::option_set(SMALLEST_RETURNED, usual);
    result
}
