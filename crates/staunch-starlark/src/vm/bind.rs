//! Matches the arguments of a call with the parameters of a Starlark function.

use staunch_core::suggest::nearest;

use crate::code::{Layout, Registers};
use crate::heap::Handle;
use crate::value::{Function, Table};
use crate::{Failure, Result, Value, fail, meter};

/// The default of the parameter at `index`, which is not among the leading required ones; unbound if it has none.
#[inline(always)]
fn default(function: &Handle<Function>, index: usize) -> &Value {
    let layout = &function.code.layout;
    &function.tail()[layout.captures as usize + index - usize::from(layout.required)]
}

/// Completes a call whose `count` positional arguments are in place, if only defaults are missing.
#[inline(always)]
pub(super) fn in_place(function: &Handle<Function>, count: u16, parameters: &mut [Value]) -> bool {
    let layout = &function.code.layout;
    let fits = layout.is_simple && layout.required <= count && count <= layout.positional;
    if fits && count < layout.positional {
        (count.into()..layout.positional.into()).for_each(|index| parameters[index] = default(function, index).clone());
    }
    fits
}

/// Fills the parameters in `frame`. The last of the `values` are those of `names`.
#[inline]
pub(super) fn bind(
    function: &Handle<Function>,
    mut values: impl ExactSizeIterator<Item = Value>,
    names: &[Value],
    frame: &mut Registers,
) -> Result<()> {
    let (layout, name) = (&function.code.layout, &function.code.info.name);
    let (given, named) = (values.len() - names.len(), usize::from(layout.named));
    let by_position = given.min(layout.positional.into());
    if given > by_position && !layout.has_rest {
        return Err(too_many(name, layout, given));
    }
    frame.iter_mut().zip(values.by_ref().take(by_position)).for_each(|(parameter, value)| *parameter = value);
    if layout.is_simple && by_position == named && names.is_empty() {
        return Ok(());
    }
    meter::charge(named - by_position + names.len())?;
    frame[by_position..named].fill_with(|| Value::UNBOUND);
    if layout.has_rest {
        frame[named] = Value::tuple_of(values.by_ref().take(given - by_position))?;
    }

    let (parameters, mut others) = (function.code.parameters.read(), Table::default());
    for (keyword, value) in names.iter().zip(values) {
        let is_repeated = match parameters.position(keyword)? {
            Some(index) => !std::mem::replace(&mut frame[index], value).is_unbound(),
            None if layout.has_keywords => others.insert(keyword, value)?.is_some(),
            None => return Err(unexpected(name, &parameters, keyword)),
        };
        if is_repeated {
            fail!("function {name} got multiple values for parameter {}", keyword.brief());
        }
    }
    if layout.has_keywords {
        frame[named + usize::from(layout.has_rest)] = others.into_dict();
    }

    for (index, parameter) in frame[..named].iter_mut().enumerate().skip(by_position.max(layout.required.into())) {
        if parameter.is_unbound() {
            *parameter = default(function, index).clone();
        }
    }
    if frame[by_position..named].iter().any(Value::is_unbound) {
        Err(missing(name, &parameters, frame))
    } else {
        Ok(())
    }
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

#[cold]
fn too_many(name: &str, layout: &Layout, given: usize) -> Failure {
    let (most, bound) = (layout.positional, if layout.required < layout.positional { "at most " } else { "" });
    Failure::new(match layout.named {
        0 if !layout.has_keywords => format!("function {name} accepts no arguments ({given} given)"),
        _ => {
            format!("function {name} accepts {bound}{most} positional argument{} ({given} given)", plural(most.into()))
        }
    })
}

#[cold]
fn unexpected(name: &str, parameters: &Table, keyword: &Value) -> Failure {
    let near = nearest(&keyword.name(), parameters.iter().filter_map(|entry| entry.key.as_str()));
    let hint = near.map(|near| format!(" (did you mean {near}?)")).unwrap_or_default();
    Failure::new(format_args!("function {name} got an unexpected keyword argument {}{hint}", keyword.brief()))
}

#[cold]
fn missing(name: &str, parameters: &Table, frame: &Registers) -> Failure {
    let unbound = parameters.iter().zip(frame).filter(|(_, value)| value.is_unbound());
    let names: Vec<_> = unbound.map(|(entry, _)| entry.key.name()).collect();
    let count = names.len();
    Failure::new(format_args!("function {name} missing {count} argument{} ({})", plural(count), names.join(", ")))
}
