//! Calls, and what handles their errors.

use super::builder::Enclosing;
use super::expressions::Operand;
use super::{Compiler, FunctionBuilder, Storage};
use crate::ast::{Argument, Expr, ExprId, NameId, Node, StmtId, Tree};
use crate::libraries::records;
use crate::runtime::builtins::universe;
use crate::runtime::code::{CallFlags, InstructionSpan, Op, PairSource, Reg, Target};
use crate::runtime::value::attribute::{InlineCache, is_common_method};
use crate::{Builtin, Value};

fn value_of(argument: &Node<Argument>) -> ExprId {
    let (Argument::Positional(value) | Argument::Named(_, value) | Argument::Rest(value) | Argument::Keywords(value)) =
        argument.kind;
    value
}

/// The callee and the arguments of a call that has only positional ones.
pub(super) fn positional_call(tree: &Tree, expr: ExprId) -> Option<(ExprId, Vec<ExprId>)> {
    let Expr::Call(callee, ref arguments) = tree.exprs[tree.unparenthesised(expr)].kind else { return None };
    let are_positional = arguments.iter().all(|argument| matches!(argument.kind, Argument::Positional(_)));
    are_positional.then(|| (callee, arguments.iter().map(value_of).collect()))
}

impl Compiler<'_> {
    /// A call, or a `try` or a `catch` of one.
    pub fn guarded_call(&mut self, expr: ExprId, to: Reg) {
        let Node { ref kind, span } = self.tree.exprs[expr];
        match *kind {
            Expr::Try(call) => {
                self.call(call, to, CallFlags::default());
                // The top level has no caller to pass an error to. Without `Op::Try`, the error becomes a failure.
                if self.builder.function.is_some() {
                    self.builder.emit(Op::Try(), span);
                }
            }
            Expr::Catch(call, fallback) => self.catch(call, to, |this, _| this.evaluate(fallback, to)),
            Expr::CatchBlock { call, error, ref body } => {
                self.catch(call, to, |this, caught| this.catch_block(error, caught, body, to));
            }
            _ => self.call(expr, to, CallFlags::default()),
        }
    }

    fn catch(&mut self, call: ExprId, to: Reg, handle: impl FnOnce(&mut Self, Reg)) {
        self.call(call, to, CallFlags::default());
        let caught = self.builder.reserve(1);
        let has_succeeded = self.builder.emit(Op::Catch(caught, FunctionBuilder::UNKNOWN), self.tree.exprs[call].span);
        self.conditionally(|this| handle(this, caught));
        self.builder.patch_jumps([has_succeeded]);
    }

    fn catch_block(&mut self, error: NameId, caught: Reg, body: &[StmtId], result: Reg) {
        let span = self.tree.names[error].span;
        let wrap = self.builder.emit(Op::Wrap(caught, false), span);
        self.write(error, caught);
        let error = self.variable(error);
        self.builder.enclosing.push(Enclosing::Catch { result, recovers: Vec::new(), error, wrap });
        self.suite(body);
        self.builder.emit(Op::FellThrough(), span);
        if let Some(Enclosing::Catch { recovers, .. }) = self.builder.enclosing.pop() {
            self.builder.patch_jumps(recovers);
        }
    }

    /// The arguments of `expr`, if it calls `builtin` with only positional ones.
    pub fn arguments_of(&self, expr: ExprId, builtin: &Builtin) -> Option<Vec<ExprId>> {
        positional_call(self.tree, expr).filter(|&(callee, _)| self.constants.is(callee, builtin)).map(|call| call.1)
    }

    /// Compiles an expression statement. The commonest, `list.append(item)`, gets a fast path.
    pub fn discard(&mut self, expr: ExprId) {
        let Some((callee, &[item])) =
            positional_call(self.tree, expr).as_ref().map(|(callee, all)| (*callee, &all[..]))
        else {
            self.operand(expr);
            return;
        };
        match self.tree.exprs[callee].kind {
            Expr::Attribute(object, name) if self.tree.text(name) == "append" => {
                let place = self.call_place(expr, callee);
                let object = self.operand(object);
                let item = self.operand(item);
                let is_list = self.builder.emit(Op::AppendIfList(object, item, FunctionBuilder::UNKNOWN), place);
                let base = self.builder.reserve(3);
                let name = self.name(name);
                self.builder.emit(Op::Method(base, object, name, InlineCache::default()), place);
                self.builder.emit(Op::Move(base.plus(2), item), place);
                self.builder.emit(Op::CallMethod(base, base, 1), place);
                self.builder.patch_jumps([is_list]);
            }
            _ => _ = self.operand(expr),
        }
    }

    /// The span of a call. For a method call, the method's name counts as the operator.
    fn call_place(&self, call: ExprId, callee: ExprId) -> InstructionSpan {
        match self.tree.exprs[callee].kind {
            Expr::Attribute(_, name) => {
                InstructionSpan { operator_from: self.tree.names[name].span.start, ..self.place(call, callee) }
            }
            _ => self.place(call, callee),
        }
    }

    /// Compiles a call. The last instruction emitted makes or defers it, so that `Op::Try` or `Op::Catch` can follow
    /// directly.
    pub fn call(&mut self, expr: ExprId, to: Reg, flags: CallFlags) {
        let expr = self.tree.unparenthesised(expr);
        let Expr::Call(callee, ref arguments) = self.tree.exprs[expr].kind else {
            unreachable!("the file is resolved")
        };
        let place = self.call_place(expr, callee);
        let op = self.scoped(|this| this.call_op(this.tree.unparenthesised(callee), arguments, to, flags, place));
        self.sample(place);
        self.builder.emit(op, place);
    }

    /// Emits the code for the callee and the arguments, and returns the most specialised instruction that can make the
    /// call.
    fn call_op(
        &mut self,
        callee: ExprId,
        arguments: &[Node<Argument>],
        to: Reg,
        mut flags: CallFlags,
        place: InstructionSpan,
    ) -> Op {
        let mut names = Vec::new();
        for argument in arguments {
            match argument.kind {
                Argument::Positional(_) => {}
                Argument::Named(name, _) => names.push(self.name(name)),
                Argument::Rest(_) => flags.0 |= CallFlags::REST,
                Argument::Keywords(_) => flags.0 |= CallFlags::KEYWORDS,
            }
        }
        let values = arguments.iter().map(value_of);
        let constant = self.constants.get(callee).cloned();
        let is_plain = flags == CallFlags::default() && names.is_empty();
        match (&self.tree.exprs[callee].kind, constant.as_ref().and_then(Value::as_builtin)) {
            (_, Some(builtin)) if builtin.is(&universe::LEN) && is_plain && arguments.len() == 1 => {
                Op::Length(to, self.first_operand(value_of(&arguments[0]), to))
            }
            (_, Some(builtin))
                if builtin.is(&records::STRUCT) && flags == CallFlags::default() && names.len() == arguments.len() =>
            {
                self.structure(names, values, to)
            }
            (_, Some(builtin)) if builtin.pure().is_some() && is_plain => {
                if let [argument] = arguments
                    && let Some(variable) = self.named_register(value_of(argument))
                {
                    return Op::CallBuiltinOn(to, builtin.into(), variable);
                }
                let (first, count) = self.evaluate_consecutive(values);
                Op::CallBuiltin(to, builtin.into(), first, count)
            }
            (&Expr::Attribute(object, name), _)
                if flags == CallFlags::default()
                    && self.tree.text(name) == "format"
                    && let Some(op) = self.format_call(object, values.clone(), &names, to) =>
            {
                op
            }
            (&Expr::Attribute(object, name), _) if constant.is_none() => {
                let base = self.builder.reserve(2);
                let receiver = self.named_register(object).unwrap_or_else(|| {
                    self.evaluate(object, base.plus(1));
                    base.plus(1)
                });
                let op = Op::Method(base, receiver, self.name(name), InlineCache::default());
                let are_ready = is_plain && !self.hooks.samples && values.clone().all(|value| self.is_ready(value));
                if are_ready && is_common_method(self.tree.text(name)) {
                    let count = self.short_cut(to, place, values, (op, self.place(callee, object)));
                    return Op::CallMethod(to, base, count);
                }
                self.builder.emit(op, self.place(callee, object));
                let (_, count) = self.evaluate_consecutive(values);
                if is_plain {
                    return Op::CallMethod(to, base, count);
                }
                Op::CallWith(
                    to,
                    base,
                    count.saturating_add(1),
                    Value::tuple(names),
                    CallFlags(flags.0 | CallFlags::METHOD),
                )
            }
            (&Expr::Name(name), _) if is_plain && let Storage::Slot(slot) = self.storage[self.variable(name)] => {
                let (first, count) = self.evaluate_consecutive(values);
                Op::CallGlobal(to, slot, first, count)
            }
            _ if is_plain => {
                let callee = self.operand(callee);
                let (first, count) = self.evaluate_consecutive(values);
                Op::Call(to, callee, first, count)
            }
            _ => {
                let (base, count) =
                    self.evaluate_consecutive([callee].into_iter().chain(values).collect::<Vec<_>>().into_iter());
                Op::CallWith(to, base, count.saturating_sub(1), Value::tuple(names), flags)
            }
        }
    }

    /// Whether `expr` is a constant or a bound variable, so that nobody can tell when it is evaluated.
    fn is_ready(&self, expr: ExprId) -> bool {
        let is_bound = |name| self.register_of(name).is_some_and(|register| self.builder.is_bound(register));
        self.constants.get(expr).is_some()
            || matches!(self.tree.exprs[expr].kind, Expr::Name(name) if !self.builder.has_catch_block && is_bound(name))
    }

    /// Emits an [`Op::CallCached`], and then the `lookup` of the method and the arguments for an `Op::CallMethod`, which
    /// must follow. The `values` must be ready. Returns their number.
    fn short_cut(
        &mut self,
        to: Reg,
        place: InstructionSpan,
        values: impl ExactSizeIterator<Item = ExprId> + Clone,
        lookup: (Op, InstructionSpan),
    ) -> u16 {
        // The short cut reads a lone argument where it is. Several are first put side by side.
        let only = values.clone().next().filter(|_| values.len() == 1);
        let op = match only.map(|only| self.right_operand(only)) {
            Some(Operand::Constant(argument)) => Op::CallCachedK(to, argument, FunctionBuilder::UNKNOWN),
            Some(Operand::Register(variable)) => Op::CallCached(to, variable, 1, FunctionBuilder::UNKNOWN),
            None => {
                let (first, count) = self.evaluate_consecutive(values.clone());
                Op::CallCached(to, first, count, FunctionBuilder::UNKNOWN)
            }
        };
        let short_cut = self.builder.emit_short_cut(op, place);
        self.builder.emit(lookup.0, lookup.1);
        only.inspect(|&only| _ = self.temporary(only));
        self.builder.patch_jumps_to([short_cut], Target(self.builder.here().0 + 1));
        values.len() as u16
    }

    /// If `iterable` calls `items`, `enumerate` or `zip`, evaluates it into `state`, but with an [`Op::StartPairs`] before
    /// the call. Returns that instruction, for the caller to patch.
    pub fn start_pairs(&mut self, iterable: ExprId, state: Reg) -> Option<usize> {
        let (callee, arguments) = positional_call(self.tree, iterable).filter(|_| !self.hooks.samples)?;
        let place = self.call_place(self.tree.unparenthesised(iterable), callee);
        let builtin = self.constants.get(callee).cloned();
        let (source, operands) = match (&self.tree.exprs[callee].kind, arguments.len()) {
            (_, 1) if self.constants.is(callee, &universe::ENUMERATE) => (PairSource::Enumerate, arguments),
            (_, 2) if self.constants.is(callee, &universe::ZIP) => (PairSource::Zip, arguments),
            (&Expr::Attribute(object, name), 0) if builtin.is_none() && self.tree.text(name) == "items" => {
                (PairSource::Items, vec![object])
            }
            _ => return None,
        };
        self.fill(operands.iter().enumerate().map(|(index, &operand)| (state.plus(index), operand)).collect());
        let start = self.builder.emit_short_cut(Op::StartPairs(source, state, FunctionBuilder::UNKNOWN), place);
        match (builtin, &self.tree.exprs[callee].kind) {
            (Some(builtin), _) => {
                self.builder.emit(Op::CallBuiltin(state, builtin, state, operands.len() as u16), place)
            }
            (None, &Expr::Attribute(object, name)) => self.scoped(|this| {
                let base = this.builder.reserve(2);
                let lookup = Op::Method(base, state, this.name(name), InlineCache::default());
                this.builder.emit(lookup, this.place(callee, object));
                this.builder.emit(Op::CallMethod(state, base, 0), place)
            }),
            _ => unreachable!("the callee is a builtin or a method"),
        };
        Some(start)
    }

    /// Compiles `struct(name = value, …)`. The names are sorted once, here, and each value is evaluated into the
    /// register for its sorted position. All the structs that this call makes share the tuple of names.
    fn structure(&mut self, names: Vec<Value>, values: impl Iterator<Item = ExprId>, to: Reg) -> Op {
        let mut sorted = names.clone();
        sorted.sort_unstable_by(Value::order_as_string);
        let first = self.builder.reserve(names.len());
        let register = |name: &Value| first.plus(sorted.partition_point(|other| other.order_as_string(name).is_lt()));
        self.fill(names.iter().map(register).zip(values).collect());
        Op::Struct(to, Value::tuple(sorted), first, names.len() as u16)
    }

    /// If `result` is the error of an enclosing catch block, has that keep its trail, so that the trail goes on.
    pub fn keep_trail_of(&mut self, result: ExprId) {
        let Expr::Name(name) = self.tree.exprs[self.tree.unparenthesised(result)].kind else { return };
        let returned = self.variable(name);
        for enclosing in &self.builder.enclosing {
            if let Enclosing::Catch { error, wrap, .. } = *enclosing
                && let Op::Wrap(_, keeps_trail) = &mut self.builder.ops[wrap]
            {
                *keeps_trail |= error == returned;
            }
        }
    }

    /// Emits a point at which a debugger can stop, if there is one.
    pub fn step(&mut self, place: impl Into<InstructionSpan>) {
        if self.hooks.steps {
            self.builder.emit(Op::Step(), place);
        }
    }

    /// Emits a sample point, if the code is profiled. A sample assigns the elapsed time to the present call stack, so
    /// one is needed wherever that stack is about to change.
    pub fn sample(&mut self, place: impl Into<InstructionSpan>) {
        if self.hooks.samples {
            self.builder.emit(Op::Sample(), place);
        }
    }
}
