//! Runs a perturbed ensemble beside the nominal one, and reduces each step to its estimates at once.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use staunch_core::limits::Bytes;

use super::Analysis;
use super::abstract_run::AbstractRun;
use super::estimates::{AtomEstimates, AtomSteps, Estimate, Series};
use super::method::Sampling;
use super::nominal::{Nominal, NominalSettings};
use super::plan::Scope;
use crate::engine::ensemble::{Draws, Ensemble};
use crate::engine::options::admit;
use crate::engine::{Engine, Probe, Purpose};
use crate::eval::{EvalError, MemoryCause};
use crate::ir::{Column, Direction, PenaltyId, PerturbationId};
use crate::logic::distance::AtomicDistance;
use crate::stats::bootstrap::{self, Bootstrap, Resample, Resampling};
use crate::stats::paired::{PairedEstimate, Support};
use crate::stats::sort;
use crate::tape::Causes;

/// The most nominal ensembles that wait at different steps, and the most that those beyond the first may take.
const MOST_ORIGINS: u64 = 8;
const SPARE_ORIGINS_MEMORY: Bytes = Bytes(64 << 20);

/// Fewer pairs than this are reduced sooner than another thread could take them over.
const PAIRS_FOR_A_THREAD: usize = 1 << 15;

/// One perturbed run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Run {
    pub sampling: Sampling,
    pub perturbation: PerturbationId,
    /// The step at which the perturbation is applied.
    pub start: u64,
}

/// Makes the runs of one request.
pub(super) struct Comparison<'a> {
    analysis: &'a Analysis,
    scope: Scope,
    /// These two are made when they are first needed. In a family, the cache may have all the estimates.
    model: Option<CompiledModel>,
    runner: Option<Runner>,
}

/// The model, compiled once for all the rounds.
struct CompiledModel {
    engine: Engine,
    /// The engine's columns, in order.
    penalties: Vec<PenaltyId>,
}

impl<'a> Comparison<'a> {
    /// Outside a family, this refuses at once a request whose `first` round does not fit in memory.
    pub fn new(analysis: &'a Analysis, scope: Scope, first: Sampling) -> Result<Self, EvalError> {
        let mut comparison = Self { analysis, scope, model: None, runner: None };
        if !analysis.cache.has_siblings() {
            comparison.prepare(first)?;
        }
        Ok(comparison)
    }

    /// Whether estimates that are made now for another distance will still be there when that asks for them.
    pub fn can_share_runs(&self) -> bool {
        self.scope.shares_runs && self.analysis.cache.holds_series(Series::memory(self.scope.estimates))
    }

    /// Whether the cache has all the `wanted` estimates of `run`.
    pub fn knows(&self, run: Run, wanted: &AtomSteps) -> bool {
        self.recall(run, &mut wanted.clone()).1
    }

    /// What the cache has of the `wanted` atoms, and whether that is all. Leaves in `wanted` only what is missing.
    fn recall(&self, run: Run, wanted: &mut AtomSteps) -> (AtomEstimates, bool) {
        let mut known = AtomEstimates::new();
        wanted.retain(|&atom, steps| {
            if let Some(series) = self.analysis.cache.series(run, atom) {
                *steps = steps.without(&series.steps);
                known.insert(atom, series);
            }
            steps.len() > 0
        });
        (known, wanted.is_empty())
    }

    /// At least the `wanted` estimates of `run`.
    pub fn estimate(&mut self, run: Run, mut wanted: AtomSteps) -> Result<AtomEstimates, EvalError> {
        let (mut estimates, is_complete) = self.recall(run, &mut wanted);
        if is_complete {
            return Ok(estimates);
        }
        let analysis = self.analysis;
        let may_ask_again = self.scope.shares_runs;
        let (model, runner) = self.prepare(run.sampling)?;
        for (atom, fresh) in runner.run(analysis, model, run, wanted)? {
            let all = Arc::new(match estimates.get(&atom) {
                Some(known) => known.union(&fresh),
                None => fresh,
            });
            analysis.cache.keep_series(run, atom, &all, may_ask_again);
            estimates.insert(atom, all);
        }
        Ok(estimates)
    }

    /// The model, and a runner for `sampling`.
    fn prepare(&mut self, sampling: Sampling) -> Result<(&CompiledModel, &mut Runner), EvalError> {
        let model = match &mut self.model {
            Some(model) => model,
            none => none.insert(CompiledModel::new(self.analysis, &self.scope, sampling)?),
        };
        // The runner of another round gives its memory back first.
        self.runner.take_if(|runner| runner.sampling != sampling);
        let runner = match &mut self.runner {
            Some(runner) => runner,
            none => none.insert(Runner::new(self.analysis, &self.scope, model, sampling)?),
        };
        Ok((model, runner))
    }
}

impl CompiledModel {
    fn new(analysis: &Analysis, scope: &Scope, sampling: Sampling) -> Result<Self, EvalError> {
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
struct Runner {
    sampling: Sampling,
    nominal: Nominal,
    /// For paired runs, what is known of the nominal run at the last start.
    abstract_run: Option<AbstractRun>,
    /// The most probes of a batch, unless one step has more.
    batch_size: usize,
    perturbed_values: Vec<u64>,
    /// Whether to draw the bootstrap's resamples once and keep them, and those if they have been drawn.
    keeps_resamples: bool,
    resamples: Option<Arc<[Resample]>>,
}

/// The nominal and the perturbed values of one atom at one step.
struct Columns<'a> {
    atom: AtomicDistance,
    probe: Probe,
    nominal: &'a [f64],
    perturbed: &'a [f64],
}

impl Runner {
    /// Refuses a `sampling` whose runs do not fit in memory.
    fn new(analysis: &Analysis, scope: &Scope, model: &CompiledModel, sampling: Sampling) -> Result<Self, EvalError> {
        let Analysis { options, cache, .. } = analysis;
        let tape = &model.engine.tape;
        let threads = rayon::current_num_threads() as u64;
        let samples = sampling.samples();
        let perturbed_runs = sampling.perturbed_runs();
        let column = |trajectories| Bytes(size_of::<f64>() as u64) * trajectories;

        let at_once = if let Sampling::Bootstrap { .. } = sampling { bootstrap::GROUP } else { 4 };
        let batch_size = options.tuning.batch_size(perturbed_runs, at_once, options.max_memory);
        let probes = (batch_size.max(model.penalties.len()) as u64).min(scope.estimates);
        let ensemble = Ensemble::memory(tape, samples);
        let affordable = SPARE_ORIGINS_MEMORY.0.min(options.max_memory.0 / 16) / ensemble.0.max(1);
        let most_origins = if scope.has_many_runs { (1 + affordable).min(MOST_ORIGINS) } else { 0 };

        // Sorting takes a spare column for each thread, and a paired estimate first copies both of its columns.
        let (reducing, resamples) = match sampling {
            Sampling::Paired { .. } => (column(samples) * 3 * threads.min(3 * probes), Bytes(0)),
            Sampling::Bootstrap { resampling, .. } => {
                resampling.working_memory((2 * probes).min(scope.estimates) as usize)
            }
        };
        // The columns that came from the cache may have left it by now, so they count a second time.
        let nominal = ensemble * (1 + most_origins) + column(samples) * probes * 2;
        let perturbed = Ensemble::memory(tape, perturbed_runs) + column(perturbed_runs) * probes;
        let ensembles = nominal + perturbed + reducing + tape.worker_memory() * threads;
        let cause = if sampling.scale() > 1 { MemoryCause::Replicas } else { MemoryCause::Samples };
        let parts = [(ensembles, cause), (resamples, MemoryCause::Bootstrap), (scope.memory, MemoryCause::Steps)];
        let left = admit(options.max_memory, perturbed_runs, &parts)?;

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
            abstract_run: is_paired.then(|| AbstractRun::new(&model.engine)),
            batch_size,
            perturbed_values: Vec::new(),
            keeps_resamples: matches!(sampling, Sampling::Bootstrap { resampling, .. } if keeps_resamples(resampling)),
            resamples: None,
        })
    }

    fn run(
        &mut self,
        analysis: &Analysis,
        model: &CompiledModel,
        run: Run,
        wanted: AtomSteps,
    ) -> Result<BTreeMap<AtomicDistance, Series>, EvalError> {
        let CompiledModel { engine, penalties } = model;
        let Analysis { cache, options, .. } = analysis;

        // 1. List the penalties to record, in the order of their steps.
        let mut probes = Vec::new();
        for (atom, steps) in &wanted {
            let column = penalties.partition_point(|&earlier| earlier < atom.penalty);
            probes.extend(steps.ranges().flatten().map(|step| Probe { step, column }));
        }
        probes.sort_unstable();
        probes.dedup();
        let empty = |(atom, steps)| (atom, Series { steps, estimates: Vec::new() });
        let mut series: BTreeMap<AtomicDistance, Series> = wanted.into_iter().map(empty).collect();

        // 2. Copy the nominal ensemble at the start.
        let draws = if let Sampling::Paired { .. } = run.sampling { Draws::Paired } else { Draws::Independent };
        let origin = self.nominal.origin(engine, cache, run.start)?;
        let mut ensemble = origin.replicate(&engine.tape, run.sampling.scale() as usize, run.perturbation, draws);
        let perturb = |nominal: &mut AbstractRun| nominal.perturbed(engine, run.perturbation, run.start);
        let mut abstract_run = self.abstract_run.as_mut().map(perturb).transpose()?;

        let mut rest = probes.as_slice();
        while let Some(first) = rest.first() {
            // 3. Take both ensembles through a batch of steps. A batch holds whole steps, so that the least of the errors
            //    of one step is the one that is reported.
            let end = rest.get(self.batch_size).map_or(u64::MAX, |beyond| beyond.step.max(first.step + 1));
            let batch = rest.split_off(..rest.partition_point(|probe| probe.step < end)).unwrap_or_default();
            self.perturbed_values.resize(batch.len() * ensemble.len, 0);
            let nominal = self.nominal.columns(engine, cache, penalties, run.start, batch);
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

            // 4. Reduce the batch to an estimate for each atom that is wanted at each of its steps.
            let mut columns = Vec::new();
            for ((&probe, nominal), perturbed) in batch.iter().zip(nominal).zip(perturbed.chunks(ensemble.len)) {
                let atoms =
                    Direction::ALL.map(|direction| AtomicDistance { penalty: penalties[probe.column], direction });
                let is_wanted =
                    |atom: &_| series.get(atom).is_some_and(|series| series.steps.rank(probe.step).is_some());
                columns.extend(atoms.into_iter().filter(is_wanted).map(|atom| Columns {
                    atom,
                    probe,
                    nominal,
                    perturbed,
                }));
            }
            let estimates = match (run.sampling, &mut abstract_run) {
                (Sampling::Bootstrap { resampling, z_bits }, _) => {
                    let bootstrap = Bootstrap {
                        resampling,
                        z: f64::from_bits(z_bits),
                        vectors: options.tuning.vectors.0,
                        cancellation: &options.monitor.cancellation,
                    };
                    let draw = || Arc::clone(self.resamples.get_or_insert_with(|| cache.resamples(resampling)));
                    bootstrap_estimates(&bootstrap, &columns, || self.keeps_resamples.then(draw))
                }
                (Sampling::Paired { .. }, abstract_run) => {
                    let abstract_run = abstract_run.as_mut().expect("a runner of paired runs has it");
                    let known = columns.iter().map(|columns| abstract_run.penalty(engine, columns.probe));
                    paired_estimates(&columns, &known.collect::<Result<Vec<_>, _>>()?)
                }
            };
            options.monitor.check()?;
            for (columns, estimate) in columns.iter().zip(estimates) {
                series.entry(columns.atom).or_default().estimates.push(estimate);
            }
        }
        Ok(series)
    }
}

fn bootstrap_estimates(
    bootstrap: &Bootstrap<'_>,
    columns: &[Columns<'_>],
    drawn: impl FnOnce() -> Option<Arc<[Resample]>>,
) -> Vec<Estimate> {
    let pairs = columns.iter().map(|&Columns { atom, nominal, perturbed, .. }| bootstrap::Pair {
        direction: atom.direction,
        nominal,
        perturbed,
    });
    bootstrap.measure(&pairs.collect::<Vec<_>>(), drawn).into_iter().map(Estimate::Bootstrap).collect()
}

/// `known` says what the abstract run knows of each of `columns`.
fn paired_estimates(columns: &[Columns<'_>], known: &[(Causes, Support)]) -> Vec<Estimate> {
    let estimate =
        |(&Columns { atom, nominal, perturbed, .. }, &(causes, support)): (&Columns<'_>, &(Causes, Support))| {
            let of_first = |pairs| PairedEstimate::new(&nominal[..pairs], &perturbed[..pairs], atom.direction, support);
            match causes {
                Causes { perturbation: false, .. } => Estimate::Zero,
                Causes { draw: false, .. } => Estimate::Exact(of_first(1)),
                Causes { .. } => Estimate::Paired(of_first(nominal.len())),
            }
        };
    let pairs = columns.first().map_or(1, |columns| columns.nominal.len());
    columns.par_iter().zip(known).with_min_len(PAIRS_FOR_A_THREAD.div_ceil(pairs)).map(estimate).collect()
}
