//! Strings. They are bytes, and each byte that is not part of a UTF-8 character reads as U+FFFD.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::Str;
use crate::runtime::buffer::check_length;
use crate::runtime::heap::Handle;
use crate::{Result, Value, meter};

/// Up to this many bytes, trying eight at a time finds one before a vectorised search is set up.
const SHORT_HAYSTACK: usize = 64;

/// Below this many bytes, trying each place of its first byte finds a longer needle sooner than a search that must be set up.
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
    #[inline(always)]
    pub(crate) fn text(bytes: &[u8]) -> Result<Self> {
        #[inline(never)]
        fn long(bytes: &[u8]) -> Result<Value> {
            afford_length(bytes.len())?;
            Ok(Handle::with_bytes(Str, [bytes]).into())
        }
        Self::short_string(bytes).map_or_else(|| long(bytes), Ok)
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

    #[inline(never)]
    pub(crate) fn concatenated(left: &[u8], right: &[u8]) -> Result<Self> {
        match left.len() + right.len() {
            length @ ..=Self::LONGEST_SHORT_STRING => Self::filled_text(length, |short| {
                short.iter_mut().zip(left.iter().chain(right)).for_each(|(place, &byte)| *place = byte);
            }),
            length => {
                afford_length(length)?;
                Ok(Handle::with_bytes(Str, [left, right]).into())
            }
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
#[inline(always)]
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
    const ONES: u64 = u64::MAX / 0xff;
    // The XOR makes each match a zero byte. The rest sets the high bit of the first zero byte, and of none before it.
    let in_word = |bytes: &[u8; 8], offset: usize| {
        let word = u64::from_le_bytes(*bytes) ^ (ONES * u64::from(byte));
        let zeros = word.wrapping_sub(ONES) & !word & ONES << 7;
        (zeros != 0).then(|| offset + zeros.trailing_zeros() as usize / 8)
    };
    let Some(last) = haystack.last_chunk() else { return haystack.iter().position(|&other| other == byte) };
    let mut offset = 0;
    while let Some(bytes) = haystack.get(offset..).and_then(<[u8]>::first_chunk) {
        if let found @ Some(_) = in_word(bytes, offset) {
            return found;
        }
        offset += 8;
        if offset == SHORT_HAYSTACK / 4 && haystack.len() > SHORT_HAYSTACK {
            return memchr::memchr(byte, &haystack[offset..]).map(|further| offset + further);
        }
    }
    in_word(last, haystack.len() - 8)
}

/// `left == right`, with no call of `memcmp` for a few bytes.
#[inline(always)]
pub(crate) fn are_equal(left: &[u8], right: &[u8]) -> bool {
    match left.len() {
        length if length != right.len() => false,
        ..8 => left.iter().zip(right).all(|(one, other)| one == other),
        8..=16 => left.first_chunk::<8>() == right.first_chunk() && left.last_chunk::<8>() == right.last_chunk(),
        _ => left == right,
    }
}

#[inline(always)]
pub(crate) fn starts_with(text: &[u8], prefix: &[u8]) -> bool {
    text.get(..prefix.len()).is_some_and(|start| are_equal(start, prefix))
}

#[inline(always)]
pub(crate) fn ends_with(text: &[u8], suffix: &[u8]) -> bool {
    text.len().checked_sub(suffix.len()).is_some_and(|start| are_equal(&text[start..], suffix))
}

/// Finds a needle of two bytes or more. Looking for its first byte usually leads straight to a match. If it does not,
/// this falls back on `memmem`, which costs more to set up but is linear at worst.
#[inline(never)]
fn find_several(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    let mut start = 0;
    for _ in 0..if haystack.len() < SHORT_TEXT { SHORT_TEXT } else { FALSE_STARTS } {
        start += find_byte(&haystack[start..], needle[0])?;
        if starts_with(&haystack[start..], needle) {
            return Some(start);
        }
        start += 1;
    }
    memchr::memmem::find(&haystack[start..], needle).map(|offset| start + offset)
}

/// Where `needle` last occurs.
pub(crate) fn rfind(haystack: &[u8], needle: &[u8]) -> Result<Option<usize>> {
    let found = match *needle {
        [byte] if let Some(back) = haystack.iter().rev().take(8).position(|&other| other == byte) => {
            Some(haystack.len() - 1 - back)
        }
        [byte] => memchr::memrchr(byte, haystack),
        _ if needle.len() > haystack.len() => return Ok(None),
        _ => memchr::memmem::rfind(haystack, needle),
    };
    meter::charge_bytes(haystack.len() - found.unwrap_or(0)).and(Ok(found))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_needle_is_found_at_every_place_of_every_length() {
        for length in 0..2 * SHORT_HAYSTACK {
            for place in 0..length {
                let mut haystack = vec![b'a' ^ 1; length];
                assert_eq!((find(&haystack, b"a").unwrap(), rfind(&haystack, b"a").unwrap()), (None, None));
                haystack[place] = b'a';
                assert_eq!([find, rfind].map(|search| search(&haystack, b"a").unwrap()), [Some(place); 2]);
                assert_eq!(find(&haystack, b"`a").unwrap(), place.checked_sub(1));
                assert!(are_equal(&haystack, &haystack.clone()) && !are_equal(&haystack, &vec![b'`'; length]));
            }
        }
    }
}
