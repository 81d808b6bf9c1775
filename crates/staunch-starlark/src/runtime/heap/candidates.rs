//! The list of *candidates*: the mutable objects from which the [cycle collector](super::cycles) starts.
//!
//! Each candidate stores its index in the list, plus 1, in `Header::hash_or_position`, since a mutable object has no hash
//! to keep there. Removing one leaves a *gap*, so that it takes constant time and touches no other object. The list does
//! not keep its objects alive.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use super::object::Header;
use super::{Handle, Payload, Search};
use crate::thread_locals::InlinedAccess;

/// The most candidates that a [`Search::Sample`] starts from.
const SAMPLE: usize = 32;

struct Candidates {
    slots: Vec<Option<NonNull<Header>>>,
    gaps: usize,
    /// The candidates before this index are old, and a search of the young skips them.
    old: usize,
}

thread_local! {
    /// It has no destructor, since values may still be dropped while the thread's other locals are. [`shut_down`] frees it.
    static CANDIDATES: ManuallyDrop<RefCell<Candidates>> =
        const { ManuallyDrop::new(RefCell::new(Candidates { slots: Vec::new(), gaps: 0, old: 0 })) };
}

fn with_candidates<T>(work: impl FnOnce(&mut Candidates) -> T) -> T {
    CANDIDATES.with_inlined(|candidates| work(&mut candidates.borrow_mut()))
}

impl Candidates {
    /// Closes the gaps, if they are half of the list or more. The order stays.
    fn compact(&mut self) {
        if self.gaps * 2 < self.slots.len() {
            return;
        }
        self.old = self.slots[..self.old].iter().flatten().count();
        self.slots.retain(Option::is_some);
        self.gaps = 0;
        for (position, candidate) in (1..).zip(self.slots.iter().flatten()) {
            // SAFETY: a candidate is alive, since it is taken off the list before it is freed.
            unsafe { candidate.as_ref() }.hash_or_position.store(position, Relaxed);
        }
    }
}

/// Makes `object` a candidate, because a change to it may close a cycle. It must not be shared with other threads.
#[inline(always)]
pub(super) fn register<T: Payload>(object: &Handle<T>) {
    const { assert!(T::KIND.is_mutable()) };
    if object.header().hash_or_position.load(Relaxed) == 0 {
        add(object.raw(), object.header());
    }
}

#[inline(never)]
fn add(object: NonNull<Header>, header: &Header) {
    with_candidates(|candidates| {
        if candidates.slots.len() == candidates.slots.capacity() {
            std::hint::cold_path();
            super::clean_up_at_exit();
            candidates.compact();
        }
        let position = u32::try_from(candidates.slots.len() + 1).expect("fewer than 2^31 objects fit in memory");
        candidates.slots.push(Some(object));
        header.hash_or_position.store(position, Relaxed);
    });
}

/// Takes an object off the list, if it is there. This must happen before it is freed or shared.
#[inline(always)]
pub(super) fn remove(header: &Header) {
    #[inline(never)]
    fn remove_at(position: u32) {
        with_candidates(|candidates| {
            candidates.slots[position as usize - 1] = None;
            candidates.gaps += 1;
            // If `shut_down` has run already, nothing else will free the list.
            if candidates.gaps == candidates.slots.len() && super::HAS_EXITED.get() {
                *candidates = Candidates { slots: Vec::new(), gaps: 0, old: 0 };
            }
        });
    }
    let position = header.hash_or_position.load(Relaxed);
    if position != 0 && header.kind.is_mutable() {
        header.hash_or_position.store(0, Relaxed);
        remove_at(position);
    }
}

/// The candidates that `search` starts from. From now on, all the present ones count as old. So those that a sample
/// passes over wait for the next search of all objects.
pub(super) fn start_search(search: Search) -> Vec<NonNull<Header>> {
    with_candidates(|candidates| {
        candidates.compact();
        let young = &candidates.slots[std::mem::replace(&mut candidates.old, candidates.slots.len())..];
        match search {
            Search::Sample => young.iter().rev().flatten().take(SAMPLE).copied().collect(),
            Search::Young => young.iter().flatten().copied().collect(),
            Search::All => candidates.slots.iter().flatten().copied().collect(),
        }
    })
}

/// Frees the list's spare memory, when the operating-system thread ends.
pub(super) fn shut_down() {
    with_candidates(|candidates| {
        candidates.compact();
        candidates.slots.shrink_to_fit();
    });
}
