//! `match` and its patterns.

use super::Generator;
use super::expressions::{Code, Level, Mode};
use super::types::{Type, Variant};

impl Generator {
    /// Some arms at random, and then arms that cover every value.
    pub fn match_expression(&mut self, kind: &Type, mode: Mode, depth: usize) -> Code {
        let subject = self.subject_type();
        let head = self.head(&subject, depth);
        let arm = |it: &mut Self, is_guarded: bool, pattern: &dyn Fn(&mut Self) -> String| {
            it.scoped(|it| {
                let pattern = pattern(it);
                let guard = if is_guarded { format!(" if {}", it.head(&Type::Bool, depth)) } else { String::new() };
                format!("{pattern}{guard} =>{}{}", it.gap(), it.expression(kind, mode, depth))
            })
        };
        let mut arms = self.several(1, 2, |it| {
            let is_guarded = it.random.chance(35);
            arm(it, is_guarded, &|it| it.pattern(&subject, true))
        });
        match subject.content() {
            Type::Sum(index) if self.random.chance(40) => {
                arms.truncate(self.random.below(2));
                for variant in self.sums[*index].variants.clone() {
                    arms.push(arm(self, false, &|it| it.variant_pattern(*index, &variant, true, false)));
                }
            }
            content if self.random.chance(50) => arms.push(arm(self, false, &|it| it.bind(content))),
            _ => {
                arms.push(arm(self, false, &|_| "_".into()));
                return Code(Level::Keyword, format!("match {head} {}", self.braces(&arms)));
            }
        }
        if matches!(subject, Type::Option(_)) {
            arms.push(arm(self, false, &|_| "none".into()));
        }
        Code(Level::Keyword, format!("match {head} {}", self.braces(&arms)))
    }

    fn subject_type(&mut self) -> Type {
        let sum = Type::Sum(self.random.below(self.sums.len()));
        let latest = Type::Sum(self.sums.len() - 1);
        let kind = self.random.pick(&[Type::Bool, Type::Int, Type::Str, sum, latest.clone(), latest]);
        if self.random.chance(20) { kind.optional() } else { kind }
    }

    /// Alternatives bind nothing, so that they agree.
    fn pattern(&mut self, kind: &Type, may_bind: bool) -> String {
        if self.random.chance(20) {
            return format!("{}{}| {}", self.single(kind, false), self.gap(), self.single(kind, false));
        }
        self.single(kind, may_bind)
    }

    fn single(&mut self, kind: &Type, may_bind: bool) -> String {
        match kind {
            Type::Bool => self.random.pick(&["true", "false"]).into(),
            Type::Int => self.integer(),
            Type::Str => self.constant_string(),
            Type::Option(_) if self.random.chance(30) => "none".into(),
            Type::Option(content) => self.single(content, may_bind),
            Type::Sum(index) => {
                let variant = self.random.pick(&self.sums[*index].variants);
                self.variant_pattern(*index, &variant, may_bind, true)
            }
            _ if may_bind => self.bind(kind),
            _ => "_".into(),
        }
    }

    fn variant_pattern(&mut self, sum: usize, variant: &Variant, may_bind: bool, may_fail: bool) -> String {
        let prefix = if self.random.chance(15) { self.type_name(&Type::Sum(sum)) + "." } else { String::new() };
        if variant.payload.is_empty() {
            return prefix + variant.name;
        }
        let mut fields = Vec::new();
        for field in &variant.payload {
            match self.random.below(6) {
                0..2 if may_fail => fields.push(format!("{} = {}", field.name, self.pattern(&field.kind, may_bind))),
                0..4 if may_bind => {
                    self.bind_as(&field.name, &field.kind, false);
                    fields.push(field.name.clone());
                }
                4 => fields.push(format!("{} = _", field.name)),
                _ => {}
            }
        }
        if fields.len() < variant.payload.len() {
            fields.push("..".into());
        }
        format!("{prefix}{}({})", variant.name, fields.join(", "))
    }
}
