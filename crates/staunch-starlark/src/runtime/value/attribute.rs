//! `x.name`: fields and methods.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use super::{BoundMethod, Record, RecordKind, View};
use crate::runtime::builtins::{dict, list, set, string};
use crate::runtime::heap::{Handle, Kind};
use crate::{Builtin, Failure, Result, Value, fail, meter, steps};

/// An inline cache: where one `x.name` in the code last found its attribute.
///
/// A number below [`METHODS`] is the position of a field. Any other is `METHODS | table << 8 | position`, for a method
/// in one of the tables of `common_methods`. The next `x` may be of another type, and threads that share the code share
/// the cache, so it is validated at each use.
#[derive(Debug, Default)]
pub(crate) struct InlineCache(AtomicU16);

/// The values of an [`InlineCache`] from this one up stand for methods.
const METHODS: u16 = 0xFC00;

pub(crate) enum Attribute {
    Field(Value),
    Method(&'static Builtin),
}

/// Whether a string, a list, a dict or a set has a method with this name.
pub(crate) fn is_common_method(name: &str) -> bool {
    let tables: [&[Builtin]; 4] = [&string::METHODS, &list::METHODS, &dict::METHODS, &set::METHODS];
    tables.into_iter().flatten().any(|method| method.name == name)
}

impl Value {
    /// The methods of a string, a list, a dict or a set, and a number for that table.
    #[inline(always)]
    fn common_methods(&self) -> Option<(&'static [Builtin], u16)> {
        // A `match` would be an indirect jump, which is slower than these few tests.
        if self.is_short_string() || self.kind() == Some(Kind::Str) {
            return Some((&string::METHODS, 0));
        }
        let table = (self.kind()? as usize).wrapping_sub(Kind::List as usize);
        static CONTAINERS: [&[Builtin]; 3] = [&list::METHODS, &dict::METHODS, &set::METHODS];
        const { assert!(Kind::Dict as u8 == Kind::List as u8 + 1 && Kind::Set as u8 == Kind::List as u8 + 2) };
        Some((CONTAINERS.get(table)?, table as u16 + 1))
    }

    fn methods(&self) -> &'static [Builtin] {
        match self.view() {
            View::Bytes(_) => &string::BYTES_METHODS,
            View::Host(object) => object.methods(),
            _ => self.common_methods().map_or(&[], |(methods, _)| methods),
        }
    }

    /// The field that `cache` expects, if it is there.
    #[inline(always)]
    pub(crate) fn cached_field(&self, name: &Self, cache: &InlineCache) -> Option<&Self> {
        let record = self.cast::<Record>()?;
        let position = usize::from(cache.0.load(Relaxed));
        let (names, fields) = (record.names.tail(), record.tail());
        if position < names.len() && names[position].is(name) && position < fields.len() {
            return Some(&fields[position]);
        }
        None
    }

    /// The method that `cache` expects, if it is there.
    #[inline(always)]
    pub(crate) fn cached_method(&self, cache: &InlineCache) -> Option<&'static Builtin> {
        let (methods, table) = self.common_methods()?;
        // The XOR leaves the position if the cache is for this table, and otherwise an index past the table's end.
        methods.get(usize::from(cache.0.load(Relaxed) ^ (METHODS | table << 8)))
    }

    /// Looks for the attribute whose name is the string `name`, and notes where it is.
    pub(crate) fn find_attribute(&self, name: &Self, cache: &InlineCache) -> Result<Option<Attribute>> {
        let bytes = name.as_string_bytes().unwrap_or_default();
        meter::charge_bytes(bytes.len())?;
        // Threads may share the cache, so it is written only when it changes.
        let note = |position: u16| {
            if cache.0.load(Relaxed) != position {
                cache.0.store(position, Relaxed);
            }
        };
        if let Some(position) = self.methods().iter().position(|method| method.name.as_bytes() == bytes) {
            self.common_methods().inspect(|(_, table)| note(METHODS | table << 8 | position as u16));
            return Ok(Some(Attribute::Method(&self.methods()[position])));
        }
        let field = match (self.view(), bytes) {
            (View::Record(record), _) => {
                // `cached_field` compares names by address. An equal long name from another file is another object, so
                // compare the text at the cached position before searching.
                let cached = usize::from(cache.0.load(Relaxed));
                let is_cached =
                    record.names.tail().get(cached).is_some_and(|other| other.order_as_string(name).is_eq());
                let position = if is_cached { Some(cached) } else { record.position(name) };
                position.filter(|&position| position < METHODS.into()).inspect(|&position| note(position as u16));
                position.map(|position| record.tail()[position].clone())
            }
            (View::Error(error), b"tag") => Some(error.tag.value().clone()),
            (View::Error(error), b"message") => Some(error.message.clone()),
            (View::Error(error), b"cause") => Some(error.cause.clone()),
            (View::Error(error), b"extra") => Some(error.extra.clone()),
            (View::Host(object), _) => object.field(self, &name.name())?,
            _ => None,
        };
        Ok(field.map(Attribute::Field))
    }

    /// `self.name`, if there is such a field or method.
    pub(crate) fn bound_attribute(&self, name: &Self, cache: &InlineCache) -> Result<Option<Self>> {
        Ok(self.find_attribute(name, cache)?.map(|attribute| match attribute {
            Attribute::Field(value) => value,
            Attribute::Method(builtin) => Handle::new(BoundMethod { builtin, receiver: self.clone() }).into(),
        }))
    }

    /// `self.name`
    pub fn attribute(&self, name: &str) -> Result<Self> {
        let name = name.into();
        self.bound_attribute(&name, &InlineCache::default())?.ok_or_else(|| self.no_attribute(&name))
    }

    /// `self.name = value`
    pub fn set_attribute(&self, name: &str, value: Self) -> Result<()> {
        match self.view() {
            View::Host(object) if object.set_field(self, name, value)? => Ok(()),
            View::Host(_) => Err(self.no_attribute(&name.into())),
            _ => fail!("can't assign to .{name} field of {}", self.type_name()),
        }
    }

    /// The names of its fields, sorted.
    pub(crate) fn field_names(&self) -> Vec<Self> {
        match self.view() {
            View::Record(record) => record.names.tail().to_vec(),
            View::Error(_) => ["cause", "extra", "message", "tag"].map(Self::from).into(),
            View::Host(object) => sorted(object.field_names(self).into_iter().map(Self::from).collect()),
            _ => Vec::new(),
        }
    }

    /// What `dir` gives.
    pub(crate) fn listed_names(&self) -> Vec<Self> {
        let mut names = self.attribute_names();
        if self.kind() == Some(Kind::Set) {
            names.retain(|name| !name.as_str().is_some_and(|name| set::UNLISTED.contains(&name)));
        }
        names
    }

    /// The names of its fields and methods, sorted.
    pub fn attribute_names(&self) -> Vec<Self> {
        sorted(self.methods().iter().map(|method| method.name.into()).chain(self.field_names()).collect())
    }

    #[cold]
    pub(crate) fn no_attribute(&self, name: &Self) -> Failure {
        let name = name.name();
        let names = self.attribute_names();
        let near = nearest(&name, &names);
        let hint = near.map(|near| format!(" (did you mean .{near}?)")).unwrap_or_default();
        let advice = crate::foreign_syntax_hints::for_attribute(self.type_name(), &name).filter(|_| near.is_none());
        let failure = Failure::new(
            match self.cast::<Record>().map(|record| (record, record.record_kind, record.brand.is_none())) {
                Some((_, RecordKind::Struct, true)) => format!("struct has no .{name} attribute{hint}"),
                Some((record, RecordKind::Struct, _)) => {
                    format!("{} struct has no .{name} attribute{hint}", record.constructor())
                }
                Some((_, RecordKind::Tags, _)) => format!("error_tags has no attribute {name}{hint}"),
                _ => format!("{} has no .{name} field or method{hint}", self.type_name()),
            },
        );
        match advice {
            Some(advice) => failure.with_help(advice),
            None => failure,
        }
    }
}

/// The string among the first `candidates` that `name` most likely misspells.
#[cold]
pub(crate) fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a Value>) -> Option<&'a str> {
    const MOST_CANDIDATES: usize = 1000;
    const LONGEST_CANDIDATE: usize = 200;
    let is_short = |candidate: &&Value| candidate.as_string_bytes().is_some_and(|it| it.len() <= LONGEST_CANDIDATE);
    let texts = candidates.into_iter().take(MOST_CANDIDATES).filter(is_short).filter_map(Value::as_str);
    let charge = |text: &&str| steps::spend(1 + text.len() * name.len().min(LONGEST_CANDIDATE) / 4);
    staunch_core::suggest::nearest(name, texts.inspect(charge))
}

fn sorted(mut names: Vec<Value>) -> Vec<Value> {
    steps::spend(names.iter().map(|name| 1 + name.length().unwrap_or(0) / steps::BYTES_IN_A_STEP).sum());
    names.sort_by(Value::order_as_string);
    names
}
