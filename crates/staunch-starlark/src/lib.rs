//! Starlark, with Zig-style `try`, `catch`, `defer` and `errdefer`. This crate parses and checks; it does not run.
//!
//! ```
//! use staunch_core::{FileId, Source};
//! use staunch_starlark::{Callee, FileOptions, ParsedFile, Predeclared};
//!
//! let mut predeclared = Predeclared::universe();
//! predeclared.insert("fetch", Callee::ErrorReturning);
//! let check = |text| {
//!     let source = Source::new("job.star", text);
//!     ParsedFile::parse(FileId::ENTRY, &source).resolve(&source, FileOptions::default(), &predeclared)
//! };
//!
//! assert!(check("page = fetch('index') catch ''").is_ok());
//! assert!(check("page = fetch('index')").unwrap_err()[0].message.contains("must be handled"));
//! ```

mod diagnostics;
pub mod limits;
mod options;
pub mod resolve;
mod syntax;

pub use diagnostics::DiagnosticKind;
pub use options::{Callee, FileOptions, Predeclared};
pub use resolve::ResolvedFile;
pub use syntax::{ParsedFile, ast};
