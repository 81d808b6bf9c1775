//! Lists of items, which are on one line or have a line each, and the alignment of their keys.

use staunch_core::layout::TextPosition;
use staunch_core::printing::{AlignmentCell, Rows};

use super::Printer;

/// How a list in brackets is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// `[a, b]`; when broken, each item has a comma.
    Tight,
    /// `{ a, b }`; when broken, each item has a comma.
    Padded,
    /// `{ a, b }` if the source has it on one line; when broken, it has no commas.
    AsWritten,
    /// The same, for the fields of a struct, which stay aligned across their documentation.
    Fields,
    /// Always broken, with no commas.
    Lines,
}

impl Printer<'_> {
    /// Ends a key that started at `start`. A key of several lines cannot be aligned, nor one before a comment.
    pub(super) fn cell(&mut self, start: TextPosition) -> Option<AlignmentCell> {
        let width = self.document.width_since(start)?;
        Some(AlignmentCell { width, padding: self.comment().is_none().then(|| self.document.padding()) })
    }

    /// Writes `items` and the brackets around them.
    pub(super) fn list<T>(
        &mut self,
        style: Style,
        items: &[T],
        mut write: impl FnMut(&mut Self, &T) -> Option<AlignmentCell>,
    ) {
        self.token();
        if items.is_empty() && self.comment().is_none() {
            return self.token();
        }
        let start = self.written() as usize;
        let is_padded = style != Style::Tight;
        let has_commas = matches!(style, Style::Tight | Style::Padded);
        let mut rows = if style == Style::Fields { Rows::documented_by("##") } else { Rows::default() };
        self.document.open_group();
        self.indent();
        self.trailing_comments();
        for (index, item) in items.iter().enumerate() {
            self.start_item(&mut rows, is_padded || index > 0);
            let cell = write(self, item);
            self.end_item(&mut rows, cell);
            match (has_commas, index + 1 == items.len()) {
                (true, true) => self.document.if_broken(','),
                (true, false) => self.document.text(","),
                (false, true) => {}
                (false, false) => self.document.if_flat(','),
            }
            self.skip(",");
            self.trailing_comments();
        }
        self.end_rows(&mut rows);
        let source = &self.text()[start..self.next_start() as usize];
        if style == Style::Lines || (matches!(style, Style::AsWritten | Style::Fields) && source.contains('\n')) {
            self.document.break_groups();
        }
        self.document.dedent();
        if is_padded {
            self.document.line()
        } else {
            self.document.soft_line()
        }
        self.token();
        self.document.close_group();
    }

    /// As [`list`](Self::list), for items in round or square brackets, which have no keys.
    pub(super) fn tight_list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.list(Style::Tight, items, |printer, item| {
            write(printer, item);
            None
        });
    }
}
