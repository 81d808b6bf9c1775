//! What one operation, draw or constant means. The checker, the constant folder and the tape all use these definitions.

mod constant_warnings;
pub(crate) mod constants;
pub mod distributions;
pub(crate) mod error;
pub(crate) mod kernel;
pub mod math;
pub mod numbers;
pub mod random;
pub(crate) mod scalar;
