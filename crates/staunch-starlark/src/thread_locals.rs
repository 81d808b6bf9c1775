//! Access to the thread-locals that every step or allocation uses.

use std::thread::LocalKey;

/// For a thread-local with a constant initialiser and no destructor, which is one machine instruction away.
pub(crate) trait InlinedAccess<T> {
    /// Like [`LocalKey::with`]. That is not marked `#[inline]`, and so often stays a call.
    fn with_inlined<R>(&'static self, work: impl FnOnce(&T) -> R) -> R;
}

impl<T> InlinedAccess<T> for LocalKey<T> {
    #[inline(always)]
    fn with_inlined<R>(&'static self, work: impl FnOnce(&T) -> R) -> R {
        self.try_with(work).expect("it has no destructor")
    }
}
