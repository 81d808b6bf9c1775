//! Gives each virtual register a place in the register file, and each jump its target.

use std::collections::BTreeSet;
use std::fmt;

use foldhash::{HashMap, HashSet};

use super::bounds::{Bounds, has_no_special_case};
use super::builder::{ALL, COUNTERS, NONE, Reg, Register, Role, VirtualRoutine};
use super::native::Hint;
use super::{Action, Entries, FIXED_MASKS, Instruction, Output, Routine, Table, Tape, Trap, elements};
use crate::arena::{Arena, IdVec};

/// A count of columns and one of masks, indexed by [`Assembler::file`].
type Counts = [usize; 2];

const COLUMNS: usize = 0;
const MASKS: usize = 1;

pub(super) fn assemble(
    registers: &Arena<Register>,
    drafts: IdVec<Routine, VirtualRoutine>,
    traps: Arena<Trap>,
    tables: Arena<Table>,
    entries: Entries<Reg>,
    rare_masks: &HashSet<Reg>,
    width: usize,
) -> Tape {
    // 1. Find the registers that the optimised code still uses.
    let mut is_used = registers.parallel(false);
    let instructions = drafts.values().flat_map(|draft| &draft.code);
    let used = instructions.flat_map(|instruction| instruction.operands.into_iter().chain([instruction.target]));
    used.chain(entries.registers()).for_each(|register| is_used[register] = true);
    // An index may name any element of an array, so none of them may be left out.
    let arrays: BTreeSet<_> = drafts.values().flat_map(|draft| &draft.code).filter_map(Instruction::array).collect();
    arrays.into_iter().flat_map(elements).for_each(|register| is_used[register] = true);
    let used = || registers.iter().filter(|&(id, _)| is_used[id]);

    // 2. Give each constant its chunk.
    let mut assembler = Assembler {
        registers,
        rare_masks,
        numbers: registers.parallel(0),
        instructions: Vec::new(),
        hints: Vec::new(),
        constants: Vec::new(),
        width,
    };
    for (id, register) in used() {
        if let Role::Constant(bits) = register.role {
            assembler.numbers[id] = assembler.constants.len();
            assembler.constants.push(bits);
        }
    }

    // 3. Number the fixed registers, then the state, then the registers that routines share.
    assembler.numbers[NONE] = 0;
    assembler.numbers[ALL] = 1;
    assembler.numbers[COUNTERS] = 0;
    let fixed: Counts = [1, FIXED_MASKS];
    let mut number_all = |role, mut next: Counts| {
        used().filter(|(_, register)| register.role == role).for_each(|(id, _)| assembler.number(id, &mut next));
        next
    };
    let after_state = number_all(Role::State, fixed);
    let after_shared = number_all(Role::Shared, after_state);

    // 4. Allocate the temporaries of each routine. The entry routines never run at the same time, so they all use the same
    //    registers. A function runs while its caller's temporaries are alive, so it gets registers of its own.
    let mut routines = drafts.parallel(Routine(0..0));
    let mut end = after_shared;
    for functions in [false, true] {
        for (id, draft) in drafts.iter().filter(|(_, draft)| draft.is_function == functions) {
            let start = assembler.instructions.len();
            let used = assembler.routine(&draft.code, if functions { end } else { after_shared });
            end = [end[COLUMNS].max(used[COLUMNS]), end[MASKS].max(used[MASKS])];
            routines[id] = Routine(start..assembler.instructions.len());
        }
    }

    let Entries { initial, step, perturbations, outputs, variables } = entries;
    let outputs =
        outputs.iter().map(|output| Output { routine: output.routine, column: assembler.address(output.column) });
    Tape {
        entries: Entries { initial, step, perturbations, outputs: outputs.collect(), variables },
        addresses: registers.iter().map(|(register, _)| assembler.address(register)).collect(),
        instructions: assembler.instructions,
        hints: assembler.hints,
        native: Default::default(),
        routines,
        traps,
        tables,
        layout: registers
            .iter()
            .filter(|(_, register)| register.role == Role::State)
            .map(|(id, _)| is_used[id])
            .collect(),
        width,
        constants: assembler.constants,
        state_columns: after_state[COLUMNS] - fixed[COLUMNS],
        columns: end[COLUMNS],
        state_masks: after_state[MASKS] - fixed[MASKS],
        masks: end[MASKS],
        spare_words: Default::default(),
    }
}

struct Assembler<'a> {
    registers: &'a Arena<Register>,
    rare_masks: &'a HashSet<Reg>,
    /// Each register's number among the constants, the columns or the masks.
    numbers: IdVec<Register, usize>,
    instructions: Vec<Instruction<u32>>,
    hints: Vec<Hint>,
    constants: Vec<u64>,
    width: usize,
}

impl Assembler<'_> {
    fn file(&self, register: Reg) -> usize {
        if self.registers[register].bounds == Bounds::Mask { MASKS } else { COLUMNS }
    }

    fn number(&mut self, register: Reg, next: &mut Counts) {
        self.numbers[register] = next[self.file(register)];
        next[self.file(register)] += 1;
    }

    fn address(&self, register: Reg) -> u32 {
        let is_column = self.file(register) == COLUMNS && !matches!(self.registers[register].role, Role::Constant(_));
        let number = self.numbers[register];
        (if is_column { self.constants.len() + number * self.width } else { number }) as u32
    }

    /// Appends `code`, with its temporaries numbered from `next` on, and gives the first numbers that it left unused.
    ///
    /// The register that was freed last is taken first, since it is the likeliest to be in the cache. A target may take
    /// the register of an operand: a kernel reads a chunk before it writes it.
    fn routine(&mut self, code: &[Instruction<Reg>], mut next: Counts) -> Counts {
        let deaths = self.deaths(code);
        self.add_hints(code, &deaths);
        let mut deaths: Vec<_> = deaths.into_iter().map(|(register, death)| (death, register)).collect();
        deaths.sort_unstable();
        let mut deaths = deaths.into_iter().peekable();
        let mut born = HashSet::default();
        let mut free = [Vec::new(), Vec::new()];
        let mut skips = Vec::new();
        let mut loop_start = 0;
        for (index, &Instruction { mut action, target, operands }) in code.iter().enumerate() {
            while let Some((_, dead)) = deaths.next_if(|&(death, _)| death <= index) {
                free[self.file(dead)].push(self.numbers[dead]);
            }
            if self.registers[target].role == Role::Temporary && born.insert(target) {
                match free[self.file(target)].pop() {
                    Some(number) => self.numbers[target] = number,
                    None => self.number(target, &mut next),
                }
            }
            let here = self.instructions.len();
            match action {
                Action::Skip(_) => skips.push(here),
                Action::Repeat(_) => action = Action::Repeat(loop_start),
                Action::EndSkip => {
                    skips.pop().into_iter().for_each(|skip| self.instructions[skip].action = Action::Skip(here as u32))
                }
                Action::Loop => loop_start = here as u32,
                _ => {}
            }
            if !is_label(action) {
                let operands = operands.map(|operand| self.address(operand));
                self.instructions.push(Instruction { action, target: self.address(target), operands });
            }
        }
        next
    }

    /// Adds a hint for each instruction of `code`, which is about to be appended.
    fn add_hints(&mut self, code: &[Instruction<Reg>], deaths: &HashMap<Reg, usize>) {
        // The index on the tape of each instruction, and of the end.
        let mut indices = vec![self.instructions.len() as u32];
        code.iter().for_each(|it| indices.push(indices[indices.len() - 1] + u32::from(!is_label(it.action))));
        for &Instruction { action, target, operands: [a, b, _] } in code.iter().filter(|it| !is_label(it.action)) {
            let [a_bounds, b_bounds] = [a, b].map(|operand| self.registers[operand].bounds);
            self.hints.push(Hint {
                needed_until: deaths.get(&target).map_or(u32::MAX, |&death| indices[death]),
                has_no_special_case: matches!(action, Action::Apply(kernel) if has_no_special_case(kernel, a_bounds, b_bounds)),
                is_rare: matches!(action, Action::Skip(_)) && self.rare_masks.contains(&a),
            });
        }
    }

    /// Live ranges: for each temporary, the index of the first instruction that may reuse its register.
    fn deaths(&self, code: &[Instruction<Reg>]) -> HashMap<Reg, usize> {
        let mut lives: HashMap<Reg, (usize, usize)> = HashMap::default();
        let mut loop_end = None;
        for (index, instruction) in code.iter().enumerate() {
            if instruction.action == Action::Loop {
                let length = code[index..].iter().position(|later| matches!(later.action, Action::Repeat(_)));
                loop_end = length.map(|length| (index, index + length));
            }
            let uses = instruction.operands.map(|operand| (operand, index));
            for (register, free_from) in uses.into_iter().chain([(instruction.target, index + 1)]) {
                if self.registers[register].role == Role::Temporary {
                    let (birth, death) = lives.entry(register).or_insert((index, free_from));
                    // What enters a loop must last through its later rounds.
                    let looped = loop_end.filter(|&(start, _)| *birth < start).map_or(0, |(_, end)| end);
                    *death = free_from.max(looped).max(*death);
                }
            }
        }
        lives.into_iter().map(|(register, (_, death))| (register, death)).collect()
    }
}

/// Whether it only marks where a jump lands, and so has no place on the tape.
fn is_label(action: Action) -> bool {
    matches!(action, Action::EndSkip | Action::Loop)
}

/// A listing, for the `trace` log.
impl fmt::Display for Tape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (id, Routine(range)) in self.routines.iter() {
            write!(f, "\nroutine {id:?}")?;
            for (index, Instruction { action, target, operands }) in
                range.clone().zip(&self.instructions[range.clone()])
            {
                write!(f, "\n{index:6}  {target:5} = {action:?} {operands:?}")?;
            }
        }
        Ok(())
    }
}
