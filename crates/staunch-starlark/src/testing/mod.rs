//! Test files, in the format of starlark-go's `starlarktest`.
//!
//! ```
//! use std::rc::Rc;
//! use staunch_core::{Source, loader::MemoryLoader};
//! use staunch_starlark::{Environment, FileLoader, Thread, testing};
//!
//! let file = Source::new("t.star", "load('assert.star', 'assert')\nassert.eq(1, 2)\n---\n1 // 0 ### `zero`");
//! let report = testing::run(&file, |options| {
//!     let (mut thread, environment) = (Thread::default(), Environment::with_libraries(options));
//!     let mut loader = FileLoader::new(MemoryLoader::default(), environment.clone());
//!     testing::modules().into_iter().for_each(|(name, module)| loader.provide(name, module));
//!     thread.set_loader(Rc::new(loader));
//!     (thread, environment)
//! });
//! assert_eq!((report.chunks, report.failures.len()), (2, 1));
//! ```

mod assert;
pub(crate) mod markup;

use std::collections::BTreeMap;
use std::sync::Arc;

use regex::Regex;
use staunch_core::{Diagnostic, FileId, Source, Span};

pub use assert::{assert_module, take_failed_assertions};

use crate::ast::{Expr, Stmt};
use crate::{DiagnosticKind, Environment, Failure, FileOptions, Frame, Module, ParsedFile, Thread, libraries};

/// What came of a test file.
#[derive(Debug, Default)]
pub struct Report {
    /// The chunks that it has.
    pub chunks: usize,
    /// The `test_*` functions that were called for them.
    pub functions: usize,
    /// Each assertion or expectation that did not hold, and each failure that was not expected.
    pub failures: Vec<Failure>,
}

/// What a test file expects to be able to load: `assert.star`, `json.star`, `math.star` and `time.star`.
pub fn modules() -> [(&'static str, Module); 4] {
    [
        ("assert.star", assert_module()),
        ("json.star", Module::of([("json", libraries::json())])),
        ("math.star", Module::of([("math", libraries::math())])),
        ("time.star", Module::of([("time", libraries::time())])),
    ]
}

/// Runs each chunk of `file` on what `set_up` gives for its options.
pub fn run(file: &Source, mut set_up: impl FnMut(FileOptions) -> (Thread, Environment)) -> Report {
    let mut report = Report::default();
    for range in markup::chunks(file.text()) {
        let first_line = file.position(range.start).line;
        let source = Arc::new(
            Source::new(file.name(), markup::without_line_end(&file.text()[range])).starting_at_line(first_line),
        );
        let mut chunk = Chunk { source, expected: BTreeMap::new(), report: &mut report };
        chunk.read_expectations();
        chunk.run(&mut set_up);
        chunk.finish();
    }
    report
}

struct Chunk<'a> {
    source: Arc<Source>,
    /// By line.
    expected: BTreeMap<usize, Expectation>,
    report: &'a mut Report,
}

struct Expectation {
    pattern: Regex,
    span: Span,
    /// Whether something has failed on its line.
    is_reached: bool,
}

impl Chunk<'_> {
    fn mistake(&mut self, mistake: Diagnostic) {
        self.report.failures.push(Failure::of_mistakes(Arc::clone(&self.source), vec![mistake].into()));
    }

    fn read_expectations(&mut self) {
        let (source, mut end) = (Arc::clone(&self.source), 0);
        for line in source.text().split_inclusive('\n') {
            let start = end;
            end += line.len();
            let Some((offset, pattern)) = markup::expectation(line) else { continue };
            let span = Span::new(FileId::ENTRY, start + offset..start + line.trim_end().len());
            match assert::pattern(&pattern) {
                Ok(pattern) => {
                    _ = self
                        .expected
                        .insert(source.position(start).line, Expectation { pattern, span, is_reached: false })
                }
                Err(failure) => self.mistake(DiagnosticKind::Test.at(span, failure.message())),
            }
        }
    }

    fn run(&mut self, set_up: impl FnOnce(FileOptions) -> (Thread, Environment)) {
        let (source, module) = (Arc::clone(&self.source), Module::default());
        let parsed = ParsedFile::parse(FileId::ENTRY, &source);
        // Test files are written for parsers that stop at the first error.
        if let [first, ..] = parsed.syntax_errors() {
            return self.judge_mistakes(std::slice::from_ref(first));
        }
        let (mut thread, environment) = set_up(options(&parsed, &source));
        let ran =
            thread.compile(Arc::clone(&source), &environment, &module).and_then(|program| thread.execute(program));
        if !self.judge(&mut thread, ran.err()) {
            return;
        }
        for (name, span) in test_functions(parsed, &source, &environment) {
            let Some(function) = module.get(&name) else { continue };
            self.report.functions += 1;
            // An error that it returns has no place but the function itself.
            let definition = |_| Frame { function: name.clone(), source: Arc::clone(&source), span };
            let failure = thread.call(&function, &[]).err().map(|failure| failure.traced(1, definition));
            self.judge(&mut thread, failure);
        }
    }

    /// Whether `message` is expected at `span`; otherwise, what is expected there.
    fn expects(&mut self, span: Option<Span>, message: &str) -> Result<(), Option<String>> {
        let line = self.source.position(span.ok_or(None)?.start as usize).line;
        let Expectation { pattern, is_reached, .. } = self.expected.get_mut(&line).ok_or(None)?;
        *is_reached = true;
        if pattern.is_match(message) {
            Ok(())
        } else {
            Err(Some(format!("this does not match the expected `{pattern}`")))
        }
    }

    fn judge_mistakes(&mut self, mistakes: &[Diagnostic]) {
        for mistake in mistakes {
            if let Err(note) = self.expects(mistake.span(), &mistake.message) {
                self.mistake(note.into_iter().fold(mistake.clone(), Diagnostic::with_note));
            }
        }
    }

    /// Reports what a run has left, and says whether its failure, if any, was expected.
    fn judge(&mut self, thread: &mut Thread, failure: Option<Failure>) -> bool {
        self.report.failures.extend(take_failed_assertions(thread));
        let Some(failure) = failure else { return true };
        if let (Some((_, mistakes)), []) = (failure.mistakes(), failure.backtrace()) {
            self.judge_mistakes(mistakes);
            return false;
        }
        let innermost = failure.backtrace().iter().rfind(|frame| Arc::ptr_eq(&frame.source, &self.source));
        let Err(note) = self.expects(innermost.map(|frame| frame.span), &assert::messages(&failure)) else {
            return true;
        };
        self.report.failures.push(note.into_iter().fold(failure, Failure::with_note));
        false
    }

    fn finish(mut self) {
        self.report.chunks += 1;
        for Expectation { pattern, span, .. } in
            std::mem::take(&mut self.expected).into_values().filter(|it| !it.is_reached)
        {
            self.mistake(DiagnosticKind::Test.at(span, format!("nothing failed here, where `{pattern}` is expected")));
        }
    }
}

fn options(parsed: &ParsedFile, source: &Source) -> FileOptions {
    let words = || {
        parsed.tree().comments.iter().flat_map(|comment| source.text()[comment.range()].split([' ', '\t', '#', ',']))
    };
    let has = |name: &str| words().any(|word| word.strip_prefix("option:") == Some(name));
    FileOptions {
        set: has("set"),
        while_loops: has("while"),
        recursion: has("recursion"),
        top_level_control: has("toplevelcontrol"),
        global_reassign: has("globalreassign"),
        load_binds_globally: has("loadbindsglobally"),
    }
}

/// The top-level `test_*` functions that have no parameters, and that the chunk does not use itself.
fn test_functions(parsed: ParsedFile, source: &Source, environment: &Environment) -> Vec<(String, Span)> {
    let Ok(file) = parsed.resolve(source, environment.options, &environment.predeclared()) else { return Vec::new() };
    let (tree, mut is_used) = (file.tree(), file.variables().parallel(false));
    for expr in tree.exprs.values() {
        if let Expr::Name(name) = expr.kind {
            file.variable(name).into_iter().for_each(|variable| is_used[variable] = true);
        }
    }
    let tests = tree.statements.iter().filter_map(|&statement| match tree.stmts[statement].kind {
        Stmt::Def(name, function) if tree.functions[function].parameters.is_empty() => Some(name),
        _ => None,
    });
    let is_due =
        |&name: &_| file.variable(name).is_some_and(|variable| !std::mem::replace(&mut is_used[variable], true));
    tests
        .filter(is_due)
        .filter(|&name| tree.text(name).starts_with("test_"))
        .map(|name| (tree.text(name).into(), tree.names[name].span))
        .collect()
}
