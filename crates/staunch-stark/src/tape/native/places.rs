//! The memory that machine code reads and writes.

use crate::tape::Mask;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Area {
    /// This and the next are the worker's register file.
    Columns,
    Masks,
    /// It is only read.
    Constants,
    /// For a function's arguments and failures, and for the values that it cannot keep in registers.
    Scratch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    /// A word for each sample of a block.
    Column,
    /// A bit for each.
    Mask,
    /// One word for all of them.
    Word,
    /// Room for one register of the widest kind.
    Vector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub area: Area,
    /// In bytes.
    pub offset: usize,
    pub shape: Shape,
    /// Which of the vectors that a round of a loop takes.
    pub vector: usize,
}

impl Place {
    pub fn new(area: Area, offset: usize, shape: Shape) -> Self {
        Self { area, offset, shape, vector: 0 }
    }

    pub fn of_vector(self, vector: usize) -> Self {
        Self { vector, ..self }
    }
}

/// How far into each area some code reaches.
pub(super) struct Extents {
    /// The most samples of a block: a whole number of chunks, and no more than a mask has bits.
    pub block_size: usize,
    bytes: [usize; 4],
}

impl Extents {
    pub fn new(block_size: usize) -> Self {
        assert!(block_size.is_multiple_of(crate::tape::CHUNK) && block_size <= Mask::BITS as usize);
        Self { block_size, bytes: [0; 4] }
    }

    pub fn size_of(&self, shape: Shape) -> usize {
        match shape {
            Shape::Column => self.block_size * size_of::<u64>(),
            Shape::Mask => size_of::<Mask>(),
            Shape::Word => size_of::<u64>(),
            Shape::Vector => 64,
        }
    }

    pub fn include(&mut self, place: Place) {
        let end = place.offset + self.size_of(place.shape);
        self.bytes[place.area as usize] = self.bytes[place.area as usize].max(end);
    }

    pub fn bytes_of(&self, area: Area) -> usize {
        self.bytes[area as usize]
    }
}
