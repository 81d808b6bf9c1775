//! The values of a running program. They never change once they are shared, so copying one only counts a reference.

use std::cmp::Ordering;
use std::sync::Arc;

use ecow::{EcoString, EcoVec};
use staunch_core::arena::Id;

use crate::merge::Part;
use crate::program::{Function, Mention, Site};
use crate::types::Shape;

pub type Items = EcoVec<Value>;

/// How deeply a value nests: 0 for a scalar, 1 for a list of scalars, and so on. It is stored in the value, so that the
/// limit on depth needs no traversal.
pub type Height = u8;

/// A value at run time. Options and `Data` have no wrapper: `none` is `None`, and anything else is the plain value.
#[derive(Debug, Default)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// A variant without a payload.
    Tag(Id<Shape>),
    Str(EcoString),
    Path(EcoString),
    /// A reference or a symbol.
    Label(Id<Mention>, EcoString),
    List(Height, Items),
    /// Distinct elements, in order.
    Set(Items),
    /// Keys and values alternate, sorted by key.
    Map(Height, Items),
    /// The fields of a struct or a payload.
    Record(Height, Id<Site>, Items),
    /// A struct or map literal that is contributed directly, and so may be incomplete. Keys and values alternate in
    /// source order, and the key of a field is its position. It is never the operand of an expression.
    Draft(Id<Site>, Items),
    /// A function, with what it captured.
    Function(Height, Id<Function>, Items),
    Part(Height, Arc<Part>),
}

// A derived `clone` is not inlined. Its caller then copies the result in one piece while the fields are still being
// written, which stalls the processor.
impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        match self {
            Self::None => Self::None,
            Self::Bool(truth) => Self::Bool(*truth),
            Self::Int(int) => Self::Int(*int),
            Self::Float(real) => Self::Float(*real),
            Self::Tag(shape) => Self::Tag(*shape),
            Self::Str(text) => Self::Str(text.clone()),
            Self::Path(text) => Self::Path(text.clone()),
            Self::Label(mention, text) => Self::Label(*mention, text.clone()),
            Self::List(height, items) => Self::List(*height, items.clone()),
            Self::Set(items) => Self::Set(items.clone()),
            Self::Map(height, items) => Self::Map(*height, items.clone()),
            Self::Record(height, site, items) => Self::Record(*height, *site, items.clone()),
            Self::Draft(site, items) => Self::Draft(*site, items.clone()),
            Self::Function(height, function, items) => Self::Function(*height, *function, items.clone()),
            Self::Part(height, part) => Self::Part(*height, part.clone()),
        }
    }
}

/// The bytes that each element of a collection takes.
pub const ELEMENT: usize = size_of::<Value>();

/// Defines accessors that panic on a value of another type. The checker guarantees that this does not happen.
macro_rules! accessors {
    ($($name:ident -> $ty:ty { $pattern:pat => $value:expr })*) => {$(
        #[inline]
        pub fn $name(&self) -> $ty {
            match self {
                $pattern => $value,
                _ => unreachable!(concat!("the checker let a value through that is no ", stringify!($name))),
            }
        }
    )*};
}

impl Value {
    accessors! {
        truth -> bool { Self::Bool(truth) => *truth }
        int -> i64 { Self::Int(int) => *int }
        float -> f64 { Self::Float(real) => *real }
        text -> &str { Self::Str(text) | Self::Path(text) | Self::Label(_, text) => text }
    }

    /// Sets a value that is `none`, and so need not be dropped.
    #[inline(always)]
    pub fn fill(&mut self, value: Self) {
        debug_assert!(self.is_none());
        std::mem::forget(std::mem::replace(self, value));
    }

    /// The values directly inside it.
    #[inline]
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(_, items) | Self::Set(items) | Self::Map(_, items) | Self::Record(_, _, items) => items,
            Self::Draft(_, items) | Self::Function(_, _, items) => items,
            _ => &[],
        }
    }

    /// Reads a field for the last time. If the record is not shared, the field is moved out and not copied.
    #[inline]
    pub fn take_field(&mut self, field: usize) -> Self {
        if let Self::Record(_, _, fields) = self
            && fields.is_unique()
        {
            return std::mem::take(&mut fields.make_mut()[field]);
        }
        self.items()[field].clone()
    }

    /// The entries of a map or a draft.
    pub fn pairs(&self) -> &[[Self; 2]] {
        self.items().as_chunks().0
    }

    /// The value of a map under `key`.
    pub fn get(&self, key: &Self) -> Option<&Self> {
        let pairs = self.pairs();
        pairs.binary_search_by(|[other, _]| other.order(key)).ok().map(|index| &pairs[index][1])
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    #[inline]
    pub fn height(&self) -> Height {
        match self {
            Self::List(height, _) | Self::Map(height, _) | Self::Record(height, ..) => *height,
            Self::Function(height, ..) | Self::Part(height, _) => *height,
            Self::Set(_) => 1,
            _ => 0,
        }
    }

    /// The bytes of its text, if it has any.
    #[inline]
    pub fn bytes(&self) -> usize {
        if let Self::Str(text) | Self::Path(text) | Self::Label(_, text) = self { text.len() } else { 0 }
    }

    /// The characters of a string, or the elements or entries of a collection.
    pub fn length(&self) -> usize {
        match self {
            Self::Str(text) if text.is_ascii() => text.len(),
            Self::Str(text) => text.chars().count(),
            Self::Map(..) => self.pairs().len(),
            _ => self.items().len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes() == 0 && self.items().is_empty()
    }

    /// The canonical order of scalars. Only merged `Data` mixes their kinds.
    #[inline]
    pub fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => left.cmp(right),
            (Self::Str(left), Self::Str(right))
            | (Self::Path(left), Self::Path(right))
            | (Self::Label(_, left), Self::Label(_, right)) => order_of_text(left, right),
            (Self::Float(left), Self::Float(right)) => left.partial_cmp(right).unwrap_or(Ordering::Equal),
            (Self::Bool(left), Self::Bool(right)) => left.cmp(right),
            (Self::Tag(left), Self::Tag(right)) => left.cmp(right),
            _ => self.kind().cmp(&other.kind()),
        }
    }

    fn kind(&self) -> u8 {
        match self {
            Self::None => 0,
            Self::Bool(_) => 1,
            Self::Int(_) => 2,
            Self::Float(_) => 3,
            Self::Str(_) => 4,
            Self::Path(_) => 5,
            Self::Tag(_) => 6,
            Self::Label(..) => 7,
            _ => 8,
        }
    }

    /// Feeds `hasher` with a scalar, so that equal ones hash alike.
    pub fn hash(&self, hasher: &mut impl std::hash::Hasher) {
        match self {
            Self::Int(int) => hasher.write_i64(*int),
            Self::Bool(truth) => hasher.write_u8(u8::from(*truth)),
            Self::Float(real) => hasher.write_u64((real + 0.0).to_bits()),
            Self::Tag(shape) => hasher.write_usize(shape.index()),
            Self::Str(text) | Self::Path(text) | Self::Label(_, text) => hasher.write(text.as_bytes()),
            _ => hasher.write_usize(self.items().len()),
        }
    }
}

/// `length` items that are `none`. Filling them in is faster than pushing, which tests each time whether the vector is
/// shared.
#[inline]
pub fn blank_items(length: usize) -> Items {
    Items::from_elem(Value::None, length)
}

/// The entries of a map or a draft. They are moved out if `items` is not shared, and copied otherwise.
pub fn into_pairs(items: Items) -> impl Iterator<Item = (Value, Value)> {
    let mut items = items.into_iter();
    std::iter::from_fn(move || items.next().zip(items.next()))
}

/// Compares two strings. Most that differ do so in their first byte, which spares a call of `memcmp`.
#[inline]
fn order_of_text(left: &str, right: &str) -> Ordering {
    left.bytes().next().cmp(&right.bytes().next()).then_with(|| left.cmp(right))
}

/// The height of a value that holds `items`.
#[inline]
pub fn height_above(items: &[Value]) -> Height {
    items.iter().map(Value::height).max().unwrap_or(0).saturating_add(1)
}
