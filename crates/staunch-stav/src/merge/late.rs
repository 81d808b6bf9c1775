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
pub struct Cell {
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
    pub(super) fn settle(&mut self, node: Id<Node>, shape: Id<Shape>, index: usize) -> Run<usize> {
        let start = self.merge.tree.nodes[node].cells.expect("a struct is opened before anything inside it runs");
        let (cell, field) = (start.get() as usize + index, &self.program.types.shapes[shape].fields[index]);
        match self.merge.cells[cell].state {
            State::Failed | State::Done(_) => return Ok(cell),
            State::Busy(first) => return Err(self.cycle(first).into()),
            State::Waiting => self.merge.cells[cell].state = State::Busy(self.merge.waiting.len()),
        }
        let value = match self.merge.cells[cell].child {
            Some(child) => self.resolve(child, field.ty, field.refinement)?,
            None => self.unclaimed(node, field, index)?,
        };
        self.merge.cells[cell].state = value.map_or(State::Failed, State::Done);
        Ok(cell)
    }

    /// Gives a late claim its value. False if something that it reads has none.
    pub(super) fn force(&mut self, id: Id<Claim>) -> Run<bool> {
        let Claim { node, ref value, .. } = self.merge.tree.claims[id];
        let closure = value.clone();
        self.merge.waiting.push(id);
        let value = self.run_late(&closure, node)?;
        self.merge.waiting.pop();
        let claim = &mut self.merge.tree.claims[id];
        Ok(value.map(|value| (claim.value, claim.kind) = (value, Kind::Value)).is_some())
    }

    /// Runs a closure that stands at `node`. What it reads is resolved first, so a long chain is no nesting.
    fn run_late(&mut self, closure: &Value, node: Id<Node>) -> Merged {
        let Value::Function(_, id, held) = closure else { unreachable!("a late value is a closure") };
        let function = &self.program.code.functions[*id];
        self.meter.spend(function.captures.len(), function.body.span)?;
        let (mut captures, mut is_sound) = (Vec::with_capacity(function.captures.len()), true);
        for (index, capture) in function.captures.iter().enumerate() {
            let value = match *capture {
                Capture::Variable(_) => Some(held[index].clone()),
                Capture::Field { up, shape, field } => {
                    let cell = deeper(|| self.settle(self.merge.tree.ancestor(node, up), shape, field as usize))?;
                    if let State::Done(value) = &self.merge.cells[cell].state { Some(value.clone()) } else { None }
                }
                Capture::Late { up, .. } => self.late_binding(&held[index], self.merge.tree.ancestor(node, up))?,
            };
            is_sound &= value.is_some();
            captures.extend(value);
        }
        if !is_sound || self.merge.late_error.is_some() {
            return Ok(None);
        }
        let (nesting, limits) = (self.meter.nesting, [Code::TooMuchWork, Code::TooLarge].map(|code| Some(code.code())));
        match self.run_alone(*id, &captures) {
            Err(error) if !limits.contains(&error.code) => {
                (self.merge.late_error, self.meter.nesting) = (Some(error), nesting);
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
