//! Running a program: one trajectory, an ensemble, a robustness analysis, or a monitor of observed runs.
//!
//! All of them use one engine, which works on the threads of the current [`rayon`] pool. A result depends on the program,
//! the options and the seed alone: never on the threads, on the processor, or on what else was asked.

pub use crate::analysis::family::{Family, Member};
pub use crate::analysis::method::{Method, Pairs};
pub use crate::analysis::trace::{MatchedSteps, Trace, TraceKind};
pub use crate::analysis::{Analysis, Semantics};
#[doc(hidden)]
pub use crate::engine::TWIN_SEED;
pub use crate::engine::monitor::{Fuel, Monitor, Round};
pub use crate::engine::options::Options;
pub use crate::engine::sequence::{EvolutionSequence, SampleSet, SampleSets};
pub use crate::engine::simulation::{Observer, RecordingObserver, Simulation};
pub use crate::engine::tuning::{Tuning, VectorLevel};
pub use crate::logic::distance::Measurement;
pub use crate::logic::doubt::Doubt;
pub use crate::logic::verdict::{Evidence, Stop, TruthValue, Verdict};
pub use crate::monitoring::{Assessment, FormulaMonitor};
pub use crate::semantics::error::{EvalError, EvalErrorKind, MemoryCause, Moment, Replica};
#[doc(hidden)]
pub use crate::semantics::{distributions, math, random};
pub use crate::stats::Ci;
pub use crate::stats::summary::Summary;
#[doc(hidden)]
pub use crate::stats::summary::mean;
pub use crate::tape::MachineCode;
