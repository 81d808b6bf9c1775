//! Names, symbol words, numbers and paths.

use staunch_core::Diagnostic;

use super::{Bracket, Lexer};
use crate::code::Code;
use crate::syntax::{Lexeme, TokenKind, literal};

/// The bytes in the longest identifier.
const MAX_IDENTIFIER: usize = 255;

/// For each byte, whether it is a letter, a digit or `_`.
const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

fn is_version_byte(byte: u8) -> bool {
    is_word_byte(byte) || matches!(byte, b'.' | b'~')
}

impl Lexer<'_> {
    pub(super) fn word(&mut self) {
        let start = self.position;
        self.skip_identifier();
        if self.position - start > MAX_IDENTIFIER {
            let message = format!("an identifier may have at most {MAX_IDENTIFIER} bytes");
            self.report(self.error(Code::NameTooLong, start..self.position, message));
        }
        let kind = match TokenKind::keyword(&self.text.as_bytes()[start..self.position]) {
            Some(keyword) if self.names_a_field(keyword) => TokenKind::KeywordName,
            Some(keyword) => keyword,
            None => self.name_or_symbol(),
        };
        self.push(kind, start);
    }

    /// Whether the `keyword` that has just been read is the name of a field. The lexer must decide this, because a
    /// keyword such as `in` or `else` joins lines, and a name does not.
    fn names_a_field(&self, keyword: TokenKind) -> bool {
        use TokenKind::{Comma, Dot, LineBreak, OpenBrace, OptionalDot};
        let is_word = |lexeme: &Lexeme, word| &self.text[lexeme.span(self.file).range()] == word;
        match &self.found.lexemes[..] {
            [.., Lexeme { kind: Dot | OptionalDot, .. }] => true,
            [] | [.., Lexeme { kind: LineBreak | Comma | OpenBrace, .. }] => self.starts_a_field_item(keyword),
            [.., first, second] => is_word(second, "by") && is_word(first, "listed"),
            [_] => false,
        }
    }

    /// Whether `=`, `.`, `:` or `?:` follows a `keyword` that is the first word of an item.
    fn starts_a_field_item(&self, keyword: TokenKind) -> bool {
        if !matches!(self.brackets.last(), None | Some(Bracket::Curly)) {
            return false;
        }
        match self.rest().trim_start_matches([' ', '\t']).as_bytes() {
            // `==`, `=>`, `..` and a path are other tokens.
            [b'=', b'=' | b'>', ..] | [b'.', b'.' | b'/', ..] => false,
            [b'.', ..] => keyword != TokenKind::SelfValue,
            [b'=' | b':', ..] | [b'?', b':', ..] => true,
            _ => false,
        }
    }

    #[inline(always)]
    fn skip_identifier(&mut self) {
        loop {
            self.skip_while(is_word_byte);
            match self.peek(0) {
                b'-' if is_word_byte(self.peek(1)) => self.position += 2,
                b'.' if self.peek(1).is_ascii_digit() => self.position += 2,
                _ => return,
            }
        }
    }

    /// Takes the suffixes that make an identifier a symbol word.
    fn name_or_symbol(&mut self) -> TokenKind {
        let end_of_name = self.position;
        if self.peek(0) == b'@' && is_version_byte(self.peek(1)) {
            self.position += 1;
            self.skip_while(is_version_byte);
        }
        if self.peek(0) == b':' && self.peek(1).is_ascii_lowercase() {
            self.position += 1;
            self.skip_while(|byte| is_word_byte(byte) && !byte.is_ascii_uppercase());
        }
        if self.position == end_of_name { TokenKind::Name } else { TokenKind::Symbol }
    }

    pub(super) fn path(&mut self) {
        let start = self.position;
        self.skip_while(|byte| is_word_byte(byte) || matches!(byte, b'.' | b'+' | b'@' | b'/' | b'-'));
        self.push(TokenKind::Path, start);
    }

    pub(super) fn number(&mut self) {
        let start = self.position;
        self.skip_while(|byte| byte.is_ascii_digit());
        let digits = &self.text.as_bytes()[start..self.position];
        let has_leading_zero = matches!(digits, [b'0', _, ..]);
        if digits.len() <= literal::SAFE_DIGITS && !has_leading_zero && !is_version_byte(self.peek(0)) {
            return self.push(TokenKind::Int, start);
        }
        self.position = start;
        self.any_number();
    }

    /// A number that may be more than a few decimal digits.
    #[inline(never)]
    fn any_number(&mut self) {
        let start = self.position;
        let (radix, digits) = literal::radix(self.rest());
        self.position = self.text.len() - digits.len();
        let mut is_well_formed = self.digits(radix);
        let end_of_integer = self.position;
        if radix == 10 {
            is_well_formed &= self.fraction_and_exponent();
        }
        let kind = if self.position == end_of_integer { TokenKind::Int } else { TokenKind::Float };
        if is_word_byte(self.peek(0)) {
            self.skip_identifier();
            is_well_formed = false;
        }
        if !is_well_formed {
            let message = format!("`{}` is not a number", &self.text[start..self.position]);
            let help = "a number has no unit, and `_` stands only between two digits";
            self.report(self.error(Code::MalformedNumber, start..self.position, message).with_help(help));
            return self.push(TokenKind::Invalid, start);
        }
        if let Some(error) = self.wrong_value(kind, start) {
            self.report(error);
        }
        self.push(kind, start);
    }

    /// Takes digits and underscores, and says whether there are digits around each underscore.
    fn digits(&mut self, radix: u32) -> bool {
        let mut is_well_formed = true;
        let mut is_after_digit = false;
        loop {
            let is_digit = char::from(self.peek(0)).is_digit(radix);
            is_well_formed &= is_digit || is_after_digit;
            if !is_digit && self.peek(0) != b'_' {
                return is_well_formed;
            }
            is_after_digit = is_digit;
            self.position += 1;
        }
    }

    fn fraction_and_exponent(&mut self) -> bool {
        let mut is_well_formed = true;
        if self.peek(0) == b'.' && self.peek(1).is_ascii_digit() {
            self.position += 1;
            is_well_formed &= self.digits(10);
        }
        let before_digits = 1 + usize::from(matches!(self.peek(1), b'+' | b'-'));
        if matches!(self.peek(0), b'e' | b'E') && self.peek(before_digits).is_ascii_digit() {
            self.position += before_digits;
            is_well_formed &= self.digits(10);
        }
        is_well_formed
    }

    fn wrong_value(&self, kind: TokenKind, start: usize) -> Option<Diagnostic> {
        let range = start..self.position;
        let text = &self.text[range.clone()];
        match (kind, text.as_bytes()) {
            (TokenKind::Int, [b'0', b'0'..=b'9' | b'_', ..]) => Some(
                self.error(Code::LeadingZero, range, "a decimal integer cannot start with a zero")
                    .with_help("drop the zero, or write `0o` before an octal number"),
            ),
            (TokenKind::Int, _) if literal::integer(text).is_none() => {
                Some(self.error(Code::NumberOutOfRange, range, format!("the largest integer is {}", i64::MAX)))
            }
            (TokenKind::Float, _) if literal::float(text).is_none() => {
                Some(self.error(Code::NumberOutOfRange, range, format!("the largest float is {:e}", f64::MAX)))
            }
            _ => None,
        }
    }
}
