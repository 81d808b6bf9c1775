//! From text to a syntax tree.

pub mod ast;
mod commands;
mod declarations;
mod expressions;
mod lexer;
mod parser;
mod temporal;

use staunch_core::limits::MAX_SOURCE;
use staunch_core::{Diagnostics, FileId, Span};

use crate::DiagnosticKind;

/// A parsed specification. Its names are not resolved, and its expressions have no types yet.
#[derive(Clone, Debug, Default)]
pub struct UntypedStarkSpecification {
    pub(crate) tree: ast::Tree,
}

impl UntypedStarkSpecification {
    /// Parses `source`, or reports the first syntax error of each declaration. Spans are in [`FileId::ENTRY`].
    pub fn parse(source: &str) -> Result<Self, Diagnostics> {
        let (specification, errors) = Self::parse_recovering(source);
        if errors.is_empty() { Ok(specification) } else { Err(errors) }
    }

    /// Parses what it can: the declarations that have a syntax error are left out of the tree.
    pub fn parse_recovering(source: &str) -> (Self, Diagnostics) {
        if source.len() as u64 > MAX_SOURCE.0 {
            let message = format!("the source is larger than {MAX_SOURCE}");
            let error = DiagnosticKind::SourceLimit.at(Span::new(FileId::ENTRY, 0..0), message);
            return (Self::default(), vec![error].into());
        }
        if source.bytes().take(2).any(|byte| byte == 0) {
            let error = DiagnosticKind::Lexical.at(Span::new(FileId::ENTRY, 0..0), "the source looks like UTF-16");
            return (Self::default(), vec![error.with_help("save the file as UTF-8")].into());
        }
        let (tree, errors) = parser::Parser::new(source).specification();
        log::debug!("parsed {} declarations, with {} errors", tree.declarations.len(), errors.len());
        (Self { tree }, errors.into())
    }

    /// The syntax tree, with the comments.
    pub fn tree(&self) -> &ast::Tree {
        &self.tree
    }
}
