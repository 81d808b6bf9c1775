//! The limits that `ulimit -d` and `ulimit -v` put on this process. They count what is mapped, whether it is used or not.

#![expect(clippy::disallowed_methods, reason = "it reads the kernel's files, and no source")]

use std::fs;

use staunch_core::limits::Bytes;

use super::field;

struct Limit {
    bytes: u64,
    /// The line of `/proc/self/status` that tells how many KiB count against it.
    usage_field: &'static str,
    /// About how much each further thread counts against it.
    thread_cost: u64,
}

/// A thread's stack, and the allocator's first pages for it.
#[cfg(unix)]
const THREAD_DATA: u64 = 8 << 20;

/// Beside those, glibc reserves 64 MiB of addresses for each thread that calls `malloc`.
#[cfg(unix)]
const THREAD_ADDRESSES: u64 = THREAD_DATA + (64 << 20);

/// The lower of the limits on the data segment and on the address space, if either is set.
///
/// It allocates nothing, so an allocator can be set up by it.
pub fn lowest_process_limit() -> Option<Bytes> {
    limits().map(|limit| Bytes(limit.bytes)).min()
}

/// How much more the process may map, if it has a limit.
pub fn memory_left_to_process() -> Option<Bytes> {
    limits().map(|limit| limit.left()).min().map(Bytes)
}

/// The most threads to run under `ulimit`: the current one, and as many more as fit in half of what is left. None if
/// there is no limit.
pub fn most_threads() -> Option<usize> {
    limits().map(|limit| 1 + (limit.left() / 2 / limit.thread_cost) as usize).min()
}

impl Limit {
    /// Without `/proc`, this is the whole limit.
    fn left(&self) -> u64 {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        self.bytes.saturating_sub(field(&status, self.usage_field).unwrap_or(0) << 10)
    }
}

#[cfg(unix)]
fn limits() -> impl Iterator<Item = Limit> {
    let soft = |resource: rlimit::Resource| resource.get_soft().ok().filter(|&bytes| bytes != rlimit::INFINITY);
    let data =
        soft(rlimit::Resource::DATA).map(|bytes| Limit { bytes, usage_field: "VmData:", thread_cost: THREAD_DATA });
    let addresses =
        soft(rlimit::Resource::AS).map(|bytes| Limit { bytes, usage_field: "VmSize:", thread_cost: THREAD_ADDRESSES });
    data.into_iter().chain(addresses)
}

#[cfg(not(unix))]
fn limits() -> impl Iterator<Item = Limit> {
    std::iter::empty()
}
