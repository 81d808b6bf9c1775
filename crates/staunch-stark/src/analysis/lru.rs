//! A map of bounded size for several threads, which drops roughly what was least recently used.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use staunch_core::limits::Bytes;

/// What an entry takes beside its value.
const OVERHEAD: Bytes = Bytes(256);

/// Keeps what was used lately. When the newer half is full, the older half goes.
///
/// No thread ever waits for a value that another is computing: a waiting worker of `rayon` takes on other jobs, and so
/// could come to wait for itself.
pub(super) struct Lru<K, T> {
    half: Bytes,
    halves: Mutex<Halves<K, T>>,
}

struct Halves<K, T> {
    newer: HashMap<K, (T, Bytes)>,
    older: HashMap<K, (T, Bytes)>,
    /// The size of the newer.
    size: Bytes,
}

impl<K: Eq + Hash, T: Clone> Lru<K, T> {
    pub fn new(capacity: Bytes) -> Self {
        let halves = Halves { newer: HashMap::default(), older: HashMap::default(), size: Bytes(0) };
        Self { half: Bytes(capacity.0 / 2), halves: Mutex::new(halves) }
    }

    fn halves(&self) -> MutexGuard<'_, Halves<K, T>> {
        self.halves.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether it would keep a value of this `size`.
    pub fn takes(&self, size: Bytes) -> bool {
        size + OVERHEAD <= self.half
    }

    pub fn get(&self, key: &K) -> Option<T> {
        let mut halves = self.halves();
        if let Some((value, _)) = halves.newer.get(key) {
            return Some(value.clone());
        }
        let (key, (value, size)) = halves.older.remove_entry(key)?;
        halves.insert(key, value.clone(), size, self.half);
        Some(value)
    }

    /// Keeps `value()`, unless it is too large.
    pub fn put(&self, key: K, size: Bytes, value: impl FnOnce() -> T) {
        if self.takes(size) {
            let value = value();
            self.halves().insert(key, value, size + OVERHEAD, self.half);
        }
    }
}

impl<K: Eq + Hash, T> Halves<K, T> {
    fn insert(&mut self, key: K, value: T, size: Bytes, half: Bytes) {
        if self.size + size > half {
            self.older = std::mem::take(&mut self.newer);
            self.size = Bytes(0);
        }
        self.size = self.size + size;
        self.newer.insert(key, (value, size));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_use_stays_and_the_rest_makes_room() {
        let lru = Lru::new(Bytes(8_000));
        for number in 0..100 {
            lru.put(number, Bytes(1_000), || number);
            assert_eq!(lru.get(&0), Some(0));
        }
        assert_eq!([1, 90, 99].map(|number| lru.get(&number)), [None, None, Some(99)]);
        lru.put(100, Bytes(4_000), || unreachable!("it is too large"));
    }
}
