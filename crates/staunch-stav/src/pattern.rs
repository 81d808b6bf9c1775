//! Regular expressions that match whole strings, and that report their work as they do it.

use regex_automata::hybrid::dfa::{self, DFA};
use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Anchored, Input};
use regex_syntax::hir::{Hir, Look};

/// The bytes that a pattern may compile to.
pub const MAX_COMPILED: usize = 1 << 20;
/// The bytes of a pattern. Its classes are expanded before [`MAX_COMPILED`] can be tested.
const MAX_TEXT: usize = 1 << 16;

pub struct Regex(DFA);

/// The states that one evaluation has found for one pattern.
pub struct Cache {
    states: dfa::Cache,
    /// The most memory that they have taken.
    charged: usize,
}

/// What a match is about to spend.
pub struct Work {
    pub steps: usize,
    pub bytes: usize,
}

impl Regex {
    /// The error says what is wrong with `text`.
    pub fn new(text: &str) -> Result<Self, String> {
        if text.len() > MAX_TEXT {
            return Err("it is longer than 64 KiB".into());
        }
        let parsed = regex_syntax::parse(text).map_err(|error| match error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            other => other.to_string(),
        })?;
        let whole = Hir::concat(vec![Hir::look(Look::Start), parsed, Hir::look(Look::End)]);
        let limited =
            thompson::Config::new().nfa_size_limit(Some(MAX_COMPILED)).which_captures(WhichCaptures::Implicit);
        let nfa =
            staunch_core::limits::deeper(|| thompson::Compiler::new().configure(limited).build_from_hir(&whole).ok());
        let nfa = nfa.ok_or("it compiles to more than 1 MiB")?;
        let lazy = dfa::Config::new().unicode_word_boundary(true).skip_cache_capacity_check(true);
        DFA::builder().configure(lazy).build_from_nfa(nfa).map(Self).map_err(|error| error.to_string())
    }

    pub fn bytes(&self) -> usize {
        self.0.get_nfa().memory_usage() + size_of::<Self>()
    }

    pub fn cache(&self) -> Cache {
        Cache { states: self.0.create_cache(), charged: 0 }
    }

    /// A byte costs little if its transition is known, and up to the size of the pattern if it is not. `spend` hears of
    /// the latter, and may stop the match.
    pub fn matches<E>(
        &self,
        text: &str,
        cache: &mut Cache,
        mut spend: impl FnMut(Work) -> Result<(), E>,
    ) -> Result<bool, E> {
        let (automaton, input) = (&self.0, Input::new(text).anchored(Anchored::Yes));
        let steps = 1 + automaton.get_nfa().states().len() / 32;
        let mut state = automaton.start_state_forward(&mut cache.states, &input).ok();
        for byte in text.bytes() {
            let Some(from) = state.filter(|state| !state.is_tagged()) else { break };
            state = Some(automaton.next_state_untagged(&cache.states, from, byte));
            if state.is_some_and(|state| state.is_unknown()) {
                let bytes = cache.states.memory_usage().saturating_sub(cache.charged);
                cache.charged += bytes;
                spend(Work { steps, bytes })?;
                state = automaton.next_state(&mut cache.states, from, byte).ok();
            }
        }
        let end = state.filter(|state| !state.is_quit());
        if let Some(end) = end.and_then(|state| automaton.next_eoi_state(&mut cache.states, state).ok()) {
            return Ok(end.is_match());
        }
        // A word boundary beside a character that is not ASCII needs the slower engine.
        spend(Work { steps: steps.saturating_mul(text.len()), bytes: 0 })?;
        let slow = PikeVM::new_from_nfa(automaton.get_nfa().clone());
        Ok(slow.is_ok_and(|slow| slow.is_match(&mut slow.create_cache(), input)))
    }
}
