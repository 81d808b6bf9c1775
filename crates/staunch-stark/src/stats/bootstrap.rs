//! The atomic distance between two sorted sample sets, and its standard error.
//!
//! A resample of sorted values is a sorted list of ranks, so it needs no second sort, and it does not depend on the
//! values. One analysis therefore draws its resamples once, and uses them for every atom and step. Each interval keeps
//! the distribution that the definition gives it, and eight of them can be computed side by side in a vector, where one
//! alone would need a gather for every value.

use std::sync::Arc;

use fearless_simd::dispatch;
use rayon::prelude::*;
use staunch_core::limits::Bytes;

use crate::analysis::family::Kin;
use crate::eval::{Ci, EvalError, Options};
use crate::ir::Direction;
use crate::semantics::random::{Stream, Trajectory};
use crate::stats::summary::{Sum, mean_and_deviation, safe_scale};

/// The atoms that are resampled side by side.
pub(crate) const GROUP: usize = 8;

/// The sorted penalties of one step. Value `j` of `perturbed` is paired with value `j / scale` of `nominal`.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    pub direction: Direction,
    pub nominal: &'a [f64],
    pub perturbed: &'a [f64],
}

impl Pair<'_> {
    fn ends(&self) -> [(f64, f64); 2] {
        [self.nominal, self.perturbed].map(|sorted| (sorted[0], sorted[sorted.len() - 1]))
    }

    /// What to multiply the penalties by, so that the distance counts a rise and its sums stay finite.
    fn factor(&self) -> f64 {
        let magnitude = self.ends().iter().fold(0.0, |magnitude: f64, &(min, max)| magnitude.max(-min).max(max));
        safe_scale(magnitude) * if self.direction == Direction::Down { -1.0 } else { 1.0 }
    }

    /// The bits of a difference that count: all of them, or all but its sign.
    fn counted_bits(&self) -> u64 {
        if self.direction == Direction::Both { u64::MAX >> 1 } else { u64::MAX }
    }

    fn distance(&self) -> f64 {
        let (factor, bits) = (self.factor(), self.counted_bits());
        let groups = self.nominal.iter().zip(self.perturbed.chunks(self.perturbed.len() / self.nominal.len()));
        let rises = groups.flat_map(|(x, ys)| ys.iter().map(move |y| rise(x * factor, y * factor, bits)));
        rises.fold(Sum::default(), Sum::add).mean(self.perturbed.len()) / factor.abs()
    }

    /// Whether resamples can differ in their distance.
    fn varies(&self) -> bool {
        let [(x_min, x_max), (y_min, y_max)] = self.ends();
        let can_move = match self.direction {
            Direction::Up => y_max > x_min,
            Direction::Down => y_min < x_max,
            Direction::Both => true,
        };
        can_move && (x_min < x_max || y_min < y_max)
    }
}

#[inline(always)]
fn rise(x: f64, y: f64, counted_bits: u64) -> f64 {
    let difference = f64::from_bits((y - x).to_bits() & counted_bits);
    if difference > 0.0 { difference } else { 0.0 }
}

/// The sorted ranks that one resample takes from the nominal set, and from the perturbed one.
pub(crate) type Resample = [Vec<u32>; 2];

pub(crate) struct Bootstrap {
    options: Options,
    /// Whether to keep the resamples. If not, they are drawn again for each group.
    keeps: bool,
    /// Empty until they are first needed.
    kept: Arc<[Resample]>,
    kin: Kin,
}

impl Bootstrap {
    /// It may use `spare` memory to save time, or that of its family.
    pub fn new(options: &Options, spare: Bytes, kin: Kin) -> Self {
        let size = Self::resample_memory(options) * options.bootstrap;
        Self { options: options.clone(), keeps: size <= spare || kin.takes_resamples(size), kept: Arc::default(), kin }
    }

    fn resample_memory(options: &Options) -> Bytes {
        Bytes(size_of::<u32>() as u64) * options.samples * options.scale.saturating_add(1) + Bytes(128)
    }

    /// The memory for `pairs` at a time: what follows the ensemble, and what follows the number of resamples.
    pub fn memory(options: &Options, pairs: usize) -> (Bytes, Bytes) {
        if options.bootstrap < 2 {
            return (Bytes(0), Bytes(0));
        }
        let (resample, threads) = (Self::resample_memory(options), rayon::current_num_threads());
        let side_by_side = pairs.min(threads * GROUP).next_multiple_of(if pairs > 1 { GROUP } else { 1 }) as u64;
        let ensemble = resample * 2 * (side_by_side + threads as u64);
        (ensemble, Bytes(size_of::<f64>() as u64) * (side_by_side + threads as u64) * options.bootstrap)
    }

    fn draw(&self, number: u64) -> Resample {
        let place = Stream::bootstrap(self.options.seed).at(number);
        let sizes = [(0, self.options.samples), (1, self.options.samples * self.options.scale)];
        sizes.map(|(side, size)| {
            // Small counts keep the random accesses in the cache. The odds against one of 256 have 500 digits.
            let mut counts = vec![0u8; size as usize];
            for index in 0..size {
                let bits = place.bits(Trajectory::new(index, side));
                counts[((u128::from(bits) * u128::from(size)) >> 64) as usize] += 1;
            }
            // Mark where the run of each rank ends, then add up the marks: no branch depends on a count.
            let mut ranks = vec![0u32; size as usize + 1];
            counts.iter().fold(0, |start, &count| {
                ranks[start + count as usize] += 1;
                start + count as usize
            });
            ranks.pop();
            ranks.iter_mut().fold(0, |rank, mark| {
                *mark += rank;
                *mark
            });
            ranks
        })
    }

    /// The distance of each pair, with its confidence interval.
    pub fn measure(&mut self, pairs: &[Pair<'_>]) -> Result<Vec<Ci>, EvalError> {
        let mut intervals: Vec<_> =
            pairs.par_iter().with_min_len(self.pairs_for_a_thread()).map(|pair| Ci::exact(pair.distance())).collect();
        let resamples = self.options.bootstrap;
        let (targets, varying): (Vec<_>, Vec<_>) =
            intervals.iter_mut().zip(pairs).filter(|(_, pair)| resamples >= 2 && pair.varies()).unzip();
        if self.keeps && self.kept.is_empty() && !varying.is_empty() {
            let draw = || (0..resamples).into_par_iter().map(|number| self.draw(number)).collect::<Vec<_>>().into();
            self.kept = self.kin.resamples(&self.options, Self::resample_memory(&self.options) * resamples, draw);
        }
        let errors = varying.par_chunks(GROUP).flat_map_iter(|group| match group {
            [_] => self.standard_errors::<1>(group),
            _ => self.standard_errors::<GROUP>(group),
        });
        for (interval, error) in targets.into_iter().zip(errors.collect::<Vec<_>>()) {
            let half_width = if self.options.z > 0.0 { self.options.z * error } else { 0.0 };
            (interval.low, interval.high) = ((interval.value - half_width).max(0.0), interval.value + half_width);
        }
        self.options.monitor.check().and(Ok(intervals))
    }

    fn pairs_for_a_thread(&self) -> usize {
        (1u64 << 15).div_ceil(self.options.samples * self.options.scale) as usize
    }

    fn standard_errors<const LANES: usize>(&self, group: &[Pair<'_>]) -> Vec<f64> {
        let factors: [f64; LANES] = std::array::from_fn(|lane| group.get(lane).map_or(0.0, Pair::factor));
        let bits: [u64; LANES] = std::array::from_fn(|lane| group.get(lane).map_or(0, Pair::counted_bits));
        let nominal = side_by_side(group.iter().map(|pair| pair.nominal), &factors);
        let perturbed = side_by_side(group.iter().map(|pair| pair.perturbed), &factors);

        let totals = |resamples: &[Resample]| dispatch!(self.options.tuning.vectors.0, _ => total_rises(&nominal, &perturbed, bits, resamples));
        let totals: Vec<_> = if self.keeps {
            let share = self.kept.len().div_ceil(rayon::current_num_threads()).max(self.pairs_for_a_thread());
            self.kept.par_chunks(share).flat_map_iter(totals).collect()
        } else {
            let cancellation = &self.options.monitor.cancellation;
            let total =
                |number| if cancellation.is_cancelled() { vec![[0.0; LANES]] } else { totals(&[self.draw(number)]) };
            (0..self.options.bootstrap).into_par_iter().flat_map_iter(total).collect()
        };
        let error = |(lane, factor): (usize, &f64)| {
            let (_, deviation) = mean_and_deviation(&totals.iter().map(|total| total[lane]).collect::<Vec<_>>());
            deviation / perturbed.len() as f64 / factor.abs()
        };
        factors[..group.len()].iter().enumerate().map(error).collect()
    }
}

/// The values of each rank, one from each of `sets`, times its factor. Spare lanes repeat the first sets.
fn side_by_side<'a, const LANES: usize>(
    sets: impl Iterator<Item = &'a [f64]> + Clone,
    factors: &[f64; LANES],
) -> Vec<[f64; LANES]> {
    let mut sets = sets.cycle();
    let sets: [&[f64]; LANES] = std::array::from_fn(|_| sets.next().unwrap_or_default());
    let mut ranks = Vec::with_capacity(sets[0].len());
    for rank in 0..sets[0].len() {
        let mut values = *factors;
        values.iter_mut().zip(sets).for_each(|(value, set)| *value *= set[rank]);
        ranks.push(values);
    }
    ranks
}

/// The sum of the rises in each of `resamples`, for each lane on its own.
#[inline(always)]
fn total_rises<const LANES: usize>(
    nominal: &[[f64; LANES]],
    perturbed: &[[f64; LANES]],
    counted_bits: [u64; LANES],
    resamples: &[Resample],
) -> Vec<[f64; LANES]> {
    // Every resample reads about the same values at the same place, so all take their turn while those are in the cache.
    const TILE: usize = 2048;
    let scale = perturbed.len() / nominal.len();
    let mut totals = vec![[0.0; LANES]; resamples.len()];
    for start in (0..nominal.len()).step_by(TILE.div_ceil(scale)) {
        let end = nominal.len().min(start + TILE.div_ceil(scale));
        for (total, [x_ranks, y_ranks]) in totals.iter_mut().zip(resamples) {
            for (&x_rank, y_ranks) in x_ranks[start..end].iter().zip(y_ranks[start * scale..].chunks_exact(scale)) {
                let (x, mut sum) = (&nominal[x_rank as usize], [0.0; LANES]);
                for &y_rank in y_ranks {
                    let y = &perturbed[y_rank as usize];
                    for lane in 0..LANES {
                        sum[lane] += rise(x[lane], y[lane], counted_bits[lane]);
                    }
                }
                for lane in 0..LANES {
                    total[lane] += sum[lane];
                }
            }
        }
    }
    totals
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bootstrap(samples: u64, scale: u64) -> Bootstrap {
        Bootstrap::new(&Options { samples, scale, ..Options::default() }, Bytes(1 << 20), Kin::default())
    }

    #[test]
    fn a_resample_is_sorted_and_leaves_out_a_share_of_one_in_e() {
        let resample = bootstrap(20_000, 3).draw(7);
        for (mut ranks, size) in resample.into_iter().zip([20_000, 60_000]) {
            assert!(ranks.len() == size && ranks.is_sorted() && (ranks[size - 1] as usize) < size);
            ranks.dedup();
            assert!((ranks.len() as f64 / size as f64 - 0.6321).abs() < 0.01);
        }
    }

    #[test]
    fn an_interval_is_that_of_the_definition_alone_or_in_a_group() {
        let nominal = [-3.0, 0.5, 1.0, 4.0];
        let perturbed = [-5.0, -1.0, 0.0, 0.25, 2.0, 3.0, 3.5, 9.0];
        let mut bootstrap = bootstrap(4, 2);
        let pairs = Direction::ALL.map(|direction| Pair { direction, nominal: &nominal, perturbed: &perturbed });
        let together = bootstrap.measure(&pairs).unwrap();
        assert_eq!([0, 1, 2].map(|index| together[index].value), [10.0 / 8.0, 3.25 / 8.0, 13.25 / 8.0]);

        let measures: [fn(f64) -> f64; 3] = [|rise| rise.max(0.0), |rise| (-rise).max(0.0), f64::abs];
        for ((pair, interval), measure) in pairs.iter().zip(together).zip(measures) {
            assert_eq!(
                Bootstrap::new(&bootstrap.options, Bytes(0), Kin::default()).measure(&[*pair]).unwrap(),
                [interval]
            );
            let distance = |[x, y]: Resample| {
                (0..8).map(|j| measure(perturbed[y[j] as usize] - nominal[x[j / 2] as usize])).sum::<f64>() / 8.0
            };
            let (_, error) =
                mean_and_deviation(&(0..50).map(|number| distance(bootstrap.draw(number))).collect::<Vec<_>>());
            assert!((interval.high - (interval.value + 1.96 * error)).abs() < 1e-12);
        }
    }
}
