//! A program with every form of the syntax, and seeded changes to it.

use staunch_core::FileId;
use staunch_stav::syntax::tokens;

/// The program, as the formatter writes it.
pub const EVERY_FORM: &str = include_str!("every_form.stav");

/// A xorshift generator.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % bound as u64) as usize
    }

    /// `text` with one of `pieces` after one of its tokens.
    pub fn insert(&mut self, text: &str, pieces: &[&str]) -> String {
        let tokens = tokens(FileId::ENTRY, text);
        let (before, after) = text.split_at(tokens[self.below(tokens.len())].span.end as usize);
        [before, pieces[self.below(pieces.len())], after].concat()
    }
}
