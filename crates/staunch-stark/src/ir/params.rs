//! Overriding params, without lowering again.

use staunch_core::{Diagnostic, Diagnostics};

use super::{IrProgram, NameError, SlotId, SlotKind};
use crate::DiagnosticKind;
use crate::eval::EvalError;
use crate::semantics::constants::Constants;
use crate::{Type, Value};

impl IrProgram {
    /// Overrides a param for the runs that start from now on. An int will do for a real.
    ///
    /// ```
    /// use staunch_stark::eval::Simulation;
    /// use staunch_stark::{UntypedStarkSpecification, Value, lower};
    ///
    /// let source = "param RATE = 1.5; const TWICE = 2 * RATE; variables { real x = TWICE; }";
    /// let mut program = lower(&UntypedStarkSpecification::parse(source)?.check()?)?;
    /// program.set_param("RATE", Value::Int(4))?;
    /// assert_eq!(Simulation::new(&program, 0)?.state(), [Value::Real(8.0)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_param(&mut self, name: &str, value: Value) -> Result<(), NameError> {
        self.set_slot(self.param(name)?, value).map(drop)
    }

    /// Gives the value as it is stored.
    pub(crate) fn set_slot(&mut self, slot: SlotId, value: Value) -> Result<Value, NameError> {
        let value = match (self.slots[slot].ty, value) {
            (Type::Real, Value::Int(int)) => Value::Real(int as f64),
            (Type::Enum(id), Value::Enum(_, index)) if index as usize >= self.enums[id].values.len() => {
                return Err(self.wrong_value(slot, &index.to_string()));
            }
            (ty, value) if ty == value.ty() => value,
            _ => return Err(self.wrong_value(slot, &format!("{value:?}"))),
        };
        self.overrides.retain(|&(overridden, _)| overridden != slot);
        self.overrides.push((slot, value));
        Ok(value)
    }

    /// The same, for a value as a user types it: a number with or without a sign, `true`, `false`, or an enum value.
    pub fn set_param_from_text(&mut self, name: &str, text: &str) -> Result<(), NameError> {
        self.set_param(name, self.read_value(self.param(name)?, text)?)
    }

    /// The value that a user means by `text` for the param in `slot`.
    pub fn read_value(&self, slot: SlotId, text: &str) -> Result<Value, NameError> {
        let value = match self.slots[slot].ty {
            Type::Int => text.parse().ok().map(Value::Int),
            // Rust also reads `inf` and `NaN`, which are no literals here.
            Type::Real => text.parse().ok().filter(|_| text.contains(|c: char| c.is_ascii_digit())).map(Value::Real),
            Type::Bool => text.parse().ok().map(Value::Bool),
            Type::Enum(id) => {
                self.enums[id].values.iter().position(|value| value == text).map(|index| Value::Enum(id, index as u32))
            }
        };
        value.ok_or_else(|| self.wrong_value(slot, text))
    }

    /// Evaluates the constants with the params as they now stand, and reports all that fail. A run reports the first.
    pub fn check_constants(&self) -> Result<(), Diagnostics> {
        match Constants::evaluate_all(self) {
            Ok(_) => Ok(()),
            Err(errors) => Err(errors.iter().map(|error| error.to_diagnostic()).collect::<Vec<_>>().into()),
        }
    }

    /// The params that were overridden, with their values.
    pub fn overrides(&self) -> &[(SlotId, Value)] {
        &self.overrides
    }

    /// Every param with its value, in source order.
    pub fn params(&self) -> Result<Vec<(SlotId, Value)>, EvalError> {
        let constants = Constants::evaluate(self)?;
        let slots = self.globals.iter().map(|global| global.slot);
        let params = slots.filter(|&slot| self.slots[slot].kind == SlotKind::Param);
        Ok(params.map(|slot| (slot, constants.global(slot))).collect())
    }

    /// The slot of the param called `name`.
    pub fn param(&self, name: &str) -> Result<SlotId, NameError> {
        let of_kind = |kind| {
            let slots = self.globals.iter().map(|global| global.slot);
            slots.filter(move |&slot| self.slots[slot].kind == kind).map(|slot| (self.slots[slot].name.as_str(), slot))
        };
        if of_kind(SlotKind::Const).any(|(constant, _)| constant == name) {
            let error = Diagnostic::error(format!("`{name}` is a constant, so it cannot be overridden"));
            return Err(NameError(
                error.with_code(DiagnosticKind::WrongOverride.code()).with_help("declare it with `param`").into(),
            ));
        }
        self.find("param", name, of_kind(SlotKind::Param))
    }

    /// The error for a `value`, as its author wrote it, that the param in `slot` cannot take.
    pub fn wrong_value(&self, slot: SlotId, value: &str) -> NameError {
        let ty = self.slots[slot].ty;
        let real = value.parse::<f64>().ok();
        let expected = match ty {
            Type::Int => "an int".into(),
            Type::Real if real.is_some() => "a finite number".into(),
            Type::Real => "a number".into(),
            Type::Bool => "`true` or `false`".into(),
            Type::Enum(id) => format!("one of `{}`", self.enums[id].values.join("`, `")),
        };
        let error = Diagnostic::error(format!("the param `{}` takes {expected}, not `{value}`", self.slots[slot].name));
        let mut error = error
            .with_code(DiagnosticKind::WrongOverride.code())
            .with_note("a param keeps the type of its initial value");
        if ty == Type::Int && real.is_some() && value.contains('.') {
            error = error.with_help("for a real param, write that value with a point, as in `1.0`");
        }
        NameError(error.into())
    }
}
