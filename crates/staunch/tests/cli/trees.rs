//! `fmt` and `check` on directories of mixed languages.

use std::fs;

use crate::{Folder, Ran};

fn untidy() -> Folder {
    let folder = Folder::new();
    folder.write("tree/a.stark", "const  A=1;");
    folder.write("tree/b/c.bzl", "x='c'");
    folder.write("tree/d.stav", "struct Root{}");
    folder.write("tree/.hidden/e.star", "x=1");
    folder.write("tree/notes.txt", "x=1");
    folder
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(|line| line.replace('\\', "/")).collect()
}

#[test]
fn fmt_takes_every_language_or_one() {
    let folder = untidy();
    let ran = folder.run("fmt --check tree");
    assert_eq!((ran.status, lines(&ran.stdout)), (1, lines("tree/a.stark\ntree/b/c.bzl\ntree/d.stav")));
    assert_eq!(folder.run("fmt --language starlark tree").status, 0);
    assert_eq!(lines(&folder.run("fmt --check tree").stdout), ["tree/a.stark", "tree/d.stav"]);
    assert_eq!(folder.run("fmt tree"), Ran::quiet(0));
    let texts =
        ["a.stark", "b/c.bzl", "d.stav", ".hidden/e.star", "notes.txt"].map(|it| folder.read(&format!("tree/{it}")));
    assert_eq!(texts, ["const A = 1;\n", "x = \"c\"\n", "struct Root {}\n", "x=1", "x=1"]);
}

#[test]
fn fmt_does_the_other_files_if_one_does_not_parse_or_is_missing() {
    let folder = untidy();
    folder.write("tree/a.star", "x=(");
    assert_eq!(folder.run("fmt tree").status, 1);
    assert_eq!([folder.read("tree/a.star"), folder.read("tree/d.stav")], ["x=(", "struct Root {}\n"]);
    assert_eq!(folder.run("fmt absent tree/notes.txt --language starlark").status, 3);
    assert_eq!(folder.read("tree/notes.txt"), "x = 1\n");
}

#[test]
fn fmt_does_not_write_a_file_that_is_formatted() {
    let folder = Folder::new();
    folder.write("a.star", "x = 1\n");
    let path = folder.path().join("a.star");
    fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(folder.run("fmt a.star").status, 0);
    assert_eq!(fs::metadata(path).unwrap().modified().unwrap(), std::time::UNIX_EPOCH);
}

#[test]
fn fmt_reads_stdin_in_any_language() {
    let folder = Folder::new();
    for (arguments, input, status, output) in [
        ("fmt -", "a{b=1}", 0, "a { b = 1 }\n"),
        ("fmt - --language stark", "penalty p=1", 0, "penalty p = 1;\n"),
        ("fmt - --language starlark", "a;b", 0, "a\nb\n"),
        ("fmt - --language starlark --check", "a;b", 1, "<stdin>\n"),
        ("fmt - --language starlark", "a b", 1, ""),
    ] {
        let ran = folder.feed(arguments, input);
        assert_eq!((ran.status, &*ran.stdout), (status, output), "{arguments}");
    }
}

#[test]
fn check_reports_in_the_order_of_the_files_on_any_number_of_threads() {
    let folder = Folder::new();
    let kinds = [("stark", "const A = B;"), ("star", "a = b"), ("stav", "struct Root { a: B }")];
    let names = Vec::from_iter((0..300).map(|index| format!("{index:03}.{}", kinds[index % 3].0)));
    names.iter().zip(kinds.iter().cycle()).for_each(|(name, (_, text))| folder.write(&format!("tree/{name}"), text));
    let alone = folder.run("check tree --message-format json --threads 1");
    assert_eq!((alone.status, alone.stderr.lines().count()), (1, names.len()));
    assert!(alone.stderr.lines().zip(&names).all(|(line, name)| line.contains(name)));
    assert_eq!(folder.run("check tree --message-format json --threads 7"), alone);
}

#[test]
fn check_takes_a_stav_library_through_its_programs_and_reports_its_mistakes_once() {
    let folder = Folder::new();
    let program = "import \"./lib.stav\" as lib\nstruct Root { a: Int }\ninclude \"./part.stav\"";
    folder.write("tree/one.stav", program);
    folder.write("tree/two.stav", program);
    folder.write("tree/part.stav", "a = 1");
    for (library, diagnostics) in [("let b = 1", 0), ("let b: Str = 1", 1), ("let b = ;", 1)] {
        folder.write("tree/lib.stav", library);
        let ran = folder.run("check tree --message-format json");
        assert_eq!((ran.status, ran.stderr.lines().count()), (diagnostics, diagnostics as usize), "{ran:?}");
    }
    assert!(folder.run("check tree/part.stav").stderr.contains("E0710"));
}

#[test]
fn only_check_warns_about_starlark_and_only_if_there_is_no_error() {
    let folder = Folder::new();
    folder.write("a.star", "def f():\n    unused = 1\nf()");
    let ran = folder.run("check a.star");
    assert!(ran.status == 0 && ran.stderr.starts_with("warning[S0802]"), "{ran:?}");
    assert_eq!(folder.run("run a.star"), Ran::quiet(0));
    folder.write("a.star", "def f():\n    unused = 1\ng()");
    assert!(!folder.run("check a.star").stderr.contains("warning"));
}

#[test]
fn a_directory_means_the_files_that_git_would_not_ignore() {
    let folder = Folder::new();
    folder.write("repo/.git/info/exclude", "local.star\n");
    folder.write("repo/.gitignore", "vendor/\n*.made.star\n!kept.made.star\n!.hidden\n[z-a]\n");
    folder.write("repo/.ignore", "own_test.star\n");
    folder.write("repo/src/.gitignore", "/scratch.star\n");
    let skipped = ["vendor/a_test.star", "src/a.made.star", "src/scratch.star", "local.star", ".hidden/a_test.star"];
    skipped.iter().for_each(|name| folder.write(&format!("repo/{name}"), "broken("));
    folder.write("repo/src/kept.made.star", "x=1");
    folder.write("repo/src/own_test.star", "def test_one():pass");
    for directory in ["repo", "repo/src"] {
        let ran = folder.run(&format!("fmt --check {directory}"));
        assert_eq!((lines(&ran.stdout), &*ran.stderr), (lines("repo/src/kept.made.star\nrepo/src/own_test.star"), ""));
        assert_eq!(folder.run(&format!("check {directory}")), Ran::quiet(0));
        assert_eq!(folder.run(&format!("test {directory}")).status, 0);
    }
    // What the user names is taken, ignored or not.
    assert_eq!(folder.run("check repo/vendor").status, 1);
    assert_eq!(folder.run("check repo/local.star").status, 1);
}

#[test]
#[cfg(unix)]
fn a_list_of_ignored_names_that_never_ends_is_refused() {
    let folder = Folder::new();
    for name in ["repo/.git/HEAD", "repo/own.star", "repo/piped/inner/a.star", "repo/linked/a.star"] {
        folder.write(name, "x=1");
    }
    let pipe = folder.path().join("repo/piped/.gitignore");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    std::os::unix::fs::symlink(&pipe, folder.path().join("repo/linked/.gitignore")).unwrap();

    let ran = folder.run("fmt --check repo");
    assert_eq!((ran.status, &*ran.stdout), (3, "repo/own.star\n"), "{ran:?}");
    assert!(ran.stderr.contains("piped/.gitignore") && ran.stderr.contains("linked/.gitignore"), "{ran:?}");
    let ran = folder.run("check repo/piped/inner");
    assert!(ran.status == 3 && ran.stderr.contains("not a regular file"), "{ran:?}");
}
