//! From text to a syntax tree.

pub mod ast;
mod expressions;
mod literals;
mod parser;
mod scanner;
mod statements;
mod token;

use staunch_core::limits::oversized;
use staunch_core::{Diagnostic, FileId, Source, Span};

use crate::DiagnosticKind;

/// A parsed file, whose names are not resolved yet.
#[derive(Clone, Debug)]
pub struct ParsedFile {
    pub(crate) tree: ast::Tree,
    pub(crate) errors: Vec<Diagnostic>,
}

impl ParsedFile {
    /// Parses what it can. A statement with a syntax error is left out of the tree, with the block that it opens.
    pub fn parse(file: FileId, source: &Source) -> Self {
        if let Some(message) = oversized(source.text()) {
            return Self {
                tree: ast::Tree::default(),
                errors: vec![DiagnosticKind::SourceLimit.at(Span::new(file, 0..0), message)],
            };
        }
        parser::Parser::new(file, source.text()).file()
    }

    /// The syntax tree, with the comments.
    pub fn tree(&self) -> &ast::Tree {
        &self.tree
    }

    /// The first syntax error of each statement, in source order.
    pub fn syntax_errors(&self) -> &[Diagnostic] {
        &self.errors
    }
}
