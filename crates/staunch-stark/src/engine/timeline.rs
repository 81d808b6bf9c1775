//! Finds what a perturbation does in a given slot, without expanding its repetitions.

use std::collections::BTreeSet;

use crate::arena::IdVec;
use crate::ir::{Arenas, PerturbationIr, PerturbationRef};
use crate::semantics::constants::Constants;

pub(crate) struct Timelines {
    /// The slots of each node. They saturate, far beyond the last step of any run.
    lengths: IdVec<PerturbationIr, u64>,
    /// For a sequence, the slot at which each of its parts starts.
    starts: IdVec<PerturbationIr, Vec<u64>>,
    first_actions: IdVec<PerturbationIr, Option<u64>>,
}

impl Timelines {
    pub fn new(constants: &Constants) -> Self {
        let nodes = &constants.program.perturbation_nodes;
        let mut lengths = nodes.parallel(0u64);
        let mut starts = nodes.parallel(Vec::new());
        let mut first_actions = nodes.parallel(None::<u64>);
        for (id, node) in nodes.iter() {
            lengths[id] = match node {
                PerturbationIr::Atomic { delay, .. } => constants.count(*delay).saturating_add(1),
                PerturbationIr::Idle(slots) => constants.count(*slots),
                PerturbationIr::Repeat(inner, count) => {
                    lengths[*inner].saturating_mul(count.map_or(u64::MAX, |count| constants.count(count)))
                }
                PerturbationIr::Sequence(parts) => parts.iter().fold(0, |start: u64, &part| {
                    starts[id].push(start);
                    start.saturating_add(lengths[part])
                }),
            };
            first_actions[id] = match node {
                _ if lengths[id] == 0 => None,
                PerturbationIr::Atomic { .. } => Some(lengths[id] - 1),
                PerturbationIr::Idle(_) => None,
                PerturbationIr::Repeat(inner, _) => first_actions[*inner],
                PerturbationIr::Sequence(parts) => (parts.iter().zip(&starts[id]))
                    .find_map(|(&part, start)| Some(first_actions[part]?.saturating_add(*start))),
            };
        }
        Self { lengths, starts, first_actions }
    }

    /// The first slot in which `node` assigns, if it ever does.
    pub fn first_action(&self, node: PerturbationRef) -> Option<u64> {
        self.first_actions[node]
    }

    /// The atomic perturbation that assigns in `slot` of `node`, if any.
    pub fn at(&self, ir: &Arenas, mut node: PerturbationRef, mut slot: u64) -> Option<PerturbationRef> {
        while slot < self.lengths[node] {
            (node, slot) = match &ir.perturbation_nodes[node] {
                PerturbationIr::Atomic { .. } => return (slot + 1 == self.lengths[node]).then_some(node),
                PerturbationIr::Idle(_) => return None,
                PerturbationIr::Repeat(inner, _) => (*inner, slot % self.lengths[*inner]),
                PerturbationIr::Sequence(parts) => {
                    let part = self.starts[node].partition_point(|&start| start <= slot) - 1;
                    (parts[part], slot - self.starts[node][part])
                }
            };
        }
        None
    }
}

/// The atomic perturbations that `roots` are made of.
pub(crate) fn atomics(ir: &Arenas, roots: impl Iterator<Item = PerturbationRef>) -> Vec<PerturbationRef> {
    // A node's parts come before it, so taking the last first visits each once.
    let mut queue = roots.collect::<BTreeSet<_>>();
    let mut atomics = Vec::new();
    while let Some(node) = queue.pop_last() {
        match &ir.perturbation_nodes[node] {
            PerturbationIr::Atomic { .. } => atomics.push(node),
            compound => queue.extend(compound.parts()),
        }
    }
    atomics
}
