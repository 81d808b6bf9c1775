//! Lists of items, which are on one line or have a line each, and the alignment of their keys.

use staunch_core::layout::{Padding, Place};

use super::{INDENT, Printer};
use crate::syntax::TokenKind;

/// The widest key that lets its run be aligned.
const MAX_ALIGNED_KEY: u32 = 24;

/// The width of an item's key, and the blanks after it that can align it with its neighbours.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    width: u32,
    /// There is none if a comment follows the key.
    padding: Option<Padding>,
}

/// How a list in brackets is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// `[a, b]`; when broken, each item has a comma.
    Tight,
    /// `{ a, b }`; when broken, each item has a comma.
    Padded,
    /// `{ a, b }` if the source has it on one line; when broken, it has no commas.
    AsWritten,
    /// Always broken, with no commas.
    Lines,
}

/// What is known of a list while its items are written.
#[derive(Default)]
pub(super) struct Rows {
    /// Whether an item or a comment has been written.
    pub is_started: bool,
    /// Whether the list is the whole file, whose first row needs no line break.
    is_file: bool,
    /// The adjacent keys that are not aligned yet.
    run: Vec<Cell>,
}

impl Rows {
    pub fn of_file() -> Self {
        Self { is_file: true, ..Self::default() }
    }
}

impl Printer<'_> {
    /// Ends a key that started at `start`. A key of several lines cannot be aligned.
    pub(super) fn cell(&mut self, start: Place) -> Option<Cell> {
        let width = self.document.width_since(start)?;
        Some(Cell { width, padding: self.comment().is_none().then(|| self.document.padding()) })
    }

    /// Writes `items` and the brackets around them.
    pub(super) fn list<T>(&mut self, style: Style, items: &[T], mut write: impl FnMut(&mut Self, &T) -> Option<Cell>) {
        self.token();
        if items.is_empty() && self.comment().is_none() {
            return self.token();
        }
        let start = self.written;
        let is_padded = style != Style::Tight;
        let has_commas = matches!(style, Style::Tight | Style::Padded);
        let mut rows = Rows::default();
        self.document.open_group();
        self.document.indent(INDENT);
        self.trailing_comment();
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
            self.skip(TokenKind::Comma);
            self.trailing_comment();
        }
        self.end_rows(&mut rows);
        let source = &self.text[start..self.next().start as usize];
        if style == Style::Lines || (style == Style::AsWritten && source.contains('\n')) {
            self.document.break_groups();
        }
        self.document.dedent();
        self.line(is_padded);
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

    /// Writes a list that never breaks, and the brackets around it.
    pub(super) fn joined<T>(&mut self, items: impl IntoIterator<Item = T>, write: impl Fn(&mut Self, T)) {
        self.token();
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.word();
            }
            write(self, item);
        }
        self.skip(TokenKind::Comma);
        self.token();
    }

    /// Writes the comments above the next item, and the line break before it.
    pub(super) fn start_item(&mut self, rows: &mut Rows, is_spaced: bool) {
        self.comment_rows(rows);
        self.start_row(rows, self.next().start, is_spaced);
    }

    /// Adds an item's key to the run, or ends the run if it has none.
    pub(super) fn end_item(&mut self, rows: &mut Rows, cell: Option<Cell>) {
        match cell {
            Some(cell) => rows.run.push(cell),
            None => self.align(rows),
        }
    }

    /// Writes the comments below the last item.
    pub(super) fn end_rows(&mut self, rows: &mut Rows) {
        self.comment_rows(rows);
        self.align(rows);
    }

    fn comment_rows(&mut self, rows: &mut Rows) {
        while let Some(comment) = self.comment() {
            self.align(rows);
            self.start_row(rows, comment.start, false);
            self.write_comment(comment);
        }
    }

    fn start_row(&mut self, rows: &mut Rows, start: u32, is_spaced: bool) {
        if rows.is_started && self.has_blank_line_before(start) {
            self.align(rows);
            self.document.soft_line();
        }
        if rows.is_started || !rows.is_file {
            self.line(is_spaced);
        }
        rows.is_started = true;
    }

    fn line(&mut self, is_spaced: bool) {
        if is_spaced { self.document.line() } else { self.document.soft_line() }
    }

    /// Ends a run, and pads its keys to the widest.
    fn align(&mut self, rows: &mut Rows) {
        if let Some(widest) = rows.run.iter().map(|cell| cell.width).max().filter(|&width| width <= MAX_ALIGNED_KEY) {
            for (padding, width) in rows.run.iter().filter_map(|cell| Some((cell.padding?, cell.width))) {
                self.document.set_padding(padding, widest - width);
            }
        }
        rows.run.clear();
    }
}
