//! The `where` clauses of types.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use staunch_core::arena::Id;
use staunch_core::limits::deeper;
use staunch_core::{Node, Span};

use super::declare::{Declaration, Namespace, Signature};
use super::late::SelfContext;
use super::{Checker, Subject};
use crate::code::Code;
use crate::pattern::Regex;
use crate::program::{Expr, Op, Predicate, Refinement};
use crate::syntax::tree::{self, ExprKind, Qualified, TypeKind};
use crate::types::{BOOL, BROKEN, FLOAT, INT, STR, Ty, Type};

/// The limit on the compiled size of all the literal patterns of a program.
const MAX_REGEX_BYTES: usize = 256 << 20;

impl<'a> Checker<'a> {
    /// Wraps `value` in a test of the refinements of its annotation, if there are any.
    pub(super) fn refined(&mut self, value: Expr, written: Option<&tree::Type>, ty: Ty) -> Expr {
        let span = value.span;
        match written.and_then(|written| self.refinement(written, ty)) {
            Some(refinement) => Op::Refined(refinement, value.into()).at(span),
            None => value,
        }
    }

    /// Compiles the `where` clauses in `written`, whose resolved type is `ty`. None if it has none.
    pub(super) fn refinement(&mut self, written: &tree::Type, ty: Ty) -> Option<Id<Refinement>> {
        let mut refinement = Refinement::default();
        let form = self.types[ty];
        let mut inner = |written, ty| deeper(|| self.refinement(written, ty));
        if let TypeKind::Named(_, arguments) = &written.kind {
            match (form, &arguments[..]) {
                (Type::Option(content), [argument]) if written.predicates.is_empty() => {
                    return inner(argument, content).inspect(|&id| self.code.refinements[id].is_optional = true);
                }
                (Type::List(element) | Type::Set(element), [argument]) => refinement.items = inner(argument, element),
                (Type::Map(key, value), [keys, values]) => {
                    refinement.keys = inner(keys, key);
                    refinement.items = inner(values, value);
                }
                _ => {}
            }
        }
        for predicate in written.predicates.iter().filter(|_| ty != BROKEN) {
            let compiled = match &predicate.kind {
                tree::Predicate::Range { low, high, inclusive } => {
                    self.range([low, high], *inclusive, ty, predicate.span)
                }
                tree::Predicate::Call(name, arguments) => {
                    self.predicate(*name, arguments.as_deref().unwrap_or_default(), ty, predicate.span)
                }
            };
            refinement.predicates.extend(compiled.map(|compiled| (compiled, predicate.span)));
        }
        let is_empty = refinement.predicates.is_empty() && refinement.keys.or(refinement.items).is_none();
        (!is_empty).then(|| self.code.refinements.push(refinement))
    }

    fn range(
        &mut self,
        ends: [&Option<Node<tree::Bound>>; 2],
        inclusive: bool,
        ty: Ty,
        span: Span,
    ) -> Option<Predicate> {
        fn bounds<T>([low, high]: [Option<T>; 2], inclusive: bool) -> (Bound<T>, Bound<T>) {
            (low.map_or(Unbounded, Included), high.map_or(Unbounded, if inclusive { Included } else { Excluded }))
        }
        let ends = ends.map(|end| end.as_ref().map(|end| end.kind));
        let whole = ends.map(|end| if let Some(tree::Bound::Int(int)) = end { Some(int) } else { None });
        let real = |end| match end {
            tree::Bound::Int(int) => int as f64,
            tree::Bound::Float(real) => real,
        };
        if ty == FLOAT {
            return Some(Predicate::WithinFloats(bounds(ends.map(|end| end.map(real)), inclusive)));
        } else if ty != INT && !self.types.has_length(ty) {
            self.needs(span, "a range needs a number, a string or a collection", ty);
        } else if whole.map(|end| end.is_some()) != ends.map(|end| end.is_some()) {
            self.report(Code::Mismatch, span, format!("a range on {} needs integer bounds", self.types.name(ty)));
        } else {
            return Some(Predicate::Within(bounds(whole, inclusive)));
        }
        None
    }

    fn predicate(&mut self, name: Qualified, arguments: &[tree::Expr], ty: Ty, span: Span) -> Option<Predicate> {
        let is_built_in =
            name.module.is_none() && self.declared(span.file, Namespace::Values, self.text(name.name)).is_none();
        self.note_use(name.name, |checker| is_built_in.then(|| Subject::Builtin(checker.text(name.name))));
        let need = match (if is_built_in { self.text(name.name) } else { "" }, arguments) {
            ("nonEmpty", []) if self.types.has_length(ty) => return Some(Predicate::NonEmpty),
            ("nonEmpty", _) => "`nonEmpty` refines a string or a collection, and has no arguments",
            ("matches", [tree::Expr { kind: ExprKind::Str(pattern), span }]) if ty == STR => {
                return self.regex(pattern, *span).map(Predicate::Matches);
            }
            ("matches", _) => "`matches` refines a `Str`, and has one string literal",
            _ => match self.qualified(name, Namespace::Values, &["nonEmpty", "matches"])? {
                Declaration::Function(function) => {
                    let Signature { parameters, result, .. } = &self.signatures[&function];
                    let is_fit = parameters.len() == arguments.len() + 1 && self.types.fits(ty, parameters[0].ty);
                    if is_fit && self.types.fits(*result, BOOL) {
                        let types = Vec::from_iter(parameters[1..].iter().map(|parameter| parameter.ty));
                        return Some(self.test(function, arguments.iter().zip(types), name.name, span));
                    }
                    "a predicate takes the value and then its arguments, and gives a `Bool`"
                }
                _ => "a predicate is a named function",
            },
        };
        self.diagnostics
            .push(Code::Mismatch.at(span, need).with_note(format!("the value is of type {}", self.types.name(ty))));
        None
    }

    /// Compiles the predicate `function(arguments)` to a function of one parameter, `fn(value) = function(value,
    /// arguments)`.
    fn test<'t>(
        &mut self,
        function: Id<crate::program::Function>,
        arguments: impl Iterator<Item = (&'t tree::Expr, Ty)>,
        name: tree::Name,
        span: Span,
    ) -> Predicate {
        let test = self.reserve(Span { end: name.start, ..name });
        self.uses.mention(test, span);
        self.top_function(test, SelfContext::forbidding("a refinement"), |checker| {
            checker.uses.mention(function, span);
            let value = Op::Local(checker.scope.new_slot()).at(span);
            let arguments = std::iter::once(value).chain(arguments.map(|(argument, ty)| checker.check(argument, ty)));
            (Op::Call(function, 1, arguments.collect()).at(span), BOOL)
        });
        Predicate::Holds(test)
    }

    pub(super) fn regex(&mut self, pattern: &str, span: Span) -> Option<Id<Regex>> {
        let compiled = self.regexes.entry(pattern.into()).or_insert_with(|| {
            if self.patterns.bytes > MAX_REGEX_BYTES {
                return Err("the patterns of the program compile to more than 256 MiB together".into());
            }
            self.patterns.compile(pattern).map(|regex| self.code.regexes.push(regex))
        });
        compiled.clone().map_err(|reason| self.report(Code::BadPattern, span, format!("bad pattern: {reason}"))).ok()
    }
}
