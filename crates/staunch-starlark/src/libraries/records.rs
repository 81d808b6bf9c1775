//! `struct` and `module`.

use crate::value::Flavour;
use crate::{Arguments, Builtin, Result, StringBytes, Value};

pub(crate) static STRUCT: Builtin =
    Builtin::new("struct", |arguments| record(Flavour::Struct, Value::NONE, arguments.only_keywords()?));

pub(crate) static MODULE: Builtin = Builtin::new("module", |arguments| {
    let (StringBytes(_),) = arguments.split().0.positional()?;
    record(Flavour::Module, arguments.values[0].clone(), arguments)
});

fn record(flavour: Flavour, brand: Value, arguments: &Arguments<'_>) -> Result<Value> {
    arguments.reject_duplicates()?;
    flavour.record(brand, arguments.keywords().map(|(name, value)| (name.clone(), value.clone())))
}
