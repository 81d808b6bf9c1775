//! Checking test files.

use staunch_core::Source;
use staunch_starlark::{FileOptions, Predeclared, check};

/// The code and the marked text of each diagnostic.
fn found(text: &str) -> Vec<(&'static str, &str)> {
    let options = FileOptions { set: true, ..FileOptions::default() };
    let found = check(&Source::new("t.star", text), options, &Predeclared::universe());
    found.iter().map(|it| (it.code.unwrap(), &text[it.span().unwrap().range()])).collect()
}

#[test]
fn each_chunk_has_its_own_names_and_options() {
    let text =
        "\u{feff}# option:set\r\nx = set()\r\n---\r\nx = 'é', y\r\n---\r\nx = set()\r\n---\r\ndef f():\r\n  z = 1\r\n";
    assert_eq!(found(text), [("S0101", "y"), ("S0104", "set"), ("S0802", "z")]);
    assert_eq!(found("# option:globalreassign\nload('assert.star', 'assert')\nx = assert\nx = 2"), []);
}

#[test]
fn what_a_chunk_expects_is_not_reported() {
    let text =
        "a ### `undefined: a`\n---\n1 +* 2 ### `got`\n$\n---\n{1: 1, 1: 2} ### `duplicate`\n---\n1 // 0 ### `zero`";
    assert_eq!(found(text), []);
    assert_eq!(found("a ### `something else`\nb ### `(`"), [("S0101", "a"), ("S0101", "b"), ("S0501", "### `(`")]);
}

#[test]
fn a_script_is_not_taken_for_a_test() {
    assert_eq!(found("### A heading\nx = set([\"\"\"\n---\n\"\"\"])"), []);
    assert_eq!(found("x = '''\n### \"Title\"\n---\nload('assert.star', 'assert')\n'''\ny = set([x])"), []);
    assert_eq!(found("# option:globalreassign\nx = 1\nx = 2").len(), 1);
}

#[test]
fn only_the_first_errors_and_warnings_are_listed() {
    for (start, mistake) in
        [("", "= 1\n"), ("", "x\n"), ("", "x\n---\n"), ("def f():\n return\n", " x = {1: 1, 1: 1}\n")]
    {
        let listed = |count| {
            let file = Source::new("t.star", format!("{start}{}", mistake.repeat(count)));
            let found = check(&file, FileOptions::default(), &Predeclared::universe());
            (found.len(), found.iter().any(|it| it.notes.concat().contains("only 50000 of the")))
        };
        assert_eq!(listed(50_001), (50_000, true), "{mistake}");
        assert!(!listed(49_998).1, "{mistake}");
    }
}
