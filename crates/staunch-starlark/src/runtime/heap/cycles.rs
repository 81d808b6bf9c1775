//! Frees the garbage that reference counts cannot: cycles.
//!
//! An object can only be made from older ones, so every cycle goes through an object that was changed afterwards. Those
//! are the *candidates*. A collection subtracts, from the count of everything that they reach, the references from the
//! others of those. What has a count left is held from outside, by a register or by the host, and so is all that it
//! reaches. The rest is garbage, and emptying its candidates lets the counts free it.
//!
//! This needs no roots, so it is safe at any moment, also in the middle of a builtin. Nor need it see
//! every object: a reference from one that it leaves out counts as one from outside. So it can look at only the young,
//! which no search has seen yet. Most garbage is young, and is then freed while it is still in the cache.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use super::flags::{Flag, Mark};
use super::kinds::with_payload;
use super::object::{Header, children, move_to_current_account, parts};
use super::{Handle, Payload, Value};

thread_local! {
    /// Each has its place here, from 1, in its header's note. These references are not counted.
    static CANDIDATES: ManuallyDrop<RefCell<Vec<NonNull<Header>>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
    /// How many candidates count as old. A young one that takes the place of one of them waits for a search of all.
    static OLD_CANDIDATES: Cell<usize> = const { Cell::new(0) };
}

/// The objects that a search looks at.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Search {
    /// A few of the young, to learn whether there are cycles of garbage among them.
    Sample,
    Young,
    All,
}

const CANDIDATES_IN_A_SAMPLE: usize = 32;
const OBJECTS_IN_A_SAMPLE: usize = 256;

/// Notes that `object`, which is not shared, is being changed.
#[inline(always)]
pub(super) fn register_candidate<T: Payload>(object: &Handle<T>) {
    const { assert!(T::KIND.is_mutable()) };
    if object.header().hash_or_position.load(Relaxed) == 0 {
        add_candidate(object.raw(), object.header());
    }
}

#[inline(never)]
fn add_candidate(object: NonNull<Header>, header: &Header) {
    CANDIDATES.with(|candidates| {
        let mut candidates = candidates.borrow_mut();
        if candidates.capacity() == 0 {
            super::clean_up_at_exit();
        }
        let position = u32::try_from(candidates.len() + 1).expect("fewer than 2^32 objects fit in memory");
        candidates.push(object);
        header.hash_or_position.store(position, Relaxed);
    });
}

/// Takes an object that is about to be freed or shared off the list, if it is there.
#[inline(always)]
pub(super) fn remove_candidate(header: &Header) {
    let position = header.hash_or_position.load(Relaxed);
    if position != 0 && header.kind.is_mutable() {
        CANDIDATES.with(|candidates| {
            let mut candidates = candidates.borrow_mut();
            candidates.swap_remove(position as usize - 1);
            OLD_CANDIDATES.set(OLD_CANDIDATES.get().min(candidates.len()));
            if let Some(moved) = candidates.get(position as usize - 1) {
                // SAFETY: a candidate is alive, since it is taken off the list before it is freed.
                unsafe { moved.as_ref() }.hash_or_position.store(position, Relaxed);
            } else if candidates.is_empty() && super::HAS_EXITED.get() {
                candidates.shrink_to_fit();
            }
        });
        header.hash_or_position.store(0, Relaxed);
    }
}

/// Frees this thread's cyclic garbage now. A run does so by itself as the memory in use grows.
pub fn collect_cycles() {
    collect(Search::All);
}

pub(crate) fn collect(search: Search) {
    for garbage in find_garbage(search) {
        if let Some(object) = garbage.pointer() {
            // SAFETY: `garbage` keeps it alive. It is still garbage, whatever an earlier turn has run, since nothing but
            // garbage leads to it.
            unsafe {
                move_to_current_account(object);
                with_payload!(object.as_ref().kind, T => parts::<T>(object).0.clear());
            }
        }
    }
}

/// The candidates that are garbage.
fn find_garbage(search: Search) -> Vec<Value> {
    let mut seen = CANDIDATES.with(|candidates| {
        let candidates = candidates.borrow();
        let old = OLD_CANDIDATES.replace(candidates.len());
        let first = match search {
            Search::Sample => old.max(candidates.len().saturating_sub(CANDIDATES_IN_A_SAMPLE)),
            Search::Young => old,
            Search::All => 0,
        };
        candidates[first..].to_vec()
    });
    let most = if search == Search::Sample { OBJECTS_IN_A_SAMPLE } else { usize::MAX };
    let mut garbage = Vec::new();
    // SAFETY: every object here is a candidate or is reached from one, and nothing is freed or changed meanwhile. Each
    // reference that the first pass subtracts is added again: by the second if its holder is live, else by the third.
    // An object that the first pass leaves out once it leaves out every time.
    unsafe {
        seen.retain(|candidate| candidate.as_ref().is_local());
        let candidates = seen.len();
        seen.iter().for_each(|candidate| candidate.as_ref().flags.set_mark(Mark::Seen));
        let mut next = 0;
        while let Some(&object) = seen.get(next) {
            next += 1;
            children(object, |child, header| {
                if header.flags.mark() == Mark::Unseen {
                    if !header.kind.holds_values()
                        || !header.is_local()
                        || search != Search::All && (header.flags.has(Flag::Old) || seen.len() >= most)
                    {
                        return;
                    }
                    header.flags.set_mark(Mark::Seen);
                    seen.push(child);
                }
                header.count.set(header.count.get() - 1);
            });
        }

        let mut pending = Vec::new();
        for &root in &seen {
            if root.as_ref().flags.mark() == Mark::Seen && root.as_ref().count.get() > 0 {
                root.as_ref().flags.set_mark(Mark::Live);
                pending.push(root);
            }
            while let Some(object) = pending.pop() {
                children(object, |child, header| {
                    if restore(header) == Mark::Seen {
                        header.flags.set_mark(Mark::Live);
                        pending.push(child);
                    }
                });
            }
        }

        let is_garbage = |object: &&NonNull<Header>| object.as_ref().flags.mark() == Mark::Seen;
        seen.iter().filter(is_garbage).for_each(|&object| children(object, |_, header| _ = restore(header)));
        for &candidate in seen[..candidates].iter().filter(is_garbage) {
            candidate.as_ref().retain();
            garbage.push(Value::from_object(candidate));
        }
        for object in seen {
            object.as_ref().flags.set_mark(Mark::Unseen);
            object.as_ref().flags.set(Flag::Old, true);
        }
    }
    garbage
}

/// Counts a reference again that the first pass subtracted.
#[inline(always)]
fn restore(header: &Header) -> Mark {
    if header.flags.mark() != Mark::Unseen {
        header.count.set(header.count.get() + 1);
    }
    header.flags.mark()
}

pub(super) fn shut_down() {
    collect_cycles();
    CANDIDATES.with(|candidates| candidates.borrow_mut().shrink_to_fit());
}
