//! Types: choosing them and writing them.

use super::Generator;

pub const RECORD_NAMES: [&str; 3] = ["Host", "Disk", "Team"];
pub const SUM_NAMES: [&str; 3] = ["Size", "Shape", "Source"];

#[derive(Clone, PartialEq)]
pub enum Type {
    Bool,
    Int,
    Float,
    Str,
    Path,
    Data,
    /// A reference to the first struct.
    Ref,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Option(Box<Type>),
    Record(usize),
    Sum(usize),
    Part(usize),
    Function(Vec<Type>, Box<Type>),
}

/// The first sum type has no payloads.
pub const ENUM: Type = Type::Sum(0);

impl Type {
    pub fn list(&self) -> Type {
        Type::List(self.clone().into())
    }

    pub fn set(&self) -> Type {
        Type::Set(self.clone().into())
    }

    pub fn map_to(&self, value: &Type) -> Type {
        Type::Map(self.clone().into(), value.clone().into())
    }

    /// Whether merging a value of it may bring in the defaults of a struct or a payload.
    pub fn has_inner_defaults(&self) -> bool {
        match self {
            Type::Map(_, inner) | Type::Option(inner) => inner.has_inner_defaults(),
            _ => matches!(self, Type::Record(_) | Type::Sum(1..)),
        }
    }

    /// Options do not nest.
    pub fn optional(&self) -> Type {
        Type::Option(self.content().clone().into())
    }

    /// The type of a present value.
    pub fn content(&self) -> &Type {
        if let Type::Option(content) = self { content } else { self }
    }

    pub fn function(parameters: &[&Type], result: &Type) -> Type {
        Type::Function(parameters.iter().copied().cloned().collect(), result.clone().into())
    }

    pub fn is_key(&self) -> bool {
        matches!(*self, Type::Str | ENUM)
    }

    pub fn is_element(&self) -> bool {
        self.is_key() || matches!(self, Type::Bool | Type::Int | Type::Path | Type::Ref)
    }

    pub fn is_ordered(&self) -> bool {
        self.is_key() || matches!(self, Type::Int | Type::Float)
    }

    /// Whether a field can hold it.
    pub fn is_storable(&self) -> bool {
        !matches!(self, Type::Part(_) | Type::Function(..))
    }
}

/// A field of a struct or a payload, or a parameter.
#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub kind: Type,
    pub is_required: bool,
    pub block: Option<String>,
}

#[derive(Clone)]
pub struct Record {
    pub fields: Vec<Field>,
}

#[derive(Clone)]
pub struct Sum {
    pub variants: Vec<Variant>,
}

#[derive(Clone)]
pub struct Variant {
    pub name: &'static str,
    pub payload: Vec<Field>,
}

impl Generator {
    /// A type that a field can hold, with up to `depth` collections around its core.
    pub fn any_type(&mut self, depth: usize) -> Type {
        match self.random.below(if depth == 0 { 14 } else { 24 }) {
            0..3 => Type::Int,
            3 => Type::Float,
            4 => Type::Bool,
            5 => Type::Data,
            6 | 7 if !self.sums.is_empty() => Type::Sum(self.random.below(self.sums.len())),
            8 | 9 => self.any_record().map_or(Type::Int, Type::Record),
            10 => self.element_type(),
            14..18 => self.any_type(depth - 1).list(),
            18 => self.element_type().set(),
            19..22 => self.key_type().map_to(&self.any_type(depth - 1)),
            22.. => self.any_type(depth - 1).optional(),
            _ => Type::Str,
        }
    }

    /// Any struct but the root, which other files cannot name.
    pub fn any_record(&mut self) -> Option<usize> {
        self.random.any((0..self.records.len()).filter(|&index| self.root != Some(index)))
    }

    pub fn is_root(&self, record: usize) -> bool {
        self.root == Some(record)
    }

    /// A type for an intermediate value: often that of a binding, so that bindings get used.
    pub fn handy_type(&mut self) -> Type {
        let bound = self.visible().into_iter().map(|it| it.kind).filter(Type::is_storable);
        self.random.any(bound).filter(|_| self.random.chance(50)).unwrap_or_else(|| self.any_type(0))
    }

    pub fn key_type(&mut self) -> Type {
        self.random.pick(&[Type::Str, Type::Str, ENUM])
    }

    pub fn element_type(&mut self) -> Type {
        if self.has_references && self.random.chance(40) {
            return Type::Ref;
        }
        self.random.pick(&[Type::Bool, Type::Int, Type::Str, Type::Path, Type::Path, ENUM])
    }

    /// A type that can be interpolated.
    pub fn printable_type(&mut self) -> Type {
        Some(self.element_type()).filter(|it| *it != Type::Path).unwrap_or(Type::Float)
    }

    /// `kind` as it is written here, now and then with refinements.
    pub fn annotation(&mut self, kind: &Type) -> String {
        let name = self.type_name(kind);
        if !self.random.chance(12) {
            return name;
        }
        let predicates: Vec<_> = self.several(1, 2, |it| it.predicate(kind)).into_iter().flatten().collect();
        if predicates.is_empty() { name } else { format!("{name} where {}", predicates.join(" && ")) }
    }

    pub fn type_name(&mut self, kind: &Type) -> String {
        match kind {
            Type::Bool => "Bool".into(),
            Type::Int => "Int".into(),
            Type::Float => "Float".into(),
            Type::Str => "Str".into(),
            Type::Path => "Path".into(),
            Type::Data => "Data".into(),
            Type::Ref => format!("Ref<{}>", self.type_name(&Type::Record(0))),
            Type::List(element) => format!("List<{}>", self.annotation(element)),
            Type::Set(element) => format!("Set<{}>", self.annotation(element)),
            // `stav` 0.2.0 never tests the refinement of a key.
            Type::Map(key, value) => format!("Map<{}, {}>", self.type_name(key), self.annotation(value)),
            Type::Option(content) => format!("Option<{}>", self.annotation(content)),
            Type::Record(index) if self.is_root(*index) => "Root".into(),
            Type::Record(index) => self.qualified(self.schema, RECORD_NAMES[*index]),
            Type::Sum(index) => self.qualified(self.schema, SUM_NAMES[*index]),
            Type::Part(index) => format!("Part<{}>", self.type_name(&Type::Record(*index))),
            Type::Function(parameters, result) => {
                let parameters: Vec<_> = parameters.iter().map(|it| self.type_name(it)).collect();
                format!("Fn({}) -> {}", parameters.join(", "), self.type_name(result))
            }
        }
    }

    /// A predicate on `kind` that most values pass.
    fn predicate(&mut self, kind: &Type) -> Option<String> {
        let is_strict = self.random.chance(8);
        let choices: &[&str] = match kind {
            Type::Int | Type::Str if self.has_predicates && self.random.chance(40) => {
                return Some(self.qualified(self.schema, if *kind == Type::Int { "below(100_000)" } else { "tidy" }));
            }
            Type::Int if is_strict => &["1..", "0..=9", "..10"],
            Type::Int => &["-100000..", "..=0xffffff", "-99999..1000000"],
            Type::Float if is_strict => &["0..1", "0.5.."],
            Type::Float => &["-1e30..", "..=1.5e300", "-1000000..1e100"],
            Type::Str if is_strict => &["nonEmpty", "2..=5", r#"matches("[a-z]+")"#],
            Type::Str => &["..500", "0..", r#"matches("(?s).*")"#, r#"matches(r"[^~]*")"#],
            Type::List(_) | Type::Set(_) | Type::Map(..) if is_strict => &["nonEmpty", "..=1", "2.."],
            Type::List(_) | Type::Set(_) | Type::Map(..) => &["..50", "0..=20"],
            _ => return None,
        };
        Some(self.random.pick(choices).into())
    }
}
