//! The countdown of steps to the next checkpoint, at which the [`meter`](crate::meter) looks at the limits.
//!
//! It is apart from the meter because making a [`Failure`](crate::Failure) costs steps, and the meter makes failures.
//! Both import this module, which imports nothing.

use std::cell::Cell;

/// The bytes that one step may copy or scan.
pub(crate) const BYTES_IN_A_STEP: usize = 16;
/// The most steps that one operation counts, so that the countdown cannot overflow.
pub(crate) const LARGEST_CHARGE: usize = 1 << 48;

thread_local! {
    /// The steps left until the next checkpoint. It is negative once a checkpoint is due.
    pub(crate) static COUNTDOWN: Cell<i64> = const { Cell::new(0) };
}

/// Counts `steps` of work in code that cannot fail. If they exhaust the fuel, the next `meter::charge` fails.
pub(crate) fn spend(steps: usize) {
    COUNTDOWN.set(COUNTDOWN.get().saturating_sub(steps.min(LARGEST_CHARGE) as i64));
}
