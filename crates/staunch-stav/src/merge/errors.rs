//! The errors of a merge, and the spans that they point at.

use staunch_core::arena::Id;
use staunch_core::{Diagnostic, Span};

use super::tree::{Claim, Kind, Node, ROOT};
use crate::code::Code;
use crate::eval::{Machine, Run};
use crate::value::Value;

/// The most claims that the message for a conflict shows.
const MOST_LABELS: usize = 20;
/// The bytes that each label of a diagnostic is charged for.
const DIAGNOSTIC_BYTES: usize = 2 << 10;

impl Machine<'_> {
    /// The span at which an error about `node` points. In order of preference, that is its first winning claim, its
    /// first block, its first claim of any kind, or the first claim below it.
    pub(super) fn origin(&mut self, node: Id<Node>) -> Run<Span> {
        let tree = &self.merge.tree;
        if let Some(&span) = self.merge.origins.get(&node) {
            return Ok(span);
        } else if node == ROOT {
            return Ok(tree.nearest_span(ROOT));
        }
        let claims = Vec::from_iter(tree.claims_within(node).map(|claim| &tree.claims[claim]));
        let rank = |claim: &&&Claim| {
            let is_own = claim.node == node;
            (!is_own, !(is_own && claim.has_won), !(is_own && claim.kind == Kind::Block), claim.order)
        };
        let first = claims.iter().min_by_key(rank).map(|claim| claim.span);
        let count = claims.len();
        // The payload of an empty tagged block has no claims, so the block itself is used.
        let span = first.map_or_else(|| self.origin(self.merge.tree.nodes[node].parent), Ok)?;
        self.merge.origins.insert(node, span);
        self.meter.spend(count, span).and(Ok(span))
    }

    /// Adds an error, and charges for its memory, since a small program can cause any number of errors.
    pub(super) fn report(&mut self, error: Diagnostic, span: Span) -> Run<()> {
        self.meter.allocate(DIAGNOSTIC_BYTES * error.labels.len() + error.message.len(), span)?;
        self.merge.errors.push(error);
        Ok(())
    }

    /// Reports that the winners disagree about what `keys` name below `node`.
    pub(super) fn conflict(
        &mut self,
        code: Code,
        node: Id<Node>,
        keys: &[Value],
        winners: &[Id<Claim>],
    ) -> super::Merged {
        let tree = &self.merge.tree;
        let what = match code {
            Code::VariantsDiffer => "different variants",
            Code::ShapesDiffer => "`Data` of different shapes",
            _ => "conflicting values",
        };
        let mut error = code.unplaced(format!("{what} for `{}`", tree.path(self.program, node, keys)));
        for claim in winners.iter().take(MOST_LABELS).map(|&claim| &tree.claims[claim]) {
            let said = match claim.kind {
                Kind::Value | Kind::Selection if claim.node == node => self.program.brief(&claim.value),
                _ => "present".into(),
            };
            error = error.with_label(claim.span, format!("{said}, at {} priority", claim.priority));
            if let Some(include) =
                tree.includes[claim.via].filter(|&it| error.labels.iter().all(|label| label.span != it))
            {
                error = error.with_label(include, "included here");
            }
        }
        error.labels[0].primary = true;
        let span = error.labels[0].span;
        self.report(error.with_help("keep one, weaken the others with `default(…)`, or mark one with `force(…)`"), span)
            .and(Ok(None))
    }
}
