//! What a perturbed run is reduced to: an estimate of each atomic distance at each step.

use std::collections::BTreeMap;
use std::sync::Arc;

use staunch_core::limits::Bytes;

use crate::ir::DistanceRef;
use crate::logic::distance::{AtomReadings, AtomicDistance, Reading};
use crate::logic::doubt::ReachEffect;
use crate::logic::steps::StepSet;
use crate::stats::paired::PairedEstimate;
use crate::stats::{Ci, Ends, Looks, Risk};

/// The steps at which each atom is needed.
pub(super) type AtomSteps = BTreeMap<AtomicDistance, StepSet>;

/// Each atom at those steps, at least.
pub(super) type AtomEstimates = BTreeMap<AtomicDistance, Arc<Series>>;

/// One atom at one step. It does not depend on the risk, so formulas and thresholds can share it.
#[derive(Clone, Copy)]
pub(super) enum Estimate {
    /// The perturbation cannot have reached the penalty.
    Zero,
    /// No draw can have reached it, so one pair stands for all.
    Exact(PairedEstimate),
    Paired(PairedEstimate),
    Bootstrap(Ci),
}

/// An atom at some steps, in order.
#[derive(Default)]
pub(super) struct Series {
    pub steps: StepSet,
    pub estimates: Vec<Estimate>,
}

impl Series {
    /// The memory of a series of so many `steps`.
    pub fn memory(steps: u64) -> Bytes {
        Bytes(size_of::<Estimate>() as u64 + 24) * steps
    }

    fn at(&self, step: u64) -> Option<Estimate> {
        self.steps.rank(step).map(|rank| self.estimates[rank])
    }

    pub fn union(&self, other: &Self) -> Self {
        let steps = self.steps.union(&other.steps);
        let estimates = steps.ranges().flatten().filter_map(|step| self.at(step).or_else(|| other.at(step))).collect();
        Self { steps, estimates }
    }
}

/// How to make intervals from paired estimates.
#[derive(Clone, Copy)]
pub(super) struct Intervals<'a> {
    /// For each atom of the distance.
    pub risks: &'a BTreeMap<DistanceRef, Ends<Risk>>,
    pub looks: Looks,
}

/// The estimates of one run, as a distance reads them.
pub(super) struct Readings<'a> {
    pub estimates: &'a AtomEstimates,
    pub samples: u64,
    /// Without it, the interval of a paired estimate is its value.
    pub intervals: Option<Intervals<'a>>,
}

impl AtomReadings for Readings<'_> {
    fn read(&self, node: DistanceRef, atom: AtomicDistance, step: u64) -> Reading {
        // The only steps that are needed and were not measured are those before the perturbation.
        let estimate = self.estimates.get(&atom).and_then(|series| series.at(step)).unwrap_or(Estimate::Zero);
        let (paired, intervals) = match estimate {
            Estimate::Zero => return Reading::plain(Ci::exact(0.0), step),
            Estimate::Bootstrap(ci) => return Reading::plain(ci, step),
            Estimate::Exact(paired) => (paired, None),
            Estimate::Paired(paired) => (paired, self.intervals),
        };
        let mut reading = Reading::plain(Ci::exact(paired.value), step);
        reading.witness = paired.witness;
        reading.has_difference = paired.has_difference;
        if let Some(Intervals { risks, looks }) = intervals {
            let risks = risks[&node];
            reading.measurement.ci = paired.interval(risks, looks);
            let width = paired.width_from_reach(risks.high, looks);
            reading.reach_effect = Some(ReachEffect { penalty: atom.penalty, reach: paired.reach, width });
        }
        reading
    }

    fn samples(&self) -> u64 {
        self.samples
    }
}
