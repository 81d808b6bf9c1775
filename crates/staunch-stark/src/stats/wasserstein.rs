//! The Wasserstein distance between two samples, as a plain value.

use super::lanes::exact_mean;
use crate::ir::Direction;

/// The values that are summed side by side. Their number is fixed, so the bits do not depend on the processor.
const LANES: usize = 16;

/// The part of the move from `x` to `y` that a distance in `direction` counts.
#[inline(always)]
fn counted(direction: Direction, x: f64, y: f64) -> f64 {
    let not_negative = |real: f64| if real > 0.0 { real } else { 0.0 };
    match direction {
        Direction::Up => not_negative(y - x),
        Direction::Down => not_negative(x - y),
        Direction::Both => (y - x).abs(),
    }
}

/// For sorted samples of one size. It is quick, and its sum has the usual rounding errors.
#[inline(always)]
pub(crate) fn of_equal_sizes(nominal: &[f64], perturbed: &[f64], direction: Direction) -> f64 {
    #[inline(always)]
    fn sum(nominal: &[f64], perturbed: &[f64], counted: impl Fn(f64, f64) -> f64) -> f64 {
        let (xs, last_xs) = nominal.as_chunks::<LANES>();
        let (ys, last_ys) = perturbed.as_chunks::<LANES>();
        let mut lanes = [0.0; LANES];
        for (xs, ys) in xs.iter().zip(ys) {
            lanes = std::array::from_fn(|lane| lanes[lane] + counted(xs[lane], ys[lane]));
        }
        lanes.into_iter().chain(last_xs.iter().zip(last_ys).map(|(&x, &y)| counted(x, y))).sum()
    }
    // Each direction gets a loop of its own, with no branch in it.
    let total = match direction {
        Direction::Up => sum(nominal, perturbed, |x, y| counted(Direction::Up, x, y)),
        Direction::Down => sum(nominal, perturbed, |x, y| counted(Direction::Down, x, y)),
        Direction::Both => sum(nominal, perturbed, |x, y| counted(Direction::Both, x, y)),
    };
    total / nominal.len() as f64
}

/// For sorted samples, of which the perturbed one has the same number of values for each nominal one.
pub(crate) fn of_replicas(nominal: &[f64], perturbed: &[f64], direction: Direction) -> f64 {
    exact_mean(nominal, perturbed, move |x, y| counted(direction, x, y))
}
