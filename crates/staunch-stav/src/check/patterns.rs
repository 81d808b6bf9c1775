//! `match` and its patterns.

use foldhash::HashMap;
use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::editor::Kind;
use staunch_core::limits::deeper;
use staunch_core::suggest::is_within_edits;

use super::positions::Positions;
use super::{Checker, Subject, Wanted};
use crate::code::Code;
use crate::program::{Arm, Op, Pattern, Slot};
use crate::syntax::tree::{self, Name, PatternKind, Payload, Qualified};
use crate::types::{BOOL, BROKEN, DATA, INT, STR, Shape, Sum, Ty, Type};
use crate::value::Value;

/// What the pattern of one arm binds.
#[derive(Default)]
struct Bindings<'a> {
    /// The slot of each name, and where it is first bound. All alternatives of `a | b` use the same slot for a name.
    slots: HashMap<&'a str, (Slot, Name)>,
    /// The names that the current alternative binds, with their types.
    bound: Vec<(&'a str, Ty)>,
    /// Bindings that stand where a variant of this type could, and so may be misspelled variants.
    possible_typos: Vec<(Name, Id<Sum>)>,
}

impl<'a> Checker<'a> {
    pub(super) fn matching(&mut self, choice: &tree::Match, span: Span, result: &mut Option<Ty>) -> Op {
        let (subject, mut ty) = self.infer(&choice.subject);
        if ty == DATA {
            ty = self.refuse(Code::Mismatch, choice.subject.span, "`Data` cannot be matched").1;
        }
        let mut is_sound = ty != BROKEN;
        let arms: Box<[Arm]> = choice.arms.iter().map(|arm| self.arm(arm, ty, result, &mut is_sound)).collect();
        if is_sound {
            self.check_coverage(&arms, &choice.arms, span);
        }
        Op::Match(subject.into(), arms)
    }

    fn arm(&mut self, arm: &tree::Arm, ty: Ty, result: &mut Option<Ty>, is_sound: &mut bool) -> Arm {
        let mut bindings = Bindings::default();
        let reported = self.diagnostics.count();
        let pattern = self.pattern(&arm.pattern, ty, &mut bindings);
        *is_sound &= self.diagnostics.count() == reported;
        self.scoped(|checker| {
            for &(name, ty) in &bindings.bound {
                let (slot, span) = bindings.slots[name];
                checker.scope.bind_to(name, span, ty, slot, None);
            }
            let guard = arm.guard.as_ref().map(|guard| checker.check(guard, BOOL));
            let value = checker.branch(&arm.value, result);
            for (name, sum) in bindings.possible_typos {
                let text = checker.text(name);
                if checker.scope.find(text).is_some_and(|local| !checker.scope.locals[local].is_used)
                    && let Some(variant) = checker.misspelled_variant(name, sum)
                {
                    let error =
                        Code::MisspelledVariant.at(name, format!("`{text}` is no variant, so it would match anything"));
                    let help =
                        format!("did you mean `{}`? To match anything, write `_`", checker.types.shapes[variant].name);
                    checker.diagnostics.push(error.with_help(help));
                    *is_sound = false;
                }
            }
            Arm { pattern, guard, value }
        })
    }

    /// The first variant that is at most two edits from `name`.
    fn misspelled_variant(&mut self, name: Name, sum: Id<Sum>) -> Option<Id<Shape>> {
        let text = self.text(name);
        let variants = &self.types.sums[sum].variants;
        let units = variants.len() * (1 + text.len().pow(2) / 64);
        let is_near = |&variant: &Id<Shape>| is_within_edits(2, text, &self.types.shapes[variant].name);
        self.budget
            .affords(units, name, "write `_` for a binding that is not used")
            .then(|| variants.iter().copied().find(is_near))?
    }

    fn pattern(&mut self, pattern: &tree::Pattern, ty: Ty, bindings: &mut Bindings<'a>) -> Pattern {
        let (value, found) = match (&pattern.kind, self.types[ty]) {
            (PatternKind::Wildcard, _) => return Pattern::Any,
            (PatternKind::Alternatives(alternatives), _) => {
                return deeper(|| self.alternatives(alternatives, ty, bindings));
            }
            (PatternKind::None, Type::Option(_)) => return Pattern::Equal(Value::None),
            (PatternKind::None, _) => {
                self.needs(pattern.span, "`none` needs an option", ty);
                return Pattern::Any;
            }
            (_, Type::Option(content)) => return Pattern::Present(self.pattern(pattern, content, bindings).into()),
            (PatternKind::Named(path, payload), _) => {
                return deeper(|| self.named_pattern(path, payload.as_ref(), pattern.span, ty, bindings));
            }
            (&PatternKind::Bool(truth), _) => (Value::Bool(truth), BOOL),
            (&PatternKind::Int(int), _) => (Value::Int(int), INT),
            (PatternKind::Str(text), _) => (Value::Str((**text).into()), STR),
        };
        if found != ty && ty != BROKEN {
            self.needs(pattern.span, format!("expected {}", self.types.name(ty)), found);
        }
        Pattern::Equal(value)
    }

    fn alternatives(&mut self, alternatives: &[tree::Pattern], ty: Ty, bindings: &mut Bindings<'a>) -> Pattern {
        let before = bindings.bound.len();
        let mut first = None;
        let compiled = alternatives.iter().map(|alternative| {
            let pattern = self.pattern(alternative, ty, bindings);
            let mut bound = bindings.bound.split_off(before);
            bound.sort_unstable();
            if *first.get_or_insert_with(|| bound.clone()) != bound && ty != BROKEN {
                self.report(
                    Code::AlternativesDiffer,
                    alternative.span,
                    "alternatives must bind the same names, at the same types",
                );
            }
            pattern
        });
        let compiled = compiled.collect();
        bindings.bound.extend(first.into_iter().flatten());
        Pattern::Either(compiled)
    }

    fn bind(&mut self, name: Name, ty: Ty, bindings: &mut Bindings<'a>) -> Pattern {
        bindings.bound.push((self.text(name), ty));
        let (slot, first) = *bindings.slots.entry(self.text(name)).or_insert_with(|| (self.scope.new_slot(), name));
        if first == name {
            self.note_binding(name, Kind::Variable, ty);
        } else {
            self.note_use(name, |_| Some(Subject::At(first)));
        }
        Pattern::Bind(slot)
    }

    /// Compiles a pattern that starts with a name: a binding, or a variant with or without a payload.
    fn named_pattern(
        &mut self,
        path: &[Name],
        payload: Option<&Payload>,
        span: Span,
        ty: Ty,
        bindings: &mut Bindings<'a>,
    ) -> Pattern {
        let last = path[path.len() - 1];
        let sum = if let Type::Sum(sum) = self.types[ty] { Some(&self.types.sums[sum]) } else { None };
        let name = self.text(last);
        if path.len() == 1 && payload.is_none() && sum.is_none_or(|sum| !sum.by_name.contains_key(name)) {
            if let Type::Sum(sum) = self.types[ty] {
                bindings.possible_typos.push((last, sum));
                self.offer(last, Wanted::Variant(sum));
            }
            return self.bind(last, ty, bindings);
        }

        // It is a variant. Compile the patterns of its fields, even if the variant is unknown, so that their names are
        // bound.
        let variant = self.pattern_variant(path, span, ty);
        let mut fields = Vec::new();
        let mut seen = Positions::default();
        let has_payload = variant.filter(|&variant| !self.types.shapes[variant].is_bare);
        for (name, pattern) in payload.iter().flat_map(|payload| &payload.fields) {
            let field = has_payload.and_then(|variant| Some((variant, self.field(variant, self.text(*name), *name)?)));
            let ty = field.map_or(BROKEN, |(variant, field)| self.types.shapes[variant].fields[field as usize].ty);
            if field.is_some_and(|field| !seen.insert(field.1)) {
                self.report(Code::Duplicate, *name, format!("`{}` is matched twice", self.text(*name)));
            }
            let pattern = match pattern {
                Some(pattern) => self.pattern(pattern, ty, bindings),
                None => {
                    self.note_shorthand(*name);
                    self.bind(*name, ty, bindings)
                }
            };
            fields.extend(field.map(|field| (field.1, pattern)));
        }

        // Check that the pattern and the variant agree about the payload.
        let Some(variant) = variant else { return Pattern::Any };
        let shape = &self.types.shapes[variant];
        let problem = match payload {
            None if shape.is_bare => return Pattern::Equal(Value::Tag(variant)),
            Some(_) if shape.is_bare => "has no payload",
            None => "has a payload; write `(..)` to ignore it",
            Some(payload) if !payload.has_rest && seen.count() < shape.fields.len() => {
                "has more fields; end with `..` to ignore them"
            }
            Some(_) => return Pattern::Variant(variant, fields.into()),
        };
        self.report(Code::PayloadMismatch, span, format!("`{name}` {problem}"));
        Pattern::Any
    }

    /// The variant of `ty` that `path` names. Reports an error and returns None if there is none.
    fn pattern_variant(&mut self, path: &[Name], span: Span, ty: Ty) -> Option<Id<Shape>> {
        let owner = match *path {
            [_] => None,
            [name, _] => Some(Qualified { module: None, name }),
            [module, name, _] => Some(Qualified { module: Some(module), name }),
            _ => {
                self.report(Code::Unknown, span, "a variant is written `name`, `Type.name` or `module.Type.name`");
                return None;
            }
        };
        let owner = owner.map_or(ty, |owner| self.named_type(owner));
        let Type::Sum(sum) = self.types[owner] else {
            self.needs(span, "a variant's pattern needs a sum type", owner);
            return None;
        };
        if owner != ty && ty != BROKEN {
            self.needs(span, format!("expected {}", self.types.name(ty)), owner);
        }
        let last = path[path.len() - 1];
        self.variant(sum, self.text(last), last, Code::Unknown)
    }
}
