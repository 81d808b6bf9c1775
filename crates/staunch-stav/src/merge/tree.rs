//! The merge tree: a node for each attribute, and the claims on each node.
//!
//! The children of a node, and its claims, are linked lists that run from the newest to the oldest. So adding one
//! allocates no list, and [`Tree::rewind`] can undo additions by popping them.

use std::hash::{BuildHasher, Hasher};

use ecow::EcoString;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use staunch_core::Span;
use staunch_core::arena::{Arena, Id};

use crate::eval::{Meter, Run};
use crate::pages::PagedArena;
use crate::program::Priority;
use crate::types::Shape;
use crate::value::Value;

pub const ROOT: Id<Node> = Id::new(0);
/// The [`Claim::via`] of a claim that came through no `include`.
pub const DIRECT: Id<Option<Span>> = Id::new(0);
/// The index that ends a linked list. It is free for that, since the root is nobody's child and claim 0 is a dummy.
const END: usize = 0;
/// A node with more children than this finds them through the hash index, and not by a linear search.
const MOST_UNINDEXED_CHILDREN: u8 = 12;

// A large program has a node and a claim for each of its statements.
const _: () = assert!(size_of::<Node>() <= 32 && size_of::<Claim>() <= 56);

/// The name of a node within its parent. It takes a third of the size of the equivalent [`Value`].
#[derive(Clone, Copy)]
enum Key {
    Field(u32),
    Variant(Id<Shape>),
    Text(Id<EcoString>),
}

pub struct Node {
    key: Key,
    pub parent: Id<Node>,
    newest_child: Id<Node>,
    older_sibling: Id<Node>,
    newest_claim: Id<Claim>,
    /// Where its fields start in the merge's stack of field slots. It is set when the node is resolved as a struct.
    pub field_slots: Option<std::num::NonZeroU32>,
    pub depth: u8,
    /// The number of children, which stops counting just above [`MOST_UNINDEXED_CHILDREN`].
    children: u8,
}

/// One contribution to one node.
#[derive(Clone)]
pub struct Claim {
    pub value: Value,
    pub span: Span,
    pub node: Id<Node>,
    /// Its position in the order in which statements ran; 0 until it is in the tree. A claim that was split from
    /// another has that one's number.
    pub order: u32,
    /// The innermost `include` that it came through, as an index into [`Tree::includes`].
    pub via: Id<Option<Span>>,
    pub priority: Priority,
    pub kind: Kind,
    pub has_won: bool,
    /// The next claim in its node's list.
    older: Id<Claim>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Value,
    /// The value is a closure that reads `self`.
    Late,
    /// A block, which makes its target exist.
    Block,
    /// A block whose statements have not run yet. The value is an index into `Machine::postponed`.
    Postponed,
    /// A tagged block. The value is its variant.
    Selection,
    /// A value whose parts have become claims of their own.
    Split,
}

pub struct Tree {
    pub nodes: PagedArena<Node>,
    pub claims: PagedArena<Claim>,
    /// The order of the last claim that a statement made.
    pub clock: u32,
    /// The strings that [`Key::Text`] refers to.
    texts: PagedArena<EcoString>,
    /// The `include` statements that claims came through.
    pub includes: Arena<Option<Span>>,
    /// A hash index of the children of nodes that have many. The hash covers the parent and the key.
    index: HashTable<(Id<Node>, u64)>,
    hasher: RandomState,
}

/// The size of the tree at some moment, to [rewind](Tree::rewind) to.
#[derive(Clone, Copy)]
pub struct Mark(Id<Node>, Id<Claim>);

impl Claim {
    pub fn new(value: Value, span: Span, priority: Priority, kind: Kind) -> Self {
        Self { value, span, node: ROOT, order: 0, via: DIRECT, priority, kind, has_won: false, older: Id::new(END) }
    }

    /// A claim for one field or entry of this claim's value, with the same priority and order.
    pub fn part(&self, value: Value, span: Span) -> Self {
        Self { value, span, kind: Kind::Value, has_won: false, ..*self }
    }
}

impl Node {
    fn new(key: Key, parent: Id<Self>, older_sibling: Id<Self>, depth: u8) -> Self {
        Self {
            key,
            parent,
            newest_child: Id::new(END),
            older_sibling,
            newest_claim: Id::new(END),
            field_slots: None,
            depth,
            children: 0,
        }
    }
}

impl Tree {
    pub fn new() -> Self {
        let nowhere = Span::new(staunch_core::FileId::ENTRY, 0..0);
        Self {
            nodes: PagedArena::starting_with(Node::new(Key::Field(0), ROOT, ROOT, 0)),
            claims: PagedArena::starting_with(Claim::new(Value::None, nowhere, Priority::Declared, Kind::Split)),
            clock: 0,
            texts: PagedArena::starting_with(EcoString::new()),
            includes: Arena::from_iter([None]),
            index: HashTable::new(),
            hasher: RandomState::default(),
        }
    }

    /// The position of a field, the key of a map, or a variant.
    #[inline]
    pub fn key(&self, node: Id<Node>) -> Value {
        match self.nodes[node].key {
            Key::Field(field) => Value::Int(field.into()),
            Key::Variant(variant) => Value::Tag(variant),
            Key::Text(text) => Value::Str(self.texts[text].clone()),
        }
    }

    #[inline]
    fn has_key(&self, node: Id<Node>, key: &Value) -> bool {
        match (self.nodes[node].key, key) {
            (Key::Field(field), &Value::Int(other)) => i64::from(field) == other,
            (Key::Variant(variant), &Value::Tag(other)) => variant == other,
            (Key::Text(text), Value::Str(other)) => self.texts[text] == *other,
            _ => false,
        }
    }

    /// The children of `node`, from the newest to the oldest.
    pub fn children(&self, node: Id<Node>) -> impl Iterator<Item = Id<Node>> {
        let listed = |child: Id<Node>| Some(child).filter(|child| child.index() != END);
        std::iter::successors(listed(self.nodes[node].newest_child), move |&child| {
            listed(self.nodes[child].older_sibling)
        })
    }

    /// The claims on `node`, from the newest to the oldest.
    pub fn claims_on(&self, node: Id<Node>) -> impl Iterator<Item = Id<Claim>> + Clone {
        let listed = |claim: Id<Claim>| Some(claim).filter(|claim| claim.index() != END);
        std::iter::successors(listed(self.nodes[node].newest_claim), move |&claim| listed(self.claims[claim].older))
    }

    /// The claims on `node` that `is_wanted` picks, in the order in which their statements ran.
    pub fn ordered(&self, node: Id<Node>, is_wanted: impl Fn(&Claim) -> bool) -> Vec<Id<Claim>> {
        let mut claims = Vec::from_iter(self.claims_on(node).filter(|&claim| is_wanted(&self.claims[claim])));
        self.put_in_order(&mut claims);
        claims
    }

    pub fn put_in_order(&self, claims: &mut [Id<Claim>]) {
        claims.sort_unstable_by_key(|&claim| (self.claims[claim].order, claim));
    }

    /// Whether a late claim is among the strongest on `node`.
    pub fn is_late(&self, node: Id<Node>) -> bool {
        let claims = self.claims_on(node).map(|claim| &self.claims[claim]);
        claims.map(|claim| (claim.priority, claim.kind == Kind::Late)).max().is_some_and(|strongest| strongest.1)
    }

    /// `node` and all below it, each before its children.
    pub fn nodes_within(&self, node: Id<Node>) -> impl Iterator<Item = Id<Node>> {
        let mut pending = vec![node];
        std::iter::from_fn(move || pending.pop().inspect(|&node| pending.extend(self.children(node))))
    }

    /// The claims on `node` and on all below it.
    pub fn claims_within(&self, node: Id<Node>) -> impl Iterator<Item = Id<Claim>> {
        self.nodes_within(node).flat_map(|node| self.claims_on(node))
    }

    pub fn older(&self, claim: Id<Claim>) -> Option<Id<Claim>> {
        Some(self.claims[claim].older).filter(|older| older.index() != END)
    }

    /// A span that is cheap to find, for an error about a limit: the newest claim on `node`, or else the start of the
    /// entry file.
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
        if self.nodes[parent].children <= MOST_UNINDEXED_CHILDREN {
            return self.children(parent).find(|&child| self.has_key(child, key));
        }
        let hash = self.hash(parent, key);
        let is_wanted = |child| self.nodes[child].parent == parent && self.has_key(child, key);
        self.index.find(hash, |entry| entry.1 == hash && is_wanted(entry.0)).map(|entry| entry.0)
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
        meter.allocate(size_of::<Node>() + size_of::<EcoString>(), span)?;
        let key = match key {
            Value::Tag(variant) => Key::Variant(variant),
            Value::Str(text) => Key::Text(self.texts.push(text)),
            _ => Key::Field(key.int() as u32),
        };
        let child = self.nodes.push(Node::new(key, parent, newest_child, depth + 1));
        self.nodes[parent].newest_child = child;
        self.nodes[parent].children = children.min(MOST_UNINDEXED_CHILDREN) + 1;
        if children == MOST_UNINDEXED_CHILDREN {
            Vec::from_iter(self.children(parent)).into_iter().for_each(|child| self.add_to_index(child));
        } else if children > MOST_UNINDEXED_CHILDREN {
            self.add_to_index(child);
        }
        Ok(child)
    }

    fn add_to_index(&mut self, child: Id<Node>) {
        let hash = self.hash(self.nodes[child].parent, &self.key(child));
        self.index.insert_unique(hash, (child, hash), |entry| entry.1);
    }

    #[inline]
    pub fn claim(&mut self, node: Id<Node>, mut claim: Claim, meter: &mut Meter) -> Run<()> {
        meter.allocate(size_of::<Claim>(), claim.span)?;
        let id = self.claims.next_id();
        let older = std::mem::replace(&mut self.nodes[node].newest_claim, id);
        if claim.order == 0 {
            self.clock = self.clock.saturating_add(1);
            claim.order = self.clock;
        }
        self.claims.push(Claim { node, older, ..claim });
        Ok(())
    }

    pub fn mark(&self) -> Mark {
        Mark(self.nodes.next_id(), self.claims.next_id())
    }

    /// Removes the nodes and the claims that were added since `mark`. They go newest first, so each is at the head of
    /// its linked list when it is removed.
    pub fn rewind(&mut self, Mark(first_node, first_claim): Mark) {
        while let Some(Claim { node, older, .. }) = self.claims.pop_since(first_claim) {
            self.nodes[node].newest_claim = older;
        }
        for child in (first_node.index()..self.nodes.next_id().index()).rev().map(Id::new) {
            let Node { key, parent, older_sibling, .. } = self.nodes[child];
            self.nodes[parent].newest_child = older_sibling;
            if self.nodes[parent].children <= MOST_UNINDEXED_CHILDREN {
                self.nodes[parent].children -= 1;
            } else if let Ok(entry) = self.index.find_entry(self.hash(parent, &self.key(child)), |it| it.0 == child) {
                entry.remove();
            }
            if let Key::Text(text) = key {
                self.texts.pop_since(text);
            }
            self.nodes.pop_since(child);
        }
    }
}
