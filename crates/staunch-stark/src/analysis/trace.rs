//! The atoms behind a distance, step by step, for a plot.

use foldhash::HashMap;

use crate::eval::Ci;
use crate::ir::{Direction, DistanceIr, DistanceRef, PenaltyId};
use crate::logic::demand::Demand;
use crate::logic::distance::{AtomReadings, AtomicDistance};
use crate::semantics::constants::Constants;

/// One atom of a distance, at all the steps at which the distance looks at it.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The penalty that it compares.
    pub penalty: PenaltyId,
    /// The moves that it counts.
    pub direction: Direction,
    /// The threshold of the innermost comparison around it in the distance, if there is one.
    pub threshold: Option<f64>,
    /// Its value at each step, in order.
    pub values: Vec<(u64, Ci)>,
}

/// The atoms of `demand`, in source order.
pub(super) fn traces(constants: &Constants, demand: &Demand<DistanceRef>, readings: &impl AtomReadings) -> Vec<Trace> {
    let mut thresholds = HashMap::default();
    let mut traces = Vec::new();
    // A node's operands come before it, so this goes from the root down.
    for (&id, need) in demand.nodes.iter().rev() {
        let node = &constants.program.distance_nodes[id];
        let mut threshold = thresholds.get(&id).copied();
        match *node {
            DistanceIr::Compare(_, _, own) => threshold = Some(constants.real(own)),
            DistanceIr::Atom(direction, penalty) => {
                let at = |step| (step, readings.read(id, AtomicDistance { penalty, direction }, step).measurement.ci);
                traces.push(Trace {
                    penalty,
                    direction,
                    threshold,
                    values: need.steps.ranges().flatten().map(at).collect(),
                });
            }
            _ => {}
        }
        if let Some(threshold) = threshold {
            thresholds.extend(node.operands().into_iter().map(|operand| (operand, threshold)));
        }
    }
    traces.reverse();
    traces
}
