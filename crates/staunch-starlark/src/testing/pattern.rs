//! The regular expressions that tests match messages against.

use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::nfa::thompson::{Config, WhichCaptures};

use crate::limits::{MAX_COMPILED_PATTERN, MAX_PATTERN};
use crate::{Failure, Result, fail, meter};

/// The fuel for compiling one byte of a pattern. It is high because a class such as `\pL` is thousands of ranges, and
/// far higher with flags, since `(?i)` folds the case of every character in them.
const STEPS_FOR_A_BYTE: usize = 50;
const STEPS_FOR_A_BYTE_WITH_FLAGS: usize = 20_000;

/// A search may try every state at every byte. It cannot be interrupted, so it may take only this many tries.
const MOST_TRIES: usize = 1 << 30;

pub(super) struct Pattern(PikeVM);

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        if text.len() > MAX_PATTERN {
            fail!("invalid regular expression: it has more than {MAX_PATTERN} bytes");
        }
        meter::charge(text.len() * if text.contains("(?") { STEPS_FOR_A_BYTE_WITH_FLAGS } else { STEPS_FOR_A_BYTE })?;
        let config = Config::new().nfa_size_limit(Some(MAX_COMPILED_PATTERN)).which_captures(WhichCaptures::Implicit);
        let built = PikeVM::builder().thompson(config).build(&with_plain_braces(text));
        meter::charge(built.as_ref().map_or(MAX_COMPILED_PATTERN, |machine| machine.get_nfa().memory_usage()))?;
        built.map(Self).or_else(|error| match std::error::Error::source(&error) {
            Some(cause) => fail!("invalid regular expression: {cause}"),
            None => fail!("invalid regular expression: it compiles to more than {MAX_COMPILED_PATTERN} bytes"),
        })
    }

    /// Whether it matches some part of `message`.
    pub fn is_match(&self, message: &str) -> Result<bool> {
        let tries = self.0.get_nfa().states().len().saturating_mul(message.len());
        if tries > MOST_TRIES {
            fail!("a message of {} bytes is too long for this regular expression", message.len());
        }
        meter::charge(tries / 2)?;
        Ok(self.0.is_match(&mut self.0.create_cache(), message))
    }
}

/// What a pattern is matched against: the messages of a failure and of its cleanup failures, each on a line.
pub(super) fn messages(failure: &Failure) -> String {
    Vec::from_iter([failure].into_iter().chain(failure.cleanup()).map(Failure::message)).join("\n")
}

/// As in Go, a `{` that starts no count stands for itself.
fn with_plain_braces(pattern: &str) -> String {
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let starts_a_count = |rest: &str| {
        let bounds = rest.split_once('}').map(|(count, _)| count.split_once(',').unwrap_or((count, "")));
        bounds.is_some_and(|(least, most)| !least.is_empty() && is_number(least) && is_number(most))
    };
    let mut escaped = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match (character, characters.as_str().as_bytes()) {
            ('\\', [b'p' | b'P' | b'x', b'{', ..]) => {
                escaped.extend(['\\'].into_iter().chain(characters.by_ref().take(2)))
            }
            ('\\', _) => escaped.extend(['\\'].into_iter().chain(characters.next())),
            ('{', _) if !starts_a_count(characters.as_str()) => escaped.push_str(r"\{"),
            _ => escaped.push(character),
        }
    }
    escaped
}
