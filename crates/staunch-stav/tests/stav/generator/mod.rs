//! Random well-typed Stav programs. About two in three have a value; the others fail in evaluation or after it.
//!
//! Generation is directed by types, and whatever is generated mentions only what was generated before it. That rules
//! out every kind of cycle.

mod builtins;
mod declarations;
mod expressions;
mod layout;
mod literals;
mod patterns;
mod random;
mod statements;
mod strings;
mod types;

use std::mem;

use layout::Layout;
use random::Random;
use types::{Field, Record, Sum, Type};

/// The files of the program numbered `seed`, each as its relative name and its text. The first is `main.stav`.
pub fn program(seed: u64) -> Vec<(String, String)> {
    let mut generator = Generator { random: Random::new(seed), ..Generator::default() };
    generator.has_references = generator.random.chance(35);
    let main = generator.entry();
    generator.files.insert(0, ("main.stav".into(), main));
    generator.files
}

/// The alias under which a library is imported, or `None` for an entry or a part file.
type Home = Option<&'static str>;

/// A name that stands for a value, or a field of `self`.
#[derive(Clone)]
struct Binding {
    name: String,
    kind: Type,
    home: Home,
    is_late: bool,
}

#[derive(Clone)]
struct Function {
    name: String,
    parameters: Vec<Field>,
    result: Type,
    home: Home,
}

#[derive(Default)]
struct Generator {
    random: Random,
    layout: Layout,
    /// The finished libraries and part files.
    files: Vec<(String, String)>,
    /// The finished part files, each with the struct that it fits.
    part_files: Vec<(String, usize)>,
    libraries: Vec<&'static str>,
    records: Vec<Record>,
    /// Which of the structs is the root, once that is declared.
    root: Option<usize>,
    sums: Vec<Sum>,
    functions: Vec<Function>,
    scope: Vec<Binding>,
    /// The file being written.
    home: Home,
    /// The file that declares every type but the root, and the predicates.
    schema: Home,
    has_references: bool,
    has_predicates: bool,
    in_part_file: bool,
    /// How many parts enclose this place.
    part_depth: usize,
    /// Whether `self` and late bindings may be read here.
    allows_late: bool,
    /// How often they have been read.
    late_reads: usize,
    names: usize,
}

impl Generator {
    /// A name that nothing else in the program has.
    fn fresh(&mut self, stems: &[&str]) -> String {
        self.names += 1;
        format!("{}{}", self.random.pick(stems), self.names)
    }

    /// Brings a new local variable into scope.
    fn bind(&mut self, kind: &Type) -> String {
        let name = self.fresh(&["item", "x", "each", "it-", "_v"]);
        self.bind_as(&name, kind, false);
        name
    }

    fn bind_as(&mut self, name: &str, kind: &Type, is_late: bool) {
        self.scope.push(Binding { name: name.into(), kind: kind.clone(), home: self.home, is_late });
    }

    /// The bindings that may be read here, under the names that they have here.
    fn visible(&self) -> Vec<Binding> {
        let is_hidden = |index: usize| self.scope[index + 1..].iter().any(|it| it.name == self.scope[index].name);
        let bindings = self.scope.iter().enumerate();
        bindings
            .filter(|(index, it)| (self.allows_late || !it.is_late) && !is_hidden(*index))
            .map(|(_, it)| Binding { name: self.qualified(it.home, &it.name), ..it.clone() })
            .collect()
    }

    fn qualified(&self, home: Home, name: &str) -> String {
        match home {
            Some(alias) if home != self.home => format!("{alias}.{name}"),
            _ => name.into(),
        }
    }

    /// Runs `generate`, and forgets what it bound.
    fn scoped<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.scope.len();
        let result = generate(self);
        self.scope.truncate(length);
        result
    }

    /// Runs `generate` with `self` allowed or forbidden.
    fn with_late<T>(&mut self, allowed: bool, generate: impl FnOnce(&mut Self) -> T) -> T {
        let before = mem::replace(&mut self.allows_late, allowed);
        let result = generate(self);
        self.allows_late = before;
        result
    }

    /// From `least` to `most` results of `generate`.
    fn several<T>(&mut self, least: usize, most: usize, mut generate: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..least + self.random.below(most - least + 1)).map(|_| generate(self)).collect()
    }
}
