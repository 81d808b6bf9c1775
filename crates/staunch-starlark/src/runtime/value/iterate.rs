//! Iteration. A loop's state is three values, so that the machine keeps it in registers and allocates nothing.

use std::cell::RefCell;
use std::ops::Deref;

use super::host::drop_without_unwinding;
use super::{Dict, Elements, List, Range, Set, Table, View};
use crate::runtime::buffer::Buffer;
use crate::runtime::code::PairSource;
use crate::runtime::heap::{Handle, Kind, Reading};
use crate::{Failure, Result, Value, fail, meter};

/// The state of a loop, in one of two forms:
///
/// - Over a range of small ints: the next one, the one at which the loop ends, and the step.
/// - Over anything else: the iterable, the position in it, and for a tuple whether it holds [flat pairs](start_pairs).
pub(crate) type Loop = [Value; 3];

/// The iterator of a host's value.
pub(crate) struct HostIterator(RefCell<Elements>);

impl Drop for HostIterator {
    fn drop(&mut self) {
        drop_without_unwinding(self.0.replace(Box::new(std::iter::empty())));
    }
}

/// Starts a loop, during which a list, a dict or a set cannot change.
#[inline(always)]
pub(crate) fn start(iterable: Value, state: &mut Loop) -> Result<()> {
    match iterable.cast::<List>() {
        Some(list) => list.items.start_loop(),
        None if iterable.as_tuple().is_some() => state[2].store(Value::FALSE),
        None => return other_start(iterable, state),
    }
    start_at_first(iterable, state);
    Ok(())
}

#[inline(never)]
fn other_start(iterable: Value, state: &mut Loop) -> Result<()> {
    match iterable.view() {
        View::Dict(dict) => dict.table.start_loop(),
        View::Set(set) => set.table.start_loop(),
        View::Range(range) => {
            start_range(*range, state);
            return Ok(());
        }
        View::Host(object) if let Some(elements) = object.iterate(&iterable) => {
            start_at_first(Handle::new(HostIterator(elements.into())).into(), state);
            return Ok(());
        }
        _ => return Err(iterable.not_iterable()),
    }
    start_at_first(iterable, state);
    Ok(())
}

#[inline(always)]
fn start_at_first(subject: Value, state: &mut Loop) {
    state[0].store(subject);
    state[1].store(Value::from_doubled_int(0));
}

/// Starts a loop over the pairs that `source` would give of the values in `state`, and says whether it could.
///
/// Like the list that it stands for, the loop does not see later changes. But it makes no tuple for each pair: one tuple
/// of *flat pairs* holds the two values of each in turn.
#[inline(never)]
pub(crate) fn start_pairs(source: PairSource, state: &mut Loop) -> Result<bool> {
    fn flat(count: usize, pair: impl Fn(usize) -> [Value; 2]) -> Result<Value> {
        Handle::with_pairs(count, pair).map(Value::from)
    }
    let pairs = match source {
        PairSource::Items if let Some(dict) = state[0].cast::<Dict>() => {
            let table = dict.read();
            let Some(entries) = table.as_slice() else { return Ok(false) };
            flat(entries.len(), |at| [entries[at].key.clone(), entries[at].value.clone()])?
        }
        PairSource::Enumerate if let Some(items) = state[0].as_sequence().as_deref() => {
            flat(items.len(), |at| [Value::from_doubled_int(at as i64 * 2), items[at].clone()])?
        }
        PairSource::Zip
            if let (Some(left), Some(right)) =
                (state[0].as_sequence().as_deref(), state[1].as_sequence().as_deref()) =>
        {
            flat(left.len().min(right.len()), |at| [left[at].clone(), right[at].clone()])?
        }
        _ => return Ok(false),
    };
    start_at_first(pairs, state);
    state[2].store(Value::TRUE);
    Ok(true)
}

/// The next two values of a loop that [`start_pairs`] began. `None` for another loop, and at the end.
#[inline(always)]
pub(crate) fn next_flat_pair(state: &mut Loop) -> Option<[Value; 2]> {
    let [subject, position, is_flat] = state;
    let index = (position.word() >> 1) as usize;
    let [first, second, ..] = subject.as_tuple().filter(|_| is_flat.is(&Value::TRUE))?.get(index..)? else {
        return None;
    };
    position.count_up(2);
    Some([first.clone(), second.clone()])
}

#[inline]
pub(crate) fn start_range(range: Range, state: &mut Loop) {
    *state = match range.as_small_ints() {
        Some(ints) => ints.map(|int| Value::from_doubled_int(int * 2)),
        None => [range.into(), Value::from_doubled_int(0), Value::UNBOUND],
    };
}

/// Starts a loop over `range(start, stop)`, both of which are small ints.
#[inline(always)]
pub(crate) fn start_counting(start: i64, stop: i64, state: &mut Loop) {
    state[0].store(Value::from_doubled_int(start * 2));
    state[1].store(Value::from_doubled_int(stop.max(start) * 2));
    state[2].store(Value::from_doubled_int(2));
}

/// Advances a loop over a range of small ints, a list or a tuple, and evaluates `$found` with the element, if there is one.
/// For any other loop it evaluates `$other`, which is to call [`other_next`]. After the last element, the loop has ended.
///
/// As a macro, it gives each case its own copy of `$found`, so that the machine tests nothing twice.
macro_rules! with_next {
    ($state:expr, |$item:ident| $found:expr, |$other_state:ident| $other:expr) => {{
        use $crate::runtime::value::{List, iterate};
        let $other_state: &mut iterate::Loop = $state;
        let [subject, position, step] = &mut *$other_state;
        let index = (position.word() >> 1) as usize;
        if subject.as_small_int().is_some() {
            if !subject.is(position) {
                let $item = subject.count_up(step.word() as i64 >> 1);
                $found
            }
        } else if let Some(list) = subject.cast::<List>() {
            match list.items.get(index) {
                Some($item) => {
                    position.count_up(1);
                    $found
                }
                None => iterate::end(subject),
            }
        } else if let Some(items) = subject.as_tuple() {
            match items.get(index).cloned() {
                Some($item) => {
                    position.count_up(1);
                    $found
                }
                None => subject.store(Value::UNBOUND),
            }
        } else {
            $other
        }
    }};
}
pub(crate) use with_next;

/// The next element. After the last, the loop has ended.
#[inline(always)]
pub(crate) fn next(state: &mut Loop) -> Result<Option<Value>> {
    with_next!(state, |item| return Ok(Some(item)), |state| return other_next(state));
    Ok(None)
}

#[inline(never)]
pub(crate) fn other_next(state: &mut Loop) -> Result<Option<Value>> {
    let index = (state[1].word() >> 1) as usize;
    match state[0].cast::<Dict>().and_then(|dict| dict.table.key_at(index)) {
        Some(key) => {
            state[1].count_up(1);
            Ok(Some(key))
        }
        None => general_next(state, index),
    }
}

#[inline(never)]
fn general_next(state: &mut Loop, index: usize) -> Result<Option<Value>> {
    if let Some(iterator) = state[0].cast::<HostIterator>() {
        let item = iterator.0.borrow_mut().next().transpose()?;
        if item.is_none() {
            end(&mut state[0]);
        }
        return Ok(item);
    }
    let key = |table: &Table| table.key_from(index).map(|found| found.map(|(key, next)| (key.clone(), next)));
    let next = match state[0].view() {
        View::Dict(dict) => key(&dict.read())?,
        View::Set(set) => key(&set.read())?,
        View::Range(range) => (index < range.len()).then(|| (range.at(index).into(), index + 1)),
        _ => None,
    };
    match next {
        Some((_, position)) => state[1] = position.into(),
        None => end(&mut state[0]),
    }
    Ok(next.map(|(item, _)| item))
}

/// The number of turns of a loop that is in its first, or 0 if that is not known.
#[inline(always)]
pub(crate) fn expected_length(state: &Loop) -> usize {
    match state.each_ref().map(Value::as_small_int) {
        [Some(second), Some(end), Some(step)] => (end.abs_diff(second) / step.unsigned_abs()) as usize + 1,
        _ if state[0].as_tuple().is_some() && state[2].is(&Value::TRUE) => state[0].length().unwrap_or(0) / 2,
        _ => state[0].length().unwrap_or(0),
    }
}

/// Ends the loop whose state starts with `subject`, unless that has happened.
#[inline(never)]
pub(crate) fn end(subject: &mut Value) {
    if let Some(list) = subject.cast::<List>() {
        list.items.end_loop();
    } else if let Some(table) =
        subject.cast::<Dict>().map(|dict| &dict.table).or(subject.cast::<Set>().map(|set| &set.table))
    {
        table.end_loop();
    }
    subject.store(Value::UNBOUND);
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

    #[inline(always)]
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
    #[inline(always)]
    pub fn is_iterable(&self) -> bool {
        #[inline(never)]
        fn is_iterable_host(value: &Value) -> bool {
            matches!(value.view(), View::Host(object) if object.iterate(value).is_some())
        }
        matches!(self.kind(), Some(Kind::Tuple | Kind::List | Kind::Dict | Kind::Set | Kind::Range))
            || is_iterable_host(self)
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

    /// The elements of a list or a tuple.
    #[inline(always)]
    pub(crate) fn as_sequence(&self) -> Option<Items<'_>> {
        match self.cast::<List>() {
            Some(list) => Some(Items::List(list.read())),
            None => self.as_tuple().map(Items::Tuple),
        }
    }

    #[inline(always)]
    pub(crate) fn items(&self) -> Result<Items<'_>> {
        let Some(items) = self.as_sequence() else { return self.collect().map(Items::Other) };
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
            None if let Some(list) = self.cast::<List>().filter(|list| list.items.len() == count) => {
                Ok(Items::List(list.read()))
            }
            _ => self.unpack_other(count),
        }
    }

    #[inline(never)]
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
