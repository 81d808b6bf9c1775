//! The merged values of a field, and where each was set.

use foldhash::HashMap;
use staunch_core::data::Path;
use staunch_core::limits::Bytes;
use staunch_core::{Diagnostic, Span};

use crate::{Contribution, Failure, Limits, Program};

const LARGEST_LISTING: Bytes = Bytes(256 << 20);

/// A program with no error, to ask for values.
#[derive(Debug)]
pub struct Values {
    pub(super) program: Program,
    /// For each name that sets a field, all of its statement or entry.
    pub(super) settings: HashMap<Span, Span>,
}

/// A field at one place of the merged value.
#[derive(Clone, Debug)]
pub struct Merged {
    /// The place.
    pub path: Path,
    /// The value as Stav writes it, shortened if it is long.
    pub value: String,
    /// What went into it.
    pub winners: Vec<Contribution>,
}

impl Values {
    /// Evaluates the program, and gives the field that is declared at `field` in the first `most` places where it has a
    /// value. If the `name` that mentions it sets it, gives only the places where that does.
    pub fn of_field(&self, field: Span, name: Span, most: usize, limits: Limits) -> Result<Vec<Merged>, Failure> {
        let configuration = self.program.evaluation().limits(limits).keep_origins().run()?;
        // Each contribution took a step, and is listed with a copy of its path.
        if configuration.steps().saturating_mul(configuration.tree().longest_path() as u64) > LARGEST_LISTING.0 {
            return Err(Failure::new(&self.program.sources, vec![Diagnostic::error("its paths are too long to list")]));
        }
        let place = |it: &Contribution| {
            self.program.depth_of_field(&it.path, field).map(|depth| Path::from_iter(&it.path.keys()[..depth]))
        };
        let contributions = configuration.contributions(&Path::default())?;
        let placed = Vec::from_iter(contributions.into_iter().filter_map(|it| Some((place(&it)?, it))));
        let is_meant = |it: &Contribution| {
            let setting = self.settings.get(&name);
            setting.is_none_or(|setting| it.included_at.into_iter().chain([it.span]).any(|span| setting.covers(span)))
        };
        let places = placed.chunk_by(|left, right| left.0 == right.0);
        let merged = places.filter(|said| said.iter().any(|it| is_meant(&it.1))).filter_map(|said| {
            let path = said[0].0.clone();
            let value = configuration.get(&path).ok()?.brief();
            Some(Merged {
                path,
                value,
                winners: said.iter().map(|it| &it.1).filter(|it| it.has_won).cloned().collect(),
            })
        });
        Ok(merged.take(most).collect())
    }
}
