//! Machine code against the interpreter, where random models seldom go: special values, more values than registers,
//! every length of a block, and the switch from one to the other in the middle of a run.

use staunch_stark::eval::{EvalError, MachineCode, Options, Tuning, VectorLevel};

use crate::ensemble::Run;
use crate::{compile, lines};

/// Runs `source` with machine code on each set of vector instructions, and requires the interpreter's values or error.
#[track_caller]
fn agreed_error(source: &str, run: Run<'_>, machine_code: MachineCode) -> Option<EvalError> {
    let program = compile(source);
    let bits = |machine_code, vectors| {
        let options = Options { tuning: Tuning { machine_code, vectors, ..Tuning::default() }, ..Options::default() };
        let ensemble = run.with_options(&program, options)?;
        Ok(Vec::from_iter(ensemble.values.into_iter().flatten().flatten().map(f64::to_bits)))
    };
    let interpreted: Result<_, EvalError> = bits(MachineCode::Never, Tuning::default().vectors);
    for vectors in VectorLevel::available() {
        assert!(bits(machine_code, vectors) == interpreted, "with {vectors:?}, in:\n{source}");
    }
    interpreted.err()
}

const REALS: &str = "U[0.0, -0.0, 5e-324, -1e-310, 0.49999999999999994, 0.5, -0.5, 1.0, -1.0, 2.5, -3.0, 709.9, -745.2, \
    4503599627370495.5, -1e16, 9.3e18, 1.7e308, -1.7e308, 1.0 / 0.0, -1.0 / 0.0, 0.0 / 0.0, R[-9, 9]]";

const INTS: &str = "U[0, 1, -1, 7, -12, 2147483648, -4294967297, 2251799813685247, 2251799813685248, -2251799813685249, \
    9007199254740993, 9223372036854775807, -9223372036854775807]";

#[test]
fn every_operation_on_reals_agrees_on_special_values() {
    let unary =
        "- abs acos asin atan cbrt ceil cos cosh exp expm1 floor log log10 log1p round signum sin sinh sqrt tan";
    let unary = unary.split(' ').map(|function| format!("{function}(a)"));
    let binary = "atan2 hypot max min pow".split(' ').map(|function| format!("{function}(a, b)"));
    let arithmetic = "+ - * / // %".split(' ').map(|operator| format!("a {operator} b"));
    let comparisons = "< <= == != >= >".split(' ').map(|relation| format!("(a {relation} b ? 1.0 : 0.0)"));
    for expression in unary.chain(binary).chain(arithmetic).chain(comparisons) {
        // A variable cannot hold a NaN.
        let source = format!(
            "variables {{ real result = 0; }}
             environment {{ let a = {REALS} and b = {REALS} in let c = {expression} in result' = (c == c ? c : 12345); }}"
        );
        assert_eq!(agreed_error(&source, Run::new(4, 1000), MachineCode::AtOnce), None, "{expression}");
    }
}

#[test]
fn every_operation_on_ints_agrees_on_special_values() {
    let arithmetic = ["a // 2 + b // 2", "a // 2 - b // 2", "a % 70000 * (b % 70000)", "-a", "abs(a)"];
    let divisions = ["/", "//", "%"].map(|operator| format!("(b == 0 ? 0 : a {operator} b)"));
    let others = ["min(a, b)", "max(a, b)", "(a < b ? 1 : 0)", "(a >= b ? 1 : 0)", "(a == b ? 1 : 0)"];
    for expression in arithmetic.into_iter().chain(divisions.iter().map(String::as_str)).chain(others) {
        // A real would round a large int, so its low digits get a variable too.
        let source = format!(
            "variables {{ real whole = 0; int low = 0; }}
             environment {{ let a = {INTS} and b = {INTS} in let c = {expression} in {{ whole' = c; low' = c % 1000; }} }}"
        );
        assert_eq!(agreed_error(&source, Run::new(4, 500), MachineCode::AtOnce), None, "{expression}");
    }
}

#[test]
fn the_lowest_sample_to_fail_and_its_first_fault_are_the_same() {
    for faults in
        ["n' = n + 1 / (R < 0.01 ? 0 : 1);", "n' = n + (R < 0.01 ? 9223372036854775807 : 1); x' = sqrt(R - 0.01);"]
    {
        let source = format!("variables {{ int n = 1; real x = 0; }} environment {{ {faults} }}");
        assert!(agreed_error(&source, Run::new(9, 300), MachineCode::AtOnce).is_some(), "{faults}");
    }
}

/// Each variable is used at both ends of a step, so there are more values alive than any processor has registers.
fn crowded_model() -> String {
    const COUNT: usize = 40;
    let variables = lines(COUNT, |index| format!("real x{index} = R; bool b{index} = R < 0.5;"));
    let bindings = lines(COUNT, |index| format!("let y{index} = x{index} * 0.9 + R and c{index} = x{index} < 4 in"));
    let updates = lines(COUNT, |index| {
        let other = COUNT - 1 - index;
        format!("x{index}' = (b{other} ? y{other} : y{index} - y{other}); b{index}' = c{other} != b{index};")
    });
    format!("variables {{ {variables} }} environment {{ {bindings} {{ {updates} }} }}")
}

#[test]
fn values_that_spill_from_the_registers_survive_in_a_block_of_any_length() {
    for samples in [1, 2, 15, 16, 17, 33, 63, 64, 65, 97, 127, 128, 129] {
        assert_eq!(agreed_error(&crowded_model(), Run::new(3, samples), MachineCode::AtOnce), None);
    }
}

#[test]
fn a_run_that_changes_to_machine_code_on_its_way_is_the_same() {
    assert_eq!(agreed_error(&crowded_model(), Run::new(80, 520), MachineCode::WhenItPays), None);
}
