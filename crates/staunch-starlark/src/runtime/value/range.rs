//! The value of `range(…)`.

use std::fmt;

use crate::runtime::heap::Handle;
use crate::{Result, Value, fail};

/// The ints from `start` up to but without `stop`, `step` apart. `stop` and `step` are `i128`, since slicing a range
/// can take them past the bounds of an `i64`.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub start: i64,
    stop: i128,
    pub step: i128,
    length: usize,
}

impl Range {
    #[inline]
    pub fn new(start: i64, stop: i64, step: i64) -> Result<Self> {
        let length = match step {
            0 => fail!("step argument must not be zero"),
            1 if start < stop => start.abs_diff(stop),
            _ if start != stop && (start < stop) == (step > 0) => start.abs_diff(stop).div_ceil(step.unsigned_abs()),
            _ => 0,
        };
        match isize::try_from(length) {
            Ok(length) => Ok(Self { start, stop: stop.into(), step: step.into(), length: length as usize }),
            Err(_) => fail!("{length} elements are too many"),
        }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    /// The element at `index`, which is in bounds.
    #[inline]
    pub fn at(&self, index: usize) -> i64 {
        self.start.wrapping_add((self.step as i64).wrapping_mul(index as i64))
    }

    /// Its start, the element that would follow its last, and its step, if those are small ints.
    #[inline]
    pub fn as_small_ints(&self) -> Option<[i64; 3]> {
        let step = i64::try_from(self.step).ok()?;
        let ints = [self.start, step.checked_mul(self.length as i64)?.checked_add(self.start)?, step];
        (ints.iter().fold(0, |all, int| all | int.unsigned_abs()) < 1 << 62).then_some(ints)
    }

    pub fn contains(&self, int: i64) -> bool {
        let offset = i128::from(int) - i128::from(self.start);
        offset % self.step == 0 && (0..self.length as i128).contains(&(offset / self.step))
    }

    /// The `length` elements from the one at `first`, `stride` apart, which end before the one at `end`.
    pub fn slice(&self, first: i64, end: i64, stride: i64, length: usize) -> Self {
        let element = |index: i64| i128::from(self.start).saturating_add(self.step.saturating_mul(index.into()));
        match i64::try_from(element(first)) {
            Ok(start) => Self { start, stop: element(end), step: self.step.saturating_mul(stride.into()), length },
            Err(_) => Self { start: 0, stop: 0, step: 1, length: 0 },
        }
    }
}

impl PartialEq for Range {
    fn eq(&self, other: &Self) -> bool {
        self.length == other.length && (0..self.length.min(2)).all(|index| self.at(index) == other.at(index))
    }
}

impl From<Range> for Value {
    #[inline]
    fn from(range: Range) -> Self {
        Handle::new(range).into()
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { start: 0, stop, step: 1, .. } => write!(f, "range({stop})"),
            Self { start, stop, step: 1, .. } => write!(f, "range({start}, {stop})"),
            Self { start, stop, step, .. } => write!(f, "range({start}, {stop}, {step})"),
        }
    }
}
