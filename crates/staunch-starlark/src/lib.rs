//! Embeddable Starlark, with Zig-style `try`, `catch`, `defer` and `errdefer`, and with limits on fuel, memory and depth
//! that hold inside builtins too.
//!
//! ```
//! use staunch_starlark::{Environment, Source, Tag, Thread, Value};
//!
//! let missing = Tag::new("Missing");
//! let mut environment = Environment::default();
//! environment.insert("fetch", Value::error_function("fetch", move |_, arguments| {
//!     let (page,): (&str,) = arguments.positional()?;
//!     Ok(if page == "index" { "<h1>".into() } else { missing.error(page).into() })
//! }));
//!
//! let script = Source::new("job.star", "def size(page):\n    return len(fetch(page) catch '')");
//! let mut thread = Thread::default();
//! let size = thread.run(script, &environment)?.get("size").unwrap();
//! assert_eq!(thread.call(&size, &["index".into()])?.as_int(), Some(4));
//! assert_eq!(thread.call(&size, &["other".into()])?.as_int(), Some(0));
//! # Ok::<(), staunch_starlark::Failure>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Run a file, call a function, set limits | [`Thread`], [`Environment`], [`Limits`] |
//! | Add a function or a type | [`Value::function`], [`Builtin`], [`Arguments`], [`Object`] |
//! | Return an error, or report a failure | [`Tag`], [`ErrorValue`], [`Failure`] |
//! | Serve `load`, and share modules between threads | [`Load`], [`FileLoader`], [`FrozenModule`] |
//! | Convert values | [`FromValue`], [`Value::from_serde`], [`Value::to_serde`], [`Value::to_data`] |
//! | Check a file without running it | [`Checker`], [`check`], [`Predeclared`]; step by step, [`ParsedFile`] |
//! | Tell `staunch check` and editors of your builtins | [`Environment::describe`], [`Environment::stub`] |
//! | Make a type of the host's an annotation | [`Builtin::constructing`], [`Value::type_named`], [`Object::instance_type`] |
//! | Stop a run and look at its variables | [`debug`] |
//! | Format a file | [`format()`] |

#![warn(clippy::undocumented_unsafe_blocks)]

mod checker;
mod compile;
pub mod debug;
mod diagnostics;
#[doc(hidden)]
pub mod editor;
mod environment;
mod failure;
mod foreign_syntax_hints;
mod format;
pub mod libraries;
pub mod limits;
mod lint;
mod loader;
mod options;
mod predeclared;
#[doc(hidden)]
pub mod resolve;
mod runtime;
mod steps;
mod stub;
mod syntax;
mod tag;
pub mod testing;
mod thread;
mod thread_locals;

pub use checker::{Checked, Checker, LoadCache};
pub use diagnostics::DiagnosticKind;
pub use environment::Environment;
pub use failure::{ErrorReport, Failure, Frame, Result};
pub use format::{format, format_for_another_host};
pub use limits::Limits;
pub use loader::{FileLoader, Load};
pub use options::{Callee, FileOptions, Types};
pub use predeclared::Predeclared;
pub use resolve::ResolvedFile;
pub use runtime::builtins::{Arguments, Builtin, Parameters};
pub use runtime::heap::{FrozenValue, Value, collect_cycles};
pub use runtime::meter;
pub use runtime::module::{FrozenModule, Module};
pub use runtime::value::{Callable, ErrorValue, FromValue, Iter, Iterable, NoneOr, Object, Printer, Side, StringBytes};
pub use staunch_core::data::{Data, Notation};
pub use staunch_core::limits::{Bytes, Cancellation};
pub use staunch_core::loader::{DiskLoader, Loader, MemoryLoader};
pub use staunch_core::{Diagnostic, Diagnostics, FileId, Source, Sources, Span};
#[doc(hidden)]
pub use syntax::ast;
pub use syntax::ast::{BinaryOperator, UnaryOperator};
pub use syntax::{ParsedFile, is_unfinished};
pub use tag::Tag;
pub use testing::check::check;
pub use thread::{Program, Thread};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/starlark-embedding.md")]
struct Manual;

/// The manual's page of diagnostic codes, in Markdown: for each, what it means, and a wrong and a right example.
#[cfg_attr(doctest, doc = include_str!("../CODES.md"))]
pub const CODES: &str = include_str!("../CODES.md");
