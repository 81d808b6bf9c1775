//! Type-checks calls of builtins. For a generic one, the type of the first argument is inferred, and decides the types
//! of the others.

use staunch_core::Span;

use super::{Checker, Typed, broken};
use crate::builtin::Builtin::{self, *};
use crate::code::Code;
use crate::program::{Expr, Op};
use crate::syntax::tree::{self, ExprKind};
use crate::types::{BOOL, BROKEN, DATA, FLOAT, INT, STR, Ty, Type};

impl<'a> Checker<'a> {
    pub(super) fn builtin(&mut self, builtin: Builtin, call: &tree::Call, span: Span, expected: Option<Ty>) -> Typed {
        if matches!(builtin, Default | Force) {
            self.skip_arguments(call);
            let message = format!("`{}` can only be the whole right side of an attribute", builtin.name());
            return self.refuse(Code::MisplacedMarker, span, message);
        }
        if !self.is_positional(call, builtin.arity(), span) {
            return broken(span);
        }
        let written = |index: usize| &call.arguments[index].1;
        let strings = self.types.intern(Type::List(STR));
        let (parameters, result): (&[Ty], Ty) = match builtin {
            ToStr => return (Op::Template(Box::new([self.printable(written(0), span)])).at(span), STR),
            Decode => return self.decode(written(0), span, expected),
            Text => return self.file_text(written(0), span),
            Fail => (&[STR], expected.unwrap_or_else(|| self.cannot_infer(span, "fail").1)),
            ToFloat => (&[INT], FLOAT),
            ToInt => (&[FLOAT], INT),
            Abs => (&[INT], INT),
            ParseInt => (&[STR], self.types.optional(INT)),
            StartsWith | EndsWith | Matches => (&[STR, STR], BOOL),
            Join => (&[strings, STR], STR),
            Split => (&[STR, STR], strings),
            Replace => (&[STR, STR, STR], STR),
            Trim | Lower | Upper | Base64 | Sha256 => (&[STR], STR),
            ToJson | ToYaml => (&[DATA], STR),
            Lines => (&[STR], strings),
            Indent => (&[STR, INT], STR),
            Range => (&[INT, INT], self.types.intern(Type::List(INT))),
            _ => return self.generic(builtin, call, span, expected),
        };
        let mut arguments =
            Vec::from_iter(parameters.iter().enumerate().map(|(index, &ty)| self.check(written(index), ty)));
        if let (Matches, Some((_, tree::Expr { kind: ExprKind::Str(pattern), span: at }))) =
            (builtin, call.arguments.last())
        {
            let regex = self.regex(pattern, *at);
            return regex
                .map_or(broken(span), |regex| (Op::Matches(regex, arguments.swap_remove(0).into()).at(span), BOOL));
        }
        (Op::Builtin(builtin, 0, arguments.into()).at(span), result)
    }

    fn generic(&mut self, builtin: Builtin, call: &tree::Call, span: Span, expected: Option<Ty>) -> Typed {
        let (first, subject) = self.infer(&call.arguments[0].1);
        let mut arguments = Vec::with_capacity(builtin.arity());
        arguments.push(first);
        let result = self.rest_of_generic(builtin, subject, call, expected, &mut arguments).unwrap_or_else(|| {
            let need = match builtin {
                Min | Max => "a number",
                Len | NonEmpty => "a string or a collection",
                Contains => "a string, or a list or a set of values that can be compared",
                Flatten => "a list of lists",
                Sort => "a list of numbers, strings or plain variants",
                Unique | ToSet => "a list of what a set can hold",
                Get => "a list or a map",
                Slice => "a string or a list",
                ToList => "a set",
                Keys | Values | HasKey | MapValues | FilterMap | Union => "a map",
                _ => "a list",
            };
            call.arguments[1..].iter().for_each(|(_, value)| _ = self.check(value, BROKEN));
            self.needs(span, format!("`{}` needs {need}", builtin.name()), subject).1
        });
        (Op::Builtin(builtin, self.scope.frame().nesting, arguments.into()).at(span), result)
    }

    /// Checks the arguments after the first, and adds them to `arguments`. Returns the type of the result, or None if
    /// the builtin does not accept a first argument of type `subject`.
    fn rest_of_generic(
        &mut self,
        builtin: Builtin,
        subject: Ty,
        call: &tree::Call,
        expected: Option<Ty>,
        arguments: &mut Vec<Expr>,
    ) -> Option<Ty> {
        let last = &call.arguments[call.arguments.len() - 1].1;
        let (second, result) = match (builtin, self.types[subject]) {
            (Min | Max, Type::Int | Type::Float) | (Union, Type::Map(..)) => (Some(subject), subject),
            (Len, _) if self.types.has_length(subject) => (None, INT),
            (NonEmpty, _) if self.types.has_length(subject) => (None, BOOL),
            (Contains, Type::Str) => (Some(STR), BOOL),
            (Contains, Type::List(element) | Type::Set(element)) if !self.types.is_opaque(element) => {
                (Some(element), BOOL)
            }
            (Flatten, Type::List(inner)) if matches!(self.types[inner], Type::List(_)) => (None, inner),
            (Reverse, Type::List(_)) => (None, subject),
            (Sort, Type::List(element)) if self.types.is_ordered(element) => (None, subject),
            (Unique, Type::List(element)) if self.types.is_set_element(element) => (None, subject),
            (ToSet, Type::List(element)) if self.types.is_set_element(element) => {
                (None, self.types.intern(Type::Set(element)))
            }
            (First | Last, Type::List(element)) => (None, self.types.optional(element)),
            (Get, Type::List(element)) => (Some(INT), self.types.optional(element)),
            (Get, Type::Map(key, value)) => (Some(key), self.types.optional(value)),
            (HasKey, Type::Map(key, _)) => (Some(key), BOOL),
            (ToList, Type::Set(item)) | (Keys, Type::Map(item, _)) | (Values, Type::Map(_, item)) => {
                (None, self.types.intern(Type::List(item)))
            }
            (Fold, Type::List(element)) => return Some(self.fold(call, element, expected, arguments)),
            (Slice, Type::Str | Type::List(_)) => {
                arguments.push(self.check(&call.arguments[1].1, INT));
                (Some(INT), subject)
            }
            (Map | Filter | Any | All | SortBy | ToMap, Type::List(_)) | (MapValues | FilterMap, Type::Map(..)) => {
                let (function, ty) = self.infer(last);
                arguments.push(function);
                return Some(self.result_with_function(builtin, subject, ty, last.span));
            }
            _ => return None,
        };
        arguments.extend(second.map(|ty| self.check(last, ty)));
        Some(result)
    }

    fn result_with_function(&mut self, builtin: Builtin, subject: Ty, function: Ty, span: Span) -> Ty {
        let parameters = match self.types[subject] {
            Type::Map(key, value) => vec![key, value],
            Type::List(element) => vec![element],
            _ => Vec::new(),
        };
        let found = self.types.signature(function).map(|signature| signature.1);
        let result = if matches!(builtin, Map | MapValues | SortBy | ToMap) { found.unwrap_or(DATA) } else { BOOL };
        let first = parameters[0];
        let wanted = self.types.function(parameters, result);
        if function != wanted {
            return self.needs(span, format!("expected {}", self.types.name(wanted)), function).1;
        }
        match builtin {
            Map => self.types.intern(Type::List(result)),
            MapValues => self.types.intern(Type::Map(first, result)),
            SortBy if !self.types.is_ordered(result) => {
                self.needs(span, "`sortBy` needs keys that are numbers, strings or plain variants", result).1
            }
            ToMap => {
                let key = self.key_type(result, span);
                self.types.intern(Type::Map(key, first))
            }
            Any | All => BOOL,
            _ => subject,
        }
    }

    /// Checks `fold`, and returns the type of its accumulator. That is normally the expected type. An option or `Data`
    /// accepts values of other types too, so in those cases the function's first parameter decides.
    fn fold(&mut self, call: &tree::Call, element: Ty, expected: Option<Ty>, arguments: &mut Vec<Expr>) -> Ty {
        let start = &call.arguments[1].1;
        let written = &call.arguments[2].1;
        let mut lambda = written;
        while let ExprKind::Parenthesised(inner) = &lambda.kind {
            lambda = inner;
        }
        let (inferred, declared) = match &lambda.kind {
            ExprKind::Lambda(lambda) => (None, lambda.parameters.first().map(|parameter| self.ty(&parameter.ty))),
            _ => {
                let (function, ty) = self.infer(written);
                (Some((function, ty)), self.types.signature(ty).and_then(|signature| signature.0.first().copied()))
            }
        };
        let is_loose = |ty| matches!(ty, DATA | BROKEN) || self.types.is_option(ty);
        let mut accumulator = expected.map(|ty| declared.filter(|_| is_loose(ty)).unwrap_or(ty));
        arguments.push(self.branch(start, &mut accumulator));
        let accumulator = accumulator.unwrap_or(BROKEN);
        let wanted = self.types.function(vec![accumulator, element], accumulator);
        let (function, found) = inferred.unwrap_or_else(|| self.expr(written, Some(wanted)));
        arguments.push(self.fit(function, found, wanted, written.span));
        accumulator
    }
}
