//! The layout of a value. The low bits of the word say what the rest is:
//!
//! ```text
//!        1  an int of 63 bits
//!       10  a float, rotated so that two bits of its exponent are the tag
//!      000  a pointer to an object
//!     1100  a pointer to a static builtin
//! nnn00100  a string of n bytes, at most 7, in the other bytes of the word
//!    10100  None, a bool, or the mark of an unbound variable
//! ```
//!
//! The floats that fit are zero, the infinities, NaN, and all from 2^-127 to 2^129. A number or a string that fits is
//! never boxed, so two such ints or strings are equal only if their words are.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::num::NonZeroU64;
use std::ptr::{self, NonNull};

use super::object::{self, Header};
use crate::Builtin;

const _: () = assert!(cfg!(target_endian = "little"), "a short string follows its tag in memory");
const _: () = assert!(usize::BITS == 64, "the size of an object cannot overflow");
const _: () = assert!(align_of::<Builtin>() >= 16);

const FLOAT_BIAS: u64 = 5 << 59;
const BUILTIN: u64 = 0b1100;
const SHORT_STRING: u64 = 0b00100;
const CONSTANT: u64 = 0b10100;

/// A Starlark value. A clone is one more reference to it, and is cheap.
///
/// It stays on the thread that made it; [`share`](Self::share) gives a form that any thread can use.
#[repr(transparent)]
pub struct Value(NonZeroU64, PhantomData<*const ()>);

impl Value {
    /// `None`.
    pub const NONE: Self = Self::constant(2);
    /// `True`.
    pub const TRUE: Self = Self::constant(1);
    /// `False`.
    pub const FALSE: Self = Self::constant(0);
    /// What a variable holds before it is bound. No script sees it.
    pub(crate) const UNBOUND: Self = Self::constant(3);
    pub(crate) const EMPTY_STRING: Self = Self::from_word(SHORT_STRING);
    pub(crate) const LONGEST_SHORT_STRING: usize = 7;

    const fn constant(number: u64) -> Self {
        Self::from_word(number << 5 | CONSTANT)
    }

    /// Every caller gives a word with a tag, or the address of an object along with one count of it.
    #[inline(always)]
    const fn from_word(word: u64) -> Self {
        // SAFETY: a tag is not zero, and nor is an address.
        Self(unsafe { NonZeroU64::new_unchecked(word) }, PhantomData)
    }

    /// The raw word, which serves as the value's identity. For an object it is the address.
    #[inline(always)]
    pub(crate) const fn word(&self) -> u64 {
        self.0.get()
    }

    /// Whether the two are one and the same.
    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    #[inline(always)]
    pub(crate) fn is_unbound(&self) -> bool {
        self.is(&Self::UNBOUND)
    }

    /// Whether it is `None`.
    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.is(&Self::NONE)
    }

    /// Whether it is a short string, a constant or a builtin. No value with another word equals such a one.
    #[inline(always)]
    pub(crate) fn equals_only_itself(&self) -> bool {
        self.word() & 0b111 == 0b100
    }

    /// Moves the value out of a register.
    #[inline(always)]
    pub(crate) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::UNBOUND)
    }

    /// Like an assignment, but the old value is dropped last. The caller then has less to keep across that call.
    #[inline(always)]
    pub(crate) fn store(&mut self, value: Self) {
        std::mem::replace(self, value).release();
    }

    /// Like `drop`, which is not always inlined.
    #[inline(always)]
    pub(crate) fn release(self) {
        let value = ManuallyDrop::new(self);
        if value.is_object() {
            // SAFETY: an object has a pointer. This gives up the value's count, and the value is not dropped.
            unsafe { object::release(value.pointer().unwrap_unchecked()) }
        }
    }

    /// The bool that it is. For whether any value counts as true, see [`truth`](Self::truth).
    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        (self.word() & !(1 << 5) == CONSTANT).then_some(self.word() & 1 << 5 != 0)
    }

    #[inline(always)]
    pub(crate) fn bool(truth: bool) -> Self {
        Self::constant(truth.into())
    }

    #[inline(always)]
    pub(crate) fn small_int(int: i64) -> Option<Self> {
        int.checked_add(int).map(|doubled| Self::from_word(doubled as u64 | 1))
    }

    #[inline(always)]
    pub(crate) fn as_small_int(&self) -> Option<i64> {
        (self.word() & 1 == 1).then_some(self.word() as i64 >> 1)
    }

    /// If both values are small ints, returns their words. Each is twice the int plus 1, so sums, differences and
    /// comparisons need no shift.
    #[inline(always)]
    pub(crate) fn tagged_ints(&self, other: &Self) -> Option<(i64, i64)> {
        (self.word() & other.word() & 1 == 1).then_some((self.word() as i64, other.word() as i64))
    }

    /// The small int that is half of `doubled`, rounded down.
    #[inline(always)]
    pub(crate) const fn from_doubled_int(doubled: i64) -> Self {
        Self::from_word(doubled as u64 | 1)
    }

    /// Adds `step` to a small int, with no test for overflow, and gives the int that it was. An object here would leak.
    #[inline(always)]
    pub(crate) fn count_up(&mut self, step: i64) -> Self {
        debug_assert!(self.as_small_int().is_some());
        let before = self.word() as i64;
        self.0 = ManuallyDrop::new(Self::from_doubled_int(before.wrapping_add(step << 1))).0;
        Self::from_doubled_int(before)
    }

    #[inline(always)]
    pub(crate) fn small_float(float: f64) -> Option<Self> {
        let word = float.to_bits().wrapping_add(FLOAT_BIAS).rotate_left(4);
        (word & 3 == 2).then(|| Self::from_word(word))
    }

    #[inline(always)]
    pub(crate) fn as_small_float(&self) -> Option<f64> {
        (self.word() & 3 == 2).then_some(f64::from_bits(self.word().rotate_right(4).wrapping_sub(FLOAT_BIAS)))
    }

    #[inline(always)]
    pub(crate) fn short_string(bytes: &[u8]) -> Option<Self> {
        // Pack the bytes with a few overlapping loads. A copy of unknown length would be a call of `memcpy`.
        let length = bytes.len();
        let byte = |index: usize| u64::from(bytes[index]) << (8 * index);
        let four = |bytes: &[u8; 4]| u64::from(u32::from_le_bytes(*bytes));
        let packed = match length {
            0 => 0,
            1..4 => byte(0) | byte(length / 2) | byte(length - 1),
            4..=Self::LONGEST_SHORT_STRING => {
                four(bytes.first_chunk()?) | four(bytes.last_chunk()?) << (8 * (length - 4))
            }
            _ => return None,
        };
        Some(Self::from_word(packed << 8 | (length as u64) << 5 | SHORT_STRING))
    }

    /// The decimal digits of an int as a short string, if it is not negative and they fit.
    #[inline(always)]
    pub(crate) fn short_decimal(int: i64) -> Option<Self> {
        let mut rest = u32::try_from(int).ok().filter(|&int| int < 10u32.pow(Self::LONGEST_SHORT_STRING as u32))?;
        let mut packed = 0;
        let mut length = 0;
        while length == 0 || rest > 0 {
            packed = packed << 8 | u64::from(b'0' + (rest % 10) as u8);
            length += 1;
            rest /= 10;
        }
        Some(Self::from_word(packed << 8 | length << 5 | SHORT_STRING))
    }

    /// The sum of two short strings, if that is short too.
    #[inline(always)]
    pub(crate) fn short_sum(&self, other: &Self) -> Option<Self> {
        let (_, left_length) = self.as_packed_string()?;
        let (right, right_length) = other.as_packed_string()?;
        let is_short = left_length + right_length <= Self::LONGEST_SHORT_STRING;
        is_short
            .then(|| Self::from_word((self.word() | right << 8 << (8 * left_length)) + ((right_length as u64) << 5)))
    }

    /// The bytes of a short string, from the lowest byte of a word up, and its length.
    #[inline(always)]
    pub(crate) fn as_packed_string(&self) -> Option<(u64, usize)> {
        self.is_short_string().then_some((self.word() >> 8, (self.word() as usize >> 5) & 7))
    }

    #[inline(always)]
    pub(crate) fn is_short_string(&self) -> bool {
        self.word() & 0b11111 == SHORT_STRING
    }

    #[inline(always)]
    pub(crate) fn as_short_string(&self) -> Option<&[u8]> {
        // SAFETY: the value is eight initialised bytes.
        let bytes = unsafe { &*ptr::from_ref(self).cast::<[u8; 8]>() };
        self.is_short_string().then(|| &bytes[1..][..(self.word() as usize >> 5) & 7])
    }

    #[inline(always)]
    pub(crate) fn builtin(builtin: &'static Builtin) -> Self {
        Self::from_word(ptr::from_ref(builtin).expose_provenance() as u64 | BUILTIN)
    }

    #[inline(always)]
    pub(crate) fn as_builtin(&self) -> Option<&'static Builtin> {
        (self.word() & 0b1111 == BUILTIN).then(|| {
            // SAFETY: only `builtin` makes this tag, from a static reference.
            unsafe { &*ptr::with_exposed_provenance((self.word() - BUILTIN) as usize) }
        })
    }

    #[inline(always)]
    pub(crate) fn is_object(&self) -> bool {
        self.word() & 7 == 0
    }

    /// # Safety
    ///
    /// The caller gives up one count of the object.
    #[inline(always)]
    pub(super) unsafe fn from_object(object: NonNull<Header>) -> Self {
        Self::from_word(object.as_ptr().expose_provenance() as u64)
    }

    #[inline(always)]
    pub(super) fn pointer(&self) -> Option<NonNull<Header>> {
        self.is_object().then(|| {
            // SAFETY: the word is not zero.
            unsafe { NonNull::new_unchecked(ptr::with_exposed_provenance_mut(self.word() as usize)) }
        })
    }

    #[inline(always)]
    pub(super) fn header(&self) -> Option<&Header> {
        // SAFETY: the value keeps its object alive.
        self.pointer().map(|object| unsafe { object.as_ref() })
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        match self.pointer() {
            // SAFETY: the value keeps its object alive.
            Some(object) => unsafe { object::retain(object) },
            None => Self(self.0, PhantomData),
        }
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(object) = self.pointer() {
            // SAFETY: this gives up the value's count.
            unsafe { object::release(object) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_fits_in_a_word_comes_back_unchanged() {
        for int in [0, -1, (1 << 62) - 1, -(1 << 62)] {
            assert_eq!(Value::small_int(int).unwrap().as_small_int(), Some(int));
        }
        for float in [0.0, -0.0, 1.5, 6e-39, -6.8e38, f64::INFINITY, f64::NAN, 5e-324] {
            assert_eq!(Value::small_float(float).unwrap().as_small_float().unwrap().to_bits(), float.to_bits());
        }
        for length in 0..8 {
            let bytes = &b"\xffa\0cdef"[..length];
            assert_eq!(Value::short_string(bytes).unwrap().as_short_string(), Some(bytes));
            for (left, right) in (0..=length).map(|cut| bytes.split_at(cut)) {
                let sum = Value::short_string(left).unwrap().short_sum(&Value::short_string(right).unwrap());
                assert!(sum.unwrap().is(&Value::short_string(bytes).unwrap()));
            }
        }
        for int in (0..9).flat_map(|power| [-1, 0, 1].map(|offset| 10i64.pow(power) + offset)).chain([-1, 1 << 32]) {
            let general = Value::short_string(int.to_string().as_bytes()).filter(|_| int >= 0);
            assert_eq!(Value::short_decimal(int).as_ref().map(Value::word), general.as_ref().map(Value::word));
        }
        assert!(Value::small_int(1 << 62).or(Value::small_float(1e-40)).or(Value::short_string(b"12345678")).is_none());
    }
}
