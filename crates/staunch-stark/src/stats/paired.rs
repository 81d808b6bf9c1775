//! The Wasserstein distance between two distributions, estimated from independent pairs, with a confidence interval.
//!
//! In each pair x is the nominal penalty and y the perturbed one. [`PairedEstimate::new`] reduces the pairs to a few
//! numbers, from which [`PairedEstimate::interval`] makes an interval for any risk, which is the chance of being wrong.
//!
//! The interval holds at any number of pairs, if the penalty's values span no more than its [reach](Support::reach).
//! `docs/statistics.md` has the proof, and names the bounds as this file does.

use super::lanes::{Totals, exact_mean, exact_sum, extremes, totals};
use super::mean::{MeanBound, Moments};
use super::summary::safe_scale;
use super::test_function::TestFunction;
use super::{Ci, Ends, Looks, Risk, Support, binomial, sort};
use crate::ir::Direction;

/// All that an interval needs to know of the pairs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PairedEstimate {
    /// The distance between the two sorted samples.
    pub value: f64,
    /// The most that the penalty's values are taken to span.
    pub reach: f64,
    /// The first of the pairs that moved furthest in the direction of the distance, if any moved that way.
    pub witness: Option<u32>,
    /// Whether x and y differ in some pair.
    pub has_difference: bool,
    pairs: u64,
    is_two_sided: bool,
    sample: Sample,
}

/// In both cases the values are negated for `>`, so that a one-sided distance always counts a rise.
#[derive(Clone, Copy, Debug)]
enum Sample {
    TwoValued { rises: u64, falls: u64 },
    Real(RealSample),
}

#[derive(Clone, Copy, Debug)]
struct RealSample {
    /// Of y − x.
    difference: Moments,
    /// Of the part of y − x that the distance counts: max(0, y − x), or |y − x| if it is two-sided.
    counted: Moments,
    /// The standard deviation of x plus that of y, or infinity where it is not needed.
    summed_sd: f64,
    /// Of f(y) − f(x), for a [`TestFunction`] f, over the pairs that f was not fitted on.
    fitted: Option<Moments>,
}

/// The first so many of `pairs` fit the test function.
fn fitting_pairs(pairs: u64) -> u64 {
    pairs / 4
}

impl PairedEstimate {
    /// The pairs are `nominal[i]` and `perturbed[i]`. There is at least one, and all the values are finite.
    pub fn new(nominal: &[f64], perturbed: &[f64], direction: Direction, support: Support) -> Self {
        let pairs = Pairs {
            nominal,
            perturbed,
            factor: if direction == Direction::Down { -1.0 } else { 1.0 },
            is_two_sided: direction == Direction::Both,
        };
        if support.has_two_near_values() {
            pairs.estimate_two_valued(support.width())
        } else {
            pairs.estimate_real(support)
        }
    }

    /// The confidence interval. A growing sample is looked at several times, and the chance that an end is wrong at any of
    /// those `looks` is at most its risk.
    pub fn interval(&self, risks: Ends<Risk>, looks: Looks) -> Ci {
        let (low, high) = match self.sample {
            Sample::TwoValued { rises, falls } => self.binomial_ends(rises, falls, risks, looks),
            Sample::Real(_) if self.reach == f64::INFINITY => (0.0, f64::INFINITY),
            Sample::Real(sample) => (self.low_end(sample, risks.low, looks), self.high_end(sample, risks.high, looks)),
        };
        Ci { value: self.value, low: low.max(0.0).min(self.value), high: high.min(self.reach).max(self.value) }
    }

    /// The part of the interval's upper half that the reach alone causes. A two-valued penalty's reach is no assumption,
    /// and has no such part.
    pub fn width_from_reach(&self, risk: Risk, looks: Looks) -> f64 {
        match self.sample {
            Sample::TwoValued { .. } => 0.0,
            Sample::Real(_) => MeanBound::new(self.pairs, self.reach, risk, looks).gap(0.0),
        }
    }

    /// The least of three upper bounds.
    ///
    /// The distance is the mean of f(y) − f(x) for some unknown function f with slopes of at most 1. One inequality bounds
    /// that mean, given its sample variance. Each candidate limits the unknown variance in another way, so all three hold
    /// whenever that one inequality does, and they need not divide the risk.
    fn high_end(&self, sample: RealSample, risk: Risk, looks: Looks) -> f64 {
        let bound = MeanBound::new(self.pairs, self.reach, risk, looks);
        // No f counts more of a pair than the pair's own move.
        let by_pairing = sample.counted.mean + bound.gap(sample.counted.sd);
        // The mean square of f(y) − f(x) is at most that of y − x.
        let by_differences = bound.upper_end(self.value, sample.difference.root_mean_square());
        // Its standard deviation is at most that of x plus that of y.
        let by_spread = self.value + bound.gap(sample.summed_sd);
        by_pairing.min(by_differences).min(by_spread)
    }

    /// The greater of two lower bounds: the mean of f(y) − f(x) for any f with slopes of at most 1 is at most the distance.
    ///
    /// Half of the risk goes to the straight lines, f(x) = x and for `<>` also f(x) = −x, and half to the fitted function.
    fn low_end(&self, sample: RealSample, risk: Risk, looks: Looks) -> f64 {
        let end = |Moments { mean, sd }, pairs, risk| {
            let furthest_below_mean = self.reach + mean.max(0.0);
            mean - MeanBound::new(pairs, furthest_below_mean, risk, looks).gap(sd)
        };
        let by_line = if self.is_two_sided {
            let mean = sample.difference.mean.abs();
            end(Moments { mean, ..sample.difference }, self.pairs, risk.divided_by(4.0))
        } else {
            end(sample.difference, self.pairs, risk.divided_by(2.0))
        };
        // Each look fits another function, so each needs a share of its own.
        let fitted_risk = risk.divided_by(2.0 * looks.count as f64);
        let by_fit =
            sample.fitted.map_or(0.0, |fitted| end(fitted, self.pairs - fitting_pairs(self.pairs), fitted_risk));
        by_line.max(by_fit)
    }

    /// The distance is the probability of a rise less that of a fall, times the gap between the two values.
    fn binomial_ends(&self, rises: u64, falls: u64, risks: Ends<Risk>, looks: Looks) -> (f64, f64) {
        let (more, fewer) = if self.is_two_sided { (rises.max(falls), rises.min(falls)) } else { (rises, falls) };
        let signs = if self.is_two_sided { 2.0 } else { 1.0 };
        let high_risk = risks.high.divided_by(2.0 * looks.count as f64);
        let low_risk = risks.low.divided_by(2.0 * looks.count as f64 * signs);
        let upper = |events, risk| binomial::upper_bound(events, self.pairs, risk);
        let lower = |events, risk| binomial::lower_bound(events, self.pairs, risk);

        let low = if more > fewer { lower(more, low_risk) - upper(fewer, low_risk) } else { 0.0 };
        let high = upper(more, high_risk) - lower(fewer, high_risk);
        // With more falls than rises, `high` could be 0 or less. But samples never prove a distance of exactly 0, whatever
        // the type of the penalty, so it is kept at what no move at all would give.
        let least_high = if more < fewer { upper(0, high_risk) } else { 0.0 };
        (self.reach * low, self.reach * high.max(least_high))
    }
}

/// The pairs, to be read with each value times `factor`.
#[derive(Clone, Copy)]
struct Pairs<'a> {
    nominal: &'a [f64],
    perturbed: &'a [f64],
    factor: f64,
    is_two_sided: bool,
}

impl Pairs<'_> {
    fn count(self) -> u64 {
        self.nominal.len() as u64
    }

    #[inline(always)]
    fn difference(self, x: f64, y: f64) -> f64 {
        y * self.factor - x * self.factor
    }

    /// The part of a `difference` that the distance counts.
    #[inline(always)]
    fn counted(self, difference: f64) -> f64 {
        let at_least = if self.is_two_sided { -difference } else { 0.0 };
        if difference > at_least { difference } else { at_least }
    }

    fn moments(self, totals: Totals) -> Moments {
        Moments::from_sums(totals.sum, totals.squares, self.count())
    }

    /// The first pair that has moved in the direction of the distance, and by `at_least`.
    fn first_moved(self, at_least: f64) -> Option<u32> {
        let mut moves = self.nominal.iter().zip(self.perturbed).map(|(&x, &y)| self.counted(self.difference(x, y)));
        moves.position(|moved| moved > 0.0 && moved >= at_least).map(|index| index as u32)
    }

    fn estimate_two_valued(self, gap: f64) -> PairedEstimate {
        let sign = |difference: f64| f64::from(i8::from(difference > 0.0) - i8::from(difference < 0.0));
        let signs = totals(self.nominal, self.perturbed, move |x, y| sign(self.difference(x, y)));
        let (rises, falls) = ((signs.squares + signs.sum) / 2.0, (signs.squares - signs.sum) / 2.0);
        let has_witness = rises > 0.0 || self.is_two_sided && falls > 0.0;
        PairedEstimate {
            // `abs` only turns −0 into 0.
            value: self.counted(rises - falls).abs() / self.count() as f64 * gap,
            reach: gap,
            witness: if has_witness { self.first_moved(0.0) } else { None },
            has_difference: rises + falls > 0.0,
            pairs: self.count(),
            is_two_sided: self.is_two_sided,
            sample: Sample::TwoValued { rises: rises as u64, falls: falls as u64 },
        }
    }

    fn estimate_real(mut self, support: Support) -> PairedEstimate {
        // 1. The reach, and a scale at which no square overflows.
        let (least_x, greatest_x) = extremes(self.nominal);
        let (least_y, greatest_y) = extremes(self.perturbed);
        let least = least_x.min(least_y);
        let greatest = greatest_x.max(greatest_y);
        let scale = safe_scale(greatest.max(-least));
        self.factor *= scale;

        // 2. The moments of the differences.
        let differences = totals(self.nominal, self.perturbed, move |x, y| self.difference(x, y));
        let (largest_rise, largest_fall) = (differences.above, differences.below);
        let counted = totals(self.nominal, self.perturbed, move |x, y| self.counted(self.difference(x, y)));
        let largest_move = counted.above;
        let (difference, counted) = (self.moments(differences), self.moments(counted));

        // 3. The estimate. If all the pairs move the same way, so do all the quantiles, and nothing needs sorting.
        let (value, summed_sd, fitted) = if largest_rise > 0.0 && largest_fall > 0.0 {
            let (value, fitted) = self.sorted_estimate(difference.mean);
            (value, self.summed_sd(least), fitted)
        } else {
            (self.mean_move(counted, largest_move), f64::INFINITY, None)
        };
        let sample = RealSample {
            difference: difference.divided_by(scale),
            counted: counted.divided_by(scale),
            summed_sd: summed_sd / scale,
            fitted: fitted.map(|fitted| fitted.divided_by(scale)),
        };
        PairedEstimate {
            value: value.abs() / scale,
            reach: support.reach(greatest - least, self.count()),
            witness: if largest_move > 0.0 { self.first_moved(largest_move) } else { None },
            has_difference: largest_rise > 0.0 || largest_fall > 0.0,
            pairs: self.count(),
            is_two_sided: self.is_two_sided,
            sample: Sample::Real(sample),
        }
    }

    /// The mean of the counted moves. Where they are all alike it is summed again without rounding errors, because
    /// `--boolean` may compare it with a threshold that is exactly that move.
    fn mean_move(self, counted: Moments, largest_move: f64) -> f64 {
        if largest_move == 0.0 || counted.mean < largest_move * (1.0 - 1e-6) {
            return counted.mean;
        }
        exact_mean(self.nominal, self.perturbed, move |x, y| self.counted(self.difference(x, y)))
    }

    /// The standard deviation of x plus that of y. Measuring from a value among them, `origin`, keeps the digits.
    fn summed_sd(self, origin: f64) -> f64 {
        let sd = |values| self.moments(totals(values, values, move |value, _| self.difference(origin, value))).sd;
        sd(self.nominal) + sd(self.perturbed)
    }

    /// The distance between the sorted samples, and the moments under a fitted function if a line falls short of it.
    fn sorted_estimate(self, mean_difference: f64) -> (f64, Option<Moments>) {
        let mut moved = self.moved(0..self.nominal.len());
        let (xs, ys) = sorted_halves(&mut moved);
        let value = exact_sum(xs, ys, move |x, y| self.counted(y - x)).mean(self.nominal.len());
        drop(moved);

        // Leaving a candidate for the low end out is always safe, and this one would add next to nothing.
        if self.counted(mean_difference) >= 0.999 * value {
            return (value, None);
        }
        let fitting = fitting_pairs(self.count()) as usize;
        let mut fitted_on = self.moved(0..fitting);
        let (xs, ys) = sorted_halves(&mut fitted_on);
        let fitted = TestFunction::fit(xs, ys, self.is_two_sided).map(|function| {
            let tried_on = self.moved(fitting..self.nominal.len());
            let (xs, ys) = tried_on.split_at(tried_on.len() / 2);
            function.moments(xs, ys, self.count() - fitting as u64)
        });
        (value, fitted)
    }

    /// The x of each pair in `range` that has moved, and then the y of each.
    ///
    /// A pair with x = y adds the same to both distribution functions, so it changes no distance.
    fn moved(self, range: std::ops::Range<usize>) -> Vec<f64> {
        let all = range.len();
        let mut values = vec![0.0; 2 * all];
        let mut count = 0;
        // Every pair is written, and the next overwrites it unless it moved. That needs no branch.
        for (&x, &y) in self.nominal[range.clone()].iter().zip(&self.perturbed[range]) {
            values[count] = x * self.factor;
            values[all + count] = y * self.factor;
            count += usize::from(x != y);
        }
        values.copy_within(all..all + count, count);
        values.truncate(2 * count);
        values
    }
}

fn sorted_halves(values: &mut [f64]) -> (&[f64], &[f64]) {
    let half = values.len() / 2;
    if half > 0 {
        sort::sort_columns(values, half);
    }
    values.split_at(half)
}
