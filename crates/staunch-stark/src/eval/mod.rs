//! Running a program: one trajectory, an ensemble, or a robustness analysis.
//!
//! All three use one engine, which works on the threads of the current [`rayon`] pool. A result depends on the program,
//! the options and the seed alone: never on the threads, on the processor, or on what else was asked.

mod analysis;
mod bootstrap;
mod comparison;
pub(crate) mod constants;
mod distance;
mod engine;
mod ensemble;
mod error;
mod family;
mod formula;
mod kernel;
#[doc(hidden)]
pub mod math;
mod nominal;
mod options;
#[doc(hidden)]
pub mod random;
mod scalar;
mod sequence;
mod shelf;
mod simulation;
mod sort;
mod statistics;
mod steps;
mod tape;
mod timeline;
mod window;

pub use analysis::{Analysis, Semantics};
pub use distance::{Ci, Measurement, Trace};
pub use error::{EvalError, EvalErrorKind, MemoryCause, Moment, Replica};
pub use family::{Family, Member};
pub use formula::{Evidence, TruthValue, Verdict};
pub use options::{Fuel, Monitor, Options, Tuning, VectorLevel};
pub use sequence::{EvolutionSequence, SampleSet, SampleSets};
pub use simulation::{Observer, RecordingObserver, Simulation};
pub use statistics::Summary;
