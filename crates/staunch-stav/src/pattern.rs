//! Regular expressions that match whole strings. Compiling and matching both report their work, so that it can be
//! charged.

use std::convert::Infallible;

use regex_automata::hybrid::dfa::{self, DFA};
use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Anchored, Input};
use regex_syntax::ast::{self, Ast, ClassSetItem};
use regex_syntax::hir::translate::Translator;
use regex_syntax::hir::{Hir, Look};
use staunch_core::limits::{deeper, on_fresh_stack};

/// The bytes that a pattern may compile to.
const MAX_COMPILED: usize = 1 << 20;
/// The bytes of a pattern.
const MAX_TEXT: usize = 1 << 16;

/// The limit on the bytes that the character classes of a pattern expand to. They are expanded before compiling, so
/// [`MAX_COMPILED`] would come too late to stop that.
const MAX_EXPANDED: usize = 16 << 20;

/// What a Unicode class, such as `\w`, expands to.
const TABLE: usize = 8 << 10;

/// The number of code points.
const ALL: usize = char::MAX as usize + 1;

pub struct Regex {
    automaton: DFA,
    /// The pattern as it was given.
    pub text: Box<str>,
}

/// Compiles patterns, and counts the work.
#[derive(Default)]
pub struct Patterns {
    /// Reused, since setting up its table for Unicode classes takes longer than compiling a small pattern.
    compiler: Option<Box<thompson::Compiler>>,
    /// The bytes that all patterns so far have expanded and compiled to, including those that were refused.
    pub bytes: usize,
}

/// The states of the lazy DFA that one evaluation has built for one pattern.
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

impl Patterns {
    /// The error says what is wrong with `text`.
    pub fn compile(&mut self, text: &str) -> Result<Regex, String> {
        if text.len() > MAX_TEXT {
            return Err("it is longer than 64 KiB".into());
        }
        let syntax = ast::parse::Parser::new().parse(text).map_err(|error| error.kind().to_string())?;
        let Ok(expanded) = ast::visit(&syntax, Expansion { length: text.len(), ..Expansion::default() });
        if expanded > MAX_EXPANDED {
            return Err("its classes expand to more than 16 MiB".into());
        }
        self.bytes += expanded;
        let parsed = Translator::new().translate(text, &syntax).map_err(|error| error.kind().to_string())?;
        let whole = Hir::concat(vec![Hir::look(Look::Start), parsed, Hir::look(Look::End)]);
        let limited =
            thompson::Config::new().nfa_size_limit(Some(MAX_COMPILED)).which_captures(WhichCaptures::Implicit);
        let compiler = self.compiler.get_or_insert_with(|| thompson::Compiler::new().into()).configure(limited);
        let build = || compiler.build_from_hir(&whole).ok();
        // The compiler recurses at each group and repetition.
        let is_shallow = text.matches(['(', '*', '+', '?', '{']).count() < 16;
        let nfa = if is_shallow { deeper(build) } else { on_fresh_stack(build) };
        self.bytes += nfa.as_ref().map_or(MAX_COMPILED, |nfa| nfa.memory_usage() + size_of::<Regex>());
        let nfa = nfa.ok_or("it compiles to more than 1 MiB")?;
        let lazy = dfa::Config::new().unicode_word_boundary(true).skip_cache_capacity_check(true);
        let automaton = DFA::builder().configure(lazy).build_from_nfa(nfa).map_err(|error| error.to_string())?;
        Ok(Regex { automaton, text: text.into() })
    }
}

/// Estimates the bytes that expanding the classes of a pattern takes or visits.
#[derive(Default)]
struct Expansion {
    length: usize,
    bytes: usize,
    /// The brackets around this point.
    depth: usize,
    /// Whether `(?i)` has been seen. Each pair of brackets then looks up every character that it holds.
    ignores_case: bool,
}

impl Expansion {
    fn class(&mut self, bytes: usize, characters: usize) {
        let looked_up = if self.ignores_case { characters * self.depth.max(1) } else { 0 };
        self.bytes = self.bytes.saturating_add(bytes + looked_up);
    }

    /// Brackets may be merged with all the others in the pattern.
    fn brackets(&mut self, characters: usize) {
        self.class(self.length / 32, characters);
    }
}

impl ast::Visitor for Expansion {
    type Output = usize;
    type Err = Infallible;

    fn finish(self) -> Result<usize, Infallible> {
        Ok(self.bytes)
    }

    fn visit_pre(&mut self, node: &Ast) -> Result<(), Infallible> {
        let ignores_case = |flags: &ast::Flags| flags.flag_state(ast::Flag::CaseInsensitive) == Some(true);
        match node {
            Ast::Flags(set) => self.ignores_case |= ignores_case(&set.flags),
            Ast::Group(group) => self.ignores_case |= group.flags().is_some_and(ignores_case),
            Ast::ClassPerl(_) => self.class(TABLE, 0),
            Ast::ClassUnicode(_) => self.class(TABLE, ALL),
            Ast::ClassBracketed(_) => self.brackets(0),
            _ => {}
        }
        self.depth = usize::from(matches!(node, Ast::ClassBracketed(_)));
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), Infallible> {
        match item {
            ClassSetItem::Range(range) => self.class(0, range.end.c as usize - range.start.c as usize),
            ClassSetItem::Perl(class) => self.class(TABLE, if class.negated { ALL } else { ALL / 8 }),
            ClassSetItem::Unicode(_) => self.class(TABLE, ALL),
            ClassSetItem::Ascii(class) => self.brackets(if class.negated { ALL } else { 0 }),
            ClassSetItem::Bracketed(class) => {
                self.brackets(if class.negated { ALL } else { 0 });
                self.depth += 1;
            }
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_post(&mut self, item: &ClassSetItem) -> Result<(), Infallible> {
        if let ClassSetItem::Bracketed(_) = item {
            self.depth -= 1;
        }
        Ok(())
    }
}

impl Regex {
    pub fn cache(&self) -> Cache {
        Cache { states: self.automaton.create_cache(), charged: 0 }
    }

    /// Whether all of `text` matches. The lazy DFA is stepped by hand: a transition that is cached costs little, but a
    /// new one costs up to the size of the pattern. `spend` is called before each new one, and may stop the match.
    pub fn matches<E>(
        &self,
        text: &str,
        cache: &mut Cache,
        mut spend: impl FnMut(Work) -> Result<(), E>,
    ) -> Result<bool, E> {
        let automaton = &self.automaton;
        let input = Input::new(text).anchored(Anchored::Yes);
        let steps = 1 + automaton.get_nfa().states().len() / 32;
        let mut state = automaton.start_state_forward(&mut cache.states, &input).ok();
        let mut bytes = text.bytes();
        while let Some(from) = state.filter(|state| !state.is_tagged()) {
            // A repetition such as `[a-z]+` stays in one state, and then no step has to wait for the one before it.
            let leaves = |&byte: &u8| automaton.next_state_untagged(&cache.states, from, byte) != from;
            let Some(byte) = bytes.find(leaves) else { break };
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
