//! Name resolution.

use staunch_core::arena::Id;
use staunch_core::{FileId, Span};

use super::declare::{Declaration, Namespace};
use super::late::LateBindingScope;
use super::signatures::Signature;
use super::{Checker, Subject, Typed, Wanted, broken};
use crate::builtin::Builtin;
use crate::code::Code;
use crate::foreign_syntax_hints;
use crate::program::{Op, Variable};
use crate::syntax::tree::{self, ExprKind, Name, Qualified};
use crate::types::{BROKEN, Shape, Sum, Ty, Type};
use crate::value::Value;

/// What a name or a dotted name stands for.
pub enum Meaning {
    Value(Typed),
    Declared(Declaration),
    Variant(Id<Shape>),
    Builtin(Builtin),
}

pub fn read(variable: Variable) -> Op {
    match variable {
        Variable::Local(slot) => Op::Local(slot),
        Variable::Captured(index) => Op::Captured(index),
        Variable::Global(global) => Op::Global(global),
    }
}

impl<'a> Checker<'a> {
    /// Looks `name` up at the top level of `file`, then in the earlier entries if `file` is an entry, and then in the
    /// prelude.
    pub(super) fn declared(&self, file: FileId, space: Namespace, name: &str) -> Option<Declaration> {
        let own = self.declarations[file.index()].get(&(space, name)).copied();
        let earlier = || {
            let entries = self.loaded.entries.get(..file.index()).filter(|_| self.loaded.entries.len() > file.index());
            entries?.iter().rev().find_map(|&entry| self.member(entry, space, name))
        };
        own.or_else(earlier).or_else(|| self.prelude.get(&(space, name)).copied())
    }

    /// A declaration that `file` exports. Its imports are private.
    pub(super) fn member(&self, file: FileId, space: Namespace, name: &str) -> Option<Declaration> {
        self.declarations[file.index()].get(&(space, name)).copied().filter(|it| !matches!(it, Declaration::Module(_)))
    }

    pub(super) fn is_bound(&self, name: Name) -> bool {
        self.scope.find(self.text(name)).is_some()
            || self.declared(name.file, Namespace::Values, self.text(name)).is_some()
    }

    /// Looks up `module.name`, and reports an error if there is no such member. If `space` has no such name, a type of
    /// that name is returned, as `lib.Size.small` needs.
    fn reported_member(&mut self, file: FileId, space: Namespace, span: Name) -> Option<Declaration> {
        let name = self.text(span);
        let members = &self.declarations[file.index()];
        let found = self.member(file, space, name).or_else(|| self.member(file, Namespace::Types, name));
        if found.is_none() {
            let message = format!("`{}` has no member `{name}`", self.loaded.sources[file].name());
            self.diagnostics.push(self.unknown(
                Code::Unknown,
                name,
                span,
                message,
                members.len(),
                members.keys().map(|key| key.1),
            ));
        }
        self.note_use(span, |_| found.map(Subject::Declared));
        self.offer(span, Wanted::Member(file, space));
        found
    }

    /// Looks up the name of a type or a predicate, which no local can shadow. Reports an error and returns None if it
    /// is unknown. `built_in` has more names to suggest.
    pub(super) fn qualified(
        &mut self,
        qualified: Qualified,
        space: Namespace,
        built_in: &[&str],
    ) -> Option<Declaration> {
        let first = qualified.module.unwrap_or(qualified.name);
        let first_space = if qualified.module.is_some() { Namespace::Values } else { space };
        let name = self.text(first);
        let found = self.declared(first.file, first_space, name);
        self.note_use(first, |_| Some(Subject::declared(found?, first.file, name)));
        self.offer(first, if space == Namespace::Types { Wanted::Type } else { Wanted::Predicate });
        match (found, qualified.module) {
            (Some(Declaration::Module(file)), Some(_)) => return self.reported_member(file, space, qualified.name),
            (Some(found), None) => return Some(found),
            (_, Some(_)) => self.unknown_name(first, "module", &[], None),
            (_, None) => {
                self.unknown_name(first, if space == Namespace::Types { "type" } else { "predicate" }, built_in, None)
            }
        }
        None
    }

    fn unknown_name(&mut self, span: Name, kind: &str, built_in: &[&str], sum: Option<Id<Sum>>) {
        let name = self.text(span);
        let declared = &self.declarations[span.file.index()];
        let variants = sum.map_or(&[][..], |sum| &self.types.sums[sum].variants);
        let count = declared.len() + self.prelude.len() + self.scope.locals.len() + variants.len();
        let candidates = (declared.keys().chain(self.prelude.keys()).map(|key| key.1).chain(built_in.iter().copied()))
            .chain(self.scope.locals.iter().map(|local| local.name))
            .chain(variants.iter().map(|&variant| &*self.types.shapes[variant].name));
        let mut error = self.unknown(Code::Unknown, name, span, format!("unknown {kind} `{name}`"), count, candidates);
        if Builtin::named(name).is_some() && kind == "name" {
            error.help = Some(format!("a builtin can only be called; wrap it, as in `fn(x: T) = {name}(x)`"));
        } else if name
            .split_once('-')
            .is_some_and(|(first, _)| self.is_bound(Span { end: span.start + first.len() as u32, ..span }))
        {
            error.help = Some("a `-` needs a space before it to subtract".into());
        } else if error.help.is_none() && sum.is_none() {
            error.help = foreign_syntax_hints::for_name(kind, name)
                .map(String::from)
                .or_else(|| foreign_syntax_hints::for_any_name(kind, name));
        }
        self.diagnostics.push(error);
    }

    /// The variant `name` of `sum`. Reports an error with `code` and returns None if there is none.
    pub(super) fn variant(&mut self, sum: Id<Sum>, name: &str, span: Span, code: Code) -> Option<Id<Shape>> {
        let Sum { name: owner, by_name, .. } = &self.types.sums[sum];
        let found = by_name.get(name).copied();
        if found.is_none() {
            let message = format!("`{owner}` has no variant `{name}`");
            let candidates = by_name.keys().map(|it| &**it);
            self.diagnostics.push(self.unknown(code, name, span, message, by_name.len(), candidates));
        }
        self.note_use(span, |_| found.map(Subject::Variant));
        self.offer(span, Wanted::Variant(sum));
        found
    }

    /// Resolves a name or a dotted name; any other expression is compiled as a value. `expected` is the type that the
    /// value should have, or the result of the call if `is_called`.
    pub(super) fn meaning(&mut self, expr: &tree::Expr, expected: Option<Ty>, is_called: bool) -> Meaning {
        match &expr.kind {
            ExprKind::Name => self.name_meaning(expr.span, expected, is_called),
            ExprKind::Member(owner, name) if matches!(owner.kind, ExprKind::SelfValue) => {
                Meaning::Value(self.self_field(owner.span, *name))
            }
            ExprKind::Member(owner, name) => {
                let found = match self.nested(|checker| checker.meaning(owner, None, false)) {
                    Meaning::Declared(Declaration::Module(file)) => {
                        self.reported_member(file, Namespace::Values, *name).map(Meaning::Declared)
                    }
                    Meaning::Declared(declaration) if let Some(ty) = self.type_of(declaration) => {
                        match self.types[ty] {
                            Type::Sum(sum) => {
                                self.variant(sum, self.text(*name), *name, Code::Unknown).map(Meaning::Variant)
                            }
                            _ => Some(Meaning::Value(self.needs(*name, "only a sum type has members", ty))),
                        }
                    }
                    meaning => {
                        let (owner, ty) = self.value(meaning, owner.span);
                        let owner = self.with_stack_check(owner);
                        Some(Meaning::Value(self.field_of(owner, ty, *name, expr.span)))
                    }
                };
                found.unwrap_or_else(|| Meaning::Value(broken(expr.span)))
            }
            _ => Meaning::Value(self.infer(expr)),
        }
    }

    /// Resolves a bare name. It means the first of these that exists: a binding, function or import; a variant of the
    /// expected type; an expected label; a builtin that is being called.
    fn name_meaning(&mut self, span: Name, expected: Option<Ty>, is_called: bool) -> Meaning {
        let name = self.text(span);
        let wanted = expected.map(|ty| self.types.content(ty));
        let sum = wanted.and_then(|ty| if let Type::Sum(sum) = self.types[ty] { Some(sum) } else { None });
        let variant = sum.and_then(|sum| self.types.sums[sum].by_name.get(name).copied());
        let label = wanted.filter(|&ty| !is_called && matches!(self.types[ty], Type::Ref(_) | Type::Symbol(_)));

        // Look for a binding or a declaration. Where a label is expected, a binding of another type is passed over.
        let is_skipped =
            |checker: &Self, ty| label.is_some_and(|label| ![label, BROKEN].contains(&checker.types.content(ty)));

        let declared = || {
            [Namespace::Values, Namespace::Types].into_iter().find_map(|space| self.declared(span.file, space, name))
        };
        let local = self.scope.find(name);
        let bound = match (local, local.map_or_else(declared, |_| None)) {
            (Some(local), _) => {
                (!is_skipped(self, self.scope.locals[local].ty)).then(|| Meaning::Value(self.local(local, span)))
            }
            (_, Some(Declaration::Global(global))) if is_skipped(self, self.code.globals[global].ty) => None,
            (_, Some(found @ Declaration::Global(_))) => Some(Meaning::Declared(found)),
            (_, Some(found)) if found.is_type() && variant.is_some() => None,
            (_, found) => found.filter(|_| label.is_none()).map(Meaning::Declared),
        };
        if let (Some(_), Some(_), Some(ty)) = (&bound, variant, wanted) {
            let message = format!("`{name}` is a binding here, and not the variant of {}", self.types.name(ty));
            self.diagnostics
                .push(Code::HiddenVariant.at(span, message).with_help("rename the binding, or qualify the variant"));
        }
        self.offer(span, Wanted::Value(wanted));
        if let Some(meaning) = bound.or(variant.map(Meaning::Variant)) {
            self.note_use(span, |checker| match meaning {
                Meaning::Declared(declaration) => Some(Subject::declared(declaration, span.file, name)),
                Meaning::Variant(variant) => Some(Subject::Variant(variant)),
                _ => Some(Subject::At(checker.scope.locals[local?].span)),
            });
            return meaning;
        }

        // Nothing has this name, so try a label and then a builtin.
        if let Some(ty) = label {
            self.note_use(span, |checker| checker.label_subject(ty, name));
            return Meaning::Value(self.label(Op::Constant(Value::Str(name.into())).at(span), ty));
        }
        if let Some(builtin) = Builtin::named(name).filter(|_| is_called) {
            self.note_use(span, |_| Some(Subject::Builtin(name)));
            return Meaning::Builtin(builtin);
        }
        if self.scope.upcoming.iter().rev().take(1000).any(|&upcoming| upcoming == name) {
            self.too_early(span);
        } else if expected != Some(BROKEN) {
            let (kind, built_in) = if is_called { ("function", Builtin::NAMES) } else { ("name", &[][..]) };
            self.unknown_name(span, kind, built_in, sum);
        }
        Meaning::Value(broken(span))
    }

    fn too_early(&mut self, span: Span) -> Typed {
        let error = Code::UsedTooEarly.at(span, format!("`{}` is used before it has a value", self.text(span)));
        self.diagnostics.push(error.with_help("a `let` sees only the bindings before it"));
        broken(span)
    }

    fn local(&mut self, index: usize, span: Name) -> Typed {
        let local = &mut self.scope.locals[index];
        local.is_used = true;
        let ty = local.ty;
        let lateness = local.lateness;
        match lateness {
            Some(lateness) => self.late_binding(span, self.scope.home(index), lateness, ty),
            None if self.budget.affords(self.scope.distance(index), span, "nest fewer lambdas") => {
                (read(self.scope.reach(index)).at(span), ty)
            }
            None => broken(span),
        }
    }

    /// Compiles `meaning` as a value, and not as the callee of a call.
    pub(super) fn value(&mut self, meaning: Meaning, span: Span) -> Typed {
        let kind = match meaning {
            Meaning::Value(typed) => return typed,
            Meaning::Variant(variant) if self.types.shapes[variant].is_bare => {
                return (Op::Constant(Value::Tag(variant)).at(span), self.sum_of(variant));
            }
            Meaning::Variant(_) => {
                return self.refuse(
                    Code::WrongArguments,
                    span,
                    format!("`{}` needs its payload, in parentheses", self.text(span)),
                );
            }
            Meaning::Declared(Declaration::Function(function)) => {
                self.uses.mention(function, span);
                let Signature { parameters, result, ty } = &mut self.signatures[function];
                let as_value = || self.types.function(parameters.iter().map(|it| it.ty).collect(), *result);
                return (Op::Closure(function).at(span), *ty.get_or_insert_with(as_value));
            }
            Meaning::Declared(Declaration::Global(id)) if id.index() >= self.typed_globals => {
                return self.too_early(span);
            }
            Meaning::Declared(Declaration::Global(id)) => {
                let crate::program::Global { function, ty, is_late, .. } = self.code.globals[id];
                if is_late {
                    return self.late_binding(span, Variable::Global(id), LateBindingScope::GLOBAL, ty);
                }
                self.uses.mention(function, span);
                return (Op::Global(id).at(span), ty);
            }
            Meaning::Declared(Declaration::Type(_) | Declaration::Alias(_)) => "a type",
            Meaning::Declared(Declaration::Module(_)) => "a module",
            Meaning::Declared(Declaration::Constructor(_)) | Meaning::Builtin(_) => "only for calling",
        };
        self.refuse(Code::Mismatch, span, format!("`{}` is {kind}, and not a value", self.text(span)))
    }

    pub(super) fn sum_of(&self, variant: Id<Shape>) -> Ty {
        self.types.shapes[variant].sum.map_or(BROKEN, |sum| self.types.sums[sum].ty)
    }
}
