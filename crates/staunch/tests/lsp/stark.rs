//! STARK, on one small model.

use crate::editor::{Editor, assert_offers};

pub const MODEL: &str = r"type Mode = Off | On;
/* How fast
 * it cools. */
param RATE = 0.5;
const STEPS = [1, 2];
variables {
  real heat range [0, 100] = 20; // In degrees.
  Mode mode = Off;
}
function cool(real from, int times) { return from - RATE * times // 2; }
component Pump {
  variables { int runs = 0; }
  controller {
    state Idle { if (heat > 30) { exec Run; } else { step Idle; } }
    state Run { runs' = runs + 1; STEPS[0] # step Idle; }
  }
  init Idle
}
component Fan { variables { } controller { state Idle { step Idle; } } init Idle }
environment { let noise = N[0, 1] in heat' = cool(heat, runs) + noise; }
penalty hot = heat;
perturbation shock = [heat <- heat + 5]@0;
distance rise = < hot;
formula safe = \D[rise, shock] < 1;
";

const NONE: [&str; 0] = [];

fn editor() -> Editor {
    Editor::new(&[("m.stark", MODEL)])
}

#[test]
fn errors_come_and_go() {
    let mut editor = editor();
    editor.replace("m.stark", "exec Run", "exec Rnu");
    let found = editor.diagnostics("m.stark");
    assert!(matches!(&found[..], [only] if only.starts_with('K') && only.ends_with(" Rnu")), "{found:?}");
    editor.replace("m.stark", "exec Rnu", "exec Run");
    assert_eq!(editor.diagnostics("m.stark"), NONE);
    editor.replace("m.stark", "penalty hot", "penalty hot = 1;\npenalty hot");
    assert_eq!(editor.published("m.stark")[0]["relatedInformation"][0]["location"]["range"]["start"]["line"], 20);
}

#[test]
fn hover_shows_types_and_comments() {
    let mut editor = editor();
    assert_eq!(editor.hover("m.stark", "- ‸RATE"), "```stark\nparam RATE: real = 0.5\n```\n\nHow fast\nit cools.");
    assert_eq!(editor.hover("m.stark", "‸heat'"), "```stark\nreal heat range [0, 100] = 20\n```\n\nIn degrees.");
    assert_eq!(editor.hover("m.stark", "= ‸cool"), "```stark\nfunction cool(real from, int times) -> real\n```");
    assert_eq!(editor.hover("m.stark", "+ ‸noise"), "```stark\nlet noise: real\n```");
    assert!(editor.hover("m.stark", "‸N[").contains("**variance**"));
}

#[test]
fn each_component_has_its_own_states() {
    let mut editor = editor();
    assert_eq!(editor.definition("m.stark", "# step ‸Idle"), ["m.stark:14 Idle"]);
    assert_eq!(editor.references("m.stark", "} } init ‸Idle"), ["m.stark:19 Idle"; 3]);
    let changed = [
        "m.stark: state Wait { if (heat > 30) { exec Run; } else { step Wait; } }",
        "m.stark: state Run { runs' = runs + 1; STEPS[0] # step Wait; }",
        "m.stark: init Wait",
    ];
    assert_eq!(editor.rename("m.stark", "state ‸Idle", "Wait").unwrap(), changed);
}

#[test]
fn a_variable_is_renamed_with_and_without_its_prime() {
    let changed = editor().rename("m.stark", "heat‸'", "warmth").unwrap().join("\n");
    assert_eq!(changed.matches("warmth").count(), MODEL.matches("heat").count());
    assert!(changed.contains("warmth' = cool(warmth, runs)") && changed.contains("[warmth <- warmth + 5]"));
}

#[test]
fn a_rename_that_would_change_the_model_is_refused() {
    let refusals = [
        ("real ‸heat", "runs", "`runs` would cause an error: `runs` is declared twice"),
        ("state ‸Run", "Idle", "`Idle` would cause an error: `Idle` is declared twice"),
        ("let ‸noise", "runs", "`runs` would clash with another name"),
        ("real ‸heat", "step", "`step` is a keyword"),
        ("function ‸cool", "sqrt", "`sqrt` is a builtin"),
        ("real ‸heat", "heat'", "`heat'` is not a name"),
    ];
    let mut editor = editor();
    refusals
        .into_iter()
        .for_each(|(place, name, why)| assert_eq!(editor.rename("m.stark", place, name).unwrap_err(), why));
}

#[test]
fn completion_knows_the_place_in_half_typed_code() {
    let mut editor = editor();
    let mut with = |old: &str, typed: &str| editor.completions("m.stark", &MODEL.replacen(old, typed, 1));
    assert_eq!(with("exec Run;", "exec ‸"), ["Idle", "Run"]);
    assert_eq!(with("init Idle\n", "init ‸\n"), ["Idle", "Run"]);
    assert_offers(&with("exec Run;", "‸"), &["heat", "mode", "runs"], &["step", "exec"], &["RATE", "Idle"]);
    assert_offers(
        &with("+ noise;", "+ max(‸"),
        &["noise"],
        &["RATE", "STEPS", "cool", "sqrt", "time"],
        &["hot", "Idle"],
    );
    assert_offers(&with("exec Run;", "if (mode == ‸)"), &[], &["On", "Off"], &[]);
    assert_offers(&with("RATE = 0.5;", "RATE = ‸"), &[], &["Off"], &["STEPS", "cool", "RATE"]);
    assert_eq!(with("Mode mode = Off;", "‸"), ["Mode", "int", "real", "bool"]);
    assert_eq!(with("[heat <- heat + 5]@0;", "[‸"), ["heat", "mode", "runs"]);
    assert_eq!(with("< hot;", "< ‸"), ["hot"]);
    assert_eq!(with("[rise, shock] < 1;", "[‸]"), ["rise"]);
    assert_eq!(with("shock] < 1;", "‸"), ["shock"]);
    assert_offers(&with("penalty hot", "pen‸\npenalty hot"), &["const"], &["penalty"], &["heat"]);
    assert_offers(&with("{ return from", "{ ret‸ from"), &["return"], &[], &[]);
}

#[test]
fn signatures_follow_the_argument() {
    let mut editor = editor();
    let mut after = |typed: &str| editor.signature("m.stark", &format!("{MODEL}penalty p = {typed}"));
    assert_eq!(after("cool(1, ‸"), "function cool(real from, «int times») -> real");
    assert_eq!(after("cool(atan2(‸), 1);"), "atan2(«y», x) -> real");
    assert_eq!(after("N[0, ‸"), "N[mean, «variance»]");
}

#[test]
fn a_document_has_an_outline_colours_and_a_layout() {
    let mut editor = editor();
    let outline = "Mode {Off, On}, RATE, STEPS, heat, mode, cool, Pump {runs, Idle, Run}, Fan {Idle}, environment, hot, \
                   shock, rise, safe";
    assert_eq!(editor.outline("m.stark"), outline);
    editor.set("m.stark", "const A=4 // 2; // half\n");
    assert_eq!(editor.tokens("m.stark"), "const:keyword A:variable 4:number 2:number // half:comment");
    assert_eq!(editor.formatted("m.stark"), "const A = 4 // 2;  // half\n");
}
