//! Between byte offsets and the protocol's positions, whose columns count UTF-16 code units.
//!
//! The protocol also ends a line at a lone carriage return, which none of the languages does.

use std::ops::Range;

use gen_lsp_types as lsp;

/// Finds a position in logarithmic time, however long its line is.
pub struct Lines {
    starts: Vec<usize>,
    /// For each non-ASCII character: the offset of its end, and how many more UTF-8 bytes than UTF-16 code units the
    /// text has up to there.
    surplus: Vec<(usize, usize)>,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let wide = text.char_indices().filter(|(_, character)| !character.is_ascii());
        let surplus = wide.scan(0, |surplus, (offset, character)| {
            *surplus += character.len_utf8() - character.len_utf16();
            Some((offset + character.len_utf8(), *surplus))
        });
        Self { starts: line_starts(text).collect(), surplus: surplus.collect() }
    }

    pub fn position(&self, offset: usize) -> lsp::Position {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        lsp::Position::new(line as u32, (self.units_before(offset) - self.units_before(self.starts[line])) as u32)
    }

    pub fn range(&self, bytes: Range<usize>) -> lsp::Range {
        lsp::Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    fn units_before(&self, offset: usize) -> usize {
        let before = &self.surplus[..self.surplus.partition_point(|wide| wide.0 <= offset)];
        offset - before.last().map_or(0, |wide| wide.1)
    }
}

fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let ends_line =
        |&offset: &usize| bytes[offset] == b'\n' || bytes[offset] == b'\r' && bytes.get(offset + 1) != Some(&b'\n');
    std::iter::once(0).chain((0..bytes.len()).filter(ends_line).map(|offset| offset + 1))
}

/// A position past the end of its line or of the text means that end, and one inside a character means its start.
pub fn offset(text: &str, position: lsp::Position) -> usize {
    let Some(start) = line_starts(text).nth(position.line as usize) else { return text.len() };
    let mut units = 0;
    let is_there = |character: char| {
        units += character.len_utf16();
        units > position.character as usize || matches!(character, '\r' | '\n')
    };
    text[start..].find(is_there).map_or(text.len(), |length| start + length)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "\u{feff}a😀é\r\n温b\rc\n";

    #[test]
    fn columns_count_code_units() {
        let places = [('a', 0, 1), ('é', 0, 4), ('\r', 0, 5), ('b', 1, 1), ('c', 2, 0)];
        for (character, line, column) in places {
            let at = TEXT.find(character).unwrap();
            let position = lsp::Position::new(line, column);
            assert_eq!((Lines::new(TEXT).position(at), offset(TEXT, position)), (position, at));
        }
    }

    #[test]
    fn a_position_that_does_not_exist_means_the_nearest_before_it() {
        assert_eq!(offset(TEXT, lsp::Position::new(0, 3)), TEXT.find('😀').unwrap());
        assert_eq!(offset(TEXT, lsp::Position::new(0, u32::MAX)), TEXT.find('\r').unwrap());
        assert_eq!(offset(TEXT, lsp::Position::new(u32::MAX, 0)), TEXT.len());
    }
}
