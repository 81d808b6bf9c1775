//! A function while it is being compiled: its instructions, its registers, and what is known to be bound.

use std::ops::Range;

use foldhash::HashMap;
use staunch_core::Span;

use crate::ast::FunctionId;
use crate::limits::MAX_REGISTERS;
use crate::resolve::VariableId;
use crate::runtime::code::{InstructionSpan, Local, Op, Reg, Target};

/// Jumps whose target is not known yet.
pub(super) type Jumps = Vec<usize>;

/// What `break`, `continue` and `recover` can leave.
pub(super) enum Enclosing {
    Loop {
        state: Option<Reg>,
        breaks: Jumps,
        continues: Jumps,
    },
    /// `wrap` is the instruction that prepares the value of `error`.
    Catch {
        result: Reg,
        recovers: Jumps,
        error: VariableId,
        wrap: usize,
    },
}

#[derive(Default)]
pub(super) struct FunctionBuilder {
    pub function: Option<FunctionId>,
    pub ops: Vec<Op>,
    pub places: Vec<InstructionSpan>,
    pub loops: Vec<(Range<u32>, Reg)>,
    pub enclosing: Vec<Enclosing>,
    /// The index of each captured variable in the tail of the function object.
    pub captures: HashMap<VariableId, u32>,
    /// How many registers the function's own variables take. The registers above them are temporaries.
    pub variables: usize,
    pub registers_in_use: usize,
    pub most_registers: usize,
    /// The instruction before which the registers ran out.
    pub overflow: Option<usize>,
    /// The variables that some `Op::Check` tests. They must be set to unbound when the function starts.
    pub checked: Vec<Reg>,
    /// How many of the instructions so far are charged by a loop's iterations, or are short cuts. The call itself is
    /// charged for the rest.
    pub paid: usize,
    pub has_defers: bool,
    /// The index in the function's tail of the type of its result, if that is checked.
    pub result_type: Option<u32>,
    pub locals: Vec<Local>,
    /// Whether the present statement holds a catch block. The block may assign a variable that the expression has
    /// already read, so operands must be copied out of their variables.
    pub has_catch_block: bool,
    /// For each register, whether its variable is bound on every path to this point. Reading such a variable needs no
    /// check.
    is_bound: Vec<bool>,
    /// Those variables, in the order in which they became so.
    bound: Vec<Reg>,
}

impl FunctionBuilder {
    /// The target of a forward jump, until `patch_jumps` sets it.
    pub const UNKNOWN: Target = Target(u32::MAX);

    pub fn new(function: FunctionId, captures: HashMap<VariableId, u32>) -> Self {
        Self { function: Some(function), captures, ..Self::default() }
    }

    pub fn emit(&mut self, op: Op, place: impl Into<InstructionSpan>) -> usize {
        self.ops.push(op);
        self.places.push(place.into());
        self.ops.len() - 1
    }

    /// Emits an instruction that does the work of those after it, and jumps over them. Those pay for it.
    pub fn emit_short_cut(&mut self, op: Op, place: impl Into<InstructionSpan>) -> usize {
        self.paid += 1;
        self.emit(op, place)
    }

    pub fn jump(&mut self, span: Span) -> usize {
        self.emit(Op::Jump(Self::UNKNOWN), span)
    }

    pub fn here(&self) -> Target {
        Target(self.ops.len() as u32)
    }

    /// Points `jumps` at the next instruction.
    pub fn patch_jumps(&mut self, jumps: impl IntoIterator<Item = usize>) {
        self.patch_jumps_to(jumps, self.here());
    }

    pub fn patch_jumps_to(&mut self, jumps: impl IntoIterator<Item = usize>, destination: Target) {
        jumps.into_iter().for_each(|jump| self.ops[jump].target().into_iter().for_each(|target| *target = destination));
    }

    /// Returns the fuel for one iteration of the loop that began at `start`, and adds it to `self.paid`. `paid` is the
    /// value that `self.paid` had at `start`. Inner loops charge for their own instructions, so those are left out.
    pub fn charge_iteration(&mut self, start: Target, paid: usize) -> u32 {
        let steps = self.ops.len() + 1 - start.0 as usize - (self.paid - paid);
        self.paid += steps;
        steps as u32
    }

    /// The first register that is free.
    pub fn top(&self) -> Reg {
        Reg(self.registers_in_use.min(MAX_REGISTERS) as u16)
    }

    /// The first of `count` more registers.
    pub fn reserve(&mut self, count: usize) -> Reg {
        let first = self.top();
        self.registers_in_use += count;
        self.most_registers = self.most_registers.max(self.registers_in_use);
        if self.registers_in_use > MAX_REGISTERS {
            self.overflow.get_or_insert(self.ops.len());
        }
        first
    }

    /// Whether `register` holds no variable of the function, so that an expression may keep partial results in it.
    pub fn is_temporary(&self, register: Reg) -> bool {
        register.index() >= self.variables
    }

    pub fn is_bound(&self, variable: Reg) -> bool {
        self.is_bound.get(variable.index()) == Some(&true)
    }

    pub fn note_bound(&mut self, variable: Reg) {
        if !self.is_bound(variable) {
            self.is_bound.resize(self.is_bound.len().max(variable.index() + 1), false);
            self.is_bound[variable.index()] = true;
            self.bound.push(variable);
        }
    }

    /// Marks the start of code that may not run. Pass the result to `end_branch`.
    pub fn branch_start(&self) -> usize {
        self.bound.len()
    }

    /// Ends code that may not run. Returns the variables that it bound, which no longer count as bound.
    pub fn end_branch(&mut self, branch_start: usize) -> Vec<Reg> {
        let bound = self.bound.split_off(branch_start);
        bound.iter().for_each(|variable| self.is_bound[variable.index()] = false);
        bound
    }
}
