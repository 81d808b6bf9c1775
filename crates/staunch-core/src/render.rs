//! Turns a diagnostic into text or JSON.

use std::ops::Range;

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::{self, Config, DisplayStyle, termcolor};
use serde_json::{Value, json};

use crate::terminal::{Escaped, printable, printable_line};
use crate::{Diagnostic, FileId, Label, Severity, Source, Sources};

/// A diagnostic on a line of more bytes than this gives its position and no excerpt.
const LONGEST_EXCERPT: usize = 1000;

/// In the text form, a label that spans more lines than this marks only its first line. Otherwise many diagnostics on
/// one long span would each print all of it.
const MOST_LINES: usize = 50;

/// How a diagnostic is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Text with source excerpts.
    Plain,
    /// The same, coloured with ANSI escapes.
    Colored,
    /// One JSON object on one line.
    Json,
}

impl Diagnostic {
    /// The diagnostic as text that ends in a newline.
    ///
    /// # Panics
    ///
    /// If a label is in a file that `sources` does not hold.
    pub fn render(&self, sources: &Sources, format: Format) -> String {
        match format {
            Format::Plain => self.to_text(sources, termcolor::Buffer::no_color()),
            Format::Colored => self.to_text(sources, termcolor::Buffer::ansi()),
            Format::Json => format!("{}\n", Escaped(self.to_json(sources))),
        }
    }

    fn to_json(&self, sources: &Sources) -> Value {
        let label = |label: &Label| {
            let source = &sources[label.span.file];
            let position = |offset: u32| {
                let position = source.position(offset as usize);
                json!({ "line": position.line, "col": position.column })
            };
            json!({
                "file": source.name(),
                "start": position(label.span.start),
                "end": position(label.span.end),
                "message": label.message,
                "primary": label.primary,
            })
        };
        json!({
            "code": self.code,
            "severity": self.severity.to_string(),
            "message": self.message,
            "notes": self.notes,
            "help": self.help,
            "labels": self.labels.iter().map(label).collect::<Vec<_>>(),
        })
    }

    fn to_text(&self, sources: &Sources, mut buffer: termcolor::Buffer) -> String {
        let label = |label: &Label| {
            let style = if label.primary { codespan::LabelStyle::Primary } else { codespan::LabelStyle::Secondary };
            codespan::Label::new(style, label.span.file, marked(sources, label)).with_message(printable(&label.message))
        };
        let notes = self.notes.iter().map(|note| format!("note: {note}"));
        let diagnostic = codespan::Diagnostic {
            severity: match self.severity {
                Severity::Error => codespan::Severity::Error,
                Severity::Warning => codespan::Severity::Warning,
            },
            code: self.code.map(String::from),
            message: printable(&self.message),
            labels: self.labels.iter().map(label).collect(),
            notes: notes
                .chain(self.help.iter().map(|help| format!("help: {help}")))
                .map(|note| printable(&note))
                .collect(),
        };
        let has_excerpt = !self.labels.is_empty() && self.labels.iter().all(|label| is_printable(sources, label));
        let display_style = if has_excerpt { DisplayStyle::Rich } else { DisplayStyle::Medium };
        term::emit_to_write_style(&mut buffer, &Config { display_style, ..Config::default() }, sources, &diagnostic)
            .expect("the labels are in `sources`, and a buffer takes any text");
        String::from_utf8_lossy(buffer.as_slice()).into_owned()
    }
}

fn marked(sources: &Sources, label: &Label) -> Range<usize> {
    let source = &sources[label.span.file];
    // A byte order mark is on no line.
    let [start, end] =
        [label.span.start, label.span.end].map(|at| Source::content_start(source.text()).max(at as usize));
    let first = source.line_index(start);
    start..if source.line_index(end) < first + MOST_LINES { end } else { source.line_range(first).end - 1 }
}

/// Whether the lines around `label` are safe to print: not too long, and free of control codes that a terminal would
/// obey.
fn is_printable(sources: &Sources, label: &Label) -> bool {
    let source = &sources[label.span.file];
    let first = source.line_index(label.span.start as usize).saturating_sub(1);
    let last = source.line_index(marked(sources, label).end) + 1;
    (first..=last).all(|index| {
        let line = &source.text()[source.line_range(index)];
        let is_harmless = |character: char| character == '\t' || !character.is_control();
        line.len() <= LONGEST_EXCERPT && line.trim_end_matches(['\r', '\n']).chars().all(is_harmless)
    })
}

impl<'a> Files<'a> for Sources {
    type FileId = FileId;
    type Name = String;
    type Source = &'a str;

    fn name(&'a self, file: FileId) -> Result<String, Error> {
        Ok(printable_line(self[file].name()))
    }

    fn source(&'a self, file: FileId) -> Result<&'a str, Error> {
        Ok(self[file].text())
    }

    fn line_index(&'a self, file: FileId, offset: usize) -> Result<usize, Error> {
        Ok(self[file].line_index(offset))
    }

    fn line_number(&'a self, file: FileId, line: usize) -> Result<usize, Error> {
        Ok(self[file].line_number(line))
    }

    fn column_number(&'a self, file: FileId, _line: usize, offset: usize) -> Result<usize, Error> {
        Ok(self[file].position(offset).column)
    }

    fn line_range(&'a self, file: FileId, line: usize) -> Result<Range<usize>, Error> {
        Ok(self[file].line_range(line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Span;

    fn rendered(text: &str, format: Format) -> String {
        let start = text.find("nope").unwrap();
        Diagnostic::error("no such name")
            .with_code("K0101")
            .at(Span::new(FileId::ENTRY, start..start + 4))
            .with_note("a note")
            .with_help("some help")
            .render(&Source::new("m.stark", text).into(), format)
    }

    #[test]
    fn text_shows_an_excerpt() {
        let lines = [
            "error[K0101]: no such name",
            "  ┌─ m.stark:1:5",
            "  │",
            "1 │ é = nope;",
            "  │     ^^^^",
            "  │",
            "  = note: a note",
            "  = help: some help",
            "\n",
        ];
        assert_eq!(rendered("\u{feff}é = nope;\r\n", Format::Plain), lines.join("\n"));
        assert!(rendered("nope", Format::Colored).contains('\x1b'));
    }

    #[test]
    fn json_has_the_documented_shape() {
        let expected = json!({
            "code": "K0101", "severity": "error", "message": "no such name", "notes": ["a note"], "help": "some help",
            "labels": [{
                "file": "m.stark", "start": {"line": 2, "col": 3}, "end": {"line": 2, "col": 7},
                "message": "", "primary": true,
            }],
        });
        assert_eq!(rendered("\né nope", Format::Json), format!("{expected}\n"));
    }

    #[test]
    fn a_label_of_many_lines_is_marked_on_its_first() {
        let text = format!("a {{{}}}", "\n".repeat(MOST_LINES));
        let error = Diagnostic::error("wrong").at(Span::new(FileId::ENTRY, 2..text.len()));
        assert!(error.render(&Source::new("m", text).into(), Format::Plain).ends_with("1 │ a {\n  │   ^\n\n"));
    }

    #[test]
    fn endless_lines_and_control_codes_are_not_echoed() {
        let long = rendered(&format!("{}nope", " ".repeat(5000)), Format::Plain);
        assert!(long.starts_with("m.stark:1:5001: error[K0101]") && long.len() < 200, "{long}");
        assert!(!rendered("/* \x1b[2J */ nope", Format::Plain).contains('\x1b'));
    }

    #[test]
    fn the_start_of_a_file_is_shown_alike_with_a_byte_order_mark() {
        let error = Diagnostic::error("no").at(Span::new(FileId::ENTRY, 0..0));
        let [plain, marked] =
            ["a", "\u{feff}a"].map(|text| error.render(&Source::new("m", text).into(), Format::Plain));
        assert_eq!(marked, plain);
    }

    #[test]
    fn a_message_cannot_steer_a_terminal() {
        let text = Diagnostic::error("a\x1b[2J").with_note("b\r").render(&Sources::default(), Format::Plain);
        assert_eq!(text.trim_end(), "error: a\u{fffd}[2J\n = note: b\u{fffd}");
    }
}
