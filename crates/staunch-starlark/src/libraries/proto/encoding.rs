//! Messages to and from the binary and the text encoding, by way of `prost_reflect`'s dynamic messages.

use prost_reflect::prost::Message as _;
use prost_reflect::prost_types::DescriptorProto;
use prost_reflect::text_format::FormatOptions;
use prost_reflect::{DescriptorPool, DynamicMessage, Kind, MessageDescriptor, ReflectMessage, Value as Wire};
use staunch_core::limits::deeper;

use super::collections::{Map, Repeated};
use super::descriptors::{EnumValue, Field, Shape};
use super::message::Message;
use crate::runtime::buffer::Buffer;
use crate::runtime::value::Table;
use crate::{Failure, Result, Value, fail, meter};

/// The messages inside each other, as protobuf libraries limit them.
const DEEPEST: usize = 100;

/// About the most that a dynamic message takes for a byte of its encoding, for one value, and for one message.
const SIZE_OF_A_BYTE: usize = 64;
const SIZE_OF_A_VALUE: usize = 128;
const SIZE_OF_A_MESSAGE: usize = 1024;

pub(super) struct Codec {
    pub pool: DescriptorPool,
    /// The same types, with each map as the list of entries that it is encoded as. A dynamic message would write a map
    /// in the order of a random hash.
    flat: DescriptorPool,
}

fn flatten(messages: &mut [DescriptorProto]) {
    for message in messages {
        message.options.iter_mut().for_each(|options| options.map_entry = None);
        flatten(&mut message.nested_type);
    }
}

impl Codec {
    pub fn new(pool: DescriptorPool) -> Result<Self> {
        let mut files = Vec::from_iter(pool.file_descriptor_protos().cloned());
        let mut flat = DescriptorPool::new();
        files.iter_mut().for_each(|file| flatten(&mut file.message_type));
        flat.add_file_descriptor_protos(files).map_err(Failure::new)?;
        Ok(Self { pool, flat })
    }

    fn blank(&self, descriptor: &MessageDescriptor) -> Result<DynamicMessage> {
        let flat =
            self.flat.get_message_by_name(descriptor.full_name()).filter(|_| *descriptor.parent_pool() == self.pool);
        flat.map_or_else(
            || fail!("{} is of another library", descriptor.full_name()),
            |flat| Ok(DynamicMessage::new(flat)),
        )
    }

    pub fn encode(&self, message: &Value) -> Result<Vec<u8>> {
        let message = Writer { codec: self, size: 0 }.message(message, 0)?;
        Ok(deeper(|| message.encode_to_vec()))
    }

    pub fn print(&self, message: &Value) -> Result<String> {
        let message = Writer { codec: self, size: 0 }.message(message, 0)?;
        Ok(deeper(|| message.to_text_format_with_options(&FormatOptions::new().pretty(true).expand_any(false))))
    }

    pub fn decode(&self, descriptor: &MessageDescriptor, bytes: &[u8]) -> Result<Value> {
        meter::afford(bytes.len().saturating_mul(SIZE_OF_A_BYTE))?;
        let mut message = self.blank(descriptor)?;
        deeper(|| message.merge(bytes)).map_err(Failure::new)?;
        read_message(descriptor, &message)
    }

    pub fn parse(&self, descriptor: &MessageDescriptor, text: &str) -> Result<Value> {
        meter::afford(text.len().saturating_mul(SIZE_OF_A_BYTE))?;
        if nesting(text) > DEEPEST {
            fail!("the text is nested more than {DEEPEST} levels deep");
        }
        let mut message = self.blank(descriptor)?;
        deeper(|| message.merge_text_format(text)).map_err(Failure::new)?;
        read_message(descriptor, &message)
    }
}

/// How deep the braces of `text` go. Its parser recurses without a limit.
fn nesting(text: &str) -> usize {
    let mut bytes = text.bytes();
    let mut closer = None;
    let mut depth = 0usize;
    let mut deepest = 0;
    while let Some(byte) = bytes.next() {
        match (closer, byte) {
            (Some(b'"' | b'\''), b'\\') => _ = bytes.next(),
            (Some(_), _) => closer = closer.filter(|&closer| closer != byte),
            (None, b'"' | b'\'') => closer = Some(byte),
            (None, b'#') => closer = Some(b'\n'),
            (None, b'{' | b'<') => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            (None, b'}' | b'>') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}

struct Writer<'a> {
    codec: &'a Codec,
    /// The memory of the copy so far. A message may hold another many times over.
    size: usize,
}

impl Writer<'_> {
    fn count(&mut self, bytes: usize) -> Result<()> {
        self.size += bytes;
        meter::afford_uncharged(self.size).and_then(|()| meter::charge_bytes(bytes))
    }

    fn message(&mut self, value: &Value, depth: usize) -> Result<DynamicMessage> {
        let Message { descriptor, unknown } = super::object(value, "proto.Message")?;
        if depth >= DEEPEST {
            fail!("the message holds itself, or is nested more than {DEEPEST} levels deep");
        }
        self.count(SIZE_OF_A_MESSAGE + unknown.len())?;
        let mut message = self.codec.blank(descriptor)?;
        message.merge(&unknown[..]).map_err(Failure::new)?;
        let flat = message.descriptor();
        for (field, value) in Message::present(value) {
            let wire = deeper(|| self.field(&flat, &field, &value, depth))?;
            match flat.get_extension(field.number) {
                Some(extension) => message.set_extension(&extension, wire),
                None => message.set_field_by_number(field.number, wire),
            }
        }
        Ok(message)
    }

    fn field(&mut self, flat: &MessageDescriptor, field: &Field, value: &Value, depth: usize) -> Result<Wire> {
        let items: Result<_> = match (&field.shape, flat.get_field(field.number).map(|flat| flat.kind())) {
            (Shape::Map(key_kind), Some(Kind::Message(entry))) => {
                let entry = |(key, value): (Value, Value)| {
                    self.count(SIZE_OF_A_MESSAGE)?;
                    let mut entry = DynamicMessage::new(entry.clone());
                    entry.set_field_by_number(1, self.single(key_kind, &key, depth + 1)?);
                    entry.set_field_by_number(2, self.single(&field.kind, &value, depth + 1)?);
                    Ok(Wire::Message(entry))
                };
                value.entries()?.into_iter().flatten().map(entry).collect()
            }
            (Shape::Single, _) => return self.single(&field.kind, value, depth),
            _ => value.iterate()?.map(|item| self.single(&field.kind, &item?, depth)).collect(),
        };
        items.map(Wire::List)
    }

    fn single(&mut self, kind: &Kind, value: &Value, depth: usize) -> Result<Wire> {
        self.count(SIZE_OF_A_VALUE + value.length().unwrap_or(0))?;
        Ok(match kind.default_value() {
            Wire::Bool(_) => Wire::Bool(value.to()?),
            Wire::I32(_) => Wire::I32(value.to()?),
            Wire::I64(_) => Wire::I64(value.to()?),
            Wire::U32(_) => Wire::U32(value.to()?),
            Wire::U64(_) => Wire::U64(value.to()?),
            Wire::F32(_) => Wire::F32(value.to::<f64>()? as f32),
            Wire::F64(_) => Wire::F64(value.to()?),
            Wire::String(_) => Wire::String(value.to()?),
            Wire::Bytes(_) => Wire::Bytes(value.as_bytes().unwrap_or_default().to_vec().into()),
            Wire::EnumNumber(_) if let Some(EnumValue(known)) = value.as_object() => Wire::EnumNumber(known.number()),
            Wire::EnumNumber(_) => Wire::EnumNumber(value.to()?),
            _ => Wire::Message(self.message(value, depth + 1)?),
        })
    }
}

fn read_message(descriptor: &MessageDescriptor, wire: &DynamicMessage) -> Result<Value> {
    let mut unknown = Vec::new();
    wire.unknown_fields().for_each(|field| field.encode(&mut unknown));
    let message = Message::empty(descriptor, unknown);
    let fields = wire.fields().map(|(field, value)| (field.number(), value));
    for (number, value) in fields.chain(wire.extensions().map(|(extension, value)| (extension.number(), value))) {
        let Some(field) = Field::numbered(descriptor, number) else { continue };
        let items = value.as_list().unwrap_or_default().iter();
        let value = match &field.shape {
            Shape::Single => read(&field.kind, value)?,
            Shape::List => {
                Repeated::holding(&field.kind, Buffer::try_from_iter(items.map(|item| read(&field.kind, item)))?)
            }
            Shape::Map(key_kind) => {
                let mut table = Table::default();
                for entry in items.filter_map(Wire::as_message) {
                    let part = |kind, number| {
                        entry.get_field_by_number(number).map_or(Ok(Value::NONE), |part| read(kind, &part))
                    };
                    table.insert(&part(key_kind, 1)?, part(&field.kind, 2)?)?;
                }
                Map::holding(key_kind, &field.kind, table)
            }
        };
        Message::store(&message, &field, Some(value))?;
    }
    Ok(message)
}

/// The value of one element. A number that its enum lacks stays an int.
pub(super) fn read(kind: &Kind, wire: &Wire) -> Result<Value> {
    meter::charge(1)?;
    Ok(match (wire, kind) {
        (Wire::Bool(truth), _) => (*truth).into(),
        (Wire::EnumNumber(number), Kind::Enum(all)) if let Some(known) = all.get_value(*number) => {
            Value::object(EnumValue(known))
        }
        (Wire::I32(int) | Wire::EnumNumber(int), _) => (*int).into(),
        (Wire::I64(int), _) => (*int).into(),
        (Wire::U32(int), _) => (*int).into(),
        (Wire::U64(int), _) => (*int).into(),
        (Wire::F32(float), _) => f64::from(*float).into(),
        (Wire::F64(float), _) => (*float).into(),
        (Wire::String(text), _) => Value::text(text.as_bytes())?,
        (Wire::Bytes(bytes), _) => Value::bytes_of([bytes])?,
        (Wire::Message(message), Kind::Message(descriptor)) => deeper(|| read_message(descriptor, message))?,
        _ => Value::NONE,
    })
}
