//! An arena made of fixed-size pages. A `Vec` that doubles holds its old and its new buffer at once, and leaves up to
//! half of the new one unused. This copies nothing as it grows, and wastes at most one page.

use std::ops::{Index, IndexMut};

use staunch_core::arena::Id;

/// The entries in a page. A page is small enough to reuse the memory that freed syntax trees leave.
const PAGE: usize = 1 << 7;

pub struct PagedArena<T> {
    pages: Vec<Vec<T>>,
    length: usize,
}

impl<T> PagedArena<T> {
    pub fn starting_with(first: T) -> Self {
        Self { pages: vec![vec![first]], length: 1 }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.pages.iter().flatten()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id<T>, &T)> {
        self.values().enumerate().map(|(index, value)| (Id::new(index), value))
    }

    /// The id that the next [`push`](Self::push) will return.
    pub fn next_id(&self) -> Id<T> {
        Id::new(self.length)
    }

    #[inline]
    pub fn push(&mut self, value: T) -> Id<T> {
        let id = self.next_id();
        if self.length == self.pages.len() * PAGE {
            self.pages.push(Vec::with_capacity(PAGE));
        }
        self.pages[self.length / PAGE].push(value);
        self.length += 1;
        id
    }

    /// Removes the newest entry, unless it is older than `first`. Its page stays allocated.
    #[inline]
    pub fn pop_since(&mut self, first: Id<T>) -> Option<T> {
        self.length = self.length.checked_sub(1).filter(|&newest| newest >= first.index())?;
        self.pages[self.length / PAGE].pop()
    }
}

impl<T> Default for PagedArena<T> {
    fn default() -> Self {
        Self { pages: vec![Vec::new()], length: 0 }
    }
}

impl<T> Index<Id<T>> for PagedArena<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id<T>) -> &T {
        &self.pages[id.index() / PAGE][id.index() % PAGE]
    }
}

impl<T> IndexMut<Id<T>> for PagedArena<T> {
    #[inline]
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.pages[id.index() / PAGE][id.index() % PAGE]
    }
}
