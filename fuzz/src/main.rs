//! libFuzzer on the target that `STAUNCH_TARGET` names. `fuzz/run` builds and starts it.

#![no_main]

mod mutator;
#[path = "../../crates/staunch/tests/fuzzing/targets/mod.rs"]
mod targets;

use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

static TARGET: LazyLock<fn(&str)> = LazyLock::new(|| targets::named(&env::var("STAUNCH_TARGET").unwrap()));

/// All the seeds of the target in one text, from which the mutator borrows.
static DONOR: LazyLock<mutator::Text<'static>> =
    LazyLock::new(|| mutator::Text::new(fs::read(env::var("STAUNCH_DONOR").unwrap()).unwrap().leak()));

// Anything but UTF-8 is refused when it is read.
fuzz_target!(|input: &[u8]| {
    _ = str::from_utf8(input).map(*TARGET);
});

fuzz_mutator!(|input: &mut [u8], size: usize, most: usize, seed: u32| {
    match mutator::mutate(&input[..size], &DONOR, seed).filter(|text| text.len() <= most) {
        Some(text) => {
            input[..text.len()].copy_from_slice(&text);
            text.len()
        }
        None => fuzzer_mutate(input, size, most),
    }
});
