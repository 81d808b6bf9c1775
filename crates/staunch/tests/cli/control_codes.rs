//! A stranger's file names and strings reach the terminal as text.

#![cfg(unix)]

use crate::Folder;

/// An escape sequence, and its form as one character.
const CODES: &str = "\x1b[2J\u{9b}2J";

#[track_caller]
fn assert_harmless(folder: &Folder, arguments: &str) {
    let ran = folder.run(arguments);
    let output = ran.stdout + &ran.stderr;
    let has_code = output.contains(|character: char| character.is_control() && character != '\n');
    assert!(output.contains("2J") && !has_code, "{arguments}: {output:?}");
}

#[test]
fn a_file_name_commands_no_terminal() {
    let folder = Folder::new();
    folder.write(&format!("bad/{CODES}.star"), "x = y");
    folder.write(&format!("bad/{CODES}.stav"), "struct Root { a: B }");
    folder.write(&format!("bad/{CODES}.stark"), "const A = B;");
    folder.write(&format!("good/{CODES}.star"), "x=1");
    folder.write(&format!("good/{CODES}.stark"), "const A=1;");
    folder.write(&format!("good/{CODES}.stav"), "struct Root { a: Int = 1 }");
    folder.write("commands", "cd \"good\"\nls");
    for arguments in [
        "check bad",
        "check bad --message-format json",
        "check good --ir",
        "fmt --check good",
        "shell commands",
        &format!("run bad/{CODES}.star"),
        &format!("test bad/{CODES}.star"),
        &format!("run good/{CODES}.star --disassemble --profile /dev/stdout"),
        &format!("eval good/{CODES}.stav --why a"),
        &format!("run first.star {CODES} --color never"),
    ] {
        assert_harmless(&folder, arguments);
    }
}

#[test]
fn why_shows_no_control_code_of_a_key_or_a_value() {
    let folder = Folder::new();
    let program = r#"
struct Root { map: Map<Str, Int> = { "\u{9b}2J" = 1 }, other: Str = "", text: Str }
text = default(self.other ++ "CODES")
text = "plain"
"#;
    folder.write("a.stav", program.replace("CODES", CODES));
    assert_eq!(folder.run("check a.stav").status, 0);
    assert_harmless(&folder, "eval a.stav --why map");
    assert_harmless(&folder, "eval a.stav --why text");
}
