//! The methods and the operators of sets.

use super::universe::one;
use crate::ast::BinaryOperator;
use crate::heap::Handle;
use crate::value::compare::is_within;
use crate::value::{Set, Table};
use crate::{Arguments, Builtin, Iterable, Result, Value, fail};

pub(crate) static METHODS: [Builtin; 12] = [
    Builtin::new("add", add),
    Builtin::new("clear", clear),
    Builtin::new("difference", |arguments| combined(arguments, BinaryOperator::Subtract)),
    Builtin::new("discard", |arguments| remove(arguments).and(Ok(Value::NONE))),
    Builtin::new("intersection", |arguments| combined(arguments, BinaryOperator::BitAnd)),
    Builtin::new("issubset", |arguments| with_other(arguments, is_within).map(Value::from)),
    Builtin::new("issuperset", |arguments| is_superset(arguments).map(Value::from)),
    Builtin::new("pop", pop),
    Builtin::new("remove", |arguments| if remove(arguments)? { Ok(Value::NONE) } else { fail!("missing key") }),
    Builtin::new("symmetric_difference", |arguments| combined(arguments, BinaryOperator::BitXor)),
    Builtin::new("union", union),
    Builtin::new("update", update),
];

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
    match other.cast::<Set>() {
        Some(other) => operation(&this(arguments).read(), &other.read()),
        None => operation(&this(arguments).read(), &table_of(other)?),
    }
}

fn is_superset(arguments: &Arguments<'_>) -> Result<bool> {
    let ((Iterable(other),), this) = (arguments.positional()?, this(arguments));
    if let Some(other) = other.cast::<Set>() {
        return is_within(&other.read(), &this.read());
    }
    // An element that cannot be in a set is a failure even after one that is missing.
    let mut has_all = true;
    other.any(|item| this.read().contains(item).map(|has| has_all &= has).and(Ok(false)))?;
    Ok(has_all)
}

fn combined(arguments: &Arguments<'_>, operator: BinaryOperator) -> Result<Value> {
    with_other(arguments, |this, other| combine(operator, this, other)).map(Table::into_set)
}

fn add(arguments: &Arguments<'_>) -> Result<Value> {
    this(arguments).insert(one(arguments)?, Value::NONE).map(Value::from)
}

fn clear(arguments: &Arguments<'_>) -> Result<Value> {
    let ((), set) = (arguments.positional()?, this(arguments));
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

/// Visits the elements of each argument, once it is known that all those of the argument can be in a set.
fn for_each_operand(arguments: &Arguments<'_>, mut visit: impl FnMut(&[Value]) -> Result<()>) -> Result<()> {
    if !arguments.names.is_empty() {
        fail!("does not accept keyword arguments");
    }
    for (index, operand) in arguments.values.iter().enumerate() {
        if !operand.is_iterable() {
            fail!("argument #{} is not iterable: {}", index + 1, operand.type_name());
        }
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
