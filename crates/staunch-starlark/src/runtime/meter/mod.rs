//! Counts steps and memory, and stops a run at its limits.
//!
//! The counts are thread-local, since values stay on their operating-system thread too. So an operator, a builtin or a
//! host type needs no budget as an argument, and a value gives its memory back wherever it is dropped.
//!
//! Counting a step only lowers a countdown. The fuel, the memory and the cancellation are examined at a *checkpoint*,
//! when that countdown runs out.
//!
//! A host's builtin whose work grows with its input calls [`charge`], and [`afford`] before it allocates.

pub(crate) mod accounts;

use std::cell::{Cell, RefCell};

use staunch_core::limits::{Bytes, Cancellation, deeper};

use crate::limits::MAX_RECURSION;
use crate::runtime::heap::{self, Search};
use crate::steps::{BYTES_IN_A_STEP, COUNTDOWN, LARGEST_CHARGE, spend};
use crate::thread_locals::InlinedAccess;
use crate::{DiagnosticKind, Failure, Result};
use accounts::AccountId;

/// The most steps from one checkpoint to the next. The steps between two checkpoints are called a slice.
const SLICE: u64 = 4096;

/// The bytes of objects that a search for cycles looks at in the time of a step.
const BYTES_SEARCHED_IN_A_STEP: usize = 64;

/// The least growth in memory between two searches of the whole heap for cycles.
const LEAST_GROWTH: usize = 1 << 20;

/// The growth between two searches of the young objects. It is small enough to fit in one core's cache.
const YOUNG_GROWTH: usize = 128 << 10;

/// The growth between two samples of the young objects, while the samples find no garbage.
const SAMPLE_GROWTH: usize = 512 << 10;

/// The levels of recursion from one check of the native stack to the next.
const LEVELS_BETWEEN_CHECKS: u32 = 8;

struct Meter {
    /// The count of steps at which [`COUNTDOWN`] reaches zero.
    slice_end: Cell<u64>,
    /// The bytes of all accounts together.
    used: Cell<usize>,
    /// The current account, which pays for what is allocated now.
    account: Cell<AccountId>,
    /// The part of `used` that is not on the current account.
    used_by_others: Cell<isize>,
    /// The value of `used` at which the ceiling or `next_search` is reached, whichever comes first.
    threshold: Cell<usize>,
    /// The value of `used` at which the next search for cycles is due.
    next_search: Cell<usize>,
    /// The value of `used` from which that search covers the whole heap.
    next_search_of_all: Cell<usize>,
    /// What a search covers until then: a sample, or all the young objects.
    partial_search: Cell<Search>,
    /// The calls of [`nested`] that are in progress.
    depth: Cell<u32>,
    bounds: Cell<Bounds>,
}

/// The limits in force, as values of the meter's counts.
#[derive(Clone, Copy)]
struct Bounds {
    /// The count of steps past which the fuel has run out.
    deadline: u64,
    /// The largest balance that the current account may have.
    ceiling: usize,
    /// The memory limit as the host stated it.
    memory: Bytes,
    higher_memory: Option<fn() -> Bytes>,
    always_collects: bool,
    /// The count of steps from which freed blocks are pooled. A shorter run would not repay opening and closing the pool.
    pooling_start: u64,
    is_running: bool,
}

thread_local! {
    // With no destructor, it is one instruction away, and outlives every value of the thread.
    static METER: Meter = const {
        Meter {
            slice_end: Cell::new(0),
            used: Cell::new(0),
            account: Cell::new(AccountId::HOST),
            used_by_others: Cell::new(0),
            threshold: Cell::new(LEAST_GROWTH),
            next_search: Cell::new(LEAST_GROWTH),
            next_search_of_all: Cell::new(LEAST_GROWTH),
            partial_search: Cell::new(Search::Sample),
            depth: Cell::new(0),
            bounds: Cell::new(Bounds {
                deadline: u64::MAX,
                ceiling: isize::MAX as usize,
                memory: Bytes(isize::MAX as u64),
                higher_memory: None,
                always_collects: false,
                pooling_start: u64::MAX,
                is_running: false,
            }),
        }
    };
    static CANCELLATIONS: RefCell<Vec<Cancellation>> = const { RefCell::new(Vec::new()) };
}

/// Counts `steps` of work. Fails if the fuel has run out, the memory is full, or the run is cancelled.
#[inline(always)]
pub fn charge(steps: usize) -> Result<()> {
    if charge_within_slice(steps) { Ok(()) } else { METER.with_inlined(Meter::checkpoint) }
}

/// Counts `steps`, and says whether the slice goes on. If not, the next [`charge`] is a checkpoint.
#[inline(always)]
pub(crate) fn charge_within_slice(steps: usize) -> bool {
    COUNTDOWN.with_inlined(|countdown| {
        countdown.set(countdown.get() - steps.min(LARGEST_CHARGE) as i64);
        countdown.get() >= 0
    })
}

/// Counts the work of copying or scanning `bytes`.
#[inline(always)]
pub fn charge_bytes(bytes: usize) -> Result<()> {
    if bytes < BYTES_IN_A_STEP { Ok(()) } else { charge(bytes / BYTES_IN_A_STEP) }
}

/// Fails unless there is room for `bytes` more, and fuel to fill them.
#[inline(always)]
pub fn afford(bytes: usize) -> Result<()> {
    afford_uncharged(bytes)?;
    charge_bytes(bytes)
}

/// Fails unless there is room for `bytes` more, and uses no fuel. It suits a host's buffer whose work is charged
/// separately as it grows.
#[inline(always)]
pub fn afford_uncharged(bytes: usize) -> Result<()> {
    // Neither term is above `isize::MAX`, so the sum cannot wrap.
    let has_room = METER
        .with_inlined(|meter| meter.used.get().wrapping_add(bytes.min(isize::MAX as usize)) <= meter.threshold.get());
    if has_room { Ok(()) } else { METER.with_inlined(|meter| meter.make_room(bytes)) }
}

#[inline(always)]
pub(crate) fn allocated(bytes: usize) {
    METER.with_inlined(|meter| meter.used.set(meter.used.get().wrapping_add(bytes)));
}

#[inline(always)]
pub(crate) fn freed(bytes: usize) {
    METER.with_inlined(|meter| meter.used.set(meter.used.get().wrapping_sub(bytes)));
}

/// Memory outside the heap, which is counted until this is dropped.
#[derive(Default)]
pub(crate) struct Reserved(usize);

impl Reserved {
    pub fn get(&self) -> usize {
        self.0
    }

    pub fn set(&mut self, bytes: usize) {
        freed(std::mem::replace(&mut self.0, bytes));
        allocated(bytes);
    }
}

impl Drop for Reserved {
    fn drop(&mut self) {
        freed(self.0);
    }
}

/// Fails now, and not only after more steps, if the run is past a limit or is cancelled.
pub fn check() -> Result<()> {
    METER.with_inlined(Meter::checkpoint)
}

/// The steps that the run may still take. Work that is done elsewhere can be held to that, and then be charged.
pub fn fuel_left() -> u64 {
    METER.with_inlined(|meter| meter.bounds.get().deadline.saturating_sub(meter.steps()))
}

/// The bytes that the run may still fill.
pub fn memory_left() -> usize {
    METER.with_inlined(|meter| {
        meter.raise_ceiling();
        meter.bounds.get().ceiling.saturating_sub(meter.balance())
    })
}

/// The size of all the values of this operating-system thread, cyclic garbage included.
pub fn memory_in_use() -> usize {
    METER.with_inlined(|meter| meter.used.get())
}

pub(crate) fn steps() -> u64 {
    METER.with_inlined(Meter::steps)
}

pub(crate) fn is_running() -> bool {
    METER.with_inlined(|meter| meter.bounds.get().is_running)
}

/// Runs one level of a recursion whose depth a script controls, on a stack that has room for it.
#[inline]
pub fn nested<T>(what: &str, level: impl FnOnce() -> Result<T>) -> Result<T> {
    struct Restore(u32);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            METER.with_inlined(|meter| meter.depth.set(self.0));
        }
    }
    let outer = Restore(METER.with_inlined(|meter| meter.depth.replace(meter.depth.get() + 1)));
    if outer.0 % LEVELS_BETWEEN_CHECKS < LEVELS_BETWEEN_CHECKS - 1 {
        level()
    } else {
        check_depth_and_grow_stack(outer.0, what, level)
    }
}

#[cold]
fn check_depth_and_grow_stack<T>(depth: u32, what: &str, level: impl FnOnce() -> Result<T>) -> Result<T> {
    if depth >= MAX_RECURSION {
        return Err(Failure::of_kind(DiagnosticKind::Depth, format_args!("{what} exceeded maximum recursion depth")));
    }
    deeper(level)
}

impl Meter {
    fn steps(&self) -> u64 {
        self.slice_end.get().saturating_add_signed(-COUNTDOWN.get())
    }

    fn start_slice(&self) {
        let steps = self.steps();
        let bounds = self.bounds.get();
        let length = if bounds.always_collects { 0 } else { bounds.deadline.saturating_sub(steps).min(SLICE) };
        COUNTDOWN.set(length as i64);
        self.slice_end.set(steps + length);
        self.set_threshold();
    }

    fn set_threshold(&self) {
        let bounds = self.bounds.get();
        let full = bounds.ceiling.saturating_add_signed(self.used_by_others.get());
        self.threshold.set(if bounds.always_collects { 0 } else { full.min(self.next_search.get()) });
    }

    fn end_slice(&self) {
        self.slice_end.set(self.steps());
        COUNTDOWN.set(0);
    }

    /// Fails if the run is cancelled or past a limit. Otherwise starts the next slice.
    #[cold]
    #[inline(never)]
    fn checkpoint(&self) -> Result<()> {
        self.end_slice();
        if CANCELLATIONS.try_with(|all| all.borrow().iter().any(Cancellation::is_cancelled)) == Ok(true) {
            return Err(Failure::of_kind(DiagnosticKind::Cancelled, "the run was cancelled"));
        }
        if self.steps() > self.bounds.get().deadline {
            return Err(Failure::of_kind(DiagnosticKind::Fuel, "out of fuel: the run took too many steps"));
        }
        if self.used.get() > self.threshold.get() {
            self.make_room(0)?;
        }
        // The pool would hide a use after free from Valgrind, which runs the collector's tests.
        let Bounds { pooling_start, always_collects, .. } = self.bounds.get();
        heap::set_pooling(self.steps() > pooling_start && !always_collects);
        self.start_slice();
        Ok(())
    }

    /// Asks the host for its higher memory limit, if it has one that was not asked for yet.
    fn raise_ceiling(&self) {
        let mut bounds = self.bounds.get();
        if let Some(higher) = bounds.higher_memory.take() {
            let memory = higher().max(bounds.memory);
            let more = usize::try_from(memory.0 - bounds.memory.0).unwrap_or(usize::MAX);
            self.bounds.set(Bounds {
                ceiling: bounds.ceiling.saturating_add(more).min(isize::MAX as usize),
                memory,
                ..bounds
            });
        }
    }

    /// Collects cycles, and fails if `bytes` more still do not fit under the memory limit.
    #[cold]
    #[inline(never)]
    fn make_room(&self, bytes: usize) -> Result<()> {
        // 1. If the memory is full, see whether the host allows more.
        if self.balance().saturating_add(bytes) > self.bounds.get().ceiling {
            self.raise_ceiling();
        }
        let Bounds { ceiling, memory, always_collects, .. } = self.bounds.get();
        let is_full = self.balance().saturating_add(bytes) > ceiling;

        // 2. Collect cycles. In the collector's own tests, a partial search comes first, so that those are tested too.
        if always_collects {
            heap::collect(if self.steps().is_multiple_of(2) { Search::Sample } else { Search::Young });
        }
        let before = self.used.get();
        let is_due = before.saturating_add(bytes) > self.next_search_of_all.get();
        let search = if is_full || is_due || always_collects { Search::All } else { self.partial_search.get() };
        heap::collect(search);

        // 3. Fail if that did not free enough.
        let needed = self.used.get().saturating_add(bytes);
        // A run that reached the limit must free a sixteenth of it, or it would do little but search for garbage.
        let spare = if is_full { memory.0 as usize / 16 } else { 0 };
        if self.balance().saturating_add(bytes).saturating_add(spare) > ceiling {
            // Other searches follow allocations, which cost fuel. This one can be repeated without any, by deferred
            // calls or by a test, so it costs fuel itself.
            spend(before / BYTES_SEARCHED_IN_A_STEP);
            let message = format_args!("out of memory: the values would take more than {memory}");
            return Err(Failure::of_kind(DiagnosticKind::Memory, message));
        }

        // 4. Schedule the next search.
        self.plan_searches(search, before, needed);
        self.set_threshold();
        Ok(())
    }

    /// Schedules the next searches by how much the `last` one freed. `before` is the memory in use before it, and
    /// `needed` the memory after it together with the pending allocation.
    ///
    /// If it freed enough, the young objects are searched often, and the whole heap once it has doubled. If not, the
    /// young are only sampled, and the whole heap is searched once it has grown fourfold.
    fn plan_searches(&self, last: Search, before: usize, needed: usize) {
        let enough = match last {
            Search::Sample => 0,
            Search::Young => YOUNG_GROWTH / 8,
            Search::All => before / 8,
        };
        let has_freed_enough = before.saturating_sub(self.used.get()) > enough;
        if last == Search::All {
            let growth = needed.saturating_mul(if has_freed_enough { 1 } else { 3 });
            self.next_search_of_all.set(needed.saturating_add(growth.max(LEAST_GROWTH)));
        }
        let (search, growth) =
            if has_freed_enough { (Search::Young, YOUNG_GROWTH) } else { (Search::Sample, SAMPLE_GROWTH) };
        self.partial_search.set(search);
        self.next_search.set(needed.saturating_add(growth).min(self.next_search_of_all.get()));
    }
}

/// What a thread may still use.
pub(crate) struct Allowance<'a> {
    pub fuel: u64,
    pub memory: Bytes,
    pub higher_memory: Option<fn() -> Bytes>,
    pub account: AccountId,
    pub cancellation: &'a Cancellation,
    pub always_collects: bool,
}

/// Keeps an [`Allowance`] in force until it is dropped, and then restores the outer limits, which it stores.
///
/// A run inside another obeys the limits of both. Its allocations go on the outer run's account, since the outer run
/// gets its results.
pub(crate) struct Run(Bounds);

impl Run {
    pub fn start(allowance: Allowance<'_>) -> Self {
        _ = CANCELLATIONS.try_with(|all| all.borrow_mut().push(allowance.cancellation.clone()));
        METER.with_inlined(|meter| {
            let outer = meter.bounds.get();
            let floor = if outer.is_running {
                meter.balance()
            } else {
                meter.switch_to(allowance.account);
                0
            };
            let ceiling = floor.saturating_add(allowance.memory.0.try_into().unwrap_or(usize::MAX)).min(outer.ceiling);
            meter.bounds.set(Bounds {
                deadline: meter.steps().saturating_add(allowance.fuel).min(outer.deadline),
                ceiling,
                memory: if ceiling < outer.ceiling { allowance.memory } else { outer.memory },
                higher_memory: allowance.higher_memory.filter(|_| !outer.is_running),
                always_collects: allowance.always_collects || outer.always_collects,
                pooling_start: meter.steps().saturating_add(SLICE).min(outer.pooling_start),
                is_running: true,
            });
            meter.start_slice();
            // The first step is a checkpoint, so that a cancelled thread does not start.
            meter.end_slice();
            Self(outer)
        })
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        _ = CANCELLATIONS.try_with(|all| all.borrow_mut().pop());
        METER.with_inlined(|meter| {
            if !self.0.is_running {
                meter.switch_to(AccountId::HOST);
            }
            meter.bounds.set(self.0);
            meter.start_slice();
        });
        if !self.0.is_running {
            heap::release_idle_arenas();
            heap::set_pooling(false);
        }
    }
}
