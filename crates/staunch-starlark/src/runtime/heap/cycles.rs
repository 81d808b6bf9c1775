//! The cycle collector. It frees the garbage that reference counts cannot.
//!
//! After `a = []; a.append(a); a = None`, the list still has a count of 1, from itself. The collector finds such
//! objects by *trial deletion*, as CPython does:
//!
//! 1. Start from the [`candidates`]: the mutable objects that have been given a reference since they were made. A new
//!    object can refer only to older ones, so every cycle passes through a candidate.
//! 2. Visit all that the candidates reach, and subtract the references that the visited objects hold to each other.
//! 3. An object whose count stays above zero is held from outside, by a register or by the host. It is live, and so is
//!    all that it reaches.
//! 4. The rest is garbage. Emptying the candidates among it breaks every cycle, and the counts then free the objects.
//!
//! The collector needs no list of roots, so it may run at any moment, even in the middle of a builtin.
//!
//! It may also skip any object. A reference from a skipped object is not subtracted, so it looks like one from outside
//! and keeps its target alive. That allows a cheap search of only the *young* objects, which no search has visited yet.
//! Most garbage is young, and is then freed while it is still in the processor's cache.

use std::ptr::NonNull;

use super::flags::{Flag, Mark};
use super::kinds::with_payload;
use super::object::{Header, children, move_to_current_account, parts, retain};
use super::{Payload, Value, candidates};

/// The objects that a search looks at.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Search {
    /// A few young objects, to learn cheaply whether the script makes cyclic garbage at all.
    Sample,
    /// The objects that no search has visited yet.
    Young,
    /// Everything that any candidate reaches.
    All,
}

const OBJECTS_IN_A_SAMPLE: usize = 256;

/// Frees this thread's cyclic garbage now. A run does so by itself as the memory in use grows.
pub fn collect_cycles() {
    collect(Search::All);
}

/// Frees the cyclic garbage that `search` finds, by emptying each candidate in it.
pub(crate) fn collect(search: Search) {
    for garbage in find_garbage(search) {
        if let Some(object) = garbage.pointer() {
            // SAFETY: `garbage` keeps the object alive. Clearing an earlier object may have run a host's `drop`, but
            // that cannot have made this one reachable, since only garbage refers to it.
            unsafe {
                // The meter credits freed bytes to the current account, so that must be the one that is charged for them.
                move_to_current_account(object);
                with_payload!(object.as_ref().kind, T => parts::<T>(object).0.clear());
            }
        }
    }
}

/// Returns the candidates that are garbage, each with one more count. All other counts end as they began.
fn find_garbage(search: Search) -> Vec<Value> {
    // 1. Choose the candidates to start from.
    let mut seen = candidates::start_search(search);
    let most_objects = if search == Search::Sample { OBJECTS_IN_A_SAMPLE } else { usize::MAX };
    let mut garbage = Vec::new();
    // SAFETY: every object here is a candidate or is reached from one, and nothing is freed or changed meanwhile. Each
    // reference that step 2 subtracts is added again: in step 3 if its holder is live, and otherwise in step 4. An
    // object that step 2 skips once is skipped every time, so its count is never touched. `children` runs no code of a
    // host, so nothing panics while the counts are lowered.
    unsafe {
        seen.retain(|candidate| candidate.as_ref().is_local());
        let candidate_count = seen.len();
        seen.iter().for_each(|candidate| candidate.as_ref().flags.set_mark(Mark::Seen));

        // 2. Trial deletion: visit what the candidates reach, breadth first, and subtract each reference on the way.
        let mut next = 0;
        while let Some(&object) = seen.get(next) {
            next += 1;
            children(object, |child, header| {
                if header.flags.mark() == Mark::Unseen {
                    // Skip what cannot be in a cycle, what is shared, and what a partial search leaves out.
                    if !header.kind.holds_values()
                        || !header.is_local()
                        || search != Search::All && (header.flags.has(Flag::Old) || seen.len() >= most_objects)
                    {
                        return;
                    }
                    header.flags.set_mark(Mark::Seen);
                    seen.push(child);
                }
                header.count.set(header.count.get() - 1);
            });
        }

        // 3. An object with a count left is held from outside. Mark it and all that it reaches as live, and add back
        // the references that those objects hold.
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

        // 4. What is still only `Seen` is garbage. Add back its references too, so that freeing it finds true counts.
        let is_garbage = |object: &&NonNull<Header>| object.as_ref().flags.mark() == Mark::Seen;
        seen.iter().filter(is_garbage).for_each(|&object| children(object, |_, header| _ = restore(header)));
        for &candidate in seen[..candidate_count].iter().filter(is_garbage) {
            garbage.push(retain(candidate));
        }

        // 5. Clear the marks. Every visited object is now old.
        for object in seen {
            object.as_ref().flags.set_mark(Mark::Unseen);
            object.as_ref().flags.set(Flag::Old, true);
        }
    }
    garbage
}

/// Adds back one reference to an object, if trial deletion subtracted it. Returns the object's mark.
#[inline(always)]
fn restore(header: &Header) -> Mark {
    if header.flags.mark() != Mark::Unseen {
        header.count.set(header.count.get() + 1);
    }
    header.flags.mark()
}
