//! Means, deviations and quantiles. Each is computed by one thread in a fixed order, so threads cannot change a bit.

use std::ops::{Add, Sub};

use super::lanes::{exact_mean, extremes};

/// The statistics of one sample set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// The mean.
    pub mean: f64,
    /// The standard deviation, with divisor n − 1; 0 if the values are all equal.
    pub sd: f64,
    /// The least value.
    pub min: f64,
    /// The 5% quantile. Quantiles interpolate linearly between the sorted values.
    pub p05: f64,
    /// The median.
    pub p50: f64,
    /// The 95% quantile.
    pub p95: f64,
    /// The greatest value.
    pub max: f64,
}

impl Summary {
    /// For at least one value, none of them a NaN.
    pub(crate) fn of(mut values: Vec<f64>) -> Self {
        let (min, max) = extremes(&values);
        if min == max {
            return Self { mean: min, sd: 0.0, min, p05: min, p50: min, p95: min, max };
        }
        let (mean, sd) = mean_and_deviation(&values);
        // Each selection leaves the smaller values before it, so the next has less to look at.
        let last = values.len() - 1;
        let mut unordered = values.len();
        let keys = to_keys(&mut values);
        let [p95, p50, p05] = [95, 50, 5].map(|percent| {
            let index = last * percent / 100;
            let hundredths = last * percent % 100;
            let (below, &mut above, _) = keys[..unordered].select_nth_unstable(index + 1);
            unordered = index + 2;
            let [below, above] = [below.iter().copied().fold(i64::MIN, i64::max), above].map(from_key);
            interpolate(below, above, hundredths as f64 / 100.0)
        });
        Self { mean, sd, min, p05, p50, p95, max }
    }
}

fn interpolate(below: f64, above: f64, fraction: f64) -> f64 {
    match above - below {
        _ if fraction == 0.0 || below == above => below,
        gap if gap.is_finite() => below + fraction * gap,
        _ => (1.0 - fraction) * below + fraction * above,
    }
}

/// A sum that also adds up its own rounding errors.
#[derive(Clone, Copy)]
pub(super) struct Sum<T = f64> {
    pub rounded: T,
    pub lost: T,
}

impl<T: Copy + Add<Output = T> + Sub<Output = T>> Sum<T> {
    #[inline(always)]
    pub fn add(self, term: T) -> Self {
        let rounded = self.rounded + term;
        let kept = rounded - self.rounded;
        Self { rounded, lost: self.lost + ((self.rounded - (rounded - kept)) + (term - kept)) }
    }
}

impl Sum {
    /// The mean of `count` terms. That of equal terms is exactly the term, which matters at a threshold.
    pub fn mean(self, count: usize) -> f64 {
        let count = count as f64;
        let mean = self.rounded / count;
        if mean.is_finite() { mean + (libm::fma(-mean, count, self.rounded) + self.lost) / count } else { mean }
    }
}

/// A power of two to scale values of up to `magnitude` by, so that sums of their squares neither overflow nor vanish.
pub(crate) fn safe_scale(magnitude: f64) -> f64 {
    match magnitude {
        1e130.. => libm::scalbn(1.0, -600),
        ..1e-130 => libm::scalbn(1.0, 600),
        _ => 1.0,
    }
}

/// The mean of at least one finite value. That of equal values is exactly the value.
pub fn mean(values: &[f64]) -> f64 {
    let (min, max) = extremes(values);
    let scale = safe_scale(max.max(-min));
    exact_mean(values, values, move |value, _| value * scale) / scale
}

/// The mean, and the standard deviation with divisor n − 1, of at least two values.
pub(crate) fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let (min, max) = extremes(values);
    let scale = safe_scale(max.max(-min));
    let mean = exact_mean(values, values, move |value, _| value * scale);
    let squares: f64 = values.iter().map(|value| value * scale - mean).map(|gap| gap * gap).sum();
    (mean / scale, (squares / (values.len() - 1) as f64).sqrt() / scale)
}

/// Ints sort faster than reals. This turns the bits of a real into an int of the same order, and back.
#[inline]
pub(crate) fn key(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

fn from_key(int: i64) -> f64 {
    f64::from_bits(key(int) as u64)
}

pub(crate) fn to_keys(values: &mut [f64]) -> &mut [i64] {
    let keys: &mut [i64] = bytemuck::cast_slice_mut(values);
    keys.iter_mut().for_each(|bits| *bits = key(*bits));
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_interpolates_between_the_sorted_values() {
        let summary = Summary::of(vec![40.0, -10.0, 20.0, 0.0, 10.0]);
        assert_eq!(
            summary,
            Summary { mean: 12.0, sd: 370f64.sqrt(), min: -10.0, p05: -8.0, p50: 10.0, p95: 36.0, max: 40.0 }
        );
        let Summary { p05, p50, p95, .. } = Summary::of((0..=1000).map(|index| f64::from(index * 8 % 1001)).collect());
        assert_eq!([p05, p50, p95], [50.0, 500.0, 950.0]);
        assert_eq!(Summary::of(vec![3.0, 1.0]).p50, 2.0);
    }

    #[test]
    fn the_mean_of_equal_values_is_that_value() {
        for value in [0.1, 0.3, 1.0 / 3.0, 1e-7, 1e300] {
            for count in [2, 3, 7, 49, 10_000] {
                assert_eq!(mean_and_deviation(&vec![value; count]), (value, 0.0));
            }
        }
    }

    #[test]
    fn extreme_values_neither_overflow_nor_vanish() {
        for unit in [libm::scalbn(1.0, 1022), libm::scalbn(1.0, -1000)] {
            assert_eq!(mean_and_deviation(&[unit, 2.0 * unit, 3.0 * unit]), (2.0 * unit, unit));
        }
        assert_eq!(Summary::of(vec![f64::MIN, f64::MAX]).p50, 0.0);
        let summary = Summary::of(vec![1.0, 2.0, f64::INFINITY]);
        assert_eq!((summary.mean, summary.p50, summary.p95), (f64::INFINITY, 2.0, f64::INFINITY));
    }
}
