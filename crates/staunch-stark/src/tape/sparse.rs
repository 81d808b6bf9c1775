//! The loops of the kernels, over a few samples of a block, one at a time.
//!
//! Code that may be jumped over has no effect on the samples that do not need it, so it may as well leave them out. For a
//! rare branch, or a state that few samples are in, that is several times faster than a pass over whole columns.

use std::array::from_fn;
use std::cell::Cell;

use super::block::{Columns, LaneSet};
use super::{CHUNK, Instruction, Mask};
use crate::semantics::kernel::Lanes;
use crate::semantics::numbers::Word;

/// Taking one sample at a time is faster than a pass over a column if at most one sample in this many needs it.
const SPARSENESS: usize = 10;

/// For fewer instructions than this, switching to single samples costs more than it saves.
const SHORTEST: usize = 5;

/// The positions of some samples.
#[derive(Clone, Copy)]
pub(super) struct SparseLanes<'a>(&'a [u8]);

impl SparseLanes<'_> {
    /// Whether to run so many `instructions` in this way, for the samples of `mask` in a block of `len`.
    #[inline(always)]
    pub fn suits(instructions: usize, mask: Mask, len: usize) -> bool {
        instructions >= SHORTEST && mask.count_ones() as usize * SPARSENESS <= len
    }

    /// Calls `run` with the samples of a `mask` that [`Self::suits`].
    #[inline(always)]
    pub fn with(mut mask: Mask, run: impl FnOnce(SparseLanes<'_>)) {
        let mut positions = [0; Mask::BITS as usize / SPARSENESS];
        let mut count = 0;
        while mask != 0 {
            positions[count] = mask.trailing_zeros() as u8;
            mask &= mask - 1;
            count += 1;
        }
        run(SparseLanes(&positions[..count]));
    }
}

impl LaneSet for SparseLanes<'_> {
    const IS_SPARSE: bool = true;

    #[inline(always)]
    fn lanes<'a>(self, columns: Columns<'a>, masks: &'a mut [Mask], instruction: &'a Instruction<u32>) -> impl Lanes {
        Samples { positions: self.0, columns, masks, instruction }
    }

    #[inline(always)]
    fn select(self, columns: Columns<'_>, masks: &mut [Mask], instruction: &Instruction<u32>) {
        let Instruction { target, operands: [condition, then, otherwise], .. } = *instruction;
        for &position in self.0 {
            let chosen = if masks[condition as usize] >> position & 1 == 1 { then } else { otherwise };
            columns.word(target, position.into()).set(columns.word(chosen, position.into()).get());
        }
    }
}

impl<'a> Columns<'a> {
    /// The word of the sample at `position`, in the column or the constant that starts at `chunk`.
    #[inline(always)]
    pub fn word(self, chunk: u32, position: usize) -> &'a Cell<u64> {
        let offset = if (chunk as usize) < self.constants { 0 } else { position / CHUNK };
        &self.chunks[chunk as usize + offset].as_array_of_cells()[position % CHUNK]
    }
}

struct Samples<'a, 'p> {
    positions: &'p [u8],
    columns: Columns<'a>,
    masks: &'a mut [Mask],
    instruction: &'a Instruction<u32>,
}

impl Samples<'_, '_> {
    #[inline(always)]
    fn operands<T: Word, const N: usize>(&self, position: u8) -> [T; N] {
        from_fn(|index| T::from_word(self.columns.word(self.instruction.operands[index], position.into()).get()))
    }
}

impl Lanes for Samples<'_, '_> {
    #[inline(always)]
    fn map<T: Word, R: Word, const N: usize>(self, function: impl Fn([T; N]) -> R) {
        for &position in self.positions {
            self.columns
                .word(self.instruction.target, position.into())
                .set(function(self.operands(position)).to_word());
        }
    }

    #[inline(always)]
    fn each<T: Word, R: Word, const N: usize>(self, function: impl Fn([T; N]) -> R) {
        self.map(function);
    }

    #[inline(always)]
    fn mostly<T: Word, R: Word, ExactT: Word, ExactR: Word, const N: usize>(
        self,
        _: impl Fn([T; N]) -> (R, bool),
        exact: impl Fn([ExactT; N]) -> ExactR,
    ) {
        self.map(exact);
    }

    #[inline(always)]
    fn test<T: Word, const N: usize>(self, test: impl Fn([T; N]) -> bool) {
        let bits = self.positions.iter().map(|&position| Mask::from(test(self.operands(position))) << position);
        self.masks[self.instruction.target as usize] = bits.fold(0, |mask, bit| mask | bit);
    }

    #[inline(always)]
    fn test_each<T: Word, const N: usize>(self, test: impl Fn([T; N]) -> bool) {
        self.test(test);
    }
}
