//! The registers and the frames of a thread. Neither uses the native stack.

use std::cell::Cell;

use crate::runtime::buffer::{Buffer, check_length};
use crate::runtime::code::{Code, Layout, Reg, Registers};
use crate::runtime::heap::Handle;
use crate::runtime::value::Function;
use crate::{DiagnosticKind, Failure, Frame, Result, Value, meter};

const WINDOW: usize = size_of::<Registers>() / size_of::<Value>();

/// The registers that a thread starts with. They are not counted as its memory.
const INITIAL: usize = WINDOW + 1024;

/// The size of the hash table that detects recursion. Calls in progress are chained by the bucket of their code, so a new
/// call is compared only with those in its bucket.
const BUCKETS: usize = 256;

const NO_CALL: u32 = u32::MAX;

thread_local! {
    /// The registers of the last thread that was dropped, since setting them up costs more than many a run.
    static SPARE: Cell<Vec<Value>> = const { Cell::new(Vec::new()) };
}

pub(crate) struct Call {
    pub function: Handle<Function>,
    /// Where its registers start.
    pub base: u32,
    /// Its next instruction. That of the innermost call is up to date only outside `execute`.
    pub next: Cell<u32>,
    /// The caller's register for the result.
    pub result: Reg,
    /// The index of the previous call in the same bucket, or `NO_CALL`.
    link: u32,
    /// That of its code.
    bucket: u8,
}

pub(crate) struct Stack {
    /// The registers of all frames. A register that no call is using holds no object.
    pub registers: Vec<Value>,
    pub calls: Buffer<Call>,
    most_calls: usize,
    /// Below this depth, `push` need check neither the limit on calls nor the capacity of `calls`.
    ready_calls: usize,
    /// For each bucket, the index of its innermost call, or `NO_CALL`.
    buckets: [u32; BUCKETS],
    /// Whether each function is marked when it is called. `ready_calls` then stays 0, so that every call takes the slow
    /// path, which does the marking.
    records_calls: bool,
}

/// The bucket for the next function that is compiled. Neighbouring functions get different ones.
pub(crate) fn next_bucket() -> u8 {
    thread_local!(static NEXT: Cell<u8> = const { Cell::new(0) });
    NEXT.replace(NEXT.get().wrapping_add(1))
}

impl Stack {
    pub fn new(most_calls: usize) -> Self {
        let mut registers = SPARE.try_with(Cell::take).unwrap_or_default();
        registers.resize_with(INITIAL, || Value::UNBOUND);
        Self {
            registers,
            calls: Buffer::new(),
            most_calls,
            ready_calls: 0,
            buckets: [NO_CALL; BUCKETS],
            records_calls: false,
        }
    }

    /// From now on, `was_called` is true of each function that has been called.
    pub fn record_calls(&mut self) {
        self.records_calls = true;
        self.ready_calls = 0;
    }

    /// The memory that the meter counts for it.
    pub fn footprint(&self) -> usize {
        (self.registers.len() - INITIAL) * size_of::<Value>() + self.calls.footprint()
    }

    /// The first register that no call has in use.
    #[inline]
    pub fn top(&self) -> u32 {
        self.calls.last().map_or(0, |call| call.base + u32::from(call.function.code.layout.registers))
    }

    /// The innermost call, and its registers.
    #[inline(always)]
    pub fn innermost(&mut self) -> (&Call, &mut Registers) {
        let call = self.calls.last().expect("a call is in progress");
        (call, window(&mut self.registers, call.base))
    }

    /// The registers of a frame that is to start at `base`.
    #[inline(always)]
    pub fn window(&mut self, base: u32) -> Result<&mut Registers> {
        if self.registers.len() < base as usize + WINDOW {
            self.grow(base as usize + WINDOW)?;
        }
        Ok(window(&mut self.registers, base))
    }

    #[cold]
    fn grow(&mut self, needed: usize) -> Result<()> {
        let more = needed - self.registers.len() + (self.registers.len() - WINDOW) / 2;
        check_length(needed)?;
        meter::afford_uncharged(more * size_of::<Value>())?;
        meter::allocated(more * size_of::<Value>());
        self.registers.reserve_exact(more);
        self.registers.resize_with(self.registers.len() + more, || Value::UNBOUND);
        Ok(())
    }

    /// Starts a call whose parameters are in place.
    #[inline(always)]
    pub fn push(&mut self, function: Handle<Function>, base: u32, result: Reg) -> Result<()> {
        if self.pay_and_admit(&function, base) {
            self.push_admitted(function, base, result);
            return Ok(());
        }
        self.push_unusual(function, base, result)
    }

    /// Pays for a call, and says whether `push_admitted` may start it. If something must first be checked or must grow,
    /// `push_unusual` has to.
    #[inline(always)]
    pub fn pay_and_admit(&self, function: &Function, base: u32) -> bool {
        let layout = &function.code.layout;
        meter::charge_within_slice(layout.steps as usize)
            && self.calls.len() < self.ready_calls
            && base as usize + WINDOW <= self.registers.len()
            && (self.buckets[usize::from(layout.bucket)] == NO_CALL || layout.may_recurse)
    }

    #[cold]
    #[inline(never)]
    pub fn push_unusual(&mut self, function: Handle<Function>, base: u32, result: Reg) -> Result<()> {
        let admitted = meter::charge(0).and_then(|()| self.check_limits_and_reserve(&function, base));
        admitted.map_err(|failure| self.abandon(&function, base, failure))?;
        self.push_admitted(function, base, result);
        Ok(())
    }

    /// Starts a call that has passed all checks, and gives it and its registers.
    #[inline(always)]
    pub fn push_admitted(&mut self, function: Handle<Function>, base: u32, result: Reg) -> (&Call, &mut Registers) {
        let registers = window(&mut self.registers, base);
        let Layout { bucket, entry, .. } = function.code.layout;
        let link = std::mem::replace(&mut self.buckets[usize::from(bucket)], self.calls.len() as u32);
        (self.calls.push_within_capacity(Call { next: entry.into(), function, base, result, link, bucket }), registers)
    }

    /// Drops the parameters of a call that cannot start.
    #[cold]
    pub fn abandon(&mut self, function: &Function, base: u32, failure: Failure) -> Failure {
        let registers = &mut self.registers[base as usize..];
        let count = registers.len().min(function.code.layout.registers.into());
        clear(&mut registers[..count]);
        failure.verbatim()
    }

    /// Checks the limits and the ban on recursion, and makes room.
    fn check_limits_and_reserve(&mut self, function: &Handle<Function>, base: u32) -> Result<()> {
        if self.calls.len() >= self.most_calls {
            let message = format_args!("Starlark stack overflow: more than {} calls are in progress", self.most_calls);
            return Err(Failure::of_kind(DiagnosticKind::Depth, message));
        }
        let mut link = if function.code.layout.may_recurse {
            NO_CALL
        } else {
            self.buckets[usize::from(function.code.layout.bucket)]
        };
        while let Some(call) = self.calls.get(link as usize) {
            if call.function.code.value().is(function.code.value()) {
                let failure = Failure::new(format_args!("function {} called recursively", function.code.info.name));
                return Err(failure.with_help("use a loop, or allow recursion (`--recursion`)"));
            }
            link = call.link;
        }
        self.calls.reserve(1)?;
        if self.records_calls {
            function.record_call();
        } else {
            self.ready_calls = self.most_calls.min(self.calls.capacity());
        }
        self.window(base).map(drop)
    }

    /// Ends the innermost call, and gives the register that waits for its result.
    pub fn pop(&mut self) -> Reg {
        self.calls.last().inspect(|call| clear_frame(&call.function.code, window(&mut self.registers, call.base)));
        self.pop_cleared().1
    }

    /// Like `pop`, for a call whose registers are cleared already. It gives the function too.
    #[inline(always)]
    pub fn pop_cleared(&mut self) -> (Handle<Function>, Reg) {
        let call = self.calls.pop().expect("a call is in progress");
        self.buckets[usize::from(call.bucket)] = call.link;
        (call.function, call.result)
    }

    /// The call at `depth`, as users see it.
    pub fn frame(&self, depth: usize) -> Frame {
        let call = &self.calls[depth];
        call.function.code.info.frame((call.next.get() as usize).saturating_sub(1))
    }

    pub fn trace(&self, failure: Failure) -> Failure {
        failure.traced(self.calls.len(), |depth| self.frame(depth))
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        meter::freed((self.registers.len() - INITIAL) * size_of::<Value>());
        if self.registers.len() == INITIAL {
            _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.registers)));
        }
    }
}

#[inline(always)]
pub(super) fn window(registers: &mut [Value], base: u32) -> &mut Registers {
    let window = registers.get_mut(base as usize..base as usize + WINDOW).and_then(<[_]>::as_mut_array);
    window.expect("a frame has its window from the start")
}

/// Drops the objects in the frame of `code`. It tests four registers at a time, and so up to three beyond the frame. Those
/// are not in use, since a frame starts above all that its caller needs.
#[inline(always)]
pub(super) fn clear_frame(code: &Code, registers: &mut Registers) {
    let count = usize::from(code.layout.registers);
    let mut start = 0;
    while start < count {
        clear_one(&mut registers[start]);
        clear_one(&mut registers[start + 1]);
        clear_one(&mut registers[start + 2]);
        clear_one(&mut registers[start + 3]);
        start += 4;
    }
}

#[inline(always)]
pub(super) fn clear(registers: &mut [Value]) {
    for register in registers {
        clear_one(register);
    }
}

#[inline(always)]
pub(super) fn clear_one(register: &mut Value) {
    if register.is_object() {
        register.store(Value::UNBOUND);
    }
}
