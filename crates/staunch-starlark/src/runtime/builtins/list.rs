//! The methods of lists.

use super::universe::one;
use crate::runtime::heap::Handle;
use crate::runtime::value::{List, index};
use crate::{Arguments, Builtin, Iterable, Result, Value, fail};

pub(crate) static METHODS: [Builtin; 7] = [
    Builtin::new("append", |arguments| this(arguments).append(one(arguments)?.clone()).map(Value::from)),
    Builtin::new("clear", clear),
    Builtin::new("extend", extend),
    Builtin::new("index", position),
    Builtin::new("insert", insert),
    Builtin::new("pop", pop),
    Builtin::new("remove", remove),
];

#[inline(always)]
fn this<'a>(arguments: &Arguments<'a>) -> &'a Handle<List> {
    arguments.receiver.known()
}

fn clear(arguments: &Arguments<'_>) -> Result<Value> {
    let () = arguments.positional()?;
    let _items = std::mem::take(&mut *this(arguments).shrink("clear")?);
    Ok(Value::NONE)
}

fn extend(arguments: &Arguments<'_>) -> Result<Value> {
    let (Iterable(items),) = arguments.positional()?;
    this(arguments).extend(items, "extend").map(Value::from)
}

fn position(arguments: &Arguments<'_>) -> Result<Value> {
    let (wanted, start, end) = arguments.positional()?;
    let items = this(arguments).read();
    let span = index::span(start, end, items.len())?;
    match index::find(&items[span.clone()], wanted)? {
        Some(offset) => Ok((span.start + offset).into()),
        None => fail!("value not in list"),
    }
}

fn insert(arguments: &Arguments<'_>) -> Result<Value> {
    let (place, item): (&Value, Value) = arguments.positional()?;
    place.as_saturated_int().ok_or_else(|| place.unwanted("int").within("for parameter 1"))?;
    let mut items = this(arguments).change("insert into")?;
    let position = index::span(Some(place), None, items.len())?.start;
    items.insert(position, item).map(Value::from)
}

fn pop(arguments: &Arguments<'_>) -> Result<Value> {
    let (place,) = arguments.positional::<(Option<&Value>,), 1>()?;
    let list = this(arguments);
    if place.is_none()
        && let Ok(Some(last)) = list.write_acyclic().map(|mut items| items.pop())
    {
        return Ok(last);
    }
    let position = index::position(list.value(), place.unwrap_or(&(-1).into()), list.items.len())?;
    list.shrink("pop from")?.remove(position)
}

fn remove(arguments: &Arguments<'_>) -> Result<Value> {
    let wanted = one(arguments)?;
    let list = this(arguments);
    drop(list.shrink("remove from")?);
    let Some(position) = index::find(&list.read(), wanted)? else { fail!("element not found") };
    let _removed = list.shrink("remove from")?.remove(position)?;
    Ok(Value::NONE)
}
