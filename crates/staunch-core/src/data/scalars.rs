//! The pieces that the notations spell alike, or nearly.

use std::fmt::{Result, Write};

use super::{Form, Tree};
use crate::number::RealPrinter;

/// Writes null, a bool or an int. Each notation has its own floats and strings.
pub(super) fn simple<'a>(out: &mut impl Write, data: impl Tree<'a>) -> Result {
    match data.form() {
        Form::Bool(truth) => out.write_str(if truth { "true" } else { "false" }),
        Form::Int(int) => out.write_str(itoa::Buffer::new().format(int)),
        Form::BigInt(digits) => out.write_str(digits),
        _ => out.write_str("null"),
    }
}

/// The shortest digits that read back, with a point or an exponent.
pub(super) fn float(out: &mut impl Write, real: f64) -> Result {
    // `RealPrinter` is several times faster. It agrees where there is no exponent, and too few digits for a tie.
    let mut printer = RealPrinter::default();
    let text = printer.with_point(real);
    if (1e-4..1e15).contains(&real.abs()) && text.len() <= 16 { out.write_str(text) } else { write!(out, "{real:?}") }
}

/// Writes `text` in double quotes. A character for which `needs_escape` holds gets a short escape such as `\n` if all
/// the notations share one. Otherwise `other` writes it.
#[inline]
pub(super) fn quoted<W: Write>(
    out: &mut W,
    text: &str,
    needs_escape: impl Fn(char) -> bool,
    other: impl Fn(&mut W, char) -> Result,
) -> Result {
    out.write_str("\"")?;
    if is_plain(text.as_bytes()) { out.write_str(text) } else { escaped(out, text, needs_escape, other) }?;
    out.write_str("\"")
}

/// Whether all of `text` is printable ASCII other than `"` and `\`, which no notation escapes.
#[inline]
fn is_plain(text: &[u8]) -> bool {
    let are_plain = |bytes: &[u8]| bytes.iter().fold(true, |all, &byte| all & is_plain_byte(byte));
    // A piece of a fixed length is tested with a few vector instructions. The last piece overlaps the one before it.
    match (text.last_chunk::<8>(), text.first_chunk::<4>().zip(text.last_chunk::<4>())) {
        (Some(last), _) => text.as_chunks::<8>().0.iter().all(|piece| are_plain(piece)) && are_plain(last),
        (None, Some((first, last))) => are_plain([*first, *last].as_flattened()),
        (None, None) => text.iter().all(|&byte| is_plain_byte(byte)),
    }
}

#[inline]
fn is_plain_byte(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\\')
}

/// The part of [`quoted`] between the quotes, for text that may need escapes.
#[inline(never)]
fn escaped<W: Write>(
    out: &mut W,
    text: &str,
    needs_escape: impl Fn(char) -> bool,
    other: impl Fn(&mut W, char) -> Result,
) -> Result {
    let mut written = 0;
    // A byte that continues a character is no boundary, so each character comes once.
    let special = text.bytes().enumerate().filter(|&(_, byte)| !is_plain_byte(byte));
    let characters = special.filter_map(|(offset, _)| Some((offset, text.get(offset..)?.chars().next()?)));
    for (offset, character) in characters.filter(|&(_, next)| matches!(next, '"' | '\\') || needs_escape(next)) {
        out.write_str(&text[written..offset])?;
        written = offset + character.len_utf8();
        match character {
            '"' => out.write_str("\\\""),
            '\\' => out.write_str("\\\\"),
            '\n' => out.write_str("\\n"),
            '\r' => out.write_str("\\r"),
            '\t' => out.write_str("\\t"),
            _ => other(out, character),
        }?;
    }
    out.write_str(&text[written..])
}

#[inline]
pub(super) fn indent(out: &mut impl Write, levels: usize) -> Result {
    const SPACES: &str = "                                                                ";
    (0..levels * 2 / SPACES.len()).try_for_each(|_| out.write_str(SPACES))?;
    out.write_str(&SPACES[..levels * 2 % SPACES.len()])
}

/// Writes each of `items`, with `separator` between them.
pub(super) fn joined<W: Write, T>(
    out: &mut W,
    items: impl IntoIterator<Item = T>,
    separator: &str,
    write: impl Fn(&mut W, T) -> Result,
) -> Result {
    crate::limits::deeper(|| {
        items.into_iter().enumerate().try_for_each(|(index, item)| {
            if index > 0 {
                out.write_str(separator)?;
            }
            write(out, item)
        })
    })
}

/// Whether a key needs no quotes in TOML, or in a path.
pub(super) fn is_bare(key: &str) -> bool {
    !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}
