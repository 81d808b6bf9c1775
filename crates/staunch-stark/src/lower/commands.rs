//! Lowers components and commands.

use staunch_core::limits::deeper;

use super::Lowerer;
use crate::Type;
use crate::arena::Id;
use crate::ir::{CommandNode, CommandRef, ComponentIr, IrStateId, SlotId, StateIr, Update};
use crate::syntax::ast::{Assignment, Binding, Command, CommandId, Component};

impl Lowerer<'_> {
    pub fn component(&mut self, component: &Component) {
        // A state may name one that comes later, so all get their ids first.
        let first = self.ir.states.len();
        let states: Vec<IrStateId> = (first..first + component.states.len()).map(Id::new).collect();
        component.states.iter().zip(&states).for_each(|(state, &id)| self.record(state.name, id));

        for state in &component.states {
            let first_command = self.ir.commands.len();
            let body = self.command(state.body);
            let mut lowered =
                StateIr { name: self.text(state.name), body, steps: vec![], waits: false, execs: vec![], rank: 0 };
            for command in &self.ir.commands.values().as_slice()[first_command..] {
                match *command {
                    CommandNode::Step { target, delay } => {
                        lowered.steps.push(target);
                        lowered.waits |= delay.is_some();
                    }
                    CommandNode::Exec { target, .. } => lowered.execs.push(target),
                    _ => {}
                }
            }
            self.ir.states.push(lowered);
        }
        self.rank(&states);
        let threads = component.threads.iter().filter_map(|&thread| self.find(thread)).collect();
        self.ir.components.push(ComponentIr { name: self.text(component.name), states, threads });
    }

    /// Numbers `states` in the reverse of the order in which a depth-first search of the `exec`s leaves them.
    fn rank(&mut self, states: &[IrStateId]) {
        let mut seen = vec![false; states.len()];
        let mut is_new = |state: IrStateId| !std::mem::replace(&mut seen[state.index() - states[0].index()], true);
        let mut rank = states.len() as u32;
        for &root in states {
            let mut path = if is_new(root) { vec![(root, 0)] } else { continue };
            while let Some((state, followed)) = path.pop() {
                if let Some(&target) = self.ir.states[state].execs.get(followed) {
                    path.push((state, followed + 1));
                    if is_new(target) {
                        path.push((target, 0));
                    }
                } else {
                    rank -= 1;
                    self.ir.states[state].rank = rank;
                }
            }
        }
    }

    pub fn command(&mut self, command: CommandId) -> CommandRef {
        let node = deeper(|| self.command_node(command));
        self.ir.commands.push(node.unwrap_or(CommandNode::Sequence(Box::default())))
    }

    fn command_node(&mut self, command: CommandId) -> Option<CommandNode> {
        let command = &self.tree.commands[command];
        Some(match command.kind {
            Command::Assign(assignment) => self.assignment(assignment)?,
            Command::Step { delay, target } => CommandNode::Step {
                delay: delay.map(|delay| self.converted(delay, Type::Int)),
                target: self.find(target)?,
            },
            Command::Exec(target) => CommandNode::Exec { target: self.find(target)?, span: command.span },
            Command::Let(ref bindings, body) => {
                let mut commands = self.lets(bindings);
                commands.push(self.command(body));
                CommandNode::Sequence(commands.into())
            }
            Command::If { condition, then, otherwise } => CommandNode::If {
                condition: self.expr(condition),
                then: self.command(then),
                otherwise: otherwise.map(|otherwise| self.command(otherwise)),
            },
            Command::Block(ref commands) => {
                CommandNode::Sequence(commands.iter().map(|&command| self.command(command)).collect())
            }
        })
    }

    fn lets(&mut self, bindings: &[Binding]) -> Vec<CommandRef> {
        let lower = |&binding| {
            let (slot, value) = self.binding(binding);
            self.ir.commands.push(CommandNode::Let { slot, value })
        };
        bindings.iter().map(lower).collect()
    }

    /// What a perturbation does in one slot.
    pub fn action(&mut self, bindings: &[Binding], assignments: &[Assignment]) -> CommandRef {
        let mut commands = self.lets(bindings);
        for &assignment in assignments {
            commands.extend(self.assignment(assignment).map(|update| self.ir.commands.push(update)));
        }
        self.ir.commands.push(CommandNode::Sequence(commands.into()))
    }

    fn assignment(&mut self, assignment: Assignment) -> Option<CommandNode> {
        let target: SlotId = self.find(assignment.target)?;
        let guard = assignment.guard.map(|guard| self.expr(guard));
        let value = self.converted(assignment.value, self.ir.slots[target].ty);
        Some(CommandNode::Assign(Update { target, guard, value }))
    }
}
