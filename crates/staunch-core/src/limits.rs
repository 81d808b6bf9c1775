//! What keeps a run bounded.

use std::cell::OnceCell;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The size of the largest source file.
pub const MAX_SOURCE: Bytes = Bytes(16 << 20);

/// The error message for `text` if it is larger than [`MAX_SOURCE`].
pub fn oversized(text: &str) -> Option<String> {
    (text.len() as u64 > MAX_SOURCE.0).then(|| format!("the source is larger than {MAX_SOURCE}"))
}

/// Runs one level of a recursion, on a fresh piece of stack if the present one runs low.
///
/// This makes a deep input safe on any thread. The caller still limits the depth, to bound the memory.
#[inline]
pub fn deeper<T>(level: impl FnOnce() -> T) -> T {
    if is_near_first_use() || has_room() { level() } else { on_fresh_stack(level) }
}

/// Whether the stack has enough left for any one level of a recursion.
fn has_room() -> bool {
    stacker::remaining_stack().is_some_and(|remaining| remaining >= 256 << 10)
}

/// Runs a recursion that cannot be made to call [`deeper`], such as another crate's, on 4 MiB of stack of its own.
#[cold]
#[inline(never)]
pub fn on_fresh_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(4 << 20, work)
}

/// Whether the stack is within 16 KiB of where it was at this thread's first call. If so, [`deeper`] skips its check.
/// Asking the system where the stack ends takes as long as running a small program, and a small program never needs to
/// know.
#[inline]
fn is_near_first_use() -> bool {
    thread_local!(static FIRST: OnceCell<usize> = const { OnceCell::new() });
    let marker = 0u8;
    let here = (&raw const marker).addr();
    FIRST.with(|first| first.get_or_init(|| here).abs_diff(here) < 16 << 10)
}

/// An amount of memory. Arithmetic saturates, so an absurd request stays absurd.
///
/// ```
/// use staunch_core::limits::Bytes;
///
/// assert_eq!((Bytes(1 << 20) * 1536).to_string(), "1.5 GiB");
/// assert_eq!(Bytes(u64::MAX) * 2 + Bytes(1), Bytes(u64::MAX));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes(pub u64);

impl std::ops::Add for Bytes {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl std::ops::Mul<u64> for Bytes {
    type Output = Self;

    fn mul(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count))
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [&str; 7] = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
        let power = self.0.max(1).ilog(1024);
        let amount = (self.0 as f64 / 1024u64.pow(power) as f64 * 10.0).round() / 10.0;
        write!(f, "{amount} {}", UNITS[power as usize])
    }
}

/// A request to stop, which any thread may make. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Asks the run to stop.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether it was asked to.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Follows a flag that something else raises, such as a signal handler.
impl From<Arc<AtomicBool>> for Cancellation {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}

#[cfg(test)]
mod tests {
    use super::deeper;

    #[test]
    fn deep_recursion_fits_a_small_thread() {
        fn depth(levels: u32) -> u32 {
            if levels == 0 { 0 } else { deeper(|| std::hint::black_box(depth(levels - 1)) + 1) }
        }
        let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(|| depth(100_000)).unwrap();
        assert_eq!(thread.join().unwrap(), 100_000);
    }
}
