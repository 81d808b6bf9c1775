//! Tests of the library through its public interface.

mod mistakes;
mod names;
mod syntax;

use staunch_core::{Diagnostics, FileId, Source};
use staunch_starlark::{Callee, FileOptions, ParsedFile, Predeclared, ResolvedFile};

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
