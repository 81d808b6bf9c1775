//! Hash indexes for the large maps that a program searches often.
//!
//! A map is a sorted array, and most steps of a binary search in a large one miss the processor's cache. An index changes
//! neither the result of a search nor its charge.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::value::Value;

/// A map with fewer entries gets no index.
const FEWEST_ENTRIES: usize = 32;
/// A map is indexed once it has had one search for this many entries. By then the searches have cost about as much as the
/// index will.
const ENTRIES_FOR_A_SEARCH: usize = 16;
/// Longer keys are left out of an index, since nothing is charged for hashing them.
const LONGEST_KEY: usize = 256;

/// The maps that may get an index, by the address of their entries.
#[derive(Default)]
pub struct Tables {
    by_address: HashMap<usize, Table>,
    hasher: RandomState,
}

struct Table {
    /// Holding the map keeps it from changing, and its address from being reused.
    map: Value,
    searches: usize,
    /// The position of each entry, by the hash of its key.
    index: Option<HashTable<u32>>,
}

impl Tables {
    /// Lets `value` have an index, if it is a large map. From now on it is shared, so that `union` cannot change it in
    /// place: add only a value that lives to the end in any case.
    pub fn add(&mut self, value: &Value) {
        if matches!(value, Value::Map(..)) && value.pairs().len() >= FEWEST_ENTRIES {
            self.by_address.entry(address(value)).or_insert_with(|| Table {
                map: value.clone(),
                searches: 0,
                index: None,
            });
        }
    }

    /// The same as [`Value::get`].
    pub fn get<'v>(&mut self, map: &'v Value, key: &Value) -> Option<&'v Value> {
        let pairs = map.pairs();
        if pairs.len() >= FEWEST_ENTRIES
            && let Some(text) = indexed_text(key)
            && let Some(table) = self.by_address.get_mut(&address(map))
            && let Some(index) = table.index_for_search(&self.hasher)
        {
            let position =
                index.find(self.hasher.hash_one(text), |&position| pairs[position as usize][0].text() == text);
            return position.map(|&position| &pairs[position as usize][1]);
        }
        map.get(key)
    }
}

impl Table {
    /// Counts a search, and returns the index if there have been enough to pay for one.
    fn index_for_search(&mut self, hasher: &RandomState) -> Option<&HashTable<u32>> {
        let pairs = self.map.pairs();
        self.searches += 1;
        if self.searches < pairs.len() / ENTRIES_FOR_A_SEARCH {
            return None;
        }
        Some(self.index.get_or_insert_with(|| {
            let hash = |&position: &u32| hasher.hash_one(pairs[position as usize][0].text());
            let mut index = HashTable::with_capacity(pairs.len());
            for ([key, _], position) in pairs.iter().zip(0..) {
                if indexed_text(key).is_some() {
                    index.insert_unique(hash(&position), position, hash);
                }
            }
            index
        }))
    }
}

fn address(map: &Value) -> usize {
    map.items().as_ptr().addr()
}

/// The text of `key`, if an index would hold it.
fn indexed_text(key: &Value) -> Option<&str> {
    match key {
        Value::Str(text) if text.len() <= LONGEST_KEY => Some(text),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sorting::sort_pairs;

    #[test]
    fn an_index_finds_what_a_binary_search_finds() {
        // The keys run from the empty string to well past the longest that is indexed, and the map has every other one.
        let key = |length: usize| Value::Str("k".repeat(length).into());
        for count in [0, FEWEST_ENTRIES - 1, FEWEST_ENTRIES, LONGEST_KEY] {
            let mut pairs = Vec::from_iter((0..count).map(|index| [key(2 * index), Value::Int(index as i64)]));
            sort_pairs(&mut pairs);
            let map = Value::Map(1, pairs.into_flattened().into());
            let mut tables = Tables::default();
            tables.add(&map);
            for key in (0..2 * count + 2).cycle().take(4 * count + 4).map(key) {
                assert_eq!(tables.get(&map, &key).map(Value::int), map.get(&key).map(Value::int));
            }
            let is_indexed = tables.by_address.get(&address(&map)).is_some_and(|table| table.index.is_some());
            assert_eq!(is_indexed, count >= FEWEST_ENTRIES);
        }
    }
}
