//! Evaluates expressions. `eval` handles the common operations and leaves the rest to `eval_rest`, which keeps its
//! native stack frame small.
//!
//! `int` and `truth` are shortcuts that return a plain number or bool. Each entry point takes one step of fuel, so one
//! that hands an expression on to another first gives its step back.

use staunch_core::Span;
use staunch_core::limits::deeper;

use super::{Machine, Run};
use crate::builtin::Builtin;
use crate::code::Code;
use crate::program::{Arm, Expr, Op, Pattern, Slot};
use crate::syntax::tree::Operator;
use crate::value::Value;

impl<'p> Machine<'p> {
    #[inline]
    pub(super) fn slot(&mut self, slot: Slot) -> &mut Value {
        &mut self.stack[self.base + slot as usize]
    }

    #[inline]
    pub(super) fn captured(&self, index: u32) -> &Value {
        &self.stack[self.base - 1 - index as usize]
    }

    pub(super) fn eval(&mut self, mut expr: &'p Expr) -> Run {
        loop {
            self.meter.fuel -= 1;
            let span = expr.span;
            expr = match &expr.op {
                Op::Constant(value) => return Ok(value.clone()),
                &Op::Local(slot) => return Ok(self.slot(slot).clone()),
                &Op::Take(slot) => return Ok(std::mem::take(self.slot(slot))),
                &Op::Captured(index) => return Ok(self.captured(index).clone()),
                &Op::LocalField(slot, field) => return Ok(self.slot(slot).items()[field as usize].clone()),
                &Op::TakeField(slot, field) => return Ok(self.slot(slot).take_field(field as usize)),
                &Op::Global(global) if let Some(value) = &self.globals[global] => return Ok(value.clone()),
                Op::Int(operator, at, pair) => return self.int_operation(*operator, *at, pair, span).map(Value::Int),
                Op::CompareInts(..) | Op::Not(_) | Op::And(_) | Op::Or(_) => {
                    self.meter.fuel += 1;
                    return self.truth(expr).map(Value::Bool);
                }
                Op::Call(function, nesting, arguments) => return self.call(*function, *nesting, arguments, span),
                Op::Builtin(builtin, nesting, arguments) => return self.builtin(*builtin, *nesting, arguments, span),
                Op::Template(pieces) => return self.interpolate(pieces, span),
                Op::Record(site, values) => return self.record_literal(*site, values, span),
                Op::If(branches, otherwise) => self.choose(branches)?.unwrap_or(otherwise),
                Op::Match(subject, arms) => self.arm(subject, arms)?,
                Op::Let(bindings, body) => {
                    for (slot, value) in bindings {
                        *self.slot(*slot) = self.eval(value)?;
                    }
                    body
                }
                _ => return self.eval_rest(expr),
            };
        }
    }

    /// Evaluates `expr` into `place`, which holds `none`. Constants and `Int`s need no call.
    #[inline(always)]
    pub(super) fn eval_into(&mut self, expr: &'p Expr, place: &mut Value) -> Run<()> {
        match &expr.op {
            Op::Constant(value) => {
                self.meter.fuel -= 1;
                place.fill(value.clone());
            }
            Op::Int(..) => place.fill(Value::Int(self.int(expr)?)),
            _ => place.fill(self.eval(expr)?),
        }
        Ok(())
    }

    #[inline(never)]
    fn eval_rest(&mut self, expr: &'p Expr) -> Run {
        let span = expr.span;
        match &expr.op {
            &Op::Global(global) => self.global(global),
            Op::Field(owner, field) => Ok(self.eval(owner)?.take_field(*field as usize)),
            Op::OptionalField(owner, field) => {
                Ok(self.eval(owner)?.items().get(*field as usize).cloned().unwrap_or_default())
            }
            Op::Index(pair) => self.index(pair, span),
            Op::Negate(operand) => match self.eval(operand)? {
                Value::Float(real) => Ok(Value::Float(-real)),
                int => int.int().checked_neg().map_or_else(|| overflow(span), |int| Ok(Value::Int(int))),
            },
            Op::Float(operator, at, pair) => self.float_operation(*operator, *at, pair, span).map(Value::Float),
            Op::Compare(orders, pair) => {
                borrow!(left = self.eval(&pair.0));
                borrow!(right = self.eval(&pair.1));
                self.meter.read(left.bytes().min(right.bytes()), span)?;
                Ok(Value::Bool(orders.has(left.order(right))))
            }
            Op::Equal(wanted, pair) => {
                borrow!(left = self.eval(&pair.0));
                borrow!(right = self.eval(&pair.1));
                Ok(Value::Bool(self.equal(left, right, span)? == *wanted))
            }
            Op::Concatenate(pair) => {
                let left = self.eval(&pair.0)?;
                borrow!(right = self.eval(&pair.1));
                self.concatenate(left, right, span)
            }
            Op::Coalesce(pair) => match self.eval(&pair.0)? {
                Value::None => self.eval(&pair.1),
                present => Ok(present),
            },
            Op::List(items) => self.eval_all(items, span).and_then(|items| self.list(items, span)),
            Op::Map(entries) => self.map_literal(entries, span),
            Op::Draft(site, entries) => Ok(Value::Draft(*site, self.eval_all(entries, span)?)),
            Op::ListOf(head, element) => self.list_of(head, element, span),
            Op::MapOf(head, entry) => self.map_of(head, &entry.0, &entry.1, span),
            Op::Label(mention, text) => self.eval(text).and_then(|text| self.label(*mention, text, span)),
            Op::Variant(sum, name) => self.eval(name).and_then(|name| self.variant(*sum, name.text(), span)),
            Op::Apply(nesting, operands) => self.apply(*nesting, operands, span),
            Op::Matches(regex, text) => {
                self.eval(text).and_then(|text| self.matches(*regex, text.text(), span)).map(Value::Bool)
            }
            &Op::Closure(function) => self.closure(function, span),
            Op::Refined(refinement, value) => {
                let value = self.eval(value)?;
                self.require(&value, *refinement, span).and(Ok(value))
            }
            Op::FirstFit(sum, readings) => self.first_fit(*sum, readings, span),
            Op::Part(part) => self.part(&part.0, &part.1, span),
            Op::Deep(inner) => {
                self.meter.fuel += 1;
                self.eval_deep(inner)
            }
            _ => self.eval(expr),
        }
    }

    /// Evaluates an expression of type `Int`. The common cases never build a [`Value`].
    #[inline(always)]
    pub(super) fn int(&mut self, expr: &'p Expr) -> Run<i64> {
        self.meter.fuel -= 1;
        match &expr.op {
            Op::Constant(value) => Ok(value.int()),
            &(Op::Local(slot) | Op::Take(slot)) => Ok(self.slot(slot).int()),
            Op::Int(operator, at, pair) => self.int_operation(*operator, *at, pair, expr.span),
            _ => self.other_int(expr),
        }
    }

    #[inline(never)]
    fn other_int(&mut self, expr: &'p Expr) -> Run<i64> {
        match expr.op {
            Op::Captured(index) => Ok(self.captured(index).int()),
            Op::Builtin(Builtin::Len, _, ref arguments) => self.length(&arguments[0], expr.span),
            Op::LocalField(slot, field) | Op::TakeField(slot, field) => {
                Ok(self.slot(slot).items()[field as usize].int())
            }
            _ => {
                self.meter.fuel += 1;
                borrow!(value = self.eval(expr));
                Ok(value.int())
            }
        }
    }

    fn int_operation(&mut self, operator: Operator, at: u32, pair: &'p (Expr, Expr), span: Span) -> Run<i64> {
        let left = self.int(&pair.0)?;
        let right = self.int(&pair.1)?;
        let result = match operator {
            Operator::Add => left.checked_add(right),
            Operator::Subtract => left.checked_sub(right),
            Operator::Multiply => left.checked_mul(right),
            _ if right == 0 => return division_by_zero(operator_span(span, at)),
            Operator::Divide => left.checked_div(right),
            _ => Some(left.wrapping_rem(right)),
        };
        result.map_or_else(|| overflow(operator_span(span, at)), Ok)
    }

    fn float_operation(&mut self, operator: Operator, at: u32, pair: &'p (Expr, Expr), span: Span) -> Run<f64> {
        borrow!(left = self.eval(&pair.0));
        borrow!(right = self.eval(&pair.1));
        let (left, right) = (left.float(), right.float());
        let result = match operator {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            _ if right == 0.0 => return division_by_zero(operator_span(span, at)),
            _ => left / right,
        };
        if result.is_finite() {
            Ok(result)
        } else {
            Code::NotFinite.fail(operator_span(span, at), "the result is too large for a `Float`")
        }
    }

    pub(super) fn truth(&mut self, expr: &'p Expr) -> Run<bool> {
        self.meter.fuel -= 1;
        Ok(match &expr.op {
            Op::CompareInts(orders, pair) => orders.has(self.int(&pair.0)?.cmp(&self.int(&pair.1)?)),
            Op::Not(operand) => !self.truth(operand)?,
            Op::And(pair) => self.truth(&pair.0)? && self.truth(&pair.1)?,
            Op::Or(pair) => self.truth(&pair.0)? || self.truth(&pair.1)?,
            _ => {
                self.meter.fuel += 1;
                borrow!(value = self.eval(expr));
                value.truth()
            }
        })
    }

    /// The branch of the first condition that holds.
    #[inline]
    pub(super) fn choose<T>(&mut self, branches: &'p [(Expr, T)]) -> Run<Option<&'p T>> {
        for (test, chosen) in branches {
            if self.truth(test)? {
                return Ok(Some(chosen));
            }
        }
        Ok(None)
    }

    #[inline(never)]
    fn arm(&mut self, subject: &'p Expr, arms: &'p [Arm]) -> Run<&'p Expr> {
        borrow!(subject = self.eval(subject));
        for arm in arms {
            if self.fits(&arm.pattern, subject) && arm.guard.as_ref().map_or(Ok(true), |guard| self.truth(guard))? {
                return Ok(&arm.value);
            }
        }
        unreachable!("the checker let a `match` through that is not exhaustive")
    }

    /// Whether `value` matches `pattern`. It binds the pattern's names as it goes.
    fn fits(&mut self, pattern: &Pattern, value: &Value) -> bool {
        self.meter.fuel -= 1;
        match pattern {
            Pattern::Any => true,
            Pattern::Bind(slot) => {
                *self.slot(*slot) = value.clone();
                true
            }
            Pattern::Equal(constant) => {
                self.meter.fuel -= constant.bytes() as i64 / 64;
                constant.order(value).is_eq()
            }
            Pattern::Present(content) => !value.is_none() && self.fits(content, value),
            Pattern::Variant(variant, fields) => {
                self.program.shape_of(value) == Some(*variant)
                    && fields
                        .iter()
                        .all(|(field, pattern)| deeper(|| self.fits(pattern, &value.items()[*field as usize])))
            }
            Pattern::Either(alternatives) => alternatives.iter().any(|alternative| self.fits(alternative, value)),
        }
    }
}

fn operator_span(within: Span, start: u32) -> Span {
    Span { start, end: start + 1, ..within }
}

pub fn overflow<T>(span: Span) -> Run<T> {
    Code::Overflow.fail(span, "the result does not fit in an `Int`")
}

fn division_by_zero<T>(span: Span) -> Run<T> {
    Code::DivisionByZero.fail(span, "division by zero")
}
