use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::Level;
use staunch_core::limits::{Bytes, Cancellation};

use crate::eval::{EvalError, EvalErrorKind, MemoryCause};
use crate::limits::{MAX_STEP, MAX_TRAJECTORIES};
use crate::semantics::constants::Constants;
use crate::tape::{CHUNK, MAX_WIDTH};

/// The settings of an ensemble or an analysis. The defaults are those of `staunch verify`.
#[derive(Clone, Debug)]
pub struct Options {
    /// The trajectories of the nominal ensemble.
    pub samples: u64,
    /// The perturbed replicas of each nominal sample.
    pub scale: u64,
    /// The resamples behind a confidence interval. With fewer than 2, the interval is the value.
    pub bootstrap: u64,
    /// The half-width of a confidence interval, in standard errors.
    pub z: f64,
    /// The seed of every draw.
    pub seed: u64,
    /// A request that needs more than this is refused before it starts. 8 GiB by default.
    pub max_memory: Bytes,
    /// Follows the run, and can stop it.
    pub monitor: Monitor,
    /// How the work is divided. It never changes a result.
    pub tuning: Tuning,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            samples: 1000,
            scale: 10,
            bootstrap: 50,
            z: 1.96,
            seed: 0,
            max_memory: Bytes(8 << 30),
            monitor: Monitor::default(),
            tuning: Tuning::default(),
        }
    }
}

impl Options {
    /// Refuses a request for `trajectories` whose parts do not fit together, and blames the largest. Otherwise gives
    /// the memory that is left.
    pub(crate) fn admit(&self, trajectories: u64, parts: &[(Bytes, MemoryCause)]) -> Result<Bytes, EvalError> {
        let needed = parts.iter().fold(Bytes(0), |sum, &(part, _)| sum + part);
        let kind = match parts.iter().max() {
            _ if trajectories == 0 => EvalErrorKind::EmptySampleSet,
            Some(&(_, cause)) if needed > self.max_memory => {
                EvalErrorKind::OutOfMemory { cause, needed, limit: self.max_memory }
            }
            _ if trajectories > MAX_TRAJECTORIES => EvalErrorKind::TooManyTrajectories,
            _ => return Ok(Bytes(self.max_memory.0 - needed.0)),
        };
        Err(kind.into())
    }

    /// Starts a request of at most this much `work`: refuses it if it goes too far, takes its fuel, and tells the monitor.
    pub(crate) fn expect(&self, constants: &Constants, work: Work) -> Result<(), EvalError> {
        if work.nominal_steps > MAX_STEP {
            return Err(EvalErrorKind::StepTooFar(work.nominal_steps).into());
        }
        let (samples, replicas) = (self.samples as f64, self.samples as f64 * self.scale as f64);
        let sample_steps = work.nominal_steps as f64 * samples + work.perturbed_steps as f64 * replicas;
        self.monitor.counts.done.store(0, Relaxed);
        self.monitor.counts.expected.store(sample_steps as u64, Relaxed);

        let stepping = (sample_steps + samples) * (1 + constants.program.step_operations / 64) as f64;
        let measuring = work.atoms as f64 * replicas * (2 + self.bootstrap / 8) as f64;
        self.monitor.fuel.take((stepping + measuring + work.nodes as f64 + constants.operations as f64) as u64)
    }

    /// How many columns of `trajectories` values to record at once, when a thread works on `each` at a time.
    pub(crate) fn batch_size(&self, trajectories: u64, each: usize) -> usize {
        // Small ensembles take more steps at once, to share the cost of starting a pass.
        const SMALLEST: Bytes = Bytes(512 << 10);
        // Large ones do not take more on a machine with many threads.
        const LARGEST: Bytes = Bytes(256 << 20);
        let fitting = |memory: Bytes| (memory.0 / size_of::<u64>() as u64 / trajectories.max(1)) as usize;
        let wanted = (each * rayon::current_num_threads()).min(fitting(LARGEST)).max(each).max(fitting(SMALLEST));
        wanted.min(fitting(Bytes(self.max_memory.0 / 16))).min(self.tuning.batch).max(1)
    }
}

/// The size of a request.
#[derive(Clone, Copy, Default)]
pub(crate) struct Work {
    pub nominal_steps: u64,
    pub perturbed_steps: u64,
    /// The atomic distances, each counted at each step of each perturbed run; and all other nodes, counted alike.
    pub atoms: u64,
    pub nodes: u64,
}

/// How the engine divides its work. The defaults are the fastest; the others are there to show that they agree.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The vector instructions.
    pub vectors: VectorLevel,
    /// The most samples that run together. It is rounded up to a multiple of 16, from 16 to 128.
    pub block: usize,
    /// The most columns of results that are recorded before they are reduced or handed over.
    pub batch: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { vectors: VectorLevel(Level::new()), block: MAX_WIDTH * CHUNK, batch: usize::MAX }
    }
}

impl Tuning {
    /// The chunks of a block, for an ensemble of `trajectories`.
    pub(crate) fn width(&self, trajectories: u64) -> usize {
        (trajectories.min(self.block as u64) as usize).div_ceil(CHUNK).clamp(1, MAX_WIDTH)
    }
}

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct VectorLevel(pub(crate) Level);

impl VectorLevel {
    /// All of them, the widest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            best.as_avx512().map(Level::Avx512),
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
            Some(Level::baseline()),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [Some(best)];
        levels.into_iter().flatten().map(Self).collect()
    }
}

/// A view of a run from another thread. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Monitor {
    /// Stops the run within a step, with [`EvalErrorKind::Cancelled`].
    pub cancellation: Cancellation,
    /// Refuses a request that is too large, with [`EvalErrorKind::OutOfFuel`].
    pub fuel: Fuel,
    counts: Arc<Counts>,
}

/// What some requests may cost together. Each pays, before it starts, for all that it could need: about one unit for
/// each step of each trajectory of a small model. Clones share it, and by default it never runs out.
#[derive(Clone, Debug, Default)]
pub struct Fuel {
    limit: Option<u64>,
    used: Arc<AtomicU64>,
}

impl Fuel {
    /// So many units.
    pub fn new(limit: u64) -> Self {
        Self { limit: Some(limit), used: Arc::default() }
    }

    /// Whether it can run out.
    pub fn is_limited(&self) -> bool {
        self.limit.is_some()
    }

    /// What the requests have asked for, with any that was refused.
    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    fn take(&self, units: u64) -> Result<(), EvalError> {
        let used = self.used.update(Relaxed, Relaxed, |used| used.saturating_add(units)).saturating_add(units);
        if self.limit.is_some_and(|limit| used > limit) { Err(EvalErrorKind::OutOfFuel.into()) } else { Ok(()) }
    }
}

#[derive(Debug, Default)]
struct Counts {
    done: AtomicU64,
    expected: AtomicU64,
}

impl Monitor {
    /// A monitor whose run obeys `cancellation`.
    pub fn new(cancellation: Cancellation) -> Self {
        Self { cancellation, ..Self::default() }
    }

    /// A monitor with the same cancellation and fuel, for a request with a progress of its own.
    pub fn fork(&self) -> Self {
        Self { counts: Arc::default(), ..self.clone() }
    }

    /// The part of the present request that is done, from 0 to 1. A formula that is decided early stops short of 1.
    pub fn progress(&self) -> f64 {
        (self.counts.done.load(Relaxed) as f64 / self.counts.expected.load(Relaxed).max(1) as f64).min(1.0)
    }

    pub(crate) fn advance(&self, work: u64) {
        self.counts.done.fetch_add(work, Relaxed);
    }

    pub(crate) fn check(&self) -> Result<(), EvalError> {
        if self.cancellation.is_cancelled() { Err(EvalErrorKind::Cancelled.into()) } else { Ok(()) }
    }
}
