//! The search for a verdict: its rounds, where it stops, what is exact, and how often it is wrong.

use staunch_core::limits::Bytes;
use staunch_stark::Value;
use staunch_stark::eval::{
    Analysis, Ci, Doubt, EvalErrorKind, EvolutionSequence, Family, Fuel, Options, Round, Semantics, Stop, TruthValue,
    Verdict,
};

use crate::compile;

/// `p` breaks three samples in ten, so `d` is 0.3. `q` moves an unbounded penalty by a half, so `e` is 0.5.
const MODEL: &str = r"
    param C = 0.3;
    variables { bool weak = R < 0.3; bool down = false; real x = N[0, 1]; bool never = false; }
    penalty harm = down; penalty level = x; penalty freak = never;
    perturbation p = [down <- weak, never <- x > 9]@0; perturbation q = [x <- x + 0.5]@0;
    distance d = < harm; distance e = < level; distance unseen = < freak;
";

fn verdict(formula: &str, options: Options) -> Verdict {
    let program = compile(&format!("{MODEL} formula f = {formula};"));
    let analysis = Analysis::new(&program, options).unwrap();
    analysis.verify(&[program.formula("f").unwrap()], &[0], Semantics::ThreeValued).unwrap()[0]
}

fn outcome(formula: &str, options: Options) -> (TruthValue, u64, Option<Stop>) {
    let verdict = verdict(formula, options);
    (verdict.truth, verdict.evidence.unwrap().samples, verdict.stop)
}

fn up_to(max_samples: u64) -> Options {
    Options { max_samples: Some(max_samples), ..Options::default() }
}

#[test]
fn the_sample_grows_until_the_verdict_is_decided_or_the_search_must_stop() {
    use TruthValue::{False, True, Unknown};
    assert_eq!(outcome(r"\D[d, p] <= 0.5", Options::default()), (True, 1024, None));
    assert_eq!(outcome(r"\D[d, p] <= 0.293", Options::default()), (False, 16_384, None));
    assert_eq!(outcome(r"\D[d, p] <= 0.3", up_to(20_000)), (Unknown, 20_000, Some(Stop::MaxSamples)));
    assert_eq!(outcome(r"\D[d, p] <= 0.3", up_to(10)), (Unknown, 10, Some(Stop::MaxSamples)));
    assert_eq!(outcome(r"\D[unseen, p] <= 0", Options::default()), (Unknown, 65_536, Some(Stop::NoDifference)));
    let fixed = Options { samples: Some(50), scale: Some(4), ..Options::default() };
    assert_eq!(outcome(r"\D[d, p] <= 0.3", fixed), (Unknown, 200, Some(Stop::FixedSamples)));
    let cramped = Options { max_memory: Bytes(1 << 20), ..Options::default() };
    assert_eq!(outcome(r"\D[d, p] <= 0.3", cramped), (Unknown, 4096, Some(Stop::Memory)));
}

#[test]
fn a_round_that_costs_too_much_is_left_out_unless_it_is_asked_for() {
    // The price of a step counts a call that no sample makes.
    let functions: String =
        (0..17).map(|i| format!("function g{}(real v) {{ return g{i}(v) + g{i}(v + 1); }}", i + 1)).collect();
    let program = compile(&format!(
        r"function g0(real v) {{ return v; }} {functions}
        variables {{ real x = R; real y = 0; }} environment {{ when x > 5 y' = g17(x); }}
        penalty low = x < 0.3; perturbation p = [x <- 1]@0; distance d = \G[100, 100] > low; formula f = \D[d, p] <= 0.3;"
    ));
    let outcome = |options| {
        let analysis = Analysis::new(&program, options).unwrap();
        let verdict = analysis.verify(&[program.formula("f").unwrap()], &[0], Semantics::ThreeValued).unwrap()[0];
        (verdict.evidence.unwrap().samples, verdict.stop)
    };
    assert_eq!(outcome(Options::default()), (4096, Some(Stop::Cost)));
    assert_eq!(outcome(up_to(10_000)), (10_000, Some(Stop::MaxSamples)));
}

#[test]
fn an_unknown_verdict_says_why() {
    let doubt = |formula, samples| {
        verdict(formula, Options { samples: Some(samples), ..Options::default() }).evidence.unwrap().doubt.unwrap()
    };
    assert!(matches!(doubt(r"\D[unseen, p] <= 0", 1000), Doubt::ZeroThreshold { high: 0.003..0.005 }));
    assert!(matches!(doubt(r"\D[e, q] <= 0.6", 100), Doubt::WideReach { reach: 8.0..16.0, needed: Some(500..), .. }));
    assert_eq!(doubt(r"\D[e, q] <= 1000", 29), Doubt::FewSamples { needed: Some(30) });

    let Doubt::FewSamples { needed: Some(needed) } = doubt(r"\D[d, p] <= 0.33", 400) else { panic!() };
    let advised = Options { samples: Some(needed), ..Options::default() };
    assert_eq!(verdict(r"\D[d, p] <= 0.33", advised).truth, TruthValue::True);
}

#[test]
fn only_the_atoms_that_still_matter_get_more_samples() {
    let fuel = |formula| {
        let options = up_to(100_000);
        let monitor = options.monitor.clone();
        verdict(formula, options);
        assert_eq!(monitor.round(), Some(Round { number: 4, pairs: 100_000 }));
        monitor.fuel.used()
    };
    let alone = fuel(r"\D[d, p] <= 0.3");
    assert!(fuel(r"\D[e, q] <= 9 && \D[d, p] <= 0.3") < alone + alone / 20);
    assert!(fuel(r"(\D[e, q] <= 0.5 || \D[e, q] <= 9) && \D[d, p] <= 0.3") < alone + alone / 20);
    assert!(fuel(r"\D[e, q] <= 0.5 && \D[d, p] <= 0.3") > alone + alone / 2);
}

#[test]
fn each_round_is_paid_for_and_the_plan_names_the_price_of_the_first() {
    let program = compile(&format!(r"{MODEL} formula easy = \D[d, p] <= 0.9; formula hard = \D[d, p] <= C;"));
    let run = |name, fuel| {
        let mut options = Options::default();
        options.monitor.fuel = Fuel::new(fuel);
        Analysis::new(&program, options).unwrap().check(program.formula(name).unwrap(), 0).map_err(|error| error.kind)
    };
    let analysis = Analysis::new(&program, Options::default()).unwrap();
    let price = analysis.fuel_of_verify(&[program.formula("easy").unwrap()], &[0], Semantics::ThreeValued).unwrap();
    assert_eq!(run("easy", price), Ok(TruthValue::True));
    assert_eq!(run("easy", price - 1), Err(EvalErrorKind::OutOfFuel));
    assert_eq!(run("hard", 10 * price), Err(EvalErrorKind::OutOfFuel));
}

#[test]
fn members_that_differ_in_a_threshold_share_every_round() {
    let program = compile(&format!(r"{MODEL} formula f = \D[d, p] <= C;"));
    let family = Family::new(&program, &[program.param("C").unwrap()], Bytes(1 << 26));
    let has_simulated = |threshold| {
        let options = up_to(20_000);
        let analysis = family.member(&[Value::Real(threshold)]).unwrap().analysis(options.clone()).unwrap();
        analysis.check(program.formula("f").unwrap(), 5).unwrap();
        options.monitor.progress() > 0.0
    };
    assert_eq!([0.9, 0.8, 0.3, 0.301, 0.27].map(has_simulated), [true, false, true, false, false]);
}

#[test]
fn a_distance_is_exact_at_the_steps_that_no_draw_or_no_perturbation_reaches() {
    // The intervals at steps 0 to 3: `0` and `v` are points, at 0 and elsewhere, and `~` is not one.
    let cases = [
        ("x' = x + N[0, 1];", "[x <- x + 1]@0", "v~~~"),
        ("x' = x + N[0, 1];", "[x <- x + 1]@2", "00~~"),
        ("x' = x + N[0, 1];", "[y <- R]@0", "0000"),
        ("x' = x + N[0, 0]; y' = R;", "[x <- x + 1]@0", "vvvv"),
        ("x' = R;", "[x <- x + 1]@0", "v000"),
        ("x' = y + R; y' = z;", "[z <- 1]@0", "00~~"),
        ("if (y > 0) x' = R;", "[y <- 1]@1", "00~~"),
        ("when OFF x' = y + R;", "[y <- 1]@0", "0000"),
    ];
    for (environment, perturbation, expected) in cases {
        let program = compile(&format!(
            "const OFF = false; variables {{ real x = 0; real y = 0; real z = 0; }} environment {{ {environment} }}
            penalty level = x; perturbation p = {perturbation}; distance d = <> level;"
        ));
        let analysis = Analysis::new(&program, Options { samples: Some(100), ..Options::default() }).unwrap();
        let measured =
            analysis.distance(program.distance("d").unwrap(), program.perturbation("p").unwrap(), 0, &[0, 1, 2, 3]);
        let kind = |Ci { low, high, .. }| {
            if low < high {
                '~'
            } else if high == 0.0 {
                '0'
            } else {
                'v'
            }
        };
        let kinds: String = measured.unwrap().iter().map(|measured| kind(measured.ci)).collect();
        assert_eq!(kinds, expected, "{environment} {perturbation}");
    }
}

#[test]
fn a_draw_reaches_a_penalty_through_a_function_that_was_also_called_before_it() {
    // The function is too large to be inlined. The controller calls it before `x` is random, and the environment after.
    let body = vec!["min(x, 9)"; 150].join(" + ");
    let program = compile(&format!(
        "variables {{ real x = 0; real y = 0; real seen = 0; }}
        function large() {{ return ({body}) / 150; }}
        component C {{ variables {{ }} controller {{ state S {{ seen' = large(); x' = R; step S; }} }} init S }}
        environment {{ y' = y * large(); }}
        penalty level = y; perturbation p = [y <- 1]@0; distance d = < level;"
    ));
    let analysis = Analysis::new(&program, Options { samples: Some(100), ..Options::default() }).unwrap();
    let measured = analysis.distance(program.distance("d").unwrap(), program.perturbation("p").unwrap(), 0, &[1]);
    let Ci { low, high, .. } = measured.unwrap()[0].ci;
    assert!(low < 0.5 && 0.5 < high, "{low} {high}");
}

#[test]
fn with_few_samples_only_a_proven_range_bounds_a_distance() {
    let high = |variables: &str| {
        let program = compile(&format!(
            "variables {{ {variables} }} environment {{ x' = x / 2; }} penalty level = x;
            perturbation p = [x <- x + 1]@0; distance d = < level;"
        ));
        let analysis = Analysis::new(&program, Options { samples: Some(3), ..Options::default() }).unwrap();
        analysis.distance(program.distance("d").unwrap(), program.perturbation("p").unwrap(), 0, &[2]).unwrap()[0]
            .ci
            .high
    };
    assert_eq!(high("real x = R;"), 0.5);
    assert_eq!(high("real x range [-8, 8] = N[0, 1];"), 4.0);
    assert_eq!(high("real x = N[0, 1];"), f64::INFINITY);
}

#[test]
fn the_witness_is_the_pair_furthest_apart_and_can_be_replayed_alone() {
    let program = compile(
        r"variables { real x = 0; real gain = 1; } environment { x' = x + gain * N[0, 1]; } penalty level = x;
        perturbation p = [gain <- 1 + R]@0; distance d = \G[0, 4] > level; formula f = \G[2, 2] \D[d, p] <= 0.01;",
    );
    let analysis = Analysis::new(&program, Options::default()).unwrap();
    let evidence =
        analysis.verify(&[program.formula("f").unwrap()], &[0], Semantics::ThreeValued).unwrap()[0].evidence.unwrap();
    let step = evidence.measurement.attained_at.unwrap();
    let falls = |first, samples| {
        let [nominal, perturbed] = [None, Some((evidence.atom.perturbation, evidence.step))].map(|applied| {
            let options = Options { samples: Some(samples), ..Options::default() };
            let sequence = EvolutionSequence::perturbed(&program, &[program.column("x").unwrap()], applied, options);
            let mut sequence = sequence.unwrap().starting_at_sample(first).unwrap();
            Vec::from_iter(sequence.sample(step..=step).unwrap().set(step, 0).values().map(Value::to_real))
        });
        Vec::from_iter(nominal.iter().zip(perturbed).map(|(x, y)| x - y))
    };
    let largest = falls(0, evidence.samples).into_iter().fold(0.0, f64::max);
    assert_eq!(falls(evidence.witness.unwrap(), 1), [largest]);
}

#[test]
fn a_verdict_at_the_edge_is_wrong_no_more_often_than_its_risk() {
    // Each atom has the distance 0.05, or 0.1 at its worst step, and each formula is true or false by a hair.
    let model = r"
        variables { bool worn = false; bool failed = false; real x = 0; }
        environment { failed' = R < (worn ? 0.15 : 0.1); x' = worn ? R[0.1, 1.1] : R; }
        penalty failure = failed; penalty level = x; perturbation wear = [worn <- true]@0;
        distance d = \G[1, 1] < failure; distance worst = \G[1, 20] < level; distance best = \F[1, 20] < level;
        distance each = \G[1, 10] (< level <= 0.1001);";
    for (formula, wrong) in [
        (r"\G[0, 19] \D[d, wear] <= 0.05001", TruthValue::False),
        (r"\F[0, 19] \D[d, wear] <= 0.04999", TruthValue::True),
        (r"!(\D[d, wear] <= 0.9 \U[0, 9] \D[d, wear] > 0.05001)", TruthValue::False),
        (r"\D[worst, wear] <= 0.1001", TruthValue::False),
        (r"\D[best, wear] <= 0.0999", TruthValue::True),
        (r"\D[each, wear] == 0", TruthValue::False),
    ] {
        let program = compile(&format!("{model} formula f = {formula};"));
        let is_wrong = |&seed: &u64| {
            let options = Options { seed, confidence: Some(0.8), ..up_to(2048) };
            Analysis::new(&program, options).unwrap().check(program.formula("f").unwrap(), 0) == Ok(wrong)
        };
        // A method with a risk of exactly 0.2 stays within 19 of 50 in all but one of 1,000 trials.
        assert!((0..50).filter(is_wrong).count() <= 19, "{formula}");
    }
}

#[test]
fn options_that_exclude_each_other_or_allow_no_interval_are_refused() {
    let default = Options::default;
    let refusal = |options: Options| options.method().unwrap_err().kind;
    let conflict = EvalErrorKind::ConflictingOptions;
    assert_eq!(refusal(Options { samples: Some(9), ..up_to(99) }), conflict("max_samples", "samples"));
    assert_eq!(refusal(Options { scale: Some(9), ..up_to(99) }), conflict("max_samples", "scale"));
    assert_eq!(refusal(Options { bootstrap: Some(9), ..up_to(99) }), conflict("max_samples", "bootstrap"));
    assert_eq!(refusal(Options { confidence: Some(0.9), z: Some(2.0), ..default() }), conflict("confidence", "z"));
    assert_eq!(refusal(Options { bootstrap: Some(1), ..default() }), EvalErrorKind::OneResample);
    assert_eq!(refusal(up_to(0)), EvalErrorKind::EmptySampleSet);
    for confidence in [0.5, 1.0, 95.0, f64::NAN] {
        assert_eq!(refusal(Options { confidence: Some(confidence), ..default() }), EvalErrorKind::InvalidConfidence);
    }
    assert_eq!(refusal(Options { z: Some(0.6), ..default() }), EvalErrorKind::InvalidConfidence);
}

#[test]
fn nested_windows_take_memory_in_proportion_to_their_number() {
    let windows = r"\G[0, 1] \F[0, 1] ".repeat(300);
    let program = compile(&format!(
        r"variables {{ real x = 0; }} penalty level = x; perturbation p = [x <- 1]@0; distance d = < level;
        distance nested = {windows} d; formula f = {windows} \D[d, p] == 1 && \D[nested, p] == 1;"
    ));
    let options = Options { samples: Some(1), max_memory: Bytes(4 << 20), ..Options::default() };
    assert_eq!(Analysis::new(&program, options).unwrap().check(program.formula("f").unwrap(), 0), Ok(TruthValue::True));
}
