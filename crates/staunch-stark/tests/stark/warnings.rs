//! What gets a warning, and what only looks as if it should.

use staunch_stark::eval::{EvalErrorKind, RecordingObserver, Simulation};
use staunch_stark::{UntypedStarkSpecification, Value};

use crate::{compile, try_compile};

const PRELUDE: &str =
    "param P = 2.0; const T = [1.0, 2.0]; variables { int i = 1; int j = 2; real x = 0; bool b = true; }\n";

/// Each case marks the places that get `code` with `«` and `»`, and gets no other warning. It stands in `frame`, in
/// place of the `…`.
fn assert_warns(code: &str, frame: &str, cases: &[&str]) {
    for case in cases {
        let marked = format!("{PRELUDE}{}", frame.replace('…', case));
        let mut text = marked.replace(['«', '»'], "");
        let specification = UntypedStarkSpecification::parse(&text).unwrap().check().unwrap();
        for warning in specification.warnings().iter().rev() {
            assert_eq!(warning.code, Some(code), "{case}");
            let range = warning.span().unwrap().range();
            text.insert(range.end, '»');
            text.insert(range.start, '«');
        }
        assert_eq!(text, marked);
    }
}

#[test]
fn a_ratio_of_ints_that_becomes_a_real() {
    assert_warns(
        "K0801",
        "function count() { return i; } environment { … }",
        &[
            "x' = «i / j»;",
            "x' = «i / j» * 100;",
            "x' = b ? «count() / 2» : 0;",
            "b' = «i / j» > 0.5;",
            "i' = ceil(«i / j»);",
            "x' = «1 / 2»;",
            "x' = 4 / 2 + 1.0 * i / j + i // j;",
            "i' = i / j; j' = floor(x) + i / 2; x' = T[i / 2] + floor(i / j); b' = i / j > 1;",
        ],
    );
    assert_warns("K0801", "penalty p = …;", &["«i / j»"]);
}

#[test]
fn a_real_that_may_have_a_fraction_and_becomes_an_int() {
    assert_warns(
        "K0802",
        "const BIG = 1e6; function up(real r) { return ceil(r) + 1; } environment { let w = floor(x) in i' = …; }",
        &[
            "floor(x) + 1",
            "max(0, -ceil(x) * j % 3) + x // 2 + signum(x) + j ^ 2",
            "b ? w : U[up(x), T[0], BIG]",
            "«floor(x) / 2»",
            "«floor(x) + 0.5»",
            "«2 ^ j»",
            "«b ? w : x»",
            "«P»",
        ],
    );
}

#[test]
fn an_initial_value_outside_its_range() {
    assert_warns(
        "K0806",
        "variables { … }",
        &[
            "int a range [0, 8] = «20»; real c range [P, 3] = «P - 0.5»;",
            "int a range [0, 9007199254740992] = «9007199254740993»;",
            "int a range [0, 8] = 8; real c range [0, 1] = N[5, 1]; real d = 20;",
        ],
    );
}

#[test]
fn a_write_that_is_always_replaced() {
    assert_warns(
        "K0807",
        "environment { … }",
        &[
            "«i' = i + 1»; j' = 0; i' = i + 1; i' = 3;",
            "when b «i' = 1»; if (b) { «j' = 1»; } let k = 1 in { i' = k; j' = k; }",
            "«i' = 1»; if (b) { i' = 2; } else { i' = 3; }",
            "i' = 1; j' = 1; if (b) { i' = 2; } when b j' = 2;",
        ],
    );
    assert_warns(
        "K0807",
        "component C { variables {} controller { state S { … } } init S }",
        &[
            "i' = 1; if (b) { step S; } i' = 2; step S;",
            "«i' = 1»; if (b) { i' = 3; step S; } i' = 2; step S;",
            "if (b) { i' = 1; step S; } else { «j' = 1»; } i' = 2; j' = 2; step S;",
        ],
    );
    assert_warns("K0807", "perturbation p = …;", &["[«x <- 1», i <- 1, x <- 2]@0", "[x <- 1]@0; [x <- 2]@0"]);
}

#[test]
fn a_comment_that_divides() {
    assert_warns(
        "K0808",
        "…\n",
        &[
            "penalty p = x «// P»",
            "penalty p = x  «// 2»",
            "environment { x' = x «// P - 1»\n + 1; }",
            "penalty p = x // P;",
            "penalty p = (x // P)",
            "penalty p = x // 2",
            "penalty p = x; // P",
            "environment { let h = x // P in\n x' = h // P +\n 1; }",
        ],
    );
}

#[test]
fn a_name_that_hides_the_draw() {
    assert_warns(
        "K0809",
        "…",
        &[
            "variables { real R = 3; } environment { R' = 1; b' = «R < 0.5»; when 0.5 > R i' = 1; }",
            "variables { int R = 3; } environment { R' = 1; b' = «P >= R»; }",
            "variables { real R = 3; } environment { x' = 10 * «R»; }",
            "const R = 3; environment { b' = «R < 0.5»; }",
            "const R = 3.5; environment { b' = x < R; }",
            "variables { int R = 0; } environment { when R < 100 && R < i && R[0, 1] < 0.5 R' = R + 1; } penalty p = R < 0.5;",
        ],
    );
}

#[test]
fn states_that_always_exec_each_other() {
    assert_warns(
        "K0810",
        "component C { variables {} controller { … } init A }",
        &[
            "state A { i' = i + 1; «exec A;» }",
            "state A { exec B; } state B { if (b) { exec D; } else { exec B; } } state D { «exec B;» }",
            "state A { if (R < 0.5) { exec A; } else { exec B; } } state B { step A; }",
        ],
    );
}

#[test]
fn an_index_may_be_any_whole_number() {
    let run = |index: &str| {
        let program = compile(&format!("{PRELUDE}environment {{ x' = T[{index}]; }}"));
        let mut simulation = Simulation::new(&program, 0).unwrap();
        simulation.run(1, &mut RecordingObserver::default()).map_err(|error| error.kind)?;
        Ok(simulation.state()[2])
    };
    for index in ["floor(x) + 1", "1.0", "x + 1", "P / 2"] {
        assert_eq!(run(index), Ok(Value::Real(2.0)), "{index}");
    }
    assert_eq!(run("x + 0.5"), Err(EvalErrorKind::IndexNotWhole));
    assert_eq!(run("x / x"), Err(EvalErrorKind::IndexNotWhole));
    assert_eq!(run("x + 2"), Err(EvalErrorKind::OutsideTable(2)));
    assert_eq!(try_compile(&format!("{PRELUDE}const C = T[0.5];")).unwrap_err()[0].code, Some("K0308"));
}
