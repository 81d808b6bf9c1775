//! Fields are resolved on demand, so a late value runs after what it reads, and a cycle shows as a field that is busy.

use staunch_core::arena::Id;
use staunch_core::limits::deeper;

use super::Merged;
use super::tree::{Claim, Kind, Node};
use crate::code::{Code, self_cycle};
use crate::eval::{Machine, Run};
use crate::program::{Capture, Function};
use crate::types::Shape;
use crate::value::Value;

/// One field of a struct that is being resolved.
pub struct FieldSlot {
    pub child: Option<Id<Node>>,
    pub state: State,
}

/// A late binding: its node, its function, and the address of its captures.
pub type Binding = (Id<Node>, Id<Function>, usize);

pub enum State {
    Waiting,
    /// With the number of claims that were waiting when it began.
    Busy(usize),
    Failed,
    Done(Value),
}

impl Machine<'_> {
    /// Resolves a field of the struct at `node` if that is still to do, and gives its cell.
    pub(super) fn resolve_field(&mut self, node: Id<Node>, shape: Id<Shape>, index: usize) -> Run<usize> {
        let start = self.merge.tree.nodes[node].field_slots.expect("a struct is opened before anything inside it runs");
        let slot = start.get() as usize + index;
        let field = &self.program.types.shapes[shape].fields[index];
        match self.merge.field_slots[slot].state {
            State::Failed | State::Done(_) => return Ok(slot),
            State::Busy(first) => return Err(self.cycle(first).into()),
            State::Waiting => self.merge.field_slots[slot].state = State::Busy(self.merge.waiting.len()),
        }
        let value = match self.merge.field_slots[slot].child {
            Some(child) => self.resolve(child, field.ty, field.refinement)?,
            None => self.unclaimed(node, field, index)?,
        };
        self.merge.field_slots[slot].state = value.map_or(State::Failed, State::Done);
        Ok(slot)
    }

    /// Gives a late claim its value. False if something that it reads has none.
    pub(super) fn force(&mut self, id: Id<Claim>) -> Run<bool> {
        let Claim { node, ref value, .. } = self.merge.tree.claims[id];
        let closure = value.clone();
        self.merge.waiting.push(id);
        let value = self.run_late(&closure, node)?;
        self.merge.waiting.pop();
        let claim = &mut self.merge.tree.claims[id];
        let Some(value) = value else { return Ok(false) };
        claim.value = value;
        claim.kind = Kind::Value;
        Ok(true)
    }

    /// Runs a closure that stands at `node`. What it reads is resolved first, so a long chain is no nesting.
    fn run_late(&mut self, closure: &Value, node: Id<Node>) -> Merged {
        let Value::Function(_, id, held) = closure else { unreachable!("a late value is a closure") };
        let function = &self.program.code.functions[*id];
        self.meter.spend(function.captures.len(), function.body.span)?;
        let mut captures = Vec::with_capacity(function.captures.len());
        let mut is_sound = true;
        for (index, capture) in function.captures.iter().enumerate() {
            let value = match *capture {
                Capture::Variable(_) => Some(held[index].clone()),
                Capture::Field { up, shape, field } => {
                    let slot =
                        deeper(|| self.resolve_field(self.merge.tree.ancestor(node, up), shape, field as usize))?;
                    if let State::Done(value) = &self.merge.field_slots[slot].state {
                        Some(value.clone())
                    } else {
                        None
                    }
                }
                Capture::Late { up, .. } => self.late_binding(&held[index], self.merge.tree.ancestor(node, up))?,
            };
            is_sound &= value.is_some();
            captures.extend(value);
        }
        if !is_sound || self.merge.late_error.is_some() {
            return Ok(None);
        }
        let nesting = self.meter.nesting;
        let limits = [Code::TooMuchWork, Code::TooLarge].map(|code| Some(code.code()));
        match self.run_alone(*id, &captures) {
            Err(error) if !limits.contains(&error.code) => {
                self.merge.late_error = Some(error);
                self.meter.nesting = nesting;
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn late_binding(&mut self, closure: &Value, node: Id<Node>) -> Merged {
        let Value::Function(_, function, held) = closure else { unreachable!("a late binding is a closure") };
        let key = (node, *function, held.as_ptr().addr());
        if let Some((_, value)) = self.merge.bindings.get(&key) {
            return Ok(value.clone());
        }
        self.meter.allocate(128, self.program.code.functions[*function].body.span)?;
        let value = deeper(|| self.run_late(closure, node))?;
        self.merge.bindings.insert(key, (closure.clone(), value.clone()));
        Ok(value)
    }

    /// The error for the waiting claims from `first` on.
    fn cycle(&self, first: usize) -> staunch_core::Diagnostic {
        let tree = &self.merge.tree;
        let claims = self.merge.waiting[first..].iter().map(|&claim| &tree.claims[claim]);
        let mut steps = Vec::from_iter(claims.map(|claim| (claim.node, claim.span)));
        let earliest = (0..steps.len()).min_by_key(|&index| steps[index].1).unwrap_or(0);
        steps.rotate_left(earliest);
        self_cycle(&steps, |&node| tree.path(self.program, node, &[]).to_string())
    }
}
