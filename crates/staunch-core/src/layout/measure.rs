//! The first pass: how much room each group needs to stay on one line.

use super::{Document, MarkKind};

/// The width of a group that must break on any line.
pub const NEVER_FITS: u32 = u32::MAX;

/// For each group, in the order in which they open, the columns that it needs to stay on one line. That includes the
/// text after it, up to the next possible line break.
pub fn columns_needed(document: &Document, limit: u32) -> Vec<u32> {
    let mut measurer = Measurer { limit, ..Measurer::default() };
    for mark in &document.marks {
        match mark.kind {
            MarkKind::OpenGroup => measurer.open(mark.width, false),
            MarkKind::OpenRigidGroup => measurer.open(mark.width, true),
            MarkKind::CloseGroup => measurer.close(),
            MarkKind::BreakGroups => measurer.broken = measurer.needed.len(),
            MarkKind::Line => measurer.settle(mark.width),
            MarkKind::TextLine => measurer.text_line(mark.width),
            MarkKind::IfFlat(_) => measurer.if_broken -= 1,
            MarkKind::IfBroken(_) => measurer.if_broken += 1,
            MarkKind::Padding(columns) => measurer.if_broken += i64::from(columns),
            MarkKind::Indent(_) | MarkKind::Align | MarkKind::Dedent => {}
        }
    }
    measurer.settle(document.width);
    measurer.needed
}

/// A group that is open.
struct Open {
    index: usize,
    start: u32,
    /// How many line ends the text had before it.
    text_lines: usize,
    is_rigid: bool,
}

/// A group that has closed, but whose width is not known until the next possible line break.
struct Closed {
    index: usize,
    /// Where its last line starts.
    start: u32,
    /// The width of its first line, if its text has several.
    first_line: Option<u32>,
    /// [`Measurer::if_broken`] at its end.
    if_broken: i64,
}

/// The state of the pass. A position is the width of all the text before it, as if that were on one line.
#[derive(Default)]
struct Measurer {
    limit: u32,
    /// The result for each group so far.
    needed: Vec<u32>,
    open: Vec<Open>,
    closed: Vec<Closed>,
    /// The open groups with an index below this one must break.
    broken: usize,
    /// How much wider the text so far would be if every group broke. The text that follows a group is measured as if
    /// broken.
    if_broken: i64,
    /// For each line end inside verbatim text, such as a multi-line string: its position, and how many groups had
    /// opened before it.
    text_lines: Vec<(u32, usize)>,
}

impl Measurer {
    fn open(&mut self, start: u32, is_rigid: bool) {
        self.open.push(Open { index: self.needed.len(), start, text_lines: self.text_lines.len(), is_rigid });
        self.needed.push(NEVER_FITS);
    }

    fn close(&mut self) {
        let Some(group) = self.open.pop().filter(|group| group.index >= self.broken) else { return };
        if group.is_rigid {
            self.needed[group.index] = 0;
            return;
        }
        let own_lines = &self.text_lines[group.text_lines..];
        self.closed.push(Closed {
            index: group.index,
            start: own_lines.last().map_or(group.start, |last| last.0),
            first_line: own_lines.first().map(|first| first.0 - group.start),
            if_broken: self.if_broken,
        });
    }

    /// Handles a line end inside verbatim text. If the line since the previous one is too wide, the groups that enclose
    /// both must break.
    fn text_line(&mut self, here: u32) {
        self.settle(here);
        if let Some(&(_, groups)) = self.text_lines.last().filter(|previous| here - previous.0 > self.limit) {
            self.broken = self.broken.max(groups);
        }
        self.text_lines.push((here, self.needed.len()));
    }

    /// The line can end at `here`, so this fixes the width of every closed group that was waiting.
    fn settle(&mut self, here: u32) {
        while let Some(group) = self.closed.pop() {
            let last_line = i64::from(here - group.start) + self.if_broken - group.if_broken;
            if last_line <= self.limit.into() {
                self.needed[group.index] = group.first_line.unwrap_or(last_line as u32);
            }
        }
    }
}
