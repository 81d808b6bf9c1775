//! What this machine can give a run: threads and memory.

use std::num::NonZeroUsize;

use staunch_core::limits::Bytes;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

/// More threads than this many for each core only cost memory.
const MOST_THREADS_FOR_A_CORE: usize = 8;

/// The threads to start: those that were `asked` for, within reason, or else one for each core that the process may use.
pub fn threads(asked: Option<NonZeroUsize>) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    asked.map_or(cores, |asked| asked.get().min(cores * MOST_THREADS_FOR_A_CORE))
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
