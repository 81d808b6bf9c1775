//! A bound on the mean of bounded values, from their count and their variance: an empirical Bernstein bound.
//!
//! It is Lemma 1 of `docs/statistics.md`. With probability 1 − δ, and at every sample count n at once, the true mean
//! exceeds the sample mean by a gap g with
//!
//! ```text
//! n·g ≤ (9/8)·c·L + (3/2)·√(L·n·(variance + g²))        L = ln(bets / δ)
//! ```
//!
//! where c is the most by which one value can lie on the other side of the true mean.

use super::{Looks, Risk};

/// The mean and the standard deviation, with divisor n, of some values.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moments {
    pub mean: f64,
    pub sd: f64,
}

impl Moments {
    pub fn from_sums(sum: f64, sum_of_squares: f64, count: u64) -> Self {
        let mean = sum / count as f64;
        Self { mean, sd: (sum_of_squares / count as f64 - mean * mean).max(0.0).sqrt() }
    }

    pub fn divided_by(self, divisor: f64) -> Self {
        Self { mean: self.mean / divisor, sd: self.sd / divisor }
    }

    /// The root of the mean of the squares.
    pub fn root_mean_square(self) -> f64 {
        libm::hypot(self.mean, self.sd)
    }
}

/// The inequality for one sample count and risk, written as g ≤ a + b·√(variance + g²).
pub(super) struct MeanBound {
    a: f64,
    b: f64,
}

impl MeanBound {
    /// For `count` values, none of which lies more than `reach` beyond the true mean.
    pub fn new(count: u64, reach: f64, risk: Risk, looks: Looks) -> Self {
        // The proof places bets whose sizes halve from 8 down to 1/√n, and the bets share the risk.
        let bets = 4 + looks.most_samples.next_power_of_two().ilog2().div_ceil(2);
        let per_sample = risk.divided_by(bets.into()).log_inverse() / count as f64;
        Self { a: 9.0 / 8.0 * per_sample * reach, b: 1.5 * per_sample.sqrt() }
    }

    /// The largest gap that the inequality allows for values with standard deviation `sd`: the root of a quadratic.
    pub fn gap(&self, sd: f64) -> f64 {
        let Self { a, b } = *self;
        if b >= 1.0 {
            return f64::INFINITY;
        }
        let rest = 1.0 - b * b;
        (a + b * libm::hypot(a, rest.sqrt() * sd)) / rest
    }

    /// The upper end for values of which only two things are known: their mean is at most `highest_mean`, and their root
    /// mean square is at most `root_mean_square`.
    ///
    /// A lower mean leaves room for more variance, so the highest mean does not always give the highest end.
    pub fn upper_end(&self, highest_mean: f64, root_mean_square: f64) -> f64 {
        // The end is concave in the mean, and this is where its slope is zero.
        let worst_mean = libm::hypot(self.a, (1.0 - self.b * self.b).max(0.0).sqrt() * root_mean_square);
        let mean = highest_mean.min(worst_mean).min(root_mean_square);
        mean + self.gap((root_mean_square - mean).sqrt() * (root_mean_square + mean).sqrt())
    }
}
