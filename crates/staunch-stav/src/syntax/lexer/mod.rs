//! Text to tokens. The lexer drops the line breaks that its own context shows to separate nothing.

mod strings;
mod words;

use std::ops::Range;

use staunch_core::parsing::LONE_CR_HELP;
use staunch_core::{Diagnostic, FileId, Reports, Source, Span};

use super::literal::is_blank;
use super::{Lexeme, MAX_FILE, TokenKind};
use crate::code::Code;

/// All that the lexer finds.
#[derive(Default)]
pub struct Lexed {
    /// The tokens, the last of which is [`TokenKind::End`].
    pub lexemes: Vec<Lexeme>,
    /// The comments outside strings.
    pub comments: Vec<Span>,
    pub errors: Reports,
}

/// Splits `text` into tokens.
pub fn lex(file: FileId, text: &str) -> Lexed {
    if text.len() as u64 > MAX_FILE.0 {
        let too_large = Code::FileTooLarge.at(Span::new(file, 0..0), format!("the file is larger than {MAX_FILE}"));
        let end = Lexeme::new(TokenKind::End, 0, 0);
        let mut found = Lexed { lexemes: vec![end], ..Lexed::default() };
        found.errors.push(too_large);
        return found;
    }
    let mut lexer = Lexer {
        file,
        text,
        position: Source::content_start(text),
        found: Lexed { lexemes: Vec::with_capacity(text.len() / 3 + 1), ..Lexed::default() },
        brackets: Vec::new(),
        open_braces: 0,
        strings: strings::OpenStrings::default(),
    };
    lexer.run();
    lexer.found
}

/// Something that is open.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bracket {
    Round,
    Square,
    Curly,
    Interpolation,
}

struct Lexer<'a> {
    file: FileId,
    text: &'a str,
    position: usize,
    found: Lexed,
    brackets: Vec<Bracket>,
    /// How many of the brackets a `}` closes, so that a stray one does not search them all.
    open_braces: usize,
    strings: strings::OpenStrings,
}

impl Lexer<'_> {
    fn run(&mut self) {
        loop {
            self.skip_while(is_blank);
            let start = self.position;
            let Some(&byte) = self.text.as_bytes().get(start) else { break };
            match byte {
                b'\n' => self.line_break(1),
                b'\r' if self.peek(1) == b'\n' => self.line_break(2),
                b'#' => self.comment(),
                b'"' => self.string(),
                b'r' if self.peek(1) == b'"' => self.string(),
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => self.word(),
                b'0'..=b'9' => self.number(),
                b'.' if self.peek(1) == b'/' || self.rest().starts_with("../") => self.path(),
                b'}' => self.close_brace(),
                _ => self.punctuation(byte),
            }
        }
        self.abandon_strings(0);
        self.push(TokenKind::End, self.position);
    }

    /// The byte so far ahead, or 0 past the end.
    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.position + ahead).copied().unwrap_or(0)
    }

    fn rest(&self) -> &str {
        &self.text[self.position..]
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let mut position = self.position;
        while self.text.as_bytes().get(position).is_some_and(|&byte| wanted(byte)) {
            position += 1;
        }
        self.position = position;
    }

    /// Adds the token that lies between `start` and the position.
    #[inline(always)]
    fn push(&mut self, kind: TokenKind, start: usize) {
        if kind.resumes_line() {
            self.found.lexemes.pop_if(|last| last.kind == TokenKind::LineBreak);
        }
        self.found.lexemes.push(Lexeme::new(kind, start, self.position));
    }

    fn error(&self, code: Code, range: Range<usize>, message: impl Into<String>) -> Diagnostic {
        code.at(Span::new(self.file, range), message)
    }

    fn report(&mut self, error: Diagnostic) {
        self.found.errors.push(error);
    }

    fn line_break(&mut self, length: usize) {
        self.abandon_one_line_strings();
        let start = self.position;
        self.position += length;
        let previous = self.found.lexemes.last().map_or(TokenKind::LineBreak, |last| last.kind);
        let is_enclosed = matches!(self.brackets.last(), Some(Bracket::Round | Bracket::Interpolation));
        if !is_enclosed && previous != TokenKind::LineBreak && !previous.continues_line() {
            self.push(TokenKind::LineBreak, start);
        }
    }

    fn comment(&mut self) {
        let start = self.position;
        loop {
            let rest = &self.text.as_bytes()[self.position..];
            self.position += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            if self.peek(0) != b'\r' || self.peek(1) == b'\n' {
                break;
            }
            self.stray_character();
        }
        if self.strings.is_empty() {
            self.found.comments.push(Span::new(self.file, start..self.position));
        }
    }

    fn punctuation(&mut self, first: u8) {
        use TokenKind::*;
        let start = self.position;
        let (kind, length) = match (first, self.peek(1)) {
            (b'{', _) => (self.open(Bracket::Curly, OpenBrace), 1),
            (b'[', _) => (self.open(Bracket::Square, OpenBracket), 1),
            (b'(', _) => (self.open(Bracket::Round, OpenParenthesis), 1),
            (b']', _) => (self.close(Bracket::Square, CloseBracket), 1),
            (b')', _) => (self.close(Bracket::Round, CloseParenthesis), 1),
            (b',', _) => (Comma, 1),
            (b':', _) => (Colon, 1),
            (b'=', b'=') => (Equal, 2),
            (b'=', b'>') => (FatArrow, 2),
            (b'=', _) => (Assign, 1),
            (b'.', b'.') if self.peek(2) == b'=' => (InclusiveRange, 3),
            (b'.', b'.') => (Range, 2),
            (b'.', _) => (Dot, 1),
            (b'?', b'.') => (OptionalDot, 2),
            (b'?', b'?') => (Coalesce, 2),
            (b'?', b':') => (OptionalColon, 2),
            (b'-', b'>') => (Arrow, 2),
            (b'-', _) => (Minus, 1),
            (b'+', b'+') => (Concatenate, 2),
            (b'+', _) => (Plus, 1),
            (b'*', _) => (Star, 1),
            (b'/', _) => (Slash, 1),
            (b'%', _) => (Percent, 1),
            (b'|', b'|') => (Or, 2),
            (b'|', _) => (Bar, 1),
            (b'&', b'&') => (And, 2),
            (b'!', b'=') => (NotEqual, 2),
            (b'!', _) => (Not, 1),
            (b'<', b'=') => (LessOrEqual, 2),
            (b'<', _) => (Less, 1),
            (b'>', b'=') => (GreaterOrEqual, 2),
            (b'>', _) => (Greater, 1),
            _ => {
                self.stray_character();
                (Invalid, 0)
            }
        };
        self.position += length;
        self.push(kind, start);
    }

    fn open(&mut self, bracket: Bracket, kind: TokenKind) -> TokenKind {
        self.open_braces += usize::from(matches!(bracket, Bracket::Curly | Bracket::Interpolation));
        self.brackets.push(bracket);
        kind
    }

    fn close(&mut self, bracket: Bracket, kind: TokenKind) -> TokenKind {
        self.brackets.pop_if(|innermost| *innermost == bracket);
        kind
    }

    /// A `}` also closes the round and square brackets that were left open inside its braces.
    fn close_brace(&mut self) {
        let start = self.position;
        self.position += 1;
        while self.open_braces > 0 {
            match self.brackets.pop() {
                Some(Bracket::Round | Bracket::Square) => continue,
                Some(Bracket::Interpolation) => {
                    self.open_braces -= 1;
                    return self.resume_string(start);
                }
                Some(Bracket::Curly) | None => self.open_braces -= 1,
            }
            break;
        }
        self.push(TokenKind::CloseBrace, start);
    }

    /// Reports the next character, and skips it.
    #[cold]
    fn stray_character(&mut self) {
        let Some(character) = self.rest().chars().next() else { return };
        let range = self.position..self.position + character.len_utf8();
        self.position = range.end;
        let code_point = format!("U+{:04X}", u32::from(character));
        let error = match character {
            '\u{feff}' => self.error(Code::StrayByteOrderMark, range, "a byte order mark may only start a file"),
            '\r' => self
                .error(Code::LoneCarriageReturn, range, "a carriage return has no line feed after it")
                .with_help(LONE_CR_HELP),
            '@' => self
                .error(Code::StrayAt, range, "`@` is allowed only inside a symbol word")
                .with_help("write a symbol with no blanks, as in `python@3.12`"),
            ';' => self
                .error(Code::StrayCharacter, range, "unexpected `;`")
                .with_help("end an item with a line break or a comma"),
            '\'' => {
                self.error(Code::StrayCharacter, range, "unexpected `'`").with_help("write a string in double quotes")
            }
            _ if character.is_whitespace() => self
                .error(Code::StrangeBlank, range, format!("{code_point} is not a blank"))
                .with_help("use a space or a tab"),
            _ if character.is_ascii_graphic() || character.is_alphanumeric() => {
                self.error(Code::StrayCharacter, range, format!("unexpected `{character}`"))
            }
            _ => self.error(Code::StrayCharacter, range, format!("unexpected character {code_point}")),
        };
        self.report(error);
    }
}
