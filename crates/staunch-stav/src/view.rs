//! A merged value as plain data, without a copy. This module alone decides the form in which a value is printed.

use std::borrow::Cow;
use std::fmt;

use ecow::EcoString;
use staunch_core::arena::Id;
use staunch_core::data::{Form, Tree};
use staunch_core::limits::deeper;

use crate::program::{Mention, Program};
use crate::types::{Field, Listing, Printed, Shape};
use crate::value::Value;

/// A part of a [`Configuration`](crate::Configuration). Read it as a [`Tree`], or as a serde deserializer.
///
/// A struct is a map of its fields, a set is a list, a variant without a payload is its name, one with a payload is a map
/// from its name to its fields, and a path, a reference or a symbol is its text. Fields declared with `?:`, untagged
/// variants and listed maps have the form in which they are printed.
#[derive(Clone, Copy)]
pub struct View<'a> {
    program: &'a Program,
    value: &'a Value,
    role: Role,
}

/// What a view shows of its value.
#[derive(Clone, Copy)]
enum Role {
    /// A scalar, a list, a set or a map.
    Plain,
    /// A record, as a map of its fields.
    Fields(Id<Shape>),
    /// A record of a tagged variant, as a map from the variant's name to its fields.
    Variant(Id<Shape>),
    /// A map, as a list.
    Listed(Id<Listing>),
    /// The entry of a listed map at this index, with its key as its first field. The view's value is the whole map.
    Element(Id<Listing>, u32),
}

/// One step of the way to a value.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    Key(&'a str),
    Position(usize),
}

/// The entries of a view. Unlike [`Tree::entry`], it passes over each field that is left out only once.
#[derive(Clone)]
pub struct Entries<'a> {
    view: View<'a>,
    /// The next position, counting the fields that are left out too.
    position: usize,
    left: usize,
}

impl<'a> View<'a> {
    #[inline(always)]
    pub(crate) fn new(program: &'a Program, value: &'a Value) -> Self {
        if let Value::Record(..) = value { Self::of_record(program, value) } else { Self::plain(program, value) }
    }

    #[inline]
    fn plain(program: &'a Program, value: &'a Value) -> Self {
        Self { program, value, role: Role::Plain }
    }

    #[inline(always)]
    fn of_record(program: &'a Program, value: &'a Value) -> Self {
        let Some(id) = program.shape_of(value) else { return Self::plain(program, value) };
        let shape = &program.types.shapes[id];
        match shape.printed {
            Printed::Fields => Self { program, value, role: Role::Fields(id) },
            Printed::Tagged => Self { program, value, role: Role::Variant(id) },
            Printed::OnlyField => {
                let Self { value, role, .. } = Self::of_only_field(program, shape, value);
                Self { program, value, role }
            }
        }
    }

    #[inline(never)]
    fn of_only_field(program: &'a Program, shape: &Shape, record: &'a Value) -> Self {
        deeper(|| Self::of_field(program, &shape.fields[0], &record.items()[0]))
    }

    #[inline(always)]
    fn of_field(program: &'a Program, field: &Field, value: &'a Value) -> Self {
        match (field.listing, value) {
            (Some(listing), Value::Map(..)) => Self { program, value, role: Role::Listed(listing) },
            _ => Self::new(program, value),
        }
    }

    /// Whether it is the fields of a tagged variant, below the variant's name.
    pub(crate) fn is_payload(self) -> bool {
        matches!(self.role, Role::Fields(shape) if self.shape(shape).printed == Printed::Tagged)
    }

    /// If this is the payload of a variant, the view of the whole variant. Otherwise the same view.
    pub(crate) fn named(self) -> Self {
        if self.is_payload() { Self::new(self.program, self.value) } else { self }
    }

    /// Its value as Stav writes it, shortened if it is long.
    pub(crate) fn brief(self) -> String {
        self.program.brief(if let Role::Element(_, index) = self.role { self.pair(index).1.value } else { self.value })
    }

    #[inline]
    fn shape(self, id: Id<Shape>) -> &'a Shape {
        &self.program.types.shapes[id]
    }

    /// The key and the value of the entry of a map at `index`.
    fn pair(self, index: u32) -> (Self, Self) {
        let [key, value] = &self.value.pairs()[index as usize];
        (Self::plain(self.program, key), Self::new(self.program, value))
    }

    #[inline]
    pub(crate) fn iter(self) -> Entries<'a> {
        let left = if let Form::List(length) | Form::Map(length) = self.form() { length } else { 0 };
        Entries { view: self, position: 0, left }
    }

    /// The entry at `position`, which counts every field of a record. None if that field is left out.
    #[inline(always)]
    fn at(self, position: usize) -> Option<(&'a str, Self)> {
        let program = self.program;
        let items = self.value.items();
        Some(match (self.role, self.value) {
            (Role::Plain, Value::Map(..)) => {
                (program.key_text(&items[2 * position]), Self::new(program, &items[2 * position + 1]))
            }
            (Role::Plain, _) => ("", Self::new(program, &items[position])),
            (Role::Fields(shape), _) => {
                let field = &self.shape(shape).fields[position];
                if !field.is_printed(&items[position]) {
                    return None;
                }
                (&field.name, Self::of_field(program, field, &items[position]))
            }
            (Role::Variant(shape), _) => (&self.shape(shape).name, Self { role: Role::Fields(shape), ..self }),
            (Role::Listed(listing), _) => ("", Self { role: Role::Element(listing, position as u32), ..self }),
            (Role::Element(listing, index), _) => {
                let (key, Self { value, role, .. }) = self.in_element(listing, index, position)?;
                (key, Self { program, value, role })
            }
        })
    }

    #[inline(never)]
    fn in_element(self, listing: Id<Listing>, index: u32, position: usize) -> Option<(&'a str, Self)> {
        let (key, value) = self.pair(index);
        if position == 0 { Some((&self.program.types.listings[listing].key, key)) } else { value.at(position - 1) }
    }

    /// The number of entries of a record that may leave out fields, or of an element of a listed map.
    #[inline(never)]
    fn count_printed(self) -> usize {
        match self.role {
            Role::Element(_, index) => 1 + self.pair(index).1.iter().len(),
            Role::Fields(shape) => {
                let fields = self.shape(shape).fields.iter().zip(self.value.items());
                fields.filter(|(field, value)| field.is_printed(value)).count()
            }
            _ => 0,
        }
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
        let outer = self.addressed();
        let is_list = matches!(outer.form(), Form::List(_));
        for (index, (key, inner)) in outer.entries().enumerate() {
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
    const IS_FINITE: bool = true;

    #[inline(always)]
    fn form(self) -> Form<'a> {
        match self.value {
            Value::Bool(truth) => Form::Bool(*truth),
            Value::Int(int) => Form::Int(*int),
            Value::Float(real) => Form::Float(*real),
            Value::Tag(_) | Value::Str(_) | Value::Path(_) | Value::Label(..) => {
                Form::String(self.program.key_text(self.value))
            }
            Value::List(_, items) | Value::Set(items) => Form::List(items.len()),
            Value::Map(_, items) | Value::Record(_, _, items) => match self.role {
                Role::Plain => Form::Map(items.len() / 2),
                Role::Fields(shape) if !self.shape(shape).fields.may_be_left_out => Form::Map(items.len()),
                Role::Fields(_) | Role::Element(..) => Form::Map(self.count_printed()),
                Role::Variant(_) => Form::Map(1),
                Role::Listed(_) => Form::List(items.len() / 2),
            },
            // Drafts, functions and parts never occur in a result.
            Value::None | Value::Draft(..) | Value::Function(..) | Value::Part(..) => Form::Null,
        }
    }

    fn entry(self, index: usize) -> (&'a str, Self) {
        let entry = match self.role {
            Role::Fields(shape) if self.shape(shape).fields.may_be_left_out => self.iter().nth(index),
            Role::Element(..) => self.iter().nth(index),
            _ => self.at(index),
        };
        entry.expect("the index is below the length")
    }

    #[inline]
    fn entries(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> + Clone {
        self.iter()
    }

    /// A field that is left out is found too, and is null.
    fn under(self, key: &str) -> Option<Self> {
        let Self { program, value, role } = self;
        match (role, value) {
            (Role::Plain, Value::Map(_, items)) => {
                let key = match program.shape_of(items.first()?).and_then(|variant| self.shape(variant).sum) {
                    Some(sum) => Value::Tag(*program.types.sums[sum].by_name.get(key)?),
                    None => Value::Str(key.into()),
                };
                value.get(&key).map(|inner| Self::new(program, inner))
            }
            (Role::Plain | Role::Listed(_), _) => None,
            (Role::Fields(shape), _) => {
                let fields = &self.shape(shape).fields;
                let index = fields.find(key)? as usize;
                Some(Self::of_field(program, &fields[index], &value.items()[index]))
            }
            (Role::Variant(_), _) => self.at(0).filter(|entry| entry.0 == key).map(|entry| entry.1),
            (Role::Element(listing, index), _) => {
                let (own_key, inner) = self.pair(index);
                if program.types.listings[listing].key == key { Some(own_key) } else { inner.under(key) }
            }
        }
    }

    fn addressed(self) -> Self {
        if let Role::Listed(_) = self.role { Self::plain(self.program, self.value) } else { self }
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = (&'a str, View<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        loop {
            self.position += 1;
            if let Some(entry) = self.view.at(self.position - 1) {
                return Some(entry);
            }
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Entries<'_> {}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.brief())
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
