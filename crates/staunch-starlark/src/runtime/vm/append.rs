//! Lets a string or a list that is added to again and again grow in place, and so in linear time.
//!
//! Take `text += more`, where `text` is a global, a captured variable or an element. The machine reads the string into
//! a register, adds, and stores the sum. During the addition the string has two references, the variable and the
//! register, so it would be copied. But if the next instruction stores the sum in that same variable, nothing can
//! observe the old string. [`in_next_place`] looks ahead for this, and appends to the string in the variable.
//!
//! In `text = text + a + b`, the variable must keep its old value until `b` is known, since `b` may read it or fail. So
//! [`add_part`] leaves the long string alone, as the *head*, and gathers the later operands in a *tail*. It keeps the
//! two in the registers after its result, and leaves the result unbound to say so. The last addition appends the tail
//! to the head. Without this, building a string in such a loop would take quadratic time.

use crate::ast::BinaryOperator::Add;
use crate::runtime::code::{Code, Op, Reg, Registers};
use crate::runtime::value::{ClosureCell, List, Str};
use crate::{Result, Value};

/// Below this many bytes, copying a value is faster than finding the variable that holds it.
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

/// Whether `r[to] = r[left] + …` may grow its left operand in place, and so needs [`add`].
#[inline(always)]
pub(super) fn may_grow(to: &Reg, left: &Reg, r: &Registers) -> bool {
    r[left].is_unbound() || to == left && r[left].is_object()
}

/// `r[to] = r[left] + right`, where the `next` instructions follow, if the left operand [may grow](may_grow).
#[inline(never)]
pub(super) fn add(code: &Code, next: &[Op], to: &Reg, left: &Reg, mut right: Value, r: &mut Registers) -> Result<()> {
    // An unbound operand means that `add_part` has left a head and a tail in the next two registers.
    if r[left].is_unbound() {
        let head = r[&left.plus(1)].take();
        let mut tail = r[&left.plus(2)].take();
        if right.as_string_bytes().is_none() {
            return head.binary(Add, &tail)?.binary(Add, &right).map(|sum| r[to] = sum);
        }
        tail.add_to(&right)?;
        r[to] = head;
        right = tail;
    }
    let is_worth_it = are_strings_worth_it(&r[to], &right) || are_lists_worth_it(&r[to], &right);
    if is_worth_it && in_next_place(code, next, to, &right, r)? { Ok(()) } else { r[to].add_to(&right) }
}

/// `r[to] = r[left] + right` for [`Op::AddPart`]. The sum of a long string stays split into a head and a tail.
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
    if to == left { r[to].add_to(&right) } else { r[left].sum(&right).map(|sum| r[to] = sum) }
}

/// `r[to] += right`, where the `next` instructions follow.
#[inline(never)]
pub(super) fn add_assign(code: &Code, next: &[Op], to: &Reg, right: Value, r: &mut Registers) -> Result<()> {
    let is_done = are_strings_worth_it(&r[to], &right) && in_next_place(code, next, to, &right, r)?;
    if is_done { Ok(()) } else { r[to].update(Add, &right) }
}

/// Tries to do `r[sum] = r[sum] + more` inside the variable or element that the `next` instruction will overwrite with
/// the sum. Returns whether it did.
#[inline(never)]
fn in_next_place(code: &Code, next: &[Op], sum: &Reg, more: &Value, r: &mut Registers) -> Result<bool> {
    if r[sum].is_unique() {
        return Ok(false);
    }
    let mut whole = r[sum].take();
    // If `place` holds this same object, drop the register's reference, so that `place` may have the only one and can
    // grow.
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
        // In `x[i] = x[i] + x`, the list would have to be read while it is borrowed for writing.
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
