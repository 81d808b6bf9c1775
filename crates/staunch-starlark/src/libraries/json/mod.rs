//! The `json` module.

mod decode;
mod encode;

use staunch_core::data::Syntax;

use super::formats;
use crate::runtime::buffer::Buffer;
use crate::runtime::builtins::universe::one;
use crate::{Arguments, Builtin, DiagnosticKind, Result, StringBytes, Value, meter};
use decode::decode;
use encode::encode;

pub(super) static FUNCTIONS: [Builtin; 5] = [
    Builtin::new("json.decode", |arguments| {
        let (StringBytes(text), default): (_, Option<Value>) = arguments.named(["", "default"])?;
        // A default stands for text that is wrong, and not for a limit that was reached.
        decode(text).or_else(|failure| default.filter(|_| failure.kind() == Some(DiagnosticKind::Fault)).ok_or(failure))
    }),
    Builtin::new("json.encode", |arguments| Value::text(&encode(one(arguments)?)?)),
    Builtin::new("json.encode_indent", |arguments| indent(&encode(one(&arguments.split().0)?)?, arguments)),
    Builtin::new("json.indent", |arguments| {
        let (StringBytes(text),) = arguments.split().0.positional()?;
        decode(text).map_err(|failure| failure.within("invalid character or structure"))?;
        indent(text, arguments)
    }),
    Builtin::new("json.parse", |arguments| formats::parse(Syntax::Json, arguments)).returning_errors(),
];

/// Lays out valid JSON with one element on a line. Its strings and numbers stay as they are spelled.
fn indent(json: &[u8], arguments: &Arguments<'_>) -> Result<Value> {
    let (prefix, unit): (Option<StringBytes<'_>>, Option<StringBytes<'_>>) =
        arguments.split().1.named(["prefix", "indent"])?;
    let prefix = prefix.map_or(&b""[..], |it| it.0);
    let unit = unit.map_or(&b"\t"[..], |it| it.0);
    let mut out = Buffer::<u8>::with_capacity(json.len() * 2)?;
    let mut rest = json.trim_ascii();
    let mut previous = 0;
    // What starts a line at the present depth.
    let mut margin = Buffer::from_slice(&[b"\n", prefix].concat())?;
    while let Some(&first) = rest.first() {
        meter::charge(1)?;
        let length = match first {
            b'"' => decode::string_length(rest).unwrap_or(rest.len()),
            b'[' | b']' | b'{' | b'}' | b',' | b':' => 1,
            _ => rest.iter().take_while(|byte| !b",]} \t\r\n".contains(byte)).count(),
        };
        let token = &rest[..length];
        let after = rest[length..].trim_ascii_start();
        let pieces: [&[u8]; 2] = match first {
            b'[' | b'{' if !matches!(after, [b']' | b'}', ..]) => {
                margin.extend_from_slice(unit)?;
                [token, &margin]
            }
            b']' | b'}' if !matches!(previous, b'[' | b'{') => {
                margin.truncate(margin.len() - unit.len());
                [&margin, token]
            }
            b',' => [token, &margin],
            b':' => [token, b" "],
            _ => [token, b""],
        };
        pieces.into_iter().try_for_each(|piece| out.extend_from_slice(piece))?;
        previous = first;
        rest = after;
    }
    Value::text(&out)
}
