//! Compiles controller threads.
//!
//! A thread's position is one mask for each of its states, and a countdown if it ever waits. The states are laid out by
//! rank, so an `exec` just adds its samples to the mask of a state further down, and each state's code runs once for
//! all that reach it. Only a cycle of `exec`s makes a loop.

use std::collections::BTreeSet;

use foldhash::HashMap;
use staunch_core::Span;

use super::Compiler;
use crate::Value;
use crate::eval::EvalErrorKind;
use crate::ir::{ExprRef, IrStateId, Op, Relation, StateIr};
use crate::limits::MAX_EXECS;
use crate::semantics::kernel::Kernel;
use crate::semantics::random::DrawKey;
use crate::tape::bounds::Bounds;
use crate::tape::builder::{ALL, MutableReg, NONE, Reg, Role};
use crate::tape::{Action, Trap};

/// In a thread with more states than this, each is expected to hold few samples of a block.
const MOST_CROWDED_STATES: usize = 12;

/// Whether the samples that start a command reach the next one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Continues,
    MayEnd,
    Ends,
}

impl Flow {
    /// The flow of a choice between two commands.
    pub fn or(self, other: Self) -> Self {
        if self == other { self } else { Self::MayEnd }
    }
}

/// The mutable registers of the thread that is being compiled.
pub(super) struct Turn {
    /// The samples that are to run each state in this turn.
    now: HashMap<IrStateId, MutableReg>,
    /// Those that will stand at each state after it.
    next: HashMap<IrStateId, MutableReg>,
    /// The steps until each sample runs again.
    countdown: Option<MutableReg>,
    /// The `exec`s of each sample in this turn, if there can be too many.
    execs: Option<MutableReg>,
    /// The samples that need another round.
    again: MutableReg,
    /// The rank of the state that is being compiled, and the samples that are still running it.
    rank: u32,
    running: MutableReg,
}

impl Compiler<'_> {
    /// Compiles every thread, and gives the mask of the first state of each.
    pub fn threads(&mut self) -> Vec<Reg> {
        self.may_loop = self.ir.states.values().any(|state| self.closes_a_cycle(state));
        let mut first_states = Vec::new();
        for (index, first) in self.ir.threads().enumerate() {
            if !self.is_too_large() {
                self.place = DrawKey::default().thread(index);
                first_states.push(self.thread(first));
            }
        }
        self.place = DrawKey::default();
        first_states
    }

    fn closes_a_cycle(&self, state: &StateIr) -> bool {
        state.execs.iter().any(|&target| self.ir.states[target].rank <= state.rank)
    }

    /// The states that a thread can reach from `first`, by rank.
    fn reachable(&mut self, first: IrStateId) -> Vec<IrStateId> {
        let mut found = BTreeSet::new();
        let mut queue = vec![first];
        while let Some(id) = queue.pop() {
            self.visited += 1;
            let state = &self.ir.states[id];
            if found.insert((state.rank, id)) {
                queue.extend(state.steps.iter().chain(&state.execs));
            }
        }
        found.into_iter().map(|(_, id)| id).collect()
    }

    fn thread(&mut self, first: IrStateId) -> Reg {
        let ids = self.reachable(first);
        let states = || ids.iter().map(|&id| &self.ir.states[id]);
        let has_cycle = states().any(|state| self.closes_a_cycle(state));
        let must_count = has_cycle || states().filter(|state| !state.execs.is_empty()).count() > MAX_EXECS as usize;
        let waits = states().any(|state| state.waits);
        let mut resting: BTreeSet<_> = states().flat_map(|state| state.steps.iter().copied()).collect();
        resting.insert(first);

        let builder = &mut self.builder;
        let [zero, one] = [0, 1].map(|int| builder.constant(Value::Int(int)));
        let mut ready = ALL;
        let mut countdown = None;
        if waits {
            let state = builder.register(Role::State, Bounds::ANY_INT);
            ready = builder.apply(Kernel::Op(Op::IntCompare(Relation::LessOrEqual)), &[state, one]);
            // It runs on below zero. A run is far too short for it to wrap.
            let mutable = builder.mutable_from(Action::Apply(Kernel::Op(Op::IntSubtract)), &[state, one]);
            self.commits.push((state, mutable.freeze()));
            countdown = Some(mutable);
        }
        let mut now = HashMap::default();
        let mut next = HashMap::default();
        let mut first_mask = NONE;
        for &id in &ids {
            if !resting.contains(&id) {
                now.insert(id, builder.mutable(NONE));
                continue;
            }
            let standing = builder.register(Role::State, Bounds::Mask);
            now.insert(id, builder.mutable_from(Action::And, &[standing, ready]));
            next.insert(id, builder.mutable_from(Action::AndNot, &[standing, ready]));
            self.commits.push((standing, next[&id].freeze()));
            first_mask = if id == first { standing } else { first_mask };
        }
        let execs = must_count.then(|| builder.mutable(zero));
        let again = builder.mutable(NONE);
        self.turn = Some(Turn { now, next, countdown, execs, again, rank: 0, running: again });

        if has_cycle {
            let rounds = self.builder.open_loop();
            self.builder.write(again, NONE);
            ids.iter().for_each(|&id| self.state(id, true, ids.len()));
            self.builder.close_loop(rounds, again);
        } else {
            ids.iter().for_each(|&id| self.state(id, false, ids.len()));
        }
        first_mask
    }

    fn turn(&mut self) -> &mut Turn {
        self.turn.as_mut().expect("only a controller has `step` and `exec`")
    }

    /// Compiles one of a thread's `states`.
    fn state(&mut self, id: IrStateId, may_recur: bool, states: usize) {
        let state = &self.ir.states[id];
        let mutable = self.turn().now[&id];
        let entering = if may_recur { self.builder.read(mutable) } else { mutable.freeze() };
        if states > MOST_CROWDED_STATES {
            self.rare_masks.insert(entering);
        }
        self.when(entering, |compiler| {
            if may_recur {
                compiler.builder.write(mutable, NONE);
            }
            compiler.turn().rank = state.rank;
            compiler.turn().running = compiler.builder.mutable(entering);
            compiler.command(state.body);
        });
    }

    /// Goes on with only the samples whose turn has not ended.
    pub fn drop_ended_samples(&mut self) -> Flow {
        let running = self.turn().running;
        let running = self.builder.read(running);
        self.builder.active = self.builder.and(self.builder.active, running);
        Flow::MayEnd
    }

    pub fn step(&mut self, delay: Option<ExprRef>, target: IrStateId) -> Flow {
        if let Some((delay, countdown)) = delay.zip(self.turn().countdown) {
            let operands = [self.expr(delay), self.builder.constant(Value::Int(1))];
            let delay = self.builder.apply(Kernel::Op(Op::IntMax), &operands);
            self.builder.write(countdown, delay);
        }
        let next = self.turn().next[&target];
        self.builder.write(next, ALL);
        self.leave_state()
    }

    pub fn exec(&mut self, target: IrStateId, span: Span) -> Flow {
        let mut allowed = ALL;
        if let Some(execs) = self.turn().execs {
            let [one, most] = [1, MAX_EXECS].map(|int| self.builder.constant(Value::Int(int.into())));
            let made = self.builder.read(execs);
            allowed = self.builder.apply(Kernel::Op(Op::IntCompare(Relation::Less)), &[made, most]);
            let refused = self.builder.and_not(ALL, allowed);
            self.builder.fail(refused, Trap { kind: EvalErrorKind::TooManyExecs, span });
            let made = self.builder.apply(Kernel::Op(Op::IntAdd), &[made, one]);
            self.builder.write(execs, made);
        }
        let goes_back = self.ir.states[target].rank <= self.turn().rank;
        let now = self.turn().now[&target];
        let again = self.turn().again;
        self.builder.write(now, allowed);
        if goes_back {
            self.builder.write(again, allowed);
        }
        self.leave_state()
    }

    fn leave_state(&mut self) -> Flow {
        let running = self.turn().running;
        self.builder.write(running, NONE);
        Flow::Ends
    }
}
