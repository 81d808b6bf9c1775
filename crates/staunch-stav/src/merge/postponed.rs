//! Saves memory by running a labelled block of constants, such as `host web { port = 80 }`, only when its map entry is
//! resolved.
//!
//! Large programs are mostly such blocks. Until its turn, a block is one claim in the tree, and not a node and a claim
//! for each statement. Those are added when the entry is resolved, and removed again right after.
//!
//! The delay cannot be observed, since the block reads nothing and cannot fail. Only the order of claims matters, as
//! when lists are joined, so the block reserves a range of [`Claim::order`] numbers when it is first reached.

use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::limits::deeper;

use super::tree::{Claim, Kind, Node};
use crate::eval::{Machine, Run};
use crate::program::{Label, Priority, Program, Statement};
use crate::value::Value;

impl Program {
    /// The number of claims that `body` makes. None if it cannot be postponed: something in it is not constant, or goes
    /// more than `room` levels down and so would fail.
    fn constant_claims(&self, body: &[Statement], room: usize) -> Option<u32> {
        let claims = body.iter().map(|statement| match statement {
            Statement::Attribute { path, value, .. } => {
                (value.constant().is_some() && self.code.paths[*path].len() <= room).then_some(1)
            }
            Statement::Block { label: Label::Key(key), .. } if key.constant().is_none() => None,
            Statement::Block { label, body, .. } => {
                let room = room.checked_sub(if let Label::None = label { 1 } else { 2 })?;
                Some(1 + deeper(|| self.constant_claims(body, room))?)
            }
            _ => None,
        });
        claims.sum()
    }
}

impl<'p> Machine<'p> {
    /// Tries to postpone the `body` of the block that has just been entered. If this returns false, the caller runs it.
    pub fn postpone(&mut self, body: &'p [Statement], span: Span) -> Run<bool> {
        let merge = &mut self.merge;
        if merge.keeps_origins || merge.is_resolving {
            return Ok(false);
        }
        let room = self.meter.limits.depth - merge.tree.nodes[merge.cursor].depth;
        let Some(claims) = self.program.constant_claims(body, room.into()) else { return Ok(false) };
        self.meter.spend(claims as usize, span)?;
        let mut claim = Claim::new(Value::Int(self.postponed.len() as i64), span, Priority::Plain, Kind::Postponed);
        claim.via = merge.via;
        merge.tree.claim(merge.cursor, claim, &mut self.meter)?;

        // Reserve the order numbers that the body's claims will get.
        merge.tree.clock = merge.tree.clock.saturating_add(claims);
        self.postponed.push(body);
        Ok(true)
    }

    /// Runs the blocks that were postponed on `node`. The clock is set back for each, so its claims get the numbers
    /// that it reserved.
    pub(super) fn run_postponed(&mut self, node: Id<Node>) -> Run<()> {
        let mut next = self.merge.tree.claims_on(node).next();
        while let Some(id) = next {
            next = self.merge.tree.older(id);
            let claim = &mut self.merge.tree.claims[id];
            if claim.kind == Kind::Postponed {
                claim.kind = Kind::Block;
                let body = self.postponed[claim.value.int() as usize];
                let order = claim.order;
                self.merge.cursor = node;
                self.merge.via = claim.via;
                let now = std::mem::replace(&mut self.merge.tree.clock, order);
                self.statements(body)?;
                self.merge.tree.clock = now;
            }
        }
        Ok(())
    }

    /// Runs the blocks that were postponed on `node` and on every node below it.
    pub(super) fn run_postponed_within(&mut self, node: Id<Node>) -> Run<()> {
        Vec::from_iter(self.merge.tree.nodes_within(node)).into_iter().try_for_each(|node| self.run_postponed(node))
    }
}
