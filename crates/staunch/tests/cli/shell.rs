use std::fs;

use crate::{Folder, Ran};

fn run_script(folder: &Folder, script: &str) -> Ran {
    folder.write("run.stark", script);
    folder.run("shell run.stark")
}

#[test]
fn queries_answer_in_the_order_asked_and_agree_with_the_commands() {
    let folder = Folder::new();
    let script = "load \"m.stark\" // the model\nset size=2\n/* eval level at 1\nprint */\neval count at 4,0\nprint\n\
        set m = 50\nset size = 1000\ncheck threevalued close from 0 to 2 every 1\nprint\ncompute rise after shove at 1 at 2\nprint\nquit\nprint";
    let value =
        folder.run("distance m.stark rise --perturbation shove --applied-at 1 --at 2 --bootstrap 50 -o csv").stdout;
    let value = value.lines().nth(1).unwrap().split(',').nth(1).unwrap();
    let expected = Ran {
        status: 0,
        stdout: format!("4, 4.0, 4.0\n0, 0.0, 0.0\n0, 0.0\n1, 0.0\n2, {value}\n"),
        stderr: run_script(&folder, script).stderr,
    };
    assert!(expected.stderr.starts_with("2 verdicts are unknown") && expected.stderr.contains("try `size "));
    assert_eq!(run_script(&folder, script), expected);
    for line_end in ["\r\n", "\r"] {
        assert_eq!(run_script(&folder, &format!("\u{feff}{}", script.replace('\n', line_end))), expected);
    }
}

#[test]
fn until_m_is_set_the_runs_are_paired() {
    let folder = Folder::new();
    folder.write("m.stark", crate::MODEL.replace("x + PUSH", "x + R"));
    for (settings, flags) in
        [("", ""), ("set scale = 3", ""), ("set size = 7", "--samples 70"), ("set m = 0", "--samples 1 --bootstrap 0")]
    {
        let rows = folder.run(&format!("distance m.stark rise --perturbation shove {flags} -o csv")).stdout;
        let value = rows.lines().nth(1).unwrap().split(',').nth(1).unwrap();
        let ran =
            run_script(&folder, &format!("load \"m.stark\"\n{settings}\ncompute rise after shove at 0 at 0\nprint"));
        assert_eq!(ran.stdout, format!("0, {value}\n"), "{settings}");
    }
}

#[test]
fn after_a_failure_the_script_goes_on_but_nothing_stale_answers() {
    let folder = Folder::new();
    for failing in ["eval fragile at 3", "eval nope at 0", "evl count at 0", "load \"missing.stark\"\neval count at 0"]
    {
        let ran = run_script(&folder, &format!("load \"m.stark\"\neval count at 1\n{failing}\nsave in \"out\"\ninfo"));
        assert!(ran.status == 1 && ran.stdout.starts_with("size is not set"), "{ran:?}");
        assert!(!folder.path().join("out.csv").exists(), "{failing}");
    }
}

#[test]
fn a_result_outlasts_a_failure_of_anything_but_a_query() {
    let ran = run_script(&Folder::new(), "load \"m.stark\"\neval count at 1\nfrobnicate\ncd \"missing\"\nprint");
    assert_eq!((ran.status, ran.stdout.as_str()), (1, "1, 1.0\n"));
}

#[test]
fn standard_input_is_a_script_whose_errors_have_their_lines() {
    let ran = Folder::new().feed("shell", "load \"m.stark\"\npenalties\nset size = 0\n");
    assert!(
        ran.status == 1 && ran.stdout == "level\ncount\nfragile\n" && ran.stderr.contains("<stdin>:3:12"),
        "{ran:?}"
    );
}

#[test]
#[cfg(unix)]
fn save_replaces_a_file_through_its_link_and_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    let (results, target) = (folder.path().join("my results"), folder.path().join("kept.csv"));
    fs::create_dir(&results).unwrap();
    folder.write("kept.csv", "old");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("../kept.csv", results.join("link.csv")).unwrap();

    let ran = run_script(
        &folder,
        "load \"m.stark\"\neval count at 2\ncd \"my results\"\nsave in \"link\"\nsave in \"new.csv\"\nls",
    );
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("link.csv\nnew.csv\n", ""));
    assert_eq!([folder.read("kept.csv"), folder.read("my results/new.csv")], ["2, 2.0\n"; 2]);
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
}
