//! Compiles the entry routines, and commands with their buffered writes. The modules beside this one compile the rest.

mod arrays;
mod draws;
mod expressions;
mod reactions;
mod rounds;
mod threads;

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use staunch_core::Span;
use staunch_core::limits::deeper;

use super::bounds::Bounds;
use super::builder::{ALL, Builder, MutableReg, NONE, Reg, Role, VirtualRoutine, truth};
use super::{Dataflow, Entries, Feedback, MAX_WIDTH, Output, Phase, Routine, Table, Tape, Trap, assemble, optimise};
use crate::arena::{Id, IdVec};
use crate::eval::{EvalError, EvalErrorKind};
use crate::ir::cost::Meter;
use crate::ir::{
    Arenas, ArrayId, Column, CommandNode, CommandRef, ExprRef, FunctionId, PerturbationRef, SlotId, SlotInfo,
};
use crate::limits::MAX_INSTRUCTIONS;
use crate::semantics::constants::Constants;
use crate::semantics::kernel::{Guard, Kernel};
use crate::semantics::random::DrawKey;
use crate::{Type, Value};
use arrays::{ArrayFacts, WriteLog};
use threads::{Flow, Turn};

/// Compiles what it takes to compute `columns`, with or without any of the atomic perturbations `atomics`, for blocks of
/// `width` chunks. The [`Dataflow`] is made only on request, since it keeps a second copy of the code.
pub(crate) fn compile(
    constants: &Constants,
    columns: &[Column],
    atomics: &[PerturbationRef],
    width: usize,
    with_dataflow: bool,
) -> Result<(Tape, Option<Dataflow>), EvalError> {
    let mut compiler = Compiler::new(constants, Values::Simulated);
    let ir = compiler.ir;
    let mut first_states = Vec::new();
    let mut step = vec![Phase::Once(compiler.routine(|compiler| first_states = compiler.threads()))];
    let environment = compiler.routine(|compiler| _ = ir.environment.map(|body| compiler.command(body)));
    step.extend(ir.feedback.map(|feedback| Phase::Feedback(compiler.feedback(feedback.body))));
    step.extend((0..ir.rounds.len()).map(|index| Phase::Rounds(compiler.block(index))));
    step.push(Phase::Once(environment));
    let initial = compiler.routine(|compiler| {
        compiler.set_assigned_params();
        ir.variables.iter().for_each(|variable| compiler.assign(variable.slot, variable.initial));
        compiler.commits.extend(first_states.iter().map(|&state| (state, ALL)));
    });
    finish(compiler, initial, step, columns, atomics, width, with_dataflow)
}

/// The same for states that come from outside. The tape takes no step, and its initial routine sets no variable.
pub(crate) fn compile_for_observed_states(
    constants: &Constants,
    columns: &[Column],
    atomics: &[PerturbationRef],
) -> Result<Tape, EvalError> {
    let mut compiler = Compiler::new(constants, Values::Observed);
    let initial = compiler.routine(Compiler::set_assigned_params);
    finish(compiler, initial, Vec::new(), columns, atomics, MAX_WIDTH, false).map(|(tape, _)| tape)
}

/// Makes the tape, once the `initial` values and the `step` are compiled.
fn finish(
    mut compiler: Compiler<'_>,
    initial: Id<Routine>,
    step: Vec<Phase>,
    columns: &[Column],
    atomics: &[PerturbationRef],
    width: usize,
    with_dataflow: bool,
) -> Result<(Tape, Option<Dataflow>), EvalError> {
    // 1. Compile the other entry routines. A large function that any of them calls is only queued.
    let ir = compiler.ir;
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
        return Err(EvalError { span: compiler.last_span, ..EvalErrorKind::ModelTooLarge.into() });
    }

    // 3. Optimise the code, and give it real registers.
    let variables = ir.variables.iter().map(|variable| compiler.slots[variable.slot]).collect();
    let Builder { registers, mut routines, traps, tables, .. } = compiler.builder;
    let linkages = compiler.linkages;
    let dataflow = with_dataflow.then(|| Dataflow::new(&registers, &routines, &linkages, &outputs));
    let entries = Entries { initial, step, perturbations, outputs, variables };
    optimise::optimise(&registers, &mut routines, entries.registers());
    let tape = assemble::assemble(&registers, routines, traps, tables, entries, &compiler.rare_masks, width);
    log::debug!(
        "compiled {} instructions on {} columns, of which {} are state",
        tape.instructions.len(),
        tape.columns,
        tape.state_columns
    );
    log::trace!("{tape}");
    Ok((tape, dataflow))
}

/// Where the values of the variables come from.
#[derive(Clone, Copy, PartialEq)]
enum Values {
    Simulated,
    /// A real system need not keep to the ranges that its model declares.
    Observed,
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

struct Compiler<'a> {
    ir: &'a Arenas,
    constants: &'a Constants,
    builder: Builder,
    /// The register that holds each slot at this point.
    slots: IdVec<SlotInfo, Reg>,
    /// The part of a draw's place that is known when compiling.
    place: DrawKey,
    pending: BTreeMap<SlotId, Pending>,
    /// For each array that the routine writes at an index that only the run knows, by its first element.
    write_logs: BTreeMap<SlotId, WriteLog>,
    /// Whether a command of the routine can run more than once for a sample, in a cycle of `exec`s.
    may_loop: bool,
    arrays: HashMap<ArrayId, ArrayFacts>,
    /// The clock of the `timed` block that is being compiled.
    now: Reg,
    /// The twin's mean of each expectation.
    means: Vec<Reg>,
    /// What to copy into the state at the end of the routine, as target and source.
    commits: Vec<(Reg, Reg)>,
    turn: Option<Turn>,
    /// The masks that are expected to be empty in most blocks, or nearly so.
    rare_masks: HashSet<Reg>,
    /// Where a routine leaves a column of results. It is read at once, so all of them can share it.
    computed_output: Reg,
    meter: Meter<'a>,
    /// The tables so far, each by its first value.
    tables: HashMap<ExprRef, (Id<Table>, Bounds)>,
    linkages: HashMap<FunctionId, Linkage>,
    uncompiled: Vec<FunctionId>,
    /// The nodes that were compiled. It bounds the time even where all of them fold away.
    visited: usize,
    /// The last expression that was compiled, which is about where a model that is too large went past the limit.
    last_span: Option<Span>,
}

fn widest(ty: Type) -> Bounds {
    match ty {
        Type::Int | Type::Enum(_) => Bounds::ANY_INT,
        Type::Real => Bounds::ANY_REAL,
        Type::Bool => Bounds::Mask,
    }
}

fn bounds_of([low, high]: [Value; 2]) -> Bounds {
    Bounds::of_constant(low).union(Bounds::of_constant(high))
}

impl<'a> Compiler<'a> {
    fn new(constants: &'a Constants, values: Values) -> Self {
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
            write_logs: BTreeMap::new(),
            may_loop: false,
            arrays: HashMap::default(),
            now: NONE,
            means: Vec::new(),
            commits: Vec::new(),
            turn: None,
            rare_masks: HashSet::default(),
            meter: Meter::new(ir),
            tables: HashMap::default(),
            linkages: HashMap::default(),
            uncompiled: Vec::new(),
            visited: 0,
            last_span: None,
        };
        for variable in &ir.variables {
            let range = compiler.range(variable.slot).filter(|_| values == Values::Simulated);
            let bounds = match (range, ir.slots[variable.slot].ty) {
                (Some(range), _) => bounds_of(range),
                (None, Type::Real) => Bounds::between(f64::NEG_INFINITY, f64::INFINITY),
                (None, ty) => widest(ty),
            };
            compiler.slots[variable.slot] = compiler.builder.register(Role::State, bounds);
        }
        for global in &ir.globals {
            compiler.slots[global.slot] = if ir.assigned_params.contains_key(&global.slot) {
                compiler.builder.register(Role::State, widest(ir.slots[global.slot].ty))
            } else {
                compiler.builder.constant(constants.global(global.slot))
            };
        }
        compiler
    }

    /// Whether the model is past the limit on size. From then on the compiler emits no more, and its result is an error.
    fn is_too_large(&self) -> bool {
        self.builder.emitted > MAX_INSTRUCTIONS || self.visited > 10 * MAX_INSTRUCTIONS
    }

    /// The range of a variable. A param has none.
    fn range(&self, slot: SlotId) -> Option<[Value; 2]> {
        let range = self.ir.variables.get(slot.index())?.range?;
        Some([range.from, range.to].map(|end| match self.ir.slots[slot].ty {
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
        let mut before_logs = Vec::new();
        for (slot, value) in pending {
            let value = self.clamp(slot, value);
            let commit = (self.slots[slot], self.builder.apart_from_the_state(value));
            if self.write_log(slot).is_some() { before_logs.push(commit) } else { self.commits.push(commit) }
        }
        self.apply_write_logs(&before_logs);
        self.may_loop = false;
        for (state, value) in std::mem::take(&mut self.commits) {
            self.builder.copy(state, value);
        }
        let code = self.builder.finish_routine();
        self.builder.routines.push(VirtualRoutine { code, is_function: false })
    }

    /// An initial value may read a sample's copy of an assigned param, so those are set at once, and not buffered.
    fn set_assigned_params(&mut self) {
        for &param in self.ir.assigned_params.keys() {
            let value = self.builder.constant(self.constants.global(param));
            self.builder.copy(self.slots[param], value);
        }
    }

    fn feedback(&mut self, body: CommandRef) -> Feedback {
        let finite = Bounds::between(f64::MIN, f64::MAX);
        self.means = self.ir.expectations.values().map(|_| self.builder.register(Role::Shared, finite)).collect();
        Feedback { routine: self.routine(|compiler| _ = compiler.command(body)), means: self.means.clone() }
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
        match self.range(slot) {
            Some(range) if !self.builder.bounds(value).is_within(bounds_of(range)) => {
                let kernel = if range[0].ty() == Type::Int { Kernel::IntClamp } else { Kernel::Clamp };
                let [low, high] = range.map(|end| self.builder.constant(end));
                self.builder.apply(kernel, &[value, low, high])
            }
            _ => value,
        }
    }

    /// The right side of an assignment.
    fn assigned_value(&mut self, expr: ExprRef) -> Reg {
        match self.ir.expr_types[expr] {
            Type::Real => self.guarded(expr, Guard::IsNan, EvalErrorKind::NanAssigned),
            _ => self.expr(expr),
        }
    }

    fn assign(&mut self, slot: SlotId, expr: ExprRef) {
        let value = self.assigned_value(expr);
        self.write(slot, value);
    }

    /// Buffers a write of the active samples.
    fn write(&mut self, slot: SlotId, value: Reg) {
        if let Some(array) = self.write_log(slot) {
            return self.log_write_to_slot(array, slot, value);
        }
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
    fn when<T>(&mut self, condition: Reg, body: impl FnOnce(&mut Self) -> T) -> Option<T> {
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

    fn command(&mut self, command: CommandRef) -> Flow {
        self.visited += 1;
        deeper(|| match self.ir.commands[command] {
            _ if self.is_too_large() => Flow::Ends,
            CommandNode::Assign(update) => {
                let guard = update.guard.map_or(ALL, |guard| self.expr(guard));
                self.when(guard, |compiler| compiler.assign(update.target, update.value));
                Flow::Continues
            }
            CommandNode::AssignElement { array, index, value } => {
                let index = self.expr(index);
                let value = self.assigned_value(value);
                self.write_element(array, index, value);
                Flow::Continues
            }
            CommandNode::Call { procedure, arguments, site } => {
                let procedure = &self.ir.procedures[procedure];
                let arguments = self.exprs(arguments);
                procedure.parameters.iter().zip(arguments).for_each(|(&slot, argument)| self.slots[slot] = argument);
                let outer = self.place;
                self.place = outer.site(site);
                self.command(procedure.body);
                self.place = outer;
                Flow::Continues
            }
            CommandNode::Assert(condition) => {
                let holds = self.expr(condition);
                let fails = self.builder.and_not(ALL, holds);
                self.builder
                    .fail(fails, Trap { kind: EvalErrorKind::AssertionFailed, span: self.ir.expr_spans[condition] });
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
}
