//! Evaluates distance expressions, given the values of their atoms.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use staunch_core::limits::deeper;

use crate::eval::{EvalError, Monitor, Options, TruthValue};
use crate::ir::{Direction, DistanceIr, DistanceRef, PenaltyId, Relation};
use crate::logic::steps::{Demand, Needs, StepSet, needs_now, temporal_needs};
use crate::logic::window::{Evaluator, Lattice, Stretches, Window};
use crate::semantics::constants::Constants;

/// A value with its confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ci {
    /// The estimate.
    pub value: f64,
    /// The low end of the interval.
    pub low: f64,
    /// The high end.
    pub high: f64,
}

impl Ci {
    pub(crate) fn exact(value: f64) -> Self {
        Self { value, low: value, high: value }
    }

    /// True if the comparison holds on the whole interval, false if nowhere on it, and otherwise unknown.
    pub fn compare(self, relation: Relation, threshold: f64) -> TruthValue {
        let nearest = threshold.max(self.low).min(self.high);
        match [self.low, nearest, self.high].map(|point| relation.holds(point, threshold)) {
            [true, true, true] => TruthValue::True,
            [false, false, false] => TruthValue::False,
            _ => TruthValue::Unknown,
        }
    }

    fn combine(self, other: Self, both: impl Fn(f64, f64) -> f64) -> Self {
        Self { value: both(self.value, other.value), low: both(self.low, other.low), high: both(self.high, other.high) }
    }
}

/// The result of a distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measurement {
    /// Its value and interval.
    pub ci: Ci,
    /// The step whose sample sets gave the value, such as that of the maximum in a `\G`. A weighted sum has none.
    pub attained_at: Option<u64>,
}

impl Lattice for Measurement {
    fn and(self, other: Self) -> Self {
        Self { ci: self.ci.combine(other.ci, f64::max), ..if other.ci.value > self.ci.value { other } else { self } }
    }

    fn or(self, other: Self) -> Self {
        Self { ci: self.ci.combine(other.ci, f64::min), ..if other.ci.value < self.ci.value { other } else { self } }
    }

    fn decides_and(self) -> bool {
        false
    }

    fn decides_or(self) -> bool {
        false
    }
}

/// The steps at which each atom is needed.
pub(crate) type AtomSteps = BTreeMap<(PenaltyId, Direction), StepSet>;

/// Each atom at those steps, at least.
pub(crate) type AtomValues = BTreeMap<(PenaltyId, Direction), Arc<Series>>;

/// An atom at some steps, in order.
#[derive(Default)]
pub(crate) struct Series {
    pub steps: StepSet,
    pub values: Vec<Ci>,
}

impl Series {
    pub fn at(&self, step: u64) -> Option<Ci> {
        self.steps.rank(step).map(|rank| self.values[rank])
    }

    pub fn union(&self, other: &Self) -> Self {
        let steps = StepSet::new(self.steps.ranges().chain(other.steps.ranges()));
        let values = steps.ranges().flatten().filter_map(|step| self.at(step).or_else(|| other.at(step))).collect();
        Self { steps, values }
    }
}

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

/// The atoms of `demand`, given their values.
pub(crate) fn traces(constants: &Constants, demand: &Demand<DistanceRef>, atoms: &AtomValues) -> Vec<Trace> {
    let (mut thresholds, mut traces) = (HashMap::default(), Vec::new());
    // A node's operands come before it.
    for (node, steps) in demand.steps.iter().rev() {
        let (mut threshold, node) = (thresholds.get(node).copied(), &constants.program.distance_nodes[*node]);
        match *node {
            DistanceIr::Compare(_, _, own) => threshold = Some(constants.real(own)),
            DistanceIr::Atom(direction, penalty) => {
                let series = &atoms[&(penalty, direction)];
                let values = steps.ranges().flatten().filter_map(|step| Some((step, series.at(step)?))).collect();
                traces.push(Trace { penalty, direction, threshold, values });
            }
            _ => {}
        }
        thresholds.extend(node.operands().into_iter().filter_map(|operand| Some((operand, threshold?))));
    }
    traces.reverse();
    traces
}

pub(crate) fn demand<'a>(
    constants: &Constants,
    roots: impl IntoIterator<Item = (DistanceRef, &'a StepSet)>,
    options: &Options,
) -> Result<Demand<DistanceRef>, EvalError> {
    let needs = |node| -> Needs<DistanceRef> {
        match &constants.program.distance_nodes[node] {
            DistanceIr::Temporal(temporal) => temporal_needs(constants, *temporal),
            other => needs_now(other.operands()),
        }
    };
    Demand::new(roots, needs, options)
}

/// The atoms of `demand`, from the step at which the perturbation starts.
pub(crate) fn atom_steps(constants: &Constants, demand: &Demand<DistanceRef>, start: u64) -> AtomSteps {
    let mut atoms: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (&node, steps) in &demand.steps {
        if let DistanceIr::Atom(direction, penalty) = constants.program.distance_nodes[node] {
            atoms.entry((penalty, direction)).or_default().extend(steps.ranges());
        }
    }
    atoms.into_iter().map(|(atom, ranges)| (atom, StepSet::new(ranges).from(start))).collect()
}

/// The distances under one perturbation, applied at one step.
pub(crate) struct Distances<'a> {
    constants: &'a Constants,
    monitor: &'a Monitor,
    atoms: AtomValues,
    known: HashMap<(DistanceRef, u64), Measurement>,
    stretches: Stretches<DistanceRef, Measurement>,
}

impl<'a> Distances<'a> {
    pub fn new(constants: &'a Constants, monitor: &'a Monitor, atoms: AtomValues) -> Self {
        Self { constants, monitor, atoms, known: HashMap::default(), stretches: HashMap::default() }
    }

    fn compute(&mut self, node: DistanceRef, step: u64) -> Result<Measurement, EvalError> {
        let constants = self.constants;
        Ok(match constants.program.distance_nodes[node] {
            DistanceIr::Atom(direction, penalty) => {
                // The only steps that are needed and were not measured are those before the perturbation.
                let ci = self.atoms[&(penalty, direction)].at(step).unwrap_or(Ci::exact(0.0));
                Measurement { ci, attained_at: Some(step) }
            }
            DistanceIr::Min(left, right) => self.value(left, step)?.or(self.value(right, step)?),
            DistanceIr::Max(left, right) => self.value(left, step)?.and(self.value(right, step)?),
            DistanceIr::Temporal(temporal) => {
                Window { node, operator: temporal.operator }.evaluate(self, step, constants.window(temporal.window))?
            }
            DistanceIr::Sum { ref terms, .. } => {
                let mut ci = Ci::exact(0.0);
                for &(weight, term) in terms {
                    let weight = constants.real(weight);
                    ci = ci.combine(
                        self.value(term, step)?.ci,
                        |sum, term| if weight > 0.0 { sum + weight * term } else { sum },
                    );
                }
                Measurement { ci, attained_at: None }
            }
            DistanceIr::Compare(operand, relation, threshold) => {
                let (operand, threshold) = (self.value(operand, step)?, constants.real(threshold));
                let value = if relation.holds(operand.ci.value, threshold) { 0.0 } else { 1.0 };
                let ci = match operand.ci.compare(relation, threshold) {
                    TruthValue::Unknown => Ci { value, low: 0.0, high: 1.0 },
                    TruthValue::True | TruthValue::False => Ci::exact(value),
                };
                Measurement { ci, ..operand }
            }
        })
    }
}

impl Evaluator for Distances<'_> {
    type Node = DistanceRef;
    type Value = Measurement;

    fn value(&mut self, node: DistanceRef, step: u64) -> Result<Measurement, EvalError> {
        if let DistanceIr::Atom(..) = self.constants.program.distance_nodes[node] {
            return self.compute(node, step);
        }
        if let Some(&known) = self.known.get(&(node, step)) {
            return Ok(known);
        }
        self.monitor.check()?;
        let measurement = deeper(|| self.compute(node, step))?;
        self.known.insert((node, step), measurement);
        Ok(measurement)
    }

    fn stretches(&mut self) -> &mut Stretches<DistanceRef, Measurement> {
        &mut self.stretches
    }
}
