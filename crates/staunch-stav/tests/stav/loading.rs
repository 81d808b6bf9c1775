//! Libraries and part files are skimmed for their paths, and parsed only when they are checked. That must not show.

use std::cell::RefCell;

use staunch_core::loader::{LoadError, Loader};
use staunch_core::{FileId, Source};
use staunch_stav::{Compiler, Failure, Limits, MemoryLoader, Program, syntax};

use crate::{loader, outcome};

const MAIN: &str = "import \"./lib.stav\" as lib\nstruct Root { n: Int = lib.n, m: Int = 0 }\ninclude \"./part.stav\"";

fn compile(library: &str, part: &str) -> Result<Program, Failure> {
    let others = [("base.stav", "let n = 7"), ("more.stav", "m = 8"), ("broken.stav", "m = = 1")];
    let files = loader([("main.stav", MAIN), ("lib.stav", library), ("part.stav", part)].into_iter().chain(others));
    Compiler::new("", &files).compile(&["main.stav"])
}

/// The file and the line of each error.
#[track_caller]
fn error_lines(library: &str, part: &str) -> Vec<String> {
    let Failure { sources, diagnostics, .. } = compile(library, part).expect_err("the program must fail");
    let spans = diagnostics.iter().map(|error| error.span().unwrap());
    spans
        .map(|span| format!("{}:{}", sources[span.file].name(), sources[span.file].position(span.start as usize).line))
        .collect()
}

#[test]
fn paths_that_a_skim_misses_are_followed() {
    for (library, part) in [
        ("import \"./base.stav\" as base\nlet n = base.n", "include \"./more.stav\""),
        ("import \"./base.stav\" as\n  base\nlet n = base.n", "include \"./more.stav\""),
        ("import\n  \"\\u{2e}/base.stav\" as base\nlet n = base.n", "include \"\\u{2e}/more.stav\""),
        ("let n = len(\"\"\"\n  #{len([./a])}23456\n  \"\"\")", "if true {\n  include r\"./more.stav\"\n}"),
    ] {
        assert_eq!(outcome(compile(library, part), Limits::default()), r#"{"m":8,"n":7}"#, "{library}");
    }
}

#[test]
fn paths_in_comments_and_strings_are_not_followed() {
    let library = "# import \"./broken.stav\" as b\nlet n = len(\"\"\"\n  import \"./absent.stav\" as a\n  \"\"\")";
    assert_eq!(outcome(compile(library, "# include \"./broken.stav\""), Limits::default()), r#"{"m":0,"n":28}"#);
}

#[test]
fn the_errors_of_loading_hide_those_of_checking() {
    let ill_typed = "let n: Int = true\n";
    assert_eq!(error_lines(ill_typed, "m = true"), ["lib.stav:1", "part.stav:1"]);
    assert_eq!(error_lines(ill_typed, "m = true\nm = = 1"), ["part.stav:2"]);
    assert_eq!(error_lines(ill_typed, "m = true\nstruct Declared {}"), ["part.stav:2"]);
    assert_eq!(error_lines(ill_typed, "m = true\ninclude \"no path\""), ["part.stav:2"]);
    assert_eq!(error_lines(&format!("{ill_typed}m = 1"), "m = true"), ["lib.stav:2"]);
    assert_eq!(error_lines(&format!("{ill_typed}let = 1"), "m = ;"), ["lib.stav:2", "part.stav:1"]);
    assert_eq!(error_lines("import \"./absent.stav\" as a\nlet = 1", ""), ["lib.stav:1", "lib.stav:2"]);
}

#[test]
fn a_damaged_file_has_the_errors_that_it_would_have_as_an_entry() {
    let library = "struct Pair { a: List<Int> = [1, (2)], b: Map<Str, Int> = { k = 1 } }\nfn f(x: Int) -> Int = max(x, 1)\n\
        let n = match len(\"#{f(2)}\") { 1 => f(len([1, 2])), _ => 0 }";
    let part = "if true {\n  m = len([1, max(2, 3)])\n} else {\n  m = len({ k = [1] })\n}";
    assert_eq!(outcome(compile(library, part), Limits::default()), r#"{"m":2,"n":2}"#);
    let mut refused = 0;
    for (text, is_library) in [(library, true), (part, false)] {
        let without_one_character = (0..text.len()).map(|at| [&text[..at], &text[at + 1..]].concat());
        for damaged in without_one_character.chain((0..text.len()).map(|end| text[..end].into())) {
            let (_, expected) = syntax::parse(FileId::ENTRY, &damaged);
            if let Some(expected) = expected.first() {
                let compiled = if is_library { compile(&damaged, part) } else { compile(library, &damaged) };
                let failure = compiled.expect_err(&damaged);
                assert!(failure.diagnostics.iter().any(|error| error.message == expected.message), "{damaged}");
                refused += 1;
            }
        }
    }
    assert!(refused > 200, "{refused}");
}

#[test]
fn a_part_file_that_is_never_checked_is_still_parsed() {
    assert_eq!(error_lines("let n = 1", "nope {\n  include \"./broken.stav\"\n}"), ["broken.stav:1"]);
}

#[test]
fn each_file_is_read_once_though_a_skim_was_wrong() {
    struct Logging(MemoryLoader, RefCell<Vec<String>>);

    impl Loader for Logging {
        fn load(&self, path: &std::path::Path) -> Result<Source, LoadError> {
            self.1.borrow_mut().push(path.display().to_string());
            self.0.load(path)
        }
    }

    let files = loader([("main.stav", MAIN), ("lib.stav", "let = 1"), ("part.stav", "")]);
    let files = Logging(files, RefCell::default());
    Compiler::new("", &files).compile(&["main.stav"]).unwrap_err();
    assert_eq!(files.1.into_inner(), ["main.stav", "lib.stav", "part.stav"]);
}
