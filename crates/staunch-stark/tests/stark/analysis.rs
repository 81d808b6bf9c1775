//! Evidence, laziness and errors in an analysis.

use staunch_core::limits::Bytes;
use staunch_stark::Value;
use staunch_stark::eval::{
    Analysis, EvalError, EvalErrorKind, Family, MemoryCause, Options, Semantics, TruthValue, Verdict,
};

use crate::compile;

/// Applied at step t, `p` moves `level` by 0, 3, 1, 4, 2, 0, … at once. `broken` fails from step 2 on.
const MODEL: &str = r"
    variables { int t = 0; real x = 0; } environment { t' = t + 1; }
    penalty level = x; penalty broken = 1 / max(0, 2 - t);
    perturbation p = [x <- 3 * t % 5]@0;
    distance d = < level; distance failing = \G[0, 9] < broken;
";

fn verdict(formula: &str) -> Result<Verdict, EvalError> {
    let program = compile(&format!("{MODEL} formula f = {formula};"));
    let analysis = Analysis::new(&program, Options { samples: Some(4), ..Options::default() })?;
    Ok(analysis.verify(&[program.formula("f").unwrap()], &[0], Semantics::ThreeValued)?[0])
}

#[test]
fn the_evidence_is_the_first_atom_that_decides_or_else_the_nearest_to_it() {
    let cases = [
        (r"\G[0, 40] \D[d, p] <= 2.5", false, 1, 3.0),
        (r"\G[0, 40] \D[d, p] <= 5", true, 3, 4.0),
        (r"\F[2, 40] \D[d, p] >= 2", true, 3, 4.0),
        (r"!\F[0, 2] \D[d, p] > 9", true, 1, 3.0),
        (r"\D[d, p] < 4 \U[0, 40] \D[d, p] == 2", false, 3, 4.0),
        (r"true && \G[4, 4] \D[d, p] <= 2", true, 4, 2.0),
    ];
    for (formula, truth, step, value) in cases {
        let verdict = verdict(formula).unwrap();
        let evidence = verdict.evidence.unwrap();
        assert_eq!(
            (verdict.truth, evidence.step, evidence.measurement.ci.value),
            (truth.into(), step, value),
            "{formula}"
        );
    }
    assert!(verdict("false").unwrap().evidence.is_none());
}

#[test]
fn an_atom_that_cannot_change_the_verdict_cannot_fail_it() {
    assert_eq!(verdict(r"\D[d, p] <= 0 || \D[failing, p] <= 0").unwrap().truth, TruthValue::True);
    let error = verdict(r"\D[d, p] <= 0 && \D[failing, p] <= 0").unwrap_err();
    assert_eq!((error.kind, error.moment.unwrap().step), (EvalErrorKind::DivisionByZero, 2));
}

#[test]
fn a_distance_that_is_exactly_its_threshold_compares_equal() {
    for shift in ["0.1", "0.3", "0.7", "1e-200", "1e305"] {
        let program = compile(&format!(
            r"variables {{ real x = 0; }} penalty level = x; perturbation p = [x <- {shift}]@0;
            distance d = < level; formula f = \D[d, p] == {shift};"
        ));
        let analysis = Analysis::new(&program, Options { samples: Some(49), ..Options::default() }).unwrap();
        assert_eq!(analysis.check(program.formula("f").unwrap(), 0), Ok(TruthValue::True), "{shift}");
    }
}

#[test]
fn the_earliest_error_of_either_ensemble_is_reported() {
    let program = compile(
        "variables { int fuse = 5; int q = 0; } environment { fuse' = fuse - 1; q' = 1 / fuse; }
        penalty level = q; perturbation p = [fuse <- fuse - 2]@0; distance d = < level;",
    );
    let analysis = Analysis::new(&program, Options::default()).unwrap();
    let moment = analysis
        .distance(program.distance("d").unwrap(), program.perturbation("p").unwrap(), 1, &[9])
        .unwrap_err()
        .moment
        .unwrap();
    assert_eq!((moment.step, moment.sample, moment.replica.unwrap().applied_at), (4, 0, 1));
}

#[test]
fn a_request_that_cannot_fit_is_refused_with_its_cause() {
    let program = compile(&format!(r"{MODEL} formula f = \D[d, p] < 1; formula long = \G[0, 100000000] f;"));
    let refusal = |formula, options| match Analysis::new(&program, options)
        .unwrap()
        .check(program.formula(formula).unwrap(), 0)
    {
        Err(EvalError { kind: EvalErrorKind::OutOfMemory { cause, needed, limit }, .. }) if needed > limit => {
            Some(cause)
        }
        result => result.map(|_| None).unwrap(),
    };
    let options = || Options { max_memory: Bytes(64 << 20), ..Options::default() };
    assert_eq!(refusal("f", options()), None);
    assert_eq!(
        refusal("f", Options { samples: Some(10_000_000), scale: Some(1), ..options() }),
        Some(MemoryCause::Samples)
    );
    assert_eq!(
        refusal("f", Options { samples: Some(u64::MAX), scale: Some(u64::MAX), bootstrap: Some(0), ..options() }),
        Some(MemoryCause::Replicas)
    );
    assert_eq!(refusal("f", Options { bootstrap: Some(u64::MAX), ..options() }), Some(MemoryCause::Bootstrap));
    assert_eq!(refusal("long", options()), Some(MemoryCause::Steps));
}

#[test]
fn another_thread_can_follow_and_cancel_a_run() {
    let program = compile(&format!(r"{MODEL} distance far = \G[1000000000, 1000000000] d;"));
    let options = Options::default();
    let monitor = options.monitor.clone();
    let run = std::thread::spawn(move || {
        Analysis::new(&program, options)?.distance(
            program.distance("far").unwrap(),
            program.perturbation("p").unwrap(),
            0,
            &[0],
        )
    });
    while monitor.progress() == 0.0 && !run.is_finished() {
        std::thread::yield_now();
    }
    monitor.cancellation.cancel();
    assert_eq!(run.join().unwrap().unwrap_err().kind, EvalErrorKind::Cancelled);
}

#[test]
fn a_family_does_not_simulate_again_what_its_params_leave_alone() {
    let ir = compile(
        r"param DRIFT = 0.0; param PUSH = 1.0; param LIMIT = 1.0; const HALF = LIMIT / 2;
        variables { real x = 0; } environment { x' = x + N[DRIFT, 1]; }
        penalty level = x; perturbation shove = [x <- x + PUSH]@0;
        distance rise = \G[0, 10] (< level <= LIMIT); formula calm = \D[rise, shove] <= HALF;",
    );
    let family = Family::new(&ir, &["DRIFT", "PUSH", "LIMIT"].map(|name| ir.param(name).unwrap()), Bytes(1 << 26));
    // The nominal ensemble takes 100 steps, and the perturbed one 10 steps of 10 replicas.
    let simulated = |values: [f64; 3]| {
        let options = Options { samples: Some(20), bootstrap: Some(50), ..Options::default() };
        let analysis = family.member(&values.map(Value::Real)).unwrap().analysis(options.clone()).unwrap();
        analysis.check(ir.formula("calm").unwrap(), 90).unwrap();
        options.monitor.progress()
    };
    let shares = [[0.0, 1.0, 1.0], [0.0, 1.0, 2.0], [0.0, 2.0, 2.0], [1.0, 2.0, 2.0], [0.0, 1.0, 3.0]].map(simulated);
    assert_eq!(shares, [1.0, 0.0, 0.5, 1.0, 0.0]);
}

#[test]
fn a_trace_has_each_atom_with_the_threshold_around_it() {
    let ir = compile(
        r"variables { real x = 0; } penalty level = x; perturbation ramp = ([x <- x + 1]@0)^*;
        distance both = max(\G[1, 2] < level, \F[0, 0] (<> level <= 7));",
    );
    let analysis = Analysis::new(&ir, Options::default()).unwrap();
    let traces = analysis.trace(ir.distance("both").unwrap(), ir.perturbation("ramp").unwrap(), 5).unwrap();
    let shown = traces.iter().map(|trace| {
        (
            trace.direction.symbol(),
            trace.threshold,
            Vec::from_iter(trace.values.iter().map(|(step, ci)| (*step, ci.value))),
        )
    });
    assert_eq!(Vec::from_iter(shown), [("<", None, vec![(6, 2.0), (7, 3.0)]), ("<>", Some(7.0), vec![(5, 1.0)])]);
}
