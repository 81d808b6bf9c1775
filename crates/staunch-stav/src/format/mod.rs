//! The formatter.
//!
//! It walks the tree and the tokens together. The tree decides the blanks and line breaks; each token is copied from the
//! source, after the comments that stand before it. So nothing but a separator can be added or lost.

mod comments;
mod declarations;
mod expressions;
mod lists;
mod statements;

use staunch_core::layout::Document;
use staunch_core::{Diagnostics, FileId, Source, Span};

use crate::syntax::{Lexeme, TokenKind, parse_with_lexemes};

/// The columns of a line.
const WIDTH: u32 = 100;

/// The columns of one level of indentation.
const INDENT: u32 = 2;

/// Formats a file, or gives its syntax errors. A byte order mark stays, and lines end as the first one does.
///
/// ```
/// use staunch_core::FileId;
///
/// assert_eq!(staunch_stav::format(FileId::ENTRY, "bed  north{rows=2}").unwrap(), "bed north { rows = 2 }\n");
/// ```
pub fn format(file: FileId, text: &str) -> Result<String, Diagnostics> {
    let parsed = parse_with_lexemes(file, text);
    if !parsed.errors.is_empty() {
        return Err(parsed.errors.into());
    }
    let start = Source::content_start(text);
    let mut printer = Printer {
        text,
        lexemes: &parsed.lexemes,
        comments: &parsed.tree.comments,
        written: start,
        is_continued: false,
        document: Document::with_capacity(text.len()),
    };
    printer.document.weightless(&text[..start]);
    printer.file(&parsed.tree.items);
    let is_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    Ok(printer.document.render(WIDTH, if is_crlf { "\r\n" } else { "\n" }))
}

struct Printer<'a> {
    text: &'a str,
    /// The tokens that are still to be written. The first is never a line break, and the last always stays.
    lexemes: &'a [Lexeme],
    /// The comments that are still to be written.
    comments: &'a [Span],
    /// The end of the last token or comment that was written.
    written: usize,
    /// Whether a comment has already moved the rest of the present node to an indented line.
    is_continued: bool,
    document: Document,
}

impl Printer<'_> {
    fn next(&self) -> Lexeme {
        self.lexemes[0]
    }

    fn at(&self, kind: TokenKind) -> bool {
        self.next().kind == kind
    }

    fn advance(&mut self) {
        let is_line_break = self.lexemes[1].kind == TokenKind::LineBreak;
        self.lexemes = &self.lexemes[1 + usize::from(is_line_break)..];
    }

    /// Passes over the next token if it is the separator `kind`, which the layout writes where it is needed.
    fn skip(&mut self, kind: TokenKind) {
        if self.at(kind) {
            self.advance();
        }
    }

    /// Copies the next token.
    fn token(&mut self) {
        self.continue_after_comments();
        let range = self.next().range();
        self.written = range.end;
        self.document.text(&self.text[range]);
        self.advance();
    }

    /// Copies the tokens of `span`, with no blanks between them.
    fn tokens(&mut self, span: Span) {
        while self.next().start < span.end {
            self.token();
        }
    }

    /// Copies a string as it is, with all that it interpolates.
    fn string(&mut self, span: Span) {
        self.document.verbatim(&self.text[span.range()]);
        self.written = span.end as usize;
        while self.next().start < span.end {
            self.advance();
        }
    }

    /// Writes a space, unless comments end the line here.
    fn space(&mut self) {
        if !self.continue_after_comments() {
            self.document.text(" ");
        }
    }

    /// Copies the next token, and writes a space after it.
    fn word(&mut self) {
        self.token();
        self.space();
    }

    /// Copies the next token, with a space on each side.
    fn infix(&mut self) {
        self.space();
        self.word();
    }

    /// Whether the source has a line end between what was last written and `end`.
    fn has_line_end_before(&self, end: u32) -> bool {
        self.text.as_bytes()[self.written..end as usize].contains(&b'\n')
    }
}
