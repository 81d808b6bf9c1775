//! What a test file has beside Starlark: the lines between its chunks, their options, and the failures that they expect.

use std::ops::Range;

use staunch_core::{Diagnostic, FileId, Source, Span};

use crate::ast::Expr;
use crate::{FileOptions, ParsedFile};

/// The line between two chunks.
pub const SEPARATOR: &str = "---";

/// The lines of `text`, with their offsets and line ends, but for those that end inside a string. A string of several
/// lines may hold Markdown or YAML, whose `---` and `###` mean nothing to a test.
pub fn lines_outside_strings(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next_start = Source::content_start(text);
    // What comes before this offset has been scanned for strings.
    let mut scanned = next_start;
    text[next_start..].split_inclusive('\n').filter_map(move |line| {
        let start = next_start;
        next_start += line.len();
        let expects_failure = scanned < next_start && expectation(line).is_some();
        while scanned < next_start {
            scanned = skip_string_or_line(text, scanned..next_start, expects_failure);
        }
        (scanned == next_start).then_some((start, line))
    })
}

/// The offset after the first string that starts in `rest`, the unscanned part of a line; or else the end of the line.
/// On a line that `expects_failure`, a string that is left open is that failure, and ends with the line.
fn skip_string_or_line(text: &str, rest: Range<usize>, expects_failure: bool) -> usize {
    let bytes = text.as_bytes();
    let Some(found) = memchr::memchr3(b'"', b'\'', b'#', &bytes[rest.clone()]) else { return rest.end };
    let opening = rest.start + found;
    let quotes = match bytes[opening..] {
        [b'#', ..] => return rest.end,
        [first, second, third, ..] if first == second && first == third => &bytes[opening..opening + 3],
        _ => &bytes[opening..=opening],
    };
    let limit = if quotes.len() == 3 && !expects_failure { bytes.len() } else { rest.end };
    let mut offset = opening + quotes.len();
    while offset < limit {
        if bytes[offset..].starts_with(quotes) {
            return offset + quotes.len();
        }
        offset += if bytes[offset] == b'\\' { 2 } else { 1 };
    }
    rest.end
}

/// Where the chunks of a file are. There is at least one.
pub fn chunks(text: &str) -> Vec<Range<usize>> {
    let mut start = Source::content_start(text);
    let mut chunks = Vec::new();
    for (offset, line) in lines_outside_strings(text) {
        if line.trim_end() == SEPARATOR {
            chunks.push(start..offset);
            start = offset + line.len();
        }
    }
    chunks.push(start..text.len());
    chunks
}

/// A chunk as it is run.
pub fn chunk_source(file: &Source, chunk: Range<usize>) -> Source {
    let first_line = file.position(chunk.start).line;
    Source::new(file.name(), without_line_end(&file.text()[chunk])).starting_at_line(first_line)
}

/// A diagnostic of the chunk that starts at `offset`, as one of the whole file.
pub fn shifted(mut diagnostic: Diagnostic, offset: usize) -> Diagnostic {
    for label in &mut diagnostic.labels {
        label.span = Span::new(label.span.file, label.span.start as usize + offset..label.span.end as usize + offset);
    }
    diagnostic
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

/// What the `option:` comments of a chunk turn on.
pub fn options(parsed: &ParsedFile, source: &Source) -> FileOptions {
    let words = || {
        parsed.tree().comments.iter().flat_map(|comment| source.text()[comment.range()].split([' ', '\t', '#', ',']))
    };
    let has = |name: &str| words().any(|word| word.strip_prefix("option:") == Some(name));
    FileOptions {
        set: has("set"),
        while_loops: has("while"),
        recursion: has("recursion"),
        top_level_control: has("toplevelcontrol"),
        global_reassign: has("globalreassign"),
        load_binds_globally: has("loadbindsglobally"),
    }
}
