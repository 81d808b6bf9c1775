//! Iteration. A loop's state is three values, so that the machine keeps it in registers and allocates nothing.

use std::cell::RefCell;
use std::ops::Deref;

use super::host::drop_without_unwinding;
use super::{Dict, Elements, List, Range, Set, Table, View};
use crate::runtime::buffer::Buffer;
use crate::runtime::heap::{Handle, Reading};
use crate::{Failure, Result, Value, fail, meter};

/// The state of a loop, in one of two forms:
///
/// - Over a range of small ints: how many are left, the next one, and the step.
/// - Over anything else: the iterable, the position in it, and an unused value.
pub(crate) type Loop = [Value; 3];

/// The iterator of a host's value.
pub(crate) struct HostIterator(RefCell<Elements>);

impl Drop for HostIterator {
    fn drop(&mut self) {
        drop_without_unwinding(self.0.replace(Box::new(std::iter::empty())));
    }
}

/// Starts a loop, during which a list, a dict or a set cannot change.
pub(crate) fn start(iterable: Value, state: &mut Loop) -> Result<()> {
    match iterable.view() {
        View::Tuple(_) => {}
        View::List(list) => list.items.start_loop(),
        View::Dict(dict) => dict.table.start_loop(),
        View::Set(set) => set.table.start_loop(),
        View::Range(range) => {
            start_range(*range, state);
            return Ok(());
        }
        View::Host(object) if let Some(elements) = object.iterate(&iterable) => {
            state[0] = Handle::new(HostIterator(elements.into())).into();
            return Ok(());
        }
        _ => return Err(iterable.not_iterable()),
    }
    state[0] = iterable;
    state[1] = Value::from_doubled_int(0);
    Ok(())
}

#[inline]
pub(crate) fn start_range(range: Range, state: &mut Loop) {
    *state = match range.as_small_ints() {
        Some(ints) => ints.map(|int| Value::from_doubled_int(int * 2)),
        None => [range.into(), Value::from_doubled_int(0), Value::UNBOUND],
    };
}

/// The next element. After the last, the loop has ended.
#[inline(always)]
pub(crate) fn next(state: &mut Loop) -> Result<Option<Value>> {
    let [subject, position, step] = &mut *state;

    // 1. A range of small ints. The arithmetic is on doubled ints, so subtracting 2 counts one element.
    if let Some((left, current)) = subject.doubled_ints(position) {
        if left == 0 {
            return Ok(None);
        }
        subject.set_doubled_int(left - 2);
        position.set_doubled_int(current.wrapping_add(step.word() as i64 - 1));
        return Ok(Some(Value::from_doubled_int(current)));
    }

    // 2. A list or a tuple.
    let index = (position.word() >> 1) as usize;
    let item = match subject.cast::<List>() {
        Some(list) => list.items.get(index),
        None => subject.as_tuple().and_then(|items| items.get(index)).cloned(),
    };
    if let Some(item) = item {
        position.set_doubled_int(index as i64 * 2 + 2);
        return Ok(Some(item));
    }

    // 3. Any other iterable, or the end of a list or a tuple.
    other_next(state, index)
}

fn other_next(state: &mut Loop, index: usize) -> Result<Option<Value>> {
    let key = |table: &Table| table.key_from(index).map(|found| found.map(|(key, next)| (key.clone(), next)));
    let next = match state[0].view() {
        View::Dict(dict) => key(&dict.read())?,
        View::Set(set) => key(&set.read())?,
        View::Range(range) => (index < range.len()).then(|| (range.at(index).into(), index + 1)),
        _ if let Some(iterator) = state[0].cast::<HostIterator>() => {
            iterator.0.borrow_mut().next().transpose()?.zip(Some(0))
        }
        _ => None,
    };
    match next {
        Some((_, position)) => state[1] = position.into(),
        None => end(&mut state[0]),
    }
    Ok(next.map(|(item, _)| item))
}

/// Ends the loop whose state starts with `subject`, unless that has happened.
#[inline]
pub(crate) fn end(subject: &mut Value) {
    let subject = subject.take();
    if let Some(list) = subject.cast::<List>() {
        list.items.end_loop();
    } else if let Some(table) =
        subject.cast::<Dict>().map(|dict| &dict.table).or(subject.cast::<Set>().map(|set| &set.table))
    {
        table.end_loop();
    }
}

/// How many elements a search is charged for at a time.
const BATCH: usize = 32;

/// Where the first item is that `is_wanted`.
#[inline(always)]
pub(crate) fn position(items: &[Value], mut is_wanted: impl FnMut(&Value) -> Result<bool>) -> Result<Option<usize>> {
    for (number, batch) in items.chunks(BATCH).enumerate() {
        meter::charge(batch.len())?;
        for (offset, item) in batch.iter().enumerate() {
            if is_wanted(item)? {
                return Ok(Some(number * BATCH + offset));
            }
        }
    }
    Ok(None)
}

/// The elements of an iterable. Each costs a step, and what is iterated cannot change until this is dropped.
pub struct Iter {
    state: Loop,
    left: usize,
}

impl Iterator for Iter {
    type Item = Result<Value>;

    #[inline]
    fn next(&mut self) -> Option<Result<Value>> {
        self.left = self.left.saturating_sub(1);
        meter::charge(1).and_then(|()| next(&mut self.state)).transpose()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, None)
    }
}

impl Drop for Iter {
    fn drop(&mut self) {
        end(&mut self.state[0]);
    }
}

/// The elements of an iterable as a slice, which is a copy only where it must be.
pub(crate) enum Items<'a> {
    Tuple(&'a [Value]),
    List(Reading<'a, Buffer<Value>>),
    Other(Buffer<Value>),
}

impl Deref for Items<'_> {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        match self {
            Self::Tuple(items) => items,
            Self::List(items) => items,
            Self::Other(items) => items,
        }
    }
}

impl From<Buffer<Value>> for Items<'_> {
    fn from(items: Buffer<Value>) -> Self {
        Self::Other(items)
    }
}

impl Value {
    /// Whether a `for` can go over it.
    #[inline]
    pub fn is_iterable(&self) -> bool {
        match self.view() {
            View::Tuple(_) | View::List(_) | View::Dict(_) | View::Set(_) | View::Range(_) => true,
            View::Host(object) => object.iterate(self).is_some(),
            _ => false,
        }
    }

    /// Its elements; of a dict, the keys.
    #[inline]
    pub fn iterate(&self) -> Result<Iter> {
        let mut iter = Iter { state: [Self::UNBOUND; 3], left: self.length().unwrap_or(0) };
        start(self.clone(), &mut iter.state).and(Ok(iter))
    }

    #[cold]
    fn not_iterable(&self) -> Failure {
        let failure = Failure::new(format_args!("{} value is not iterable", self.type_name()));
        match self.view() {
            View::Str(_) => failure.with_help("go over its `.elems()`, which are bytes, or its `.codepoints()`"),
            _ => failure,
        }
    }

    #[inline]
    pub(crate) fn items(&self) -> Result<Items<'_>> {
        let items = match self.view() {
            View::Tuple(items) => Items::Tuple(items),
            View::List(list) => Items::List(list.read()),
            _ => return self.collect().map(Items::Other),
        };
        meter::charge(items.len()).and(Ok(items))
    }

    pub(crate) fn collect(&self) -> Result<Buffer<Value>> {
        match self.view() {
            View::Tuple(items) => Buffer::from_slice(items),
            View::List(list) => Buffer::from_slice(&list.read()),
            View::Dict(dict) => dict.read().map(|entry| entry.key.clone()),
            View::Set(set) => set.read().map(|entry| entry.key.clone()),
            View::Range(range) => Buffer::from_exact((0..range.len()).map(|index| range.at(index).into())),
            _ => Buffer::try_from_iter(self.iterate()?),
        }
    }

    /// Visits the elements until `visit` gives true, and says whether it did.
    #[inline(always)]
    pub(crate) fn any(&self, mut visit: impl FnMut(&Value) -> Result<bool>) -> Result<bool> {
        match self.view() {
            View::Tuple(items) => Ok(position(items, visit)?.is_some()),
            View::List(list) => Ok(position(&list.read(), visit)?.is_some()),
            _ => {
                self.iterate()?.map(|item| visit(&item?)).find(|found| !matches!(found, Ok(false))).unwrap_or(Ok(false))
            }
        }
    }

    /// The elements for an assignment to `count` targets.
    #[inline(always)]
    pub(crate) fn unpack(&self, count: usize) -> Result<Items<'_>> {
        match self.as_tuple() {
            Some(items) if items.len() == count => Ok(Items::Tuple(items)),
            _ => self.unpack_other(count),
        }
    }

    fn unpack_other(&self, count: usize) -> Result<Items<'_>> {
        let items = match self.cast::<List>() {
            Some(list) => Items::List(list.read()),
            None if !self.is_iterable() => fail!("got {} in sequence assignment", self.type_name()),
            None => self.iterate()?.take(count + 1).collect::<Result<Vec<_>>>().map(Buffer::from)?.into(),
        };
        match (items.len(), self.length()) {
            (got, _) if got == count => Ok(items),
            (got, _) if got < count => fail!("too few values to unpack (got {got}, want {count})"),
            (_, Some(got)) => fail!("too many values to unpack (got {got}, want {count})"),
            (_, None) => fail!("too many values to unpack (want {count})"),
        }
    }
}
