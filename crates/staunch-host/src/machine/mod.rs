//! What this machine can give a run: threads and memory.

mod control_group;
mod process_limits;

use std::num::NonZeroUsize;
use std::path::Path;

use staunch_core::limits::Bytes;
use sysinfo::{MemoryRefreshKind, Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, RefreshKind, System};

pub use process_limits::lowest_process_limit;

/// More threads than this many for each core only cost memory.
const MOST_THREADS_FOR_A_CORE: usize = 8;

/// The threads to start: those that were `asked` for, within reason, or else one for each core that the process may use.
/// Under `ulimit` there may be fewer, so that they leave room for the run.
pub fn threads(asked: Option<NonZeroUsize>) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let wanted = asked.map_or(cores, |asked| asked.get().min(cores * MOST_THREADS_FOR_A_CORE));
    wanted.min(process_limits::most_threads().unwrap_or(usize::MAX))
}

/// The memory that a run may use. It is the smallest of the machine's free memory, what its control groups have left
/// and what `ulimit` leaves, less a tenth for everything else.
///
/// The stacks of threads count against the process's limits, so start those first.
pub fn available_memory() -> Bytes {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(memory).ok();
    let free = system.as_ref().map(System::available_memory).filter(|&known| known > 0);
    let in_groups = control_group::memory_left(Path::new("/"));
    let in_process = process_limits::memory_left_to_process().map(|left| left.0);
    let least = [free, in_groups, in_process].into_iter().flatten().min().unwrap_or(u64::MAX);
    Bytes(least - least / 10)
}

/// Whether a process with this id exists and has not ended.
pub fn is_running(process_id: u32) -> bool {
    let pid = Pid::from_u32(process_id);
    let Ok(mut system) = System::new_with_specifics(RefreshKind::nothing()) else { return true };
    let details = ProcessRefreshKind::nothing().without_tasks();
    _ = system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, details);
    system.process(pid).is_some_and(|process| process.status() != ProcessStatus::Zombie)
}

/// The number after `name` in one of the kernel's tables, whose lines look like `active_file 4096` or `VmData: 8 kB`.
fn field(table: &str, name: &str) -> Option<u64> {
    table.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        if words.next()? == name { words.next()?.parse().ok() } else { None }
    })
}
