//! The published method: the distance between two sorted sample sets, and its standard error over resamples.
//!
//! A resample of sorted values is a sorted list of ranks, so it needs no second sort, and it does not depend on the
//! values. One analysis therefore draws its resamples once, and uses them for every atom and step. Each interval keeps
//! the distribution that the definition gives it, and eight of them can be computed side by side in a vector, where one
//! alone would need a gather for every value.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use staunch_core::limits::{Bytes, Cancellation};

use super::Ci;
use super::lanes::exact_mean;
use super::summary::{mean_and_deviation, safe_scale};
use crate::ir::Direction;
use crate::semantics::random::{Stream, Trajectory};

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
        let factor = self.factor();
        let bits = self.counted_bits();
        exact_mean(self.nominal, self.perturbed, move |x, y| rise(x * factor, y * factor, bits)) / factor.abs()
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

/// All that the resamples depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Resampling {
    pub seed: u64,
    /// The size of the nominal set.
    pub samples: u64,
    /// How many times larger the perturbed set is.
    pub scale: u64,
    /// With none, there are no intervals.
    pub resamples: u64,
}

impl Resampling {
    fn memory_of_one(&self) -> Bytes {
        Bytes(size_of::<u32>() as u64) * self.samples * self.scale.saturating_add(1) + Bytes(128)
    }

    /// The memory of the result of [`Self::draw_all`].
    pub fn memory_of_all(&self) -> Bytes {
        self.memory_of_one() * self.resamples
    }

    /// The memory for `pairs` at a time: what follows the ensemble, and what follows the number of resamples.
    pub fn working_memory(&self, pairs: usize) -> (Bytes, Bytes) {
        if self.resamples < 2 {
            return (Bytes(0), Bytes(0));
        }
        let threads = rayon::current_num_threads();
        let side_by_side = pairs.min(threads * GROUP).next_multiple_of(if pairs > 1 { GROUP } else { 1 });
        let in_use = (side_by_side + threads) as u64;
        (self.memory_of_one() * 2 * in_use, Bytes(size_of::<f64>() as u64) * in_use * self.resamples)
    }

    pub fn draw_all(&self) -> Arc<[Resample]> {
        (0..self.resamples).into_par_iter().map(|number| self.draw(number)).collect::<Vec<_>>().into()
    }

    fn draw(&self, number: u64) -> Resample {
        let place = Stream::bootstrap(self.seed).at(number);
        let sizes = [(0, self.samples), (1, self.samples * self.scale)];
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
}

/// Measures distances by the published method.
pub(crate) struct Bootstrap<'a> {
    pub resampling: Resampling,
    /// The half-width of an interval, in standard errors.
    pub z: f64,
    pub vectors: Level,
    /// Once this is set, the intervals are of no use.
    pub cancellation: &'a Cancellation,
}

impl Bootstrap<'_> {
    /// The distance of each pair, with its confidence interval.
    ///
    /// If some pair needs resampling, `drawn` is asked for all the resamples. Without them, they are drawn again for each
    /// group of pairs, which takes little memory.
    pub fn measure(&self, pairs: &[Pair<'_>], drawn: impl FnOnce() -> Option<Arc<[Resample]>>) -> Vec<Ci> {
        let mut intervals: Vec<_> =
            pairs.par_iter().with_min_len(self.pairs_for_a_thread()).map(|pair| Ci::exact(pair.distance())).collect();
        let has_intervals = self.resampling.resamples >= 2;
        let (targets, varying): (Vec<_>, Vec<_>) =
            intervals.iter_mut().zip(pairs).filter(|(_, pair)| has_intervals && pair.varies()).unzip();
        let drawn = if varying.is_empty() { None } else { drawn() };
        let errors = varying.par_chunks(GROUP).flat_map_iter(|group| match group {
            [_] => self.standard_errors::<1>(group, drawn.as_deref()),
            _ => self.standard_errors::<GROUP>(group, drawn.as_deref()),
        });
        for (interval, error) in targets.into_iter().zip(errors.collect::<Vec<_>>()) {
            let half_width = if self.z > 0.0 { self.z * error } else { 0.0 };
            interval.low = (interval.value - half_width).max(0.0);
            interval.high = interval.value + half_width;
        }
        intervals
    }

    fn pairs_for_a_thread(&self) -> usize {
        (1u64 << 15).div_ceil(self.resampling.samples * self.resampling.scale) as usize
    }

    fn standard_errors<const LANES: usize>(&self, group: &[Pair<'_>], drawn: Option<&[Resample]>) -> Vec<f64> {
        let factors: [f64; LANES] = std::array::from_fn(|lane| group.get(lane).map_or(0.0, Pair::factor));
        let bits: [u64; LANES] = std::array::from_fn(|lane| group.get(lane).map_or(0, Pair::counted_bits));
        let nominal = side_by_side(group.iter().map(|pair| pair.nominal), &factors);
        let perturbed = side_by_side(group.iter().map(|pair| pair.perturbed), &factors);

        let totals =
            |resamples: &[Resample]| dispatch!(self.vectors, _ => total_rises(&nominal, &perturbed, bits, resamples));
        let totals: Vec<_> = if let Some(drawn) = drawn {
            let share = drawn.len().div_ceil(rayon::current_num_threads()).max(self.pairs_for_a_thread());
            drawn.par_chunks(share).flat_map_iter(totals).collect()
        } else {
            let total = |number| {
                if self.cancellation.is_cancelled() {
                    vec![[0.0; LANES]]
                } else {
                    totals(&[self.resampling.draw(number)])
                }
            };
            (0..self.resampling.resamples).into_par_iter().flat_map_iter(total).collect()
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
                let x = &nominal[x_rank as usize];
                let mut sum = [0.0; LANES];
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

    fn resampling(samples: u64, scale: u64) -> Resampling {
        Resampling { seed: 0, samples, scale, resamples: 50 }
    }

    #[test]
    fn a_resample_is_sorted_and_leaves_out_a_share_of_one_in_e() {
        let resample = resampling(20_000, 3).draw(7);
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
        let resampling = resampling(4, 2);
        let bootstrap =
            Bootstrap { resampling, z: 1.96, vectors: Level::new(), cancellation: &Cancellation::default() };
        let pairs = Direction::ALL.map(|direction| Pair { direction, nominal: &nominal, perturbed: &perturbed });
        let together = bootstrap.measure(&pairs, || Some(resampling.draw_all()));
        assert_eq!([0, 1, 2].map(|index| together[index].value), [10.0 / 8.0, 3.25 / 8.0, 13.25 / 8.0]);

        let measures: [fn(f64) -> f64; 3] = [|rise| rise.max(0.0), |rise| (-rise).max(0.0), f64::abs];
        for ((pair, interval), measure) in pairs.iter().zip(together).zip(measures) {
            assert_eq!(bootstrap.measure(&[*pair], || None), [interval]);
            let distance = |[x, y]: Resample| {
                (0..8).map(|j| measure(perturbed[y[j] as usize] - nominal[x[j / 2] as usize])).sum::<f64>() / 8.0
            };
            let (_, error) =
                mean_and_deviation(&(0..50).map(|number| distance(resampling.draw(number))).collect::<Vec<_>>());
            assert!((interval.high - (interval.value + 1.96 * error)).abs() < 1e-12);
        }
    }
}
