//! A growable array for anything whose size a script controls.

use std::ops::{Deref, DerefMut};

use crate::limits::MAX_LENGTH;
use crate::runtime::heap::vectors;
use crate::{DiagnosticKind, Failure, Result, Value, meter};

/// A vector whose capacity counts against the memory limit. Growing it returns a failure when the limit is reached.
pub(crate) struct Buffer<T>(Vec<T>);

/// Fails if one value cannot have `length` elements.
#[inline(always)]
pub(crate) fn check_length(length: usize) -> Result<()> {
    #[cold]
    fn too_large(length: usize) -> Failure {
        let message = format_args!("too large for memory: {length} elements, where a value holds {MAX_LENGTH}");
        Failure::of_kind(DiagnosticKind::Memory, message)
    }
    if length > MAX_LENGTH { Err(too_large(length)) } else { Ok(()) }
}

impl<T> Buffer<T> {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    #[inline(always)]
    pub fn with_capacity(capacity: usize) -> Result<Self> {
        check_length(capacity)?;
        meter::afford(capacity.saturating_mul(size_of::<T>()))?;
        Ok(vectors::with_capacity(capacity).into())
    }

    #[inline(always)]
    pub fn from_exact(items: impl ExactSizeIterator<Item = T>) -> Result<Self> {
        let mut buffer = Self::with_capacity(items.len())?;
        vectors::append(&mut buffer.0, items);
        Ok(buffer)
    }

    pub fn try_from_iter(items: impl Iterator<Item = Result<T>>) -> Result<Self> {
        let mut buffer = Self::with_capacity(items.size_hint().0)?;
        for item in items {
            buffer.push(item?)?;
        }
        Ok(buffer)
    }

    #[inline]
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }

    /// The memory that it holds.
    #[inline]
    pub fn footprint(&self) -> usize {
        self.0.capacity() * size_of::<T>()
    }

    #[inline(always)]
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        if more > self.0.capacity() - self.len() { self.grow(more) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, more: usize) -> Result<()> {
        const SMALL: usize = 1 << 20;
        let needed = self.len().saturating_add(more);
        let capacity = self.0.capacity();
        let before = self.footprint();
        check_length(needed)?;
        // Spare capacity counts against the limit, so a large buffer grows by half and a small one doubles.
        let ample = if before < SMALL { (capacity * 2).max(4) } else { capacity + capacity / 2 };
        let wanted = ample.min(MAX_LENGTH).max(needed);
        meter::afford((wanted - capacity).saturating_mul(size_of::<T>()))?;
        if wanted * size_of::<T>() <= vectors::LARGEST_POOLED {
            vectors::reallocate(&mut self.0, wanted);
        } else if self.0.try_reserve_exact(wanted - self.len()).is_err() {
            return Err(Failure::of_kind(DiagnosticKind::Memory, "out of memory: the system has no more to give"));
        }
        meter::allocated(self.footprint() - before);
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) -> Result<()> {
        self.reserve(1)?;
        vectors::push(&mut self.0, item);
        Ok(())
    }

    /// Appends `item`, and gives it in its place. Panics unless there is room.
    #[inline(always)]
    pub fn push_within_capacity(&mut self, item: T) -> &T {
        vectors::push(&mut self.0, item)
    }

    #[inline(always)]
    pub fn extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
        self.reserve(items.len())?;
        vectors::append(&mut self.0, items);
        Ok(())
    }

    pub fn insert(&mut self, index: usize, item: T) -> Result<()> {
        meter::charge_bytes((self.len() - index) * size_of::<T>())?;
        self.reserve(1)?;
        self.0.insert(index, item);
        Ok(())
    }

    pub fn remove(&mut self, index: usize) -> Result<T> {
        meter::charge_bytes((self.len() - index) * size_of::<T>())?;
        Ok(self.0.remove(index))
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    #[inline]
    pub fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
    }

    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.0.retain(keep);
    }

    /// Takes the items from `start` on.
    #[inline]
    pub fn drain(&mut self, start: usize) -> std::vec::Drain<'_, T> {
        self.0.drain(start..)
    }
}

impl<T: Clone> Buffer<T> {
    #[inline(always)]
    pub fn from_slice(items: &[T]) -> Result<Self> {
        Self::from_exact(items.iter().cloned())
    }

    /// `items`, `count` times over.
    pub fn repeated(items: &[T], count: usize) -> Result<Self> {
        let mut buffer = Self::with_capacity(items.len().saturating_mul(count))?;
        match items {
            [] => {}
            [item] => vectors::append(&mut buffer.0, std::iter::repeat_n(item, count).cloned()),
            _ => (0..count).for_each(|_| vectors::append(&mut buffer.0, items.iter().cloned())),
        }
        Ok(buffer)
    }
}

impl Buffer<Value> {
    #[inline(always)]
    pub fn extend_from_slice(&mut self, items: &[Value]) -> Result<()> {
        self.extend(items.iter().cloned())
    }
}

impl Buffer<u8> {
    #[inline(always)]
    pub fn extend_from_slice(&mut self, bytes: &[u8]) -> Result<()> {
        self.reserve(bytes.len())?;
        vectors::append_bytes(&mut self.0, bytes);
        Ok(())
    }

    /// Appends the lowest `length` bytes of `word`, with no branch on that length.
    #[inline(always)]
    pub fn extend_from_word(&mut self, word: u64, length: usize) -> Result<()> {
        let end = self.len() + length;
        self.extend_from_slice(&word.to_le_bytes())?;
        self.0.truncate(end);
        Ok(())
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    #[inline(always)]
    fn from(items: Vec<T>) -> Self {
        meter::allocated(items.capacity() * size_of::<T>());
        Self(items)
    }
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for Buffer<T> {
    #[inline(always)]
    fn drop(&mut self) {
        meter::freed(self.footprint());
        vectors::recycle(std::mem::take(&mut self.0));
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}
