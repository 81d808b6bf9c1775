use std::fmt::{Result, Write};

use super::scalars::{self, indent, joined};
use super::{Form, Tree};
use crate::limits::deeper;

/// Why JSON cannot express `data` itself, if it cannot.
pub(super) fn objection<'a>(data: impl Tree<'a>) -> Option<&'static str> {
    matches!(data.form(), Form::Float(real) if !real.is_finite()).then_some("JSON has no infinity and no NaN")
}

pub(super) fn string<W: Write>(out: &mut W, text: &str) -> Result {
    let escape = |out: &mut W, character| match character {
        '\x08' => out.write_str("\\b"),
        '\x0c' => out.write_str("\\f"),
        _ => write!(out, "\\u{:04x}", u32::from(character)),
    };
    scalars::quoted(out, text, |character| character < ' ', escape)
}

#[inline(always)]
pub(super) fn indented<'a>(out: &mut impl Write, data: impl Tree<'a>, level: usize) -> Result {
    match data.form() {
        Form::List(0) => out.write_str("[]"),
        Form::Map(0) => out.write_str("{}"),
        form @ (Form::List(_) | Form::Map(_)) => deeper(|| lines(out, data, matches!(form, Form::Map(_)), level)),
        Form::Float(real) => scalars::float(out, real),
        Form::String(text) => string(out, text),
        _ => scalars::simple(out, data),
    }
}

/// Writes a list or a map that is not empty, with a line for each entry.
fn lines<'a>(out: &mut impl Write, data: impl Tree<'a>, is_map: bool, level: usize) -> Result {
    let (opener, closer) = if is_map { ("{\n", "}") } else { ("[\n", "]") };
    let mut before = opener;
    for (key, value) in data.entries() {
        out.write_str(std::mem::replace(&mut before, ",\n"))?;
        indent(out, level + 1)?;
        if is_map {
            string(out, key)?;
            out.write_str(": ")?;
        }
        indented(out, value, level + 1)?;
    }
    out.write_str("\n")?;
    indent(out, level)?;
    out.write_str(closer)
}

pub(super) fn canonical<'a>(out: &mut impl Write, data: impl Tree<'a>) -> Result {
    match data.form() {
        Form::List(_) => {
            out.write_str("[")?;
            joined(out, data.items(), ",", canonical)?;
            out.write_str("]")
        }
        Form::Map(_) => {
            let mut sorted: Vec<_> = data.entries().collect();
            sorted.sort_unstable_by(|left, right| left.0.encode_utf16().cmp(right.0.encode_utf16()));
            out.write_str("{")?;
            joined(out, sorted, ",", |out, (key, value)| {
                string(out, key)?;
                out.write_str(":")?;
                canonical(out, value)
            })?;
            out.write_str("}")
        }
        Form::Float(real) => out.write_str(ryu_js::Buffer::new().format_finite(real)),
        Form::String(text) => string(out, text),
        _ => scalars::simple(out, data),
    }
}
