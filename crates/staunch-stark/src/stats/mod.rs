//! Statistics: slices of numbers go in, and estimates and bounds come out. Nothing here knows a model, an option or a cache.
//!
//! [`paired`] is the default method, built on the bounds of [`mean`] and [`binomial`]. `docs/statistics.md` proves that
//! its intervals hold. [`expectation`] uses the same bounds for a mean or a probability, and [`matching`] is the dynamic
//! programme of the Skorokhod distance. [`bootstrap`] is the published method.

mod binomial;
pub(crate) mod bootstrap;
pub(crate) mod expectation;
mod lanes;
pub(crate) mod matching;
mod mean;
pub(crate) mod paired;
pub(crate) mod sort;
pub(crate) mod summary;
mod support;
mod test_function;
#[cfg(test)]
mod tests;
pub(crate) mod wasserstein;

pub(crate) use lanes::extremes;
pub(crate) use support::{FEWEST_FOR_A_REACH, Support};

/// A value with its confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ci {
    /// The estimate.
    pub value: f64,
    /// The low end of the interval.
    pub low: f64,
    /// The high end.
    pub high: f64,
}

impl Ci {
    pub(crate) fn exact(value: f64) -> Self {
        Self { value, low: value, high: value }
    }

    /// Applies `both` to the two values, to the two low ends and to the two high ends.
    pub(crate) fn combine(self, other: Self, both: impl Fn(f64, f64) -> f64) -> Self {
        Self { value: both(self.value, other.value), low: both(self.low, other.low), high: both(self.high, other.high) }
    }
}

/// The probability with which a bound may be wrong.
///
/// It is stored as ln(1 / probability), because a large formula divides it past the smallest `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Risk(f64);

impl Risk {
    pub fn new(probability: f64) -> Self {
        Self(-libm::log(probability))
    }

    /// The risk of each of `count` bounds that must all hold.
    pub fn divided_by(self, count: f64) -> Self {
        Self(self.0 + libm::log(count))
    }

    /// The smaller of the two probabilities.
    pub fn min(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    /// ln(1 / probability).
    pub fn log_inverse(self) -> f64 {
        self.0
    }
}

/// Something for each end of an interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ends<T> {
    pub low: T,
    pub high: T,
}

impl<T: Copy> Ends<T> {
    pub fn both(each: T) -> Self {
        Self { low: each, high: each }
    }

    pub fn swapped(self) -> Self {
        Self { low: self.high, high: self.low }
    }
}

/// How often a growing sample is looked at. A bound must hold at all the looks together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Looks {
    pub count: usize,
    /// The size of the sample at the last look.
    pub most_samples: u64,
}

#[cfg(test)]
impl Looks {
    pub fn once(samples: u64) -> Self {
        Self { count: 1, most_samples: samples }
    }
}
