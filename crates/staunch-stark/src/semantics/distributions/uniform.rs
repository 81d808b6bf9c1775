//! The uniform random numbers that the samplers start from.

use crate::semantics::numbers::Int;
use crate::semantics::random::{fraction, split_mix};

/// A real that is uniform on the open interval (0, 1): the middle of one of 2^52 equal cells.
///
/// It grows with `bits`, and `open_uniform(!bits)` is exactly `1 - open_uniform(bits)`.
#[inline(always)]
pub(super) fn open_uniform<I: Int>(bits: I) -> I::Real {
    fraction(bits) + f64::EPSILON / 2.0
}

/// The random bits for one attempt of a rejection sampler.
pub(super) struct Attempt {
    /// The bits that choose a candidate.
    pub candidate_bits: u64,
    /// The bits that decide whether the candidate is accepted.
    pub acceptance_bits: u64,
}

/// The endless series of attempts that belongs to one draw.
///
/// The first candidate comes from the draw's own bits, as the result of inversion does. So two paired runs mostly give
/// nearby results even if one uses inversion and the other rejection.
pub(super) struct Attempts {
    seed: u64,
    made: u64,
}

impl Attempts {
    #[inline(always)]
    pub fn new(bits: u64) -> Self {
        Self { seed: bits, made: 0 }
    }

    #[inline(always)]
    pub fn next(&mut self) -> Attempt {
        let candidate_bits = if self.made == 0 { self.seed } else { split_mix(self.seed, 2 * self.made - 1) };
        let acceptance_bits = split_mix(self.seed, 2 * self.made);
        self.made += 1;
        Attempt { candidate_bits, acceptance_bits }
    }
}
