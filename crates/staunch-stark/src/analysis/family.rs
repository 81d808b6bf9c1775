//! Runs that differ only in some params, and share what does not depend on those.
//!
//! Whatever is shared is filed under the values of the params that can change it, and the options that can. A member that
//! finds nothing computes it, so sharing changes no result.

use std::sync::Arc;

use staunch_core::limits::Bytes;

use crate::Value;
use crate::analysis::lru::{Key, Shelf};
use crate::engine::ensemble::Ensemble;
use crate::eval::{Analysis, EvalError, EvolutionSequence, Options};
use crate::ir::{Column, Direction, Influence, IrProgram, NameError, ParamSet, PenaltyId, PerturbationId, SlotId};
use crate::logic::distance::{AtomSteps, AtomValues, Series};
use crate::stats::bootstrap::Resample;
use crate::tape::Tape;

/// A model with some params left open, as in a sweep. Its members may run on several threads at once.
///
/// If a param only moves a threshold, a later member simulates nothing. If it only moves a perturbation, a later member
/// does not simulate the nominal ensemble, nor any other perturbation.
///
/// ```
/// use staunch_stark::Bytes;
/// use staunch_stark::eval::{Family, Options};
/// use staunch_stark::{UntypedStarkSpecification, Value, lower};
///
/// let source = r"
///     param LIMIT = 1.0;
///     variables { real x = N[0, 1]; }
///     penalty level = x;
///     perturbation shove = [x <- x + 0.5]@0;
///     distance rise = < level;
///     formula calm = \D[rise, shove] <= LIMIT;
/// ";
/// let program = lower(&UntypedStarkSpecification::parse(source)?.check()?)?;
/// let family = Family::new(&program, &[program.param("LIMIT")?], Bytes(64 << 20));
/// for (limit, holds) in [(0.25, false), (0.75, true)] {
///     let analysis = family.member(&[Value::Real(limit)])?.analysis(Options::default())?;
///     assert_eq!(analysis.check_boolean(program.formula("calm")?, 0)?, holds);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Family(Arc<Shared>);

struct Shared {
    program: IrProgram,
    params: Vec<SlotId>,
    influence: Influence,
    /// Whether two members can have the same nominal ensemble, and yet need perturbed ones of their own.
    shares_nominal: bool,
    origins: Shelf<Arc<Ensemble>>,
    sorted: Shelf<Arc<[f64]>>,
    resamples: Shelf<Arc<[Resample]>>,
    atoms: Shelf<Arc<Series>>,
}

impl Family {
    /// The family of `program` in which `params` vary. It keeps at most `memory`.
    pub fn new(program: &IrProgram, params: &[SlotId], memory: Bytes) -> Self {
        let influence = Influence::new(program, params);
        let (runs, share) = (influence.on_runs(), Bytes(if params.is_empty() { 0 } else { memory.0 / 4 }));
        Self(Arc::new(Shared {
            program: program.clone(),
            params: params.into(),
            shares_nominal: (0..params.len()).any(|param| runs.contains(param) && !influence.dynamics.contains(param)),
            influence,
            origins: Shelf::new(share),
            sorted: Shelf::new(share),
            resamples: Shelf::new(share),
            atoms: Shelf::new(share),
        }))
    }

    /// What its params can change. Members that agree on more are best run one after the other.
    pub fn influence(&self) -> &Influence {
        &self.0.influence
    }

    /// The member whose params have `values`.
    ///
    /// # Panics
    ///
    /// Unless there is one value for each param.
    pub fn member(&self, values: &[Value]) -> Result<Member, NameError> {
        assert_eq!(values.len(), self.0.params.len(), "each param of a family takes a value");
        let mut program = self.0.program.clone();
        let set = |(&slot, &value)| program.set_slot(slot, value).map(Value::to_bits);
        let values = self.0.params.iter().zip(values).map(set).collect::<Result<_, _>>()?;
        Ok(Member { program, kin: Kin(Some((self.clone(), values))) })
    }
}

/// One member of a [`Family`].
#[derive(Clone)]
pub struct Member {
    program: IrProgram,
    kin: Kin,
}

impl Member {
    /// Its program, with the params set.
    pub fn program(&self) -> &IrProgram {
        &self.program
    }

    /// As [`Analysis::new`].
    pub fn analysis(&self, options: Options) -> Result<Analysis, EvalError> {
        Analysis::with_kin(&self.program, options, self.kin.clone())
    }

    /// As [`EvolutionSequence::perturbed`].
    pub fn sequence(
        &self,
        columns: &[Column],
        perturbation: Option<(PerturbationId, u64)>,
        options: Options,
    ) -> Result<EvolutionSequence, EvalError> {
        EvolutionSequence::with_kin(&self.program, columns, perturbation, options, self.kin.clone())
    }
}

/// A run's family and the bits of its own params, if it has a family.
#[derive(Clone, Default)]
pub(crate) struct Kin(Option<(Family, Arc<[u64]>)>);

impl Kin {
    fn shared(&self) -> Option<&Shared> {
        self.0.as_ref().map(|(family, _)| &*family.0)
    }

    fn sharing_nominal(&self) -> Option<&Shared> {
        self.shared().filter(|shared| shared.shares_nominal)
    }

    fn values(&self) -> &[u64] {
        self.0.as_ref().map_or(&[], |(_, values)| values)
    }

    fn key(&self, params: ParamSet, rest: impl IntoIterator<Item = u64>) -> Key {
        let values = self.values().iter().enumerate();
        values.map(|(param, &bits)| if params.contains(param) { bits } else { 0 }).chain(rest).collect()
    }

    /// Whether another member may have done all the simulating.
    pub fn has_siblings(&self) -> bool {
        !self.values().is_empty()
    }

    /// The nominal ensemble at `step`, which is otherwise got by `simulate`.
    pub fn origin(
        &self,
        (tape, options): (&Tape, &Options),
        step: u64,
        simulate: impl FnOnce() -> Result<Ensemble, EvalError>,
    ) -> Result<Ensemble, EvalError> {
        let Some(shared) = self.sharing_nominal() else { return simulate() };
        let rest = [step, options.seed, options.samples, tape.block_size() as u64];
        let key = self.key(shared.influence.dynamics, rest.into_iter().chain(tape.layout.iter().map(|&is| is.into())));
        if let Some(known) = shared.origins.get(&key) {
            return Ok(Ensemble::clone(&known));
        }
        let origin = simulate()?;
        let size = Ensemble::memory(tape, options.samples) + Bytes(size_of_val(&key[..]) as u64);
        shared.origins.put(key, size, || origin.clone().into());
        Ok(origin)
    }

    fn sorted_key(&self, options: &Options, penalty: PenaltyId, step: u64) -> Option<(&Shared, Key)> {
        let shared = self.sharing_nominal()?;
        let rest = [penalty.index() as u64, step, options.seed, options.samples];
        Some((shared, self.key(shared.influence.on_column(Column::Penalty(penalty)), rest)))
    }

    /// The sorted nominal values of `penalty` at `step`.
    pub fn sorted(&self, options: &Options, penalty: PenaltyId, step: u64) -> Option<Arc<[f64]>> {
        self.sorted_key(options, penalty, step).and_then(|(shared, key)| shared.sorted.get(&key))
    }

    pub fn keep_sorted(&self, options: &Options, penalty: PenaltyId, step: u64, values: &Arc<[f64]>) {
        if let Some((shared, key)) = self.sorted_key(options, penalty, step) {
            shared.sorted.put(key, Bytes(size_of_val(&**values) as u64), || Arc::clone(values));
        }
    }

    pub fn takes_resamples(&self, size: Bytes) -> bool {
        self.shared().is_some_and(|shared| shared.resamples.takes(size))
    }

    /// The bootstrap's resamples, which take `size`, and are otherwise got by `draw`.
    pub fn resamples(&self, options: &Options, size: Bytes, draw: impl FnOnce() -> Arc<[Resample]>) -> Arc<[Resample]> {
        let Some(shared) = self.shared() else { return draw() };
        let key = vec![options.seed, options.samples, options.scale, options.bootstrap];
        shared.resamples.get(&key).unwrap_or_else(|| {
            let resamples = draw();
            shared.resamples.put(key, size, || Arc::clone(&resamples));
            resamples
        })
    }

    /// At least the `wanted` atoms under a perturbation and its start. Those that are not known are got by `measure`.
    pub fn atoms(
        &self,
        options: &Options,
        (perturbation, start): (PerturbationId, u64),
        mut wanted: AtomSteps,
        measure: impl FnOnce(AtomSteps) -> Result<AtomValues, EvalError>,
    ) -> Result<AtomValues, EvalError> {
        let Some(shared) = self.shared() else { return measure(wanted) };
        let key = |(penalty, direction): (PenaltyId, Direction)| {
            let influence = &shared.influence;
            let params = influence.on_column(Column::Penalty(penalty)) | influence.perturbations[perturbation];
            let Options { samples, scale, bootstrap, z, seed, .. } = *options;
            let atom = [perturbation.index() as u64, start, penalty.index() as u64, direction as u64];
            let is_common = (0..self.values().len()).any(|param| !params.contains(param));
            is_common.then(|| self.key(params, atom.into_iter().chain([samples, scale, bootstrap, z.to_bits(), seed])))
        };
        let mut atoms = AtomValues::new();
        wanted.retain(|&atom, steps| {
            let Some(known) = key(atom).and_then(|key| shared.atoms.get(&key)) else { return true };
            *steps = steps.without(&known.steps);
            atoms.insert(atom, known);
            steps.len() > 0
        });
        for (atom, fresh) in measure(wanted)? {
            let all = atoms.get(&atom).map_or_else(|| Arc::clone(&fresh), |known| known.union(&fresh).into());
            if let Some(key) = key(atom) {
                shared.atoms.put(key, Bytes(size_of_val(&all.values[..]) as u64) * 2, || Arc::clone(&all));
            }
            atoms.insert(atom, all);
        }
        Ok(atoms)
    }
}
