//! The second pass: breaks the groups that do not fit, and writes the lines.

use std::iter::repeat_n;

use super::measure::NEVER_FITS;
use super::{Document, MarkKind};

/// Lines start no further in than this, so that the output is linear in the document.
const MAX_INDENTATION: u32 = 1024;

/// Lays `document` out, given the columns that each of its groups needs.
pub fn render(document: &Document, needed: &[u32], limit: u32, line_end: &str) -> String {
    let mut page = Page::new(&document.text);
    let mut needed = needed.iter();
    let mut indentations = Vec::new();
    let mut open_flat_groups = 0;
    let mut width_before = 0;
    for mark in &document.marks {
        page.column += mark.width - width_before;
        width_before = mark.width;
        let indentation = indentations.last().copied().unwrap_or(0u32);
        match mark.kind {
            MarkKind::OpenGroup | MarkKind::OpenRigidGroup => {
                let column = if matches!(mark.kind, MarkKind::OpenGroup) { page.column } else { 0 };
                let fits = |&needed: &u32| needed != NEVER_FITS && column.saturating_add(needed) <= limit;
                open_flat_groups += usize::from(needed.next().is_some_and(fits) || open_flat_groups > 0);
            }
            MarkKind::CloseGroup => open_flat_groups = open_flat_groups.saturating_sub(1),
            MarkKind::TextLine => page.column = 0,
            MarkKind::Indent(columns) => indentations.push(indentation.saturating_add(columns)),
            MarkKind::Align => indentations.push(page.column),
            MarkKind::Dedent => _ = indentations.pop(),
            MarkKind::Line if open_flat_groups == 0 => {
                page.copy_to(mark.offset as usize);
                page.start_line(line_end, indentation.min(MAX_INDENTATION));
            }
            MarkKind::IfFlat(character) if open_flat_groups == 0 => {
                page.copy_to(mark.offset as usize);
                page.copied += character.len_utf8();
                width_before += 1;
            }
            MarkKind::IfBroken(character) if open_flat_groups == 0 => page.insert(mark.offset, character, 1),
            MarkKind::Padding(columns) if open_flat_groups == 0 => page.insert(mark.offset, ' ', columns),
            MarkKind::Line | MarkKind::IfFlat(_) | MarkKind::IfBroken(_) | MarkKind::Padding(_) => {}
            MarkKind::BreakGroups => {}
        }
    }
    page.copy_to(document.text.len());
    if !document.text.contains('\n') {
        return page.output;
    }
    // A string or a comment of several lines has brought its own line ends.
    let lines = page.output.split_inclusive('\n');
    lines.flat_map(|line| without_end(line).map_or([line, ""], |content| [content, line_end])).collect()
}

/// `line` without its LF or CRLF. None if it has neither, or if what remains ends in a CR: giving such a line an LF
/// would turn that CR into part of the line end.
pub fn without_end(line: &str) -> Option<&str> {
    let line = line.strip_suffix('\n')?;
    Some(line.strip_suffix('\r').unwrap_or(line)).filter(|content| !content.ends_with('\r'))
}

/// The output. Text is copied lazily, only when something must be inserted after it, so a group that fits is copied in
/// one piece.
struct Page<'a> {
    text: &'a str,
    /// How many bytes of `text` have been copied or skipped.
    copied: usize,
    output: String,
    /// The indentation of the current line, which is written only once the line gets some text.
    owed_indentation: u32,
    column: u32,
}

impl<'a> Page<'a> {
    fn new(text: &'a str) -> Self {
        let output = String::with_capacity(text.len() + text.len() / 2);
        Self { text, copied: 0, output, owed_indentation: 0, column: 0 }
    }

    fn copy_to(&mut self, offset: usize) {
        if offset > self.copied {
            self.write_indentation();
            self.output += &self.text[self.copied..offset];
            self.copied = offset;
        }
    }

    fn insert(&mut self, offset: u32, character: char, count: u32) {
        if count > 0 {
            self.copy_to(offset as usize);
            self.write_indentation();
            self.output.extend(repeat_n(character, count as usize));
            self.column += count;
        }
    }

    fn start_line(&mut self, line_end: &str, indentation: u32) {
        self.output += line_end;
        self.owed_indentation = indentation;
        self.column = indentation;
    }

    fn write_indentation(&mut self) {
        self.output.extend(repeat_n(' ', std::mem::take(&mut self.owed_indentation) as usize));
    }
}
