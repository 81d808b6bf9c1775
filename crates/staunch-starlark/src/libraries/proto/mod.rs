//! The `proto` module: protocol buffers of the types that a host describes. It needs the Cargo feature `proto`.
//!
//! The manual's page on the libraries has what a script can do with it.

mod collections;
mod descriptors;
mod encoding;
mod message;

use std::sync::Arc;

pub use prost_reflect;
use prost_reflect::{DescriptorPool, MessageDescriptor};

use crate::{Arguments, Failure, FromValue, Object, Result, StringBytes, Value, fail};
use descriptors::{Field, File, MessageType};
use encoding::Codec;
use message::Message;

/// The message types that scripts may use. Clones share them, and any thread may hold one.
#[derive(Clone)]
pub struct Library(Arc<Codec>);

impl Library {
    /// For the files of `pool`.
    pub fn new(pool: DescriptorPool) -> Result<Self> {
        Codec::new(pool).map(|codec| Self(Arc::new(codec)))
    }

    /// The binary encoding of a script's message. Equal messages have equal bytes.
    pub fn encode(&self, message: &Value) -> Result<Vec<u8>> {
        self.0.encode(message)
    }

    /// A message for a script, from the full name of its type and its binary encoding.
    pub fn decode(&self, type_name: &str, bytes: &[u8]) -> Result<Value> {
        let descriptor = self.0.pool.get_message_by_name(type_name);
        self.0.decode(&descriptor.ok_or_else(|| Failure::new(format_args!("no message type {type_name}")))?, bytes)
    }

    /// The `proto` module.
    pub fn module(&self) -> Value {
        type Function = fn(&Codec, &Arguments<'_>) -> Result<Value>;
        let functions: [(&str, Function); 8] = [
            ("file", file),
            ("has", |_, arguments| {
                let (message, field) = arguments.positional()?;
                Ok(Message::has(message, &field_of(message, field)?).into())
            }),
            ("get_field", |_, arguments| {
                let (message, field) = arguments.positional()?;
                Message::get(message, &field_of(message, field)?)
            }),
            ("set_field", |_, arguments| {
                let (message, field, value) = arguments.positional()?;
                Message::set(message, &field_of(message, field)?, value).map(Value::from)
            }),
            ("marshal", |codec, arguments| {
                Value::bytes_of([&arguments.positional().and_then(|(it,)| codec.encode(it))?])
            }),
            ("marshal_text", |codec, arguments| {
                Value::text(arguments.positional().and_then(|(it,)| codec.print(it))?.as_bytes())
            }),
            ("unmarshal", |codec, arguments| {
                let (descriptor, data): (MessageDescriptor, &Value) = arguments.positional()?;
                codec
                    .decode(&descriptor, data.as_bytes().map_or_else(|| data.to().map(|StringBytes(bytes)| bytes), Ok)?)
            }),
            ("unmarshal_text", |codec, arguments| arguments.positional().and_then(|(it, text)| codec.parse(&it, text))),
        ];
        let member = |(name, function): (_, Function)| {
            let codec = Arc::clone(&self.0);
            (name, Value::function(&format!("proto.{name}"), move |_, arguments| function(&codec, arguments)))
        };
        Value::module("proto", functions.map(member))
    }
}

impl FromValue<'_> for MessageDescriptor {
    fn from_value(value: &Value) -> Result<Self> {
        object::<MessageType>(value, "proto.MessageDescriptor").map(|it| it.0.clone())
    }
}

fn object<'a, T: Object>(value: &'a Value, wanted: &str) -> Result<&'a T> {
    value.as_object().ok_or_else(|| value.unwanted(wanted))
}

fn file(codec: &Codec, arguments: &Arguments<'_>) -> Result<Value> {
    let (name,) = arguments.positional()?;
    codec
        .pool
        .get_file_by_name(name)
        .map_or_else(|| fail!("the host has no file {name:?}"), |file| Ok(Value::object(File(file))))
}

/// The field of `message` that a name or a descriptor stands for.
fn field_of(message: &Value, field: &Value) -> Result<Field> {
    let descriptor = &object::<Message>(message, "proto.Message")?.descriptor;
    match field.as_str() {
        Some(name) => Field::named(descriptor, name).ok_or_else(|| message.no_attribute(field)),
        None => match object::<Field>(field, "string or proto.FieldDescriptor")? {
            field if field.owner == *descriptor => Ok(field.clone()),
            field => fail!("{} is no field of {}", field.full_name, descriptor.full_name()),
        },
    }
}
