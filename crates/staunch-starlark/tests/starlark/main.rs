//! Tests of the library through its public interface.

mod catalogue;
mod check;
mod checker;
mod debugging;
mod depth;
mod embedding;
mod format;
mod hosts;
mod limits;
mod mistakes;
mod names;
mod programs;
mod properties;
#[cfg(feature = "proto")]
mod proto;
mod sharing;
mod short_cuts;
mod syntax;
mod traces;
mod warnings;

use staunch_core::{Diagnostics, FileId, Source};
use staunch_starlark::{
    Callee, Environment, FileOptions, ParsedFile, Predeclared, ResolvedFile, Thread, Types, collect_cycles, meter,
};

/// Every kind of statement and expression, with no mistake.
const VALID: &str = include_str!("valid.star");

fn parse(text: &str) -> ParsedFile {
    ParsedFile::parse(FileId::ENTRY, &Source::new("m.star", text))
}

fn resolve_with(text: &str, options: FileOptions) -> Result<ResolvedFile, Diagnostics> {
    let mut predeclared = Predeclared::universe();
    predeclared.insert("fetch", Callee::ErrorReturning);
    parse(text).resolve(&Source::new("m.star", text), options, &predeclared)
}

fn resolve(text: &str) -> Result<ResolvedFile, Diagnostics> {
    resolve_with(text, FileOptions::default())
}

fn codes(result: Result<ResolvedFile, Diagnostics>) -> Vec<&'static str> {
    result.err().iter().flat_map(|errors| errors.iter()).filter_map(|error| error.code).collect()
}

/// The libraries, and every feature of the language.
fn environment() -> Environment {
    let options = FileOptions { set: true, while_loops: true, recursion: true, ..FileOptions::default() };
    Environment::with_libraries(
        FileOptions { top_level_control: true, global_reassign: true, ..options }.with_extensions(Types::On),
    )
}

/// A thread that looks for cycles at every chance.
fn collecting() -> Thread {
    let mut thread = Thread::default();
    thread.set_always_collects(true);
    thread
}

/// Checks that all the memory that `work` takes comes back.
#[track_caller]
fn assert_frees_all(work: impl FnOnce()) {
    collect_cycles();
    let before = meter::memory_in_use();
    work();
    collect_cycles();
    assert_eq!(meter::memory_in_use(), before);
}
