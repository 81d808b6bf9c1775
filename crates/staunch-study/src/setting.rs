//! The values that users give to params.

use staunch_core::data::{Data, Form, Tree};
use staunch_core::number::RealPrinter;
use staunch_stark::ir::{IrProgram, NameError, SlotId};
use staunch_stark::{Type, Value};

/// A value for a param, whose type is not known yet.
#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    /// As a user types it: a number, `true`, `false` or an enum value.
    Text(String),
    /// As a program computes it. A string names an enum value.
    Data(Data),
}

impl Setting {
    /// One for each entry of the map `fields`. An entry with no value leaves its param as it is.
    pub fn of_fields<'a>(fields: impl Tree<'a>) -> Vec<(String, Self)> {
        fields.entries().map(|(name, value)| (name.into(), Self::Data(value.to_data()))).collect()
    }

    /// What it means for the param called `name`, unless it has no value.
    pub fn resolve(&self, program: &IrProgram, name: &str) -> Result<Option<Value>, NameError> {
        let slot = program.param(name)?;
        (*self != Self::Data(Data::Null)).then(|| self.value(program, slot)).transpose()
    }

    /// What it means for the param in `slot`.
    pub(crate) fn value(&self, program: &IrProgram, slot: SlotId) -> Result<Value, NameError> {
        let read = |text| match program.read_value(slot, text)? {
            Value::Real(real) if !real.is_finite() => Err(program.wrong_value(slot, text)),
            value => Ok(value),
        };
        let data = match self {
            Self::Text(text) => return read(text.as_str()),
            Self::Data(data) => data,
        };
        match (data.form(), program.slots[slot].ty) {
            (Form::Int(int), Type::Int) => Ok(Value::Int(int)),
            (Form::Int(int), Type::Real) => Ok(Value::Real(int as f64)),
            (Form::Float(real), Type::Real) if real.is_finite() => Ok(Value::Real(real)),
            (Form::Bool(truth), Type::Bool) => Ok(Value::Bool(truth)),
            (Form::BigInt(text), _) | (Form::String(text), Type::Enum(_)) => read(text),
            _ => Err(program.wrong_value(slot, &described(data))),
        }
    }
}

/// `data` in a message.
pub(crate) fn described(data: &Data) -> String {
    match data.form() {
        Form::Null => "None".into(),
        Form::Bool(truth) => truth.to_string(),
        Form::Int(int) => int.to_string(),
        Form::BigInt(digits) => digits.into(),
        Form::Float(real) => RealPrinter::default().with_point(real).into(),
        Form::String(text) => format!("{text:?}"),
        Form::List(_) => "[…]".into(),
        Form::Map(_) => "{…}".into(),
    }
}
