//! The limits of the language. Past one, a program is refused with a diagnostic.

/// The levels of brackets, blocks and prefix operators inside each other.
pub const MAX_NESTING: u32 = 1_000;

/// The depth of the syntax tree, in which each operator, call and `.` of a chain is a level too.
pub const MAX_DEPTH: u32 = 100_000;

/// The variables that all functions of a file may capture together, each counted for every function that passes it on.
pub const MAX_CAPTURES: usize = 1_000_000;
