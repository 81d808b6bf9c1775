//! Files as people save and name them, in every command that reads one.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::Path;

use crate::{Folder, MODEL, Ran, staunch};

/// Each starts with a comment, which would swallow the file if its line end were missed, and has an accent.
const FILES: [(&str, &str); 10] = [
    ("lib é.stav", "# é\nlet push = 0.25\n"),
    ("part.stav", "# é\nPUSH = 0.25\n"),
    (
        "main.stav",
        "# é\nimport \"./lib é.stav\" as lib\nstruct Root {\n  PUSH: Float = lib.push\n}\ninclude \"./part.stav\"\n",
    ),
    ("lib é.star", "# é\ndef text():\n    return \"\"\"é\n\"\"\"\n"),
    ("main.star", "# é\nload(\"lib é.star\", \"text\")\nx = text()\nprint(repr(x))\n"),
    (
        "open.star",
        "# é\nprint(try stav.eval(\"main.stav\"))\nm = try stark.open(\"m.stark\")\nprint(try m.simulate(1))\n",
    ),
    ("a_test.star", "# é\nload(\"assert.star\", \"assert\")\nassert.eq(len(\"é\"), 2)\n---\n1 // 0  ### \"zero\"\n"),
    ("typed.star", "# é\ndef f():\n    return \"é\"\n\nf()\n"),
    ("commands", "// é\nload \"m.stark\"\n/* not\nquit\n*/\neval count at 2\nprint\n"),
    ("m.stark", "// é\n"),
];

/// A command line, and the files whose text reaches it. `<` gives it one on stdin.
const COMMANDS: [(&str, &[&str]); 16] = [
    ("simulate m.stark --steps 1", &["m.stark"]),
    ("distance m.stark rise --perturbation shove --samples 9", &["m.stark"]),
    ("verify m.stark wide --samples 9 --params main.stav", &["m.stark", "main.stav", "lib é.stav"]),
    ("margin m.stark wide --param PUSH=0..=4 --samples 9", &["m.stark"]),
    ("check m.stark main.star main.stav", &["m.stark", "main.star", "main.stav", "part.stav"]),
    ("eval main.stav", &["main.stav", "lib é.stav", "part.stav"]),
    ("eval main.star", &["main.star", "lib é.star"]),
    ("run main.star", &["main.star", "lib é.star"]),
    ("run open.star", &["m.stark", "main.stav"]),
    ("run < typed.star", &["typed.star"]),
    ("test a_test.star", &["a_test.star"]),
    ("shell commands", &["commands", "m.stark"]),
    ("shell < commands", &["commands"]),
    ("fmt m.stark main.star main.stav", &["m.stark", "main.star", "main.stav"]),
    ("fmt - < main.stav", &["main.stav"]),
    ("fmt - --language starlark < main.star", &["main.star"]),
];

type Save = fn(&str) -> Vec<u8>;

const READABLE: [(&str, Save); 4] = [
    ("a byte order mark", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("no last line end", |text| text.trim_end().into()),
    ("Notepad", |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into()),
];

/// Each with the cause that its message names.
const UNREADABLE: [(&str, Save); 5] = [
    ("UTF-16", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ("UTF-16", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ("UTF-16", |text| text.replace('é', "e").encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ("UTF-16", |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ("Latin-1", |text| text.chars().map(|letter| letter as u8).collect()),
];

/// Writes every file to `place`; one that `is_odd` as `save` does.
fn fill(place: &Path, is_odd: impl Fn(&str) -> bool, save: Save) {
    fs::create_dir_all(place).unwrap();
    for (name, text) in FILES {
        let text = format!("{text}{}", if name == "m.stark" { MODEL } else { "" });
        fs::write(place.join(name), if is_odd(name) { save(&text) } else { text.into() }).unwrap();
    }
}

/// Runs `line` in `folder`, on the files in the folder `place` there.
fn run(folder: &Folder, place: impl AsRef<Path>, line: &str) -> Ran {
    let (arguments, input) = line.split_once(" < ").map_or((line, None), |(arguments, input)| (arguments, Some(input)));
    let mut command = staunch(folder.path(), "");
    for word in arguments.split(' ') {
        command.arg(if FILES.iter().any(|file| file.0 == word) { place.as_ref().join(word) } else { word.into() });
    }
    if let Some(name) = input {
        let place = folder.path().join(place);
        command.stdin(File::open(place.join(name)).unwrap()).current_dir(place);
    }
    command.output().unwrap().into()
}

fn plain(line: &str) -> Ran {
    let folder = Folder::new();
    fill(folder.path(), |_| false, |text| text.into());
    let ran = run(&folder, "", line);
    assert_eq!(ran.status, 0, "{line}: {ran:?}");
    ran
}

#[test]
fn marks_and_line_ends_change_no_result() {
    let folder = Folder::new();
    for (line, _) in COMMANDS {
        let expected = plain(line);
        for (variant, save) in READABLE {
            fill(folder.path(), |_| true, save);
            let mut ran = run(&folder, "", line);
            if line.starts_with("fmt") {
                ran.stdout = ran.stdout.trim_start_matches('\u{feff}').replace("\r\n", "\n");
            }
            assert_eq!(ran, expected, "{line}, with {variant}");
        }
    }
}

#[test]
fn lines_that_end_in_a_carriage_return_alone_are_named_as_the_cause() {
    let folder = Folder::new();
    fill(folder.path(), |name| name != "commands", |text| text.replace('\n', "\r").into());
    for (line, _) in COMMANDS.into_iter().filter(|(line, _)| *line != "shell < commands") {
        let ran = run(&folder, "", line);
        assert!(ran.status == 1 && ran.stderr.contains("not in CR alone"), "{line}: {ran:?}");
    }
}

#[test]
fn another_encoding_gets_one_message_that_names_it() {
    let folder = Folder::new();
    for (line, name) in COMMANDS.iter().flat_map(|(line, names)| names.iter().map(move |name| (line, *name))) {
        for (cause, save) in UNREADABLE {
            fill(folder.path(), |other| other == name, save);
            let before = fs::read(folder.path().join(name)).unwrap();
            let ran = run(&folder, "", &format!("--message-format json {line}"));
            // The shell goes on, and its queries then have no model.
            let messages = Vec::from_iter(ran.stderr.lines().filter(|message| !message.contains("K0602")));
            let is_named = matches!(messages[..], [only] if only.contains(cause) && only.contains("save it as UTF-8"));
            assert!([1, 3].contains(&ran.status) && is_named, "{line}, with {name} in {cause}: {ran:?}");
            assert_eq!(fs::read(folder.path().join(name)).unwrap(), before);
        }
    }
}

fn assert_works_in(place: &OsStr) {
    let folder = Folder::new();
    for (line, _) in COMMANDS {
        fill(&folder.path().join(place), |_| false, |text| text.into());
        assert_eq!(run(&folder, place, line), plain(line), "{line}");
    }
    let plot = Path::new(place).join("a plot.svg");
    staunch(folder.path(), "simulate m.stark --steps 1 --plot").arg(&plot).output().unwrap();
    assert!(folder.path().join(plot).exists());
}

#[test]
fn a_path_may_have_spaces_and_accents() {
    assert_works_in("my études 温度".as_ref());
}

#[test]
#[cfg(target_os = "linux")]
fn a_path_need_not_be_utf8() {
    assert_works_in(std::os::unix::ffi::OsStrExt::from_bytes(b"caf\xe9"));
}

#[test]
#[cfg(unix)]
fn a_script_may_be_a_pipe() {
    assert_eq!(Folder::new().feed("run /dev/stdin", "print(1)"), Ran { stdout: "1\n".into(), ..Ran::quiet(0) });
}

#[test]
fn a_line_of_stdin_in_another_encoding_is_named_by_its_number() {
    let ran = Folder::new().feed("run", b"1\n2\n'caf\xe9'\n");
    assert!(ran.status == 3 && ran.stdout == "1\n2\n" && ran.stderr.contains("line 3 is not UTF-8"), "{ran:?}");
}

#[test]
#[cfg(unix)]
fn no_program_can_make_a_command_wait_for_a_pipe() {
    let folder = Folder::new();
    let mut pipes = std::process::Command::new("mkfifo");
    assert!(
        pipes.args(["pipe.star", "pipe.stav", "pipe.stark"]).current_dir(folder.path()).status().unwrap().success()
    );
    folder.write("load.star", "load('pipe.star', 'x')\ny = x");
    folder.write("open.star", "try stark.open('pipe.stark')");
    folder.write("eval.star", "try stav.eval('pipe.stav')");
    folder.write("import.stav", "import \"./pipe.stav\" as pipe\nstruct Root {}");
    folder.write("include.stav", "struct Root {}\ninclude \"./pipe.stav\"");
    folder.write("commands", "load \"pipe.stark\"");
    for arguments in [
        "run load.star",
        "eval load.star",
        "test load.star",
        "run open.star",
        "run eval.star",
        "eval import.stav",
        "eval include.stav",
        "check import.stav pipe.stav",
        "check .",
        "shell commands",
        "fmt pipe.star",
    ] {
        let ran = folder.run(arguments);
        assert!(ran.status != 0 && ran.stderr.contains("not a regular file"), "{arguments}: {ran:?}");
    }
}
