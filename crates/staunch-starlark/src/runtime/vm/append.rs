//! Lets a string or a list that is added to again and again grow in place, and so in linear time.
//!
//! Where `text` is a global, a captured variable or an element, `text += more` reads the string into a register, adds, and
//! stores the sum. The string then has two references, so it would be copied. But if the next instruction stores the sum
//! in the very place that holds the other reference, nothing can see the string grow there.
//!
//! In `text = text + a + b`, the variable must keep its value until `b` is known. So the strings after a long one are
//! gathered beside it, and the last addition appends them all.

use crate::ast::BinaryOperator::Add;
use crate::runtime::code::{Code, Op, Reg, Registers};
use crate::runtime::value::{ClosureCell, List, Str};
use crate::{Result, Value};

/// Fewer bytes are copied in less time than it takes to find their place.
const SHORTEST: usize = 256;

#[inline(always)]
fn are_strings_worth_it(text: &Value, more: &Value) -> bool {
    text.cast::<Str>().is_some_and(|text| text.tail().len() >= SHORTEST) && more.as_string_bytes().is_some()
}

#[inline(always)]
fn are_lists_worth_it(items: &Value, more: &Value) -> bool {
    items.cast::<List>().is_some_and(|list| list.items.len() >= SHORTEST / size_of::<Value>())
        && more.cast::<List>().is_some()
}

/// `r[to] = r[left] + right`, where the `next` instructions follow.
#[inline(never)]
pub(super) fn add(code: &Code, next: &[Op], to: &Reg, left: &Reg, mut right: Value, r: &mut Registers) -> Result<()> {
    if r[left].is_unbound() {
        let head = r[&left.plus(1)].take();
        let mut tail = r[&left.plus(2)].take();
        if right.as_string_bytes().is_none() {
            return head.binary(Add, &tail)?.binary(Add, &right).map(|sum| r[to] = sum);
        }
        tail.add_to(&right)?;
        r[to] = head;
        right = tail;
    } else if to != left {
        return r[left].binary(Add, &right).map(|sum| r[to] = sum);
    }
    let is_worth_it = are_strings_worth_it(&r[to], &right) || are_lists_worth_it(&r[to], &right);
    if is_worth_it && in_next_place(code, next, to, &right, r)? { Ok(()) } else { r[to].add_to(&right) }
}

/// The same for [`Op::AddPart`].
#[inline(never)]
pub(super) fn add_part(to: &Reg, left: &Reg, right: Value, r: &mut Registers) -> Result<()> {
    let head = &to.plus(1);
    let tail = &to.plus(2);
    if r[left].is_unbound() {
        if right.as_string_bytes().is_some() {
            return r[tail].add_to(&right);
        }
        r[to] = r[head].take().binary(Add, &r[tail].take())?;
    } else if are_strings_worth_it(&r[left], &right) {
        r[head] = r[left].clone();
        r[tail] = right;
        r[to] = Value::UNBOUND;
        return Ok(());
    }
    if to == left { r[to].add_to(&right) } else { r[left].binary(Add, &right).map(|sum| r[to] = sum) }
}

/// `r[to] += right`, where the `next` instructions follow.
#[inline(never)]
pub(super) fn add_assign(code: &Code, next: &[Op], to: &Reg, right: Value, r: &mut Registers) -> Result<()> {
    let is_done = are_strings_worth_it(&r[to], &right) && in_next_place(code, next, to, &right, r)?;
    if is_done { Ok(()) } else { r[to].update(Add, &right) }
}

/// Does `r[sum] = r[sum] + more` in the place that the `next` instruction overwrites, if it can; says whether it did.
fn in_next_place(code: &Code, next: &[Op], sum: &Reg, more: &Value, r: &mut Registers) -> Result<bool> {
    if r[sum].is_unique() {
        return Ok(false);
    }
    let mut whole = r[sum].take();
    let mut append = |place: &mut Value| {
        place.is(&whole).then(|| {
            drop(whole.take());
            let appended = place.add_to(more);
            whole = place.clone();
            appended
        })
    };
    let appended = match next {
        [Op::SetGlobal(slot, from), ..] if from == sum => {
            code.globals.write_acyclic().ok().map(|mut slots| append(&mut slots[*slot as usize]))
        }
        [Op::SetCell(cell, from), ..] if from == sum => {
            r[cell].known::<ClosureCell>().write_acyclic().ok().and_then(|mut content| content.as_mut().map(append))
        }
        // A list cannot be read while it lends an element.
        [Op::SetIndex(object, ..) | Op::SetIndexK(object, ..), ..] if r[object].is(more) => None,
        [Op::SetIndex(object, key, from, _), ..] if from == sum && key != sum => {
            r[object].lend_element(&r[key], append)
        }
        [Op::SetIndexK(object, key, from, _), ..] if from == sum => r[object].lend_element(key, append),
        _ => None,
    };
    r[sum] = whole;
    appended.flatten().transpose().map(|appended| appended.is_some())
}
