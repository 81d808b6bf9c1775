//! The types of the language, and the operations that apply to all of them.

pub(crate) mod attribute;
pub(crate) mod compare;
mod convert;
mod data;
mod deserialize;
mod error;
pub(crate) mod float;
mod function;
mod hash;
mod host;
pub(crate) mod index;
pub(crate) mod int;
pub(crate) mod iterate;
pub(crate) mod operators;
mod print;
mod range;
mod record;
mod serialize;
pub(crate) mod table;
pub(crate) mod text;

use dashu_int::IBig;

pub use convert::{Callable, FromValue, Iterable, NoneOr, StringBytes};
pub use error::ErrorValue;
pub use host::{Object, Side};
pub use iterate::Iter;
pub use print::Printer;
pub(crate) use {
    error::Error,
    float::BigFloat,
    function::{BoundMethod, ClosureCell, Function},
    host::{Elements, Host},
    int::BigInt,
    iterate::HostIterator,
    print::Ancestors,
    range::Range,
    record::{Record, RecordKind, keys_as_data},
    table::Table,
};

use crate::runtime::buffer::Buffer;
use crate::runtime::heap::{Denied, Guarded, Handle, Kind, Writing};
use crate::runtime::types::Type;
pub(crate) use crate::tag::Tag;
use crate::{Builtin, Failure, Result, Value, meter};

/// A string that is too long for a word. It is bytes, which are UTF-8 unless a script has cut a character.
pub(crate) struct Str;

pub(crate) struct Bytes;

pub(crate) struct Tuple {}

pub(crate) struct List {
    pub items: Guarded<Buffer<Value>>,
}

pub(crate) struct Dict {
    pub table: Guarded<Table>,
}

/// A table whose values are all `None`.
pub(crate) struct Set {
    pub table: Guarded<Table>,
}

/// What a value is, however it is laid out.
#[derive(Clone, Copy)]
pub(crate) enum View<'a> {
    None,
    Bool(bool),
    Int(i64),
    /// An int that needs more than 63 bits.
    Big(&'a IBig),
    Float(f64),
    Str(&'a [u8]),
    Bytes(&'a [u8]),
    Tuple(&'a [Value]),
    List(&'a Handle<List>),
    Dict(&'a Handle<Dict>),
    Set(&'a Handle<Set>),
    Range(&'a Range),
    Record(&'a Handle<Record>),
    Function(&'a Handle<Function>),
    Builtin(&'static Builtin),
    Method(&'a BoundMethod),
    Tag(&'a Tag),
    Error(&'a Error),
    Host(&'a dyn Object),
}

impl Value {
    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_> {
        let view = match self.kind() {
            None => (self.as_small_int().map(View::Int))
                .or_else(|| self.as_short_string().map(View::Str))
                .or_else(|| self.as_small_float().map(View::Float))
                .or_else(|| self.as_bool().map(View::Bool))
                .or_else(|| self.as_builtin().map(View::Builtin)),
            Some(Kind::Str) => self.cast::<Str>().map(|string| View::Str(string.tail())),
            Some(Kind::Bytes) => self.cast::<Bytes>().map(|bytes| View::Bytes(bytes.tail())),
            Some(Kind::BigInt) => self.cast::<BigInt>().map(|int| View::Big(int.get())),
            Some(Kind::BigFloat) => self.cast::<BigFloat>().map(|float| View::Float(float.0)),
            Some(Kind::Tuple) => self.as_tuple().map(View::Tuple),
            Some(Kind::List) => self.cast().map(View::List),
            Some(Kind::Dict) => self.cast().map(View::Dict),
            Some(Kind::Set) => self.cast().map(View::Set),
            Some(Kind::Range) => self.cast::<Range>().map(|range| View::Range(range)),
            Some(Kind::Record) => self.cast().map(View::Record),
            Some(Kind::Function) => self.cast().map(View::Function),
            Some(Kind::BoundMethod) => self.cast::<BoundMethod>().map(|method| View::Method(method)),
            Some(Kind::Tag) => self.cast::<Tag>().map(|tag| View::Tag(tag)),
            Some(Kind::Error) => self.cast::<Error>().map(|error| View::Error(error)),
            Some(Kind::Host) => self.cast::<Host>().map(|host| View::Host(&*host.object)),
            Some(Kind::Type) => self.cast::<Type>().map(|it| View::Host(&**it)),
            // These are the machine's own, and no script holds one.
            Some(Kind::HostIterator | Kind::Code | Kind::ClosureCell | Kind::Globals) => None,
        };
        view.unwrap_or(View::None)
    }

    /// What `type` gives.
    #[inline]
    pub fn type_name(&self) -> &str {
        match self.view() {
            View::None => "NoneType",
            View::Bool(_) => "bool",
            View::Int(_) | View::Big(_) => "int",
            View::Float(_) => "float",
            View::Str(_) => "string",
            View::Bytes(_) => "bytes",
            View::Tuple(_) => "tuple",
            View::List(_) => "list",
            View::Dict(_) => "dict",
            View::Set(_) => "set",
            View::Range(_) => "range",
            View::Record(record) => record.record_kind.type_name(),
            View::Function(_) => "function",
            View::Builtin(_) | View::Method(_) => "builtin_function_or_method",
            View::Tag(_) => "error_tag",
            View::Error(_) => "error",
            View::Host(object) => object.type_name(),
        }
    }

    /// `type(self) == name`
    #[inline(never)]
    pub(crate) fn has_type(&self, name: &Self) -> bool {
        let own = self.type_name().as_bytes();
        Self::short_string(own).map_or_else(|| name.as_string_bytes() == Some(own), |own| own.is(name))
    }

    /// Whether it counts as true.
    #[inline(always)]
    pub fn truth(&self) -> bool {
        match self.as_small_int() {
            Some(int) => int != 0,
            None => self.is(&Self::TRUE) || !self.is(&Self::FALSE) && !self.is_none() && self.other_truth(),
        }
    }

    #[inline(never)]
    fn other_truth(&self) -> bool {
        if let Some(length) = self.common_length() {
            return length > 0;
        }
        match self.view() {
            View::None | View::Tag(_) | View::Error(_) => false,
            View::Float(float) => float != 0.0,
            View::Host(object) => object.truth(self),
            _ => self.length() != Some(0),
        }
    }

    /// What `len` gives.
    #[inline(always)]
    pub fn length(&self) -> Option<usize> {
        self.common_length().or_else(|| self.other_length())
    }

    /// The length of a list, a dict, a string or a tuple.
    #[inline(always)]
    fn common_length(&self) -> Option<usize> {
        if let Some(list) = self.cast::<List>() {
            Some(list.items.len())
        } else if let Some(bytes) = self.as_string_bytes() {
            Some(bytes.len())
        } else if let Some(dict) = self.cast::<Dict>() {
            Some(dict.table.len())
        } else {
            self.as_tuple().map(<[_]>::len)
        }
    }

    #[inline(never)]
    fn other_length(&self) -> Option<usize> {
        match self.view() {
            View::Bytes(bytes) => Some(bytes.len()),
            View::Set(set) => Some(set.table.len()),
            View::Range(range) => Some(range.len()),
            View::Host(object) => object.length(self),
            _ => None,
        }
    }

    /// A new list.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Buffer::from(Vec::from_iter(items)).into()
    }

    /// A tuple.
    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Self {
        Handle::with_tail(Tuple {}, Vec::from_iter(items).into_iter()).into()
    }

    /// A new dict. Of two equal keys, the last gives the value.
    pub fn dict(entries: impl IntoIterator<Item = (Value, Value)>) -> Result<Self> {
        let mut entries = entries.into_iter();
        let mut table = Table::with_capacity(entries.size_hint().0)?;
        entries.try_for_each(|(key, value)| table.insert(&key, value).map(drop))?;
        Ok(table.into_dict())
    }

    /// A new set.
    pub fn set(items: impl IntoIterator<Item = Value>) -> Result<Self> {
        let mut table = Table::default();
        items.into_iter().try_for_each(|item| table.insert(&item, Self::NONE).map(drop))?;
        Ok(table.into_set())
    }

    /// A `bytes`.
    pub fn bytes(bytes: &[u8]) -> Self {
        Handle::with_bytes(Bytes, [bytes]).into()
    }

    /// The content of a `bytes`.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        self.cast::<Bytes>().map(Handle::tail)
    }

    /// The elements of a tuple.
    #[inline(always)]
    pub fn as_tuple(&self) -> Option<&[Value]> {
        self.cast::<Tuple>().map(Handle::tail)
    }

    #[inline(always)]
    pub(crate) fn tuple_of(items: impl ExactSizeIterator<Item = Value>) -> Result<Self> {
        Handle::try_with_tail(Tuple {}, items).map(Self::from)
    }

    #[inline(always)]
    pub(crate) fn small_tuple<const N: usize>(items: [Value; N]) -> Self {
        Handle::with_tail(Tuple {}, items.into_iter()).into()
    }

    pub(crate) fn bytes_of<const N: usize>(pieces: [&[u8]; N]) -> Result<Self> {
        text::afford_length(pieces.iter().map(|piece| piece.len()).sum())?;
        Ok(Handle::with_bytes(Bytes, pieces).into())
    }

    /// What it has as a map of data: the fields of a struct or a record, or the entries of a mapping.
    pub(crate) fn members(&self) -> Result<Option<Vec<(Value, Value)>>> {
        if let Some(record) = self.cast::<Record>().filter(|record| record.record_kind.is_map()) {
            let fields = record.fields_as_declared_by(&record.brand);
            return Ok(Some(fields.map(|(name, value)| (name.clone(), value.clone())).collect()));
        }
        self.entries()?.map(|mut entries| record::keys_as_data(&mut entries).and(Ok(entries))).transpose()
    }

    /// Whether it is a list as data. An enum type has elements, but is no data.
    pub(crate) fn is_list_of_data(&self) -> bool {
        self.is_iterable() && !self.is_type()
    }

    /// The keys and values of a dict, or of a host's mapping.
    pub fn entries(&self) -> Result<Option<Vec<(Value, Value)>>> {
        match self.view() {
            View::Dict(dict) => {
                meter::charge(dict.read().len())?;
                Ok(Some(dict.read().iter().map(|entry| (entry.key.clone(), entry.value.clone())).collect()))
            }
            View::Host(object) if object.is_mapping() => {
                let entry = |key: Value| self.index(&key).map(|value| (key, value));
                self.iterate()?.map(|key| entry(key?)).collect::<Result<_>>().map(Some)
            }
            _ => Ok(None),
        }
    }
}

impl From<Buffer<Value>> for Value {
    /// A new list.
    #[inline(always)]
    fn from(items: Buffer<Value>) -> Self {
        Handle::new(List { items: Guarded::new(items) }).into()
    }
}

impl Denied {
    /// The failure for a refused change. `action` is a phrase such as "append to", and `what` names the container.
    #[cold]
    pub fn explain(self, action: &str, what: &str) -> Failure {
        match self {
            Self::Frozen => Failure::new(format_args!("cannot {action} frozen {what}")),
            Self::InUse => Failure::new(format_args!("cannot {action} {what} during iteration")),
        }
    }
}

impl Handle<List> {
    #[inline(always)]
    pub fn change(&self, action: &str) -> Result<Writing<'_, Buffer<Value>>> {
        self.write().map_err(|denied| denied.explain(action, "list"))
    }

    /// Borrows the list for a change that only removes elements, and so cannot close a cycle.
    #[inline(always)]
    pub fn shrink(&self, action: &str) -> Result<Writing<'_, Buffer<Value>>> {
        self.write_acyclic().map_err(|denied| denied.explain(action, "list"))
    }

    #[inline(always)]
    pub fn append(&self, item: Value) -> Result<()> {
        self.write_to_store([&item]).map_err(|denied| denied.explain("append to", "list"))?.push(item)
    }

    /// Like `append`, for a list in a register. If nothing else refers to the list, no item can lead back to it, and the
    /// cycle collector need not hear of the change.
    #[inline(always)]
    pub fn append_in_register(&self, item: Value) -> Result<()> {
        let items = if self.value().is_unique() { self.write_acyclic() } else { self.write_to_store([&item]) };
        items.map_err(|denied| denied.explain("append to", "list"))?.push(item)
    }

    pub fn extend(&self, iterable: &Value, action: &str) -> Result<()> {
        let items = if iterable.is(self.value()) { iterable.collect()?.into() } else { iterable.items()? };
        self.write_to_store(items.iter()).map_err(|denied| denied.explain(action, "list"))?.extend_from_slice(&items)
    }
}
