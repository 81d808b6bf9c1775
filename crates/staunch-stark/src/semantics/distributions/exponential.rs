//! The exponential distribution.

use super::uniform::open_uniform;
use crate::semantics::math::ReducedLog;
use crate::semantics::numbers::Int;

/// An exponential draw with rate 1, by inversion. It grows with `bits`, from about 1.1e-16 to about 36.7.
///
/// It has no branch, so a loop over it vectorises.
#[inline(always)]
pub fn exponential<I: Int>(bits: I) -> I::Real {
    start_exponential(bits).finish_negated()
}

/// The first half of [`exponential`].
#[inline(always)]
pub(crate) fn start_exponential<I: Int>(bits: I) -> ReducedLog<I::Real> {
    ReducedLog::of_normal(open_uniform(bits ^ u64::MAX))
}
