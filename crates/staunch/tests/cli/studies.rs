//! Sweeps, params, margins, plots and the script modules, as the command has them.

use std::fs;

use crate::Folder;

#[test]
fn a_point_of_a_sweep_has_the_bytes_of_its_own_run() {
    let folder = Folder::new();
    for command in [
        "simulate m.stark --steps 2 --perturbation shove",
        "distance m.stark rise --perturbation shove",
        "verify m.stark",
    ] {
        let swept = folder.run(&format!("{command} --samples 30 -o csv --sweep PUSH=0.1..=0.7:0.3")).stdout;
        let mut expected = String::new();
        for push in ["0.1", "0.4", "0.7"] {
            let alone = folder.run(&format!("{command} --samples 30 -o csv --set PUSH={push}")).stdout;
            let (header, rows) = alone.split_once('\n').unwrap();
            expected.extend(expected.is_empty().then(|| format!("PUSH,{header}\n")));
            expected.extend(rows.lines().map(|row| format!("{push},{row}\n")));
        }
        assert_eq!(swept, expected);
    }
    assert_eq!(folder.run("verify m.stark --set PUSH=1 --sweep PUSH=1,2").status, 2);
}

#[test]
fn a_side_of_a_margin_that_is_not_reached_is_empty() {
    let run = |format| Folder::new().run(&format!("margin m.stark wide --param PUSH=0..=1 -o {format}"));
    assert_eq!((run("csv").status, &*run("csv").stdout), (0, "param,last_true,first_false\nPUSH,1,\n"));
    assert!(run("json").stdout.contains(r#""last_true": 1, "first_false": null"#));
}

#[test]
fn a_field_of_params_that_the_model_cannot_take_is_shown_where_it_is_set() {
    let folder = Folder::new();
    folder.write("p.stav", "struct Root {\n  PUSH: Str\n  PUHS: Int = 1\n}\nPUSH = \"hard\"\n");
    let ran = folder.run("verify m.stark --params p.stav");
    assert_eq!((ran.status, &*ran.stdout), (2, ""));
    for part in ["p.stav:5", "takes a number", "p.stav:3", "did you mean `PUSH`"] {
        assert!(ran.stderr.contains(part), "{}", ran.stderr);
    }
    folder.write("p.stav", "struct Root { PUSH: Int where ..2 = 3 }");
    assert_eq!(
        [folder.run("verify m.stark --params p.stav").status, folder.run("verify m.stark --params q.stav").status],
        [1, 3]
    );
}

#[test]
fn a_plot_or_a_report_replaces_its_file_whole_or_not_at_all() {
    let folder = Folder::new();
    folder.write("old.svg", "old");
    fs::hard_link(folder.path().join("old.svg"), folder.path().join("p.svg")).unwrap();
    let failed = folder.run("simulate m.stark --steps 9 --columns fragile --plot p.svg");
    assert_eq!((failed.status, &*folder.read("p.svg")), (1, "old"));

    let ran = folder.run("verify m.stark wide --plot p.svg --report r.html");
    assert_eq!((ran.status, &ran.stdout), (0, &folder.run("verify m.stark wide").stdout));
    assert!(folder.read("p.svg").ends_with("</svg>\n") && folder.read("r.html").ends_with("</html>\n"));
    assert_eq!(folder.read("old.svg"), "old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);

    let refused = ["--plot absent/p.svg", "--report .", "--plot m.stark", "--report r.pdf"].map(|flag| {
        let ran = folder.run(&format!("verify m.stark {flag}"));
        assert_eq!(ran.stdout, "");
        ran.status
    });
    assert_eq!(refused, [3, 3, 2, 2]);
}

#[test]
fn a_script_opens_files_by_the_rules_of_load() {
    let folder = Folder::new();
    folder.write("work/lib/n.stark", "variables { int n = 7; }");
    folder.write("work/lib/read.star", "def read(name)!:\n    return try stark.open(name)");
    folder.write("work/conf/c.stav", "import \"../s.stav\" as s\nstruct Root { n: Int = s.n }");
    folder.write("work/s.stav", "let n = 3");
    let script =
        "load('lib/read.star', 'read')\nprint(try stav.eval('conf/c.stav'))\nmodel = try read(NAME)\nprint(model)";
    folder.write("work/in.star", script.replace("NAME", "'n.stark'"));
    folder.write("work/out.star", script.replace("NAME", "'../../m.stark'"));
    assert_eq!(folder.run("run work/in.star").stdout, "{\"n\": 3}\n<stark.model \"work/lib/n.stark\">\n");
    assert!(folder.run("run work/out.star").stderr.contains("outside the root directory"));
    assert_eq!(folder.run("run work/out.star --root-dir .").status, 0);
}

#[test]
fn warnings_are_for_the_params_of_the_run() {
    let folder = Folder::new();
    folder.write("w.stark", "param START = 5; param N = 3;\nvariables { int a range [0, 8] = START; int b = N / 2; }");
    folder.write("p.stav", "struct Root { START: Int = 9, N: Int = 2 }");
    for (flags, expected) in [
        ("", &["K0801"][..]),
        ("--set N=4", &[]),
        ("--set START=20", &["K0806", "K0801"]),
        ("--params p.stav", &["K0806"]),
        ("--set N=4 --sweep START=0..=999", &["K0806"]),
    ] {
        let ran = folder.run(&format!("simulate w.stark --steps 0 {flags}"));
        let codes: Vec<_> = ran.stderr.split("warning[").skip(1).map(|rest| &rest[..5]).collect();
        assert_eq!((ran.status, &codes[..]), (0, expected), "{flags}");
    }
}
