//! Each limit, from just inside and just past it. A test's thread has a stack of only 2 MiB.

use staunch_stark::eval::{Analysis, EvalErrorKind, Options, Simulation};
use staunch_stark::limits::{MAX_DEPTH, MAX_EXECS, MAX_STEP};
use staunch_stark::{UntypedStarkSpecification, Value};

use crate::generator::Generator;
use crate::{compile, try_compile};

fn codes(source: &str) -> Vec<&'static str> {
    try_compile(source).err().iter().flat_map(|errors| errors.iter()).filter_map(|error| error.code).collect()
}

fn first_step(source: &str) -> Result<Value, EvalErrorKind> {
    let mut simulation = Simulation::new(&compile(source), 0).map_err(|error| error.kind)?;
    simulation.step().map_err(|error| error.kind)?;
    Ok(simulation.state()[0])
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn every_kind_of_nesting_works_up_to_the_limit_and_is_refused_past_it() {
    let properties = r"penalty r = n; perturbation p = [n <- 1]@0; distance d = < r;";
    let shapes = [
        ("environment { n' = ", "(", "n", ")", "; }"),
        ("environment { n' = ", "", "n", " + 1", "; }"),
        ("environment { n' = ", "n == 7 ? 1 : ", "n", "", "; }"),
        ("environment { n' = ", "U[0, ", "n", "]", "; }"),
        ("const C = ", "-", "1", "", ";"),
        ("environment { ", "if (n == 1) n' = 2; else ", "n' = 1;", "", " }"),
        ("function g() { ", "let t = 1 in ", "return t;", "", " } environment { n' = g(); }"),
        ("perturbation q = ", "(", "p", ")^1", r"; formula f = \D[d, q] < 1;"),
        ("distance e = ", "min(d, ", "d", ")", r"; formula f = \D[e, p] < 1;"),
        ("distance e = ", "(", "d", ")", r"; formula f = \D[e, p] < 1;"),
        ("formula f = ", r"\G[0, 0] ", r"\D[d, p] < 1", "", ";"),
        ("formula f = ", "", "true", " && true", ";"),
    ];
    for (before, open, middle, close, after) in shapes {
        let source = |depth: u32| {
            let [open, close] = [open, close].map(|text| text.repeat(depth as usize));
            format!("variables {{ int n = 0; }} {properties} {before}{open}{middle}{close}{after}")
        };
        let program = compile(&source(MAX_DEPTH - 5));
        assert!(program.to_string().len() > properties.len());
        Simulation::new(&program, 0).unwrap().step().unwrap();
        let analysis = Analysis::new(&program, Options { samples: 1, ..Options::default() }).unwrap();
        program.formulas.iter().for_each(|(formula, _)| _ = analysis.check(formula, 0).unwrap());
        assert_eq!(codes(&source(MAX_DEPTH + 1)), ["K0003"], "{open}{close}");
    }
}

#[test]
fn long_chains_of_declarations_need_no_stack() {
    let functions = lines(20_000, |i| format!("function g{}(int v) {{ return g{i}(v) + 1; }}", i + 1));
    let source = format!(
        "function g0(int v) {{ return v; }} {functions} variables {{ int n = g20000(0); }} environment {{ n' = g20000(n); }}"
    );
    assert_eq!(first_step(&format!("{source} const C = g20000(1);")), Ok(Value::Int(40_000)));

    let formulas = lines(20_000, |i| format!("formula f{} = !f{i} && !f{i};", i + 1));
    let program = compile(&format!("formula f0 = true; {formulas}"));
    assert_eq!(
        Analysis::new(&program, Options::default()).unwrap().check_boolean(program.formula("f20000").unwrap(), 0),
        Ok(true)
    );
}

#[test]
fn calls_that_double_are_run_while_they_are_few_and_refused_beyond() {
    let doubling = |levels| {
        let functions = lines(levels, |i| format!("function g{}(int v) {{ return g{i}(v) + g{i}(v + 1); }}", i + 1));
        format!("function g0(int v) {{ return 1; }} {functions} function top(int v) {{ return g{levels}(v); }}")
    };
    let step = |levels| format!("{} variables {{ int n = 0; }} environment {{ n' = top(n); }}", doubling(levels));
    assert_eq!(first_step(&step(20)), Ok(Value::Int(1 << 20)));
    assert_eq!(codes(&step(21)), ["K0205"]);
    assert_eq!(codes(&format!("{} const C = top(0); const D = top(1);", doubling(60))), ["K0401"]);
}

#[test]
fn a_thread_may_make_a_thousand_execs_and_no_more() {
    let chain = |execs: u32| {
        let states = lines(execs as usize, |i| format!("state S{i} {{ exec S{}; }}", i + 1));
        format!(
            "component C {{ variables {{ int n = 0; }} controller {{ {states} state S{execs} {{ n' = 1; step S0; }} }} init S0 }}"
        )
    };
    assert_eq!(first_step(&chain(MAX_EXECS)), Ok(Value::Int(1)));
    assert_eq!(first_step(&chain(MAX_EXECS + 1)), Err(EvalErrorKind::TooManyExecs));
}

#[test]
fn a_model_that_multiplies_out_too_far_is_refused() {
    let source = |threads| {
        let states = lines(1000, |i| format!("state S{i} {{ step S{}; }}", (i + 1) % 1000));
        format!(
            "component C {{ variables {{ int n = 0; }} controller {{ {states} }} init S0{} }}",
            " || S0".repeat(threads)
        )
    };
    assert_eq!(first_step(&source(10)), Ok(Value::Int(0)));
    assert_eq!(first_step(&source(100_000)), Err(EvalErrorKind::ModelTooLarge));
}

#[test]
fn a_step_past_the_last_is_refused() {
    let program = compile(r"formula f = \G[5, 5] true; formula never = \F[1e300, 1e300] true;");
    let check = |name, step| {
        Analysis::new(&program, Options::default()).unwrap().check_boolean(program.formula(name).unwrap(), step)
    };
    assert_eq!(check("f", MAX_STEP - 5), Ok(true));
    assert_eq!(check("f", MAX_STEP - 4).unwrap_err().kind, EvalErrorKind::StepTooFar(MAX_STEP + 1));
    assert!(check("f", u64::MAX).is_err() && check("never", 9).is_err());
}

#[test]
fn a_damaged_model_gives_errors_inside_its_text_or_runs() {
    let (mut checked, mut ran) = (0, 0);
    for seed in 0..3000 {
        let mut generator = Generator::new(seed % 100);
        let model = generator.model();
        let mut words: Vec<_> = model.split_inclusive([' ', '(', ')', ';', ',', '[', ']']).collect();
        let mut generator = Generator::new(seed);
        for _ in 0..=generator.below(3) {
            let (target, other) = (generator.below(words.len()), generator.pick(&words));
            let is_like = |word: &&str| word.chars().last() == words[target].chars().last() && word.len() < 5;
            let alike: Vec<_> = words.iter().copied().filter(is_like).chain([other]).collect();
            let like = generator.pick(&alike);
            words[target] = generator.pick(&[like, like, like, like, other, "", "é//", "/*"]);
        }
        let source = words.concat();
        checked += usize::from(UntypedStarkSpecification::parse(&source).is_ok());
        match try_compile(&source) {
            Ok(program) => {
                ran += usize::from(Simulation::new(&program, 0).and_then(|mut simulation| simulation.step()).is_ok())
            }
            Err(errors) => {
                assert!(errors.has_errors());
                assert!(
                    errors.iter().flat_map(|error| &error.labels).all(|label| source.get(label.span.range()).is_some())
                );
            }
        }
    }
    assert!(ran > 50 && checked > ran + 50, "{checked} parsed and {ran} ran");
}
