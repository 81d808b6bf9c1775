//! Stav: typed configuration that always terminates.
//!
//! A [`Compiler`] checks files into a [`Program`], which evaluates to a [`Configuration`].
//!
//! ```
//! use staunch_stav::{Compiler, MemoryLoader};
//!
//! let mut files = MemoryLoader::default();
//! files.insert("main.stav", "struct Root { port: Int where 1..=65535 = 80 }\nport = 8000 + 80");
//! let program = Compiler::new("", &files).compile(&["main.stav"])?;
//! assert_eq!(program.evaluate()?.deserialize::<u16>(&"port".parse()?)?, 8080);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod brief;
mod builtin;
mod check;
mod code;
mod configuration;
mod deserialize;
#[doc(hidden)]
pub mod editor;
mod eval;
mod evaluation;
mod failure;
mod foreign_syntax_hints;
mod format;
mod host;
mod load;
mod merge;
mod pages;
mod pattern;
mod program;
mod schema;
mod slashes;
mod sorting;
pub mod syntax;
mod types;
mod value;
mod view;

pub use configuration::{Configuration, Symbol};
pub use deserialize::DeserializeError;
pub use eval::Limits;
pub use evaluation::Evaluation;
pub use failure::Failure;
pub use format::format;
pub use host::{Compiler, SymbolType};
pub use merge::Contribution;
pub use program::{Priority, Program};
pub use schema::declarations_from_schema;
pub use staunch_core::data::{Data, Form, Notation, Path, Tree};
pub use staunch_core::limits::{Bytes, Cancellation};
pub use staunch_core::loader::{DiskLoader, Loader, MemoryLoader};
pub use staunch_core::{Diagnostic, Diagnostics, FileId, Source, Sources, Span};
pub use view::View;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/stav-embedding.md")]
struct Manual;

/// The manual's page of diagnostic codes, in Markdown: for each, what it means, and a wrong and a right example.
#[cfg_attr(doctest, doc = include_str!("../CODES.md"))]
pub const CODES: &str = include_str!("../CODES.md");
