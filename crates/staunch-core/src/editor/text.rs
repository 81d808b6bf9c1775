//! Source text as an editor sees it: tokens, the comments that document something, and excerpts.

use super::Catalogue;
use crate::{Node, Span};

/// The bytes of the longest excerpt.
const LONGEST: usize = 160;

/// What a token is, as far as colours and brackets go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Class {
    Name,
    Keyword,
    Number,
    String,
    Comment,
    Punctuation,
}

/// A token of any language.
pub type Token = Node<Class>;

/// What can be asked of a language about any text, whether or not it parses.
pub struct Grammar {
    /// The tokens and comments, in order.
    pub tokens: fn(&str) -> Vec<Token>,
    /// The number of syntax errors.
    pub syntax_errors: fn(&str) -> usize,
    /// Text that may complete a half-typed construct, likeliest first. Of each pair, the first goes right after the
    /// name at the cursor, and the second after the brackets around it.
    pub endings: &'static [(&'static str, &'static str)],
    /// The builtins.
    pub builtins: fn() -> &'static Catalogue,
}

/// The comments on the lines directly above `start`, from top to bottom. Only a comment that has its line to itself
/// counts.
pub fn comments_above<'a>(text: &'a str, comments: &[Span], mut start: usize) -> Vec<&'a str> {
    let before = &comments[..comments.partition_point(|comment| comment.end as usize <= start)];
    let line_above = |offset: usize| text[..offset].trim_end_matches([' ', '\t', '\u{feff}']);
    let mut found = Vec::new();
    for comment in before.iter().rev() {
        let is_adjacent = line_above(start)
            .strip_suffix('\n')
            .is_some_and(|above| above.trim_end_matches([' ', '\t', '\r']).len() <= comment.end as usize);
        start = comment.start as usize;
        if !is_adjacent || line_above(start).bytes().next_back().is_some_and(|last| last != b'\n') {
            break;
        }
        found.push(&text[comment.range()]);
    }
    found.reverse();
    found
}

/// `text` on one line, and cut if it is long.
///
/// ```
/// assert_eq!(staunch_core::editor::excerpt("f(a,\r\n    \"b  c\")"), "f(a, \"b  c\")");
/// ```
pub fn excerpt(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST)];
    let mut excerpt = Vec::from_iter(kept.lines().map(str::trim)).join(" ");
    if kept.len() < text.len() {
        excerpt.push('…');
    }
    excerpt
}

/// `span` of `text` without its quotes, if it is a string that has one at each end.
pub fn unquoted(text: &str, span: Span) -> Span {
    match text.as_bytes()[span.range()] {
        [first @ (b'"' | b'\''), second, .., last] if first == last && second != first => {
            Span { start: span.start + 1, end: span.end - 1, ..span }
        }
        _ => span,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FileId;

    fn above_mark(text: &str) -> Vec<&str> {
        let comment =
            |(start, _): (usize, _)| Span::new(FileId::ENTRY, start..start + text[start..].find(['\r', '\n']).unwrap());
        comments_above(text, &Vec::from_iter(text.match_indices('#').map(comment)), text.find('@').unwrap())
    }

    #[test]
    fn only_comments_on_the_lines_right_above_document() {
        assert_eq!(above_mark("# a\n\n  # b\r\n  # c \r\n  @"), ["# b", "# c "]);
        assert_eq!(above_mark("\u{feff}# a\n@"), ["# a"]);
        for undocumented in ["x # a\n@", "# a\nx @", "# a\nx\n@", "# a\n\n@"] {
            assert!(above_mark(undocumented).is_empty(), "{undocumented:?}");
        }
    }
}
