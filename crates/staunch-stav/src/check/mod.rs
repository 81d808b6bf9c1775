//! Checks a program and compiles it, in one walk over each tree.
//!
//! An expression that has been reported gets the type [`BROKEN`], which fits everything, so one mistake gives one error.

mod blocks;
mod budget;
mod builtins;
mod calls;
mod coverage;
mod cycles;
mod declare;
mod expressions;
mod indexing;
mod last_use;
mod late;
mod literals;
mod names;
mod notes;
mod offers;
mod operators;
mod patterns;
mod refinements;
mod scope;
mod statements;
mod targets;
mod written_types;

use ecow::EcoString;
use foldhash::{HashMap, HashSet};
use staunch_core::arena::Id;
use staunch_core::editor::Index;
use staunch_core::{Diagnostic, Diagnostics, FileId, Reports, Span, suggest};

use self::budget::Budget;
use self::cycles::Uses;
use self::declare::{Declarations, Signature};
use self::late::SelfContext;
use self::notes::{Notes, Subject};
use self::offers::Wanted;
use self::scope::Scope;
use crate::code::Code;
use crate::failure::Failure;
use crate::host::Compiler;
use crate::load::{FileLocation, Loaded, Statements};
use crate::pattern::{Patterns, Regex};
use crate::program::{Body, Compiled, Expr, Function, Keys, Mention, Op, Program};
use crate::types::{BROKEN, Shape, Ty, Types};
use crate::value::Value;

type Typed = (Expr, Ty);

struct Checker<'a> {
    loaded: &'a Loaded,
    statements: Statements,
    types: Types,
    code: Compiled,
    diagnostics: Reports,
    /// The top-level names of each file.
    declarations: Vec<Declarations<'a>>,
    /// The names that are in scope in every file.
    prelude: Declarations<'a>,
    signatures: HashMap<Id<Function>, Signature>,
    /// The globals have their types in the order of their numbers. This many have one so far.
    typed_globals: usize,
    scope: Scope<'a>,
    context: SelfContext,
    uses: Uses,
    /// Each `Ref` that is written.
    references: Vec<(Id<Shape>, Span)>,
    part_files: HashMap<FileId, HashMap<Id<Shape>, Id<Body>>>,
    unchecked_part_files: Vec<(FileId, Id<Shape>, Id<Body>)>,
    /// The keys that each written path stands for in a type.
    paths: HashMap<(Ty, &'a str), Id<Keys>>,
    regexes: HashMap<EcoString, Result<Id<Regex>, String>>,
    patterns: Patterns,
    /// What the analysis of matches may still spend.
    coverage_budget: usize,
    budget: Budget,
    /// Only for an editor.
    notes: Option<Box<Notes<'a>>>,
}

/// What an editor learns from a check.
#[derive(Default)]
pub struct Indexed {
    pub index: Index,
    /// For each name that sets a field, all of its statement or entry.
    pub settings: HashMap<Span, Span>,
}

/// Checks a program, and fills `indexed` if it is given.
pub fn program(
    compiler: &Compiler<'_>,
    mut loaded: Loaded,
    mut indexed: Option<&mut Indexed>,
) -> Result<Program, Failure> {
    let mut checker = Checker {
        statements: std::mem::take(&mut loaded.statements),
        loaded: &loaded,
        types: Types::new(&compiler.symbols),
        code: Compiled::default(),
        diagnostics: Reports::default(),
        declarations: vec![HashMap::default(); loaded.files.len()],
        prelude: HashMap::default(),
        signatures: HashMap::default(),
        typed_globals: 0,
        scope: Scope::default(),
        context: SelfContext::default(),
        uses: Uses::default(),
        references: Vec::new(),
        part_files: HashMap::default(),
        unchecked_part_files: Vec::new(),
        paths: HashMap::default(),
        regexes: HashMap::default(),
        patterns: Patterns::default(),
        coverage_budget: coverage::BUDGET,
        budget: Budget::new(&loaded.sources),
        notes: indexed.as_mut().map(|indexed| Notes::new(std::mem::take(&mut indexed.index)).into()),
    };
    let definitions = checker.declare(&compiler.symbols);
    let root = checker.root(&compiler.root_struct);
    checker.top_levels(root);
    checker.define(definitions);
    checker.part_files();
    checker.refuse_recursive_types_and_find_targets(root);
    checker.refuse_recursion();
    checker.mention_inputs();
    if let Some((indexed, notes)) = indexed.zip(checker.notes.take()) {
        *indexed = checker.index_notes(*notes);
    }

    let Checker { types, code, diagnostics, budget, .. } = checker;
    let mut diagnostics = diagnostics.into_vec();
    diagnostics.extend(budget.error());
    // A part file is checked once for each struct.
    let mut seen = HashSet::default();
    diagnostics.retain(|diagnostic| seen.insert((diagnostic.span(), diagnostic.message.clone())));
    diagnostics.sort_by_key(|diagnostic| diagnostic.code);
    let sources = loaded.sources;
    let diagnostics = Diagnostics::from(diagnostics);
    match root {
        Some(root) if !diagnostics.has_errors() => Ok(Program { sources, warnings: diagnostics, types, code, root }),
        _ => Err(Failure { sources, diagnostics, steps: 0 }),
    }
}

impl<'a> Checker<'a> {
    fn text(&self, span: Span) -> &'a str {
        &self.loaded.sources[span.file].text()[span.range()]
    }

    /// A reference or a symbol that the host gives counts as written where the input's own value is.
    fn mention_inputs(&mut self) {
        let labels = Vec::from_iter(self.types.labels());
        let is_input = |span: &Span| matches!(self.loaded.files[span.file.index()].location, FileLocation::Host(_));
        let values = self.code.globals.values().map(|global| self.code.functions[global.function].body.span);
        for (span, &ty) in values.filter(is_input).flat_map(|span| labels.iter().map(move |ty| (span, ty))) {
            self.code.input_mentions.insert((ty, span), self.code.mentions.push(Mention { ty, span }));
        }
    }

    fn report(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.diagnostics.push(code.at(span, message));
    }

    /// Reports an expression, and gives what stands in for it.
    fn refuse(&mut self, code: Code, span: Span, message: impl Into<String>) -> Typed {
        self.report(code, span, message);
        broken(span)
    }

    /// Reports that something needs another type than `found`, unless that has been reported.
    fn needs(&mut self, span: Span, need: impl std::fmt::Display, found: Ty) -> Typed {
        if found != BROKEN {
            self.report(Code::Mismatch, span, format!("{need}, found {}", self.types.name(found)));
        }
        broken(span)
    }

    /// The error for a name that is none of the `count` candidates.
    fn unknown<'n>(
        &self,
        code: Code,
        name: &str,
        span: Span,
        message: String,
        count: usize,
        candidates: impl Iterator<Item = &'n str>,
    ) -> Diagnostic {
        let affordable = suggest::is_affordable(self.diagnostics.count(), name, count);
        let mut candidates = if affordable { Vec::from_iter(candidates) } else { Vec::new() };
        candidates.sort_unstable();
        candidates.dedup();
        let near = Vec::from_iter(suggest::near(name, candidates).into_iter().take(3)).join("` or `");
        Diagnostic { help: (!near.is_empty()).then(|| format!("did you mean `{near}`?")), ..code.at(span, message) }
    }

    /// The position of a field, or None once it is reported.
    fn field(&mut self, shape: Id<Shape>, name: &str, span: Span) -> Option<u32> {
        let Shape { name: owner, fields, .. } = &self.types.shapes[shape];
        let found = fields.find(name);
        if found.is_none() {
            let message = format!("`{owner}` has no field `{name}`");
            self.diagnostics.push(self.unknown(Code::Unknown, name, span, message, fields.len(), fields.names()));
        }
        self.note_use(span, |checker| Some(checker.field_subject(shape, found?)));
        self.offer(span, Wanted::Field(shape));
        found
    }
}

fn broken(span: Span) -> Typed {
    (Op::Constant(Value::None).at(span), BROKEN)
}
