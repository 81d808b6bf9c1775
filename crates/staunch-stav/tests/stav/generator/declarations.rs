//! Files, and the types and functions that they declare.

use std::mem;

use super::expressions::Mode;
use super::types::{Field, RECORD_NAMES, Record, SUM_NAMES, Sum, Type, Variant};
use super::{Function, Generator};

/// Those of the enum are not in alphabetical order, which tells its order from that of text.
const VARIANT_NAMES: [[&str; 3]; 3] =
    [["small", "medium", "large"], ["circle", "square", "blank"], ["remote", "builtin", "off-line"]];
const FIELD_STEMS: &[&str] = &["port", "name", "tags", "mode", "limit", "max-age", "is_on", "v1."];
const PREDICATES: [&str; 2] =
    ["fn below(n: Int, limit: Int) -> Bool = n < limit", "fn tidy(text: Str) -> Bool = !endsWith(text, \"!\")"];

impl Generator {
    /// The text of the entry file. The other files are written on the way.
    pub fn entry(&mut self) -> String {
        let mut items = Vec::new();
        if self.random.chance(70) {
            self.schema = Some("schema");
            self.library("schema", Self::types);
            if self.random.chance(30) {
                self.library("tools", |it| it.several(1, 2, Self::helper));
            }
        } else {
            items = self.types();
        }
        items.extend(self.several(0, 2, Self::helper));
        items.push(self.record_declaration(true));
        items.extend(self.root_statements());
        self.file("./lib", items)
    }

    /// `items` after an import of every finished library, which lie in `folder`.
    fn file(&mut self, folder: &str, items: Vec<String>) -> String {
        let imports = self.libraries.iter().map(|alias| format!("import \"{folder}/{alias}.stav\" as {alias}"));
        let items: Vec<_> = imports.chain(items).collect();
        self.lines(&items, "")
    }

    fn library(&mut self, alias: &'static str, items: impl FnOnce(&mut Self) -> Vec<String>) {
        self.home = Some(alias);
        let items = items(self);
        let text = self.file(".", items);
        self.files.push((format!("lib/{alias}.stav"), text));
        self.libraries.push(alias);
        self.home = None;
    }

    /// The name of a part file that fits `record`: one written before, or a new one.
    pub fn part_file(&mut self, record: usize) -> String {
        let known = self.random.any(self.part_files.iter().filter(|it| it.1 == record)).cloned();
        if let Some((name, _)) = known.filter(|_| self.random.chance(70)) {
            return name;
        }
        // A part file sees the libraries, and nothing of its includer.
        let saved = (self.scope.clone(), self.functions.clone(), mem::replace(&mut self.in_part_file, true));
        self.scope.retain(|it| it.home.is_some());
        self.functions.retain(|it| it.home.is_some());
        let statements = self.part_statements(record);
        let name = self.fresh(&["base", "extra"]) + ".stav";
        let text = self.file("../lib", statements);
        (self.scope, self.functions, self.in_part_file) = saved;
        self.files.push((format!("parts/{name}"), text));
        self.part_files.push((name.clone(), record));
        name
    }

    /// Every type but the root, with functions and bindings among them.
    fn types(&mut self) -> Vec<String> {
        self.has_predicates = self.random.chance(30);
        let mut items = if self.has_predicates { PREDICATES.map(String::from).to_vec() } else { Vec::new() };
        items.push(self.sum_declaration());
        items.extend(self.several(0, 1, Self::sum_declaration));
        items.extend(self.several(0, 1, Self::helper));
        items.push(self.record_declaration(false));
        items.extend(self.several(0, 1, Self::sum_declaration));
        items.extend(self.several(0, 1, |it| it.record_declaration(false)));
        items.extend(self.several(0, 1, Self::helper));
        items
    }

    fn sum_declaration(&mut self) -> String {
        let index = self.sums.len();
        let mut variants = Vec::new();
        let mut text = format!("type {} =", SUM_NAMES[index]);
        let is_broken = self.random.chance(30);
        for (position, name) in VARIANT_NAMES[index].into_iter().enumerate() {
            let has_payload = index > 0 && (position == 0 || self.random.chance(40));
            let kinds = if has_payload { self.several(1, 2, |it| it.any_type(1)) } else { Vec::new() };
            let (payload, written) = self.parameters(kinds);
            let separator = if position == 0 { " " } else { " | " };
            text += if is_broken { "\n  | " } else { separator };
            text += &format!("{name}{}", if has_payload { &written } else { "" });
            variants.push(Variant { name, payload });
        }
        self.sums.push(Sum { variants });
        self.documented(text)
    }

    /// Parameters of these types, and their list as written.
    fn parameters(&mut self, kinds: Vec<Type>) -> (Vec<Field>, String) {
        let mut parameters = Vec::new();
        let mut written = Vec::new();
        for kind in kinds {
            let name = self.fresh(&["size", "input", "n"]);
            let is_required = self.random.chance(65);
            let default = (!is_required).then(|| format!(" = {}", self.expression(&kind, Mode::Checked, 0)));
            written.push(format!("{name}: {}{}", self.annotation(&kind), default.unwrap_or_default()));
            parameters.push(Field { name, kind, is_required, block: None });
        }
        (parameters, self.parentheses(&written))
    }

    /// A function or a top-level binding.
    fn helper(&mut self) -> String {
        let plain = self.any_type(1);
        let result = match self.random.below(10) {
            0..3 => self.any_record().map_or(plain, Type::Part),
            3 => self.function_type(&plain),
            _ => plain,
        };
        let text = if self.random.chance(30) { self.let_statement(&result) } else { self.function(result) };
        self.documented(text)
    }

    fn function(&mut self, result: Type) -> String {
        let kinds =
            self.several(0, 2, |it| if it.random.chance(10) { it.function_type(&Type::Int) } else { it.any_type(1) });
        let name = self.fresh(&["make", "pick", "work-out"]);
        let (parameters, written) = self.parameters(kinds);
        let body = self.scoped(|it| {
            parameters.iter().for_each(|parameter| it.bind_as(&parameter.name, &parameter.kind, false));
            it.expression(&result, Mode::Checked, 2)
        });
        let text = format!("fn {name}{written} -> {} ={}{body}", self.annotation(&result), self.gap());
        self.functions.push(Function { name, parameters, result, home: self.home });
        text
    }

    /// A field may read through `self` only those generated before it, which the written order hides.
    fn record_declaration(&mut self, is_root: bool) -> String {
        let mut fields = self.several(2, if is_root { 6 } else { 4 }, |it| it.field(is_root));
        if is_root && self.has_references {
            let kind = Type::Str.map_to(&Type::Record(0));
            let block = Some("host".into());
            fields.push(Field { name: "hosts".into(), kind, is_required: false, block });
        }
        let written = self.scoped(|it| fields.iter().map(|field| it.field_declaration(field)).collect());
        let written = self.random.shuffled(written);
        let name = if is_root { "Root" } else { RECORD_NAMES[self.records.len()] };
        self.root = is_root.then_some(self.records.len());
        self.records.push(Record { fields });
        let text = format!("struct {name} {}", self.braces(&written));
        self.documented(text)
    }

    fn field(&mut self, is_root: bool) -> Field {
        let kind = match (self.random.below(if is_root { 10 } else { 16 }), self.any_record()) {
            (0 | 1, Some(record)) => self.key_type().map_to(&Type::Record(record)),
            (2, Some(record)) => self.random.pick(&[Type::Record(record), Type::Record(record).optional()]),
            (3, _) => Type::Sum(self.sums.len() - 1),
            (4, _) if !self.functions.is_empty() => self.random.pick(&self.functions).result,
            _ => self.any_type(2),
        };
        let kind = if kind.is_storable() { kind } else { Type::Data };
        let has_block = match &kind {
            // References need a single target.
            Type::Map(key, value) if **key == Type::Str && **value == Type::Record(0) => !self.has_references,
            Type::Map(_, value) => matches!(**value, Type::Record(_)),
            Type::Sum(1..) => self.random.chance(30),
            _ => false,
        };
        let is_required = !matches!(kind, Type::Option(_)) && self.random.chance(12);
        Field { name: self.fresh(FIELD_STEMS), kind, is_required, block: has_block.then(|| self.fresh(&["entry"])) }
    }

    fn field_declaration(&mut self, field: &Field) -> String {
        let mut text = format!("{}: {}", field.name, self.annotation(&field.kind));
        if field.block.is_some() && matches!(field.kind, Type::Map(..)) && !field.is_required && self.random.chance(80)
        {
            text += " = {}";
        } else if !(field.is_required || matches!(field.kind, Type::Option(_)) && self.random.chance(50)) {
            // `stav` 0.2.0 merges a default that reads `self` with those inside it, and even with itself.
            let scope = self.scope.clone();
            self.scope.retain(|binding| !(binding.is_late && field.kind.has_inner_defaults()));
            text += &format!(" = {}", self.right_side(&field.kind, 1));
            self.scope = scope;
        }
        if let Some(block) = &field.block {
            text += &format!(" block {block}");
        }
        self.bind_as(&format!("self.{}", field.name), &field.kind, true);
        text
    }
}
