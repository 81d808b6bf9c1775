//! Stav: typed configuration that always terminates.

mod format;
pub mod syntax;

pub use format::format;
