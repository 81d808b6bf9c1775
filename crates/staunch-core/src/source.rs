use std::ops::{Index, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::FileId;

/// The number of characters so far is stored once in this many bytes, so that finding a column on a very long line is
/// quick.
const STRIDE: usize = 1024;

/// A line and a column, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

/// The text of one file, under the name that messages give it.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    /// The exact path, stored only if it is not UTF-8 and so differs from `name`.
    path: Option<PathBuf>,
    text: String,
    first_line: usize,
    /// Made on first use, since only a message needs a position.
    line_table: OnceLock<LineTable>,
}

#[derive(Clone, Debug)]
struct LineTable {
    line_starts: Vec<usize>,
    /// The number of characters before each multiple of [`STRIDE`] bytes.
    characters_before: Vec<usize>,
}

impl LineTable {
    fn of(text: &str) -> Self {
        let mut line_starts = vec![Source::content_start(text)];
        line_starts.extend(text.match_indices('\n').map(|(offset, _)| offset + 1));
        let mut characters_before = vec![0];
        for stretch in text.as_bytes().chunks(STRIDE) {
            characters_before.push(characters_before[characters_before.len() - 1] + count_characters(stretch));
        }
        Self { line_starts, characters_before }
    }
}

impl Source {
    /// A leading byte order mark stays in the text, and belongs to no line.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), path: None, text: text.into(), first_line: 1, line_table: OnceLock::new() }
    }

    /// The text of the file at `path`, which is also its name.
    pub fn of_file(path: &Path, text: impl Into<String>) -> Self {
        Self { path: path.to_str().is_none().then(|| path.into()), ..Self::new(path.to_string_lossy(), text) }
    }

    /// For a piece of a longer input: numbers its lines from `first_line`.
    pub fn starting_at_line(self, first_line: usize) -> Self {
        Self { first_line, ..self }
    }

    /// The offset at which `text` starts, after its byte order mark if it has one.
    pub fn content_start(text: &str) -> usize {
        text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len()
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name as a path, with any bytes that are not UTF-8 as they were.
    pub fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(&self.name))
    }

    /// The text, as given.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the byte at `offset` is.
    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_index(offset);
        let column = self.character_index(offset).saturating_sub(self.character_index(self.line_range(line).start));
        Position { line: self.line_number(line), column: column + 1 }
    }

    pub(crate) fn line_number(&self, index: usize) -> usize {
        self.first_line + index
    }

    pub(crate) fn line_index(&self, offset: usize) -> usize {
        self.line_table().line_starts.partition_point(|&start| start <= offset).saturating_sub(1)
    }

    /// The bytes of a line, with its line end.
    pub(crate) fn line_range(&self, index: usize) -> Range<usize> {
        let start = |index| self.line_table().line_starts.get(index).copied().unwrap_or(self.text.len());
        start(index)..start(index + 1)
    }

    fn line_table(&self) -> &LineTable {
        self.line_table.get_or_init(|| LineTable::of(&self.text))
    }

    fn character_index(&self, offset: usize) -> usize {
        let offset = offset.min(self.text.len());
        let stretch = offset / STRIDE;
        self.line_table().characters_before[stretch] + count_characters(&self.text.as_bytes()[stretch * STRIDE..offset])
    }
}

fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

/// The files of one program.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<Arc<Source>>);

impl Sources {
    /// Adds a file. The first is [`FileId::ENTRY`].
    pub fn add(&mut self, source: impl Into<Arc<Source>>) -> FileId {
        self.0.push(source.into());
        FileId(self.0.len() as u32 - 1)
    }

    /// The number of every file, in order.
    pub fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.0.len() as u32).map(FileId)
    }

    /// Every file, in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = &Source> {
        self.0.iter().map(|source| &**source)
    }
}

impl From<Source> for Sources {
    fn from(entry: Source) -> Self {
        Self(vec![entry.into()])
    }
}

impl Index<FileId> for Sources {
    type Output = Source;

    fn index(&self, file: FileId) -> &Source {
        &self.0[file.0 as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn position_of_mark(text: &str) -> (usize, usize) {
        let position = Source::new("a", text).position(text.find('@').unwrap());
        (position.line, position.column)
    }

    #[test]
    fn columns_count_characters_and_skip_the_byte_order_mark() {
        assert_eq!(position_of_mark("\u{feff}@"), (1, 1));
        assert_eq!(position_of_mark("\u{feff}é温@"), (1, 3));
        assert_eq!(position_of_mark("a\r\nb@"), (2, 2));
        assert_eq!(position_of_mark(&format!("é\n{}@", "温".repeat(5000))), (2, 5001));
    }

    #[test]
    fn the_end_of_the_text_has_a_position() {
        assert_eq!(Source::new("a", "").position(0), Position { line: 1, column: 1 });
        assert_eq!(Source::new("a", "x".repeat(STRIDE)).position(STRIDE), Position { line: 1, column: STRIDE + 1 });
    }
}
