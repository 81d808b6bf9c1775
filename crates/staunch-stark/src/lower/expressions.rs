//! Lowers expressions and function bodies: picks the int or the real form of each operator, and adds the conversions.

use staunch_core::Span;
use staunch_core::limits::deeper;

use super::Lowerer;
use crate::check::{DefKind, Symbol};
use crate::ir::{ExprList, ExprNode, ExprRef, FunctionId, Op, Site, SlotId, StmtNode, StmtRef};
use crate::syntax::ast::{BinaryOperator, Binding, Body, BodyId, Expr, ExprId, NameId, UnaryOperator};
use crate::{Type, Value};

impl Lowerer<'_> {
    pub fn body(&mut self, body: BodyId, result: Type) -> StmtRef {
        deeper(|| {
            let stmt = match self.tree.bodies[body].kind {
                Body::Return(value) => StmtNode::Return(self.converted(value, result)),
                Body::If { condition, then, otherwise } => StmtNode::If {
                    condition: self.expr(condition),
                    then: self.body(then, result),
                    otherwise: self.body(otherwise, result),
                },
                Body::Let(binding, body) => {
                    let (slot, value) = self.binding(binding);
                    StmtNode::Let { slot, value, body: self.body(body, result) }
                }
                Body::Block(body) => return self.body(body, result),
            };
            self.ir.stmts.push(stmt)
        })
    }

    pub fn binding(&mut self, binding: Binding) -> (SlotId, ExprRef) {
        let value = self.expr(binding.value);
        (self.allocate(binding.name), value)
    }

    fn push(&mut self, node: ExprNode, ty: Type, span: Span) -> ExprRef {
        self.ir.expr_spans.push(span);
        self.ir.expr_types.push(ty);
        self.ir.exprs.push(node)
    }

    fn literal(&mut self, value: Value, span: Span) -> ExprRef {
        self.push(ExprNode::Literal(value), value.ty(), span)
    }

    fn site(&mut self) -> Site {
        self.sites += 1;
        Site(self.sites - 1)
    }

    fn list(&mut self, exprs: impl IntoIterator<Item = (ExprId, Type)>) -> ExprList {
        let exprs: Vec<_> = exprs.into_iter().map(|(expr, ty)| self.converted(expr, ty)).collect();
        let start = self.ir.expr_lists.len() as u32;
        self.ir.expr_lists.extend(exprs);
        ExprList { start, end: self.ir.expr_lists.len() as u32 }
    }

    /// `expr` as a value of type `target`. A bool becomes a number only as a penalty, or to be compared.
    pub fn converted(&mut self, expr: ExprId, target: Type) -> ExprRef {
        let lowered = self.expr(expr);
        let span = self.ir.expr_spans[lowered];
        let node = match (self.ir.exprs[lowered], self.ir.expr_types[lowered], target) {
            (ExprNode::Literal(Value::Int(int)), _, Type::Real) => ExprNode::Literal(Value::Real(int as f64)),
            (_, Type::Int, Type::Real) => ExprNode::Unary(Op::Widen, lowered),
            (_, Type::Real, Type::Int) => ExprNode::Unary(Op::Truncate, lowered),
            (_, Type::Bool, Type::Int | Type::Real) => {
                let number = |int| if target == Type::Int { Value::Int(int) } else { Value::Real(int as f64) };
                ExprNode::If {
                    condition: lowered,
                    then: self.literal(number(1), span),
                    otherwise: self.literal(number(0), span),
                }
            }
            _ => return lowered,
        };
        self.push(node, target, span)
    }

    /// An index as an int. One that may have a fraction is checked when it is used.
    fn index(&mut self, index: ExprId) -> ExprRef {
        if self.types.is_whole(index) {
            return self.converted(index, Type::Int);
        }
        let real = self.expr(index);
        self.push(ExprNode::Unary(Op::ToIndex, real), Type::Int, self.ir.expr_spans[real])
    }

    pub fn expr(&mut self, expr: ExprId) -> ExprRef {
        let ty = self.types.of_expr(expr);
        let span = self.tree.exprs[expr].span;
        deeper(|| match (&self.tree.exprs[expr].kind, ty) {
            (&Expr::Parenthesised(inner) | &Expr::Unary(UnaryOperator::Plus, inner), Some(_)) => self.expr(inner),
            (kind, _) => {
                let node = ty.and_then(|ty| self.node(kind, ty, span));
                let lowered = self.push(node.unwrap_or(ExprNode::Invalid), ty.unwrap_or(Type::Real), span);
                if self.in_step {
                    self.ir.step_operations += 1;
                    if matches!(node, Some(ExprNode::Call { .. })) {
                        self.step_calls.push(lowered);
                    }
                }
                lowered
            }
        })
    }

    fn node(&mut self, expr: &Expr, ty: Type, span: Span) -> Option<ExprNode> {
        Some(match *expr {
            Expr::Int(int) => ExprNode::Literal(Value::Int(int?)),
            Expr::Real(real) => ExprNode::Literal(Value::Real(real)),
            Expr::Bool(truth) => ExprNode::Literal(Value::Bool(truth)),
            Expr::Name(name) => self.name(name, span)?,
            Expr::Parenthesised(_) | Expr::Unary(UnaryOperator::Plus, _) => return None,
            Expr::Unary(UnaryOperator::Not, operand) => ExprNode::Not(self.expr(operand)),
            Expr::Unary(UnaryOperator::Minus, operand) => self.apply(Op::Negate, Some(Op::IntNegate), &[operand])?,
            Expr::Binary(operator, left, right) => self.binary(operator, left, right)?,
            Expr::Conditional { condition, then, otherwise } => ExprNode::If {
                condition: self.expr(condition),
                then: self.converted(then, ty),
                otherwise: self.converted(otherwise, ty),
            },
            Expr::Call(name, ref arguments) => match self.symbols.symbol(name)? {
                Symbol::Builtin(builtin) => self.apply(builtin.on_reals, builtin.on_ints, arguments)?,
                _ => self.call(self.find(name)?, arguments),
            },
            Expr::Index(name, index) => ExprNode::Index(self.find(name)?, self.index(index)),
            Expr::Uniform(low, high) => {
                ExprNode::Uniform { low: self.converted(low, ty), high: self.converted(high, ty), site: self.site() }
            }
            Expr::Gaussian(mean, variance) => ExprNode::Gaussian {
                mean: self.converted(mean, ty),
                variance: self.converted(variance, ty),
                site: self.site(),
            },
            Expr::Choice(ref options) => {
                ExprNode::Choice { options: self.list(options.iter().map(|&option| (option, ty))), site: self.site() }
            }
        })
    }

    fn name(&mut self, name: NameId, span: Span) -> Option<ExprNode> {
        Some(match self.symbols.symbol(name)? {
            Symbol::Defined(definition) => match self.symbols.definitions[definition].kind {
                DefKind::EnumValue(id, index) => ExprNode::Literal(Value::Enum(id, index)),
                _ => ExprNode::Slot(self.find(name)?),
            },
            Symbol::Draw => {
                let [low, high] = [0.0, 1.0].map(|end| self.literal(Value::Real(end), span));
                ExprNode::Uniform { low, high, site: self.site() }
            }
            Symbol::Time => ExprNode::Time,
            Symbol::Pi => ExprNode::Literal(Value::Real(std::f64::consts::PI)),
            Symbol::Builtin(_) => return None,
        })
    }

    fn binary(&mut self, operator: BinaryOperator, left: ExprId, right: ExprId) -> Option<ExprNode> {
        let (on_reals, on_ints) = match operator {
            BinaryOperator::And => return Some(ExprNode::And(self.expr(left), self.expr(right))),
            BinaryOperator::Or => return Some(ExprNode::Or(self.expr(left), self.expr(right))),
            BinaryOperator::Compare(relation) => (Op::Compare(relation), Some(Op::IntCompare(relation))),
            BinaryOperator::Add => (Op::Add, Some(Op::IntAdd)),
            BinaryOperator::Subtract => (Op::Subtract, Some(Op::IntSubtract)),
            BinaryOperator::Multiply => (Op::Multiply, Some(Op::IntMultiply)),
            BinaryOperator::Divide => (Op::Divide, Some(Op::IntDivide)),
            BinaryOperator::FloorDivide => (Op::FloorDivide, Some(Op::IntFloorDivide)),
            BinaryOperator::Remainder => (Op::Remainder, Some(Op::IntRemainder)),
            BinaryOperator::Power => (Op::Pow, None),
        };
        self.apply(on_reals, on_ints, &[left, right])
    }

    /// The int form of an operation if it has one and no operand is a real, or else its real form.
    fn apply(&mut self, on_reals: Op, on_ints: Option<Op>, operands: &[ExprId]) -> Option<ExprNode> {
        let has_real = operands.iter().any(|&operand| self.types.of_expr(operand) == Some(Type::Real));
        let (op, ty) = on_ints.filter(|_| !has_real).map_or((on_reals, Type::Real), |op| (op, Type::Int));
        match *operands {
            [operand] => Some(ExprNode::Unary(op, self.converted(operand, ty))),
            [left, right] => Some(ExprNode::Binary(op, self.converted(left, ty), self.converted(right, ty))),
            _ => None,
        }
    }

    fn call(&mut self, function: FunctionId, arguments: &[ExprId]) -> ExprNode {
        let types: Vec<_> = self.ir.functions[function].parameters.iter().map(|&slot| self.ir.slots[slot].ty).collect();
        ExprNode::Call { function, arguments: self.list(arguments.iter().copied().zip(types)), site: self.site() }
    }
}
