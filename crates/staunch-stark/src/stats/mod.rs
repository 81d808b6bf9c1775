//! Statistics.

pub(crate) mod bootstrap;
pub(crate) mod sort;
pub(crate) mod summary;
