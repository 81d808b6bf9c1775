//! `template % values`, `template.format(…)` and f-strings.
//!
//! A template that is a constant is parsed once, by the compiler, into a tuple of *pieces*. A piece is a string to copy,
//! or an int that stands for a [`Field`].

use super::string::this;
use crate::runtime::buffer::Buffer;
use crate::runtime::value::{View, float, int, text};
use crate::{Arguments, Printer, Result, Value, fail, meter};

/// The room to start with beyond the template's own length.
const ROOM: usize = 48;

/// The room to start with for a template that is parsed already.
const ROOM_FOR_PIECES: usize = 128;

/// A place in a template for an operand.
pub(crate) struct Field {
    pub operand: usize,
    /// The letter after a `%`, or [`Self::F_STRING`].
    pub conversion: u8,
}

impl Field {
    /// The conversion of a plain field of an f-string. It is like `s`, but writes bytes as their text.
    pub const F_STRING: u8 = u8::MAX;

    pub fn into_piece(self) -> Value {
        (self.operand << 8 | usize::from(self.conversion)).into()
    }

    #[inline(always)]
    fn of_piece(piece: &Value) -> Option<Self> {
        piece.as_small_int().map(|int| Self { operand: (int >> 8) as usize, conversion: int as u8 })
    }
}

/// Where the parsers of templates send what they find.
trait Output {
    fn literal(&mut self, bytes: &[u8]) -> Result<()>;

    fn field(&mut self, conversion: char, operand: &Value) -> Result<()>;
}

impl Output for Printer {
    #[inline(always)]
    fn literal(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes(bytes)
    }

    #[inline(always)]
    fn field(&mut self, conversion: char, operand: &Value) -> Result<()> {
        let is_plain = conversion == 's' || conversion == 'd' && operand.as_small_int().is_some();
        if is_plain { self.str(operand) } else { convert(self, conversion, operand) }
    }
}

/// Collects the pieces of a template whose operands are their own positions.
impl Output for Buffer<Value> {
    fn literal(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() { Ok(()) } else { self.push(Value::text(bytes)?) }
    }

    fn field(&mut self, conversion: char, position: &Value) -> Result<()> {
        if !conversion.is_ascii() {
            fail!("unknown conversion %{conversion}");
        }
        self.push(Field { operand: position.to()?, conversion: conversion as u8 }.into_piece())
    }
}

/// The pieces for `template % operands` with `count` operands, unless that must fail or needs a mapping.
pub(crate) fn pieces_of_interpolation(template: &[u8], count: usize) -> Option<Buffer<Value>> {
    let mut pieces = Buffer::new();
    fill(&mut pieces, template, &Vec::from_iter((0..count).map(Value::from)), None).ok().and(Some(pieces))
}

/// The pieces for `template.format(…)` with `count` arguments that end in these `names`, unless that must fail.
pub(crate) fn pieces_of_format(template: &Value, count: usize, names: &[Value]) -> Option<Buffer<Value>> {
    let mut pieces = Buffer::new();
    let values = &Vec::from_iter((0..count).map(Value::from));
    replace_fields(&mut pieces, &Arguments { receiver: template, values, names }).ok().and(Some(pieces))
}

/// The text of a template that is parsed already.
#[inline(never)]
pub(crate) fn render(pieces: &[Value], operands: &[Value]) -> Result<Value> {
    meter::charge(pieces.len() / 2)?;
    let mut out = Printer::with_capacity(ROOM_FOR_PIECES)?;
    for piece in pieces {
        match Field::of_piece(piece) {
            None => out.str(piece)?,
            Some(Field { operand, conversion: Field::F_STRING }) => match operands[operand].as_bytes() {
                Some(bytes) => out.text(&text::lossy(bytes))?,
                None => out.str(&operands[operand])?,
            },
            Some(Field { operand, conversion }) => out.field(conversion.into(), &operands[operand])?,
        }
    }
    out.finish()
}

#[inline(never)]
pub(crate) fn interpolate(template: &[u8], operand: &Value) -> Result<Value> {
    let is_mapping =
        matches!(operand.view(), View::Dict(_)) || matches!(operand.view(), View::Host(it) if it.is_mapping());
    let operands = operand.as_tuple().unwrap_or(std::slice::from_ref(operand));
    let mut out = Printer::with_capacity(template.len() + ROOM)?;
    fill(&mut out, template, operands, is_mapping.then_some(operand))?;
    out.finish()
}

/// Copies `rest` up to its first byte that `is_special`, and gives that byte.
#[inline]
fn copy_until(out: &mut impl Output, rest: &mut &[u8], is_special: impl Fn(u8) -> bool) -> Result<Option<u8>> {
    let (plain, after) = rest.split_at(rest.iter().position(|&byte| is_special(byte)).unwrap_or(rest.len()));
    meter::charge(1)?;
    out.literal(plain)?;
    *rest = after;
    Ok(rest.split_off_first().copied())
}

fn fill(out: &mut impl Output, mut rest: &[u8], operands: &[Value], mapping: Option<&Value>) -> Result<()> {
    let mut operands = operands.iter();
    while copy_until(out, &mut rest, |byte| byte == b'%')?.is_some() {
        let keyed;
        let operand = match rest {
            [b'%', after @ ..] => {
                rest = after;
                out.literal(b"%")?;
                continue;
            }
            [b'(', after @ ..] => {
                let Some(end) = text::find(after, b")")? else { fail!("incomplete format key") };
                let Some(mapping) = mapping else { fail!("format requires a mapping") };
                keyed = mapping.index(&Value::text(&after[..end])?)?;
                rest = &after[end + 1..];
                &keyed
            }
            [] => fail!("incomplete format"),
            _ => operands.next().map_or_else(|| fail!("not enough arguments for format string"), Ok)?,
        };
        let Some((conversion, length)) = text::first_character(rest) else { fail!("incomplete format") };
        out.field(conversion, operand)?;
        rest = &rest[length..];
    }
    if operands.len() > 0 && mapping.is_none() {
        fail!("too many arguments for format string");
    }
    Ok(())
}

#[inline(never)]
fn convert(out: &mut Printer, conversion: char, operand: &Value) -> Result<()> {
    let start = out.out.len();
    let got = || operand.type_name();
    match (conversion.to_ascii_lowercase(), conversion, operand.view()) {
        (_, 'r', _) => return out.repr(operand),
        (_, 'd' | 'i' | 'o' | 'x' | 'X', number) => {
            let radix = match conversion {
                'o' => 8,
                'x' | 'X' => 16,
                _ => 10,
            };
            match number {
                View::Int(_) | View::Big(_) => int::write(&mut out.out, operand, radix)?,
                View::Float(float) => int::write(&mut out.out, &float::truncated(float)?, radix)?,
                _ => fail!("%{conversion} format requires integer: cannot convert {} to int", got()),
            }
        }
        (style @ ('e' | 'f' | 'g'), ..) => match operand.to_float()? {
            Some(float) => float::write(&mut out.out, float, style as u8)?,
            None => fail!("%{conversion} format requires float, not {}", got()),
        },
        (_, 'c', View::Str(bytes)) if text::characters(bytes).take(2).count() == 1 => out.bytes(bytes)?,
        (_, 'c', View::Str(_)) => fail!("%c format requires a single-character string"),
        (_, 'c', View::Int(code @ 0..0x11_0000)) => {
            out.str(&char::from_u32(code as u32).unwrap_or(char::REPLACEMENT_CHARACTER).into())?;
        }
        (_, 'c', View::Int(_) | View::Big(_)) => {
            fail!("%c format requires a valid Unicode code point, got {}", operand.brief())
        }
        (_, 'c', _) => fail!("%c format requires int or single-character string, not {}", got()),
        (_, '0'..='9' | '.' | '-' | '+' | '#', _) => {
            fail!("unknown conversion %{conversion}: Starlark has no flags, widths or precisions")
        }
        _ => fail!("unknown conversion %{conversion}"),
    }
    if conversion.is_ascii_uppercase() {
        out.out[start..].make_ascii_uppercase();
    }
    Ok(())
}

pub(super) fn format(arguments: &Arguments<'_>) -> Result<Value> {
    let mut out = Printer::with_capacity(this(arguments).len() + ROOM)?;
    replace_fields(&mut out, arguments)?;
    out.finish()
}

fn replace_fields(out: &mut impl Output, arguments: &Arguments<'_>) -> Result<()> {
    let mut rest = this(arguments);
    let mut fields = Fields { arguments, next: 0, is_manual: false };
    while let Some(brace) = copy_until(out, &mut rest, |byte| matches!(byte, b'{' | b'}'))? {
        if let Some(after) = rest.strip_prefix(&[brace]) {
            rest = after;
            out.literal(&[brace])?;
        } else if brace == b'}' {
            fail!("single '}}' in format");
        } else if let Some(end) = text::find(rest, b"}")? {
            fields.write(out, &rest[..end])?;
            rest = &rest[end + 1..];
        } else {
            fail!("unmatched '{{' in format");
        }
    }
    Ok(())
}

struct Fields<'a> {
    arguments: &'a Arguments<'a>,
    /// The argument of the next `{}`.
    next: usize,
    is_manual: bool,
}

impl<'a> Fields<'a> {
    /// `field` is `name!conversion:spec`, where each part may be left out.
    #[inline]
    fn write(&mut self, out: &mut impl Output, field: &[u8]) -> Result<()> {
        let cut = |bytes: &'_ [u8], mark| bytes.iter().position(|&byte| byte == mark).unwrap_or(bytes.len());
        let (before_spec, spec) = field.split_at(cut(field, b':'));
        let (name, conversion) = before_spec.split_at(cut(before_spec, b'!'));
        let value = self.argument(name)?;
        match (conversion, spec) {
            (b"" | b"!s", b"" | b":") => out.field('s', value),
            (b"!r", b"" | b":") => out.field('r', value),
            (_, b"" | b":") => fail!("unknown conversion {:?}", text::lossy(&conversion[1..])),
            _ => fail!("format spec features not supported in replacement fields: {}", text::lossy(&spec[1..])),
        }
    }

    #[inline]
    fn argument(&mut self, name: &[u8]) -> Result<&'a Value> {
        let index = match name {
            [] if self.is_manual => fail!("cannot switch from manual field specification to automatic field numbering"),
            [] => self.next,
            _ if !name.iter().all(u8::is_ascii_digit) => return self.keyword(name),
            _ if self.next > 0 => fail!("cannot switch from automatic field numbering to manual field specification"),
            _ => text::lossy(name).parse().unwrap_or(usize::MAX),
        };
        if name.is_empty() {
            self.next += 1;
        } else {
            self.is_manual = true;
        }
        self.arguments.rest().get(index).map_or_else(|| fail!("tuple index out of range"), Ok)
    }

    fn keyword(&self, name: &[u8]) -> Result<&'a Value> {
        meter::charge(self.arguments.names.len() * (1 + name.len() / 16) / 4)?;
        if let Some((_, value)) = self.arguments.keywords().find(|(keyword, _)| keyword.as_string_bytes() == Some(name))
        {
            return Ok(value);
        }
        match text::lossy(name) {
            name if name.contains('.') => fail!("attribute syntax x.y is not supported in replacement fields: {name}"),
            name if name.contains('[') => fail!("element syntax a[i] is not supported in replacement fields: {name}"),
            name if name.contains('{') => fail!("nested replacement fields not supported"),
            name => fail!("keyword {name} not found"),
        }
    }
}
