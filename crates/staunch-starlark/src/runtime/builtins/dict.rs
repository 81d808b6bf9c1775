//! `dict`, and the methods of dicts.

use crate::runtime::heap::Handle;
use crate::runtime::value::table::Entry;
use crate::runtime::value::{Dict, Table};
use crate::{Arguments, Builtin, Failure, Iterable, Result, Value, fail, meter};

pub(crate) static METHODS: [Builtin; 9] = [
    Builtin::new("clear", clear),
    Builtin::new("get", get),
    Builtin::new("items", |arguments| {
        listed(arguments, |entry| Value::small_tuple([entry.key.clone(), entry.value.clone()]))
    }),
    Builtin::new("keys", |arguments| listed(arguments, |entry| entry.key.clone())),
    Builtin::new("pop", pop),
    Builtin::new("popitem", popitem),
    Builtin::new("setdefault", setdefault),
    Builtin::new("update", update),
    Builtin::new("values", |arguments| listed(arguments, |entry| entry.value.clone())),
];

#[inline(always)]
fn this<'a>(arguments: &Arguments<'a>) -> &'a Handle<Dict> {
    arguments.receiver.known()
}

fn clear(arguments: &Arguments<'_>) -> Result<Value> {
    let () = arguments.positional()?;
    let _table = std::mem::take(&mut *this(arguments).shrink_table("clear")?);
    Ok(Value::NONE)
}

fn get(arguments: &Arguments<'_>) -> Result<Value> {
    let (key, default): (_, Option<&Value>) = arguments.positional()?;
    Ok(this(arguments).read().get(key)?.or(default).cloned().into())
}

#[inline]
fn listed(arguments: &Arguments<'_>, part: impl Fn(&Entry) -> Value) -> Result<Value> {
    let () = arguments.positional()?;
    let table = this(arguments).read();
    // `part` may allocate a tuple without checking the memory limit, so check for all of them here.
    meter::afford(table.len() * 32)?;
    table.map(part).map(Value::from)
}

fn pop(arguments: &Arguments<'_>) -> Result<Value> {
    let (key, default) = arguments.positional()?;
    let removed = this(arguments).shrink_table("delete from")?.remove(key)?;
    removed
        .map(|entry| entry.value)
        .or(default)
        .ok_or_else(|| Failure::new(format_args!("missing key {}", key.brief())))
}

fn popitem(arguments: &Arguments<'_>) -> Result<Value> {
    let () = arguments.positional()?;
    let Some(entry) = this(arguments).shrink_table("delete from")?.remove_first()? else { fail!("empty dict") };
    Ok(Value::small_tuple([entry.key, entry.value]))
}

fn setdefault(arguments: &Arguments<'_>) -> Result<Value> {
    let (key, default) = arguments.positional::<(_, Option<Value>), 2>()?;
    let dict = this(arguments);
    if let Some(value) = dict.read().get(key)? {
        return Ok(value.clone());
    }
    let value = Value::from(default);
    dict.insert(key, value.clone()).and(Ok(value))
}

fn update(arguments: &Arguments<'_>) -> Result<Value> {
    let dict = this(arguments);
    match (arguments.rest(), arguments.names) {
        ([other], []) if let Some(other) = other.cast::<Dict>().filter(|_| !other.is(dict.value())) => {
            dict.change_table("insert into")?.merge(&other.read())
        }
        _ => table(arguments).and_then(|table| dict.change_table("insert into")?.merge(&table)),
    }
    .map(Value::from)
}

pub(super) fn dict(arguments: &Arguments<'_>) -> Result<Value> {
    table(arguments).map(Table::into_dict)
}

/// The entries of the positional argument, and then the named ones.
fn table(arguments: &Arguments<'_>) -> Result<Table> {
    let (source,): (Option<Iterable<'_>>,) = arguments.split().0.positional()?;
    let mut table = match source {
        None => Table::with_capacity(arguments.names.len())?,
        Some(Iterable(source)) if let Some(dict) = source.cast::<Dict>() => dict.read().copy(arguments.names.len())?,
        Some(Iterable(source)) => from_pairs(source)?,
    };
    let mut has_replaced = false;
    for (name, value) in arguments.keywords() {
        has_replaced |= table.insert(name, value.clone())?.is_some();
    }
    if has_replaced {
        arguments.reject_duplicates()?;
    }
    Ok(table)
}

fn from_pairs(source: &Value) -> Result<Table> {
    let mut table = Table::default();
    if let Some(entries) = source.entries()? {
        return entries.into_iter().try_for_each(|(key, value)| table.insert(&key, value).map(drop)).and(Ok(table));
    }
    for (index, pair) in source.iterate()?.enumerate() {
        let pair = pair?;
        match (pair.is_iterable(), pair.length()) {
            (false, _) => fail!("dictionary update sequence element #{index} is not iterable ({})", pair.type_name()),
            (_, Some(length)) if length != 2 => {
                fail!("dictionary update sequence element #{index} has length {length}, want 2")
            }
            _ => pair.unpack(2).and_then(|pair| table.insert(&pair[0], pair[1].clone()))?,
        };
    }
    Ok(table)
}

impl Arguments<'_> {
    /// Fails if `**kwargs` has repeated a name.
    pub(crate) fn reject_duplicates(&self) -> Result<()> {
        let mut seen = Table::default();
        for name in self.names {
            if seen.insert(name, Value::NONE)?.is_some() {
                fail!("duplicate keyword arg: {}", name.brief());
            }
        }
        Ok(())
    }
}
