//! Interpolation, and the builtins on strings.

use std::collections::hash_map::Entry;
use std::fmt::Write;

use ecow::EcoString;
use staunch_core::Span;
use staunch_core::arena::Id;

use super::{Machine, Meter, Run};
use crate::builtin::Builtin;
use crate::code::Code;
use crate::pattern::{Cache, Regex};
use crate::program::{Expr, Mention, Op};
use crate::value::{Items, Value};

/// A string of this many bytes is better extended than copied.
const LONG: usize = 1 << 10;

impl<'p> Machine<'p> {
    /// A long string that stands first and is not used again grows in place, as it does with `++`.
    pub(super) fn interpolate(&mut self, pieces: &'p [Expr], span: Span) -> Run {
        let (start, mut head) = (self.scratch.len(), None);
        for (index, piece) in pieces.iter().enumerate() {
            let is_movable = index == 0 && matches!(piece.op, Op::Take(_) | Op::TakeField(..));
            match piece.constant() {
                Some(value) => self.write(value, start, span)?,
                None => match self.eval(piece)? {
                    Value::Str(text) if is_movable && text.len() >= LONG => head = Some(text),
                    value => self.write(&value, start, span)?,
                },
            }
        }
        let text = EcoString::from(&self.scratch[start..]);
        self.scratch.truncate(start);
        match head {
            Some(head) => self.append_text(head, &text, span),
            None => Ok(Value::Str(text)),
        }
    }

    /// Adds the text of `value` to the string that begins at `start`.
    #[inline]
    fn write(&mut self, value: &Value, start: usize, span: Span) -> Run<()> {
        let (mut digits, mut real) = (itoa::Buffer::new(), EcoString::new());
        let text = match *value {
            Value::Int(int) => digits.format(int),
            Value::Bool(truth) => ["false", "true"][usize::from(truth)],
            Value::Float(float) => write!(real, "{float:?}").map_or("", |()| &real),
            _ => self.program.key_text(value),
        };
        self.meter.fuel -= 1;
        self.meter.grow_string(text.len(), self.scratch.len() - start + text.len(), span)?;
        self.scratch.push_str(text);
        Ok(())
    }

    pub(super) fn append_text(&mut self, mut text: EcoString, more: &str, span: Span) -> Run {
        self.meter.grow_string(more.len(), text.len() + more.len(), span)?;
        // A string that is shared moves, since its other holder keeps the old place.
        if text.as_ptr() != text.make_mut().as_ptr() {
            self.meter.allocate(text.len(), span)?;
        }
        text.push_str(more);
        Ok(Value::Str(text))
    }

    pub(super) fn label(&mut self, mention: Id<Mention>, text: Value, span: Span) -> Run {
        self.meter.read(text.bytes(), span)?;
        let Value::Str(text) = text else { unreachable!("the checker let a label through that is no string") };
        Ok(Value::Label(mention, self.program.types.label(self.program.code.mentions[mention].ty, text, span)?))
    }

    /// Charges for `length` bytes, and then joins `pieces`, which have that many.
    fn joined<'t>(&mut self, length: usize, pieces: impl Iterator<Item = &'t str>, span: Span) -> Run {
        self.meter.string(length, span)?;
        let start = self.scratch.len();
        self.scratch.extend(pieces);
        let text = self.scratch[start..].into();
        self.scratch.truncate(start);
        Ok(Value::Str(text))
    }

    /// The list of some pieces of `text`.
    fn pieces<'t>(&mut self, text: &str, pieces: impl Iterator<Item = &'t str>, span: Span) -> Run {
        self.meter.allocate(text.len(), span)?;
        let mut items = Items::with_capacity(8);
        for piece in pieces {
            self.meter.grow_collection(1, items.len() + 1, span)?;
            items.push(Value::Str(piece.into()));
        }
        Ok(Value::List(1, items))
    }

    pub(super) fn join(&mut self, items: &[Value], separator: &str, span: Span) -> Run {
        self.meter.spend(items.len(), span)?;
        let length =
            items.iter().map(|item| item.bytes() + separator.len()).sum::<usize>().saturating_sub(separator.len());
        self.joined(length, items.iter().flat_map(|item| [separator, item.text()]).skip(1), span)
    }

    /// A builtin whose first argument is the string `subject`.
    pub(super) fn on_string(
        &mut self,
        builtin: Builtin,
        [subject, second, third]: &[Value; 3],
        written: &[Expr],
        span: Span,
    ) -> Run {
        let text = subject.text();
        // These look at all of it.
        if !matches!(builtin, Builtin::StartsWith | Builtin::EndsWith) {
            self.meter.read(text.len(), span)?;
        }
        self.meter.read(second.bytes(), span)?;
        let refuse = |need: &str| Code::Refinement.fail(written[1].span, format!("`{}` needs {need}", builtin.name()));
        match builtin {
            Builtin::Fail => Code::Failed.fail(span, text),
            Builtin::ParseInt => {
                Ok(text.parse().ok().filter(|_| !text.starts_with('+')).map_or(Value::None, Value::Int))
            }
            Builtin::Contains => Ok(Value::Bool(text.contains(second.text()))),
            Builtin::StartsWith => Ok(Value::Bool(text.starts_with(second.text()))),
            Builtin::EndsWith => Ok(Value::Bool(text.ends_with(second.text()))),
            Builtin::Matches => self.matches_computed(second, text, written[1].span, span).map(Value::Bool),
            Builtin::Trim => {
                self.meter.string(text.trim_ascii().len(), span).map(|()| Value::Str(text.trim_ascii().into()))
            }
            Builtin::Lower | Builtin::Upper => {
                self.meter.string(text.len(), span)?;
                let mut changed = EcoString::from(text);
                (if builtin == Builtin::Lower { str::make_ascii_lowercase } else { str::make_ascii_uppercase })(
                    changed.make_mut(),
                );
                Ok(Value::Str(changed))
            }
            Builtin::Lines => self.pieces(text, text.split_terminator('\n'), span),
            Builtin::Split | Builtin::Replace if second.is_empty() => refuse("a text to look for that is not empty"),
            Builtin::Split => self.pieces(text, split(text, second.text()), span),
            Builtin::Replace => {
                let (pieces, new) = (split(text, second.text()), third.text());
                let count = pieces.clone().count() - 1;
                self.meter.spend(count / 4, span)?;
                let length = (text.len() - count * second.bytes()).saturating_add(count.saturating_mul(new.len()));
                self.joined(length, pieces.flat_map(|piece| [new, piece]).skip(1), span)
            }
            _ => {
                const SPACES: &str = "                                                                ";
                let Some(margin) = usize::try_from(second.int()).ok().and_then(|width| SPACES.get(..width)) else {
                    return refuse("a width from 0 to 64");
                };
                let pieces = text.split_inclusive('\n').flat_map(|line| [if line == "\n" { "" } else { margin }, line]);
                let (count, length) = pieces.clone().fold((0, 0), |sums, piece| (sums.0 + 1, sums.1 + piece.len()));
                self.meter.spend(count / 8, span)?;
                self.joined(length, pieces, span)
            }
        }
    }

    pub(super) fn matches(&mut self, id: Id<Regex>, text: &str, span: Span) -> Run<bool> {
        let regex = &self.program.code.regexes[id];
        let cache = self.literal_caches[id.index()].get_or_insert_with(|| regex.cache().into());
        charged_match(&mut self.meter, regex, cache, text, span)
    }

    fn matches_computed(&mut self, pattern: &Value, text: &str, pattern_span: Span, span: Span) -> Run<bool> {
        let Value::Str(pattern) = pattern else { unreachable!("the checker let a pattern through that is no string") };
        let (regex, cache) = match self.computed_patterns.entry(pattern.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                self.meter.spend(pattern.len(), span)?;
                let regex = self
                    .patterns
                    .compile(pattern)
                    .or_else(|reason| Code::BadComputedPattern.fail(pattern_span, format!("bad pattern: {reason}")))?;
                let bytes = std::mem::take(&mut self.patterns.bytes);
                self.meter.allocate(bytes, span)?;
                self.meter.spend(bytes / 16, span)?;
                let cache = regex.cache();
                place.insert((regex, cache))
            }
        };
        charged_match(&mut self.meter, regex, cache, text, span)
    }
}

fn charged_match(meter: &mut Meter, regex: &Regex, cache: &mut Cache, text: &str, span: Span) -> Run<bool> {
    meter.read(text.len(), span)?;
    regex.matches(text, cache, |work| meter.allocate(work.bytes, span).and_then(|()| meter.spend(work.steps, span)))
}

/// The pieces of `text` between the places where `separator` stands. It is not empty.
fn split<'t>(text: &'t str, separator: &'t str) -> impl Iterator<Item = &'t str> + Clone {
    let (mut by_byte, mut by_text) = match separator.as_bytes() {
        &[byte] => (Some(text.split(char::from(byte))), None),
        _ => (None, Some(text.split(separator))),
    };
    std::iter::from_fn(move || by_byte.as_mut().map_or_else(|| by_text.as_mut()?.next(), Iterator::next))
}
