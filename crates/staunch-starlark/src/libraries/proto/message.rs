//! Messages as values.

use prost_reflect::{Kind, MessageDescriptor};

use super::collections::{Map, Repeated};
use super::descriptors::{Field, Shape, conform};
use super::encoding::read;
use crate::runtime::heap::Handle;
use crate::runtime::value::{Dict, Table};
use crate::{Arguments, Object, Printer, Result, Value};

/// A message. Its fields are in the attached dict, from field numbers to values that are checked against their types.
pub(super) struct Message {
    pub descriptor: MessageDescriptor,
    /// The encoding of the fields that it was decoded with and that its type lacks.
    pub unknown: Vec<u8>,
}

fn fields(message: &Value) -> &Handle<Dict> {
    message.attached().known()
}

impl Message {
    pub fn empty(descriptor: &MessageDescriptor, unknown: Vec<u8>) -> Value {
        Value::object_with(Self { descriptor: descriptor.clone(), unknown }, Table::default().into_dict())
    }

    pub fn with_fields<'a>(
        descriptor: &MessageDescriptor,
        given: impl Iterator<Item = (&'a Value, &'a Value)>,
    ) -> Result<Value> {
        let message = Self::empty(descriptor, Vec::new());
        for (name, value) in given {
            message.set_attribute(name.to()?, value.clone())?;
        }
        Ok(message)
    }

    /// `Type(field = value, …)`, `Type(dict)`, or `Type(message)` for a shallow copy.
    pub fn construct(descriptor: &MessageDescriptor, arguments: &Arguments<'_>) -> Result<Value> {
        if arguments.rest().is_empty() {
            return arguments.reject_duplicates().and_then(|()| Self::with_fields(descriptor, arguments.keywords()));
        }
        let source = conform(&Kind::Message(descriptor.clone()), arguments.positional().map(|(source,)| source)?)?;
        let copy = Self::empty(
            descriptor,
            source.as_object::<Self>().map(|source| source.unknown.clone()).unwrap_or_default(),
        );
        for (field, value) in Self::present(&source) {
            let value = if field.shape == Shape::List { value.collect()?.into() } else { value };
            Self::set(&copy, &field, value)?;
        }
        Ok(copy)
    }

    /// The fields that are set, by number. A list or a map counts if it is not empty.
    pub fn present(message: &Value) -> Vec<(Field, Value)> {
        let Some(Self { descriptor, .. }) = message.as_object() else { return Vec::new() };
        let field = |number: &Value| Field::numbered(descriptor, number.to().ok()?);
        let mut present = Vec::from_iter(
            fields(message).read().iter().filter_map(|entry| Some((field(&entry.key)?, entry.value.clone()))),
        );
        present.retain(|(field, value)| field.shape == Shape::Single || value.truth());
        present.sort_by_key(|(field, _)| field.number);
        present
    }

    pub fn has(message: &Value, field: &Field) -> bool {
        Self::present(message).iter().any(|(other, _)| other.number == field.number)
    }

    pub fn get(message: &Value, field: &Field) -> Result<Value> {
        if let Some(value) = fields(message).read().get(&field.number.into())? {
            return Ok(value.clone());
        }
        let value = match (&field.shape, &field.kind) {
            (Shape::Single, Kind::Message(descriptor)) => Self::empty(descriptor, Vec::new()),
            (Shape::Single, kind) => return read(kind, &field.default),
            (Shape::List, kind) => Repeated::of(kind, &Value::small_tuple([]))?,
            (Shape::Map(key), kind) => Map::of(key, kind, &Table::default().into_dict())?,
        };
        // A change to a value that the message does not keep would be lost.
        if field.shape == Shape::Single || Self::store(message, field, Some(value.clone())).is_err() {
            value.freeze();
        }
        Ok(value)
    }

    /// `None` clears the field.
    pub fn set(message: &Value, field: &Field, value: Value) -> Result<()> {
        let conformed = (!value.is_none()).then(|| match &field.shape {
            Shape::Single => conform(&field.kind, &value),
            Shape::List => Repeated::of(&field.kind, &value),
            Shape::Map(key) => Map::of(key, &field.kind, &value),
        });
        let value =
            conformed.transpose().map_err(|failure| failure.within(format_args!("in field {}", field.name())))?;
        Self::store(message, field, value)
    }

    /// Sets a field to a value that fits it.
    pub fn store(message: &Value, field: &Field, value: Option<Value>) -> Result<()> {
        let is_default = match &value {
            Some(value) if field.shape == Shape::Single && !field.has_presence => {
                value.equals(&read(&field.kind, &field.default)?)? && value.as_float().is_none_or(f64::is_sign_positive)
            }
            _ => false,
        };
        let mut table = fields(message).write().map_err(|denied| denied.explain("set a field of", "message"))?;
        let Some(value) = value.filter(|_| !is_default) else { return table.remove(&field.number.into()).map(drop) };
        let oneof = field.owner.get_field(field.number).and_then(|field| field.containing_oneof());
        for rival in oneof.iter().flat_map(|oneof| oneof.fields()) {
            table.remove(&rival.number().into())?;
        }
        table.insert(&field.number.into(), value).map(drop)
    }
}

impl Object for Message {
    fn type_name(&self) -> &str {
        "proto.Message"
    }

    fn print(&self, this: &Value, out: &mut Printer) -> Result<()> {
        out.listed(&format!("{}(", self.descriptor.full_name()), Self::present(this), ")", |out, (field, value)| {
            out.display(format_args!("{}=", field.name())).and_then(|()| out.repr(&value))
        })
    }

    fn equals(&self, this: &Value, other: &Value) -> Result<bool> {
        let is_alike =
            other.as_object::<Self>().is_some_and(|it| it.descriptor == self.descriptor && it.unknown == self.unknown);
        let listed = |message| {
            Value::list(Self::present(message).into_iter().flat_map(|(field, value)| [field.number.into(), value]))
        };
        Ok(is_alike && listed(this).equals(&listed(other))?)
    }

    fn field(&self, this: &Value, name: &str) -> Result<Option<Value>> {
        Field::named(&self.descriptor, name).map(|field| Self::get(this, &field)).transpose()
    }

    fn field_names(&self, _: &Value) -> Vec<String> {
        self.descriptor.fields().map(|field| field.name().into()).collect()
    }

    fn set_field(&self, this: &Value, name: &str, value: Value) -> Result<bool> {
        Field::named(&self.descriptor, name).map_or(Ok(false), |field| Self::set(this, &field, value).and(Ok(true)))
    }

    fn size(&self) -> usize {
        self.unknown.len()
    }
}
