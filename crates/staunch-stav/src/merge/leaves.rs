//! Resolves a leaf of the merge tree. Only the claims of the highest priority count, and this module combines them.

use smallvec::SmallVec;
use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::data::{Form, Tree as _};
use staunch_core::limits::deeper;

use super::Merged;
use super::tree::{Claim, Kind, Node};
use crate::code::Code;
use crate::eval::{Machine, Run};
use crate::program::Program;
use crate::types::{Listing, Sum, Ty};
use crate::value::{Value, blank_items};
use crate::view::View;

/// References to the values, or the entries, that are being merged. There are seldom more than fit on the stack.
type Several<'v, T> = SmallVec<[&'v T; 16]>;

/// How several winning values combine. Values that have different rules conflict.
#[derive(Clone, Copy, PartialEq)]
enum MergeRule {
    Equal,
    Concatenate,
    Unite,
    ByKey,
}

/// The leaf that is being merged.
struct Leaf<'a> {
    node: Id<Node>,
    winners: &'a [Id<Claim>],
    span: Span,

    /// The keys that lead from the leaf to the part of its `Data` that is being merged, for messages.
    keys: Vec<Value>,
}

impl Machine<'_> {
    pub(super) fn leaf(&mut self, node: Id<Node>, ty: Ty) -> Merged {
        let tree = &self.merge.tree;
        let strongest = tree.claims_on(node).map(|claim| tree.claims[claim].priority).max();
        let first_two = {
            let mut winners = tree.claims_on(node).filter(|&claim| Some(tree.claims[claim].priority) == strongest);
            (winners.next(), winners.next())
        };

        // The common case, a single winner, needs no allocation.
        if let (Some(only), None) = first_two {
            return self.win(only);
        }
        let winners = tree.ordered(node, |claim| Some(claim.priority) == strongest);
        let values = winners.iter().map(|&claim| self.win(claim)).collect::<Run<Vec<_>>>()?;
        let Some(values) = values.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
        if self.program.types.is_option(ty) && values.iter().any(|value| value.is_none() != values[0].is_none()) {
            self.merge.has_no_shape = true;
            return self.conflict(Code::Conflict, node, &[], &winners);
        }
        let span = self.merge.tree.claims[winners[0]].span;
        self.combine(&Several::from_iter(&values), &mut Leaf { node, winners: &winners, span, keys: Vec::new() })
    }

    /// Marks a claim as a winner and returns its value, computing that if it is late.
    #[inline]
    fn win(&mut self, claim: Id<Claim>) -> Merged {
        self.merge.tree.claims[claim].has_won = true;
        let has_value = self.merge.tree.claims[claim].kind != Kind::Late || self.force(claim)?;
        Ok(has_value.then(|| self.merge.tree.claims[claim].value.clone()))
    }

    fn merge_rule(&self, value: &Value) -> MergeRule {
        match (value, self.program.shape_of(value)) {
            (Value::List(..), _) => MergeRule::Concatenate,
            (Value::Set(_), _) => MergeRule::Unite,
            (Value::Map(..), _) => MergeRule::ByKey,
            (_, Some(shape)) if self.program.types.shapes[shape].sum.is_none() => MergeRule::ByKey,
            _ => MergeRule::Equal,
        }
    }

    fn combine(&mut self, values: &[&Value], leaf: &mut Leaf<'_>) -> Merged {
        let first = values[0];
        let merge_rule = self.merge_rule(first);
        let span = leaf.span;
        self.meter.spend(values.len(), span)?;
        if values.iter().any(|value| self.merge_rule(value) != merge_rule) {
            return self.conflict(Code::ShapesDiffer, leaf.node, &leaf.keys, leaf.winners);
        }
        match merge_rule {
            _ if values.len() == 1 => Ok(Some(first.clone())),
            MergeRule::Equal => {
                for other in &values[1..] {
                    if !self.equal(first, other, span)? {
                        return self.conflict(Code::Conflict, leaf.node, &leaf.keys, leaf.winners);
                    }
                }
                Ok(Some(first.clone()))
            }
            MergeRule::Concatenate | MergeRule::Unite => {
                let items = self.gather(
                    values.iter().map(|value| value.length()).sum(),
                    values.iter().flat_map(|value| value.items()).cloned(),
                    span,
                )?;
                (if merge_rule == MergeRule::Unite { self.set(&items, span) } else { self.list(items, span) }).map(Some)
            }
            MergeRule::ByKey => deeper(|| match values.iter().find_map(|value| self.carried_listing(value)) {
                Some(listing) => self.combine_listed(values, listing, leaf),
                None => self.combine_by_key(values, leaf),
            }),
        }
    }

    /// The listing of the map that `value` holds, if it is a [carrier](Listing::carrier).
    fn carried_listing(&self, value: &Value) -> Option<Id<Listing>> {
        let shape = &self.program.types.shapes[self.program.shape_of(value)?];
        if shape.is_carrier() { shape.fields[0].listing } else { None }
    }

    /// Puts `map` in a [carrier](Listing::carrier), so that it prints as a list though no field holds it.
    fn carry(&mut self, map: Value, listing: Id<Listing>, span: Span) -> Run {
        let types = &self.program.types;
        let fields = self.gather(1, [map], span)?;
        Ok(Value::Record(
            self.meter.height(&fields, span)?,
            types.shapes[types.listings[listing].carrier].whole,
            fields,
        ))
    }

    /// Merges maps inside `Data` of which some are listed. The result is listed too, so each of its entries must be
    /// able to take its key.
    fn combine_listed(&mut self, values: &[&Value], listing: Id<Listing>, leaf: &mut Leaf<'_>) -> Merged {
        let program = self.program;
        let key = &program.types.listings[listing].key;
        let mut maps = Vec::new();
        for &value in values {
            match self.carried_listing(value) {
                None => maps.push(value),
                Some(other) if program.types.listings[other].key == *key => maps.push(&value.items()[0]),
                Some(_) => return self.conflict(Code::ShapesDiffer, leaf.node, &leaf.keys, leaf.winners),
            }
        }
        let Some(map) = self.combine_by_key(&maps, leaf)? else { return Ok(None) };
        let takes_key = |entry: View<'_>| matches!(entry.form(), Form::Map(_)) && entry.under(key).is_none();
        if !View::new(program, &map).items().all(takes_key) {
            return self.conflict(Code::ShapesDiffer, leaf.node, &leaf.keys, leaf.winners);
        }
        self.carry(map, listing, leaf.span).map(Some)
    }

    /// Merges maps and structs inside `Data`, key by key. The keys become strings, unless all are variants of one type.
    fn combine_by_key(&mut self, values: &[&Value], leaf: &mut Leaf<'_>) -> Merged {
        let program = self.program;
        let span = leaf.span;
        self.meter.map(values.iter().map(|value| value.length()).sum(), span)?;

        // Collect the entries of all the values. Those of maps whose keys are of one type need no conversion.
        let key_type = |value: &Value| value.pairs().first().map(|[key, _]| program.sum_of_key(key));
        let mut key_types = values.iter().filter_map(|value| key_type(value));
        let are_alike = values.iter().all(|value| matches!(value, Value::Map(..)))
            && key_types.next().is_none_or(|first| key_types.all(|other| other == first));
        let converted = if are_alike { Vec::new() } else { self.converted_entries(values, span)? };
        let mut entries = Several::from_iter(&converted);
        if are_alike {
            values.iter().for_each(|value| entries.extend(value.pairs()));
        }

        // Sort them, so that equal keys are adjacent.
        self.meter.sort(entries.iter().map(|entry| &entry[0]), span)?;
        entries.sort_by(|left, right| left[0].order(&right[0]));
        let groups: SmallVec<[_; 16]> = entries.chunk_by(|left, right| left[0].order(&right[0]).is_eq()).collect();

        // Merge the values of each key.
        let mut items = blank_items(2 * groups.len());
        let mut is_sound = true;
        for (same, [key, merged]) in groups.into_iter().zip(items.make_mut().as_chunks_mut().0) {
            key.fill(same[0][0].clone());
            if let [[_, only]] = same {
                self.meter.spend(1, span)?;
                merged.fill(only.clone());
                continue;
            }
            leaf.keys.push(key.clone());
            match self.combine(&Several::from_iter(same.iter().map(|entry| &entry[1])), leaf)? {
                Some(value) => merged.fill(value),
                None => is_sound = false,
            }
            leaf.keys.pop();
        }
        let height = self.meter.height(&items, span)?;
        Ok(is_sound.then_some(Value::Map(height, items)))
    }

    /// The entries of all `values`, with keys of one type. The fields that a struct prints count as entries.
    fn converted_entries(&mut self, values: &[&Value], span: Span) -> Run<Vec<[Value; 2]>> {
        let program = self.program;
        let mut entries = Vec::new();
        for value in values {
            let Some(shape) = program.shape_of(value) else {
                entries.extend_from_slice(value.pairs());
                continue;
            };
            let fields = program.types.shapes[shape].fields.iter().zip(value.items());
            for (field, value) in fields.filter(|(field, value)| field.is_printed(value)) {
                let value = match field.listing {
                    Some(listing) if !value.is_none() => self.carry(value.clone(), listing, span)?,
                    _ => value.clone(),
                };
                entries.push([Value::Str(field.name.clone()), value]);
            }
        }
        if entries.iter().any(|entry| program.sum_of_key(&entry[0]) != program.sum_of_key(&entries[0][0])) {
            entries.iter_mut().for_each(|[key, _]| *key = Value::Str(program.key_text(key).into()));
        }
        Ok(entries)
    }
}

impl Program {
    /// The type of `key`, if it is a variant and not a string.
    fn sum_of_key(&self, key: &Value) -> Option<Id<Sum>> {
        self.shape_of(key).and_then(|variant| self.types.shapes[variant].sum)
    }
}
