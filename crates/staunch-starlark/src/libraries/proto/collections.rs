//! Repeated fields and map fields. Each is a host object with a list or a dict attached, and checks the type of
//! whatever is stored in that.

use prost_reflect::Kind;

use super::descriptors::{conform, kind_name};
use crate::runtime::buffer::Buffer;
use crate::runtime::builtins::universe::one;
use crate::runtime::value::{Elements, List, Table};
use crate::{Arguments, Builtin, Iterable, Object, Printer, Result, Value, fail, meter};

pub(super) struct Repeated {
    kind: Kind,
    type_name: String,
}

static METHODS: [Builtin; 2] = [
    Builtin::new("append", |arguments| extend(arguments, &Value::small_tuple([one(arguments)?.clone()]))),
    Builtin::new("extend", |arguments| extend(arguments, one(arguments)?)),
];

fn extend(arguments: &Arguments<'_>, items: &Value) -> Result<Value> {
    let this = arguments.receiver();
    let list = arguments.receiver().attached().known::<List>();
    let items = conform_all(&this.as_object::<Repeated>().expect("it is a method of these").kind, items)?;
    list.change("append to")?.extend_from_slice(&items).map(Value::from)
}

fn conform_all(kind: &Kind, items: &Value) -> Result<Buffer<Value>> {
    let Iterable(items) = items.to()?;
    let item = |(index, item): (usize, Result<Value>)| {
        conform(kind, &item?).map_err(|it| it.within(format_args!("at index {index}")))
    };
    Buffer::try_from_iter(items.iterate()?.enumerate().map(item))
}

impl Repeated {
    /// `items` itself if it is a repeated field, which two messages then share, and otherwise a new one.
    pub fn of(kind: &Kind, items: &Value) -> Result<Value> {
        match items.as_object::<Self>() {
            Some(other) if other.kind == *kind => Ok(items.clone()),
            Some(other) => {
                fail!("repeated field has wrong type: got {}, want {}", kind_name(&other.kind), kind_name(kind))
            }
            None => Ok(Self::holding(kind, conform_all(kind, items)?)),
        }
    }

    /// A repeated field of `items`, which must be of its kind already.
    pub fn holding(kind: &Kind, items: Buffer<Value>) -> Value {
        Value::object_with(
            Self { kind: kind.clone(), type_name: format!("proto.repeated<{}>", kind_name(kind)) },
            items.into(),
        )
    }
}

impl Object for Repeated {
    fn type_name(&self) -> &str {
        &self.type_name
    }

    fn print(&self, this: &Value, out: &mut Printer) -> Result<()> {
        out.repr(this.attached())
    }

    fn equals(&self, this: &Value, other: &Value) -> Result<bool> {
        Ok(other.as_object::<Self>().is_some() && this.attached().equals(other.attached())?)
    }

    fn methods(&self) -> &'static [Builtin] {
        &METHODS
    }

    fn length(&self, this: &Value) -> Option<usize> {
        this.attached().length()
    }

    fn iterate(&self, this: &Value) -> Option<Elements> {
        Some(Box::new(this.attached().iterate().ok()?))
    }

    fn element(&self, this: &Value, position: usize) -> Result<Option<Value>> {
        this.attached().index(&position.into()).map(Some)
    }

    fn set_element(&self, this: &Value, position: usize, value: Value) -> Result<()> {
        this.attached().set_index(&position.into(), conform(&self.kind, &value)?)
    }
}

pub(super) struct Map {
    key: Kind,
    value: Kind,
    type_name: String,
}

impl Map {
    /// A new map with the entries of a mapping.
    pub fn of(key: &Kind, value: &Kind, mapping: &Value) -> Result<Value> {
        let map = Self::holding(key, value, Table::default());
        for (key, value) in mapping.entries()?.ok_or_else(|| mapping.unwanted("dict"))? {
            map.set_index(&key, value)?;
        }
        Ok(map)
    }

    /// A map of `entries`, which must be of its kinds already.
    pub fn holding(key: &Kind, value: &Kind, entries: Table) -> Value {
        let type_name = format!("proto.map<{}, {}>", kind_name(key), kind_name(value));
        Value::object_with(Self { key: key.clone(), value: value.clone(), type_name }, entries.into_dict())
    }

    fn key(&self, key: &Value) -> Result<Value> {
        conform(&self.key, key).map_err(|failure| failure.within("converting map key"))
    }
}

fn sorted_keys(map: &Value) -> Result<Buffer<Value>> {
    let mut keys = map.attached().collect()?;
    meter::charge(keys.len() * keys.len().max(2).ilog2() as usize)?;
    let rank = |key: &Value| key.as_bool().map(i128::from).or_else(|| key.as_saturated_int().and(key.to().ok()));
    keys.sort_by(|left, right| rank(left).cmp(&rank(right)).then_with(|| left.order_as_string(right)));
    Ok(keys)
}

impl Object for Map {
    fn type_name(&self) -> &str {
        &self.type_name
    }

    fn print(&self, this: &Value, out: &mut Printer) -> Result<()> {
        out.repr(&Value::dict(this.entries()?.unwrap_or_default())?)
    }

    fn equals(&self, this: &Value, other: &Value) -> Result<bool> {
        Ok(other.as_object::<Self>().is_some() && this.attached().equals(other.attached())?)
    }

    fn length(&self, this: &Value) -> Option<usize> {
        this.attached().length()
    }

    /// In the order of the keys, which are sorted only once one is asked for.
    fn iterate(&self, this: &Value) -> Option<Elements> {
        let keys = |map: Value| -> Elements {
            match sorted_keys(&map).and_then(|keys| Value::from(keys).iterate()) {
                Ok(keys) => Box::new(keys),
                Err(failure) => Box::new([Err(failure)].into_iter()),
            }
        };
        Some(Box::new([this.clone()].into_iter().flat_map(keys)))
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn get(&self, this: &Value, key: &Value) -> Result<Option<Value>> {
        let entries = this.attached();
        let key = self.key(key)?;
        entries.contains(&key)?.then(|| entries.index(&key)).transpose()
    }

    fn set(&self, this: &Value, key: &Value, value: Value) -> Result<()> {
        let key = self.key(key)?;
        let value = conform(&self.value, &value);
        this.attached().set_index(&key, value.map_err(|failure| failure.within("converting map value"))?)
    }
}
