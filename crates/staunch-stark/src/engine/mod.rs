//! Advances ensembles. Nothing else steps a model.
//!
//! A *pass* takes each block of samples through many steps while its state is in the cache, and keeps only the columns
//! that were asked for. Blocks share nothing, so they go to different threads.

pub(crate) mod ensemble;
pub(crate) mod monitor;
pub(crate) mod options;
pub(crate) mod sequence;
pub(crate) mod simulation;
pub(crate) mod timeline;
pub(crate) mod tuning;
mod twin;

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use crate::arena::Id;
use crate::eval::{EvalError, Moment, Monitor, Options, Replica, Tuning};
use crate::ir::{Column, PerturbationId};
use crate::semantics::constants::Constants;
use crate::semantics::random::{DrawKey, Stream};
use crate::tape::{self, Block, Dataflow, Feedback, Output, Phase, Routine, Tape, Trap, Worker};
use ensemble::{Applied, BlockRange, Draws, Ensemble, Numbering, Stage};
use timeline::Timelines;
pub use twin::TWIN_SEED;
use twin::{Means, Twin};

/// The most steps of a pass.
const PASS_STEPS: u64 = 1024;

/// A thread gets at least this many instructions times blocks, which take about as long as waking it does.
const LEAST_SHARED_WORK: usize = 4096;

/// A request for the values of one column at one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Probe {
    pub step: u64,
    /// Its index among the columns that the engine was made for.
    pub column: usize,
}

/// One thing that every block does in a pass.
enum Task<'a> {
    /// This and the next three hold the step whose state they read.
    Run(Id<Routine>, DrawKey, u64),
    /// With the twin's means at that step.
    Feedback(&'a Feedback, &'a [f64], DrawKey, u64),
    Rounds(&'a Block, DrawKey, u64),
    Record(Output, u64),
    EndStep(u64),
}

/// The step, the trajectory and the cause of an error.
type Failure = (u64, usize, Trap);

/// What an [`Engine`] is compiled for.
pub(crate) struct Purpose<'a> {
    pub columns: &'a [Column],
    pub perturbations: &'a [PerturbationId],
    /// The size of the largest ensemble that it will run.
    pub trajectories: u64,
    pub needs_dataflow: bool,
}

/// A model, compiled for some columns and perturbations.
pub(crate) struct Engine {
    pub constants: Arc<Constants>,
    pub seed: u64,
    pub monitor: Monitor,
    pub tuning: Tuning,
    pub tape: Tape,
    pub dataflow: Option<Dataflow>,
    timelines: Timelines,
    /// There is one if feedback asks what is expected. One request at a time uses an engine, so nothing ever waits
    /// for the lock.
    twin: Option<Mutex<Box<Twin>>>,
}

/// A store of nominal ensembles, through which several runs can share the steps before their perturbations.
pub(crate) trait Origins: Send + Sync {
    /// The nominal ensemble at `step`: from the store, or else by advancing the `earlier` one.
    fn origin(&self, engine: &Engine, earlier: Ensemble, step: u64) -> Result<Ensemble, EvalError>;
}

impl Engine {
    pub fn new(constants: Arc<Constants>, options: &Options, purpose: Purpose<'_>) -> Result<Self, EvalError> {
        let ir = &constants.program;
        let roots = purpose.perturbations.iter().map(|&perturbation| ir.perturbations[perturbation].root);
        let atomics = timeline::atomics(ir, roots);
        let width = options.tuning.width(purpose.trajectories, ir);
        let (tape, dataflow) = tape::compile(&constants, purpose.columns, &atomics, width, purpose.needs_dataflow)?;
        let twin =
            if ir.expectations.is_empty() { None } else { Some(Mutex::new(Twin::new(&constants, options)?.into())) };
        Ok(Self {
            twin,
            timelines: Timelines::new(&constants),
            constants,
            seed: options.seed,
            monitor: options.monitor.clone(),
            tuning: options.tuning,
            tape,
            dataflow,
        })
    }

    /// The routine with which `perturbation` assigns, `slot` steps after it was applied, if it does then.
    pub fn action(&self, perturbation: PerturbationId, slot: u64) -> Option<Id<Routine>> {
        let ir = &self.constants.program;
        let atomic = self.timelines.at(ir, ir.perturbations[perturbation].root, slot)?;
        Some(self.tape.entries.perturbations[&atomic])
    }

    /// Takes `ensemble` to step `last`, and fills `values` with one column for each of `probes`.
    ///
    /// The probes are in order of their steps, from the ensemble's own on. After an error the ensemble is of no use, but
    /// the columns of the earlier steps are complete.
    pub fn advance(
        &self,
        ensemble: &mut Ensemble,
        last: u64,
        mut probes: &[Probe],
        values: &mut [u64],
    ) -> Result<(), EvalError> {
        let mut values = values.chunks_mut(ensemble.len);
        while ensemble.step < last || ensemble.stage != Stage::Complete || !probes.is_empty() {
            let means = self.twin_means(ensemble.step..last.min(ensemble.step + PASS_STEPS))?;
            let end = means.steps.end;
            let count = probes.partition_point(|probe| probe.step <= end);
            let tasks = self.plan(ensemble, &means, &probes[..count]);
            let failure = self.pass(ensemble, &tasks, end - ensemble.step, values.by_ref().take(count));
            self.monitor.check()?;
            if self.has_rounds() {
                // If the fuel ran out, some blocks have stopped short.
                self.monitor.fuel.take(0)?;
            }
            if let Some(failure) = failure {
                return Err(self.error(ensemble, failure));
            }
            if let Some(error) = means.failure {
                let moment = Moment { step: end + 1, sample: ensemble.numbering.first_sample, replica: None };
                return Err(EvalError { moment: Some(moment), ..error });
            }
            ensemble.step = end;
            ensemble.stage = Stage::Complete;
            probes = &probes[count..];
        }
        Ok(())
    }

    /// The means of the twin at `steps`, or at those of them that it reaches.
    fn twin_means(&self, steps: Range<u64>) -> Result<Means, EvalError> {
        match &self.twin {
            Some(twin) => twin.lock().expect("no panic has left the twin half advanced").means(steps),
            None => Ok(Means::none(steps)),
        }
    }

    fn has_rounds(&self) -> bool {
        !self.constants.program.rounds.is_empty()
    }

    /// The tasks of a pass that takes a step from each step of `means`.
    fn plan<'a>(&'a self, ensemble: &Ensemble, means: &'a Means, probes: &[Probe]) -> Vec<Task<'a>> {
        let entries = &self.tape.entries;
        let nominal = Stream::nominal(self.seed);
        let perturbed = ensemble.applied.map(|applied| {
            let name = &self.constants.program.perturbations[applied.perturbation].name;
            (applied, Stream::perturbed(self.seed, name, applied.start))
        });
        let mut tasks = Vec::new();
        let mut probes = probes.iter().peekable();
        for step in ensemble.step..=means.steps.end {
            let run = |routine, stream: Stream, time| {
                (self.tape.length(routine) > 0).then(|| Task::Run(routine, stream.at(step), time))
            };
            if step > ensemble.step {
                let stream = match perturbed {
                    Some((Applied { start, draws: Draws::Independent, .. }, own)) if start < step => own,
                    _ => nominal,
                };
                tasks.extend(entries.step.iter().filter_map(|phase| match phase {
                    &Phase::Once(routine) => run(routine, stream, step - 1),
                    Phase::Feedback(feedback) => {
                        Some(Task::Feedback(feedback, means.at(step - 1), stream.at(step), step - 1))
                    }
                    Phase::Rounds(block) => Some(Task::Rounds(block, stream.at(step), step - 1)),
                }));
            } else if ensemble.stage == Stage::Empty {
                tasks.extend(run(entries.initial, nominal, step));
            }
            if let Some((Applied { perturbation, start, .. }, own)) = perturbed
                && start <= step
                && (step > ensemble.step || ensemble.stage != Stage::Complete)
                && let Some(routine) = self.action(perturbation, step - start)
            {
                tasks.extend(run(routine, own, step));
            }
            while let Some(probe) = probes.next_if(|probe| probe.step == step) {
                tasks.push(Task::Record(entries.outputs[probe.column], step));
            }
            tasks.push(Task::EndStep(step));
        }
        tasks
    }

    fn pass<'a>(
        &self,
        ensemble: &mut Ensemble,
        tasks: &[Task<'_>],
        steps: u64,
        records: impl Iterator<Item = &'a mut [u64]>,
    ) -> Option<Failure> {
        let work = |task: &Task<'_>| match task {
            Task::Run(routine, ..) => self.tape.length(*routine),
            Task::Feedback(feedback, ..) => self.tape.length(feedback.routine),
            // Their number is not known, and is often large.
            Task::Rounds(..) => LEAST_SHARED_WORK,
            Task::Record(..) | Task::EndStep(_) => 1,
        };
        let blocks = ensemble.len.div_ceil(self.tape.block_size());
        let shared = match rayon::current_num_threads() {
            1 => blocks,
            threads => (blocks / (8 * threads)).max(LEAST_SHARED_WORK.div_ceil(tasks.iter().map(work).sum())),
        };

        let numbering = ensemble.numbering;
        let first_step = ensemble.step;
        let mut jobs: Vec<_> =
            ensemble.block_ranges(&self.tape, shared).into_iter().map(|range| (range, Vec::new())).collect();
        for record in records {
            jobs.iter_mut()
                .zip(record.chunks_mut(shared * self.tape.block_size()))
                .for_each(|(job, part)| job.1.push(part));
        }
        let earliest_failure = AtomicU64::new(u64::MAX);
        let pass = Pass { engine: self, tasks, first_step, steps, numbering, earliest_failure };
        let failures = jobs.into_par_iter().filter_map(|(range, records)| pass.run(range, records));
        failures.min_by_key(|&(step, trajectory, _)| (step, trajectory))
    }

    fn error(&self, ensemble: &Ensemble, (step, trajectory, trap): Failure) -> EvalError {
        let (sample, index) = ensemble.numbering.of(trajectory);
        let replica = ensemble.applied.filter(|applied| applied.start <= step).map(|applied| Replica {
            index,
            perturbation: self.constants.program.perturbations[applied.perturbation].name.clone(),
            applied_at: applied.start,
        });
        trap.error(&self.constants.program, Moment { step, sample, replica: replica.map(Box::new) })
    }
}

struct Pass<'a> {
    engine: &'a Engine,
    tasks: &'a [Task<'a>],
    /// The step that the ensemble is at, and those that the pass takes from there.
    first_step: u64,
    steps: u64,
    numbering: Numbering,
    /// The [`order`] of the least failure so far. No block needs to start a step whose failures would come after it.
    earliest_failure: AtomicU64,
}

/// A number that orders failures by step, and then by trajectory. Each of the two fits in 32 bits.
fn order(step: u64, trajectory: usize) -> u64 {
    step << 32 | trajectory as u64
}

impl Pass<'_> {
    fn run(&self, mut range: BlockRange<'_>, mut records: Vec<&mut [u64]>) -> Option<Failure> {
        let Engine { tape, monitor, tuning, .. } = self.engine;
        let mut worker = Worker::new(tape, tuning.backend());
        let has_rounds = self.engine.has_rounds();
        let pay = |fuel| match monitor.check().and_then(|()| monitor.fuel.take(fuel)) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        };
        let first = range.trajectories.start;
        let mut earliest = None::<Failure>;
        for (indices, columns, masks) in range.blocks(tape) {
            worker.load(columns, masks, self.numbering.trajectories(indices.clone()));
            let mut records = records.iter_mut();
            let mut reported_steps = 0;
            for task in self.tasks {
                match *task {
                    Task::Run(routine, place, time) => worker.run(routine, place, time),
                    Task::Feedback(feedback, means, place, time) => worker.run_feedback(feedback, means, place, time),
                    Task::Rounds(block, place, time) => worker.run_rounds(block, place, time, &pay).continue_value()?,
                    Task::Record(output, time) => {
                        let record = records.next().expect("each probe has a column");
                        record[indices.start - first..indices.end - first].copy_from_slice(worker.output(output, time));
                    }
                    Task::EndStep(_) if monitor.cancellation.is_cancelled() => return None,
                    Task::EndStep(step) => {
                        if let Some((lane, trap)) = worker.failure() {
                            let trajectory = indices.start + lane;
                            self.earliest_failure.fetch_min(order(step, trajectory), Relaxed);
                            earliest = earliest.filter(|earlier| earlier.0 <= step).or(Some((step, trajectory, trap)));
                        }
                        if order(step + 1, indices.start) > self.earliest_failure.load(Relaxed) {
                            break;
                        }
                        // A step with rounds may take long enough to show.
                        if has_rounds && step > self.first_step {
                            monitor.advance(indices.len() as u64);
                            reported_steps += 1;
                        }
                    }
                }
            }
            worker.store(columns, masks);
            monitor.advance(indices.len() as u64 * (self.steps - reported_steps));
        }
        earliest
    }
}
