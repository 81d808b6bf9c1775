//! The checks that follow a merge with no errors: the size of the result, its refinements and its references.

use foldhash::HashSet;
use staunch_core::arena::Id;
use staunch_core::data::{LONGEST_HEADER, Path, Tree as _};
use staunch_core::limits::deeper;
use staunch_core::suggest::{did_you_mean, is_affordable};
use staunch_core::{Diagnostic, Span};

use super::tree::Node;
use crate::brief::shortened;
use crate::code::Code;
use crate::eval::{Machine, Run, too_large};
use crate::program::Refinement;
use crate::types::Type;
use crate::value::{ELEMENT, Value};
use crate::view::View;

/// A merged value whose refinement is still to be tested.
pub struct Pending {
    pub value: Value,
    pub refinement: Id<Refinement>,
    /// Whether to test its elements too. This is false for a merged map, whose entries each have their own `Pending`.
    pub is_deep: bool,
    pub node: Id<Node>,
    /// Set if the value is a simple default, which has no node: its position in the struct at `node`, and its span.
    pub default: Option<(u32, Span)>,
}

/// Labels that references may name besides the keys of their map, each with the name of its struct.
pub type Labels = HashSet<(String, String)>;

impl Machine<'_> {
    /// Queues a refinement for after the merge. Most values pass a quick test here, which is cheaper than queueing
    /// them.
    pub(super) fn defer(&mut self, pending: Pending) -> Run<()> {
        let span = pending.default.map_or_else(|| self.merge.tree.nearest_span(pending.node), |default| default.1);
        if self.plainly_passes(&pending.value, pending.refinement, span)? {
            return Ok(());
        }
        self.meter.allocate(size_of::<Pending>(), span)?;
        self.merge.pending.push(pending);
        Ok(())
    }

    /// Checks that `value` fits the size limit when it is written out. A value that shares its parts can be small in
    /// memory and huge as text.
    pub fn check_size(&mut self, value: &Value, span: Span) -> Run<()> {
        let mut left = self.meter.limits.size.0;
        self.measure(value, 1, 0, &mut left, span)
    }

    /// Subtracts an estimate of the written size of `value` from `left`.
    ///
    /// `level` is the indentation of its items. `above` is the total length of the keys that lead to it, which counts
    /// because TOML repeats them in each table's header, and `Configuration::symbols` for each symbol.
    fn measure(&mut self, value: &Value, mut level: usize, mut above: usize, left: &mut u64, span: Span) -> Run<()> {
        let program = self.program;
        let length =
            |value: &Value| if let Value::Tag(_) = value { program.key_text(value).len() } else { value.bytes() };
        let shape = program.shape_of(value).map(|shape| &program.types.shapes[shape]);
        let fields = shape.map_or(&[][..], |shape| &shape.fields);
        let mut bytes = above.min(LONGEST_HEADER);
        if let Some(variant) = shape.filter(|shape| shape.sum.is_some()) {
            level += 1;
            above += variant.name.len();
            bytes += variant.name.len();
        }
        for (index, item) in value.items().iter().enumerate() {
            let key = match value {
                Value::Map(_, items) if index % 2 == 1 => length(&items[index - 1]),
                _ => fields.get(index).map_or(0, |field| field.name.len()),
            };
            bytes += ELEMENT + 2 * level + length(item) + key;
            if let Some(listing) = fields.get(index).and_then(|field| field.listing) {
                bytes += item.length() * (program.types.listings[listing].key.len() + 2 * level);
            }
            match item {
                Value::Label(..) if !program.types.symbols.is_empty() => bytes += above + level * size_of::<String>(),
                Value::List(..) | Value::Set(_) if item.is_empty() => {}
                Value::List(..) | Value::Set(_) | Value::Map(..) | Value::Record(..) => {
                    deeper(|| self.measure(item, level + 1, above + key, left, span))?
                }
                _ => {}
            }
        }
        let Some(rest) = left.checked_sub(bytes as u64) else {
            return too_large(span, format_args!("written out, the result is larger than {}", self.meter.limits.size));
        };
        *left = rest;
        self.meter.spend(1 + bytes / 64, span)
    }

    pub fn check_refinements(&mut self) -> Run<()> {
        for Pending { value, refinement, is_deep, node, default } in std::mem::take(&mut self.merge.pending) {
            let near = default.map_or_else(|| self.merge.tree.nearest_span(node), |default| default.1);
            self.test(&value, refinement, is_deep, near, &mut |machine, violation| {
                let span = default.map_or_else(|| machine.origin(node), |default| Ok(default.1))?;
                let field = default.map(|default| Value::Int(default.0.into()));
                let note = format!("in `{}`", machine.merge.tree.path(machine.program, node, field.as_slice()));
                machine.report(machine.refused(violation, span).with_note(note), span)
            })?;
        }
        Ok(())
    }

    /// Reports each `Ref` in the result that names neither a key of its map nor one of the host's `extra` labels.
    pub fn check_references(&mut self, root: &Value, extra: &Labels) -> Run<()> {
        let program = self.program;
        View::new(program, root).each_label(&mut Vec::new(), &mut |mention, label, path| {
            let Type::Ref(shape) = program.types[mention.ty] else { return Ok(()) };
            let fields = program.code.targets[&shape].as_deref();
            self.meter.spend(fields.map_or(0, |fields| fields.len() / 8), mention.span)?;
            let map = fields.and_then(|it| it.iter().try_fold(root, |value, &field| value.items().get(field as usize)));
            let map = map.unwrap_or(const { &Value::None });
            self.tables.add(map);
            let key = Value::Str(label.clone());
            let name = &program.types.shapes[shape].name;
            if self.look_up(map, &key, mention.span)?.is_some()
                || extra.contains(&(name.to_string(), label.to_string()))
            {
                return Ok(());
            }
            let path = Path::from_iter(path.iter().map(|step| shortened(&step.text())));
            let keys = View::new(program, map).entries();
            let error = Code::Dangling
                .at(mention.span, format!("`{path}` names {}, but no `{name}` has that label", program.brief(&key)));
            let may_suggest = is_affordable(self.merge.errors.count(), label, keys.len());
            let help = may_suggest.then(|| did_you_mean(label, keys.map(|entry| entry.0))).flatten();
            self.report(Diagnostic { help, ..error }, mention.span)
        })
    }
}
