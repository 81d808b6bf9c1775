//! Lists that have one item on each line when they are broken: the comments and blank lines between the items, and
//! their alignment.
//!
//! A *run* is a sequence of adjacent items that are aligned with each other, such as on their `=`. A blank line or an
//! ordinary comment ends a run.

use super::Transcript;
use crate::layout::Padding;

/// The part of an item before its alignment point, such as the key in `key = value`, and the blanks that pad it.
#[derive(Clone, Copy, Debug)]
pub struct AlignmentCell {
    /// The columns before the blanks.
    pub width: u32,
    /// The blanks, if the item can have any.
    pub padding: Option<Padding>,
}

/// What is known of a list while its items are written.
#[derive(Debug, Default)]
pub struct Rows {
    /// Whether an item or a comment has been written.
    pub is_started: bool,
    /// Whether the list is the whole file, whose first row needs no line break.
    is_file: bool,
    /// The marker that starts a documentation comment, which does not end a run.
    doc_marker: Option<&'static str>,
    /// The adjacent cells that are not aligned yet.
    run: Vec<AlignmentCell>,
}

impl Rows {
    /// For the top level of a file.
    pub fn of_file() -> Self {
        Self { is_file: true, ..Self::default() }
    }

    /// For items that stay aligned across the comments whose first word is `doc_marker`.
    pub fn documented_by(doc_marker: &'static str) -> Self {
        Self { doc_marker: Some(doc_marker), ..Self::default() }
    }
}

impl Transcript<'_> {
    /// Writes the comments above the next item, and the line break before it, which may be a space on one line.
    pub fn start_item(&mut self, rows: &mut Rows, is_spaced: bool) {
        self.comment_rows(rows);
        self.start_row(rows, self.next_start(), is_spaced);
    }

    /// Adds an item's cell to the run, or ends the run if it has none.
    pub fn end_item(&mut self, rows: &mut Rows, cell: Option<AlignmentCell>) {
        match cell {
            Some(cell) => rows.run.push(cell),
            None => self.align(rows),
        }
    }

    /// Writes the comments below the last item, and ends the last line of a file.
    pub fn end_rows(&mut self, rows: &mut Rows) {
        self.comment_rows(rows);
        self.align(rows);
        if rows.is_file && rows.is_started {
            self.document.hard_line();
        }
    }

    fn comment_rows(&mut self, rows: &mut Rows) {
        while let Some(comment) = self.comment() {
            if self.text[comment.range()].split_whitespace().next() != rows.doc_marker {
                self.align(rows);
            }
            self.start_row(rows, comment.start, false);
            self.own_line_comment(comment);
        }
    }

    fn start_row(&mut self, rows: &mut Rows, start: u32, is_spaced: bool) {
        if rows.is_started && self.has_blank_line_before(start) {
            self.align(rows);
            self.document.soft_line();
        }
        if rows.is_started || !rows.is_file {
            if is_spaced { self.document.line() } else { self.document.soft_line() }
        }
        rows.is_started = true;
    }

    /// Ends a run, and pads its cells to the widest.
    fn align(&mut self, rows: &mut Rows) {
        let widest = rows.run.iter().map(|cell| cell.width).max();
        if let Some(widest) = widest.filter(|&width| width <= self.conventions.widest_cell) {
            for (padding, width) in rows.run.iter().filter_map(|cell| Some((cell.padding?, cell.width))) {
                self.document.set_padding(padding, widest - width);
            }
        }
        rows.run.clear();
    }
}
