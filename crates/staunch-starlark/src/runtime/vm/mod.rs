//! The machine. `execute` runs instructions, and calls between Starlark functions, until something needs the whole
//! thread: a call that goes through Rust, an error, a deferred call or a `load`. The other modules do those.

mod append;
mod bind;
mod call;
mod execute;
mod stack;
mod trail;
mod unwind;

pub(crate) use call::Deferred;
pub(crate) use stack::{Stack, next_bucket};
pub(crate) use trail::Trail;

use crate::{Failure, Value};

/// How a call ends.
pub(crate) enum Outcome {
    Value(Value),
    /// An error, or a bare tag.
    Error(Value),
    Failure(Failure),
}

impl Outcome {
    /// For the result of something that returns errors, or does not.
    #[inline]
    fn of(result: Value, returns_errors: bool) -> Self {
        if returns_errors && result.signals_error() { Self::Error(result) } else { Self::Value(result) }
    }
}
