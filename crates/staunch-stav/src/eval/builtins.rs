//! The builtins on numbers and collections.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::hash_table::{Entry, HashTable};
use staunch_core::Span;
use staunch_core::data::Notation;

use super::calls::Callee;
use super::expressions::overflow;

use super::{Machine, Run};
use crate::builtin::Builtin::{self, *};
use crate::program::{Expr, FoldShape, Nesting, Op};
use crate::sorting::{sort, sort_pairs};
use crate::value::{ELEMENT, Items, Value};

impl<'p> Machine<'p> {
    #[inline(never)]
    pub(super) fn builtin(&mut self, builtin: Builtin, nesting: Nesting, written: &'p [Expr], span: Span) -> Run {
        match builtin {
            Fold => self.fold(nesting, written, span),
            Len => self.length(&written[0], span).map(Value::Int),
            Union => {
                let (first, second) = (self.eval(&written[0])?, self.eval(&written[1])?);
                self.union(first, second, span)
            }
            _ => self.strict_builtin(builtin, nesting, written, span),
        }
    }

    pub(super) fn length(&mut self, subject: &'p Expr, span: Span) -> Run<i64> {
        borrow!(subject = self.eval(subject));
        self.meter.read(subject.bytes(), span).map(|()| subject.length() as i64)
    }

    /// A builtin whose arguments are all evaluated first. `written` has their expressions.
    #[inline(never)]
    fn strict_builtin(&mut self, builtin: Builtin, nesting: Nesting, written: &'p [Expr], span: Span) -> Run {
        let mut argument = |index: usize| written.get(index).map_or(Ok(Value::None), |expr| self.eval(expr));
        borrow!(first = argument(0));
        borrow!(second = argument(1));
        borrow!(third = argument(2));
        let items = first.items();
        match builtin {
            ToFloat => Ok(Value::Float(first.int() as f64)),
            ToInt if (i64::MIN as f64..i64::MAX as f64).contains(&first.float()) => {
                Ok(Value::Int(first.float() as i64))
            }
            ToInt => overflow(span),
            Abs => first.int().checked_abs().map_or_else(|| overflow(span), |int| Ok(Value::Int(int))),
            Min => Ok((if second.order(first).is_lt() { second } else { first }).clone()),
            Max => Ok((if second.order(first).is_ge() { second } else { first }).clone()),

            NonEmpty => Ok(Value::Bool(!first.is_empty())),
            First => Ok(items.first().cloned().unwrap_or_default()),
            Last => Ok(items.last().cloned().unwrap_or_default()),
            Get => self.look_up(first, second, span).map(Option::unwrap_or_default),
            HasKey => Ok(Value::Bool(self.look_up(first, second, span)?.is_some())),
            Contains if !matches!(first, Value::Str(_)) => self.contains(first, second, span).map(Value::Bool),
            Join => self.join(items, second.text(), span),
            Map | Filter | Any | All | MapValues | FilterMap => {
                self.with_callee(second, nesting, span, |machine, function| {
                    machine.each(builtin, first, function, span)
                })
            }
            SortBy | ToMap => {
                let keys =
                    self.with_callee(second, nesting, span, |machine, key| machine.each(Map, first, key, span))?;
                self.by_keys(builtin, items, keys.items(), span)
            }
            Slice => self.slice(first, second.int(), third.int(), span),
            ToJson => self.encoded(first, Notation::CanonicalJson, span),
            ToYaml => self.encoded(first, Notation::Yaml, span),
            Base64 => self.base64(first.text(), span),
            Sha256 => self.sha256(first.text(), span),
            Range | Flatten | Reverse | Sort | Unique | Keys | Values => {
                self.list_items(builtin, first, second, span).and_then(|items| self.list(items, span))
            }
            ToList => {
                let Value::Set(items) = first else { unreachable!("the checker let `toList` through on no set") };
                Ok(Value::List(1, items.clone()))
            }
            ToSet => self.set(items, span),
            _ => self.on_string(builtin, [first, second, third], written, span),
        }
    }

    /// `fold`. If its list is a call of `range`, that list is charged for but never built.
    #[inline(never)]
    fn fold(&mut self, nesting: Nesting, written: &'p [Expr], span: Span) -> Run {
        let (list, range) = match &written[0].op {
            Op::Builtin(Range, _, ends) => {
                let range = self.int(&ends[0])?..self.int(&ends[1])?;
                self.meter.collection(range.size_hint().0, written[0].span)?;
                (Value::None, range)
            }
            _ => (self.eval(&written[0])?, 0..0),
        };
        let start = self.eval(&written[1])?;
        let function = self.eval(&written[2])?;
        self.with_callee(&function, nesting, span, |machine, function| {
            let mut items = list.items().iter().cloned().chain(range.map(Value::Int));
            match (function.function.fold_shape, &start) {
                (FoldShape::Unites, _) => machine.fold_unions(&start, items, function, span),
                (FoldShape::Prepends, Value::Str(_) | Value::List(..)) => {
                    machine.fold_prefixes(start, items, function, span)
                }
                _ => items.try_fold(start, |so_far, item| machine.accumulate(function, so_far, item)),
            }
        })
    }

    /// Runs a `fold` whose function only prepends to its accumulator; see [`FoldShape`]. It collects the piece of each
    /// round, and joins them once, last piece first.
    #[inline(never)]
    fn fold_prefixes(
        &mut self,
        start: Value,
        items: impl Iterator<Item = Value>,
        function: Callee<'p>,
        span: Span,
    ) -> Run {
        let empty = if let Value::Str(_) = start { Value::Str("".into()) } else { Value::List(1, Items::new()) };
        let mut pieces = vec![start];
        for item in items {
            let piece = self.accumulate(function, empty.clone(), item)?;
            if !piece.is_empty() {
                self.meter.allocate(ELEMENT, span)?;
                pieces.push(piece);
            }
        }
        let last = pieces.pop().unwrap_or(empty);
        pieces.iter().rev().try_fold(last, |so_far, piece| self.concatenate(so_far, piece, span))
    }

    /// `sortBy` or `toMap`, given the key of each of the `items`.
    #[inline(never)]
    fn by_keys(&mut self, builtin: Builtin, items: &[Value], keys: &[Value], span: Span) -> Run {
        self.meter.map(items.len(), span)?;
        let mut pairs = Items::with_capacity(2 * items.len());
        pairs.extend(keys.iter().zip(items).flat_map(|(key, item)| [key.clone(), item.clone()]));
        if builtin == ToMap {
            return self.map(pairs, span, span);
        }
        self.meter.sort(keys.iter(), span)?;
        let pairs = pairs.make_mut().as_chunks_mut().0;
        sort_pairs(pairs);
        let sorted = self.gather(items.len(), pairs.iter().map(|[_, item]| item.clone()), span)?;
        self.list(sorted, span)
    }

    #[inline(never)]
    fn slice(&mut self, sequence: &Value, from: i64, to: i64, span: Span) -> Run {
        self.meter.read(sequence.bytes(), span)?;
        let length = sequence.length() as i64;
        let start = from.clamp(0, length);
        let range = start as usize..to.clamp(start, length) as usize;
        let Value::Str(text) = sequence else {
            let items = self.gather(range.len(), sequence.items()[range].iter().cloned(), span)?;
            return self.list(items, span);
        };
        let offset = |position| text.char_indices().nth(position).map_or(text.len(), |(offset, _)| offset);
        let piece = if text.is_ascii() { &text[range] } else { &text[offset(range.start)..offset(range.end)] };
        self.meter.string(piece.len(), span).map(|()| Value::Str(piece.into()))
    }

    fn contains(&mut self, collection: &Value, wanted: &Value, span: Span) -> Run<bool> {
        if let Value::Set(items) = collection {
            self.charge_search(collection, wanted, span)?;
            return Ok(items.binary_search_by(|item| item.order(wanted)).is_ok());
        }
        for run in collection.items().chunks(4) {
            self.meter.spend(1, span)?;
            for item in run {
                if self.equal(item, wanted, span)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// A builtin that calls `function` for the elements or entries of `subject`.
    #[inline(never)]
    fn each(&mut self, builtin: Builtin, subject: &Value, function: Callee<'p>, span: Span) -> Run {
        let mut results = Items::new();
        match builtin {
            Any | All => {
                for item in subject.items() {
                    borrow!(verdict = self.call_with(function, [item]));
                    if verdict.truth() == (builtin == Any) {
                        return Ok(Value::Bool(builtin == Any));
                    }
                }
                return Ok(Value::Bool(builtin == All));
            }
            Map => {
                results = self.gather(subject.length(), [], span)?;
                for (result, item) in results.make_mut().iter_mut().zip(subject.items()) {
                    result.fill(self.call_with(function, [item])?);
                }
            }
            Filter => {
                for item in subject.items() {
                    borrow!(verdict = self.call_with(function, [item]));
                    if verdict.truth() {
                        self.meter.grow_collection(1, results.len() + 1, span)?;
                        results.push(item.clone());
                    }
                }
            }
            _ => {
                for pair in subject.pairs() {
                    let result = self.call_with(function, pair.each_ref())?;
                    if builtin == MapValues || result.truth() {
                        self.meter.grow_collection(2, results.len() / 2 + 1, span)?;
                        results.push(pair[0].clone());
                        results.push(if builtin == MapValues { result } else { pair[1].clone() });
                    }
                }
                return Ok(Value::Map(self.meter.height(&results, span)?, results));
            }
        }
        self.list(results, span)
    }

    /// The elements of the list that a builtin gives.
    #[inline(never)]
    fn list_items(&mut self, builtin: Builtin, first: &Value, second: &Value, span: Span) -> Run<Items> {
        let items = first.items();
        match builtin {
            Range => {
                let range = first.int()..second.int();
                self.gather(range.size_hint().0, range.map(Value::Int), span)
            }
            Flatten => {
                self.meter.spend(items.len(), span)?;
                self.gather(items.iter().map(Value::length).sum(), items.iter().flat_map(Value::items).cloned(), span)
            }
            Reverse => self.gather(items.len(), items.iter().rev().cloned(), span),
            Keys | Values => self.gather(
                first.length(),
                first.pairs().iter().map(|pair| pair[usize::from(builtin == Values)].clone()),
                span,
            ),
            Sort => {
                self.meter.sort(items.iter(), span)?;
                self.meter.collection(items.len(), span)?;
                let mut sorted = Items::from(items);
                sort(sorted.make_mut());
                Ok(sorted)
            }
            _ => {
                self.meter.read(items.iter().map(|item| item.bytes() + ELEMENT).sum(), span)?;
                let kept = first_occurrences(items);
                self.gather(kept.len(), kept.into_iter().cloned(), span)
            }
        }
    }
}

/// The scalars of `items` without duplicates, keeping the first of each.
fn first_occurrences(items: &[Value]) -> Vec<&Value> {
    let mut kept = Vec::<&Value>::with_capacity(items.len());
    if items.len() <= 8 {
        for item in items {
            if kept.iter().all(|other| other.order(item).is_ne()) {
                kept.push(item);
            }
        }
        return kept;
    }
    let state = RandomState::default();
    let mut seen = HashTable::<&Value>::with_capacity(items.len());
    let hash = |item: &&Value| {
        let mut hasher = state.build_hasher();
        Value::hash(item, &mut hasher);
        hasher.finish()
    };

    for item in items {
        if let Entry::Vacant(place) = seen.entry(hash(&item), |other| other.order(item).is_eq(), hash) {
            place.insert(item);
            kept.push(item);
        }
    }
    kept
}
