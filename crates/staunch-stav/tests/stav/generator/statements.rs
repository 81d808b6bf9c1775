//! Bodies: attributes, blocks, conditions, loops and parts.

use super::Generator;
use super::expressions::Mode;
use super::literals::LABELS;
use super::types::{ENUM, Field, Type};

/// The priority of an attribute.
#[derive(Clone, Copy, PartialEq)]
enum Priority {
    Default,
    Plain,
    Force,
}

impl Generator {
    pub fn root_statements(&mut self) -> Vec<String> {
        self.statements(self.records.len() - 1, 75, Priority::Plain, true)
    }

    /// A part mostly gives defaults. Its `self` ends at its own struct.
    pub fn part_statements(&mut self, record: usize) -> Vec<String> {
        let saved = self.scope.clone();
        self.scope.retain(|it| !it.is_late);
        self.part_depth += 1;
        let statements = self.with_late(false, |it| it.statements(record, 35, Priority::Default, false));
        self.part_depth -= 1;
        self.scope = saved;
        statements
    }

    pub fn part_body(&mut self, record: usize) -> String {
        let statements = self.part_statements(record);
        self.braces(&statements)
    }

    fn block_body(&mut self, record: usize, priority: Priority) -> String {
        let is_complete = self.random.chance(95);
        let statements = self.statements(record, 35, priority, is_complete);
        self.braces(&statements)
    }

    /// Sets about `percent` of a struct's fields, each of which may read those before it through `self`.
    fn statements(&mut self, record: usize, percent: usize, priority: Priority, is_complete: bool) -> Vec<String> {
        self.scoped(|it| {
            let mut statements = Vec::new();
            for field in it.records[record].fields.clone() {
                if it.random.chance(10) {
                    let kind = it.handy_type();
                    statements.push(it.with_late(it.home.is_none(), |it| it.let_statement(&kind)));
                }
                if field.name == "hosts" && is_complete {
                    statements.extend(LABELS.map(|label| format!("host {label} {}", it.block_body(0, priority))));
                } else if field.is_required && is_complete {
                    statements.push(it.contribution(&field, priority));
                } else if it.random.chance(percent) {
                    statements.push(it.statement(&field, priority));
                }
                if it.random.chance(percent / 4) {
                    let rival = it.random.pick(&[Priority::Default, Priority::Force, Priority::Force, Priority::Plain]);
                    statements.push(it.statement(&field, rival));
                }
                it.bind_as(&format!("self.{}", field.name), &field.kind, true);
                if it.part_depth < 2 && it.random.chance(if is_complete { 9 } else { 4 }) {
                    statements.extend(it.includes(record));
                }
            }
            statements
        })
    }

    /// Binds a name for the rest of the body.
    pub fn let_statement(&mut self, kind: &Type) -> String {
        let name = self.fresh(&["shared", "base-"]);
        let reads = self.late_reads;
        // A function that is late could not be called in most places.
        let binding = self.with_late(self.allows_late && kind.is_storable(), |it| it.binding(&name, kind, 2));
        self.bind_as(&name, kind, self.late_reads > reads && kind.is_storable());
        format!("let {binding}")
    }

    /// An `include`, now and then twice over.
    fn includes(&mut self, record: usize) -> Vec<String> {
        let kind = Type::Part(record);
        let mut statements = Vec::new();
        let part = if self.home.is_none() && self.schema.is_some() && self.random.chance(45) {
            format!("\"./{}{}\"", if self.in_part_file { "" } else { "parts/" }, self.part_file(record))
        } else if let Some(call) = self.call(&kind, 1) {
            call.1
        } else if !self.is_root(record) && self.random.chance(50) {
            statements.push(self.let_statement(&kind));
            self.scope[self.scope.len() - 1].name.clone()
        } else {
            // In parentheses, a `part` would not learn its struct from the `include`.
            self.expression_code(&kind, Mode::Checked, 0).1
        };
        // A copy of a part written in place would repeat its comments.
        let count = if part.contains("note") { 1 } else { self.random.pick(&[1, 1, 2]) };
        statements.extend(vec![format!("include {part}"); count]);
        statements
    }

    /// A contribution to `field`, perhaps under a condition or in a loop.
    fn statement(&mut self, field: &Field, priority: Priority) -> String {
        let body = |it: &mut Self| {
            let statement = it.contribution(field, priority);
            it.braces(&[statement])
        };
        match (self.random.below(10), &field.kind) {
            (0, _) => {
                let branches = self.several(1, 2, |it| format!("if {} {}", it.head(&Type::Bool, 1), body(it)));
                let otherwise = self.several(0, 1, body);
                [branches, otherwise].concat().join(self.random.pick(&[" else ", " else ", "\nelse "]))
            }
            (1..4, Type::List(element) | Type::Set(element)) => {
                self.scoped(|it| format!("{} {}", it.loop_head(element, 1).0, body(it)))
            }
            (1..4, Type::Map(key, value)) if **key == Type::Str => match (&field.block, &**value) {
                (Some(block), Type::Record(record)) => self.scoped(|it| {
                    let element = it.random.pick(&[Type::Int, Type::Str, ENUM]);
                    let (head, variable) = it.loop_head(&element, 1);
                    let inner = format!("{block} \"n-#{{{variable}}}\" {}", it.block_body(*record, priority));
                    format!("{head} {}", it.braces(&[inner]))
                }),
                _ => self.contribution(field, priority),
            },
            _ => self.contribution(field, priority),
        }
    }

    /// A block if the field can have one and chance will, or else an attribute.
    fn contribution(&mut self, field: &Field, priority: Priority) -> String {
        let name = field.block.as_ref().unwrap_or(&field.name);
        match field.kind.content() {
            _ if self.random.chance(35) => self.attribute(&field.name, &field.kind, priority),
            Type::Record(record) => format!("{name} {}", self.block_body(*record, priority)),
            Type::Map(key, value) => match (&field.block, &**value) {
                (Some(_), Type::Record(record)) => {
                    format!("{name} {} {}", self.keys(key, 1)[0], self.block_body(*record, priority))
                }
                _ => format!("{name} {}", self.map_body(key, value, priority)),
            },
            Type::Sum(index @ 1..) => {
                // Leaning to the first variant lets blocks meet and merge.
                let variants = &self.sums[*index].variants;
                let variant = if self.random.chance(60) { variants[0].clone() } else { self.random.pick(variants) };
                let mut statements = Vec::new();
                for field in &variant.payload {
                    if self.random.chance(if field.is_required { 95 } else { 50 }) {
                        statements.push(self.attribute(&field.name, &field.kind, priority));
                    }
                }
                format!("{name} {} {}", variant.name, self.braces(&statements))
            }
            _ => self.attribute(&field.name, &field.kind, priority),
        }
    }

    fn map_body(&mut self, key: &Type, value: &Type, priority: Priority) -> String {
        let mut entries = Vec::new();
        for name in self.keys(key, 0) {
            let entry = self.attribute(name, value, priority);
            let condition = self.random.chance(15).then(|| self.head(&Type::Bool, 1));
            entries.push(condition.map_or(entry.clone(), |condition| format!("if {condition} {{ {entry} }}")));
        }
        self.braces(&entries)
    }

    /// Sets `path`, or something below it.
    fn attribute(&mut self, path: &str, kind: &Type, priority: Priority) -> String {
        let step = match kind.content() {
            _ if self.random.chance(55) => None,
            Type::Map(key, value) => Some((self.keys(key, 1)[0].to_owned(), (**value).clone())),
            Type::Record(record) => {
                let fields = &self.records[*record].fields;
                let field = fields.iter().find(|it| it.is_required).cloned().unwrap_or(self.random.pick(fields));
                Some((field.name, field.kind))
            }
            _ => None,
        };
        if let Some((key, kind)) = step {
            return self.attribute(&format!("{path}.{key}"), &kind, priority);
        }
        let depth = self.random.pick(&[1, 2, 2, 3]) - usize::from(self.part_depth > 0);
        let gap = self.gap();
        let value = self.right_side(kind, depth);
        let any = self.random.pick(&[Priority::Default, Priority::Plain, Priority::Force]);
        match if self.random.chance(20) { any } else { priority } {
            Priority::Default => format!("{path} ={gap}default({value})"),
            Priority::Plain => format!("{path} ={gap}{value}"),
            Priority::Force => format!("{path} ={gap}force({value})"),
        }
    }

    /// The value of an attribute or a declared default, which may be late, and partial if it is a literal.
    pub fn right_side(&mut self, kind: &Type, depth: usize) -> String {
        match kind {
            Type::Record(_) if self.random.chance(4) => "{}".into(),
            Type::Record(record) if self.random.chance(50) => {
                self.record(*record, |it, kind| it.right_side(kind, depth.saturating_sub(1)))
            }
            _ => self.with_late(true, |it| it.expression(kind, Mode::Checked, depth)),
        }
    }
}
