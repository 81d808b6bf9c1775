//! Building lists, sets and maps, and looping over them.

use staunch_core::Span;
use staunch_core::arena::Id;

use super::{Machine, Run};
use crate::code::Code;
use crate::program::{Expr, Loop};
use crate::sorting::{distinct, sort_pairs};
use crate::types::Sum;
use crate::value::{ELEMENT, Items, Value, blank_items};

/// The most items that a comprehension makes room for before it has been charged for them.
const MOST_RESERVED: usize = 1024;

impl<'p> Machine<'p> {
    pub(super) fn eval_all(&mut self, exprs: &'p [Expr], span: Span) -> Run<Items> {
        self.meter.collection(exprs.len(), span)?;
        let mut items = blank_items(exprs.len());
        for (expr, item) in exprs.iter().zip(items.make_mut()) {
            self.eval_into(expr, item)?;
        }
        Ok(items)
    }

    /// Charges for `length` items, and then collects them. If `items` has fewer, the rest are `none`.
    pub fn gather(&mut self, length: usize, items: impl IntoIterator<Item = Value>, span: Span) -> Run<Items> {
        self.meter.collection(length, span)?;
        let mut gathered = blank_items(length);
        gathered.make_mut().iter_mut().zip(items).for_each(|(place, item)| place.fill(item));
        Ok(gathered)
    }

    /// Makes a list. The caller has charged for `items`.
    pub fn list(&self, items: Items, span: Span) -> Run {
        Ok(Value::List(self.meter.height(&items, span)?, items))
    }

    /// Makes a set, by sorting `items` and removing duplicates.
    pub fn set(&mut self, items: &[Value], span: Span) -> Run {
        self.meter.sort(items.iter(), span)?;
        let sorted = distinct(items);
        self.meter.collection(sorted.len(), span)?;
        Ok(Value::Set(sorted.into()))
    }

    /// Makes a map from alternating keys and values, which the caller has charged for. The error for a repeated key
    /// points at `blame`.
    pub fn map(&mut self, mut items: Items, span: Span, blame: Span) -> Run {
        let pairs = items.make_mut().as_chunks_mut::<2>().0;
        self.meter.sort(pairs.iter().map(|pair| &pair[0]), span)?;
        if !pairs.is_sorted_by(|left, right| left[0].order(&right[0]).is_lt()) {
            sort_pairs(pairs);
            if let Some(repeated) = pairs.windows(2).find(|two| two[0][0].order(&two[1][0]).is_eq()) {
                return Code::KeyRepeated
                    .fail(blame, format!("the key {} comes twice", self.program.brief(&repeated[0][0])));
            }
        }
        Ok(Value::Map(self.meter.height(&items, span)?, items))
    }

    pub(super) fn map_literal(&mut self, entries: &'p [Expr], span: Span) -> Run {
        let items = self.eval_all(entries, span)?;
        self.map(items, span, span)
    }

    pub(super) fn variant(&mut self, sum: Id<Sum>, name: &str, span: Span) -> Run {
        let sum = &self.program.types.sums[sum];
        let unknown = || {
            Code::NoSuchKey
                .fail(span, format!("`{}` has no variant {}", sum.name, self.program.brief(&Value::Str(name.into()))))
        };
        sum.by_name.get(name).map_or_else(unknown, |&variant| Ok(Value::Tag(variant)))
    }

    /// The element of a list, or the value of a map.
    pub fn look_up(&mut self, collection: &Value, key: &Value, span: Span) -> Run<Option<Value>> {
        if let Value::Int(index) = *key {
            return Ok(usize::try_from(index).ok().and_then(|index| collection.items().get(index)).cloned());
        }
        self.charge_search(collection, key, span)?;
        Ok(self.tables.get(collection, key).cloned())
    }

    pub(super) fn charge_search(&mut self, sorted: &Value, key: &Value, span: Span) -> Run<()> {
        self.meter.read(key.bytes() * (sorted.items().len() + 1).ilog2() as usize, span)
    }

    pub(super) fn index(&mut self, pair: &'p (Expr, Expr), span: Span) -> Run {
        borrow!(collection = self.eval(&pair.0));
        borrow!(key = self.eval(&pair.1));
        self.look_up(collection, key, span)?.ok_or_else(|| {
            let message = match key {
                Value::Int(index) => format!("there is no index {index} in a list of {}", collection.length()),
                _ => format!("the map has no key {}", self.program.brief(key)),
            };
            Code::NoSuchKey.at(span, message).with_help("`get` gives an option").into()
        })
    }

    /// `left ++ right`. A left side that nothing else holds grows in place, and is charged only for the growth.
    pub fn concatenate(&mut self, left: Value, right: &Value, span: Span) -> Run {
        match left {
            Value::Str(text) => self.append_text(text, right.text(), span),
            Value::List(height, mut items) => {
                let length = items.len() + right.items().len();
                let added = if items.is_unique() { right.items().len() } else { length };
                self.meter.grow_collection(added, length, span)?;
                items.extend_from_slice(right.items());
                Ok(Value::List(height.max(right.height()), items))
            }
            _ => unreachable!("the checker let `++` through on neither strings nor lists"),
        }
    }

    /// Runs `body` for each element or entry that passes the filter. Its second argument is a hint for reserving
    /// memory: the number of rounds, or 0 if there is a filter.
    pub(super) fn repeat(&mut self, head: &'p Loop, mut body: impl FnMut(&mut Self, usize) -> Run<()>) -> Run<()> {
        let source = self.eval(&head.source)?;
        let width = if let Value::Map(..) = source { 2 } else { 1 };
        let count = source.length();
        for round in source.items().chunks_exact(width) {
            self.meter.spend(1, head.source.span)?;
            let variables = &mut self.stack[self.base + head.slot as usize..];
            variables.iter_mut().zip(round).for_each(|(variable, value)| *variable = value.clone());
            if head.filter.as_ref().map_or(Ok(true), |filter| self.truth(filter))? {
                body(self, if head.filter.is_some() { 0 } else { count })?;
            }
        }
        Ok(())
    }

    pub(super) fn list_of(&mut self, head: &'p Loop, element: &'p Expr, span: Span) -> Run {
        let mut items = Items::new();
        self.repeat(head, |machine, count| {
            machine.meter.grow_collection(1, items.len() + 1, span)?;
            items.reserve(count.min(MOST_RESERVED).saturating_sub(items.len()));
            items.push(machine.eval(element)?);
            Ok(())
        })?;
        self.list(items, span)
    }

    pub(super) fn map_of(&mut self, head: &'p Loop, key: &'p Expr, value: &'p Expr, span: Span) -> Run {
        let mut items = Items::new();
        self.repeat(head, |machine, count| {
            machine.meter.grow_collection(1, items.len() / 2 + 1, span)?;
            machine.meter.allocate(ELEMENT, span)?;
            items.reserve((2 * count).min(MOST_RESERVED).saturating_sub(items.len()));
            items.push(machine.eval(key)?);
            items.push(machine.eval(value)?);
            Ok(())
        })?;
        self.map(items, span, key.span)
    }
}
