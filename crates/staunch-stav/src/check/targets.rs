//! Finds the map whose keys a `Ref<S>` names. The root must reach exactly one `Map<Str, S>` that has a `block` clause.

use foldhash::{HashMap, HashSet};
use staunch_core::arena::Id;

use super::Checker;
use crate::code::Code;
use crate::types::{STR, Shape, Type};

/// No value can be this deep, so a path of this many fields leads to nothing.
const TOO_DEEP: usize = 256;

impl Checker<'_> {
    /// Fills `Compiled::targets`. `shapes` must list each struct before the structs that it contains.
    pub(super) fn find_targets(&mut self, root: Id<Shape>, shapes: impl Iterator<Item = Id<Shape>>) {
        /// For each struct, the number of paths to it from the root, counted up to 2, and the last step of the first
        /// path: the containing struct and the position of the field.
        type PathCounts = HashMap<Id<Shape>, (u8, Option<(Id<Shape>, u32)>)>;
        let mut structs = PathCounts::from_iter([(root, (1, None))]);
        let mut maps = PathCounts::default();

        // Count the paths to each struct, and to each map of structs, from the root downward.
        for id in shapes {
            let Some(&(paths, _)) = structs.get(&id) else { continue };
            let shape = &self.types.shapes[id];
            let clauses = HashSet::from_iter(shape.blocks.values().copied());
            for (field, index) in shape.fields.iter().zip(0..) {
                let (found, inner) = match self.types[self.types.content(field.ty)] {
                    Type::Map(STR, value) if clauses.contains(&index) => (&mut maps, value),
                    _ => (&mut structs, self.types.content(field.ty)),
                };
                if let Type::Struct(inner) = self.types[inner] {
                    let known = found.entry(inner).or_insert((0, Some((id, index))));
                    known.0 = (known.0 + paths).min(2);
                }
            }
        }

        // A reference needs exactly one path to its map. Follow that back to the root.
        for (target, span) in std::mem::take(&mut self.references) {
            if let Some(&(1, last)) = maps.get(&target) {
                let back = std::iter::successors(last, |step| structs[&step.0].1).map(|step| step.1);
                let fields = || Some(Vec::from_iter(back.take(TOO_DEEP))).filter(|fields| fields.len() < TOO_DEEP);
                self.code.targets.entry(target).or_insert_with(|| Some(fields()?.into_iter().rev().collect()));
                continue;
            }
            let name = &self.types.shapes[target].name;
            let count = if maps.contains_key(&target) { "several" } else { "no" };
            let error = Code::NoTarget.at(span, format!("`Ref<{name}>` has {count} maps to name entries of"));
            let note =
                format!("the root must reach just one `Map<Str, {name}>` with a `block` clause, through struct fields");
            self.diagnostics.push(error.with_note(note));
        }
    }
}
