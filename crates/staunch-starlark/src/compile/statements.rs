//! Statements, loops and assignments.

use std::mem;

use staunch_core::Span;
use staunch_core::limits::deeper;

use super::builder::{Enclosing, Jumps};
use super::expressions::{Operand, arithmetic, index};
use super::{Compiler, FunctionBuilder, Storage};
use crate::Value;
use crate::ast::{BinaryOperator, Expr, ExprId, Import, Node, Stmt, StmtId, Suite};
use crate::debug::is_doc_string;
use crate::runtime::builtins::universe;
use crate::runtime::code::{CallFlags, InstructionSpan, Op, Reg};
use crate::runtime::value::attribute::InlineCache;

impl<'a> Compiler<'a> {
    pub fn suite(&mut self, statements: &[StmtId]) {
        for &statement in statements {
            let statement = &self.tree.stmts[statement];
            let has_catch_block = self.catch_ends.contains(&statement.span.end);
            let outer = mem::replace(&mut self.builder.has_catch_block, has_catch_block);
            deeper(|| self.scoped(|this| this.statement(statement)));
            self.builder.has_catch_block = outer;
        }
    }

    fn statement(&mut self, statement: &'a Node<Stmt>) {
        let span = statement.span;
        // A `while` has its step at its test.
        if !matches!(statement.kind, Stmt::While(..)) && !is_doc_string(self.tree, &statement.kind) {
            self.step(span);
        }
        match statement.kind {
            Stmt::Pass => {}
            Stmt::Expr(expr) if self.constants.get(expr).is_some() => {}
            Stmt::Expr(expr) => self.discard(expr),
            Stmt::Assign { target, annotation, value, .. } if let Some(annotation) = self.checked(annotation) => {
                let checked = self.evaluate_annotated(target, annotation, value);
                self.assign(target, checked, true);
            }
            Stmt::Assign { target, operator: None, value, .. } => self.assignment(target, value),
            Stmt::Assign { target, operator: Some(operator), value, .. } => {
                self.update(
                    target,
                    operator,
                    value,
                    InstructionSpan { operator_from: self.tree.exprs[target].span.end, ..span.into() },
                );
            }
            Stmt::Def(name, function) => {
                let span = self.tree.names[name].span;
                self.bind(name, |this, to| this.function(function, this.tree.text(name), span, to));
            }
            Stmt::If(ref branches, ref otherwise) => {
                self.branches(branches, otherwise.as_deref().unwrap_or_default(), span)
            }
            Stmt::For { target, iterable, ref body } => {
                self.for_loop(target, iterable, Some(span), |this| this.suite(body))
            }
            Stmt::While(condition, ref body) => {
                let start = self.builder.here();
                let paid = self.builder.paid;
                self.step(span);
                let is_false = self.jump_if(condition, false);
                let breaks = self.loop_body(None, |this| this.suite(body));
                let steps = self.builder.charge_iteration(start, paid);
                self.builder.emit(Op::Repeat(steps, start), self.tree.exprs[condition].span);
                self.builder.patch_jumps(is_false.into_iter().chain(breaks));
            }
            Stmt::Return(result) => self.emit_return(result, span),
            Stmt::Break | Stmt::Continue => self.break_or_continue(matches!(statement.kind, Stmt::Break), span),
            Stmt::Recover(value) => self.recover(value, span),
            Stmt::Load { ref module, ref imports, .. } => self.load(module, imports),
            Stmt::Defer(call) | Stmt::ErrDefer(call) => {
                self.builder.has_defers = true;
                let flags =
                    if matches!(statement.kind, Stmt::Defer(_)) { CallFlags::DEFER } else { CallFlags::ERRDEFER };
                self.call(call, Reg::ABSENT, CallFlags(flags));
            }
        }
    }

    fn branches(&mut self, branches: &[(ExprId, Suite)], otherwise: &[StmtId], span: Span) {
        // A variable is bound after the `if` when every branch that reaches its end has bound it. `common` holds those
        // variables.
        let mut common: Option<Vec<Reg>> = None;
        let mut branch = |this: &mut Self, body: &[StmtId]| {
            let branch_start = this.builder.branch_start();
            this.suite(body);
            let last = body.last().map(|&last| &this.tree.stmts[last].kind);
            let goes_on = !matches!(last, Some(Stmt::Return(_) | Stmt::Break | Stmt::Continue | Stmt::Recover(_)));
            if goes_on && let Some(common) = &mut common {
                common.retain(|&variable| this.builder.is_bound(variable));
            }
            let bound = this.builder.end_branch(branch_start);
            if goes_on {
                common.get_or_insert(bound);
            }
            goes_on
        };
        self.conditionally(|this| {
            let mut ends = Vec::new();
            for (number, (condition, body)) in branches.iter().enumerate() {
                if number > 0 {
                    this.step(this.tree.exprs[*condition].span);
                }
                let is_false = this.jump_if(*condition, false);
                if branch(this, body) && (number + 1 < branches.len() || !otherwise.is_empty()) {
                    ends.push(this.builder.jump(span));
                }
                this.builder.patch_jumps(is_false);
            }
            branch(this, otherwise);
            this.builder.patch_jumps(ends);
        });
        common.into_iter().flatten().for_each(|variable| self.builder.note_bound(variable));
    }

    /// Compiles the body of a loop, and returns the jumps of its `break`s for the caller to patch.
    fn loop_body(&mut self, state: Option<Reg>, body: impl FnOnce(&mut Self)) -> Jumps {
        self.builder.enclosing.push(Enclosing::Loop { state, breaks: Vec::new(), continues: Vec::new() });
        self.conditionally(body);
        let Some(Enclosing::Loop { breaks, continues, .. }) = self.builder.enclosing.pop() else { return Vec::new() };
        self.builder.patch_jumps(continues);
        if let Some(&place) = self.builder.places.last() {
            self.sample(place);
        }
        breaks
    }

    fn start_loop(&mut self, iterable: ExprId, state: Reg) -> Op {
        if let Some(bounds) = self.arguments_of(iterable, &universe::RANGE).filter(|bounds| bounds.len() <= 3) {
            self.fill(bounds.iter().enumerate().map(|(index, &bound)| (state.plus(index), bound)).collect());
            return Op::StartRange(state, bounds.len() as u16, FunctionBuilder::UNKNOWN);
        }
        let source = self.named_register(iterable).unwrap_or_else(|| {
            self.evaluate(iterable, state);
            state
        });
        Op::StartLoop(state, source, FunctionBuilder::UNKNOWN)
    }

    /// Compiles a `for`. The test is at the bottom, so that an iteration costs only one instruction beyond its body.
    /// A debugger comes back to the `statement` after each iteration; a comprehension has none.
    pub fn for_loop(
        &mut self,
        target: ExprId,
        iterable: ExprId,
        statement: Option<Span>,
        body: impl FnOnce(&mut Self),
    ) {
        self.scoped(|this| {
            let span = this.tree.exprs[iterable].span;
            let state = this.builder.reserve(3);

            let targets = match &this.tree.exprs[target].kind {
                Expr::Tuple(pair) | Expr::List(pair) if pair.len() == 2 => &pair[..],
                _ => &[target],
            };

            // 1. Start the iteration, and jump to the test.
            let short_cut = if targets.len() == 2 { this.start_pairs(iterable, state) } else { None };
            let start = match short_cut {
                Some(_) => Op::StartLoop(state, state, FunctionBuilder::UNKNOWN),
                None => this.start_loop(iterable, state),
            };
            let entry = this.builder.emit(start, span);
            let start = this.builder.here();
            let paid = this.builder.paid;

            // 2. Choose the registers that receive each element: the variables' own if they all have one, or else
            // temporaries.
            let are_in_registers = targets.iter().all(|&target| this.target_register(target).is_some());
            let register = |&target| {
                this.target_register(target).filter(|_| are_in_registers).unwrap_or_else(|| this.builder.reserve(1))
            };
            let registers: Vec<_> = targets.iter().map(register).collect();

            // 3. Compile the body.
            let breaks = this.loop_body(Some(state), |this| {
                targets.iter().zip(&registers).for_each(|(&target, &from)| this.assign(target, from, true));
                body(this);
            });

            // 4. Emit the test, which fetches the next element and jumps back to the body.
            statement.inspect(|&span| this.step(span));
            this.builder.patch_jumps(short_cut.into_iter().chain([entry]));
            let steps = this.builder.charge_iteration(start, paid);
            match registers[..] {
                [first, second] => {
                    this.builder.emit(Op::NextPair(first, second, state, steps, start), this.tree.exprs[target].span)
                }
                _ => this.builder.emit(Op::Next(registers[0], state, steps, start), span),
            };
            this.builder.loops.push((start.0..this.builder.here().0, state));
            this.builder.patch_jumps(breaks);
        });
    }

    /// Ends the `for`s from the innermost out to the one at `depth`.
    fn end_loops(&mut self, depth: usize, span: Span) {
        for index in (depth..self.builder.enclosing.len()).rev() {
            if let Enclosing::Loop { state: Some(state), .. } = self.builder.enclosing[index] {
                self.builder.emit(Op::EndLoop(state), span);
            }
        }
    }

    /// Returns `result`.
    pub fn emit_return(&mut self, result: Option<ExprId>, span: Span) {
        result.inspect(|&result| self.keep_trail_of(result));
        self.return_on_each_branch(result, span);
    }

    /// Compiles `return a if c else b` as two returns, which spares a copy and a jump.
    fn return_on_each_branch(&mut self, result: Option<ExprId>, span: Span) {
        let computed = result.filter(|&result| self.constants.get(result).is_none());
        match computed.map(|result| &self.tree.exprs[self.tree.unparenthesised(result)].kind) {
            Some(&Expr::Conditional { condition, then, otherwise }) if self.builder.enclosing.is_empty() => {
                let is_false = self.jump_if(condition, false);
                self.conditionally(|this| this.return_on_each_branch(Some(then), span));
                self.builder.patch_jumps(is_false);
                self.conditionally(|this| this.return_on_each_branch(Some(otherwise), span));
            }
            _ => self.single_return(result, span),
        }
    }

    fn single_return(&mut self, result: Option<ExprId>, span: Span) {
        let op = self.scoped(|this| {
            let operand = match result {
                // Returning takes the register, and a debugger that stops at an error must still see the variable.
                Some(result) if this.hooks.steps => Operand::Register(this.temporary(result)),
                Some(result) => this.right_operand(result),
                None => Operand::Constant(Value::NONE),
            };
            let register = match operand {
                Operand::Constant(result) if this.builder.result_type.is_none() => return Op::ReturnK(result),
                Operand::Constant(result) => {
                    let register = this.builder.reserve(1);
                    this.builder.emit(Op::Constant(register, result), span);
                    register
                }
                Operand::Register(register) => register,
            };
            if let Some(index) = this.builder.result_type {
                this.builder.emit(Op::ExpectResult(register, index), span);
            }
            Op::Return(register)
        });
        self.end_loops(0, span);
        self.sample(span);
        self.builder.emit(op, span);
    }

    fn break_or_continue(&mut self, is_break: bool, span: Span) {
        let depth = self.builder.enclosing.iter().rposition(|it| matches!(it, Enclosing::Loop { .. })).unwrap_or(0);
        self.end_loops(depth + usize::from(!is_break), span);
        let jump = self.builder.jump(span);
        if let Enclosing::Loop { breaks, continues, .. } = &mut self.builder.enclosing[depth] {
            if is_break { breaks } else { continues }.push(jump);
        }
    }

    fn recover(&mut self, value: Option<ExprId>, span: Span) {
        let depth = self.builder.enclosing.iter().rposition(|it| matches!(it, Enclosing::Catch { .. })).unwrap_or(0);
        let Enclosing::Catch { result, .. } = self.builder.enclosing[depth] else { return };
        match value {
            Some(value) => self.evaluate(value, result),
            None => _ = self.builder.emit(Op::Constant(result, Value::NONE), span),
        }
        self.end_loops(depth, span);
        let jump = self.builder.jump(span);
        if let Enclosing::Catch { recovers, .. } = &mut self.builder.enclosing[depth] {
            recovers.push(jump);
        }
    }

    fn load(&mut self, name: &'a Node<Box<str>>, imports: &'a [Import]) {
        let module = self.builder.reserve(1);
        self.sample(name.span);
        self.builder.emit(Op::Load(module, self.constants.string(&name.kind)), name.span);
        for Import { local, exported } in imports {
            if let Storage::Slot(slot) = self.storage[self.variable(*local)] {
                self.builder.emit(Op::Import(slot, module, self.constants.string(&exported.kind)), exported.span);
            }
        }
    }

    fn target_register(&self, target: ExprId) -> Option<Reg> {
        match self.tree.exprs[self.tree.unparenthesised(target)].kind {
            Expr::Name(name) => self.register_of(name),
            _ => None,
        }
    }

    fn assignment(&mut self, target: ExprId, value: ExprId) {
        let target = self.tree.unparenthesised(target);
        match (&self.tree.exprs[target].kind, &self.tree.exprs[value].kind, self.constants.get(value).cloned()) {
            (&Expr::Name(name), ..) => self.bind(name, |this, to| this.evaluate_for(target, value, to)),
            (&Expr::Index(object, key), _, Some(value)) => {
                let op = Op::SetIndexToK(self.operand(object), self.operand(key), value);
                self.builder.emit(op, self.place(target, object));
            }
            (Expr::Tuple(targets) | Expr::List(targets), Expr::Tuple(values), _) if targets.len() == values.len() => {
                let (first, _) = self.evaluate_consecutive(values.iter().copied());
                targets.iter().enumerate().for_each(|(index, &target)| self.assign(target, first.plus(index), true));
            }
            _ => {
                let variable = self.named_register(value);
                let from = variable.unwrap_or_else(|| {
                    let from = self.builder.reserve(1);
                    self.evaluate_for(target, value, from);
                    from
                });
                self.assign(target, from, variable.is_none());
            }
        }
    }

    /// Assigns the value in `from` to `target`. With `may_take`, the value may be moved out of `from`. If `target` is a
    /// name, `may_take` must be true.
    fn assign(&mut self, target: ExprId, from: Reg, may_take: bool) {
        let target = self.tree.unparenthesised(target);
        let Node { ref kind, span } = self.tree.exprs[target];
        self.scoped(|this| match *kind {
            Expr::Name(name) => this.write(name, from),
            Expr::Index(object, key) => {
                let op = store(this.operand(object), this.right_operand(key), from, may_take);
                this.builder.emit(op, this.place(target, object));
            }
            Expr::Attribute(object, name) => {
                let op = Op::SetAttribute(this.operand(object), this.name(name), from);
                this.builder.emit(op, this.place(target, object));
            }
            Expr::Tuple(ref targets) | Expr::List(ref targets) => {
                // Variables that are first bound together have consecutive registers, so the sequence can be unpacked
                // straight into them.
                let own = targets.first().and_then(|&first| this.target_register(first)).filter(|&first| {
                    targets.iter().enumerate().all(|(index, &it)| this.target_register(it) == Some(first.plus(index)))
                });
                let first = own.unwrap_or_else(|| this.builder.reserve(targets.len()));
                this.builder.emit(Op::Unpack(first, targets.len() as u16, from), span);
                deeper(|| targets.iter().enumerate().for_each(|(index, &it)| this.assign(it, first.plus(index), true)));
            }
            _ => unreachable!("the file is resolved"),
        });
    }

    /// `target operator= value`
    fn update(&mut self, target: ExprId, operator: BinaryOperator, value: ExprId, place: InstructionSpan) {
        let apply = |this: &mut Self, current: Reg| {
            let op = match operator {
                BinaryOperator::BitOr => Op::OrAssign(current, this.operand(value)),
                _ => match (operator, this.right_operand(value)) {
                    (BinaryOperator::Add, Operand::Register(right)) => Op::AddAssign(current, right),
                    (BinaryOperator::Add, Operand::Constant(right)) => Op::AddAssignK(current, right),
                    (_, right) => arithmetic(operator, current, current, right),
                },
            };
            this.builder.emit(op, place);
        };
        let target = self.tree.unparenthesised(target);
        match self.tree.exprs[target].kind {
            Expr::Index(object, key) => {
                let place = self.place(target, object);
                let object = self.operand(object);
                let key = self.right_operand(key);
                let current = self.builder.reserve(1);
                self.builder.emit(index(current, object, &key), place);
                apply(self, current);
                self.builder.emit(store(object, key, current, true), place);
            }
            Expr::Attribute(object, name) => {
                let place = self.place(target, object);
                let object = self.operand(object);
                let name = self.name(name);
                let current = self.builder.reserve(1);
                self.builder.emit(Op::Attribute(current, object, name.clone(), InlineCache::default()), place);
                apply(self, current);
                self.builder.emit(Op::SetAttribute(object, name, current), place);
            }
            _ => {
                let current = self.operand(target);
                apply(self, current);
                self.assign(target, current, true);
            }
        }
    }
}

fn store(object: Reg, key: Operand, from: Reg, takes: bool) -> Op {
    match key {
        Operand::Register(key) => Op::SetIndex(object, key, from, takes),
        Operand::Constant(key) => Op::SetIndexK(object, key, from, takes),
    }
}
