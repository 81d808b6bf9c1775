//! From text to a syntax tree.

pub mod ast;
mod commands;
mod declarations;
mod expressions;
mod foreign_syntax_hints;
mod lexer;
mod parser;
mod temporal;

use staunch_core::editor::{Class, Token};
use staunch_core::limits::oversized;
use staunch_core::{Diagnostic, Diagnostics, FileId, Reports, Source, Span};

use crate::DiagnosticKind;
use lexer::Kind;

/// The first token at or after `offset`, which is empty at the end of `source`. A `//` is one here, even if it starts a
/// comment.
pub(crate) fn span_of_token_at(source: &str, offset: usize) -> Span {
    lexer::token_at(source, offset).span
}

/// The tokens and comments of `source`, for an editor. It takes a parse to know which `//` starts a comment.
pub(crate) fn classified(source: &str) -> Vec<Token> {
    let comments = UntypedStarkSpecification::parse_recovering(source).tree.comments;
    let mut comments = comments.into_iter().peekable();
    let mut offset = Source::content_start(source);
    let tokens = std::iter::from_fn(|| {
        let lexer::Token { kind, span } = lexer::token_at(source, offset);
        let comment = comments.next_if(|comment| comment.start == span.start);
        let class = match kind {
            Kind::End => return None,
            _ if comment.is_some() => Class::Comment,
            Kind::UnclosedComment => Class::Comment,
            Kind::Name => Class::Name,
            Kind::IntLiteral | Kind::RealLiteral => Class::Number,
            Kind::Always | Kind::Eventually | Kind::Until | Kind::Robustness => Class::Keyword,
            _ if kind.is_reserved_word() => Class::Keyword,
            _ => Class::Punctuation,
        };
        let span = comment.unwrap_or(span);
        offset = span.end as usize;
        Some(Token { kind: class, span })
    });
    if oversized(source).is_none() { tokens.collect() } else { Vec::new() }
}

/// A parsed specification. Its names are not resolved, and its expressions have no types yet.
#[derive(Clone, Debug)]
pub struct UntypedStarkSpecification {
    pub(crate) tree: ast::Tree,
    pub(crate) errors: Reports,
}

impl UntypedStarkSpecification {
    /// Parses `source`, or reports the first syntax error of each declaration. Spans are in [`FileId::ENTRY`].
    pub fn parse(source: &str) -> Result<Self, Diagnostics> {
        let specification = Self::parse_recovering(source);
        if specification.errors.is_empty() { Ok(specification) } else { Err(specification.errors.into()) }
    }

    /// Parses what it can: the declarations that have a syntax error are left out of the tree. [`Self::check`] then
    /// reports those errors together with the mistakes in the rest.
    pub fn parse_recovering(source: &str) -> Self {
        if let Some(message) = oversized(source) {
            let refusal = DiagnosticKind::SourceLimit.at(Span::new(FileId::ENTRY, 0..0), message);
            return Self { tree: ast::Tree::default(), errors: Reports::from_iter([refusal]) };
        }
        let (mut tree, errors) = parser::Parser::new(source).specification();
        let divisions = tree.floor_divisions.iter().copied();
        tree.comment_like_divisions =
            divisions.filter(|&span| foreign_syntax_hints::reads_like_a_comment(source, span)).collect();
        log::debug!("parsed {} declarations, with {} errors", tree.declarations.len(), errors.len());
        Self { tree, errors }
    }

    /// The syntax errors, in source order.
    pub fn syntax_errors(&self) -> &[Diagnostic] {
        &self.errors
    }

    /// The syntax tree, with the comments.
    #[doc(hidden)]
    pub fn tree(&self) -> &ast::Tree {
        &self.tree
    }
}
