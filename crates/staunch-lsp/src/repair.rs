//! Half-typed code.
//!
//! A parser drops a statement that does not parse, and the one at the cursor seldom does. So the server puts a name at the
//! cursor, closes what is open, and tries the language's few endings. The text with the fewest errors goes through the
//! real checker, which says what it wanted when it came to that name.

use std::path::Path;

use staunch_core::editor::{Class, Grammar};

use crate::checked::Checked;
use crate::language::grammar;
use crate::loader::Drafts;
use crate::workspace::Workspace;

/// With its capital it can be the name of anything, and it turns a keyword that it follows into a name.
pub const PLACEHOLDER: &str = "Xx";

/// The brackets that one repair closes.
const MOST_CLOSED: usize = 8;

/// The repairs that are analysed, if none is free of errors.
const MOST_TRIED: usize = 3;

impl Workspace {
    /// What `ask` finds in the best repair of a document, with one of the `fillers` at the cursor.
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

/// The best first. The text before the cursor is the same in all.
fn repairs(grammar: &Grammar, text: &str, cursor: usize, fillers: &[&str]) -> Vec<String> {
    let Some(closers) = missing_closers(grammar, text, cursor) else { return Vec::new() };
    let (before, after) = text.split_at(cursor);
    let mut closers = vec![&*closers, ""];
    closers.dedup();
    // An editor may have closed the brackets already, or the cursor may be anywhere inside them.
    let line = after.split(['\r', '\n']).next().unwrap_or_default().trim_end();
    let mut places = vec![line.len() - line.trim_start_matches([')', ']']).len(), line.len()];
    places.dedup();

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

/// What closes the innermost brackets around the cursor, as many as the text leaves open. None inside a comment.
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
