//! Stav: typed configuration that always terminates.

pub mod syntax;
