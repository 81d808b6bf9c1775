//! The machine that runs a tape on one block of samples at a time.
//!
//! Its loop is compiled once for each set of vector instructions, and the best that the processor has is picked at run
//! time.

mod gather;
mod gillespie;
mod lone;
mod reactions;
mod rounds;
mod trees;
mod vessel;

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::block::{Columns, DenseLanes, LaneSet};
use super::builder::Reg;
use super::native::{Call, MachineCode, Native, Stretch};
use super::sparse::SparseLanes;
use super::{Action, CHUNK, FIXED_MASKS, Feedback, MAX_WIDTH, Mask, Output, Routine, Table, Tape, Trap};
use crate::Value;
use crate::arena::Id;
use crate::ir::SlotId;
use crate::semantics::kernel::Lanes;
use crate::semantics::random::{DrawKey, Loop, Trajectory};

/// The words of a cache line. A vector that straddles two lines takes twice as long to load.
const LINE: usize = 8;

/// How a worker runs a tape. It changes no result.
#[derive(Clone, Copy)]
pub(crate) struct Backend {
    pub level: Level,
    pub machine_code: MachineCode,
}

pub(crate) struct Worker<'a> {
    tape: &'a Tape,
    backend: Backend,
    /// The memory that machine code works in. It starts at the first whole cache line.
    scratch: Vec<u64>,
    /// The register file starts at `words[aligned]`.
    words: Vec<u64>,
    aligned: usize,
    masks: Vec<Mask>,
    /// The samples of the block.
    len: usize,
    /// The lowest sample that has failed, with the first trap that it met. The others run on to the end of the step.
    failure: Option<(usize, Id<Trap>)>,
    /// For each call in progress: what is left of the caller's code, and its place.
    callers: Vec<(Range<usize>, DrawKey)>,
    /// Where a network of reactions is run. It is kept only to save allocating it.
    vessel: Option<Box<vessel::Vessel>>,
}

impl<'a> Worker<'a> {
    pub fn new(tape: &'a Tape, backend: Backend) -> Self {
        let spare = tape.spare_words.lock().ok().and_then(|mut spare| spare.pop());
        let words = spare.unwrap_or_else(|| {
            let mut words = vec![0; tape.words() + LINE + MAX_WIDTH * CHUNK];
            let start = first_line(&words);
            words[start..].chunks_mut(CHUNK).zip(&tape.constants).for_each(|(chunk, &constant)| chunk.fill(constant));
            words
        });
        let aligned = first_line(&words);
        let masks = vec![0; tape.masks];
        Self {
            tape,
            backend,
            scratch: Vec::new(),
            words,
            aligned,
            masks,
            len: 0,
            failure: None,
            callers: Vec::new(),
            vessel: None,
        }
    }

    /// The columns of the counters and of the state.
    fn columns(&mut self) -> (&mut [u64], &mut [u64]) {
        let size = self.tape.block_size();
        let columns = &mut self.words[self.aligned + self.tape.constants.len() * CHUNK..];
        columns[..(1 + self.tape.state_columns) * size].split_at_mut(size)
    }

    /// The value of `register` in each sample.
    fn column(&mut self, register: Reg) -> &mut [u64] {
        &mut self.words[self.aligned + self.tape.addresses[register] as usize * CHUNK..][..self.len]
    }

    fn mask(&mut self, register: Reg) -> &mut Mask {
        &mut self.masks[self.tape.addresses[register] as usize]
    }

    /// The samples that could still be the lowest to fail. The others need not go on.
    fn undecided(&self) -> Mask {
        self.failure.map_or(self.masks[1], |(failed, _)| (1 << failed) - 1)
    }

    /// Takes up a block of `trajectories`, whose state is yet to be set.
    pub fn start(&mut self, trajectories: impl ExactSizeIterator<Item = Trajectory>) {
        self.len = trajectories.len();
        self.failure = None;
        self.columns().0.iter_mut().zip(trajectories).for_each(|(counter, trajectory)| *counter = trajectory.0);
        // Stale masks are read too, and must not hold samples that this block lacks.
        self.masks.fill(0);
        self.masks[1] = Mask::MAX >> (Mask::BITS as usize - self.len);
    }

    /// Takes up a block, given its state and its trajectories.
    pub fn load(&mut self, columns: &[u64], masks: &[Mask], trajectories: impl ExactSizeIterator<Item = Trajectory>) {
        self.start(trajectories);
        self.columns().1.copy_from_slice(columns);
        self.masks[FIXED_MASKS..][..masks.len()].copy_from_slice(masks);
    }

    /// Gives a `variable` that the tape keeps its value in each sample of a block that was just [started](Self::start).
    pub fn set_variable(&mut self, variable: SlotId, values: impl Iterator<Item = Value>) {
        let register = self.tape.entries.variables[variable.index()];
        for (sample, value) in values.enumerate() {
            match value {
                Value::Bool(truth) => *self.mask(register) |= Mask::from(truth) << sample,
                _ => self.column(register)[sample] = value.to_bits(),
            }
        }
    }

    pub fn store(&mut self, columns: &mut [u64], masks: &mut [Mask]) {
        columns.copy_from_slice(self.columns().1);
        masks.copy_from_slice(&self.masks[FIXED_MASKS..][..masks.len()]);
    }

    pub fn failure(&self) -> Option<(usize, Trap)> {
        self.failure.map(|(sample, trap)| (sample, self.tape.traps[trap]))
    }

    /// The value of `output` in each sample.
    pub fn output(&mut self, output: Output, time: u64) -> &[u64] {
        if let Some(routine) = output.routine {
            self.run(routine, DrawKey::default(), time);
        }
        &self.words[self.aligned + output.column as usize * CHUNK..][..self.len]
    }

    /// Runs `feedback` on the state of step `time`, at which the twin has these `means`.
    pub fn run_feedback(&mut self, feedback: &Feedback, means: &[f64], place: DrawKey, time: u64) {
        feedback.means.iter().zip(means).for_each(|(&register, mean)| self.column(register).fill(mean.to_bits()));
        self.run(feedback.routine, place, time);
    }

    /// Runs `routine` on the state of step `time`.
    pub fn run(&mut self, routine: Id<Routine>, place: DrawKey, time: u64) {
        self.run_for(self.masks[1], routine, place, time);
    }

    /// The same, where the routine has no effect but on some `samples`.
    #[inline]
    fn run_for(&mut self, samples: Mask, routine: Id<Routine>, place: DrawKey, time: u64) {
        let Self { tape, len, backend, .. } = *self;
        let is_whole_block = samples == self.masks[1];
        let native = tape.native.get(tape, backend).filter(|_| is_whole_block);
        if let Some(native) = native.filter(|_| self.scratch.is_empty()) {
            self.scratch.resize(native.scratch_words() + LINE, 0);
        }
        let scratch_start = first_line(&self.scratch).min(self.scratch.len());
        let scratch = &mut self.scratch[scratch_start..];
        let (chunks, _) = self.words[self.aligned..].as_chunks_mut::<CHUNK>();
        let columns = Columns { chunks: Cell::from_mut(chunks).as_slice_of_cells(), constants: tape.constants.len() };
        let (failure, callers) = (&mut self.failure, &mut self.callers);
        let mut machine = Machine { tape, native, columns, scratch, len, time, failure, callers, kernels: 0 };
        let masks = &mut self.masks[..];
        let mut code = tape.routines[routine].0.clone();

        // Many routines are machine code from end to end, and need not start the interpreter.
        while let Some(native) = native
            && !code.is_empty()
            && let Action::Native(stretch) = native.instructions[code.start].action
        {
            code.start = machine.run_stretch(stretch, masks, place);
        }
        if code.is_empty() {
            return;
        }
        // The interpreter takes less time for one sample than for the chunk that it would leave mostly empty.
        if samples.is_power_of_two() && native.is_none() {
            machine.sparsely(samples, masks, code, place);
        } else {
            machine.densely(backend.level, masks, code, place);
        }
        if is_whole_block {
            tape.native.count(tape, backend, machine.kernels);
        }
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        _ = self.tape.spare_words.lock().map(|mut spare| spare.push(std::mem::take(&mut self.words)));
    }
}

/// The index of the first of `words` that starts a cache line.
fn first_line(words: &[u64]) -> usize {
    words.as_ptr().align_offset(LINE * size_of::<u64>()).min(LINE)
}

/// Notes that the samples of `failing` have met `trap`, if one of them is lower than any that failed before.
#[inline(always)]
fn fail(failure: &mut Option<(usize, Id<Trap>)>, failing: Mask, trap: Id<Trap>) {
    let lowest = failing.trailing_zeros() as usize;
    if failing != 0 && failure.is_none_or(|(earlier, _)| lowest < earlier) {
        *failure = Some((lowest, trap));
    }
}

/// The position of each sample of `mask`, from the lowest.
#[inline(always)]
fn samples_of(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// A [`Worker`] while it runs a routine.
struct Machine<'a> {
    tape: &'a Tape,
    native: Option<&'a Native>,
    columns: Columns<'a>,
    scratch: &'a mut [u64],
    len: usize,
    time: u64,
    failure: &'a mut Option<(usize, Id<Trap>)>,
    callers: &'a mut Vec<(Range<usize>, DrawKey)>,
    /// The kernels that it has interpreted for the whole block.
    kernels: u64,
}

impl Machine<'_> {
    /// Runs the machine code of `stretch`, and gives the index of the instruction after it.
    #[inline]
    fn run_stretch(&mut self, stretch: Id<Stretch>, masks: &mut [Mask], place: DrawKey) -> usize {
        let Self { columns, len, time, .. } = *self;
        let native = self.native.expect("only its instructions name a stretch");
        let fail = |failing, trap| fail(self.failure, failing, trap);
        native.run(stretch, (columns, masks, self.scratch), Call { len, place, time }, fail)
    }

    /// Runs `code` for the whole block. Each copy of this holds every kernel, so there must be only one.
    #[inline(never)]
    fn densely(&mut self, level: Level, masks: &mut [Mask], code: Range<usize>, place: DrawKey) {
        let len = self.len;
        dispatch!(level, simd => self.interpret(DenseLanes { simd, len }, masks, code, place));
    }

    /// Runs `code`, which may be jumped over, for only the samples of `mask`.
    #[inline(never)]
    fn sparsely(&mut self, mask: Mask, masks: &mut [Mask], code: Range<usize>, place: DrawKey) {
        SparseLanes::with(mask, |lanes| self.interpret(lanes, masks, code, place));
    }

    #[inline(always)]
    fn interpret<L: LaneSet>(&mut self, lanes: L, masks: &mut [Mask], code: Range<usize>, mut place: DrawKey) {
        let Self { tape, columns, len, time, .. } = *self;
        let outer_calls = self.callers.len();
        let native = self.native.filter(|_| !L::IS_SPARSE);
        let instructions = native.map_or(&tape.instructions, |native| &native.instructions).as_slice();
        let Range { start: mut next, mut end } = code;
        // Loops are only in controllers and do not nest, so each starts from the routine's own place.
        let first_round = place;
        loop {
            if next == end {
                let Some(caller) = (self.callers.len() > outer_calls).then(|| self.callers.pop()).flatten() else {
                    return;
                };
                (Range { start: next, end }, place) = caller;
                continue;
            }
            let instruction = &instructions[next];
            let target = instruction.target as usize;
            let a = instruction.operands[0] as usize;
            let b = instruction.operands[1] as usize;
            next += 1;
            let block = |masks| lanes.lanes(columns, masks, instruction);
            match instruction.action {
                Action::Apply(kernel) => {
                    self.kernels += u64::from(!L::IS_SPARSE || len == 1);
                    kernel.run(block(masks));
                }
                Action::Copy => block(masks).map(|[word]: [i64; 1]| word),
                Action::Select => lanes.select(columns, masks, instruction),
                Action::Draw(site) => {
                    let place = place.join(site);
                    block(masks).map(|[counter]| place.bits(Trajectory(counter)));
                }
                Action::Time => block(masks).map(|[_]: [i64; 1]| time as i64),
                Action::LookUp(table) => {
                    let Table(values) = &tape.tables[table];
                    block(masks).map(|[index]: [i64; 1]| values[(index as usize).min(values.len() - 1)] as i64);
                }
                Action::CopyMask => masks[target] = masks[a],
                Action::And => masks[target] = masks[a] & masks[b],
                Action::AndNot => masks[target] = masks[a] & !masks[b],
                Action::Or => masks[target] = masks[a] | masks[b],
                Action::Gather(layout) => gather::gather(columns, masks, tape.width, layout, instruction),
                Action::Scatter(layout) => gather::scatter(columns, masks, tape.width, layout, instruction),
                Action::Native(stretch) => next = self.run_stretch(stretch, masks, place),
                Action::Trap(trap) => fail(self.failure, masks[a] & masks[b], trap),
                Action::Call(function, site) if masks[a] != 0 => {
                    self.callers.push((next..end, place));
                    let Routine(code) = &tape.routines[function];
                    next = code.start;
                    end = code.end;
                    place = place.join(site);
                }
                Action::Skip(landing) if masks[a] == 0 => next = landing as usize,
                Action::Skip(landing)
                    if !L::IS_SPARSE && SparseLanes::suits(landing as usize - next, masks[a], len) =>
                {
                    self.sparsely(masks[a], masks, next..landing as usize, place);
                    next = landing as usize;
                }
                Action::Repeat(landing) if masks[a] != 0 => {
                    (next, place) = (landing as usize, place.next_round(Loop::TURN))
                }
                Action::Repeat(_) => place = first_round,
                Action::Call(..) | Action::Skip(_) | Action::EndSkip | Action::Loop | Action::Nothing => {}
            }
        }
    }
}
