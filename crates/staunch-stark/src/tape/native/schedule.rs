//! Orders the nodes of a trace into stages.
//!
//! One instruction works on the masks of a whole block, but on the numbers of only a few samples. So stages on masks take
//! turns with loops over the samples. A controller has one loop that compares, a stage that finds the branch of each
//! sample, and a loop that selects.

use super::graph::{Kind, Node, NodeId};
use super::trace::Trace;
use crate::arena::IdVec;

pub(super) struct Schedule {
    /// The nodes of each stage, in the order of the graph. Stage 0 is on masks, stage 1 is a loop, and so on.
    pub stages: Vec<Vec<NodeId>>,
    /// Whether a later stage than its own reads the node.
    pub outlives_stage: IdVec<Node, bool>,
}

pub(super) fn is_loop(stage: usize) -> bool {
    stage % 2 == 1
}

/// A node with no operands is in no stage. Each stage that needs it reads it from memory.
pub(super) fn schedule(Trace { nodes, writes, .. }: &Trace) -> Schedule {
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
    Schedule { stages, outlives_stage }
}
