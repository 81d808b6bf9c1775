//! Structural equality, which is charged for what it looks at.

use staunch_core::Span;
use staunch_core::limits::deeper;

use super::{Machine, Run};
use crate::value::Value;

impl Machine<'_> {
    /// Whether two values are equal. A program cannot compare functions or parts with `==`; those cases serve only to
    /// tell whether two included parts are the same.
    pub fn equal(&mut self, left: &Value, right: &Value, span: Span) -> Run<bool> {
        let is_alike = match (left, right) {
            (Value::List(..), Value::List(..)) | (Value::Set(_), Value::Set(_)) | (Value::Map(..), Value::Map(..)) => {
                true
            }
            (Value::Record(..), Value::Record(..)) => self.program.shape_of(left) == self.program.shape_of(right),
            (Value::Function(_, left, _), Value::Function(_, right, _)) => left == right,
            (Value::Part(_, left), Value::Part(_, right)) => {
                return Ok(left.origin == right.origin && self.all_equal(&left.inputs, &right.inputs, span)?);
            }
            (Value::List(..) | Value::Set(_) | Value::Map(..) | Value::Record(..), _) => false,
            _ => {
                self.meter.read(left.bytes().min(right.bytes()), span)?;
                return Ok(left.order(right).is_eq());
            }
        };
        Ok(is_alike && self.all_equal(left.items(), right.items(), span)?)
    }

    pub fn all_equal(&mut self, left: &[Value], right: &[Value], span: Span) -> Run<bool> {
        if left.len() != right.len() || std::ptr::eq(left, right) {
            return Ok(left.len() == right.len());
        }
        deeper(|| {
            for (left, right) in left.iter().zip(right) {
                self.meter.spend(1, span)?;
                if !self.equal(left, right, span)? {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }
}
