//! Builds records, the values of structs and payloads: fills in their defaults and tests their refinements.

use smallvec::{SmallVec, smallvec};
use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::limits::deeper;

use super::{Machine, Run};
use crate::code::{Code, cycle_note};
use crate::program::{Capture, Expr, Site};
use crate::types::Shape;
use crate::value::{Items, Value, blank_items};

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unfilled,
    Filling,
    Filled,
}

/// A record whose defaults are being filled in.
struct Filling<'a> {
    shape: &'a Shape,
    fields: &'a mut [Value],
    progress: SmallVec<[Progress; 32]>,
    span: Span,
}

impl<'p> Machine<'p> {
    #[inline(never)]
    pub(super) fn record_literal(&mut self, site: Id<Site>, values: &'p [Expr], span: Span) -> Run {
        self.record(site, span, |machine, index, place| {
            machine.eval_into(&values[index], place).map(|()| values[index].span)
        })
    }

    /// Builds the record of `site`. `given(index, place)` puts the value of the site's entry at that index in `place`,
    /// and returns its span.
    #[inline]
    fn record(
        &mut self,
        site: Id<Site>,
        span: Span,
        given: impl FnMut(&mut Self, usize, &mut Value) -> Run<Span>,
    ) -> Run {
        let Site { shape: Some(shape), given: Some(entries) } = &self.program.code.sites[site] else {
            unreachable!("a literal's site has a shape and entries")
        };
        let fields = self.fields(&self.program.types.shapes[*shape], entries, span, given)?;
        Ok(Value::Record(self.meter.height(&fields, span)?, site, fields))
    }

    /// The fields of a record: first the `entries` that are given, and then the defaults of the others.
    #[inline]
    pub(super) fn fields(
        &mut self,
        shape: &'p Shape,
        entries: &[(u32, Span)],
        span: Span,
        mut given: impl FnMut(&mut Self, usize, &mut Value) -> Run<Span>,
    ) -> Run<Items> {
        self.meter.collection(shape.fields.len(), span)?;
        let mut items = blank_items(shape.fields.len());
        let fields = items.make_mut();
        for (index, &(field, _)) in entries.iter().enumerate() {
            let value = &mut fields[field as usize];
            let span = given(self, index, value)?;
            if let Some(refinement) = shape.fields[field as usize].refinement {
                self.require(value, refinement, span)?;
            }
        }
        if entries.len() < fields.len() {
            let mut filling = Filling { shape, progress: smallvec![Progress::Unfilled; fields.len()], fields, span };
            entries.iter().for_each(|entry| filling.progress[entry.0 as usize] = Progress::Filled);
            for field in 0..shape.fields.len() {
                if filling.progress[field] == Progress::Unfilled {
                    self.fill(&mut filling, field)?;
                }
            }
        }
        Ok(items)
    }

    /// Gives the field at `index` its default, unless it has a value. The fields that the default reads through `self`
    /// are filled first.
    fn fill(&mut self, filling: &mut Filling<'_>, index: usize) -> Run<()> {
        let program = self.program;
        let field = &filling.shape.fields[index];
        let Some(default) = field.default.filter(|_| filling.progress[index] == Progress::Unfilled) else {
            if filling.progress[index] == Progress::Unfilled && !program.types.is_option(field.ty) {
                return Code::Missing
                    .fail(filling.span, format!("this `{}` needs a value for `{}`", filling.shape.name, field.name));
            }
            return Ok(());
        };
        let function = &program.code.functions[default];
        let mut captures = Vec::new();
        let span = function.body.span;
        filling.progress[index] = Progress::Filling;
        for capture in &function.captures {
            let &Capture::Field { field: read, .. } = capture else { continue };
            if filling.progress[read as usize] == Progress::Filling {
                let name = |&field: &usize| format!("{}.{}", filling.shape.name, filling.shape.fields[field].name);
                let note = cycle_note(&[read as usize, index], name);
                let error =
                    Code::SelfCycle.at(span, format!("the defaults of `{}` read each other", filling.shape.name));
                return Err(error.with_label(filling.span, "in this value").with_note(note).into());
            }
            self.meter.spend(1, span)?;
            deeper(|| self.fill(filling, read as usize))?;
            captures.push(filling.fields[read as usize].clone());
        }
        let value =
            function.body.constant().map_or_else(|| self.run_alone(default, &captures), |value| Ok(value.clone()))?;
        let value = self.complete(value, span)?;
        field.refinement.map_or(Ok(()), |refinement| self.require(&value, refinement, filling.span))?;
        filling.fields[index] = value;
        filling.progress[index] = Progress::Filled;
        Ok(())
    }

    /// Turns a draft into a complete record or map, with nothing merged into it. Any other value is returned as it is.
    fn complete(&mut self, value: Value, span: Span) -> Run {
        let Value::Draft(id, _) = value else { return Ok(value) };
        let site = &self.program.code.sites[id];
        let pairs = value.pairs();
        let entry = |machine: &mut Self, index: usize, place: &mut Value| {
            let span = site.given.as_ref().map_or(span, |given| given[index].1);
            *place = machine.complete(pairs[index][1].clone(), span)?;
            Ok(span)
        };
        self.meter.descend(1, span)?;
        let completed = deeper(|| {
            if site.shape.is_some() {
                return self.record(id, span, entry);
            }
            self.meter.map(pairs.len(), span)?;
            let mut items = blank_items(pairs.len() * 2);
            for (index, [key, value]) in items.make_mut().as_chunks_mut().0.iter_mut().enumerate() {
                key.clone_from(&pairs[index][0]);
                entry(self, index, value)?;
            }
            self.map(items, span, span)
        });
        self.meter.nesting -= 1;
        completed
    }
}
