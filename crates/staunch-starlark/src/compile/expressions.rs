//! Operators, conditions, and the way in to every other expression.

use staunch_core::limits::deeper;

use super::builder::Jumps;
use super::{Compiler, FunctionBuilder};
use crate::Value;
use crate::ast::{BinaryOperator, Expr, ExprId, Node, UnaryOperator};
use crate::runtime::builtins::universe;
use crate::runtime::code::{InstructionSpan, Op, OrderTest, Reg};
use crate::runtime::value::attribute::InlineCache;

/// The right operand of an instruction that has a form for a constant.
pub(super) enum Operand {
    Register(Reg),
    Constant(Value),
}

impl Compiler<'_> {
    /// Frees the temporaries that `inner` reserves.
    pub fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let in_use = self.builder.registers_in_use;
        let result = inner(self);
        self.builder.registers_in_use = in_use;
        result
    }

    /// Compiles code that may not run. The variables that it binds do not count as bound afterwards.
    pub fn conditionally<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let branch_start = self.builder.branch_start();
        let result = deeper(|| inner(self));
        self.builder.end_branch(branch_start);
        result
    }

    /// The span of the expression `whole`, whose operator follows its operand `first`.
    pub fn place(&self, whole: ExprId, first: ExprId) -> InstructionSpan {
        InstructionSpan { operator_from: self.tree.exprs[first].span.end, ..self.tree.exprs[whole].span.into() }
    }

    /// If `expr` is just a local variable, returns its register, so that it need not be copied. Returns `None` if a
    /// catch block could assign the variable before the register is read.
    pub fn named_register(&mut self, expr: ExprId) -> Option<Reg> {
        match self.tree.exprs[self.tree.unparenthesised(expr)].kind {
            Expr::Name(name) if !self.builder.has_catch_block => self.bound_register(name),
            _ => None,
        }
    }

    /// A register with the value of `expr`: that of its variable, or a new temporary.
    pub fn operand(&mut self, expr: ExprId) -> Reg {
        self.named_register(expr).unwrap_or_else(|| self.temporary(expr))
    }

    pub fn temporary(&mut self, expr: ExprId) -> Reg {
        let register = self.builder.reserve(1);
        self.evaluate(expr, register);
        register
    }

    /// The first operand of an instruction whose result goes to `to`. It shares that register if it can, which keeps
    /// frames small and lets `a + b + c` grow one string.
    pub fn first_operand(&mut self, expr: ExprId, to: Reg) -> Reg {
        self.named_register(expr).unwrap_or_else(|| {
            let register = self.scratch(to);
            self.evaluate(expr, register);
            register
        })
    }

    /// A register for the partial results of a value that is to end in `to`: `to` itself, unless that is a variable.
    pub fn scratch(&mut self, to: Reg) -> Reg {
        if self.builder.is_temporary(to) { to } else { self.builder.reserve(1) }
    }

    /// Builds a value in several `steps`, and leaves it in `to`. If `to` is a variable, it gets only the finished
    /// value.
    pub fn build(&mut self, to: Reg, place: impl Into<InstructionSpan>, steps: impl FnOnce(&mut Self, Reg)) {
        let scratch = self.scratch(to);
        steps(self, scratch);
        if scratch != to {
            self.builder.emit(Op::Take(to, scratch), place);
        }
    }

    pub fn right_operand(&mut self, expr: ExprId) -> Operand {
        self.constants.get(expr).cloned().map_or_else(|| Operand::Register(self.operand(expr)), Operand::Constant)
    }

    /// Leaves the value of `expr` in `to`. A variable is written only as the last thing, since `expr` may read it.
    pub fn evaluate(&mut self, expr: ExprId, to: Reg) {
        match self.constants.get(expr) {
            Some(value) => _ = self.builder.emit(Op::Constant(to, value.clone()), self.tree.exprs[expr].span),
            None => deeper(|| self.scoped(|this| this.compute(expr, to))),
        }
    }

    /// Like `evaluate`, for the right side of an assignment to `target`. A chain such as `x = x + a + b` is compiled
    /// with [`Op::AddPart`], so that a long string in `x` can grow in place.
    pub fn evaluate_for(&mut self, target: ExprId, value: ExprId, to: Reg) {
        // 1. Flatten the chain of additions into its first operand and the later ones, last first.
        let mut first = value;
        let mut sums = Vec::new();
        while let Expr::Binary(BinaryOperator::Add, left, right) = self.tree.exprs[first].kind {
            sums.push((self.place(first, left), right));
            first = left;
        }

        // 2. See whether the first operand may be the target. This only chooses instructions: the machine checks that
        // the two are the same object.
        let grows = match (&self.tree.exprs[target].kind, &self.tree.exprs[first].kind) {
            (&Expr::Name(target), &Expr::Name(first)) => self.variable(target) == self.variable(first),
            (Expr::Index(..), Expr::Index(..)) => true,
            _ => false,
        };
        if sums.len() < 2 || !grows {
            return self.evaluate(value, to);
        }
        self.scoped(|this| {
            // 3. Emit the additions. The three registers are for the partial sum, and for its head and tail if it is
            // split.
            let part = this.builder.reserve(3);
            let mut left = this.first_operand(first, part);
            while let Some((place, right)) = sums.pop() {
                let op = match this.scoped(|this| this.right_operand(right)) {
                    right if sums.is_empty() => arithmetic(BinaryOperator::Add, to, left, right),
                    Operand::Register(right) => Op::AddPart(part, left, right),
                    Operand::Constant(right) => Op::AddPartK(part, left, right),
                };
                this.builder.emit(op, place);
                left = part;
            }
        });
    }

    fn compute(&mut self, expr: ExprId, to: Reg) {
        let Node { ref kind, span } = self.tree.exprs[expr];
        let (op, place) = match *kind {
            Expr::Name(name) => return self.read(name, to),
            Expr::Parenthesised(inner) => return self.evaluate(inner, to),
            Expr::Tuple(ref items) => return self.tuple(items, to, span),
            Expr::List(ref items) => return self.list(items, to, span),
            Expr::Dict(ref entries) => return self.dict(entries, to, span),
            Expr::Comprehension { key, value, ref clauses } => {
                return self.comprehension(key, value, clauses, to, span);
            }
            Expr::Lambda(function) => return self.function(function, "lambda", span, to),
            Expr::FString(ref pieces) => (self.f_string(pieces, to), span.into()),
            Expr::Call(..) | Expr::Try(_) | Expr::Catch(..) | Expr::CatchBlock { .. } => {
                return self.guarded_call(expr, to);
            }
            Expr::Unary(operator, operand) => (Op::Unary(operator, to, self.first_operand(operand, to)), span.into()),
            Expr::Binary(operator @ (BinaryOperator::And | BinaryOperator::Or), left, right) => {
                return self.build(to, span, |this, to| {
                    this.evaluate(left, to);
                    let decided = this
                        .builder
                        .emit(Op::JumpIf(to, operator == BinaryOperator::Or, FunctionBuilder::UNKNOWN), span);
                    this.conditionally(|this| this.evaluate(right, to));
                    this.builder.patch_jumps([decided]);
                });
            }
            Expr::Binary(operator, left, right) => (self.binary(operator, left, right, to), self.place(expr, left)),
            Expr::Conditional { condition, then, otherwise } => {
                let is_false = self.jump_if(condition, false);
                self.conditionally(|this| this.evaluate(then, to));
                let done = self.builder.jump(span);
                self.builder.patch_jumps(is_false);
                self.conditionally(|this| this.evaluate(otherwise, to));
                return self.builder.patch_jumps([done]);
            }
            Expr::Attribute(object, name) => {
                let op = Op::Attribute(to, self.first_operand(object, to), self.name(name), InlineCache::default());
                (op, self.place(expr, object))
            }
            Expr::Index(object, key) => {
                let register = self.first_operand(object, to);
                let key = self.right_operand(key);
                (index(to, register, &key), self.place(expr, object))
            }
            Expr::Slice(object, ref bounds) => {
                let register = self.first_operand(object, to);
                let [start, end, step] = bounds.map(|bound| bound.map_or(Reg::ABSENT, |bound| self.operand(bound)));
                (Op::Slice(to, register, start, end, step), self.place(expr, object))
            }
            Expr::Int(_) | Expr::BigInt { .. } | Expr::Float(_) | Expr::String(_) | Expr::Bytes(_) | Expr::Ellipsis => {
                unreachable!("a literal is a constant")
            }
        };
        self.builder.emit(op, place);
    }

    fn binary(&mut self, operator: BinaryOperator, left: ExprId, right: ExprId, to: Reg) -> Op {
        use BinaryOperator::*;
        if operator == Remainder
            && let Some(op) = self.interpolation(left, right, to)
        {
            return op;
        }
        if let Some(left) = self.constants.get(left).cloned() {
            let op = match operator {
                Add => Some(Op::KAdd as fn(_, _, _) -> _),
                Subtract => Some(Op::KSubtract as _),
                Multiply => Some(Op::KMultiply as _),
                Divide => Some(Op::KDivide as _),
                Remainder => Some(Op::KRemainder as _),
                _ => None,
            };
            if let Some(op) = op {
                return op(to, left, self.first_operand(right, to));
            }
        }
        if let Some((object, name)) = self.type_test(operator, left, right) {
            return Op::IsType(to, self.first_operand(object, to), name, operator == Equal);
        }
        let left = self.first_operand(left, to);
        if let In | NotIn = operator {
            return Op::In(to, left, self.container(right), operator == In);
        }
        match (OrderTest::new(operator, true), operator, self.right_operand(right)) {
            (Some(test), _, Operand::Register(right)) => Op::Order(to, left, test, right),
            (Some(test), _, Operand::Constant(right)) => Op::OrderK(to, left, test, right),
            (_, Equal | NotEqual, Operand::Register(right)) => Op::Equal(to, left, right, operator == Equal),
            (_, Equal | NotEqual, Operand::Constant(right)) => Op::EqualK(to, left, right, operator == Equal),
            (_, _, right) => arithmetic(operator, to, left, right),
        }
    }

    /// The parts of `type(object) == name`, or of the same with `!=`.
    fn type_test(&self, operator: BinaryOperator, left: ExprId, right: ExprId) -> Option<(ExprId, Value)> {
        let name = self
            .constants
            .get(right)
            .filter(|_| matches!(operator, BinaryOperator::Equal | BinaryOperator::NotEqual))?;
        let [object] = self.arguments_of(left, &universe::TYPE)?[..] else { return None };
        Some((object, name.clone()))
    }

    /// The right operand of `in`. A list of constants need not be made anew each time.
    fn container(&mut self, expr: ExprId) -> Reg {
        let Node { kind: Expr::List(items), span } = &self.tree.exprs[expr] else { return self.operand(expr) };
        let Some(items) = self.constants.tuple(items) else { return self.operand(expr) };
        let register = self.builder.reserve(1);
        self.builder.emit(Op::Constant(register, items), *span);
        register
    }

    /// Emits jumps that are taken if the truth of `condition` equals `wanted`, and returns them for the caller to
    /// patch.
    pub fn jump_if(&mut self, condition: ExprId, wanted: bool) -> Jumps {
        use BinaryOperator::*;
        let condition = self.tree.unparenthesised(condition);
        let Node { ref kind, span } = self.tree.exprs[condition];
        match *kind {
            _ if let Some(truth) = self.constants.get(condition).and_then(Value::as_bool) => {
                if truth == wanted {
                    vec![self.builder.jump(span)]
                } else {
                    Vec::new()
                }
            }
            Expr::Unary(UnaryOperator::Not, operand) => deeper(|| self.jump_if(operand, !wanted)),
            Expr::Binary(operator @ (And | Or), left, right) => {
                let mut decided = deeper(|| self.jump_if(left, operator == Or));
                let jumps = self.conditionally(|this| this.jump_if(right, wanted));
                if wanted != (operator == Or) {
                    self.builder.patch_jumps(std::mem::take(&mut decided));
                }
                decided.extend(jumps);
                decided
            }
            Expr::Binary(operator, left, right) if let Some((object, name)) = self.type_test(operator, left, right) => {
                let object = self.scoped(|this| this.operand(object));
                vec![
                    self.builder.emit(
                        Op::JumpType(object, name, wanted == (operator == Equal), FunctionBuilder::UNKNOWN),
                        span,
                    ),
                ]
            }
            Expr::Binary(operator, left, right) if operator.is_comparison() => self.scoped(|this| {
                let place = this.place(condition, left);
                let left = this.operand(left);
                let to = FunctionBuilder::UNKNOWN;
                let op = match operator {
                    In | NotIn => Op::JumpIn(left, this.container(right), wanted == (operator == In), to),
                    _ => {
                        match (
                            OrderTest::new(operator, wanted),
                            this.right_operand(right),
                            wanted == (operator == Equal),
                        ) {
                            (Some(test), Operand::Register(right), _) => Op::JumpOrder(left, test, right, to),
                            (Some(test), Operand::Constant(right), _) => Op::JumpOrderK(left, test, right, to),
                            (None, Operand::Register(right), wanted) => Op::JumpEqual(left, right, wanted, to),
                            (None, Operand::Constant(right), wanted) => Op::JumpEqualK(left, right, wanted, to),
                        }
                    }
                };
                vec![this.builder.emit(op, place)]
            }),
            _ => self.scoped(|this| {
                let register = this.operand(condition);
                vec![this.builder.emit(Op::JumpIf(register, wanted, FunctionBuilder::UNKNOWN), span)]
            }),
        }
    }
}

pub(super) fn index(to: Reg, object: Reg, key: &Operand) -> Op {
    match key {
        Operand::Register(key) => Op::Index(to, object, *key),
        Operand::Constant(key) => Op::IndexK(to, object, key.clone()),
    }
}

pub(super) fn arithmetic(operator: BinaryOperator, to: Reg, left: Reg, right: Operand) -> Op {
    type Forms = (fn(Reg, Reg, Reg) -> Op, fn(Reg, Reg, Value) -> Op);
    let (with_register, with_constant): Forms = match operator {
        BinaryOperator::Add => (Op::Add, Op::AddK),
        BinaryOperator::Subtract => (Op::Subtract, Op::SubtractK),
        BinaryOperator::Multiply => (Op::Multiply, Op::MultiplyK),
        BinaryOperator::Divide => (Op::Divide, Op::DivideK),
        BinaryOperator::FloorDivide => (Op::FloorDivide, Op::FloorDivideK),
        BinaryOperator::Remainder => (Op::Remainder, Op::RemainderK),
        BinaryOperator::BitAnd => (Op::BitAnd, Op::BitAndK),
        BinaryOperator::BitOr => (Op::BitOr, Op::BitOrK),
        BinaryOperator::BitXor => (Op::BitXor, Op::BitXorK),
        BinaryOperator::ShiftLeft => (Op::ShiftLeft, Op::ShiftLeftK),
        BinaryOperator::ShiftRight => (Op::ShiftRight, Op::ShiftRightK),
        _ => unreachable!("`{operator}` is not arithmetic"),
    };
    match right {
        Operand::Register(right) => with_register(to, left, right),
        Operand::Constant(right) => with_constant(to, left, right),
    }
}
