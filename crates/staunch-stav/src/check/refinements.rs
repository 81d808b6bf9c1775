//! The `where` clauses of types.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use staunch_core::arena::Id;
use staunch_core::limits::deeper;
use staunch_core::{Node, Span};

use super::aliases::each_type;
use super::data::Expected;
use super::declare::{Declaration, Namespace};
use super::late::SelfContext;
use super::signatures::Signature;
use super::{Checker, Subject};
use crate::code::Code;
use crate::pattern::Regex;
use crate::program::{Expr, Function, Op, Predicate, Refinement};
use crate::syntax::tree::{self, ExprKind, Qualified, TypeKind};
use crate::types::{BOOL, BROKEN, FLOAT, INT, STR, Ty, Type};

/// The limit on the compiled size of all the literal patterns of a program.
const MAX_REGEX_BYTES: usize = 256 << 20;

/// A predicate that calls a named function, such as `below(limit)`.
#[derive(Clone, Copy)]
pub struct Test {
    /// The function of one parameter that it compiles to: `fn(value) = below(value, limit)`.
    compiled: Id<Function>,
    called: Id<Function>,
}

/// Wraps `value` in a test of `refinement`, if there is one.
pub fn refined(value: Expr, refinement: Option<Id<Refinement>>) -> Expr {
    let span = value.span;
    match refinement {
        Some(refinement) => Op::Refined(refinement, value.into()).at(span),
        None => value,
    }
}

impl<'a> Checker<'a> {
    /// Compiles a value that must have the annotation `written`, if there is one, which has been resolved to `ty`.
    pub(super) fn annotated(&mut self, value: &tree::Expr, written: Option<&tree::Type>, ty: &mut Option<Ty>) -> Expr {
        let refinement = written.zip(*ty).and_then(|(written, ty)| self.refinement(written, ty));
        if let Some(ty) = *ty {
            self.demand(value, Expected { ty, refinement, listing: None });
        }
        refined(self.branch(value, ty), refinement)
    }

    /// The same refinement, for an option of its type.
    pub(super) fn allowing_none(&mut self, refinement: Id<Refinement>) -> Id<Refinement> {
        // An alias may share the original.
        let copy = Refinement { is_optional: true, ..self.code.refinements[refinement].clone() };
        self.code.refinements.push(copy)
    }

    /// Compiles the `where` clauses in `written`, whose resolved type is `ty`. None if it has none.
    pub(super) fn refinement(&mut self, written: &tree::Type, ty: Ty) -> Option<Id<Refinement>> {
        let inherited = self.alias_named_by(written).and_then(|alias| self.use_alias(alias, written.span));
        if inherited.is_some() && written.predicates.is_empty() {
            return inherited;
        }
        let mut refinement = inherited.map(|id| self.code.refinements[id].clone()).unwrap_or_default();
        let form = self.types[ty];
        let mut inner = |written, ty| deeper(|| self.refinement(written, ty));
        if let TypeKind::Named(_, arguments) = &written.kind {
            match (form, &arguments[..]) {
                (Type::Option(content), [argument]) if written.predicates.is_empty() => {
                    return inner(argument, content).map(|id| self.allowing_none(id));
                }
                (Type::List(element) | Type::Set(element), [argument]) => refinement.items = inner(argument, element),
                (Type::Map(key, value), [keys, values]) => {
                    refinement.keys = inner(keys, key);
                    refinement.items = inner(values, value);
                }
                _ => {}
            }
        }
        refinement.predicates.reserve_exact(written.predicates.len());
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
                    let Signature { parameters, result, .. } = &self.signatures[function];
                    let is_fit = parameters.len() == arguments.len() + 1 && self.types.fits(ty, parameters[0].ty);
                    if is_fit && self.types.fits(*result, BOOL) {
                        return Some(self.test(function, arguments, name.name, span));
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

    /// Compiles the predicate `called(arguments)`. In the type of a declaration, the arguments may read any
    /// global, and so wait for [`define_tests`](Self::define_tests).
    fn test(&mut self, called: Id<Function>, arguments: &[tree::Expr], name: tree::Name, span: Span) -> Predicate {
        let test = Test { compiled: self.reserve(Span { end: name.start, ..name }), called };
        self.uses.mention(test.compiled, span);
        if self.is_declaring {
            self.undefined_tests.insert(span, test);
        } else {
            self.define_test(test, arguments, span);
        }
        Predicate::Holds(test.compiled)
    }

    /// Compiles the predicates in `written` that had to wait for the types of the globals.
    pub(super) fn define_tests(&mut self, written: &tree::Type) {
        if self.undefined_tests.is_empty() {
            return;
        }
        each_type(written, |written, _| {
            for Node { kind, span } in &written.predicates {
                if let (tree::Predicate::Call(_, arguments), Some(test)) = (kind, self.undefined_tests.remove(span)) {
                    self.define_test(test, arguments.as_deref().unwrap_or_default(), *span);
                }
            }
        });
    }

    fn define_test(&mut self, test: Test, arguments: &[tree::Expr], span: Span) {
        let function = test.called;
        let types = Vec::from_iter(self.signatures[function].parameters[1..].iter().map(|parameter| parameter.ty));
        let arguments = arguments.iter().zip(types);
        self.top_function(test.compiled, SelfContext::forbidding("a refinement"), |checker| {
            checker.uses.mention(function, span);
            let value = Op::Local(checker.scope.new_slot()).at(span);
            let arguments = std::iter::once(value).chain(arguments.map(|(argument, ty)| checker.check(argument, ty)));
            (Op::Call(function, 1, arguments.collect()).at(span), BOOL)
        });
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
