//! Testing values against `where` clauses.

use std::ops::RangeBounds;

use staunch_core::arena::Id;
use staunch_core::limits::deeper;
use staunch_core::{Diagnostic, Span};

use super::{Machine, Run};
use crate::code::{Code, no_variant_fits, unsatisfied};
use crate::program::{Expr, Predicate, Refinement};
use crate::types::Sum;
use crate::value::{Items, Value};

/// A value, and the predicate that does not hold for it.
pub struct Violation(Value, Span);

impl<'p> Machine<'p> {
    #[inline(never)]
    pub(super) fn first_fit(&mut self, sum: Id<Sum>, readings: &'p [Expr], span: Span) -> Run {
        for reading in readings {
            if let Some(value) = self.attempt(span, |machine| machine.eval(reading))? {
                return Ok(value);
            }
        }
        Err(no_variant_fits(&self.program.types.sums[sum].name, span).into())
    }

    /// Fails at `span` unless the refinement holds.
    pub(super) fn require(&mut self, value: &Value, refinement: Id<Refinement>, span: Span) -> Run<()> {
        self.test(value, refinement, true, span, &mut |machine, violation| Err(machine.refused(violation, span).into()))
    }

    /// Tries to build one reading of the data at `span`. Returns None if the data does not fit that reading. An error
    /// that points anywhere else, such as into a predicate, is the program's own and ends the evaluation.
    pub(super) fn attempt(&mut self, span: Span, build: impl FnOnce(&mut Self) -> Run) -> Run<Option<Value>> {
        const MISFITS: [Code; 5] =
            [Code::Refinement, Code::NoVariantFits, Code::BadHostValue, Code::SymbolRefused, Code::KeyRepeated];
        let is_misfit = |error: &Diagnostic| {
            MISFITS.iter().any(|code| error.code == Some(code.code()))
                && error.span().is_some_and(|at| at.file == span.file)
        };
        let height = self.stack.len();
        let nesting = self.meter.nesting;
        match build(self) {
            Err(error) if is_misfit(&error) => {
                self.stack.truncate(height);
                self.meter.nesting = nesting;
                self.meter.read(error.message.len() + size_of::<Diagnostic>(), span).and(Ok(None))
            }
            built => built.map(Some),
        }
    }

    pub fn refused(&self, Violation(value, predicate): Violation, span: Span) -> Diagnostic {
        unsatisfied(&self.program.brief(&value), span, predicate, &self.program.sources)
    }

    /// Tests `value`, and calls `refuse` if a predicate fails. If all hold and `is_deep` is set, its keys and elements
    /// are tested in the same way.
    pub fn test(
        &mut self,
        value: &Value,
        id: Id<Refinement>,
        is_deep: bool,
        span: Span,
        refuse: &mut dyn FnMut(&mut Self, Violation) -> Run<()>,
    ) -> Run<()> {
        let refinement = &self.program.code.refinements[id];
        if refinement.is_optional && value.is_none() {
            return Ok(());
        }
        for (predicate, written) in &refinement.predicates {
            if !self.holds(predicate, value, span)? {
                return refuse(self, Violation(value.clone(), *written));
            }
        }
        if !is_deep || refinement.keys.or(refinement.items).is_none() {
            return Ok(());
        }

        // The items of a map alternate between keys and values, so their refinements alternate too.
        let turns = [if let Value::Map(..) = value { refinement.keys } else { refinement.items }, refinement.items];
        for (item, refinement) in value.items().iter().zip(turns.into_iter().cycle()) {
            let Some(refinement) = refinement else { continue };
            self.meter.spend(1, span)?;
            deeper(|| self.test(item, refinement, true, span, refuse))?;
        }
        Ok(())
    }

    /// Whether a quick test shows that `value` passes. False means that it fails, or that the answer needs a function
    /// call or a look at its elements.
    pub fn plainly_passes(&mut self, value: &Value, id: Id<Refinement>, span: Span) -> Run<bool> {
        let Refinement { is_optional, predicates, keys, items } = &self.program.code.refinements[id];
        if *is_optional && value.is_none() {
            return Ok(true);
        }
        for (predicate, _) in predicates {
            if matches!(predicate, Predicate::Holds(_)) || !self.holds(predicate, value, span)? {
                return Ok(false);
            }
        }
        Ok(keys.or(*items).is_none())
    }

    fn holds(&mut self, predicate: &Predicate, value: &Value, span: Span) -> Run<bool> {
        self.meter.spend(1, span)?;
        match (predicate, value) {
            (Predicate::Within(range), Value::Int(int)) => Ok(range.contains(int)),
            (Predicate::Within(range), _) => {
                self.meter.read(value.bytes(), span).map(|()| range.contains(&(value.length() as i64)))
            }
            (Predicate::WithinFloats(range), _) => Ok(range.contains(&value.float())),
            (Predicate::NonEmpty, _) => Ok(!value.is_empty()),
            (Predicate::Matches(regex), _) => self.matches(*regex, value.text(), span),
            (Predicate::Holds(test), _) => {
                self.with_callee(&Value::Function(0, *test, Items::new()), 1, span, |machine, test| {
                    Ok(machine.call_with(test, [value])?.truth())
                })
            }
        }
    }
}
