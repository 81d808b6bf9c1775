//! Bodies: the statements of entries, part files, parts and blocks.

use staunch_core::arena::Id;
use staunch_core::editor::Kind;
use staunch_core::limits::deeper;
use staunch_core::{FileId, Span};

use super::late::{Reader, SelfContext};
use super::scope::Scope;
use super::{Checker, Subject, Wanted};
use crate::code::Code;
use crate::load::FileLocation;
use crate::program::{Body, Capture, Global, Keys, Op, Priority, Statement, Variable};
use crate::syntax::tree::{self, ExprKind, Key, StatementKind};
use crate::types::{BOOL, BROKEN, Shape, Ty, Type};
use crate::value::Value;

/// Checking a part file against a further struct costs one unit of the budget for this many bytes.
const BYTES_IN_A_UNIT: usize = 2;

/// What the statements of a body contribute to.
struct Target {
    /// A struct, a payload or a map.
    ty: Ty,
    /// The part files that the body has included so far, to warn of a repeat.
    included: Option<foldhash::HashSet<FileId>>,
}

impl Target {
    fn new(ty: Ty) -> Self {
        Self { ty, included: None }
    }
}

impl<'a> Checker<'a> {
    /// Compiles an `include` into the root struct for each of the host's implicit parts.
    pub(super) fn implicit_parts(&mut self, root: Option<Id<Shape>>) {
        for &part in &self.loaded.implicit_parts {
            let include = root.map(|root| self.include_file(part, self.types.shapes[root].ty, Span::new(part, 0..0)));
            self.code.main.push(self.code.bodies.push(Body {
                file: part,
                slots: 0,
                statements: include.into_iter().collect(),
            }));
        }
    }

    pub(super) fn entry(&mut self, file: FileId, root: Option<Id<Shape>>) {
        let body = self.file_body(file, root.map_or(BROKEN, |root| self.types.shapes[root].ty), true);
        let body = self.code.bodies.push(body);
        self.code.main.push(body);
        if let Some(&part_file) = self.loaded.included_entries.get(&file) {
            self.code.included_entries.insert(body, part_file);
        }
    }

    /// Compiles an `include` of a part file into a block of type `ty`. The file itself is queued, and checked later by
    /// [`part_files`](Self::part_files).
    fn include_file(&mut self, file: FileId, ty: Ty, span: Span) -> Statement {
        let bodies = self.part_files.entry(file).or_default();
        let units = if bodies.is_empty() { 0 } else { self.loaded.sources[file].text().len() / BYTES_IN_A_UNIT };
        let body = *bodies.entry(ty).or_insert_with(|| {
            let body = self.code.bodies.push(Body { file, slots: 0, statements: Box::new([]) });
            if self.budget.affords(units, span, "include a large part file into fewer structs") {
                self.unchecked_part_files.push((file, ty, body));
            }
            body
        });
        Statement::IncludeFile(body, span)
    }

    /// Checks each part file against each struct that it is included into.
    pub(super) fn part_files(&mut self) {
        while let Some((file, ty, body)) = self.unchecked_part_files.pop()
            && !self.budget.is_overrun()
        {
            self.context = SelfContext::of_body(Span::new(file, 0..0));
            self.code.bodies[body] = self.file_body(file, ty, false);
        }
    }

    fn file_body(&mut self, file: FileId, ty: Ty, is_entry: bool) -> Body {
        self.scope = Scope::fresh();
        if let Some(data) = &self.loaded.files[file.index()].data {
            return Body { file, slots: 0, statements: self.data_statements(data, ty) };
        }
        let statements = self.in_target(ty, |checker| checker.top_level_statements(file, ty, is_entry));
        Body { file, slots: std::mem::take(&mut self.scope).frame().slots, statements }
    }

    /// Compiles the top level of a file.
    fn top_level_statements(&mut self, file: FileId, ty: Ty, is_entry: bool) -> Box<[Statement]> {
        let mut compiled = Vec::new();
        let mut target = Target::new(ty);
        self.loaded.each_statement(file, |statement| {
            self.note_top_level(statement);
            compiled.extend(match &statement.kind {
                StatementKind::Let(binding) if is_entry => {
                    Some(Statement::Global(self.global(binding, self.context.of_global())))
                }
                _ => self.statement(statement, &mut target),
            });
        });
        compiled.into()
    }

    /// Compiles the next global, and records its type.
    pub(super) fn global(&mut self, binding: &tree::Binding, context: SelfContext) -> Id<Global> {
        let id = Id::new(self.typed_globals);
        let function = self.code.globals[id].function;
        let ty = self.top_function(function, context, |checker| checker.bound_value(binding));
        self.note_binding(binding.name, Kind::Constant, ty);
        let compiled = &self.code.functions[function];
        let refinement = if let Op::Refined(refinement, _) = compiled.body.op { Some(refinement) } else { None };
        let is_late = compiled.captures.iter().any(|capture| !matches!(capture, Capture::Variable(_)));
        self.code.globals[id] =
            Global { ty, refinement: refinement.filter(|_| binding.ty.is_some()), is_late, ..self.code.globals[id] };
        if is_late {
            self.context.has_late_bindings = true;
            self.note_reads(Reader::Binding(Variable::Global(id)), function, 0, binding.value.span);
        }
        self.typed_globals += 1;
        id
    }

    /// Runs `inner` in a body that contributes to `ty`. If that is a struct, `self` can read its fields; it cannot read
    /// those of a payload or a map.
    fn in_target<T>(&mut self, ty: Ty, inner: impl FnOnce(&mut Self) -> T) -> T {
        match self.types[ty] {
            Type::Struct(shape) if self.types.shapes[shape].sum.is_none() => self.in_struct(shape, inner),
            _ => inner(self),
        }
    }

    /// The statements of a part or a block.
    pub(super) fn body(&mut self, statements: &[tree::Statement], ty: Ty) -> Box<[Statement]> {
        self.in_target(ty, |checker| checker.statements(statements, &mut Target::new(ty)))
    }

    fn statements(&mut self, statements: &[tree::Statement], target: &mut Target) -> Box<[Statement]> {
        self.scoped(|checker| {
            let mut compiled = Vec::with_capacity(statements.len());
            deeper(|| compiled.extend(statements.iter().filter_map(|statement| checker.statement(statement, target))));
            compiled.into()
        })
    }

    /// Compiles a statement. Returns None if an error leaves nothing to compile.
    fn statement(&mut self, statement: &tree::Statement, target: &mut Target) -> Option<Statement> {
        self.note_statement(statement, target.ty);
        if target.ty == BROKEN {
            // The target's type is unknown because of an earlier error, so any error here would only follow from that
            // one.
            self.only_for_notes(|checker| _ = checker.known_statement(statement, target));
            return None;
        }
        self.known_statement(statement, target)
    }

    fn known_statement(&mut self, statement: &tree::Statement, target: &mut Target) -> Option<Statement> {
        let span = statement.span;
        match &statement.kind {
            StatementKind::Attribute(keys, value) => Some(self.attribute(keys, value, target.ty)),
            StatementKind::Block(kind, label, body) => {
                let block = self.block(*kind, label.as_deref(), body, span, target.ty);
                if block.is_none() {
                    self.only_for_notes(|checker| _ = checker.body(&body.kind, BROKEN));
                }
                block
            }
            StatementKind::Let(binding) => {
                let ((value, ty), is_late) =
                    self.compile_maybe_late(binding.value.span, 0, |checker| checker.bound_value(binding));
                let slot = self.bind_local(binding.name, ty, is_late.then(|| self.context.lateness()));
                if let (true, Op::Closure(closure)) = (is_late, &value.op) {
                    self.context.has_late_bindings = true;
                    self.note_reads(Reader::Binding(Variable::Local(slot)), *closure, 0, value.span);
                }
                Some(Statement::Let(slot, value))
            }
            StatementKind::Include(value) => self.include(value, span, target),
            StatementKind::If(branches, otherwise) => {
                let branches = branches.iter().map(|(test, body)| {
                    let test = self.banning(Some("the head of an `if` statement"), |checker| checker.check(test, BOOL));
                    (test, self.statements(&body.kind, target))
                });
                let branches = branches.collect();
                let otherwise = otherwise.as_ref().map_or(&[][..], |body| &body.kind);
                Some(Statement::If(branches, self.statements(otherwise, target)))
            }
            StatementKind::For(head, body) => self.scoped(|checker| {
                let head =
                    checker.banning(Some("the head of a `for` statement"), |checker| checker.loop_head(head, span));
                Some(Statement::For(head, checker.statements(&body.kind, target)))
            }),
        }
    }

    fn attribute(&mut self, keys: &[Key], value: &tree::Expr, outer: Ty) -> Statement {
        let mut ty = outer;
        let written = self.text(keys[0].span.to(keys[keys.len() - 1].span));
        let path: Keys = keys.iter().map(|key| self.step(key, &mut ty)).collect();
        let (mut priority, value) = self.marker(value);
        if self.loaded.files[value.span.file.index()].location == FileLocation::Setting {
            priority = Priority::Set;
        }
        self.demand_of_attribute(value, outer, &path);
        let below = path.len() as u32;
        let ((value, _), is_late) = match &self.loaded.files[value.span.file.index()].json_value {
            Some(json) => ((self.data_contribution(json, outer, &path, ty), ty), false),
            None => self.compile_maybe_late(value.span, below, |checker| (checker.contribution(value, ty), ty)),
        };
        if let (true, Op::Closure(closure), &Value::Int(field)) = (is_late, &value.op, &path[0]) {
            self.note_reads(Reader::Field(field as u32), *closure, below, value.span);
        }
        let path = *self.paths.entry((outer, written)).or_insert_with(|| self.code.paths.push(path));
        Statement::Attribute { path, value, priority, is_late }
    }

    /// Follows one key of an attribute's path. Sets `ty` to the type that the key leads to, and returns the key in the
    /// merge tree's form.
    fn step(&mut self, key: &Key, ty: &mut Ty) -> Value {
        let name = self.key_text(key).unwrap_or_default();
        let outer = std::mem::replace(ty, BROKEN);
        match self.types[self.types.content(outer)] {
            Type::Struct(shape) => self.field(shape, name, key.span).map_or(Value::None, |field| {
                *ty = self.types.shapes[shape].fields[field as usize].ty;
                Value::Int(field.into())
            }),
            Type::Map(keys, value) => {
                *ty = value;
                self.note_key(key, keys, value, false);
                self.key(key, keys, Code::Unknown).constant().cloned().unwrap_or_default()
            }
            Type::Broken => Value::None,
            _ => {
                let message = format!("{} is set whole, and has no attribute `{name}`", self.types.name(outer));
                self.report(Code::PathThroughLeaf, key.span, message);
                Value::None
            }
        }
    }

    /// Splits `default(x)` or `force(x)` into a priority and `x`. Any other value has the plain priority.
    fn marker<'t>(&mut self, value: &'t tree::Expr) -> (Priority, &'t tree::Expr) {
        let ExprKind::Call(call) = &value.kind else { return (Priority::Plain, value) };
        let priority = match self.text(call.callee.span) {
            "default" if !self.is_bound(call.callee.span) => Priority::Default,
            "force" if !self.is_bound(call.callee.span) => Priority::Force,
            _ => return (Priority::Plain, value),
        };
        self.note_use(call.callee.span, |checker| Some(Subject::Builtin(checker.text(call.callee.span))));
        self.offer(call.callee.span, Wanted::Value(None));
        self.note_call(call, value.span);
        if !matches!(call.arguments[..], [(None, _)]) {
            self.report(Code::WrongArguments, value.span, "a marker takes one argument, by position");
        }
        (priority, call.arguments.first().map_or(&call.callee, |argument| &argument.1))
    }

    fn include(&mut self, value: &tree::Expr, span: Span, target: &mut Target) -> Option<Statement> {
        let shape = match self.types[target.ty] {
            Type::Struct(shape) if self.types.shapes[shape].sum.is_none() => Some(shape),
            _ => None,
        };
        // Data can go into any block, since it has no `self` and no blocks of its own.
        let file = self.loaded.links.get(&value.span).copied();
        if let Some(file) = file.filter(|file| shape.is_some() || self.loaded.files[file.index()].data.is_some()) {
            if !target.included.get_or_insert_default().insert(file) {
                let message = format!("this body includes `{}` already", self.loaded.sources[file].name());
                self.report(Code::IncludedTwice, span, message);
            }
            return Some(self.include_file(file, target.ty, span));
        }
        let Some(shape) = shape else {
            self.report(Code::WrongPart, span, "a part can only be included into a struct");
            self.only_for_notes(|checker| _ = checker.check(value, BROKEN));
            return None;
        };
        let expected = self.types.intern(Type::Part(shape));
        let (part, ty) = self.banning(Some("an `include`"), |checker| checker.expr(value, Some(expected)));
        if matches!(self.types[ty], Type::Part(other) if other != shape) {
            let message = format!("expected {}, found {}", self.types.name(expected), self.types.name(ty));
            self.report(Code::WrongPart, value.span, message);
            return None;
        }
        Some(Statement::Include(self.fit(part, ty, expected, value.span)))
    }
}
