//! The actions that statements perform on the merge tree. A part is a recorded list of actions, which `include`
//! replays.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use staunch_core::Span;
use staunch_core::limits::deeper;

use super::tree::{Claim, Kind};
use crate::eval::{Machine, Run};
use crate::program::Priority;
use crate::value::{Height, Value};

/// One step that a statement takes in the merge tree, relative to the current node.
#[derive(Clone, Debug)]
pub enum Action {
    /// Moves to a child.
    Enter(Value, Span),
    /// Moves up this many levels.
    Leave(usize),
    Claim {
        value: Value,
        span: Span,
        priority: Priority,
        kind: Kind,
    },
    Include(Height, Arc<Part>, Span),
}

/// The value of a `part { … }` expression or of a part file. Two parts are the same if they have the same origin and
/// equal inputs.
#[derive(Debug)]
pub struct Part {
    /// Its expression, or the start of its file.
    pub origin: Span,
    /// The values of the parameters and loop variables that were in scope.
    pub inputs: Vec<Value>,
    pub actions: Vec<Action>,
}

/// The origin and the inputs of a part.
pub type Identity = (Span, Vec<Value>);

impl Action {
    /// The least height of a part that holds this action.
    pub fn height(&self) -> Height {
        match self {
            Self::Claim { value, .. } => value.height().saturating_add(1),
            Self::Include(height, ..) => height + 1,
            Self::Enter(..) | Self::Leave(_) => 0,
        }
    }
}

impl Machine<'_> {
    #[inline]
    pub fn act(&mut self, action: Action) -> Run<()> {
        let merge = &mut self.merge;
        match action {
            Action::Enter(key, span) => merge.cursor = merge.tree.child(merge.cursor, key, &mut self.meter, span)?,
            Action::Leave(levels) => merge.cursor = merge.tree.ancestor(merge.cursor, levels as u32),
            Action::Claim { value, span, priority, kind } => {
                let mut claim = Claim::new(value, span, priority, kind);
                claim.via = merge.via;
                merge.tree.claim(merge.cursor, claim, &mut self.meter)?;
            }
            Action::Include(_, part, span) => self.replay(&part, span)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn replay(&mut self, part: &Arc<Part>, span: Span) -> Run<()> {
        self.include(part, span, |machine| part.actions.iter().try_for_each(|action| machine.act(action.clone())))
    }

    /// Calls `contribute` to make the claims of `part`, unless the current node has included the same part before.
    pub fn include(&mut self, part: &Arc<Part>, span: Span, contribute: impl FnOnce(&mut Self) -> Run<()>) -> Run<()> {
        if self.enters_first_time(part, span)? {
            let outer = std::mem::replace(&mut self.merge.via, self.merge.tree.includes.push(Some(span)));
            deeper(|| contribute(self))?;
            self.merge.via = outer;
        }
        Ok(())
    }

    /// Records that the current node includes `part`. Returns whether this is the first time.
    pub fn enters_first_time(&mut self, part: &Part, span: Span) -> Run<bool> {
        // The hash decides which parts are compared, and so how much fuel is spent. Its seed must be fixed.
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        let mut bytes = 64;
        part.origin.hash(&mut hasher);
        part.inputs.iter().for_each(|input| hash_prefix(input, 3, &mut hasher, &mut bytes));
        self.meter.read(bytes, span)?;
        let key = (self.merge.cursor, hasher.finish());
        let mut alike = self.merge.included.remove(&key).unwrap_or_default();
        let mut is_new = true;
        for (_, inputs) in alike.iter().filter(|other| other.0 == part.origin) {
            self.meter.spend(1, span)?;
            is_new = is_new && !self.all_equal(inputs, &part.inputs, span)?;
        }
        alike.reserve_exact(usize::from(alike.is_empty()));
        if is_new {
            alike.push((part.origin, part.inputs.clone()));
        }
        self.merge.included.insert(key, alike);
        if is_new {
            self.meter.allocate(128 + size_of_val(&part.inputs[..]), span)?;
        }
        Ok(is_new)
    }
}

/// Hashes the first few items of the top `levels` of a value, and adds the bytes that it reads to `bytes`.
fn hash_prefix(value: &Value, levels: u8, hasher: &mut impl Hasher, bytes: &mut usize) {
    *bytes += value.bytes() + 8;
    value.hash(hasher);
    if let Some(levels) = levels.checked_sub(1) {
        value.items().iter().take(8 << levels).for_each(|item| hash_prefix(item, levels, hasher, bytes));
    }
}
