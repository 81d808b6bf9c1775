//! The loops of the kernels, over the chunks of a column.
//!
//! They are plain Rust over arrays of a fixed size, which the compiler turns into the vector instructions of whichever
//! copy of the [`Worker`](super::Worker)'s loop they are inlined into. No operation depends on its neighbours in the
//! column, so every vector width gives the same bits.

use std::array::from_fn;
use std::cell::Cell;

use fearless_simd::mask64x8;
use fearless_simd::prelude::*;

use super::{CHUNK, Instruction, MAX_WIDTH, Mask};
use crate::semantics::kernel::Lanes;
use crate::semantics::numbers::Word;

type Chunk = [u64; CHUNK];

/// The numbers of the register file. The chunks are cells because a target may be an operand too.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a> {
    pub chunks: &'a [Cell<Chunk>],
    /// The chunks before this one are constants.
    pub constants: usize,
}

/// The samples of a block that an instruction is run for: all of them, or a [sparse](super::sparse) few.
pub(super) trait LaneSet: Copy {
    /// Whether it leaves some samples out.
    const IS_SPARSE: bool;

    fn lanes<'a>(self, columns: Columns<'a>, masks: &'a mut [Mask], instruction: &'a Instruction<u32>) -> impl Lanes;

    /// Carries out an [`Action::Select`](super::Action::Select).
    fn select(self, columns: Columns<'_>, masks: &mut [Mask], instruction: &Instruction<u32>);
}

/// All `len` samples, a vector at a time.
#[derive(Clone, Copy)]
pub(super) struct DenseLanes<S> {
    pub simd: S,
    pub len: usize,
}

impl<S: Simd> DenseLanes<S> {
    #[inline(always)]
    fn block<'a>(self, columns: Columns<'a>, masks: &'a mut [Mask], instruction: &'a Instruction<u32>) -> Block<'a, S> {
        let Self { simd, len } = self;
        let Columns { chunks, constants } = columns;
        Block { simd, chunks, masks, constants, len, width: len.div_ceil(CHUNK), instruction }
    }
}

impl<S: Simd> LaneSet for DenseLanes<S> {
    const IS_SPARSE: bool = false;

    #[inline(always)]
    fn lanes<'a>(self, columns: Columns<'a>, masks: &'a mut [Mask], instruction: &'a Instruction<u32>) -> impl Lanes {
        self.block(columns, masks, instruction)
    }

    #[inline(always)]
    fn select(self, columns: Columns<'_>, masks: &mut [Mask], instruction: &Instruction<u32>) {
        let Instruction { target, operands: [condition, _, otherwise], .. } = *instruction;
        if masks[condition as usize] != 0 || target != otherwise {
            self.block(columns, masks, instruction).select();
        }
    }
}

/// The register file, as one instruction sees it.
struct Block<'a, S> {
    simd: S,
    chunks: &'a [Cell<Chunk>],
    masks: &'a mut [Mask],
    constants: usize,
    /// The samples of the block.
    len: usize,
    /// The chunks of a column that hold them.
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

/// The same chunk of each operand.
type Inputs<'a, const N: usize> = [&'a [Cell<u64>; CHUNK]; N];

#[inline(always)]
fn read<'a, const N: usize>(columns: &[Column<'a>; N], index: usize) -> Inputs<'a, N> {
    let mut inputs = [columns[0].chunks[0].as_array_of_cells(); N];
    for (input, column) in inputs.iter_mut().zip(columns) {
        *input = column.chunks[index & column.index_mask].as_array_of_cells();
    }
    inputs
}

#[inline(always)]
fn lane<T: Word, const N: usize>(inputs: &Inputs<'_, N>, lane: usize) -> [T; N] {
    from_fn(|operand| T::from_word(inputs[operand][lane].get()))
}

impl<'a, S: Simd> Block<'a, S> {
    /// The chunks of the target that hold samples, with their indices.
    #[inline(always)]
    fn target(&self) -> impl Iterator<Item = (usize, &'a Cell<Chunk>)> {
        let start = self.instruction.target as usize;
        self.chunks[start..start + self.width].iter().enumerate()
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
        let low = mask64x8::from_slice(self.simd, &lanes[..CHUNK / 2]).to_bitmask();
        let high = mask64x8::from_slice(self.simd, &lanes[CHUNK / 2..]).to_bitmask();
        low | (high << (CHUNK / 2))
    }

    #[inline(always)]
    fn select(self) {
        let mut mask = self.masks[self.instruction.operands[0] as usize];
        let columns = self.operands(1);
        for (index, target) in self.target() {
            let [then, otherwise] = read(&columns, index);
            let mut result = [0; CHUNK];
            for lane in 0..CHUNK {
                result[lane] = std::hint::select_unpredictable(
                    mask as u64 & (1 << lane) != 0,
                    then[lane].get(),
                    otherwise[lane].get(),
                );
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
        for (index, target) in self.target() {
            let inputs = read(&columns, index);
            let mut result = [0; CHUNK];
            for (position, result) in result.iter_mut().enumerate() {
                *result = function(lane(&inputs, position)).to_word();
            }
            target.set(result);
        }
    }

    // Not inlined: scalar code from a library stalls if it runs amid wide vector instructions.
    #[inline(never)]
    fn each<T: Word, R: Word, const N: usize>(self, function: impl Fn([T; N]) -> R) {
        let columns = self.operands(0);
        for (index, target) in self.target() {
            let inputs = read(&columns, index);
            for (position, result) in target.as_array_of_cells().iter().enumerate().take(self.len - index * CHUNK) {
                result.set(function(lane(&inputs, position)).to_word());
            }
        }
    }

    #[inline(always)]
    fn mostly<T: Word, R: Word, ExactT: Word, ExactR: Word, const N: usize>(
        self,
        quick: impl Fn([T; N]) -> (R, bool),
        exact: impl Fn([ExactT; N]) -> ExactR,
    ) {
        let columns = self.operands(0);
        for (index, target) in self.target() {
            let inputs = read(&columns, index);
            let mut result = [0; CHUNK];
            let mut all_hold = true;
            for (position, result) in result.iter_mut().enumerate() {
                let (value, holds) = quick(lane(&inputs, position));
                *result = value.to_word();
                all_hold &= holds;
            }
            if !all_hold {
                result = exactly(inputs, &exact);
            }
            target.set(result);
        }
    }

    #[inline(always)]
    fn test<T: Word, const N: usize>(self, test: impl Fn([T; N]) -> bool) {
        let (columns, mut mask): (_, Mask) = (self.operands(0), 0);
        for index in (0..self.width).rev() {
            let inputs = read(&columns, index);
            let mut lanes = [0; CHUNK];
            for (position, holds) in lanes.iter_mut().enumerate() {
                *holds = -i64::from(test(lane(&inputs, position)));
            }
            mask = (mask << CHUNK) | Mask::from(self.pack(lanes));
        }
        self.masks[self.instruction.target as usize] = mask & self.masks[1];
    }

    #[inline(always)]
    fn test_each<T: Word, const N: usize>(self, test: impl Fn([T; N]) -> bool) {
        self.test(test);
    }
}

#[cold]
#[inline(never)]
fn exactly<T: Word, R: Word, const N: usize>(inputs: Inputs<'_, N>, exact: &impl Fn([T; N]) -> R) -> Chunk {
    from_fn(|position| exact(lane(&inputs, position)).to_word())
}
