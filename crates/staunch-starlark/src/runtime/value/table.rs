//! The hash table of dicts and sets. It keeps the order of insertion, so that no result depends on a hash.

use hashbrown::HashTable;

use super::{Dict, Set};
use crate::runtime::buffer::Buffer;
use crate::runtime::heap::{Guarded, Handle, Mutable, Writing, assert_holds_no_value};
use crate::{Result, Value, meter};

/// A table with at most this many entries has no index, and is searched linearly.
const LARGEST_SCAN: usize = 16;

/// Below this many entries, a full index grows fourfold, so that it is rebuilt less often. A larger one doubles.
const LARGEST_QUADRUPLED: usize = 1 << 11;

#[derive(Default)]
pub(crate) struct Table {
    /// The entries, in order of insertion. In a table with an index, a removed entry stays as a *gap* with an unbound
    /// key. The table is compacted once more than half of its entries are gaps.
    entries: Buffer<Entry>,
    index: Option<Box<Index>>,
    gaps: u32,
    /// The entries before this are gaps, so that taking from the front takes constant time.
    first: u32,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub key: Value,
    pub value: Value,
    hash: u32,
}

impl Entry {
    #[inline(always)]
    fn has_key(&self, key: &Value) -> Result<bool> {
        Ok(self.key.is(key) || self.key.equals(key)?)
    }
}

/// A hash table of positions in `Table::entries`.
struct Index(HashTable<u32>);

/// Repeats a 32-bit hash in both halves of a word, since hashbrown uses both its lowest and its highest bits.
#[inline(always)]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Index {
    #[inline(never)]
    fn of(entries: &[Entry], capacity: usize) -> Result<Box<Self>> {
        meter::afford(capacity * 8)?;
        let mut index = Self(HashTable::with_capacity(capacity));
        meter::allocated(index.footprint());
        for position in (0..entries.len()).filter(|&position| !entries[position].key.is_unbound()) {
            index.add(entries, position);
        }
        Ok(Box::new(index))
    }

    #[inline(never)]
    fn copy(&self) -> Result<Box<Self>> {
        meter::afford(self.0.len() * 8)?;
        let copy = Self(self.0.clone());
        meter::allocated(copy.footprint());
        Ok(Box::new(copy))
    }

    /// The caller has made sure of room, so the memory does not change.
    #[inline(always)]
    fn add(&mut self, entries: &[Entry], position: usize) {
        let hash = |&position: &u32| spread(entries[position as usize].hash);
        self.0.insert_unique(spread(entries[position].hash), position as u32, hash);
    }

    fn footprint(&self) -> usize {
        size_of::<Self>() + self.0.allocation_size()
    }
}

impl Drop for Index {
    #[inline(never)]
    fn drop(&mut self) {
        meter::freed(self.footprint());
    }
}

impl Table {
    pub const fn new() -> Self {
        Self { entries: Buffer::new(), index: None, gaps: 0, first: 0 }
    }

    #[inline(always)]
    pub fn with_capacity(capacity: usize) -> Result<Self> {
        Ok(Self { entries: Buffer::with_capacity(capacity)?, index: None, gaps: 0, first: 0 })
    }

    #[inline(always)]
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        self.entries.reserve(more)
    }

    /// A copy with room for `more` entries.
    pub fn copy(&self, more: usize) -> Result<Self> {
        let mut entries = Buffer::with_capacity(self.len() + more)?;
        match self.gaps {
            0 => entries.extend(self.entries.iter().cloned())?,
            _ => self.iter().try_for_each(|entry| entries.push(entry.clone()))?,
        }
        self.with_entries(entries)
    }

    /// A table with the keys of this one, which has no gaps, and with `values`.
    #[inline(always)]
    pub fn with_values(&self, values: &mut [Value]) -> Result<Self> {
        let entry = |(entry, value): (&Entry, &mut Value)| Entry {
            key: entry.key.clone(),
            value: value.take(),
            hash: entry.hash,
        };
        self.with_entries(Buffer::from_exact(self.entries.iter().zip(values).map(entry))?)
    }

    /// A table of `entries`, which have the keys of this one, and no gaps.
    #[inline(always)]
    fn with_entries(&self, entries: Buffer<Entry>) -> Result<Self> {
        let index = match &self.index {
            _ if entries.len() <= LARGEST_SCAN => None,
            Some(index) if self.gaps == 0 => Some(index.copy()?),
            _ => Some(Index::of(&entries, entries.len())?),
        };
        Ok(Self { entries, index, gaps: 0, first: 0 })
    }

    #[inline(always)]
    pub fn into_handle(self) -> Handle<Dict> {
        Handle::new(Dict { table: Guarded::new(self) })
    }

    #[inline(always)]
    pub fn into_dict(self) -> Value {
        self.into_handle().into()
    }

    pub fn into_set(self) -> Value {
        Handle::new(Set { table: Guarded::new(self) }).into()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.entries.len() - self.gaps as usize
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.entries[self.first as usize..].iter().filter(|entry| !entry.key.is_unbound())
    }

    /// The entries, unless there are gaps among them.
    #[inline(always)]
    pub fn as_slice(&self) -> Option<&[Entry]> {
        (self.gaps == 0).then_some(&self.entries)
    }

    /// Collects what `part` gives for each entry, in order.
    #[inline]
    pub fn map<T>(&self, part: impl Fn(&Entry) -> T) -> Result<Buffer<T>> {
        if self.gaps == 0 {
            return Buffer::from_exact(self.entries.iter().map(part));
        }
        let mut parts = Buffer::with_capacity(self.len())?;
        self.iter().try_for_each(|entry| parts.push(part(entry)))?;
        Ok(parts)
    }

    /// The first position from `start` on that is no gap, or else the end.
    #[inline]
    fn skip_gaps(&self, start: usize) -> usize {
        start + self.entries.iter().skip(start).take_while(|entry| entry.key.is_unbound()).count()
    }

    /// The key at `position`, unless that is a gap.
    #[inline(always)]
    pub fn key_at(&self, position: usize) -> Option<&Value> {
        self.entries.get(position).map(|entry| &entry.key).filter(|key| !key.is_unbound())
    }

    /// The first key from `position` on, and the position after it.
    #[inline]
    pub fn key_from(&self, position: usize) -> Result<Option<(&Value, usize)>> {
        if let Some(key) = self.key_at(position) {
            return Ok(Some((key, position + 1)));
        }
        let start = position.max(self.first as usize);
        let found = self.skip_gaps(start);
        meter::charge(found - start).and(Ok(self.entries.get(found).map(|entry| (&entry.key, found + 1))))
    }

    /// Every value that the table owns, once. The heap's safety rests on this, so both patterns name every field: a new
    /// field does not compile until it is listed as a value or shown to hold none.
    #[inline]
    pub fn owned_values(&self) -> impl Iterator<Item = &Value> {
        let Self { entries, index, gaps, first } = self;
        assert_holds_no_value(index);
        assert_holds_no_value(gaps);
        assert_holds_no_value(first);
        entries.iter().flat_map(|entry| {
            let Entry { key, value, hash } = entry;
            assert_holds_no_value(hash);
            [key, value]
        })
    }

    pub fn footprint(&self) -> usize {
        self.entries.footprint() + self.index.as_ref().map_or(0, |index| index.footprint())
    }

    #[inline(always)]
    fn find(&self, key: &Value, hash: u32) -> Result<Option<usize>> {
        let has_hash = |entry: &Entry| entry.hash == hash;
        let candidate = match &self.index {
            None => self.entries.iter().position(has_hash),
            Some(index) => {
                index.0.find(spread(hash), |&at| has_hash(&self.entries[at as usize])).map(|&at| at as usize)
            }
        };
        match candidate {
            Some(position) if !self.entries[position].key.is(key) => self.confirm(position, key, hash),
            found => Ok(found),
        }
    }

    /// The rest of `find`, once the entry at `position` has the right hash but not the very same key.
    #[inline(never)]
    fn confirm(&self, position: usize, key: &Value, hash: u32) -> Result<Option<usize>> {
        if self.entries[position].has_key(key)? { Ok(Some(position)) } else { self.find_past_collision(key, hash) }
    }

    #[cold]
    fn find_past_collision(&self, key: &Value, hash: u32) -> Result<Option<usize>> {
        let candidates: Vec<_> = match &self.index {
            None => (0..self.entries.len()).collect(),
            Some(index) => index.0.iter_hash(spread(hash)).map(|&at| at as usize).collect(),
        };
        for position in candidates {
            if self.entries[position].hash == hash && self.entries[position].has_key(key)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    /// The position of `key` among the entries. In a table with no gaps, that is its position in the order of
    /// insertion.
    #[inline(always)]
    pub fn position(&self, key: &Value) -> Result<Option<usize>> {
        if self.index.is_none() {
            let found = self.entries.iter().position(|entry| entry.key.is(key));
            if found.is_some() || key.is_short_string() {
                return Ok(found);
            }
        }
        self.hashed_position(key)
    }

    /// The value of `key`, if the table is small and holds that very object. Most records are read like this, with a
    /// constant as the key.
    #[inline(always)]
    pub fn get_identical(&self, key: &Value) -> Option<&Value> {
        if self.index.is_some() {
            return None;
        }
        self.entries.iter().find(|entry| entry.key.is(key)).map(|entry| &entry.value)
    }

    #[inline(always)]
    fn hashed_position(&self, key: &Value) -> Result<Option<usize>> {
        self.find(key, key.hash()?)
    }

    #[inline(always)]
    pub fn get(&self, key: &Value) -> Result<Option<&Value>> {
        Ok(self.position(key)?.map(|position| &self.entries[position].value))
    }

    pub fn get_mut(&mut self, key: &Value) -> Result<Option<&mut Value>> {
        Ok(self.position(key)?.map(|position| &mut self.entries[position].value))
    }

    #[inline(always)]
    pub fn contains(&self, key: &Value) -> Result<bool> {
        Ok(self.position(key)?.is_some())
    }

    /// The value of the key that equals that of `entry`, which is of another table.
    pub fn get_like(&self, entry: &Entry) -> Result<Option<&Value>> {
        meter::charge(1)?;
        Ok(self.find(&entry.key, entry.hash)?.map(|position| &self.entries[position].value))
    }

    /// Sets the value of `key`, and gives the one that it had.
    #[inline(never)]
    pub fn insert(&mut self, key: &Value, value: Value) -> Result<Option<Value>> {
        self.insert_hashed(key, key.hash()?, value)
    }

    /// Inserts all the entries of `other`.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        meter::charge(other.len())?;
        other.iter().try_for_each(|entry| self.insert_hashed(&entry.key, entry.hash, entry.value.clone()).map(drop))
    }

    #[inline(always)]
    fn insert_hashed(&mut self, key: &Value, hash: u32, value: Value) -> Result<Option<Value>> {
        match self.find(key, hash)? {
            Some(position) => Ok(Some(std::mem::replace(&mut self.entries[position].value, value))),
            None => self.push(Entry { key: key.clone(), value, hash }).and(Ok(None)),
        }
    }

    /// Adds an entry whose key is not there.
    #[inline(always)]
    pub fn push(&mut self, entry: Entry) -> Result<()> {
        if self.index.is_none() && self.entries.len() < LARGEST_SCAN {
            return self.entries.push(entry);
        }
        self.push_indexed(entry.key, entry.value, entry.hash)
    }

    #[inline(never)]
    fn push_indexed(&mut self, key: Value, value: Value, hash: u32) -> Result<()> {
        let index = match &mut self.index {
            Some(index) if index.0.len() < index.0.capacity() => index,
            full => {
                // Size the first index for the reserved capacity, so that filling the table does not rebuild it.
                let expected = if full.is_none() { self.entries.capacity() } else { 0 };
                let growth = if self.entries.len() < LARGEST_QUADRUPLED { 4 } else { 2 };
                full.insert(Index::of(&self.entries, expected.max(self.entries.len() * growth))?)
            }
        };
        self.entries.push(Entry { key, value, hash })?;
        index.add(&self.entries, self.entries.len() - 1);
        Ok(())
    }

    pub fn remove(&mut self, key: &Value) -> Result<Option<Entry>> {
        self.position(key)?.map(|position| self.remove_at(position)).transpose()
    }

    pub fn remove_first(&mut self) -> Result<Option<Entry>> {
        (self.len() > 0).then(|| self.remove_at(self.first as usize)).transpose()
    }

    fn remove_at(&mut self, position: usize) -> Result<Entry> {
        let Some(index) = &mut self.index else { return self.entries.remove(position) };
        let gap = Entry { key: Value::UNBOUND, value: Value::UNBOUND, hash: 0 };
        let removed = std::mem::replace(&mut self.entries[position], gap);
        if let Ok(found) = index.0.find_entry(spread(removed.hash), |&other| other as usize == position) {
            found.remove();
        }
        self.gaps += 1;
        self.first = self.skip_gaps(self.first as usize) as u32;
        if self.gaps as usize > self.len() {
            *self = self.copy(0)?;
        }
        Ok(removed)
    }
}

impl<T: Mutable<Content = Table>> Handle<T> {
    /// Borrows the table for any change. `action`, such as "insert into", is for the message if that is refused.
    #[inline(always)]
    pub fn change_table(&self, action: &str) -> Result<Writing<'_, Table>> {
        self.write().map_err(|denied| denied.explain(action, "hash table"))
    }

    /// Sets the value of `key`.
    #[inline(never)]
    pub fn insert(&self, key: &Value, value: Value) -> Result<()> {
        let table = self.write_to_store([key, &value]).map_err(|denied| denied.explain("insert into", "hash table"));
        table?.insert_hashed(key, key.hash()?, value).map(drop)
    }

    /// Borrows the table for a change that only removes entries, and so cannot close a cycle.
    #[inline(always)]
    pub fn shrink_table(&self, action: &str) -> Result<Writing<'_, Table>> {
        self.write_acyclic().map_err(|denied| denied.explain(action, "hash table"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_with_one_hash_are_told_apart() {
        let mut table = Table::default();
        for count in 0..3 * LARGEST_SCAN {
            assert!(table.insert_hashed(&count.into(), 7, Value::NONE).unwrap().is_none());
            (0..=count).for_each(|key| assert_eq!(table.find(&(key as f64).into(), 7).unwrap(), Some(key)));
        }
    }
}
