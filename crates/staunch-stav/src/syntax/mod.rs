//! Text to tokens and trees.

mod lexer;
mod literal;
mod parser;
mod token;
pub mod tree;

use staunch_core::limits::Bytes;
use staunch_core::{Diagnostic, FileId, Span};

pub(crate) use token::Lexeme;
pub use token::{Token, TokenKind};

use parser::Parser;

/// The size of the largest source file.
pub const MAX_FILE: Bytes = Bytes(4 << 20);

/// Parses a file, and gives its syntax errors in source order.
///
/// If there are errors, the tree holds the items that have none, and [`tree::File::part_files`] each `include` that has
/// none, so that a loader can go on to find the errors of other files.
pub fn parse(file: FileId, text: &str) -> (tree::File, Vec<Diagnostic>) {
    let parsed = parse_with_lexemes(file, text);
    (parsed.tree, parsed.errors)
}

/// The tree of a file that has errors, in which a list keeps those of its items that have none, even if it is not
/// closed. It need not mean what its author meant, so it is only for an editor.
pub(crate) fn salvage(file: FileId, text: &str) -> tree::File {
    Parser::new(file, text, lexer::lex(file, text)).salvaging().file().tree
}

/// Parses a text that holds one attribute, `a.b = value`, and nothing else.
pub(crate) fn parse_setting(file: FileId, text: &str) -> (tree::File, Vec<Diagnostic>) {
    let parsed = Parser::new(file, text, lexer::lex(file, text)).setting();
    (parsed.tree, parsed.errors)
}

/// The tokens and comments of a text, in order. Only blanks and line breaks that separate nothing lie between them.
///
/// What is no token is [`TokenKind::Invalid`]; [`parse`] says why. A text larger than [`MAX_FILE`] has no tokens.
pub fn tokens(file: FileId, text: &str) -> Vec<Token> {
    let lexed = lexer::lex(file, text);
    let lexemes = lexed.lexemes.iter().filter(|lexeme| lexeme.kind != TokenKind::End);
    let mut tokens: Vec<_> = lexemes.map(|lexeme| Token { kind: lexeme.kind, span: lexeme.span(file) }).collect();
    tokens.extend(lexed.comments.iter().map(|&span: &Span| Token { kind: TokenKind::Comment, span }));
    tokens.sort_by_key(|token| token.span.start);
    tokens
}

/// All that parsing a file finds.
pub(crate) struct Parsed {
    pub tree: tree::File,
    pub lexemes: Vec<Lexeme>,
    pub errors: Vec<Diagnostic>,
}

/// As [`parse`], but keeps the tokens too.
pub(crate) fn parse_with_lexemes(file: FileId, text: &str) -> Parsed {
    Parser::new(file, text, lexer::lex(file, text)).file()
}
