use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::{Folder, MODEL, Ran, staunch};

#[test]
fn each_format_holds_the_same_rows() {
    let folder = Folder::new();
    let rows = |format: &str| {
        folder.run(&format!("simulate m.stark --steps 1 --columns sample,light,on,count -o {format}")).stdout
    };
    assert_eq!(rows("csv"), "step,sample,var.sample,light,on,count\n0,0,0,Red,true,0\n1,0,1,Green,true,1\n");
    let table = [
        "step  sample  var.sample  light  on    count",
        "   0       0           0  Red    true      0",
        "   1       0           1  Green  true      1\n",
    ];
    assert_eq!(rows("table"), table.join("\n"));
    let last = json!({"step": 1, "sample": 0, "var.sample": 1, "light": "Green", "on": true, "count": 1});
    assert_eq!(serde_json::from_str::<Value>(&rows("json")).unwrap()[1], last);
}

#[test]
fn json_is_well_formed_with_infinities_with_many_rows_and_with_none() {
    let folder = Folder::new();
    folder.write("inf.stark", "variables { real x = -1 / 0.0; }");
    let rows = |arguments: &str| {
        serde_json::from_str::<Vec<Value>>(&folder.run(&format!("{arguments} -o json")).stdout).unwrap()
    };
    let many = rows("simulate inf.stark --steps 2 --samples 30000");
    assert_eq!((many.len(), &many[89_999]), (90_000, &json!({"step": 2, "sample": 29_999, "x": "-inf"})));
    folder.write("empty.stark", "");
    assert!(rows("simulate empty.stark --steps 1 --summary").is_empty());
}

#[test]
fn the_exit_status_tells_the_outcome() {
    let folder = Folder::new();
    folder.write("wrong.stark", "const A = B;");
    folder.write("m.txt", MODEL);
    folder.write("loop.star", "while json: pass");
    let cases = [
        ("verify m.stark wide", 0),
        ("check wrong.stark m.stark", 1),
        ("verify m.stark --samples 1000000000000", 1),
        ("simulate m.stark --steps 1000000001", 1),
        ("verify m.stark wdie", 2),
        ("verify m.stark --set PUSH=true", 2),
        ("verify m.stark --z -1", 2),
        ("verify m.stark --bootstrap 1", 2),
        ("verify m.stark --confidence 95", 2),
        ("verify m.stark --samples 9 --max-samples 99", 2),
        ("verify m.stark --boolean --confidence 0.9", 2),
        ("verify m.stark --set PUSH=1 --set PUSH=2", 2),
        ("verify m.stark wide --set PUSH=1 --set PUSH=1.0 --samples 1e3 -o CSV", 0),
        ("simulate m.stark --steps 1 --sample 3 --samples 9", 2),
        ("check m.txt", 2),
        ("check m.stark loop.star --recursion", 1),
        ("verify loop.star", 2),
        ("check missing.stark wrong.stark", 3),
        ("verify m.stark --set PUSH=1", 4),
        ("verify m.stark --samples 100", 5),
    ];
    for (arguments, status) in cases {
        let ran = folder.run(arguments);
        let is_failure = (1..=3).contains(&status);
        assert_eq!(
            (ran.status, ran.stdout.is_empty(), ran.stderr.is_empty()),
            (status, is_failure, !is_failure),
            "{arguments}"
        );
    }
}

#[test]
fn a_request_that_cannot_fit_names_its_size_and_the_flag() {
    let stderr = Folder::new().run("simulate m.stark --steps 1 --samples 1000000000000").stderr;
    assert!(stderr.contains(" TiB of memory") && stderr.contains("lower `--samples`"), "{stderr}");
}

#[test]
fn an_unknown_verdict_names_enough_samples_to_decide_it() {
    let folder = Folder::new();
    let stdout = folder.run("verify m.stark close --samples 300").stdout;
    let advice = stdout.split('`').find(|part| part.starts_with("--samples ")).unwrap();
    assert_eq!(folder.run(&format!("verify m.stark close {advice}")).status, 0);
}

#[test]
fn beside_csv_the_reason_for_an_unknown_verdict_goes_to_stderr() {
    let ran = Folder::new().run("verify m.stark close --max-samples 100 -o csv");
    assert_eq!(ran.stdout, "formula,step,verdict\nclose,0,unknown\n");
    assert!(ran.stderr.starts_with("1 verdict is unknown") && ran.stderr.contains("--max-samples"), "{ran:?}");
}

#[test]
fn the_evidence_is_escaped_and_its_witness_is_replayed_by_the_command_that_is_shown() {
    let folder = Folder::new();
    folder.write("m.stark", format!("{}formula trivial = true;", MODEL.replace("x + PUSH", "x + PUSH * R")));
    let flags = "--set PUSH=3 --seed 5 --at 2";
    let csv = folder.run(&format!("verify m.stark close trivial {flags} --evidence -o csv")).stdout;
    assert!(
        csv.contains(r#"close,2,false,"\D[rise, shove] < 0.51",2,2,"#) && csv.ends_with("\ntrivial,2,true,,,,,,,,\n"),
        "{csv}"
    );
    let json = folder.run(&format!("verify m.stark close {flags} --evidence -o json")).stdout;
    let row = &serde_json::from_str::<Value>(&json).unwrap()[0];
    assert_eq!((&row["atom"], &row["samples"]), (&json!(r"\D[rise, shove] < 0.51"), &json!(1024)));

    let table = folder.run(&format!("verify m.stark close {flags}")).stdout;
    let replay = table.lines().last().unwrap().trim().strip_prefix("staunch ").unwrap();
    let replayed = folder.run(&format!("{replay} -o csv")).stdout;
    let all = folder.run(
        "simulate m.stark --steps 2 --samples 1024 --perturbation shove --applied-at 2 --set PUSH=3 --seed 5 -o csv",
    );
    let own = all.stdout.lines().skip(1).filter(|line| line.split(',').nth(1) == Some(&row["witness"].to_string()));
    assert_eq!(Vec::from_iter(replayed.lines().skip(1)), Vec::from_iter(own));
}

#[test]
fn rounding_never_puts_a_figure_on_the_wrong_side_of_the_threshold() {
    let stdout = Folder::new().run("verify m.stark close --boolean --set PUSH=0.50999994").stdout;
    assert!(stdout.contains(" 0.5099999 "), "{stdout}");
}

#[test]
fn every_error_is_one_json_object_on_a_line() {
    let folder = Folder::new();
    for arguments in [
        "verify m.stark --at x",
        "verify m.stark nope",
        "check missing.stark",
        "simulate m.stark --steps 9 --columns fragile",
    ] {
        let error: Value =
            serde_json::from_str(&folder.run(&format!("{arguments} --message-format json")).stderr).unwrap();
        assert!(error["severity"] == "error" && error["labels"].is_array(), "{error}");
    }
}

#[test]
fn colour_is_off_unless_it_is_asked_for() {
    let folder = Folder::new();
    for arguments in ["verify m.stark", "verify m.stark nope", "verify --nope"] {
        let is_coloured = |ran: Ran| (ran.stdout + &ran.stderr).contains('\x1b');
        assert!(
            !is_coloured(folder.run(arguments)) && is_coloured(folder.run(&format!("--color always {arguments}"))),
            "{arguments}"
        );
    }
}

#[test]
fn the_rows_before_an_error_stand() {
    let ran = Folder::new().run("simulate m.stark --steps 9 --columns fragile -o csv");
    assert_eq!((ran.status, ran.stdout.as_str()), (1, "step,sample,fragile\n0,0,0\n1,0,0\n2,0,1\n"));
    assert!(ran.stderr.contains("at step 3, in sample 0"), "{}", ran.stderr);
}

#[test]
fn a_no_break_space_in_a_model_is_a_blank() {
    let folder = Folder::new();
    let expected = folder.run("verify m.stark");
    folder.write("m.stark", MODEL.replace(" = ", "\u{a0}= "));
    assert_eq!(folder.run("verify m.stark"), expected);
}

/// A run that would take hours, once its first row has come.
fn streaming(folder: &Folder) -> Child {
    let mut command = staunch(folder.path(), "simulate m.stark --steps 1000000000 --samples 100 -o csv");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().nth(1).unwrap().unwrap().starts_with("0,0,"));
    child
}

#[test]
fn a_closed_pipe_ends_a_run_quietly() {
    let mut child = streaming(&Folder::new());
    drop(child.stdout.take());
    assert_eq!(Ran::from(child.wait_with_output().unwrap()), Ran::quiet(0));
}
