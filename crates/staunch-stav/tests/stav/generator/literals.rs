//! The literal of each type.

use super::Generator;
use super::expressions::{Code, Level, Mode};
use super::types::{ENUM, Field, Type};

/// The labels that a reference may name.
pub const LABELS: [&str; 2] = ["north", "south"];

const KEYS: &[&str] =
    &["a", "b", "key-1", "Z", "on", r#""if""#, r#""a.b c""#, r#""""#, r#""é""#, r#""😀""#, r#""～""#, r#""1\n""#];
const INTEGERS: &[&str] = &["0x1F", "0o17", "0b101", "1_000", "255", "-1", "-12", "8080"];
const HUGE_INTEGERS: &[&str] = &["9223372036854775807", "-9223372036854775807", "9007199254740993"];
const FLOATS: &[&str] = &["0.5", "1.0", "-2.25", "0.1", "3.14159", "1.5e3", "1E-3", "1_0.2_5", "100.0"];
const EDGE_FLOATS: &[&str] = &["0.0", "-0.0", "1e16", "1e21", "2.5e-7", "0.0001", "0.00001", "1e308", "5e-324"];
const PATHS: &[&str] = &["./a.txt", "./keys/../k.pem", "./x/./y", "./dir/", "./a+b@c-d", "./"];

impl Generator {
    pub fn literal(&mut self, kind: &Type, mode: Mode, depth: usize) -> Code {
        let is_checked = mode == Mode::Checked;
        let inner = depth.saturating_sub(1);
        let least = usize::from(!is_checked || self.random.chance(80));
        let text = match kind {
            Type::Bool => self.random.pick(&["true", "false"]).into(),
            Type::Int => self.integer(),
            Type::Float if is_checked && self.random.chance(15) => self.integer(),
            Type::Float => {
                let choices = self.random.pick(&[FLOATS, FLOATS, FLOATS, EDGE_FLOATS]);
                self.random.pick(choices).into()
            }
            Type::Str => self.string(depth),
            Type::Path => self.random.pick(PATHS).into(),
            Type::List(element) => self.list(element, mode, least, inner),
            Type::Set(element) if is_checked => self.list(element, mode, least, inner),
            Type::Set(element) => format!("toSet({})", self.list(element, Mode::Inferred, 1, inner)),
            Type::Map(key, value) if is_checked || **key == Type::Str => {
                self.map(key, least, |it| it.expression(value, mode, inner))
            }
            Type::Record(index) => {
                let name = if is_checked && self.random.chance(60) { "".into() } else { self.type_name(kind) + " " };
                name + &self.record(*index, |it, kind| it.expression(kind, Mode::Checked, inner))
            }
            Type::Sum(index) => {
                let variant = self.random.pick(&self.sums[*index].variants);
                let prefix = if is_checked && self.random.chance(80) { "".into() } else { self.type_name(kind) + "." };
                let payload =
                    if variant.payload.is_empty() { "".into() } else { self.arguments(&variant.payload, inner) };
                format!("{prefix}{}{payload}", variant.name)
            }
            Type::Function(parameters, result) => return self.lambda(parameters, result, depth),
            _ if !is_checked => return self.annotated(kind, depth),
            Type::Ref => self.reference(),
            Type::Option(_) if self.random.chance(30) => "none".into(),
            Type::Option(content) if self.random.chance(50) => return self.literal(content, mode, depth),
            Type::Option(content) => return self.expression_code(content, Mode::Widened, depth),
            Type::Data => return self.data(depth),
            Type::Part(index) => return Code(Level::Keyword, format!("part {}", self.part_body(*index))),
            Type::Map(..) => unreachable!("a checked map has a literal"),
        };
        Code(if text.starts_with('-') { Level::Prefix } else { Level::Primary }, text)
    }

    /// A value whose literal needs an expected type, in a place that gives none.
    fn annotated(&mut self, kind: &Type, depth: usize) -> Code {
        let name = self.fresh(&["typed"]);
        let value = self.literal(kind, Mode::Checked, depth).1;
        Code(Level::Keyword, format!("let {name}: {} = {value} in {name}", self.annotation(kind)))
    }

    pub fn integer(&mut self) -> String {
        match self.random.below(100) {
            0 => self.random.pick(HUGE_INTEGERS).into(),
            1..25 => self.random.pick(INTEGERS).into(),
            _ => self.random.below(13).to_string(),
        }
    }

    fn reference(&mut self) -> String {
        let label = if self.random.chance(6) { "nowhere" } else { self.random.pick(&LABELS) };
        match self.random.below(6) {
            0 => format!("\"{label}\""),
            1 => format!("\"#{{lower(\"{}\")}}\"", label.to_uppercase()),
            _ => label.into(),
        }
    }

    fn list(&mut self, element: &Type, mode: Mode, least: usize, depth: usize) -> String {
        let most = if element.is_element() { 3 } else { 2 };
        let elements = self.several(least, most, |it| it.expression(element, mode, depth));
        self.group('[', &elements, ']')
    }

    /// Up to three different keys, as they are written in a literal or an attribute.
    pub fn keys(&mut self, key: &Type, least: usize) -> Vec<&'static str> {
        let all = if *key == ENUM { self.sums[0].variants.iter().map(|it| it.name).collect() } else { KEYS.to_vec() };
        let count = least + self.random.pick(&[0, 0, 1, 1, 2]);
        self.random.shuffled(all).into_iter().take(count).collect()
    }

    pub fn map(&mut self, key: &Type, least: usize, mut value: impl FnMut(&mut Self) -> String) -> String {
        let mut entries = Vec::new();
        for name in self.keys(key, least) {
            let is_computed = *key == Type::Str && self.random.chance(8);
            let name = if is_computed { format!("\"k{}\"", self.interpolation(0)) } else { name.into() };
            entries.push(format!("{name} = {}", value(self)));
        }
        self.braces(&entries)
    }

    /// The required fields of a struct and some of the others, in braces.
    pub fn record(&mut self, index: usize, mut value: impl FnMut(&mut Self, &Type) -> String) -> String {
        let mut entries = Vec::new();
        for field in self.random.shuffled(self.records[index].fields.clone()) {
            if field.is_required || self.random.chance(25) {
                entries.push(format!("{} = {}", field.name, value(self, &field.kind)));
            }
        }
        self.braces(&entries)
    }

    /// The arguments of a named function or a variant: by position, then by name.
    pub fn arguments(&mut self, parameters: &[Field], depth: usize) -> String {
        let mut positional = Vec::new();
        let mut named = Vec::new();
        let mut is_positional = true;
        for parameter in parameters {
            let is_given = parameter.is_required || self.random.chance(50);
            is_positional &= is_given && self.random.chance(75);
            if is_positional {
                positional.push(self.expression(&parameter.kind, Mode::Checked, depth));
            } else if is_given {
                named.push(format!("{} = {}", parameter.name, self.expression(&parameter.kind, Mode::Checked, depth)));
            }
        }
        positional.extend(self.random.shuffled(named));
        self.parentheses(&positional)
    }

    fn data(&mut self, depth: usize) -> Code {
        let text = match self.random.below(10) {
            0 => "none".into(),
            1 | 2 if depth > 0 => self.list(&Type::Data, Mode::Checked, 0, depth - 1),
            3..7 if depth > 0 => self.map(&Type::Str, 0, |it| it.data(depth - 1).1),
            _ => {
                // A struct could hold `Data` again, without end.
                let kind = if depth > 0 { self.any_type(1) } else { self.printable_type() };
                return self.expression_code(&kind, Mode::Widened, depth.saturating_sub(1));
            }
        };
        Code(Level::Primary, text)
    }

    fn lambda(&mut self, parameters: &[Type], result: &Type, depth: usize) -> Code {
        self.scoped(|it| {
            let parameters: Vec<_> =
                parameters.iter().map(|kind| format!("{}: {}", it.bind(kind), it.annotation(kind))).collect();
            let (arrow, mode) = match it.random.chance(40) {
                true => (format!(" -> {}", it.annotation(result)), Mode::Checked),
                false => (String::new(), Mode::Inferred),
            };
            let body = it.with_late(false, |it| it.expression(result, mode, depth.max(1)));
            Code(Level::Keyword, format!("fn{}{arrow} ={}{body}", it.parentheses(&parameters), it.gap()))
        })
    }
}
