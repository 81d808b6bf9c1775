//! From JSON text to values.

use std::fmt::Display;

use crate::runtime::buffer::Buffer;
use crate::runtime::value::{Table, int, text};
use crate::{Failure, Result, Value, meter};

/// The value of a text of RFC 8259. Of two members with one key, the last gives the value.
pub(super) fn decode(text: &[u8]) -> Result<Value> {
    meter::charge_bytes(text.len())?;
    let mut decoder = Decoder { text, offset: 0, pending: Buffer::new() };
    let value = decoder.value()?;
    match decoder.skip_blanks() {
        Some(_) => Err(decoder.unexpected(|got| format!("unexpected character {got} after value"))),
        None => Ok(value),
    }
}

/// The length, with its quotes, of the string that `text` starts with.
pub(super) fn string_length(text: &[u8]) -> Option<usize> {
    let mut end = 1;
    loop {
        end += memchr::memchr2(b'"', b'\\', text.get(end..)?)?;
        if text[end] == b'"' {
            return Some(end + 1);
        }
        end += 2;
    }
}

struct Decoder<'a> {
    text: &'a [u8],
    offset: usize,
    /// A stack of the elements read so far of all open arrays and objects. Each container is allocated when it closes,
    /// at its exact size.
    pending: Buffer<Value>,
}

impl Decoder<'_> {
    #[cold]
    fn wrong(&self, problem: impl Display) -> Failure {
        Failure::new(format_args!("at offset {}, {problem}", self.offset))
    }

    #[cold]
    fn unexpected(&self, problem: impl FnOnce(&str) -> String) -> Failure {
        let (got, _) = text::first_character(&self.text[self.offset..]).unwrap_or_default();
        self.wrong(problem(&if got == '"' { "'\"'".into() } else { format!("{got:?}") }))
    }

    /// The next byte that is not blank.
    #[inline]
    fn skip_blanks(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.offset)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.offset += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn peek(&mut self) -> Result<u8> {
        self.skip_blanks().ok_or_else(|| self.wrong("unexpected end of file"))
    }

    fn value(&mut self) -> Result<Value> {
        meter::charge(1)?;
        let (length, value) = match (self.peek()?, &self.text[self.offset..]) {
            (b'"', _) => return self.string(),
            (b'[', _) => return meter::nested("json.decode", || self.array()),
            (b'{', _) => return meter::nested("json.decode", || self.object()),
            (b'-' | b'0'..=b'9', _) => return self.number(),
            (_, [b'n', b'u', b'l', b'l', ..]) => (4, Value::NONE),
            (_, [b't', b'r', b'u', b'e', ..]) => (4, Value::TRUE),
            (_, [b'f', b'a', b'l', b's', b'e', ..]) => (5, Value::FALSE),
            _ => return Err(self.unexpected(|got| format!("unexpected character {got}"))),
        };
        self.offset += length;
        Ok(value)
    }

    /// Reads elements up to `closer`, and gives where they start among the pending ones.
    #[inline]
    fn elements(&mut self, closer: u8, what: &str, element: impl Fn(&mut Self) -> Result<()>) -> Result<usize> {
        let first = self.pending.len();
        self.offset += 1;
        if self.peek()? != closer {
            element(self)?;
            while self.peek()? == b',' {
                self.offset += 1;
                element(self)?;
            }
        }
        if self.peek()? != closer {
            return Err(self.unexpected(|got| format!("in {what}, got {got}, want ',' or '{}'", char::from(closer))));
        }
        self.offset += 1;
        Ok(first)
    }

    #[inline]
    fn push_value(&mut self) -> Result<()> {
        self.value().and_then(|value| self.pending.push(value))
    }

    fn array(&mut self) -> Result<Value> {
        let first = self.elements(b']', "array", Self::push_value)?;
        Buffer::from_exact(self.pending.drain(first)).map(Value::from)
    }

    fn object(&mut self) -> Result<Value> {
        let first = self.elements(b'}', "object", |this| {
            if this.peek()? != b'"' {
                return Err(
                    this.unexpected(|got| format!("unexpected character {got}, want a string for an object key"))
                );
            }
            this.push_value()?;
            if this.peek()? != b':' {
                return Err(this.unexpected(|got| format!("after object key, got {got}, want ':'")));
            }
            this.offset += 1;
            this.push_value()
        })?;
        let mut table = Table::with_capacity((self.pending.len() - first) / 2)?;
        for [key, value] in self.pending[first..].as_chunks_mut().0 {
            table.insert(key, value.take())?;
        }
        self.pending.truncate(first);
        Ok(table.into_dict())
    }

    fn number(&mut self) -> Result<Value> {
        let rest = &self.text[self.offset..];
        let token = &rest
            [..rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E')).count()];
        let unsigned = token.strip_prefix(b"-").unwrap_or(token);
        let whole = unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let number = match unsigned.split_at(whole) {
            ([] | [b'0', _, ..], _) | (_, [b'.'] | [b'.', b'e' | b'E', ..]) => None,
            (digits, []) => int::parse(digits, 10, unsigned.len() < token.len())?,
            _ => meter::charge(token.len() / 4)
                .map(|()| text::lossy(token).parse().ok().filter(|it: &f64| it.is_finite()))?
                .map(Value::from),
        };
        let number = number.ok_or_else(|| self.wrong(format_args!("invalid number: {}", text::lossy(token))))?;
        self.offset += token.len();
        Ok(number)
    }

    fn string(&mut self) -> Result<Value> {
        let rest = &self.text[self.offset + 1..];
        let plain = text::plain_prefix(rest);
        if rest.get(plain) == Some(&b'"') {
            self.offset += plain + 2;
            return Value::text(&rest[..plain]);
        }
        let length = string_length(&self.text[self.offset..]).ok_or_else(|| self.wrong("unclosed string literal"))?;
        let end = self.offset + length - 1;
        let mut content = Buffer::<u8>::with_capacity(length)?;
        self.offset += 1;
        while self.offset < end {
            let plain = &self.text[self.offset..end];
            let plain = &plain[..memchr::memchr(b'\\', plain).unwrap_or(plain.len())];
            if let Some(position) = plain.iter().position(|&byte| byte < b' ') {
                self.offset += position;
                return Err(self.unexpected(|got| format!("invalid character {got} in string literal")));
            }
            content.extend_from_slice(text::lossy(plain).as_bytes())?;
            self.offset += plain.len();
            if self.offset < end {
                meter::charge(1)?;
                content.extend_from_slice(self.escape()?.encode_utf8(&mut [0; 4]).as_bytes())?;
            }
        }
        self.offset += 1;
        Value::text(&content)
    }

    /// Half of a surrogate pair reads as U+FFFD.
    fn escape(&mut self) -> Result<char> {
        let unit = |offset: usize| {
            let digits = self.text[offset..].strip_prefix(b"\\u")?.get(..4)?;
            digits.iter().try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)? as u16))
        };
        if let Some(first) = unit(self.offset) {
            let decoded =
                char::decode_utf16([first].into_iter().chain(unit(self.offset + 6))).next().and_then(Result::ok);
            self.offset += 6 * decoded.map_or(1, char::len_utf16);
            return Ok(decoded.unwrap_or(char::REPLACEMENT_CHARACTER));
        }
        self.offset += 1;
        let index = b"\"\\/bfnrt".iter().position(|&letter| letter == self.text[self.offset]);
        let index =
            index.ok_or_else(|| self.unexpected(|got| format!("invalid character {got} in string escape code")))?;
        self.offset += 1;
        Ok(b"\"\\/\x08\x0c\n\r\t"[index].into())
    }
}
