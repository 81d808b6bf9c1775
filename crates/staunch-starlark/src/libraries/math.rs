//! The `math` module, whose results have the same bits on every machine.
//!
//! `pxfm` rounds correctly: it gives the float nearest to the exact result, and there is only one such float. `libm`
//! serves the operations that are exact, and `gamma`. It uses no function of the host's either, but its `exp`, `pow` and
//! the like are often one unit off, which shows in `pow(10, -5)`.

use crate::runtime::builtins::universe::one;
use crate::runtime::value::{View, float};
use crate::{Arguments, Builtin, Result, Value, fail};

pub(super) static FUNCTIONS: [Builtin; 28] = [
    Builtin::new("acos", |arguments| unary(arguments, pxfm::f_acos)),
    Builtin::new("acosh", |arguments| unary(arguments, pxfm::f_acosh)),
    Builtin::new("asin", |arguments| unary(arguments, pxfm::f_asin)),
    Builtin::new("asinh", |arguments| unary(arguments, pxfm::f_asinh)),
    Builtin::new("atan", |arguments| unary(arguments, pxfm::f_atan)),
    Builtin::new("atanh", |arguments| unary(arguments, pxfm::f_atanh)),
    Builtin::new("cos", |arguments| unary(arguments, pxfm::f_cos)),
    Builtin::new("cosh", |arguments| unary(arguments, pxfm::f_cosh)),
    Builtin::new("exp", |arguments| unary(arguments, pxfm::f_exp)),
    Builtin::new("sin", |arguments| unary(arguments, pxfm::f_sin)),
    Builtin::new("sinh", |arguments| unary(arguments, pxfm::f_sinh)),
    Builtin::new("tan", |arguments| unary(arguments, pxfm::f_tan)),
    Builtin::new("tanh", |arguments| unary(arguments, pxfm::f_tanh)),
    Builtin::new("atan2", |arguments| binary(arguments, pxfm::f_atan2)),
    Builtin::new("hypot", |arguments| binary(arguments, pxfm::f_hypot)),
    Builtin::new("pow", |arguments| binary(arguments, pxfm::f_pow)),
    Builtin::new("fabs", |arguments| unary(arguments, libm::fabs)),
    Builtin::new("round", |arguments| unary(arguments, libm::round)),
    Builtin::new("sqrt", |arguments| unary(arguments, libm::sqrt)),
    Builtin::new("copysign", |arguments| binary(arguments, libm::copysign)),
    Builtin::new("mod", |arguments| binary(arguments, libm::fmod)),
    Builtin::new("remainder", |arguments| binary(arguments, libm::remainder)),
    Builtin::new("ceil", |arguments| whole(arguments, f64::ceil)),
    Builtin::new("floor", |arguments| whole(arguments, f64::floor)),
    Builtin::new("degrees", |arguments| unary(arguments, f64::to_degrees)),
    Builtin::new("radians", |arguments| unary(arguments, f64::to_radians)),
    Builtin::new("gamma", |arguments| unary(arguments, libm::tgamma)),
    Builtin::new("log", log),
];

#[inline]
fn unary(arguments: &Arguments<'_>, function: fn(f64) -> f64) -> Result<Value> {
    arguments.positional().map(|(x,)| function(x).into())
}

#[inline]
fn binary(arguments: &Arguments<'_>, function: fn(f64, f64) -> f64) -> Result<Value> {
    arguments.positional().map(|(x, y)| function(x, y).into())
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
        (x, None) => Ok(pxfm::f_log(x).into()),
        (_, Some(1.0)) => fail!("division by zero"),
        (x, Some(base)) => Ok((pxfm::f_log(x) / pxfm::f_log(base)).into()),
    }
}
