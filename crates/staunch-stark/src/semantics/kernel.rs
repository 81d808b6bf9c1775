//! What each operation means, for one sample. The tape runs these definitions over columns, its code generator traces
//! them, and the evaluator of constants runs them once.
//!
//! Every kernel is total: it gives some value for any bits, since a column also holds samples that did not take its
//! branch. What must fail is found by a [`Guard`], a separate test on the same operands.

use crate::eval::EvalErrorKind;
use crate::ir::Relation::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
use crate::ir::{Op, Relation};
use crate::semantics::math::{self, ROUNDER};
use crate::semantics::numbers::{Int, Number, Real, Word};
use crate::semantics::{distributions, random};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kernel {
    Op(Op),
    Guard(Guard),
    /// The first operand, within the other two.
    Clamp,
    IntClamp,
    /// `a + b·u`, where the random bits `c` give a uniform `u`.
    Uniform,
    /// `a + b·z`, where they give a standard Gaussian `z`.
    Gaussian,
    /// A draw with the arguments `a` and `b`, from the random bits `c`.
    Sample(Sampler),
    /// `(a first b) second c`, rounded twice like the two that it replaces.
    Fused(Arithmetic, Arithmetic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sampler {
    Beta,
    Binomial,
    Exponential,
    Gamma,
    Poisson,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    /// With its operands exchanged.
    SubtractFrom,
    Multiply,
}

/// A test that holds where the run must stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Guard {
    SumOverflows,
    DifferenceOverflows,
    ProductOverflows,
    QuotientOverflows,
    NegationOverflows,
    DivisorIsZero,
    NoIntHolds,
    IsNotWhole,
    IsNan,
    IsNotFinite,
    IsNegative,
    IsNotPositive,
    /// The first operand is greater than the second.
    IsGreater,
    IsNegativeInt,
    /// The first operand is no index of a table whose length is the second.
    IsOutside,
}

/// The ways in which `op` can fail.
pub(crate) fn guards(op: Op) -> &'static [(Guard, EvalErrorKind)] {
    use EvalErrorKind::{DivisionByZero, IndexNotWhole, IntOverflow, NoIntHolds};
    match op {
        Op::IntAdd => &[(Guard::SumOverflows, IntOverflow)],
        Op::IntSubtract => &[(Guard::DifferenceOverflows, IntOverflow)],
        Op::IntMultiply => &[(Guard::ProductOverflows, IntOverflow)],
        Op::IntDivide | Op::IntFloorDivide => {
            &[(Guard::DivisorIsZero, DivisionByZero), (Guard::QuotientOverflows, IntOverflow)]
        }
        Op::IntRemainder => &[(Guard::DivisorIsZero, DivisionByZero)],
        Op::IntNegate | Op::IntAbs => &[(Guard::NegationOverflows, IntOverflow)],
        Op::Truncate => &[(Guard::NoIntHolds, NoIntHolds)],
        Op::ToIndex => &[(Guard::IsNotWhole, IndexNotWhole), (Guard::NoIntHolds, NoIntHolds)],
        _ => &[],
    }
}

/// Some samples, with the operands of a kernel. `I` is what holds the bits of an operand: a `u64`, or a symbol.
pub(crate) trait Lanes<I: Int = u64> {
    /// Applies a function that vectorises.
    fn map<T: Word<I>, R: Word<I>, const N: usize>(self, function: impl Fn([T; N]) -> R);

    /// Applies one that does not.
    fn each<T: Word, R: Word, const N: usize>(self, function: impl Fn([T; N]) -> R);

    /// Applies `quick`, which vectorises, or `exact` if that does not vouch for its result. Where it does, they agree.
    fn mostly<T: Word<I>, R: Word<I>, ExactT: Word, ExactR: Word, const N: usize>(
        self,
        quick: impl Fn([T; N]) -> (R, I::Truth),
        exact: impl Fn([ExactT; N]) -> ExactR,
    );

    /// Applies a test that vectorises.
    fn test<T: Word<I>, const N: usize>(self, test: impl Fn([T; N]) -> I::Truth);

    /// Applies one that does not.
    fn test_each<T: Word, const N: usize>(self, test: impl Fn([T; N]) -> bool);
}

/// What a kernel gives for one sample.
#[derive(Default)]
struct Outcome {
    /// A test gives 0 or 1.
    value: u64,
    /// Whether the quick form of the kernel does not vouch for these operands.
    is_special_case: bool,
}

/// One sample.
struct Single<'a>([u64; 3], &'a mut Outcome);

impl Single<'_> {
    fn operands<T: Word, const N: usize>(&self) -> [T; N] {
        std::array::from_fn(|index| T::from_word(self.0[index]))
    }
}

impl Lanes for Single<'_> {
    fn map<T: Word, R: Word, const N: usize>(self, function: impl Fn([T; N]) -> R) {
        self.1.value = function(self.operands()).to_word();
    }

    fn each<T: Word, R: Word, const N: usize>(self, function: impl Fn([T; N]) -> R) {
        self.map(function);
    }

    fn mostly<T: Word, R: Word, ExactT: Word, ExactR: Word, const N: usize>(
        self,
        quick: impl Fn([T; N]) -> (R, bool),
        exact: impl Fn([ExactT; N]) -> ExactR,
    ) {
        self.1.is_special_case = !quick(self.operands()).1;
        self.map(exact);
    }

    fn test<T: Word, const N: usize>(self, test: impl Fn([T; N]) -> bool) {
        self.1.value = test(self.operands()).into();
    }

    fn test_each<T: Word, const N: usize>(self, test: impl Fn([T; N]) -> bool) {
        self.test(test);
    }
}

/// Expands `$body` once for each listed variant, with `$name` a constant, so that no loop tests it.
macro_rules! specialise {
    ($name:ident: $ty:ident in [$($variant:ident),*] = $value:expr => $body:expr) => {
        match $value {
            $($ty::$variant => {
                const $name: $ty = $ty::$variant;
                $body
            })*
        }
    };
}

impl Kernel {
    /// The result for one sample. Operands that the kernel does not take are ignored.
    pub fn evaluate(self, operands: [u64; 3]) -> u64 {
        self.outcome(operands).value
    }

    /// Whether the kernel has a quick form that does not hold for these `operands`.
    pub fn is_special_case(self, operands: [u64; 3]) -> bool {
        self.outcome(operands).is_special_case
    }

    fn outcome(self, operands: [u64; 3]) -> Outcome {
        let mut outcome = Outcome::default();
        self.run(Single(operands, &mut outcome));
        outcome
    }

    #[inline(always)]
    pub fn run<I: Int>(self, lanes: impl Lanes<I>) {
        match self {
            Self::Op(op) => run_op(op, lanes),
            Self::Guard(guard) => run_guard(guard, lanes),
            Self::Clamp => lanes.map(clamp::<I::Real>),
            Self::IntClamp => lanes.map(clamp::<I>),
            Self::Uniform => lanes.map(|[a, b, c]: [I::Real; 3]| a + b * random::fraction(c.to_word())),
            Self::Gaussian => lanes.map(
                #[inline(always)]
                |[a, b, c]: [I::Real; 3]| a + b * random::gaussian(c.to_word()),
            ),
            Self::Sample(sampler) => run_sampler(sampler, lanes),
            Self::Fused(first, second) => {
                specialise!(FIRST: Arithmetic in [Add, Subtract, SubtractFrom, Multiply] = first => {
                    specialise!(SECOND: Arithmetic in [Add, Subtract, SubtractFrom, Multiply] = second => {
                        lanes.map(|[a, b, c]: [I::Real; 3]| SECOND.apply(FIRST.apply(a, b), c))
                    })
                });
            }
        }
    }
}

impl Arithmetic {
    #[inline(always)]
    fn apply<R: Real>(self, a: R, b: R) -> R {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::SubtractFrom => b - a,
            Self::Multiply => a * b,
        }
    }
}

/// A long closure must be marked to be compiled into its caller, and so for the caller's vector instructions.
#[inline(always)]
#[rustfmt::skip]
fn run_op<I: Int<Real = R>, R: Real<Int = I, Truth = I::Truth>>(op: Op, lanes: impl Lanes<I>) {
    match op {
        Op::IntAdd => lanes.map(|[a, b]: [I; 2]| a.wrapping_add(b)),
        Op::IntSubtract => lanes.map(|[a, b]: [I; 2]| a.wrapping_sub(b)),
        Op::IntMultiply => lanes.map(|[a, b]: [I; 2]| a.wrapping_mul(b)),
        Op::IntDivide => lanes.mostly(|[a, b]: [I; 2]| quick_division(a, b, |a, b| (a / b).trunc()), |[a, b]| divide(a, b).0),
        Op::IntRemainder => lanes.mostly(|[a, b]: [I; 2]| quick_division(a, b, |a, b| a - b * (a / b).trunc()), |[a, b]| divide(a, b).1),
        Op::IntFloorDivide => lanes.mostly(|[a, b]: [I; 2]| quick_division(a, b, |a, b| (a / b).floor()), |[a, b]| {
            let (quotient, remainder) = divide(a, b);
            quotient - i64::from(remainder != 0 && (a < 0) != (b < 0))
        }),
        Op::IntNegate => lanes.map(|[a]: [I; 1]| a.wrapping_neg()),
        Op::IntAbs => lanes.map(|[a]: [I; 1]| I::select(a.is(Less, 0), a.wrapping_neg(), a)),
        Op::IntMin => lanes.map(|[a, b]: [I; 2]| I::select(a.is(Less, b), a, b)),
        Op::IntMax => lanes.map(|[a, b]: [I; 2]| I::select(a.is(Greater, b), a, b)),
        Op::IntCompare(relation) => compare::<I, I>(relation, lanes),
        Op::Widen => lanes.mostly(|[a]: [I; 1]| (small_to_real(a), is_small(a)), |[a]: [i64; 1]| a as f64),
        Op::Truncate | Op::ToIndex => lanes.mostly(|[a]: [R; 1]| (small_to_int(a.trunc()), a.abs().is(Less, SMALL as f64)), |[a]: [f64; 1]| a as i64),
        Op::Add => lanes.map(|[a, b]: [R; 2]| Arithmetic::Add.apply(a, b)),
        Op::Subtract => lanes.map(|[a, b]: [R; 2]| Arithmetic::Subtract.apply(a, b)),
        Op::Multiply => lanes.map(|[a, b]: [R; 2]| Arithmetic::Multiply.apply(a, b)),
        Op::Divide => lanes.map(|[a, b]: [R; 2]| a / b),
        Op::FloorDivide => lanes.map(|[a, b]: [R; 2]| (a / b).floor()),
        Op::Remainder => lanes.mostly(#[inline(always)] |[a, b]: [R; 2]| math::quick_remainder(a, b), |[a, b]| libm::fmod(a, b)),
        Op::Negate => lanes.map(|[a]: [R; 1]| -a),
        Op::Compare(relation) => compare::<I, R>(relation, lanes),
        Op::Abs => lanes.map(|[a]: [R; 1]| a.abs()),
        Op::Ceil => lanes.map(|[a]: [R; 1]| a.ceil()),
        Op::Floor => lanes.map(|[a]: [R; 1]| a.floor()),
        // The addend is the real just below one half, so that the sum is never rounded up to the next whole number.
        Op::Round => lanes.map(|[a]: [R; 1]| (a + R::from(0.49999999999999994).copysign(a)).trunc()),
        Op::Sqrt => lanes.map(|[a]: [R; 1]| a.sqrt()),
        Op::Signum => lanes.map(|[a]: [R; 1]| R::select(a.abs().is(Greater, 0.0), R::from(1.0).copysign(a), a)),
        Op::Min => lanes.map(|[a, b]: [R; 2]| R::select(a.is(Less, b) | a.is_nan(), a, b)),
        Op::Max => lanes.map(|[a, b]: [R; 2]| R::select(a.is(Greater, b) | a.is_nan(), a, b)),
        Op::Exp => lanes.map(#[inline(always)] |[a]: [R; 1]| math::exp(a)),
        Op::Log => lanes.map(#[inline(always)] |[a]: [R; 1]| math::log(a)),
        Op::Pow => lanes.mostly(#[inline(always)] |[a, b]: [R; 2]| math::quick_pow(a, b), |[a, b]| math::pow(a, b)),
        Op::Sin => lanes.mostly(#[inline(always)] |[a]: [R; 1]| math::quick_sin(a, 0), |[a]| math::sin(a)),
        Op::Cos => lanes.mostly(#[inline(always)] |[a]: [R; 1]| math::quick_sin(a, 1), |[a]| math::cos(a)),
        Op::Acos => lanes.map(#[inline(always)] |[a]: [R; 1]| math::acos(a)),
        Op::Asin => lanes.map(#[inline(always)] |[a]: [R; 1]| math::asin(a)),
        Op::Atan => lanes.map(#[inline(always)] |[a]: [R; 1]| math::atan(a)),
        Op::Atan2 => lanes.map(#[inline(always)] |[a, b]: [R; 2]| math::atan2(a, b)),
        Op::Cbrt => lanes.each(|[a]| libm::cbrt(a)),
        Op::Cosh => lanes.each(|[a]| libm::cosh(a)),
        Op::Expm1 => lanes.each(|[a]| libm::expm1(a)),
        Op::Hypot => lanes.map(#[inline(always)] |[a, b]: [R; 2]| math::hypot(a, b)),
        Op::Log10 => lanes.map(#[inline(always)] |[a]: [R; 1]| math::log10(a)),
        Op::Log1p => lanes.each(|[a]| libm::log1p(a)),
        Op::Sinh => lanes.each(|[a]| libm::sinh(a)),
        Op::Tan => lanes.mostly(#[inline(always)] |[a]: [R; 1]| math::quick_tan(a), |[a]| math::tan(a)),
    }
}

#[inline(always)]
#[rustfmt::skip]
fn run_sampler<I: Int>(sampler: Sampler, lanes: impl Lanes<I>) {
    use distributions::{beta, binomial, exponential, gamma, poisson};
    match sampler {
        Sampler::Beta => lanes.each(|[a, b, c]: [f64; 3]| beta(a, b, c.to_bits())),
        Sampler::Binomial => lanes.each(|[a, b, c]: [i64; 3]| binomial(a, f64::from_bits(b as u64), c as u64)),
        Sampler::Exponential => lanes.map(#[inline(always)] |[a, _, c]: [I::Real; 3]| exponential(c.to_word()) / a.abs()),
        Sampler::Gamma => lanes.each(|[a, b, c]: [f64; 3]| gamma(a, b, c.to_bits())),
        Sampler::Poisson => lanes.each(|[a, _, c]: [f64; 3]| poisson(a, c.to_bits())),
    }
}

#[inline(always)]
fn run_guard<I: Int<Real = R>, R: Real<Int = I, Truth = I::Truth>>(guard: Guard, lanes: impl Lanes<I>) {
    const LEAST_INT: u64 = i64::MIN as u64;
    const MINUS_ONE: u64 = u64::MAX;
    match guard {
        // A sum overflows if its sign differs from that of both operands.
        Guard::SumOverflows => {
            lanes.test(|[a, b]: [I; 2]| ((a ^ a.wrapping_add(b)) & (b ^ a.wrapping_add(b))).is(Less, 0))
        }
        Guard::DifferenceOverflows => lanes.test(|[a, b]: [I; 2]| ((a ^ b) & (a ^ a.wrapping_sub(b))).is(Less, 0)),
        Guard::ProductOverflows => lanes.test_each(|[a, b]: [i64; 2]| a.checked_mul(b).is_none()),
        Guard::QuotientOverflows => lanes.test(|[a, b]: [I; 2]| a.is(Equal, LEAST_INT) & b.is(Equal, MINUS_ONE)),
        Guard::NegationOverflows => lanes.test(|[a]: [I; 1]| a.is(Equal, LEAST_INT)),
        Guard::DivisorIsZero => lanes.test(|[_, b]: [I; 2]| b.is(Equal, 0)),
        Guard::NoIntHolds => lanes.test(|[a]: [R; 1]| !int_holds(a)),
        Guard::IsNotWhole => lanes.test(|[a]: [R; 1]| a.trunc().is(NotEqual, a)),
        Guard::IsNan => lanes.test(|[a]: [R; 1]| a.is_nan()),
        Guard::IsNotFinite => lanes.test(|[a]: [R; 1]| !a.abs().is(Less, f64::INFINITY)),
        Guard::IsNegative => lanes.test(|[a]: [R; 1]| a.is(Less, 0.0)),
        Guard::IsNotPositive => lanes.test(|[a]: [R; 1]| a.is(LessOrEqual, 0.0)),
        Guard::IsGreater => lanes.test(|[a, b]: [R; 2]| a.is(Greater, b)),
        Guard::IsNegativeInt => lanes.test(|[a]: [I; 1]| a.is(Less, 0)),
        Guard::IsOutside => lanes.test(|[a, b]: [I; 2]| a.is(Less, 0) | a.is(GreaterOrEqual, b)),
    }
}

#[inline(always)]
fn compare<I: Int, T: Word<I> + Number<Truth = I::Truth>>(relation: Relation, lanes: impl Lanes<I>) {
    specialise!(RELATION: Relation in [Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater] = relation => {
        lanes.test(|[a, b]: [T; 2]| a.is(RELATION, b))
    });
}

#[inline(always)]
fn clamp<T: Number>([value, low, high]: [T; 3]) -> T {
    let value = T::select(value.is(Less, low), low, value);
    T::select(value.is(Greater, high), high, value)
}

#[inline(always)]
pub(crate) fn int_holds<R: Real>(real: R) -> R::Truth {
    real.is(GreaterOrEqual, i64::MIN as f64) & real.is(Less, -(i64::MIN as f64))
}

/// AVX2 can neither convert nor divide 64-bit ints. Those of a magnitude below this pass through reals exactly.
const SMALL: u64 = 1 << 51;

#[inline(always)]
fn is_small<I: Int>(int: I) -> I::Truth {
    (int.wrapping_add(SMALL) >> 52).is(Equal, 0)
}

#[inline(always)]
fn small_to_real<I: Int>(int: I) -> I::Real {
    int.wrapping_add(ROUNDER.to_bits()).as_real() - ROUNDER
}

#[inline(always)]
fn small_to_int<R: Real>(whole: R) -> R::Int {
    (whole + ROUNDER).to_word().wrapping_sub(ROUNDER.to_bits())
}

/// With a divisor of 0 the result is not used, so that needs no slow path.
#[inline(always)]
fn quick_division<I: Int>(a: I, b: I, on_reals: impl Fn(I::Real, I::Real) -> I::Real) -> (I, I::Truth) {
    (small_to_int(on_reals(small_to_real(a), small_to_real(b))), is_small(a) & is_small(b))
}

/// The quotient toward zero, and the remainder.
fn divide(a: i64, b: i64) -> (i64, i64) {
    if b == 0 { (0, 0) } else { (a.wrapping_div(b), a.wrapping_rem(b)) }
}
