//! Tests that are Starlark programs. A new case needs no Rust.

use std::rc::Rc;

use staunch_core::Source;
use staunch_core::loader::MemoryLoader;
use staunch_starlark::testing::{self, Report};
use staunch_starlark::{Environment, FileLoader, Thread};

use crate::assert_frees_all;

fn run(file: &Source, always_collects: bool) -> Report {
    testing::run(file, |options| {
        let (mut thread, environment) = (Thread::default(), Environment::with_libraries(options));
        let mut loader = FileLoader::new(MemoryLoader::default(), environment.clone());
        testing::modules().into_iter().for_each(|(name, module)| loader.provide(name, module));
        thread.set_loader(Rc::new(loader));
        thread.set_always_collects(always_collects);
        (thread, environment)
    })
}

#[test]
#[expect(clippy::disallowed_methods, reason = "the programs are files")]
fn every_program_passes_and_leaves_nothing_behind() {
    insta::glob!("programs/*.star", |path| {
        let file = Source::new(path.display().to_string(), std::fs::read_to_string(path).unwrap());
        for always_collects in [false, true] {
            assert_frees_all(|| {
                let report = run(&file, always_collects);
                assert!(
                    report.failures.is_empty(),
                    "{}",
                    String::from_iter(report.failures.iter().map(|it| it.render()))
                );
                assert_eq!(report.functions, file.text().matches("\ndef test_").count());
            });
        }
    });
}

#[test]
fn a_test_file_reports_what_does_not_hold() {
    let text = r#"load("assert.star", "assert")
assert.eq(0.1 + 0.2, 0.3)
assert.eq(1.0, 1.0000000000000004)
def test_error()!:
    return error_tags("E").E
### A heading is no expectation
---
x = 1 ### "never"
---
y = nowhere ### `(`
---
fail("{a}") ### "{a}$"
---
set()
"#;
    let report = run(&Source::new("t.star", text.replace('\n', "\r\n")), false);
    let found = report.failures.iter().map(|failure| {
        let (sources, diagnostics) = failure.diagnostics();
        let span = diagnostics[0].span().unwrap();
        (sources[span.file].position(span.start as usize).line, diagnostics[0].code.unwrap())
    });
    let expected = [(3, "S0501"), (4, "S0303"), (8, "S0501"), (10, "S0501"), (10, "S0101"), (14, "S0104")];
    assert_eq!((report.chunks, Vec::from_iter(found)), (5, expected.into()));
}

/// The messages of the failures of a test file, and then those of its warnings.
fn messages(text: &str) -> Vec<String> {
    let report = run(&Source::new("t.star", text), false);
    let failures = report.failures.iter().map(|failure| failure.message().to_owned());
    failures.chain(report.warnings.iter().map(|warning| warning.message.clone())).collect()
}

#[test]
fn every_test_function_that_needs_no_arguments_is_called() {
    for text in [
        "def test_a(n = 1, *rest, m = 2, **named): fail('ran')",
        "def test_a(): fail('ran')\nTESTS = [test_a]",
        "def test_a(): fail('ran')\ndef main(): test_a()",
        "def test_a(): fail('ran')\nFalse and test_a()",
        "def test_a(): fail('ran')\ntest_b = test_a",
        "test_a = lambda: fail('ran')\ntest_data = [1]",
        "def make(ok): return lambda: ok or fail('ran')\ntest_a = make(True)\ntest_b = make(False)\ntest_a()",
        "# option:toplevelcontrol\nif True:\n  def test_a(): fail('ran')",
        "def test_a(): return error_tags('ran').ran",
    ] {
        let found = messages(text);
        assert!(matches!(&found[..], [only] if only.contains("ran")), "{text}: {found:?}");
    }
}

#[test]
fn a_test_function_that_has_been_called_is_not_called_again() {
    let text =
        "def test_a(n = 0): 1 // n\n[f(1) for f in [test_a]]\ndef test_b(n = 0): 1 // n\nsorted([1], key = test_b)";
    let report = run(&Source::new("t.star", text), false);
    assert_eq!((report.functions, report.failures.len()), (0, 0));
}

#[test]
fn a_test_function_that_cannot_be_called_gets_a_warning() {
    let text = "def test_a(x): pass\ndef test_b(*, x): pass\ndef test_c(x): pass\ndef test_d(): test_c(1)";
    let unused = ["a", "b"].map(|name| format!("test_{name} was not run: it needs arguments, and nothing called it"));
    assert_eq!(messages(text), unused);
    assert!(messages("1 // 0 ### `zero`\ndef test_a(): pass")[0].starts_with("test_a was not run: the chunk fails"));
}

#[test]
fn markup_in_a_string_is_text() {
    let text = "DOC = '''\n### \"Title\"\n---\n''' # '''\n---\nx = ''' ### `.`\n---\ny = '''\n'''";
    let report = run(&Source::new("t.star", text), false);
    assert_eq!((report.chunks, report.failures.len()), (3, 0));
}

#[test]
fn a_test_file_is_known_by_its_name_or_its_text() {
    let is_test = |name: &str, text: &str| testing::is_test_file(&Source::new(name, text));
    assert!(is_test("d/a_test.star", "") && is_test("d/test_a.bzl", "") && !is_test("test_d/latest.star", ""));
    for text in ["def test_a(:", "load(\n  'assert.star', 'assert')", "a = 1\n---\na = 2", "test_a = lambda: 1"] {
        assert!(is_test("a.star", text), "{text}");
    }
    for text in
        ["def f():\n  def test_a(): pass", "# load('assert.star')", "a = '''\n---\ndef test_a():\n'''", "test_n = 1"]
    {
        assert!(!is_test("a.star", text), "{text}");
    }
}
