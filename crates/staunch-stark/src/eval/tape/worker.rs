//! The machine that runs a tape on one block of samples at a time.
//!
//! The loops are plain Rust over chunks of a fixed size. They are compiled once for each set of vector instructions,
//! and the best that the processor has is picked at run time. No operation depends on its neighbours in the column, so
//! every width gives the same bits.

use std::array::from_fn;

use fearless_simd::{Level, Simd, dispatch};

use super::{Action, CHUNK, FIXED_MASKS, Instruction, Mask, Output, Routine, Tape, Trap};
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
        let mut words = vec![0; tape.words() + LINE];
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
        let masks = self.masks.as_mut_slice();
        let std::ops::Range { start: mut next, mut end } = tape.routines[routine].0;
        // Loops are only in controllers and do not nest, so each starts from the routine's own place.
        let first_round = place;
        loop {
            if next == end {
                let Some(caller) = self.calls.pop() else { return };
                (next, end, place) = caller;
                continue;
            }
            let Instruction { action, target, operands } = tape.instructions[next];
            let (target, [a, b, c]) = (target as usize, operands.map(|operand| operand as usize));
            next += 1;
            let block = |chunks, masks| Block {
                simd,
                chunks,
                masks,
                constants: tape.constants.len(),
                len: self.len,
                target,
                operands: [a, b, c],
            };
            match action {
                Action::Apply(kernel) => kernel.run(block(chunks, masks)),
                Action::Copy => block(chunks, masks).map(|[word]: [i64; 1]| word),
                Action::Select => block(chunks, masks).select(),
                Action::Uniform(site) => {
                    let place = place.join(site);
                    block(chunks, masks).map(
                        #[inline(always)]
                        |[a, b, c]: [f64; 3]| a + b * place.uniform(trajectory(c)),
                    );
                }
                Action::Gaussian(site) => {
                    let place = place.join(site);
                    block(chunks, masks).map(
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

/// The register file, as one instruction sees it.
struct Block<'a, S> {
    simd: S,
    chunks: &'a mut [Chunk],
    masks: &'a mut [Mask],
    constants: usize,
    len: usize,
    target: usize,
    operands: [usize; 3],
}

impl<S: Simd> Block<'_, S> {
    #[inline(always)]
    fn width(&self) -> usize {
        self.len.div_ceil(CHUNK)
    }

    /// The chunk at `index` of an operand. A constant has only one.
    #[inline(always)]
    fn chunk(&self, operand: usize, index: usize) -> &Chunk {
        let start = self.operands[operand];
        &self.chunks[start + index * usize::from(start >= self.constants)]
    }

    #[inline(always)]
    fn inputs<const N: usize>(&self, index: usize) -> [&Chunk; N] {
        let mut inputs = [&[0; CHUNK]; N];
        for (operand, input) in inputs.iter_mut().enumerate() {
            *input = self.chunk(operand, index);
        }
        inputs
    }

    #[inline(always)]
    fn select(self) {
        let mut mask = self.masks[self.operands[0]];
        if mask == 0 && self.target == self.operands[2] {
            return;
        }
        for index in 0..self.width() {
            let (then, otherwise) = (self.chunk(1, index), self.chunk(2, index));
            let mut result = [0; CHUNK];
            for lane in 0..CHUNK {
                let chosen = if mask as u64 & (1 << lane) != 0 { u64::MAX } else { 0 };
                result[lane] = (then[lane] & chosen) | (otherwise[lane] & !chosen);
            }
            self.chunks[self.target + index] = result;
            mask >>= CHUNK;
        }
    }
}

#[inline(always)]
fn lane<T: Word, const N: usize>(inputs: &[&Chunk; N], lane: usize) -> [T; N] {
    from_fn(|operand| T::from_word(inputs[operand][lane]))
}

impl<S: Simd> Lanes for Block<'_, S> {
    #[inline(always)]
    fn map<T: Word, R: Word, const N: usize>(self, function: impl Fn([T; N]) -> R) {
        for index in 0..self.width() {
            let inputs = self.inputs(index);
            let mut result = [0; CHUNK];
            for (position, result) in result.iter_mut().enumerate() {
                *result = function(lane(&inputs, position)).to_word();
            }
            self.chunks[self.target + index] = result;
        }
    }

    #[inline(always)]
    fn each<T: Word, R: Word, const N: usize>(self, function: impl Fn([T; N]) -> R) {
        for sample in 0..self.len {
            let result = function(lane(&self.inputs(sample / CHUNK), sample % CHUNK));
            self.chunks[self.target + sample / CHUNK][sample % CHUNK] = result.to_word();
        }
    }

    #[inline(always)]
    fn mostly<T: Word, R: Word, const N: usize>(
        self,
        quick: impl Fn([T; N]) -> (R, bool),
        exact: impl Fn([T; N]) -> R,
    ) {
        for index in 0..self.width() {
            let inputs = self.inputs(index);
            let (mut result, mut doubtful) = ([0; CHUNK], 0u64);
            for (position, result) in result.iter_mut().enumerate() {
                let (value, holds) = quick(lane(&inputs, position));
                *result = value.to_word();
                doubtful |= u64::from(!holds) << position;
            }
            while doubtful != 0 {
                let position = doubtful.trailing_zeros() as usize % CHUNK;
                result[position] = exact(lane(&inputs, position)).to_word();
                doubtful &= doubtful - 1;
            }
            self.chunks[self.target + index] = result;
        }
    }

    #[inline(always)]
    fn test<T: Word, const N: usize>(self, test: impl Fn([T; N]) -> bool) {
        let mut mask: Mask = 0;
        for index in (0..self.width()).rev() {
            let inputs = self.inputs(index);
            let mut bits = 0u64;
            for position in 0..CHUNK {
                bits |= u64::from(test(lane(&inputs, position))) << position;
            }
            mask = (mask << CHUNK) | Mask::from(bits);
        }
        self.masks[self.target] = mask & self.masks[1];
    }
}
