//! Stand-ins for the numbers of a kernel. An operation on them adds a node to a [`Graph`], so running a kernel on them
//! gives its vector instructions. An operation on constants alone is done at once.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use super::graph::{Comparison, Graph, Kind, Logic, NodeId, Primitive};
use crate::ir::Relation;
use crate::semantics::numbers::{Int, Number, Real, SIGN_BIT, Word};

/// 64 bits for each sample.
#[derive(Clone, Copy)]
pub(super) enum IntSymbol<'a> {
    Known(u64),
    Node(&'a Graph, NodeId),
}

/// The same bits, read as a real.
#[derive(Clone, Copy)]
pub(super) struct RealSymbol<'a>(IntSymbol<'a>);

/// A mask.
#[derive(Clone, Copy)]
pub(super) enum TruthSymbol<'a> {
    Known(bool),
    Node(&'a Graph, NodeId),
}

impl<'a> IntSymbol<'a> {
    pub fn node(self, graph: &Graph) -> NodeId {
        match self {
            Self::Known(bits) => graph.node(Kind::Constant(bits), &[]),
            Self::Node(_, node) => node,
        }
    }

    /// The `primitive` whose meaning is `compute`.
    fn unary<T: Word>(self, primitive: Primitive, compute: impl Fn(T) -> T) -> Self {
        match self {
            Self::Known(a) => Self::Known(compute(T::from_word(a)).to_word()),
            Self::Node(graph, a) => Self::Node(graph, graph.node(Kind::Apply(primitive), &[a])),
        }
    }

    fn binary<T: Word>(self, other: Self, primitive: Primitive, compute: impl Fn(T, T) -> T) -> Self {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => Self::Known(compute(T::from_word(a), T::from_word(b)).to_word()),
            (Self::Node(graph, _), _) | (_, Self::Node(graph, _)) => {
                Self::Node(graph, graph.node(Kind::Apply(primitive), &[self.node(graph), other.node(graph)]))
            }
        }
    }

    fn compare<T: Word>(self, other: Self, comparison: Comparison, holds: impl Fn(T, T) -> bool) -> TruthSymbol<'a> {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => TruthSymbol::Known(holds(T::from_word(a), T::from_word(b))),
            (Self::Node(graph, _), _) | (_, Self::Node(graph, _)) => {
                TruthSymbol::Node(graph, graph.compare(comparison, self.node(graph), other.node(graph)))
            }
        }
    }
}

impl TruthSymbol<'_> {
    pub fn node(self, graph: &Graph) -> NodeId {
        match self {
            Self::Known(truth) => graph.node(Kind::Mask(truth.into()), &[]),
            Self::Node(_, node) => node,
        }
    }

    pub fn logic(self, logic: Logic, other: Self) -> Self {
        use TruthSymbol::{Known, Node};
        match (logic, self, other) {
            (Logic::And, Known(false), _) | (Logic::And, _, Known(true)) => self,
            (Logic::Or, Known(true), _) | (Logic::Or, _, Known(false)) => self,
            (Logic::And | Logic::Or, Known(_), _) | (Logic::And | Logic::Or, _, Known(_)) => other,
            (Logic::AndNot, Known(false), _) | (Logic::AndNot, _, Known(true)) => Known(false),
            (Logic::AndNot, _, Known(false)) => self,
            (_, _, Node(graph, b)) => Node(graph, graph.node(Kind::Logic(logic), &[self.node(graph), b])),
        }
    }
}

impl BitAnd for TruthSymbol<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.logic(Logic::And, other)
    }
}

impl BitOr for TruthSymbol<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.logic(Logic::Or, other)
    }
}

impl Not for TruthSymbol<'_> {
    type Output = Self;

    fn not(self) -> Self {
        Self::Known(true).logic(Logic::AndNot, self)
    }
}

/// Implements each operator of `$number` for `$symbol`, as the primitive after its arrow.
macro_rules! operators {
    ($symbol:ident as $number:ident: $($operator:ident::$method:ident => $primitive:ident),*) => {$(
        impl<'a, R: Into<$symbol<'a>>> $operator<R> for $symbol<'a> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                let other = other.into().to_word();
                Self::from_word(self.to_word().binary::<$number>(other, Primitive::$primitive, $operator::$method))
            }
        }
    )*};
}

operators!(RealSymbol as f64: Add::add => Add, Sub::sub => Subtract, Mul::mul => Multiply, Div::div => Divide);
operators!(IntSymbol as u64: BitAnd::bitand => And, BitOr::bitor => Or, BitXor::bitxor => Xor);

impl Shl<u32> for IntSymbol<'_> {
    type Output = Self;

    fn shl(self, places: u32) -> Self {
        self.unary(Primitive::ShiftLeft(places), |bits: u64| bits << places)
    }
}

impl Shr<u32> for IntSymbol<'_> {
    type Output = Self;

    fn shr(self, places: u32) -> Self {
        self.unary(Primitive::ShiftRight(places), |bits: u64| bits >> places)
    }
}

impl Neg for RealSymbol<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0 ^ SIGN_BIT)
    }
}

impl From<u64> for IntSymbol<'_> {
    fn from(bits: u64) -> Self {
        Self::Known(bits)
    }
}

impl From<f64> for RealSymbol<'_> {
    fn from(real: f64) -> Self {
        Self(real.to_bits().into())
    }
}

impl Word<Self> for IntSymbol<'_> {
    fn from_word(word: Self) -> Self {
        word
    }

    fn to_word(self) -> Self {
        self
    }
}

impl<'a> Word<IntSymbol<'a>> for RealSymbol<'a> {
    fn from_word(word: IntSymbol<'a>) -> Self {
        Self(word)
    }

    fn to_word(self) -> IntSymbol<'a> {
        self.0
    }
}

impl<'a> Number for IntSymbol<'a> {
    type Truth = TruthSymbol<'a>;

    /// AVX2 compares ints in two ways only.
    fn is(self, relation: Relation, other: impl Into<Self>) -> Self::Truth {
        let other = other.into();
        let equal = || self.compare(other, Comparison::IntsEqual, |a: i64, b| a == b);
        let greater = |a: Self, b| a.compare(b, Comparison::IntGreater, |a: i64, b| a > b);
        match relation {
            Relation::Less => greater(other, self),
            Relation::LessOrEqual => !greater(self, other),
            Relation::Equal => equal(),
            Relation::NotEqual => !equal(),
            Relation::GreaterOrEqual => !greater(other, self),
            Relation::Greater => greater(self, other),
        }
    }

    fn select(condition: Self::Truth, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        match condition {
            TruthSymbol::Known(true) => then.into(),
            TruthSymbol::Known(false) => otherwise.into(),
            TruthSymbol::Node(graph, condition) => {
                Self::Node(graph, graph.select(condition, then.into().node(graph), otherwise.into().node(graph)))
            }
        }
    }
}

impl<'a> Number for RealSymbol<'a> {
    type Truth = TruthSymbol<'a>;

    fn is(self, relation: Relation, other: impl Into<Self>) -> Self::Truth {
        self.0.compare(other.into().0, Comparison::Reals(relation), |a: f64, b| relation.holds(a, b))
    }

    fn select(condition: Self::Truth, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        Self(IntSymbol::select(condition, then.into().0, otherwise.into().0))
    }
}

impl<'a> Int for IntSymbol<'a> {
    type Real = RealSymbol<'a>;

    fn wrapping_add(self, other: impl Into<Self>) -> Self {
        self.binary(other.into(), Primitive::IntAdd, u64::wrapping_add)
    }

    fn wrapping_sub(self, other: impl Into<Self>) -> Self {
        self.binary(other.into(), Primitive::IntSubtract, u64::wrapping_sub)
    }

    fn wrapping_mul(self, other: impl Into<Self>) -> Self {
        self.binary(other.into(), Primitive::IntMultiply, u64::wrapping_mul)
    }
}

impl<'a> Real for RealSymbol<'a> {
    type Int = IntSymbol<'a>;

    fn abs(self) -> Self {
        Self(self.0 & !SIGN_BIT)
    }

    fn copysign(self, sign: Self) -> Self {
        Self(self.abs().0 | (sign.0 & SIGN_BIT))
    }

    fn sqrt(self) -> Self {
        Self(self.0.unary(Primitive::Sqrt, f64::sqrt))
    }

    fn floor(self) -> Self {
        Self(self.0.unary(Primitive::Floor, f64::floor))
    }

    fn ceil(self) -> Self {
        Self(self.0.unary(Primitive::Ceil, f64::ceil))
    }

    fn trunc(self) -> Self {
        Self(self.0.unary(Primitive::Trunc, f64::trunc))
    }
}
