//! Loops over samples that keep several sums side by side, so that they vectorise.
//!
//! The number of sums is fixed, and so is the order of their terms. So the bits do not depend on the processor.

use fearless_simd::{Level, dispatch};

use super::summary::Sum;

const LANES: usize = 8;

/// Folds each `x` of `xs`, with each of its replicas `y` in `ys`, into `N` accumulators for each lane.
///
/// `ys` has the same number of replicas for each `x`, one after the other. `add` must be `#[inline(always)]`.
#[inline(always)]
pub(super) fn fold<const N: usize>(
    xs: &[f64],
    ys: &[f64],
    start: [f64; N],
    add: impl Fn([f64; N], f64, f64) -> [f64; N],
) -> [[f64; LANES]; N] {
    // With a constant 1, the loads become vectors too.
    if xs.len() == ys.len() {
        dispatch!(Level::new(), _ => fold_replicas(xs, ys, 1, start, &add))
    } else {
        dispatch!(Level::new(), _ => fold_replicas(xs, ys, ys.len() / xs.len(), start, &add))
    }
}

#[inline(always)]
fn fold_replicas<const N: usize>(
    xs: &[f64],
    ys: &[f64],
    replicas: usize,
    start: [f64; N],
    add: &impl Fn([f64; N], f64, f64) -> [f64; N],
) -> [[f64; LANES]; N] {
    let (whole_xs, last_xs) = xs.as_chunks::<LANES>();
    let (whole_ys, last_ys) = ys.split_at(whole_xs.len() * LANES * replicas);
    let mut lanes = start.map(|value| [value; LANES]);
    for (xs, ys) in whole_xs.iter().zip(whole_ys.chunks_exact(LANES * replicas)) {
        for replica in 0..replicas {
            let ys: [f64; LANES] = std::array::from_fn(|lane| ys[lane * replicas + replica]);
            for lane in 0..LANES {
                let sums = add(std::array::from_fn(|index| lanes[index][lane]), xs[lane], ys[lane]);
                (0..N).for_each(|index| lanes[index][lane] = sums[index]);
            }
        }
    }
    // The rest goes to the first lane.
    let mut first = lanes.map(|lanes| lanes[0]);
    for (&x, ys) in last_xs.iter().zip(last_ys.chunks_exact(replicas)) {
        first = ys.iter().fold(first, |sums, &y| add(sums, x, y));
    }
    lanes.iter_mut().zip(first).for_each(|(lanes, sum)| lanes[0] = sum);
    lanes
}

/// The sum of one accumulator's lanes.
pub(super) fn total(lanes: [f64; LANES]) -> f64 {
    lanes.into_iter().sum()
}

/// The mean of `term` over each `x` and each of its replicas `y`. That of equal terms is exactly the term.
#[inline(always)]
pub(super) fn exact_mean(xs: &[f64], ys: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    exact_sum(xs, ys, term).mean(ys.len())
}

/// The sum of the same terms, with its rounding errors.
#[inline(always)]
pub(super) fn exact_sum(xs: &[f64], ys: &[f64], term: impl Fn(f64, f64) -> f64) -> Sum {
    let [rounded, lost] = fold(
        xs,
        ys,
        [0.0; 2],
        #[inline(always)]
        |[rounded, lost], x, y| {
            let sum = Sum { rounded, lost }.add(term(x, y));
            [sum.rounded, sum.lost]
        },
    );
    rounded.into_iter().fold(Sum { rounded: 0.0, lost: total(lost) }, Sum::add)
}

/// The least of at least one value, and the greatest.
pub(crate) fn extremes(values: &[f64]) -> (f64, f64) {
    // Two halves at once, so that fewer comparisons wait for the one before. Of an odd number, they share the middle.
    let half = values.len().div_ceil(2);
    let lesser = |a: f64, b: f64| if a < b { a } else { b };
    let greater = |a: f64, b: f64| if a > b { a } else { b };
    let [least, greatest] = fold(
        &values[..half],
        &values[values.len() - half..],
        [values[0]; 2],
        #[inline(always)]
        |[least, greatest], x, y| [lesser(lesser(x, y), least), greater(greater(x, y), greatest)],
    );
    (least.into_iter().fold(values[0], lesser), greatest.into_iter().fold(values[0], greater))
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
                assert_eq!(fold(&xs, &ys, [0.0], |[sum], x, y| [sum + x * y]).map(total), [expected]);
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
