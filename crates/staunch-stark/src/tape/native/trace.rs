//! Turns instructions into a [`Graph`], by running their kernels on symbols.

use std::collections::BTreeMap;
use std::ops::Range;

use super::graph::{Graph, Kind, Logic, Node, NodeId};
use super::symbols::{IntSymbol, TruthSymbol};
use crate::arena::{Arena, Id};
use crate::ir::Relation;
use crate::semantics::kernel::Lanes;
use crate::semantics::numbers::{Number, Word};
use crate::semantics::random::{self, DrawKey};
use crate::tape::{Action, FIXED_MASKS, Instruction, Table, Tape, Trap};

/// A table of at most so many values is read by a comparison with each index. A longer one is left to the interpreter.
const LONGEST_TABLE: usize = 8;

/// A number that a stretch is given on each call.
#[derive(Clone, Copy, Debug)]
pub(super) enum Argument {
    Time,
    /// The [seed](DrawKey::seed) of the draw at this site.
    Seed(DrawKey),
}

/// What some instructions come to.
pub(super) struct Trace {
    pub nodes: Arena<Node>,
    /// The writes that take effect. A later one overwrites each of the others, or nothing reads it.
    pub writes: Vec<NodeId>,
    pub arguments: Vec<Argument>,
    pub traps: Vec<Id<Trap>>,
}

/// The trace of the instructions of `range`, all of which must have a [`cost`].
pub(super) fn trace(tape: &Tape, range: Range<usize>) -> Trace {
    let graph = Graph::default();
    let mut tracer = Tracer::new(tape, &graph);
    range.clone().for_each(|index| tracer.instruction(index).expect("it has a cost"));

    let Tracer { columns, masks, mut writes, arguments, traps, .. } = tracer;
    let last_writes = columns.values().map(|(_, write)| write).chain(masks.values().map(|(_, write)| write));
    let is_read_later = |write: &&Write| tape.hints[write.instruction].needed_until as usize >= range.end;
    writes.extend(last_writes.filter(is_read_later).map(|write| write.node));
    Trace { nodes: graph.into_nodes(), writes, arguments, traps }
}

/// The time of the instruction at `index` in a loop, where an addition takes 1. `None` if only the interpreter can run it.
pub(super) fn cost(tape: &Tape, index: usize) -> Option<usize> {
    let graph = Graph::default();
    Tracer::new(tape, &graph).instruction(index)?;
    Some(graph.cost())
}

#[derive(Clone, Copy)]
struct Write {
    node: NodeId,
    instruction: usize,
}

struct Tracer<'a> {
    tape: &'a Tape,
    graph: &'a Graph,
    /// The value of each register that has been written, with the last write.
    columns: BTreeMap<u32, (IntSymbol<'a>, Write)>,
    masks: BTreeMap<u32, (TruthSymbol<'a>, Write)>,
    writes: Vec<NodeId>,
    arguments: Vec<Argument>,
    traps: Vec<Id<Trap>>,
}

enum Symbol<'a> {
    Column(IntSymbol<'a>),
    Mask(TruthSymbol<'a>),
}

impl<'a> Tracer<'a> {
    fn new(tape: &'a Tape, graph: &'a Graph) -> Self {
        let (columns, masks, writes, arguments, traps) = Default::default();
        Self { tape, graph, columns, masks, writes, arguments, traps }
    }

    fn column(&self, chunk: u32) -> IntSymbol<'a> {
        match (self.tape.constants.get(chunk as usize), self.columns.get(&chunk)) {
            (Some(&constant), _) => IntSymbol::Known(constant),
            (_, Some(&(value, _))) => value,
            _ => IntSymbol::Node(self.graph, self.graph.node(Kind::Column(chunk), &[])),
        }
    }

    fn mask(&self, index: u32) -> TruthSymbol<'a> {
        match self.masks.get(&index) {
            Some(&(value, _)) => value,
            None if (index as usize) < FIXED_MASKS => TruthSymbol::Known(index == 1),
            None => TruthSymbol::Node(self.graph, self.graph.node(Kind::Mask(index), &[])),
        }
    }

    fn argument(&mut self, argument: Argument) -> IntSymbol<'a> {
        self.arguments.push(argument);
        IntSymbol::Node(self.graph, self.graph.node(Kind::Argument(self.arguments.len() - 1), &[]))
    }

    /// Adds the instruction at `index`, if it has vector instructions.
    fn instruction(&mut self, index: usize) -> Option<()> {
        let Instruction { action, target, operands } = self.tape.instructions[index];
        let [a, b, c] = operands;
        let result = match action {
            Action::Apply(kernel) => {
                let mut result = None;
                let has_no_special_case = self.tape.hints[index].has_no_special_case;
                kernel.run(Operands { tracer: self, operands, has_no_special_case, result: &mut result });
                result?
            }
            Action::Copy => Symbol::Column(self.column(a)),
            Action::Select => Symbol::Column(IntSymbol::select(self.mask(a), self.column(b), self.column(c))),
            Action::Draw(site) => Symbol::Column(random::bits_of(self.argument(Argument::Seed(site)), self.column(a))),
            Action::Time => Symbol::Column(self.argument(Argument::Time)),
            Action::LookUp(table) => Symbol::Column(look_up(&self.tape.tables[table], self.column(a))?),
            Action::CopyMask => Symbol::Mask(self.mask(a)),
            Action::And => Symbol::Mask(self.mask(a) & self.mask(b)),
            Action::AndNot => Symbol::Mask(self.mask(a).logic(Logic::AndNot, self.mask(b))),
            Action::Or => Symbol::Mask(self.mask(a) | self.mask(b)),
            Action::Trap(trap) => {
                let failing = (self.mask(a) & self.mask(b)).node(self.graph);
                self.writes.push(self.graph.node(Kind::WriteFailures(self.traps.len()), &[failing]));
                self.traps.push(trap);
                return Some(());
            }
            // The code that it would jump over has no effect on the samples that do not need it.
            Action::Skip(_) | Action::Nothing => return Some(()),
            Action::Gather(_) | Action::Scatter(_) | Action::Call(..) | Action::Repeat(_) => return None,
            Action::Native(_) | Action::EndSkip | Action::Loop => unreachable!("a finished tape has none"),
        };
        let write = |kind, value| Write { node: self.graph.node(kind, &[value]), instruction: index };
        match result {
            Symbol::Column(value) => {
                self.columns.insert(target, (value, write(Kind::WriteColumn(target), value.node(self.graph))));
            }
            Symbol::Mask(value) => {
                self.masks.insert(target, (value, write(Kind::WriteMask(target), value.node(self.graph))));
            }
        }
        Some(())
    }
}

fn look_up<'a>(Table(values): &Table, index: IntSymbol<'a>) -> Option<IntSymbol<'a>> {
    let (&last, others) = values.split_last().filter(|_| values.len() <= LONGEST_TABLE)?;
    let choose = |otherwise, (position, &value): (u64, &u64)| {
        IntSymbol::select(index.is(Relation::Equal, position), value, otherwise)
    };
    Some((0..).zip(others).fold(last.into(), choose))
}

/// The operands of a kernel, as symbols. It leaves no `result` if the kernel does not vectorise.
struct Operands<'t, 'a> {
    tracer: &'t Tracer<'a>,
    operands: [u32; 3],
    has_no_special_case: bool,
    result: &'t mut Option<Symbol<'a>>,
}

impl<'a> Operands<'_, 'a> {
    fn symbols<T: Word<IntSymbol<'a>>, const N: usize>(&self) -> [T; N] {
        std::array::from_fn(|index| T::from_word(self.tracer.column(self.operands[index])))
    }
}

impl<'a> Lanes<IntSymbol<'a>> for Operands<'_, 'a> {
    fn map<T: Word<IntSymbol<'a>>, R: Word<IntSymbol<'a>>, const N: usize>(self, function: impl Fn([T; N]) -> R) {
        *self.result = Some(Symbol::Column(function(self.symbols()).to_word()));
    }

    fn each<T: Word, R: Word, const N: usize>(self, _: impl Fn([T; N]) -> R) {}

    fn mostly<T: Word<IntSymbol<'a>>, R: Word<IntSymbol<'a>>, ExactT: Word, ExactR: Word, const N: usize>(
        self,
        quick: impl Fn([T; N]) -> (R, TruthSymbol<'a>),
        _: impl Fn([ExactT; N]) -> ExactR,
    ) {
        if self.has_no_special_case {
            self.map(|operands| quick(operands).0);
        }
    }

    fn test<T: Word<IntSymbol<'a>>, const N: usize>(self, test: impl Fn([T; N]) -> TruthSymbol<'a>) {
        *self.result = Some(Symbol::Mask(test(self.symbols())));
    }

    fn test_each<T: Word, const N: usize>(self, _: impl Fn([T; N]) -> bool) {}
}
