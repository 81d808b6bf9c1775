//! `eval --why`: every contribution to an attribute.

use std::fmt;

use staunch_core::terminal::printable_line;
use staunch_core::{Sources, Span};
use staunch_stav::Contribution;

/// Under the name of each leaf, one line for each contribution. A `*` marks the winners.
pub struct Why<'a> {
    pub sources: &'a Sources,
    pub contributions: &'a [Contribution],
}

impl fmt::Display for Why<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sources, contributions } = *self;
        let place = |span: Span| {
            format!("{}:{}", sources[span.file].name(), sources[span.file].position(span.start as usize).line)
        };
        if contributions.is_empty() {
            return writeln!(out, "nothing sets it");
        }
        for leaf in contributions.chunk_by(|left, right| left.path == right.path) {
            writeln!(out, "{}", printable_line(&leaf[0].path.to_string()))?;
            let width = leaf.iter().map(|it| place(it.span).chars().count()).max().unwrap_or(0);
            for Contribution { span, priority, value, has_won, included_at, .. } in leaf {
                let via = included_at.map(|include| format!("  (included at {})", place(include))).unwrap_or_default();
                let mark = if *has_won { '*' } else { ' ' };
                let line = format!("  {mark} {:width$}  {priority:8}  {value}{via}", place(*span));
                writeln!(out, "{}", printable_line(&line))?;
            }
        }
        Ok(())
    }
}
