//! Checks a program and compiles it, in one walk over each tree.
//!
//! An expression that has been reported gets the type [`BROKEN`], which fits everything, so one mistake gives one error.

mod aliases;
mod blocks;
mod budget;
mod builtins;
mod calls;
mod coverage;
mod cycles;
mod data;
mod declare;
mod expressions;
mod indexing;
mod last_use;
mod late;
mod listings;
mod literals;
mod names;
mod notes;
mod offers;
mod operators;
mod patterns;
mod positions;
mod refinements;
mod scope;
mod signatures;
mod statements;
mod targets;
mod units;
mod written_types;

use std::borrow::Cow;

use ecow::EcoString;
use foldhash::{HashMap, HashSet};
use staunch_core::arena::{Arena, Id};
use staunch_core::editor::Index;
use staunch_core::{Diagnostic, Diagnostics, FileId, Reports, Span, suggest};

use self::aliases::Alias;
use self::budget::Budget;
use self::cycles::Uses;
use self::data::{Expected, PatternCaches};
use self::declare::Declarations;
use self::late::SelfContext;
use self::notes::{Notes, Subject};
use self::offers::Wanted;
use self::refinements::Test;
use self::scope::Scope;
use self::signatures::Signatures;
pub use self::written_types::BUILT_IN as BUILT_IN_TYPES;
use crate::code::Code;
use crate::failure::Failure;
use crate::host::Compiler;
use crate::load::{Attachments, FileLocation, Loaded};
use crate::pattern::{Patterns, Regex};
use crate::program::{Body, Compiled, Expr, Keys, Mention, Op, Program};
use crate::types::{BROKEN, Shape, Ty, Types};
use crate::value::Value;

/// A compiled expression and its type.
type Typed = (Expr, Ty);

struct Checker<'a> {
    loaded: &'a Loaded,
    attachments: Attachments<'a>,
    types: Types,
    code: Compiled,
    diagnostics: Reports,
    /// The top-level names of each file.
    declarations: Vec<Declarations<'a>>,
    /// The names that are in scope in every file.
    prelude: Declarations<'a>,
    signatures: Signatures,
    aliases: Arena<Alias>,
    /// Whether the declarations are still being read, so that no global has a type yet.
    is_declaring: bool,
    /// The predicates whose arguments are compiled once the globals have types, by their spans.
    undefined_tests: HashMap<Span, Test>,
    /// How many globals have a type so far. They are checked in the order of their ids.
    typed_globals: usize,
    scope: Scope<'a>,
    context: SelfContext,
    uses: Uses,
    /// Each `Ref<S>` in the source, with its struct.
    references: Vec<(Id<Shape>, Span)>,
    /// For each part file, its compiled body for the type of each block that includes it.
    part_files: HashMap<FileId, HashMap<Ty, Id<Body>>>,
    /// The bodies in `part_files` that are still to be compiled.
    unchecked_part_files: Vec<(FileId, Ty, Id<Body>)>,
    /// A cache of compiled attribute paths, by the type that they start in and their source text.
    paths: HashMap<(Ty, &'a str), Id<Keys>>,
    regexes: HashMap<EcoString, Result<Id<Regex>, String>>,
    patterns: Patterns,
    pattern_caches: PatternCaches,
    /// By the span of a call that may be one of `decode`, what its surroundings demand besides its type.
    demands: HashMap<Span, Expected>,
    /// The work that the exhaustiveness checks of `match` may still do.
    coverage_budget: usize,
    budget: Budget,
    /// What is recorded for an editor; None in an ordinary check.
    notes: Option<Box<Notes<'a>>>,
}

/// What an editor learns from a check.
#[derive(Default)]
pub struct Indexed {
    pub index: Index,
    /// For each name that sets a field, the span of its whole statement or entry.
    pub settings: HashMap<Span, Span>,
}

/// Checks a program, and fills `indexed` if it is given.
pub fn program(
    compiler: &Compiler<'_>,
    loaded: &Loaded,
    mut indexed: Option<&mut Indexed>,
) -> Result<Program, Failure> {
    let mut checker = Checker {
        loaded,
        attachments: Attachments::new(&compiler.roots, loaded),
        types: Types::new(&compiler.symbols),
        code: Compiled::default(),
        diagnostics: Reports::default(),
        declarations: vec![HashMap::default(); loaded.files.len()],
        prelude: HashMap::default(),
        signatures: Signatures::default(),
        aliases: Arena::default(),
        is_declaring: true,
        undefined_tests: HashMap::default(),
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
        pattern_caches: PatternCaches::default(),
        demands: HashMap::default(),
        coverage_budget: coverage::BUDGET,
        budget: Budget::new(&loaded.sources),
        notes: indexed.as_mut().map(|indexed| Notes::new(std::mem::take(&mut indexed.index)).into()),
    };

    // Compile the libraries and the entries, and then the part files that turned out to be included.
    checker.declare_symbols(&compiler.symbols);
    let root = checker.units(&compiler.root_struct);
    checker.declare_imports_of_part_files();
    checker.part_files();

    // Check the rules that need the whole program.
    checker.refuse_recursive_types_and_find_targets(root);
    checker.refuse_recursion();
    checker.list_host_modules();
    checker.mention_inputs();
    if let Some((indexed, notes)) = indexed.zip(checker.notes.take()) {
        *indexed = checker.index_notes(*notes);
    }

    let Checker { types, code, diagnostics, budget, attachments, .. } = checker;
    let mut diagnostics = diagnostics.into_vec();
    diagnostics.extend(budget.error());
    // A part file is checked once for each struct that includes it, so its errors may repeat.
    let mut seen = HashSet::default();
    diagnostics.retain(|diagnostic| seen.insert((diagnostic.span(), diagnostic.message.clone())));
    diagnostics.sort_by_key(|diagnostic| diagnostic.code);
    let sources = attachments.sources;
    let diagnostics = Diagnostics::from(diagnostics);
    match root {
        Some(root) if !diagnostics.has_errors() => Ok(Program { sources, warnings: diagnostics, types, code, root }),
        _ => Err(Failure { sources, diagnostics, steps: 0 }),
    }
}

impl<'a> Checker<'a> {
    #[inline]
    fn text(&self, span: Span) -> &'a str {
        &self.loaded.sources[span.file].text()[span.range()]
    }

    /// The name of the field that is spelled at `span`, perhaps in quotes.
    fn field_name(&self, span: Span) -> Cow<'a, str> {
        crate::syntax::field_name(self.text(span))
    }

    /// Gives each of the host's modules that is imported an entry among the inputs, even if it has none.
    fn list_host_modules(&mut self) {
        for file in &self.loaded.files {
            if let FileLocation::Host(module) = &file.location {
                self.code.inputs.entry(module.as_str().into()).or_default();
            }
        }
    }

    /// Makes a [`Mention`] for each type of label and each global of a host's module. An error about a label that the
    /// host gives then points at the value that it replaced.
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

    /// Reports an error, and returns a placeholder expression of type [`BROKEN`].
    fn refuse(&mut self, code: Code, span: Span, message: impl Into<String>) -> Typed {
        self.report(code, span, message);
        broken(span)
    }

    /// Reports a type mismatch as "`need`, found `found`", unless `found` is already broken. Returns a placeholder.
    fn needs(&mut self, span: Span, need: impl std::fmt::Display, found: Ty) -> Typed {
        if found != BROKEN {
            self.report(Code::Mismatch, span, format!("{need}, found {}", self.types.name(found)));
        }
        broken(span)
    }

    /// The error for an unknown `name`, with suggestions from `candidates`. `count` is about how many there are, and
    /// decides whether searching them is affordable.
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

    /// The position of the field `name`. Reports an error and returns None if there is no such field.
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

/// The placeholder for an expression whose error has been reported.
fn broken(span: Span) -> Typed {
    (Op::Constant(Value::None).at(span), BROKEN)
}
