//! The first pass: how much room each group needs to stay on one line.

use super::{Document, MarkKind};

/// What a group needs if no line is wide enough for it.
pub const NEVER_FITS: u32 = u32::MAX;

/// For each group in order, the columns from its start to the first place where its line can end.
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

/// A group that is closed, on a line that goes on.
struct Closed {
    index: usize,
    /// Where its last line starts.
    start: u32,
    /// The width of its first line, if its text has several.
    first_line: Option<u32>,
    /// [`Measurer::if_broken`] at its end.
    if_broken: i64,
}

/// Places are given as the width of all the text before them.
#[derive(Default)]
struct Measurer {
    limit: u32,
    needed: Vec<u32>,
    open: Vec<Open>,
    closed: Vec<Closed>,
    /// The open groups with an index below this one must break.
    broken: usize,
    /// How much wider the text so far is if all groups break. What follows a group is measured that way.
    if_broken: i64,
    /// Where the text has line ends of its own, and how many groups had started by each.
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

    /// A line between two pieces of multi-line text that is too wide breaks the groups around both.
    fn text_line(&mut self, here: u32) {
        self.settle(here);
        if let Some(&(_, groups)) = self.text_lines.last().filter(|previous| here - previous.0 > self.limit) {
            self.broken = self.broken.max(groups);
        }
        self.text_lines.push((here, self.needed.len()));
    }

    /// The line of the closed groups can end `here`.
    fn settle(&mut self, here: u32) {
        while let Some(group) = self.closed.pop() {
            let last_line = i64::from(here - group.start) + self.if_broken - group.if_broken;
            if last_line <= self.limit.into() {
                self.needed[group.index] = group.first_line.unwrap_or(last_line as u32);
            }
        }
    }
}
