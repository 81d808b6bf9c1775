use std::fmt::{Result, Write};

use super::scalars::{self, indent, joined};
use super::{Form, Tree};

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

pub(super) fn indented<'a>(out: &mut impl Write, data: impl Tree<'a>, level: usize) -> Result {
    let closer = match data.form() {
        Form::List(1..) => {
            out.write_str("[\n")?;
            joined(out, data.items(), ",\n", |out, item| {
                indent(out, level + 1).and_then(|()| indented(out, item, level + 1))
            })?;
            "]"
        }
        Form::Map(1..) => {
            out.write_str("{\n")?;
            joined(out, data.entries(), ",\n", |out, (key, value)| {
                indent(out, level + 1)?;
                string(out, key)?;
                out.write_str(": ")?;
                indented(out, value, level + 1)
            })?;
            "}"
        }
        Form::Float(real) => return scalars::float(out, real),
        _ => return canonical(out, data),
    };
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
