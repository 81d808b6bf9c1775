//! Evaluates RobTL formulas, lazily: an atom is simulated only when it can still change a verdict.

use std::collections::BTreeMap;
use std::fmt;

use foldhash::HashMap;
use staunch_core::limits::deeper;

use crate::analysis::comparison::Comparison;
use crate::eval::{EvalError, Measurement, Monitor, Options};
use crate::ir::{Atom, DistanceRef, FormulaIr, FormulaRef, PerturbationId, Relation};
use crate::logic::steps::{Demand, Needs, StepSet, needs_now, temporal_needs};
use crate::logic::window::{Evaluator, Lattice, Stretches, Window};
use crate::semantics::constants::Constants;

/// A value of Kleene's logic, in the order of truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TruthValue {
    /// It fails on the whole confidence interval.
    False,
    /// The samples do not tell.
    Unknown,
    /// It holds on the whole confidence interval.
    True,
}

impl TruthValue {
    /// `true`, `false` or `unknown`.
    pub fn name(self) -> &'static str {
        match self {
            Self::False => "false",
            Self::Unknown => "unknown",
            Self::True => "true",
        }
    }
}

impl From<bool> for TruthValue {
    fn from(truth: bool) -> Self {
        if truth { Self::True } else { Self::False }
    }
}

impl std::ops::Not for TruthValue {
    type Output = Self;

    fn not(self) -> Self {
        if self == Self::Unknown { self } else { (self == Self::False).into() }
    }
}

impl fmt::Display for TruthValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The value of a formula at one step, with the reason.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    /// The value.
    pub truth: TruthValue,
    /// The atom that decided it: the first that settles an `&&`, `||` or window, or else the one that came nearest to
    /// settling it. A verdict that `true` and `false` alone decide has none.
    pub evidence: Option<Evidence>,
}

/// One evaluation of an atom.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    /// The atom.
    pub atom: Atom,
    /// The step at which its perturbation was applied.
    pub step: u64,
    /// Its distance.
    pub measurement: Measurement,
    /// The value of its threshold.
    pub threshold: f64,
    /// Its own value, which a `!` above it turns round.
    pub truth: TruthValue,
}

/// A truth value, ranked among equal ones by how far its atom is on the true side of the threshold.
#[derive(Clone, Copy)]
pub(crate) struct Graded {
    truth: TruthValue,
    margin: f64,
    /// An index into [`Formulas::evidence`].
    evidence: Option<u32>,
}

impl Graded {
    fn rank(self) -> (TruthValue, f64) {
        (self.truth, self.margin)
    }
}

impl Lattice for Graded {
    fn and(self, other: Self) -> Self {
        if other.rank() < self.rank() { other } else { self }
    }

    fn or(self, other: Self) -> Self {
        if other.rank() > self.rank() { other } else { self }
    }

    fn decides_and(self) -> bool {
        self.truth == TruthValue::False
    }

    fn decides_or(self) -> bool {
        self.truth == TruthValue::True
    }
}

/// For each perturbation, the distances that may be needed under it, and the steps at which.
pub(crate) type Trials = BTreeMap<PerturbationId, BTreeMap<DistanceRef, StepSet>>;

pub(crate) fn demand(
    constants: &Constants,
    roots: impl Iterator<Item = FormulaRef>,
    steps: &StepSet,
    options: &Options,
) -> Result<Demand<FormulaRef>, EvalError> {
    let needs = |node| -> Needs<FormulaRef> {
        match constants.program.formula_nodes[node] {
            FormulaIr::Temporal(temporal) => temporal_needs(constants, temporal),
            other => needs_now(other.operands()),
        }
    };
    Demand::new(roots.map(|root| (root, steps)), needs, options)
}

pub(crate) fn trials(constants: &Constants, demand: &Demand<FormulaRef>) -> Trials {
    let (ir, mut trials) = (&constants.program, Trials::new());
    for (&node, steps) in &demand.steps {
        if let FormulaIr::Atom(atom) = ir.formula_nodes[node] {
            let starts =
                trials.entry(atom.perturbation).or_default().entry(ir.distances[atom.distance].root).or_default();
            *starts = StepSet::new(starts.ranges().chain(steps.ranges()));
        }
    }
    trials
}

pub(crate) struct Formulas<'a> {
    constants: &'a Constants,
    monitor: &'a Monitor,
    comparison: Comparison,
    trials: Trials,
    measured: HashMap<(PerturbationId, DistanceRef, u64), Measurement>,
    evidence: Vec<Evidence>,
    known: HashMap<(FormulaRef, u64), Graded>,
    stretches: Stretches<FormulaRef, Graded>,
}

impl<'a> Formulas<'a> {
    pub fn new(constants: &'a Constants, monitor: &'a Monitor, comparison: Comparison, trials: Trials) -> Self {
        let (measured, known, stretches) = Default::default();
        Self { constants, monitor, comparison, trials, measured, evidence: Vec::new(), known, stretches }
    }

    pub fn verdict(&mut self, root: FormulaRef, step: u64) -> Result<Verdict, EvalError> {
        let Graded { truth, evidence, .. } = self.value(root, step)?;
        Ok(Verdict { truth, evidence: evidence.map(|index| self.evidence[index as usize]) })
    }

    fn compute(&mut self, node: FormulaRef, step: u64) -> Result<Graded, EvalError> {
        Ok(match self.constants.program.formula_nodes[node] {
            FormulaIr::Constant(truth) => Graded {
                truth: truth.into(),
                margin: if truth { f64::INFINITY } else { f64::NEG_INFINITY },
                evidence: None,
            },
            FormulaIr::Atom(atom) => self.atom(atom, step)?,
            FormulaIr::Not(operand) => {
                let operand = self.value(operand, step)?;
                Graded { truth: !operand.truth, margin: -operand.margin, ..operand }
            }
            FormulaIr::And(left, right) => match self.value(left, step)? {
                left if left.decides_and() => left,
                left => left.and(self.value(right, step)?),
            },
            FormulaIr::Or(left, right) => match self.value(left, step)? {
                left if left.decides_or() => left,
                left => left.or(self.value(right, step)?),
            },
            FormulaIr::Temporal(temporal) => Window { node, operator: temporal.operator }.evaluate(
                self,
                step,
                self.constants.window(temporal.window),
            )?,
        })
    }

    fn atom(&mut self, atom: Atom, step: u64) -> Result<Graded, EvalError> {
        let measurement =
            self.measure(atom.perturbation, self.constants.program.distances[atom.distance].root, step)?;
        let threshold = self.constants.real(atom.threshold);
        let truth = measurement.ci.compare(atom.relation, threshold);
        let excess = measurement.ci.value - threshold;
        let margin = match atom.relation {
            Relation::Less | Relation::LessOrEqual => -excess,
            Relation::Greater | Relation::GreaterOrEqual => excess,
            Relation::Equal | Relation::NotEqual => -excess.abs(),
        };
        self.evidence.push(Evidence { atom, step, measurement, threshold, truth });
        Ok(Graded { truth, margin, evidence: Some(self.evidence.len() as u32 - 1) })
    }

    /// One perturbed run serves every distance that may be needed under the same perturbation and start.
    fn measure(
        &mut self,
        perturbation: PerturbationId,
        distance: DistanceRef,
        start: u64,
    ) -> Result<Measurement, EvalError> {
        let key = |distance| (perturbation, distance, start);
        if let Some(&measured) = self.measured.get(&key(distance)) {
            return Ok(measured);
        }
        let is_wanted = |(&other, starts): (&DistanceRef, &StepSet)| {
            (starts.rank(start).is_some() && !self.measured.contains_key(&key(other))).then_some(other)
        };
        let mut distances: Vec<_> = self.trials[&perturbation].iter().filter_map(is_wanted).collect();
        let mut measured = self.comparison.measure(perturbation, start, &distances, &[start]);
        if distances.len() > 1 && measured.as_ref().is_err_and(|error| error.moment.is_some()) {
            // The error may belong to a distance that is never needed, and then it must not end the run.
            distances = vec![distance];
            measured = self.comparison.measure(perturbation, start, &distances, &[start]);
        }
        self.measured.extend(distances.into_iter().map(key).zip(measured?));
        Ok(self.measured[&key(distance)])
    }
}

impl Evaluator for Formulas<'_> {
    type Node = FormulaRef;
    type Value = Graded;

    fn value(&mut self, node: FormulaRef, step: u64) -> Result<Graded, EvalError> {
        if let Some(&known) = self.known.get(&(node, step)) {
            return Ok(known);
        }
        self.monitor.check()?;
        let graded = deeper(|| self.compute(node, step))?;
        self.known.insert((node, step), graded);
        Ok(graded)
    }

    fn stretches(&mut self) -> &mut Stretches<FormulaRef, Graded> {
        &mut self.stretches
    }
}
