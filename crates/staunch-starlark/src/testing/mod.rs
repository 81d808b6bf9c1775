//! Test files, in the format of starlark-go's `starlarktest`.
//!
//! ```
//! use std::rc::Rc;
//! use staunch_starlark::{Environment, FileLoader, MemoryLoader, Source, Thread, testing};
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
pub(crate) mod check;
mod expectations;
pub(crate) mod markup;
mod pattern;

use std::sync::Arc;

use staunch_core::limits::Bytes;
use staunch_core::{Diagnostic, FileId, Source, Span};

pub use assert::{assert_module, take_failed_assertions};

use crate::ast::{Expr, Stmt};
use crate::limits::MAX_REPORT;
use crate::{DiagnosticKind, Environment, Failure, FileOptions, Frame, Module, ParsedFile, Thread, libraries};
use expectations::{Expectations, Unexpected};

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
    let (mut report, mut size) = (Report::default(), 0);
    for range in markup::chunks(file.text()) {
        let source = Arc::new(markup::chunk_source(file, range));
        let mut chunk = Chunk { expected: Expectations::of(&source), source, report: &mut report, size: &mut size };
        chunk.run(&mut set_up);
        chunk.finish();
        if size > MAX_REPORT {
            let message = format_args!("the failures take more than {}, so no more is run", Bytes(MAX_REPORT as u64));
            report.failures.push(Failure::of_kind(DiagnosticKind::Test, message));
            break;
        }
    }
    report
}

struct Chunk<'a> {
    source: Arc<Source>,
    expected: Expectations,
    report: &'a mut Report,
    /// That of the report's failures.
    size: &'a mut usize,
}

impl Chunk<'_> {
    fn fail(&mut self, failure: Failure) {
        *self.size += failure.size();
        self.report.failures.push(failure);
    }

    fn mistake(&mut self, mistake: Diagnostic) {
        self.fail(Failure::of_mistakes(Arc::clone(&self.source), vec![mistake].into()));
    }

    fn run(&mut self, set_up: impl FnOnce(FileOptions) -> (Thread, Environment)) {
        let (source, module) = (Arc::clone(&self.source), Module::default());
        let parsed = ParsedFile::parse(FileId::ENTRY, &source);
        // Test files are written for parsers that stop at the first error.
        if let [first, ..] = parsed.syntax_errors() {
            return self.judge_mistakes(std::slice::from_ref(first));
        }
        let (mut thread, environment) = set_up(markup::options(&parsed, &source));
        let tests = test_functions(parsed, &source, &environment);
        let ran =
            thread.compile(Arc::clone(&source), &environment, &module).and_then(|program| thread.execute(program));
        if !self.judge(&mut thread, ran.err()) {
            return;
        }
        for (name, span) in tests {
            let Some(function) = module.get(&name).filter(|_| *self.size <= MAX_REPORT) else { continue };
            self.report.functions += 1;
            // An error that it returns has no place but the function itself.
            let definition = |_| Frame { function: name.clone(), source: Arc::clone(&source), span };
            let failure = thread.call(&function, &[]).err().map(|failure| failure.traced(1, definition));
            self.judge(&mut thread, failure);
        }
    }

    fn judge_mistakes(&mut self, mistakes: &[Diagnostic]) {
        self.expected.sift(&self.source, mistakes).into_iter().for_each(|mistake| self.mistake(mistake));
    }

    /// Reports what a run has left, and says whether its failure, if any, was expected.
    fn judge(&mut self, thread: &mut Thread, failure: Option<Failure>) -> bool {
        take_failed_assertions(thread).into_iter().for_each(|assertion| self.fail(assertion));
        let Some(mut failure) = failure else { return true };
        if let (Some((_, mistakes)), []) = (failure.mistakes(), failure.backtrace()) {
            self.judge_mistakes(mistakes);
            return false;
        }
        let innermost = failure.backtrace().iter().rfind(|frame| Arc::ptr_eq(&frame.source, &self.source));
        match self.expected.meet(&self.source, innermost.map(|frame| frame.span), &pattern::messages(&failure)) {
            Ok(()) => return true,
            Err(Unexpected::NoExpectation) => {}
            Err(Unexpected::OtherMessage(note)) => failure = failure.with_note(note),
            Err(Unexpected::WrongPattern(wrong)) => self.mistake(*wrong),
        }
        self.fail(failure);
        false
    }

    fn finish(&mut self) {
        self.report.chunks += 1;
        std::mem::take(&mut self.expected).unreached().for_each(|mistake| self.mistake(mistake));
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
