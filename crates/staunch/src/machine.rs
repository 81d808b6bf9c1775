//! What this machine can give a run: threads and memory.

use std::num::NonZeroUsize;
use std::sync::{Once, OnceLock};

use staunch_core::limits::Bytes;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

/// More threads than this many for each core only cost memory.
const MOST_THREADS_FOR_A_CORE: usize = 8;

static ASKED_THREADS: OnceLock<NonZeroUsize> = OnceLock::new();

/// Notes how many threads to start, if any are ever needed.
pub fn ask_for_threads(asked: Option<NonZeroUsize>) {
    _ = asked.map(|asked| ASKED_THREADS.set(asked));
}

/// Starts the threads, unless that has been done.
pub fn start_threads() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = ASKED_THREADS.get().map_or(cores, |asked| asked.get().min(cores * MOST_THREADS_FOR_A_CORE));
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

/// The least of the free memory, the container's share and the process's limits, less a tenth for all else.
pub fn available_memory() -> Bytes {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let mut system = System::new_with_specifics(memory).ok();
    let free = system.as_ref().map(System::available_memory).filter(|&known| known > 0);
    let container = system.as_mut().and_then(container_memory);
    let least = free.into_iter().chain(container).chain(process_limits()).min().unwrap_or(u64::MAX);
    Bytes(least - least / 10)
}

/// What is left to this process's control group, as a container or a cluster's scheduler sets it.
fn container_memory(system: &mut System) -> Option<u64> {
    let pid = sysinfo::get_current_pid().ok()?;
    _ = system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        false,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    let limits = system.process(pid)?.cgroup_limits().or_else(|| system.cgroup_limits())?;
    Some(limits.total_memory.saturating_sub(limits.rss))
}

#[cfg(unix)]
fn process_limits() -> impl Iterator<Item = u64> {
    [rlimit::Resource::DATA, rlimit::Resource::AS].into_iter().filter_map(|resource| resource.get_soft().ok())
}

#[cfg(not(unix))]
fn process_limits() -> impl Iterator<Item = u64> {
    std::iter::empty()
}
