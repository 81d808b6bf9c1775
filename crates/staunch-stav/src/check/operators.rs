//! The types of the operators. The left operand has no expected type, and gives one to the right.

use staunch_core::Span;

use super::{Checker, Typed, broken};
use crate::code::Code;
use crate::program::{Op, OrderingSet};
use crate::syntax::tree::{self, ExprKind, Operator};
use crate::types::{BOOL, BROKEN, FLOAT, INT, STR, Ty, Type};
use crate::value::Value;

impl<'a> Checker<'a> {
    pub(super) fn negate(&mut self, operand: &tree::Expr, span: Span, wanted: Option<Ty>) -> Typed {
        let (value, ty) = match wanted {
            Some(FLOAT) if is_integer_literal(operand) => (self.check(operand, FLOAT), FLOAT),
            _ => self.infer(operand),
        };
        let op = match value.constant() {
            _ if !matches!(ty, INT | FLOAT) => return self.needs(operand.span, "`-` needs a number", ty),
            Some(Value::Int(int)) => Op::Constant(Value::Int(-int)),
            Some(Value::Float(real)) => Op::Constant(Value::Float(-real)),
            _ => Op::Negate(value.into()),
        };
        (op.at(span), ty)
    }

    pub(super) fn binary(&mut self, binary: &tree::Binary, span: Span) -> Typed {
        let tree::Binary { left, operator, right } = binary;
        let orders = match operator.kind {
            Operator::And | Operator::Or => {
                let operands = Box::new((self.check(left, BOOL), self.check(right, BOOL)));
                return (
                    if operator.kind == Operator::And { Op::And(operands) } else { Op::Or(operands) }.at(span),
                    BOOL,
                );
            }
            Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide | Operator::Remainder => {
                return self.arithmetic(binary, span);
            }
            Operator::Less => OrderingSet(0b001),
            Operator::LessOrEqual => OrderingSet(0b011),
            Operator::Greater => OrderingSet(0b100),
            Operator::GreaterOrEqual => OrderingSet(0b110),
            Operator::NotEqual => OrderingSet(0b101),
            Operator::Equal | Operator::Coalesce | Operator::Concatenate => OrderingSet(0b010),
        };
        let (left, ty) = self.infer(left);
        let (is_fit, need) = match operator.kind {
            Operator::Coalesce => (self.types.is_option(ty), "an option"),
            Operator::Concatenate => (ty == STR || matches!(self.types[ty], Type::List(_)), "strings or lists"),
            Operator::Equal | Operator::NotEqual => (!self.types.is_opaque(ty), "values without functions or parts"),
            _ => (self.types.is_ordered(ty), "numbers, strings or plain variants"),
        };
        let ty = if is_fit {
            ty
        } else {
            self.needs(operator.span, format!("`{}` needs {need}", self.text(operator.span)), ty).1
        };
        let expected = if operator.kind == Operator::Coalesce { self.types.content(ty) } else { ty };
        let operands = Box::new((left, self.check(right, expected)));
        let (op, ty) = match operator.kind {
            Operator::Coalesce => (Op::Coalesce(operands), expected),
            Operator::Concatenate => (Op::Concatenate(operands), ty),
            _ if ty == INT => (Op::CompareInts(orders, operands), BOOL),
            Operator::Equal | Operator::NotEqual => (Op::Equal(operator.kind == Operator::Equal, operands), BOOL),
            _ => (Op::Compare(orders, operands), BOOL),
        };
        (op.at(span), ty)
    }

    fn arithmetic(&mut self, tree::Binary { left, operator, right }: &tree::Binary, span: Span) -> Typed {
        let (left, first) = self.infer(left);
        let (right, second) = self.infer(right);
        let symbol = self.text(operator.span);
        let takes_floats = operator.kind != Operator::Remainder;
        let (code, help) = match (first, second) {
            (INT, INT) => return (Op::Int(operator.kind, operator.span.start, (left, right).into()).at(span), INT),
            (FLOAT, FLOAT) if takes_floats => {
                return (Op::Float(operator.kind, operator.span.start, (left, right).into()).at(span), FLOAT);
            }
            (BROKEN, _) | (_, BROKEN) => return broken(span),
            (INT, FLOAT) | (FLOAT, INT) if takes_floats => {
                (Code::IntWithFloat, Some("convert one with `toFloat` or `toInt`"))
            }
            _ => (
                Code::Mismatch,
                (symbol == "+" && self.types.has_length(first)).then_some("`++` joins strings and lists"),
            ),
        };
        let need = if takes_floats { "two `Int`s or two `Float`s" } else { "two `Int`s" };
        let message =
            format!("`{symbol}` needs {need}, found {} and {}", self.types.name(first), self.types.name(second));
        self.diagnostics
            .push(staunch_core::Diagnostic { help: help.map(Into::into), ..code.at(operator.span, message) });
        broken(span)
    }
}

fn is_integer_literal(mut expr: &tree::Expr) -> bool {
    while let ExprKind::Parenthesised(inner) | ExprKind::Negate(inner) = &expr.kind {
        expr = inner;
    }
    matches!(expr.kind, ExprKind::Int(_))
}
