//! The real functions that models use most, written so that they vectorise and give the same bits on every processor.
//!
//! They use `+ - * /`, comparisons and bit operations alone: no fused multiply-add, no table and no branch. The polynomials
//! are Chebyshev fits on the reduced ranges. The functions in this file are within one unit in the last place, so a result
//! that a real can hold exactly is exact.

mod angles;

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use super::numbers::{Int, Real};
use crate::ir::Relation::{Equal, Greater, GreaterOrEqual, Less};
pub use angles::{acos, asin, atan, atan2, cos, sin, tan};
pub(crate) use angles::{quick_sin, quick_tan, small_sin};

/// Adding this rounds a real of magnitude below 2^51 to a whole number, and leaves that number in the low bits.
pub(crate) const ROUNDER: f64 = (3u64 << 51) as f64;

/// ln 2 in two parts. The first has 32 bits, so its product with an exponent is exact.
const LN_2: [f64; 2] = [0.6931471803691238, 1.9082149292705877e-10];

/// Evaluates the even and the odd terms apart, which halves the chain of operations that wait for each other.
#[inline(always)]
fn polynomial<R: Real, const N: usize>(x: R, coefficients: [f64; N]) -> R {
    let square = x * x;
    let mut sums = [R::from(0.0); 2];
    let mut power = N;
    while power > 0 {
        power -= 1;
        sums[power % 2] =
            if power + 2 < N { sums[power % 2] * square + coefficients[power] } else { coefficients[power].into() };
    }
    sums[0] + x * sums[1]
}

/// `x` with all but its first `bits` significant bits cleared. Products of such parts are exact.
#[inline(always)]
fn leading<R: Real>(x: R, bits: u32) -> R {
    R::from_word(x.to_word() & (u64::MAX << (53 - bits)))
}

/// The rounded sum, and what the rounding lost. `large` must be 0, or at least as large as `small`.
#[inline(always)]
fn exact_sum<R: Real>(large: R, small: R) -> (R, R) {
    let sum = large + small;
    (sum, (large - sum) + small)
}

/// e^(x + correction), where the correction is tiny beside 1.
#[inline(always)]
fn corrected_exp<R: Real>(x: R, correction: R) -> R {
    // Beyond these the result is 0 or infinite. A NaN passes.
    let x = R::select(x.is(Greater, 710.0), 710.0, x);
    let x = R::select(x.is(Less, -746.0), -746.0, x);
    let rounded = x * LOG2_E + ROUNDER;
    let twos = rounded - ROUNDER;
    let (r, lost) = exact_sum(x - twos * LN_2[0], correction - twos * LN_2[1]);
    #[rustfmt::skip]
    let tail = r * r * polynomial(r, [
        0.5, 0.1666666666666667, 0.04166666666666667, 0.008333333333326136, 0.0013888888888883748,
        0.00019841269874820627, 2.4801587325547743e-5, 2.7557255400206422e-6, 2.75572736431103e-7,
        2.5105217004720745e-8, 2.0914686968086876e-9,
    ]);
    // The power of two is applied in halves, as it may be too large or too small for one real.
    let exponents = rounded.to_word().wrapping_sub(ROUNDER.to_bits() - 2 * 1023);
    let half = exponents >> 1;
    ((r + (tail + lost)) + 1.0) * R::from_word(half << 52) * R::from_word(exponents.wrapping_sub(half) << 52)
}

/// e to the power `x`.
#[inline(always)]
pub fn exp<R: Real>(x: R) -> R {
    corrected_exp(x, R::from(-0.0))
}

/// For a positive `x` that is finite and not subnormal: `k` and `m` with x = 2^k·m and √½ ≤ m < √2.
#[inline(always)]
fn decompose_normal<R: Real>(x: R) -> (R, R) {
    let shifted = x.to_word().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let twos = R::from_word((shifted >> 52).wrapping_add(ROUNDER.to_bits())) - (ROUNDER + 1023.0);
    (twos, R::from_word((shifted & (u64::MAX >> 12)).wrapping_add(FRAC_1_SQRT_2.to_bits())))
}

/// The same for a subnormal `x` too.
#[inline(always)]
fn decompose<R: Real>(x: R) -> (R, R) {
    let is_subnormal = x.is(Less, f64::MIN_POSITIVE);
    let (twos, mantissa) = decompose_normal(R::select(is_subnormal, x * (1u64 << 54) as f64, x));
    (R::select(is_subnormal, twos - 54.0, twos), mantissa)
}

/// A logarithm, half computed: that of 2^`twos`·(1 + s)/(1 − s).
///
/// Each operation of a logarithm waits for the one before. A loop over many runs faster as two loops, one for each half.
#[derive(Clone, Copy)]
pub(crate) struct ReducedLog<R> {
    pub twos: R,
    pub s: R,
}

impl<R: Real> ReducedLog<R> {
    /// For 2^`twos`·(1 + `f`).
    #[inline(always)]
    fn new(twos: R, f: R) -> Self {
        Self { twos, s: f / (f + 2.0) }
    }

    /// For a positive `x` that is finite and not subnormal.
    #[inline(always)]
    pub fn of_normal(x: R) -> Self {
        let (twos, mantissa) = decompose_normal(x);
        Self::new(twos, mantissa - 1.0)
    }

    /// log((1 + s)/(1 − s)) = 2·atanh(s) = 2s + s·tail.
    #[inline(always)]
    fn tail(self) -> R {
        let square = self.s * self.s;
        #[rustfmt::skip]
        let series = polynomial(square, [
            0.666666666666667, 0.39999999999899444, 0.2857142862600327, 0.22222211130259878, 0.18182889455674947,
            0.15331710618210773, 0.14616585424888623,
        ]);
        square * series
    }

    /// Minus the logarithm, within a few units in the last place. That is plenty for a random draw.
    #[inline(always)]
    pub fn finish_negated(self) -> R {
        (self.twos * -std::f64::consts::LN_2 - self.s * 2.0) - self.s * self.tail()
    }
}

#[inline(always)]
fn log_of_parts<R: Real>(twos: R, mantissa: R) -> R {
    // 2s = f − f²/2 + s·f²/2. That form is the more exact, since f has no rounding error.
    let f = mantissa - 1.0;
    let reduced = ReducedLog::new(twos, f);
    let half_square = f * 0.5 * f;
    twos * LN_2[0] + (f - (half_square - (reduced.s * (half_square + reduced.tail()) + twos * LN_2[1])))
}

/// The logarithm of a positive `x` that is finite and not subnormal.
#[inline(always)]
pub(crate) fn log_of_normal<R: Real>(x: R) -> R {
    let (twos, mantissa) = decompose_normal(x);
    log_of_parts(twos, mantissa)
}

/// The natural logarithm.
#[inline(always)]
pub fn log<R: Real>(x: R) -> R {
    let (twos, mantissa) = decompose(x);
    with_special_cases_of_log(x, log_of_parts(twos, mantissa))
}

/// The logarithm to base 10.
#[inline(always)]
pub fn log10<R: Real>(x: R) -> R {
    /// log₁₀ e in two parts. The first has 26 bits.
    const LOG10_E: [f64; 2] = [0.4342944771051407, 4.798111141615973e-9];

    let (log, log_rest) = extended_log(x);
    let head = leading(log, 26);
    let rest = ((log - head) + log_rest) * LOG10_E[0] + log * LOG10_E[1];
    with_special_cases_of_log(x, head * LOG10_E[0] + rest)
}

/// A logarithm of `x`, given what it is if `x` is positive and `finite`.
#[inline(always)]
fn with_special_cases_of_log<R: Real>(x: R, finite: R) -> R {
    let positive = R::select(x.is(Less, f64::INFINITY), finite, x);
    let other = R::select(x.is(Equal, 0.0), f64::NEG_INFINITY, f64::NAN);
    R::select(x.is(Greater, 0.0), positive, other)
}

/// The logarithm of a positive finite `x` as a sum of two reals, good to about 64 bits.
#[inline(always)]
fn extended_log<R: Real>(x: R) -> (R, R) {
    const TWO_THIRDS: [f64; 2] = [0.6666666567325592, 9.934107462565104e-9];

    // log m = 2s + ⅔s³ + s⁵·P(s²), with s = (m−1)/(m+1). The head of s has 17 bits, so its cube is exact.
    let (twos, mantissa) = decompose(x);
    let above = mantissa + 1.0;
    let below = mantissa - 1.0;
    let inverse = R::from(1.0) / above;
    let head = leading(below * inverse, 17);
    let above_head = leading(above, 26);
    let rest = ((below - head * above_head) - head * (mantissa - (above_head - 1.0))) * inverse;
    let s = head + rest;
    let square = s * s;

    let head_cube = head * head * head;
    let cube = leading(head_cube, 26);
    let cube_rest = (head_cube - cube) + rest * (square + head * (s + head));
    #[rustfmt::skip]
    let tail = (cube + cube_rest) * square * polynomial(square, [
        0.4, 0.28571428571429364, 0.22222222221655885, 0.18181818335392802, 0.1538459496251843, 0.1333480469384731,
        0.11706236339491206, 0.11723178623876518,
    ]);

    let (sum, first_lost) = exact_sum(twos * LN_2[0], head * 2.0);
    let (sum, second_lost) = exact_sum(sum, cube * TWO_THIRDS[0]);
    let small = (first_lost + second_lost) + twos * LN_2[1] + cube * TWO_THIRDS[1] + cube_rest * (2.0 / 3.0);
    exact_sum(sum, small + rest * 2.0 + tail)
}

/// `pow`, and whether the arguments are ordinary enough for that result to hold.
#[inline(always)]
pub(crate) fn quick_pow<R: Real>(x: R, y: R) -> (R, R::Truth) {
    let (log, log_rest) = extended_log(x.abs());
    let log_head = leading(log, 26);
    let y_head = leading(y, 26);
    let (product, lost) = exact_sum(y_head * log_head, (y - y_head) * log_head + y * ((log - log_head) + log_rest));
    let of_zero = R::select(y.is(Greater, 0.0), -1000.0, y * f64::MIN);
    let product = R::select(x.is(Equal, 0.0), of_zero, product);
    let size = corrected_exp(product, R::select(product.abs().is(Less, 750.0), lost, 0.0));

    let rounded = y + ROUNDER;
    let signed = R::from_word(size.to_word() | (x.to_word() & (rounded.to_word() << 63)));
    let fractional = R::select(x.is(Less, 0.0), f64::NAN, size);
    let power = R::select((rounded - ROUNDER).is(Equal, y), signed, fractional);
    let is_ordinary =
        x.abs().is(Less, f64::INFINITY) & y.abs().is(Less, 1e15) & (y.abs().is(Greater, 1e-290) | y.is(Equal, 0.0));
    // Squares are the commonest powers. Defined so, a constant 2 can be compiled to a product.
    (R::select(y.is(Equal, 2.0), x * x, power), is_ordinary)
}

/// `x` to the power `y`, with the special cases of C.
pub fn pow(x: f64, y: f64) -> f64 {
    match quick_pow(x, y) {
        (power, true) => power,
        (_, false) => libm::pow(x, y),
    }
}

/// The length of the vector (`x`, `y`).
#[inline(always)]
pub fn hypot<R: Real>(x: R, y: R) -> R {
    const TWO_TO_THE_600: f64 = f64::from_bits((1023 + 600) << 52);

    // Scaling by a power of two is exact, and keeps the squares from overflowing or vanishing.
    let size = x.abs() + y.abs();
    let choose = |if_large: f64, if_tiny: f64| {
        R::select(size.is(Greater, 1e130), if_large, R::select(size.is(Less, 1e-130), if_tiny, 1.0))
    };
    let scale = choose(1.0 / TWO_TO_THE_600, TWO_TO_THE_600);
    let length = ((x * scale) * (x * scale) + (y * scale) * (y * scale)).sqrt();
    // An infinite side makes the length infinite even if the other is a NaN.
    let is_infinite = x.abs().is(Equal, f64::INFINITY) | y.abs().is(Equal, f64::INFINITY);
    R::select(is_infinite, f64::INFINITY, length * choose(TWO_TO_THE_600, 1.0 / TWO_TO_THE_600))
}

/// `a % b`, and whether that is exact, which it is unless the quotient is large or was rounded up.
#[inline(always)]
pub fn quick_remainder<R: Real>(a: R, b: R) -> (R, R::Truth) {
    let dividend = a.abs();
    let divisor = b.abs();
    let quotient = (dividend / divisor).trunc();
    // Each part of the divisor has so few bits that its product with the quotient is exact, and so is each difference.
    let upper = leading(divisor, 26);
    let remainder = (dividend - quotient * upper) - quotient * (divisor - upper);
    let is_exact =
        quotient.is(Less, (1 << 26) as f64) & remainder.is(GreaterOrEqual, 0.0) & remainder.is(Less, divisor);
    (remainder.copysign(a), is_exact)
}
