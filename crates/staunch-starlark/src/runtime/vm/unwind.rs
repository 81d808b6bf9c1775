//! Drives the machine, and ends functions in the ways that take work: with an error, a failure or deferred calls.
//!
//! An *error* is a value that a `!` function returns, and that its caller can catch. A *failure*, such as a division by zero,
//! cannot be caught, and ends the run.

use super::Outcome;
use super::execute::{Pause, execute};
use super::stack::window;
use crate::debug::Event;
use crate::runtime::code::{Op, Reg};
use crate::runtime::meter::Reserved;
use crate::runtime::value::iterate;
use crate::{Failure, Result, Thread, Value};

/// If a panic passes through, ends the calls that were started since the stack held `floor` of them. Their deferred calls are
/// not made. Nor are their loops ended, since the machine may not have recorded which instruction it had reached.
struct OnPanic<'a> {
    thread: &'a mut Thread,
    floor: usize,
}

impl Drop for OnPanic<'_> {
    #[cold]
    fn drop(&mut self) {
        let Self { thread, floor } = self;
        thread.deferred.retain(|deferred| deferred.depth <= *floor);
        while thread.stack.calls.len() > *floor {
            thread.stack.pop();
        }
    }
}

impl Thread {
    /// Runs until only `floor` calls are left, and gives the outcome of the last that ended.
    #[inline]
    pub(super) fn run_above(&mut self, floor: usize) -> Outcome {
        let guard = OnPanic { thread: self, floor };
        // Most callbacks never pause, and so need not enter `drive`.
        let outcome = match execute(&mut guard.thread.stack, floor) {
            Ok(Pause::Finished(result)) => Outcome::Value(result),
            pause => guard.thread.drive(pause, floor),
        };
        std::mem::forget(guard);
        outcome
    }

    /// Does the work of `run_above`, from the machine's first pause on.
    #[inline(never)]
    fn drive(&mut self, first_pause: Result<Pause>, floor: usize) -> Outcome {
        let mut first_pause = Some(first_pause);
        loop {
            // 1. Run until the machine pauses, and serve the pause. That may give an `outcome`, in one of two ways:
            // - a call has ended, and `to` is the register of the innermost function that waits for it; or
            // - the innermost function itself must end, and `to` is `None`.
            let pause = first_pause.take().unwrap_or_else(|| execute(&mut self.stack, floor));
            let (mut outcome, mut to) = match pause {
                Ok(Pause::Finished(result)) => return Outcome::Value(result),
                Ok(Pause::Leave(Outcome::Error(error))) => (self.return_error(error), None),
                Ok(Pause::Leave(outcome)) => (outcome, None),
                Ok(Pause::Call(request)) => match (request.to, self.serve(request)) {
                    // The callee is a Starlark function, and is now the innermost one.
                    (_, Ok(None)) => continue,
                    (to, Ok(Some(outcome))) => (outcome, Some(to)),
                    (_, Err(failure)) => (Outcome::Failure(failure), None),
                },
                Ok(Pause::Load(to, name)) => {
                    let module = self.load(&name.name());
                    (module.map_or_else(Outcome::Failure, |module| Outcome::Value(module.0.into())), Some(to))
                }
                // The profiler wants to see the stack.
                Ok(Pause::Sample) => {
                    self.sample();
                    continue;
                }
                Ok(Pause::Step) => match self.notify(Event::Statement) {
                    Ok(()) => continue,
                    Err(failure) => (Outcome::Failure(failure), None),
                },
                Err(failure) => (Outcome::Failure(failure), None),
            };
            loop {
                // 2. Unwind: end one function after another, until one accepts the outcome or the floor is reached.
                if let Some(to) = to {
                    let Some(passed_on) = self.deliver(outcome, to) else { break };
                    outcome = passed_on;
                }
                outcome = self.clean_up(outcome);
                let callers_register = self.stack.pop();
                to = Some(callers_register);
                if self.stack.calls.len() == floor {
                    return outcome;
                }
            }
        }
    }

    /// Starts the trail of an error that the innermost function is returning.
    #[inline]
    fn return_error(&mut self, error: Value) -> Outcome {
        if self.debugger.is_some()
            && let Err(failure) = error.clone().into_error().and_then(|error| self.notify(Event::Error(&error)))
        {
            return Outcome::Failure(failure);
        }
        self.trail.start(&error);
        self.stack.calls.last().inspect(|call| self.trail.push(&call.function.code, call.next.get() - 1));
        Outcome::Error(error)
    }

    /// Hands the outcome of a call to the innermost function. Returns `None` if that function goes on, and otherwise
    /// the outcome with which it must end. The instruction after the call says whether an error is caught or passed on.
    fn deliver(&mut self, outcome: Outcome, to: Reg) -> Option<Outcome> {
        let call = self.stack.calls.last()?;
        let registers = window(&mut self.stack.registers, call.base);
        match (outcome, &call.function.code.tail()[call.next.get() as usize..]) {
            (Outcome::Value(value), _) => registers[&to] = value,
            (Outcome::Error(error), [Op::Catch(caught, _), handler, ..]) => {
                registers[caught] = match handler {
                    Op::Wrap(_, true) => match self.trail.finish(error) {
                        Ok(error) => error.into(),
                        Err(failure) => return Some(Outcome::Failure(failure)),
                    },
                    _ => error,
                };
                self.trail.clear();
                // `Catch` itself would jump over the handler, which starts right after it.
                call.next.set(call.next.get() + 1);
            }
            (outcome @ Outcome::Error(_), [Op::Try(), ..]) => {
                self.trail.push(&call.function.code, call.next.get());
                return Some(outcome);
            }
            (outcome @ Outcome::Failure(_), _) => return Some(outcome),
            (Outcome::Error(error), _) => {
                let failure = self.trail.finish(error).map_or_else(|failure| failure, Failure::from);
                return Some(Outcome::Failure(
                    failure.with_help("handle it with `catch`, or in a `!` function with `try`"),
                ));
            }
        }
        None
    }

    /// Ends the loops around the innermost function's present instruction, so that their containers can change again.
    fn end_loops(&mut self) {
        let Some(call) = self.stack.calls.last() else { return };
        let registers = window(&mut self.stack.registers, call.base);
        let instruction = call.next.get().saturating_sub(1);
        for (_, state) in call.function.code.info.loops.iter().filter(|(body, _)| body.contains(&instruction)) {
            iterate::end(&mut registers[state]);
        }
    }

    /// Ends the loops of the innermost function, and makes its deferred calls.
    fn clean_up(&mut self, mut outcome: Outcome) -> Outcome {
        // 1. Record the backtrace, while the function is still on the stack.
        if let Outcome::Failure(failure) = outcome {
            let is_new = failure.backtrace().is_empty();
            let failure = self.stack.trace(failure);
            if is_new {
                // The run is failing already, so the debugger has no need to stop it.
                _ = self.notify(Event::Failure(&failure));
            }
            outcome = Outcome::Failure(failure);
        }

        // 2. Unlock the containers that it was going over.
        self.end_loops();

        // 3. Make the function's deferred calls, which are those from `first` on.
        let depth = self.stack.calls.len();
        let first = self.deferred.iter().rposition(|deferred| deferred.depth < depth).map_or(0, |last| last + 1);
        // This is settled now: a deferred call that fails does not bring on the errdefers of a function that succeeded.
        let has_failed = !matches!(outcome, Outcome::Value(_));
        // Calls are popped from the end. After this stable sort the errdefers run first, and each kind last in, first
        // out.
        self.deferred[first..].sort_by_key(|deferred| deferred.only_on_error);
        // A failure counts against the memory limit while it waits for a deferred call. Those calls can nest, so the
        // failures can add up.
        let mut waiting = Reserved::default();
        while self.deferred.len() > first
            && let Some(deferred) = self.deferred.pop()
        {
            if deferred.only_on_error && !has_failed {
                continue;
            }
            if let Outcome::Failure(failure) = &outcome {
                waiting.set(failure.size());
            }
            // Backtraces then point at the `defer`. The call's result is dropped, even if it is an error.
            self.stack.calls[depth - 1].next.set(deferred.next);
            // It may return errors of its own, so the trail is set aside meanwhile.
            let trail = std::mem::take(&mut self.trail);
            let ended = self.invoke(deferred.invocation);
            self.trail = trail;
            if let Outcome::Failure(failure) = ended {
                outcome = Outcome::Failure(after_cleanup_failure(outcome, self.stack.trace(failure)));
            }
        }
        outcome
    }
}

#[cold]
fn after_cleanup_failure(outcome: Outcome, failure: Failure) -> Failure {
    match outcome {
        Outcome::Failure(mut primary) => {
            primary.add_cleanup(failure);
            primary
        }
        Outcome::Error(error) if let Ok(error) = error.clone().into_error() => {
            failure.with_note(format!("this deferred call ran while its function was returning the error {error:?}"))
        }
        _ => failure,
    }
}
