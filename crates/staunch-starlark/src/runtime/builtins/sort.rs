//! `sorted`.
//!
//! Most keys are ints, floats or strings, or tuples or lists of those. They are sorted one 64-bit word at a time, as in
//! a radix sort from the most significant digit. Each key gives a word that orders as the start of the key does, and
//! the standard sort orders the words. Keys whose words tie are sorted again by their next words.
//!
//! Any other keys go to a merge sort, because comparing them can fail, and the standard sort cannot stop at a failure.

use std::cmp::Ordering;
use std::ops::Range;

use crate::runtime::buffer::Buffer;
use crate::runtime::value::{List, View};
use crate::{Arguments, Callable, Iterable, Result, Thread, Value, meter};

/// The bytes of a string that go into a word. The last byte says how many there are, or that more follow.
const BYTES_IN_A_WORD: usize = 7;

/// A word of a key, and the position of its element.
type Item = (u64, u32);

/// A range of items that is still to be sorted. Their keys are equal before `at`.
struct Run {
    items: Range<usize>,
    at: KeyOffset,
}

/// Where in a key the next word comes from.
#[derive(Clone, Copy, Default)]
struct KeyOffset {
    /// The element of a key that is a sequence.
    element: usize,
    /// The byte of a string.
    offset: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Int,
    Float,
    String,
}

pub(super) fn sorted(thread: &mut Thread, arguments: &Arguments<'_>) -> Result<Value> {
    let (Iterable(iterable), key, reverse): (_, _, Option<bool>) = arguments.named(["iterable", "key", "reverse"])?;
    let mut elements = iterable.collect()?;
    let keys = Option::map(key, |Callable(key)| {
        // As in any loop over it, a key function may not change it.
        let _lock = iterable.iterate()?;
        Buffer::try_from_iter(elements.iter().map(|element| thread.call(key, std::slice::from_ref(element))))
    });
    let keys = keys.transpose()?;
    let order = Sorter { keys: keys.as_ref().unwrap_or(&elements), is_reversed: reverse == Some(true) }.order()?;
    Buffer::from_exact(order.iter().map(|&(_, position)| elements[position as usize].take())).map(Value::from)
}

struct Sorter<'a> {
    keys: &'a [Value],
    is_reversed: bool,
}

impl Sorter<'_> {
    fn order(&self) -> Result<Buffer<Item>> {
        let mut items = Buffer::from_exact((0..self.keys.len() as u32).map(|position| (0, position)))?;
        let kind = self.keys.first().and_then(Value::kind);
        let are_sequences = self.keys.first().is_some_and(|key| matches!(key.view(), View::Tuple(_) | View::List(_)))
            && self.keys.iter().all(|key| key.kind() == kind);
        let mut runs = Buffer::new();
        runs.push(Run { items: 0..items.len(), at: KeyOffset::default() })?;
        while let Some(Run { items: range, at }) = runs.pop() {
            let run = &mut items[range.clone()];

            // 1. Give each item its next word. If the keys are of mixed or other types there, compare them in full.
            let Some(class) = self.fill(run, at, are_sequences) else {
                self.merge_sort(run)?;
                continue;
            };

            // 2. Sort by the words. The position breaks ties, which keeps the sort stable.
            meter::charge(run.len() * (1 + run.len().ilog2() as usize / 2))?;
            run.sort_unstable_by_key(|&(word, position)| u128::from(word) << 64 | u128::from(position));

            // 3. Queue each group of ties, to be sorted by more of the same string or else by the next element.
            let mut start = range.start;
            for ties in run.chunk_by(|left, right| left.0 == right.0) {
                let items = start..start + ties.len();
                start = items.end;
                let goes_on = class == Class::String && usize::from(self.oriented(ties[0].0) as u8) > BYTES_IN_A_WORD;
                match (ties.len(), goes_on, are_sequences) {
                    (2.., true, _) => {
                        runs.push(Run { items, at: KeyOffset { offset: at.offset + BYTES_IN_A_WORD, ..at } })?
                    }
                    (2.., _, true) => runs.push(Run { items, at: KeyOffset { element: at.element + 1, offset: 0 } })?,
                    _ => {}
                }
            }
        }
        Ok(items)
    }

    fn oriented(&self, word: u64) -> u64 {
        if self.is_reversed { !word } else { word }
    }

    /// Gives each item the word of its key at `at`. Returns `None` if a key has no word there, or the types differ.
    fn fill(&self, run: &mut [Item], at: KeyOffset, are_sequences: bool) -> Option<Class> {
        let mut common = None;
        for (word, position) in run {
            let key = &self.keys[*position as usize];
            let (class, bits) = match (are_sequences, key.cast::<List>()) {
                (false, _) => word_of(key, at.offset)?,
                (true, Some(list)) => word_of(list.read().get(at.element)?, at.offset)?,
                (true, None) => word_of(key.as_tuple()?.get(at.element)?, at.offset)?,
            };
            *word = (*common.get_or_insert(class) == class).then(|| self.oriented(bits))?;
        }
        common
    }

    fn merge_sort(&self, items: &mut [Item]) -> Result<()> {
        let goes_first = |later: Item, earlier: Item| {
            meter::charge(1)?;
            let later = &self.keys[later.1 as usize];
            let earlier = &self.keys[earlier.1 as usize];
            let order = if self.is_reversed { earlier.compare(later) } else { later.compare(earlier) };
            order.map(|order| order == Some(Ordering::Less))
        };
        let mut spare = Buffer::new();
        let mut width = 1;
        while width < items.len() {
            for pair in items.chunks_mut(2 * width).filter(|pair| pair.len() > width) {
                if !goes_first(pair[width], pair[width - 1])? {
                    continue;
                }
                spare.truncate(0);
                spare.extend(pair[..width].iter().copied())?;
                let mut right = width;
                for (left, &item) in spare.iter().enumerate() {
                    while right < pair.len() && goes_first(pair[right], item)? {
                        pair[left + right - width] = pair[right];
                        right += 1;
                    }
                    pair[left + right - width] = item;
                }
            }
            width *= 2;
        }
        Ok(())
    }
}

/// A word whose unsigned order is the order of `key` among keys of its class. For a string it covers the bytes from
/// `offset`.
#[inline]
fn word_of(key: &Value, offset: usize) -> Option<(Class, u64)> {
    const SIGN: u64 = 1 << 63;
    Some(match key.view() {
        View::Int(int) => (Class::Int, int as u64 ^ SIGN),
        View::Float(float) if float.is_nan() => (Class::Float, u64::MAX),
        View::Float(float) if float >= 0.0 => (Class::Float, float.to_bits() | SIGN),
        View::Float(float) => (Class::Float, !float.to_bits()),
        View::Str(bytes) => {
            let rest = &bytes[offset..];
            let word = rest
                .iter()
                .take(BYTES_IN_A_WORD)
                .zip((8..64).step_by(8).rev())
                .map(|(&byte, shift)| u64::from(byte) << shift);
            (Class::String, word.sum::<u64>() | rest.len().min(BYTES_IN_A_WORD + 1) as u64)
        }
        _ => return None,
    })
}
