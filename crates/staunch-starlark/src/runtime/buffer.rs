//! A growable array for anything whose size a script controls.

use std::ops::{Deref, DerefMut};

use crate::limits::MAX_LENGTH;
use crate::{DiagnosticKind, Failure, Result, meter};

/// A vector whose capacity counts against the memory limit. Growing it returns a failure when the limit is reached.
pub(crate) struct Buffer<T>(Vec<T>);

/// Fails if one value cannot have `length` elements.
#[inline]
pub(crate) fn check_length(length: usize) -> Result<()> {
    if length > MAX_LENGTH {
        let message = format_args!("too large for memory: {length} elements, where a value holds {MAX_LENGTH}");
        return Err(Failure::of_kind(DiagnosticKind::Memory, message));
    }
    Ok(())
}

impl<T> Buffer<T> {
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    #[inline(always)]
    pub fn with_capacity(capacity: usize) -> Result<Self> {
        check_length(capacity)?;
        meter::afford(capacity.saturating_mul(size_of::<T>()))?;
        Ok(Vec::with_capacity(capacity).into())
    }

    #[inline(always)]
    pub fn from_exact(items: impl ExactSizeIterator<Item = T>) -> Result<Self> {
        let mut buffer = Self::with_capacity(items.len())?;
        buffer.extend(items)?;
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
        if self.0.try_reserve_exact(wanted - self.len()).is_err() {
            return Err(Failure::of_kind(DiagnosticKind::Memory, "out of memory: the system has no more to give"));
        }
        meter::allocated(self.footprint() - before);
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) -> Result<()> {
        self.reserve(1)?;
        self.0.push(item);
        Ok(())
    }

    #[inline(always)]
    pub fn extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
        self.reserve(items.len())?;
        // `Vec::extend` would be a call, and most of these are of a few items.
        for item in items {
            self.0.push(item);
        }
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
        let mut buffer = Self::with_capacity(items.len())?;
        buffer.0.extend_from_slice(items);
        Ok(buffer)
    }

    #[inline(always)]
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<()> {
        self.reserve(items.len())?;
        self.0.extend_from_slice(items);
        Ok(())
    }

    /// `items`, `count` times over.
    pub fn repeated(items: &[T], count: usize) -> Result<Self> {
        let total = items.len().saturating_mul(count);
        let mut buffer = Self::with_capacity(total)?;
        buffer.0.extend_from_slice(&items[..items.len().min(total)]);
        while buffer.len() < total {
            buffer.0.extend_from_within(..buffer.len().min(total - buffer.len()));
        }
        Ok(buffer)
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    #[inline]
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
    #[inline]
    fn drop(&mut self) {
        meter::freed(self.footprint());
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
