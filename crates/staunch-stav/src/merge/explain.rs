//! Answers where the parts of a merged value came from, for `--why` and for `Configuration::origin`.

use std::fmt;
use std::ops::ControlFlow;

use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::data::{Path, Tree as _};
use staunch_core::limits::{Bytes, deeper};

use super::tree::{Claim, Kind, Node, ROOT, Tree};
use crate::program::{Priority, Program};
use crate::sorting::sort;
use crate::types::{Field, Printed, Ty, Type};
use crate::value::Value;
use crate::view::View;

/// One thing that a program says about an attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contribution {
    /// The attribute.
    pub path: Path,
    /// Where its value is written.
    pub span: Span,
    /// How strongly.
    pub priority: Priority,
    /// Its value as Stav writes it, shortened if it is long. One that never ran has its source text.
    pub value: String,
    /// Whether it went into the result.
    pub has_won: bool,
    /// The innermost `include` that it came through.
    pub included_at: Option<Span>,
}

impl fmt::Display for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["declared", "default", "plain", "force", "set"][*self as usize])
    }
}

/// What a path leads to in the merge tree.
#[derive(Clone, Copy)]
struct PathTarget<'p> {
    /// None for a field that has no claims.
    node: Option<Id<Node>>,
    ty: Ty,
    /// Its declaration, if it is a field of a struct that was resolved.
    field: Option<&'p Field>,
}

/// A [`Contribution`] before its path and its value are turned into text.
struct RawContribution<'a> {
    value: &'a Value,
    span: Span,
    priority: Priority,
    has_won: bool,
    included_at: Option<Span>,
}

impl RawContribution<'_> {
    fn describe(&self, program: &Program, path: Path) -> Contribution {
        let Self { value, span, priority, has_won, included_at } = *self;
        let value = if let Value::Function(..) | Value::Draft(..) = value {
            crate::brief::excerpt(&program.sources, span)
        } else {
            program.brief(value)
        };
        Contribution { path, span, priority, value, has_won, included_at }
    }
}

impl Program {
    /// Follows `key` into a value of type `ty`. Returns the key's name, the type that it leads to, and the field if it
    /// names one.
    fn step<'p>(&'p self, ty: Ty, key: &'p Value) -> (&'p str, Ty, Option<&'p Field>) {
        match (self.types[self.types.content(ty)], key) {
            (Type::Struct(shape), &Value::Int(index)) => {
                let field = &self.types.shapes[shape].fields[index as usize];
                (&field.name, field.ty, Some(field))
            }
            (Type::Sum(_), &Value::Tag(variant)) => (self.key_text(key), self.types.shapes[variant].ty, None),
            (Type::Map(_, values), _) => (self.key_text(key), values, None),
            _ => (self.key_text(key), ty, None),
        }
    }

    /// Whether the keys below a value of type `ty` are missing from the printed form, and so from a path: the variant
    /// of an untagged type, and the only field of such a variant.
    fn hides_keys(&self, ty: Ty) -> bool {
        match self.types[self.types.content(ty)] {
            Type::Sum(sum) => self.types.sums[sum].is_untagged,
            Type::Struct(shape) => self.types.shapes[shape].printed == Printed::OnlyField,
            _ => false,
        }
    }

    /// How many keys of `path` lead to the field that is declared at `span`, if it passes through that.
    pub(crate) fn depth_of_field(&self, path: &Path, span: Span) -> Option<usize> {
        let mut ty = self.types.shapes[self.root].ty;
        for (name, depth) in path.keys().iter().zip(1..) {
            let key = self.key(ty, name)?;
            let (_, inner, field) = self.step(ty, &key);
            if field.is_some_and(|field| field.span == span) {
                return Some(depth);
            }
            ty = inner;
        }
        None
    }

    /// Converts `name` to the merge tree's key within a value of type `ty`. None if `ty` is a leaf or has no such
    /// member.
    fn key(&self, ty: Ty, name: &str) -> Option<Value> {
        match self.types[self.types.content(ty)] {
            _ if self.hides_keys(ty) => None,
            Type::Struct(shape) => self.types.shapes[shape].fields.find(name).map(|field| Value::Int(field.into())),
            Type::Sum(sum) => self.types.sums[sum].by_name.get(name).copied().map(Value::Tag),
            Type::Map(keys, _) => Some(self.key(keys, name).unwrap_or_else(|| Value::Str(name.into()))),
            _ => None,
        }
    }
}

impl Tree {
    /// The path to `node` followed by the keys `more`, for a message. A long key is shortened.
    pub fn path(&self, program: &Program, node: Id<Node>, more: &[Value]) -> Path {
        let upward =
            std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent)).take_while(|&node| node != ROOT);
        let keys = Vec::from_iter(upward.map(|node| self.key(node)));
        let names = keys.iter().rev().chain(more).scan(program.types.shapes[program.root].ty, |ty, key| {
            let (name, inner, _) = program.step(*ty, key);
            *ty = inner;
            Some(crate::brief::shortened(name))
        });
        names.collect()
    }

    /// Follows `path` as far as the tree goes. Returns where it ended, and how many keys it followed.
    fn locate<'p>(&self, program: &'p Program, path: &Path) -> (PathTarget<'p>, usize) {
        let mut target = PathTarget { node: Some(ROOT), ty: program.types.shapes[program.root].ty, field: None };
        for (depth, name) in path.keys().iter().enumerate() {
            while let Some(inner) = self.hidden_child(program, target) {
                target = inner;
            }
            let inner = program.key(target.ty, name).and_then(|key| self.descend(program, target, &key));
            let Some(inner) = inner else { return (target, depth) };
            target = inner;
        }
        (target, path.keys().len())
    }

    /// What `target` prints as, if it is an untagged variant that a block has set, or the payload of one.
    fn hidden_child<'p>(&self, program: &'p Program, target: PathTarget<'_>) -> Option<PathTarget<'p>> {
        let key = match program.types[program.types.content(target.ty)] {
            _ if !program.hides_keys(target.ty) => return None,
            Type::Sum(_) => self.key(self.children(target.node?).find(|&it| self.nodes[it].field_slots.is_some())?),
            _ => Value::Int(0),
        };
        self.descend(program, target, &key)
    }

    /// The fields of `target`, if it is a struct that was resolved.
    fn fields<'p>(&self, program: &'p Program, target: PathTarget<'_>) -> Option<&'p [Field]> {
        let Type::Struct(shape) = program.types[program.types.content(target.ty)] else { return None };
        self.nodes[target.node?].field_slots.map(|_| &*program.types.shapes[shape].fields)
    }

    fn descend<'p>(&self, program: &'p Program, outer: PathTarget<'_>, key: &Value) -> Option<PathTarget<'p>> {
        let node = self.find(outer.node?, key);
        let field = self.fields(program, outer).map(|fields| &fields[key.int() as usize]);
        (node.is_some() || field.is_some()).then(|| PathTarget { node, ty: program.step(outer.ty, key).1, field })
    }

    /// Calls `visit` with the contributions to `target`, and then with those to each attribute inside it. `keys` is the
    /// path to `target`.
    fn walk<B>(
        &self,
        program: &Program,
        target: PathTarget<'_>,
        keys: &mut Vec<String>,
        visit: &mut impl FnMut(&[String], &[RawContribution<'_>]) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        visit(keys, &self.contributions_at(program, target))?;
        let mut inside = match self.fields(program, target) {
            Some(fields) => Vec::from_iter((0..fields.len() as i64).map(Value::Int)),
            None => target.node.iter().flat_map(|&node| self.children(node)).map(|child| self.key(child)).collect(),
        };
        sort(&mut inside);
        for key in inside {
            let Some(inner) = self.descend(program, target, &key) else { continue };
            let depth = keys.len();
            if !program.hides_keys(target.ty) {
                keys.push(program.step(target.ty, &key).0.into());
            }
            deeper(|| self.walk(program, inner, keys, visit))?;
            keys.truncate(depth);
        }
        ControlFlow::Continue(())
    }

    /// Every contribution to `path` and to the attributes inside it. None if the list would take more than `room`,
    /// counting the whole path for each leaf.
    pub fn contributions(&self, program: &Program, path: &Path, room: Bytes) -> Option<Vec<Contribution>> {
        let (target, depth) = self.locate(program, path);
        let mut found = Vec::new();
        let mut bytes = 0;
        let walked = self.walk(program, target, &mut path.keys()[..depth].to_vec(), &mut |keys, said| {
            if said.is_empty() {
                return ControlFlow::Continue(());
            }
            let path = Path::from_iter(keys);
            bytes += size_of_val(keys) + keys.iter().map(String::len).sum::<usize>();
            said.iter().try_for_each(|said| {
                let contribution = said.describe(program, path.clone());
                bytes += size_of::<Contribution>() + contribution.value.len();
                found.push(contribution);
                if bytes as u64 > room.0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
        });
        walked.is_continue().then_some(found)
    }

    /// The contribution that produced the value at `path`. If `path` goes on inside a leaf, such as to an element of a
    /// list, that is the winner which holds the element. Otherwise it is the first winner at or below `path`.
    pub fn winner(&self, program: &Program, path: &Path) -> Option<Contribution> {
        let (target, depth) = self.locate(program, path);
        let inner = path.keys().get(depth);

        // Winning lists are joined, so each one that is passed over takes its length off the position.
        let mut position = inner.and_then(|key| key.parse::<usize>().ok());
        let mut holds = |value: &Value| match (value, inner, &mut position) {
            (Value::List(_, items), _, Some(position)) => {
                position.checked_sub(items.len()).map(|rest| *position = rest).is_none()
            }
            (Value::Map(..), Some(key), _) => View::new(program, value).under(key).is_some(),
            _ => true,
        };
        let walked = self.walk(program, target, &mut path.keys()[..depth].to_vec(), &mut |keys, said| {
            let mut winners = said.iter().filter(|said| said.has_won);
            let holder = winners.clone().find(|said| keys.len() == depth && holds(said.value));
            let found = holder.or(winners.next()).map(|said| said.describe(program, keys.iter().collect()));
            found.map_or(ControlFlow::Continue(()), ControlFlow::Break)
        });
        walked.break_value()
    }

    /// The contributions to `target` itself, with the declared default first.
    fn contributions_at<'a>(&'a self, program: &'a Program, target: PathTarget<'a>) -> Vec<RawContribution<'a>> {
        let default = target.field.and_then(|field| {
            let value = program.simple_default(field)?;
            let span = program.code.functions[field.default?].body.span;
            Some(RawContribution {
                value,
                span,
                priority: Priority::Declared,
                has_won: target.node.is_none(),
                included_at: None,
            })
        });
        let is_listed = |claim: &Claim| !matches!(claim.kind, Kind::Block | Kind::Split);
        let claims = target.node.map(|node| self.ordered(node, is_listed)).unwrap_or_default();
        let (declared, others): (Vec<_>, Vec<_>) =
            claims.into_iter().partition(|&claim| self.claims[claim].priority == Priority::Declared);
        let claims = declared.into_iter().chain(others).map(|claim| {
            let Claim { ref value, span, priority, has_won, via, .. } = self.claims[claim];
            RawContribution { value, span, priority, has_won, included_at: self.includes[via] }
        });
        default.into_iter().chain(claims).collect()
    }
}
