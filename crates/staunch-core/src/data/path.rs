use std::fmt;
use std::str::FromStr;

use super::scalars::{is_bare, joined};
use super::{Data, json};
use crate::Diagnostic;
use crate::suggest::did_you_mean;

/// The way to a part of some data, written `servers."eu.west".0`. The empty path names the whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(Vec<String>);

/// Text that is no [`Path`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MalformedPath;

impl Path {
    /// The keys and positions, from the outside in.
    pub fn keys(&self) -> &[String] {
        &self.0
    }

    pub(super) fn under(mut self, key: String) -> Self {
        self.0.insert(0, key);
        self
    }

    /// The part of `data` that this names. The error has neither a code nor a label.
    pub fn select<'a>(&self, data: &'a Data) -> Result<&'a Data, Box<Diagnostic>> {
        self.0.iter().enumerate().try_fold(data, |outer, (depth, key)| {
            let inner = match outer {
                Data::Map(entries) => entries.iter().find(|entry| *entry.0 == **key).map(|entry| &entry.1),
                Data::List(items) => key.parse().ok().and_then(|index: usize| items.get(index)),
                _ => None,
            };
            inner.ok_or_else(|| {
                let help = match outer {
                    Data::Map(entries) => did_you_mean(key, entries.iter().map(|entry| &*entry.0)),
                    Data::List(items) => Some(format!("that is a list of {}, counted from 0", items.len())),
                    _ => None,
                };
                let missing = Self(self.0[..=depth].to_vec());
                Box::new(Diagnostic { help, ..Diagnostic::error(format!("there is nothing at `{missing}`")) })
            })
        })
    }
}

impl FromStr for Path {
    type Err = MalformedPath;

    fn from_str(mut text: &str) -> Result<Self, MalformedPath> {
        let mut keys = Vec::new();
        while !text.is_empty() {
            if !keys.is_empty() {
                text = text.strip_prefix('.').ok_or(MalformedPath)?;
            }
            let (key, length) = if text.starts_with('"') {
                let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
                (strings.next().and_then(Result::ok), strings.byte_offset())
            } else {
                let key = text.split('.').next().unwrap_or(text);
                (is_bare(key).then(|| key.into()), key.len())
            };
            keys.push(key.ok_or(MalformedPath)?);
            text = &text[length..];
        }
        Ok(Self(keys))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        joined(f, &self.0, ".", |out, key| if is_bare(key) { out.write_str(key) } else { json::string(out, key) })
    }
}

impl fmt::Display for MalformedPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"expected keys with dots between them, as in `servers."eu.west".0`"#)
    }
}

impl std::error::Error for MalformedPath {}
