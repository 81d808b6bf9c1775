use staunch_core::limits::Bytes;

use crate::eval::{EvalError, EvalErrorKind, MemoryCause, Monitor, Tuning};
use crate::limits::MAX_TRAJECTORIES;

/// The settings of an ensemble or an analysis. Each of the first seven is the flag of `staunch verify` with its name, and
/// `None` is a flag that is not given. [`Options::method`] says what they come to together.
#[derive(Clone, Debug)]
pub struct Options {
    /// Exactly so many samples. By default a verdict takes as many as it needs, a distance takes 10,000, and an
    /// [`EvolutionSequence`](crate::eval::EvolutionSequence) or the published method takes 1,000.
    pub samples: Option<u64>,
    /// Where a verdict gives up taking more samples. By default that is at 1,048,576, or at about a minute for a round.
    pub max_samples: Option<u64>,
    /// Multiplies the samples. With the published method it is the number of perturbed replicas of each, 10 by default.
    pub scale: Option<u64>,
    /// The least probability that a verdict or an interval is right. It is above 0.5 and below 1, and 0.95 by default.
    pub confidence: Option<f64>,
    /// The confidence, as the mass of a Gaussian within so many deviations. With the published method it is the
    /// half-width of an interval in standard errors, 1.96 by default.
    pub z: Option<f64>,
    /// Selects the published method, which makes no promise, with so many resamples. With 0, an interval is its value.
    pub bootstrap: Option<u64>,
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
            samples: None,
            max_samples: None,
            scale: None,
            confidence: None,
            z: None,
            bootstrap: None,
            seed: 0,
            max_memory: Bytes(8 << 30),
            monitor: Monitor::default(),
            tuning: Tuning::default(),
        }
    }
}

/// Refuses a request for `trajectories` whose `parts` do not fit in `limit` together, and blames the largest part.
/// Otherwise gives the memory that is left.
pub(crate) fn admit(limit: Bytes, trajectories: u64, parts: &[(Bytes, MemoryCause)]) -> Result<Bytes, EvalError> {
    let needed = parts.iter().fold(Bytes(0), |sum, &(part, _)| sum + part);
    let kind = match parts.iter().max() {
        _ if trajectories == 0 => EvalErrorKind::EmptySampleSet,
        Some(&(_, cause)) if needed > limit => EvalErrorKind::OutOfMemory { cause, needed, limit },
        _ if trajectories > MAX_TRAJECTORIES => EvalErrorKind::TooManyTrajectories,
        _ => return Ok(Bytes(limit.0 - needed.0)),
    };
    Err(kind.into())
}
