//! Matches the arguments of a call with the parameters of a Starlark function.
//!
//! There are four ways, from the fastest to the most general. [`positional`], [`in_order`] and [`rearranged`] work in the
//! registers where the caller left the arguments, and return false for a call that they cannot handle. [`from_values`]
//! handles any call, from a copy of its arguments.

use staunch_core::suggest::nearest;

use super::stack::clear;
use crate::runtime::code::{CallFlags, Layout};
use crate::runtime::heap::{Handle, Reading};
use crate::runtime::value::{Dict, Function, Table, Tuple};
use crate::{Failure, Result, Value, fail, meter};

/// A call with a longer `*args` than this is bound from a copy of its arguments.
const MOST_SPREAD: usize = 64;

/// The default of the parameter at `index`, which is not among the leading required ones; unbound if it has none.
#[inline(always)]
fn default(function: &Handle<Function>, index: usize) -> &Value {
    let layout = &function.code.layout;
    &function.tail()[layout.captures as usize + index - usize::from(layout.required)]
}

/// Completes a call whose `count` positional arguments are in place, if only defaults are missing.
#[inline(always)]
fn positional(function: &Handle<Function>, count: u16, frame: &mut [Value]) -> bool {
    let layout = &function.code.layout;
    let fits = layout.is_simple && layout.required <= count && count <= layout.positional;
    if fits && count < layout.positional {
        let defaults = &function.tail()[layout.captures as usize + usize::from(count - layout.required)..];
        for (parameter, default) in frame[count.into()..layout.positional.into()].iter_mut().zip(defaults) {
            parameter.store(default.clone());
        }
    }
    fits
}

/// Completes a call whose `count` arguments end in named ones, if those come in the order of the parameters.
#[inline(always)]
fn in_order(function: &Handle<Function>, frame: &mut [Value], count: usize, names: &[Value]) -> bool {
    let layout = &function.code.layout;
    let total = usize::from(layout.positional);
    let given = count - names.len();
    if !layout.is_simple || count > total || total > u64::BITS as usize {
        return false;
    }

    // 1. Set a bit for each parameter that is named. The names must follow their order, and skip no required one.
    let mut named = 0u64;
    {
        let parameters = function.code.parameters.read();
        let mut index = given;
        for name in names {
            while !parameters.key_at(index).is_some_and(|key| key.is(name)) {
                if index < layout.required.into() || index >= total {
                    return false;
                }
                index += 1;
            }
            named |= 1 << index;
            index += 1;
        }
        if index < layout.required.into() {
            return false;
        }
    }
    // 2. Move each named argument to its parameter, and fill the gaps with defaults. An argument only moves up, so
    // going from the last to the first overwrites none.
    let frame = &mut frame[..total];
    let mut unmoved = count;
    let mut index = total;
    while index > unmoved {
        index -= 1;
        if named >> index & 1 == 1 {
            unmoved -= 1;
            frame.swap(unmoved, index);
        } else {
            frame[index].store(default(function, index).clone());
        }
    }
    true
}

/// Turns the `count` arguments at the start of `frame` into the parameters, unless the call is an unusual one. `names` is
/// a tuple.
#[inline(never)]
pub(super) fn in_place(
    function: &Handle<Function>,
    frame: &mut [Value],
    count: usize,
    names: &Value,
    flags: CallFlags,
) -> Result<bool> {
    let names = names.known::<Tuple>().tail();
    if flags == CallFlags::default() && in_order(function, frame, count, names) {
        return Ok(true);
    }
    rearranged(function, frame, count, names, flags)
}

/// Like [`in_place`], for a call with only positional arguments.
#[inline(never)]
pub(super) fn positional_in_place(function: &Handle<Function>, frame: &mut [Value], count: u16) -> Result<bool> {
    if positional(function, count, frame) {
        return Ok(true);
    }
    rearranged(function, frame, count.into(), &[], CallFlags::default())
}

/// The general case of [`in_place`].
#[inline(never)]
fn rearranged(
    function: &Handle<Function>,
    frame: &mut [Value],
    count: usize,
    names: &[Value],
    flags: CallFlags,
) -> Result<bool> {
    let has_rest = flags.has(CallFlags::REST);
    let has_keywords = flags.has(CallFlags::KEYWORDS);
    let layout = &function.code.layout;
    let rest_at = count - usize::from(has_rest) - usize::from(has_keywords);
    let reach = count + MOST_SPREAD + usize::from(layout.registers);
    let is_usual = !flags.has(CallFlags::DEFER | CallFlags::ERRDEFER)
        && frame.len() > reach + names.len()
        && (!has_rest || frame[rest_at].as_sequence().is_some_and(|rest| rest.len() <= MOST_SPREAD))
        && (!has_keywords || frame[count - 1].cast::<Dict>().is_some());
    if !is_usual {
        return Ok(false);
    }
    let (parameters, spare) = frame.split_at_mut(reach);
    rearrange(function, parameters, spare, rest_at, names, flags)
        .inspect_err(|_| clear(&mut frame[..reach + names.len()]))?;
    Ok(true)
}

/// Does the work of [`rearranged`]. `spare` is scratch space, which holds no object before or after.
#[inline(always)]
fn rearrange(
    function: &Handle<Function>,
    frame: &mut [Value],
    spare: &mut [Value],
    rest_at: usize,
    names: &[Value],
    flags: CallFlags,
) -> Result<()> {
    // 1. Move the named arguments, `*args` and `**kwargs` out of the way.
    let mut given = rest_at - names.len();
    spare.iter_mut().zip(&mut frame[given..rest_at]).for_each(|(place, value)| std::mem::swap(place, value));
    let rest = flags.has(CallFlags::REST).then(|| frame[rest_at].take());
    let keywords = flags.has(CallFlags::KEYWORDS).then(|| frame[rest_at + usize::from(rest.is_some())].take());

    // 2. Spread `*args` after the positional arguments, and collect those that no parameter takes.
    if let Some(items) = rest.as_ref().and_then(Value::as_sequence).as_deref() {
        for (place, item) in frame[given..][..items.len()].iter_mut().zip(items) {
            place.store(item.clone());
        }
        given += items.len();
    }
    let keywords = keywords.as_ref().map(Value::known::<Dict>);
    let named = names.len() + keywords.map_or(0, |keywords| keywords.table.len());
    if named == 0 && u16::try_from(given).is_ok_and(|given| positional(function, given, frame)) {
        return Ok(());
    }
    let surplus = &mut frame[given.min(function.code.layout.positional.into())..given];
    let surplus = surplus_of(function, given, surplus.iter_mut().map(Value::take))?;

    // 3. Bind the named arguments, then `**kwargs`, and then the defaults.
    let mut binder = Binder::new(function, frame, given, surplus, named);
    for (name, value) in names.iter().zip(spare) {
        binder.keyword(name, value.take())?;
    }
    if let Some(keywords) = keywords {
        for entry in keywords.read().iter() {
            binder.keyword(check_keyword(&entry.key)?, entry.value.clone())?;
        }
    }
    binder.finish()
}

/// Fills the parameters in `frame`. The last of the `values` are those of `names`.
#[inline(always)]
pub(super) fn from_values(
    function: &Handle<Function>,
    values: impl ExactSizeIterator<Item = Value>,
    names: &[Value],
    frame: &mut [Value],
) -> Result<()> {
    if !names.is_empty()
        || !function.code.layout.is_simple
        || values.len() != usize::from(function.code.layout.positional)
    {
        return from_any_values(function, values, names, frame);
    }
    frame.iter_mut().zip(values).for_each(|(parameter, value)| parameter.store(value));
    Ok(())
}

/// The general case of [`from_values`].
#[inline(never)]
fn from_any_values(
    function: &Handle<Function>,
    mut values: impl ExactSizeIterator<Item = Value>,
    names: &[Value],
    frame: &mut [Value],
) -> Result<()> {
    let given = values.len() - names.len();
    let by_position = given.min(function.code.layout.positional.into());
    frame.iter_mut().zip(values.by_ref().take(by_position)).for_each(|(parameter, value)| *parameter = value);
    if values.len() == 0 && positional(function, by_position as u16, frame) {
        return Ok(());
    }
    let surplus = surplus_of(function, given, values.by_ref().take(given - by_position))?;
    let mut binder = Binder::new(function, frame, given, surplus, names.len());
    names.iter().zip(values).try_for_each(|(name, value)| binder.keyword(name, value))?;
    binder.finish()
}

/// Pays for a key of `**kwargs`, which must be a string.
#[inline(always)]
pub(super) fn check_keyword(key: &Value) -> Result<&Value> {
    if key.as_string_bytes().is_none() {
        fail!("keywords must be strings, not {}", key.type_name());
    }
    meter::charge(1).and(Ok(key))
}

/// The tuple for the function's `*args`, made of the `surplus` positional arguments. Fails if there are some and the
/// function has no `*args`. `given` counts all the positional arguments, for that message.
#[inline(always)]
fn surplus_of(
    function: &Handle<Function>,
    given: usize,
    surplus: impl ExactSizeIterator<Item = Value>,
) -> Result<Option<Value>> {
    match (function.code.layout.has_rest, surplus.len()) {
        (true, _) => Value::tuple_of(surplus).map(Some),
        (false, 0) => Ok(None),
        (false, _) => Err(too_many(&function.code.info.name, &function.code.layout, given)),
    }
}

/// Binds the named arguments and the defaults of a call, once its positional arguments are in place.
struct Binder<'a> {
    function: &'a Handle<Function>,
    parameters: Reading<'a, Table>,
    frame: &'a mut [Value],
    by_position: usize,
    /// How many named arguments are still to come, which bounds the size of `**kwargs`.
    keywords_left: usize,
    others: Option<Table>,
}

impl<'a> Binder<'a> {
    #[inline(always)]
    fn new(
        function: &'a Handle<Function>,
        frame: &'a mut [Value],
        given: usize,
        surplus: Option<Value>,
        keywords: usize,
    ) -> Self {
        let layout = &function.code.layout;
        let by_position = given.min(layout.positional.into());
        let named = usize::from(layout.named);
        frame[by_position..named].iter_mut().for_each(|parameter| parameter.store(Value::UNBOUND));
        if let Some(surplus) = surplus {
            frame[named] = surplus;
        }
        Self {
            function,
            parameters: function.code.parameters.read(),
            frame,
            by_position,
            keywords_left: keywords,
            others: layout.has_keywords.then(Table::default),
        }
    }

    #[inline(always)]
    fn keyword(&mut self, keyword: &Value, value: Value) -> Result<()> {
        let parameters = &self.parameters;
        let name = &self.function.code.info.name;
        let is_repeated = match (parameters.position(keyword)?, &mut self.others) {
            (Some(index), _) => !std::mem::replace(&mut self.frame[index], value).is_unbound(),
            (None, Some(others)) => {
                others.reserve(self.keywords_left)?;
                others.insert(keyword, value)?.is_some()
            }
            (None, None) => return Err(unexpected(name, parameters, keyword)),
        };
        self.keywords_left = self.keywords_left.saturating_sub(1);
        if is_repeated {
            fail!("function {name} got multiple values for parameter {}", keyword.brief());
        }
        Ok(())
    }

    #[inline(always)]
    fn finish(self) -> Result<()> {
        let Self { function, parameters, frame, by_position, others, .. } = self;
        let layout = &function.code.layout;
        let mut is_complete = true;
        if let Some(others) = others {
            frame[usize::from(layout.named) + usize::from(layout.has_rest)] = others.into_dict();
        }
        for (parameter, index) in frame[by_position..layout.named.into()].iter_mut().zip(by_position..) {
            if parameter.is_unbound() && index >= layout.required.into() {
                *parameter = default(function, index).clone();
            }
            is_complete &= !parameter.is_unbound();
        }
        if is_complete { Ok(()) } else { Err(missing(&function.code.info.name, &parameters, frame)) }
    }
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

#[cold]
fn too_many(name: &str, layout: &Layout, given: usize) -> Failure {
    let most = layout.positional;
    let bound = if layout.required < most { "at most " } else { "" };
    Failure::new(match layout.named {
        0 if !layout.has_keywords => format!("function {name} accepts no arguments ({given} given)"),
        _ => {
            format!("function {name} accepts {bound}{most} positional argument{} ({given} given)", plural(most.into()))
        }
    })
}

#[cold]
fn unexpected(name: &str, parameters: &Table, keyword: &Value) -> Failure {
    if parameters.iter().any(|entry| entry.key.as_tuple().is_some_and(|only| only[0].order_as_string(keyword).is_eq()))
    {
        return Failure::new(format_args!(
            "function {name} got a value for positional-only parameter {}",
            keyword.brief()
        ));
    }
    let near = nearest(&keyword.name(), parameters.iter().filter_map(|entry| entry.key.as_str()));
    let hint = near.map(|near| format!(" (did you mean {near}?)")).unwrap_or_default();
    Failure::new(format_args!("function {name} got an unexpected keyword argument {}{hint}", keyword.brief()))
}

#[cold]
fn missing(name: &str, parameters: &Table, frame: &[Value]) -> Failure {
    let unbound = parameters.iter().zip(frame).filter(|(_, value)| value.is_unbound());
    let names: Vec<_> =
        unbound.map(|(entry, _)| entry.key.as_tuple().map_or(&entry.key, |only| &only[0]).name()).collect();
    let count = names.len();
    Failure::new(format_args!("function {name} missing {count} argument{} ({})", plural(count), names.join(", ")))
}
