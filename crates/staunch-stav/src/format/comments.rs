//! Comments, and the blank lines around them.

use staunch_core::Span;
use staunch_core::limits::deeper;

use super::{INDENT, Printer};

impl Printer<'_> {
    /// Writes one node of the tree. If a comment interrupts it, the rest of it is indented.
    pub(super) fn node<T>(&mut self, content: impl FnOnce(&mut Self) -> T) -> T {
        self.continue_after_comments();
        let outer = std::mem::take(&mut self.is_continued);
        let result = deeper(|| content(self));
        if std::mem::replace(&mut self.is_continued, outer) {
            self.document.dedent();
        }
        result
    }

    /// Writes a piece of a node that sets its own indentation, which comments do not change.
    pub(super) fn without_continuation(&mut self, content: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.is_continued, true);
        content(self);
        self.is_continued = outer;
    }

    /// The first comment before the next token.
    pub(super) fn comment(&self) -> Option<Span> {
        self.comments.first().copied().filter(|comment| comment.start < self.next().start)
    }

    /// If comments interrupt a node here, writes them and starts a line for the rest of it.
    #[inline]
    pub(super) fn continue_after_comments(&mut self) -> bool {
        let is_interrupted = self.comment().is_some();
        if is_interrupted {
            if !std::mem::replace(&mut self.is_continued, true) {
                self.document.indent(INDENT);
            }
            self.inner_comments();
            self.document.hard_line();
        }
        is_interrupted
    }

    /// Writes the comments before the next token: the first on this line, and each other one on its own.
    pub(super) fn inner_comments(&mut self) {
        self.end_line_with_comment();
        self.own_line_comments();
    }

    /// Writes each comment before the next token on a new line, with no blank lines.
    pub(super) fn own_line_comments(&mut self) {
        while let Some(comment) = self.comment() {
            self.document.hard_line();
            self.write_comment(comment);
        }
    }

    /// Writes the comment that the source has on the line of the last token, if there is one.
    pub(super) fn trailing_comment(&mut self) {
        if self.comment().is_some_and(|comment| !self.has_line_end_before(comment.start)) {
            self.end_line_with_comment();
        }
    }

    fn end_line_with_comment(&mut self) {
        if let Some(comment) = self.comment() {
            self.document.weightless(" ");
            self.write_comment(comment);
        }
    }

    pub(super) fn write_comment(&mut self, comment: Span) {
        self.document.weightless(self.text[comment.range()].trim_end());
        self.document.break_groups();
        self.written = comment.end as usize;
        self.comments = &self.comments[1..];
    }

    /// Whether the source has two line ends between what was last written and `end`.
    pub(super) fn has_blank_line_before(&self, end: u32) -> bool {
        self.text.as_bytes()[self.written..end as usize].iter().filter(|&&byte| byte == b'\n').nth(1).is_some()
    }
}
