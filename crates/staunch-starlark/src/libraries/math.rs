//! The `math` module. `libm` gives the same bits on every machine.

use crate::builtins::universe::one;
use crate::value::{View, float};
use crate::{Arguments, Builtin, Result, Value, fail};

macro_rules! functions {
    ($($unary:ident),* ; $($binary:literal $function:ident),* ; $($other:expr),*) => {[
        $(Builtin::new(stringify!($unary), |arguments| unary(arguments, libm::$unary)),)*
        $(Builtin::new($binary, |arguments| arguments.positional().map(|(x, y)| libm::$function(x, y).into())),)*
        $($other),*
    ]};
}

pub(super) static FUNCTIONS: [Builtin; 28] = functions![
    acos, acosh, asin, asinh, atan, atanh, cos, cosh, exp, fabs, round, sin, sinh, sqrt, tan, tanh;
    "atan2" atan2, "copysign" copysign, "hypot" hypot, "mod" fmod, "pow" pow, "remainder" remainder;
    Builtin::new("ceil", |arguments| whole(arguments, f64::ceil)),
    Builtin::new("floor", |arguments| whole(arguments, f64::floor)),
    Builtin::new("degrees", |arguments| unary(arguments, f64::to_degrees)),
    Builtin::new("radians", |arguments| unary(arguments, f64::to_radians)),
    Builtin::new("gamma", |arguments| unary(arguments, libm::tgamma)),
    Builtin::new("log", log)
];

#[inline]
fn unary(arguments: &Arguments<'_>, function: fn(f64) -> f64) -> Result<Value> {
    arguments.positional().map(|(x,)| function(x).into())
}

fn whole(arguments: &Arguments<'_>, round: fn(f64) -> f64) -> Result<Value> {
    let number = one(arguments)?;
    if let View::Int(_) | View::Big(_) = number.view() {
        Ok(number.clone())
    } else {
        float::truncated(round(number.to()?))
    }
}

fn log(arguments: &Arguments<'_>) -> Result<Value> {
    match arguments.positional()? {
        (x, None) => Ok(libm::log(x).into()),
        (_, Some(1.0)) => fail!("division by zero"),
        (x, Some(base)) => Ok((libm::log(x) / libm::log(base)).into()),
    }
}
