use std::fmt::{Formatter, Result};

use super::scalars::{self, is_bare, joined};
use super::{Data, Entry};
use crate::limits::deeper;

pub(super) fn objection(data: &Data) -> Option<&'static str> {
    match data {
        Data::BigInt(_) => Some("an integer in TOML has at most 64 bits"),
        Data::List(items) if items.contains(&Data::Null) => Some("a list in TOML cannot hold a null"),
        Data::List(items) if items.iter().any(is_table) && !items.iter().all(is_table) => {
            Some("a list in TOML cannot mix tables with other values")
        }
        _ => None,
    }
}

fn is_table(data: &Data) -> bool {
    matches!(data, Data::Map(_))
}

/// Whether `data` goes under headers of its own, and not after its key.
fn is_section(data: &Data) -> bool {
    is_table(data) || matches!(data, Data::List(items) if items.first().is_some_and(is_table))
}

fn present(table: &Data) -> impl Iterator<Item = &Entry> + Clone {
    let entries = if let Data::Map(entries) = table { &entries[..] } else { &[] };
    entries.iter().filter(|(_, value)| !matches!(value, Data::Null))
}

pub(super) fn document(out: &mut Formatter<'_>, data: &Data) -> Result {
    if present(data).next().is_none() {
        return out.write_str("\n");
    }
    Writer { out, path: Vec::new(), has_begun: false }.table(data)
}

struct Writer<'a, 'f> {
    out: &'a mut Formatter<'f>,
    path: Vec<&'a str>,
    has_begun: bool,
}

impl<'a> Writer<'a, '_> {
    fn table(&mut self, table: &'a Data) -> Result {
        for entry in present(table).filter(|(_, value)| !is_section(value)) {
            self.has_begun = true;
            assignment(self.out, entry)?;
            self.out.write_str("\n")?;
        }
        for (key, value) in present(table).filter(|(_, value)| is_section(value)) {
            self.path.push(key);
            deeper(|| self.section(value))?;
            self.path.pop();
        }
        Ok(())
    }

    fn section(&mut self, section: &'a Data) -> Result {
        if let Data::List(tables) = section {
            return tables.iter().try_for_each(|table| self.header("[[", "]]\n").and_then(|()| self.table(table)));
        }
        let is_implied = present(section).next().is_some() && present(section).all(|(_, value)| is_section(value));
        if !is_implied {
            self.header("[", "]\n")?;
        }
        self.table(section)
    }

    fn header(&mut self, opener: &str, closer: &str) -> Result {
        if std::mem::replace(&mut self.has_begun, true) {
            self.out.write_str("\n")?;
        }
        self.out.write_str(opener)?;
        joined(self.out, self.path.iter().copied(), ".", key)?;
        self.out.write_str(closer)
    }
}

fn assignment(out: &mut Formatter<'_>, (name, value): &Entry) -> Result {
    key(out, name)?;
    out.write_str(" = ")?;
    inline(out, value)
}

fn inline(out: &mut Formatter<'_>, data: &Data) -> Result {
    match *data {
        Data::List(ref items) => {
            out.write_str("[")?;
            joined(out, items, ", ", inline)?;
            out.write_str("]")
        }
        Data::Map(_) if present(data).next().is_none() => out.write_str("{}"),
        Data::Map(_) => {
            out.write_str("{ ")?;
            joined(out, present(data), ", ", assignment)?;
            out.write_str(" }")
        }
        Data::String(ref text) => string(out, text),
        Data::Float(real) if real.is_nan() => out.write_str("nan"),
        Data::Float(real) => scalars::float(out, real),
        _ => scalars::simple(out, data),
    }
}

fn key(out: &mut Formatter<'_>, key: &str) -> Result {
    if is_bare(key) { out.write_str(key) } else { string(out, key) }
}

fn string(out: &mut Formatter<'_>, text: &str) -> Result {
    let escape = |out: &mut Formatter<'_>, character| match character {
        '\x08' => out.write_str("\\b"),
        '\x0c' => out.write_str("\\f"),
        _ => write!(out, "\\u{:04X}", u32::from(character)),
    };
    scalars::quoted(out, text, |character| character.is_ascii_control(), escape)
}
