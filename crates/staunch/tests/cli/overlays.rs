//! Stav programs of several entries, in `check` and `eval`.

use crate::{Folder, Ran};

fn deployment() -> Folder {
    let folder = Folder::new();
    folder.write(
        "base.stav",
        "struct Db { port: Int = 1 }\nstruct Root { dirs: List<Str> = [], db: Db = {} }\ninclude \"./common.stav\"",
    );
    folder.write("common.stav", "import \"./lib.stav\" as lib\nlet dir = lib.tools\ndirs = [dir]");
    folder.write("lib.stav", "let tools = \"/opt\"");
    folder.write("prod.stav", "dirs = [\"/prod\"]\ndb { include \"./db.stav\" }");
    folder.write("db.stav", "port = 2");
    folder
}

#[test]
fn check_takes_every_file_of_a_folder_as_a_glob_names_them() {
    let folder = deployment();
    assert_eq!(folder.run("check base.stav common.stav db.stav lib.stav prod.stav"), Ran::quiet(0));
    assert_eq!(folder.run("check common.stav ./db.stav ./base.stav prod.stav"), Ran::quiet(0));
    folder.write("db.stav", "port = \"two\"");
    let ran = folder.run("check base.stav db.stav prod.stav --message-format json");
    assert!(ran.status == 1 && ran.stderr.lines().count() == 1 && ran.stderr.contains("E0401"), "{ran:?}");
}

#[test]
fn an_overlay_belongs_to_the_entry_before_it() {
    let folder = deployment();
    folder.write("other.stav", "struct Root { n: Int }");
    folder.write("more.stav", "n = 1");
    assert_eq!(folder.run("check base.stav m.stark prod.stav other.stav more.stav"), Ran::quiet(0));
    assert!(folder.run("check other.stav base.stav more.stav").stderr.contains("E0302"));
    assert!(folder.run("check more.stav other.stav").stderr.contains("E0710"));
    folder.write("loop.stav", "include \"./loop.stav\"");
    assert_eq!(folder.run("check base.stav loop.stav").status, 1);
}

#[test]
fn a_directory_warns_of_an_overlay_unless_it_is_also_named() {
    let folder = deployment();
    let ran = folder.run("check . --message-format json");
    let warnings = Vec::from_iter(ran.stderr.lines());
    assert!(
        ran.status == 0 && matches!(warnings[..], [db, prod] if db.contains("db.stav") && prod.contains("prod.stav")),
        "{ran:?}"
    );
    assert_eq!(folder.run("check . base.stav prod.stav"), Ran::quiet(0));
}

#[test]
fn a_file_that_is_included_and_also_an_entry_counts_once_in_its_first_place() {
    let folder = deployment();
    folder.write("plain.stav", "struct Root { dirs: List<Str> = [] }");
    folder.write("late.stav", "dirs = [\"/late\"]\ninclude \"./common.stav\"");
    folder.write("never.stav", "if false { include \"./common.stav\" }\ndirs = [\"/never\"]");
    folder.write("user.stav", "dirs = [dir ++ \"/bin\"]");
    for (entries, dirs) in [
        ("base.stav prod.stav common.stav", r#"["/opt","/prod"]"#),
        ("plain.stav common.stav late.stav", r#"["/opt","/late"]"#),
        ("plain.stav never.stav common.stav", r#"["/never","/opt"]"#),
        ("base.stav common.stav user.stav", r#"["/opt","/opt/bin"]"#),
    ] {
        let ran = folder.run(&format!("eval {entries} --canonical --path dirs"));
        assert_eq!(ran.stdout.trim_end(), dirs, "{entries}: {ran:?}");
    }
}

#[test]
#[cfg(unix)]
fn a_link_does_not_make_an_entry_count_twice() {
    let folder = deployment();
    std::os::unix::fs::symlink("common.stav", folder.path().join("link.stav")).unwrap();
    assert_eq!(folder.run("eval base.stav link.stav --canonical --path dirs").stdout.trim_end(), r#"["/opt"]"#);
    assert!(folder.run("eval base.stav common.stav link.stav").stderr.contains("E0708"));
    folder.write("copy.stav", folder.read("common.stav"));
    assert_eq!(folder.run("eval base.stav copy.stav --canonical --path dirs").stdout.trim_end(), r#"["/opt","/opt"]"#);
}
