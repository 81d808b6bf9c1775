//! Runs a perturbed ensemble beside the nominal one, and reduces each step to its atomic distances at once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use staunch_core::limits::Bytes;

use crate::analysis::nominal::{Nominal, spare_memory};
use crate::engine::ensemble::Ensemble;
use crate::engine::{Context, Engine, Probe};
use crate::eval::{EvalError, Measurement, MemoryCause};
use crate::ir::{Column, Direction, DistanceRef, PenaltyId, PerturbationId};
use crate::logic::distance::{self, AtomSteps, AtomValues, Distances, Series};
use crate::logic::steps::StepSet;
use crate::logic::window::Evaluator;
use crate::stats::bootstrap::{Bootstrap, GROUP, Pair};
use crate::stats::sort;

/// What an analysis may come to ask of a [`Comparison`].
pub(crate) struct Scope {
    pub penalties: BTreeSet<PenaltyId>,
    pub perturbations: Vec<PerturbationId>,
    /// Whether there can be more than one perturbed run.
    pub is_revisited: bool,
    /// The most atoms times steps of one perturbed run.
    pub atoms: u64,
    /// What the distances and the formulas take to remember.
    pub memory: Bytes,
}

/// Measures distances.
pub(crate) struct Comparison {
    context: Context,
    scope: Scope,
    /// In a family it is made when it is first needed, which it may never be.
    runner: Option<Runner>,
}

impl Comparison {
    pub fn new(context: Context, scope: Scope) -> Result<Self, EvalError> {
        let runner = (!context.kin.has_siblings()).then(|| Runner::new(context.clone(), &scope)).transpose()?;
        Ok(Self { context, scope, runner })
    }

    /// Each of `distances` at each of `steps`, all from one run with `perturbation` applied at `start`.
    pub fn measure(
        &mut self,
        perturbation: PerturbationId,
        start: u64,
        distances: &[DistanceRef],
        steps: &[u64],
    ) -> Result<Vec<Measurement>, EvalError> {
        let (constants, wanted) = (Arc::clone(&self.context.constants), StepSet::of(steps));
        let demand =
            distance::demand(&constants, distances.iter().map(|&root| (root, &wanted)), &self.context.options)?;
        let atoms = self.atoms(perturbation, start, distance::atom_steps(&constants, &demand, start))?;
        let mut evaluator = Distances::new(&constants, &self.context.options.monitor, atoms);
        let requests = distances.iter().flat_map(|&root| steps.iter().map(move |&step| (root, step)));
        requests.map(|(root, step)| evaluator.value(root, step)).collect()
    }

    /// The `wanted` atoms, with `perturbation` applied at `start`.
    pub fn atoms(
        &mut self,
        perturbation: PerturbationId,
        start: u64,
        wanted: AtomSteps,
    ) -> Result<AtomValues, EvalError> {
        let Self { context, scope, runner } = self;
        context.kin.atoms(&context.options, (perturbation, start), wanted, |missing| {
            let runner = match runner {
                _ if missing.is_empty() => return Ok(AtomValues::new()),
                Some(runner) => runner,
                None => runner.insert(Runner::new(context.clone(), scope)?),
            };
            let measured = runner.measure_atoms(perturbation, start, missing)?;
            Ok(measured.into_iter().map(|(atom, series)| (atom, series.into())).collect())
        })
    }
}

type Measured = BTreeMap<(PenaltyId, Direction), Series>;

struct Runner {
    engine: Engine,
    /// The engine's columns, in order.
    penalties: Vec<PenaltyId>,
    nominal: Nominal,
    bootstrap: Bootstrap,
    /// The most probes of a batch, unless one step has more.
    batch_size: usize,
    nominal_values: Vec<u64>,
    perturbed_values: Vec<u64>,
}

impl Runner {
    fn new(context: Context, scope: &Scope) -> Result<Self, EvalError> {
        let penalties: Vec<_> = scope.penalties.iter().copied().collect();
        let columns: Vec<_> = penalties.iter().copied().map(Column::Penalty).collect();
        let (samples, replicas) =
            (context.options.samples, context.options.samples.saturating_mul(context.options.scale));
        let engine = Engine::new(context, &columns, scope.perturbations.iter().copied(), replicas)?;
        let Engine { options, tape, kin, .. } = &engine;

        let threads = rayon::current_num_threads();
        let batch_size = options.batch_size(replicas, GROUP);
        let probes = (batch_size.max(penalties.len()) as u64).min(scope.atoms);
        let (resampling, resamples) = Bootstrap::memory(options, (2 * probes).min(scope.atoms) as usize);
        let values = |trajectories| Bytes(size_of::<f64>() as u64) * trajectories * probes;
        let mut nominal = Ensemble::memory(tape, samples) + values(samples) * 2;
        if scope.is_revisited {
            nominal = nominal + Ensemble::memory(tape, samples) + spare_memory(options).min(nominal * 1024) * 2;
        }
        let ensembles = nominal
            + Ensemble::memory(tape, replicas)
            + values(replicas)
            + resampling
            + tape.worker_memory() * threads as u64;
        let cause = if options.scale > 1 { MemoryCause::Replicas } else { MemoryCause::Samples };
        let parts = [(ensembles, cause), (resamples, MemoryCause::Bootstrap), (scope.memory, MemoryCause::Steps)];
        let left = options.admit(replicas, &parts)?;

        let reuses_resamples = scope.is_revisited || scope.atoms > GROUP as u64;
        let bootstrap = Bootstrap::new(options, Bytes(if reuses_resamples { left.0 / 4 } else { 0 }), kin.clone());
        let nominal = Nominal::new(scope.is_revisited);
        Ok(Self {
            engine,
            penalties,
            nominal,
            bootstrap,
            batch_size,
            nominal_values: Vec::new(),
            perturbed_values: Vec::new(),
        })
    }

    fn measure_atoms(
        &mut self,
        perturbation: PerturbationId,
        start: u64,
        atoms: AtomSteps,
    ) -> Result<Measured, EvalError> {
        let mut probes = Vec::new();
        for (&(penalty, _), steps) in &atoms {
            let column = self.penalties.partition_point(|&earlier| earlier < penalty);
            probes.extend(steps.ranges().flatten().map(|step| Probe { step, column }));
        }
        probes.sort_unstable();
        probes.dedup();
        let mut values: Measured =
            atoms.into_iter().map(|(atom, steps)| (atom, Series { steps, values: Vec::new() })).collect();
        if probes.is_empty() {
            return Ok(values);
        }

        let mut perturbed = self.nominal.replicate(&self.engine, perturbation, start)?;
        let mut rest = probes.as_slice();
        while let Some(first) = rest.first() {
            // A batch holds whole steps, so that the least of the errors of one step is the one that is reported.
            let end = rest.get(self.batch_size).map_or(u64::MAX, |beyond| beyond.step.max(first.step + 1));
            let batch;
            (batch, rest) = rest.split_at(rest.partition_point(|probe| probe.step < end));
            self.measure_batch(&mut perturbed, start, batch, &mut values)?;
        }
        Ok(values)
    }

    fn measure_batch(
        &mut self,
        ensemble: &mut Ensemble,
        start: u64,
        probes: &[Probe],
        atoms: &mut Measured,
    ) -> Result<(), EvalError> {
        self.perturbed_values.resize(probes.len() * ensemble.len, 0);
        let last = probes.last().map_or(start, |probe| probe.step);
        let nominal = self.nominal.sorted((&self.engine, &self.penalties), start, probes, &mut self.nominal_values);
        let nominal = match (nominal, self.engine.advance(ensemble, last, probes, &mut self.perturbed_values)) {
            (Err(nominal), Err(perturbed)) => {
                return Err(std::cmp::min_by_key(nominal, perturbed, |error| error.moment.clone()));
            }
            (nominal, perturbed) => perturbed.and(nominal)?,
        };
        let perturbed = bytemuck::cast_slice_mut(&mut self.perturbed_values);
        sort::sort_columns(perturbed, ensemble.len);

        let (mut keys, mut pairs) = (Vec::new(), Vec::new());
        for ((probe, nominal), perturbed) in probes.iter().zip(&nominal).zip(perturbed.chunks(ensemble.len)) {
            let penalty = self.penalties[probe.column];
            for direction in Direction::ALL {
                if atoms.get(&(penalty, direction)).is_some_and(|series| series.steps.rank(probe.step).is_some()) {
                    keys.push((penalty, direction));
                    pairs.push(Pair { direction, nominal, perturbed });
                }
            }
        }
        for (key, interval) in keys.into_iter().zip(self.bootstrap.measure(&pairs)?) {
            atoms.entry(key).or_default().values.push(interval);
        }
        Ok(())
    }
}
