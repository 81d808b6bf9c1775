//! F-strings, and `%` and `format` on a literal. Their templates are parsed here, and not at each use.

use super::Compiler;
use crate::Value;
use crate::ast::{Expr, ExprId, Piece};
use crate::runtime::builtins::format::{self, Field};
use crate::runtime::code::{Op, Reg};

/// The most operands of a `%` or a `format` whose template is parsed in advance.
const MOST_OPERANDS: usize = 255;

impl Compiler<'_> {
    pub fn f_string(&mut self, pieces: &[Piece], to: Reg) -> Op {
        let mut operands = 0..;
        let parsed = Value::tuple(pieces.iter().map(|piece| match *piece {
            Piece::Text(ref text) => Value::from(&**text),
            Piece::Field { is_repr, .. } => {
                let conversion = if is_repr { b'r' } else { Field::F_STRING };
                Field { operand: operands.next().unwrap_or_default(), conversion }.into_piece()
            }
        }));
        let values = Vec::from_iter(pieces.iter().filter_map(Piece::value));
        let (first, count) = self.evaluate_consecutive(values.into_iter());
        Op::Format(to, parsed, first, count, false)
    }

    /// The instruction for `template % operand`, if the template is a literal that fits the operands.
    pub fn interpolation(&mut self, template: ExprId, operand: ExprId, to: Reg) -> Option<Op> {
        let template = self.string_literal(template)?;
        let pieces = |count| format::pieces_of_interpolation(template.as_string_bytes()?, count);
        match &self.tree.exprs[self.tree.unparenthesised(operand)].kind {
            Expr::Tuple(items) if items.len() > MOST_OPERANDS => None,
            Expr::Tuple(items) => {
                let parsed = Value::tuple(pieces(items.len())?.drain(0));
                let (first, count) = self.evaluate_consecutive(items.iter().copied());
                Some(Op::Format(to, parsed, first, count, false))
            }
            _ => {
                let parsed = Value::tuple([template.clone()].into_iter().chain(pieces(1)?.drain(0)));
                Some(Op::FormatOne(to, parsed, self.first_operand(operand, to)))
            }
        }
    }

    /// The instruction for `template.format(…)`, if the template is a literal that fits the arguments. The last of the
    /// `values` belong to the `names`.
    pub fn format_call(
        &mut self,
        template: ExprId,
        values: impl ExactSizeIterator<Item = ExprId>,
        names: &[Value],
        to: Reg,
    ) -> Option<Op> {
        let template = self.string_literal(template).filter(|_| values.len() <= MOST_OPERANDS)?;
        let parsed = Value::tuple(format::pieces_of_format(&template, values.len(), names)?.drain(0));
        let (first, count) = self.evaluate_consecutive(values);
        Some(Op::Format(to, parsed, first, count, true))
    }

    fn string_literal(&self, expr: ExprId) -> Option<Value> {
        let is_literal = matches!(self.tree.exprs[self.tree.unparenthesised(expr)].kind, Expr::String(_));
        self.constants.get(expr).filter(|_| is_literal).cloned()
    }
}
