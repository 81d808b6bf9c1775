//! The functions that every file has.

use std::cmp::Ordering;

use super::{Body, dict, sort};
use crate::ast::{BinaryOperator, UnaryOperator};
use crate::runtime::buffer::Buffer;
use crate::runtime::value::attribute::InlineCache;
use crate::runtime::value::{List, Range, Record, RecordKind, Table, View, compare, float, int, iterate, text};
use crate::{
    Arguments, Builtin, Callable, DiagnosticKind, Failure, Iterable, Printer, Result, StringBytes, Tag, Thread, Value,
    fail, meter,
};

// These have names of their own because the compiler treats their calls specially.
pub(crate) static RANGE: Builtin =
    Builtin::new("range", |arguments| range(arguments).map(Value::from)).constructing("range");
pub(crate) static TYPE: Builtin =
    Builtin::new("type", |arguments| Ok(one(arguments)?.type_name().into())).constructing("type");
pub(crate) static ENUMERATE: Builtin = Builtin::new("enumerate", enumerate);
pub(crate) static ZIP: Builtin = Builtin::new("zip", zip);
pub(crate) static LEN: Builtin = Builtin::new("len", |arguments| length(one(arguments)?));
pub(crate) static TUPLE: Builtin = Builtin::new("tuple", |arguments| match arguments.positional()? {
    (Some(Iterable(tuple)),) if tuple.as_tuple().is_some() => Ok(tuple.clone()),
    (Some(Iterable(items)),) => Value::tuple_of(items.items()?.iter().cloned()),
    (None,) => Ok(Value::small_tuple([])),
})
.constructing("tuple");

pub(super) static FUNCTIONS: [Builtin; 25] = [
    Builtin::new("abs", abs),
    Builtin::new("all", |arguments| has(arguments, false).map(|has_false| (!has_false).into())),
    Builtin::new("any", |arguments| has(arguments, true).map(Value::from)),
    Builtin::new("bool", |arguments| {
        arguments.positional().map(|(x,): (Option<&Value>,)| x.is_some_and(Value::truth).into())
    })
    .constructing("bool"),
    Builtin::new("bytes", bytes).constructing("bytes"),
    Builtin::new("chr", chr),
    Builtin::new("dict", dict::dict).constructing("dict"),
    Builtin::new("dir", |arguments| Buffer::from_slice(&one(arguments)?.listed_names()).map(Value::from)),
    Builtin::new("error_tags", error_tags),
    Builtin::new("fail", fail),
    Builtin::new("float", to_float).constructing("float"),
    Builtin::new("getattr", getattr),
    Builtin::new("hasattr", hasattr),
    Builtin::new("hash", hash),
    Builtin::new("int", to_int).constructing("int"),
    Builtin::new("list", |arguments| arguments.positional().and_then(|(items,)| collect(items)).map(Value::from))
        .constructing("list"),
    extremum::<true>("max"),
    extremum::<false>("min"),
    Builtin::new("ord", ord),
    Builtin::with_thread("print", print),
    Builtin::new("repr", |arguments| printed(one(arguments)?)),
    Builtin::new("reversed", reversed),
    Builtin::new("set", set).constructing("set"),
    Builtin::with_thread("sorted", sort::sorted),
    Builtin::new("str", to_str).constructing("string"),
];

#[inline(always)]
pub(crate) fn one<'a>(arguments: &Arguments<'a>) -> Result<&'a Value> {
    arguments.positional().map(|(value,)| value)
}

#[inline(always)]
pub(crate) fn length(value: &Value) -> Result<Value> {
    value.length().map(Value::from).ok_or_else(|| no_length(value))
}

#[cold]
fn no_length(value: &Value) -> Failure {
    Failure::new(format_args!("value of type {} has no len", value.type_name()))
}

fn abs(arguments: &Arguments<'_>) -> Result<Value> {
    let number = one(arguments)?;
    match number.view() {
        View::Int(int) => Ok(int.abs().into()),
        View::Float(float) => Ok(float.abs().into()),
        View::Big(_) if number.as_saturated_int() < Some(0) => number.unary(UnaryOperator::Minus),
        View::Big(_) => Ok(number.clone()),
        _ => Err(number.unwanted("int or float")),
    }
}

/// Whether an element has this truth.
fn has(arguments: &Arguments<'_>, truth: bool) -> Result<bool> {
    let (Iterable(items),) = arguments.positional()?;
    items.any(|item| Ok(item.truth() == truth))
}

fn bytes(arguments: &Arguments<'_>) -> Result<Value> {
    let value = one(arguments)?;
    match value.view() {
        View::Bytes(_) => Ok(value.clone()),
        View::Str(bytes) => Value::bytes_of([text::lossy(bytes).as_bytes()]),
        _ if value.is_iterable() => Value::bytes_of([&value.to::<Vec<u8>>()?]),
        _ => Err(value.unwanted("string, bytes, or iterable of ints")),
    }
}

fn chr(arguments: &Arguments<'_>) -> Result<Value> {
    match arguments.positional()? {
        (code @ ..0i64,) => fail!("Unicode code point {code} out of range (<0)"),
        (code @ 0x11_0000..,) => fail!("Unicode code point U+{code:X} out of range (>0x10FFFF)"),
        (code,) => Ok(char::from_u32(code as u32).unwrap_or(char::REPLACEMENT_CHARACTER).into()),
    }
}

fn ord(arguments: &Arguments<'_>) -> Result<Value> {
    let value = one(arguments)?;
    match value.view() {
        View::Str(bytes) => match text::first_character(bytes) {
            Some((character, length)) if length == bytes.len() => Ok(u32::from(character).into()),
            _ => fail!("string encodes {} Unicode code points, want 1", text::characters(bytes).count()),
        },
        View::Bytes(&[byte]) => Ok(byte.into()),
        View::Bytes(bytes) => fail!("bytes has length {}, want 1", bytes.len()),
        _ => Err(value.unwanted("string or bytes")),
    }
}

fn collect(items: Option<Iterable<'_>>) -> Result<Buffer<Value>> {
    items.map_or(Ok(Buffer::new()), |Iterable(items)| items.collect())
}

fn enumerate(arguments: &Arguments<'_>) -> Result<Value> {
    let (items, start): (_, Option<i64>) = arguments.named(["", "start"])?;
    let mut pairs = collect(Some(items))?;
    for (index, item) in pairs.iter_mut().enumerate() {
        meter::charge(1)?;
        *item = Value::small_tuple([(i128::from(start.unwrap_or(0)) + index as i128).into(), item.take()]);
    }
    Ok(pairs.into())
}

fn reversed(arguments: &Arguments<'_>) -> Result<Value> {
    let mut items = arguments.positional().and_then(|(Iterable(items),)| items.collect())?;
    items.reverse();
    Ok(items.into())
}

fn zip(arguments: &Arguments<'_>) -> Result<Value> {
    let sequences = arguments.only_positional()?;
    if let Some((index, other)) = sequences.iter().enumerate().find(|(_, sequence)| !sequence.is_iterable()) {
        fail!("argument #{} is not iterable: {}", index + 1, other.type_name());
    }
    let mut iterators = Buffer::try_from_iter(sequences.iter().map(Value::iterate))?;
    let mut rows = Buffer::with_capacity(iterators.iter().map(|items| items.size_hint().0).min().unwrap_or(0))?;
    let mut row = Buffer::with_capacity(sequences.len())?;
    loop {
        for items in iterators.iter_mut() {
            let Some(item) = items.next() else { return Ok(rows.into()) };
            row.push(item?)?;
        }
        if row.is_empty() {
            return Ok(rows.into());
        }
        rows.push(Value::tuple_of(row.drain(0))?)?;
    }
}

fn set(arguments: &Arguments<'_>) -> Result<Value> {
    let (items,): (Option<Iterable<'_>>,) = arguments.positional()?;
    items.map_or(Ok(Table::default()), |Iterable(items)| super::set::table_of(items)).map(Table::into_set)
}

#[inline]
pub(crate) fn range(arguments: &Arguments<'_>) -> Result<Range> {
    match arguments.positional()? {
        (stop, None, _) => Range::new(0, stop, 1),
        (start, Some(stop), step) => Range::new(start, stop, Option::unwrap_or(step, 1)),
    }
}

fn error_tags(arguments: &Arguments<'_>) -> Result<Value> {
    let tag = |name: &Value| {
        let text: &str = name.to()?;
        meter::afford(text.len()).map(|()| (name.clone(), Tag::new(text).into()))
    };
    RecordKind::Tags.record(Value::NONE, Buffer::try_from_iter(arguments.only_positional()?.iter().map(tag))?.drain(0))
}

/// The positional arguments as `print` and `fail` join them.
fn joined(arguments: &Arguments<'_>, prefix: &str) -> Result<Printer> {
    let (separator,): (Option<StringBytes<'_>>,) = arguments.split().1.named(["sep"])?;
    let mut printer = Printer::with_capacity(64)?;
    printer.text(prefix)?;
    for (index, value) in arguments.rest().iter().enumerate() {
        printer.bytes(if index > 0 { separator.map_or(b" ", |separator| separator.0) } else { b"" })?;
        match value.as_bytes() {
            Some(bytes) if prefix.is_empty() => printer.bytes(bytes),
            _ => printer.str(value),
        }?;
    }
    Ok(printer)
}

fn print(thread: &mut Thread, arguments: &Arguments<'_>) -> Result<Value> {
    let mut line = joined(arguments, "")?;
    line.text("\n")?;
    thread.print(&line.out).map(Value::from)
}

fn fail(arguments: &Arguments<'_>) -> Result<Value> {
    let failure = Failure::of_kind(DiagnosticKind::Fail, text::lossy(&joined(arguments, "fail: ")?.out));
    let signal = arguments.rest().iter().find(|value| value.signals_error());
    Err(match signal.cloned().map(Value::into_error).transpose()?.map(|error| error.report()) {
        Some(error) if error.message != error.tag.name() => failure.with_note(error.to_string()).with_error(error),
        Some(error) => failure.with_error(error),
        None => failure,
    })
}

fn printed(value: &Value) -> Result<Value> {
    if let Some(int) = value.as_small_int() {
        return Value::short_decimal(int).map_or_else(|| Value::text(itoa::Buffer::new().format(int).as_bytes()), Ok);
    }
    let mut printer = Printer::with_capacity(64)?;
    printer.repr(value).and_then(|()| printer.finish())
}

fn to_str(arguments: &Arguments<'_>) -> Result<Value> {
    let value = one(arguments)?;
    match value.view() {
        View::Str(_) => Ok(value.clone()),
        View::Bytes(bytes) => Value::text(text::lossy(bytes).as_bytes()),
        _ => printed(value),
    }
}

fn to_float(arguments: &Arguments<'_>) -> Result<Value> {
    let (Some(value),): (Option<&Value>,) = arguments.positional()? else { return Ok(0.0.into()) };
    let float = match value.view() {
        View::Bool(truth) => truth.into(),
        View::Str(bytes) => meter::charge(bytes.len() / 4).and_then(|()| float::parse(&text::lossy(bytes)))?,
        _ => value.to_float()?.ok_or_else(|| value.unwanted("number or string"))?,
    };
    Ok(float.into())
}

fn to_int(arguments: &Arguments<'_>) -> Result<Value> {
    let (value, base): (&Value, Option<i64>) = arguments.named(["x", "base"])?;
    match (value.view(), base) {
        (View::Str(text), None | Some(0 | 2..=36)) => match parse_int(text, base.unwrap_or(10) as u32)? {
            Some(int) => Ok(int),
            None => {
                fail!("invalid literal with base {}: {}", base.unwrap_or(10), text::lossy(&text[..text.len().min(200)]))
            }
        },
        (View::Str(_), _) => fail!("base must be an integer >= 2 && <= 36"),
        (_, Some(_)) => fail!("can't convert non-string with explicit base"),
        (View::Int(_) | View::Big(_), _) => Ok(value.clone()),
        (View::Bool(truth), _) => Ok(u8::from(truth).into()),
        (View::Float(float), _) => float::truncated(float),
        _ => fail!("cannot convert {} to int", value.type_name()),
    }
}

fn parse_int(text: &[u8], base: u32) -> Result<Option<Value>> {
    let unsigned = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    let (digits, radix) = match (unsigned, base) {
        ([b'0', b'x' | b'X', digits @ ..], 0 | 16) => (digits, 16),
        ([b'0', b'o' | b'O', digits @ ..], 0 | 8) => (digits, 8),
        ([b'0', b'b' | b'B', digits @ ..], 0 | 2) => (digits, 2),
        ([b'0', digits @ ..], 0) if digits.iter().any(|&digit| digit != b'0') => return Ok(None),
        (digits, 0) => (digits, 10),
        given => given,
    };
    int::parse(digits, radix, text.starts_with(b"-"))
}

fn getattr(arguments: &Arguments<'_>) -> Result<Value> {
    let (object, StringBytes(_), default): (&Value, _, _) = arguments.positional()?;
    let name = &arguments.values[1];
    object.bound_attribute(name, &InlineCache::default())?.or(default).ok_or_else(|| object.no_attribute(name))
}

fn hasattr(arguments: &Arguments<'_>) -> Result<Value> {
    let (object, StringBytes(_)): (&Value, _) = arguments.positional()?;
    let name = &arguments.values[1];
    Ok(Value::bool(match object.cast::<Record>() {
        Some(record) => meter::charge_bytes(name.length().unwrap_or(0)).map(|()| record.position(name).is_some())?,
        None => object.find_attribute(name, &InlineCache::default())?.is_some(),
    }))
}

/// The specification fixes these: Java's hash for a string, and FNV-1a for bytes.
fn hash(arguments: &Arguments<'_>) -> Result<Value> {
    let value = one(arguments)?;
    meter::charge(value.length().unwrap_or(0).min(i32::MAX as usize) / 4)?;
    let java = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
    match value.view() {
        View::Str(bytes) if bytes.is_ascii() => Ok(bytes.iter().map(|&byte| byte.into()).fold(0, java).into()),
        View::Str(bytes) => Ok(text::lossy(bytes).encode_utf16().fold(0, java).into()),
        View::Bytes(bytes) => Ok(bytes
            .iter()
            .fold(0x811c_9dc5u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
            .into()),
        _ => Err(value.unwanted("string or bytes")),
    }
}

const fn extremum<const IS_MAX: bool>(name: &'static str) -> Builtin {
    let body = Body::Either(
        |arguments| best_without_key::<IS_MAX>(arguments.values),
        |thread, arguments| match arguments.split().1.named(["key"])? {
            (Some(Callable(key)),) => {
                best::<IS_MAX>(arguments.rest(), |item| thread.call(key, std::slice::from_ref(item)))
            }
            (None,) => best_without_key::<IS_MAX>(arguments.rest()),
        },
    );
    Builtin { name, body, returns_errors: false, instance_type: None }
}

/// Like [`best`], with a fast path for small ints.
fn best_without_key<const IS_MAX: bool>(candidates: &[Value]) -> Result<Value> {
    let of_ints = |items: &[Value]| {
        let (first, later) = items.split_first()?;
        let better = if IS_MAX { i64::max } else { i64::min };
        let best =
            later.iter().try_fold(first.as_small_int()?, |best, item| Some(better(best, item.as_small_int()?)))?;
        Some(meter::charge(items.len()).map(|()| Value::from_doubled_int(best * 2)))
    };
    let found = match candidates {
        [only] => only.cast::<List>().and_then(|list| of_ints(&list.read())),
        _ => of_ints(candidates),
    };
    found.unwrap_or_else(|| best::<IS_MAX>(candidates, |item| Ok(item.clone())))
}

/// The first of the `candidates`, or of the elements of the only one, whose key no other beats.
#[inline(never)]
fn best<const IS_MAX: bool>(candidates: &[Value], mut key: impl FnMut(&Value) -> Result<Value>) -> Result<Value> {
    let (operator, beats) =
        if IS_MAX { (BinaryOperator::Greater, Ordering::Greater) } else { (BinaryOperator::Less, Ordering::Less) };
    let mut best: Option<(Value, Value)> = None;
    let mut consider = |item: &Value| {
        let key = key(item)?;
        if best.as_ref().map_or(Ok(Some(beats)), |(_, best)| compare::order(operator, &key, best))? == Some(beats) {
            best = Some((item.clone(), key));
        }
        Ok(false)
    };
    match candidates {
        [] => {
            let name = if IS_MAX { "max" } else { "min" };
            return Err(Failure::new(format_args!("{name} requires at least one positional argument")).verbatim());
        }
        [items] => _ = items.any(consider)?,
        _ => _ = iterate::position(candidates, &mut consider)?,
    }
    best.map(|(item, _)| item).ok_or_else(|| Failure::new("argument is an empty sequence"))
}
