//! Sorts penalties, which takes longer than it does to simulate a small model.
//!
//! Most sample sets are spread fairly evenly between their ends. So each value is given its place on a fine scale from the
//! least to the greatest, two passes of a radix sort order the places, and few values are left that share one. A set that
//! is crowded into a small part of its range leaves more, and those go to the standard sort. A set of few
//! distinct values is sorted by counting each.

use rayon::prelude::*;

use crate::stats::extremes;
use crate::stats::summary::{key, to_keys};

/// Fewer values than this are sorted sooner than another thread could take them over.
const WORTH_A_THREAD: usize = 1 << 13;

/// For fewer, the counters cost more than they save. For more, the passes miss the cache.
const RADIX_SIZES: std::ops::RangeInclusive<usize> = 400..=1 << 19;

const MOST_DIGIT_BITS: u32 = 11;

/// Sorts each stretch of `len` finite values.
pub(crate) fn sort_columns(values: &mut [f64], len: usize) {
    let threads_for_each = rayon::current_num_threads() / (values.len() / len).max(1);
    let columns = values.par_chunks_mut(len).with_min_len(WORTH_A_THREAD.div_ceil(len));
    columns.for_each_init(Vec::new, |spare, column| {
        let is_sorted = len >= *RADIX_SIZES.start() && has_many_ties(column) && counting_sort(column).is_some()
            || RADIX_SIZES.contains(&len) && radix_sort(column, spare).is_some();
        if !is_sorted {
            standard_sort(column, threads_for_each);
        }
    });
}

/// A guess from a few of the values.
fn has_many_ties(values: &[f64]) -> bool {
    let sample: [f64; 12] = std::array::from_fn(|index| values[index * values.len() / 12]);
    (1..sample.len()).any(|index| sample[..index].contains(&sample[index]))
}

/// Leaves the values as they are if too many of them are distinct.
fn counting_sort(values: &mut [f64]) -> Option<()> {
    const SLOT_BITS: u32 = 10;
    const SLOTS: usize = 1 << SLOT_BITS;
    // The bits of a NaN, which no value has.
    const EMPTY: u64 = u64::MAX;

    // 1. Count each value in a hash table with linear probing, which stays mostly empty.
    let mut held = [EMPTY; SLOTS];
    let mut counts = [0u32; SLOTS];
    let mut taken = Vec::new();
    for bits in values.iter().map(|value| value.to_bits()) {
        let mut slot = ((bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - SLOT_BITS)) as usize;
        while held[slot] != bits {
            if held[slot] != EMPTY {
                slot = (slot + 1) % SLOTS;
            } else if taken.len() < SLOTS / 4 {
                held[slot] = bits;
                taken.push(slot);
            } else {
                return None;
            }
        }
        counts[slot] += 1;
    }

    // 2. Write out each value as often as it was counted.
    taken.sort_unstable_by_key(|&slot| key(held[slot] as i64));
    let mut rest = values;
    for slot in taken {
        rest.split_off_mut(..counts[slot] as usize)?.fill(f64::from_bits(held[slot]));
    }
    Some(())
}

/// Leaves the values as they are if their range is too wide or too narrow for a scale.
fn radix_sort(values: &mut [f64], spare: &mut Vec<f64>) -> Option<()> {
    let (min, max) = extremes(values);
    // About 64 places for each value.
    let bits = (values.len().ilog2() / 2 + 4).min(MOST_DIGIT_BITS);
    let scale = f64::from((1u32 << (2 * bits)) - 1) / (max - min);
    if !scale.is_normal() {
        return None;
    }
    // Every step is monotone. Adding 2^52 leaves the nearest whole number in the low bits.
    let place = |value: f64| ((value - min) * scale + (1u64 << 52) as f64).to_bits() as usize;
    let digits = |value: f64| {
        [place(value), place(value) >> bits].map(|digit| digit & ((1 << bits) - 1) & ((1 << MOST_DIGIT_BITS) - 1))
    };

    let mut next = [[0u32; 1 << MOST_DIGIT_BITS]; 2];
    for &value in &*values {
        let [low, high] = digits(value);
        next[0][low] += 1;
        next[1][high] += 1;
    }
    for counts in &mut next {
        counts[..1 << bits].iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    }
    spare.resize(values.len(), 0.0);
    let mut scatter = |digit: usize, from: &[f64], to: &mut [f64]| {
        for &value in from {
            let next = &mut next[digit][digits(value)[digit]];
            to[*next as usize] = value;
            *next += 1;
        }
    };
    scatter(0, values, spare);
    scatter(1, spare, values);

    let mut index = 1;
    while index < values.len() {
        if key(values[index - 1].to_bits() as i64) > key(values[index].to_bits() as i64) {
            let shares_place = |value: &&f64| place(**value) == place(values[index]);
            let first = index - values[..index].iter().rev().take_while(shares_place).count();
            index += values[index..].iter().take_while(shares_place).count();
            standard_sort(&mut values[first..index], 1);
        }
        index += 1;
    }
    Some(())
}

fn standard_sort(values: &mut [f64], threads: usize) {
    fn sort_keys(keys: &mut [i64], threads: usize) {
        if threads < 2 || keys.len() < 4 * WORTH_A_THREAD {
            return keys.sort_unstable();
        }
        let (lower, _, upper) = keys.select_nth_unstable(keys.len() / 2);
        rayon::join(|| sort_keys(lower, threads / 2), || sort_keys(upper, threads / 2));
    }
    let keys = to_keys(values);
    sort_keys(keys, threads);
    keys.iter_mut().for_each(|int| *int = key(*int));
}

#[cfg(test)]
mod tests {
    use super::sort_columns;
    use crate::semantics::random::{Stream, Trajectory};

    #[test]
    fn any_distribution_comes_out_in_the_standard_order() {
        let shapes: [fn(f64) -> f64; 11] = [
            |u| if u < 0.8 { 0.0 } else { (u * 1280.0).floor() },
            |u| if u < 0.8 { 0.0 } else { (u * 1275.0).floor() },
            |u| u - 0.5,
            |u| (u * 5.0).floor(),
            |u| (u - 0.9).max(0.0),
            |u| 1.0 / (u * u * u + 1e-30),
            |u| if u < 0.5 { 0.0 } else { -0.0 },
            |u| if u < 0.02 { 0f64.copysign(u - 0.01) } else { u - 0.5 },
            |u| (2.0 * u - 1.0) * f64::MAX,
            |u| u * 1e-320,
            |u| 1e15 + u,
        ];
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        for (shape, number) in shapes.into_iter().zip(0..) {
            for len in [1, 399, 400, 10_000, 70_001] {
                let draw = |index| shape(Stream::nominal(len as u64).at(number).uniform(Trajectory::new(index, 0)));
                let mut values: Vec<_> = (0..2 * len as u64).map(draw).collect();
                let mut expected = values.clone();
                expected.chunks_mut(len).for_each(|column| column.sort_unstable_by(f64::total_cmp));
                pool.install(|| sort_columns(&mut values, len));
                assert!(values.iter().zip(&expected).all(|(a, b)| a.to_bits() == b.to_bits()), "shape {number}, {len}");
            }
        }
    }
}
