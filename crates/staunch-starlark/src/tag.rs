//! The identity of a class of error. It is not on the heap, so a failure can carry it to any thread.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A class of error. Each new one differs from all others, whatever its name; clones are equal. Any thread may hold it.
#[derive(Clone)]
pub struct Tag(Arc<str>);

impl Tag {
    /// A new tag.
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0
    }
}

impl PartialEq for Tag {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Tag {}

impl Hash for Tag {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).addr().hash(state);
    }
}

impl fmt::Debug for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
