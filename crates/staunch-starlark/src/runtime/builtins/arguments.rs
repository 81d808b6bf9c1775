//! The arguments of a builtin, and their conversion to Rust types.

use std::fmt::Display;

use staunch_core::suggest::nearest;

use crate::{Failure, FromValue, Result, Value, fail};

/// The arguments of a call of a builtin.
///
/// ```
/// use staunch_starlark::{Environment, Thread, Value};
///
/// let greet = Value::function("greet", |_, arguments| {
///     let (name, times): (&str, Option<u8>) = arguments.named(["name", "times"])?;
///     Ok(format!("hello, {name}{}", "!".repeat(times.unwrap_or(1).into())).into())
/// });
/// let mut environment = Environment::default();
/// environment.insert("greet", greet);
///
/// let mut thread = Thread::default();
/// assert_eq!(thread.eval("greet('Ada', times = 2)", &environment)?.as_str(), Some("hello, Ada!!"));
/// let failure = thread.eval("greet(7)", &environment).unwrap_err();
/// assert_eq!(failure.message(), "greet: for parameter name: got int, want string");
/// # Ok::<(), staunch_starlark::Failure>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Arguments<'a> {
    pub(crate) receiver: &'a Value,
    /// The positional arguments, followed by one value for each of the `names`.
    pub(crate) values: &'a [Value],
    pub(crate) names: &'a [Value],
}

/// A tuple of `N` types that [`Arguments`] can be converted to.
pub trait Parameters<'a, const N: usize>: Sized {
    /// How many lead up to the last one that must be given.
    #[doc(hidden)]
    fn required() -> usize;

    #[doc(hidden)]
    fn convert(given: [Option<&'a Value>; N], names: &[&str]) -> Result<Self>;
}

impl<'a> Arguments<'a> {
    /// Positional arguments.
    #[inline(always)]
    pub fn new(values: &'a [Value]) -> Self {
        Self { receiver: const { &Value::NONE }, values, names: &[] }
    }

    /// For a method, the value whose method it is; otherwise `None`.
    #[inline(always)]
    pub fn receiver(&self) -> &'a Value {
        self.receiver
    }

    /// All the positional ones, as `*args` has them.
    #[inline(always)]
    pub fn rest(&self) -> &'a [Value] {
        &self.values[..self.values.len() - self.names.len()]
    }

    /// All the named ones, as `**kwargs` has them. The names are strings.
    #[inline(always)]
    pub fn keywords(&self) -> impl ExactSizeIterator<Item = (&'a Value, &'a Value)> + use<'a> {
        self.names.iter().zip(&self.values[self.rest().len()..])
    }

    /// The positional ones and the named ones apart, for parameters that take only the one kind or the other.
    #[inline(always)]
    pub fn split(&self) -> (Self, Self) {
        let (rest, named) = self.values.split_at(self.rest().len());
        (Self { values: rest, names: &[], ..*self }, Self { values: named, ..*self })
    }

    /// Fails if any is positional.
    #[inline]
    pub fn only_keywords(&self) -> Result<&Self> {
        if self.rest().is_empty() { Ok(self) } else { fail!("unexpected positional arguments") }
    }

    /// Fails if any is named.
    #[inline(always)]
    pub fn only_positional(&self) -> Result<&'a [Value]> {
        if self.names.is_empty() { Ok(self.values) } else { fail!("unexpected keyword arguments") }
    }

    /// Converts them for parameters that are given by position only. An `Option` may be left out.
    #[inline(always)]
    pub fn positional<P: Parameters<'a, N>, const N: usize>(&self) -> Result<P> {
        let values = self.only_positional()?;
        if !(P::required()..=N).contains(&values.len()) {
            return Err(wrong_count(values.len(), P::required(), N));
        }
        P::convert(std::array::from_fn(|index| values.get(index)), &[])
    }

    /// Converts them for parameters that are given by position or by these `names`. One whose name is empty is given by
    /// position only. An `Option` may be left out.
    #[inline(always)]
    pub fn named<P: Parameters<'a, N>, const N: usize>(&self, names: [&str; N]) -> Result<P> {
        let rest = self.rest();
        if rest.len() > N {
            return Err(wrong_count(rest.len(), 0, N));
        }
        let mut given = std::array::from_fn(|index| rest.get(index));
        if !self.names.is_empty() {
            self.place_keywords(&names, &mut given)?;
        }
        P::convert(given, &names)
    }

    #[inline(never)]
    fn place_keywords(&self, names: &[&str], given: &mut [Option<&'a Value>]) -> Result<()> {
        for (keyword, value) in self.keywords() {
            match names.iter().position(|name| !name.is_empty() && Some(name.as_bytes()) == keyword.as_string_bytes()) {
                Some(index) if given[index].replace(value).is_none() => {}
                Some(_) => fail!("got multiple values for keyword argument {keyword}"),
                None => {
                    let near = nearest(&keyword.name(), names.iter().copied());
                    let hint = near.map(|near| format!(" (did you mean {near}?)")).unwrap_or_default();
                    fail!("unexpected keyword argument {keyword}{hint}")
                }
            }
        }
        Ok(())
    }
}

#[cold]
fn wrong_count(given: usize, least: usize, most: usize) -> Failure {
    let bound = match () {
        () if least == most => "",
        () if given < least => "at least ",
        () => "at most ",
    };
    Failure::new(format_args!("got {given} arguments, want {bound}{}", given.clamp(least, most)))
}

#[inline(always)]
fn convert<'a, T: FromValue<'a>>(given: Option<&'a Value>, names: &[&str], index: usize) -> Result<T> {
    #[cold]
    fn blame(failure: Option<Failure>, names: &[&str], index: usize) -> Failure {
        let name: &dyn Display = match names.get(index) {
            None | Some(&"") => &(index + 1),
            Some(name) => name,
        };
        match failure {
            Some(failure) => failure.within(format_args!("for parameter {name}")),
            None => Failure::new(format_args!("missing argument for {name}")),
        }
    }
    match given {
        Some(value) => value.to().map_err(|failure| blame(Some(failure), names, index)),
        None => T::missing().ok_or_else(|| blame(None, names, index)),
    }
}

macro_rules! parameters {
    ($($count:literal: $($type:ident $index:literal)*;)*) => {$(
        impl<'a, $($type: FromValue<'a>),*> Parameters<'a, $count> for ($($type,)*) {
            #[inline(always)]
            fn required() -> usize {
                0 $(.max(usize::from($type::missing().is_none()) * ($index + 1)))*
            }

            #[inline(always)]
            fn convert(_given: [Option<&'a Value>; $count], _names: &[&str]) -> Result<Self> {
                Ok(($(convert::<$type>(_given[$index], _names, $index)?,)*))
            }
        }
    )*};
}

parameters! {
    0: ;
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}
