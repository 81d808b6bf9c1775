//! Bidirectional checking: an expression is checked against the type that is expected of it, or gives its own.

use staunch_core::Span;
use staunch_core::editor::Kind;
use staunch_core::limits::deeper;

use super::late::SelfContext;
use super::{Checker, Typed, broken};
use crate::code::Code;
use crate::program::{Expr, Loop, Nesting, Op};
use crate::syntax::tree::{self, ExprKind, Name};
use crate::types::{BOOL, BROKEN, DATA, FLOAT, INT, PATH, STR, Ty, Type};
use crate::value::Value;

/// The evaluator checks the native stack once in this many levels of an expression.
const SHALLOW: Nesting = 16;

impl<'a> Checker<'a> {
    /// Compiles an expression of which no type is expected.
    #[inline]
    pub(super) fn infer(&mut self, expr: &tree::Expr) -> Typed {
        self.expr(expr, None)
    }

    /// Compiles an expression that must have the type `expected`.
    #[inline(always)]
    pub(super) fn check(&mut self, expr: &tree::Expr, expected: Ty) -> Expr {
        // Most of a large program is literals of just the type that is expected.
        let value = match (&expr.kind, expected) {
            (ExprKind::Str(text), STR | DATA) => Value::Str(text.clone()),
            (&ExprKind::Int(int), INT | DATA) => Value::Int(int),
            (&ExprKind::Float(real), FLOAT | DATA) => Value::Float(real),
            (&ExprKind::Bool(truth), BOOL | DATA) => Value::Bool(truth),
            _ => return self.check_any(expr, expected),
        };
        Op::Constant(value).at(expr.span)
    }

    fn check_any(&mut self, expr: &tree::Expr, expected: Ty) -> Expr {
        let (value, found) = self.expr(expr, Some(expected));
        self.fit(value, found, expected, expr.span)
    }

    /// Reports an error unless `found` fits `expected`, and returns `expr` with the given span.
    #[inline(always)]
    pub(super) fn fit(&mut self, expr: Expr, found: Ty, expected: Ty, span: Span) -> Expr {
        if found != expected {
            self.require_fit(found, expected, span);
        }
        if expr.span == span { expr } else { expr.placed(span) }
    }

    fn require_fit(&mut self, found: Ty, expected: Ty, span: Span) {
        if !self.types.fits(found, expected) {
            self.needs(span, format!("expected {}", self.types.name(expected)), found);
        }
    }

    /// Compiles one of several expressions that must have the same type, such as the branches of an `if`. If `shared`
    /// is None, this one sets it.
    #[inline(always)]
    pub(super) fn branch(&mut self, expr: &tree::Expr, shared: &mut Option<Ty>) -> Expr {
        match *shared {
            Some(ty) => self.check(expr, ty),
            None => {
                let (value, ty) = self.infer(expr);
                *shared = Some(ty);
                value.placed(expr.span)
            }
        }
    }

    /// Wraps `value` in an [`Op::Deep`] if it stands at a level where the evaluator must check the native stack.
    #[inline(always)]
    pub(super) fn with_stack_check(&mut self, value: Expr) -> Expr {
        if self.scope.frame().nesting % SHALLOW < SHALLOW - 1 || value.constant().is_some() {
            return value;
        }
        let span = value.span;
        Op::Deep(value.into()).at(span)
    }

    /// Runs `inner` one level deeper in an expression. Pass what it compiles to
    /// [`with_stack_check`](Self::with_stack_check).
    #[inline(always)]
    pub(super) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        self.scope.frame().nesting += 1;
        let result = deeper(|| inner(self));
        self.scope.frame().nesting -= 1;
        result
    }

    /// Compiles an expression. `expected` is only a hint, as for the meaning of `{}`: the caller checks that the result
    /// fits.
    #[inline(always)]
    pub(super) fn expr(&mut self, expr: &tree::Expr, expected: Option<Ty>) -> Typed {
        let (value, ty) = self.nested(|checker| checker.form(expr, expected));
        (self.with_stack_check(value), ty)
    }

    fn form(&mut self, expr: &tree::Expr, mut expected: Option<Ty>) -> Typed {
        let span = expr.span;

        // Where an option is expected, a literal is read as the option's content.
        let wanted = expected.map(|ty| self.types.content(ty));
        let constant = |value, ty| (Op::Constant(value).at(span), ty);
        let op = match &expr.kind {
            &ExprKind::Int(int) if wanted == Some(FLOAT) => return constant(Value::Float(int as f64), FLOAT),
            &ExprKind::Int(int) => return constant(Value::Int(int), INT),
            &ExprKind::Float(real) => return constant(Value::Float(real), FLOAT),
            &ExprKind::Bool(truth) => return constant(Value::Bool(truth), BOOL),
            ExprKind::Path => {
                let path = self.loaded.paths.get(&span);
                return path.map_or(broken(span), |path| constant(Value::Path(path.as_str().into()), PATH));
            }
            ExprKind::None => return self.none(span, expected),
            ExprKind::SelfValue => {
                return self.refuse(Code::NoSelfField, span, "`self` needs a field, as in `self.name`");
            }
            ExprKind::Symbol => return self.symbol_word(span, wanted),
            ExprKind::Str(_) | ExprKind::Template(_) => return self.string(expr, wanted),
            ExprKind::Name | ExprKind::Member(..) => {
                let meaning = self.meaning(expr, expected, false);
                return self.value(meaning, span);
            }
            ExprKind::List(_) | ExprKind::ListOf(..) => return self.list(expr, wanted),
            ExprKind::Braces(braces) => return self.braces(braces, span, wanted, false),
            ExprKind::MapOf(head, entry) => return self.map_of(head, entry, span, wanted),
            ExprKind::OptionalMember(owner, name) => return self.optional_field(owner, *name, span),
            ExprKind::Index(operands) => return self.index(&operands.0, &operands.1, span),
            ExprKind::Call(call) => return self.call(call, span, expected),
            ExprKind::Not(operand) => return (Op::Not(self.check(operand, BOOL).into()).at(span), BOOL),
            ExprKind::Negate(operand) => return self.negate(operand, span, wanted),
            ExprKind::Binary(binary) => return self.binary(binary, span),
            ExprKind::Lambda(lambda) => {
                let result = wanted.and_then(|ty| self.types.signature(ty)).map(|signature| signature.1);
                return self.lambda(lambda, span, result.or(wanted.filter(|&ty| ty == BROKEN)));
            }
            ExprKind::Part(body) => return self.part(body, span, wanted),
            ExprKind::Parenthesised(inner) => return self.expr(inner, expected),
            ExprKind::If(choice) => {
                let branches = choice.branches.iter();
                let branches =
                    branches.map(|(test, value)| (self.check(test, BOOL), self.branch(value, &mut expected)));
                Op::If(branches.collect(), self.branch(&choice.otherwise, &mut expected).into())
            }
            ExprKind::Match(choice) => self.matching(choice, span, &mut expected),
            ExprKind::Let(bound) => self.scoped(|checker| {
                let names = Vec::from_iter(bound.bindings.iter().rev().map(|binding| checker.text(binding.name)));
                checker.scope.upcoming.extend(names);
                let bindings = bound.bindings.iter().map(|binding| {
                    checker.scope.upcoming.pop();
                    let (value, ty) = checker.bound_value(binding);
                    (checker.bind_local(binding.name, ty, None), value)
                });
                Op::Let(bindings.collect(), checker.branch(&bound.body, &mut expected).into())
            }),
        };
        (op.at(span), expected.unwrap_or(BROKEN))
    }

    fn none(&mut self, span: Span, expected: Option<Ty>) -> Typed {
        match expected {
            Some(ty) if matches!(ty, BROKEN | DATA) || self.types.is_option(ty) => {
                (Op::Constant(Value::None).at(span), ty)
            }
            Some(ty) => self.refuse(Code::Mismatch, span, format!("expected {}, found `none`", self.types.name(ty))),
            None => self.cannot_infer(span, "none"),
        }
    }

    pub(super) fn cannot_infer(&mut self, span: Span, what: &str) -> Typed {
        let error = Code::CannotInfer.at(span, format!("nothing says which type `{what}` has here"));
        self.diagnostics.push(error.with_help("bind it with a type, as in `let name: Type = …`"));
        broken(span)
    }

    /// Compiles the value of a `let`, with its annotation. The name is not in scope yet.
    pub(super) fn bound_value(&mut self, tree::Binding { name, ty: written, value }: &tree::Binding) -> Typed {
        let mut ty = written.as_ref().map(|written| self.ty(written));
        self.scope.upcoming.push(self.text(*name));
        let value = self.annotated(value, written.as_ref(), &mut ty);
        self.scope.upcoming.pop();
        (value, ty.unwrap_or(BROKEN))
    }

    pub(super) fn field_of(&mut self, owner: Expr, ty: Ty, name: Name, span: Span) -> Typed {
        let Type::Struct(shape) = self.types[ty] else {
            let need =
                if self.types.is_option(ty) { "`.` needs a struct, and `?.` an option" } else { "`.` needs a struct" };
            return self.needs(name, need, ty);
        };
        let Some(field) = self.field(shape, &self.field_name(name), name) else { return broken(span) };
        let op =
            if let Op::Local(slot) = owner.op { Op::LocalField(slot, field) } else { Op::Field(owner.into(), field) };
        (op.at(span), self.types.shapes[shape].fields[field as usize].ty)
    }

    fn optional_field(&mut self, owner: &tree::Expr, name: Name, span: Span) -> Typed {
        let (owner, ty) = self.infer(owner);
        let (Type::Option(_), Type::Struct(shape)) = (self.types[ty], self.types[self.types.content(ty)]) else {
            return self.needs(name, "`?.` needs an option of a struct", ty);
        };
        let Some(field) = self.field(shape, &self.field_name(name), name) else { return broken(span) };
        (
            Op::OptionalField(owner.into(), field).at(span),
            self.types.optional(self.types.shapes[shape].fields[field as usize].ty),
        )
    }

    fn index(&mut self, collection: &tree::Expr, index: &tree::Expr, span: Span) -> Typed {
        let (collection, ty) = self.infer(collection);
        let (key, item) = match self.types[ty] {
            Type::List(element) => (INT, element),
            Type::Map(key, value) => (key, value),
            _ => (self.needs(span, "only a list or a map has an index", ty).1, BROKEN),
        };
        (Op::Index((collection, self.check(index, key)).into()).at(span), item)
    }

    /// Binds the variables of a loop, in the caller's scope. `span` is the whole loop.
    pub(super) fn loop_head(&mut self, head: &tree::Loop, span: Span) -> Box<Loop> {
        let (source, ty) = self.infer(&head.source);
        let (first, second) = match (self.types[ty], head.second) {
            (Type::List(element) | Type::Set(element), None) => (element, BROKEN),
            (Type::Map(key, value), Some(_)) => (key, value),
            (_, None) => (self.needs(span, "a loop with one variable needs a list or a set", ty).1, BROKEN),
            (_, Some(_)) => (self.needs(span, "a loop with two variables needs a map", ty).1, BROKEN),
        };
        let slot = self.bind_input(Kind::Variable, head.first, first);
        head.second.map(|name| self.bind_input(Kind::Variable, name, second));
        Box::new(Loop { slot, source, filter: head.filter.as_ref().map(|filter| self.check(filter, BOOL)) })
    }

    fn part(&mut self, body: &tree::Body, span: Span, wanted: Option<Ty>) -> Typed {
        let Some((ty, Type::Part(shape))) = wanted.map(|ty| (ty, self.types[ty])) else {
            if wanted != Some(BROKEN) {
                let error = Code::PartOfUnknownStruct.at(span, "nothing says which struct this is a part of");
                self.diagnostics.push(error.with_help("use it where a `Part<…>` is expected"));
            }
            self.only_for_notes(|checker| _ = checker.body(&body.kind, BROKEN));
            return broken(span);
        };
        let statements =
            self.within(SelfContext::of_body(span), |checker| checker.body(&body.kind, checker.types.shapes[shape].ty));
        if !self.budget.affords(
            self.scope.reach_of_inputs(),
            span,
            "write the part where fewer parameters are in scope",
        ) {
            return broken(span);
        }
        (Op::Part(Box::new((statements, self.scope.reach_inputs()))).at(span), ty)
    }
}
