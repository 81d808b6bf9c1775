//! A checked program: the tree that the checker builds and the evaluator walks. Variables have become slots in a frame,
//! and field names have become positions in a struct.
//!
//! These terms are used throughout the crate:
//!
//! - A *contribution* is a value that a statement gives to an attribute, as in `port = 80`. The merge combines them.
//! - The *merge tree* has a node for each attribute, with the contributions to it. `tls.port` is one level below `tls`.
//! - A *shape* is the declaration of a struct or of one variant: its name and its fields.
//! - A *late* value reads `self`, as in `url = "#{self.host}/"`, and so can run only during the merge.
//! - A *record* is a complete value of a struct, or of a variant's payload.
//! - A *draft* is a struct or map literal that is contributed directly, as in `tls = { port = 443 }`. It may leave out
//!   required fields, which other contributions can supply.
//! - A *label* is the value of a `Ref` or of a host's symbol type. The enum [`Label`] is something else: the label of
//!   a block.

use ecow::EcoString;
use foldhash::HashMap;
use staunch_core::arena::{Arena, Id};
use staunch_core::{Diagnostics, FileId, Sources, Span};

use crate::builtin::Builtin;
use crate::pages::PagedArena;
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

/// The code of a program, in arenas whose entries refer to each other by id.
#[derive(Default)]
pub struct Compiled {
    pub functions: PagedArena<Function>,
    pub globals: Arena<Global>,
    /// Every global, each after the globals that it reads. To get the value of one, the evaluator runs all that come
    /// before it here and have not run yet.
    pub order: Vec<Id<Global>>,
    /// The bodies of files. A part file has one for each struct that it is included into.
    pub bodies: Arena<Body>,
    /// The bodies that contribute to the root struct, in order: the implicit parts, the entries and the settings.
    pub main: Vec<Id<Body>>,
    /// For each body in `main` whose file is also included somewhere, that file's id as a part file.
    pub included_entries: HashMap<Id<Body>, FileId>,
    /// The paths of attributes, such as `tls.port`. Statements with the same path share one entry.
    pub paths: Arena<Keys>,
    pub sites: Arena<Site>,
    /// The refinement of the whole value, which it has if the root struct is named by an alias.
    pub root_refinement: Option<Id<Refinement>>,
    pub mentions: Arena<Mention>,
    pub refinements: Arena<Refinement>,
    pub regexes: Arena<Regex>,
    /// For each struct `S` that has a `Ref<S>`, the positions of the fields that lead from the root to the map of `S`.
    /// None if that path is longer than any value can be deep.
    pub targets: HashMap<Id<Shape>, Option<Vec<u32>>>,
    /// The globals that a host may replace, by module and then by name. They are the `let`s with a type annotation in
    /// the host's own modules.
    pub inputs: HashMap<EcoString, HashMap<EcoString, Id<Global>>>,
    /// A label that the host gives as an input has no place in the source, so errors about it point at the value of the
    /// `let` that it replaces. These are the mentions for that, by the label's type and the span of that value.
    pub input_mentions: HashMap<(Ty, Span), Id<Mention>>,
}

/// The index of a local variable in a function's frame. Each binding has its own slot.
pub type Slot = u32;

/// A named function, a lambda, or an expression that runs on its own: a default, a global or a late value.
pub struct Function {
    pub name: EcoString,
    /// The size of its frame. The parameters come first.
    pub slots: u32,
    /// The parameters that have a `where` clause, to test at each call.
    pub parameter_checks: Box<[(Slot, Id<Refinement>)]>,
    /// The values that it takes from outside its frame. [`Op::Captured`] indexes this list.
    pub captures: Box<[Capture]>,
    pub fold_shape: FoldShape,
    pub body: Expr,
}

/// Marks a function that only adds to its first parameter, the accumulator of a `fold`, and does not otherwise read it.
///
/// Running `fn(all, x) = [x] ++ all` in the plain way copies `all` in each round, which takes quadratic time. Called
/// with an empty accumulator, such a function returns just what it would add. So `fold` collects those pieces, and
/// combines them once at the end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FoldShape {
    /// Any other function.
    Unknown,
    /// The body is `union(first, …)`, where `first` is the first parameter.
    Unites,
    /// Each branch of the body is `… ++ first`, `"…#{first}"`, or `first` itself.
    Prepends,
}

/// Where a closure gets one of its captured values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Capture {
    /// A variable of the enclosing function, copied when the closure is made.
    Variable(Variable),
    /// `self.field`, which the merge fills in. The struct is `up` levels of the merge tree above the attribute that the
    /// closure computes. For the default of a field, `up` is 1, and building a record fills it in too.
    Field { up: u32, shape: Id<Shape>, field: u32 },
    /// A `let` that itself reads `self`, and that stands `up` levels above. The merge runs it and fills in its value.
    Late { up: u32, binding: Variable },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variable {
    Local(Slot),
    Captured(u32),
    Global(Id<Global>),
}

/// A top-level `let` of an entry or a library. One in a part file is a local variable of that file's [`Body`].
#[derive(Clone, Copy)]
pub struct Global {
    pub function: Id<Function>,
    pub ty: Ty,
    pub refinement: Option<Id<Refinement>>,
    /// Whether it reads `self`. If so, the global holds a closure, which the merge runs later.
    pub is_late: bool,
    /// Whether it is in a library. A library has no body with a [`Statement::Global`] to run it, so the evaluator runs
    /// all such globals before the entries.
    pub is_in_library: bool,
}

/// The compiled statements of a file, and the size of the frame that they run in.
pub struct Body {
    pub file: FileId,
    pub slots: u32,
    pub statements: Box<[Statement]>,
}

/// A place in the source that builds a record or a draft. Each such value points at its site, so that the merge knows
/// which fields were given and where.
pub struct Site {
    /// None for the draft of a map.
    pub shape: Option<Id<Shape>>,
    /// For each field that is given, its position in the struct and the span of its `name = value`. None means that
    /// every field counts as given, as in a merged struct. For the draft of a map it lists the entries, and every
    /// position is 0.
    pub given: Option<Box<[(u32, Span)]>>,
}

/// The type and the source location of a label, for errors about it after the merge.
pub struct Mention {
    pub ty: Ty,
    pub span: Span,
}

/// The `where` clauses of one type and of the types inside it. An option uses the refinement of its content.
#[derive(Clone, Default)]
pub struct Refinement {
    /// Whether `none` passes untested.
    pub is_optional: bool,
    pub predicates: Vec<(Predicate, Span)>,
    /// For the keys of a map.
    pub keys: Option<Id<Refinement>>,
    /// For the elements of a list or a set, or the values of a map.
    pub items: Option<Id<Refinement>>,
}

#[derive(Clone, Copy)]
pub enum Predicate {
    /// A range for an `Int`, or for the length of a string or a collection.
    Within((std::ops::Bound<i64>, std::ops::Bound<i64>)),
    WithinFloats((std::ops::Bound<f64>, std::ops::Bound<f64>)),
    NonEmpty,
    Matches(Id<Regex>),
    /// A function of the value that must return `true`.
    Holds(Id<Function>),
}

pub struct Expr {
    pub op: Op,
    pub span: Span,
}

type Pair = Box<(Expr, Expr)>;

/// The operation of an expression.
#[repr(u64)]
pub enum Op {
    Constant(Value),
    Local(Slot),
    /// The last use of a local, which moves its value out. That leaves the value unshared, and so free to grow in place.
    Take(Slot),
    Captured(u32),
    Global(Id<Global>),
    Field(Box<Expr>, u32),
    /// A field of a local, read without copying the local.
    LocalField(Slot, u32),
    /// The last use of one field of a local.
    TakeField(Slot, u32),
    OptionalField(Box<Expr>, u32),
    Index(Pair),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    /// Arithmetic on `Int`s. The number is the operator's offset in the source, for errors.
    Int(Operator, u32, Pair),
    Float(Operator, u32, Pair),
    /// Any comparison of two `Int`s, including `==` and `!=`: true if the ordering of the operands is in the set.
    CompareInts(OrderingSet, Pair),
    /// `<`, `<=`, `>` or `>=` on another type.
    Compare(OrderingSet, Pair),
    /// On a type other than `Int`: `==` if the flag is true, and `!=` if it is false.
    Equal(bool, Pair),
    Concatenate(Pair),
    And(Pair),
    Or(Pair),
    Coalesce(Pair),
    /// Each condition with its value, and then the value after `else`.
    If(Box<[(Expr, Expr)]>, Box<Expr>),
    Match(Box<Expr>, Box<[Arm]>),
    Let(Box<[(Slot, Expr)]>, Box<Expr>),
    /// An interpolated string, from its pieces.
    Template(Box<[Expr]>),
    List(Box<[Expr]>),
    /// A map literal. Keys and values alternate.
    Map(Box<[Expr]>),
    /// A struct literal or a variant with a payload: one value for each field that the site gives.
    Record(Id<Site>, Box<[Expr]>),
    /// A draft. Keys and values alternate, and the key of a field is its position.
    Draft(Id<Site>, Box<[Expr]>),
    /// `[for … -> element]`
    ListOf(Box<Loop>, Box<Expr>),
    /// `{for … -> key = value}`
    MapOf(Box<Loop>, Pair),
    /// A reference or a symbol, from a string.
    Label(Id<Mention>, Box<Expr>),
    /// The variant that a string names.
    Variant(Id<Sum>, Box<Expr>),
    Call(Id<Function>, Nesting, Box<[Expr]>),
    /// A call of a function value. The first expression is the function, and the others are the arguments.
    Apply(Nesting, Box<[Expr]>),
    Builtin(Builtin, Nesting, Box<[Expr]>),
    Matches(Id<Regex>, Box<Expr>),
    Closure(Id<Function>),
    /// Evaluates the expression, and tests its value against a `where` clause.
    Refined(Id<Refinement>, Box<Expr>),
    /// The readings of a piece of data as variants of an untagged type. The value is the first whose refinements hold.
    FirstFit(Id<Sum>, Box<[Expr]>),
    /// Grows the native stack if it is low, and then evaluates the expression. The checker inserts one at every 16th
    /// level of a deep expression, so that other operations need no such check.
    Deep(Box<Expr>),
    /// `part { … }`: its statements, and the parameters and loop variables in scope. Their values decide whether two
    /// parts from this expression are the same part.
    Part(Box<(Box<[Statement]>, Vec<Variable>)>),
}

/// The depth of a call within the body of its function, counting the call itself. It is charged against the limit on
/// nesting.
pub type Nesting = u16;

/// A set of orderings: bit 0 is less, bit 1 is equal and bit 2 is greater. So `<=` is `0b011`.
#[derive(Clone, Copy)]
pub struct OrderingSet(pub u8);

impl OrderingSet {
    #[inline]
    pub fn has(self, order: std::cmp::Ordering) -> bool {
        self.0 >> (order as i8 + 1) & 1 != 0
    }
}

/// The head of a `for` statement or of a comprehension.
pub struct Loop {
    /// The slot of the element, or of a map's key. A map's value goes in the next slot.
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
    /// A variant, with a pattern for some fields of its payload, by position.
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

/// A path in the merge tree. Each key is a field's position, a map's key, or a variant.
pub type Keys = Box<[Value]>;

pub enum Statement {
    /// `a.b = value`. If it is late, `value` gives a closure.
    Attribute {
        path: Id<Keys>,
        value: Expr,
        priority: Priority,
        is_late: bool,
    },
    /// `kind label { … }`. `field` is the position of the field `kind` in the enclosing struct.
    Block {
        field: u32,
        label: Label,
        span: Span,
        body: Box<[Statement]>,
    },
    Let(Slot, Expr),
    /// A top-level `let` of an entry, which is evaluated here unless it has been already.
    Global(Id<Global>),
    /// An `include` of a part value.
    Include(Expr),
    /// An `include` of a part file.
    IncludeFile(Id<Body>, Span),
    If(Box<[(Expr, Box<[Statement]>)]>, Box<[Statement]>),
    For(Box<Loop>, Box<[Statement]>),
}

// A large program is mostly statements.
const _: () = assert!(size_of::<Statement>() <= 56);

/// What follows the kind of a block: nothing, the key of a map entry, or a variant.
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
    /// Widens the expression's span to `span`, which includes its parentheses. An error about its value then points at
    /// the parentheses, while an error inside it keeps its own span. An empty `let` serves as the wrapper.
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

    /// The shape of a variant, a record or a struct's draft. None for any other value.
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
