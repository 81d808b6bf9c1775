//! The trigonometric functions and their inverses. `tan` is within three units in the last place, and the others within two.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_4};

use super::{ROUNDER, polynomial};
use crate::ir::Relation::{Equal, Greater, Less};
use crate::semantics::numbers::{Int, Number, Real};

/// π/2 in three parts. The first two have 33 bits each.
const HALF_PI: [f64; 3] = [1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21];

/// What [`FRAC_PI_4`] lacks of π/4.
const QUARTER_PI_REST: f64 = 3.061616997868383e-17;

/// The sine of an `x` within π/4 of 0.
#[inline(always)]
pub(crate) fn small_sin<R: Real>(x: R) -> R {
    #[rustfmt::skip]
    let tail = x * (x * x) * polynomial(x * x, [
        -0.16666666666666666, 0.008333333333330946, -0.0001984126983675497, 2.755731610068303e-6,
        -2.5051131455427946e-8, 1.591810123027412e-10,
    ]);
    x + tail
}

/// An angle as some quarter turns, and the sine and the cosine of what is left.
struct ReducedAngle<R: Real> {
    /// Its low bits count the quarter turns.
    quadrant: R::Int,
    sine: R,
    cosine: R,
    /// Whether the angle was small enough for the rest to hold.
    is_exact: R::Truth,
}

#[inline(always)]
fn reduce_angle<R: Real>(x: R) -> ReducedAngle<R> {
    let rounded = x * FRAC_2_PI + ROUNDER;
    let quarters = rounded - ROUNDER;
    let r = ((x - quarters * HALF_PI[0]) - quarters * HALF_PI[1]) - quarters * HALF_PI[2];
    let square = r * r;
    #[rustfmt::skip]
    let cosine = R::from(1.0) - square * (R::from(0.5) - square * polynomial(square, [
        0.041666666666666664, -0.0013888888888887395, 2.4801587298763433e-5, -2.7557317270560326e-7,
        2.0876146024689747e-9, -1.1382614868556325e-11,
    ]));
    // The polynomial loses the sign of a zero.
    let sine = small_sin(r).copysign(r);
    ReducedAngle { quadrant: rounded.to_word(), sine, cosine, is_exact: x.abs().is(Less, 1e6) }
}

/// The sine of `x` plus some quarter turns, and whether `x` is small enough for that result to hold.
#[inline(always)]
pub(crate) fn quick_sin<R: Real>(x: R, quarter_turns: u64) -> (R, R::Truth) {
    let ReducedAngle { quadrant, sine, cosine, is_exact } = reduce_angle(x);
    let quadrant = quadrant.wrapping_add(quarter_turns);
    let size = R::select((quadrant & 1).is(Equal, 0), sine, cosine);
    (R::from_word(size.to_word() ^ ((quadrant & 2) << 62)), is_exact)
}

/// The tangent, and whether `x` is small enough for that result to hold.
#[inline(always)]
pub(crate) fn quick_tan<R: Real>(x: R) -> (R, R::Truth) {
    let ReducedAngle { quadrant, sine, cosine, is_exact } = reduce_angle(x);
    let is_even = (quadrant & 1).is(Equal, 0);
    (R::select(is_even, sine, -cosine) / R::select(is_even, cosine, sine), is_exact)
}

/// The sine.
pub fn sin(x: f64) -> f64 {
    match quick_sin(x, 0) {
        (sine, true) => sine,
        (_, false) => libm::sin(x),
    }
}

/// The cosine.
pub fn cos(x: f64) -> f64 {
    match quick_sin(x, 1) {
        (cosine, true) => cosine,
        (_, false) => libm::cos(x),
    }
}

/// The tangent.
pub fn tan(x: f64) -> f64 {
    match quick_tan(x) {
        (tangent, true) => tangent,
        (_, false) => libm::tan(x),
    }
}

/// The angle of the point (`x`, `y`), from −π to π, with the special cases of C.
#[inline(always)]
pub fn atan2<R: Real>(y: R, x: R) -> R {
    // 1. Reflect the point into the first octant. Large sides are halved, so that their sum is finite.
    let is_steep = y.abs().is(Greater, x.abs());
    let short = R::select(is_steep, x.abs(), y.abs());
    let long = R::select(is_steep, y.abs(), x.abs());
    let scale = R::select(long.is(Greater, 1e300), 0.5, 1.0);

    // 2. Measure the angle from the diagonal if that is near, so that its tangent is within ½ of 0.
    let is_near_diagonal = (short + short).is(Greater, long) | short.is(Equal, f64::INFINITY);
    let rise = R::select(is_near_diagonal, (short - long) * scale, short);
    let run = R::select(is_near_diagonal, short * scale + long * scale, long);
    // Two zeros, or two infinities, have no quotient.
    let tangent = R::select(short.is(Equal, long), 0.0, rise / run);

    // 3. Undo the reflections. The angle is some eighths of a turn, plus or minus the arc tangent.
    let eighths = R::select(is_near_diagonal, 1.0, 0.0);
    let reflect = |is_reflected, about: f64, (eighths, tangent): (R, R)| {
        (R::select(is_reflected, R::from(about) - eighths, eighths), R::select(is_reflected, -tangent, tangent))
    };
    let (eighths, tangent) = reflect(x.to_word().is(Less, 0), 4.0, reflect(is_steep, 2.0, (eighths, tangent)));
    let square = tangent * tangent;
    #[rustfmt::skip]
    let tail = tangent * square * polynomial(square, [
        -0.3333333333333333, 0.19999999999999488, -0.14285714285599188, 0.11111111100917376, -0.09090908620322523,
        0.07692294712540285, -0.06666435677235948, 0.05879578429582425, -0.05240099507994713, 0.04628024868570153,
        -0.03806653672057366, 0.025006503566489507, -0.009215792047089858,
    ]);
    (eighths * FRAC_PI_4 + (tangent + (eighths * QUARTER_PI_REST + tail))).copysign(y)
}

/// The arc tangent.
#[inline(always)]
pub fn atan<R: Real>(x: R) -> R {
    atan2(x, R::from(1.0))
}

/// The arc sine.
#[inline(always)]
pub fn asin<R: Real>(x: R) -> R {
    atan2(x, other_leg(x))
}

/// The arc cosine.
#[inline(always)]
pub fn acos<R: Real>(x: R) -> R {
    atan2(other_leg(x), x)
}

/// √(1 − x²), in a form that keeps its digits near ±1.
#[inline(always)]
fn other_leg<R: Real>(x: R) -> R {
    let one = R::from(1.0);
    R::select(x.abs().is(Less, 0.5), one - x * x, (one - x) * (one + x)).sqrt()
}
