//! Finds the values that a draw or a perturbation can reach, step by step: a taint analysis of the tape.
//!
//! A distance is exact if no draw can reach its penalty, and 0 if the perturbation cannot. The analysis reads the
//! instructions after constants were folded, so a branch that a param switches off reaches nothing. It needs no rule for
//! branches, because every write under a condition has that condition's mask among its operands.

use std::ops::BitOr;

use foldhash::HashMap;
use staunch_core::limits::deeper;

use super::builder::{Draft, NONE, Reg, Register, Role};
use super::compile::Linkage;
use super::{Action, Instruction, Output, Routine};
use crate::arena::{Arena, Id, IdVec};
use crate::ir::{FunctionId, Op};
use crate::semantics::kernel::Kernel;
use crate::stats::paired::Support;

/// What can have changed a value, in the nominal run or the perturbed one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Causes {
    pub draw: bool,
    pub perturbation: bool,
}

impl BitOr for Causes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { draw: self.draw | other.draw, perturbation: self.perturbation | other.perturbation }
    }
}

const DRAW: Causes = Causes { draw: true, perturbation: false };
const PERTURBATION: Causes = Causes { draw: false, perturbation: true };

/// The causes of every register, at one point of a run.
#[derive(Clone)]
pub(crate) struct Marks(IdVec<Register, Causes>);

/// The code of a model before it was optimised, in which each register is still one value.
pub(crate) struct Dataflow {
    registers: Arena<Register>,
    routines: IdVec<Routine, Vec<Instruction<Reg>>>,
    /// For each routine that is a function.
    linkages: HashMap<Id<Routine>, Linkage>,
    outputs: Vec<Output<Reg>>,
}

impl Dataflow {
    pub(super) fn new(
        registers: &Arena<Register>,
        routines: &IdVec<Routine, Draft>,
        linkages: &HashMap<FunctionId, Linkage>,
        outputs: &[Output<Reg>],
    ) -> Self {
        Self {
            registers: registers.clone(),
            routines: routines.values().map(|draft| draft.code.clone()).collect(),
            linkages: linkages.values().map(|linkage| (linkage.routine, linkage.clone())).collect(),
            outputs: outputs.into(),
        }
    }

    /// The marks before the initial values are set.
    pub fn unmarked(&self) -> Marks {
        Marks(self.registers.parallel(Causes::default()))
    }

    /// What interval analysis proves of the values of the penalty at index `column` of the outputs.
    pub fn support(&self, column: usize) -> Support {
        let code = self.outputs[column].routine.map_or(&[][..], |routine| &self.routines[routine]);
        // The last instruction of an output's routine copies the value to where it is read.
        let value = code.last().map_or(NONE, |copy| copy.operands[0]);
        let writer = |register| code.iter().rfind(|instruction| instruction.target == register);
        let is_constant = |register: Reg| matches!(self.registers[register].role, Role::Constant(_));
        let width = self.registers[value].bounds.width();
        let is_two_valued = writer(value).is_some_and(|writer| match writer.action {
            Action::Select => is_constant(writer.operands[1]) && is_constant(writer.operands[2]),
            Action::Apply(Kernel::Op(Op::Widen)) => width == 1.0,
            _ => false,
        });
        Support { width, is_two_valued }
    }

    /// The causes of the output at index `column`, in the state that has these `marks`.
    pub fn output(&self, column: usize, marks: &mut Marks) -> Causes {
        let Output { routine, column } = self.outputs[column];
        if let Some(routine) = routine {
            self.run(routine, marks);
        }
        marks.0[column]
    }

    /// Follows a routine that both runs take. Gives whether that changed the marks of the state.
    pub fn run(&self, routine: Id<Routine>, marks: &mut Marks) -> bool {
        self.follow(routine, marks, |_, written| written)
    }

    /// Follows the routine of a perturbation. The nominal run keeps its old values, so those keep their marks.
    pub fn perturb(&self, routine: Id<Routine>, marks: &mut Marks) -> bool {
        self.follow(routine, marks, |old, written| old | written | PERTURBATION)
    }

    /// `commit` gives the mark of a register of the state, from its old mark and that of the value that it is given.
    fn follow(&self, routine: Id<Routine>, Marks(marks): &mut Marks, commit: fn(Causes, Causes) -> Causes) -> bool {
        let code = &self.routines[routine];
        let mut function_causes = HashMap::default();
        let mut has_changed_state = false;
        // A loop is followed until a round changes no mark. After its first round marks are only added, so that ends.
        let mut loop_start = 0;
        let mut is_repeating = false;
        let mut has_changed_in_loop = false;
        let mut next = 0;
        while let Some(&Instruction { action, target, operands: [a, b, c] }) = code.get(next) {
            next += 1;
            let (target, mut causes) = match action {
                Action::Loop => {
                    loop_start = next;
                    has_changed_in_loop = false;
                    continue;
                }
                Action::Repeat(_) => {
                    is_repeating = std::mem::take(&mut has_changed_in_loop);
                    if is_repeating {
                        next = loop_start;
                    }
                    continue;
                }
                Action::Call(function, _) => {
                    let Linkage { mask, parameters, result, .. } = &self.linkages[&function];
                    let own = self.read_by_function(function, marks, &mut function_causes);
                    (*result, parameters.iter().fold(own | marks[*mask], |all, &parameter| all | marks[parameter]))
                }
                _ if target == NONE => continue,
                Action::Draw(_) => (target, DRAW),
                // `N[m, 0]` and `R[a, a]` make no use of their random bits, which are the operand `c`.
                Action::Apply(Kernel::Uniform | Kernel::Gaussian) if self.registers[b].role == Role::Constant(0) => {
                    (target, marks[a])
                }
                _ => (target, marks[a] | marks[b] | marks[c]),
            };
            match self.registers[target].role {
                Role::State => {
                    causes = commit(marks[target], causes);
                    has_changed_state |= causes != marks[target];
                }
                // Each call writes these anew, so they differ within every round.
                Role::Shared => {}
                _ => {
                    if is_repeating {
                        causes = causes | marks[target];
                    }
                    has_changed_in_loop |= causes != marks[target];
                }
            }
            marks[target] = causes;
        }
        has_changed_state
    }

    /// The causes of what a function and its callees read apart from their arguments: the state, and draws.
    fn read_by_function(
        &self,
        function: Id<Routine>,
        marks: &IdVec<Register, Causes>,
        known: &mut HashMap<Id<Routine>, Causes>,
    ) -> Causes {
        if let Some(&causes) = known.get(&function) {
            return causes;
        }
        let mut causes = Causes::default();
        for instruction in &self.routines[function] {
            let state = instruction.operands.into_iter().filter(|&operand| self.registers[operand].role == Role::State);
            causes = state.fold(causes, |all, operand| all | marks[operand]);
            match instruction.action {
                Action::Draw(_) => causes = causes | DRAW,
                Action::Call(callee, _) => causes = causes | deeper(|| self.read_by_function(callee, marks, known)),
                _ => {}
            }
        }
        known.insert(function, causes);
        causes
    }
}
