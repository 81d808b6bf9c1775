//! The quotes of string and bytes literals.

use std::borrow::Cow;

/// `literal` in double quotes, unless one of its own would then need an escape. Its value is the same.
pub(super) fn with_double_quotes(literal: &str) -> Cow<'_, str> {
    let (prefix, quoted) = literal.split_at(literal.find(['"', '\'']).unwrap_or(0));
    let quotes = match quoted.as_bytes() {
        [b'\'', b'\'', b'\'', ..] => "\"\"\"",
        [b'\'', ..] => "\"",
        _ => return literal.into(),
    };
    let content = &quoted[quotes.len()..quoted.len() - quotes.len()];
    if content.contains(quotes) || content.ends_with('"') {
        return literal.into();
    }
    if prefix.contains('r') {
        return [prefix, quotes, content, quotes].concat().into();
    }
    // A backslash that is itself escaped starts no escape.
    let pieces: Vec<_> = content.split(r"\\").map(|piece| piece.replace(r"\'", "'")).collect();
    [prefix, quotes, &pieces.join(r"\\"), quotes].concat().into()
}
