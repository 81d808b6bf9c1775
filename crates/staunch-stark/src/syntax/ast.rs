//! The syntax tree: what was written, with no meaning attached.
//!
//! Nodes live in arenas, so that a deep tree is dropped and cloned without recursion. The later passes keep what they
//! learn in tables that run parallel to these.

#![expect(missing_docs, reason = "the nodes mirror the grammar in the manual")]

use std::collections::BTreeSet;

pub use staunch_core::Node;
use staunch_core::Span;

use crate::arena::{Arena, Id};

pub type NameId = Id<Name>;
pub type ExprId = Id<Node<Expr>>;
pub type BodyId = Id<Node<Body>>;
pub type CommandId = Id<Node<Command>>;
pub type PerturbationId = Id<Node<PerturbationExpression>>;
pub type DistanceId = Id<Node<DistanceExpression>>;
pub type FormulaId = Id<Node<RobtlFormula>>;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub declarations: Vec<Node<Declaration>>,
    /// Every comment, with its delimiters, in source order.
    pub comments: Vec<Span>,
    /// From each `//` that divides to the end of its line: text that its author may have meant as a comment.
    pub floor_divisions: Vec<Span>,
    /// Those of them that also read like a comment.
    pub comment_like_divisions: Vec<Span>,
    /// The words of the declarations that did not parse. Any of them may have been declared there.
    pub unparsed_words: BTreeSet<Box<str>>,
    pub names: Arena<Name>,
    pub exprs: Arena<Node<Expr>>,
    pub bodies: Arena<Node<Body>>,
    pub commands: Arena<Node<Command>>,
    pub perturbations: Arena<Node<PerturbationExpression>>,
    pub distances: Arena<Node<DistanceExpression>>,
    pub formulas: Arena<Node<RobtlFormula>>,
}

impl Tree {
    /// The variables, global or of a component, in source order.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.declarations.iter().flat_map(|declaration| match &declaration.kind {
            Declaration::Variables { variables, .. } | Declaration::Component(Component { variables, .. }) => {
                variables.as_slice()
            }
            _ => &[],
        })
    }

    /// `expr` without the parentheses around it.
    pub fn unparenthesised(&self, mut expr: ExprId) -> ExprId {
        while let Expr::Parenthesised(inner) = self.exprs[expr].kind {
            expr = inner;
        }
        expr
    }

    /// What to tell the author of a mistake at `span`, if it stands after a `//` that divides.
    pub(crate) fn floor_division_note(&self, span: Span) -> Option<&'static str> {
        let before = self.floor_divisions.partition_point(|division| division.start <= span.start);
        (span.start <= self.floor_divisions[before.checked_sub(1)?].end)
            .then_some("`//` right after an operand divides; for a comment, put a `;` before it or write `/* … */`")
    }
}

/// One occurrence of an identifier, which declares or refers.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: Box<str>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Declaration {
    Const(Binding),
    Param(Binding),
    Table { name: NameId, values: Vec<ExprId> },
    Type { name: NameId, values: Vec<NameId> },
    Variables { global: bool, variables: Vec<Variable> },
    Function { name: NameId, parameters: Vec<(TypeName, NameId)>, body: BodyId },
    Component(Component),
    Environment { keyword: Span, body: CommandId },
    Penalty(Binding),
    Perturbation { name: NameId, value: PerturbationId },
    Distance { name: NameId, value: DistanceId },
    Formula { name: NameId, value: FormulaId },
}

/// `name = value`
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub name: NameId,
    pub value: ExprId,
}

#[derive(Clone, Copy, Debug)]
pub enum TypeName {
    Int,
    Real,
    Bool,
    Named(NameId),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub ty: TypeName,
    pub name: NameId,
    pub range: Option<Interval>,
    pub initial: ExprId,
}

/// `[from, to]`
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub from: ExprId,
    pub to: ExprId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Component {
    pub name: NameId,
    pub variables: Vec<Variable>,
    pub states: Vec<State>,
    pub threads: Vec<NameId>,
}

#[derive(Clone, Debug)]
pub struct State {
    pub name: NameId,
    pub body: CommandId,
}

#[derive(Clone, Debug)]
pub enum Expr {
    /// `None` if it needs more than 64 bits.
    Int(Option<i64>),
    Real(f64),
    Bool(bool),
    Name(NameId),
    Parenthesised(ExprId),
    Unary(UnaryOperator, ExprId),
    Binary(BinaryOperator, ExprId, ExprId),
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Call(NameId, Vec<ExprId>),
    /// `table[index]`
    Index(NameId, ExprId),
    /// `R[low, high]`
    Uniform(ExprId, ExprId),
    /// `N[mean, variance]`
    Gaussian(ExprId, ExprId),
    /// `U[…]`
    Choice(Vec<ExprId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Plus,
    Minus,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Or,
    And,
    Compare(Relation),
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    GreaterOrEqual,
    Greater,
}

impl Relation {
    /// How it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::GreaterOrEqual => ">=",
            Self::Greater => ">",
        }
    }

    /// Whether `left` stands in this relation to `right`.
    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Self::Less => left < right,
            Self::LessOrEqual => left <= right,
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::GreaterOrEqual => left >= right,
            Self::Greater => left > right,
        }
    }
}

/// The body of a function.
#[derive(Clone, Debug)]
pub enum Body {
    Return(ExprId),
    If { condition: ExprId, then: BodyId, otherwise: BodyId },
    Let(Binding, BodyId),
    Block(BodyId),
}

/// A command of a controller or of the environment.
#[derive(Clone, Debug)]
pub enum Command {
    Assign(Assignment),
    Step { delay: Option<ExprId>, target: NameId },
    Exec(NameId),
    Let(Vec<Binding>, CommandId),
    If { condition: ExprId, then: CommandId, otherwise: Option<CommandId> },
    Block(Vec<CommandId>),
}

#[derive(Clone, Copy, Debug)]
pub struct Assignment {
    pub guard: Option<ExprId>,
    pub target: NameId,
    pub value: ExprId,
}

#[derive(Clone, Debug)]
pub enum PerturbationExpression {
    Nil,
    /// `nil@slots`
    Idle(ExprId),
    Reference(NameId),
    Parenthesised(PerturbationId),
    Atomic {
        bindings: Vec<Binding>,
        assignments: Vec<Assignment>,
        delay: ExprId,
    },
    /// `p^count`, or `p^*` with none.
    Repeat(PerturbationId, Option<ExprId>),
    Sequence(Vec<PerturbationId>),
}

/// Which moves of a penalty an atomic distance counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    /// `< p`: the perturbed penalty is higher.
    Up,
    /// `> p`: the perturbed penalty is lower.
    Down,
    /// `<> p`: it is either.
    Both,
}

impl Direction {
    pub(crate) const ALL: [Self; 3] = [Self::Up, Self::Down, Self::Both];

    /// How it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Up => "<",
            Self::Down => ">",
            Self::Both => "<>",
        }
    }
}

#[derive(Clone, Debug)]
pub enum DistanceExpression {
    Atom(Direction, NameId),
    Reference(NameId),
    Parenthesised(DistanceId),
    Min(DistanceId, DistanceId),
    Max(DistanceId, DistanceId),
    Temporal(Temporal<DistanceId, Interval>),
    Sum(Vec<(ExprId, DistanceId)>),
    Compare(DistanceId, Relation, ExprId),
}

#[derive(Clone, Debug)]
pub enum RobtlFormula {
    Constant(bool),
    Reference(NameId),
    Parenthesised(FormulaId),
    Atom { distance: NameId, perturbation: NameId, relation: Relation, threshold: ExprId },
    Not(FormulaId),
    And(FormulaId, FormulaId),
    Or(FormulaId, FormulaId),
    Implies(FormulaId, FormulaId),
    Temporal(Temporal<FormulaId, Interval>),
}

/// A temporal operator of a distance or of a formula, in the tree and in the IR.
#[derive(Clone, Copy, Debug)]
pub struct Temporal<Operand, Window> {
    pub operator: TemporalOperator<Operand>,
    pub window: Window,
}

#[derive(Clone, Copy, Debug)]
pub enum TemporalOperator<Operand> {
    /// `\G`
    Always(Operand),
    /// `\F`
    Eventually(Operand),
    /// `\U`
    Until(Operand, Operand),
}

impl<Operand> TemporalOperator<Operand> {
    /// The operands, from left to right.
    pub fn operands(self) -> impl Iterator<Item = Operand> {
        let (first, second) = match self {
            Self::Always(operand) | Self::Eventually(operand) => (operand, None),
            Self::Until(left, right) => (left, Some(right)),
        };
        std::iter::once(first).chain(second)
    }

    pub(crate) fn map<Other>(self, mut convert: impl FnMut(Operand) -> Other) -> TemporalOperator<Other> {
        match self {
            Self::Always(operand) => TemporalOperator::Always(convert(operand)),
            Self::Eventually(operand) => TemporalOperator::Eventually(convert(operand)),
            Self::Until(left, right) => TemporalOperator::Until(convert(left), convert(right)),
        }
    }
}
