//! Types, and the declarations that they name.

use std::fmt::{self, Write};

use ecow::EcoString;
use foldhash::HashMap;
use staunch_core::arena::{Arena, Id};
use staunch_core::{Diagnostic, Span};

use crate::brief::{Limited, limited};
use crate::code::Code;
use crate::host::SymbolType;
use crate::pages::PagedArena;
use crate::program::{Function, Refinement, Site};
use crate::value::Value;

/// The most bytes of a type's name that a message shows.
const LONGEST_NAME: usize = 300;
/// Up to this many fields are found by a linear search, and not through a hash index.
const MOST_UNINDEXED_FIELDS: usize = 12;

/// The id of an interned [`Type`]. Equal types have equal ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ty(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of an expression whose error has been reported. It fits every type, so no further errors follow from
    /// it.
    Broken,
    Bool,
    Int,
    Float,
    Str,
    Path,
    Data,
    List(Ty),
    Set(Ty),
    Map(Ty, Ty),
    Option(Ty),
    Ref(Id<Shape>),
    Part(Id<Shape>),
    Function(Id<Vec<Ty>>, Ty),
    /// A struct, or the payload that a tagged block sets.
    Struct(Id<Shape>),
    Sum(Id<Sum>),
    Symbol(Id<SymbolType>),
}

pub const BROKEN: Ty = Ty(0);
pub const BOOL: Ty = Ty(1);
pub const INT: Ty = Ty(2);
pub const FLOAT: Ty = Ty(3);
pub const STR: Ty = Ty(4);
pub const PATH: Ty = Ty(5);
pub const DATA: Ty = Ty(6);
/// The types of the literals inside `Data`, which are too common to look up each time.
const DATA_LIST: Ty = Ty(7);
const DATA_MAP: Ty = Ty(8);

/// A struct or a variant. The variants of one type have consecutive numbers.
pub struct Shape {
    pub name: EcoString,
    /// All of its declaration.
    pub span: Span,
    /// The struct type with these fields.
    pub ty: Ty,
    /// The type that it is a variant of.
    pub sum: Option<Id<Sum>>,
    /// Whether it is a variant that is written without parentheses.
    pub is_bare: bool,
    pub printed: Printed,
    pub fields: Fields,
    /// For each kind of block that a `block` clause declares, the position of its field.
    pub blocks: HashMap<EcoString, u32>,
    /// The site for values in which every field counts as given, such as a merged struct.
    pub whole: Id<Site>,
}

impl Shape {
    /// Whether it is the [carrier](Listing::carrier) of a listing.
    pub fn is_carrier(&self) -> bool {
        self.printed == Printed::OnlyField && self.sum.is_none()
    }
}

/// How a record is printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Printed {
    /// As a map of its fields: a struct, or an untagged variant with several fields.
    Fields,
    /// As a map from its name to its fields: a variant of an ordinary sum type.
    Tagged,
    /// As the value of its field: an untagged variant with one field.
    OnlyField,
}

/// The `listed by` clause of a field.
pub struct Listing {
    /// The name under which each element has its key.
    pub key: EcoString,
    /// A shape that no program can name, which prints as its one field, and that field has this listing. Merging turns
    /// the structs inside `Data` into maps, and a record of this shape keeps a listed map's form there.
    pub carrier: Id<Shape>,
}

/// The fields of a shape, or the parameters of a function.
#[derive(Default)]
pub struct Fields {
    list: Vec<Field>,
    /// Only for more than [`MOST_UNINDEXED_FIELDS`].
    by_name: Option<Box<HashMap<EcoString, u32>>>,
    /// Those that a value must give.
    pub required: Vec<u32>,
    /// Whether any is declared with `?:`.
    pub may_be_left_out: bool,
}

pub struct Field {
    pub name: EcoString,
    pub span: Span,
    pub ty: Ty,
    pub refinement: Option<Id<Refinement>>,
    pub default: Option<Id<Function>>,
    /// Whether it is declared with `?:`.
    pub is_left_out_if_none: bool,
    pub listing: Option<Id<Listing>>,
    /// The declaration of the alias that it has for its type, if it has one.
    pub alias: Option<Span>,
}

impl Field {
    /// A field with nothing but a name and a type.
    pub fn new(name: EcoString, span: Span, ty: Ty) -> Self {
        Self { name, span, ty, refinement: None, default: None, is_left_out_if_none: false, listing: None, alias: None }
    }

    /// Whether the output has this field when it holds `value`.
    #[inline]
    pub fn is_printed(&self, value: &Value) -> bool {
        !(self.is_left_out_if_none && value.is_none())
    }
}

pub struct Sum {
    pub name: EcoString,
    /// All of its declaration.
    pub span: Span,
    pub ty: Ty,
    pub variants: Vec<Id<Shape>>,
    pub by_name: HashMap<EcoString, Id<Shape>>,
    /// Whether no variant has a payload.
    pub is_enum: bool,
    /// Whether it has payloads that are printed without the name of their variant.
    pub is_untagged: bool,
}

/// `==` for a linear search, in which the first byte rules most names out without a call of `memcmp`.
#[inline]
pub fn is_same_name(left: &str, right: &str) -> bool {
    left.bytes().next() == right.bytes().next() && left == right
}

impl Fields {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { list: Vec::with_capacity(capacity), ..Self::default() }
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        let Some(by_name) = &self.by_name else {
            return self.list.iter().position(|field| is_same_name(&field.name, name)).map(|index| index as u32);
        };
        by_name.get(name).copied()
    }

    pub fn push(&mut self, field: Field, is_required: bool) {
        let index = self.list.len() as u32;
        if is_required {
            self.required.push(index);
        }
        self.may_be_left_out |= field.is_left_out_if_none;
        self.list.push(field);
        if self.list.len() > MOST_UNINDEXED_FIELDS {
            let first_new = if self.by_name.is_some() { index } else { 0 };
            let by_name = self.by_name.get_or_insert_default();
            for index in first_new..=index {
                by_name.entry(self.list[index as usize].name.clone()).or_insert(index);
            }
        }
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.list.iter().map(|field| &*field.name)
    }
}

impl std::ops::Deref for Fields {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.list
    }
}

impl std::ops::DerefMut for Fields {
    fn deref_mut(&mut self) -> &mut [Field] {
        &mut self.list
    }
}

/// All the types of one program.
pub struct Types {
    table: Vec<Type>,
    numbers: HashMap<Type, Ty>,
    /// For each type, whether it holds a function or a part.
    opaque: Vec<bool>,
    pub parameters: Arena<Vec<Ty>>,
    parameter_numbers: HashMap<Vec<Ty>, Id<Vec<Ty>>>,
    pub shapes: PagedArena<Shape>,
    pub sums: Arena<Sum>,
    pub symbols: Arena<SymbolType>,
    pub listings: Arena<Listing>,
}

impl Types {
    pub fn new(symbols: &[SymbolType]) -> Self {
        let mut types = Self {
            table: Vec::new(),
            numbers: HashMap::default(),
            opaque: Vec::new(),
            parameters: Arena::default(),
            parameter_numbers: HashMap::default(),
            shapes: PagedArena::default(),
            sums: Arena::default(),
            listings: Arena::default(),
            symbols: symbols.iter().cloned().collect(),
        };
        for ty in [Type::Broken, Type::Bool, Type::Int, Type::Float, Type::Str, Type::Path, Type::Data] {
            types.declare(ty);
        }
        types.declare(Type::List(DATA));
        types.declare(Type::Map(STR, DATA));
        types
    }

    /// The id of `ty`, which is built from other types. A type that contains a broken type is broken too.
    pub fn intern(&mut self, ty: Type) -> Ty {
        let is_opaque = match ty {
            Type::List(DATA) => return DATA_LIST,
            Type::Map(STR, DATA) => return DATA_MAP,
            Type::List(BROKEN) | Type::Set(BROKEN) | Type::Option(BROKEN) => return BROKEN,
            Type::Map(BROKEN, _) | Type::Map(_, BROKEN) | Type::Function(_, BROKEN) => return BROKEN,
            Type::List(inner) | Type::Map(_, inner) | Type::Option(inner) => self.is_opaque(inner),
            _ => matches!(ty, Type::Part(_) | Type::Function(..)),
        };
        *self.numbers.entry(ty).or_insert_with(|| {
            self.opaque.push(is_opaque);
            self.table.push(ty);
            Ty(self.table.len() as u32 - 1)
        })
    }

    /// Adds a type that is never looked up, and so is not hashed: a predefined one, a struct or a sum type.
    pub fn declare(&mut self, ty: Type) -> Ty {
        self.opaque.push(false);
        self.table.push(ty);
        Ty(self.table.len() as u32 - 1)
    }

    pub fn function(&mut self, parameters: Vec<Ty>, result: Ty) -> Ty {
        if parameters.contains(&BROKEN) {
            return BROKEN;
        }
        let list = *self.parameter_numbers.entry(parameters).or_insert_with_key(|it| self.parameters.push(it.clone()));
        self.intern(Type::Function(list, result))
    }

    /// The parameters and the result, if `ty` is a function's.
    pub fn signature(&self, ty: Ty) -> Option<(&[Ty], Ty)> {
        if let Type::Function(list, result) = self[ty] { Some((&self.parameters[list], result)) } else { None }
    }

    /// An option of `ty`, unless that is one.
    pub fn optional(&mut self, ty: Ty) -> Ty {
        self.intern(Type::Option(self.content(ty)))
    }

    /// What `ty` holds if it is an option, and otherwise `ty`.
    pub fn content(&self, ty: Ty) -> Ty {
        if let Type::Option(content) = self[ty] { content } else { ty }
    }

    pub fn is_option(&self, ty: Ty) -> bool {
        matches!(self[ty], Type::Option(_))
    }

    pub fn is_opaque(&self, ty: Ty) -> bool {
        self.opaque[ty.0 as usize]
    }

    /// Whether a value of `found` may stand where `expected` is wanted.
    pub fn fits(&self, found: Ty, expected: Ty) -> bool {
        let content = self.content(expected);
        [expected, content, BROKEN].contains(&found) || expected == BROKEN || content == DATA && !self.is_opaque(found)
    }

    fn is_enum(&self, ty: Ty) -> bool {
        matches!(self[ty], Type::Sum(sum) if self.sums[sum].is_enum)
    }

    pub fn is_map_key(&self, ty: Ty) -> bool {
        matches!(ty, BROKEN | STR) || self.is_enum(ty)
    }

    pub fn is_set_element(&self, ty: Ty) -> bool {
        self.is_map_key(ty) || matches!(self[ty], Type::Bool | Type::Int | Type::Path | Type::Ref(_) | Type::Symbol(_))
    }

    pub fn is_ordered(&self, ty: Ty) -> bool {
        self.is_map_key(ty) || matches!(ty, INT | FLOAT)
    }

    pub fn has_text(&self, ty: Ty) -> bool {
        ty == FLOAT || ty != PATH && self.is_set_element(ty)
    }

    pub fn has_length(&self, ty: Ty) -> bool {
        matches!(self[ty], Type::Broken | Type::Str | Type::List(_) | Type::Set(_) | Type::Map(..))
    }

    /// The types of references and symbols.
    pub fn labels(&self) -> impl Iterator<Item = Ty> {
        (0..self.table.len() as u32).map(Ty).filter(|&ty| matches!(self[ty], Type::Ref(_) | Type::Symbol(_)))
    }

    /// The canonical spelling of `text` as a label of type `ty`. For a symbol, the host's callback gives it, or refuses
    /// it.
    pub fn label(&self, ty: Ty, text: EcoString, span: Span) -> Result<EcoString, Box<Diagnostic>> {
        let Type::Symbol(symbol) = self[ty] else { return Ok(text) };
        let SymbolType { name, canonicalise, .. } = &self.symbols[symbol];
        let refuse = |reason| Code::SymbolRefused.fail(span, format!("{text:?} is no `{name}`: {reason}"));
        canonicalise(&text).map_or_else(refuse, |text| Ok(text.into()))
    }

    /// How `ty` is written, in backquotes.
    pub fn name(&self, ty: Ty) -> String {
        format!("`{}`", self.written(ty))
    }

    /// How `ty` is written, cut if that is long.
    pub fn written(&self, ty: Ty) -> String {
        limited(LONGEST_NAME, |out| self.write(out, ty))
    }

    fn write(&self, out: &mut Limited, ty: Ty) -> fmt::Result {
        let mut applied = |opener: &str, arguments: &[Ty], closer: &str| {
            out.write_str(opener)?;
            for (index, &argument) in arguments.iter().enumerate() {
                out.write_str(if index > 0 { ", " } else { "" })?;
                self.write(out, argument)?;
            }
            out.write_str(closer)
        };
        match self[ty] {
            Type::Broken => out.write_str("_"),
            Type::List(element) => applied("List<", &[element], ">"),
            Type::Set(element) => applied("Set<", &[element], ">"),
            Type::Map(key, value) => applied("Map<", &[key, value], ">"),
            Type::Option(content) => applied("Option<", &[content], ">"),
            Type::Ref(shape) => applied("Ref<", &[self.shapes[shape].ty], ">"),
            Type::Part(shape) => applied("Part<", &[self.shapes[shape].ty], ">"),
            Type::Function(list, result) => {
                applied("Fn(", &self.parameters[list], ") -> ")?;
                self.write(out, result)
            }
            Type::Struct(shape) => out.write_str(&self.shapes[shape].name),
            Type::Sum(sum) => out.write_str(&self.sums[sum].name),
            Type::Symbol(symbol) => out.write_str(&self.symbols[symbol].name),
            simple => write!(out, "{simple:?}"),
        }
    }
}

impl std::ops::Index<Ty> for Types {
    type Output = Type;

    fn index(&self, ty: Ty) -> &Type {
        &self.table[ty.0 as usize]
    }
}
