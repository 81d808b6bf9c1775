//! Simulations, params and run-time errors, through the library.

use std::ops::ControlFlow;

use staunch_stark::eval::{EvalErrorKind, EvolutionSequence, Options, RecordingObserver, Simulation};
use staunch_stark::{Source, UntypedStarkSpecification, Value};

use crate::compile;

const WALK: &str = "param STRIDE = 1.0; variables { real x = R; } environment { x' = x + N[0, STRIDE]; }";

/// The value of `expression` with the int `a` = 7 and the real `h` = 0.5, from the engine and as a constant.
fn evaluate(ty: &str, zero: &str, expression: &str) -> Value {
    let on_engine =
        format!("variables {{ {ty} out = {zero}; int a = 7; real h = 0.5; }} environment {{ out' = {expression}; }}");
    let mut simulation = Simulation::new(&compile(&on_engine), 0).unwrap();
    simulation.step().unwrap();
    let as_constant = format!("const a = 7; const h = 0.5; const C = {expression}; variables {{ {ty} out = C; }}");
    assert_eq!(Simulation::new(&compile(&as_constant), 0).unwrap().state()[0], simulation.state()[0], "{expression}");
    simulation.state()[0]
}

#[test]
fn operators_have_their_documented_precedence_and_types() {
    let numbers = [
        ("-a + 2 * 3 % 4", -5.0),
        ("-a / 2", -3.0),
        ("-a // 2", -4.0),
        ("-a % 2", -1.0),
        ("a % -2", 1.0),
        ("-a // 2.0", -4.0),
        ("(-a - h) % 2", -1.5),
        ("-a ^ 2", -49.0),
        ("2 ^ -2 ^ 1", 0.25),
        ("max(a, 1) / 2 + max(a, 1.0) / 2", 6.5),
        ("(a > 0 ? a : h) / 2", 3.5),
        ("a < 0 ? 1 : a < 9 ? 2 : 3", 2.0),
        ("a // 2 /* ints */ // 2\n// a comment\n+ .5e1", 6.0),
        ("9007199254740993 * a / a - 9007199254740992", 1.0),
    ];
    for (expression, expected) in numbers {
        assert_eq!(evaluate("real", "0", expression), Value::Real(expected), "{expression}");
    }
    for expression in [
        "!a == 2",
        "a<-1 == false",
        "true | false & false",
        "a == 7.0",
        "min(1, 0.0 / 0) != 1",
        "a > 0 || 1 / (a - 7) > 0",
    ] {
        assert_eq!(evaluate("bool", "false", expression), Value::Bool(true), "{expression}");
    }
}

#[test]
fn an_observer_stops_the_run_and_it_goes_on_from_there() {
    let program = compile(WALK);
    let mut whole = RecordingObserver::default();
    Simulation::new(&program, 3).unwrap().run(3000, &mut whole).unwrap();

    let (mut simulation, mut rest) = (Simulation::new(&program, 3).unwrap(), RecordingObserver::default());
    let mut until_21 = |step, _: &[Value]| if step == 21 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    simulation.run(3000, &mut until_21).unwrap();
    assert_eq!((simulation.current_step(), simulation.state()), (21, &whole.states()[20][..]));
    simulation.run(3000 - 21, &mut rest).unwrap();
    assert_eq!(rest.states(), &whole.states()[21..]);
}

#[test]
fn a_simulation_is_sample_0_and_a_sequence_can_go_back() {
    let program = compile(WALK);
    let mut recorded = RecordingObserver::default();
    Simulation::new(&program, 3).unwrap().run(2500, &mut recorded).unwrap();
    let mut sequence =
        EvolutionSequence::new(&program, &[program.column("x").unwrap()], Options { seed: 3, ..Options::default() })
            .unwrap();
    for step in [2500, 7, 7, 8] {
        assert_eq!(
            sequence.sample(step..=step).unwrap().set(step, 0).value(0),
            recorded.states()[step as usize - 1][0]
        );
    }
}

#[test]
fn an_error_points_at_the_innermost_expression_and_waits_for_its_step() {
    let source = "variables { int n = 5; int q = 0; }\nenvironment { n' = n - 1; q' = 4 + 1 / n; }";
    let mut simulation = Simulation::new(&compile(source), 0).unwrap();
    simulation.run(5, &mut RecordingObserver::default()).unwrap();
    for _ in 0..2 {
        let error = simulation.step().unwrap_err();
        assert_eq!((error.kind, &source[error.span.unwrap().range()]), (EvalErrorKind::DivisionByZero, "1 / n"));
        let rendered = error.render(&Source::new("m.stark", source).into());
        assert!(
            rendered.starts_with("error[K0302]: int division by zero at step 6, in sample 0\n  ┌─ m.stark:2:36"),
            "{rendered}"
        );
        assert_eq!(simulation.current_step(), 5);
    }
}

#[test]
fn where_a_perturbation_starts_the_lowest_sample_that_fails_in_any_way_is_reported() {
    let program = compile(
        "variables { int n = U[0, 1]; int q = 0; } environment { q' = 1 / n; } perturbation p = [q <- 1 / (n - 1)]@0;",
    );
    for seed in 0..8 {
        let (perturbation, options) =
            (Some((program.perturbation("p").unwrap(), 1)), Options { seed, ..Options::default() });
        let error =
            EvolutionSequence::perturbed(&program, &[], perturbation, options).unwrap().sample(1..=1).unwrap_err();
        assert_eq!(error.moment.map(|moment| (moment.step, moment.sample)), Some((1, 0)));
    }
}

#[test]
fn code_that_no_column_needs_still_fails() {
    let program = compile("variables { int shown = 0; int hidden = 2; } environment { hidden' = hidden * hidden; }");
    let mut sequence =
        EvolutionSequence::new(&program, &[program.column("shown").unwrap()], Options::default()).unwrap();
    let error = sequence.sample(100..=100).unwrap_err();
    assert_eq!((error.kind, error.moment.unwrap().step), (EvalErrorKind::IntOverflow, 6));
}

#[test]
fn a_param_changes_no_draw() {
    let mut program =
        compile("param ON = false; variables { real x = 0; real y = 0; } environment { when ON y' = R; x' = R; }");
    let x = |program| {
        let mut simulation = Simulation::new(program, 0).unwrap();
        simulation.step().unwrap();
        simulation.state().to_vec()
    };
    let (original, off) = (program.clone(), Value::Real(0.0));
    program.set_param("ON", Value::Bool(true)).unwrap();
    let (before, after) = (x(&original), x(&program));
    assert!(before[0] == after[0] && before[1] == off && after[1] != off);
}

#[test]
fn an_override_is_checked_and_so_is_all_that_depends_on_it() {
    let mut program = compile(
        "type Mode = A | B; param MODE = A; param TOP = 4; param RATE = 0.5; const EACH = 8 // TOP;
        variables { int n range [1, TOP] = EACH; }",
    );
    for (name, text) in [("TOP", "2.5"), ("RATE", "inf"), ("RATE", "1+1"), ("MODE", "C"), ("EACH", "1"), ("n", "1")] {
        assert!(program.set_param_from_text(name, text).unwrap_err().to_string().contains(name));
    }
    program.set_param_from_text("TOP", "0").unwrap();
    assert_eq!(
        program.check_constants().unwrap_err().iter().map(|error| error.code.unwrap()).collect::<Vec<_>>(),
        ["K0302", "K0313"]
    );
    program.set_param_from_text("TOP", "+2").unwrap();
    assert_eq!(Simulation::new(&program, 0).unwrap().state(), [Value::Int(2)]);
}

#[test]
fn the_parser_keeps_comments_and_the_declarations_around_an_error() {
    let source = "/* a */ const A = 7 // 2; // b\nconst B = ; distance d = (e // c\n) \\U[0, 1] /* d */ e; // e";
    let specification = UntypedStarkSpecification::parse_recovering(source);
    let comments: Vec<_> = specification.tree().comments.iter().map(|comment| &source[comment.range()]).collect();
    assert_eq!(comments, ["/* a */", "// b", "// c", "/* d */", "// e"]);
    assert_eq!((specification.tree().declarations.len(), specification.syntax_errors().len()), (2, 1));
    assert!(UntypedStarkSpecification::parse(source).is_err());
    assert!(UntypedStarkSpecification::parse_recovering("const A = ;").check().is_err());
}

#[test]
fn time_is_the_step_whose_state_is_read_unless_it_is_declared() {
    let source = "variables { int env = -1; int hit = -1; } environment { env' = time; }
        component C { variables { int turn = -1; } controller { state S { turn' = time; step S; } } init S }
        penalty now = time; perturbation p = ([hit <- time]@0)^*;";
    let third = |source: &str| {
        let ir = compile(source);
        let columns = ["env", "turn", "hit", "now"].map(|name| ir.column(name).unwrap());
        let applied = Some((ir.perturbation("p").unwrap(), 1));
        let mut sequence = EvolutionSequence::perturbed(&ir, &columns, applied, Options::default()).unwrap();
        let sets = sequence.sample(3..=3).unwrap();
        [0, 1, 2, 3].map(|column| sets.set(3, column).value(999).to_real())
    };
    assert_eq!(third(source), [2.0, 2.0, 3.0, 3.0]);
    assert_eq!(third(&format!("const PI = 3; const time = PI + 4; {source}")), [7.0; 4]);
}
