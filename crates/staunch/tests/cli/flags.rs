//! `--language`, numbers and words as people type them, and flags that contradict each other.

use crate::{Folder, MODEL};

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("a.star", "x = [n for n in range(100000)][7]\n");
    folder.write("a.stav", "struct Root { x: Int = 7 }\n");
    folder
}

#[test]
fn no_command_guesses_a_language() {
    let folder = project();
    folder.write("env.sh", "PORT=8080\n");
    for arguments in [
        "fmt env.sh",
        "fmt --check env.sh",
        "check env.sh",
        "eval env.sh",
        "eval env.sh --set PORT=1",
        "eval a.stav env.sh",
        "simulate env.sh --steps 1",
    ] {
        let ran = folder.run(arguments);
        assert!(
            ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains("`--language`"),
            "{arguments}: {ran:?}"
        );
    }
    assert_eq!(folder.read("env.sh"), "PORT=8080\n");
}

#[test]
fn the_language_flag_says_what_a_file_is() {
    let folder = project();
    folder.write("script.txt", "x = 7\nprint(x)\n");
    folder.write("settings.txt", folder.read("a.stav"));
    folder.write("model.txt", MODEL);
    for (arguments, stdout) in [
        ("eval script.txt --language starlark --canonical", "{\"x\":7}"),
        ("eval settings.txt --language Stav --canonical", "{\"x\":7}"),
        ("run script.txt --language starlark", "7"),
        ("simulate model.txt --language stark --steps 0 --columns count -o csv", "step,sample,count\n0,0,0"),
        ("check model.txt --language stark", ""),
        ("check settings.txt --language stav", ""),
    ] {
        let ran = folder.run(arguments);
        assert_eq!((ran.status, ran.stdout.trim_end()), (0, stdout), "{arguments}: {ran:?}");
    }
    folder.write("broken.stav", "struct {");
    assert_eq!(folder.run("check . --language starlark").status, 0);
    assert_eq!(folder.run("check script.txt --language stark").status, 1);
}

#[test]
fn flags_that_contradict_each_other_are_refused() {
    let folder = project();
    for (arguments, named) in [
        ("eval a.stav --recursion", "--recursion"),
        ("eval a.stav --globalreassign", "--globalreassign"),
        ("eval a.star --root Other", "--root"),
        ("eval a.star --language stark", "--language"),
        ("eval a.stav -o json -o yaml", "--output"),
        ("check . --language stav --ir", "--ir"),
        ("check . --language stark --recursion", "--recursion"),
        ("check . --language starlark --root Other", "--root"),
        ("fmt - -", "stdin"),
        ("run a.star -recursion -recursion=false", "--recursion"),
        ("run --disassemble", "--disassemble"),
        ("run a.star --language stav", "--language"),
        ("test a.star --language stark", "--language"),
    ] {
        let ran = folder.run(arguments);
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(named), "{arguments}: {ran:?}");
    }
}

#[test]
fn a_value_may_be_typed_in_any_usual_way() {
    let folder = project();
    for (typed, plain, status) in [
        ("eval a.star --fuel 1e3", "eval a.star --fuel 1000", 1),
        ("eval a.star --fuel 10_000_000 --threads 2e0", "eval a.star", 0),
        ("eval a.star --max-memory 0.5M", "eval a.star --max-memory 524288", 1),
        ("eval a.star --max-memory 100KB", "eval a.star --max-memory 100000", 1),
        ("eval a.star --max-memory 1.5G", "eval a.star", 0),
        ("eval a.stav -o YAML --color NEVER", "eval a.stav -o yaml", 0),
        ("simulate m.stark --steps 1 -o CSV", "simulate m.stark --steps 1 -o csv", 0),
        ("eval --message-format JSON", "eval --message-format json", 2),
        ("completions Bash", "completions bash", 0),
    ] {
        let ran = folder.run(typed);
        assert_eq!((ran.status, &ran), (status, &folder.run(plain)), "{typed}");
    }
    for refused in ["--fuel 1.5", "--fuel 1e30", "--threads 0e3", "--max-memory 1,5G", "--max-memory 1.5"] {
        assert_eq!(folder.run(&format!("eval a.star {refused}")).status, 2, "{refused}");
    }
}
