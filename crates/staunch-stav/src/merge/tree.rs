//! The tree of attributes, and the claims on them.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use staunch_core::Span;
use staunch_core::arena::{Arena, Id};

use super::pages::Pages;
use crate::eval::{Meter, Run};
use crate::program::Priority;
use crate::value::Value;

pub const ROOT: Id<Node> = Id::new(0);
/// Ends a list of claims or of children. The root is no child, and the first claim is on no node.
const END: usize = 0;
/// A node with more children than this finds them by hash.
const FEW: u8 = 12;

pub struct Node {
    /// The position of a field, the key of a map, or a variant.
    pub key: Value,
    pub parent: Id<Node>,
    newest_child: Id<Node>,
    older_sibling: Id<Node>,
    newest_claim: Id<Claim>,
    /// Where the cells of its fields start, once it is resolved as a struct.
    pub cells: Option<std::num::NonZeroU32>,
    pub depth: u8,
    /// Counted only until they are more than a few.
    children: u8,
}

#[derive(Clone)]
pub struct Claim {
    pub value: Value,
    pub span: Span,
    pub node: Id<Node>,
    /// The claim that a statement made, which this is or was split from. It gives the order.
    pub order: Id<Claim>,
    pub via: Option<Id<Span>>,
    pub priority: Priority,
    pub kind: Kind,
    pub has_won: bool,

    older: Id<Claim>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Value,
    /// The value is a closure that reads `self`.
    Late,
    /// A block, which makes its target exist.
    Block,
    /// A tagged block. The value is its variant.
    Selection,
    /// A value whose parts have become claims of their own.
    Split,
}

pub struct Tree {
    pub nodes: Pages<Node>,
    pub claims: Pages<Claim>,
    /// The `include` statements that claims came through.
    pub includes: Arena<Span>,
    /// The children of the nodes that have many, each with its hash.
    index: HashTable<(Id<Node>, u64)>,
    hasher: RandomState,
}

impl Claim {
    pub fn new(value: Value, span: Span, priority: Priority, kind: Kind) -> Self {
        Self {
            value,
            span,
            node: ROOT,
            order: Id::new(END),
            via: None,
            priority,
            kind,
            has_won: false,

            older: Id::new(END),
        }
    }

    /// The claim that a part of this one's value makes.
    pub fn part(&self, value: Value, span: Span) -> Self {
        Self { value, span, kind: Kind::Value, has_won: false, ..*self }
    }
}

impl Node {
    fn new(key: Value, parent: Id<Self>, older_sibling: Id<Self>, depth: u8) -> Self {
        Self {
            key,
            parent,
            newest_child: Id::new(END),
            older_sibling,
            newest_claim: Id::new(END),
            cells: None,
            depth,
            children: 0,
        }
    }
}

impl Tree {
    pub fn new() -> Self {
        let nowhere = Span::new(staunch_core::FileId::ENTRY, 0..0);
        Self {
            nodes: Pages::starting_with(Node::new(Value::None, ROOT, ROOT, 0)),
            claims: Pages::starting_with(Claim::new(Value::None, nowhere, Priority::Declared, Kind::Split)),
            includes: Arena::default(),
            index: HashTable::new(),
            hasher: RandomState::default(),
        }
    }

    /// From the newest to the oldest.
    pub fn children(&self, node: Id<Node>) -> impl Iterator<Item = Id<Node>> {
        let listed = |child: Id<Node>| Some(child).filter(|child| child.index() != END);
        std::iter::successors(listed(self.nodes[node].newest_child), move |&child| {
            listed(self.nodes[child].older_sibling)
        })
    }

    /// From the newest to the oldest.
    pub fn claims_on(&self, node: Id<Node>) -> impl Iterator<Item = Id<Claim>> + Clone {
        let listed = |claim: Id<Claim>| Some(claim).filter(|claim| claim.index() != END);
        std::iter::successors(listed(self.nodes[node].newest_claim), move |&claim| listed(self.claims[claim].older))
    }

    /// The claims on `node` that `is_wanted` picks, as their statements ran.
    pub fn ordered(&self, node: Id<Node>, is_wanted: impl Fn(&Claim) -> bool) -> Vec<Id<Claim>> {
        let mut claims = Vec::from_iter(self.claims_on(node).filter(|&claim| is_wanted(&self.claims[claim])));
        claims.sort_unstable_by_key(|&claim| (self.claims[claim].order, claim));
        claims
    }

    /// Whether a late claim is among the strongest on `node`.
    pub fn is_late(&self, node: Id<Node>) -> bool {
        let claims = self.claims_on(node).map(|claim| &self.claims[claim]);
        claims.map(|claim| (claim.priority, claim.kind == Kind::Late)).max().is_some_and(|strongest| strongest.1)
    }

    /// The claims on `node` and on all below it.
    pub fn claims_within(&self, node: Id<Node>) -> impl Iterator<Item = Id<Claim>> {
        let mut pending = vec![node];
        let nodes = std::iter::from_fn(move || pending.pop().inspect(|&node| pending.extend(self.children(node))));
        nodes.flat_map(|node| self.claims_on(node))
    }

    pub fn older(&self, claim: Id<Claim>) -> Option<Id<Claim>> {
        Some(self.claims[claim].older).filter(|older| older.index() != END)
    }

    /// A place for a limit's error, which costs nothing to find: a claim on `node`, or else the start of the entry.
    pub fn nearest_span(&self, node: Id<Node>) -> Span {
        self.claims[self.nodes[node].newest_claim].span
    }

    pub fn ancestor(&self, node: Id<Node>, levels: u32) -> Id<Node> {
        (0..levels).fold(node, |node, _| self.nodes[node].parent)
    }

    fn hash(&self, parent: Id<Node>, key: &Value) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write_usize(parent.index());
        key.hash(&mut hasher);
        hasher.finish()
    }

    #[inline]
    pub fn find(&self, parent: Id<Node>, key: &Value) -> Option<Id<Node>> {
        let is_wanted =
            |&child: &Id<Node>| self.nodes[child].parent == parent && self.nodes[child].key.order(key).is_eq();
        if self.nodes[parent].children <= FEW {
            return self.children(parent).find(is_wanted);
        }
        let hash = self.hash(parent, key);
        self.index.find(hash, |entry| entry.1 == hash && is_wanted(&entry.0)).map(|entry| entry.0)
    }

    /// The child under `key`, which is made if there is none.
    pub fn child(&mut self, parent: Id<Node>, key: Value, meter: &mut Meter, span: Span) -> Run<Id<Node>> {
        meter.spend(1 + key.bytes() / 16, span)?;
        self.find(parent, &key).map_or_else(|| self.add_child(parent, key, meter, span), Ok)
    }

    pub fn add_child(&mut self, parent: Id<Node>, key: Value, meter: &mut Meter, span: Span) -> Run<Id<Node>> {
        let Node { newest_child, depth, children, .. } = self.nodes[parent];
        if depth >= meter.limits.depth {
            return meter.too_deep(span);
        }
        meter.allocate(size_of::<Node>(), span)?;
        let child = self.nodes.push(Node::new(key, parent, newest_child, depth + 1));
        (self.nodes[parent].newest_child, self.nodes[parent].children) = (child, children.min(FEW) + 1);
        if children == FEW {
            Vec::from_iter(self.children(parent)).into_iter().for_each(|child| self.add_to_index(child));
        } else if children > FEW {
            self.add_to_index(child);
        }
        Ok(child)
    }

    fn add_to_index(&mut self, child: Id<Node>) {
        let hash = self.hash(self.nodes[child].parent, &self.nodes[child].key);
        self.index.insert_unique(hash, (child, hash), |entry| entry.1);
    }

    #[inline]
    pub fn claim(&mut self, node: Id<Node>, claim: Claim, meter: &mut Meter) -> Run<()> {
        meter.allocate(size_of::<Claim>(), claim.span)?;
        let id = self.claims.next_id();
        let older = std::mem::replace(&mut self.nodes[node].newest_claim, id);
        self.claims.push(Claim {
            node,
            older,
            order: if claim.order.index() == END { id } else { claim.order },
            ..claim
        });
        Ok(())
    }
}
