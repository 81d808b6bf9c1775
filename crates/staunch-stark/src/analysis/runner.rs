//! Runs a perturbed ensemble beside the nominal one, and reduces each step to its estimates at once.

use std::collections::BTreeMap;
use std::sync::Arc;

use staunch_core::limits::Bytes;

use super::Analysis;
use super::abstract_run::AbstractNominal;
use super::comparison::Run;
use super::estimates::{AtomSteps, Estimate, Series};
use super::method::Sampling;
use super::nominal::{Nominal, NominalSettings};
use super::plan::Scope;
use super::reduction::{Recording, Reduction, paired_estimates};
use crate::engine::ensemble::{Applied, Draws, Ensemble};
use crate::engine::options::admit;
use crate::engine::{Engine, Purpose};
use crate::eval::{EvalError, MemoryCause};
use crate::ir::{Column, PenaltyId};
use crate::logic::atomic::AtomicDistance;
use crate::stats::bootstrap::{self, Bootstrap, Resample, Resampling};
use crate::stats::sort;

/// The most nominal ensembles that wait at different steps, and the most that those beyond the first may take.
const MOST_ORIGINS: u64 = 8;
const SPARE_ORIGINS_MEMORY: Bytes = Bytes(64 << 20);

/// The model, compiled once for all the rounds.
pub(super) struct CompiledModel {
    engine: Engine,
    /// The engine's columns, in order.
    penalties: Vec<PenaltyId>,
}

impl CompiledModel {
    pub fn new(analysis: &Analysis, scope: &Scope, sampling: Sampling) -> Result<Self, EvalError> {
        let penalties: Vec<_> = scope.penalties.iter().copied().collect();
        let columns: Vec<_> = penalties.iter().copied().map(Column::Penalty).collect();
        let purpose = Purpose {
            columns: &columns,
            perturbations: &scope.perturbations,
            trajectories: sampling.perturbed_runs(),
            needs_dataflow: matches!(sampling, Sampling::Paired { .. }),
        };
        let engine = Engine::new(Arc::clone(&analysis.constants), &analysis.options, purpose)?;
        Ok(Self { engine, penalties })
    }
}

/// Makes the runs of one round.
pub(super) struct Runner {
    pub sampling: Sampling,
    nominal: Nominal,
    /// For paired runs, what is known of the nominal run at the last start.
    abstract_run: Option<AbstractNominal>,
    /// The most probes of a batch, unless one step has more.
    batch_size: usize,
    /// The most paired estimates that are made at once.
    reducing_threads: usize,
    perturbed_values: Vec<u64>,
    /// Whether to draw the bootstrap's resamples once and keep them, and those if they have been drawn.
    keeps_resamples: bool,
    resamples: Option<Arc<[Resample]>>,
}

impl Runner {
    /// Refuses a `sampling` whose runs do not fit in memory.
    pub fn new(
        analysis: &Analysis,
        scope: &Scope,
        model: &CompiledModel,
        sampling: Sampling,
    ) -> Result<Self, EvalError> {
        let Analysis { options, cache, .. } = analysis;
        let tape = &model.engine.tape;
        let samples = sampling.samples();
        let perturbed_runs = sampling.perturbed_runs();
        let column = |trajectories| Bytes(size_of::<f64>() as u64) * trajectories;
        let ensemble = Ensemble::memory(tape, samples);
        let affordable = SPARE_ORIGINS_MEMORY.0.min(options.max_memory.0 / 16) / ensemble.0.max(1);
        let most_origins = if scope.has_many_runs { (1 + affordable).min(MOST_ORIGINS) } else { 0 };

        // The size of a batch that so many threads reduce, and the memory that is then left.
        let size_for = |threads: usize| -> Result<_, EvalError> {
            let at_once = if let Sampling::Bootstrap { .. } = sampling { bootstrap::GROUP } else { 4 };
            let batch_size = options.tuning.batch_size(perturbed_runs, at_once, threads, options.max_memory);
            let probes = (batch_size.max(model.penalties.len()) as u64).min(scope.estimates);
            let (reducing, resamples) = match sampling {
                // A paired estimate copies both of its columns, and sorts each with a spare one.
                Sampling::Paired { .. } => (column(samples) * 4 * (3 * probes).min(threads as u64), Bytes(0)),
                Sampling::Bootstrap { resampling, .. } => {
                    resampling.working_memory((2 * probes).min(scope.estimates) as usize)
                }
            };
            // The columns that came from the cache may have left it by now, so they count a second time.
            let nominal = ensemble * (1 + most_origins) + column(samples) * probes * 2;
            let perturbed =
                Ensemble::memory(tape, perturbed_runs) + column(perturbed_runs) * (probes + scope.kept_columns);
            let ensembles = nominal + perturbed + reducing + tape.worker_memory() * rayon::current_num_threads() as u64;
            let cause = if sampling.scale() > 1 { MemoryCause::Replicas } else { MemoryCause::Samples };
            let parts = [(ensembles, cause), (resamples, MemoryCause::Bootstrap), (scope.memory, MemoryCause::Steps)];
            Ok((threads, batch_size, admit(options.max_memory, perturbed_runs, &parts)?))
        };
        // A round that fits on one thread is run, so that more threads never end a search sooner.
        let (reducing_threads, batch_size, left) = size_for(rayon::current_num_threads()).or_else(|_| size_for(1))?;

        let keeps_resamples = |resampling: Resampling| {
            let are_reused = scope.has_many_runs || scope.estimates > bootstrap::GROUP as u64;
            are_reused && resampling.memory_of_all().0 <= left.0 / 4
                || cache.has_siblings() && cache.holds_resamples(resampling)
        };
        let is_paired = matches!(sampling, Sampling::Paired { .. });
        let columns_are_reused = scope.has_many_runs || cache.shares_nominal();
        let nominal = Nominal::new(NominalSettings {
            samples,
            is_sorted: !is_paired,
            keeps_columns: columns_are_reused && cache.holds_columns(column(samples) * scope.estimates),
            most_origins: most_origins as usize,
        });
        Ok(Self {
            sampling,
            nominal,
            abstract_run: is_paired.then(|| AbstractNominal::new(&model.engine)),
            batch_size,
            reducing_threads,
            perturbed_values: Vec::new(),
            keeps_resamples: matches!(sampling, Sampling::Bootstrap { resampling, .. } if keeps_resamples(resampling)),
            resamples: None,
        })
    }

    pub fn run(
        &mut self,
        analysis: &Analysis,
        model: &CompiledModel,
        run: Run,
        wanted: AtomSteps,
    ) -> Result<BTreeMap<AtomicDistance, Series>, EvalError> {
        let CompiledModel { engine, penalties } = model;
        let Analysis { cache, options, .. } = analysis;

        // 1. List the penalties to record.
        let mut reduction = Reduction::new(wanted, penalties, run.sampling.samples() as usize);
        let probes = reduction.probes();

        // 2. Copy the nominal ensemble at the start, or sooner if an earlier step is read.
        let first = probes.first().map_or(run.start, |probe| probe.step.min(run.start));
        let draws = if let Sampling::Paired { .. } = run.sampling { Draws::Paired } else { Draws::Independent };
        let applied = Applied { perturbation: run.perturbation, start: run.start, draws };
        let origin = self.nominal.origin(engine, cache, first)?;
        let mut ensemble = origin.replicate(&engine.tape, run.sampling.scale() as usize, applied);
        let mut abstract_run = self.abstract_run.as_mut().map(|run| run.pair(engine, applied, first)).transpose()?;

        let mut rest = probes.as_slice();
        while let Some(next) = rest.first() {
            // 3. Take both ensembles through a batch of steps. A batch holds whole steps, so that the least of the errors
            //    of one step is the one that is reported.
            let end = rest.get(self.batch_size).map_or(u64::MAX, |beyond| beyond.step.max(next.step + 1));
            let batch = rest.split_off(..rest.partition_point(|probe| probe.step < end)).unwrap_or_default();
            let nominal_probes: Vec<_> =
                batch.iter().copied().filter(|probe| reduction.needs_nominal(probe.column)).collect();
            self.perturbed_values.resize(batch.len() * ensemble.len, 0);
            let nominal = self.nominal.columns(engine, cache, penalties, first, &nominal_probes);
            let advanced =
                engine.advance(&mut ensemble, batch[batch.len() - 1].step, batch, &mut self.perturbed_values);
            let nominal = match (nominal, advanced) {
                (Err(nominal), Err(perturbed)) => {
                    return Err(std::cmp::min_by_key(nominal, perturbed, |error| error.moment.clone()));
                }
                (nominal, advanced) => advanced.and(nominal)?,
            };
            let perturbed: &mut [f64] = bytemuck::cast_slice_mut(&mut self.perturbed_values);
            if let Sampling::Bootstrap { .. } = run.sampling {
                sort::sort_columns(perturbed, ensemble.len);
            }

            // 4. Reduce the batch.
            let mut nominal = nominal_probes.iter().zip(nominal).peekable();
            let mut recordings = Vec::with_capacity(batch.len());
            for (&probe, perturbed) in batch.iter().zip(perturbed.chunks(ensemble.len)) {
                let nominal = nominal.next_if(|&(&own, _)| own == probe).map_or(&[][..], |(_, values)| values);
                let known = abstract_run.as_mut().map(|run| run.penalty(engine, probe)).transpose()?;
                recordings.push(Recording { probe, nominal, perturbed, known });
            }
            reduction.take(&recordings, |atoms| match run.sampling {
                Sampling::Paired { .. } => paired_estimates(atoms, self.reducing_threads),
                Sampling::Bootstrap { resampling, z_bits } => {
                    let bootstrap = Bootstrap {
                        resampling,
                        z: f64::from_bits(z_bits),
                        vectors: options.tuning.vectors.0,
                        cancellation: &options.monitor.cancellation,
                    };
                    let draw = || Arc::clone(self.resamples.get_or_insert_with(|| cache.resamples(resampling)));
                    bootstrap_estimates(&bootstrap, atoms, || self.keeps_resamples.then(draw))
                }
            });
            options.monitor.check()?;
        }
        reduction.finish(options, self.reducing_threads)
    }
}

fn bootstrap_estimates(
    bootstrap: &Bootstrap<'_>,
    atoms: &[(AtomicDistance, Recording<'_>)],
    drawn: impl FnOnce() -> Option<Arc<[Resample]>>,
) -> Vec<Estimate> {
    let pairs = atoms.iter().map(|&(atom, Recording { nominal, perturbed, .. })| {
        let AtomicDistance::Move(direction, _) = atom else { unreachable!("the plan has refused it") };
        bootstrap::Pair { direction, nominal, perturbed }
    });
    bootstrap.measure(&pairs.collect::<Vec<_>>(), drawn).into_iter().map(Estimate::Bootstrap).collect()
}
