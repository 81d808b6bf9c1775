pub(crate) mod comparison;
pub(crate) mod family;
pub(crate) mod lru;
pub(crate) mod nominal;

use std::collections::BTreeSet;
use std::fmt;

use staunch_core::limits::Bytes;

use crate::analysis::comparison::{Comparison, Scope};
use crate::analysis::family::Kin;
use crate::engine::Context;
use crate::engine::options::Work;
use crate::eval::{EvalError, EvalErrorKind, Measurement, MemoryCause, Options, Trace, TruthValue, Verdict};
use crate::ir::{DistanceId, DistanceRef, FormulaId, FormulaIr, IrProgram, PerturbationId};
use crate::logic::distance;
use crate::logic::formula::{self, Formulas};
use crate::logic::steps::{Demand, StepSet};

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
#[derive(Clone)]
pub struct Analysis(Context);

impl fmt::Debug for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Analysis").field("options", &self.0.options).finish_non_exhaustive()
    }
}

impl Analysis {
    /// Checks the options and evaluates the constants, with the program's params as they now stand.
    pub fn new(program: &IrProgram, options: Options) -> Result<Self, EvalError> {
        Self::with_kin(program, options, Kin::default())
    }

    pub(crate) fn with_kin(program: &IrProgram, options: Options, kin: Kin) -> Result<Self, EvalError> {
        if options.samples == 0 || options.scale == 0 {
            return Err(EvalErrorKind::EmptySampleSet.into());
        }
        if !(0.0..f64::INFINITY).contains(&options.z) {
            return Err(EvalErrorKind::InvalidConfidence.into());
        }
        Context::new(program, options, kin).map(Self)
    }

    /// `distance` at each of `steps`, with `perturbation` applied at step `applied_at`.
    pub fn distance(
        &self,
        distance: DistanceId,
        perturbation: PerturbationId,
        applied_at: u64,
        steps: &[u64],
    ) -> Result<Vec<Measurement>, EvalError> {
        let root = self.0.constants.program.distances[distance].root;
        self.compare(root, perturbation, applied_at, steps)?.0.measure(perturbation, applied_at, &[root], steps)
    }

    /// The atoms behind `distance` at step `applied_at`, with `perturbation` applied there, as a formula's atom has it.
    pub fn trace(
        &self,
        distance: DistanceId,
        perturbation: PerturbationId,
        applied_at: u64,
    ) -> Result<Vec<Trace>, EvalError> {
        let constants = &self.0.constants;
        let root = constants.program.distances[distance].root;
        let (mut comparison, demand) = self.compare(root, perturbation, applied_at, &[applied_at])?;
        let atoms = comparison.atoms(perturbation, applied_at, distance::atom_steps(constants, &demand, applied_at))?;
        Ok(distance::traces(constants, &demand, &atoms))
    }

    /// The thresholds with which the model's formulas compare `distance` under `perturbation`.
    pub fn thresholds(&self, distance: DistanceId, perturbation: PerturbationId) -> Vec<f64> {
        let constants = &self.0.constants;
        let thresholds = constants.program.formula_nodes.values().filter_map(|node| match node {
            FormulaIr::Atom(atom) if (atom.distance, atom.perturbation) == (distance, perturbation) => {
                Some(atom.threshold)
            }
            _ => None,
        });
        thresholds.map(|threshold| constants.real(threshold)).collect()
    }

    /// Admits a request for one distance.
    fn compare(
        &self,
        root: DistanceRef,
        perturbation: PerturbationId,
        applied_at: u64,
        steps: &[u64],
    ) -> Result<(Comparison, Demand<DistanceRef>), EvalError> {
        let Context { constants, options, .. } = &self.0;
        let demand = distance::demand(constants, [(root, &StepSet::of(steps))], options)?;
        let atoms = distance::atom_steps(constants, &demand, applied_at);
        let last = atoms.values().filter_map(StepSet::last).max().unwrap_or(0);
        let scope = Scope {
            penalties: atoms.keys().map(|&(penalty, _)| penalty).collect(),
            perturbations: vec![perturbation],
            is_revisited: false,
            atoms: atoms.values().map(StepSet::len).sum(),
            memory: demand.memory,
        };
        let perturbed_steps = last.saturating_sub(applied_at);
        options.expect(
            constants,
            Work { nominal_steps: last, perturbed_steps, atoms: scope.atoms, nodes: demand.nodes() },
        )?;
        Ok((Comparison::new(self.0.clone(), scope)?, demand))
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
        let constants = &self.0.constants;
        // With no resamples every interval is a point, and the three-valued semantics is the boolean one.
        let bootstrap = if semantics == Semantics::Boolean { 0 } else { self.0.options.bootstrap };
        let options = Options { bootstrap, ..self.0.options.clone() };
        let roots = formulas.iter().map(|&formula| constants.program.formulas[formula].root);
        let demand = formula::demand(constants, roots.clone(), &StepSet::of(steps), &options)?;
        let trials = formula::trials(constants, &demand);

        let results = Bytes(size_of::<Verdict>() as u64) * formulas.len() as u64 * steps.len() as u64;
        let mut scope = Scope {
            penalties: BTreeSet::new(),
            perturbations: trials.keys().copied().collect(),
            is_revisited: false,
            atoms: 0,
            memory: demand.memory + results,
        };
        let (mut runs, mut work, at_once) = (0, Work { nodes: demand.nodes(), ..Work::default() }, StepSet::of(&[0]));
        for distances in trials.values() {
            // A distance looks equally far ahead from every start.
            let demand = distance::demand(constants, distances.keys().map(|&root| (root, &at_once)), &options)?;
            let atoms = distance::atom_steps(constants, &demand, 0);
            let horizon = atoms.values().filter_map(StepSet::last).max().unwrap_or(0);
            let starts = StepSet::new(distances.values().flat_map(StepSet::ranges));
            runs += starts.len();
            let (count, from_each) =
                (atoms.values().map(StepSet::len).sum(), |amount| starts.len().saturating_mul(amount));
            work = Work {
                nominal_steps: work.nominal_steps.max(starts.last().unwrap_or(0) + horizon),
                perturbed_steps: work.perturbed_steps.saturating_add(from_each(horizon)),
                atoms: work.atoms.saturating_add(from_each(count)),
                nodes: work.nodes.saturating_add(from_each(demand.nodes())),
            };
            scope.penalties.extend(atoms.keys().map(|&(penalty, _)| penalty));
            scope.atoms = scope.atoms.max(count);
            scope.memory = scope.memory + demand.memory;
            options.admit(1, &[(scope.memory, MemoryCause::Steps)])?;
        }
        scope.is_revisited = runs > 1;
        options.expect(constants, work)?;

        let comparison = Comparison::new(Context { options, ..self.0.clone() }, scope)?;
        let mut evaluator = Formulas::new(constants, &self.0.options.monitor, comparison, trials);
        roots
            .flat_map(|root| steps.iter().map(move |&step| (root, step)))
            .map(|(root, step)| evaluator.verdict(root, step))
            .collect()
    }
}
