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
