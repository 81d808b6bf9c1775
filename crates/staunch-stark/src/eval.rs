//! Running a program: one trajectory, an ensemble, or a robustness analysis.
//!
//! All three use one engine, which works on the threads of the current [`rayon`] pool. A result depends on the program,
//! the options and the seed alone: never on the threads, on the processor, or on what else was asked.

#[doc(hidden)]
pub use crate::semantics::{math, random};

pub use crate::analysis::family::{Family, Member};
pub use crate::analysis::{Analysis, Semantics};
pub use crate::engine::options::{Fuel, Monitor, Options, Tuning, VectorLevel};
pub use crate::engine::sequence::{EvolutionSequence, SampleSet, SampleSets};
pub use crate::engine::simulation::{Observer, RecordingObserver, Simulation};
pub use crate::logic::distance::{Ci, Measurement, Trace};
pub use crate::logic::formula::{Evidence, TruthValue, Verdict};
pub use crate::semantics::error::{EvalError, EvalErrorKind, MemoryCause, Moment, Replica};
pub use crate::stats::summary::Summary;
