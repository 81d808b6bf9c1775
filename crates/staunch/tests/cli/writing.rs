//! Whatever goes wrong with a write, no file is lost or left half written, and the exit status tells.

#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{BINARY, Folder, Ran, staunch};

const NOBODY: u32 = 65534;

/// Each command that replaces a file, and that file.
const REPLACING: [(&str, &str); 6] = [
    ("fmt out/a.star", "out/a.star"),
    ("simulate m.stark --steps 1 --plot out/a.svg", "out/a.svg"),
    ("verify m.stark wide --samples 9 --plot out/a.svg", "out/a.svg"),
    ("verify m.stark wide --samples 9 --report out/a.html", "out/a.html"),
    ("run a.star --profile out/profile", "out/profile"),
    ("shell save", "out/a.csv"),
];

/// Each command that prints, and its status if all goes well.
const PRINTING: [(&str, i32); 19] = [
    ("--help", 0),
    ("verify --help", 0),
    ("--version", 0),
    ("explain", 0),
    ("completions bash", 0),
    ("check --ir m.stark", 0),
    ("fmt --check out/a.star", 1),
    ("simulate m.stark --steps 1", 0),
    ("distance m.stark rise --perturbation shove --samples 9", 0),
    ("verify m.stark --set PUSH=3", 4),
    ("margin m.stark wide --param PUSH=0..=4 --samples 9", 0),
    ("eval a.star", 0),
    ("eval a.stav", 0),
    ("eval a.stav --why a", 0),
    ("run a.star", 0),
    ("run out/a.star --showenv", 0),
    ("test a.star", 0),
    ("shell print", 0),
    ("lsp", 1),
];

fn folder() -> Folder {
    let folder = Folder::new();
    let initialize = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}"#;
    folder.write("request", format!("Content-Length: {}\r\n\r\n{initialize}", initialize.len()));
    folder.write("a.star", "print(1)");
    folder.write("a.stav", "struct Root { a: Int = 1 }");
    folder.write("save", "load \"m.stark\"\neval count at 1\nsave in \"out/a\"");
    folder.write("print", "load \"m.stark\"\neval count at 1\nprint");
    REPLACING.iter().for_each(|(_, name)| folder.write(name, "old=1"));
    folder
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.is_file()).map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn is_root(folder: &Folder) -> bool {
    folder.path().metadata().unwrap().uid() == 0
}

/// Runs each of [`REPLACING`] as `command` makes it, and expects it to fail and to leave all as it was.
fn assert_nothing_is_replaced(folder: &Folder, command: impl Fn(&str) -> Command) {
    let before = contents(&folder.path().join("out"));
    for (arguments, name) in REPLACING {
        let ran = Ran::from(command(arguments).current_dir(folder.path()).output().unwrap());
        // The shell has one status for any command that fails.
        let status = if arguments == "shell save" { 1 } else { 3 };
        assert!(ran.status == status && ran.stderr.contains(&format!("cannot write `{name}`")), "{arguments}: {ran:?}");
        assert_eq!(contents(&folder.path().join("out")), before, "{arguments}");
    }
}

#[test]
fn a_write_that_fails_half_way_keeps_the_old_file() {
    assert_nothing_is_replaced(&folder(), |arguments| {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("ulimit -f 0; exec \"$0\" {arguments}"), BINARY]);
        command
    });
}

#[test]
fn a_file_or_a_folder_that_the_user_may_not_change_is_not_changed() {
    let folder = folder();
    // Root may change anything, so `nobody` runs the command, which must be where that user can reach it.
    let (out, binary) = (folder.path().join("out"), folder.path().join("staunch"));
    if fs::hard_link(BINARY, &binary).is_err() {
        assert!(Command::new("cp").arg(BINARY).arg(&binary).status().unwrap().success());
    }
    assert!(Command::new("chmod").args(["-R", "a+rX"]).arg(folder.path()).status().unwrap().success());
    let as_user = |arguments: &str| {
        let mut command = Command::new(&binary);
        if is_root(&folder) {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.args(arguments.split(' '));
        command
    };
    // In the last, the file can be written, but only by others.
    for (folder_mode, file_mode) in [(0o555, 0o666), (0o777, 0o444), (0o777, 0o464)] {
        set_mode(&out, folder_mode);
        REPLACING.iter().for_each(|(_, name)| set_mode(folder.path().join(name), file_mode));
        assert_nothing_is_replaced(&folder, as_user);
    }
}

#[test]
fn a_replaced_file_keeps_its_links_its_permissions_and_its_owner() {
    for (arguments, name) in REPLACING {
        let folder = folder();
        let [link, real, twin] = [name, "real", "twin"].map(|name| folder.path().join(name));
        fs::rename(&link, &real).unwrap();
        symlink("../real", &link).unwrap();
        fs::hard_link(&real, twin).unwrap();
        set_mode(&real, 0o750);
        if is_root(&folder) {
            chown(&real, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let rights = || real.metadata().map(|it| (it.mode(), it.uid(), it.gid())).unwrap();
        let before = rights();
        assert_eq!(folder.run(arguments).status, 0, "{arguments}");
        assert!(link.is_symlink() && folder.read("real") != "old=1" && rights() == before, "{arguments}");
        assert_eq!(folder.read("twin"), "old=1");
    }
}

#[test]
fn a_link_to_no_file_gets_one_and_a_circle_of_links_is_refused() {
    let folder = Folder::new();
    symlink("new.svg", folder.path().join("link.svg")).unwrap();
    symlink("circle.svg", folder.path().join("circle.svg")).unwrap();
    let statuses = ["link.svg", "circle.svg", "folder/"]
        .map(|name| folder.run(&format!("simulate m.stark --steps 1 --plot {name}")).status);
    assert_eq!(statuses, [0, 3, 3]);
    assert!(folder.read("new.svg").starts_with("<svg"));
}

#[test]
fn an_output_never_replaces_an_input() {
    let folder = folder();
    folder.write("BUILD", "x = 1");
    folder.write("params", "struct Root {}");
    symlink("m.stark", folder.path().join("model.svg")).unwrap();
    let before = contents(folder.path());
    for arguments in [
        "run a.star --profile a.star",
        "run --profile a.star",
        "run BUILD --profile out/../BUILD",
        "verify m.stark --plot model.svg",
        "verify m.stark --params params --report params",
        "verify m.stark --plot both --report both",
    ] {
        let ran = folder.run(arguments);
        assert!(ran.status == 2 && ran.stderr.contains("will not write"), "{arguments}: {ran:?}");
        assert_eq!(contents(folder.path()), before, "{arguments}");
    }
}

#[test]
fn an_output_on_stderr_is_added_to_the_log_there() {
    let folder = folder();
    folder.write("log", "before\n");
    let log = File::options().append(true).open(folder.path().join("log")).unwrap();
    staunch(folder.path(), "run a.star --profile /dev/stderr").stderr(log).output().unwrap();
    assert!(folder.read("log").starts_with("before\n<toplevel>"));
}

#[test]
fn a_signal_leaves_each_file_old_or_new_and_only_a_kill_leaves_any_other() {
    for signal in ["INT", "TERM", "KILL"] {
        let (folder, names) = (Folder::new(), Vec::from_iter((0..250).map(|index| format!("out/{index:03}.star"))));
        names.iter().for_each(|name| folder.write(name, "x=1"));
        let mut child = staunch(folder.path(), "fmt out").spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            if folder.read(&names[0]) != "x=1" {
                let kill = format!("kill -{signal} {}", child.id());
                assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
                break;
            }
        }
        child.wait().unwrap();
        assert_eq!(folder.read(&names[0]), "x = 1\n");
        assert!(names.iter().all(|name| ["x=1", "x = 1\n"].contains(&&*folder.read(name))), "{signal}");
        assert!(signal == "KILL" || contents(&folder.path().join("out")).len() == names.len(), "{signal}");
    }
}

fn full() -> Stdio {
    File::options().write(true).open("/dev/full").unwrap().into()
}

fn closed() -> Stdio {
    io::pipe().unwrap().1.into()
}

fn run_with(folder: &Folder, arguments: &str, stdout: Stdio, stderr: Stdio) -> Ran {
    let request = File::open(folder.path().join("request")).unwrap();
    staunch(folder.path(), arguments).stdin(request).stdout(stdout).stderr(stderr).output().unwrap().into()
}

#[test]
fn a_full_stdout_is_an_error_and_a_closed_one_is_none() {
    let folder = folder();
    for (arguments, status) in PRINTING {
        let ran = run_with(&folder, arguments, full(), Stdio::piped());
        assert!(ran.status == 3 && ran.stderr.contains("cannot write the results"), "{arguments}: {ran:?}");
        let ran = run_with(&folder, arguments, closed(), Stdio::piped());
        assert!(ran.status == status && !ran.stderr.contains("error"), "{arguments}: {ran:?}");
    }
}

#[test]
fn a_message_that_cannot_be_written_costs_no_result() {
    let folder = folder();
    folder.write("warns.stark", "const HALF = 1 / 2;");
    for (arguments, status) in [("eval a.star", 0), ("simulate warns.stark --steps 0", 0), ("run -c y", 1), ("-x", 2)] {
        let stdout = folder.run(arguments).stdout;
        let expected = |status| Ran { stdout: stdout.clone(), ..Ran::quiet(status) };
        assert_eq!(run_with(&folder, arguments, Stdio::piped(), closed()), expected(status));
        assert_eq!(
            run_with(&folder, arguments, Stdio::piped(), full()),
            expected(if status == 0 { 3 } else { status })
        );
    }
}
