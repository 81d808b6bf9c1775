//! Merging: combines all that the statements contribute into one value.
//!
//! The merge tree has a node for each attribute, and each contribution is a *claim* on one node. After `port = 80` and
//! `port = force(443)`, the node `port` has two claims. Once every statement has run, the tree is *resolved* from its
//! root: at each leaf the claims of the highest priority win, and each struct or map is built from its children.
//!
//! A claim of a whole struct or map is split into claims on the children only when its node is resolved. A late value,
//! which reads `self`, is computed just before that, and from there on is treated like any other.

mod checks;
mod errors;
mod explain;
mod late;
mod leaves;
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

/// The result of resolving a node. `Ok(None)` means that an error was reported and the merge goes on, to find more.
/// `Err` ends the evaluation.
type Merged = crate::eval::Run<Option<Value>>;

/// The state of the merge during one evaluation.
pub struct Merge {
    pub tree: Tree,
    /// Whether to keep every node and claim, so that the host can ask where each part of the result came from.
    pub keeps_origins: bool,
    /// Whether resolving has begun. From then on no block is postponed.
    is_resolving: bool,
    /// The node that the running statements are in.
    cursor: Id<Node>,
    /// The `include` that the running statements came through.
    via: Id<Option<Span>>,
    /// The parts that each node has included, so that none is included twice. The key is the node and a hash of the
    /// part.
    included: HashMap<(Id<Node>, u64), Vec<parts::Identity>>,
    /// A stack with one slot for each field of each struct that is being resolved.
    field_slots: Vec<late::FieldSlot>,
    /// A stack of the late claims that are being computed. Each waits for the next, so a cycle can be read off it.
    waiting: Vec<Id<Claim>>,
    /// A cache of the values of late `let`s. The key holds the closure's address, so the closure is kept beside the
    /// value to stop that address from being reused.
    bindings: HashMap<late::Binding, (Value, Option<Value>)>,
    /// The refinements to test afterwards, if the merge has no errors.
    pending: Vec<checks::Pending>,
    /// A cache of the span at which errors about each node point.
    origins: HashMap<Id<Node>, Span>,
    errors: Reports,
    /// The first error that a late value ran into.
    late_error: Option<Box<Diagnostic>>,
    /// Whether a conflict leaves it unclear which attributes exist, such as one between two variants.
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

    /// The errors to report. Evaluation stops at its first error, so the error of a late value is reported alone. The
    /// exception is a conflict about which attributes exist: that may be the cause, so the merge's errors are reported.
    pub fn take_errors(&mut self) -> Vec<Diagnostic> {
        self.late_error
            .take()
            .filter(|_| !self.has_no_shape)
            .map_or_else(|| std::mem::take(&mut self.errors).into_vec(), |error| vec![*error])
    }
}
