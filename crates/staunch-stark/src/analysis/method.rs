//! What the options come to: a statistical method, and the sizes of its samples.

use crate::eval::{EvalError, EvalErrorKind, Options};
use crate::limits::MAX_TRAJECTORIES;
use crate::stats::Looks;
use crate::stats::bootstrap::Resampling;

/// The pairs of a distance or a boolean verdict, unless the options say otherwise.
const FIXED_PAIRS: u64 = 10_000;

/// The pairs with which the search for a verdict starts, and by default ends. Each round has four times the last.
const FIRST_ROUND: u64 = 1024;
const LAST_ROUND: u64 = 1 << 20;

/// A statistical method, with every default filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// The default: paired runs, with intervals that hold at any sample count.
    Paired {
        /// How many pairs.
        pairs: Pairs,
        /// The least probability that a result is right.
        confidence: f64,
    },
    /// The published method: independent replicas, and a Gaussian interval from a bootstrap. It makes no promise.
    Bootstrap {
        /// The nominal samples.
        samples: u64,
        /// The perturbed replicas of each.
        scale: u64,
        /// With none, an interval is its value.
        resamples: u64,
        /// The half-width of an interval, in standard errors.
        z: f64,
    },
}

/// The number of pairs of runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairs {
    /// Exactly so many, in one round.
    Fixed(u64),
    /// A three-valued verdict takes more until it is decided. Anything else takes [`Pairs::in_one_round`].
    Growing {
        /// Where the search gives up. Without it, there is a default limit on both the pairs and the cost of a round.
        max_samples: Option<u64>,
    },
}

impl Pairs {
    /// Those of a distance or a boolean verdict.
    pub fn in_one_round(self) -> u64 {
        if let Self::Fixed(pairs) = self { pairs } else { FIXED_PAIRS }
    }
}

/// The pairs of each round of a search that ends at `most`.
fn round_sizes(most: u64) -> impl Iterator<Item = u64> {
    // A round that is nearly as large as the last one would add little but its cost.
    let is_worthwhile = move |&pairs: &u64| pairs < most && (pairs == FIRST_ROUND || 2 * pairs <= most);
    let growing = std::iter::successors(Some(FIRST_ROUND), |pairs| Some(4 * pairs));
    growing.take_while(is_worthwhile).chain([most])
}

impl Options {
    /// The method that these options select. Refuses values that make no sense, and options that exclude each other.
    pub fn method(&self) -> Result<Method, EvalError> {
        // No `..` here: a new option must be put into the method, and so into the cache's keys, or be named as no part of it.
        let Self {
            samples,
            max_samples,
            scale,
            confidence,
            z,
            bootstrap,
            seed: _,
            max_memory: _,
            monitor: _,
            tuning: _,
        } = *self;
        let conflicts = [
            (confidence.is_some() && bootstrap.is_some(), "confidence", "bootstrap"),
            (confidence.is_some() && z.is_some(), "confidence", "z"),
            (max_samples.is_some() && bootstrap.is_some(), "max_samples", "bootstrap"),
            (max_samples.is_some() && samples.is_some(), "max_samples", "samples"),
            (max_samples.is_some() && scale.is_some(), "max_samples", "scale"),
        ];
        if let Some(&(_, first, second)) = conflicts.iter().find(|(is_given, ..)| *is_given) {
            return Err(EvalErrorKind::ConflictingOptions(first, second).into());
        }
        if [samples, max_samples, scale].contains(&Some(0)) {
            return Err(EvalErrorKind::EmptySampleSet.into());
        }
        if z.is_some_and(|z| !(0.0..f64::INFINITY).contains(&z)) {
            return Err(EvalErrorKind::InvalidConfidence.into());
        }
        match bootstrap {
            Some(1) => Err(EvalErrorKind::OneResample.into()),
            Some(resamples) => Ok(Method::Bootstrap {
                samples: samples.unwrap_or(1000),
                scale: scale.unwrap_or(10),
                resamples,
                z: z.unwrap_or(1.96),
            }),
            None => {
                let confidence = confidence.or(z.map(|z| libm::erf(z / std::f64::consts::SQRT_2))).unwrap_or(0.95);
                if !(0.5 < confidence && confidence < 1.0) {
                    return Err(EvalErrorKind::InvalidConfidence.into());
                }
                let pairs = match (samples, scale) {
                    (None, None) => Pairs::Growing { max_samples },
                    _ => Pairs::Fixed(samples.unwrap_or(FIXED_PAIRS).saturating_mul(scale.unwrap_or(1))),
                };
                Ok(Method::Paired { pairs, confidence })
            }
        }
    }
}

/// All that the estimate of an atom depends on, apart from the model. The code that measures is given this and no options,
/// and the cache files what it measures under this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sampling {
    Paired { seed: u64, pairs: u64 },
    Bootstrap { resampling: Resampling, z_bits: u64 },
}

impl Sampling {
    /// The trajectories of the nominal ensemble.
    pub fn samples(self) -> u64 {
        match self {
            Self::Paired { pairs, .. } => pairs,
            Self::Bootstrap { resampling, .. } => resampling.samples,
        }
    }

    /// The perturbed runs of each.
    pub fn scale(self) -> u64 {
        match self {
            Self::Paired { .. } => 1,
            Self::Bootstrap { resampling, .. } => resampling.scale,
        }
    }

    /// The trajectories of a perturbed ensemble.
    pub fn perturbed_runs(self) -> u64 {
        self.samples().saturating_mul(self.scale())
    }
}

/// The rounds of one request.
pub(crate) struct Schedule {
    /// At least one.
    pub rounds: Vec<Sampling>,
    /// Whether an unknown verdict is meant to get more samples, however few the rounds.
    pub is_search: bool,
    /// Whether a round that costs too much is left out.
    pub limits_cost: bool,
}

impl Schedule {
    /// For a request that needs only values, and no intervals.
    pub fn of_values(method: Method, seed: u64) -> Self {
        match method {
            Method::Bootstrap { samples, scale, z, .. } => {
                Self::of_intervals(Method::Bootstrap { samples, scale, resamples: 0, z }, seed)
            }
            Method::Paired { .. } => Self::of_intervals(method, seed),
        }
    }

    /// For a request with one round.
    pub fn of_intervals(method: Method, seed: u64) -> Self {
        let sampling = match method {
            Method::Paired { pairs, .. } => Sampling::Paired { seed, pairs: pairs.in_one_round() },
            Method::Bootstrap { samples, scale, resamples, z } => {
                Sampling::Bootstrap { resampling: Resampling { seed, samples, scale, resamples }, z_bits: z.to_bits() }
            }
        };
        Self { rounds: vec![sampling], is_search: false, limits_cost: false }
    }

    /// For three-valued verdicts.
    pub fn of_verdicts(method: Method, seed: u64) -> Self {
        let Method::Paired { pairs: Pairs::Growing { max_samples }, .. } = method else {
            return Self::of_intervals(method, seed);
        };
        let most = max_samples.unwrap_or(LAST_ROUND).min(MAX_TRAJECTORIES);
        let rounds = round_sizes(most).map(|pairs| Sampling::Paired { seed, pairs }).collect();
        Self { rounds, is_search: true, limits_cost: max_samples.is_none() }
    }

    pub fn looks(&self) -> Looks {
        Looks { count: self.rounds.len(), most_samples: self.rounds[self.rounds.len() - 1].samples() }
    }
}
