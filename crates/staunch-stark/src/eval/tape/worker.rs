//! The machine that runs a tape on one block of samples at a time.
//!
//! The loops are plain Rust over chunks of a fixed size. They are compiled once for each set of vector instructions,
//! and the best that the processor has is picked at run time. No operation depends on its neighbours in the column, so
//! every width gives the same bits.

use std::array::from_fn;
use std::cell::Cell;

use fearless_simd::{Level, dispatch, mask64x8, prelude::*};

use super::{Action, CHUNK, FIXED_MASKS, Instruction, MAX_WIDTH, Mask, Output, Routine, Tape, Trap};
use crate::arena::Id;
use crate::eval::kernel::{Lanes, Word};
use crate::eval::random::{Place, Trajectory};

type Chunk = [u64; CHUNK];

/// The words of a cache line. A vector that straddles two lines takes twice as long to load.
const LINE: usize = 8;

pub(in crate::eval) struct Worker<'a> {
    tape: &'a Tape,
    level: Level,
    /// The register file starts at `words[aligned]`.
    words: Vec<u64>,
    aligned: usize,
    masks: Vec<Mask>,
    /// The samples of the block.
    len: usize,
    /// The lowest sample that has failed, with the first trap that it met. The others run on to the end of the step.
    failure: Option<(usize, Id<Trap>)>,
    /// For each call in progress: where it returns to, where its caller ends, and the caller's place.
    calls: Vec<(usize, usize, Place)>,
}

impl<'a> Worker<'a> {
    pub fn new(tape: &'a Tape, level: Level) -> Self {
        let mut words = vec![0; tape.words() + LINE + MAX_WIDTH * CHUNK];
        let aligned = words.as_ptr().align_offset(LINE * size_of::<u64>()).min(LINE);
        words[aligned..].chunks_mut(CHUNK).zip(&tape.constants).for_each(|(chunk, &constant)| chunk.fill(constant));
        Self { tape, level, words, aligned, masks: vec![0; tape.masks], len: 0, failure: None, calls: Vec::new() }
    }

    /// The columns of the counters and of the state.
    fn columns(&mut self) -> (&mut [u64], &mut [u64]) {
        let size = self.tape.block_size();
        let columns = &mut self.words[self.aligned + self.tape.constants.len() * CHUNK..];
        columns[..(1 + self.tape.state_columns) * size].split_at_mut(size)
    }

    /// Takes up a block, given its state and its trajectories.
    pub fn load(&mut self, columns: &[u64], masks: &[Mask], trajectories: impl ExactSizeIterator<Item = Trajectory>) {
        self.len = trajectories.len();
        self.failure = None;
        let (counters, state) = self.columns();
        counters.iter_mut().zip(trajectories).for_each(|(counter, trajectory)| *counter = trajectory.0);
        state.copy_from_slice(columns);
        // Stale masks are read too, and must not hold samples that this block lacks.
        self.masks.fill(0);
        self.masks[1] = Mask::MAX >> (Mask::BITS as usize - self.len);
        self.masks[FIXED_MASKS..][..masks.len()].copy_from_slice(masks);
    }

    pub fn store(&mut self, columns: &mut [u64], masks: &mut [Mask]) {
        columns.copy_from_slice(self.columns().1);
        masks.copy_from_slice(&self.masks[FIXED_MASKS..][..masks.len()]);
    }

    pub fn failure(&self) -> Option<(usize, Trap)> {
        self.failure.map(|(sample, trap)| (sample, self.tape.traps[trap]))
    }

    /// The value of `output` in each sample.
    pub fn output(&mut self, output: Output) -> &[u64] {
        if let Some(routine) = output.routine {
            self.run(routine, Place::default());
        }
        &self.words[self.aligned + output.column as usize * CHUNK..][..self.len]
    }

    pub fn run(&mut self, routine: Id<Routine>, place: Place) {
        dispatch!(self.level, simd => self.interpret(simd, routine, place));
    }

    #[inline(always)]
    fn interpret<S: Simd>(&mut self, simd: S, routine: Id<Routine>, mut place: Place) {
        let tape = self.tape;
        let (chunks, _) = self.words[self.aligned..].as_chunks_mut::<CHUNK>();
        let (chunks, masks) = (Cell::from_mut(chunks).as_slice_of_cells(), self.masks.as_mut_slice());
        let (constants, len, width) = (tape.constants.len(), self.len, self.len.div_ceil(CHUNK));
        let instructions = tape.instructions.as_slice();
        let std::ops::Range { start: mut next, mut end } = tape.routines[routine].0;
        // Loops are only in controllers and do not nest, so each starts from the routine's own place.
        let first_round = place;
        loop {
            if next == end {
                let Some(caller) = self.calls.pop() else { return };
                (next, end, place) = caller;
                continue;
            }
            let instruction = &instructions[next];
            let (target, a, b) =
                (instruction.target as usize, instruction.operands[0] as usize, instruction.operands[1] as usize);
            next += 1;
            let block = |masks| Block { simd, chunks, masks, constants, len, width, instruction };
            match instruction.action {
                Action::Apply(kernel) => kernel.run(block(masks)),
                Action::Copy => block(masks).map(|[word]: [i64; 1]| word),
                Action::Select => block(masks).select(),
                Action::Uniform(site) => {
                    let place = place.join(site);
                    block(masks).map(
                        #[inline(always)]
                        |[a, b, c]: [f64; 3]| a + b * place.uniform(trajectory(c)),
                    );
                }
                Action::Gaussian(site) => {
                    let place = place.join(site);
                    block(masks).map(
                        #[inline(always)]
                        |[a, b, c]: [f64; 3]| a + b * place.gaussian(trajectory(c)),
                    );
                }
                Action::CopyMask => masks[target] = masks[a],
                Action::And => masks[target] = masks[a] & masks[b],
                Action::AndNot => masks[target] = masks[a] & !masks[b],
                Action::Or => masks[target] = masks[a] | masks[b],
                Action::Trap(trap) => {
                    let failing = masks[a] & masks[b];
                    let lowest = failing.trailing_zeros() as usize;
                    if failing != 0 && self.failure.is_none_or(|(earlier, _)| lowest < earlier) {
                        self.failure = Some((lowest, trap));
                    }
                }
                Action::Call(function, site) if masks[a] != 0 => {
                    self.calls.push((next, end, place));
                    let Routine(code) = &tape.routines[function];
                    (next, end, place) = (code.start, code.end, place.join(site));
                }
                Action::Skip(landing) if masks[a] == 0 => next = landing as usize,
                Action::Repeat(landing) if masks[a] != 0 => (next, place) = (landing as usize, place.next_round()),
                Action::Repeat(_) => place = first_round,
                Action::Call(..) | Action::Skip(_) | Action::EndSkip | Action::Loop | Action::Nothing => {}
            }
        }
    }
}

/// A kernel's operands have one type, so a counter arrives as the bits of a real.
#[inline(always)]
fn trajectory(counter: f64) -> Trajectory {
    Trajectory(counter.to_bits())
}

/// The register file, as one instruction sees it. The chunks are cells because a target may be an operand too.
struct Block<'a, S> {
    simd: S,
    chunks: &'a [Cell<Chunk>],
    masks: &'a mut [Mask],
    constants: usize,
    /// The samples of the block, and the chunks that hold them.
    len: usize,
    width: usize,
    instruction: &'a Instruction<u32>,
}

/// A column, or a constant that stands for one. Its bounds are checked once, and not again in the loop.
#[derive(Clone, Copy)]
struct Column<'a> {
    chunks: &'a [Cell<Chunk>; MAX_WIDTH],
    /// Zero for a constant, whose only chunk serves at every index.
    index_mask: usize,
}

impl Column<'_> {
    #[inline(always)]
    fn chunk(&self, index: usize) -> &Cell<Chunk> {
        &self.chunks[index & self.index_mask]
    }
}

#[inline(always)]
fn read<const N: usize>(columns: &[Column<'_>; N], index: usize) -> [Chunk; N] {
    let mut chunks = [[0; CHUNK]; N];
    for operand in 0..N {
        chunks[operand] = columns[operand].chunk(index).get();
    }
    chunks
}

#[inline(always)]
fn lane<T: Word, const N: usize>(chunks: &[Chunk; N], lane: usize) -> [T; N] {
    from_fn(|operand| T::from_word(chunks[operand][lane]))
}

impl<'a, S: Simd> Block<'a, S> {
    /// The chunks of the target that hold samples.
    #[inline(always)]
    fn target(&self) -> &'a [Cell<Chunk>] {
        let start = self.instruction.target as usize;
        &self.chunks[start..start + self.width]
    }

    #[inline(always)]
    fn operands<const N: usize>(&self, first: usize) -> [Column<'a>; N] {
        let mut columns = [self.operand(first); N];
        for (index, column) in columns.iter_mut().enumerate() {
            *column = self.operand(first + index);
        }
        columns
    }

    #[inline(always)]
    fn operand(&self, index: usize) -> Column<'a> {
        let start = self.instruction.operands[index] as usize;
        let chunks = self.chunks[start..start + MAX_WIDTH].as_array().expect("the slice has that length");
        Column { chunks, index_mask: if start < self.constants { 0 } else { MAX_WIDTH - 1 } }
    }

    /// One bit for each lane of a chunk that is all ones.
    #[inline(always)]
    fn pack(&self, lanes: [i64; CHUNK]) -> u64 {
        let half = |lanes| mask64x8::from_slice(self.simd, lanes).to_bitmask();
        half(&lanes[..CHUNK / 2]) | (half(&lanes[CHUNK / 2..]) << (CHUNK / 2))
    }

    #[inline(always)]
    fn select(self) {
        let Instruction { target, operands: [condition, _, otherwise], .. } = *self.instruction;
        let mut mask = self.masks[condition as usize];
        if mask == 0 && target == otherwise {
            return;
        }
        let columns = self.operands(1);
        for (index, target) in self.target().iter().enumerate() {
            let ([then, otherwise], mut result) = (read(&columns, index), [0; CHUNK]);
            for lane in 0..CHUNK {
                result[lane] =
                    std::hint::select_unpredictable(mask as u64 & (1 << lane) != 0, then[lane], otherwise[lane]);
            }
            target.set(result);
            mask >>= CHUNK;
        }
    }
}

impl<S: Simd> Lanes for Block<'_, S> {
    #[inline(always)]
    fn map<T: Word, R: Word, const N: usize>(self, function: impl Fn([T; N]) -> R) {
        let columns = self.operands(0);
        for (index, target) in self.target().iter().enumerate() {
            let (inputs, mut result) = (read(&columns, index), [0; CHUNK]);
            for (position, result) in result.iter_mut().enumerate() {
                *result = function(lane(&inputs, position)).to_word();
            }
            target.set(result);
        }
    }

    #[inline(always)]
    fn each<T: Word, R: Word, const N: usize>(self, function: impl Fn([T; N]) -> R) {
        let columns = self.operands(0);
        for (index, target) in self.target().iter().enumerate() {
            let inputs = read(&columns, index);
            for (position, result) in target.as_array_of_cells().iter().enumerate().take(self.len - index * CHUNK) {
                result.set(function(lane(&inputs, position)).to_word());
            }
        }
    }

    #[inline(always)]
    fn mostly<T: Word, R: Word, const N: usize>(
        self,
        quick: impl Fn([T; N]) -> (R, bool),
        exact: impl Fn([T; N]) -> R,
    ) {
        let columns = self.operands(0);
        for (index, target) in self.target().iter().enumerate() {
            let (inputs, mut result, mut all_hold) = (read(&columns, index), [0; CHUNK], true);
            for (position, result) in result.iter_mut().enumerate() {
                let (value, holds) = quick(lane(&inputs, position));
                *result = value.to_word();
                all_hold &= holds;
            }
            if !all_hold {
                result = exactly(read(&columns, index), &exact);
            }
            target.set(result);
        }
    }

    #[inline(always)]
    fn test<T: Word, const N: usize>(self, test: impl Fn([T; N]) -> bool) {
        let (columns, mut mask): (_, Mask) = (self.operands(0), 0);
        for index in (0..self.width).rev() {
            let (inputs, mut lanes) = (read(&columns, index), [0; CHUNK]);
            for (position, holds) in lanes.iter_mut().enumerate() {
                *holds = -i64::from(test(lane(&inputs, position)));
            }
            mask = (mask << CHUNK) | Mask::from(self.pack(lanes));
        }
        self.masks[self.instruction.target as usize] = mask & self.masks[1];
    }
}

#[cold]
#[inline(never)]
fn exactly<T: Word, R: Word, const N: usize>(inputs: [Chunk; N], exact: &impl Fn([T; N]) -> R) -> Chunk {
    from_fn(|position| exact(lane(&inputs, position)).to_word())
}
