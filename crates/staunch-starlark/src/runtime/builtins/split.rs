//! The methods that cut a string.

use foldhash::HashSet;

use super::string::{part, this};
use crate::runtime::buffer::Buffer;
use crate::runtime::value::text;
use crate::{Arguments, NoneOr, Result, StringBytes, Value, fail, meter};

/// How many times to do something; a negative number means without limit.
#[inline]
pub(super) fn at_most(limit: Option<i64>) -> usize {
    limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX)
}

/// Cuts off the longest prefix whose characters satisfy `is_in_run`, or with `AT_END` the longest suffix. Returns that
/// run and the rest.
#[inline(always)]
fn cut_run<const AT_END: bool>(bytes: &[u8], is_in_run: impl Fn(char) -> bool) -> Result<(&[u8], &[u8])> {
    let is_ascii_in_run = |byte: &&u8| byte.is_ascii() && is_in_run(char::from(**byte));
    let mut run = match AT_END {
        true => bytes.iter().rev().take_while(is_ascii_in_run).count(),
        false => bytes.iter().take_while(is_ascii_in_run).count(),
    };
    let next = |run| {
        if AT_END { text::last_character(&bytes[..bytes.len() - run]) } else { text::first_character(&bytes[run..]) }
    };
    if !bytes.get(if AT_END { bytes.len().wrapping_sub(run + 1) } else { run }).is_none_or(u8::is_ascii) {
        while let Some((_, length)) = next(run).filter(|&(character, _)| is_in_run(character)) {
            run += length;
        }
    }
    meter::charge(run / 4)?;
    let (left, right) = bytes.split_at(if AT_END { bytes.len() - run } else { run });
    Ok(if AT_END { (right, left) } else { (left, right) })
}

/// Cuts at the first `separator`, or with `FROM_END` at the last. Returns the piece at that end, and the rest.
#[inline(always)]
fn cut_at<'a, const FROM_END: bool>(bytes: &'a [u8], separator: &[u8]) -> Result<Option<(&'a [u8], &'a [u8])>> {
    let found = if FROM_END { text::rfind(bytes, separator) } else { text::find(bytes, separator) }?;
    let sides = found.map(|offset| (&bytes[..offset], &bytes[offset + separator.len()..]));
    Ok(sides.map(|(left, right)| if FROM_END { (right, left) } else { (left, right) }))
}

pub(super) fn strip<const LEFT: bool, const RIGHT: bool>(arguments: &Arguments<'_>) -> Result<Value> {
    fn strip<const LEFT: bool, const RIGHT: bool>(
        arguments: &Arguments<'_>,
        is_cut: impl Fn(char) -> bool,
    ) -> Result<Value> {
        let rest = if LEFT { cut_run::<false>(this(arguments), &is_cut)?.1 } else { this(arguments) };
        part(arguments, if RIGHT { cut_run::<true>(rest, is_cut)?.1 } else { rest })
    }
    match arguments.positional()? {
        (None | Some(NoneOr(None | Some(StringBytes([])))),) => strip::<LEFT, RIGHT>(arguments, char::is_whitespace),
        (Some(NoneOr(Some(StringBytes(cutset)))),) if cutset.len() <= 32 && cutset.is_ascii() => {
            let members = cutset.iter().fold(0u128, |members, byte| members | 1 << byte);
            strip::<LEFT, RIGHT>(arguments, |character| character.is_ascii() && members >> character as u8 & 1 == 1)
        }
        (Some(NoneOr(Some(StringBytes(cutset)))),) if cutset.len() <= 32 => {
            strip::<LEFT, RIGHT>(arguments, |character| text::characters(cutset).any(|other| other == character))
        }
        (Some(NoneOr(Some(StringBytes(cutset)))),) => {
            meter::charge(cutset.len())?;
            let mut set = HashSet::default();
            set.extend(text::characters(cutset));
            strip::<LEFT, RIGHT>(arguments, |character| set.contains(&character))
        }
    }
}

pub(super) fn partition<const FROM_END: bool>(arguments: &Arguments<'_>) -> Result<Value> {
    let (StringBytes(separator @ [_, ..]),) = arguments.positional()? else { fail!("empty separator") };
    let mut parts = match cut_at::<FROM_END>(this(arguments), separator)? {
        Some((near, far)) => [Value::text(near)?, arguments.values[0].clone(), Value::text(far)?],
        None => [arguments.receiver.clone(), Value::EMPTY_STRING, Value::EMPTY_STRING],
    };
    if FROM_END {
        parts.reverse();
    }
    Ok(Value::small_tuple(parts))
}

pub(super) fn split<const FROM_END: bool>(arguments: &Arguments<'_>) -> Result<Value> {
    let (separator, limit): (Option<NoneOr<_>>, _) = arguments.named(["sep", "maxsplit"])?;
    let mut rest = this(arguments);
    let limit = at_most(limit);
    let mut pieces = Buffer::with_capacity(4)?;
    match separator.and_then(|separator| separator.0) {
        Some(StringBytes([])) => fail!("empty separator"),
        Some(StringBytes(separator)) => loop {
            meter::charge(1)?;
            let cut = if pieces.len() < limit { cut_at::<FROM_END>(rest, separator)? } else { None };
            pieces.push(Value::text(cut.map_or(rest, |(piece, _)| piece))?)?;
            let Some((_, after)) = cut else { break };
            rest = after;
        },
        None => {
            while let (_, start @ [_, ..]) = cut_run::<FROM_END>(rest, char::is_whitespace)? {
                let is_last = pieces.len() == limit;
                let (piece, after) = cut_run::<FROM_END>(start, |character| is_last || !character.is_whitespace())?;
                meter::charge(1)?;
                pieces.push(Value::text(piece)?)?;
                rest = after;
            }
        }
    }
    if FROM_END {
        pieces.reverse();
    }
    Ok(pieces.into())
}

pub(super) fn lines(arguments: &Arguments<'_>) -> Result<Value> {
    let (keeps_ends,): (Option<bool>,) = arguments.named(["keepends"])?;
    let mut rest = this(arguments);
    let mut lines = Buffer::new();
    while !rest.is_empty() {
        meter::charge(1)?;
        let end = text::find(rest, b"\n")?;
        let next = end.map_or(rest.len(), |end| end + 1);
        lines.push(Value::text(&rest[..end.filter(|_| keeps_ends != Some(true)).unwrap_or(next)])?)?;
        rest = &rest[next..];
    }
    Ok(lines.into())
}
