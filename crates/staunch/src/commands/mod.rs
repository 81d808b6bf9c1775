//! The subcommands, but for the shell.

mod check;
mod distance;
mod eval;
mod evidence;
mod run;
mod simulate;
mod test;
mod verify;

pub use check::check;
pub use distance::distance;
pub use eval::eval;
pub use run::run;
pub use simulate::simulate;
pub use test::test;
pub use verify::verify;
