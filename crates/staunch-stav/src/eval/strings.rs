//! Interpolation, and the builtins on strings.

use std::collections::hash_map::Entry;

use ecow::{EcoString, eco_format};
use memchr::memmem::{self, Finder};
use staunch_core::Span;
use staunch_core::arena::Id;

use super::{Machine, Meter, Run};
use crate::builtin::Builtin;
use crate::code::Code;
use crate::pattern::{Cache, Regex};
use crate::program::{Expr, Mention, Op, Program};
use crate::value::{Items, Value};

/// From this many bytes on, extending a string in place is faster than copying it.
const LONG: usize = 1 << 10;

impl<'p> Machine<'p> {
    /// Evaluates an interpolated string. If the first piece is a long string that is not used again, as in
    /// `"#{so_far},#{x}"`, the rest is appended to it in place.
    #[inline(never)]
    pub(super) fn interpolate(&mut self, pieces: &'p [Expr], span: Span) -> Run {
        if let [first @ Expr { op: Op::Take(slot) | Op::TakeField(slot, _), .. }, rest @ ..] = pieces {
            let local = &self.stack[self.base + *slot as usize];
            let head = if let Op::TakeField(_, field) = first.op { &local.items()[field as usize] } else { local };
            if matches!(head, Value::Str(text) if text.len() >= LONG) {
                let head = self.eval(first)?;
                let rest = self.concatenation(rest, span)?;
                return self.concatenate(head, &rest, span);
            }
        }
        self.concatenation(pieces, span)
    }

    /// The texts of `pieces`, as one new string.
    #[inline(always)]
    fn concatenation(&mut self, pieces: &'p [Expr], span: Span) -> Run {
        let start = self.scratch.len();
        for piece in pieces {
            let Self { program, meter, scratch, stack, base, .. } = self;
            match piece.op {
                Op::Constant(ref value) => write(value, program, scratch, start, meter, span)?,
                Op::Local(slot) | Op::Take(slot) => {
                    meter.fuel -= 1;
                    let local = &mut stack[*base + slot as usize];
                    write(local, program, scratch, start, meter, span)?;
                    // A last use lets go of the string, so that another holder can extend it in place.
                    if matches!((&piece.op, &local), (Op::Take(_), Value::Str(_) | Value::Label(..))) {
                        *local = Value::None;
                    }
                }
                _ => {
                    borrow!(value = self.eval(piece));
                    write(value, self.program, &mut self.scratch, start, &mut self.meter, span)?;
                }
            }
        }
        Ok(self.take_scratch(start))
    }

    /// Removes the end of the scratch buffer, from `start` on, and returns it.
    #[inline(always)]
    fn take_scratch(&mut self, start: usize) -> Value {
        let text = EcoString::from(&self.scratch[start..]);
        self.scratch.truncate(start);
        Value::Str(text)
    }

    pub(super) fn append_text(&mut self, mut text: EcoString, more: &str, span: Span) -> Run {
        self.meter.grow_string(more.len(), text.len() + more.len(), span)?;
        // `make_mut` copies a string that is shared. A new address shows that it did, and the copy is charged for.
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

    /// Concatenates `pieces`, and charges for the result. It stops copying once the result is past a limit, and the
    /// charge then fails.
    fn joined<'t>(&mut self, mut pieces: impl Iterator<Item = [&'t str; 2]>, span: Span) -> Run {
        let start = self.scratch.len();
        let room = self.meter.room_for_string();
        let mut length = 0;
        let mut count = 0;
        _ = pieces.try_for_each(|[first, second]| {
            length += first.len() + second.len();
            count += 1;
            (length as u64 <= room).then(|| {
                self.scratch.push_str(first);
                self.scratch.push_str(second);
            })
        });
        self.meter.string(length, span)?;
        self.meter.spend(count / 4, span)?;
        Ok(self.take_scratch(start))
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
        self.joined(between(items.iter().map(Value::text), separator), span)
    }

    /// A builtin whose first argument is the string `subject`.
    #[inline(never)]
    pub(super) fn on_string(
        &mut self,
        builtin: Builtin,
        [subject, second, third]: [&Value; 3],
        written: &[Expr],
        span: Span,
    ) -> Run {
        let text = subject.text();
        // Every builtin but these two reads the whole text.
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
            Builtin::Lines => self.pieces(text, lines(text).map(|line| line.strip_suffix('\n').unwrap_or(line)), span),
            Builtin::Split | Builtin::Replace if second.is_empty() => refuse("a text to look for that is not empty"),
            Builtin::Split => self.pieces(text, split(text, second.text()), span),
            Builtin::Replace => self.joined(between(split(text, second.text()), third.text()), span),
            _ => {
                const SPACES: &str = "                                                                ";
                let Some(margin) = usize::try_from(second.int()).ok().and_then(|width| SPACES.get(..width)) else {
                    return refuse("a width from 0 to 64");
                };
                self.joined(lines(text).map(|line| [if line == "\n" { "" } else { margin }, line]), span)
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

/// Appends the text of `value` to `scratch`, in which the current string begins at `start`.
fn write(
    value: &Value,
    program: &Program,
    scratch: &mut String,
    start: usize,
    meter: &mut Meter,
    span: Span,
) -> Run<()> {
    let mut digits = itoa::Buffer::new();
    let real;
    let text = match *value {
        Value::Int(int) => digits.format(int),
        Value::Bool(truth) => ["false", "true"][usize::from(truth)],
        Value::Float(float) => {
            real = eco_format!("{float:?}");
            &real
        }
        _ => program.key_text(value),
    };
    meter.fuel -= 1;
    meter.grow_string(text.len(), scratch.len() - start + text.len(), span)?;
    scratch.push_str(text);
    Ok(())
}

fn charged_match(meter: &mut Meter, regex: &Regex, cache: &mut Cache, text: &str, span: Span) -> Run<bool> {
    meter.read(text.len(), span)?;
    regex.matches(text, cache, |work| meter.allocate(work.bytes, span).and_then(|()| meter.spend(work.steps, span)))
}

/// Each of `pieces`, after the separator that stands before it.
fn between<'t>(pieces: impl Iterator<Item = &'t str>, separator: &'t str) -> impl Iterator<Item = [&'t str; 2]> {
    pieces.enumerate().map(move |(index, piece)| [if index > 0 { separator } else { "" }, piece])
}

/// Each line, with its line feed.
fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let line;
        (line, text) = text.split_at(memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |end| end + 1));
        (!line.is_empty()).then_some(line)
    })
}

/// Splits `text` at each `separator`, which must not be empty.
fn split<'t>(text: &'t str, separator: &'t str) -> impl Iterator<Item = &'t str> {
    // Setting a finder up costs more than searching a short text without one.
    let finder = (text.len() >= 64).then(|| Box::new(Finder::new(separator)));
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = match (separator.as_bytes(), &finder) {
            (&[byte], _) => memchr::memchr(byte, text.as_bytes()),
            (_, Some(finder)) => finder.find(text.as_bytes()),
            (bytes, None) => memmem::find(text.as_bytes(), bytes),
        };
        rest = end.map(|end| &text[end + separator.len()..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}
