//! Late values: contributions that read `self`.
//!
//! Fields are resolved on demand. Before a late value runs, each field that it reads is resolved. Meeting a field that
//! is already being resolved means that the values form a cycle.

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

/// Identifies one late `let`: the node that it stands in, its function, and the address of its captures.
pub type Binding = (Id<Node>, Id<Function>, usize);

pub enum State {
    Waiting,
    /// It is being resolved. The number is the height of the `waiting` stack when that began.
    Busy(usize),
    Failed,
    Done(Value),
}

impl Machine<'_> {
    /// Resolves a field of the struct at `node`, unless that has been done. Returns the index of its slot.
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

    /// Replaces the closure of a late claim with its value. Returns false if that fails, or if a field that it reads
    /// has failed.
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

    /// Runs a late closure that stands at `node`. Its captures are all resolved before it starts, so a long chain of
    /// late values does not count against the limit on nesting.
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

        // Going past a limit ends the evaluation. Any other error is put aside while the merge goes on; see
        // `Merge::take_errors`.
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

    /// The value of a late `let`, which is computed once for each node.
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

    /// The error for the cycle that the waiting claims form, from index `first` to the top of the stack.
    fn cycle(&self, first: usize) -> staunch_core::Diagnostic {
        let tree = &self.merge.tree;
        let claims = self.merge.waiting[first..].iter().map(|&claim| &tree.claims[claim]);
        let mut steps = Vec::from_iter(claims.map(|claim| (claim.node, claim.span)));
        let earliest = (0..steps.len()).min_by_key(|&index| steps[index].1).unwrap_or(0);
        steps.rotate_left(earliest);
        self_cycle(&steps, |&node| tree.path(self.program, node, &[]).to_string())
    }
}
