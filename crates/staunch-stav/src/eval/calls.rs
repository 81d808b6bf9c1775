//! Frames, calls and closures.

use staunch_core::arena::Id;
use staunch_core::limits::deeper;
use staunch_core::{Diagnostic, Span};

use super::{Machine, Run};
use crate::program::{Capture, Expr, Function, Nesting, Variable};
use crate::value::{Height, Items, Value, height_above};

/// Calls that nest less deeply than this skip the check of the native stack.
const SHALLOW: u32 = 16;
/// The most calls that the trace of an error shows.
const LONGEST_TRACE: usize = 8;
/// A chain of closures or parts is anchored each time that it grows this long.
const ANCHOR_HEIGHT: Height = 16;

/// Keeps a long chain of closures or parts from overflowing the stack when it is dropped.
///
/// A closure can capture a closure, to any depth, and dropping the outermost would recurse through them all. So an
/// extra reference to every 16th link is kept here, which stops the recursion at that link. At the end these are
/// dropped from the newest to the oldest, and each frees at most 16 links.
#[derive(Default)]
pub struct Anchors(Vec<Value>);

impl Anchors {
    /// Builds a closure or a part with `make`, and anchors it if its `height` calls for that. An anchored value gets
    /// the height 0, so the count starts again.
    pub fn hold(&mut self, height: Height, make: impl FnOnce(Height) -> Value) -> Value {
        let value = make(if height < ANCHOR_HEIGHT { height } else { 0 });
        if height >= ANCHOR_HEIGHT {
            self.0.push(value.clone());
        }
        value
    }
}

impl Drop for Anchors {
    fn drop(&mut self) {
        while self.0.pop().is_some() {}
    }
}

/// A function whose captures are on the stack, ready to be called again and again.
#[derive(Clone, Copy)]
pub struct Callee<'p> {
    pub function: &'p Function,
    base: usize,
    nesting: Nesting,
    span: Span,
}

impl<'p> Machine<'p> {
    pub(super) fn variable(&mut self, variable: Variable) -> Run {
        match variable {
            Variable::Local(slot) => Ok(self.slot(slot).clone()),
            Variable::Captured(index) => Ok(self.captured(index).clone()),
            Variable::Global(global) => self.global(global),
        }
    }

    /// Makes a closure, copying its captures from the current frame. The fields that it reads through `self` are left
    /// for the merge to fill in.
    pub fn closure(&mut self, function: Id<Function>, span: Span) -> Run {
        let wanted = &self.program.code.functions[function].captures;
        if wanted.is_empty() {
            return Ok(Value::Function(0, function, Items::new()));
        }
        self.meter.collection(wanted.len(), span)?;
        if wanted.iter().all(|capture| matches!(capture, Capture::Field { .. })) {
            return Ok(Value::Function(0, function, Items::new()));
        }
        let mut captures = Items::with_capacity(wanted.len());
        for capture in wanted {
            captures.push(match *capture {
                Capture::Variable(variable) | Capture::Late { binding: variable, .. } => self.variable(variable)?,
                Capture::Field { .. } => Value::None,
            });
        }
        Ok(self.anchors.hold(height_above(&captures), |height| Value::Function(height, function, captures)))
    }

    #[inline(never)]
    pub(super) fn call(&mut self, function: Id<Function>, nesting: Nesting, arguments: &'p [Expr], span: Span) -> Run {
        let callee = Callee { function: &self.program.code.functions[function], base: self.stack.len(), nesting, span };
        self.push_arguments(arguments)?;
        self.enter(callee, arguments)
    }

    pub(super) fn apply(&mut self, nesting: Nesting, operands: &'p [Expr], span: Span) -> Run {
        let function = self.eval(&operands[0])?;
        self.with_callee(&function, nesting, span, |machine, callee| {
            machine.push_arguments(&operands[1..])?;
            machine.enter(callee, &operands[1..])
        })
    }

    /// Runs a function without parameters.
    pub fn run_alone(&mut self, function: Id<Function>, captures: &[Value]) -> Run {
        let function = &self.program.code.functions[function];
        let below = self.stack.len();
        self.stack.extend(captures.iter().rev().cloned());
        let value = self.enter(Callee { function, base: self.stack.len(), nesting: 1, span: function.body.span }, &[]);
        self.stack.truncate(below);
        value
    }

    /// Pushes the captures of `function`, and runs `inner`, which may then call it any number of times.
    pub(super) fn with_callee<T>(
        &mut self,
        function: &Value,
        nesting: Nesting,
        span: Span,
        inner: impl FnOnce(&mut Self, Callee<'p>) -> Run<T>,
    ) -> Run<T> {
        let Value::Function(_, function, captures) = function else {
            unreachable!("the checker let a call of no function through")
        };
        let function = &self.program.code.functions[*function];
        let below = self.stack.len();
        self.meter.fuel -= captures.len() as i64 / 4;
        self.stack.extend(captures.iter().rev().cloned());
        let result = inner(self, Callee { function, base: self.stack.len(), nesting, span });
        self.stack.truncate(below);
        result
    }

    /// Calls the function of a `fold`. The accumulator is moved, so that the function can extend it in place.
    #[inline]
    pub(super) fn accumulate(&mut self, callee: Callee<'p>, so_far: Value, item: Value) -> Run {
        self.stack.push(so_far);
        self.stack.push(item);
        self.enter(callee, &[])
    }

    #[inline]
    pub(super) fn call_with<const N: usize>(&mut self, callee: Callee<'p>, arguments: [&Value; N]) -> Run {
        self.stack.extend(arguments.iter().map(|&argument| argument.clone()));
        self.enter(callee, &[])
    }

    #[inline]
    fn push_arguments(&mut self, arguments: &'p [Expr]) -> Run<()> {
        for argument in arguments {
            let value = self.eval(argument)?;
            self.stack.push(value);
        }
        Ok(())
    }

    /// Runs a function whose arguments are on the stack. `written` has the argument expressions, for the spans of
    /// errors, and is empty if a builtin makes the call.
    #[inline]
    fn enter(&mut self, callee: Callee<'p>, written: &[Expr]) -> Run {
        let Callee { function, base, nesting, span } = callee;
        self.meter.spend(function.slots as usize / 8, span)?;
        self.meter.descend(nesting.into(), span)?;
        if !function.parameter_checks.is_empty() {
            self.check_arguments(callee, written)?;
        }
        let mut result = self.in_frame(base, function.slots, |machine| {
            if machine.meter.nesting < SHALLOW {
                machine.eval(&function.body)
            } else {
                machine.eval_deep(&function.body)
            }
        });
        self.meter.nesting -= u32::from(nesting);
        if let Err(error) = &mut result {
            trace(error, callee);
        }
        result
    }

    #[inline(never)]
    pub(super) fn eval_deep(&mut self, expr: &'p Expr) -> Run {
        deeper(|| self.eval(expr))
    }

    #[inline]
    pub(super) fn in_frame<T>(&mut self, base: usize, slots: u32, inner: impl FnOnce(&mut Self) -> T) -> T {
        while self.stack.len() < base + slots as usize {
            self.stack.push(Value::None);
        }
        let outer = std::mem::replace(&mut self.base, base);
        let result = inner(self);
        self.base = outer;
        self.stack.truncate(base);
        result
    }

    #[inline(never)]
    fn check_arguments(&mut self, callee: Callee<'p>, written: &[Expr]) -> Run<()> {
        callee.function.parameter_checks.iter().try_for_each(|&(slot, refinement)| {
            let argument = self.stack[callee.base + slot as usize].clone();
            self.require(&argument, refinement, written.get(slot as usize).map_or(callee.span, |it| it.span))
        })
    }
}

/// Adds this call to the trace of an error.
#[cold]
fn trace(error: &mut Diagnostic, Callee { function, span, .. }: Callee<'_>) {
    let is_call = span != function.body.span && !function.name.is_empty();
    if is_call && error.labels.len() <= LONGEST_TRACE && error.labels.iter().all(|label| label.span != span) {
        *error = error.clone().with_label(span, format!("in this call of `{}`", function.name));
    }
}
