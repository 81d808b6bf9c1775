//! Text to tokens and trees.

mod lexer;
mod literal;
mod parser;
mod skim;
mod token;
pub mod tree;

use std::borrow::Cow;

use staunch_core::editor::comments_above;
use staunch_core::limits::Bytes;
use staunch_core::{Diagnostic, FileId, Span};

pub(crate) use skim::skim;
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

/// Like [`salvage`], but hands each item to `visit` as soon as it is parsed.
pub(crate) fn salvage_each_item(file: FileId, text: &str, visit: impl FnMut(tree::Item)) {
    let mut parser = Parser::new(file, text, lexer::lex(file, text)).salvaging();
    std::iter::from_fn(|| parser.next_item()).for_each(visit);
}

/// Like [`parse`], but hands each item to `visit` as soon as it is parsed, and leaves it out of the tree. `visit` also
/// learns whether there has been an error so far.
pub(crate) fn parse_each_item(file: FileId, text: &str, mut visit: impl FnMut(tree::Item, bool)) -> Parsed {
    let mut parser = Parser::new(file, text, lexer::lex(file, text));
    while let Some(item) = parser.next_item() {
        visit(item, parser.has_errors());
    }
    parser.finish()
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

/// The name of a field, given the text that spells it: an identifier, a keyword or a string.
///
/// ```
/// assert_eq!(staunch_stav::syntax::field_name(r#""a\tb""#), "a\tb");
/// ```
pub fn field_name(spelling: &str) -> Cow<'_, str> {
    if spelling.ends_with('"') { literal::Decoder::whole(spelling) } else { spelling.into() }
}

/// How to write the name of a field: as it is if it is an identifier or a keyword, and otherwise in quotes.
pub(crate) fn spelled_field(name: &str) -> String {
    if TokenKind::keyword(name.as_bytes()).is_some() || is_name(name) { name.into() } else { quoted(name) }
}

/// A string literal whose value is `text`.
pub(crate) fn quoted(text: &str) -> String {
    let needs_escape = |character: char| character.is_control() || character == '\u{feff}';
    if text.contains('\\') && !text.contains(|character| character == '"' || needs_escape(character)) {
        return format!("r\"{text}\"");
    }
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => literal.extend(['\\', character]),
            '\n' | '\t' | '\r' => literal.extend(character.escape_default()),
            _ if needs_escape(character) => literal.extend(character.escape_unicode()),
            _ => literal.push(character),
        }
    }
    literal.replace("#{", "\\#{") + "\""
}

/// Whether all of `text` is one identifier.
pub(crate) fn is_name(text: &str) -> bool {
    let lexed = lexer::lex(FileId::ENTRY, text);
    let first = lexed.lexemes[0];
    first.kind == TokenKind::Name && first.span(FileId::ENTRY).range() == (0..text.len()) && lexed.errors.is_empty()
}

/// The text of the `##` lines above the declaration that starts at `start`. `comments` has all those of `text`.
pub(crate) fn documentation(text: &str, comments: &[Span], start: u32) -> String {
    let start = text[..start as usize].trim_end_matches([' ', '|']).len();
    let above = comments_above(text, comments, start);
    let run = above.rsplit(|comment| !comment.starts_with("##")).next().unwrap_or_default();
    Vec::from_iter(run.iter().map(|line| line[2..].strip_prefix(' ').unwrap_or(&line[2..]))).join("\n")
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
