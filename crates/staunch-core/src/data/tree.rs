//! What the writers need of a value, so that a language can have its own written without a copy.

use super::Data;

/// The outermost layer of a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form<'a> {
    /// No value.
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A whole number that needs more than 64 bits, in decimal.
    BigInt(&'a str),
    /// A real.
    Float(f64),
    /// Text.
    String(&'a str),
    /// A sequence of this many values.
    List(usize),
    /// This many values, each with a key of its own.
    Map(usize),
}

/// A handle to plain values that are nested at most [`MAX_DEPTH`](super::MAX_DEPTH) deep.
pub trait Tree<'a>: Copy {
    /// Whether it is known that no float is infinite or NaN, which spares a search for one before JSON is written.
    const IS_FINITE: bool = false;

    /// What this is.
    fn form(self) -> Form<'a>;

    /// A value of a list or a map, with its key, which is empty in a list. `index` must be below the length.
    fn entry(self, index: usize) -> (&'a str, Self);

    /// Every [`entry`](Self::entry), in order. A scalar has none.
    fn entries(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> + Clone {
        let length = if let Form::List(length) | Form::Map(length) = self.form() { length } else { 0 };
        (0..length).map(move |index| self.entry(index))
    }

    /// The [`entries`](Self::entries), without their keys.
    fn items(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.entries().map(|(_, item)| item)
    }

    /// The value of a map under `key`. The default is a linear search; override it if the tree has a faster way.
    fn under(self, key: &str) -> Option<Self> {
        self.entries().find(|entry| entry.0 == key).map(|entry| entry.1)
    }

    /// The value as a [`Path`](super::Path) goes through it. Override this if a list's elements are named by key, and
    /// give a map that has them in the same order.
    fn addressed(self) -> Self {
        self
    }

    /// The step of a [`Path`](super::Path) that leads to the [`entry`](Self::entry) at `index`.
    fn step_to(self, index: usize) -> String {
        let addressed = self.addressed();
        if let Form::List(_) = addressed.form() { index.to_string() } else { addressed.entry(index).0.into() }
    }

    /// A copy that owns its parts.
    fn to_data(self) -> Data {
        let copy = |inner: Self| crate::limits::deeper(|| inner.to_data());
        match self.form() {
            Form::Null => Data::Null,
            Form::Bool(truth) => Data::Bool(truth),
            Form::Int(int) => Data::Int(int),
            Form::BigInt(digits) => Data::BigInt(digits.into()),
            Form::Float(real) => Data::Float(real),
            Form::String(text) => Data::String(text.into()),
            Form::List(_) => Data::List(self.items().map(copy).collect()),
            Form::Map(_) => Data::Map(self.entries().map(|(key, value)| (key.into(), copy(value))).collect()),
        }
    }
}

impl<'a> Tree<'a> for &'a Data {
    fn form(self) -> Form<'a> {
        match self {
            Data::Null => Form::Null,
            Data::Bool(truth) => Form::Bool(*truth),
            Data::Int(int) => Form::Int(*int),
            Data::BigInt(digits) => Form::BigInt(digits),
            Data::Float(real) => Form::Float(*real),
            Data::String(text) => Form::String(text),
            Data::List(items) => Form::List(items.len()),
            Data::Map(entries) => Form::Map(entries.len()),
        }
    }

    fn entry(self, index: usize) -> (&'a str, Self) {
        match self {
            Data::List(items) => ("", &items[index]),
            Data::Map(entries) => (&entries[index].0, &entries[index].1),
            _ => panic!("a scalar has no entries"),
        }
    }
}
