//! The values that a host gives to the bindings of its modules.

use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::data::{Data, Entry};
use staunch_core::limits::deeper;

use super::{Machine, Run};
use crate::code::Code;
use crate::program::Global;
use crate::types::{DATA, Field, Printed, STR, Shape, Sum, Ty, Type};
use crate::value::{Items, Value};

/// The binding that is being given a value.
#[derive(Clone, Copy)]
struct Input<'a> {
    name: &'a str,
    span: Span,
    depth: u8,
}

impl Machine<'_> {
    /// Converts the host's `data` to the value of a global, and tests the global's refinement.
    pub fn input(&mut self, id: Id<Global>, data: &Data) -> Run {
        let global = &self.program.code.globals[id];
        let function = &self.program.code.functions[global.function];
        let value =
            self.convert(data, global.ty, Input { name: &function.name, span: function.body.span, depth: 0 })?;
        global.refinement.map_or(Ok(()), |refinement| self.require(&value, refinement, function.body.span))?;
        Ok(value)
    }

    /// Converts `data` to a value of type `ty`. It accepts the form in which the output would write such a value.
    fn convert(&mut self, data: &Data, ty: Ty, outer: Input<'_>) -> Run {
        let types = &self.program.types;
        let span = outer.span;
        if outer.depth > self.meter.limits.depth {
            return self.meter.too_deep(span);
        }
        let input = Input { depth: outer.depth + 1, ..outer };
        let content = types.content(ty);
        let mismatch = || input.refuse(format!("expected {}", types.name(ty)));
        deeper(|| match (data, types[content]) {
            (Data::Null, _) if ty == DATA || types.is_option(ty) => Ok(Value::None),
            (_, Type::Sum(sum)) if types.sums[sum].is_untagged => self.convert_untagged(data, sum, input),
            (&Data::Bool(truth), Type::Bool | Type::Data) => Ok(Value::Bool(truth)),
            (&Data::Int(int), Type::Int | Type::Data) => Ok(Value::Int(int)),
            (&Data::Int(int), Type::Float) => Ok(Value::Float(int as f64)),
            (&Data::Float(real), Type::Float | Type::Data) if real.is_finite() => Ok(Value::Float(real)),
            (Data::String(text), form) => {
                self.meter.string(text.len(), span)?;
                match form {
                    Type::Str | Type::Data => Ok(Value::Str((**text).into())),
                    Type::Path => Ok(Value::Path((**text).into())),
                    Type::Ref(_) | Type::Symbol(_) => {
                        let mention = self.program.code.input_mentions[&(content, span)];
                        self.label(mention, Value::Str((**text).into()), span)
                    }
                    Type::Sum(sum) => match types.sums[sum].by_name.get(&**text) {
                        Some(&variant) if types.shapes[variant].is_bare => Ok(Value::Tag(variant)),
                        _ => mismatch(),
                    },
                    _ => mismatch(),
                }
            }
            (Data::List(items), form @ (Type::List(_) | Type::Set(_) | Type::Data)) => {
                let element = if let Type::List(element) | Type::Set(element) = form { element } else { DATA };
                self.meter.collection(items.len(), span)?;
                let items = items.iter().map(|item| self.convert(item, element, input)).collect::<Run<Items>>()?;
                if let Type::Set(_) = form { self.set(&items, span) } else { self.list(items, span) }
            }
            (Data::Map(entries), form @ (Type::Map(..) | Type::Data)) => {
                let (keys, values) = if let Type::Map(keys, values) = form { (keys, values) } else { (STR, DATA) };
                self.meter.map(entries.len(), span)?;
                let mut items = Items::new();
                for (key, value) in entries {
                    items.extend([
                        self.convert(&Data::String(key.clone()), keys, input)?,
                        self.convert(value, values, input)?,
                    ]);
                }
                self.map(items, span, span)
            }
            (Data::Map(entries), Type::Struct(shape)) => self.convert_record(borrowed(entries), shape, input),
            (Data::Map(entries), Type::Sum(sum)) => match &entries[..] {
                [(name, Data::Map(fields))] => match types.sums[sum].by_name.get(&**name) {
                    Some(&variant) if !types.shapes[variant].is_bare => {
                        self.convert_record(borrowed(fields), variant, input)
                    }
                    _ => mismatch(),
                },
                _ => mismatch(),
            },
            _ => mismatch(),
        })
    }

    /// Converts `data` to the first variant of `sum` that it fits.
    fn convert_untagged(&mut self, data: &Data, sum: Id<Sum>, input: Input<'_>) -> Run {
        let types = &self.program.types;
        for &variant in &types.sums[sum].variants {
            self.meter.spend(1, input.span)?;
            let shape = &types.shapes[variant];
            let converted = match data {
                Data::String(name) if shape.is_bare && shape.name == **name => Some(Value::Tag(variant)),
                _ if shape.printed == Printed::OnlyField => self.attempt(input.span, |machine| {
                    machine.convert_record([(&*shape.fields[0].name, data)], variant, input)
                })?,
                Data::Map(entries) if !shape.is_bare => {
                    self.attempt(input.span, |machine| machine.convert_record(borrowed(entries), variant, input))?
                }
                _ => None,
            };
            if let Some(value) = converted {
                return Ok(value);
            }
        }
        input.refuse(format!("it fits no variant of `{}`", types.sums[sum].name))
    }

    /// Converts the value of a field, which is a list if the field is a listed map.
    fn convert_field(&mut self, data: &Data, field: &Field, input: Input<'_>) -> Run {
        let types = &self.program.types;
        let Some(listing) = field.listing.filter(|_| *data != Data::Null) else {
            return self.convert(data, field.ty, input);
        };
        let key_name = &*types.listings[listing].key;
        let wrong_form = || input.refuse(format!("`{}` is a list of maps, each with its `{key_name}`", field.name));
        let (Data::List(elements), Type::Map(keys, values)) = (data, types[types.content(field.ty)]) else {
            return wrong_form();
        };
        self.meter.map(elements.len(), input.span)?;
        let mut items = Items::new();
        for element in elements {
            let (Data::Map(entries), Type::Struct(shape)) = (element, types[values]) else { return wrong_form() };
            let Some((_, key)) = borrowed(entries).find(|entry| entry.0 == key_name) else { return wrong_form() };
            let fields = borrowed(entries).filter(|entry| entry.0 != key_name);
            items.extend([self.convert(key, keys, input)?, self.convert_record(fields, shape, input)?]);
        }
        self.map(items, input.span, input.span)
    }

    fn convert_record<'d>(
        &mut self,
        entries: impl IntoIterator<Item = (&'d str, &'d Data)>,
        shape: Id<Shape>,
        input: Input<'_>,
    ) -> Run {
        let entries = Vec::from_iter(entries);
        self.meter.spend(entries.len(), input.span)?;
        let types = &self.program.types;
        let mut given = Vec::new();
        let shape = &types.shapes[shape];
        for (name, _) in &entries {
            let Some(field) = shape.fields.find(name) else {
                return input.refuse(format!("`{}` has no field `{name}`", shape.name));
            };
            given.push((field, input.span));
        }
        let present = foldhash::HashSet::from_iter(given.iter().map(|entry| entry.0));
        if let Some(&missing) = shape.fields.required.iter().find(|field| !present.contains(field)) {
            return input
                .refuse(format!("`{}` needs a value for `{}`", shape.name, shape.fields[missing as usize].name));
        } else if present.len() < given.len() {
            return input.refuse(format!("a field of `{}` is given twice", shape.name));
        }
        let fields = self.fields(shape, &given, input.span, |machine, index, place| {
            *place = machine.convert_field(entries[index].1, &shape.fields[given[index].0 as usize], input)?;
            Ok(input.span)
        })?;
        Ok(Value::Record(self.meter.height(&fields, input.span)?, shape.whole, fields))
    }
}

fn borrowed(entries: &[Entry]) -> impl Iterator<Item = (&str, &Data)> {
    entries.iter().map(|(key, value)| (&**key, value))
}

impl Input<'_> {
    fn refuse(self, reason: String) -> Run {
        Code::BadHostValue.fail(self.span, format!("bad value for the input `{}`: {reason}", self.name))
    }
}
