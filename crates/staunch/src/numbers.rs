//! Reads the numbers of flags, as people type them.

use std::num::NonZeroUsize;

use staunch_core::limits::Bytes;
use staunch_core::number::{parse_count, parse_size};

pub fn count(text: &str) -> Result<u64, &'static str> {
    parse_count(text).ok_or("expected a whole number that is not negative, such as 1000, 1_000 or 1e3")
}

pub fn threads(text: &str) -> Result<NonZeroUsize, &'static str> {
    let count = parse_count(text).and_then(|count| usize::try_from(count).ok());
    count.and_then(NonZeroUsize::new).ok_or("expected a whole number, at least 1")
}

pub fn size(text: &str) -> Result<Bytes, &'static str> {
    parse_size(text).map(Bytes).ok_or("expected a size, such as 4096, 64M, 1.5G or 100MB")
}
