//! Finds the steps at which each node of a distance or a formula can be needed, and how long to remember its values.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use staunch_core::limits::Bytes;

use super::shape::{Node, Shape};
use super::steps::StepSet;
use crate::engine::options::admit;
use crate::eval::{EvalError, EvalErrorKind, MemoryCause};
use crate::limits::MAX_STEP;
use crate::semantics::constants::Constants;

/// A generous figure for what is remembered of one node at one step.
const MEMORY_FOR_EACH: Bytes = Bytes(256);

/// What some roots, each evaluated at some steps in ascending order, ask of the nodes below them.
pub(crate) struct Demand<N> {
    pub nodes: BTreeMap<N, Need>,
    /// The most that an evaluation remembers at once.
    pub memory: Bytes,
    /// The most evaluations of a node at a step.
    pub evaluations: u64,
}

/// What is asked of one node.
pub(crate) struct Need {
    pub steps: StepSet,
    /// Once the node has been evaluated at a step, no step further back than this is asked for again.
    ///
    /// It is known only if a single path leads to the node from a root, since only then is it evaluated in ascending
    /// order. This is what keeps the memory of nested windows in proportion to their number.
    pub lookback: Option<u64>,
}

/// What the nodes above have asked of a node so far.
#[derive(Default)]
struct Asked {
    ranges: Vec<RangeInclusive<u64>>,
    /// One for each that has asked.
    lookbacks: Vec<Option<u64>>,
}

impl<N: Node> Demand<N> {
    /// Refuses a demand that is past a limit, before working it all out.
    pub fn new(
        constants: &Constants,
        roots: impl IntoIterator<Item = N>,
        steps: &StepSet,
        max_memory: Bytes,
    ) -> Result<Self, EvalError> {
        let root = |root| (root, Asked { ranges: steps.ranges().collect(), lookbacks: vec![Some(0)] });
        let mut queue: BTreeMap<N, Asked> = roots.into_iter().map(root).collect();
        let mut demand = Self { nodes: BTreeMap::new(), memory: Bytes(0), evaluations: 0 };
        // A node's operands come before it, so the last in the queue has heard from all that need it.
        while let Some((node, asked)) = queue.pop_last() {
            let steps = StepSet::new(asked.ranges);
            if let Some(last) = steps.last().filter(|&last| last > MAX_STEP) {
                return Err(EvalErrorKind::StepTooFar(last).into());
            }
            let lookback = if let [only] = asked.lookbacks[..] { only } else { None };
            let shape = node.shape(constants);
            let operands = shape.operands();

            // The source of the atoms keeps all their steps.
            let remembered = match lookback {
                Some(lookback) if !matches!(shape, Shape::Atom) => steps.len().min(lookback.saturating_add(1)),
                _ => steps.len(),
            };
            demand.memory = demand.memory + MEMORY_FOR_EACH * remembered + steps.memory() * (1 + operands.len() as u64);
            admit(max_memory, 1, &[(demand.memory, MemoryCause::Steps)])?;
            let evaluations = steps.len().saturating_mul(1 + operands.len() as u64 / 8);
            demand.evaluations = demand.evaluations.saturating_add(evaluations);

            for (operand, offsets) in operands {
                let (from, to) = offsets.into_inner();
                let asked = queue.entry(operand).or_default();
                asked.ranges.extend(steps.ranges().map(|range| range.start() + from..=range.end() + to));
                // One window asks for each of its steps once. The next one asks again for those that the two share.
                asked.lookbacks.push(lookback.map(|_| if steps.len() > 1 { to - from } else { 0 }));
            }
            demand.nodes.insert(node, Need { steps, lookback });
        }
        Ok(demand)
    }

    /// The demand of `root` at step 0 alone. At any other step it is the same, only shifted.
    pub fn of_one_step(constants: &Constants, root: N, max_memory: Bytes) -> Result<Self, EvalError> {
        Self::new(constants, [root], &StepSet::of(&[0]), max_memory)
    }
}
