//! Tests data against the refinements that need no evaluation: ranges, lengths and patterns.

use std::ops::RangeBounds;

use foldhash::HashMap;
use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::data::read;

use super::convert::{Completeness, Conversion, Converted, Misfit, described};
use crate::builtin::Builtin;
use crate::check::refinements::refined;
use crate::code::unsatisfied;
use crate::pattern::{Cache, Regex};
use crate::program::{Expr, Op, Predicate, Refinement};
use crate::sorting::distinct;
use crate::value::Value;

/// The matching state of each pattern that data has been tested against.
pub type PatternCaches = HashMap<Id<Regex>, Cache>;

impl Conversion<'_, '_> {
    /// Tests `value`, which is what `data` has been converted to, against the predicates on the value as a whole. Its
    /// keys and elements have been tested already.
    pub fn tested(
        &mut self,
        value: Expr,
        data: &read::Value,
        refinement: Option<Id<Refinement>>,
        completeness: Completeness,
    ) -> Converted {
        let Some(id) = refinement else { return Ok(value) };
        if self.checker.code.refinements[id].is_optional && value.constant().is_some_and(Value::is_none) {
            return Ok(value);
        }
        let mut is_postponed = false;
        for index in 0..self.checker.code.refinements[id].predicates.len() {
            let (predicate, written) = self.checker.code.refinements[id].predicates[index];
            match self.holds(predicate, &value)? {
                Some(true) => {}
                None => {
                    is_postponed = true;
                    if let (Predicate::Holds(test), Completeness::Complete) = (predicate, completeness) {
                        self.checker.uses.mention(test, written);
                    }
                }
                Some(false) => {
                    return self
                        .refuse(|checker| unsatisfied(&described(data), data.span, written, &checker.loaded.sources));
                }
            }
        }
        if !is_postponed {
            return Ok(value);
        }
        self.postponed_tests += 1;
        // A draft is tested once it has been merged. A complete value is tested where it stands, so that an error points
        // at it and not at the list that holds it.
        Ok(refined(value, refinement.filter(|_| completeness == Completeness::Complete)))
    }

    /// Whether `predicate` holds, if that can be told now.
    fn holds(&mut self, predicate: Predicate, value: &Expr) -> Converted<Option<bool>> {
        let constant = value.constant();
        self.spend(1 + constant.map_or(0, Value::bytes) / 64, value.span)?;
        Ok(match (predicate, constant) {
            (Predicate::Within(range), Some(Value::Int(int))) => Some(range.contains(int)),
            (Predicate::Within(range), _) => self.length(value)?.map(|length| range.contains(&(length as i64))),
            (Predicate::NonEmpty, _) => self.length(value)?.map(|length| length > 0),
            (Predicate::WithinFloats(range), Some(real)) => Some(range.contains(&real.float())),
            (Predicate::Matches(regex), Some(text)) => Some(self.matches(regex, text.text(), value.span)?),
            _ => None,
        })
    }

    /// The length of a string, or of a collection if it is to be tested now.
    fn length(&mut self, value: &Expr) -> Converted<Option<usize>> {
        Ok(match &value.op {
            Op::Constant(text) => Some(text.length()),
            _ if !self.tests_lengths => None,
            Op::List(items) => Some(items.len()),
            Op::Map(items) => Some(items.len() / 2),
            Op::Builtin(Builtin::ToSet, _, list) if let Op::List(items) = &list[0].op => {
                self.spend(items.len(), value.span)?;
                let elements =
                    Option::<Vec<_>>::from_iter(items.iter().map(|item| unwrapped(item).constant().cloned()));
                elements.map(|elements| distinct(&elements).len())
            }
            _ => None,
        })
    }

    fn matches(&mut self, id: Id<Regex>, text: &str, span: Span) -> Converted<bool> {
        let checker = &mut *self.checker;
        let regex = &checker.code.regexes[id];
        let cache = checker.pattern_caches.entry(id).or_insert_with(|| regex.cache());
        regex.matches(text, cache, |work| {
            let steps = work.steps.saturating_add(work.bytes / 4);
            if checker.budget.affords_steps(steps, span, "use a simpler pattern") { Ok(()) } else { Err(Misfit) }
        })
    }
}

/// `value` without the tests and the stack checks around it.
fn unwrapped(mut value: &Expr) -> &Expr {
    while let Op::Refined(_, inner) | Op::Deep(inner) = &value.op {
        value = inner;
    }
    value
}
