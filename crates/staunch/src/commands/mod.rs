//! The subcommands, but for the shell.

mod check;
mod distance;
mod eval;
mod evidence;
mod fmt;
mod run;
mod simulate;
mod test;
mod verify;
mod why;

pub use check::check;
pub use distance::distance;
pub use eval::eval;
pub use fmt::fmt;
pub use run::run;
pub use simulate::simulate;
pub use test::test;
pub use verify::verify;
