//! `eval`, `check` and `fmt` on Stav.

use std::fs;

use crate::Folder;

#[test]
fn settings_and_entries_show_in_why() {
    let folder = Folder::new();
    folder.write("a.stav", "struct Root { m: Map<Str, Int> = { k = 1 }, o: Option<Int> }");
    folder.write("b.stav", "m.k = force(2)");
    let expected = "m.k\n    a.stav:1  declared  1\n    b.stav:1  force     2\n  * --set:1   set       3\n";
    assert_eq!(folder.run("eval a.stav b.stav --set m.k=1+2 --why m").stdout, expected);
    assert_eq!(folder.run("eval a.stav --why o").stdout, "nothing sets it\n");
    assert!(folder.run("eval a.stav --why n").stderr.contains("E0805"));
}

#[test]
fn each_kind_of_failure_has_its_status() {
    let folder = Folder::new();
    folder.write("a.stav", "struct Root { l: List<Int> = range(0, 1000) }");
    folder.write("a.star", "x = 1");
    for (arguments, status) in [
        ("eval a.stav --max-memory 1K", 1),
        ("eval a.stav --root Other", 1),
        ("eval a.stav a.star", 2),
        ("eval a.star --set x=2", 2),
        ("eval a.stav --path a..b", 2),
        ("run a.stav", 2),
        ("check a.stav absent.stav", 3),
        ("eval a.stav --root-dir absent", 3),
        ("fmt absent.stav", 3),
    ] {
        let ran = folder.run(arguments);
        assert_eq!((ran.status, &*ran.stdout, ran.stderr.is_empty()), (status, "", false), "{arguments}");
    }
}

#[test]
#[cfg(unix)]
fn fmt_keeps_permissions_and_line_ends() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    folder.write("a.stav", "\u{feff}a=\"é\"\r\nb=2");
    fs::set_permissions(folder.path().join("a.stav"), fs::Permissions::from_mode(0o640)).unwrap();
    assert_eq!(folder.run("fmt .").status, 0);
    assert_eq!(folder.read("a.stav"), "\u{feff}a = \"é\"\r\nb = 2\r\n");
    assert_eq!(fs::metadata(folder.path().join("a.stav")).unwrap().permissions().mode() & 0o777, 0o640);
}
