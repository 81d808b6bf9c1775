//! Sets of steps, and finding the steps at which each node of a distance or a formula can be needed.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use staunch_core::limits::Bytes;

use crate::eval::{EvalError, EvalErrorKind, MemoryCause, Options};
use crate::ir::{Interval, Temporal, TemporalOperator};
use crate::limits::MAX_STEP;
use crate::semantics::constants::Constants;

/// A generous figure for what is remembered of one node at one step.
const MEMORY_FOR_EACH: Bytes = Bytes(128);

/// Sorted ranges that neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct StepSet {
    /// The first and the last step of each range, and the number of steps before it.
    ranges: Vec<(u64, u64, u64)>,
    len: u64,
}

impl StepSet {
    pub fn new(ranges: impl IntoIterator<Item = RangeInclusive<u64>>) -> Self {
        let mut sorted: Vec<_> =
            ranges.into_iter().filter(|range| !range.is_empty()).map(RangeInclusive::into_inner).collect();
        sorted.sort_unstable();
        sorted.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            kept.1 = if touches { kept.1.max(next.1) } else { kept.1 };
            touches
        });
        let mut len = 0u64;
        let count = |(first, last): (u64, u64)| {
            let before = len;
            len = len.saturating_add(last - first).saturating_add(1);
            (first, last, before)
        };
        Self { ranges: sorted.into_iter().map(count).collect(), len }
    }

    pub fn of(steps: &[u64]) -> Self {
        Self::new(steps.iter().map(|&step| step..=step))
    }

    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<u64>> {
        self.ranges.iter().map(|&(first, last, _)| first..=last)
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn last(&self) -> Option<u64> {
        self.ranges.last().map(|&(_, last, _)| last)
    }

    /// The number of steps before `step`, if that is in the set.
    pub fn rank(&self, step: u64) -> Option<usize> {
        let &(first, last, before) = self.ranges[..self.ranges.partition_point(|range| range.0 <= step)].last()?;
        (step <= last).then(|| (before + (step - first)) as usize)
    }

    /// The steps that are not in `other`.
    pub fn without(&self, other: &Self) -> Self {
        if self == other {
            return Self::default();
        }
        Self::new(self.ranges().flatten().filter(|&step| other.rank(step).is_none()).map(|step| step..=step))
    }

    /// The steps from `start` on.
    pub fn from(&self, start: u64) -> Self {
        Self::new(self.ranges().map(|range| start.max(*range.start())..=*range.end()))
    }
}

/// The operands of a node, each with the offsets from the node's own step at which it is needed.
pub(crate) type Needs<Node> = Vec<(Node, RangeInclusive<u64>)>;

pub(crate) fn needs_now<Node>(operands: Vec<Node>) -> Needs<Node> {
    operands.into_iter().map(|operand| (operand, 0..=0)).collect()
}

pub(crate) fn temporal_needs<Node>(constants: &Constants, temporal: Temporal<Node, Interval>) -> Needs<Node> {
    let window = constants.window(temporal.window);
    match temporal.operator {
        TemporalOperator::Always(operand) | TemporalOperator::Eventually(operand) => vec![(operand, window)],
        TemporalOperator::Until(_, right) if window.start() == window.end() => vec![(right, window)],
        TemporalOperator::Until(left, right) => vec![(left, *window.start()..=window.end() - 1), (right, window)],
    }
}

/// The steps at which each node can be needed, for some roots at some steps.
pub(crate) struct Demand<Node> {
    pub steps: BTreeMap<Node, StepSet>,
    /// What it takes to remember them all.
    pub memory: Bytes,
}

impl<Node: Copy + Ord> Demand<Node> {
    /// Refuses a demand that is past a limit, before working it all out.
    pub fn new<'a>(
        roots: impl IntoIterator<Item = (Node, &'a StepSet)>,
        needs: impl Fn(Node) -> Needs<Node>,
        options: &Options,
    ) -> Result<Self, EvalError> {
        let mut queue: BTreeMap<Node, Vec<RangeInclusive<u64>>> = BTreeMap::new();
        roots.into_iter().for_each(|(root, steps)| queue.entry(root).or_default().extend(steps.ranges()));
        let mut demand = Self { steps: BTreeMap::new(), memory: Bytes(0) };
        // A node's operands come before it, so the last in the queue has heard from all that need it.
        while let Some((node, ranges)) = queue.pop_last() {
            let steps = StepSet::new(ranges);
            if let Some(last) = steps.last().filter(|&last| last > MAX_STEP) {
                return Err(EvalErrorKind::StepTooFar(last).into());
            }
            let needs = needs(node);
            demand.memory = demand.memory + MEMORY_FOR_EACH * steps.len() * (1 + needs.len() as u64 / 8);
            options.admit(1, &[(demand.memory, MemoryCause::Steps)])?;
            for (operand, offsets) in needs {
                let shift = |range: RangeInclusive<u64>| range.start() + offsets.start()..=range.end() + offsets.end();
                queue.entry(operand).or_default().extend(steps.ranges().map(shift));
            }
            demand.steps.insert(node, steps);
        }
        Ok(demand)
    }

    /// The evaluations of a node at a step that it stands for.
    pub fn nodes(&self) -> u64 {
        self.memory.0 / MEMORY_FOR_EACH.0
    }
}

#[cfg(test)]
mod tests {
    use super::StepSet;

    #[test]
    fn ranges_merge_and_ranks_count_across_gaps() {
        let set = StepSet::new([10..=12, 0..=1, 11..=11, 13..=13, 2..=2, 20..=20]);
        assert_eq!(set.ranges().collect::<Vec<_>>(), [0..=2, 10..=13, 20..=20]);
        assert_eq!(
            [0, 2, 3, 10, 13, 20, 21].map(|step| set.rank(step)),
            [Some(0), Some(2), None, Some(3), Some(6), Some(7), None]
        );
        assert_eq!((set.len(), set.from(12)), (8, StepSet::of(&[12, 13, 20])));
    }
}
