//! The tokens of a text that has been parsed, which has told its comments from its divisions.

use std::ops::Range;

use staunch_core::{Source, Span};

use crate::syntax::ast::Tree;
use crate::syntax::span_of_token_at;

#[derive(Default)]
pub(super) struct Tokens {
    /// The last is the end of the text.
    pub tokens: Vec<Range<u32>>,
    /// The comments that no token follows on their line.
    pub comments: Vec<Span>,
    /// The others.
    pub inline_comments: Vec<Span>,
}

impl Tokens {
    pub fn of(text: &str, tree: &Tree) -> Self {
        let mut found = Self::default();
        let mut comments = tree.comments.iter().peekable();
        let mut offset = Source::content_start(text);
        let mut on_this_line = Vec::new();
        loop {
            let span = span_of_token_at(text, offset);
            let is_end = span.start == span.end;
            if !on_this_line.is_empty() && (is_end || text[offset..span.start as usize].contains('\n')) {
                found.comments.append(&mut on_this_line);
            }
            if let Some(&comment) = comments.next_if(|comment| comment.start == span.start) {
                on_this_line.push(comment);
                offset = comment.end as usize;
                continue;
            }
            found.inline_comments.append(&mut on_this_line);
            found.tokens.push(span.start..span.end);
            offset = span.end as usize;
            if is_end {
                return found;
            }
        }
    }
}
