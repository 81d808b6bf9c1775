//! Sums and extremes over samples, eight side by side in a vector.
//!
//! The number of lanes is fixed, and so is the order of their terms. So the bits do not depend on the processor.
//!
//! A sum has one term for each value `y` of `ys`, which is paired with a value `x` of `xs`. If `ys` is k times as long as
//! `xs`, its first k values are the *replicas* of the first `x`, the next k those of the second, and so on.

use std::array::from_fn;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::summary::Sum;

const LANES: usize = 8;

/// The sum of some terms, the sum of their squares, and their extremes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Totals {
    pub sum: f64,
    pub squares: f64,
    /// The greatest term, or 0 if none is positive.
    pub above: f64,
    /// The magnitude of the least term, or 0 if none is negative.
    pub below: f64,
}

#[inline(always)]
pub(super) fn totals(xs: &[f64], ys: &[f64], term: impl Fn(f64, f64) -> f64 + Copy) -> Totals {
    let [sum, squares, above, below] = dispatch!(Level::new(), simd => {
        let [mut sum, mut squares, mut above, mut below] = [f64x8::splat(simd, 0.0); 4];
        for_each_vector(xs, ys, #[inline(always)] |pairs| {
            let terms = pairs.terms(simd, term);
            sum += terms;
            squares += terms * terms;
            above = greater(terms, above);
            below = greater(-terms, below);
        });
        [sum.to_array(), squares.to_array(), above.to_array(), below.to_array()]
    });
    Totals { sum: sum.iter().sum(), squares: squares.iter().sum(), above: greatest(above), below: greatest(below) }
}

/// The sum of the terms, with its rounding errors.
#[inline(always)]
pub(super) fn exact_sum(xs: &[f64], ys: &[f64], term: impl Fn(f64, f64) -> f64 + Copy) -> Sum {
    let (rounded, lost) = dispatch!(Level::new(), simd => {
        let mut sum = Sum { rounded: f64x8::splat(simd, 0.0), lost: f64x8::splat(simd, 0.0) };
        for_each_vector(xs, ys, #[inline(always)] |pairs| sum = sum.add(pairs.terms(simd, term)));
        (sum.rounded.to_array(), sum.lost.to_array())
    });
    rounded.into_iter().fold(Sum { rounded: 0.0, lost: lost.into_iter().sum() }, Sum::add)
}

/// The mean of the terms. That of equal terms is exactly the term.
#[inline(always)]
pub(super) fn exact_mean(xs: &[f64], ys: &[f64], term: impl Fn(f64, f64) -> f64 + Copy) -> f64 {
    exact_sum(xs, ys, term).mean(ys.len())
}

/// The least of at least one value, and the greatest.
pub(crate) fn extremes(values: &[f64]) -> (f64, f64) {
    let (negated_lows, highs) = dispatch!(Level::new(), simd => {
        let mut high = f64x8::splat(simd, values[0]);
        let mut negated_low = -high;
        // Two halves at once, so that fewer comparisons wait for the one before. Of an odd number, they share the middle.
        let half = values.len().div_ceil(2);
        for_each_vector(&values[..half], &values[values.len() - half..], #[inline(always)] |pairs| {
            let (xs, ys) = (f64x8::from_slice(simd, &pairs.xs), f64x8::from_slice(simd, &pairs.ys));
            negated_low = greater(greater(-xs, -ys), negated_low);
            high = greater(greater(xs, ys), high);
        });
        (negated_low.to_array(), high.to_array())
    });
    (-greatest(negated_lows), greatest(highs))
}

/// Unlike `max`, it treats the two zeros alike on every processor.
#[inline(always)]
fn greater<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
    a.simd_gt(b).select(a, b)
}

fn greatest(lanes: [f64; LANES]) -> f64 {
    lanes.into_iter().fold(lanes[0], |a, b| if b > a { b } else { a })
}

/// The pairs of one vector.
#[derive(Clone, Copy)]
struct Pairs {
    xs: [f64; LANES],
    ys: [f64; LANES],
    /// The lanes that hold a pair of their own. The others repeat the last.
    len: usize,
}

impl Pairs {
    /// The `term` of each pair, and 0 in the other lanes.
    #[inline(always)]
    fn terms<S: Simd>(self, simd: S, term: impl Fn(f64, f64) -> f64) -> f64x8<S> {
        let mut terms = [0.0; LANES];
        for (lane, result) in terms.iter_mut().enumerate().take(self.len) {
            *result = term(self.xs[lane], self.ys[lane]);
        }
        f64x8::from_slice(simd, &terms)
    }
}

#[inline(always)]
fn for_each_vector(xs: &[f64], ys: &[f64], mut visit: impl FnMut(Pairs)) {
    // 1. With one replica, whole vectors are loaded as they lie.
    let replicas = ys.len() / xs.len().max(1);
    let whole = if replicas == 1 { xs.len() / LANES * LANES } else { 0 };
    for (&xs, &ys) in xs[..whole].as_chunks().0.iter().zip(ys.as_chunks().0) {
        visit(Pairs { xs, ys, len: LANES });
    }

    // 2. The others are gathered.
    for (xs, ys) in xs[whole..].chunks(LANES).zip(ys[whole..].chunks(LANES * replicas.max(1))) {
        let within = |lane: usize| lane.min(xs.len() - 1);
        let padded_xs = from_fn(|lane| xs[within(lane)]);
        for replica in 0..replicas {
            visit(Pairs { xs: padded_xs, ys: from_fn(|lane| ys[within(lane) * replicas + replica]), len: xs.len() });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_meets_each_of_its_replicas_once() {
        for len in [1, 7, 8, 9, 37] {
            for replicas in [1, 2, 10] {
                let xs: Vec<_> = (0..len).map(|index| f64::from(index * index)).collect();
                let ys: Vec<_> = (0..len * replicas).map(f64::from).collect();
                let expected: f64 = (0..).zip(&ys).map(|(index, y)| xs[index / replicas as usize] * y).sum();
                assert_eq!(totals(&xs, &ys, |x, y| x * y).sum, expected);
                let Totals { above, below, .. } = totals(&xs, &ys, |_, y| -1.0 - y);
                assert_eq!((above, below), (0.0, ys.len() as f64));
                assert_eq!(totals(&xs, &ys, |_, _| -3.0).squares, 9.0 * ys.len() as f64);
                assert_eq!(exact_mean(&xs, &ys, |_, _| 0.1), 0.1);
            }
        }
    }

    #[test]
    fn the_extremes_are_found_wherever_they_are() {
        for len in [2, 3, 16, 17, 35] {
            for position in 0..len {
                let mut values = vec![1.0; len];
                values[position] = -3.0;
                values[(position + 1) % len] = 4.0;
                assert_eq!(extremes(&values), (-3.0, 4.0));
            }
        }
    }
}
