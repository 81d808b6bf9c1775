//! A checked program: what the checker makes and the evaluator runs. Names have become slots and positions.

use ecow::EcoString;
use foldhash::HashMap;
use staunch_core::arena::{Arena, Id};
use staunch_core::{Diagnostics, FileId, Sources, Span};

use crate::builtin::Builtin;
use crate::pattern::Regex;
use crate::syntax::tree::Operator;
use crate::types::{Shape, Sum, Ty, Types};
use crate::value::Value;

/// A program that has passed every static check. Any thread may evaluate it, any number of times.
pub struct Program {
    pub(crate) sources: Sources,
    pub(crate) warnings: Diagnostics,
    pub(crate) types: Types,
    pub(crate) code: Compiled,
    pub(crate) root: Id<Shape>,
}

#[derive(Default)]
pub struct Compiled {
    pub functions: Arena<Function>,
    pub globals: Arena<Global>,
    /// Every global, after those that it needs.
    pub order: Vec<Id<Global>>,
    /// The bodies of files. A part file has one for each struct that it is included into.
    pub bodies: Arena<Body>,
    /// The bodies that run in the root, in order.
    pub main: Vec<Id<Body>>,
    /// Those of `main` whose files are also included, each with that part file.
    pub included_entries: HashMap<Id<Body>, FileId>,
    /// The paths of attributes, which many statements share.
    pub paths: Arena<Keys>,
    pub sites: Arena<Site>,
    pub mentions: Arena<Mention>,
    pub refinements: Arena<Refinement>,
    pub regexes: Arena<Regex>,
    /// For each struct that a reference may name, the fields that lead from the root to its map, if a value can be so deep.
    pub targets: HashMap<Id<Shape>, Option<Vec<u32>>>,
    /// For each of the host's modules that is imported, its annotated bindings.
    pub inputs: HashMap<EcoString, HashMap<EcoString, Id<Global>>>,
    /// For each type of reference or symbol and the value of each input, the mention of those that the host gives.
    pub input_mentions: HashMap<(Ty, Span), Id<Mention>>,
}

/// A place in a function's frame. Each binding has its own.
pub type Slot = u32;

/// A named function, a lambda, or an expression that runs on its own: a default, a global or a late value.
pub struct Function {
    pub name: EcoString,
    /// The size of its frame. The parameters come first.
    pub slots: u32,
    pub parameter_checks: Vec<(Slot, Id<Refinement>)>,
    /// How to get each value that it takes from outside.
    pub captures: Vec<Capture>,
    pub fold_shape: FoldShape,
    pub body: Expr,
}

/// What a function does to its first parameter, if that is all that it looks at it for. Given an empty one, such a
/// function tells what it would add, so a `fold` can add everything at the end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FoldShape {
    Unknown,
    /// `union(first, …)`
    Unites,
    /// `… ++ first` or `"…#{first}"`, in each branch that does not give `first` as it is.
    Prepends,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Capture {
    Variable(Variable),
    /// The final value of a field, in the struct this many levels above the attribute. A default is one below.
    Field {
        up: u32,
        shape: Id<Shape>,
        field: u32,
    },
    /// The value of a late binding that was made this many levels above.
    Late {
        up: u32,
        binding: Variable,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variable {
    Local(Slot),
    Captured(u32),
    Global(Id<Global>),
}

/// A top-level `let`.
#[derive(Clone, Copy)]
pub struct Global {
    pub function: Id<Function>,
    pub ty: Ty,
    pub refinement: Option<Id<Refinement>>,
    /// Whether it reads `self`, so that its value is its function.
    pub is_late: bool,
    /// Whether it runs even though no statement stands for it.
    pub is_in_library: bool,
}

pub struct Body {
    pub file: FileId,
    pub slots: u32,
    pub statements: Box<[Statement]>,
}

/// Where records or drafts are made.
pub struct Site {
    /// None for the draft of a map.
    pub shape: Option<Id<Shape>>,
    /// The position of each field that is given, and the span of its entry. None means all, and no spans.
    pub given: Option<Box<[(u32, Span)]>>,
}

/// Where a reference or a symbol is written.
pub struct Mention {
    pub ty: Ty,
    pub span: Span,
}

/// The `where` clauses of one type. An option has those of its content.
#[derive(Default)]
pub struct Refinement {
    /// Whether `none` passes untested.
    pub is_optional: bool,
    pub predicates: Vec<(Predicate, Span)>,
    pub keys: Option<Id<Refinement>>,
    /// For the elements of a list or a set, or the values of a map.
    pub items: Option<Id<Refinement>>,
}

pub enum Predicate {
    /// On an `Int`, or on a length.
    Within((std::ops::Bound<i64>, std::ops::Bound<i64>)),
    WithinFloats((std::ops::Bound<f64>, std::ops::Bound<f64>)),
    NonEmpty,
    Matches(Id<Regex>),
    Holds(Id<Function>),
}

pub struct Expr {
    pub op: Op,
    pub span: Span,
}

type Pair = Box<(Expr, Expr)>;

#[repr(u8)]
pub enum Op {
    Constant(Value),
    Local(Slot),
    /// The last use of a local, which moves its value out. That leaves the value unshared, and so free to grow in place.
    Take(Slot),
    Captured(u32),
    Global(Id<Global>),
    Field(Box<Expr>, u32),
    LocalField(Slot, u32),
    /// The last use of one field of a local.
    TakeField(Slot, u32),
    OptionalField(Box<Expr>, u32),
    Index(Pair),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    /// Arithmetic, with the offset of the operator.
    Int(Operator, u32, Pair),
    Float(Operator, u32, Pair),
    /// Holds if the order of two `Int`s is one of these.
    CompareInts(OrderingSet, Pair),
    Compare(OrderingSet, Pair),
    /// Holds if their being equal is as the flag says.
    Equal(bool, Pair),
    Concatenate(Pair),
    And(Pair),
    Or(Pair),
    Coalesce(Pair),
    If(Box<[(Expr, Expr)]>, Box<Expr>),
    Match(Box<Expr>, Box<[Arm]>),
    Let(Box<[(Slot, Expr)]>, Box<Expr>),
    Template(Box<[Expr]>),
    List(Box<[Expr]>),
    /// Keys and values by turns.
    Map(Box<[Expr]>),
    /// The values of the site's fields.
    Record(Id<Site>, Box<[Expr]>),
    Draft(Id<Site>, Box<[Expr]>),
    ListOf(Box<Loop>, Box<Expr>),
    MapOf(Box<Loop>, Pair),
    /// A reference or a symbol, from a string.
    Label(Id<Mention>, Box<Expr>),
    /// The variant that a string names.
    Variant(Id<Sum>, Box<Expr>),
    Call(Id<Function>, Nesting, Box<[Expr]>),
    /// Calls the first with the others.
    Apply(Nesting, Box<[Expr]>),
    Builtin(Builtin, Nesting, Box<[Expr]>),
    Matches(Id<Regex>, Box<Expr>),
    Closure(Id<Function>),
    Refined(Id<Refinement>, Box<Expr>),
    /// Makes sure of the stack first. One stands at every few levels of a deep expression, so that no other has to.
    Deep(Box<Expr>),
    /// The statements, and the variables that tell this part from others of the same expression.
    Part(Box<(Box<[Statement]>, Vec<Variable>)>),
}

/// How many expressions of its function a call is inside, itself included.
pub type Nesting = u16;

/// One bit each for less, equal and greater.
#[derive(Clone, Copy)]
pub struct OrderingSet(pub u8);

impl OrderingSet {
    #[inline]
    pub fn has(self, order: std::cmp::Ordering) -> bool {
        self.0 >> (order as i8 + 1) & 1 != 0
    }
}

pub struct Loop {
    /// The element or the key. A map's value is in the next slot.
    pub slot: Slot,
    pub source: Expr,
    pub filter: Option<Expr>,
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub value: Expr,
}

pub enum Pattern {
    Any,
    Bind(Slot),
    /// A scalar or `none`.
    Equal(Value),
    /// The content of an option.
    Present(Box<Pattern>),
    Variant(Id<Shape>, Box<[(u32, Pattern)]>),
    Either(Box<[Pattern]>),
}

/// How strongly a contribution is made, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// The default in a field's declaration.
    Declared,
    /// `default(…)`
    Default,
    /// With no marker.
    Plain,
    /// `force(…)`
    Force,
    /// From [`Compiler::set`](crate::Compiler::set).
    Set,
}

/// A way down the merge tree. Each key is a field's position, a map's key, or a variant.
pub type Keys = Box<[Value]>;

pub enum Statement {
    Attribute { path: Id<Keys>, value: Expr, priority: Priority, is_late: bool },
    Block { field: u32, label: Label, span: Span, body: Box<[Statement]> },
    Let(Slot, Expr),
    Global(Id<Global>),
    Include(Expr),
    IncludeFile(Id<Body>, Span),
    If(Box<[(Expr, Box<[Statement]>)]>, Box<[Statement]>),
    For(Box<Loop>, Box<[Statement]>),
}

// A large program is mostly statements.
const _: () = assert!(size_of::<Statement>() <= 56);

pub enum Label {
    None,
    Key(Box<Expr>),
    Variant(Id<Shape>),
}

impl Op {
    pub fn at(self, span: Span) -> Expr {
        Expr { op: self, span }
    }
}

impl Expr {
    /// The same in its parentheses. Errors about its value point at those, and errors inside it stay where they are.
    pub fn placed(self, span: Span) -> Self {
        match self.op {
            _ if self.span == span => self,
            op @ Op::Constant(_) => op.at(span),
            _ => Op::Let(Box::new([]), self.into()).at(span),
        }
    }

    pub fn constant(&self) -> Option<&Value> {
        if let Op::Constant(value) = &self.op { Some(value) } else { None }
    }
}

impl Program {
    /// Every file that was read. The result depends on nothing else but the host's settings, so these can key a cache.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// What the checker remarked on.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// The struct or variant that `value` is of.
    #[inline]
    pub(crate) fn shape_of(&self, value: &Value) -> Option<Id<Shape>> {
        match *value {
            Value::Tag(shape) => Some(shape),
            Value::Record(_, site, _) | Value::Draft(site, _) => self.code.sites[site].shape,
            _ => None,
        }
    }

    /// The text of a string, or the name of a variant.
    pub(crate) fn key_text<'a>(&'a self, key: &'a Value) -> &'a str {
        if let Value::Tag(shape) = key { &self.types.shapes[*shape].name } else { key.text() }
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program").field("root", &self.types.shapes[self.root].name).finish_non_exhaustive()
    }
}
