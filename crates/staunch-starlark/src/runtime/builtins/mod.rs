//! Functions and methods that are written in Rust, and those of the language itself.

mod arguments;
mod case;
pub(crate) mod dict;
pub(crate) mod format;
pub(crate) mod list;
pub(crate) mod set;
mod sort;
mod split;
pub(crate) mod string;
pub(crate) mod universe;

pub use arguments::{Arguments, Parameters};

use crate::runtime::types;
use crate::{Result, Thread, Value};

type Pure = fn(&Arguments<'_>) -> Result<Value>;
type Threaded = fn(&mut Thread, &Arguments<'_>) -> Result<Value>;

/// A function or a method in a `static`, which costs nothing to make or to share. For one that holds state, see
/// [`Value::function`]. Its name is put before the message of a failure that it returns.
///
/// ```
/// use staunch_starlark::{Builtin, Environment, Thread};
///
/// static DOUBLE: Builtin = Builtin::new("double", |arguments| {
///     let (number,): (i32,) = arguments.positional()?;
///     Ok((i64::from(number) * 2).into())
/// });
///
/// let mut environment = Environment::default();
/// environment.insert("double", &DOUBLE);
/// assert_eq!(Thread::default().eval("double(21)", &environment)?.as_int(), Some(42));
/// # Ok::<(), staunch_starlark::Failure>(())
/// ```
#[repr(align(16))]
pub struct Builtin {
    pub(crate) name: &'static str,
    body: Body,
    pub(crate) returns_errors: bool,
    /// For one that is also a type, what `type` gives of its values.
    pub(crate) instance_type: Option<&'static str>,
}

#[derive(Clone, Copy)]
enum Body {
    /// The machine calls it without leaving its loop.
    Pure(Pure),
    Threaded(Threaded),
    /// Two bodies: the first for a call with only positional arguments, and the second for any call. `max` is one,
    /// since it needs the thread only to call its `key`.
    Either(Pure, Threaded),
}

impl Builtin {
    /// One that needs only its arguments.
    pub const fn new(name: &'static str, body: fn(&Arguments<'_>) -> Result<Value>) -> Self {
        Self { name, body: Body::Pure(body), returns_errors: false, instance_type: None }
    }

    /// One that needs the thread, to call back or to reach the host's state.
    pub const fn with_thread(name: &'static str, body: fn(&mut Thread, &Arguments<'_>) -> Result<Value>) -> Self {
        Self { name, body: Body::Threaded(body), returns_errors: false, instance_type: None }
    }

    /// Makes it like a `!` function: a [`Tag`](crate::Tag) or an error that it returns needs `try` or `catch`.
    pub const fn returning_errors(self) -> Self {
        Self { returns_errors: true, ..self }
    }

    /// Makes it a type too, as `int` is. As an annotation it matches the values of which `type` gives `name`.
    pub const fn constructing(self, name: &'static str) -> Self {
        Self { instance_type: Some(name), ..self }
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    /// The body that the machine can call directly when all arguments are positional. There is none if the builtin
    /// needs the thread or may return an error.
    #[inline(always)]
    pub(crate) fn pure(&self) -> Option<Pure> {
        match self.body {
            Body::Pure(body) | Body::Either(body, _) if !self.returns_errors => Some(body),
            _ => None,
        }
    }

    /// Whether the body that `pure` returns can take named arguments too.
    #[inline(always)]
    pub(crate) fn is_always_pure(&self) -> bool {
        matches!(self.body, Body::Pure(_)) && !self.returns_errors
    }

    #[inline(always)]
    pub(crate) fn call_pure(&self, arguments: &Arguments<'_>) -> Result<Value> {
        self.pure().expect("the caller has looked")(arguments).map_err(|failure| failure.within(self.name))
    }

    #[inline]
    pub(crate) fn call(&self, thread: &mut Thread, arguments: &Arguments<'_>) -> Result<Value> {
        let result = match self.body {
            Body::Pure(body) => body(arguments),
            Body::Threaded(body) | Body::Either(_, body) => body(thread, arguments),
        };
        result.map_err(|failure| failure.within(self.name))
    }
}

/// The names that every file has, or has if its options allow types, and their values.
pub(crate) fn universe() -> impl Iterator<Item = (&'static str, Value)> {
    use universe::{ENUMERATE, LEN, RANGE, TUPLE, TYPE, ZIP};
    let functions = universe::FUNCTIONS.iter().chain([&ENUMERATE, &LEN, &RANGE, &TUPLE, &TYPE, &ZIP]);
    let constants = [("None", Value::NONE), ("True", Value::TRUE), ("False", Value::FALSE)];
    let functions = functions.chain(&types::FUNCTIONS).map(|builtin| (builtin.name, builtin.into()));
    constants.into_iter().chain(functions).chain(std::iter::once_with(|| ("typing", types::typing())))
}

pub(crate) fn universal(name: &str) -> Option<Value> {
    universe().find(|&(other, _)| other == name).map(|(_, value)| value)
}
