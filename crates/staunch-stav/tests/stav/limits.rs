//! Each row of the manual's table of limits, just inside and just past. `charges` has the steps.

use std::path::Path;

use staunch_core::loader::LoadError;
use staunch_core::{FileId, Source};
use staunch_stav::{Compiler, Limits, Loader, syntax};

use crate::{compile, eval, lines, messages, outcome};

/// The program for `most` has a value, and that for `past` fails with `code`.
#[track_caller]
fn assert_between(most: usize, past: usize, code: &str, program: impl Fn(usize) -> String) {
    let inside = eval(&program(most));
    assert!(inside.starts_with('{'), "{inside}");
    assert_eq!(eval(&program(past)).get(..5), Some(code));
}

#[track_caller]
fn assert_limit(most: usize, code: &str, program: impl Fn(usize) -> String) {
    assert_between(most, most + 1, code, program);
}

fn binding(value: &str) -> String {
    format!("struct Root {{}}\nlet a = {value}")
}

#[test]
fn nesting() {
    // The binding and the call of `f0` are two more.
    assert_limit(384, "E0611", |levels| {
        let calls = lines(levels - 2, |i| format!("fn f{}() -> Int = f{i}()", i + 1));
        binding(&format!("f{}()\nfn f0() -> Int = 0\n{calls}", levels - 2))
    });
}

#[test]
fn bytes_in_all() {
    // Each list is a mebibyte, with its header.
    assert_limit(511, "E0612", |count| {
        binding(&format!("0\nfor i in range(0, {count}) {{ let _ = range(0, 43_690) }}"))
    });
}

#[test]
fn bytes_in_a_string() {
    let longest = format!(r#"fold(range(0, 16 * 1024), "", fn(s: Str, i: Int) = s ++ "{}")"#, "a".repeat(1024));
    assert_limit(0, "E0612", |more| binding(&format!("{longest} ++ {:?}", "a".repeat(more))));
}

#[test]
fn elements() {
    assert_limit(10_000_000, "E0612", |count| binding(&format!("range(0, {count})")));
}

#[test]
fn levels_of_a_value_and_of_a_path() {
    assert_limit(128, "E0612", |levels| binding(&format!("{}1{}", "[".repeat(levels), "]".repeat(levels))));
    assert_limit(128, "E0612", |keys| {
        let ty = format!("{}Int{}", "Map<Str, ".repeat(keys - 1), ">".repeat(keys - 1));
        format!("struct Root {{ m: {ty} }}\nm{} = 1", ".k".repeat(keys - 1))
    });
}

#[test]
fn one_pattern() {
    for (code, rest) in [("E0415", ""), ("E0609", r#" ++ """#)] {
        let program = |pattern: String| binding(&format!(r#"matches("", r"{pattern}"{rest})"#));
        assert_limit(64 << 10, code, |bytes| program(format!("(?x){}", " ".repeat(bytes - 4))));
        assert_limit(2048, code, |classes| program(r"\s{0}".repeat(classes)));
        // A state takes 32 bytes while it is compiled.
        assert_between(32_700, 32_800, code, |states| program(format!("a{{{states}}}")));
    }
}

#[test]
fn all_literal_patterns() {
    // Each expands to 16 MiB.
    let pattern = |index| format!(r#"matches("", r"{}{index}")"#, r"\s{0}".repeat(2048));
    assert_limit(16, "E0415", |count| binding(&format!("[{}]", lines(count, pattern))));
}

#[test]
fn bytes_in_a_file() {
    let program = "struct Root {}\n#";
    assert_limit(4 << 20, "E0706", |bytes| program.to_owned() + &" ".repeat(bytes - program.len()));
    assert_eq!(syntax::parse(FileId::ENTRY, &" ".repeat((4 << 20) + 1)).1[0].code, Some("E0706"));
}

#[test]
fn bytes_in_all_files() {
    /// Serves an entry that imports 64 files, the last of which has this many bytes, and the others the most.
    struct Blanks(usize);

    impl Loader for Blanks {
        fn load(&self, path: &Path) -> Result<Source, LoadError> {
            let text = match path.to_str() {
                Some("main.stav") => lines(64, |i| format!("import \"./{i}.stav\" as l{i}")) + "struct Root {}",
                name => " ".repeat(if name == Some("63.stav") { self.0 } else { 4 << 20 }),
            };
            Ok(Source::new("file", text))
        }
    }

    let with_last = |bytes| Compiler::new("", &Blanks(bytes)).compile(&["main.stav"]);
    let left_by_the_entry = (4 << 20) - (2 << 10);
    assert_eq!(outcome(with_last(left_by_the_entry), Limits::default()), "{}");
    insta::assert_snapshot!(messages(with_last(left_by_the_entry + 1), Limits::default()));
}

#[test]
fn bytes_in_a_name() {
    assert_limit(255, "E0104", |bytes| format!("struct Root {{}}\nlet {} = 1", "a".repeat(bytes)));
}

#[test]
fn levels_of_syntax() {
    // The statement and the literal are two more.
    assert_limit(256, "E0211", |levels| binding(&format!("{}1{}", "(".repeat(levels - 2), ")".repeat(levels - 2))));
}

#[test]
fn work_of_a_check() {
    // Each byte of the program earns two units, and each use of `a` takes one for each lambda that it is in.
    let program = |uses| binding(&format!("let a = 0 in {}[{}]", "fn() = ".repeat(204), "a,".repeat(uses)));
    assert_limit((4_000_000 + 2 * program(0).len()) / 200, "E0611", program);
}

#[test]
fn work_of_a_match() {
    // Each field doubles the cases.
    assert_limit(19, "E0434", |count| {
        let fields = lines(count, |i| format!("b{i}: Bool,"));
        let patterns = lines(count, |i| format!("b{i} = true | false,"));
        format!("struct Root {{}}\ntype T = t({fields})\nfn f(x: T) -> Int = match x {{ t({patterns}) => 1 }}")
    });
}

#[test]
fn diagnostics() {
    for mistake in ["$\n", "a 1\n", "a = 1\n", "include \"a\"\n"] {
        let listed = |count| {
            let failure = compile(&format!("struct Root {{}}\n{}", mistake.repeat(count))).unwrap_err();
            (failure.diagnostics.len(), failure.diagnostics.last().unwrap().notes.concat())
        };
        assert_eq!(listed(50_000), (50_000, String::new()));
        assert_eq!(listed(50_001), (50_000, "only 50000 of the errors are listed".into()));
    }
    let missing = compile(&format!("struct Root {{ {} }}", lines(50_001, |i| format!("f{i}: Int")))).unwrap();
    assert_eq!(missing.evaluate().unwrap_err().diagnostics.len(), 50_000);
    let dead_arms = binding(&format!("match 1 {{ {} }}\nlet b = nothing", "_ => 0\n".repeat(60_000)));
    let failure = compile(&dead_arms).unwrap_err();
    assert_eq!((failure.diagnostics.len(), failure.diagnostics.has_errors()), (50_001, true));
}
