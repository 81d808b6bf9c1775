//! Runs statements. Each becomes a few [`Action`]s, which go to the merge, or are recorded if a `part` is being
//! evaluated.

use std::sync::Arc;

use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::limits::deeper;

use super::{Machine, Run};
use crate::merge::{Action, Kind, Part};
use crate::program::{Body, Label, Priority, Statement, Variable};
use crate::value::{Value, height_above};

/// The bytes that a part is charged for: its own, and the native stack that including it takes.
const PART_BYTES: usize = 512;

impl<'p> Machine<'p> {
    /// Runs a body in the root struct. If its file is also included into the root, only the first of the two runs
    /// counts.
    pub(super) fn entry(&mut self, body: Id<Body>) -> Run<()> {
        if let Some(&file) = self.program.code.included_entries.get(&body) {
            let origin = Span::new(file, 0..0);
            if !self.enters_first_time(&Part { origin, inputs: Vec::new(), actions: Vec::new() }, origin)? {
                return Ok(());
            }
        }
        self.file(body)
    }

    fn file(&mut self, body: Id<Body>) -> Run<()> {
        let body = &self.program.code.bodies[body];
        self.in_frame(self.stack.len(), body.slots, |machine| machine.statements(&body.statements))
    }

    pub fn statements(&mut self, statements: &'p [Statement]) -> Run<()> {
        deeper(|| statements.iter().try_for_each(|statement| self.statement(statement)))
    }

    fn statement(&mut self, statement: &'p Statement) -> Run<()> {
        self.meter.fuel -= 1;
        match statement {
            Statement::Attribute { path, value, priority, is_late } => {
                let path = &self.program.code.paths[*path];
                let span = value.span;
                let value = self.eval(value)?;
                path.iter().try_for_each(|key| self.emit(Action::Enter(key.clone(), span), span))?;
                let kind = if *is_late { Kind::Late } else { Kind::Value };
                self.emit(Action::Claim { value, span, priority: *priority, kind }, span)?;
                self.emit(Action::Leave(path.len()), span)
            }
            &Statement::Block { field, ref label, span, ref body } => {
                let claim = |value, kind| Action::Claim { value, span, priority: Priority::Plain, kind };
                let inner = match label {
                    Label::None => None,
                    Label::Key(key) => Some(self.eval(key)?),
                    Label::Variant(variant) => Some(Value::Tag(*variant)),
                };
                self.emit(Action::Enter(Value::Int(field.into()), span), span)?;
                if let Label::Variant(variant) = label {
                    self.emit(claim(Value::Tag(*variant), Kind::Selection), span)?;
                }
                let levels = 1 + usize::from(inner.is_some());
                inner.map_or(Ok(()), |key| self.emit(Action::Enter(key, span), span))?;
                if matches!(label, Label::Key(_)) && self.recording.is_none() && self.postpone(body, span)? {
                    return self.act(Action::Leave(levels));
                }
                if !matches!(label, Label::Variant(_)) {
                    self.emit(claim(Value::Bool(true), Kind::Block), span)?;
                }
                self.statements(body)?;
                self.emit(Action::Leave(levels), span)
            }
            Statement::Let(slot, value) => {
                *self.slot(*slot) = self.eval(value)?;
                self.meter.spend(0, value.span)
            }
            Statement::Global(global) => self.global(*global).map(drop),
            Statement::Include(part) => match self.eval(part)? {
                Value::Part(height, value) => self.emit(Action::Include(height, value, part.span), part.span),
                _ => unreachable!("the checker let an `include` of no part through"),
            },
            &Statement::IncludeFile(body, span) => self.include_file(body, span),
            Statement::If(branches, otherwise) => {
                self.choose(branches).and_then(|body| self.statements(body.unwrap_or(otherwise)))
            }
            Statement::For(head, body) => self.repeat(head, |machine, _| machine.statements(body)),
        }
    }

    /// Performs `action`, or records it if a `part` is being evaluated.
    #[inline]
    fn emit(&mut self, action: Action, span: Span) -> Run<()> {
        let Some(recording) = &mut self.recording else { return self.act(action) };
        self.meter.allocate(size_of::<Action>(), span)?;
        recording.push(action);
        Ok(())
    }

    /// Calls `run`, and returns the actions that it emits as a part.
    fn record_part(&mut self, origin: Span, inputs: Vec<Value>, run: impl FnOnce(&mut Self) -> Run<()>) -> Run {
        self.meter.allocate(PART_BYTES + size_of_val(&inputs[..]), origin)?;
        let outer = self.recording.replace(Vec::new());
        let result = run(self);
        let actions = std::mem::replace(&mut self.recording, outer).unwrap_or_default();
        let height = actions.iter().map(Action::height).fold(height_above(&inputs), u8::max);
        result.map(|()| {
            self.anchors.hold(height, |height| Value::Part(height, Arc::new(Part { origin, inputs, actions })))
        })
    }

    pub(super) fn part(&mut self, statements: &'p [Statement], inputs: &[Variable], span: Span) -> Run {
        let inputs = inputs.iter().map(|&input| self.variable(input)).collect::<Run<_>>()?;
        self.record_part(span, inputs, |machine| machine.statements(statements))
    }

    /// Includes a part file. Most are included once, and so run directly without being recorded. A file that is
    /// included again, or inside a `part`, is recorded once and replayed from then on.
    fn include_file(&mut self, body: Id<Body>, span: Span) -> Run<()> {
        let origin = Span::new(self.program.code.bodies[body].file, 0..0);
        let (height, part) = match self.part_files.get(&body) {
            None if self.recording.is_none() => {
                self.part_files.insert(body, None);
                let part = Arc::new(Part { origin, inputs: Vec::new(), actions: Vec::new() });
                return self.include(&part, span, |machine| machine.file(body));
            }
            Some(Some(part)) => part.clone(),
            _ => {
                let nesting = std::mem::take(&mut self.meter.nesting);
                let Value::Part(height, part) = self.record_part(origin, Vec::new(), |machine| machine.file(body))?
                else {
                    unreachable!("recording gives a part")
                };
                self.meter.nesting = nesting;
                self.part_files.insert(body, Some((height, part.clone())));
                (height, part)
            }
        };
        self.emit(Action::Include(height, part, span), span)
    }
}
