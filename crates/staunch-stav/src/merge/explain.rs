//! Where the parts of a merged value came from.

use std::fmt;

use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::data::Path;

use super::tree::{Claim, Kind, Node, ROOT, Tree};
use crate::program::{Priority, Program};
use crate::types::{Field, Ty, Type};
use crate::value::Value;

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

/// What a path leads to in the tree.
struct Place<'p> {
    node: Option<Id<Node>>,
    ty: Ty,
    /// The field that it is, if its struct was resolved.
    field: Option<&'p Field>,
    keys: Vec<String>,
}

impl Program {
    /// The name and the type of what `key` leads to in a `ty`.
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

    /// The key that `name` is in a `ty`, if the tree goes on there.
    fn key(&self, ty: Ty, name: &str) -> Option<Value> {
        match self.types[self.types.content(ty)] {
            Type::Struct(shape) => self.types.shapes[shape].fields.find(name).map(|field| Value::Int(field.into())),
            Type::Sum(sum) => self.types.sums[sum].by_name.get(name).copied().map(Value::Tag),
            Type::Map(keys, _) => Some(self.key(keys, name).unwrap_or_else(|| Value::Str(name.into()))),
            _ => None,
        }
    }
}

impl Tree {
    /// The path to `node`, and on by `more`, for a message. A long key is cut.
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

    /// About how many bytes its longest path takes as a [`Path`].
    pub fn longest_path(&self) -> usize {
        let (mut longest, mut pending) = (0, vec![(ROOT, 0)]);
        while let Some((node, above)) = pending.pop() {
            let bytes = above + size_of::<String>() + self.key(node).bytes();
            longest = longest.max(bytes);
            pending.extend(self.children(node).map(|child| (child, bytes)));
        }
        longest
    }

    /// Follows `path` as far as the tree goes.
    fn locate<'p>(&self, program: &'p Program, path: &Path) -> Place<'p> {
        let mut place =
            Place { node: Some(ROOT), ty: program.types.shapes[program.root].ty, field: None, keys: Vec::new() };
        for name in path.keys() {
            let inner = program.key(place.ty, name).and_then(|key| self.descend(program, &place, &key));
            let Some(inner) = inner.filter(|inner| inner.node.is_some() || inner.field.is_some()) else { break };
            place = inner;
        }
        place
    }

    fn descend<'p>(&self, program: &'p Program, outer: &Place<'_>, key: &Value) -> Option<Place<'p>> {
        let (node, (name, ty, _)) = (outer.node?, program.step(outer.ty, key));
        let field = match (program.types[program.types.content(outer.ty)], self.nodes[node].cells) {
            (Type::Struct(shape), Some(_)) => Some(&program.types.shapes[shape].fields[key.int() as usize]),
            _ => None,
        };
        Some(Place {
            node: self.find(node, key),
            ty,
            field,
            keys: outer.keys.iter().cloned().chain([name.into()]).collect(),
        })
    }

    /// All that is said about `path` and about what is inside it.
    pub fn contributions(&self, program: &Program, path: &Path) -> Vec<Contribution> {
        let (mut found, mut pending) = (Vec::new(), vec![self.locate(program, path)]);
        while let Some(place) = pending.pop() {
            found.extend(self.said_at(program, &place).into_iter().map(|said| said.0));
            let mut keys = match (program.types[program.types.content(place.ty)], place.node) {
                (_, None) => continue,
                (Type::Struct(shape), _) => {
                    Vec::from_iter((0..program.types.shapes[shape].fields.len() as i64).map(Value::Int))
                }
                (_, Some(node)) => Vec::from_iter(self.children(node).map(|child| self.key(child))),
            };
            keys.sort_unstable_by(|left, right| right.order(left));
            pending.extend(keys.iter().filter_map(|key| self.descend(program, &place, key)));
        }
        found
    }

    /// The contribution that put something at `path`: the winner that holds it, or the first one inside it.
    pub fn winner(&self, program: &Program, path: &Path) -> Option<Contribution> {
        let place = self.locate(program, path);
        let mut winners = self.said_at(program, &place).into_iter().filter(|said| said.0.has_won).peekable();
        let (first, inner) = (winners.peek().map(|said| said.0.clone()), path.keys().get(place.keys.len()));
        let mut position = inner.and_then(|key| key.parse::<usize>().ok());
        let holder = winners.find(|(_, value)| match (value, inner, &mut position) {
            (Value::List(_, items), _, Some(position)) => {
                position.checked_sub(items.len()).map(|rest| *position = rest).is_none()
            }
            (Value::Map(..), Some(key), _) => value.pairs().iter().any(|pair| program.key_text(&pair[0]) == key),
            _ => true,
        });
        holder
            .map(|said| said.0)
            .or(first)
            .or_else(|| self.contributions(program, path).into_iter().find(|it| it.has_won))
    }

    /// What is said at just this place, with each value, the declared default first.
    fn said_at<'a>(&'a self, program: &'a Program, place: &Place<'a>) -> Vec<(Contribution, &'a Value)> {
        let path = Path::from_iter(&place.keys);
        let default = place.field.and_then(|field| Some((program.simple_default(field)?, field.default?)));
        let default = default.map(|(value, function)| {
            let (span, has_won) = (program.code.functions[function].body.span, place.node.is_none());
            let (path, priority) = (path.clone(), Priority::Declared);
            (Contribution { path, span, priority, value: program.brief(value), has_won, included_at: None }, value)
        });
        let is_told = |claim: &Claim| !matches!(claim.kind, Kind::Block | Kind::Split);
        let mut claims = place.node.map(|node| self.ordered(node, is_told)).unwrap_or_default();
        claims.sort_by_key(|&claim| self.claims[claim].priority != Priority::Declared);
        let claims = claims.into_iter().map(|claim| {
            let Claim { ref value, span, priority, has_won, via, .. } = self.claims[claim];
            let text = if let Value::Function(..) | Value::Draft(..) = value {
                program.excerpt(span)
            } else {
                program.brief(value)
            };
            let included_at = self.includes[via];
            (Contribution { path: path.clone(), span, priority, value: text, has_won, included_at }, value)
        });
        default.into_iter().chain(claims).collect()
    }
}
