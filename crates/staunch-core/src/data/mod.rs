//! What a configuration comes to, and its text as JSON, TOML or YAML.
//!
//! The writers are our own, so that the bytes cannot move with a dependency. The readers are in [`read`].
//!
//! ```
//! use staunch_core::data::{Data, Notation};
//!
//! let data = Data::Map(vec![("ports".into(), Data::List(vec![Data::Int(80), Data::Int(443)]))]);
//! assert_eq!(data.document(Notation::Toml)?.to_string(), "ports = [80, 443]\n");
//! assert_eq!(data.document(Notation::Yaml)?.to_string(), "ports:\n  - 80\n  - 443\n");
//! # Ok::<(), staunch_core::data::Inexpressible>(())
//! ```

mod json;
mod path;
pub mod read;
mod scalars;
mod syntax;
mod toml;
mod tree;
mod yaml;

use std::fmt::{self, Write};

pub use path::{MalformedPath, Path};
pub use syntax::Syntax;
pub use tree::{Form, Tree};

use crate::limits::deeper;

/// The levels of lists and maps inside each other. Whoever makes a [`Data`] keeps to it.
pub const MAX_DEPTH: usize = 1_000;

/// The limit on the bytes of a TOML table's header, counting one more for each key. A header repeats all the keys above
/// its table, so a table that would need a longer one is written inline.
pub const LONGEST_HEADER: usize = 2 << 10;

/// A tree of plain values.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    /// No value.
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A whole number that needs more than 64 bits, in decimal.
    BigInt(Box<str>),
    /// A real.
    Float(f64),
    /// Text.
    String(Box<str>),
    /// A sequence.
    List(Vec<Data>),
    /// Entries with distinct keys, in the order in which they are written.
    Map(Vec<Entry>),
}

/// A key and its value.
pub type Entry = (Box<str>, Data);

/// A way to write data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// JSON, indented.
    Json,
    /// The JSON of RFC 8785, in which equal values have equal bytes.
    CanonicalJson,
    /// TOML.
    Toml,
    /// YAML, in block style.
    Yaml,
    /// A list as a stream of YAML documents, each of which starts with a `---` line.
    YamlStream,
    /// A string as it is, with nothing added.
    Text,
}

/// Data that its notation can express. It displays as the text, each line of which ends in a newline unless the
/// notation is [`Notation::Text`].
#[derive(Clone, Copy, Debug)]
pub struct Document<T> {
    data: T,
    notation: Notation,
    has_yaml_blocks: bool,
}

/// A value that a notation has no way to write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inexpressible {
    /// Where it is.
    pub path: Path,
    /// What is wrong with it.
    pub reason: &'static str,
}

impl Data {
    /// Its text. See [`Document::new`].
    pub fn document(&self, notation: Notation) -> Result<Document<&Self>, Inexpressible> {
        Document::new(self, notation)
    }
}

impl<'a, T: Tree<'a>> Document<T> {
    /// Checks the whole value first, so that nothing is written of a document that cannot be finished.
    pub fn new(data: T, notation: Notation) -> Result<Self, Inexpressible> {
        Self::checked(data, notation, toml::objection)
    }

    /// Like [`Document::new`], but in TOML it also refuses a list that mixes tables with other values, as Stav
    /// requires.
    pub fn without_mixed_toml_lists(data: T, notation: Notation) -> Result<Self, Inexpressible> {
        Self::checked(data, notation, toml::strict_objection)
    }

    /// Says whether YAML writes a string of several lines as a `|` block, where that reads back the same.
    pub fn with_yaml_blocks(self, has_yaml_blocks: bool) -> Self {
        Self { has_yaml_blocks, ..self }
    }

    fn checked(
        data: T,
        notation: Notation,
        toml_objection: fn(T) -> Option<&'static str>,
    ) -> Result<Self, Inexpressible> {
        let document = Self { data, notation, has_yaml_blocks: false };
        let objection: fn(T) -> Option<&'static str> = match notation {
            Notation::Json | Notation::CanonicalJson if T::IS_FINITE => return Ok(document),
            Notation::Json | Notation::CanonicalJson => json::objection,
            Notation::Toml if matches!(data.form(), Form::Map(_)) => toml_objection,
            Notation::Toml => |_| Some("the top of a TOML file is a table"),
            Notation::YamlStream if !matches!(data.form(), Form::List(_)) => |_| Some("a YAML stream needs a list"),
            Notation::Text if !matches!(data.form(), Form::String(_)) => |_| Some("plain text needs a string"),
            Notation::Yaml | Notation::YamlStream | Notation::Text => return Ok(document),
        };
        match first_objection(data, objection) {
            Some((reason, keys)) => Err(Inexpressible { path: keys.into_iter().rev().collect(), reason }),
            None => Ok(document),
        }
    }
}

/// Finds the first value that the notation cannot express. Returns the reason, and the keys that lead to the value,
/// innermost first.
fn first_objection<'a, T: Tree<'a>>(
    data: T,
    objection: fn(T) -> Option<&'static str>,
) -> Option<(&'static str, Vec<String>)> {
    if let Some(reason) = objection(data) {
        return Some((reason, Vec::new()));
    }
    data.items().enumerate().find_map(|(index, inner)| {
        let (reason, mut keys) = deeper(|| first_objection(inner, objection))?;
        keys.push(data.step_to(index));
        Some((reason, keys))
    })
}

impl<'a, T: Tree<'a>> fmt::Display for Document<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let out = &mut Batched { batch: String::new(), target: f };
        let Self { data, notation, has_yaml_blocks } = *self;
        match notation {
            Notation::Json => json::indented(out, data, 0).and_then(|()| out.write_str("\n")),
            Notation::CanonicalJson => json::canonical(out, data).and_then(|()| out.write_str("\n")),
            Notation::Toml => toml::document(out, data),
            Notation::Yaml => yaml::block(out, data, 0, has_yaml_blocks),
            Notation::YamlStream => data
                .items()
                .try_for_each(|item| out.write_str("---\n").and_then(|()| yaml::block(out, item, 0, has_yaml_blocks))),
            Notation::Text => out.write_str(if let Form::String(text) = data.form() { text } else { "" }),
        }?;
        out.flush()
    }
}

/// Buffers the writers' many short pieces, since each write to a `Formatter` is a dynamic call.
struct Batched<W> {
    batch: String,
    target: W,
}

impl<W: Write> Batched<W> {
    #[cold]
    fn flush(&mut self) -> fmt::Result {
        self.target.write_str(&self.batch)?;
        self.batch.clear();
        Ok(())
    }
}

impl<W: Write> Write for Batched<W> {
    #[inline(always)]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.batch.push_str(text);
        if self.batch.len() >= 1 << 16 { self.flush() } else { Ok(()) }
    }
}

impl fmt::Display for Inexpressible {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.keys() {
            [] => write!(f, "cannot write the value: {}", self.reason),
            _ => write!(f, "cannot write `{}`: {}", self.path, self.reason),
        }
    }
}

impl std::error::Error for Inexpressible {}
