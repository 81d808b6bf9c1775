//! `time.duration`: its text, its fields and its arithmetic.

use std::cmp::Ordering;
use std::fmt;

use staunch_core::data::Data;

use super::SECOND;
use crate::ast::{BinaryOperator, UnaryOperator};
use crate::runtime::value::View;
use crate::{Failure, Object, Printer, Result, Side, Value, fail};

const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

/// The units that are written, from the shortest.
const UNITS: [(&str, i64); 8] =
    [("ns", 1), ("us", 1000), ("μs", 1000), ("µs", 1000), ("ms", 1_000_000), ("s", SECOND), ("m", MINUTE), ("h", HOUR)];

const FIELDS: [(&str, i64); 6] = [
    ("hours", HOUR),
    ("minutes", MINUTE),
    ("seconds", SECOND),
    ("milliseconds", 1_000_000),
    ("microseconds", 1000),
    ("nanoseconds", 1),
];

/// A `time.duration`, in nanoseconds: up to 292 years either way. It displays as `1h30m0s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration(pub i64);

impl Duration {
    pub(super) fn new(nanoseconds: i128) -> Result<Self> {
        nanoseconds.try_into().map(Self).or_else(|_| fail!("duration out of range: it is longer than 292 years"))
    }

    /// A sign, and then numbers with units: `-1.5h30s`.
    pub(super) fn parse(text: &str) -> Result<Self> {
        let wrong = |problem: &str| Failure::new(format_args!("{problem} duration {}", Value::from(text).brief()));
        let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
        let mut total = 0i128;
        if rest == "0" || rest.is_empty() {
            return if rest.is_empty() { Err(wrong("invalid")) } else { Ok(Self(0)) };
        }
        while !rest.is_empty() {
            let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
            let (number, after) = rest.split_at(rest.find(|next| !is_numeric(next)).unwrap_or(rest.len()));
            let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
            let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
            let fraction = &fraction[..fraction.len().min(18)];
            let digits = format!("{whole}{fraction}").parse::<i128>().map_err(|_| wrong("invalid"))?;
            let &(_, length) = UNITS.iter().find(|(name, _)| *name == unit).ok_or_else(|| match unit {
                "" => wrong("missing unit in"),
                _ => wrong(&format!("unknown unit {} in", Value::from(unit).brief())),
            })?;
            total = total.saturating_add(digits.saturating_mul(length.into()) / 10i128.pow(fraction.len() as u32));
            rest = after;
        }
        Self::new(if text.starts_with('-') { -total } else { total })
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let length = i128::from(self.0).abs();
        let hours = length / i128::from(HOUR);
        let minutes = length / i128::from(MINUTE);
        let rest = length % i128::from(MINUTE);
        f.write_str(if self.0 < 0 { "-" } else { "" })?;
        if hours > 0 {
            write!(f, "{hours}h")?;
        }
        if minutes > 0 {
            write!(f, "{}m", minutes % 60)?;
        }
        let (name, unit) = UNITS[..6].iter().rfind(|unit| i128::from(unit.1) <= length).unwrap_or(&UNITS[5]);
        let fraction = format!(".{:01$}", rest % i128::from(*unit), unit.ilog10() as usize);
        write!(f, "{}{}{name}", rest / i128::from(*unit), fraction.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl Object for Duration {
    fn type_name(&self) -> &str {
        "time.duration"
    }

    fn print(&self, _: &Value, out: &mut Printer) -> Result<()> {
        out.display(self)
    }

    fn truth(&self, _: &Value) -> bool {
        self.0 != 0
    }

    fn hash(&self, _: &Value) -> Option<u64> {
        Some(self.0 as u64)
    }

    fn compare(&self, _: &Value, other: &Value) -> Option<Ordering> {
        other.as_object().map(|other| self.cmp(other))
    }

    fn field(&self, _: &Value, name: &str) -> Result<Option<Value>> {
        Ok(FIELDS.iter().find(|field| field.0 == name).map(|&(_, unit)| match unit {
            SECOND.. => ((self.0 / unit) as f64 + (self.0 % unit) as f64 / unit as f64).into(),
            _ => (self.0 / unit).into(),
        }))
    }

    fn field_names(&self, _: &Value) -> Vec<String> {
        FIELDS.iter().map(|field| field.0.into()).collect()
    }

    fn unary(&self, _: &Value, operator: UnaryOperator) -> Result<Option<Value>> {
        (operator == UnaryOperator::Minus).then(|| Self::new(-i128::from(self.0)).map(Value::object)).transpose()
    }

    fn binary(&self, _: &Value, operator: BinaryOperator, other: &Value, side: Side) -> Result<Option<Value>> {
        use BinaryOperator::*;
        let length = i128::from(self.0);
        let nanoseconds = match (operator, other.as_object::<Self>(), other.view()) {
            (Add, Some(other), _) => length + i128::from(other.0),
            (Subtract, Some(other), _) => length - i128::from(other.0),
            (Divide | FloorDivide, Some(other), _) => {
                return Value::from(self.0).binary(operator, &other.0.into()).map(Some);
            }
            (Multiply, _, View::Int(_) | View::Big(_)) => length.saturating_mul(other.to()?),
            (Divide, _, View::Int(_) | View::Float(_)) if side == Side::Right => {
                fail!("unsupported operation: {} / time.duration", other.type_name())
            }
            (Divide, _, View::Int(0) | View::Float(0.0)) => fail!("time.duration division by zero"),
            (Divide, _, View::Int(int)) => length / i128::from(int),
            (Divide, _, View::Float(float)) if !float.is_nan() => (self.0 as f64 / float) as i128,
            _ => return Ok(None),
        };
        Self::new(nanoseconds).map(Value::object).map(Some)
    }

    fn to_data(&self, _: &Value) -> Option<Data> {
        Some(Data::String(self.to_string().into()))
    }
}
