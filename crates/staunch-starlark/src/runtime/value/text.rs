//! Strings. They are bytes, and each byte that is not part of a UTF-8 character reads as U+FFFD.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::Str;
use crate::runtime::buffer::check_length;
use crate::runtime::heap::Handle;
use crate::{Result, Value, meter};

/// Below this many bytes, a plain loop finds one before a vectorised search is set up.
const SHORT_HAYSTACK: usize = 16;

/// Below this many bytes, trying each position finds a longer needle sooner than a search that must be set up.
const SHORT_TEXT: usize = 64;

/// How often a needle's first byte may be found without a match before the general search takes over.
const FALSE_STARTS: usize = 4;

#[inline(always)]
pub(super) fn afford_length(length: usize) -> Result<()> {
    check_length(length)?;
    meter::afford(length)
}

impl Value {
    /// A string, within the limits.
    #[inline]
    pub(crate) fn text(bytes: &[u8]) -> Result<Self> {
        match Self::short_string(bytes) {
            Some(short) => Ok(short),
            None => afford_length(bytes.len()).map(|()| Handle::with_bytes(Str, [bytes]).into()),
        }
    }

    /// A string of `length` bytes that `fill` writes, with no copy on the way.
    #[inline]
    pub(crate) fn filled_text(length: usize, fill: impl FnOnce(&mut [u8])) -> Result<Self> {
        match [0; Self::LONGEST_SHORT_STRING].get_mut(..length) {
            Some(short) => {
                fill(short);
                Self::text(short)
            }
            None => afford_length(length).map(|()| Handle::filled(Str, length, fill).into()),
        }
    }

    pub(crate) fn concatenated(left: &[u8], right: &[u8]) -> Result<Self> {
        match left.len() + right.len() {
            length @ ..=Self::LONGEST_SHORT_STRING => Self::filled_text(length, |short| {
                short.iter_mut().zip(left.iter().chain(right)).for_each(|(place, &byte)| *place = byte);
            }),
            length => afford_length(length).map(|()| Handle::with_bytes(Str, [left, right]).into()),
        }
    }

    /// The bytes of a string, which need not be UTF-8: `"é"[0]` is not.
    #[inline(always)]
    pub fn as_string_bytes(&self) -> Option<&[u8]> {
        self.as_short_string().or_else(|| self.cast::<Str>().map(Handle::tail))
    }

    /// The text of a string that is UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        str::from_utf8(self.as_string_bytes()?).ok()
    }

    /// The order of two strings.
    #[inline]
    pub(crate) fn order_as_string(&self, other: &Self) -> Ordering {
        if self.is_short_string() && other.is_short_string() {
            // The first byte becomes the highest, and the length, which is in the tag, the lowest.
            let key = |short: &Self| short.word().swap_bytes().rotate_left(8);
            return key(self).cmp(&key(other));
        }
        self.as_string_bytes().cmp(&other.as_string_bytes())
    }

    /// The text of what the compiler or a call has made sure is a string.
    pub(crate) fn name(&self) -> Cow<'_, str> {
        lossy(self.as_string_bytes().unwrap_or_default())
    }
}

impl From<&str> for Value {
    #[inline]
    fn from(text: &str) -> Self {
        Self::short_string(text.as_bytes()).unwrap_or_else(|| Handle::with_bytes(Str, [text.as_bytes()]).into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<char> for Value {
    fn from(character: char) -> Self {
        Self::from(&*character.encode_utf8(&mut [0; 4]))
    }
}

/// The first character, and its length in bytes.
#[inline]
pub(crate) fn first_character(bytes: &[u8]) -> Option<(char, usize)> {
    let length = match *bytes.first()? {
        ascii @ ..0x80 => return Some((ascii.into(), 1)),
        lead => lead.leading_ones() as usize,
    };
    let character = bytes.get(..length).and_then(|bytes| str::from_utf8(bytes).ok()?.chars().next());
    Some(character.map_or((char::REPLACEMENT_CHARACTER, 1), |character| (character, length)))
}

/// The last character, and its length in bytes.
#[inline]
pub(crate) fn last_character(bytes: &[u8]) -> Option<(char, usize)> {
    if let &[.., ascii @ ..0x80] = bytes {
        return Some((ascii.into(), 1));
    }
    let length = bytes.iter().rev().take(4).position(|byte| byte & 0xC0 != 0x80).map_or(1, |index| index + 1);
    let (character, found) = first_character(&bytes[bytes.len().checked_sub(length)?..])?;
    Some(if found == length { (character, length) } else { (char::REPLACEMENT_CHARACTER, 1) })
}

#[inline]
pub(crate) fn characters(mut bytes: &[u8]) -> impl Iterator<Item = char> + Clone {
    std::iter::from_fn(move || {
        let (character, length) = first_character(bytes)?;
        bytes = &bytes[length..];
        Some(character)
    })
}

pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| characters(bytes).collect(), Cow::Borrowed)
}

/// How many bytes at the start are printable ASCII that needs no escape between double quotes.
#[inline]
pub(crate) fn plain_prefix(bytes: &[u8]) -> usize {
    bytes.iter().position(|&byte| !matches!(byte, b' '..=b'~') || matches!(byte, b'"' | b'\\')).unwrap_or(bytes.len())
}

/// Where `needle` first occurs. The search is charged as far as it went.
#[inline]
pub(crate) fn find(haystack: &[u8], needle: &[u8]) -> Result<Option<usize>> {
    let found = match *needle {
        [] => Some(0),
        [byte] => find_byte(haystack, byte),
        _ if needle.len() > haystack.len() => return Ok(None),
        _ => find_several(haystack, needle),
    };
    meter::charge_bytes(found.map_or(haystack.len(), |offset| offset + needle.len())).and(Ok(found))
}

#[inline(always)]
fn find_byte(haystack: &[u8], byte: u8) -> Option<usize> {
    if haystack.len() < SHORT_HAYSTACK {
        haystack.iter().position(|&other| other == byte)
    } else {
        memchr::memchr(byte, haystack)
    }
}

/// Finds a needle of two bytes or more. Looking for its first byte usually leads straight to a match. If it does not,
/// this falls back on `memmem`, which costs more to set up but is linear at worst.
fn find_several(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    if haystack.len() < SHORT_TEXT {
        let first = needle[0];
        let last = needle[needle.len() - 1];
        let mut ends = haystack.iter().zip(&haystack[needle.len() - 1..]).enumerate();
        return ends.find(|&(at, ends)| ends == (&first, &last) && haystack[at..].starts_with(needle)).map(|it| it.0);
    }
    let mut start = 0;
    for _ in 0..FALSE_STARTS {
        start += find_byte(&haystack[start..], needle[0])?;
        if haystack[start..].starts_with(needle) {
            return Some(start);
        }
        start += 1;
    }
    memchr::memmem::find(&haystack[start..], needle).map(|offset| start + offset)
}

/// Where `needle` last occurs.
pub(crate) fn rfind(haystack: &[u8], needle: &[u8]) -> Result<Option<usize>> {
    let found = match *needle {
        [byte] => memchr::memrchr(byte, haystack),
        _ if needle.len() > haystack.len() => return Ok(None),
        _ => memchr::memmem::rfind(haystack, needle),
    };
    meter::charge_bytes(haystack.len() - found.unwrap_or(0)).and(Ok(found))
}
