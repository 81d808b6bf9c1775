//! The values of number and string literals. The lexer reports what is wrong with one; the parser takes the value.

use std::borrow::Cow;

/// The three quotes around a string of several lines.
pub const TRIPLE_QUOTE: &str = r#"""""#;

/// An integer with at most this many decimal digits is always in range.
pub const SAFE_DIGITS: usize = 18;

/// The radix that the prefix of an integer literal names, and what follows the prefix.
pub fn radix(literal: &str) -> (u32, &str) {
    match literal.as_bytes() {
        [b'0', b'x', ..] => (16, &literal[2..]),
        [b'0', b'o', ..] => (8, &literal[2..]),
        [b'0', b'b', ..] => (2, &literal[2..]),
        _ => (10, literal),
    }
}

/// The value of an integer literal, if it is in range.
pub fn integer(literal: &str) -> Option<i64> {
    if literal.len() <= SAFE_DIGITS && literal.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(literal.bytes().fold(0, |value, digit| value * 10 + i64::from(digit - b'0')));
    }
    let (radix, digits) = radix(literal);
    let mut digits = digits.bytes().filter_map(|byte| char::from(byte).to_digit(radix));
    digits.try_fold(0i64, |value, digit| value.checked_mul(radix.into())?.checked_add(digit.into()))
}

/// The value of a float literal, if it is finite.
pub fn float(literal: &str) -> Option<f64> {
    let digits: Cow<str> = if literal.contains('_') { literal.replace('_', "").into() } else { literal.into() };
    digits.parse().ok().filter(|value: &f64| value.is_finite())
}

/// Reads what follows a backslash: the character that it stands for, if it is valid, and the bytes that it takes.
pub fn escape(rest: &str) -> (Option<char>, usize) {
    match rest.chars().next() {
        Some(character @ ('\\' | '"' | '#')) => (Some(character), 1),
        Some('n') => (Some('\n'), 1),
        Some('t') => (Some('\t'), 1),
        Some('r') => (Some('\r'), 1),
        Some('0') => (Some('\0'), 1),
        Some('u') if rest.starts_with("u{") => {
            let end = 2 + rest.bytes().skip(2).take_while(u8::is_ascii_hexdigit).count();
            let is_closed = rest[end..].starts_with('}');
            let code = u32::from_str_radix(&rest[2..end], 16).ok().filter(|_| is_closed && end <= 8);
            (code.and_then(char::from_u32), end + usize::from(is_closed))
        }
        Some('\n' | '\r') | None => (None, 0),
        Some(other) => (None, other.len_utf8()),
    }
}

/// Whether it is a space or a tab.
pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// How a string is quoted.
#[derive(Clone, Copy, Debug)]
pub struct Quotes {
    pub is_raw: bool,
    pub is_triple: bool,
}

impl Quotes {
    /// The quotes of the string that `text` starts with.
    pub fn of(text: &str) -> Self {
        let is_raw = text.starts_with('r');
        Self { is_raw, is_triple: text[usize::from(is_raw)..].starts_with(TRIPLE_QUOTE) }
    }

    pub fn closing(self) -> &'static str {
        if self.is_triple { TRIPLE_QUOTE } else { "\"" }
    }

    pub fn opening_length(self) -> usize {
        usize::from(self.is_raw) + self.closing().len()
    }
}

/// Decodes the tokens of one string literal: resolves escapes and removes margins. For a string with errors the result
/// is arbitrary.
pub struct Decoder {
    quotes: Quotes,
    margin: usize,
}

impl Decoder {
    /// For the string whose whole source is `literal`.
    pub fn new(literal: &str) -> Self {
        let quotes = Quotes::of(literal);
        let content = literal.strip_suffix(TRIPLE_QUOTE).filter(|_| quotes.is_triple).unwrap_or_default();
        Self { quotes, margin: content.bytes().rev().take_while(|&byte| is_blank(byte)).count() }
    }

    /// The text of a string with no interpolation.
    #[inline]
    pub fn whole(literal: &str) -> Cow<'_, str> {
        // Most strings have plain quotes and no escapes.
        if let [b'"', content @ .., b'"'] = literal.as_bytes()
            && content.iter().all(|&byte| byte != b'"' && byte != b'\\')
        {
            return literal[1..literal.len() - 1].into();
        }
        Self::new(literal).piece(literal, true, true)
    }

    /// The text of a token, which starts with the opening quotes or `}`, and ends with the closing ones or `#{`.
    pub fn piece<'t>(&self, token: &'t str, is_first: bool, is_last: bool) -> Cow<'t, str> {
        let content = &token[if is_first { self.quotes.opening_length() } else { 1 }..];
        let content = content.strip_suffix(if is_last { self.quotes.closing() } else { "#{" }).unwrap_or(content);
        if self.quotes.is_triple {
            self.without_margins(content, is_first).into()
        } else if self.quotes.is_raw || !content.contains('\\') {
            content.into()
        } else {
            unescaped(content).into()
        }
    }

    fn without_margins(&self, content: &str, is_first: bool) -> String {
        let mut text = String::with_capacity(content.len());
        // The first line is the rest of one that started in an earlier token, or of the line of the opening quotes.
        for (index, line) in content.split_inclusive('\n').enumerate().skip(usize::from(is_first)) {
            let ended = line.strip_suffix('\n').map(|line| line.strip_suffix('\r').unwrap_or(line));
            text += match ended {
                _ if index == 0 => ended.unwrap_or(line),
                Some(line) if line.bytes().all(is_blank) => "",
                _ => ended.unwrap_or(line).get(self.margin..).unwrap_or_default(),
            };
            text.extend(ended.map(|_| '\n'));
        }
        if self.quotes.is_raw || !text.contains('\\') { text } else { text.replace("\\#{", "#{") }
    }
}

fn unescaped(mut content: &str) -> String {
    let mut text = String::with_capacity(content.len());
    while let Some((before, after)) = content.split_once('\\') {
        let (character, length) = escape(after);
        text += before;
        text.extend(character);
        content = &after[length..];
    }
    text + content
}
