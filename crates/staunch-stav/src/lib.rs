//! Stav: typed configuration that always terminates.

mod brief;
mod builtin;
mod check;
mod code;
mod configuration;
mod deserialize;
mod eval;
mod evaluation;
mod format;
mod graph;
mod host;
mod load;
mod merge;
mod pattern;
mod program;
pub mod syntax;
mod types;
mod value;
mod view;

pub use configuration::{Configuration, Symbol};
pub use deserialize::DeserializeError;
pub use eval::Limits;
pub use evaluation::Evaluation;
pub use format::format;
pub use host::{Compiler, Failure, SymbolType};
pub use merge::Contribution;
pub use program::{Priority, Program};
pub use staunch_core::data::{Data, Form, Notation, Path, Tree};
pub use staunch_core::loader::{DiskLoader, Loader, MemoryLoader};
pub use view::View;
