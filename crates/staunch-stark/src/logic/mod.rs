//! Distances and formulas.

pub(crate) mod distance;
pub(crate) mod formula;
pub(crate) mod steps;
pub(crate) mod window;
