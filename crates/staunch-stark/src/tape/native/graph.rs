//! A stretch of the tape as a graph of single vector instructions, in static single assignment.

use std::cell::RefCell;

use foldhash::HashMap;

use crate::arena::{Arena, Id};
use crate::ir::Relation;

pub(super) type NodeId = Id<Node>;

/// A condition of at most so many comparisons is tested anew by each selection, which is quicker than making it a mask.
const MOST_REPEATED_COMPARISONS: u8 = 2;

/// The index of the mask of all samples. That of no sample is 0.
const ALL_SAMPLES: u32 = 1;

/// Its operands come before it in the graph.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub kind: Kind,
    pub operands: Vec<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Constant(u64),
    /// A number that is the same for all samples, and is given on each call.
    Argument(usize),
    /// The column that starts at this chunk, as the stretch finds it.
    Column(u32),
    Apply(Primitive),
    /// The third operand where the comparison of the first two holds, and the fourth elsewhere.
    SelectByComparison(Comparison),
    /// The second operand where the first, a mask, is set, and the third elsewhere.
    SelectByMask,
    /// A mask of where the comparison holds. Its bits beyond the samples of the block mean nothing.
    Compare(Comparison),
    /// The mask at this index, as the stretch finds it.
    Mask(u32),
    Logic(Logic),
    /// This and the next two write their operand, and have no value.
    WriteColumn(u32),
    WriteMask(u32),
    /// To the place of the stretch's trap with this number.
    WriteFailures(usize),
}

/// An operation on each sample that takes one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Primitive {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `if a < b { a } else { b }`
    Lesser,
    /// `if a > b { a } else { b }`
    Greater,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    IntAdd,
    IntSubtract,
    IntMultiply,
    IntLesser,
    IntGreater,
    And,
    Or,
    Xor,
    ShiftLeft(u32),
    ShiftRight(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Comparison {
    Reals(Relation),
    IntsEqual,
    IntGreater,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Logic {
    And,
    AndNot,
    Or,
}

impl Kind {
    /// Whether it is worked out for the whole block at once, and not in a loop over the samples.
    pub fn is_on_masks(self) -> bool {
        matches!(self, Self::Mask(_) | Self::Logic(_) | Self::WriteMask(_) | Self::WriteFailures(_))
    }

    pub fn is_write(self) -> bool {
        matches!(self, Self::WriteColumn(_) | Self::WriteMask(_) | Self::WriteFailures(_))
    }

    /// Its time in a loop, where an addition takes 1.
    fn cost(self) -> usize {
        match self {
            Self::Apply(Primitive::Divide | Primitive::Sqrt) => 10,
            Self::SelectByComparison(_) => 2,
            Self::Apply(_) | Self::SelectByMask | Self::Compare(_) => 1,
            _ => 0,
        }
    }
}

/// Symbols share it while a kernel is traced, so it grows through a shared reference.
#[derive(Default)]
pub(super) struct Graph(RefCell<Nodes>);

#[derive(Default)]
struct Nodes {
    nodes: Arena<Node>,
    /// For common subexpressions.
    known: HashMap<Node, NodeId>,
    /// For each node, the comparisons that it is made of, or `u8::MAX` if it has other parts or as many as that.
    comparisons: Vec<u8>,
}

impl Graph {
    pub fn node(&self, kind: Kind, operands: &[NodeId]) -> NodeId {
        let Nodes { nodes, known, comparisons } = &mut *self.0.borrow_mut();
        *known.entry(Node { kind, operands: operands.into() }).or_insert_with_key(|node| {
            comparisons.push(match kind {
                Kind::Mask(ALL_SAMPLES) => 0,
                Kind::Compare(_) => 1,
                Kind::Logic(_) => comparisons[operands[0].index()].saturating_add(comparisons[operands[1].index()]),
                _ => u8::MAX,
            });
            nodes.push(node.clone())
        })
    }

    pub fn all_samples(&self) -> NodeId {
        self.node(Kind::Mask(ALL_SAMPLES), &[])
    }

    /// The mask of the samples for which `comparison` holds of `a` and `b`.
    pub fn compare(&self, comparison: Comparison, a: NodeId, b: NodeId) -> NodeId {
        let raw = self.node(Kind::Compare(comparison), &[a, b]);
        self.node(Kind::Logic(Logic::And), &[raw, self.all_samples()])
    }

    /// `then` where the mask `condition` is set, and `otherwise` elsewhere.
    pub fn select(&self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        if then == otherwise {
            return then;
        }
        if self.0.borrow().comparisons[condition.index()] > MOST_REPEATED_COMPARISONS {
            return self.node(Kind::SelectByMask, &[condition, then, otherwise]);
        }
        let Node { kind, operands } = self.0.borrow().nodes[condition].clone();
        match (kind, operands.as_slice()) {
            (Kind::Logic(Logic::And), &[a, b]) => self.select(a, self.select(b, then, otherwise), otherwise),
            (Kind::Logic(Logic::AndNot), &[a, b]) => self.select(a, self.select(b, otherwise, then), otherwise),
            (Kind::Logic(Logic::Or), &[a, b]) => self.select(b, then, self.select(a, then, otherwise)),
            (Kind::Compare(comparison), &[a, b]) => match extreme(comparison, [a, b], [then, otherwise]) {
                Some(primitive) => self.node(Kind::Apply(primitive), &[then, otherwise]),
                None => self.node(Kind::SelectByComparison(comparison), &[a, b, then, otherwise]),
            },
            // What is left is the mask of all samples.
            _ => then,
        }
    }

    /// The time of all its nodes in a loop, where an addition takes 1.
    pub fn cost(&self) -> usize {
        self.0.borrow().nodes.values().map(|node| node.kind.cost()).sum()
    }

    pub fn into_nodes(self) -> Arena<Node> {
        self.0.into_inner().nodes
    }
}

/// The one instruction that chooses between `choices` as `comparison` of the `compared` does, if there is one.
fn extreme(comparison: Comparison, compared: [NodeId; 2], choices: [NodeId; 2]) -> Option<Primitive> {
    let is_exchanged = compared == [choices[1], choices[0]];
    match (comparison, compared == choices, is_exchanged) {
        (Comparison::Reals(Relation::Less), true, _) | (Comparison::Reals(Relation::Greater), _, true) => {
            Some(Primitive::Lesser)
        }
        (Comparison::Reals(Relation::Greater), true, _) | (Comparison::Reals(Relation::Less), _, true) => {
            Some(Primitive::Greater)
        }
        (Comparison::IntGreater, true, _) => Some(Primitive::IntGreater),
        (Comparison::IntGreater, _, true) => Some(Primitive::IntLesser),
        _ => None,
    }
}
