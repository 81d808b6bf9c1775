//! Resolves the nodes that have children: structs, maps and tagged blocks, and options of these.

use std::num::NonZeroU32;

use staunch_core::arena::Id;
use staunch_core::limits::deeper;

use super::Merged;
use super::checks::Pending;
use super::late::{FieldSlot, State};
use super::tree::{Claim, Kind, Node, ROOT};
use crate::code::Code;
use crate::eval::{Machine, Run};
use crate::program::{Priority, Program, Refinement};
use crate::sorting::sort_by_scalar;
use crate::types::{Field, Shape, Ty, Type};
use crate::value::{Items, Value, into_pairs};

impl Program {
    /// The default of a field, if it is a constant with no parts to merge. Any claim beats such a default completely,
    /// so it needs no claim of its own.
    pub(super) fn simple_default(&self, field: &Field) -> Option<&Value> {
        let constant = self.code.functions[field.default?].body.constant();
        constant.filter(|value| !matches!(value, Value::Draft(..) | Value::Map(..)))
    }
}

impl Machine<'_> {
    /// Resolves the whole tree. Returns None if an error was reported.
    pub fn resolve_root(&mut self) -> Merged {
        self.merge.is_resolving = true;

        // Slot 0 is a dummy, so that a node can store the start of its slots as a `NonZeroU32`.
        self.merge.field_slots.push(FieldSlot { child: None, state: State::Failed });
        self.resolve(ROOT, self.program.types.shapes[self.program.root].ty, self.program.code.root_refinement)
    }

    /// The merged value of `node`, which has the type `ty`. Its refinement may be left for after the merge.
    pub(super) fn resolve(&mut self, node: Id<Node>, ty: Ty, refinement: Option<Id<Refinement>>) -> Merged {
        let types = &self.program.types;
        let tree = &self.merge.tree;
        let form = types[types.content(ty)];
        let is_leaf = match form {
            Type::Sum(_) => tree.children(node).next().is_none(),
            _ => !matches!(form, Type::Struct(_) | Type::Map(..)),
        };
        let value = if is_leaf { self.leaf(node, ty) } else { deeper(|| self.branch(node, ty, refinement)) }?;
        if let (Some(value), Some(refinement)) = (&value, refinement) {
            self.defer(Pending { value: value.clone(), refinement, is_deep: is_leaf, node, default: None })?;
        }
        Ok(value)
    }

    fn branch(&mut self, node: Id<Node>, ty: Ty, refinement: Option<Id<Refinement>>) -> Merged {
        let types = &self.program.types;

        // Compute the late claims first, since their values must be split like any other.
        for late in self.merge.tree.ordered(node, |claim| claim.kind == Kind::Late) {
            if !self.force(late)? {
                return Ok(None);
            }
        }
        if types.is_option(ty)
            && let Some(absent) = self.absence(node)?
        {
            return Ok(absent);
        }
        match types[types.content(ty)] {
            Type::Struct(shape) => self.structure(node, shape),
            Type::Map(_, values) => self.entries(node, values, refinement),
            _ => self.tagged(node),
        }
    }

    /// Decides whether the option at `node` is `none`, which competes with every claim at or below the node.
    ///
    /// - `None`: the option is present, and the caller resolves its content.
    /// - `Some(Some(Value::None))`: `none` wins.
    /// - `Some(None)`: `none` ties with another claim, and the conflict has been reported.
    fn absence(&mut self, node: Id<Node>) -> Run<Option<Option<Value>>> {
        let tree = &self.merge.tree;
        let is_none = |claim: &Claim| claim.node == node && claim.value.is_none();
        let nones = tree.claims_on(node).map(|claim| &tree.claims[claim]).filter(|claim| is_none(claim));
        let Some(&Claim { priority, span, .. }) = nones.max_by_key(|claim| claim.priority) else { return Ok(None) };
        self.run_postponed_within(node)?;
        let tree = &self.merge.tree;
        let mut rivals = Vec::from_iter(tree.claims_within(node));
        self.meter.spend(rivals.len(), span)?;
        rivals.retain(|&claim| tree.claims[claim].priority >= priority);
        if rivals.iter().any(|&claim| tree.claims[claim].priority > priority) {
            return Ok(None);
        }
        tree.put_in_order(&mut rivals);
        if rivals.iter().all(|&claim| is_none(&tree.claims[claim])) {
            rivals.into_iter().for_each(|claim| self.merge.tree.claims[claim].has_won = true);
            return Ok(Some(Some(Value::None)));
        }
        self.merge.has_no_shape = true;
        self.conflict(Code::Conflict, node, &[], &rivals).map(Some)
    }

    /// Turns each struct or map that is claimed on `node` into claims on its children.
    fn split(&mut self, node: Id<Node>) -> Run<()> {
        let tree = &mut self.merge.tree;
        let meter = &mut self.meter;
        let sites = &self.program.code.sites;
        let mut next = tree.claims_on(node).next();
        while let Some(id) = next {
            next = tree.older(id);
            if tree.claims[id].kind != Kind::Value || tree.claims[id].value.is_none() {
                continue;
            }
            tree.claims[id].kind = Kind::Split;
            let whole = std::mem::replace(&mut tree.claims[id].value, Value::Bool(true));
            let claim = tree.claims[id].clone();
            let mut contribute = |key: Value, value: Value, span| {
                let child = tree.child(node, key, meter, span)?;
                tree.claim(child, claim.part(value, span), meter)
            };
            match whole {
                Value::Draft(site, items) => (into_pairs(items).zip(sites[site].given.iter().flatten()))
                    .try_for_each(|((key, value), entry)| contribute(key, value, entry.1)),
                Value::Record(_, site, fields) => match &sites[site].given {
                    Some(given) => given.iter().try_for_each(|&(it, _)| {
                        contribute(Value::Int(it.into()), fields[it as usize].clone(), claim.span)
                    }),
                    None => fields
                        .into_iter()
                        .zip(0..)
                        .try_for_each(|(value, field)| contribute(Value::Int(field), value, claim.span)),
                },
                Value::Map(_, items) => {
                    into_pairs(items).try_for_each(|(key, value)| contribute(key, value, claim.span))
                }
                _ => Ok(()),
            }?;
        }
        Ok(())
    }

    /// Resolves `node` as a struct or a payload.
    fn structure(&mut self, node: Id<Node>, id: Id<Shape>) -> Merged {
        self.split(node)?;
        let shape = &self.program.types.shapes[id];
        let start = self.merge.field_slots.len();
        let span = self.merge.tree.nearest_span(node);
        self.meter.collection(shape.fields.len(), span)?;
        let super::Merge { tree, field_slots, .. } = &mut self.merge;

        // Give each field a slot, which knows the field's node if it has one.
        field_slots.resize_with(start + shape.fields.len(), || FieldSlot { child: None, state: State::Waiting });
        tree.children(node).for_each(|child| field_slots[start + tree.key(child).int() as usize].child = Some(child));
        tree.nodes[node].field_slots = NonZeroU32::new(start as u32);

        // Add the declared defaults as claims of the lowest priority.
        for (index, field) in shape.fields.iter().enumerate() {
            self.declare_default(node, start + index, index, field)?;
        }

        // Resolve each field. A late value may resolve a later field ahead of its turn.
        for index in 0..shape.fields.len() {
            self.resolve_field(node, id, index)?;
        }

        // Pop the slots into a record. If a field has failed, there is no record.
        let mut fields = Items::with_capacity(shape.fields.len());
        fields.extend(
            self.merge
                .field_slots
                .drain(start..)
                .map_while(|slot| if let State::Done(value) = slot.state { Some(value) } else { None }),
        );
        let height = self.meter.height(&fields, span)?;
        Ok((fields.len() == shape.fields.len()).then_some(Value::Record(height, shape.whole, fields)))
    }

    /// Adds the claim of a field's declared default. It runs now, unless it reads `self`.
    ///
    /// The default of an outer struct that gives the field takes its place.
    fn declare_default(&mut self, node: Id<Node>, slot: usize, index: usize, field: &Field) -> Run<()> {
        let Some(default) = field.default.filter(|_| self.program.simple_default(field).is_none()) else {
            return Ok(());
        };
        let function = &self.program.code.functions[default];
        let tree = &self.merge.tree;
        let claims =
            self.merge.field_slots[slot].child.map(|child| tree.claims_on(child).map(|claim| &tree.claims[claim]));
        // The common `= {}` adds nothing to a field that is claimed.
        let is_empty = function.body.constant().is_some_and(Value::is_empty);
        if claims.is_some_and(|mut claims| claims.any(|claim| is_empty || claim.priority == Priority::Declared)) {
            return Ok(());
        }
        let (value, kind) = match function.body.constant() {
            Some(constant) => (constant.clone(), Kind::Value),
            None if function.captures.is_empty() => (self.run_alone(default, &[])?, Kind::Value),
            None => (Value::Function(0, default, Items::new()), Kind::Late),
        };
        let tree = &mut self.merge.tree;
        let span = function.body.span;
        let child = self.merge.field_slots[slot]
            .child
            .map_or_else(|| tree.add_child(node, Value::Int(index as i64), &mut self.meter, span), Ok)?;
        self.merge.field_slots[slot].child = Some(child);

        tree.claim(child, Claim::new(value, span, Priority::Declared, kind), &mut self.meter)
    }

    /// The value of a field that has no claim: its simple default, `none` for an option, or else an error.
    pub(super) fn unclaimed(&mut self, node: Id<Node>, field: &Field, index: usize) -> Merged {
        let Some(value) = self.program.simple_default(field) else {
            if self.program.types.is_option(field.ty) {
                return Ok(Some(Value::None));
            }
            let path = self.merge.tree.path(self.program, node, &[Value::Int(index as i64)]);
            let span = self.origin(node)?;
            let error = Code::Missing.at(span, format!("the required field `{path}` has no value"));
            return self.report(error.with_label(field.span, "declared here"), span).and(Ok(None));
        };
        if let Some(refinement) = field.refinement {
            let default = field.default.map(|default| (index as u32, self.program.code.functions[default].body.span));
            self.defer(Pending { value: value.clone(), refinement, is_deep: true, node, default })?;
        }
        Ok(Some(value.clone()))
    }

    /// Resolves `node` as a map. An entry that merges to `none` is left out, unless it is a leaf that reads `self`:
    /// `stav` 0.2.0 keeps those.
    fn entries(&mut self, node: Id<Node>, values: Ty, refinement: Option<Id<Refinement>>) -> Merged {
        self.split(node)?;
        let tree = &self.merge.tree;
        let refinement = refinement.map(|id| &self.program.code.refinements[id]);
        let span = tree.nearest_span(node);
        let mut children = Vec::from_iter(tree.children(node).map(|child| (tree.key(child), child)));
        self.meter.map(children.len(), span)?;
        self.meter.sort(children.iter().map(|child| &child.0), span)?;
        // The oldest comes first now, so the children that one map was split into are in order already.
        children.reverse();
        sort_by_scalar(&mut children, |child| &child.0);
        let mut items = Items::with_capacity(children.len() * 2);
        let mut is_sound = true;
        let has_children =
            matches!(self.program.types[self.program.types.content(values)], Type::Struct(_) | Type::Map(..));
        for (key, child) in children {
            let is_left_out_if_none =
                self.program.types.is_option(values) && (has_children || !self.merge.tree.is_late(child));
            match self.resolve_entry(child, values, refinement.and_then(|it| it.items))? {
                Some(Value::None) if is_left_out_if_none => {}
                Some(value) => {
                    if let Some(refinement) = refinement.and_then(|it| it.keys) {
                        self.defer(Pending {
                            value: key.clone(),
                            refinement,
                            is_deep: false,
                            node: child,
                            default: None,
                        })?;
                    }
                    items.push(key);
                    items.push(value);
                }
                None => is_sound = false,
            }
        }
        let height = self.meter.height(&items, span)?;
        Ok(is_sound.then_some(Value::Map(height, items)))
    }

    /// Resolves one entry of a map, and then frees the nodes and claims that resolving it added. Those take several
    /// times the memory of the value itself. They stay only if the host wants origins, or if a new error or a pending
    /// refinement points at them.
    fn resolve_entry(&mut self, node: Id<Node>, ty: Ty, refinement: Option<Id<Refinement>>) -> Merged {
        let pointers = |merge: &super::Merge| merge.errors.count() + merge.pending.len();
        let mark = self.merge.tree.mark();
        let before = pointers(&self.merge);
        self.run_postponed(node)?;
        let value = self.resolve(node, ty, refinement)?;
        if !self.merge.keeps_origins && pointers(&self.merge) == before {
            self.merge.tree.rewind(mark);
        }
        Ok(value)
    }

    /// Resolves a sum type that a tagged block sets, as in `probe http { … }`.
    fn tagged(&mut self, node: Id<Node>) -> Merged {
        let program = self.program;
        let tree = &mut self.merge.tree;
        let claims = tree.ordered(node, |claim| !claim.value.is_none());

        // The strongest claims choose the variant, and must agree.
        let strongest = claims.iter().map(|&claim| tree.claims[claim].priority).max();
        let winners =
            Vec::from_iter(claims.iter().copied().filter(|&claim| Some(tree.claims[claim].priority) == strongest));
        let mut variants = winners.iter().map(|&claim| program.shape_of(&tree.claims[claim].value));
        let Some(variant) = variants.next().flatten().filter(|&first| variants.all(|other| other == Some(first)))
        else {
            self.merge.has_no_shape = true;
            return self.conflict(Code::VariantsDiffer, node, &[], &winners);
        };
        winners.iter().for_each(|&claim| tree.claims[claim].has_won = true);
        if program.types.shapes[variant].is_bare {
            return Ok(Some(Value::Tag(variant)));
        }

        // Every claim of that variant contributes to the payload, whatever its priority.
        let payload = tree.child(node, Value::Tag(variant), &mut self.meter, tree.claims[winners[0]].span)?;
        for claim in claims {
            let whole = &tree.claims[claim];
            if whole.kind == Kind::Value && program.shape_of(&whole.value) == Some(variant) {
                tree.claim(payload, whole.part(whole.value.clone(), whole.span), &mut self.meter)?;
            }
        }
        self.structure(payload, variant)
    }
}
