//! Rust values to and from Starlark ones, for the arguments and the results of builtins.

use dashu_int::IBig;

use crate::{Builtin, ErrorValue, Failure, Result, Value, fail, meter};

/// A type that a builtin can ask for as an argument.
pub trait FromValue<'a>: Sized {
    /// Converts `value`, or says what is wrong with it.
    fn from_value(value: &'a Value) -> Result<Self>;

    /// What stands for an argument that is not given, if it may be left out.
    #[inline(always)]
    fn missing() -> Option<Self> {
        None
    }
}

/// An argument that a `for` can go over.
#[derive(Clone, Copy, Debug)]
pub struct Iterable<'a>(pub &'a Value);

/// An argument that can be called.
#[derive(Clone, Copy, Debug)]
pub struct Callable<'a>(pub &'a Value);

/// A string, whether or not it is UTF-8.
#[derive(Clone, Copy, Debug)]
pub struct StringBytes<'a>(pub &'a [u8]);

/// An argument that may be `None`. One that may be left out is an `Option`.
#[derive(Clone, Copy, Debug)]
pub struct NoneOr<T>(pub Option<T>);

impl Value {
    /// The failure for a value that is not what is wanted: `got int, want string`.
    #[cold]
    pub fn unwanted(&self, wanted: &str) -> Failure {
        Failure::new(format_args!("got {}, want {wanted}", self.type_name()))
    }

    /// Converts it as an argument is.
    #[inline(always)]
    pub fn to<'a, T: FromValue<'a>>(&'a self) -> Result<T> {
        T::from_value(self)
    }
}

macro_rules! from_value {
    ($($target:ty: $wanted:literal, |$value:ident| $convert:expr;)*) => {$(
        impl<'a> FromValue<'a> for $target {
            #[inline(always)]
            fn from_value($value: &'a Value) -> Result<Self> {
                $convert.ok_or_else(|| $value.unwanted($wanted))
            }
        }
    )*};
}

from_value! {
    &'a Value: "any value", |value| Some(value);
    Value: "any value", |value| Some(value.clone());
    bool: "bool", |value| value.as_bool();
    f64: "float or int", |value| value.to_float()?;
    StringBytes<'a>: "string", |value| value.as_string_bytes().map(StringBytes);
    Iterable<'a>: "iterable", |value| value.is_iterable().then_some(Iterable(value));
    Callable<'a>: "callable", |value| value.callee().map(|_| Callable(value));
    ErrorValue: "error", |value| value.as_error();
}

macro_rules! from_int {
    ($($int:ty),*) => {$(
        impl FromValue<'_> for $int {
            #[inline(always)]
            fn from_value(value: &Value) -> Result<Self> {
                let small = value.as_small_int().and_then(|int| int.try_into().ok());
                small.map_or_else(|| wide_int(value, Self::MIN != 0, Self::BITS), Ok)
            }
        }
    )*};
}

from_int!(u8, i32, u32, i64, u64, usize, i128, u128);

#[cold]
fn wide_int<T: for<'a> TryFrom<&'a IBig>>(value: &Value, is_signed: bool, bits: u32) -> Result<T> {
    let int = value.as_big().ok_or_else(|| value.unwanted("int"))?;
    let sign = if is_signed { "signed" } else { "unsigned" };
    T::try_from(&int).or_else(|_| fail!("{} out of range (want value in {sign} {bits}-bit range)", value.brief()))
}

impl<'a> FromValue<'a> for &'a str {
    fn from_value(value: &'a Value) -> Result<Self> {
        let StringBytes(bytes) = value.to()?;
        meter::charge_bytes(bytes.len())?;
        str::from_utf8(bytes).or_else(|_| fail!("{} is not valid UTF-8", value.brief()))
    }
}

impl FromValue<'_> for String {
    fn from_value(value: &Value) -> Result<Self> {
        value.to::<&str>().map(String::from)
    }
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Option<T> {
    #[inline(always)]
    fn from_value(value: &'a Value) -> Result<Self> {
        value.to().map(Some)
    }

    #[inline(always)]
    fn missing() -> Option<Self> {
        Some(None)
    }
}

impl<'a, T: FromValue<'a>> FromValue<'a> for NoneOr<T> {
    #[inline(always)]
    fn from_value(value: &'a Value) -> Result<Self> {
        Ok(Self(if value.is_none() { None } else { Some(value.to()?) }))
    }
}

/// The elements of any iterable.
impl<T: for<'a> FromValue<'a>> FromValue<'_> for Vec<T> {
    fn from_value(value: &Value) -> Result<Self> {
        let convert = |(index, item): (_, &Value)| {
            item.to().map_err(|failure| failure.prefixed(format_args!("at index {index}, ")))
        };
        value.to::<Iterable<'_>>()?.0.items()?.iter().enumerate().map(convert).collect()
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(truth: bool) -> Self {
        Self::bool(truth)
    }
}

impl From<()> for Value {
    #[inline(always)]
    fn from((): ()) -> Self {
        Self::NONE
    }
}

impl From<&'static Builtin> for Value {
    #[inline(always)]
    fn from(builtin: &'static Builtin) -> Self {
        Self::builtin(builtin)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NONE, T::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    /// A new list.
    fn from(items: Vec<T>) -> Self {
        Self::list(items.into_iter().map(T::into))
    }
}
