use std::collections::BTreeSet;
use std::sync::Arc;

use staunch_core::limits::Bytes;

use super::comparison::{Comparison, Scope};
use super::constants::Constants;
use super::formula::{self, Formulas};
use super::steps::StepSet;
use super::{EvalError, EvalErrorKind, Measurement, MemoryCause, Options, TruthValue, Verdict, distance};
use crate::ir::{DistanceId, FormulaId, IrProgram, PerturbationId};
use crate::limits::MAX_STEP;

/// How an atom compares its distance with its threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Semantics {
    /// By the value. No verdict is unknown.
    Boolean,
    /// By the confidence interval.
    ThreeValued,
}

/// Evaluates a program's distances and formulas.
///
/// Each call simulates what it needs, so ask for many steps or formulas in one call where you can. The results are the
/// same either way.
///
/// ```
/// use staunch_stark::eval::{Analysis, Options, TruthValue};
/// use staunch_stark::{UntypedStarkSpecification, lower};
///
/// let source = r"
///     variables { real x = N[0, 1]; }
///     penalty level = x;
///     perturbation shove = [x <- x + 0.5]@0;
///     distance rise = < level;
///     formula calm = \D[rise, shove] <= 1;
/// ";
/// let program = lower(&UntypedStarkSpecification::parse(source)?.check()?)?;
/// let analysis = Analysis::new(&program, Options::default())?;
///
/// let rise = analysis.distance(program.distance("rise")?, program.perturbation("shove")?, 0, &[0])?[0].ci;
/// assert!(rise.low < 0.5 && 0.5 < rise.high);
/// assert_eq!(analysis.check(program.formula("calm")?, 0)?, TruthValue::True);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Analysis {
    constants: Arc<Constants>,
    options: Options,
}

impl Analysis {
    /// Checks the options and evaluates the constants, with the program's params as they now stand.
    pub fn new(program: &IrProgram, options: Options) -> Result<Self, EvalError> {
        if options.samples == 0 || options.scale == 0 {
            return Err(EvalErrorKind::EmptySampleSet.into());
        }
        if !(0.0..f64::INFINITY).contains(&options.z) {
            return Err(EvalErrorKind::InvalidConfidence.into());
        }
        Ok(Self { constants: Arc::new(Constants::evaluate(program)?), options })
    }

    /// `distance` at each of `steps`, with `perturbation` applied at step `applied_at`.
    pub fn distance(
        &self,
        distance: DistanceId,
        perturbation: PerturbationId,
        applied_at: u64,
        steps: &[u64],
    ) -> Result<Vec<Measurement>, EvalError> {
        let root = self.constants.program.distances[distance].root;
        let demand = distance::demand(&self.constants, [(root, &StepSet::of(steps))], &self.options)?;
        let atoms = distance::atom_steps(&self.constants, &demand, applied_at);
        let last = atoms.values().filter_map(StepSet::last).max().unwrap_or(0);
        self.expect(last, last.saturating_sub(applied_at));

        let scope = Scope {
            penalties: atoms.keys().map(|&(penalty, _)| penalty).collect(),
            perturbations: vec![perturbation],
            is_revisited: false,
            atoms: atoms.values().map(StepSet::len).sum(),
            memory: demand.memory,
        };
        let mut comparison = Comparison::new(Arc::clone(&self.constants), self.options.clone(), scope)?;
        comparison.measure(perturbation, applied_at, &[root], steps)
    }

    /// The three-valued verdict of `formula` at `step`.
    pub fn check(&self, formula: FormulaId, step: u64) -> Result<TruthValue, EvalError> {
        Ok(self.verify(&[formula], &[step], Semantics::ThreeValued)?[0].truth)
    }

    /// The boolean verdict of `formula` at `step`.
    pub fn check_boolean(&self, formula: FormulaId, step: u64) -> Result<bool, EvalError> {
        Ok(self.verify(&[formula], &[step], Semantics::Boolean)?[0].truth == TruthValue::True)
    }

    /// The verdict of each of `formulas` at each of `steps`, by formula and then by step, with its evidence.
    pub fn verify(
        &self,
        formulas: &[FormulaId],
        steps: &[u64],
        semantics: Semantics,
    ) -> Result<Vec<Verdict>, EvalError> {
        // With no resamples every interval is a point, and the three-valued semantics is the boolean one.
        let bootstrap = if semantics == Semantics::Boolean { 0 } else { self.options.bootstrap };
        let options = Options { bootstrap, ..self.options.clone() };
        let roots = formulas.iter().map(|&formula| self.constants.program.formulas[formula].root);
        let demand = formula::demand(&self.constants, roots.clone(), &StepSet::of(steps), &options)?;
        let trials = formula::trials(&self.constants, &demand);

        let results = Bytes(size_of::<Verdict>() as u64) * formulas.len() as u64 * steps.len() as u64;
        let mut scope = Scope {
            penalties: BTreeSet::new(),
            perturbations: trials.keys().copied().collect(),
            is_revisited: false,
            atoms: 0,
            memory: demand.memory + results,
        };
        let (mut runs, mut last, mut perturbed_steps, at_once) = (0, 0, 0u64, StepSet::of(&[0]));
        for distances in trials.values() {
            // A distance looks equally far ahead from every start.
            let demand = distance::demand(&self.constants, distances.keys().map(|&root| (root, &at_once)), &options)?;
            let atoms = distance::atom_steps(&self.constants, &demand, 0);
            let horizon = atoms.values().filter_map(StepSet::last).max().unwrap_or(0);
            let starts = StepSet::new(distances.values().flat_map(StepSet::ranges));
            runs += starts.len();
            last = last.max(starts.last().unwrap_or(0) + horizon);
            perturbed_steps = perturbed_steps.saturating_add(starts.len() * horizon);
            scope.penalties.extend(atoms.keys().map(|&(penalty, _)| penalty));
            scope.atoms = scope.atoms.max(atoms.values().map(StepSet::len).sum());
            scope.memory = scope.memory + demand.memory;
            options.admit(1, &[(scope.memory, MemoryCause::Steps)])?;
        }
        if last > MAX_STEP {
            return Err(EvalErrorKind::StepTooFar(last).into());
        }
        scope.is_revisited = runs > 1;
        self.expect(last, perturbed_steps);

        let comparison = Comparison::new(Arc::clone(&self.constants), options, scope)?;
        let mut evaluator = Formulas::new(&self.constants, &self.options.monitor, comparison, trials);
        roots
            .flat_map(|root| steps.iter().map(move |&step| (root, step)))
            .map(|(root, step)| evaluator.verdict(root, step))
            .collect()
    }

    fn expect(&self, nominal_steps: u64, perturbed_steps: u64) {
        let Options { samples, scale, monitor, .. } = &self.options;
        monitor.expect(perturbed_steps.saturating_mul(*scale).saturating_add(nominal_steps).saturating_mul(*samples));
    }
}
