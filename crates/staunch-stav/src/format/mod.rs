//! The formatter, on core's [`printing`](staunch_core::printing). Nothing but a separator is added or dropped.

mod declarations;
mod expressions;
mod lists;
mod statements;

use staunch_core::printing::{Conventions, Transcript, WIDTH, line_end_of};
use staunch_core::{Diagnostics, FileId, impl_print};

use crate::syntax::{TokenKind, parse_with_lexemes};

const CONVENTIONS: Conventions = Conventions { indent: 2, comment_gap: " ", lifts_comments: true, widest_cell: 24 };

/// Formats a file, or gives its syntax errors. A byte order mark stays, and lines end as the first one does.
///
/// ```
/// use staunch_stav::FileId;
///
/// assert_eq!(staunch_stav::format(FileId::ENTRY, "bed  north{rows=2}").unwrap(), "bed north { rows = 2 }\n");
/// ```
pub fn format(file: FileId, text: &str) -> Result<String, Diagnostics> {
    let parsed = parse_with_lexemes(file, text);
    if !parsed.errors.is_empty() {
        return Err(parsed.errors.into());
    }
    let lexemes = parsed.lexemes.into_iter().filter(|lexeme| lexeme.kind != TokenKind::LineBreak);
    let tokens: Vec<_> = lexemes.map(|lexeme| lexeme.start..lexeme.end()).collect();
    let mut printer = Printer { transcript: Transcript::new(text, &tokens, &parsed.tree.comments, CONVENTIONS) };
    printer.file(&parsed.tree.items);
    Ok(printer.document.render(WIDTH, line_end_of(text)))
}

struct Printer<'a> {
    transcript: Transcript<'a>,
}

impl_print!(Printer);
