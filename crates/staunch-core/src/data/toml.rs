use std::fmt::{Result, Write};

use super::scalars::{self, is_bare, joined};
use super::{Form, LONGEST_HEADER, Tree};
use crate::limits::deeper;

/// Why TOML cannot express `data` itself, if it cannot. The values inside it are checked separately.
pub(super) fn objection<'a>(data: impl Tree<'a>) -> Option<&'static str> {
    match data.form() {
        Form::BigInt(_) => Some("an integer in TOML has at most 64 bits"),
        Form::List(_) if data.items().any(|item| item.form() == Form::Null) => {
            Some("a list in TOML cannot hold a null")
        }
        _ => None,
    }
}

/// Also objects to a list that has both tables and other values.
pub(super) fn strict_objection<'a>(data: impl Tree<'a>) -> Option<&'static str> {
    let is_mixed = matches!(data.form(), Form::List(_)) && data.items().any(is_table) && !data.items().all(is_table);
    objection(data).or(is_mixed.then_some("a list in TOML cannot mix tables with other values"))
}

fn is_table<'a>(data: impl Tree<'a>) -> bool {
    matches!(data.form(), Form::Map(_))
}

/// Whether an entry is written under a `[header]` or `[[header]]`, and not as `key = value`. `room` is how many bytes
/// the header has left after the keys above.
fn is_section<'a>(key: &str, data: impl Tree<'a>, room: usize) -> bool {
    key.len() < room && (is_table(data) || (matches!(data.form(), Form::List(1..)) && data.items().all(is_table)))
}

/// The entries of `table` that are not null. TOML has no null, so those are left out.
fn present<'a, T: Tree<'a>>(table: T) -> impl Iterator<Item = (&'a str, T)> {
    table.entries().filter(|(_, value)| value.form() != Form::Null)
}

pub(super) fn document<'a>(out: &mut impl Write, data: impl Tree<'a>) -> Result {
    Writer { out, path: Vec::new(), has_begun: false }.table(data, LONGEST_HEADER)
}

struct Writer<'a, 'w, W> {
    out: &'w mut W,
    path: Vec<&'a str>,
    has_begun: bool,
}

impl<'a, W: Write> Writer<'a, '_, W> {
    fn table(&mut self, table: impl Tree<'a>, room: usize) -> Result {
        for (key, value) in present(table).filter(|&(key, value)| !is_section(key, value, room)) {
            self.has_begun = true;
            assignment(self.out, key, value)?;
            self.out.write_str("\n")?;
        }
        for (key, value) in present(table).filter(|&(key, value)| is_section(key, value, room)) {
            self.path.push(key);
            deeper(|| self.section(value, room - key.len() - 1))?;
            self.path.pop();
        }
        Ok(())
    }

    fn section(&mut self, section: impl Tree<'a>, room: usize) -> Result {
        if let Form::List(_) = section.form() {
            return section
                .items()
                .try_for_each(|table| self.header("[[", "]]\n").and_then(|()| self.table(table, room)));
        }

        // A table that holds only other sections needs no header, since theirs imply it.
        let is_implied =
            present(section).next().is_some() && present(section).all(|(key, value)| is_section(key, value, room));
        if !is_implied {
            self.header("[", "]\n")?;
        }
        self.table(section, room)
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

fn assignment<'a>(out: &mut impl Write, name: &str, value: impl Tree<'a>) -> Result {
    key(out, name)?;
    out.write_str(" = ")?;
    inline(out, value)
}

fn inline<'a>(out: &mut impl Write, data: impl Tree<'a>) -> Result {
    match data.form() {
        Form::List(_) => {
            out.write_str("[")?;
            joined(out, data.items(), ", ", inline)?;
            out.write_str("]")
        }
        Form::Map(_) if present(data).next().is_none() => out.write_str("{}"),
        Form::Map(_) => {
            out.write_str("{ ")?;
            joined(out, present(data), ", ", |out, (name, value)| assignment(out, name, value))?;
            out.write_str(" }")
        }
        Form::String(text) => string(out, text),
        Form::Float(real) if real.is_nan() => out.write_str("nan"),
        Form::Float(real) => scalars::float(out, real),
        _ => scalars::simple(out, data),
    }
}

fn key(out: &mut impl Write, key: &str) -> Result {
    if is_bare(key) { out.write_str(key) } else { string(out, key) }
}

fn string<W: Write>(out: &mut W, text: &str) -> Result {
    let escape = |out: &mut W, character| match character {
        '\x08' => out.write_str("\\b"),
        '\x0c' => out.write_str("\\f"),
        _ => write!(out, "\\u{:04X}", u32::from(character)),
    };
    scalars::quoted(out, text, |character| character.is_ascii_control(), escape)
}
