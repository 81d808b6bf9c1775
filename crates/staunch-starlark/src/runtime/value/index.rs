//! `x[i]`, `x[i] = y`, `x[i:j:k]` and `y in x`.

use std::ops::Range;

use super::compare::equal_bytes;
use super::{Dict, List, Str, View, attribute, float, iterate, text};
use crate::ast::BinaryOperator;
use crate::runtime::buffer::Buffer;
use crate::runtime::heap::Handle;
use crate::runtime::types;
use crate::{DiagnosticKind, Failure, Result, Value, fail};

/// The position that a small int names among `length` elements.
#[inline(always)]
pub(crate) fn quick_position(index: &Value, length: usize) -> Option<usize> {
    let index = index.as_small_int()? as usize;
    if index < length {
        return Some(index);
    }
    // A negative index has wrapped around, and wraps back.
    std::hint::cold_path();
    index.checked_add(length).is_none().then(|| index.wrapping_add(length)).filter(|&position| position < length)
}

/// The position that `index` names among the `length` elements of `sequence`; a negative one counts from the end.
#[inline(always)]
pub(crate) fn position(sequence: &Value, index: &Value, length: usize) -> Result<usize> {
    quick_position(index, length).map_or_else(|| far_position(sequence, index, length), Ok)
}

#[cold]
fn far_position(sequence: &Value, index: &Value, length: usize) -> Result<usize> {
    let what = sequence.type_name();
    let count = length as i64;
    match index.as_saturated_int() {
        None => fail!("{what} index: got {}, want int", index.type_name()),
        Some(int) if (-count..count).contains(&int) => Ok(int.rem_euclid(count) as usize),
        Some(_) if length == 0 => fail!("index {} out of range: empty {what}", index.brief()),
        Some(_) => fail!("{what} index {} out of range [-{length}:{}]", index.brief(), length - 1),
    }
}

/// Resolves one bound of a slice. A negative one counts from the end. The result is clamped to `least..=least +
/// length`, where `least` is 0 for a forward slice and -1 for a backward one.
#[inline(always)]
fn bound(value: Option<&Value>, length: usize, least: i64, what: &str) -> Result<Option<i64>> {
    #[cold]
    fn unusual(value: &Value, what: &str) -> Result<i64> {
        value.as_saturated_int().map_or_else(|| fail!("invalid {what} index: got {}, want int", value.type_name()), Ok)
    }
    let Some(value) = value.filter(|value| !value.is_none()) else { return Ok(None) };
    let int = value.as_small_int().map_or_else(|| unusual(value, what), Ok)?;
    Ok(Some(if int < 0 { (int + length as i64).max(least) } else { int.min(least + length as i64) }))
}

/// The positions of `[start:end]`.
#[inline(always)]
pub(crate) fn span(start: Option<&Value>, end: Option<&Value>, length: usize) -> Result<Range<usize>> {
    let start = bound(start, length, 0, "start")?.unwrap_or(0) as usize;
    Ok(start..bound(end, length, 0, "end")?.map_or(length, |end| end as usize).max(start))
}

/// The positions of `[start:end:step]`.
struct Stride {
    first: i64,
    end: i64,
    step: i64,
    count: usize,
}

impl Stride {
    #[inline]
    fn new(bounds: [Option<&Value>; 3], length: usize) -> Result<Self> {
        let [start, end, step] = bounds;
        let step = match step.filter(|step| !step.is_none()).map(|step| (step.as_saturated_int(), step)) {
            None => 1,
            Some((Some(0), _)) => fail!("zero is not a valid slice step"),
            Some((Some(step), _)) => step,
            Some((None, step)) => fail!("invalid slice step: got {}, want int", step.type_name()),
        };
        let (first, end) = if step > 0 {
            span(start, end, length).map(|span| (span.start as i64, span.end as i64))?
        } else {
            let first = bound(start, length, -1, "start")?.unwrap_or(length as i64 - 1);
            let end = bound(end, length, -1, "end")?.unwrap_or(-1);
            (first.max(end), end)
        };
        let count = if step == 1 { first.abs_diff(end) } else { first.abs_diff(end).div_ceil(step.unsigned_abs()) };
        Ok(Self { first, end, step, count: count as usize })
    }

    fn positions(&self) -> impl ExactSizeIterator<Item = usize> {
        (0..self.count).map(|index| (self.first + index as i64 * self.step) as usize)
    }

    fn of<T: Clone>(&self, items: &[T]) -> impl ExactSizeIterator<Item = T> {
        self.positions().map(|position| items[position].clone())
    }

    fn of_bytes(&self, bytes: &[u8], make: impl FnOnce(&[u8]) -> Result<Value>) -> Result<Value> {
        match self.step {
            1 => make(&bytes[self.first as usize..][..self.count]),
            _ => make(&Buffer::from_exact(self.of(bytes))?),
        }
    }
}

impl Value {
    /// `self[key]`
    #[inline(never)]
    pub fn index(&self, key: &Self) -> Result<Self> {
        if let Some(items) = self.as_tuple()
            && let Some(position) = quick_position(key, items.len())
        {
            Ok(items[position].clone())
        } else if let Some(bytes) = self.as_string_bytes()
            && let Some(position) = quick_position(key, bytes.len())
        {
            Self::text(&[bytes[position]])
        } else {
            self.other_index(key)
        }
    }

    #[inline(never)]
    fn other_index(&self, key: &Self) -> Result<Self> {
        match self.view() {
            View::Dict(dict) => look_up(dict, key),
            View::Tuple(items) => Ok(items[position(self, key, items.len())?].clone()),
            View::List(list) => position(self, key, list.items.len()).map(|position| list.read()[position].clone()),
            View::Str(bytes) => Self::text(&[bytes[position(self, key, bytes.len())?]]),
            View::Bytes(bytes) => Ok(Self::bytes(&[bytes[position(self, key, bytes.len())?]])),
            View::Range(range) => Ok(range.at(position(self, key, range.len())?).into()),
            View::Host(object) if object.is_mapping() => object.get(self, key)?.ok_or_else(|| missing_key(self, key)),
            View::Host(object)
                if let Some(length) = object.length(self)
                    && let Some(item) = object.element(self, position(self, key, length)?)? =>
            {
                Ok(item)
            }
            _ if self.is_type() && !matches!(key.view(), View::Int(_) | View::Big(_)) => {
                types::parameterised(self, key)
            }
            _ => fail!("unhandled index operation {}[{}]", self.type_name(), key.type_name()),
        }
    }

    /// `self[key] = value`
    #[inline(always)]
    pub fn set_index(&self, key: &Self, value: Self) -> Result<()> {
        if let Some(list) = self.cast::<List>() {
            if let Ok(mut items) = list.write_to_store([&value])
                && let Some(position) = quick_position(key, items.len())
            {
                let old = std::mem::replace(&mut items[position], value);
                drop((items, old));
                return Ok(());
            }
        } else if let Some(dict) = self.cast::<Dict>() {
            return dict.insert(key, value);
        }
        self.other_set_index(key, value)
    }

    #[inline(never)]
    fn other_set_index(&self, key: &Self, value: Self) -> Result<()> {
        match self.view() {
            // The index is wrong, or else the list may not change.
            View::List(list) => {
                position(self, key, list.items.len())?;
                list.shrink("assign to element of").map(drop)
            }
            View::Host(object) if object.is_mapping() => object.set(self, key, value),
            View::Host(object) if let Some(length) = object.length(self) => {
                object.set_element(self, position(self, key, length)?, value)
            }
            _ => Err(no_item_assignment(self)),
        }
    }

    /// Lets `change` modify `self[key]` in place. Returns `None` unless this is a mutable list or dict with that
    /// element.
    ///
    /// The cycle collector is not told of the change. If it can close a cycle, the caller must store the element again.
    pub(crate) fn lend_element<T>(&self, key: &Self, change: impl FnOnce(&mut Self) -> T) -> Option<T> {
        match self.view() {
            View::List(list) => {
                let position = quick_position(key, list.items.len())?;
                Some(change(&mut list.write_acyclic().ok()?[position]))
            }
            View::Dict(dict) => dict.write_acyclic().ok()?.get_mut(key).ok()?.map(change),
            _ => None,
        }
    }

    /// `self[start:end:step]`
    #[inline(always)]
    pub(crate) fn slice(&self, bounds: [Option<&Self>; 3]) -> Result<Self> {
        match bounds {
            [start, end, None] => self.slice_without_step(start, end),
            _ => self.other_slice(bounds),
        }
    }

    #[inline(never)]
    fn slice_without_step(&self, start: Option<&Self>, end: Option<&Self>) -> Result<Self> {
        if let Some(bytes) = self.as_string_bytes() {
            Self::text(&bytes[span(start, end, bytes.len())?])
        } else if let Some(list) = self.cast::<List>() {
            let items = list.read();
            Ok(Buffer::from_slice(&items[span(start, end, items.len())?])?.into())
        } else {
            self.other_slice([start, end, None])
        }
    }

    #[inline(never)]
    fn other_slice(&self, bounds: [Option<&Self>; 3]) -> Result<Self> {
        let invalid = || Failure::new(format_args!("invalid slice operand {}", self.type_name()));
        let stride = Stride::new(bounds, self.length().ok_or_else(invalid)?)?;
        match self.view() {
            View::Str(bytes) => stride.of_bytes(bytes, Self::text),
            View::Bytes(bytes) => stride.of_bytes(bytes, |bytes| Self::bytes_of([bytes])),
            View::Tuple(items) => Self::tuple_of(stride.of(items)),
            View::List(list) => Buffer::from_exact(stride.of(&list.read())).map(Self::from),
            View::Range(range) => Ok(range.slice(stride.first, stride.end, stride.step, stride.count).into()),
            View::Host(object) if !object.is_mapping() => {
                let items = stride.positions().map(|position| object.element(self, position)?.ok_or_else(invalid));
                Buffer::try_from_iter(items).map(Self::from)
            }
            _ => Err(invalid()),
        }
    }

    /// `item in self`
    #[inline(always)]
    pub fn contains(&self, item: &Self) -> Result<bool> {
        match self.cast::<Dict>() {
            Some(dict) => has_key(dict, item),
            None => self.other_contains(item),
        }
    }

    #[inline(never)]
    fn other_contains(&self, item: &Self) -> Result<bool> {
        let got = || item.type_name();
        match self.view() {
            View::Set(set) => set.read().contains(item),
            View::List(list) => Ok(find(&list.read(), item)?.is_some()),
            View::Tuple(items) => Ok(find(items, item)?.is_some()),
            View::Str(haystack) => match item.as_string_bytes() {
                Some(needle) => Ok(text::find(haystack, needle)?.is_some()),
                None => fail!("'in <string>' requires string as left operand, not {}", got()),
            },
            View::Bytes(haystack) => match (item.as_bytes(), item.as_saturated_int().map(u8::try_from)) {
                (Some(needle), _) => Ok(text::find(haystack, needle)?.is_some()),
                (_, Some(Ok(byte))) => Ok(text::find(haystack, &[byte])?.is_some()),
                (_, Some(Err(_))) => fail!("int in bytes: {} out of range", item.brief()),
                _ => fail!("'in bytes' requires bytes or int as left operand, not {}", got()),
            },
            View::Range(range) => match item.view() {
                View::Int(_) | View::Big(_) => Ok(item.as_int().is_some_and(|int| range.contains(int))),
                View::Float(float) => Ok(float.fract() == 0.0 && self.contains(&float::truncated(float)?)?),
                _ => fail!("'in <range>' requires integer as left operand, not {}", got()),
            },
            View::Host(object) if object.is_mapping() => Ok(object.get(self, item)?.is_some()),
            View::Host(object) if object.length(self).is_some() && self.is_iterable() => {
                Ok(find(&self.items()?, item)?.is_some())
            }
            _ => Ok(item.host_binary(BinaryOperator::In, self)?.truth()),
        }
    }
}

/// Where the first element is that equals `wanted`.
pub(crate) fn find(items: &[Value], wanted: &Value) -> Result<Option<usize>> {
    match wanted.cast::<Str>().map(Handle::tail) {
        _ if wanted.is_short_string() => iterate::position(items, |item| Ok(item.is(wanted))),
        Some(bytes) => {
            iterate::position(items, |item| item.cast::<Str>().map_or(Ok(false), |it| equal_bytes(bytes, it.tail())))
        }
        None => iterate::position(items, |item| wanted.equals(item)),
    }
}

/// What cannot be a key is in no dict, as starlark-go's tests have it.
#[inline(never)]
fn has_key(dict: &Handle<Dict>, key: &Value) -> Result<bool> {
    dict.read().contains(key).or_else(|failure| match failure.kind() {
        Some(DiagnosticKind::Fault) => Ok(false),
        _ => Err(failure),
    })
}

#[inline(never)]
pub(crate) fn look_up(dict: &Handle<Dict>, key: &Value) -> Result<Value> {
    let found = dict.read().get(key)?.cloned();
    found.ok_or_else(|| missing_key(dict.value(), key))
}

#[cold]
fn missing_key(mapping: &Value, key: &Value) -> Failure {
    let failure = Failure::new(format_args!("key {} not in {}", key.brief(), mapping.type_name()));
    let Some((dict, key)) = mapping.cast::<Dict>().zip(key.as_str()) else { return failure };
    match attribute::nearest(key, dict.read().iter().map(|entry| &entry.key)) {
        Some(near) => failure.with_help(format!("did you mean {near:?}?")),
        None => failure,
    }
}

pub(super) fn no_item_assignment(value: &Value) -> Failure {
    Failure::new(format_args!("{} value does not support item assignment", value.type_name()))
}
