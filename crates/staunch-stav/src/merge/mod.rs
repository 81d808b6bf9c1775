//! Merging. Each contribution is a claim on one node of a tree of attributes, and the tree is resolved from its root.
//!
//! A struct or a map that is claimed whole is split only when its node is resolved, so a late one needs no other path.

mod checks;
mod errors;
mod explain;
mod late;
mod leaves;
mod pages;
mod parts;
mod postponed;
mod resolve;
mod tree;

use foldhash::HashMap;
use staunch_core::arena::Id;
use staunch_core::{Diagnostic, Reports, Span};

pub use self::checks::Labels;
pub use self::explain::Contribution;
pub use self::parts::{Action, Part};
use self::tree::{Claim, DIRECT, Node, ROOT};
pub use self::tree::{Kind, Tree};

use crate::value::Value;

/// A merged value, or None if what is wrong with it has been reported.
type Merged = crate::eval::Run<Option<Value>>;

pub struct Merge {
    pub tree: Tree,
    /// Whether the tree is to stay whole, to tell where each part of the result came from.
    pub keeps_origins: bool,
    /// Whether the statements have all been reached, so that no more are postponed.
    is_resolving: bool,
    /// The node that the running statements are in.
    cursor: Id<Node>,
    /// The `include` that they came through.
    via: Id<Option<Span>>,
    /// The parts that have entered a node, by the node and a hash of the part.
    included: HashMap<(Id<Node>, u64), Vec<parts::Identity>>,
    /// The fields of the structs that are being resolved.
    field_slots: Vec<late::FieldSlot>,
    /// The late claims that are waiting for what they read, each for the next.
    waiting: Vec<Id<Claim>>,
    /// The values of late bindings, by their node and their closure, which is kept so that its address stays its own.
    bindings: HashMap<late::Binding, (Value, Option<Value>)>,
    /// The refinements to test if the merge is clean.
    pending: Vec<checks::Pending>,
    /// The places that errors about a node have pointed at.
    origins: HashMap<Id<Node>, Span>,
    errors: Reports,
    /// The first error that a late value ran into.
    late_error: Option<Box<Diagnostic>>,
    /// Whether the claims disagree about which attributes there are.
    has_no_shape: bool,
}

impl Merge {
    pub fn new() -> Self {
        Self {
            tree: Tree::new(),
            keeps_origins: false,
            is_resolving: false,
            cursor: ROOT,
            via: DIRECT,
            included: HashMap::default(),
            field_slots: Vec::new(),
            waiting: Vec::new(),
            bindings: HashMap::default(),
            pending: Vec::new(),
            origins: HashMap::default(),
            errors: Reports::default(),
            late_error: None,
            has_no_shape: false,
        }
    }

    /// What is to be reported. A late value's error comes alone, as any evaluation's does, unless the attributes that it
    /// was computed for are themselves in doubt.
    pub fn take_errors(&mut self) -> Vec<Diagnostic> {
        self.late_error
            .take()
            .filter(|_| !self.has_no_shape)
            .map_or_else(|| std::mem::take(&mut self.errors).into_vec(), |error| vec![*error])
    }
}
