use std::ops::ControlFlow;

use staunch_core::limits::Bytes;
use staunch_study::{ErrorKind, Progress, Question, Request, Setting};

use crate::{distance, lines, model, paired, request, simulate, verify};

fn margin(param: &str, [low, high]: [&str; 2]) -> Question {
    let [low, high] = [low, high].map(|end| Setting::Text(end.into()));
    Question::Margin { formula: "calm".into(), param: param.into(), low, high, tolerance: None }
}

/// What `request` gives at each combination of the `axes`, one run at a time, up to the first that fails.
fn one_by_one(mut request: Request, axes: &[(&str, &[&str])], lead: &str, all: &mut Vec<String>) -> bool {
    let Some(((name, values), rest)) = axes.split_first() else {
        let (lines, error) = lines(&model(), &request);
        all.extend(lines.iter().map(|line| format!("{lead}{line}")));
        return error.is_none();
    };
    values.iter().all(|value| {
        request.params.push((name.to_string(), Setting::Text(value.to_string())));
        one_by_one(request.clone(), rest, &format!("{lead}{value},"), all)
    })
}

fn sweep_of(axes: &[(&str, &[&str])]) -> String {
    Vec::from_iter(axes.iter().map(|(name, values)| format!("{name}={}", values.join(",")))).join(" ")
}

#[test]
fn a_point_of_a_sweep_is_its_own_run_on_any_threads() {
    let sweeps: [&[(&str, &[&str])]; 4] = [
        &[("LIMIT", &["0.2", "0.5", "0.9"])],
        &[("LIMIT", &["0.5", "0.2"]), ("PUSH", &["0", "0.5", "0.5"]), ("MODE", &["Wild", "Calm"])],
        &[("WAIT", &["0", "9"]), ("GAIN", &["1", "-2"]), ("value", &["true", "false"])],
        &[("PUSH", &["1"])],
    ];
    let pools = [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for question in [simulate(false), simulate(true), distance(), verify(), margin("DRIFT", ["0", "1"])] {
        for (axes, request) in
            sweeps.into_iter().zip([paired, request].repeat(2)).chain([(sweeps[1], paired as fn(_, &str) -> _)])
        {
            let mut expected = Vec::new();
            assert!(one_by_one(request(question.clone(), ""), axes, "", &mut expected));
            for pool in &pools {
                let (swept, error) = pool.install(|| lines(&model(), &request(question.clone(), &sweep_of(axes))));
                assert!(error.is_none() && swept == expected, "{question:?} over {axes:?}: {error:?}");
            }
        }
    }
}

#[test]
fn the_first_point_that_fails_is_named_and_a_simulation_keeps_the_rows_before_it() {
    let axes: &[(&str, &[&str])] = &[("PUSH", &["1", "2"]), ("FUSE", &["50", "3", "1"])];
    for (question, streams) in [(simulate(false), true), (simulate(true), true), (distance(), false), (verify(), false)]
    {
        let mut before = Vec::new();
        assert!(!one_by_one(request(question.clone(), ""), axes, "", &mut before));
        let (rows, error) = lines(&model(), &request(question, &sweep_of(axes)));
        assert_eq!(rows, if streams { before } else { Vec::new() });
        let error = error.unwrap();
        assert_eq!(error.kind, ErrorKind::Runtime);
        assert!(
            ["at step 4", "m.stark:6", "with PUSH=1, FUSE=3"].iter().all(|part| error.to_string().contains(part)),
            "{error}"
        );
    }
    let (rows, error) = lines(&model(), &request(simulate(false), "WAIT=0,-1,-2"));
    assert!(rows.is_empty() && error.unwrap().to_string().contains("with WAIT=-1"));
    let (_, error) = lines(&model(), &request(margin("FUSE", ["3", "50"]), "PUSH=1"));
    assert!(error.unwrap().to_string().contains("with PUSH=1, FUSE=3"));
}

#[test]
fn points_that_do_not_fit_side_by_side_run_one_at_a_time() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let within = |memory, sweep| {
        let mut request = request(distance(), sweep);
        request.options.samples = Some(3000);
        request.options.max_memory = Bytes(memory);
        let (rows, error) = pool.install(|| lines(&model(), &request));
        error.map_or(Ok(rows), |error| Err(error.kind))
    };
    let least = (10..30).map(|power| 1 << power).find(|&memory| within(memory, "").is_ok()).unwrap();
    assert_eq!(within(least * 3 / 2, "DRIFT=0..=3"), within(1 << 30, "DRIFT=0..=3"));
    assert_eq!(within(least / 2, "DRIFT=0..=3"), Err(ErrorKind::Memory));
}

#[test]
fn a_search_that_memory_ends_does_so_alike_on_any_threads() {
    let rows = |threads| {
        let mut request = paired(Question::Verify { formulas: vec!["calm".into()] }, "DRIFT=0..=3 LIMIT=0.5");
        request.options.max_samples = None;
        request.options.max_memory = Bytes(12 << 20);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| lines(&model(), &request).0)
    };
    let alone = rows(1);
    assert!(
        alone.len() == 8 && alone.iter().all(|row| row.contains(",unknown,") && row.contains(",65536,")),
        "{alone:?}"
    );
    assert_eq!(rows(4), alone);
}

#[test]
fn a_perturbation_that_acts_too_late_at_some_point_is_warned_of() {
    let notes = |question, sweep| {
        let model = model();
        let warnings = model.study(&paired(question, sweep)).unwrap().warnings();
        Vec::from_iter(warnings.iter().map(|warning| warning.notes.join("; ")))
    };
    assert_eq!(notes(verify(), "WAIT=0..=3"), [""; 0]);
    let expected =
        "applied at step 0, it first acts at step 4, and the distance looks no further than step 3; with WAIT=4";
    assert_eq!(notes(verify(), "WAIT=0..=5"), [expected]);
    assert_eq!([notes(distance(), "WAIT=5").len(), notes(distance(), "WAIT=6").len()], [0, 1]);
}

#[test]
fn a_margin_brackets_the_turn_from_either_side() {
    let sides = |question| {
        let mut request = request(question, "");
        request.at = "0".parse().unwrap();
        let row = lines(&model(), &request).0.remove(0);
        Vec::from_iter(row.split(',').skip(1).map(|side| side.parse::<f64>().ok()))
    };
    let verdict = |param: &str, value: f64| {
        let mut request = request(Question::Verify { formulas: vec!["calm".into()] }, &format!("{param}={value}"));
        request.at = "0".parse().unwrap();
        lines(&model(), &request).0[0].rsplit(',').next().unwrap().to_owned()
    };
    for (param, direction) in [("PUSH", 1.0), ("LIMIT", -1.0)] {
        let [Some(last_true), Some(first_false)] = sides(margin(param, ["0", "2"]))[..] else { panic!() };
        let near = [last_true, last_true + 0.002 * direction, first_false - 0.002 * direction, first_false];
        assert_eq!(near.map(|value| verdict(param, value)), ["true", "unknown", "unknown", "false"]);
    }
    assert_eq!(sides(margin("PUSH", ["0", "0.1"])), [Some(0.1), None]);
    assert_eq!(sides(margin("PUSH", ["3", "4"])), [None, Some(3.0)]);
}

#[test]
fn a_request_that_makes_no_sense_is_a_usage_error() {
    for (question, sweep, message) in [
        (verify(), "PUHS=1", "did you mean `PUSH`"),
        (verify(), "WAIT=0..=1:0.5", "takes an int, not `0.5`"),
        (verify(), "MODE=Calm,Tame", "one of `Calm`, `Wild`"),
        (verify(), "PUSH=1 PUSH=2", "swept twice"),
        (verify(), "PUSH=0..=1000 WAIT=1..=1000", "at most 1000000 points"),
        (margin("MODE", ["Calm", "Wild"]), "", "not a number"),
        (margin("PUSH", ["1", "0"]), "", "low end"),
        (margin("PUSH", ["0", "1e999"]), "", "finite"),
        (margin("PUSH", ["0", "1"]), "PUSH=1", "both searched and swept"),
    ] {
        let error = model().study(&request(question, sweep)).unwrap_err();
        assert!(error.kind == ErrorKind::Usage && error.to_string().contains(message), "{error}");
    }
}

#[test]
fn a_param_with_the_name_of_a_column_gets_a_prefix_and_progress_comes_to_one() {
    let (model, request) = (model(), request(distance(), "value=true,false PUSH=1,2,3"));
    let (study, progress) = (model.study(&request).unwrap(), Progress::default());
    let names = Vec::from_iter(study.headings().into_iter().map(|heading| heading.name));
    assert_eq!(names, ["param.value", "PUSH", "step", "value", "low", "high"]);
    study.run(&progress, |_| ControlFlow::Continue(())).unwrap();
    assert!((progress.fraction() - 1.0).abs() < 1e-9);
}
