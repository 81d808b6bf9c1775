//! What a configuration comes to, and its text as JSON, TOML or YAML.
//!
//! The writers are our own, so that the bytes cannot move with a dependency.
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
mod scalars;
mod toml;
mod yaml;

use std::fmt;

pub use path::{MalformedPath, Path};

use crate::limits::deeper;

/// The levels of lists and maps inside each other. Whoever makes a [`Data`] keeps to it.
pub const MAX_DEPTH: usize = 1_000;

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
}

/// Data that its notation can express. It displays as the text, which ends in a newline.
#[derive(Clone, Copy, Debug)]
pub struct Document<'a>(&'a Data, Notation);

/// A value that a notation has no way to write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inexpressible {
    /// Where it is.
    pub path: Path,
    /// What is wrong with it.
    pub reason: &'static str,
}

impl Data {
    /// Checks the whole value first, so that nothing is written of a document that cannot be finished.
    pub fn document(&self, notation: Notation) -> Result<Document<'_>, Inexpressible> {
        let objection = match notation {
            Notation::Json | Notation::CanonicalJson => json::objection,
            Notation::Toml if !matches!(self, Self::Map(_)) => |_: &Self| Some("the top of a TOML file is a table"),
            Notation::Toml => toml::objection,
            Notation::Yaml => return Ok(Document(self, notation)),
        };
        self.check(objection).and(Ok(Document(self, notation)))
    }

    fn check(&self, objection: fn(&Self) -> Option<&'static str>) -> Result<(), Inexpressible> {
        if let Some(reason) = objection(self) {
            return Err(Inexpressible { path: Path::default(), reason });
        }
        let check = |key: &dyn fmt::Display, inner: &Self| {
            inner.check(objection).map_err(|error| Inexpressible { path: error.path.under(key.to_string()), ..error })
        };
        match self {
            Self::List(items) => deeper(|| items.iter().enumerate().try_for_each(|(index, item)| check(&index, item))),
            Self::Map(entries) => deeper(|| entries.iter().try_for_each(|(key, value)| check(key, value))),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Document<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self(data, Notation::Json) => json::indented(out, data, 0).and_then(|()| out.write_str("\n")),
            Self(data, Notation::CanonicalJson) => json::canonical(out, data).and_then(|()| out.write_str("\n")),
            Self(data, Notation::Toml) => toml::document(out, data),
            Self(data, Notation::Yaml) => yaml::block(out, data, 0),
        }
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
