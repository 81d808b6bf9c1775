//! What a test file has beside Starlark: the lines between its chunks, and the failures that it expects.

use std::ops::Range;

use staunch_core::{FileId, Source};

use crate::ParsedFile;
use crate::ast::Expr;

/// The line between two chunks.
pub const SEPARATOR: &str = "---";

/// Where the chunks of a file are. There is at least one.
pub fn chunks(text: &str) -> Vec<Range<usize>> {
    let mut start = Source::content_start(text);
    let (mut chunks, mut end) = (Vec::new(), start);
    for line in text[start..].split_inclusive('\n') {
        if line.trim_end() == SEPARATOR {
            chunks.push(start..end);
            start = end + line.len();
        }
        end += line.len();
    }
    chunks.push(start..end);
    chunks
}

/// The text of a chunk as it is run. Its end is on its last line, where an expectation can name it.
pub fn without_line_end(chunk: &str) -> &str {
    chunk.strip_suffix("\r\n").or(chunk.strip_suffix('\n')).unwrap_or(chunk)
}

/// Where `line` has a `### "pattern"`, and the pattern.
pub fn expectation(line: &str) -> Option<(usize, String)> {
    // Most lines have no comment, and one byte is quicker to look for.
    let marks = line.contains('#').then(|| line.match_indices("###"))?;
    marks.take(8).find_map(|(offset, _)| Some((offset, unquoted(line[offset + 3..].trim())?)))
}

/// What is between backquotes, or the value of a string literal in double quotes.
fn unquoted(text: &str) -> Option<String> {
    if !text.starts_with('"') {
        return text.strip_prefix('`')?.strip_suffix('`').map(String::from);
    }
    let parsed = ParsedFile::parse(FileId::ENTRY, &Source::new("", text));
    match (parsed.syntax_errors(), parsed.tree().exprs.values().as_slice()) {
        ([], [only]) if let Expr::String(pattern) = &only.kind => Some(pattern.to_string()),
        _ => None,
    }
}
