//! The arithmetic operators, for every type.

use super::{Dict, List, Side, Str, View, compare, float, int};
use crate::ast::{BinaryOperator, UnaryOperator};
use crate::limits::MAX_LENGTH;
use crate::runtime::buffer::Buffer;
use crate::runtime::builtins::{format, set};
use crate::runtime::heap::Handle;
use crate::runtime::types;
use crate::{DiagnosticKind, Failure, Result, Value, fail};

/// The fast path of `left operator right`, for two numbers that each fit in a word. Returns `None` for other operands,
/// for a fault, and for a result that does not fit in a word.
#[inline(always)]
pub(crate) fn quick(operator: BinaryOperator, left: &Value, right: &Value) -> Option<Value> {
    if let Some((left, right)) = left.tagged_ints(right).filter(|_| operator != BinaryOperator::Divide) {
        return int::quick(operator, left, right);
    }
    let number = |value: &Value| value.as_small_float().or_else(|| Some(value.as_small_int()? as f64));
    Value::small_float(float::binary(operator, number(left)?, number(right)?)?)
}

impl Value {
    /// `self + right`, which is fastest for two strings or two lists.
    #[inline(never)]
    pub(crate) fn sum(&self, right: &Self) -> Result<Self> {
        if let Some(short) = self.short_sum(right) {
            Ok(short)
        } else if let (Some(left), Some(right)) = (self.as_string_bytes(), right.as_string_bytes()) {
            Self::concatenated(left, right)
        } else if let (Some(left), Some(right)) = (self.cast::<List>(), right.cast::<List>()) {
            sum_of_lists(left, right)
        } else {
            self.binary(BinaryOperator::Add, right)
        }
    }

    /// `self operator right`. Of `and` and `or`, both operands are given, so nothing is cut short.
    #[inline(never)]
    pub fn binary(&self, operator: BinaryOperator, right: &Self) -> Result<Self> {
        use BinaryOperator::*;
        if let Some(left) = self.as_big()
            && let Some(right) = right.as_big()
            && let Some(int) = int::binary(operator, &left, &right)?
        {
            return Ok(int);
        }
        Ok(match (operator, self.view(), right.view()) {
            (Add, View::Str(left), View::Str(right)) => Self::concatenated(left, right)?,
            (Add, View::Bytes(left), View::Bytes(right)) => Self::bytes_of([left, right])?,
            (Add, View::List(left), View::List(right)) => sum_of_lists(left, right)?,
            (Add, View::Tuple(left), View::Tuple(right)) => {
                let item = |at: usize| left.get(at).unwrap_or_else(|| &right[at - left.len()]).clone();
                Self::tuple_of((0..left.len() + right.len()).map(item))?
            }
            (Remainder, View::Str(template), _) => format::interpolate(template, right)?,
            (BitOr, View::Dict(left), View::Dict(right)) => {
                let mut union = left.read().copy(0)?;
                union.merge(&right.read())?;
                union.into_dict()
            }
            (BitOr | BitAnd | BitXor | Subtract, View::Set(left), View::Set(right)) => {
                set::combine(operator, &left.read(), &right.read())?.into_set()
            }
            (_, View::Record(left), View::Record(right)) if let Some(sum) = left.combine(operator, right)? => sum,
            (Multiply, _, View::Int(_) | View::Big(_)) if let Some(repeated) = repeat(self, right)? => repeated,
            (Multiply, View::Int(_) | View::Big(_), _) if let Some(repeated) = repeat(right, self)? => repeated,
            (And | Or, ..) => if self.truth() == (operator == And) { right } else { self }.clone(),
            _ if operator.is_comparison() => compare::holds(operator, self, right)?.into(),
            _ if let Some(number) = with_floats(operator, self, right)? => number,
            _ => return self.host_binary(operator, right),
        })
    }

    pub(super) fn host_binary(&self, operator: BinaryOperator, right: &Self) -> Result<Self> {
        for (this, other, side) in [(self, right, Side::Left), (right, self, Side::Right)] {
            if let View::Host(object) = this.view()
                && let Some(result) = object.binary(this, operator, other, side)?
            {
                return Ok(result);
            }
        }
        if operator == BinaryOperator::BitOr
            && let Some(union) = types::union_of(self, right)?
        {
            return Ok(union);
        }
        fail!("unknown binary op: {} {operator} {}", self.type_name(), right.type_name())
    }

    /// `operator self`
    #[inline(never)]
    pub fn unary(&self, operator: UnaryOperator) -> Result<Self> {
        Ok(match (operator, self.view()) {
            (UnaryOperator::Not, _) => (!self.truth()).into(),
            (UnaryOperator::Plus, View::Int(_) | View::Big(_) | View::Float(_)) => self.clone(),
            (UnaryOperator::Minus, View::Int(int)) => (-int).into(),
            (UnaryOperator::Minus, View::Big(int)) => Self::big(-int)?,
            (UnaryOperator::Minus, View::Float(float)) => (-float).into(),
            (UnaryOperator::Invert, View::Int(int)) => (!int).into(),
            (UnaryOperator::Invert, View::Big(int)) => Self::big(!int)?,
            (_, View::Host(object)) if let Some(result) = object.unary(self, operator)? => result,
            _ => fail!("unknown unary op: {operator} {}", self.type_name()),
        })
    }

    /// `self = self + right`. A string or a list that nothing else refers to grows in place, so that building one up
    /// takes linear time.
    #[inline(never)]
    pub(crate) fn add_to(&mut self, right: &Self) -> Result<()> {
        if let (Some(string), Some(more)) = (self.cast_mut::<Str>(), right.as_string_bytes())
            && string.append_in_place(more)?
        {
            return Ok(());
        }
        if let (Some(list), Some(more)) = (self.cast::<List>(), right.cast::<List>())
            && self.is_unique()
            && let Ok(mut items) = list.write_acyclic()
        {
            return items.extend_from_slice(&more.read());
        }
        *self = self.sum(right)?;
        Ok(())
    }

    /// `self operator= right`, which changes a list or a dict for all who hold it.
    #[inline(never)]
    pub(crate) fn update(&mut self, operator: BinaryOperator, right: &Self) -> Result<()> {
        match (operator, self.cast::<List>(), self.cast::<Dict>().zip(right.cast::<Dict>())) {
            (BinaryOperator::Add, Some(list), _) if right.is_iterable() => list.extend(right, "apply += to"),
            (BinaryOperator::Add, ..) => self.add_to(right),
            (BinaryOperator::BitOr, _, Some((dict, more))) => {
                let mut table = dict.change_table("apply |= to")?;
                if self.is(right) { Ok(()) } else { table.merge(&more.read()) }
            }
            _ => self.binary(operator, right).map(|result| *self = result),
        }
    }
}

fn with_floats(operator: BinaryOperator, left: &Value, right: &Value) -> Result<Option<Value>> {
    use BinaryOperator::*;
    let is_number = |value: &Value| matches!(value.view(), View::Int(_) | View::Big(_) | View::Float(_));
    let has_floats = matches!(operator, Add | Subtract | Multiply | Divide | FloorDivide | Remainder);
    if !has_floats || !is_number(left) || !is_number(right) {
        return Ok(None);
    }
    let result = left.to_float()?.zip(right.to_float()?).and_then(|(left, right)| float::binary(operator, left, right));
    match (result, operator) {
        (None, Divide) => fail!("floating-point division by zero"),
        (None, FloorDivide) => fail!("floored division by zero"),
        (None, Remainder) => fail!("floating-point modulo by zero"),
        _ => Ok(result.map(Value::from)),
    }
}

#[inline(never)]
fn sum_of_lists(left: &Handle<List>, right: &Handle<List>) -> Result<Value> {
    let (left, right) = (left.read(), right.read());
    let mut items = Buffer::<Value>::with_capacity(left.len() + right.len())?;
    items.extend_from_slice(&left)?;
    items.extend_from_slice(&right)?;
    Ok(items.into())
}

fn repeat(sequence: &Value, count: &Value) -> Result<Option<Value>> {
    let times = |length: usize| {
        let times = usize::try_from(count.as_saturated_int().unwrap_or(0).max(0)).unwrap_or(usize::MAX);
        let problem = match length {
            1.. if times > MAX_LENGTH => format!("repeat count {} too large", count.brief()),
            _ if length.saturating_mul(times) > MAX_LENGTH => format!("excessive repeat ({length} * {times} elements)"),
            _ => return Ok(times),
        };
        Err(Failure::of_kind(DiagnosticKind::Memory, format_args!("{problem}: the result would not fit in memory")))
    };
    Ok(Some(match sequence.view() {
        View::Str(bytes) => Value::filled_text(bytes.len() * times(bytes.len())?, |all| {
            let mut done = bytes.len().min(all.len());
            all[..done].copy_from_slice(&bytes[..done]);
            while done < all.len() {
                all.copy_within(..done.min(all.len() - done), done);
                done *= 2;
            }
        })?,
        View::Bytes(bytes) => Value::bytes_of([&Buffer::repeated(bytes, times(bytes.len())?)?])?,
        View::Tuple(items) => {
            Value::tuple_of((0..items.len() * times(items.len())?).map(|at| items[at % items.len()].clone()))?
        }
        View::List(list) => Buffer::repeated(&list.read(), times(list.items.len())?)?.into(),
        _ => return Ok(None),
    }))
}
