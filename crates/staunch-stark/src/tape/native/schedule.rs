//! Orders the nodes of a trace into stages.
//!
//! One instruction works on the masks of a whole block, but on the numbers of only a few samples. So stages on masks take
//! turns with loops over the samples. A controller has one loop that compares, a stage that finds the branch of each
//! sample, and a loop that selects.

use super::graph::{Kind, Node, NodeId};
use super::trace::Trace;
use crate::arena::{Arena, IdVec};

/// How far a node may move toward the start of its loop. The further, the more values are alive at once.
const LOOK_AHEAD: usize = 64;

pub(super) struct Schedule {
    /// The nodes of each stage, each after its operands. Stage 0 is on masks, stage 1 is a loop, and so on.
    pub stages: Vec<Vec<NodeId>>,
    /// Whether a later stage than its own reads the node.
    pub outlives_stage: IdVec<Node, bool>,
}

pub(super) fn is_loop(stage: usize) -> bool {
    stage % 2 == 1
}

/// A node with no operands is in no stage. Each stage that needs it reads it from memory.
pub(super) fn schedule(Trace { nodes, writes, .. }: &Trace, chains: usize) -> Schedule {
    let is_off_turn = |kind: Kind, stage| kind.is_on_masks() == is_loop(stage);

    // 1. The earliest stage of each node tells how many stages there must be.
    let mut earliest = IdVec::<Node, usize>::default();
    for node in nodes.values() {
        let stage = node.operands.iter().map(|&operand| earliest[operand]).max().unwrap_or(0);
        earliest.push(if is_off_turn(node.kind, stage) { stage + 1 } else { stage });
    }
    let last_stage = writes.iter().map(|&write| earliest[write]).max().unwrap_or(0).next_multiple_of(2);

    // 2. Each node goes as late as its readers allow, so that few values pass between loops. That puts every write to a
    //    column in the last loop, and every write to a mask after it. A node that no write needs gets no stage.
    let mut latest = nodes.parallel(None);
    let mut last_read = nodes.parallel(0);
    writes.iter().for_each(|&write| latest[write] = Some(last_stage));
    let mut stages = vec![Vec::new(); last_stage + 1];
    let mut outlives_stage = nodes.parallel(false);
    for (id, node) in nodes.iter().rev().filter(|(_, node)| !node.operands.is_empty()) {
        let Some(due) = latest[id] else { continue };
        let stage = if is_off_turn(node.kind, due) { due - 1 } else { due };
        stages[stage].push(id);
        outlives_stage[id] = last_read[id] > stage;
        for &operand in &node.operands {
            latest[operand] = Some(latest[operand].map_or(stage, |other: usize| other.min(stage)));
            last_read[operand] = last_read[operand].max(stage);
        }
    }
    stages.iter_mut().for_each(|stage| stage.reverse());

    // 3. Order the nodes of each loop.
    stages.iter_mut().skip(1).step_by(2).for_each(|stage| interleave(nodes, stage, chains));
    Schedule { stages, outlives_stage }
}

/// Reorders `stage` so that, where possible, a node reads none of the `chains - 1` nodes just before it. The processor can
/// then work on that many independent instructions at once.
fn interleave(nodes: &Arena<Node>, stage: &mut [NodeId], chains: usize) {
    for next in 1..stage.len() {
        // A node can go next if it reads none that it would overtake, and none that is still under way.
        let can_go_next = |&position: &usize| {
            let unfinished = &stage[next.saturating_sub(chains - 1)..position];
            !nodes[stage[position]].operands.iter().any(|operand| unfinished.contains(operand))
        };
        if let Some(position) = (next..stage.len()).take(LOOK_AHEAD).find(can_go_next) {
            stage[next..=position].rotate_right(1);
        }
    }
}
