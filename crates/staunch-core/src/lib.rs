//! What the Staunch languages share: sources and spans, diagnostics, limits, the loader, and data with its writers.

pub mod arena;
mod codes;
pub mod data;
mod diagnostic;
pub mod editor;
mod language;
pub mod layout;
pub mod limits;
pub mod loader;
pub mod number;
pub mod parsing;
pub mod printing;
mod render;
mod source;
mod span;
pub mod suggest;

pub use diagnostic::{Diagnostic, Diagnostics, Label, Severity};
pub use language::Language;
pub use render::Format;
pub use source::{Position, Source, Sources};
pub use span::{FileId, Node, Span};
