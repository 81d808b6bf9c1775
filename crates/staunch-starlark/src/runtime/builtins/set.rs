//! The methods and the operators of sets.

use super::universe::one;
use crate::ast::BinaryOperator;
use crate::runtime::heap::Handle;
use crate::runtime::value::compare::is_within;
use crate::runtime::value::{Set, Table};
use crate::{Arguments, Builtin, Iterable, Result, Value, fail, meter};

pub(crate) static METHODS: [Builtin; 16] = [
    Builtin::new("add", add),
    Builtin::new("clear", clear),
    Builtin::new("difference", |arguments| narrowed(arguments, BinaryOperator::Subtract).map(Table::into_set)),
    Builtin::new("difference_update", difference_update),
    Builtin::new("discard", |arguments| remove(arguments).and(Ok(Value::NONE))),
    Builtin::new("intersection", |arguments| narrowed(arguments, BinaryOperator::BitAnd).map(Table::into_set)),
    Builtin::new("intersection_update", intersection_update),
    Builtin::new("isdisjoint", |arguments| with_other(arguments, are_disjoint).map(Value::from)),
    Builtin::new("issubset", |arguments| with_other(arguments, is_within).map(Value::from)),
    Builtin::new("issuperset", |arguments| is_superset(arguments).map(Value::from)),
    Builtin::new("pop", pop),
    Builtin::new("remove", |arguments| if remove(arguments)? { Ok(Value::NONE) } else { fail!("missing key") }),
    Builtin::new("symmetric_difference", symmetric_difference),
    Builtin::new("symmetric_difference_update", symmetric_difference_update),
    Builtin::new("union", union),
    Builtin::new("update", update),
];

/// The methods that Bazel's specification has and starlark-go lacks. `dir` leaves them out, because starlark-go's test
/// files compare its result with their own list.
pub(crate) const UNLISTED: [&str; 4] =
    ["difference_update", "intersection_update", "isdisjoint", "symmetric_difference_update"];

#[inline(always)]
fn this<'a>(arguments: &Arguments<'a>) -> &'a Handle<Set> {
    arguments.receiver.known()
}

pub(super) fn table_of(iterable: &Value) -> Result<Table> {
    let mut table = Table::default();
    match iterable.cast::<Set>() {
        Some(set) => set.read().copy(0),
        None => iterable.iterate()?.try_for_each(|item| table.insert(&item?, Value::NONE).map(drop)).and(Ok(table)),
    }
}

/// `left operator right`, with the elements in the order of `left` and then of `right`.
pub(crate) fn combine(operator: BinaryOperator, left: &Table, right: &Table) -> Result<Table> {
    let mut result = if operator == BinaryOperator::BitOr { left.copy(0)? } else { Table::default() };
    let mut add = |these: &Table, those: &Table, are_shared: bool| {
        these.iter().try_for_each(|entry| {
            if those.get_like(entry)?.is_some() == are_shared { result.push(entry.clone()) } else { Ok(()) }
        })
    };
    match operator {
        BinaryOperator::BitOr => add(right, left, false),
        BinaryOperator::BitAnd => add(left, right, true),
        BinaryOperator::BitXor => add(left, right, false).and_then(|()| add(right, left, false)),
        _ => add(left, right, false),
    }?;
    Ok(result)
}

fn with_other<T>(arguments: &Arguments<'_>, operation: impl FnOnce(&Table, &Table) -> Result<T>) -> Result<T> {
    let (Iterable(other),) = arguments.positional()?;
    with_table(other, |other| operation(&this(arguments).read(), other))
}

/// Runs `operation` on the elements of `iterable`, which are copied only if it is no set.
fn with_table<T>(iterable: &Value, operation: impl FnOnce(&Table) -> Result<T>) -> Result<T> {
    match iterable.cast::<Set>() {
        Some(set) => operation(&set.read()),
        None => operation(&table_of(iterable)?),
    }
}

fn are_disjoint(left: &Table, right: &Table) -> Result<bool> {
    if left.len() > right.len() {
        return are_disjoint(right, left);
    }
    for entry in left.iter() {
        if right.get_like(entry)?.is_some() {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_superset(arguments: &Arguments<'_>) -> Result<bool> {
    let (Iterable(other),) = arguments.positional()?;
    let this = this(arguments);
    if let Some(other) = other.cast::<Set>() {
        return is_within(&other.read(), &this.read());
    }
    // An element that cannot be in a set is a failure even after one that is missing.
    let mut has_all = true;
    other.any(|item| this.read().contains(item).map(|has| has_all &= has).and(Ok(false)))?;
    Ok(has_all)
}

/// The set, combined with each argument in turn by `-` or `&`.
fn narrowed(arguments: &Arguments<'_>, operator: BinaryOperator) -> Result<Table> {
    let Some((first, others)) = operands(arguments)?.split_first() else { return this(arguments).read().copy(0) };
    let mut result = with_table(first, |first| combine(operator, &this(arguments).read(), first))?;
    for other in others {
        result = with_table(other, |other| combine(operator, &result, other))?;
    }
    Ok(result)
}

fn symmetric_difference(arguments: &Arguments<'_>) -> Result<Value> {
    with_other(arguments, |this, other| combine(BinaryOperator::BitXor, this, other)).map(Table::into_set)
}

/// It takes time in proportion to the arguments, however large the set is.
fn difference_update(arguments: &Arguments<'_>) -> Result<Value> {
    // A set that cannot change is a failure even with no arguments.
    this(arguments).shrink_table("delete from")?;
    for_each_operand(arguments, |items| {
        let mut table = this(arguments).shrink_table("delete from")?;
        items.iter().try_for_each(|item| table.remove(item).map(drop))
    })?;
    Ok(Value::NONE)
}

fn intersection_update(arguments: &Arguments<'_>) -> Result<Value> {
    let common = narrowed(arguments, BinaryOperator::BitAnd)?;
    // The old elements are dropped once the set can be read again.
    let _old = std::mem::replace(&mut *this(arguments).shrink_table("delete from")?, common);
    Ok(Value::NONE)
}

fn symmetric_difference_update(arguments: &Arguments<'_>) -> Result<Value> {
    let (Iterable(other),) = arguments.positional()?;
    // The copy has each element once, and stays as it is if the argument is the set itself.
    let other = table_of(other)?;
    let mut table = this(arguments).change_table("insert into")?;
    meter::charge(other.len())?;
    for entry in other.iter() {
        if table.remove(&entry.key)?.is_none() {
            table.push(entry.clone())?;
        }
    }
    Ok(Value::NONE)
}

fn add(arguments: &Arguments<'_>) -> Result<Value> {
    this(arguments).insert(one(arguments)?, Value::NONE).map(Value::from)
}

fn clear(arguments: &Arguments<'_>) -> Result<Value> {
    let () = arguments.positional()?;
    let set = this(arguments);
    if set.read().len() > 0 {
        let _table = std::mem::take(&mut *set.shrink_table("clear")?);
    }
    Ok(Value::NONE)
}

fn remove(arguments: &Arguments<'_>) -> Result<bool> {
    let item = one(arguments)?;
    Ok(this(arguments).shrink_table("delete from")?.remove(item)?.is_some())
}

fn pop(arguments: &Arguments<'_>) -> Result<Value> {
    let () = arguments.positional()?;
    let Some(entry) = this(arguments).shrink_table("delete from")?.remove_first()? else { fail!("empty set") };
    Ok(entry.key)
}

/// The arguments of a method that takes any number of iterables.
fn operands<'a>(arguments: &Arguments<'a>) -> Result<&'a [Value]> {
    if !arguments.names.is_empty() {
        fail!("does not accept keyword arguments");
    }
    if let Some(index) = arguments.values.iter().position(|operand| !operand.is_iterable()) {
        fail!("argument #{} is not iterable: {}", index + 1, arguments.values[index].type_name());
    }
    Ok(arguments.values)
}

/// Visits the elements of each argument, once it is known that all those of the argument can be in a set.
fn for_each_operand(arguments: &Arguments<'_>, mut visit: impl FnMut(&[Value]) -> Result<()>) -> Result<()> {
    for operand in operands(arguments)? {
        let items = operand.items()?;
        items.iter().try_for_each(|item| item.hash().map(drop))?;
        visit(&items)?;
    }
    Ok(())
}

fn add_all(table: &mut Table, items: &[Value]) -> Result<()> {
    items.iter().try_for_each(|item| table.insert(item, Value::NONE).map(drop))
}

fn union(arguments: &Arguments<'_>) -> Result<Value> {
    let mut union = this(arguments).read().copy(0)?;
    for_each_operand(arguments, |items| add_all(&mut union, items))?;
    Ok(union.into_set())
}

fn update(arguments: &Arguments<'_>) -> Result<Value> {
    for_each_operand(arguments, |items| add_all(&mut *this(arguments).change_table("insert into")?, items))
        .map(Value::from)
}
