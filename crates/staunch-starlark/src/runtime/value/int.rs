//! Ints of any size.

use std::borrow::Cow;

use dashu_int::IBig;
use dashu_int::ops::{BitTest, DivRem};

use super::View;
use crate::ast::BinaryOperator;
use crate::limits::MAX_INT_BITS;
use crate::runtime::buffer::Buffer;
use crate::runtime::heap::Handle;
use crate::{DiagnosticKind, Failure, Result, Value, fail, meter};

/// The largest count of one `<<`. It is starlark-go's, whose tests require it. A script can shift again for more.
const LONGEST_SHIFT: usize = 511;

/// An int that does not fit in a word.
pub(crate) struct BigInt(IBig);

impl BigInt {
    pub fn get(&self) -> &IBig {
        &self.0
    }

    pub fn size(&self) -> usize {
        words(&self.0) * 8
    }

    #[inline(never)]
    fn boxed(int: IBig) -> Value {
        Handle::new(Self(int)).into()
    }
}

fn words(int: &IBig) -> usize {
    size_of_val(int.as_sign_words().1).div_ceil(8)
}

impl From<i64> for Value {
    #[inline(always)]
    fn from(int: i64) -> Self {
        Self::small_int(int).unwrap_or_else(|| BigInt::boxed(int.into()))
    }
}

macro_rules! from_other_ints {
    ($($int:ty),*) => {$(
        impl From<$int> for Value {
            #[inline(always)]
            fn from(int: $int) -> Self {
                int.try_into().ok().and_then(Self::small_int).unwrap_or_else(|| BigInt::boxed(int.into()))
            }
        }
    )*};
}

from_other_ints!(u8, i32, u32, u64, usize, i128, u128);

impl Value {
    /// The int that it is, if that fits.
    #[inline]
    pub fn as_int(&self) -> Option<i64> {
        self.as_small_int().or_else(|| self.cast::<BigInt>()?.get().try_into().ok())
    }

    #[inline]
    pub(crate) fn as_big(&self) -> Option<Cow<'_, IBig>> {
        let big = self.cast::<BigInt>().map(|big| Cow::Borrowed(big.get()));
        big.or_else(|| self.as_small_int().map(|int| Cow::Owned(int.into())))
    }

    #[inline]
    pub(crate) fn big(int: IBig) -> Result<Self> {
        if let Some(small) = i64::try_from(&int).ok().and_then(Self::small_int) {
            return Ok(small);
        }
        check_size(int.bit_len())?;
        meter::afford(words(&int) * 8)?;
        Ok(BigInt::boxed(int))
    }

    /// The int, clamped to `±i64::MAX`. That is exact enough for a position in a sequence.
    #[inline]
    pub(crate) fn as_saturated_int(&self) -> Option<i64> {
        const FAR: i64 = i64::MAX;
        self.as_int().or_else(|| self.cast::<BigInt>().map(|big| if *big.get() < IBig::ZERO { -FAR } else { FAR }))
    }
}

fn check_size(bits: usize) -> Result<()> {
    if bits > MAX_INT_BITS {
        let message = format_args!("int too large: it would have more than {MAX_INT_BITS} bits");
        return Err(Failure::of_kind(DiagnosticKind::Memory, message));
    }
    Ok(())
}

/// Charges for a multiplication, a division or a change of base.
fn charge_product(left_words: usize, right_words: usize) -> Result<()> {
    let less = left_words.min(right_words);
    let more = left_words.max(right_words);
    meter::charge(more * less.min(1024) / 4)
}

/// `left operator right` for two small ints, each given as twice the int plus 1. `None` if the result is no small int, or
/// is a fault.
#[inline(always)]
pub(crate) fn quick(operator: BinaryOperator, left: i64, right: i64) -> Option<Value> {
    let (doubled_left, whole_right) = (left.wrapping_sub(1), right >> 1);
    // Its lowest bit is ignored.
    let doubled = match operator {
        BinaryOperator::Add => doubled_left.checked_add(right)?,
        BinaryOperator::Subtract => left.checked_sub(right)?,
        BinaryOperator::Multiply => doubled_left.checked_mul(whole_right)?,
        BinaryOperator::FloorDivide if whole_right > 0 => (left >> 1).div_euclid(whole_right) * 2,
        BinaryOperator::Remainder if whole_right > 0 => (left >> 1).rem_euclid(whole_right) * 2,
        BinaryOperator::BitAnd => left & right,
        BinaryOperator::BitOr => left | right,
        BinaryOperator::BitXor => left ^ right,
        BinaryOperator::ShiftLeft if (0..63).contains(&whole_right) => doubled_left.checked_mul(1 << whole_right)?,
        BinaryOperator::ShiftRight if (0..63).contains(&whole_right) => left >> whole_right,
        _ => return None,
    };
    Some(Value::from_doubled_int(doubled))
}

/// `left operator right` for any two ints. `None` if the operator gives no int.
pub(crate) fn binary(operator: BinaryOperator, left: &IBig, right: &IBig) -> Result<Option<Value>> {
    let left_words = words(left);
    let right_words = words(right);
    let result = match operator {
        BinaryOperator::Multiply => {
            check_size((left.bit_len() + right.bit_len()).saturating_sub(1))?;
            charge_product(left_words, right_words)?;
            left * right
        }
        BinaryOperator::FloorDivide if right.is_zero() => fail!("floored division by zero"),
        BinaryOperator::Remainder if right.is_zero() => fail!("integer modulo by zero"),
        BinaryOperator::FloorDivide => {
            charge_product((left_words + 2).saturating_sub(right_words), right_words)?;
            let (quotient, remainder) = left.div_rem(right);
            if remainder.is_zero() || left.sign() == right.sign() { quotient } else { quotient - 1 }
        }
        BinaryOperator::Remainder => {
            charge_product((left_words + 2).saturating_sub(right_words), right_words)?;
            let remainder = left % right;
            if remainder.is_zero() || left.sign() == right.sign() { remainder } else { remainder + right }
        }
        BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight if *right < IBig::ZERO => {
            fail!("negative shift count: {}", Value::big(right.clone())?.brief())
        }
        BinaryOperator::ShiftLeft => match usize::try_from(right) {
            Ok(count @ ..=LONGEST_SHIFT) => left << count,
            _ => fail!("shift count too large: {} (at most {LONGEST_SHIFT})", Value::big(right.clone())?.brief()),
        },
        BinaryOperator::ShiftRight => left >> usize::try_from(right).unwrap_or(usize::MAX).min(MAX_INT_BITS + 1),
        BinaryOperator::Add => left + right,
        BinaryOperator::Subtract => left - right,
        BinaryOperator::BitAnd => left & right,
        BinaryOperator::BitOr => left | right,
        BinaryOperator::BitXor => left ^ right,
        _ => return Ok(None),
    };
    meter::charge(left_words.max(right_words) / 2)?;
    Value::big(result).map(Some)
}

/// The int that `digits` spell, with no sign or prefix.
pub(crate) fn parse(digits: &[u8], radix: u32, is_negative: bool) -> Result<Option<Value>> {
    meter::charge_bytes(digits.len())?;
    // Twelve digits of any radix up to 36 fit in 63 bits.
    if (1..=12).contains(&digits.len()) {
        let add_digit = |int, &digit| Some(int * i64::from(radix) + i64::from(char::from(digit).to_digit(radix)?));
        return Ok(digits
            .iter()
            .try_fold(0i64, add_digit)
            .map(|int| Value::from(if is_negative { -int } else { int })));
    }
    let is_valid = !digits.is_empty() && digits.iter().all(|&digit| char::from(digit).is_digit(radix));
    let Some(digits) = str::from_utf8(digits).ok().filter(|_| is_valid) else { return Ok(None) };
    if let Ok(int) = i64::from_str_radix(digits, radix) {
        return Ok(Some(Value::from(if is_negative { -int } else { int })));
    }
    let least_bits = (digits.trim_start_matches('0').len() - 1) * radix.ilog2() as usize;
    check_size(least_bits)?;
    charge_product(least_bits / 64, least_bits / 64)?;
    IBig::from_str_radix(digits, radix).ok().map(|int| Value::big(if is_negative { -int } else { int })).transpose()
}

#[inline(always)]
pub(crate) fn write_decimal(out: &mut Buffer<u8>, int: i64) -> Result<()> {
    #[inline(never)]
    fn write_long(out: &mut Buffer<u8>, int: i64) -> Result<()> {
        out.extend_from_slice(itoa::Buffer::new().format(int).as_bytes())
    }
    match Value::short_decimal(int).and_then(|digits| digits.as_packed_string()) {
        Some((word, length)) => out.extend_from_word(word, length),
        None => write_long(out, int),
    }
}

/// Appends the digits of an int, in lower case.
#[inline]
pub(crate) fn write(out: &mut Buffer<u8>, int: &Value, radix: u8) -> Result<()> {
    if let (View::Int(int), 10) = (int.view(), radix) {
        return write_decimal(out, int);
    }
    let int = int.as_big().unwrap_or_default();
    charge_product(words(&int), words(&int))?;
    out.extend_from_slice(int.in_radix(radix).to_string().as_bytes())
}
