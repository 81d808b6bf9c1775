//! What a test file has beside Starlark: the lines between its chunks, their options, and the failures that they expect.

use std::ops::Range;

use staunch_core::{Diagnostic, FileId, Source, Span};

use crate::ast::Expr;
use crate::syntax::Tokens;
use crate::{FileOptions, ParsedFile};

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

/// The same, unless the file has no separator but in its strings, as a YAML document has. `tokens` are of all of it.
pub fn several_chunks(text: &str, tokens: &Tokens) -> Option<Vec<Range<usize>>> {
    Some(chunks(text)).filter(|chunks| chunks.windows(2).any(|pair| tokens.has_one_at(pair[0].end)))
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
