//! Chooses the stretches of a routine that become machine code.
//!
//! Machine code has no branches, so the choice is mostly about `Skip`s. A cheap branch is taken into the stretch around it,
//! and then always runs. A costly or a rare one stays with the interpreter, which can jump over it or run it for a few
//! samples, and its own code is cut into stretches in turn.

use std::ops::Range;

use foldhash::HashSet;

use super::trace;
use crate::tape::{Action, Tape};

/// A branch that costs at most this, where an addition costs 1, is not worth ending a stretch for…
const CHEAP_BRANCH: usize = 48;
/// …or this, if few blocks need it.
const CHEAP_RARE_BRANCH: usize = 2;

/// A stretch ends once it costs this much, so that its loop fits in the processor's cache of decoded instructions.
const MOST_COST: usize = 400;
/// The same for instructions that cost next to nothing.
const MOST_INSTRUCTIONS: usize = 400;

/// The interpreter is as quick for fewer instructions than this, unless they are costly.
const FEWEST_INSTRUCTIONS: usize = 3;
const COSTLY: usize = 20;

/// The stretches of the `routine`, in order.
pub(super) fn stretches(tape: &Tape, routine: Range<usize>) -> Vec<Range<usize>> {
    // 1. The cost of all instructions before each. One that the interpreter must run costs more than any branch may.
    let costs: Vec<_> = routine.clone().map(|index| trace::cost(tape, index)).collect();
    let mut totals = vec![0];
    costs.iter().for_each(|cost| totals.push(totals[totals.len() - 1] + cost.unwrap_or(CHEAP_BRANCH + 1)));
    let cost_of = |range: Range<usize>| totals[range.end - routine.start] - totals[range.start - routine.start];

    // 2. The instructions that stay with the interpreter, and where its jumps land.
    let mut is_interpreted: Vec<_> = costs.iter().map(Option::is_none).collect();
    let mut landings = HashSet::default();
    for index in routine.clone() {
        let cheap = if tape.hints[index].is_rare { CHEAP_RARE_BRANCH } else { CHEAP_BRANCH };
        match tape.instructions[index].action {
            Action::Skip(landing) if cost_of(index..landing as usize) <= cheap => {}
            Action::Skip(landing) | Action::Repeat(landing) => {
                is_interpreted[index - routine.start] = true;
                landings.insert(landing as usize);
            }
            _ => {}
        }
    }

    // 3. Cut the routine at those places, and wherever a stretch has grown long.
    let mut stretches = Vec::new();
    let mut start = routine.start;
    for end in routine.start..=routine.end {
        let is_barrier = is_interpreted.get(end - routine.start).copied().unwrap_or(true);
        let cost = cost_of(start..end);
        if is_barrier || landings.contains(&end) || cost >= MOST_COST || end - start >= MOST_INSTRUCTIONS {
            if end - start >= FEWEST_INSTRUCTIONS || cost >= COSTLY {
                stretches.push(start..end);
            }
            start = if is_barrier { end + 1 } else { end };
        }
    }
    stretches
}
