//! Borrow checking at run time for the contents of mutable objects: many readers, or one writer, or frozen for good.

use std::cell::{Cell, UnsafeCell};
use std::ops::{Deref, DerefMut};

use super::{Handle, Kind, Payload, Value, candidates};
use crate::runtime::buffer::Buffer;
use crate::runtime::value::Table;
use crate::runtime::value::index::quick_position;

const WRITING: i32 = -1;
const FROZEN: i32 = i32::MAX;
/// A bound that the count of readers never reaches, since each reader is a variable on the native stack.
const MOST_READERS: i32 = FROZEN / 2;

/// Like a `RefCell`, but once it is frozen nothing writes to it, not even to count readers. Threads can then share it.
pub(crate) struct Guarded<T> {
    /// The number of readers, `WRITING` or `FROZEN`.
    state: Cell<i32>,
    /// The number of `for` loops that are iterating over the contents. A loop forbids changes, as a reader does. It
    /// holds no Rust reference, so a wrong count here is not unsafe.
    loops: Cell<u32>,
    content: UnsafeCell<T>,
}

/// A payload with guarded contents.
pub(crate) trait Mutable: Payload {
    type Content: Content;

    fn guarded(&self) -> &Guarded<Self::Content>;
}

/// What can be guarded.
pub(crate) trait Content: Sized + 'static {
    /// A static, empty instance, which a reader gets while the real contents are being changed.
    fn frozen_empty() -> &'static Guarded<Self>;
}

struct FrozenEmpty<T>(Guarded<T>);

// SAFETY: each is frozen, so nothing writes to it, and is empty, so it has no value to count.
unsafe impl<T> Sync for FrozenEmpty<T> {}

macro_rules! contents {
    ($($content:ty: $empty:expr;)*) => {$(
        impl Content for $content {
            fn frozen_empty() -> &'static Guarded<Self> {
                static EMPTY: FrozenEmpty<$content> = FrozenEmpty(Guarded {
                    state: Cell::new(FROZEN),
                    loops: Cell::new(0),
                    content: UnsafeCell::new($empty),
                });
                &EMPTY.0
            }
        }
    )*};
}

contents! {
    Buffer<Value>: Buffer::new();
    Table: Table::new();
    Option<Value>: None;
}

/// Why something cannot be changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Denied {
    Frozen,
    InUse,
}

pub(crate) struct Reading<'a, T>(&'a Guarded<T>);

pub(crate) struct Writing<'a, T>(&'a Guarded<T>);

impl<T> Guarded<T> {
    #[inline(always)]
    pub fn new(content: T) -> Self {
        Self { state: Cell::new(0), loops: Cell::new(0), content: UnsafeCell::new(content) }
    }

    /// Borrows the contents for reading. While a writer has them, the reader gets empty contents instead. That happens
    /// only to a host's `hash`, `equals` or `drop`, which can run in the middle of a change.
    #[inline(always)]
    pub fn read(&self) -> Reading<'_, T>
    where
        T: Content,
    {
        match self.state.get() {
            readers @ 0..=MOST_READERS => self.state.set(readers + 1),
            FROZEN => {}
            _ => return Reading(T::frozen_empty()),
        }
        Reading(self)
    }

    #[inline(always)]
    fn lock(&self, before_writing: impl FnOnce()) -> Result<Writing<'_, T>, Denied> {
        if self.state.get() as u32 | self.loops.get() != 0 {
            return Err(if self.state.get() == FROZEN { Denied::Frozen } else { Denied::InUse });
        }
        before_writing();
        self.state.set(WRITING);
        Ok(Writing(self))
    }

    #[inline(always)]
    pub fn start_loop(&self) {
        if self.state.get() != FROZEN {
            self.loops.set(self.loops.get().wrapping_add(1));
        }
    }

    #[inline(always)]
    pub fn end_loop(&self) {
        if self.state.get() != FROZEN {
            self.loops.set(self.loops.get().wrapping_sub(1));
        }
    }

    /// Looks at the contents, unless they are being changed. `look` must not reach this object in any other way.
    #[inline(always)]
    pub(super) fn peek<R>(&self, look: impl FnOnce(&T) -> R) -> Option<R> {
        // SAFETY: there is no writer, and the callers in this module and in `kinds` start none.
        (!self.is_busy()).then(|| look(unsafe { &*self.content.get() }))
    }

    #[inline(always)]
    pub(super) fn is_busy(&self) -> bool {
        self.state.get() == WRITING
    }

    /// Freezes the contents for good.
    pub(super) fn seal(&self) {
        assert!(!self.is_busy(), "a value was frozen in the middle of a change");
        self.state.set(FROZEN);
    }

    /// Empties an object that is garbage, frozen or not.
    pub(super) fn clear(&self)
    where
        T: Default,
    {
        // SAFETY: there is no reader or writer. Either would borrow a handle that is reachable from outside the heap,
        // and the object would not be garbage. The old contents are dropped only once they are out of the cell.
        drop(unsafe { self.content.get().replace(T::default()) });
    }
}

impl Guarded<Buffer<Value>> {
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<Value> {
        self.peek(|items| items.get(index).cloned()).flatten()
    }

    /// The element that a small int names. A negative one counts from the end.
    #[inline(always)]
    pub fn at(&self, index: &Value) -> Option<Value> {
        self.peek(|items| Some(items[quick_position(index, items.len())?].clone())).flatten()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.peek(|items| items.len()).unwrap_or(0)
    }
}

impl Guarded<Table> {
    /// What [`Table::get_identical`] gives. That runs no code of the host's, so no reader need be counted.
    #[inline(always)]
    pub fn get_identical(&self, key: &Value) -> Option<Value> {
        self.peek(|table| table.get_identical(key).cloned()).flatten()
    }

    /// What [`Table::key_at`] gives.
    #[inline(always)]
    pub fn key_at(&self, position: usize) -> Option<Value> {
        self.peek(|table| table.key_at(position).cloned()).flatten()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.peek(Table::len).unwrap_or(0)
    }
}

impl<T: Mutable> Handle<T> {
    #[inline(always)]
    pub fn read(&self) -> Reading<'_, T::Content> {
        self.guarded().read()
    }

    /// Borrows the contents for any change, and makes the object a candidate for the cycle collector.
    #[inline(always)]
    pub fn write(&self) -> Result<Writing<'_, T::Content>, Denied> {
        self.write_acyclic().inspect(|_| candidates::register(self))
    }

    /// Like `write`, but the object does not become a candidate. The change must not close a cycle, or that cycle
    /// leaks. It cannot if it stores no container, or if no other object refers to this one yet.
    #[inline(always)]
    pub fn write_acyclic(&self) -> Result<Writing<'_, T::Content>, Denied> {
        self.guarded().lock(|| self.move_to_current_account())
    }

    /// Like `write`, for a change that stores only `values`. The object becomes a candidate only if one is a container.
    #[inline(always)]
    pub fn write_to_store<'v>(
        &self,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Result<Writing<'_, T::Content>, Denied> {
        let may_close_a_cycle = values.into_iter().any(|value| value.kind().is_some_and(Kind::holds_values));
        if may_close_a_cycle { self.write() } else { self.write_acyclic() }
    }
}

impl<T> Deref for Reading<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: there is no writer while a reader is counted, nor ever once it is frozen.
        unsafe { &*self.0.content.get() }
    }
}

impl<T> Drop for Reading<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0.state.get() != FROZEN {
            self.0.state.set(self.0.state.get() - 1);
        }
    }
}

impl<T> Deref for Writing<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: this is the one writer, and there is no reader.
        unsafe { &*self.0.content.get() }
    }
}

impl<T> DerefMut for Writing<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this is the one writer, and there is no reader.
        unsafe { &mut *self.0.content.get() }
    }
}

impl<T> Drop for Writing<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.state.set(0);
    }
}
