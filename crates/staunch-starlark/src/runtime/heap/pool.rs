//! Small blocks of memory that this thread has freed, kept for it to use again.
//!
//! Most objects and buffers of a script are small and die young. Taking a block from a list here costs a few inlined
//! instructions, and gives the block that was freed last, which is still in the processor's cache.
//!
//! Every block comes from the global allocator, and is reused only for the same layout. So any thread may free it, with
//! or without the pool.
//!
//! The meter opens the pool once a run has proved long, and closes it when the outermost run ends. So no block is kept
//! between runs. The kept blocks count against no memory limit, and are at most 4 MiB.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::NonNull;

use crate::thread_locals::InlinedAccess;

/// The pool keeps blocks whose size is a multiple of this.
pub(super) const UNIT: usize = 8;

/// The size of the largest block that it keeps.
pub(super) const LARGEST: usize = 512;

/// The most bytes in one list.
const LIST_SIZE: usize = 32 << 10;

/// The first bytes of a free block point to the next.
type Link = Option<NonNull<u8>>;

/// The free blocks of one layout.
struct FreeList {
    first: Cell<Link>,
    /// How many more blocks it takes. That is zero while the pool is closed.
    room: Cell<usize>,
}

/// The alignments of bytes, and of values and objects.
const ALIGNMENTS: [usize; 2] = [1, 8];

struct Pool {
    /// A list for each of the [`ALIGNMENTS`] and each number of units.
    lists: [[FreeList; LARGEST / UNIT + 1]; ALIGNMENTS.len()],
    is_open: Cell<bool>,
}

thread_local! {
    static POOL: Pool = const {
        Pool {
            lists: [const { [const { FreeList { first: Cell::new(None), room: Cell::new(0) } }; _] }; _],
            is_open: Cell::new(false),
        }
    };
}

impl Pool {
    #[inline(always)]
    fn list(&self, layout: Layout) -> Option<&FreeList> {
        let row = ALIGNMENTS.iter().position(|&alignment| alignment == layout.align())?;
        if layout.size().is_multiple_of(UNIT) { self.lists[row].get(layout.size() / UNIT) } else { None }
    }

    /// Each list, and the layout of its blocks.
    fn all_lists(&self) -> impl Iterator<Item = (&FreeList, Layout)> {
        let sizes =
            |alignment| (UNIT..=LARGEST).step_by(UNIT).map(move |size| Layout::from_size_align(size, alignment));
        ALIGNMENTS.into_iter().flat_map(sizes).flatten().filter_map(|layout| Some((self.list(layout)?, layout)))
    }

    /// Frees all blocks, and gives each list its room if the pool is open.
    #[cold]
    fn reset(&self) {
        for (list, layout) in self.all_lists() {
            while let Some(block) = list.pop() {
                // SAFETY: the block came from the global allocator with the layout of its list.
                unsafe { alloc::dealloc(block.as_ptr(), layout) }
            }
            list.room.set(if self.is_open.get() { LIST_SIZE / layout.size() } else { 0 });
        }
    }
}

impl FreeList {
    #[inline(always)]
    fn pop(&self) -> Link {
        let block = self.first.get()?;
        // SAFETY: `free` wrote a link there, and nothing else has had the block since.
        self.first.set(unsafe { block.cast::<Link>().read_unaligned() });
        self.room.set(self.room.get() + 1);
        Some(block)
    }
}

/// Has this thread keep the blocks that it frees from now on, or else free those that it has and keep no more.
#[inline]
pub(crate) fn set_pooling(is_open: bool) {
    if POOL.with_inlined(|pool| pool.is_open.replace(is_open)) != is_open {
        POOL.with(Pool::reset);
    }
}

/// # Safety
///
/// The size of `layout` is not zero.
#[inline(always)]
pub(super) unsafe fn allocate(layout: Layout) -> NonNull<u8> {
    POOL.with_inlined(|pool| pool.list(layout)?.pop()).unwrap_or_else(|| {
        std::hint::cold_path();
        // SAFETY: by the contract.
        NonNull::new(unsafe { alloc::alloc(layout) }).unwrap_or_else(|| alloc::handle_alloc_error(layout))
    })
}

/// # Safety
///
/// `block` is from [`allocate`] or the global allocator, has this layout, and is not used again.
#[inline(always)]
pub(super) unsafe fn free(block: NonNull<u8>, layout: Layout) {
    let is_kept = POOL.with_inlined(|pool| match pool.list(layout) {
        Some(list) if list.room.get() > 0 => {
            list.room.set(list.room.get() - 1);
            // SAFETY: the block has at least one unit, which is the size of a link.
            unsafe { block.cast::<Link>().write_unaligned(list.first.replace(Some(block))) };
            true
        }
        _ => false,
    });
    if !is_kept {
        std::hint::cold_path();
        // SAFETY: by the contract.
        unsafe { alloc::dealloc(block.as_ptr(), layout) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Environment, Thread, Value};

    fn is_empty_and_closed() -> bool {
        POOL.with(|pool| pool.all_lists().all(|(list, _)| list.first.get().is_none() && list.room.get() == 0))
    }

    fn blocks_kept() -> usize {
        let kept = |(list, layout): (&FreeList, Layout)| LIST_SIZE / layout.size() - list.room.get();
        POOL.with_inlined(|pool| pool.all_lists().map(kept).sum())
    }

    #[test]
    fn the_block_freed_last_is_used_next_and_the_lists_are_bounded() {
        set_pooling(true);
        let address = Value::from("a string of some length").word();
        assert_eq!(blocks_kept(), 1);
        let other = Value::from("another, as long as it");
        assert_eq!((other.word(), other.as_str(), blocks_kept()), (address, Some("another, as long as it"), 0));
        drop(Vec::from_iter((0..5000).map(|_| Value::from("8 bytes."))));
        assert_eq!(blocks_kept(), LIST_SIZE / 32);
        set_pooling(false);
        drop(other);
        assert!(is_empty_and_closed());
    }

    #[test]
    fn no_block_is_kept_after_a_run() {
        let garbage = "len([len([n, [n]]) for n in range(100000)])";
        let length = Thread::default().eval(garbage, &Environment::default()).unwrap();
        assert_eq!(length.as_small_int(), Some(100_000));
        assert!(is_empty_and_closed());
    }
}
