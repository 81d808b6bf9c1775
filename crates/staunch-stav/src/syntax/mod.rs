//! Text to tokens and trees.

pub mod tree;
