//! Repairs half-typed code, for completion and signature help.
//!
//! A parser drops a statement that does not parse, and the one at the cursor seldom does. So the server inserts a
//! placeholder name at the cursor, closes the open brackets, and tries each of the language's endings: `f(a, ` may
//! become `f(a, Xx)`. The text with the fewest syntax errors goes through the real checker, which records what it
//! expected at the placeholder.

use std::path::Path;

use staunch_core::editor::{Class, Grammar};

use crate::checked::Checked;
use crate::language::grammar;
use crate::loader::Drafts;
use crate::workspace::Workspace;

/// The name that is inserted at the cursor. It is capitalised so that it can also name a type. Appended to a half-typed
/// word that happens to be a keyword, it makes that a name.
pub const PLACEHOLDER: &str = "Xx";

/// The most brackets that one repair closes.
const MOST_CLOSED: usize = 8;

/// How many repairs are analysed if none is free of syntax errors.
const MOST_TRIED: usize = 3;

impl Workspace {
    /// Analyses repairs of a document, best first, until `ask` returns something. Each repair has one of the `fillers`
    /// at the cursor.
    pub fn repaired<T>(
        &mut self,
        path: &Path,
        cursor: usize,
        fillers: &[&str],
        mut ask: impl FnMut(&Checked) -> Option<T>,
    ) -> Option<T> {
        let program = self.program(path)?;
        let text = &self.files.document(path)?.text;
        repairs(grammar(program.language), text, cursor, fillers)
            .into_iter()
            .find_map(|repair| ask(&self.check(&program, &Drafts::from([(path.into(), repair)]), Some((path, cursor)))))
    }
}

/// Repaired copies of `text`, with the fewest syntax errors first. The text before the cursor is never changed.
fn repairs(grammar: &Grammar, text: &str, cursor: usize, fillers: &[&str]) -> Vec<String> {
    let Some(closers) = missing_closers(grammar, text, cursor) else { return Vec::new() };
    let (before, after) = text.split_at(cursor);
    let mut closers = vec![&*closers, ""];
    closers.dedup();
    // An ending can go in two places: after any closing brackets right at the cursor, which an editor may have added,
    // or at the end of the line.
    let line = after.split(['\r', '\n']).next().unwrap_or_default().trim_end();
    let mut places = vec![line.len() - line.trim_start_matches([')', ']']).len(), line.len()];
    places.dedup();

    // Try every combination, and stop at the first that has no errors.
    let mut best = Vec::new();
    for (inside, outside) in [("", "")].iter().chain(grammar.endings) {
        let places = &places[..if outside.is_empty() { 1 } else { places.len() }];
        for (filler, closers) in fillers.iter().flat_map(|filler| closers.iter().map(move |closers| (filler, closers)))
        {
            for (closed, rest) in places.iter().map(|&place| after.split_at(place)) {
                let repair = [before, filler, inside, closers, closed, outside, rest].concat();
                let errors = (grammar.syntax_errors)(&repair);
                if errors == 0 {
                    return vec![repair];
                }
                best.insert(best.partition_point(|&(others, _)| others <= errors), (errors, repair));
                best.truncate(MOST_TRIED);
            }
        }
    }
    best.into_iter().map(|(_, repair)| repair).collect()
}

/// The closing brackets to insert at the cursor, innermost first, and no more than the whole text leaves open. None if
/// the cursor is in a comment.
fn missing_closers(grammar: &Grammar, text: &str, cursor: usize) -> Option<String> {
    let mut around = Vec::new();
    let mut balance = 0_isize;
    for token in (grammar.tokens)(text) {
        let written = &text[token.span.range()];
        let is_before = (token.span.start as usize) < cursor;
        match (token.kind, written) {
            (Class::Comment, _) if is_before && cursor <= token.span.end as usize => return None,
            (Class::Punctuation, _) if let Some(shape) = ["(", "[", "{"].iter().position(|it| *it == written) => {
                balance += 1;
                if is_before {
                    around.push([')', ']', '}'][shape]);
                }
            }
            (Class::Punctuation, ")" | "]" | "}") => {
                balance -= 1;
                around.pop_if(|_| is_before);
            }
            _ => {}
        }
    }
    Some(around.into_iter().rev().take(usize::try_from(balance).unwrap_or(0).min(MOST_CLOSED)).collect())
}
