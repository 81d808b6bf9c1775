//! Keeps a stranger's text from commanding the terminal that shows it.
//!
//! A terminal obeys the control characters: those below the space, DEL, and U+0080 to U+009F.

use std::fmt::{self, Write};

const REPLACEMENT: &str = "\u{fffd}";

/// `text` with U+FFFD for each control character, apart from tabs and line feeds.
pub fn printable(text: &str) -> String {
    text.replace(is_command, REPLACEMENT)
}

/// Like [`printable`], but replaces tabs and line feeds too. It is for text that must stay on one line, such as a file
/// name.
pub fn printable_line(text: &str) -> String {
    text.replace(char::is_control, REPLACEMENT)
}

/// Shows its content with an escape such as `\u009b` for each control character, apart from tabs and line ends.
///
/// JSON, TOML and YAML read such an escape as the character, so a document keeps its meaning.
///
/// ```
/// use staunch_core::terminal::Escaped;
///
/// assert_eq!(Escaped("\"a\u{9b}2J\"\r\n\r").to_string(), "\"a\\u009b2J\"\r\n\\u000d");
/// ```
pub struct Escaped<T>(pub T);

impl<T: fmt::Display> fmt::Display for Escaped<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(Escaper(out), "{}", self.0)
    }
}

struct Escaper<W>(W);

impl<W: Write> Write for Escaper<W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut written = 0;
        for (offset, character) in text.char_indices() {
            if is_command(character) && !text[offset..].starts_with("\r\n") {
                write!(self.0, "{}\\u{:04x}", &text[written..offset], u32::from(character))?;
                written = offset + character.len_utf8();
            }
        }
        self.0.write_str(&text[written..])
    }
}

fn is_command(character: char) -> bool {
    character.is_control() && !matches!(character, '\t' | '\n')
}
