//! What a language tells an editor, in terms that belong to no language and to no protocol.
//!
//! Each language fills an [`Index`] from its own resolver or checker, and describes its tokens in a [`Grammar`]. So a
//! feature such as renaming is written once, against these.

mod catalogue;
mod definition;
mod index;
mod text;

pub use catalogue::{Catalogue, Entry};
pub use definition::{Definition, DefinitionId, Kind};
pub use index::{Call, Candidate, Completion, Heading, Index, Reference, Role, Spelling};
pub use text::{Class, Grammar, Token, comments_above, excerpt, unquoted};

use crate::{Diagnostics, Sources};

/// All that is known of a program without running it, however wrong it is.
#[derive(Debug, Default)]
pub struct Analysis {
    /// The files that were read.
    pub sources: Sources,
    /// Its errors and warnings.
    pub diagnostics: Diagnostics,
    /// Its names.
    pub index: Index,
}
