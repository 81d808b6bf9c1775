//! Strings. They nest through interpolation, so the open ones are kept on a stack and nothing here recurses.

use super::{Bracket, Lexer};
use crate::code::Code;
use crate::syntax::TokenKind;
use crate::syntax::literal::{Quotes, TRIPLE_QUOTE, escape, is_blank};

/// A string whose closing quotes are still to come.
#[derive(Clone, Copy)]
struct OpenString {
    start: usize,
    quotes: Quotes,
    /// The index in the stack of the outermost single-line string that encloses this one, or of this one itself. If
    /// there is one, a line break here leaves it unclosed.
    one_line: Option<usize>,
    /// The lexer's counts of tokens, brackets, open braces and lines when the string started, to go back to if it is
    /// never closed.
    lexemes: usize,
    brackets: usize,
    open_braces: usize,
    lines: usize,
}

/// The strings around the lexer's position.
#[derive(Default)]
pub(super) struct OpenStrings {
    /// Those that an interpolation has interrupted, outermost first.
    stack: Vec<OpenString>,
    /// Where their lines start, to be checked once the margin is known.
    lines: Vec<usize>,
}

impl OpenStrings {
    pub(super) fn is_empty(&self) -> bool {
        self.stack.is_empty()
    }
}

/// What ends a stretch of a string's text.
enum Stop {
    Quotes,
    Interpolation,
    Unclosed,
}

/// Whether `byte` stands for itself in every kind of string.
fn is_plain(byte: u8) -> bool {
    byte > b'\\' || !matches!(byte, b'"' | b'#' | b'\\' | b'\n' | b'\r')
}

impl Lexer<'_> {
    /// Starts a string, at its opening quotes.
    pub(super) fn string(&mut self) {
        // Most strings have plain quotes, and nothing special before the closing one.
        let start = self.position;
        if self.peek(0) == b'"' {
            self.position += 1;
            self.skip_while(is_plain);
            if self.peek(0) == b'"' && self.position > start + 1 {
                self.position += 1;
                return self.push(TokenKind::Str, start);
            }
            self.position = start;
        }
        self.any_string();
    }

    #[inline(never)]
    fn any_string(&mut self) {
        let start = self.position;
        let quotes = Quotes::of(self.rest());
        let around = self.strings.stack.last().and_then(|outer| outer.one_line);
        let string = OpenString {
            start,
            quotes,
            one_line: around.or((!quotes.is_triple).then_some(self.strings.stack.len())),
            lexemes: self.found.lexemes.len(),
            brackets: self.brackets.len(),
            open_braces: self.open_braces,
            lines: self.strings.lines.len(),
        };
        self.position += quotes.opening_length();
        if quotes.is_triple && !self.is_at_line_end() {
            let message = "the text of a multi-line string starts on the line after its quotes";
            self.report(self.error(Code::TextAfterQuotes, start..self.position, message));
        }
        self.stretch(string, start, TokenKind::Str, TokenKind::StrHead);
    }

    /// Goes on with the innermost string, after the `}` at `start`.
    pub(super) fn resume_string(&mut self, start: usize) {
        if let Some(string) = self.strings.stack.pop() {
            self.stretch(string, start, TokenKind::StrTail, TokenKind::StrMiddle);
        }
    }

    /// Reads one token of a string. Its kind is `closed` if it ends at the closing quotes, and `interrupted` if it ends
    /// at a `#{`.
    fn stretch(&mut self, string: OpenString, start: usize, closed: TokenKind, interrupted: TokenKind) {
        match self.skip_text(string) {
            Stop::Quotes => {
                if string.quotes.is_triple {
                    self.check_margin(string);
                }
                self.position += string.quotes.closing().len();
                self.push(closed, start);
            }
            Stop::Interpolation => {
                self.position += "#{".len();
                self.strings.stack.push(string);
                self.open(Bracket::Interpolation, interrupted);
                self.push(interrupted, start);
            }
            Stop::Unclosed => self.abandon(string),
        }
    }

    fn is_at_line_end(&self) -> bool {
        self.peek(0) == b'\n' || self.rest().starts_with("\r\n")
    }

    fn skip_text(&mut self, string: OpenString) -> Stop {
        let Quotes { is_raw, is_triple } = string.quotes;
        loop {
            self.skip_while(is_plain);
            match self.peek(0) {
                b'"' if !is_triple || self.rest().starts_with(TRIPLE_QUOTE) => return Stop::Quotes,
                b'#' if !is_raw && self.peek(1) == b'{' => return Stop::Interpolation,
                b'\\' if !is_raw && !is_triple => self.escape(),
                b'\\' if !is_raw && self.rest().starts_with("\\#{") => self.position += 3,
                b'\r' if self.peek(1) != b'\n' => self.stray_character(),
                b'\r' | b'\n' if string.one_line.is_some() => return Stop::Unclosed,
                b'\n' => {
                    self.position += 1;
                    self.strings.lines.push(self.position);
                }
                0 => return Stop::Unclosed,
                _ => self.position += 1,
            }
        }
    }

    fn escape(&mut self) {
        let start = self.position;
        let (character, length) = escape(&self.rest()[1..]);
        self.position += 1 + length;
        if character.is_none() && length > 0 {
            let message = format!("`{}` is not an escape", &self.text[start..self.position]);
            let help = r#"the escapes are \\ \" \n \t \r \0 \# and \u{…} with a scalar value; r"…" has none"#;
            self.report(self.error(Code::BadEscape, start..self.position, message).with_help(help));
        }
    }

    /// At the closing quotes, checks that each line starts with the blanks that stand before them.
    fn check_margin(&mut self, string: OpenString) {
        let lines = self.strings.lines.split_off(string.lines);
        let Some((&last, others)) = lines.split_last() else { return };
        let margin = &self.text[last..self.position];
        let quotes = self.position..self.position + TRIPLE_QUOTE.len();
        if !margin.bytes().all(is_blank) {
            // If text followed the opening quotes, that was reported, and these quotes probably open the next string.
            if self.text[string.start + string.quotes.opening_length()..].starts_with(['\n', '\r']) {
                self.report(self.error(
                    Code::TextBeforeQuotes,
                    quotes,
                    "the closing quotes must come first on their line",
                ));
            }
            return;
        }
        for &start in others {
            let line = &self.text[start..];
            let blanks = line.bytes().take_while(|&byte| is_blank(byte)).count();
            if !line[..blanks].starts_with(margin) && !line[blanks..].starts_with(['\n', '\r']) {
                let message = "this line does not start with the blanks that stand before the closing quotes";
                self.report(self.error(Code::NoMargin, start..start + blanks, message));
            }
        }
    }

    /// At a line break, gives up the strings that had to end before it.
    pub(super) fn abandon_one_line_strings(&mut self) {
        if let Some(outermost) = self.strings.stack.last().and_then(|string| string.one_line) {
            self.abandon_strings(outermost);
        }
    }

    /// Gives up all but the outermost `kept` of the open strings.
    pub(super) fn abandon_strings(&mut self, kept: usize) {
        for string in self.strings.stack.split_off(kept).into_iter().rev() {
            self.abandon(string);
        }
    }

    /// Reports a string that is not closed, and makes one token of it so that no other error follows.
    #[cold]
    fn abandon(&mut self, string: OpenString) {
        let opening = string.start..string.start + string.quotes.opening_length();
        let help = match string.one_line {
            Some(_) => r#"close it on this line, or write several lines between `"""` and `"""`"#,
            None => r#"close it with `"""` on a line of its own"#,
        };
        self.report(self.error(Code::UnclosedString, opening, "this string is not closed").with_help(help));
        self.found.lexemes.truncate(string.lexemes);
        self.brackets.truncate(string.brackets);
        self.open_braces = string.open_braces;
        self.strings.lines.truncate(string.lines);
        self.push(TokenKind::Str, string.start);
    }
}
