//! Equality and order.

use std::cmp::Ordering;

use super::{Str, Table, View, float, text};
use crate::ast::BinaryOperator;
use crate::runtime::heap::Kind;
use crate::{Result, Value, fail, meter};

impl Value {
    /// `self == other`. Fails on a cyclic value.
    #[inline(always)]
    pub fn equals(&self, other: &Self) -> Result<bool> {
        self.quick_equals(other).map_or_else(|| equal(self, other), Ok)
    }

    /// `self == other`, if their words tell.
    #[inline(always)]
    pub(crate) fn quick_equals(&self, other: &Self) -> Option<bool> {
        (self.tagged_ints(other).is_some() || self.equals_only_itself()).then(|| self.is(other))
    }

    /// How `self` stands to `other` under `<`. Fails if they have no order; two sets are in order if one holds the other.
    pub fn compare(&self, other: &Self) -> Result<Option<Ordering>> {
        order(BinaryOperator::Less, self, other)
    }
}

#[inline(never)]
pub(crate) fn equal(left: &Value, right: &Value) -> Result<bool> {
    if let (Some(one), Some(other)) = (left.cast::<Str>(), right.cast::<Str>()) {
        return if left.is(right) { Ok(true) } else { equal_bytes(one.tail(), other.tail()) };
    }
    if let (Some(one), Some(other)) = (left.as_tuple(), right.as_tuple()) {
        return if left.is(right) { Ok(true) } else { all_equal(one, other) };
    }
    if right.equals_only_itself() {
        return Ok(left.is(right));
    }
    quick_order(left, right).map_or_else(|| other_equal(left, right), |order| Ok(order.is_eq()))
}

#[inline(never)]
fn other_equal(left: &Value, right: &Value) -> Result<bool> {
    match (left.view(), right.view()) {
        (View::Big(_), View::Int(_)) | (View::Int(_), View::Big(_)) => Ok(false),
        (View::Bytes(left), View::Bytes(right)) => equal_bytes(left, right),
        (View::List(left), View::List(right)) => all_equal(&left.read(), &right.read()),
        (View::Dict(left), View::Dict(right)) => equal_tables(&left.read(), &right.read()),
        (View::Set(left), View::Set(right)) => equal_tables(&left.read(), &right.read()),
        (View::Range(left), View::Range(right)) => Ok(left == right),
        (View::Record(left), View::Record(right))
            if left.record_kind.is_map() && left.record_kind == right.record_kind =>
        {
            let names = left.names.value();
            let others = right.names.value();
            let has_same_brand = is_surely_equal(&left.brand, &right.brand)
                || meter::nested("comparison", || left.brand.equals(&right.brand))?;
            Ok(has_same_brand && (names.is(others) || names.equals(others)?) && all_equal(left.tail(), right.tail())?)
        }
        (View::Tag(left), View::Tag(right)) => Ok(left == right),
        (View::Error(left), View::Error(right)) => Ok(*left.tag == *right.tag),
        (View::Host(object), View::Host(_)) => meter::nested("comparison", || object.equals(left, right)),
        _ => Ok(order_numbers(left, right)?.map_or(left.is(right), Ordering::is_eq)),
    }
}

/// Compares the last bytes first, since strings that differ, such as names and paths, often share their starts.
#[inline]
pub(super) fn equal_bytes(left: &[u8], right: &[u8]) -> Result<bool> {
    let may_be_equal = left.len() == right.len() && left.last() == right.last();
    Ok(may_be_equal && meter::charge_bytes(left.len()).and(Ok(text::are_equal(left, right)))?)
}

/// Whether the two are the same value, and so equal without a look inside. Mutable containers are left out, since
/// comparing one that holds itself must fail.
#[inline(always)]
fn is_surely_equal(one: &Value, other: &Value) -> bool {
    one.is(other) && matches!(one.kind(), None | Some(Kind::Str | Kind::Tuple | Kind::Function | Kind::Type))
}

/// How many elements at the start are surely equal. They need no recursion, and most sequences have no others.
#[inline(always)]
fn common_start(left: &[Value], right: &[Value]) -> Result<usize> {
    let count = left.iter().zip(right).take_while(|(one, other)| is_surely_equal(one, other)).count();
    meter::charge(count).and(Ok(count))
}

#[inline]
pub(crate) fn all_equal(left: &[Value], right: &[Value]) -> Result<bool> {
    if left.len() != right.len() {
        return Ok(false);
    }
    let start = common_start(left, right)?;
    Ok(start == left.len() || meter::nested("comparison", || each_equal(&left[start..], &right[start..]))?)
}

fn each_equal(left: &[Value], right: &[Value]) -> Result<bool> {
    for (one, other) in left.iter().zip(right) {
        meter::charge(1)?;
        if !is_surely_equal(one, other) && !one.equals(other)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn equal_tables(left: &Table, right: &Table) -> Result<bool> {
    Ok(left.len() == right.len() && meter::nested("comparison", || is_within(left, right))?)
}

/// Whether `outer` has every key of `inner`, with an equal value.
pub(crate) fn is_within(inner: &Table, outer: &Table) -> Result<bool> {
    for entry in inner.iter() {
        if !outer.get_like(entry)?.map_or(Ok(false), |value| entry.value.equals(value))? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn order_numbers(left: &Value, right: &Value) -> Result<Option<Ordering>> {
    Ok(match (left.view(), right.view()) {
        (View::Float(left), View::Float(right)) => Some(float::order(left, right)),
        (View::Float(left), View::Int(_) | View::Big(_)) => right.as_big().map(|int| float::order_with_int(left, &int)),
        (View::Int(_) | View::Big(_), View::Float(_)) => order_numbers(right, left)?.map(Ordering::reverse),
        (View::Big(left), View::Big(right)) => {
            meter::charge(left.as_sign_words().1.len() / 2)?;
            Some(left.cmp(right))
        }
        (View::Int(_) | View::Big(_), View::Int(_) | View::Big(_)) => left.as_big().partial_cmp(&right.as_big()),
        _ => None,
    })
}

/// The order of two numbers that fit in a word, where no rounding is needed.
#[inline(always)]
pub(crate) fn quick_order(left: &Value, right: &Value) -> Option<Ordering> {
    if let Some((left, right)) = left.tagged_ints(right) {
        return Some(left.cmp(&right));
    }
    let exact =
        |number: &Value| number.as_small_float().or_else(|| Some(i32::try_from(number.as_small_int()?).ok()?.into()));
    Some(float::order(exact(left)?, exact(right)?))
}

/// How `left` stands to `right`. The operator is only for the message.
#[inline(always)]
pub(crate) fn order(operator: BinaryOperator, left: &Value, right: &Value) -> Result<Option<Ordering>> {
    quick_order(left, right).map_or_else(|| other_order(operator, left, right, false), |order| Ok(Some(order)))
}

/// The slow path of [`order`]. With `are_elements`, two equal values count as `Equal` even if their type has no order,
/// so that `[None] <= [None]` holds.
pub(crate) fn other_order(
    operator: BinaryOperator,
    left: &Value,
    right: &Value,
    are_elements: bool,
) -> Result<Option<Ordering>> {
    Ok(Some(match (left.view(), right.view()) {
        (View::Str(left), View::Str(right)) | (View::Bytes(left), View::Bytes(right)) => {
            meter::charge_bytes(left.len().min(right.len()))?;
            left.cmp(right)
        }
        (View::Bool(left), View::Bool(right)) => left.cmp(&right),
        (View::Tuple(left), View::Tuple(right)) => return order_sequences(operator, left, right),
        (View::List(left), View::List(right)) => return order_sequences(operator, &left.read(), &right.read()),
        (View::Set(left), View::Set(right)) => {
            let left = left.read();
            let right = right.read();
            let order = left.len().cmp(&right.len());
            let is_nested = if order.is_le() { is_within(&left, &right)? } else { is_within(&right, &left)? };
            return Ok(is_nested.then_some(order));
        }
        (View::Host(object), View::Host(_)) if let Some(order) = object.compare(left, right) => order,
        _ if let Some(order) = order_numbers(left, right)? => order,
        _ if are_elements && left.equals(right)? => Ordering::Equal,
        _ => fail!("{} {operator} {} not implemented", left.type_name(), right.type_name()),
    }))
}

fn order_sequences(operator: BinaryOperator, left: &[Value], right: &[Value]) -> Result<Option<Ordering>> {
    let start = left.iter().zip(right).take_while(|(one, other)| one.is(other) && !one.is_object()).count();
    meter::charge(start)?;
    meter::nested("comparison", || {
        for (left, right) in left[start..].iter().zip(&right[start..]) {
            meter::charge(1)?;
            let order = match quick_order(left, right) {
                None => other_order(operator, left, right, true)?,
                order => order,
            };
            if order != Some(Ordering::Equal) {
                return Ok(order);
            }
        }
        Ok(Some(left.len().cmp(&right.len())))
    })
}

/// Whether `left operator right` holds, for a comparison or a test of membership.
#[inline(always)]
pub(crate) fn holds(operator: BinaryOperator, left: &Value, right: &Value) -> Result<bool> {
    let is = |wanted: fn(Ordering) -> bool| Ok(order(operator, left, right)?.is_some_and(wanted));
    match operator {
        BinaryOperator::Less => is(Ordering::is_lt),
        BinaryOperator::LessOrEqual => is(Ordering::is_le),
        BinaryOperator::Greater => is(Ordering::is_gt),
        BinaryOperator::GreaterOrEqual => is(Ordering::is_ge),
        BinaryOperator::In => right.contains(left),
        BinaryOperator::NotIn => right.contains(left).map(|is_in| !is_in),
        BinaryOperator::Equal => left.equals(right),
        _ => left.equals(right).map(|is_equal| !is_equal),
    }
}
