//! The primitive operations that kernels are written in, so that each kernel is written once for every back end.
//!
//! On `f64` and `u64` they compute a value. On the symbols of the tape's code generator they record a vector instruction.
//! Each has a result that IEEE 754 or modular arithmetic fixes to the last bit, so the two cannot disagree.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use crate::ir::Relation;

pub(crate) const SIGN_BIT: u64 = 1 << 63;

/// A number that is stored as the 64 bits `I`.
pub trait Word<I = u64>: Copy {
    fn from_word(word: I) -> Self;
    fn to_word(self) -> I;
}

/// What reals and ints share. Code that uses it chooses with [`Self::select`], and never branches on a value.
pub trait Number: Copy {
    type Truth: Copy + BitAnd<Output = Self::Truth> + BitOr<Output = Self::Truth> + Not<Output = Self::Truth>;

    /// Ints compare as signed numbers.
    fn is(self, relation: Relation, other: impl Into<Self>) -> Self::Truth;

    fn select(condition: Self::Truth, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self;
}

/// `+ - * /` with a right operand of type `R`.
pub trait Arithmetic<R>:
    Add<R, Output = Self> + Sub<R, Output = Self> + Mul<R, Output = Self> + Div<R, Output = Self> + Sized
{
}

impl<T, R> Arithmetic<R> for T where T: Add<R, Output = T> + Sub<R, Output = T> + Mul<R, Output = T> + Div<R, Output = T>
{}

/// `& | ^` with a right operand of type `R`.
pub trait Bitwise<R>: BitAnd<R, Output = Self> + BitOr<R, Output = Self> + BitXor<R, Output = Self> + Sized {}

impl<T, R> Bitwise<R> for T where T: BitAnd<R, Output = T> + BitOr<R, Output = T> + BitXor<R, Output = T> {}

/// An `f64`, or a symbol for one.
pub trait Real: Number + Word<Self::Int> + From<f64> + Arithmetic<Self> + Arithmetic<f64> + Neg<Output = Self> {
    type Int: Int<Real = Self, Truth = Self::Truth>;

    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;

    #[inline(always)]
    fn is_nan(self) -> Self::Truth {
        self.is(Relation::NotEqual, self)
    }
}

/// 64 bits, or a symbol for them: an int in two's complement, or the bits of a real. A right shift brings in zeros.
pub trait Int:
    Number + Word<Self> + From<u64> + Bitwise<Self> + Bitwise<u64> + Shl<u32, Output = Self> + Shr<u32, Output = Self>
{
    type Real: Real<Int = Self, Truth = Self::Truth>;

    fn wrapping_add(self, other: impl Into<Self>) -> Self;
    fn wrapping_sub(self, other: impl Into<Self>) -> Self;
    fn wrapping_mul(self, other: impl Into<Self>) -> Self;

    #[inline(always)]
    fn wrapping_neg(self) -> Self {
        Self::from(0).wrapping_sub(self)
    }

    /// The real that has these bits.
    #[inline(always)]
    fn as_real(self) -> Self::Real {
        Self::Real::from_word(self)
    }
}

/// Defines methods that must be compiled into their caller, and so for the caller's vector instructions.
macro_rules! inlined {
    ($($method:item)*) => { $(#[inline(always)] $method)* };
}

impl Word for f64 {
    inlined! {
        fn from_word(word: u64) -> Self { Self::from_bits(word) }
        fn to_word(self) -> u64 { self.to_bits() }
    }
}

impl Word for i64 {
    inlined! {
        fn from_word(word: u64) -> Self { word as Self }
        fn to_word(self) -> u64 { self as u64 }
    }
}

impl Word for u64 {
    inlined! {
        fn from_word(word: u64) -> Self { word }
        fn to_word(self) -> u64 { self }
    }
}

impl Number for f64 {
    type Truth = bool;

    inlined! {
        fn is(self, relation: Relation, other: impl Into<Self>) -> bool {
            relation.holds(self, other.into())
        }
        fn select(condition: bool, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
            if condition { then.into() } else { otherwise.into() }
        }
    }
}

impl Number for u64 {
    type Truth = bool;

    inlined! {
        fn is(self, relation: Relation, other: impl Into<Self>) -> bool {
            relation.holds(self as i64, other.into() as i64)
        }
        fn select(condition: bool, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
            if condition { then.into() } else { otherwise.into() }
        }
    }
}

impl Real for f64 {
    type Int = u64;

    inlined! {
        fn abs(self) -> Self { f64::abs(self) }
        fn copysign(self, sign: Self) -> Self { f64::copysign(self, sign) }
        fn sqrt(self) -> Self { f64::sqrt(self) }
        fn floor(self) -> Self { f64::floor(self) }
        fn ceil(self) -> Self { f64::ceil(self) }
        fn trunc(self) -> Self { f64::trunc(self) }
    }
}

impl Int for u64 {
    type Real = f64;

    inlined! {
        fn wrapping_add(self, other: impl Into<Self>) -> Self { u64::wrapping_add(self, other.into()) }
        fn wrapping_sub(self, other: impl Into<Self>) -> Self { u64::wrapping_sub(self, other.into()) }
        fn wrapping_mul(self, other: impl Into<Self>) -> Self { u64::wrapping_mul(self, other.into()) }
    }
}
