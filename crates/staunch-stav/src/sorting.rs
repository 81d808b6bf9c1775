//! Sorts scalars, and the entries of maps, into their [canonical order](Value::order). Every sort is stable.

use crate::value::Value;

/// Fewer strings than this are sorted by comparing them.
const FEWEST_FOR_RADIX: usize = 64;
/// Strings that still tie after this many rounds of the radix sort are compared.
const RADIX_ROUNDS: u32 = 3;

pub fn sort(items: &mut [Value]) {
    // Equal ints cannot be told apart, so an unstable sort will do.
    if items.iter().all(|item| matches!(item, Value::Int(_))) {
        items.sort_unstable_by_key(Value::int);
    } else {
        sort_by_scalar(items, |item| item);
    }
}

/// Sorts the entries of a map by key.
pub fn sort_pairs(pairs: &mut [[Value; 2]]) {
    sort_by_scalar(pairs, |pair| &pair[0]);
}

/// The scalars in order. Of equal ones, the first stays.
pub fn distinct(items: &[Value]) -> Vec<Value> {
    let mut sorted = items.to_vec();
    sort(&mut sorted);
    sorted.dedup_by(|later, earlier| later.order(earlier).is_eq());
    sorted
}

pub fn sort_by_scalar<T>(items: &mut [T], key: impl Fn(&T) -> &Value + Copy) {
    if items.len() >= FEWEST_FOR_RADIX && items.iter().all(|item| matches!(key(item), Value::Str(_))) {
        radix_sort(items, move |item| key(item).text().as_bytes(), RADIX_ROUNDS);
    } else {
        items.sort_by(|left, right| key(left).order(key(right)));
    }
}

/// Sorts by the eight bytes after the prefix that all the texts share, and then sorts each group that ties. Those bytes
/// compare as one number, so a text is read a few times and not once for each comparison.
fn radix_sort<T>(items: &mut [T], text: impl Fn(&T) -> &[u8] + Copy, rounds: u32) {
    if items.len() < FEWEST_FOR_RADIX || rounds == 0 || items.is_sorted_by(|left, right| text(left) <= text(right)) {
        return items.sort_by(|left, right| text(left).cmp(text(right)));
    }
    let shared = items.iter().map(text).reduce(common_prefix).map_or(0, <[u8]>::len);
    let digit = |item: &T| leading_word(&text(item)[shared..]);
    items.sort_by_cached_key(digit);
    for ties in items.chunk_by_mut(|left, right| digit(left) == digit(right)) {
        radix_sort(ties, text, rounds - 1);
    }
}

fn common_prefix<'t>(left: &'t [u8], right: &'t [u8]) -> &'t [u8] {
    &left[..left.iter().zip(right).take_while(|(left, right)| left == right).count()]
}

/// The first eight bytes as a big-endian number, padded with zeros.
fn leading_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&word) => u64::from_be_bytes(word),
        None => bytes.iter().enumerate().fold(0, |word, (index, &byte)| word | u64::from(byte) << (56 - 8 * index)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_radix_sort_agrees_with_a_stable_comparison_sort() {
        // Texts of these pieces share long prefixes, tie for several rounds, end in NULs and repeat.
        let pieces = ["", "\0", "a", "é", "eight-b.", "more-than-eight-bytes"];
        for (count, length) in [(63, 2), (64, 1), (65, 3), (5000, 3), (20_000, 6)] {
            let text = |seed: usize| String::from_iter((0..length).map(|place| pieces[seed / 6usize.pow(place) % 6]));
            for prefix in ["", "shared/prefix/"] {
                let mut entries =
                    Vec::from_iter((0..count).map(|index| (prefix.to_owned() + &text(index * 7919), index)));
                let mut sorted = Vec::from_iter(entries.iter().map(|(text, index)| (Value::Str(text.into()), *index)));
                sort_by_scalar(&mut sorted, |entry| &entry.0);
                entries.sort();
                assert!(sorted.iter().map(|entry| entry.1).eq(entries.iter().map(|entry| entry.1)), "{count} texts");
            }
        }
    }
}
