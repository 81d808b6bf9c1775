//! Values and their memory. All the `unsafe` code of the crate is here, behind a safe interface.
//!
//! A [`Value`] is one word ([`word`]): a number, a short string, a constant, or a pointer to an object ([`object`]) of
//! one of the [`kinds`]. Objects count their references, so nothing has to be rooted and no value can dangle. The
//! counts free most garbage at once, and [`cycles`] frees the rest. Small blocks are reused through a [`pool`].
//!
//! A value stays on its thread, so the counts are plain integers. To cross threads, a value is frozen in place into an
//! arena ([`shared`]), whose objects are never written again.
//!
//! # Invariants
//!
//! 1. A value that points to an object holds one count of it. If the object is shared, the value instead holds one of
//!    this thread's counts of its arena.
//! 2. [`Payload::trace`] visits exactly the values that an object owns, and runs no code of the host's.
//! 3. An object changes only inside a [`Guarded`] or an atomic, or while its count is 1.
//! 4. A walk over the heap (a search for cycles, freezing, sharing) drops nothing and runs no code of the host's. So the
//!    host never sees a mark, or a count that a search has lowered.
//! 5. Freeing an object does run the host's code, which may do anything but unwind. By then the object is off the
//!    collector's list of candidates, and no thread-local of the heap is borrowed.

#![expect(unsafe_code, reason = "the value layout and the heap")]

mod candidates;
mod cycles;
mod flags;
mod guarded;
mod kinds;
mod object;
mod pool;
mod shared;
pub(crate) mod vectors;
mod word;

pub use cycles::collect_cycles;
pub(crate) use cycles::{Search, collect};
pub(crate) use guarded::{Denied, Guarded, Mutable, Reading, Writing};
pub(crate) use kinds::{InstructionField, Kind, assert_holds_no_value};
pub(crate) use object::{Handle, Payload};
pub(crate) use pool::set_pooling;
pub use shared::FrozenValue;
pub(crate) use shared::release_idle_arenas;
pub use word::Value;

thread_local! {
    /// Whether [`Exit`] has run. A host's thread-local may still hold values then. Dropping the last of those must free
    /// the heap's own lists, since nothing else will.
    static HAS_EXITED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Frees what the heap keeps for a thread, when that ends.
struct Exit;

impl Drop for Exit {
    fn drop(&mut self) {
        HAS_EXITED.set(true);
        collect_cycles();
        candidates::shut_down();
        shared::shut_down();
    }
}

/// Arranges for [`Exit`] to run when the thread ends. The heap's other thread-locals have no destructors, because they
/// must stay usable while the destructors of a host's thread-locals drop values.
fn clean_up_at_exit() {
    thread_local!(static EXIT: Exit = const { Exit });
    _ = EXIT.try_with(|_| ());
}
