//! Compiles expressions, assignments and the environment. Controller threads are in [`super::threads`].

use std::collections::BTreeMap;

use foldhash::HashMap;
use staunch_core::Span;
use staunch_core::limits::deeper;

use super::bounds::Bounds;
use super::builder::{ALL, Builder, MutableReg, NONE, Reg, Role, VirtualRoutine, truth};
use super::threads::{Flow, Turn};
use super::{Dataflow, Entries, Output, Routine, Table, Tape, Trap, assemble, optimise};
use crate::arena::{Id, IdVec};
use crate::eval::{EvalError, EvalErrorKind};
use crate::ir::cost::{self, Cost};
use crate::ir::{
    Arenas, Column, CommandNode, CommandRef, ExprNode, ExprRef, FunctionId, FunctionIr, Op, PerturbationRef, Relation,
    Site, SlotId, SlotInfo, StmtNode, StmtRef, TableId, VariableInfo,
};
use crate::limits::MAX_INSTRUCTIONS;
use crate::semantics::constants::Constants;
use crate::semantics::kernel::{Guard, Kernel, guards};
use crate::semantics::random::DrawKey;
use crate::{Type, Value};

/// A function of more nodes than this, with those that it calls, is called and not inlined.
const LARGEST_INLINED: u64 = 300;

/// Compiles what it takes to compute `columns`, with or without any of the atomic perturbations `atomics`, for blocks of
/// `width` chunks. The [`Dataflow`] is made only on request, since it keeps a second copy of the code.
pub(crate) fn compile(
    constants: &Constants,
    columns: &[Column],
    atomics: &[PerturbationRef],
    width: usize,
    with_dataflow: bool,
) -> Result<(Tape, Option<Dataflow>), EvalError> {
    let mut compiler = Compiler::new(constants);
    let ir = compiler.ir;

    // 1. Compile each entry routine. A large function that they call is only queued.
    let mut first_states = Vec::new();
    let controllers = compiler.routine(|compiler| first_states = compiler.threads());
    let environment = compiler.routine(|compiler| _ = ir.environment.map(|body| compiler.command(body)));
    let initial = compiler.routine(|compiler| {
        ir.variables.iter().for_each(|variable| compiler.assign(variable.slot, variable.initial));
        compiler.commits.extend(first_states.iter().map(|&state| (state, ALL)));
    });
    let mut perturbations = HashMap::default();
    for &atomic in atomics {
        if let Some(action) = ir.perturbation_nodes[atomic].action() {
            perturbations.insert(atomic, compiler.routine(|compiler| _ = compiler.command(action)));
        }
    }
    let outputs: Vec<_> = columns.iter().map(|&column| compiler.output(column)).collect();

    // 2. Compile the queued functions, which may queue more.
    while let Some(function) = compiler.uncompiled.pop() {
        compiler.function(function);
    }
    if compiler.is_too_large() {
        return Err(EvalErrorKind::ModelTooLarge.into());
    }

    // 3. Optimise the code, and give it real registers.
    let Builder { registers, mut routines, traps, tables, .. } = compiler.builder;
    let linkages = compiler.linkages;
    let dataflow = with_dataflow.then(|| Dataflow::new(&registers, &routines, &linkages, &outputs));
    optimise::optimise(&registers, &mut routines, outputs.iter().map(|output| output.column));
    let entries = Entries { initial, step: [controllers, environment], perturbations, outputs };
    let tape = assemble::assemble(&registers, routines, traps, tables, entries, width);
    log::debug!(
        "compiled {} instructions on {} columns, of which {} are state",
        tape.instructions.len(),
        tape.columns,
        tape.state_columns
    );
    log::trace!("{tape}");
    Ok((tape, dataflow))
}

/// The next value of a variable, while its writes are buffered.
#[derive(Clone, Copy)]
enum Pending {
    /// Written by every sample. It is clamped at the very end, where the result can go straight into the state.
    Always(Reg),
    Sometimes(MutableReg),
}

/// The registers through which a routine is called.
#[derive(Clone)]
pub(super) struct Linkage {
    pub routine: Id<Routine>,
    pub mask: Reg,
    pub parameters: Vec<Reg>,
    pub result: Reg,
}

pub(super) struct Compiler<'a> {
    pub ir: &'a Arenas,
    constants: &'a Constants,
    pub builder: Builder,
    /// The register that holds each slot at this point.
    slots: IdVec<SlotInfo, Reg>,
    /// The part of a draw's place that is known when compiling.
    pub place: DrawKey,
    pending: BTreeMap<SlotId, Pending>,
    /// What to copy into the state at the end of the routine, as target and source.
    pub commits: Vec<(Reg, Reg)>,
    pub turn: Option<Turn>,
    /// Where a routine leaves a column of results. It is read at once, so all of them can share it.
    computed_output: Reg,
    costs: IdVec<FunctionIr, Cost>,
    /// The tables so far, each by its first value.
    tables: HashMap<ExprRef, (Id<Table>, Bounds)>,
    linkages: HashMap<FunctionId, Linkage>,
    uncompiled: Vec<FunctionId>,
    /// The nodes that were compiled. It bounds the time even where all of them fold away.
    pub visited: usize,
}

fn widest(ty: Type) -> Bounds {
    match ty {
        Type::Int | Type::Enum(_) => Bounds::ANY_INT,
        Type::Real => Bounds::ANY_REAL,
        Type::Bool => Bounds::Mask,
    }
}

impl<'a> Compiler<'a> {
    fn new(constants: &'a Constants) -> Self {
        let ir = &*constants.program;
        let mut builder = Builder::new();
        let mut compiler = Self {
            ir,
            constants,
            computed_output: builder.register(Role::Shared, Bounds::ANY_INT),
            builder,
            slots: ir.slots.parallel(NONE),
            place: DrawKey::default(),
            pending: BTreeMap::new(),
            commits: Vec::new(),
            turn: None,
            costs: cost::of_functions(ir),
            tables: HashMap::default(),
            linkages: HashMap::default(),
            uncompiled: Vec::new(),
            visited: 0,
        };
        for variable in &ir.variables {
            let bounds = match (compiler.range(variable), ir.slots[variable.slot].ty) {
                (Some([low, high]), _) => Bounds::of_constant(low).union(Bounds::of_constant(high)),
                (None, Type::Real) => Bounds::between(f64::NEG_INFINITY, f64::INFINITY),
                (None, ty) => widest(ty),
            };
            compiler.slots[variable.slot] = compiler.builder.register(Role::State, bounds);
        }
        for global in &ir.globals {
            compiler.slots[global.slot] = compiler.builder.constant(constants.global(global.slot));
        }
        compiler
    }

    /// Whether the model is past the limit on size. From then on the compiler emits no more, and its result is an error.
    pub fn is_too_large(&self) -> bool {
        self.builder.emitted > MAX_INSTRUCTIONS || self.visited > 10 * MAX_INSTRUCTIONS
    }

    fn range(&self, variable: &VariableInfo) -> Option<[Value; 2]> {
        let range = variable.range?;
        Some([range.from, range.to].map(|end| match self.ir.slots[variable.slot].ty {
            Type::Int => Value::Int(self.constants.int(end)),
            _ => Value::Real(self.constants.real(end)),
        }))
    }

    /// A routine that runs `body`, and then applies the assignments that it buffered.
    fn routine(&mut self, body: impl FnOnce(&mut Self)) -> Id<Routine> {
        body(self);
        let mut pending: Vec<_> = (std::mem::take(&mut self.pending).into_iter())
            .map(|(slot, pending)| match pending {
                Pending::Always(value) => (slot, value),
                Pending::Sometimes(mutable) => (slot, mutable.freeze()),
            })
            .collect();
        // The writes may be applied in any order. This order starts a chain such as `c' = b; b' = a` at its far end, so
        // that no variable is overwritten before it is read, and the optimiser can drop the temporary copies.
        pending.sort_by_key(
            |&(slot, value)| {
                if value < self.slots[slot] { -(slot.index() as isize) } else { slot.index() as isize }
            },
        );
        for (slot, value) in pending {
            let value = match self.clamp(slot, value) {
                old if self.builder.registers[old].role == Role::State => self.builder.snapshot(old),
                value => value,
            };
            self.commits.push((self.slots[slot], value));
        }
        for (state, value) in std::mem::take(&mut self.commits) {
            self.builder.copy(state, value);
        }
        let code = self.builder.finish_routine();
        self.builder.routines.push(VirtualRoutine { code, is_function: false })
    }

    fn output(&mut self, column: Column) -> Output<Reg> {
        if let Column::Variable(slot) = column
            && self.ir.slots[slot].ty != Type::Bool
        {
            return Output { routine: None, column: self.slots[slot] };
        }
        let result = self.computed_output;
        let routine = self.routine(|compiler| {
            let value = match column {
                Column::Variable(slot) => {
                    let [one, zero] = [1, 0].map(|int| compiler.builder.constant(Value::Int(int)));
                    compiler.builder.select(compiler.slots[slot], one, zero)
                }
                Column::Penalty(penalty) => compiler.guarded(
                    compiler.ir.penalties[penalty].root,
                    Guard::IsNotFinite,
                    EvalErrorKind::PenaltyNotFinite,
                ),
            };
            compiler.commits.push((result, value));
        });
        Output { routine: Some(routine), column: result }
    }

    fn clamp(&mut self, slot: SlotId, value: Reg) -> Reg {
        match self.range(&self.ir.variables[slot.index()]) {
            Some(range) if !self.builder.bounds(value).is_within(self.builder.bounds(self.slots[slot])) => {
                let kernel = if range[0].ty() == Type::Int { Kernel::IntClamp } else { Kernel::Clamp };
                let [low, high] = range.map(|end| self.builder.constant(end));
                self.builder.apply(kernel, &[value, low, high])
            }
            _ => value,
        }
    }

    fn assign(&mut self, slot: SlotId, expr: ExprRef) {
        let value = match self.ir.slots[slot].ty {
            Type::Real => self.guarded(expr, Guard::IsNan, EvalErrorKind::NanAssigned),
            _ => self.expr(expr),
        };
        if self.builder.is_unconditional() {
            self.pending.insert(slot, Pending::Always(value));
            return;
        }
        let mutable = match self.pending.get(&slot) {
            Some(&Pending::Sometimes(mutable)) => mutable,
            Some(&Pending::Always(earlier)) => self.builder.outer_mutable(earlier),
            None => self.builder.outer_mutable(self.slots[slot]),
        };
        self.pending.insert(slot, Pending::Sometimes(mutable));
        let value = self.clamp(slot, value);
        self.builder.write(mutable, value);
    }

    /// Compiles `body` for the active samples of the mask `condition`; not at all if there can be none.
    pub fn when<T>(&mut self, condition: Reg, body: impl FnOnce(&mut Self) -> T) -> Option<T> {
        match truth(condition) {
            Some(holds) => holds.then(|| body(self)),
            None => {
                let region = self.builder.open_branch(condition);
                let result = body(self);
                self.builder.close_branch(region);
                Some(result)
            }
        }
    }

    /// Compiles `body` for the active samples that are not in the mask `condition`.
    fn unless<T>(&mut self, condition: Reg, body: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let opposite = self.builder.and_not(ALL, condition);
        self.when(opposite, body)
    }

    fn either(&mut self, condition: Reg, mut side: impl FnMut(&mut Self, bool) -> Reg) -> Reg {
        let then = self.when(condition, |compiler| side(compiler, true));
        match (then, self.unless(condition, |compiler| side(compiler, false))) {
            (Some(then), Some(otherwise)) => self.builder.select(condition, then, otherwise),
            (then, otherwise) => then.or(otherwise).unwrap_or(NONE),
        }
    }

    pub fn command(&mut self, command: CommandRef) -> Flow {
        self.visited += 1;
        deeper(|| match self.ir.commands[command] {
            _ if self.is_too_large() => Flow::Ends,
            CommandNode::Assign(update) => {
                let guard = update.guard.map_or(ALL, |guard| self.expr(guard));
                self.when(guard, |compiler| compiler.assign(update.target, update.value));
                Flow::Continues
            }
            CommandNode::Let { slot, value } => {
                self.slots[slot] = self.expr(value);
                Flow::Continues
            }
            CommandNode::If { condition, then, otherwise } => {
                let condition = self.expr(condition);
                let then = self.when(condition, |compiler| compiler.command(then));
                let otherwise =
                    self.unless(condition, |compiler| otherwise.map_or(Flow::Continues, |body| compiler.command(body)));
                then.into_iter().chain(otherwise).reduce(Flow::or).unwrap_or(Flow::Continues)
            }
            CommandNode::Sequence(ref commands) => self.sequence(commands),
            CommandNode::Step { delay, target } => self.step(delay, target),
            CommandNode::Exec { target, span } => self.exec(target, span),
        })
    }

    fn sequence(&mut self, commands: &[CommandRef]) -> Flow {
        let mut flow = Flow::Continues;
        for &command in commands {
            match self.command(command) {
                Flow::Continues => {}
                Flow::MayEnd => flow = self.drop_ended_samples(),
                Flow::Ends => return Flow::Ends,
            }
        }
        flow
    }

    fn guarded(&mut self, expr: ExprRef, guard: Guard, kind: EvalErrorKind) -> Reg {
        let value = self.expr(expr);
        self.builder.guard(guard, &[value], Trap { kind, span: self.ir.expr_spans[expr] });
        value
    }

    pub fn expr(&mut self, expr: ExprRef) -> Reg {
        self.visited += 1;
        let span = self.ir.expr_spans[expr];
        deeper(|| match self.ir.exprs[expr] {
            _ if self.is_too_large() => NONE,
            ExprNode::Literal(value) => self.builder.constant(value),
            ExprNode::Slot(slot) => self.slots[slot],
            ExprNode::Time => self.builder.time(),
            ExprNode::Index(table, index) => {
                let index = self.expr(index);
                self.index(table, index, span)
            }
            ExprNode::Unary(op, operand) => {
                let operands = [self.expr(operand)];
                self.operation(op, &operands, span)
            }
            ExprNode::Binary(op, left, right) => {
                let operands = [self.expr(left), self.expr(right)];
                self.operation(op, &operands, span)
            }
            ExprNode::Not(operand) => {
                let operand = self.expr(operand);
                self.builder.and_not(ALL, operand)
            }
            ExprNode::And(left, right) => {
                let left = self.expr(left);
                let right = self.when(left, |compiler| compiler.expr(right));
                self.builder.and(left, right.unwrap_or(NONE))
            }
            ExprNode::Or(left, right) => {
                let left = self.expr(left);
                let right = self.unless(left, |compiler| compiler.expr(right));
                self.builder.or(left, right.unwrap_or(NONE))
            }
            ExprNode::If { condition, then, otherwise } => {
                let condition = self.expr(condition);
                self.either(condition, |compiler, holds| compiler.expr(if holds { then } else { otherwise }))
            }
            ExprNode::Call { function, arguments, site } => self.call(function, self.ir.list(arguments), site),
            ExprNode::Uniform { low, high, site } => {
                let low = self.expr(low);
                let high = self.expr(high);
                let width = self.builder.apply(Kernel::Op(Op::Subtract), &[high, low]);
                self.builder.draw(Kernel::Uniform, self.place.site(site), low, width)
            }
            ExprNode::Gaussian { mean, variance, site } => {
                let mean = self.expr(mean);
                let variance = self.expr(variance);
                self.builder.guard(
                    Guard::IsNegative,
                    &[variance],
                    Trap { kind: EvalErrorKind::NegativeVariance, span },
                );
                let deviation = self.builder.apply(Kernel::Op(Op::Sqrt), &[variance]);
                self.builder.draw(Kernel::Gaussian, self.place.site(site), mean, deviation)
            }
            ExprNode::Choice { options, site } => {
                let options = self.ir.list(options);
                let [zero, count] = [0, options.len()].map(|int| self.builder.constant(Value::Real(int as f64)));
                let drawn = self.builder.draw(Kernel::Uniform, self.place.site(site), zero, count);
                if options.len() < 3 || !options.iter().all(|&option| self.constants.knows(option)) {
                    return self.choose(drawn, 0, options);
                }
                let index = self.builder.apply(Kernel::Op(Op::Truncate), &[drawn]);
                self.look_up(options, index)
            }
            ExprNode::Invalid => unreachable!("a checked program has no mistakes"),
        })
    }

    fn operation(&mut self, op: Op, operands: &[Reg], span: Span) -> Reg {
        for &(guard, kind) in guards(op) {
            self.builder.guard(guard, operands, Trap { kind, span });
        }
        self.builder.apply(Kernel::Op(op), operands)
    }

    fn index(&mut self, id: TableId, index: Reg, span: Span) -> Reg {
        let table = &self.ir.tables[id];
        let constants = self.constants;
        let len = self.builder.constant(Value::Int(table.values.len() as i64));
        let trap = Trap { kind: EvalErrorKind::OutsideTable(table.values.len()), span };
        self.builder.guard(Guard::IsOutside, &[index, len], trap);
        if let Some(&value) = self.builder.constant_bits(index).and_then(|index| table.values.get(index as usize)) {
            return self.builder.constant(constants.value(value));
        }
        self.look_up(&table.values, index)
    }

    /// The value of the one at `index` of `values`, all of which are constants.
    fn look_up(&mut self, values: &[ExprRef], index: Reg) -> Reg {
        let ty = self.ir.expr_types[values[0]];
        let constants = self.constants;
        // A column cannot hold bools, so those are looked up as ints.
        let words = values.iter().map(|&value| match constants.value(value) {
            Value::Bool(truth) => Value::Int(truth.into()),
            value => value,
        });
        let (table, bounds) = *self.tables.entry(values[0]).or_insert_with(|| {
            let bounds = words.clone().map(Bounds::of_constant).reduce(Bounds::union).expect("there is a value");
            (self.builder.tables.push(Table(words.map(Value::to_bits).collect())), bounds)
        });
        let value = self.builder.look_up(table, bounds, index);
        if ty != Type::Bool {
            return value;
        }
        let zero = self.builder.constant(Value::Int(0));
        self.builder.apply(Kernel::Op(Op::IntCompare(Relation::NotEqual)), &[value, zero])
    }

    /// The option whose number, counted from `first`, is the whole part of `drawn`.
    fn choose(&mut self, drawn: Reg, first: usize, options: &[ExprRef]) -> Reg {
        if let [only] = *options {
            return self.expr(only);
        }
        let (lower, upper) = options.split_at(options.len() / 2);
        let middle = first + lower.len();
        let limit = self.builder.constant(Value::Real(middle as f64));
        let is_lower = self.builder.apply(Kernel::Op(Op::Compare(Relation::Less)), &[drawn, limit]);
        self.either(is_lower, |compiler, is_lower| {
            if is_lower { compiler.choose(drawn, first, lower) } else { compiler.choose(drawn, middle, upper) }
        })
    }

    fn call(&mut self, id: FunctionId, arguments: &[ExprRef], site: Site) -> Reg {
        let arguments: Vec<_> = arguments.iter().map(|&argument| self.expr(argument)).collect();
        if self.costs[id].size <= LARGEST_INLINED {
            let outer = self.place;
            self.place = outer.site(site);
            let result = self.function_body(id, &arguments);
            self.place = outer;
            return result;
        }
        let linkage = self.linkage(id);
        self.builder.copy(linkage.mask, self.builder.active);
        linkage
            .parameters
            .iter()
            .zip(arguments)
            .for_each(|(&parameter, argument)| self.builder.copy(parameter, argument));
        self.builder.call(linkage.routine, self.place.site(site));
        self.builder.snapshot(linkage.result)
    }

    fn linkage(&mut self, id: FunctionId) -> Linkage {
        let function = &self.ir.functions[id];
        let linkage = self.linkages.entry(id).or_insert_with(|| {
            self.uncompiled.push(id);
            let routine = self.builder.routines.push(VirtualRoutine::default());
            let mut shared = |ty| self.builder.register(Role::Shared, widest(ty));
            let parameters = function.parameters.iter().map(|&slot| shared(self.ir.slots[slot].ty)).collect();
            Linkage { routine, parameters, mask: shared(Type::Bool), result: shared(function.result) }
        });
        linkage.clone()
    }

    fn function(&mut self, id: FunctionId) {
        let linkage = self.linkage(id);
        self.builder.active = linkage.mask;
        let result = self.function_body(id, &linkage.parameters);
        self.builder.copy(linkage.result, result);
        self.builder.routines[linkage.routine] =
            VirtualRoutine { code: self.builder.finish_routine(), is_function: true };
    }

    fn function_body(&mut self, id: FunctionId, arguments: &[Reg]) -> Reg {
        let function = &self.ir.functions[id];
        function.parameters.iter().zip(arguments).for_each(|(&slot, &argument)| self.slots[slot] = argument);
        self.stmt(function.body)
    }

    fn stmt(&mut self, stmt: StmtRef) -> Reg {
        deeper(|| match self.ir.stmts[stmt] {
            StmtNode::Return(value) => self.expr(value),
            StmtNode::If { condition, then, otherwise } => {
                let condition = self.expr(condition);
                self.either(condition, |compiler, holds| compiler.stmt(if holds { then } else { otherwise }))
            }
            StmtNode::Let { slot, value, body } => {
                self.slots[slot] = self.expr(value);
                self.stmt(body)
            }
        })
    }
}
