use std::fmt::{Formatter, Result};

use super::Data;
use super::scalars::{self, indent, joined};

pub(super) fn objection(data: &Data) -> Option<&'static str> {
    matches!(data, Data::Float(real) if !real.is_finite()).then_some("JSON has no infinity and no NaN")
}

pub(super) fn string(out: &mut Formatter<'_>, text: &str) -> Result {
    let escape = |out: &mut Formatter<'_>, character| match character {
        '\x08' => out.write_str("\\b"),
        '\x0c' => out.write_str("\\f"),
        _ => write!(out, "\\u{:04x}", u32::from(character)),
    };
    scalars::quoted(out, text, |character| character < ' ', escape)
}

pub(super) fn indented(out: &mut Formatter<'_>, data: &Data, level: usize) -> Result {
    let closer = match data {
        Data::List(items) if !items.is_empty() => {
            out.write_str("[\n")?;
            joined(out, items, ",\n", |out, item| {
                indent(out, level + 1).and_then(|()| indented(out, item, level + 1))
            })?;
            "]"
        }
        Data::Map(entries) if !entries.is_empty() => {
            out.write_str("{\n")?;
            joined(out, entries, ",\n", |out, (key, value)| {
                indent(out, level + 1)?;
                string(out, key)?;
                out.write_str(": ")?;
                indented(out, value, level + 1)
            })?;
            "}"
        }
        Data::Float(real) => return scalars::float(out, *real),
        _ => return canonical(out, data),
    };
    out.write_str("\n")?;
    indent(out, level)?;
    out.write_str(closer)
}

pub(super) fn canonical(out: &mut Formatter<'_>, data: &Data) -> Result {
    match data {
        Data::List(items) => {
            out.write_str("[")?;
            joined(out, items, ",", canonical)?;
            out.write_str("]")
        }
        Data::Map(entries) => {
            let mut sorted: Vec<_> = entries.iter().collect();
            sorted.sort_unstable_by(|left, right| left.0.encode_utf16().cmp(right.0.encode_utf16()));
            out.write_str("{")?;
            joined(out, sorted, ",", |out, (key, value)| {
                string(out, key)?;
                out.write_str(":")?;
                canonical(out, value)
            })?;
            out.write_str("}")
        }
        Data::Float(real) => out.write_str(ryu_js::Buffer::new().format_finite(*real)),
        Data::String(text) => string(out, text),
        _ => scalars::simple(out, data),
    }
}
