//! Floats. Unlike in IEEE 754, NaN equals itself and is greater than every other number.

use std::cmp::Ordering;
use std::fmt;
use std::io::{self, Write};

use dashu_int::IBig;
use staunch_core::number::RealPrinter;

use super::View;
use crate::ast::BinaryOperator;
use crate::runtime::buffer::Buffer;
use crate::runtime::heap::Handle;
use crate::{Result, Value, fail, meter};

/// A float whose exponent does not fit in a word.
pub(crate) struct BigFloat(pub f64);

impl From<f64> for Value {
    #[inline(always)]
    fn from(float: f64) -> Self {
        #[cold]
        fn boxed(float: f64) -> Value {
            Handle::new(BigFloat(float)).into()
        }
        Self::small_float(float).unwrap_or_else(|| boxed(float))
    }
}

impl Value {
    /// The float that it is.
    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        self.as_small_float().or_else(|| self.cast::<BigFloat>().map(|float| float.0))
    }

    /// A float, or the float nearest to an int.
    #[inline]
    pub(crate) fn to_float(&self) -> Result<Option<f64>> {
        match self.view() {
            View::Int(int) => Ok(Some(int as f64)),
            View::Big(int) => match int.to_f64().value() {
                float if float.is_finite() => Ok(Some(float)),
                _ => fail!("int too large to convert to float"),
            },
            _ => Ok(self.as_float()),
        }
    }
}

/// `left operator right`. `None` for a division by zero, or an operator that floats lack.
#[inline(always)]
pub(crate) fn binary(operator: BinaryOperator, left: f64, right: f64) -> Option<f64> {
    Some(match operator {
        BinaryOperator::Add => left + right,
        BinaryOperator::Subtract => left - right,
        BinaryOperator::Multiply => left * right,
        _ if right == 0.0 => return None,
        BinaryOperator::Divide => left / right,
        BinaryOperator::FloorDivide => (left / right).floor(),
        BinaryOperator::Remainder => match left % right {
            remainder if remainder != 0.0 && (left < 0.0) != (right < 0.0) => remainder + right,
            remainder => remainder,
        },
        _ => return None,
    })
}

#[inline(always)]
pub(crate) fn order(left: f64, right: f64) -> Ordering {
    left.partial_cmp(&right).unwrap_or_else(|| left.is_nan().cmp(&right.is_nan()))
}

/// Compares exactly, with no rounding of the int.
pub(crate) fn order_with_int(float: f64, int: &IBig) -> Ordering {
    match whole(float) {
        Some(whole) => whole.cmp(int).then(order(float, float.trunc())),
        None => order(float, 0.0),
    }
}

/// The whole part of a finite float.
fn whole(float: f64) -> Option<IBig> {
    IBig::try_from(float.trunc()).ok()
}

/// The int that is left when the fraction is dropped.
#[inline]
pub(crate) fn truncated(float: f64) -> Result<Value> {
    if float.abs() < 9e18 {
        return Ok((float as i64).into());
    }
    match whole(float) {
        Some(int) => Value::big(int),
        None => fail!("cannot convert float {} to integer", if float.is_nan() { "NaN" } else { "infinity" }),
    }
}

pub(crate) fn parse(text: &str) -> Result<f64> {
    match text.parse::<f64>() {
        Ok(float) if float.is_infinite() && text.contains(|character: char| character.is_ascii_digit()) => {
            fail!("floating-point number too large")
        }
        Ok(float) => Ok(float),
        Err(_) => fail!("invalid float literal: {text}"),
    }
}

/// Appends `float` in the style of `%e`, `%f` or `%g`. The last has the fewest digits that read back, and is `str`'s.
pub(crate) fn write(out: &mut Buffer<u8>, float: f64, style: u8) -> Result<()> {
    let mut printer = RealPrinter::default();
    let text = match style {
        _ if float.is_nan() => "nan",
        _ if float.is_infinite() => ["-inf", "+inf"][usize::from(float > 0.0)],
        b'f' => &format!("{float:.6}"),
        b'e' => return write_scientific(out, format_args!("{float:.6e}")),
        _ if float == 0.0 || (1e-4..1e6).contains(&float.abs()) => printer.with_point(float),
        _ => return write_scientific(out, format_args!("{float:e}")),
    };
    // The digits of a large one come from long division.
    meter::charge(text.len().pow(2) / 32)?;
    out.extend_from_slice(text.as_bytes())
}

/// Gives the exponent a sign, and at least two digits.
fn write_scientific(out: &mut Buffer<u8>, scientific: fmt::Arguments<'_>) -> Result<()> {
    meter::charge(16)?;
    let mut text = io::Cursor::new([0; 32]);
    text.write_fmt(scientific).expect("a float has at most 17 digits");
    let text = &text.get_ref()[..text.position() as usize];
    let (digits, exponent) = text.split_at(text.iter().rposition(|&byte| byte == b'e').map_or(0, |at| at + 1));
    let (sign, exponent) = exponent.strip_prefix(b"-").map_or((b"+0", exponent), |exponent| (b"-0", exponent));
    let sign = &sign[..if exponent.len() < 2 { 2 } else { 1 }];
    [digits, sign, exponent].into_iter().try_for_each(|piece| out.extend_from_slice(piece))
}
