//! Lays text out to a width, in the manner of Wadler's "A prettier printer", for the formatters of all the languages.
//!
//! A formatter writes its text to a [`Document`], with the places where a line may break, in nested groups. A group
//! stays on one line if it fits there with what follows it up to the next such place. Otherwise all of its own places
//! break, and the groups inside it decide in turn.
//!
//! The document is the text as it would be on one line, and a flat list of marks in it. Layout is two passes over the
//! marks, so it takes linear time and no stack.
//!
//! ```
//! use staunch_core::layout::Document;
//!
//! let mut document = Document::default();
//! document.open_group();
//! document.text("[");
//! document.indent(2);
//! document.soft_line();
//! document.text("one,");
//! document.line();
//! document.text("two");
//! document.if_broken(',');
//! document.dedent();
//! document.soft_line();
//! document.text("]");
//! document.close_group();
//! assert_eq!(document.render(10, "\n"), "[one, two]");
//! assert_eq!(document.render(9, "\n"), "[\n  one,\n  two,\n]");
//! ```

mod measure;
mod render;
#[cfg(test)]
mod tests;

pub(crate) use render::without_end;

/// Text with the places where its lines may break. It holds less than 4 GiB, and each character is one column wide.
#[derive(Clone, Debug, Default)]
pub struct Document {
    text: String,
    marks: Vec<Mark>,
    /// The columns that the text takes on one line.
    width: u32,
    /// How many of the marks end a line whatever the width.
    line_ends: u32,
}

/// A position in a [`Document`], from which to measure a width.
#[derive(Clone, Copy, Debug)]
pub struct TextPosition {
    width: u32,
    line_ends: u32,
}

/// Blanks whose number is set later, when the widest of some lines is known.
#[derive(Clone, Copy, Debug)]
pub struct Padding(usize);

#[derive(Clone, Copy, Debug)]
struct Mark {
    /// The bytes of text before it.
    offset: u32,
    /// The columns of text before it.
    width: u32,
    kind: MarkKind,
}

#[derive(Clone, Copy, Debug)]
enum MarkKind {
    OpenGroup,
    OpenRigidGroup,
    CloseGroup,
    BreakGroups,
    Line,
    /// The next character of the text, which goes if the group is broken.
    IfFlat(char),
    /// The text has a line end of its own here.
    TextLine,
    Indent(u32),
    Align,
    Dedent,
    IfBroken(char),
    Padding(u32),
}

impl Document {
    /// An empty document with room for about so many bytes of text.
    pub fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), marks: Vec::with_capacity(bytes / 4), ..Self::default() }
    }

    /// Adds text that has no line end.
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.text += text;
        self.width += if text.is_ascii() { text.len() } else { text.chars().count() } as u32;
    }

    /// Adds text that may have line ends. Its lines are not indented, and they break no group.
    pub fn verbatim(&mut self, text: &str) {
        let is_line_end = |byte| byte == b'\r' || byte == b'\n';
        let Some(end_of_first) = text.bytes().position(is_line_end) else { return self.text(text) };
        let start_of_last = text.bytes().rposition(is_line_end).unwrap_or(end_of_first) + 1;
        self.text(&text[..end_of_first]);
        self.mark(MarkKind::TextLine);
        self.line_ends += 1;
        self.weightless(&text[end_of_first..start_of_last]);
        self.text(&text[start_of_last..]);
    }

    /// Adds text that counts for no width, such as a comment at the end of a line.
    pub fn weightless(&mut self, text: &str) {
        self.text += text;
    }

    /// Starts a group. What is outside all groups is broken.
    #[inline]
    pub fn open_group(&mut self) {
        self.mark(MarkKind::OpenGroup);
    }

    /// Starts a group that stays on one line however wide it is, unless something in it breaks all groups.
    pub fn open_rigid_group(&mut self) {
        self.mark(MarkKind::OpenRigidGroup);
    }

    /// Ends the innermost group.
    #[inline]
    pub fn close_group(&mut self) {
        self.mark(MarkKind::CloseGroup);
    }

    /// Breaks all the groups that are open, whatever the width.
    #[inline]
    pub fn break_groups(&mut self) {
        self.mark(MarkKind::BreakGroups);
        self.line_ends += 1;
    }

    /// Adds a space, or a line end if the group is broken.
    #[inline]
    pub fn line(&mut self) {
        self.soft_line();
        self.if_flat(' ');
    }

    /// Adds a line end if the group is broken.
    #[inline]
    pub fn soft_line(&mut self) {
        self.mark(MarkKind::Line);
    }

    /// Adds a line end, which breaks all the groups that are open.
    #[inline]
    pub fn hard_line(&mut self) {
        self.break_groups();
        self.soft_line();
    }

    /// Adds a character if the group is broken, such as a trailing comma.
    #[inline]
    pub fn if_broken(&mut self, character: char) {
        self.mark(MarkKind::IfBroken(character));
    }

    /// Adds a character unless the group is broken, such as a separator that a line end replaces.
    #[inline]
    pub fn if_flat(&mut self, character: char) {
        self.mark(MarkKind::IfFlat(character));
        self.text.push(character);
        self.width += 1;
    }

    /// Starts lines so many columns further in, until the matching [`dedent`](Self::dedent).
    #[inline]
    pub fn indent(&mut self, columns: u32) {
        self.mark(MarkKind::Indent(columns));
    }

    /// Starts lines at the present column, until the matching [`dedent`](Self::dedent).
    pub fn align(&mut self) {
        self.mark(MarkKind::Align);
    }

    /// Ends the innermost [`indent`](Self::indent) or [`align`](Self::align).
    #[inline]
    pub fn dedent(&mut self) {
        self.mark(MarkKind::Dedent);
    }

    /// Leaves room for blanks that appear if the group is broken.
    #[inline]
    pub fn padding(&mut self) -> Padding {
        self.mark(MarkKind::Padding(0));
        Padding(self.marks.len() - 1)
    }

    /// Sets how many blanks a padding of this document has.
    pub fn set_padding(&mut self, padding: Padding, columns: u32) {
        self.marks[padding.0].kind = MarkKind::Padding(columns);
    }

    /// The end of the document so far.
    pub fn place(&self) -> TextPosition {
        TextPosition { width: self.width, line_ends: self.line_ends }
    }

    /// The width of what was added since `place`, if it can be on one line.
    pub fn width_since(&self, place: TextPosition) -> Option<u32> {
        (self.line_ends == place.line_ends).then_some(self.width - place.width)
    }

    /// The text, with lines of at most `width` columns where that can be, each ended by `line_end`.
    pub fn render(&self, width: u32, line_end: &str) -> String {
        render::render(self, &measure::columns_needed(self, width), width, line_end)
    }

    #[inline]
    fn mark(&mut self, kind: MarkKind) {
        self.marks.push(Mark { offset: self.text.len() as u32, width: self.width, kind });
    }
}
