//! The merged values of a field, and where each was set.

use foldhash::HashMap;
use staunch_core::Span;
use staunch_core::data::Path;

use crate::{Contribution, Failure, Limits, Program};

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
    /// Evaluates the program, and returns up to `most` values of the field that is declared at `field`.
    ///
    /// `name` is the occurrence under the cursor. If that sets the field, only the values that it contributes to are
    /// returned.
    pub fn of_field(&self, field: Span, name: Span, most: usize, limits: Limits) -> Result<Vec<Merged>, Failure> {
        let configuration = self.program.evaluation().limits(limits).keep_origins().run()?;

        let contributions = configuration.contributions(&Path::default())?;
        let leaves = contributions.chunk_by(|left, right| left.path == right.path);
        let placed = Vec::from_iter(leaves.filter_map(|leaf| {
            let path = &leaf[0].path;
            Some((&path.keys()[..self.program.depth_of_field(path, field)?], leaf))
        }));
        let is_meant = |it: &Contribution| {
            let setting = self.settings.get(&name);
            setting.is_none_or(|setting| it.included_at.into_iter().chain([it.span]).any(|span| setting.covers(span)))
        };
        let places = placed.chunk_by(|left, right| left.0 == right.0);
        let merged = places.filter(|said| said.iter().flat_map(|it| it.1).any(is_meant)).filter_map(|said| {
            let path = Path::from_iter(said[0].0);
            let value = configuration.get(&path).ok()?.brief();
            Some(Merged {
                path,
                value,
                winners: said.iter().flat_map(|it| it.1).filter(|it| it.has_won).cloned().collect(),
            })
        });
        Ok(merged.take(most).collect())
    }
}
