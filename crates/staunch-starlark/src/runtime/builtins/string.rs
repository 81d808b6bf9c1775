//! The methods of strings and of bytes. Those that cut are in `split`, and those that know letters in `case`.

use super::{case, format, split};
use crate::runtime::buffer::Buffer;
use crate::runtime::heap::vectors;
use crate::runtime::value::{Elements, index, text};
use crate::{Arguments, Builtin, FromValue, Iterable, Object, Printer, Result, StringBytes, Value, fail, meter};

pub(crate) static METHODS: [Builtin; 35] = [
    Builtin::new("capitalize", case::capitalize),
    Builtin::new("codepoint_ords", |arguments| Pieces::CodepointOrds.of(arguments)),
    Builtin::new("codepoints", |arguments| Pieces::Codepoints.of(arguments)),
    Builtin::new("count", count),
    Builtin::new("elem_ords", |arguments| Pieces::ElemOrds.of(arguments)),
    Builtin::new("elems", |arguments| Pieces::Elems.of(arguments)),
    Builtin::new("endswith", |arguments| has_affix(arguments, text::ends_with)),
    Builtin::new("find", |arguments| find(arguments, text::find).map(found_or_minus_one)),
    Builtin::new("format", format::format),
    Builtin::new("index", |arguments| find(arguments, text::find).and_then(found_or_failure)),
    Builtin::new("isalnum", |arguments| case::consists_of(arguments, |it| case::is_letter(it) || case::is_digit(it))),
    Builtin::new("isalpha", |arguments| case::consists_of(arguments, case::is_letter)),
    Builtin::new("isdigit", |arguments| case::consists_of(arguments, case::is_digit)),
    Builtin::new("islower", |arguments| case::is_all(arguments, case::lower)),
    Builtin::new("isspace", |arguments| case::consists_of(arguments, char::is_whitespace)),
    Builtin::new("istitle", case::is_title),
    Builtin::new("isupper", |arguments| case::is_all(arguments, case::upper)),
    Builtin::new("join", join),
    Builtin::new("lower", |arguments| case::mapped(arguments, u8::to_ascii_lowercase, case::lower)),
    Builtin::new("lstrip", split::strip::<true, false>),
    Builtin::new("partition", split::partition::<false>),
    Builtin::new("removeprefix", |arguments| remove_affix(arguments, <[u8]>::strip_prefix)),
    Builtin::new("removesuffix", |arguments| remove_affix(arguments, <[u8]>::strip_suffix)),
    Builtin::new("replace", replace),
    Builtin::new("rfind", |arguments| find(arguments, text::rfind).map(found_or_minus_one)),
    Builtin::new("rindex", |arguments| find(arguments, text::rfind).and_then(found_or_failure)),
    Builtin::new("rpartition", split::partition::<true>),
    Builtin::new("rsplit", split::split::<true>),
    Builtin::new("rstrip", split::strip::<false, true>),
    Builtin::new("split", split::split::<false>),
    Builtin::new("splitlines", split::lines),
    Builtin::new("startswith", |arguments| has_affix(arguments, text::starts_with)),
    Builtin::new("strip", split::strip::<true, true>),
    Builtin::new("title", case::title),
    Builtin::new("upper", |arguments| case::mapped(arguments, u8::to_ascii_uppercase, case::upper)),
];

pub(crate) static BYTES_METHODS: [Builtin; 1] = [Builtin::new("elems", |arguments| Pieces::Bytes.of(arguments))];

#[inline(always)]
pub(super) fn this<'a>(arguments: &Arguments<'a>) -> &'a [u8] {
    arguments.receiver.as_string_bytes().unwrap_or_default()
}

/// A part of the receiver, which is the receiver itself if it is all of it.
#[inline(always)]
pub(super) fn part(arguments: &Arguments<'_>, part: &[u8]) -> Result<Value> {
    if part.len() == this(arguments).len() { Ok(arguments.receiver.clone()) } else { Value::text(part) }
}

/// For a method like `find(x, start, end)`: returns `x`, the receiver's `[start:end]`, and the offset of that slice.
#[inline(always)]
fn bounded<'a, T: FromValue<'a>>(arguments: &Arguments<'a>) -> Result<(T, &'a [u8], usize)> {
    let (first, start, end) = arguments.positional()?;
    let whole = this(arguments);
    let span = index::span(start, end, whole.len())?;
    Ok((first, &whole[span.clone()], span.start))
}

#[inline(always)]
fn find(arguments: &Arguments<'_>, search: impl Fn(&[u8], &[u8]) -> Result<Option<usize>>) -> Result<Option<usize>> {
    let (StringBytes(needle), haystack, start) = bounded(arguments)?;
    Ok(search(haystack, needle)?.map(|offset| start + offset))
}

fn found_or_minus_one(found: Option<usize>) -> Value {
    found.map_or(-1, |offset| offset as i64).into()
}

fn found_or_failure(found: Option<usize>) -> Result<Value> {
    found.map_or_else(|| fail!("substring not found"), |offset| Ok(offset.into()))
}

fn count(arguments: &Arguments<'_>) -> Result<Value> {
    let (StringBytes(needle), haystack, _) = bounded(arguments)?;
    meter::charge(haystack.len() / 4)?;
    Ok(Value::from(match *needle {
        [] => text::characters(haystack).count() + 1,
        [byte] => memchr::memchr_iter(byte, haystack).count(),
        _ if needle.len() > haystack.len() => 0,
        _ => memchr::memmem::find_iter(haystack, needle).count(),
    }))
}

#[inline(always)]
fn has_affix(arguments: &Arguments<'_>, has: impl Fn(&[u8], &[u8]) -> bool) -> Result<Value> {
    let (affixes, substring, _): (&Value, _, _) = bounded(arguments)?;
    let has = |affix: &[u8]| meter::charge_bytes(affix.len()).map(|()| has(substring, affix));
    if let Some(affix) = affixes.as_string_bytes() {
        return has(affix).map(Value::from);
    }
    for (index, affix) in
        affixes.as_tuple().ok_or_else(|| affixes.unwanted("string or tuple of string"))?.iter().enumerate()
    {
        let Some(affix) = affix.as_string_bytes() else {
            fail!("want string, got {}, for element {index}", affix.type_name())
        };
        if meter::charge(1).and_then(|()| has(affix))? {
            return Ok(Value::TRUE);
        }
    }
    Ok(Value::FALSE)
}

fn remove_affix(arguments: &Arguments<'_>, strip: for<'a> fn(&'a [u8], &[u8]) -> Option<&'a [u8]>) -> Result<Value> {
    let (StringBytes(affix),) = arguments.positional()?;
    let whole = this(arguments);
    meter::charge_bytes(affix.len())?;
    part(arguments, strip(whole, affix).unwrap_or(whole))
}

fn join(arguments: &Arguments<'_>) -> Result<Value> {
    let (Iterable(items),) = arguments.positional()?;
    let separator = this(arguments);
    let items = items.items()?;
    let mut length = 0usize;
    for item in items.iter() {
        let Some(bytes) = item.as_string_bytes() else { fail!("in list, want string, got {}", item.type_name()) };
        length = length.saturating_add(bytes.len() + separator.len());
    }
    Value::filled_text(length.saturating_sub(separator.len()), |mut rest| {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                rest = vectors::write_bytes(separator, rest);
            }
            rest = vectors::write_bytes(item.as_string_bytes().unwrap_or_default(), rest);
        }
    })
}

fn replace(arguments: &Arguments<'_>) -> Result<Value> {
    let (StringBytes(old), StringBytes(new), limit) = arguments.positional()?;
    let mut rest = this(arguments);
    let mut replaced = Buffer::<u8>::new();
    let mut done = 0;
    while done < split::at_most(limit) {
        // The empty string is found before each character, and at the end.
        let found = if old.is_empty() && done > 0 {
            text::first_character(rest).map(|it| it.1)
        } else {
            text::find(rest, old)?
        };
        let Some(offset) = found else { break };
        meter::charge(1)?;
        replaced.reserve(rest.len().min(offset + 64) + new.len())?;
        replaced.extend_from_slice(&rest[..offset])?;
        replaced.extend_from_slice(new)?;
        rest = &rest[offset + old.len()..];
        done += 1;
    }
    if done == 0 { Ok(arguments.receiver.clone()) } else { Value::concatenated(&replaced, rest) }
}

/// What `elems()`, `codepoints()` and the like return: a lazy sequence over the string or bytes that is attached to it.
#[derive(Clone, Copy, PartialEq)]
enum Pieces {
    Elems,
    ElemOrds,
    Codepoints,
    CodepointOrds,
    Bytes,
}

impl Pieces {
    fn of(self, arguments: &Arguments<'_>) -> Result<Value> {
        arguments.positional().map(|()| Value::object_with(self, arguments.receiver.clone()))
    }

    fn are_bytes(self) -> bool {
        !matches!(self, Self::Codepoints | Self::CodepointOrds)
    }

    /// The piece at `offset`, and its length.
    #[inline]
    fn at(self, whole: &Value, offset: usize) -> Option<(Value, usize)> {
        let rest = whole.as_string_bytes().or(whole.as_bytes())?.get(offset..)?;
        match self {
            Self::Elems => Some((Value::short_string(rest.get(..1)?)?, 1)),
            Self::ElemOrds | Self::Bytes => Some(((*rest.first()?).into(), 1)),
            Self::Codepoints => text::first_character(rest).map(|(character, length)| (character.into(), length)),
            Self::CodepointOrds => {
                text::first_character(rest).map(|(character, length)| (u32::from(character).into(), length))
            }
        }
    }
}

impl Object for Pieces {
    fn type_name(&self) -> &str {
        ["string.elems", "string.elems", "string.codepoints", "string.codepoints", "bytes.elems"][*self as usize]
    }

    fn print(&self, this: &Value, out: &mut Printer) -> Result<()> {
        out.repr(this.attached())?;
        out.text([".elems()", ".elem_ords()", ".codepoints()", ".codepoint_ords()", ".elems()"][*self as usize])
    }

    fn truth(&self, _: &Value) -> bool {
        true
    }

    fn length(&self, this: &Value) -> Option<usize> {
        this.attached().length().filter(|_| self.are_bytes())
    }

    fn element(&self, this: &Value, position: usize) -> Result<Option<Value>> {
        Ok(self.at(this.attached(), position).map(|(piece, _)| piece))
    }

    fn iterate(&self, this: &Value) -> Option<Elements> {
        let pieces = *self;
        let whole = this.attached().clone();
        let mut offset = 0;
        Some(Box::new(std::iter::from_fn(move || {
            let (piece, length) = pieces.at(&whole, offset)?;
            offset += length;
            Some(Ok(piece))
        })))
    }
}
