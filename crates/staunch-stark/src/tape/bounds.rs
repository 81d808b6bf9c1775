//! What is known of a value before the run: interval arithmetic that proves guards and clamps needless.
//!
//! With its guards gone, code that no result reads can be dropped whole. Bounds hold for the samples that have not
//! failed, and may assume that an operation's guards passed. Rounding is monotone, so the ends of a real interval are
//! computed with the operation itself.

use crate::Value;
use crate::ir::Op;
use crate::semantics::kernel::{Guard, Kernel, Sampler, int_holds};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Bounds {
    /// Wider than an int, so that an overflow shows.
    Int(i128, i128),
    Real {
        low: f64,
        high: f64,
        may_be_nan: bool,
    },
    Mask,
}

use Bounds::{Int, Mask, Real};

const INFINITY: f64 = f64::INFINITY;

impl Bounds {
    pub const ANY_INT: Self = Int(i64::MIN as i128, i64::MAX as i128);
    pub const ANY_REAL: Self = Real { low: -INFINITY, high: INFINITY, may_be_nan: true };

    pub fn between(low: f64, high: f64) -> Self {
        Real { low, high, may_be_nan: false }
    }

    pub fn of_constant(value: Value) -> Self {
        match value {
            Value::Real(real) if real.is_nan() => Self::ANY_REAL,
            Value::Real(real) => Self::between(real, real),
            Value::Bool(_) => Mask,
            _ => Int((value.to_bits() as i64).into(), (value.to_bits() as i64).into()),
        }
    }

    /// Any value of the same type.
    pub fn widest(self) -> Self {
        match self {
            Int(..) => Self::ANY_INT,
            Real { .. } => Self::ANY_REAL,
            Mask => Mask,
        }
    }

    pub fn union(self, other: Self) -> Self {
        match (self, other) {
            (Int(a, b), Int(c, d)) => Int(a.min(c), b.max(d)),
            (Real { low: a, high: b, may_be_nan: m }, Real { low: c, high: d, may_be_nan: n }) => {
                Real { low: a.min(c), high: b.max(d), may_be_nan: m || n }
            }
            _ => self.widest(),
        }
    }

    /// Whether every value but a NaN is within `other`.
    pub fn is_within(self, other: Self) -> bool {
        match (self, other) {
            (Int(a, b), Int(c, d)) => c <= a && b <= d,
            (Real { low: a, high: b, .. }, Real { low: c, high: d, .. }) => c <= a && b <= d,
            _ => true,
        }
    }

    /// The least real and the greatest.
    pub fn ends(self) -> (f64, f64) {
        let (low, high, _) = self.reals();
        (low, high)
    }

    fn ints(self) -> (i128, i128) {
        if let Int(low, high) = self { (low, high) } else { (i64::MIN.into(), i64::MAX.into()) }
    }

    fn reals(self) -> (f64, f64, bool) {
        if let Real { low, high, may_be_nan } = self { (low, high, may_be_nan) } else { (-INFINITY, INFINITY, true) }
    }

    fn holds_zero(self) -> bool {
        match self {
            Int(low, high) => low <= 0 && 0 <= high,
            _ => self.reals().0 <= 0.0 && 0.0 <= self.reals().1,
        }
    }

    fn holds_infinity(self) -> bool {
        self.reals().0 == -INFINITY || self.reals().1 == INFINITY
    }

    fn or_nan(self, also: bool) -> Self {
        let (low, high, may_be_nan) = self.reals();
        Real { low, high, may_be_nan: may_be_nan || also }
    }

    /// The result of `kernel`.
    pub fn of(kernel: Kernel, [a, b, c]: [Self; 3]) -> Self {
        match kernel {
            Kernel::Op(op) => match of_op(op, a, b) {
                Int(low, high) => {
                    Int(low.clamp(i64::MIN.into(), i64::MAX.into()), high.clamp(i64::MIN.into(), i64::MAX.into()))
                }
                bounds => bounds,
            },
            Kernel::Guard(_) => Mask,
            Kernel::Clamp => of_op(Op::Min, of_op(Op::Max, a, b), c),
            Kernel::IntClamp => of_op(Op::IntMin, of_op(Op::IntMax, a, b), c),
            Kernel::Uniform => of_op(Op::Add, a, of_op(Op::Multiply, b, Self::between(0.0, 1.0))),
            Kernel::Gaussian => of_op(Op::Add, a, of_op(Op::Multiply, b, Self::between(-7.5, 7.5))),
            Kernel::Sample(Sampler::Beta) => Self::between(0.0, 1.0),
            Kernel::Sample(Sampler::Binomial) => Int(0, a.ints().1.max(0)),
            Kernel::Sample(Sampler::Exponential | Sampler::Gamma) => Self::between(0.0, INFINITY),
            Kernel::Sample(Sampler::Poisson) => Int(0, i64::MAX.into()),
            Kernel::Fused(..) => Self::ANY_REAL,
        }
    }
}

/// Whether `guard` can hold.
pub(super) fn may_fail(guard: Guard, a: Bounds, b: Bounds) -> bool {
    let overflows = |op| !of_op(op, a, b).is_within(Bounds::ANY_INT);
    let (low, high, may_be_nan) = a.reals();
    match guard {
        Guard::SumOverflows => overflows(Op::IntAdd),
        Guard::DifferenceOverflows => overflows(Op::IntSubtract),
        Guard::ProductOverflows => overflows(Op::IntMultiply),
        Guard::NegationOverflows => overflows(Op::IntNegate),
        Guard::QuotientOverflows => overflows(Op::IntNegate) && Int(-1, -1).is_within(b),
        Guard::DivisorIsZero => b.holds_zero(),
        Guard::NoIntHolds => may_be_nan || !int_holds(low) || !int_holds(high),
        Guard::IsNotWhole => true,
        Guard::IsNan => may_be_nan,
        Guard::IsNotFinite => may_be_nan || a.holds_infinity(),
        Guard::IsNegative => low < 0.0,
        Guard::IsNotPositive => low <= 0.0,
        Guard::IsGreater => high > b.reals().0,
        Guard::IsNegativeInt => a.ints().0 < 0,
        Guard::IsOutside => !a.is_within(Int(0, b.ints().0 - 1)),
    }
}

/// Whether the quick form of `kernel` vouches for its result on all operands within `a` and `b`.
///
/// Those that are listed here hold within an interval, so its ends decide. An exponent must not be tiny either.
pub(super) fn has_no_special_case(kernel: Kernel, a: Bounds, b: Bounds) -> bool {
    let ends = |bounds| match bounds {
        Int(low, high) => [low as u64, high as u64],
        Real { may_be_nan: true, .. } => [f64::NAN.to_bits(); 2],
        Real { low, high, .. } => [low.to_bits(), high.to_bits()],
        Mask => [0; 2],
    };
    match kernel {
        Kernel::Op(Op::Pow) if b.holds_zero() => false,
        Kernel::Op(Op::Pow | Op::Sin | Op::Cos | Op::Tan | Op::Widen | Op::Truncate | Op::ToIndex)
        | Kernel::Op(Op::IntDivide | Op::IntFloorDivide | Op::IntRemainder) => {
            ends(a).into_iter().all(|a| ends(b).into_iter().all(|b| !kernel.is_special_case([a, b, 0])))
        }
        _ => false,
    }
}

fn of_op(op: Op, a: Bounds, b: Bounds) -> Bounds {
    let (low, high) = a.ints();
    let (b_low, b_high) = b.ints();
    let magnitude = low.abs().max(high.abs());
    match op {
        Op::IntAdd => Int(low + b_low, high + b_high),
        Op::IntSubtract => Int(low - b_high, high - b_low),
        Op::IntMultiply => {
            let corners = [low * b_low, low * b_high, high * b_low, high * b_high];
            corners.into_iter().fold(Int(corners[0], corners[0]), |bounds, corner| bounds.union(Int(corner, corner)))
        }
        Op::IntDivide | Op::IntFloorDivide if low >= 0 && b_low >= 0 => Int(0, high),
        Op::IntDivide | Op::IntFloorDivide => Int(-magnitude, magnitude),
        Op::IntRemainder => {
            let largest = (b_low.abs().max(b_high.abs()) - 1).max(0);
            Int(low.clamp(-largest, 0), high.clamp(0, largest))
        }
        Op::IntNegate => Int(-high, -low),
        Op::IntAbs => Int(0, magnitude),
        Op::IntMin => Int(low.min(b_low), high.min(b_high)),
        Op::IntMax => Int(low.max(b_low), high.max(b_high)),
        Op::Widen => Bounds::between(low as f64, high as f64),
        Op::Truncate | Op::ToIndex => Int((a.reals().0 as i64).into(), (a.reals().1 as i64).into()),
        Op::IntCompare(_) | Op::Compare(_) => Mask,
        _ => of_real_op(op, a, b),
    }
}

fn of_real_op(op: Op, a: Bounds, b: Bounds) -> Bounds {
    let (low, high, a_may_be_nan) = a.reals();
    let (b_low, b_high, b_may_be_nan) = b.reals();
    // For an operation that is monotone in each operand. A NaN at a corner is ∞ − ∞ or the like.
    let corners = || {
        let at = |a: f64, b: f64| Value::Real(f64::from_bits(Kernel::Op(op).evaluate([a.to_bits(), b.to_bits(), 0])));
        let corners = [at(low, b_low), at(low, b_high), at(high, b_low), at(high, b_high)].map(Bounds::of_constant);
        corners.into_iter().fold(corners[0], Bounds::union)
    };
    let bounds = match op {
        Op::Add | Op::Subtract | Op::Min | Op::Max | Op::Negate | Op::Floor | Op::Ceil | Op::Round | Op::Signum => {
            corners()
        }
        Op::Multiply => corners().or_nan(a.holds_zero() && b.holds_infinity() || a.holds_infinity() && b.holds_zero()),
        Op::Divide | Op::FloorDivide if !b.holds_zero() => corners(),
        Op::Abs => Bounds::between(0.0, low.abs().max(high.abs())),
        Op::Sqrt if low >= 0.0 => corners(),
        // These are not monotone to the last bit, so their ends get some room.
        Op::Exp => Bounds::between(0.0, 2.0 * libm::exp(high) + f64::MIN_POSITIVE),
        Op::Log if low > 0.0 && high < INFINITY => Bounds::between(libm::log(low) - 1.0, libm::log(high) + 1.0),
        Op::Sin | Op::Cos => Bounds::between(-2.0, 2.0).or_nan(a.holds_infinity()),
        _ => Bounds::ANY_REAL,
    };
    bounds.or_nan(a_may_be_nan || op.arity() == 2 && b_may_be_nan)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;
    use crate::semantics::kernel::guards;

    /// Every interval between two of `points`, with every point in it.
    fn intervals(points: &[Value]) -> Vec<(Bounds, &[Value])> {
        let ends = (0..points.len()).flat_map(|low| (low..points.len()).map(move |high| (low, high)));
        let bounds = |index: usize| Bounds::of_constant(points[index]);
        ends.map(|(low, high)| (bounds(low).union(bounds(high)), &points[low..=high])).collect()
    }

    fn assert_sound(op: Op, points: &[Value]) {
        let intervals = intervals(points);
        let seconds = if op.arity() == 2 { &intervals[..] } else { &intervals[..1] };
        for ((a, xs), (b, ys)) in intervals.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
            let claimed = Bounds::of(Kernel::Op(op), [*a, *b, Mask]);
            for (x, y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
                let operands = [x.to_bits(), y.to_bits(), 0];
                if let Some(&(guard, _)) =
                    guards(op).iter().find(|guard| Kernel::Guard(guard.0).evaluate(operands) != 0)
                {
                    assert!(may_fail(guard, *a, *b), "{guard:?} of {x:?}, {y:?} in {a:?}, {b:?}");
                    continue;
                }
                let ty = if matches!(claimed, Int(..)) { Type::Int } else { Type::Real };
                let holds = match Value::from_bits(ty, Kernel::Op(op).evaluate(operands)) {
                    Value::Real(real) if real.is_nan() => claimed.reals().2,
                    value => Bounds::of_constant(value).is_within(claimed),
                };
                assert!(holds, "{op:?} of {x:?}, {y:?} in {a:?}, {b:?} is outside {claimed:?}");
            }
        }
    }

    #[test]
    fn every_result_is_within_its_bounds() {
        use Op::*;
        let ints = [i64::MIN, i64::MIN + 1, -(1 << 32), -7, -1, 0, 1, 2, 1 << 32, i64::MAX].map(Value::Int);
        for op in [
            IntAdd,
            IntSubtract,
            IntMultiply,
            IntDivide,
            IntFloorDivide,
            IntRemainder,
            IntNegate,
            IntAbs,
            IntMin,
            IntMax,
            Widen,
        ] {
            assert_sound(op, &ints);
        }
        let reals = [-INFINITY, -1e308, -2.5, -5e-324, -0.0, 0.0, 1e-300, 1.0, 709.7, 1e19, INFINITY].map(Value::Real);
        for op in [
            Add,
            Subtract,
            Multiply,
            Divide,
            FloorDivide,
            Min,
            Max,
            Negate,
            Floor,
            Ceil,
            Round,
            Signum,
            Abs,
            Sqrt,
            Exp,
            Log,
            Sin,
            Cos,
            Truncate,
            ToIndex,
        ] {
            assert_sound(op, &reals);
        }
    }
}
