//! Calls, and the functions that they call.

use foldhash::HashSet;
use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::editor::Kind;

use super::data::Expected;
use super::declare::Declaration;
use super::names::Meaning;
use super::positions::Positions;
use super::{Checker, Subject, Typed, Wanted, broken};
use crate::brief::shortened;
use crate::code::Code;
use crate::program::{Expr, Function, Op, Refinement, Site};
use crate::syntax::tree;
use crate::types::{BROKEN, Fields, STR, Shape, Ty, Type};

/// Something that can be called with named arguments.
#[derive(Clone, Copy)]
pub enum Callee {
    Function(Id<Function>),
    Variant(Id<Shape>),
}

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, call: &tree::Call, span: Span, expected: Option<Ty>) -> Typed {
        let nesting = self.scope.frame().nesting;
        self.note_call(call, span);
        match self.meaning(&call.callee, expected, true) {
            Meaning::Builtin(builtin) => self.builtin(builtin, call, span, expected),
            Meaning::Declared(Declaration::Function(function)) => {
                self.uses.mention(function, call.callee.span);
                let mut given = self.arguments(Callee::Function(function), call, span).into_iter().peekable();
                let signature = &self.signatures[function];
                let left_out = signature.parameters.len().saturating_sub(given.len());
                if !self.budget.affords(left_out, span, "give the function fewer parameters") {
                    return broken(span);
                }
                let arguments = signature.parameters.iter().zip(0..).map_while(|(parameter, index)| {
                    let default = || Some(Op::Call(parameter.default?, nesting, Box::new([])).at(span));
                    given.next_if(|argument| argument.0 == index).map(|argument| argument.1).or_else(default)
                });
                (Op::Call(function, nesting, arguments.collect()).at(span), signature.result)
            }
            Meaning::Variant(variant) if self.types.shapes[variant].is_bare => {
                self.skip_arguments(call);
                self.refuse(Code::WrongArguments, span, format!("`{}` has no payload", self.text(call.callee.span)))
            }
            Meaning::Variant(variant) => {
                let arguments = self.arguments(Callee::Variant(variant), call, span);
                let given = arguments.iter().map(|(field, value)| (*field, value.span)).collect();
                let site = self.code.sites.push(Site { shape: Some(variant), given: Some(given) });
                self.uses.construct(site, span);
                (
                    Op::Record(site, arguments.into_iter().map(|argument| argument.1).collect()).at(span),
                    self.sum_of(variant),
                )
            }
            Meaning::Declared(Declaration::Constructor(ty)) if self.is_positional(call, 1, span) => {
                let text = self.check(&call.arguments[0].1, STR);
                self.label(text, ty)
            }
            Meaning::Declared(Declaration::Constructor(_)) => broken(span),
            meaning => {
                let (callee, ty) = self.value(meaning, call.callee.span);
                let Type::Function(parameters, result) = self.types[ty] else {
                    self.skip_arguments(call);
                    return self.needs(call.callee.span, "only a function can be called", ty);
                };
                if !self.is_positional(call, self.types.parameters[parameters].len(), span) {
                    return broken(span);
                }
                let parameters = self.types.parameters[parameters].clone();
                let arguments = call.arguments.iter().zip(parameters).map(|((_, value), ty)| self.check(value, ty));
                (Op::Apply(nesting, std::iter::once(callee).chain(arguments).collect()).at(span), result)
            }
        }
    }

    /// Looks for the mistakes inside the arguments of a call that has been reported.
    pub(super) fn skip_arguments(&mut self, call: &tree::Call) {
        call.arguments.iter().for_each(|(_, value)| _ = self.check(value, BROKEN));
    }

    /// Whether `call` has exactly `count` arguments, all positional. If not, reports an error.
    pub(super) fn is_positional(&mut self, call: &tree::Call, count: usize, span: Span) -> bool {
        match call.arguments.iter().find_map(|argument| argument.0) {
            Some(name) => {
                self.report(Code::WrongArguments, name, "only a named function or a variant takes arguments by name")
            }
            None if call.arguments.len() != count => self.wrong_count(call, count, span),
            None => return true,
        }
        self.skip_arguments(call);
        false
    }

    fn wrong_count(&mut self, call: &tree::Call, count: usize, span: Span) {
        let plural = if count == 1 { "" } else { "s" };
        let found = call.arguments.len();
        self.report(Code::WrongArguments, span, format!("this takes {count} argument{plural}, found {found}"));
    }

    pub(super) fn parameters(&self, callee: Callee) -> &Fields {
        match callee {
            Callee::Function(function) => &self.signatures[function].parameters,
            Callee::Variant(variant) => &self.types.shapes[variant].fields,
        }
    }

    /// Matches the arguments of a call to its parameters. Returns each argument with its parameter's position, sorted
    /// by position. A parameter that takes its default is left out.
    fn arguments(&mut self, callee: Callee, call: &tree::Call, span: Span) -> Vec<(u32, Expr)> {
        let count = self.parameters(callee).len();
        let mut given = Vec::with_capacity(call.arguments.len());
        let mut seen = Positions::default();
        for ((name, value), position) in call.arguments.iter().zip(0..) {
            let parameters = self.parameters(callee);
            let index =
                name.map_or((position < count as u32).then_some(position), |name| parameters.find(self.text(name)));
            let ty = index.map_or(BROKEN, |index| parameters[index as usize].ty);
            match (index, *name) {
                (None, None) if position == count as u32 => self.wrong_count(call, count, value.span),
                (None, None) => {}
                (None, Some(name)) => {
                    let message =
                        format!("`{}` has no parameter `{}`", shortened(self.text(call.callee.span)), self.text(name));
                    let error = self.unknown(Code::Unknown, self.text(name), name, message, count, parameters.names());
                    self.diagnostics.push(error);
                }
                (Some(index), _) if seen.insert(index) => {}
                (Some(_), name) => {
                    self.report(Code::ArgumentTwice, name.unwrap_or(span), "this argument is given twice")
                }
            }
            match *name {
                Some(name) => {
                    self.note_use(name, |checker| Some(Subject::At(checker.parameters(callee)[index? as usize].span)));
                    self.offer(name, Wanted::Parameter(callee, ""));
                }
                None if matches!(value.kind, tree::ExprKind::Name) => {
                    self.offer(value.span, Wanted::Parameter(callee, " = "))
                }
                None => {}
            }
            if let Some(index) = index {
                self.demand(value, Expected::of(&self.parameters(callee)[index as usize]));
            }
            let value = self.check(value, ty);
            given.extend(index.map(|index| (index, value)));
        }
        let parameters = self.parameters(callee);
        if let Some(missing) = seen.missing_from(parameters) {
            self.report(
                Code::WrongArguments,
                span,
                format!("`{}` needs a value for `{missing}`", self.text(call.callee.span)),
            );
        }
        given.sort_by_key(|argument| argument.0);
        given
    }

    /// Compiles a lambda. `result` is the expected type of its body, which an annotation overrides.
    pub(super) fn lambda(&mut self, lambda: &tree::Lambda, span: Span, result: Option<Ty>) -> Typed {
        let mut names = HashSet::default();
        for parameter in &lambda.parameters {
            if parameter.default.is_some() {
                self.report(Code::WrongArguments, parameter.span, "the parameter of a lambda cannot have a default");
            }
            if !names.insert(self.text(parameter.name)) {
                self.duplicate(parameter.name);
            }
        }
        let parameters = Vec::from_iter(lambda.parameters.iter().map(|parameter| self.ty(&parameter.ty)));
        let result = lambda.result.as_ref().map(|written| self.ty(written)).or(result);
        let (function, result) = self.banning(Some("a lambda"), |checker| {
            checker.function("fn", |checker| {
                let refined = lambda.parameters.iter().zip(&parameters);
                let refined = refined.map(|(written, &ty)| (ty, checker.refinement(&written.ty, ty))).collect();
                checker.function_body(lambda, refined, result)
            })
        });
        (Op::Closure(self.code.functions.push(function)).at(span), self.types.function(parameters, result))
    }

    /// Binds the parameters, each with its type and its refinement, in the current frame. Then compiles the body.
    pub(super) fn function_body(
        &mut self,
        lambda: &tree::Lambda,
        parameters: Vec<(Ty, Option<Id<Refinement>>)>,
        mut result: Option<Ty>,
    ) -> Typed {
        for (parameter, (ty, refinement)) in lambda.parameters.iter().zip(parameters) {
            let slot = self.bind_input(Kind::Parameter, parameter.name, ty);
            self.scope.frame().parameter_checks.extend(refinement.map(|refinement| (slot, refinement)));
        }
        let body = self.annotated(&lambda.body, lambda.result.as_ref(), &mut result);
        (body, result.unwrap_or(BROKEN))
    }
}
