//! The subcommands, but for the shell.

mod check;
mod completions;
mod distance;
mod eval;
mod evidence;
mod explain;
mod fmt;
mod lsp;
mod run;
mod simulate;
mod test;
mod verify;
mod why;

pub use check::{Check, check};
pub use completions::{Completions, completions};
pub use distance::distance;
pub use eval::eval;
pub use explain::{Explain, explain};
pub use fmt::{Fmt, fmt};
pub use lsp::{Lsp, lsp};
pub use run::run;
pub use simulate::simulate;
pub use test::test;
pub use verify::verify;
