//! The operators and the built-in functions.

use staunch_stark::Value;
use staunch_stark::eval::{EvalErrorKind as Kind, math};
use staunch_stark::ir::Op;

/// An operation with one operand ignores `right`.
pub fn operate(op: Op, left: Value, right: Value) -> Result<Value, Kind> {
    let wide = |value| if let Value::Int(int) = value { i128::from(int) } else { value.to_real() as i128 };
    let (a, b) = (wide(left), wide(right));
    let int = match op {
        Op::IntDivide | Op::IntFloorDivide | Op::IntRemainder if b == 0 => return Err(Kind::DivisionByZero),
        Op::IntAdd => a + b,
        Op::IntSubtract => a - b,
        Op::IntMultiply => a * b,
        Op::IntDivide => a / b,
        Op::IntFloorDivide => (a * b.signum()).div_euclid(b.abs()),
        Op::IntRemainder => a % b,
        Op::IntNegate => -a,
        Op::IntAbs => a.abs(),
        Op::IntMin => a.min(b),
        Op::IntMax => a.max(b),
        Op::IntCompare(relation) => return Ok(Value::Bool(relation.holds(a, b))),
        Op::Compare(relation) => return Ok(Value::Bool(relation.holds(left.to_real(), right.to_real()))),
        Op::ToIndex if left.to_real().floor() != left.to_real() => return Err(Kind::IndexNotWhole),
        Op::Truncate | Op::ToIndex if left.to_real().is_nan() || i64::try_from(a).is_err() => {
            return Err(Kind::NoIntHolds);
        }
        Op::Truncate | Op::ToIndex => a,
        _ => return Ok(Value::Real(operate_on_reals(op, left.to_real(), right.to_real()))),
    };
    int.try_into().map(Value::Int).map_err(|_| Kind::IntOverflow)
}

fn operate_on_reals(op: Op, a: f64, b: f64) -> f64 {
    match op {
        Op::Widen => a,
        Op::Add => a + b,
        Op::Subtract => a - b,
        Op::Multiply => a * b,
        Op::Divide => a / b,
        Op::FloorDivide => (a / b).floor(),
        Op::Remainder => a % b,
        Op::Negate => -a,
        Op::Min | Op::Max if a.is_nan() || b.is_nan() => f64::NAN,
        Op::Min if a < b => a,
        Op::Max if a > b => a,
        Op::Min | Op::Max => b,
        Op::Signum if a == 0.0 => a,
        Op::Signum => a.signum(),
        Op::Abs => a.abs(),
        Op::Ceil => a.ceil(),
        Op::Floor => a.floor(),
        Op::Round => a.round(),
        Op::Sqrt => a.sqrt(),
        Op::Exp => math::exp(a),
        Op::Log => math::log(a),
        Op::Pow => math::pow(a, b),
        Op::Sin => math::sin(a),
        Op::Cos => math::cos(a),
        Op::Acos => math::acos(a),
        Op::Asin => math::asin(a),
        Op::Atan => math::atan(a),
        Op::Atan2 => math::atan2(a, b),
        Op::Cbrt => libm::cbrt(a),
        Op::Cosh => libm::cosh(a),
        Op::Expm1 => libm::expm1(a),
        Op::Hypot => math::hypot(a, b),
        Op::Log10 => math::log10(a),
        Op::Log1p => libm::log1p(a),
        Op::Sinh => libm::sinh(a),
        Op::Tan => math::tan(a),
        _ => panic!("{op:?} is not an operation on reals"),
    }
}
