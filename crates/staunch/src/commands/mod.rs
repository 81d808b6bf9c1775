//! The subcommands, but for the shell.

mod check;
mod distance;
mod evidence;
mod simulate;
mod verify;

pub use check::check;
pub use distance::distance;
pub use simulate::simulate;
pub use verify::verify;
