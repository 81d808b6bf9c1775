//! Calls of builtins. `default` and `force` belong to statements, and `fail` to conditionals.

use super::Generator;
use super::expressions::{Code, Level, Mode};
use super::types::Type::{self, Bool, Float, Int, Str};

#[derive(Clone)]
enum Argument {
    Any(Type),
    /// One of these, where most values of the type would be an error or too large.
    Among(&'static [&'static str]),
}

use Argument::{Among, Any};

type Signature = (&'static str, Vec<Argument>);

const SEPARATOR: Argument = Among(&[r#"",""#, r#""a""#, r#""aa""#, r#"" ""#, r#""é""#, r#""\n""#, r#"trim(" b")"#]);
const PATTERN: Argument =
    Among(&[r#""[a-z]+""#, r#"r"\w*""#, r#""(?i)WEB|db""#, r#"r"-?\d+""#, r#"r"\p{L}.*""#, r#"("a" ++ "*")"#]);
const SMALL: Argument = Among(&["0", "1", "2", "3", "4"]);
const INDEX: Argument = Among(&["0", "0", "1", "2", "-1"]);

impl Generator {
    pub fn builtin(&mut self, kind: &Type, mode: Mode, depth: usize) -> Option<Code> {
        let mut signatures = self.signatures(kind);
        let can_fold = mode != Mode::Widened && !matches!(kind, Type::Option(_) | Type::Data);
        if can_fold && self.random.chance(30) {
            let element = self.handy_type();
            let step = Type::function(&[kind, &element], kind);
            signatures.push(("fold", vec![Any(element.list()), Any(kind.clone()), Any(step)]));
        }
        let (name, parameters) = self.random.any(signatures)?;
        let mut arguments = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let mode =
                if index == 0 || matches!(name, "fold" | "min" | "max") { Mode::Inferred } else { Mode::Checked };
            arguments.push(match parameter {
                // `stav` 0.2.0 loses the type of a lambda that it gets here in parentheses.
                Any(kind) if name == "map" => self.expression_code(kind, mode, depth).1,
                Any(kind) => self.expression(kind, mode, depth),
                Among(_) if name != "range" && self.random.chance(3) => self.refused_argument(name).into(),
                Among(choices) => self.random.pick(choices).into(),
            });
        }
        Some(Code(Level::Primary, format!("{name}{}", self.parentheses(&arguments))))
    }

    /// A well-typed argument that the builtin rejects, or finds nothing for.
    fn refused_argument(&mut self, builtin: &str) -> &'static str {
        match builtin {
            "matches" => r#"lower("(")"#,
            "split" | "replace" => r#""""#,
            _ => self.random.pick(&["-1", "65"]),
        }
    }

    /// Ways to get a `kind` from a builtin.
    fn signatures(&mut self, kind: &Type) -> Vec<Signature> {
        let other = self.handy_type();
        let key = self.key_type();
        let element = self.element_type();
        let sized = self.random.pick(&[Str, other.list(), element.set(), key.map_to(&other)]);
        let same = || Any(kind.clone());
        match kind {
            Bool => vec![
                ("nonEmpty", vec![Any(sized)]),
                ("contains", vec![Any(Str), Any(Str)]),
                ("contains", vec![Any(other.list()), Any(other.clone())]),
                ("contains", vec![Any(element.set()), Any(element)]),
                ("startsWith", vec![Any(Str), Any(Str)]),
                ("endsWith", vec![Any(Str), Any(Str)]),
                ("matches", vec![Any(Str), PATTERN]),
                ("any", vec![Any(other.list()), Any(Type::function(&[&other], &Bool))]),
                ("all", vec![Any(other.list()), Any(Type::function(&[&other], &Bool))]),
                ("hasKey", vec![Any(key.map_to(&other)), Any(key)]),
            ],
            Int => vec![
                ("len", vec![Any(sized)]),
                ("toInt", vec![Any(Float)]),
                ("abs", vec![same()]),
                (self.random.pick(&["min", "max"]), vec![same(), same()]),
            ],
            Float => vec![("toFloat", vec![Any(Int)]), (self.random.pick(&["min", "max"]), vec![same(), same()])],
            Str => vec![
                ("toStr", vec![Any(self.printable_type())]),
                ("join", vec![Any(Str.list()), same()]),
                ("replace", vec![same(), SEPARATOR, same()]),
                ("trim", vec![same()]),
                (self.random.pick(&["lower", "upper"]), vec![same()]),
                ("indent", vec![same(), SMALL]),
            ],
            Type::List(element) => list_signatures(element, &other, &key),
            Type::Set(element) => vec![("toSet", vec![Any(element.list())])],
            Type::Map(key, value) => vec![
                ("mapValues", vec![Any(key.map_to(&other)), Any(Type::function(&[key, &other], value))]),
                ("filterMap", vec![same(), Any(Type::function(&[key, value], &Bool))]),
                ("union", vec![same(), same()]),
            ],
            Type::Option(content) => {
                // An option of an option is flattened.
                let held = if self.random.chance(20) { kind } else { content };
                let mut signatures = vec![
                    (self.random.pick(&["first", "last"]), vec![Any(held.list())]),
                    ("get", vec![Any(held.list()), INDEX]),
                    ("get", vec![Any(key.map_to(held)), Any(key)]),
                ];
                if **content == Int {
                    signatures.push(("parseInt", vec![Any(Str)]));
                }
                signatures
            }
            _ => Vec::new(),
        }
    }
}

fn list_signatures(element: &Type, other: &Type, key: &Type) -> Vec<Signature> {
    let same = || Any(element.list());
    let candidates = [
        (true, "map", vec![Any(other.list()), Any(Type::function(&[other], element))]),
        (true, "filter", vec![same(), Any(Type::function(&[element], &Bool))]),
        (true, "flatten", vec![Any(element.list().list())]),
        (true, "reverse", vec![same()]),
        (true, "values", vec![Any(key.map_to(element))]),
        (element.is_ordered(), "sort", vec![same()]),
        (element.is_element(), "unique", vec![same()]),
        (element.is_element(), "toList", vec![Any(element.set())]),
        (element.is_key(), "keys", vec![Any(element.map_to(other))]),
        (*element == Int, "range", vec![INDEX, SMALL]),
        (*element == Str, "split", vec![Any(Str), SEPARATOR]),
        (*element == Str, "lines", vec![Any(Str)]),
    ];
    candidates.into_iter().filter_map(|(applies, name, arguments)| applies.then_some((name, arguments))).collect()
}
