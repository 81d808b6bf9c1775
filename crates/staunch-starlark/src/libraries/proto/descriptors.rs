//! Files, types and fields as values, and the check that a value fits a type.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use prost_reflect::{
    EnumDescriptor, EnumValueDescriptor, ExtensionDescriptor, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor,
};
use staunch_core::data::Data;

use super::message::Message;
use crate::{Arguments, Callee, Object, Printer, Result, Thread, Value, fail, meter};

#[derive(PartialEq)]
pub(super) struct File(pub FileDescriptor);

#[derive(PartialEq)]
pub(super) struct MessageType(pub MessageDescriptor);

#[derive(PartialEq)]
struct EnumType(EnumDescriptor);

#[derive(PartialEq)]
pub(super) struct EnumValue(pub EnumValueDescriptor);

/// A field or an extension.
#[derive(Clone, PartialEq)]
pub(super) struct Field {
    pub owner: MessageDescriptor,
    pub number: u32,
    pub full_name: String,
    pub is_extension: bool,
    /// That of its value, of its elements, or of the values of its map.
    pub kind: Kind,
    pub shape: Shape,
    /// Whether being unset differs from having the default.
    pub has_presence: bool,
    pub default: prost_reflect::Value,
}

#[derive(Clone, PartialEq)]
pub(super) enum Shape {
    Single,
    List,
    /// With the kind of its keys.
    Map(Kind),
}

macro_rules! fields_from {
    ($($descriptor:ty: $owner:expr, $is_extension:literal;)*) => {$(
        impl From<$descriptor> for Field {
            fn from(field: $descriptor) -> Self {
                let (kind, shape) = match field.kind() {
                    Kind::Message(entry) if field.is_map() => {
                        (entry.map_entry_value_field().kind(), Shape::Map(entry.map_entry_key_field().kind()))
                    }
                    kind => (kind, if field.is_list() { Shape::List } else { Shape::Single }),
                };
                let number = field.number();
                let full_name = field.full_name().into();
                let has_presence = field.supports_presence();
                let owner = $owner(&field);
                let default = field.default_value();
                Self { owner, number, full_name, is_extension: $is_extension, kind, shape, has_presence, default }
            }
        }
    )*};
}

fields_from! {
    FieldDescriptor: |field: &FieldDescriptor| field.parent_message().clone(), false;
    ExtensionDescriptor: ExtensionDescriptor::containing_message, true;
}

impl Field {
    pub fn named(message: &MessageDescriptor, name: &str) -> Option<Self> {
        message.get_field_by_name(name).map(Self::from)
    }

    pub fn numbered(message: &MessageDescriptor, number: u32) -> Option<Self> {
        message.get_field(number).map(Self::from).or_else(|| message.get_extension(number).map(Self::from))
    }

    pub fn name(&self) -> &str {
        if self.is_extension { &self.full_name } else { self.full_name.rsplit('.').next().unwrap_or_default() }
    }
}

/// As a `.proto` file spells it.
pub(super) fn kind_name(kind: &Kind) -> String {
    match kind {
        Kind::Message(message) => message.full_name().into(),
        Kind::Enum(enumeration) => enumeration.full_name().into(),
        scalar => format!("{scalar:?}"),
    }
}

/// `value` as a field of this kind holds it. A message is not copied.
pub(super) fn conform(kind: &Kind, value: &Value) -> Result<Value> {
    meter::charge(1)?;
    Ok(match kind {
        Kind::Bool => value.to::<bool>()?.into(),
        Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => value.to::<i32>()?.into(),
        Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => value.to::<i64>()?.into(),
        Kind::Uint32 | Kind::Fixed32 => value.to::<u32>()?.into(),
        Kind::Uint64 | Kind::Fixed64 => value.to::<u64>()?.into(),
        Kind::Float => f64::from(value.to::<f64>()? as f32).into(),
        Kind::Double => value.to::<f64>()?.into(),
        Kind::String => value.to::<&str>().and(Ok(value.clone()))?,
        Kind::Bytes if let Some(text) = value.as_string_bytes() => Value::bytes_of([text])?,
        Kind::Bytes => value.as_bytes().map(|_| value.clone()).ok_or_else(|| value.unwanted("bytes"))?,
        Kind::Enum(enumeration) => {
            let found = match (value.as_object(), value.as_str()) {
                (Some(EnumValue(given)), _) => Some(given.clone()).filter(|given| given.parent_enum() == enumeration),
                (_, Some(name)) => enumeration.get_value_by_name(name),
                _ => enumeration.get_value(value.to()?),
            };
            let Some(found) = found else { fail!("{} is no value of {}", value.brief(), enumeration.full_name()) };
            Value::object(EnumValue(found))
        }
        Kind::Message(wanted) => match (value.as_object::<Message>(), value.entries()?) {
            (Some(message), _) if message.descriptor == *wanted => value.clone(),
            (Some(message), _) => fail!("got {}, want {}", message.descriptor.full_name(), wanted.full_name()),
            (_, Some(entries)) => {
                meter::nested("conversion", || Message::with_fields(wanted, entries.iter().map(|(a, b)| (a, b))))?
            }
            _ => return Err(value.unwanted(wanted.full_name())),
        },
    })
}

/// The types and extensions that a file or a message declares.
fn members(
    messages: impl Iterator<Item = MessageDescriptor>,
    enums: impl Iterator<Item = EnumDescriptor>,
    extensions: impl Iterator<Item = ExtensionDescriptor>,
) -> Vec<(String, Value)> {
    let messages =
        messages.filter(|it| !it.is_map_entry()).map(|it| (it.name().into(), Value::object(MessageType(it))));
    let enums = enums.map(|it| (it.name().into(), Value::object(EnumType(it))));
    messages.chain(enums).chain(extensions.map(|it| (it.name().into(), Value::object(Field::from(it))))).collect()
}

macro_rules! descriptors {
    ($($type:ty, $type_name:literal, |$it:ident| $name:expr, $members:expr, { $($more:tt)* })*) => {$(
        impl $type {
            fn members(&self) -> Vec<(String, Value)> {
                let $it = self;
                $members
            }
        }

        impl Object for $type {
            fn type_name(&self) -> &str {
                $type_name
            }

            fn print(&self, _: &Value, out: &mut Printer) -> Result<()> {
                let $it = self;
                out.text($name)
            }

            fn hash(&self, _: &Value) -> Option<u64> {
                let $it = self;
                Some(FixedState::default().hash_one($name))
            }

            fn equals(&self, _: &Value, other: &Value) -> Result<bool> {
                Ok(other.as_object() == Some(self))
            }

            fn field(&self, _: &Value, name: &str) -> Result<Option<Value>> {
                let members = self.members();
                meter::charge(8 * members.len())?;
                Ok(members.into_iter().find(|member| member.0 == name).map(|member| member.1))
            }

            fn field_names(&self, _: &Value) -> Vec<String> {
                self.members().into_iter().map(|member| member.0).collect()
            }

            $($more)*
        }
    )*};
}

descriptors! {
    File, "proto.FileDescriptor", |it| it.0.name(), members(it.0.messages(), it.0.enums(), it.0.extensions()), {}

    Field, "proto.FieldDescriptor", |_it| &_it.full_name, Vec::new(), {}

    MessageType, "proto.MessageDescriptor", |it| it.0.full_name(), {
        let fields = it.0.fields().map(|field| (field.name().into(), Value::object(Field::from(field))));
        fields.chain(members(it.0.child_messages(), it.0.child_enums(), it.0.child_extensions())).collect()
    }, {
        fn callee(&self) -> Option<Callee> {
            Some(Callee::Plain)
        }

        fn call(&self, _: &Value, _: &mut Thread, arguments: &Arguments<'_>) -> Result<Value> {
            Message::construct(&self.0, arguments).map_err(|failure| failure.within(self.0.name()))
        }
    }

    EnumType, "proto.EnumDescriptor", |it| it.0.full_name(), {
        it.0.values().map(|value| (value.name().into(), Value::object(EnumValue(value)))).collect()
    }, {
        fn callee(&self) -> Option<Callee> {
            Some(Callee::Plain)
        }

        fn call(&self, _: &Value, _: &mut Thread, arguments: &Arguments<'_>) -> Result<Value> {
            let value = arguments.positional().and_then(|(value,)| conform(&Kind::Enum(self.0.clone()), value));
            value.map_err(|failure| failure.within(self.0.name()))
        }
    }

    EnumValue, "proto.EnumValueDescriptor", |it| &format!("{}.{}", it.0.parent_enum().name(), it.0.name()), {
        let enumeration = it.0.parent_enum();
        let members: [(_, Value); 4] = [
            ("index", enumeration.values().position(|value| value == it.0).into()),
            ("name", it.0.name().into()),
            ("number", it.0.number().into()),
            ("type", Value::object(EnumType(enumeration.clone()))),
        ];
        members.map(|(name, value)| (name.into(), value)).into()
    }, {
        fn to_data(&self, _: &Value) -> Option<Data> {
            Some(Data::String(self.0.name().into()))
        }
    }
}
