//! Lets `text += more` take linear time where `text` is a global, a captured variable or an element.
//!
//! Such a statement reads the string into a register, adds, and stores the sum. The string then has two references, so
//! it would be copied. But if the next instruction stores the sum in the very place that holds the other reference,
//! nothing can see the string grow there.

use crate::code::{Code, Op, Reg, Registers};
use crate::value::{Cell, Str};
use crate::{Result, Value};

/// A shorter string is copied in less time than it takes to find its place.
const SHORTEST: usize = 256;

/// Does `r[sum] += more` in the place that the `next` instruction overwrites, if it can; says whether it did.
#[inline]
pub(super) fn in_next_place(code: &Code, next: &[Op], sum: &Reg, more: &Value, r: &mut Registers) -> Result<bool> {
    let is_long = r[sum].cast::<Str>().is_some_and(|text| text.tail().len() >= SHORTEST);
    if !is_long || r[sum].is_unique() || more.as_string_bytes().is_none() {
        return Ok(false);
    }
    let mut text = r[sum].take();
    let mut append = |place: &mut Value| {
        place.is(&text).then(|| {
            drop(text.take());
            let appended = place.add_to(more);
            text = place.clone();
            appended
        })
    };
    let appended = match next {
        [Op::SetGlobal(slot, from), ..] if from == sum => {
            code.globals.write_acyclic().ok().map(|mut slots| append(&mut slots[*slot as usize]))
        }
        [Op::SetCell(cell, from), ..] if from == sum => {
            r[cell].known::<Cell>().write_acyclic().ok().and_then(|mut content| content.as_mut().map(append))
        }
        [Op::SetIndex(object, key, from, _), ..] if from == sum && key != sum => {
            r[object].lend_element(&r[key], append)
        }
        [Op::SetIndexK(object, key, from, _), ..] if from == sum => r[object].lend_element(key, append),
        _ => None,
    };
    r[sum] = text;
    appended.flatten().transpose().map(|appended| appended.is_some())
}
