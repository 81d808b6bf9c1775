//! The limits of the language. Past one, a program is refused with a diagnostic.

/// The depth of the syntax tree. Each bracket, block and `else if` is a level, and so is each operator of a chain.
pub const MAX_DEPTH: u32 = 10_000;

/// The bytes of a name. A message may quote one far from where it is written, and any number of messages may.
pub const MAX_NAME: usize = 1_000;

/// The operations that all constant expressions of a model may take together.
pub const MAX_CONSTANT_OPERATIONS: u64 = 50_000_000;

/// The operations that function calls may take for one sample in one step, along their longest paths.
pub const MAX_STEP_OPERATIONS: u64 = 10_000_000;

/// The instructions that a model may compile to.
pub const MAX_INSTRUCTIONS: usize = 4_000_000;

/// The `exec`s that one thread may make in one step.
pub const MAX_EXECS: u32 = 1_000;

/// The last step that a run may reach.
pub const MAX_STEP: u64 = 1_000_000_000;

/// The trajectories of one ensemble: samples times scale.
pub const MAX_TRAJECTORIES: u64 = u32::MAX as u64;
