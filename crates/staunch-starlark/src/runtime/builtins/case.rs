//! The methods that know letters. As in starlark-go, one character always maps to one: `ß` has no upper case.

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use super::string::this;
use crate::runtime::buffer::Buffer;
use crate::runtime::value::text;
use crate::{Arguments, Result, Value, meter};

pub(super) fn is_letter(character: char) -> bool {
    character.is_ascii_alphabetic()
        || !character.is_ascii() && character.general_category_group() == GeneralCategoryGroup::Letter
}

pub(super) fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
        || !character.is_ascii() && character.general_category() == GeneralCategory::DecimalNumber
}

#[inline]
pub(super) fn lower(character: char) -> char {
    if character.is_ascii() {
        return character.to_ascii_lowercase();
    }
    character.to_lowercase().next().unwrap_or(character)
}

#[inline]
pub(super) fn upper(character: char) -> char {
    if character.is_ascii() {
        return character.to_ascii_uppercase();
    }
    let mut upper = character.to_uppercase();
    upper.next().filter(|_| upper.len() == 0).unwrap_or(character)
}

/// The form that starts a word. It differs from the upper case for four digraphs, and in Georgian.
fn titled(character: char) -> char {
    match character {
        ..='\x7f' => character.to_ascii_uppercase(),
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        'ა'..='ჿ' => character,
        _ => upper(character),
    }
}

fn is_cased(character: char) -> bool {
    character.is_ascii_alphabetic() || !character.is_ascii() && character.is_letter_cased()
}

/// The characters of the receiver, for a method with no arguments, paid for.
#[inline]
fn characters<'a>(arguments: &Arguments<'a>) -> Result<impl Iterator<Item = char> + Clone + use<'a>> {
    let () = arguments.positional()?;
    let bytes = this(arguments);
    meter::charge(bytes.len() / 2).map(|()| text::characters(bytes))
}

#[inline]
pub(super) fn consists_of(arguments: &Arguments<'_>, class: impl Fn(char) -> bool) -> Result<Value> {
    Ok((characters(arguments)?.all(class) && !this(arguments).is_empty()).into())
}

/// Whether it has a cased character, and `case` changes none.
#[inline]
pub(super) fn is_all(arguments: &Arguments<'_>, mut case: impl FnMut(char) -> char) -> Result<Value> {
    let mut characters = characters(arguments)?;
    Ok((characters.clone().any(is_cased) && characters.all(|character| case(character) == character)).into())
}

pub(super) fn is_title(arguments: &Arguments<'_>) -> Result<Value> {
    is_all(arguments, title_case())
}

/// Gives each character of a text in turn the case that it has in a title.
fn title_case() -> impl FnMut(char) -> char {
    let mut is_in_word = false;
    move |character| {
        if std::mem::replace(&mut is_in_word, is_cased(character)) { lower(character) } else { titled(character) }
    }
}

#[inline]
fn map(arguments: &Arguments<'_>, mut case: impl FnMut(char) -> char) -> Result<Value> {
    let characters = characters(arguments)?;
    let mut mapped = Buffer::with_capacity(this(arguments).len())?;
    for character in characters.map(&mut case) {
        match character {
            ..='\x7f' => mapped.push(character as u8),
            _ => mapped.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }?;
    }
    Value::text(&mapped)
}

#[inline]
pub(super) fn mapped(
    arguments: &Arguments<'_>,
    ascii: impl Fn(&u8) -> u8,
    case: impl Fn(char) -> char,
) -> Result<Value> {
    match (this(arguments), arguments.values) {
        (bytes, []) if bytes.is_ascii() => Value::filled_text(bytes.len(), |mapped| {
            mapped.iter_mut().zip(bytes).for_each(|(to, byte)| *to = ascii(byte))
        }),
        _ => map(arguments, case),
    }
}

pub(super) fn capitalize(arguments: &Arguments<'_>) -> Result<Value> {
    let mut is_first = true;
    map(arguments, |character| if std::mem::take(&mut is_first) { titled(character) } else { lower(character) })
}

pub(super) fn title(arguments: &Arguments<'_>) -> Result<Value> {
    map(arguments, title_case())
}
