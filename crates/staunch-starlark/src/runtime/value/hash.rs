//! The hashes of keys. They are seeded afresh in each process, and no script can see them.

use std::hash::{Hash, Hasher};

use foldhash::SharedSeed;
use foldhash::fast::FoldHasher;

use super::{RecordKind, Str, Tuple, View, float};
use crate::runtime::heap::Kind;
use crate::{Result, Value, fail, meter};

#[inline(always)]
fn hash_with(write: impl FnOnce(&mut FoldHasher<'static>) -> Result<()>) -> Result<u32> {
    let mut hasher = FoldHasher::with_seed(0x9e37_79b9_7f4a_7c15, SharedSeed::global_random());
    write(&mut hasher)?;
    let hash = hasher.finish();
    Ok(((hash ^ hash >> 32) as u32).max(1))
}

#[inline(always)]
fn hash_of(plain: impl Hash) -> Result<u32> {
    hash_with(|hasher| {
        plain.hash(hasher);
        Ok(())
    })
}

#[inline(never)]
fn hash_bytes(bytes: &[u8]) -> Result<u32> {
    meter::charge_bytes(bytes.len())?;
    hash_with(|hasher| {
        hasher.write(bytes);
        Ok(())
    })
}

fn hash_all(items: &[Value]) -> Result<u32> {
    meter::charge(items.len())?;
    hash_with(|hasher| {
        for item in items {
            hasher.write_u64(match item.as_float() {
                _ if item.is_hashed_as_word() => item.word(),
                Some(float) if float.fract() == 0.0 => word_or_hash(&float::truncated(float)?)?,
                _ => word_or_hash(item)?,
            });
        }
        Ok(())
    })
}

/// What an element adds to the hash of a tuple.
fn word_or_hash(item: &Value) -> Result<u64> {
    match item.kind() {
        _ if item.is_hashed_as_word() => Ok(item.word()),
        Some(Kind::Str) => item.hash().map(u64::from),
        _ => meter::nested("hashing", || item.hash().map(u64::from)),
    }
}

impl Value {
    /// Equal values have equal hashes. Fails for a value that can change.
    #[inline(always)]
    pub(crate) fn hash(&self) -> Result<u32> {
        match self.cast::<Str>() {
            Some(string) => string.cached_hash(|| hash_bytes(string.tail())),
            None if self.is_hashed_as_word() => hash_of(self.word()),
            None => self.other_hash(),
        }
    }

    /// Whether its word alone gives its hash. A float must hash like the int that it equals.
    #[inline(always)]
    fn is_hashed_as_word(&self) -> bool {
        !self.is_object() && self.as_small_float().is_none()
    }

    #[inline(never)]
    fn other_hash(&self) -> Result<u32> {
        if let Some(tuple) = self.cast::<Tuple>() {
            return tuple.cached_hash(|| hash_all(tuple.tail()));
        }
        match self.view() {
            View::Float(float) if float.fract() == 0.0 => float::truncated(float)?.hash(),
            View::Float(float) => hash_of(if float.is_nan() { 0 } else { float.to_bits() }),
            View::Big(int) => meter::charge(int.as_sign_words().1.len() / 2).and(hash_of(int)),
            View::Bytes(bytes) => hash_bytes(bytes),
            View::Record(record) if record.record_kind.is_map() => {
                record.cached_hash(|| hash_of((record.names.value().hash()?, hash_all(record.tail())?)))
            }
            View::Record(record) if record.record_kind == RecordKind::Member => hash_of(self.word()),
            View::Function(_) | View::Method(_) => hash_of(self.word()),
            View::Tag(tag) => hash_of(tag),
            View::Host(object) if let Some(hash) = object.hash(self) => hash_of(hash),
            _ if let name @ ("range" | "module") = self.type_name() => fail!("unhashable: {name}"),
            _ => fail!("unhashable type: {}", self.type_name()),
        }
    }
}
