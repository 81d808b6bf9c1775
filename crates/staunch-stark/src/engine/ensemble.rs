use std::ops::Range;

use rayon::prelude::*;
use staunch_core::limits::Bytes;

use crate::ir::PerturbationId;
use crate::semantics::random::Trajectory;
use crate::tape::{Mask, Tape};

/// The states of many trajectories at one step.
#[derive(Clone)]
pub(crate) struct Ensemble {
    pub step: u64,
    pub stage: Stage,
    /// The perturbation, and the step at which it is applied. Up to there the ensemble is the nominal one.
    pub perturbation: Option<(PerturbationId, u64)>,
    pub len: usize,
    /// Trajectory `i` is replica `i % scale` of sample `i / scale`.
    pub scale: usize,
    /// Block by block: each column of the state in turn, and each mask.
    columns: Vec<u64>,
    masks: Vec<Mask>,
}

/// How much of the state at an ensemble's step is there.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    /// Not even the initial values.
    Empty,
    /// All but what the perturbation does at this step.
    Unperturbed,
    Complete,
}

/// Some blocks that follow each other, for one thread to work on.
pub(crate) struct Stretch<'a> {
    pub trajectories: Range<usize>,
    columns: &'a mut [u64],
    masks: &'a mut [Mask],
}

impl Ensemble {
    pub fn memory(tape: &Tape, trajectories: u64) -> Bytes {
        tape.block_memory() * trajectories.div_ceil(tape.block_size() as u64)
    }

    /// `len` samples that are about to take their initial values.
    pub fn new(tape: &Tape, len: usize) -> Self {
        let blocks = len.div_ceil(tape.block_size());
        Self {
            step: 0,
            stage: Stage::Empty,
            perturbation: None,
            len,
            scale: 1,
            columns: vec![0; blocks * tape.state_columns * tape.block_size()],
            masks: vec![0; blocks * tape.state_masks],
        }
    }

    /// `scale` copies of each sample, with its controllers' positions, to which `perturbation` is about to be applied.
    pub fn replicate(&self, tape: &Tape, scale: usize, perturbation: PerturbationId) -> Self {
        let (size, step, perturbation) = (tape.block_size(), self.step, Some((perturbation, self.step)));
        let mut copies =
            Self { step, stage: Stage::Unperturbed, perturbation, scale, ..Self::new(tape, self.len * scale) };
        let copy = |mut stretch: Stretch<'_>| {
            for (trajectories, columns, masks) in stretch.blocks(tape) {
                let originals: Vec<_> = trajectories.map(|copy| (copy / scale / size, copy / scale % size)).collect();
                for (index, column) in columns.chunks_mut(size).enumerate() {
                    for (word, &(block, lane)) in column.iter_mut().zip(&originals) {
                        *word = self.columns[(block * tape.state_columns + index) * size + lane];
                    }
                }
                for (index, mask) in masks.iter_mut().enumerate() {
                    let bits = originals
                        .iter()
                        .map(|&(block, lane)| (self.masks[block * tape.state_masks + index] >> lane) & 1);
                    *mask = bits.rev().fold(0, |mask, bit| (mask << 1) | bit);
                }
            }
        };
        copies.stretches(tape, 256).into_par_iter().for_each(copy);
        copies
    }

    /// The whole ensemble, in stretches of `blocks`.
    pub fn stretches(&mut self, tape: &Tape, blocks: usize) -> Vec<Stretch<'_>> {
        let whole = Stretch { trajectories: 0..self.len, columns: &mut self.columns, masks: &mut self.masks };
        whole.split(tape, blocks).collect()
    }
}

impl<'a> Stretch<'a> {
    fn split(self, tape: &Tape, blocks: usize) -> impl Iterator<Item = Stretch<'a>> {
        let Self { trajectories, mut columns, mut masks } = self;
        let size = blocks * tape.block_size();
        let (words, mask_count) = (size * tape.state_columns, blocks * tape.state_masks);
        trajectories.clone().step_by(size).map(move |start| Stretch {
            trajectories: start..trajectories.end.min(start + size),
            columns: columns.split_off_mut(..words.min(columns.len())).unwrap_or_default(),
            masks: masks.split_off_mut(..mask_count.min(masks.len())).unwrap_or_default(),
        })
    }

    /// The trajectories, the columns and the masks of each block.
    pub fn blocks(&mut self, tape: &Tape) -> impl Iterator<Item = (Range<usize>, &mut [u64], &mut [Mask])> {
        let whole = Stretch { trajectories: self.trajectories.clone(), columns: self.columns, masks: self.masks };
        whole.split(tape, 1).map(|block| (block.trajectories, block.columns, block.masks))
    }
}

/// The identities of the trajectories at `indices` of an ensemble with this `scale`.
pub(crate) fn trajectories(indices: Range<usize>, scale: usize) -> impl ExactSizeIterator<Item = Trajectory> {
    let (mut sample, mut replica) = (indices.start / scale, indices.start % scale);
    indices.map(move |_| {
        let trajectory = Trajectory::new(sample as u64, replica as u64);
        (sample, replica) = if replica + 1 == scale { (sample + 1, 0) } else { (sample, replica + 1) };
        trajectory
    })
}
