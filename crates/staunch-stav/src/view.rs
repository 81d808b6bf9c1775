//! A merged value as plain data, without a copy.

use std::borrow::Cow;
use std::fmt;

use ecow::EcoString;
use staunch_core::data::{Form, Tree};
use staunch_core::limits::deeper;

use crate::program::{Mention, Program};
use crate::value::Value;

/// A part of a [`Configuration`](crate::Configuration). Read it as a [`Tree`], or as a serde deserializer.
///
/// A struct is a map of its fields, a set is a list, a variant without a payload is its name, one with a payload is a map
/// from its name to its fields, and a path, a reference or a symbol is its text.
#[derive(Clone, Copy)]
pub struct View<'a> {
    program: &'a Program,
    value: &'a Value,
    /// Whether it is the fields of a variant, below the variant's name.
    pub(crate) is_payload: bool,
}

/// One step of the way to a value.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    Key(&'a str),
    Position(usize),
}

impl<'a> View<'a> {
    pub(crate) fn new(program: &'a Program, value: &'a Value) -> Self {
        Self { program, value, is_payload: false }
    }

    /// If this is the payload of a variant, the view of the whole variant. Otherwise the same view.
    pub(crate) fn named(self) -> Self {
        Self { is_payload: false, ..self }
    }

    /// Its value as Stav writes it, shortened if it is long.
    pub(crate) fn brief(self) -> String {
        self.program.brief(self.value)
    }

    /// The name of its variant, if this is a whole variant with a payload, and not the payload alone.
    #[inline]
    fn variant(self) -> Option<&'a str> {
        let shape = &self.program.types.shapes[self.program.shape_of(self.value)?];
        (shape.sum.is_some() && !self.is_payload).then_some(&shape.name)
    }

    /// Visits each reference and symbol, with the way to it.
    pub(crate) fn each_label<E>(
        self,
        path: &mut Vec<Step<'a>>,
        visit: &mut impl FnMut(&'a Mention, &'a EcoString, &[Step<'a>]) -> Result<(), E>,
    ) -> Result<(), E> {
        if let Value::Label(mention, text) = self.value {
            return visit(&self.program.code.mentions[*mention], text, path);
        }
        let is_list = matches!(self.form(), Form::List(_));
        for (index, (key, inner)) in self.entries().enumerate() {
            if matches!(inner.value, Value::Label(..)) || !inner.value.items().is_empty() {
                path.push(if is_list { Step::Position(index) } else { Step::Key(key) });
                deeper(|| inner.each_label(path, visit))?;
                path.pop();
            }
        }
        Ok(())
    }
}

impl<'a> Tree<'a> for View<'a> {
    #[inline]
    fn form(self) -> Form<'a> {
        match self.value {
            Value::Bool(truth) => Form::Bool(*truth),
            Value::Int(int) => Form::Int(*int),
            Value::Float(real) => Form::Float(*real),
            Value::Tag(_) | Value::Str(_) | Value::Path(_) | Value::Label(..) => {
                Form::String(self.program.key_text(self.value))
            }
            Value::List(_, items) | Value::Set(items) => Form::List(items.len()),
            Value::Map(_, items) => Form::Map(items.len() / 2),
            Value::Record(_, _, fields) => Form::Map(if self.variant().is_some() { 1 } else { fields.len() }),
            // Drafts, functions and parts never occur in a result.
            Value::None | Value::Draft(..) | Value::Function(..) | Value::Part(..) => Form::Null,
        }
    }

    #[inline]
    fn entry(self, index: usize) -> (&'a str, Self) {
        let program = self.program;
        let items = self.value.items();
        match (self.value, program.shape_of(self.value), self.variant()) {
            (Value::Map(..), ..) => (program.key_text(&items[2 * index]), Self::new(program, &items[2 * index + 1])),
            (_, _, Some(name)) => (name, Self { is_payload: true, ..self }),
            (_, Some(shape), _) => (&program.types.shapes[shape].fields[index].name, Self::new(program, &items[index])),
            _ => ("", Self::new(program, &items[index])),
        }
    }

    fn under(self, key: &str) -> Option<Self> {
        let Self { program, value, .. } = self;
        let inner = match (value, program.shape_of(value), self.variant()) {
            (Value::Map(_, items), ..) => match program.shape_of(items.first()?).map(|it| &program.types.shapes[it]) {
                Some(variant) => value.get(&Value::Tag(*program.types.sums[variant.sum?].by_name.get(key)?)),
                None => value.get(&Value::Str(key.into())),
            },
            (Value::Record(..), _, Some(name)) => return (name == key).then_some(Self { is_payload: true, ..self }),
            (Value::Record(_, _, fields), Some(shape), _) => {
                Some(&fields[program.types.shapes[shape].fields.find(key)? as usize])
            }
            _ => None,
        };
        inner.map(|inner| Self::new(program, inner))
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.program.brief(self.value))
    }
}

impl<'a> Step<'a> {
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Key(key) => key.into(),
            Self::Position(position) => position.to_string().into(),
        }
    }
}
