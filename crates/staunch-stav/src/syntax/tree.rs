//! The syntax tree. Each piece has its span, so the tree, the comments and the text together lose nothing.

use ecow::EcoString;
use staunch_core::{Node, Span};

/// An identifier, whose text is in the source. The name of a field may also be a keyword or a string, which
/// [`field_name`](super::field_name) reads.
pub type Name = Span;

/// One file.
#[derive(Debug, Default)]
pub struct File {
    /// What it holds, in order.
    pub items: Vec<Item>,
    /// Each comment outside a string, from its `#` to the end of its line, in order.
    pub comments: Vec<Span>,
    /// Each `include` of a part file, at any depth, in order: the whole statement, and its path.
    pub part_files: Vec<(Span, Node<Box<str>>)>,
    /// Each path literal, in order.
    pub paths: Vec<Span>,
}

/// A piece of the top level.
#[derive(Debug)]
pub enum Item {
    /// `import "path" as alias`
    Import(Box<Import>),
    /// `struct Name { … }`
    Struct(Box<Struct>),
    /// `type Name = a | b`
    Sum(Box<Sum>),
    /// `alias Name = T`
    Alias(Box<Alias>),
    /// `fn name(…) -> T = …`
    Function(Box<Function>),
    /// A statement; a `let` is one.
    Statement(Statement),
}

/// An import.
#[derive(Debug)]
pub struct Import {
    /// All of it.
    pub span: Span,
    /// The string's value, and the span of the literal.
    pub path: Node<Box<str>>,
    /// The name after `as`.
    pub alias: Name,
}

/// A struct's declaration.
#[derive(Debug)]
pub struct Struct {
    /// All of it.
    pub span: Span,
    /// Its name.
    pub name: Name,
    /// Its fields.
    pub fields: Vec<Field>,
}

/// A field, a parameter, or a field of a payload.
#[derive(Debug)]
pub struct Field {
    /// All of it.
    pub span: Span,
    /// Its name.
    pub name: Name,
    /// Whether it is declared with `?:`; only in a struct.
    pub is_left_out_if_none: bool,
    /// Its type.
    pub ty: Type,
    /// What follows `listed by`; only in a struct.
    pub listed_by: Option<Name>,
    /// What follows `=`.
    pub default: Option<Expr>,
    /// What follows `block`; only in a struct.
    pub block: Option<Name>,
}

/// A sum type's declaration.
#[derive(Debug)]
pub struct Sum {
    /// All of it.
    pub span: Span,
    /// Its name.
    pub name: Name,
    /// Whether it is declared `untagged`.
    pub is_untagged: bool,
    /// Its variants.
    pub variants: Vec<Variant>,
}

/// An alias's declaration.
#[derive(Debug)]
pub struct Alias {
    /// All of it.
    pub span: Span,
    /// Its name.
    pub name: Name,
    /// The type that it names.
    pub ty: Type,
}

/// A variant's declaration.
#[derive(Debug)]
pub struct Variant {
    /// All of it, without the `|`.
    pub span: Span,
    /// Its name.
    pub name: Name,
    /// What is in its parentheses, if it has any.
    pub payload: Option<Vec<Field>>,
}

/// A named function.
#[derive(Debug)]
pub struct Function {
    /// All of it.
    pub span: Span,
    /// Its name.
    pub name: Name,
    /// The rest, which has a result type.
    pub lambda: Lambda,
}

/// `(parameters) -> result = body`
#[derive(Debug)]
pub struct Lambda {
    /// The parameters.
    pub parameters: Vec<Field>,
    /// What follows `->`.
    pub result: Option<Type>,
    /// What follows `=`.
    pub body: Expr,
}

/// `name` or `module.name`
#[derive(Clone, Copy, Debug)]
pub struct Qualified {
    /// The import's alias.
    pub module: Option<Name>,
    /// The member.
    pub name: Name,
}

/// A type as it is written.
#[derive(Debug)]
pub struct Type {
    /// All of it, with its predicates.
    pub span: Span,
    /// What stands before `where`.
    pub kind: TypeKind,
    /// What follows `where`.
    pub predicates: Vec<Node<Predicate>>,
}

/// The forms of a type.
#[derive(Debug)]
pub enum TypeKind {
    /// `Name<arguments>`
    Named(Qualified, Vec<Type>),
    /// `Fn(parameters) -> result`
    Function(Vec<Type>, Box<Type>),
}

/// One test of a refinement.
#[derive(Debug)]
pub enum Predicate {
    /// `low..high` or `low..=high`
    Range {
        /// The lower bound, with its sign.
        low: Option<Node<Bound>>,
        /// The upper bound, with its sign.
        high: Option<Node<Bound>>,
        /// Whether it is written `..=`.
        inclusive: bool,
    },
    /// `f` or `f(arguments)`
    Call(Qualified, Option<Vec<Expr>>),
}

/// An end of a range.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    /// An integer literal.
    Int(i64),
    /// A float literal.
    Float(f64),
}

/// Statements in braces. The span has the braces.
pub type Body = Node<Vec<Statement>>;

/// A statement.
pub type Statement = Node<StatementKind>;

/// The forms of a statement.
#[derive(Debug)]
pub enum StatementKind {
    /// `a.b."c" = value`; the keys do not interpolate.
    Attribute(Vec<Key>, Expr),
    /// `kind label { … }`
    Block(Name, Option<Box<Key>>, Body),
    /// `let name = value`
    Let(Box<Binding>),
    /// `include value`; a [`ExprKind::Str`] names a part file.
    Include(Expr),
    /// `if a { … } else if b { … } else { … }`
    If(Vec<(Expr, Body)>, Option<Body>),
    /// `for x in xs { … }`
    For(Box<Loop>, Body),
}

/// A key or a label: a [`ExprKind::Name`], a [`ExprKind::Str`] or a [`ExprKind::Template`].
pub type Key = Expr;

/// `name: Type = value`
#[derive(Debug)]
pub struct Binding {
    /// The name.
    pub name: Name,
    /// The annotation.
    pub ty: Option<Type>,
    /// The value.
    pub value: Expr,
}

/// `for first, second in source if filter`
#[derive(Debug)]
pub struct Loop {
    /// The element, or a map's key.
    pub first: Name,
    /// A map's value.
    pub second: Option<Name>,
    /// The collection.
    pub source: Expr,
    /// The condition; only in a comprehension.
    pub filter: Option<Expr>,
}

/// An expression.
pub type Expr = Node<ExprKind>;

/// The forms of an expression.
// With a tag of a whole word, moving an expression copies only aligned words.
#[derive(Debug)]
#[repr(u64)]
pub enum ExprKind {
    /// An integer literal.
    Int(i64),
    /// A float literal.
    Float(f64),
    /// `true` or `false`
    Bool(bool),
    /// `none`
    None,
    /// `self`
    SelfValue,
    /// An identifier.
    Name,
    /// A symbol word.
    Symbol,
    /// A path literal.
    Path,
    /// The value of a string with no interpolation.
    Str(EcoString),
    /// A string with interpolation.
    Template(Box<[Piece]>),
    /// `(inner)`
    Parenthesised(Box<Expr>),
    /// `[a, b]`
    List(Box<[Expr]>),
    /// `{ a = 1 }` or `Name { a = 1 }`
    Braces(Box<Braces>),
    /// `[for … -> element]`
    ListOf(Box<Loop>, Box<Expr>),
    /// `{for … -> key = value}`
    MapOf(Box<Loop>, Box<(Key, Expr)>),
    /// `owner.name`
    Member(Box<Expr>, Name),
    /// `owner?.name`
    OptionalMember(Box<Expr>, Name),
    /// `collection[index]`
    Index(Box<(Expr, Expr)>),
    /// `callee(arguments)`
    Call(Box<Call>),
    /// `!operand`
    Not(Box<Expr>),
    /// `-operand`
    Negate(Box<Expr>),
    /// `left operator right`
    Binary(Box<Binary>),
    /// `if a { x } else if b { y } else { z }`
    If(Box<If>),
    /// `match subject { arms }`
    Match(Box<Match>),
    /// `let a = 1, b = 2 in body`
    Let(Box<Let>),
    /// `fn(parameters) = body`
    Lambda(Box<Lambda>),
    /// `part { … }`
    Part(Box<Body>),
}

/// A stretch of an interpolated string.
#[derive(Debug)]
pub enum Piece {
    /// Text, with its escapes and margins resolved.
    Text(EcoString),
    /// What is inside `#{ }`.
    Value(Expr),
}

/// A struct or map literal.
#[derive(Debug)]
pub struct Braces {
    /// The struct's name, if it is written.
    pub ty: Option<Qualified>,
    /// The keys and values.
    pub entries: Vec<(Key, Expr)>,
}

/// A call.
#[derive(Debug)]
pub struct Call {
    /// What is called.
    pub callee: Expr,
    /// The arguments, each with its name if it has one. The named ones come last.
    pub arguments: Vec<(Option<Name>, Expr)>,
}

/// An operator between its operands.
#[derive(Debug)]
pub struct Binary {
    /// The left operand.
    pub left: Expr,
    /// The operator.
    pub operator: Node<Operator>,
    /// The right operand.
    pub right: Expr,
}

/// The binary operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `??`
    Coalesce,
    /// `||`
    Or,
    /// `&&`
    And,
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `++`
    Concatenate,
    /// `*`
    Multiply,
    /// `/`
    Divide,
    /// `%`
    Remainder,
}

/// An `if` expression.
#[derive(Debug)]
pub struct If {
    /// Each condition and its value.
    pub branches: Vec<(Expr, Expr)>,
    /// The value after the last `else`.
    pub otherwise: Expr,
}

/// A `match` expression.
#[derive(Debug)]
pub struct Match {
    /// What is matched.
    pub subject: Expr,
    /// The arms.
    pub arms: Vec<Arm>,
}

/// `pattern if guard => value`
#[derive(Debug)]
pub struct Arm {
    /// The pattern.
    pub pattern: Pattern,
    /// The guard.
    pub guard: Option<Expr>,
    /// The value.
    pub value: Expr,
}

/// A `let` expression.
#[derive(Debug)]
pub struct Let {
    /// The bindings.
    pub bindings: Vec<Binding>,
    /// What follows `in`.
    pub body: Expr,
}

/// A pattern.
pub type Pattern = Node<PatternKind>;

/// The forms of a pattern.
#[derive(Debug)]
pub enum PatternKind {
    /// `_`
    Wildcard,
    /// `none`
    None,
    /// `true` or `false`
    Bool(bool),
    /// An integer, with its sign.
    Int(i64),
    /// A string's value.
    Str(Box<str>),
    /// A binding, or a variant: `a`, `lib.T.a` or `a(fields)`.
    Named(Vec<Name>, Option<Payload>),
    /// `a | b`
    Alternatives(Vec<Pattern>),
}

/// The parentheses of a variant's pattern.
#[derive(Debug)]
pub struct Payload {
    /// `field` or `field = pattern`.
    pub fields: Vec<(Name, Option<Pattern>)>,
    /// Whether `..` ends them.
    pub has_rest: bool,
}
