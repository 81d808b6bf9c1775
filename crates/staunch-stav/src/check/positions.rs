//! A set of positions of fields or parameters, which allocates nothing for the first 64.

use std::collections::BTreeSet;

use crate::types::Fields;

#[derive(Default)]
pub struct Positions {
    /// One bit for each of the first positions.
    low: u64,
    high: Option<BTreeSet<u32>>,
}

impl Positions {
    /// Adds `position`, and returns whether it is new.
    #[inline]
    pub fn insert(&mut self, position: u32) -> bool {
        let Some(bit) = 1u64.checked_shl(position) else { return self.high.get_or_insert_default().insert(position) };
        let before = self.low;
        self.low |= bit;
        self.low != before
    }

    #[inline]
    pub fn contains(&self, position: u32) -> bool {
        let is_in_high = || self.high.as_ref().is_some_and(|high| high.contains(&position));
        1u64.checked_shl(position).map_or_else(is_in_high, |bit| self.low & bit != 0)
    }

    /// The names of the first few required `fields` that it lacks, for a message. None if it has them all.
    pub fn missing_from(&self, fields: &Fields) -> Option<String> {
        let mut missing = fields.required.iter().filter(|&&field| !self.contains(field)).peekable();
        missing.peek()?;
        Some(Vec::from_iter(missing.take(10).map(|&field| &*fields[field as usize].name)).join("`, `"))
    }

    pub fn count(&self) -> usize {
        self.low.count_ones() as usize + self.high.as_ref().map_or(0, BTreeSet::len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_on_both_sides_of_the_bit_set_are_told_apart() {
        let mut positions = Positions::default();
        assert_eq!([0, 63, 64, 128, 63, 64].map(|it| positions.insert(it)), [true, true, true, true, false, false]);
        assert_eq!([0, 1, 64, 65, 128].map(|it| positions.contains(it)), [true, false, true, false, true]);
        assert_eq!(positions.count(), 4);
    }
}
