//! The instruction loop.

use std::hint::{black_box, cold_path};
use std::ptr;

use super::append::{add, add_assign, add_part, may_grow};
use super::call::Request;
use super::stack::{Call, clear, clear_frame, clear_one};
use super::{Outcome, Stack, bind};
use crate::ast::BinaryOperator::*;
use crate::runtime::buffer::Buffer;
use crate::runtime::builtins::{format, universe};
use crate::runtime::code::{CallFlags, Code, Op, OrderTest, Reg, Registers};
use crate::runtime::heap::{Guarded, Handle, Mutable, Writing};
use crate::runtime::module::Globals;
use crate::runtime::types::matching::{expect, expect_each};
use crate::runtime::value::attribute::{Attribute, InlineCache};
use crate::runtime::value::{
    ClosureCell, Dict, Function, List, Record, RecordKind, Tuple, compare, index, iterate, operators,
};
use crate::{Arguments, Builtin, Failure, Module, Result, Value, fail, meter};

/// Why the loop has stopped.
pub(super) enum Pause {
    /// The outermost call that `execute` was to run has returned this value, and its frame is popped.
    Finished(Value),
    /// The innermost function ends, with an error or with deferred calls.
    Leave(Outcome),
    Call(Request),
    Load(Reg, Value),
    Sample,
    Step,
}

/// Runs instructions, from the innermost call on, until only `floor` calls are left or something needs the whole
/// thread.
///
/// The loop is bound by the number of machine instructions that it runs. So each arm has only its commonest case inline,
/// with an ending of its own, and calls a function for the rest. An arm that keeps several values across a call belongs in
/// a function too: it would take the processor's registers from the variables of the loop, and slow every other arm.
pub(super) fn execute(stack: &mut Stack, floor: usize) -> Result<Pause> {
    // The innermost call, its instructions, the instructions from its present one on, and its registers.
    let mut call: &Call;
    let mut ops: &[Op];
    let mut rest: std::slice::Iter<'_, Op>;
    let mut r: &mut Registers;
    macro_rules! switch_to {
        ($call_and_registers:expr) => {{
            let (innermost, registers) = $call_and_registers;
            let instructions = innermost.function.code.tail();
            rest = instructions[innermost.next.get() as usize..].iter();
            // Few instructions need these two. Hidden, they stay in memory and leave the processor's registers to the rest.
            call = black_box(innermost);
            ops = black_box(instructions);
            // Unless the address is hidden, the compiler works it out again from the base for each instruction.
            [r] = black_box([registers]);
        }};
    }
    switch_to!(stack.innermost());
    loop {
        let op = rest.clone().next().expect("a function ends in a return or a jump");

        // Saves the position, so that the call can resume or be shown in a backtrace.
        macro_rules! save_position {
            () => {
                call.next.set(((ptr::from_ref(op).addr() - ops.as_ptr().addr()) / size_of::<Op>() + 1) as u32)
            };
        }
        macro_rules! pause {
            ($result:expr) => {{
                save_position!();
                return $result;
            }};
        }
        // Like `?`, but saves the position first.
        macro_rules! check {
            ($result:expr) => {
                match $result {
                    Ok(value) => value,
                    Err(failure) => {
                        cold_path();
                        pause!(Err(failure))
                    }
                }
            };
        }
        macro_rules! set {
            ($to:expr, $value:expr) => {{
                let value = $value;
                r[$to].store(value)
            }};
        }
        macro_rules! jump {
            ($target:expr) => {{
                rest = ops[$target.0 as usize..].iter();
                continue;
            }};
        }
        macro_rules! jump_if {
            ($condition:expr, $target:expr) => {
                if $condition {
                    jump!($target);
                }
            };
        }
        // Tries the inlined path for small numbers, and then `$otherwise`, which by default is the general operator.
        macro_rules! arithmetic {
            ($to:expr, $left:expr, $operator:expr, $right:expr) => {
                arithmetic!($to, $left, $operator, $right, set!($to, check!(Value::binary($left, $operator, $right))))
            };
            ($to:expr, $left:expr, $operator:expr, $right:expr, $otherwise:expr) => {
                match operators::quick($operator, $left, $right) {
                    Some(result) => set!($to, result),
                    None => {
                        cold_path();
                        $otherwise
                    }
                }
            };
        }
        // Like `arithmetic!`, for an operator whose general case may grow its left operand in place.
        macro_rules! in_place {
            ($to:expr, $left:expr, $operator:expr, $right:expr, $otherwise:expr) => {
                arithmetic!($to, &r[$left], $operator, $right, check!($otherwise))
            };
        }
        macro_rules! add {
            ($to:expr, $left:expr, $right:expr) => {
                arithmetic!(
                    $to,
                    &r[$left],
                    Add,
                    $right,
                    match may_grow($to, $left, r) {
                        true => check!(add(&call.function.code, later!(), $to, $left, $right.clone(), r)),
                        false => set!($to, check!(r[$left].sum($right))),
                    }
                )
            };
        }
        // The instructions after the present one.
        macro_rules! later {
            () => {
                &rest.as_slice()[1..]
            };
        }
        // If the cache of the next instruction has the method, calls that with these arguments and jumps.
        macro_rules! call_cached {
            ($to:expr, $values:expr, $clean_up:expr, $target:expr) => {
                if let [Op::Method(base, object, _, cache), ..] = later!()
                    && let Some(method) = r[object].cached_method(cache)
                {
                    let result =
                        check!(method.call_pure(&Arguments { receiver: &r[object], values: $values, names: &[] }));
                    // As the other way would, take the receiver and the arguments if they are in temporaries.
                    if *object == base.plus(1) {
                        clear_one(&mut r[object]);
                    }
                    $clean_up;
                    set!($to, result);
                    jump!($target);
                }
            };
        }
        // Ends an instruction that has a result.
        macro_rules! finish {
            ($to:expr, $value:expr) => {{
                set!($to, $value);
                rest.next();
                continue;
            }};
        }
        // Pays for the body of a loop, and jumps to it.
        macro_rules! repeat {
            ($steps:expr, $target:expr) => {{
                check!(meter::charge(*$steps as usize));
                jump!($target)
            }};
        }
        // Does `$then` with whether the two pass an `OrderTest`.
        macro_rules! order {
            ($left:expr, $test:expr, $right:expr, |$passes:ident| $then:expr) => {
                if let Some((left, right)) = Value::tagged_ints($left, $right) {
                    let $passes = $test.accepts_ints(left, right);
                    $then
                } else {
                    let $passes = check!(passes($left, *$test, $right));
                    $then
                }
            };
        }
        macro_rules! index {
            ($to:expr, $object:expr, $key:expr) => {{
                if let Some(list) = r[$object].cast::<List>() {
                    if let Some(item) = list.items.at($key) {
                        finish!($to, item);
                    }
                } else if let Some(dict) = r[$object].cast::<Dict>() {
                    match dict.table.get_identical($key) {
                        Some(value) => finish!($to, value),
                        None => finish!($to, check!(index::look_up(dict, $key))),
                    }
                } else if let Some(items) = r[$object].as_tuple()
                    && let Some(position) = index::quick_position($key, items.len())
                {
                    finish!($to, items[position].clone());
                }
                set!($to, check!(r[$object].index($key)))
            }};
        }
        // Starts a call of a Starlark function whose parameters are in the registers from `$first` on.
        macro_rules! push {
            ($to:expr, $callee:ident, $first:expr) => {{
                save_position!();
                let base = call.base + u32::from($first.0);
                let to: Reg = *$to;
                if stack.pay_and_admit(&$callee, base) {
                    switch_to!(stack.push_admitted($callee, base, to));
                } else {
                    stack.push_unusual($callee, base, to)?;
                    switch_to!(stack.innermost());
                }
                continue;
            }};
        }
        // Makes a call. Unless the callee is a Starlark function whose arguments `$bind` can bind in the registers, this
        // pauses, and `Thread::serve` makes the call.
        macro_rules! call {
            ($to:expr, $callee:expr, $first:expr, $count:expr) => {
                call!($to, $callee, $first, $count, Value::NONE, CallFlags::default(), |callee| {
                    callee.code.layout.exact_count == $count
                        || check!(bind::positional_in_place(&callee, &mut r[$first.index()..], $count))
                })
            };
            ($to:expr, $callee:expr, $first:expr, $count:expr, $names:expr, $flags:expr, |$function:ident| $bind:expr) => {{
                let callee = match Value::into_handle::<Function>($callee) {
                    Ok($function) => {
                        if $bind {
                            push!($to, $function, $first);
                        }
                        $function.into()
                    }
                    Err(callee) => callee,
                };
                cold_path();
                let request = Request { callee, to: *$to, first: $first, count: $count, names: $names, flags: $flags };
                pause!(Ok(Pause::Call(request)))
            }};
        }
        // Returns to the caller. With an error or with deferred calls, it pauses for the unwinder instead.
        macro_rules! leave {
            ($result:expr) => {{
                let result: Value = $result;
                let code = &call.function.code;
                if code.layout.may_unwind && (code.layout.has_defers || result.signals_error()) {
                    cold_path();
                    pause!(Ok(Pause::Leave(Outcome::of(result, code.layout.returns_errors))));
                }
                clear_frame(code, r);
                let (function, to) = stack.pop_cleared();
                if stack.calls.len() <= floor {
                    return Ok(Pause::Finished(result));
                }
                switch_to!(stack.innermost());
                set!(&to, result);
                Value::from(function).release();
                continue;
            }};
        }

        match op {
            Op::Move(to, from) => set!(to, r[from].clone()),
            Op::Moves(first, sources) => copy_several(r, first, sources),
            Op::Take(to, from) => set!(to, r[from].take()),
            Op::Constant(to, value) => set!(to, value.clone()),
            Op::Unbind(variable) => set!(variable, Value::UNBOUND),
            Op::Check(variable, name) => check!(if r[variable].is_unbound() { Err(unbound(name)) } else { Ok(()) }),
            Op::Global(to, slot) => set!(to, check!(global(&call.function.code, *slot))),
            Op::SetGlobal(slot, from) => check!(call.function.code.globals.bind(*slot, r[from].take())),
            Op::NewCell(variable) => set!(variable, new_cell(r[variable].take())),
            Op::Cell(to, cell, name) => set!(to, check!(read_cell(&r[cell], name))),
            Op::SetCell(cell, from) => check!(write_cell(r[from].take(), &r[cell])),
            Op::Captured(to, index) => set!(to, call.function.tail()[*index as usize].clone()),
            Op::CapturedCell(to, index, name) => {
                set!(to, check!(read_cell(&call.function.tail()[*index as usize], name)))
            }

            Op::Add(to, left, right) => add!(to, left, &r[right]),
            Op::Subtract(to, left, right) => arithmetic!(to, &r[left], Subtract, &r[right]),
            Op::Multiply(to, left, right) => arithmetic!(to, &r[left], Multiply, &r[right]),
            Op::Divide(to, left, right) => arithmetic!(to, &r[left], Divide, &r[right]),
            Op::FloorDivide(to, left, right) => arithmetic!(to, &r[left], FloorDivide, &r[right]),
            Op::Remainder(to, left, right) => arithmetic!(to, &r[left], Remainder, &r[right]),
            Op::BitAnd(to, left, right) => arithmetic!(to, &r[left], BitAnd, &r[right]),
            Op::BitOr(to, left, right) => arithmetic!(to, &r[left], BitOr, &r[right]),
            Op::BitXor(to, left, right) => arithmetic!(to, &r[left], BitXor, &r[right]),
            Op::ShiftLeft(to, left, right) => arithmetic!(to, &r[left], ShiftLeft, &r[right]),
            Op::ShiftRight(to, left, right) => arithmetic!(to, &r[left], ShiftRight, &r[right]),
            Op::AddK(to, left, right) => add!(to, left, right),
            Op::SubtractK(to, left, right) => arithmetic!(to, &r[left], Subtract, right),
            Op::MultiplyK(to, left, right) => arithmetic!(to, &r[left], Multiply, right),
            Op::DivideK(to, left, right) => arithmetic!(to, &r[left], Divide, right),
            Op::FloorDivideK(to, left, right) => arithmetic!(to, &r[left], FloorDivide, right),
            Op::RemainderK(to, left, right) => arithmetic!(to, &r[left], Remainder, right),
            Op::BitAndK(to, left, right) => arithmetic!(to, &r[left], BitAnd, right),
            Op::BitOrK(to, left, right) => arithmetic!(to, &r[left], BitOr, right),
            Op::BitXorK(to, left, right) => arithmetic!(to, &r[left], BitXor, right),
            Op::ShiftLeftK(to, left, right) => arithmetic!(to, &r[left], ShiftLeft, right),
            Op::ShiftRightK(to, left, right) => arithmetic!(to, &r[left], ShiftRight, right),
            Op::KAdd(to, left, right) => arithmetic!(to, left, Add, &r[right], set!(to, check!(left.sum(&r[right])))),
            Op::KSubtract(to, left, right) => arithmetic!(to, left, Subtract, &r[right]),
            Op::KMultiply(to, left, right) => arithmetic!(to, left, Multiply, &r[right]),
            Op::KDivide(to, left, right) => arithmetic!(to, left, Divide, &r[right]),
            Op::KRemainder(to, left, right) => set!(to, check!(left.binary(Remainder, &r[right]))),
            Op::AddPart(to, left, right) => {
                in_place!(to, left, Add, &r[right], add_part(to, left, r[right].clone(), r))
            }
            Op::AddPartK(to, left, right) => in_place!(to, left, Add, right, add_part(to, left, right.clone(), r)),
            Op::AddAssign(to, right) => {
                in_place!(to, to, Add, &r[right], add_assign(&call.function.code, later!(), to, r[right].clone(), r))
            }
            Op::AddAssignK(to, right) => {
                in_place!(to, to, Add, right, add_assign(&call.function.code, later!(), to, right.clone(), r))
            }
            Op::OrAssign(to, right) => in_place!(to, to, BitOr, &r[right], or_assign(to, r[right].clone(), r)),
            Op::Unary(operator, to, operand) => set!(to, check!(r[operand].unary(*operator))),
            Op::Format(to, pieces, first, count, is_method) => {
                set!(to, check!(render(pieces, &mut r[first.span(*count)], *is_method)));
            }
            Op::FormatOne(to, parsed, operand) => set!(to, check!(render_one(parsed, &r[operand]))),

            Op::Order(to, left, test, right) => order!(&r[left], test, &r[right], |passes| set!(to, passes.into())),
            Op::OrderK(to, left, test, right) => order!(&r[left], test, right, |passes| set!(to, passes.into())),
            Op::Equal(to, left, right, wanted) => set!(to, (check!(r[left].equals(&r[right])) == *wanted).into()),
            Op::EqualK(to, left, right, wanted) => set!(to, (check!(right.equals(&r[left])) == *wanted).into()),
            Op::In(to, item, container, wanted) => {
                set!(to, (check!(r[container].contains(&r[item])) == *wanted).into())
            }
            Op::IsType(to, object, name, wanted) => set!(to, (r[object].has_type(name) == *wanted).into()),

            Op::Jump(target) | Op::Catch(_, target) => jump!(target),
            Op::JumpIf(condition, wanted, target) if r[condition].is(&Value::TRUE) => jump_if!(*wanted, target),
            Op::JumpIf(condition, wanted, target) if r[condition].is(&Value::FALSE) => jump_if!(!*wanted, target),
            Op::JumpIf(condition, wanted, target) => jump_if!(r[condition].truth() == *wanted, target),
            Op::JumpOrder(left, test, right, target) => {
                order!(&r[left], test, &r[right], |passes| jump_if!(passes, target))
            }
            Op::JumpOrderK(left, test, right, target) => {
                order!(&r[left], test, right, |passes| jump_if!(passes, target))
            }
            Op::JumpEqual(left, right, wanted, target) => match r[left].quick_equals(&r[right]) {
                Some(is_equal) => jump_if!(is_equal == *wanted, target),
                None => jump_if!(check!(compare::equal(&r[left], &r[right])) == *wanted, target),
            },
            Op::JumpEqualK(left, right, wanted, target) => match right.quick_equals(&r[left]) {
                Some(is_equal) => jump_if!(is_equal == *wanted, target),
                None => jump_if!(check!(compare::equal(right, &r[left])) == *wanted, target),
            },
            Op::JumpIn(item, container, wanted, target) => {
                jump_if!(check!(r[container].contains(&r[item])) == *wanted, target);
            }
            Op::JumpType(object, name, wanted, target) => jump_if!(r[object].has_type(name) == *wanted, target),
            Op::Repeat(steps, target) => repeat!(steps, target),
            Op::StartLoop(state, iterable, target) => {
                let iterable = if iterable == state { r[iterable].take() } else { r[iterable].clone() };
                check!(iterate::start(iterable, loop_state(r, state)));
                jump!(target);
            }
            Op::StartRange(state, count, target) => {
                check!(start_range(loop_state(r, state), *count));
                jump!(target);
            }
            Op::Next(to, state, steps, target) => {
                macro_rules! run_body {
                    ($item:expr) => {{
                        set!(to, $item);
                        repeat!(steps, target)
                    }};
                }
                iterate::with_next!(loop_state(r, state), |item| run_body!(item), |state| {
                    if let Some(item) = check!(iterate::other_next(state)) {
                        run_body!(item)
                    }
                })
            }
            Op::StartPairs(source, state, target) => {
                jump_if!(check!(iterate::start_pairs(*source, loop_state(r, state))), target)
            }
            Op::NextPair(first, second, state, steps, target) => {
                if check!(next_pair(r, first, second, state)) {
                    repeat!(steps, target)
                }
            }
            Op::EndLoop(state) => iterate::end(&mut r[state]),

            Op::Index(to, object, key) => index!(to, object, &r[key]),
            Op::IndexK(to, object, key) => index!(to, object, key),
            Op::SetIndex(object, key, from, takes) => {
                let value = pass(&mut r[from], *takes);
                check!(r[object].set_index(&r[key], value));
            }
            Op::SetIndexK(object, key, from, takes) => {
                let value = pass(&mut r[from], *takes);
                check!(r[object].set_index(key, value));
            }
            Op::SetIndexToK(object, key, value) => check!(r[object].set_index(&r[key], value.clone())),
            Op::Slice(to, object, start, end, step) => {
                set!(to, check!(r[object].slice([start, end, step].map(|it| (*it != Reg::ABSENT).then(|| &r[it])))));
            }
            Op::Attribute(to, object, name, cache) => match r[object].cached_field(name, cache) {
                Some(field) => set!(to, field.clone()),
                None => set!(to, check!(attribute(&r[object], name, cache))),
            },
            Op::SetAttribute(object, name, from) => check!(r[object].set_attribute(&name.name(), r[from].clone())),
            Op::Length(to, object) => set!(to, check!(universe::length(&r[object]).map_err(|it| it.within("len")))),
            Op::Unpack(first, count, from) => check!(unpack(r[from].clone(), &mut r[first.span(*count)])),

            Op::List(to, first, count) => set!(to, check!(list(&mut r[first.span(*count)]))),
            Op::ListK(to, items) => set!(to, check!(list_of_constants(items))),
            Op::Extend(list, first, count) => check!(extend(r[list].clone(), take(r, first, count))),
            Op::Append(list, from, state) => {
                let mut items = fresh::<List>(&r[list]);
                if items.len() == items.capacity() {
                    check!(make_room_for_loop(&mut items, state, r));
                }
                items.push_within_capacity(r[from].clone());
            }
            Op::AppendIfList(object, item, target) => {
                if let Some(list) = r[object].cast::<List>() {
                    check!(list.append_in_register(r[item].clone()).map_err(|failure| failure.within("append")));
                    jump!(target);
                }
            }
            Op::Tuple(to, first, count) => set!(to, tuple(&mut r[first.span(*count)])),
            Op::Dict(to, keys, first, count) => set!(to, check!(dict(keys, &mut r[first.span(*count)]))),
            Op::Insert(dict, key, from, must_be_new) => check!(insert(&r[dict], &r[key], &r[from], *must_be_new)),
            Op::Struct(to, names, first, count) => set!(to, structure(names, &mut r[first.span(*count)])),
            Op::Function(to, code, first, count) => set!(to, closure(code, &mut r[first.span(*count)])),

            Op::ToType(annotation, subject) => set!(annotation, check!(to_type(&r[annotation], subject))),
            Op::Expect(value, index, subject) => {
                check!(expect(&r[value], &call.function.tail()[*index as usize], subject))
            }
            Op::ExpectEach(values, index, subject) => {
                check!(expect_each(&r[values], &call.function.tail()[*index as usize], subject))
            }
            Op::ExpectResult(result, index) => {
                if !(call.function.code.layout.returns_errors && r[result].signals_error()) {
                    check!(expect(&r[result], &call.function.tail()[*index as usize], "return type"));
                }
            }
            Op::ExpectAssigned(value, wanted, subject) => check!(expect(&r[value], &r[wanted], subject)),

            Op::Call(to, callee, first, count) => call!(to, r[callee].clone(), *first, *count),
            Op::CallGlobal(to, slot, first, count) => {
                call!(to, check!(global(&call.function.code, *slot)), *first, *count)
            }
            Op::CallBuiltin(to, builtin, first, count) => {
                set!(to, check!(call_builtin(builtin, &mut r[first.span(*count)])))
            }
            Op::CallBuiltinOn(to, builtin, argument) => {
                let builtin = builtin.as_builtin().expect("the compiler saw a builtin");
                set!(to, check!(builtin.call_pure(&Arguments::new(std::slice::from_ref(&r[argument])))));
            }
            Op::CallCached(to, first, count, target) => call_cached!(
                to,
                &r[first.span(*count)],
                if *count > 1 {
                    clear_arguments(&mut r[first.span(*count)]);
                },
                target
            ),
            Op::CallCachedK(to, argument, target) => call_cached!(to, std::slice::from_ref(argument), {}, target),
            Op::Method(base, object, name, cache) => match r[object].cached_method(cache) {
                Some(method) => place_method(r, base, method, object),
                None if let Some(field) = r[object].cached_field(name, cache) => place_field(r, base, field.clone()),
                None => check!(find_method(r, base, object, name, cache)),
            },
            Op::CallMethod(to, base, count) => match (r[base].as_builtin(), &r[&base.plus(1)]) {
                (_, receiver) if receiver.is_unbound() => call!(to, r[base].take(), base.plus(2), *count),
                (Some(method), _) if method.pure().is_some() => {
                    set!(to, check!(call_method(method, &mut r[base.plus(1).span(count + 1)])));
                }
                _ => pause!(Ok(method_request(r, to, base, *count))),
            },
            Op::CallWith(to, base, count, names, flags) => {
                let (first, count, flags) = match flags.has(CallFlags::METHOD) && r[&base.plus(1)].is_unbound() {
                    true => (base.plus(2), count - 1, CallFlags(flags.0 ^ CallFlags::METHOD)),
                    false => (base.plus(1), *count, *flags),
                };
                match r[base].as_builtin().filter(|it| it.is_always_pure() && !flags.has(!CallFlags::METHOD)) {
                    Some(builtin) => set!(to, check!(call_named(builtin, &mut r[first.span(count)], names, flags))),
                    None => call!(to, r[base].take(), first, count, names.clone(), flags, |callee| {
                        check!(bind::in_place(&callee, &mut r[first.index()..], count.into(), names, flags))
                    }),
                }
            }
            Op::Try() => {}
            Op::Wrap(error, _) => set!(error, check!(r[error].take().into_error()).into()),
            Op::FellThrough() => pause!(Err(Failure::new("catch block must end with recover or return"))),
            Op::Return(result) => leave!(r[result].take()),
            Op::ReturnK(result) => leave!(result.clone()),

            Op::Load(to, name) => pause!(Ok(Pause::Load(*to, name.clone()))),
            Op::Import(slot, module, name) => check!(import(&call.function.code, *slot, &r[module], name)),
            Op::Sample() => pause!(Ok(Pause::Sample)),
            Op::Step() => pause!(Ok(Pause::Step)),
        }
        rest.next();
    }
}

/// The contents of a container that is being made, and that no script can reach yet.
#[inline(always)]
fn fresh<T: Mutable>(container: &Value) -> Writing<'_, T::Content> {
    container.known::<T>().write_acyclic().expect("nothing else has it")
}

#[inline(always)]
fn take<'a>(r: &'a mut Registers, first: &Reg, count: &u16) -> impl ExactSizeIterator<Item = Value> + use<'a> {
    r[first.span(*count)].iter_mut().map(Value::take)
}

/// Passes `registers` to `consume`, and then clears them.
#[inline(always)]
fn taking(registers: &mut [Value], consume: impl FnOnce(&[Value]) -> Result<Value>) -> Result<Value> {
    let result = consume(registers);
    clear(registers);
    result
}

#[inline(always)]
fn pass(register: &mut Value, takes: bool) -> Value {
    if register.is_object() && takes { register.take() } else { register.clone() }
}

#[inline(never)]
fn call_builtin(builtin: &Value, registers: &mut [Value]) -> Result<Value> {
    let builtin = builtin.as_builtin().expect("the compiler saw a builtin");
    taking(registers, |values| builtin.call_pure(&Arguments::new(values)))
}

/// The first register holds the receiver.
#[inline(never)]
fn call_method(method: &Builtin, registers: &mut [Value]) -> Result<Value> {
    taking(registers, |values| method.call_pure(&Arguments { receiver: &values[0], values: &values[1..], names: &[] }))
}

#[inline(never)]
fn clear_arguments(registers: &mut [Value]) {
    clear(registers);
}

#[inline(never)]
fn call_named(builtin: &Builtin, registers: &mut [Value], names: &Value, flags: CallFlags) -> Result<Value> {
    taking(registers, |values| {
        let (receiver, values) = match values {
            [receiver, values @ ..] if flags.has(CallFlags::METHOD) => (receiver, values),
            _ => (const { &Value::NONE }, values),
        };
        builtin.call_pure(&Arguments { receiver, values, names: names.as_tuple().unwrap_or_default() })
    })
}

#[inline(always)]
fn loop_state<'a>(r: &'a mut Registers, state: &Reg) -> &'a mut iterate::Loop {
    r[state.index()..].first_chunk_mut().expect("a loop has three registers")
}

#[inline(always)]
fn start_range(state: &mut iterate::Loop, count: u16) -> Result<()> {
    match (count, state[0].as_small_int()) {
        (1, Some(stop)) => {
            iterate::start_counting(0, stop, state);
            Ok(())
        }
        (2, Some(start)) if let Some(stop) = state[1].as_small_int() => {
            iterate::start_counting(start, stop, state);
            Ok(())
        }
        _ => start_any_range(state, count),
    }
}

#[inline(never)]
fn start_any_range(state: &mut iterate::Loop, count: u16) -> Result<()> {
    let range = universe::range(&Arguments::new(&state[..count.into()])).map_err(|failure| failure.within("range"))?;
    iterate::start_range(range, state);
    Ok(())
}

#[inline(never)]
fn passes(left: &Value, test: OrderTest, right: &Value) -> Result<bool> {
    let order = match compare::quick_order(left, right) {
        None => compare::other_order(test.operator(), left, right, false)?,
        order => order,
    };
    Ok(test.accepts(order))
}

#[inline(always)]
fn global(code: &Code, slot: u32) -> Result<Value> {
    let value = code.globals.slots.get(slot as usize).filter(|value| !value.is_unbound());
    value.ok_or_else(|| code.globals.unbound(slot))
}

#[cold]
fn unbound(name: &Value) -> Failure {
    Failure::new(format_args!("local variable {name} referenced before assignment"))
}

#[inline(never)]
fn new_cell(value: Value) -> Value {
    Handle::new(ClosureCell { value: Guarded::new(Some(value).filter(|value| !value.is_unbound())) }).into()
}

#[inline(always)]
fn read_cell(cell: &Value, name: &Value) -> Result<Value> {
    cell.known::<ClosureCell>().read().clone().ok_or_else(|| unbound(name))
}

#[inline(never)]
fn write_cell(value: Value, cell: &Value) -> Result<()> {
    let written = cell.known::<ClosureCell>().write_to_store([&value]).map(|mut content| content.replace(value));
    written.map(drop).map_err(|denied| denied.explain("assign to", "variable"))
}

#[inline(never)]
fn or_assign(to: &Reg, right: Value, r: &mut Registers) -> Result<()> {
    r[to].update(BitOr, &right)
}

#[inline(never)]
fn unpack(sequence: Value, targets: &mut [Value]) -> Result<()> {
    meter::charge(targets.len() / 2)?;
    let items = sequence.unpack(targets.len())?;
    for (target, item) in targets.iter_mut().zip(items.iter()) {
        target.store(item.clone());
    }
    Ok(())
}

/// Advances a loop with two targets, and says whether it had another element.
#[inline(never)]
fn next_pair(r: &mut Registers, first: &Reg, second: &Reg, state: &Reg) -> Result<bool> {
    let Some([one, other]) = iterate::next_flat_pair(loop_state(r, state)) else {
        return unpack_next(r, first, second, state);
    };
    r[first].store(one);
    r[second].store(other);
    Ok(true)
}

#[inline(never)]
fn unpack_next(r: &mut Registers, first: &Reg, second: &Reg, state: &Reg) -> Result<bool> {
    let Some(pair) = iterate::next(loop_state(r, state))? else { return Ok(false) };
    let items = pair.unpack(2)?;
    r[first].store(items[0].clone());
    r[second].store(items[1].clone());
    Ok(true)
}

#[inline(never)]
fn copy_several(r: &mut Registers, first: &Reg, sources: &[Reg; 5]) {
    for (offset, from) in sources.iter().enumerate() {
        if *from != Reg::ABSENT {
            let value = r[from].clone();
            r[first.index() + offset].store(value);
        }
    }
}

#[inline(never)]
fn render(pieces: &Value, operands: &mut [Value], is_method: bool) -> Result<Value> {
    let text = taking(operands, |operands| format::render(pieces.known::<Tuple>().tail(), operands));
    text.map_err(|failure| if is_method { failure.within("format") } else { failure })
}

#[inline(never)]
fn render_one(parsed: &Value, operand: &Value) -> Result<Value> {
    let (template, pieces) = parsed.known::<Tuple>().tail().split_first().expect("the template comes first");
    match operand.as_tuple() {
        None => format::render(pieces, std::slice::from_ref(operand)),
        Some(_) => template.binary(Remainder, operand),
    }
}

#[inline(never)]
fn list(items: &mut [Value]) -> Result<Value> {
    Ok(Buffer::from_exact(items.iter_mut().map(Value::take))?.into())
}

/// Grows the full list of a comprehension. At first it gets room for the whole of a short loop, whose `state` may be absent.
#[inline(never)]
fn make_room_for_loop(items: &mut Buffer<Value>, state: &Reg, r: &Registers) -> Result<()> {
    const MOST_EXPECTED: usize = 64;
    match r[state.index()..].first_chunk() {
        Some(loop_state) if items.is_empty() && *state != Reg::ABSENT => {
            Buffer::with_capacity(iterate::expected_length(loop_state).clamp(1, MOST_EXPECTED))
                .map(|room| *items = room)
        }
        _ => items.reserve(1),
    }
}

#[inline(never)]
fn list_of_constants(items: &Value) -> Result<Value> {
    Ok(Buffer::from_slice(items.known::<Tuple>().tail())?.into())
}

#[inline(never)]
fn tuple(items: &mut [Value]) -> Value {
    Handle::with_tail(Tuple {}, items.iter_mut().map(Value::take)).into()
}

#[inline(never)]
fn structure(names: &Value, values: &mut [Value]) -> Value {
    let record = Record { record_kind: RecordKind::Struct, names: names.known::<Tuple>().clone(), brand: Value::NONE };
    Handle::with_tail(record, values.iter_mut().map(Value::take)).into()
}

#[inline(never)]
fn closure(code: &Value, tail: &mut [Value]) -> Value {
    Handle::with_tail(Function { code: code.known::<Code>().clone() }, tail.iter_mut().map(Value::take)).into()
}

#[inline(never)]
fn extend(list: Value, items: impl ExactSizeIterator<Item = Value>) -> Result<()> {
    fresh::<List>(&list).extend(items)
}

#[inline(never)]
fn dict(keys: &Value, values: &mut [Value]) -> Result<Value> {
    Ok(keys.known::<Dict>().read().with_values(values)?.into_dict())
}

#[inline(never)]
fn insert(dict: &Value, key: &Value, value: &Value, must_be_new: bool) -> Result<()> {
    if fresh::<Dict>(dict).insert(key, value.clone())?.is_some() && must_be_new {
        fail!("duplicate key: {}", key.brief());
    }
    Ok(())
}

#[inline(never)]
fn attribute(object: &Value, name: &Value, cache: &InlineCache) -> Result<Value> {
    object.bound_attribute(name, cache)?.ok_or_else(|| object.no_attribute(name))
}

#[inline(always)]
fn place_method(r: &mut Registers, base: &Reg, method: &'static Builtin, object: &Reg) {
    r[base].store(method.into());
    if *object != base.plus(1) {
        let receiver = r[object].clone();
        r[&base.plus(1)].store(receiver);
    }
}

#[inline(always)]
fn place_field(r: &mut Registers, base: &Reg, field: Value) {
    r[base].store(field);
    r[&base.plus(1)].store(Value::UNBOUND);
}

#[inline(never)]
fn find_method(r: &mut Registers, base: &Reg, object: &Reg, name: &Value, cache: &InlineCache) -> Result<()> {
    match r[object].find_attribute(name, cache)? {
        Some(Attribute::Method(method)) => place_method(r, base, method, object),
        Some(Attribute::Field(field)) => place_field(r, base, field),
        None => return Err(r[object].no_attribute(name)),
    }
    Ok(())
}

#[inline(always)]
fn method_request(r: &mut Registers, to: &Reg, base: &Reg, count: u16) -> Pause {
    let callee = r[base].take();
    let flags = CallFlags(CallFlags::METHOD);
    Pause::Call(Request { callee, to: *to, first: base.plus(1), count: count + 1, names: Value::NONE, flags })
}

#[inline(never)]
fn to_type(annotation: &Value, subject: &Value) -> Result<Value> {
    annotation.to_type().map_err(|failure| failure.within(format_args!("invalid type annotation for {subject}")))
}

#[cold]
fn import(code: &Code, slot: u32, module: &Value, name: &Value) -> Result<()> {
    code.globals.bind(slot, Module(module.known::<Globals>().clone()).export(&name.name())?)
}
