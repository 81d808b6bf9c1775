//! The small facts about an object, which share one byte of its header.

use std::cell::Cell;

#[derive(Clone, Copy)]
pub(super) enum Flag {
    Frozen = 1 << 2,
    /// A search for cycles has looked at the object.
    Old = 1 << 3,
    /// The object is a function, and a thread that records its calls has called it.
    Called = 1 << 4,
}

/// The state of an object during a walk over the heap. Every walk resets it to `Unseen` before it ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Unseen = 0,
    Seen = 1,
    Live = 2,
}

const MARK_BITS: u8 = 0b11;

/// A [`Mark`] in the two lowest bits, and each [`Flag`] in a bit above them.
#[derive(Default)]
pub(super) struct Flags(Cell<u8>);

impl Flags {
    #[inline(always)]
    pub fn has(&self, flag: Flag) -> bool {
        self.0.get() & flag as u8 != 0
    }

    #[inline(always)]
    pub fn set(&self, flag: Flag, is_on: bool) {
        self.0.update(|bits| if is_on { bits | flag as u8 } else { bits & !(flag as u8) });
    }

    #[inline(always)]
    pub fn mark(&self) -> Mark {
        match self.0.get() & MARK_BITS {
            0 => Mark::Unseen,
            1 => Mark::Seen,
            _ => Mark::Live,
        }
    }

    #[inline(always)]
    pub fn set_mark(&self, mark: Mark) {
        self.0.update(|bits| bits & !MARK_BITS | mark as u8);
    }
}
