//! `str` and `repr`.

use std::fmt;

use foldhash::HashSet;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use super::{BoundMethod, RecordKind, Str, View, float, int, text};
use crate::runtime::buffer::Buffer;
use crate::{Result, Value, fail, meter};

/// The bytes of a value that a message quotes.
const BRIEF: usize = 500;

/// The containers that a walk is inside, to find a cycle.
#[derive(Default)]
pub(crate) struct Ancestors {
    depth: usize,
    /// The outermost containers, which are searched in turn. Most values are shallow enough to need no more.
    near: [u64; 12],
    /// The containers deeper than those.
    far: Option<HashSet<u64>>,
}

impl Ancestors {
    /// Goes into `container`, unless the walk is in it already.
    #[inline]
    pub fn enter(&mut self, container: &Value) -> bool {
        let word = container.word();
        if self.near.iter().take(self.depth).any(|&other| other == word) {
            return false;
        }
        match self.near.get_mut(self.depth) {
            Some(place) => *place = word,
            None if self.far.get_or_insert_default().insert(word) => {}
            None => return false,
        }
        self.depth += 1;
        true
    }

    #[inline]
    pub fn leave(&mut self, container: &Value) {
        self.depth -= 1;
        if let Some(far) = self.far.as_mut().filter(|_| self.depth >= self.near.len()) {
            far.remove(&container.word());
        }
    }

    pub fn depth(&self) -> usize {
        self.depth
    }
}

/// Builds the text of values, within the limits.
pub struct Printer {
    pub(crate) out: Buffer<u8>,
    ancestors: Option<Box<Ancestors>>,
    limit: usize,
}

impl Printer {
    #[inline(always)]
    pub(crate) fn with_capacity(capacity: usize) -> Result<Self> {
        Ok(Self { out: Buffer::with_capacity(capacity)?, ancestors: None, limit: usize::MAX })
    }

    #[inline(always)]
    pub(crate) fn finish(&self) -> Result<Value> {
        Value::text(&self.out)
    }

    #[inline]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.out.extend_from_slice(bytes)
    }

    /// Appends `text`.
    #[inline]
    pub fn text(&mut self, text: &str) -> Result<()> {
        self.bytes(text.as_bytes())
    }

    /// Appends what `item` displays.
    pub fn display(&mut self, item: impl fmt::Display) -> Result<()> {
        self.text(&item.to_string())
    }

    /// Appends a string as it is, and any other value as `repr` does.
    #[inline(always)]
    pub fn str(&mut self, value: &Value) -> Result<()> {
        if let Some((word, length)) = value.as_packed_string() {
            self.out.extend_from_word(word, length)
        } else if let Some(string) = value.cast::<Str>() {
            self.bytes(string.tail())
        } else if let Some(int) = value.as_small_int() {
            meter::charge(1)?;
            int::write_decimal(&mut self.out, int)
        } else {
            self.repr(value)
        }
    }

    /// Appends what `repr` gives.
    pub fn repr(&mut self, value: &Value) -> Result<()> {
        meter::charge(1)?;
        if self.out.len() > self.limit {
            fail!("the text is too long");
        }
        match value.view() {
            View::None => self.text("None"),
            View::Bool(truth) => self.text(if truth { "True" } else { "False" }),
            View::Int(_) | View::Big(_) => int::write(&mut self.out, value, 10),
            View::Float(float) => float::write(&mut self.out, float, b'g'),
            View::Str(bytes) => self.quoted(bytes),
            View::Bytes(bytes) => self.text("b").and_then(|()| self.quoted(bytes)),
            View::Tuple(items) => self.listed("(", items, if items.len() == 1 { ",)" } else { ")" }, Self::repr),
            View::List(list) => self.once(value, "[...]", |out| out.listed("[", &list.read()[..], "]", Self::repr)),
            View::Dict(dict) => self.once(value, "{...}", |out| {
                out.listed("{", dict.read().iter(), "}", |out, entry| out.pair(&entry.key, &entry.value))
            }),
            View::Set(set) => self.listed("set([", set.read().iter(), "])", |out, entry| out.repr(&entry.key)),
            View::Range(range) => self.display(range),
            View::Record(record) => match record.record_kind {
                RecordKind::Module => self.listed("<module ", [&record.brand], ">", Self::repr),
                RecordKind::Tags => self.listed("error_tags(", record.tail(), ")", Self::repr),
                RecordKind::Member => self.listed(
                    &format!("{}(", record.declared_name().unwrap_or("enum()")),
                    value.enum_string(),
                    ")",
                    Self::repr,
                ),
                RecordKind::Instance => {
                    let opener = format!("record[{}](", record.declared_name().unwrap_or("anon"));
                    self.listed(&opener, record.fields_as_declared_by(&record.brand), ")", |out, (name, value)| {
                        out.str(name).and_then(|()| out.text("=")).and_then(|()| out.repr(value))
                    })
                }
                RecordKind::Struct => self.listed(&(record.constructor() + "("), record.fields(), ")", |out, field| {
                    out.str(field.0).and_then(|()| out.text(" = ")).and_then(|()| out.repr(field.1))
                }),
            },
            View::Function(function) => self.display(format_args!("<function {}>", function.code.info.name)),
            View::Builtin(builtin) => self.display(format_args!("<built-in function {}>", builtin.name)),
            View::Method(BoundMethod { builtin, receiver }) => {
                self.display(format_args!("<built-in method {} of {} value>", builtin.name, receiver.type_name()))
            }
            View::Tag(tag) => self.text(tag.name()),
            View::Error(error) => self.text(error.tag.name()),
            View::Host(object) => self.once(value, "...", |out| meter::nested("printing", || object.print(value, out))),
        }
    }

    fn pair(&mut self, key: &Value, value: &Value) -> Result<()> {
        self.repr(key)?;
        self.text(": ")?;
        self.repr(value)
    }

    /// Writes a container, or `again` if it is inside itself.
    fn once(&mut self, container: &Value, again: &str, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if !self.ancestors.get_or_insert_default().enter(container) {
            return self.text(again);
        }
        write(self)?;
        self.ancestors.get_or_insert_default().leave(container);
        Ok(())
    }

    /// Appends `items` between `opener` and `closer`, with commas.
    pub fn listed<T>(
        &mut self,
        opener: &str,
        items: impl IntoIterator<Item = T>,
        closer: &str,
        write: impl Fn(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.text(opener)?;
        meter::nested("printing", || {
            items.into_iter().enumerate().try_for_each(|(index, item)| {
                self.text(if index > 0 { ", " } else { "" })?;
                write(self, item)
            })
        })?;
        self.text(closer)
    }

    fn quoted(&mut self, bytes: &[u8]) -> Result<()> {
        let mut rest = &bytes[..bytes.len().min(self.limit)];
        self.text("\"")?;
        loop {
            let plain = text::plain_prefix(rest);
            self.bytes(&rest[..plain])?;
            let Some((character, length)) = text::first_character(&rest[plain..]) else { return self.text("\"") };
            meter::charge(1)?;
            match b"\x07\x08\x0c\n\r\t\x0b\\\"".iter().position(|&special| special == rest[plain]) {
                Some(index) => self.bytes(&[b'\\', b"abfnrtv\\\""[index]]),
                None if length == 1 => self.display(format_args!("\\x{:02x}", rest[plain])),
                None if is_printable(character) => self.bytes(&rest[plain..][..length]),
                None if character <= '\u{ffff}' => self.display(format_args!("\\u{:04x}", u32::from(character))),
                None => self.display(format_args!("\\U{:08x}", u32::from(character))),
            }?;
            rest = &rest[plain + length..];
        }
    }
}

fn is_printable(character: char) -> bool {
    !matches!(character.general_category_group(), GeneralCategoryGroup::Separator | GeneralCategoryGroup::Other)
}

impl Value {
    /// What `repr` gives. Fails past a limit.
    pub fn repr(&self) -> Result<String> {
        let mut printer = Printer::with_capacity(0)?;
        printer.repr(self).map(|()| text::lossy(&printer.out).into_owned())
    }

    /// The start of its `repr`, for a message.
    pub fn brief(&self) -> String {
        self.repr_up_to(BRIEF)
    }

    fn repr_up_to(&self, limit: usize) -> String {
        let mut printer = Printer { out: Buffer::new(), ancestors: None, limit };
        let is_whole = printer.repr(self).is_ok() && printer.out.len() <= limit;
        let text = text::lossy(&printer.out);
        if is_whole { text.into_owned() } else { format!("{}...", &text[..text.floor_char_boundary(limit)]) }
    }
}

/// A string as it is, and any other value as `repr` gives it. Past a limit, the text ends in `...`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.as_string_bytes().is_some() { f.pad(&self.name()) } else { fmt::Debug::fmt(self, f) }
    }
}

/// As `repr` gives it. Past a limit, or after 64 MiB, the text ends in `...`.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.repr_up_to(64 << 20))
    }
}
