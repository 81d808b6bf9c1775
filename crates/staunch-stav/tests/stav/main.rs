//! Tests of the library.

mod charges;
mod checking;
mod data;
mod depth;
mod embedding;
mod format;
mod generator;
mod growing;
mod limits;
mod loading;
mod merging;
mod printed_forms;
mod random;
mod samples;
mod schema;
mod syntax;

use staunch_stav::{Compiler, Failure, Limits, MemoryLoader, Notation, Path, Program};

fn loader<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> MemoryLoader {
    let mut loader = MemoryLoader::default();
    files.into_iter().for_each(|(name, text)| loader.insert(name, text));
    loader
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn compile(text: &str) -> Result<Program, Failure> {
    Compiler::new("", &loader([("main.stav", text)])).compile(&["main.stav"])
}

/// The code of each diagnostic.
fn codes(failure: &Failure) -> String {
    Vec::from_iter(failure.diagnostics.iter().map(|diagnostic| diagnostic.code.unwrap())).join(" ")
}

fn canonical_json(program: Result<Program, Failure>, limits: Limits) -> Result<String, Failure> {
    let program = program?;
    let value = program.evaluation().limits(limits).run()?;
    Ok(value.document(&Path::default(), Notation::CanonicalJson)?.to_string().trim_end().to_owned())
}

/// The canonical JSON of a program, or the codes of its errors.
fn outcome(program: Result<Program, Failure>, limits: Limits) -> String {
    canonical_json(program, limits).unwrap_or_else(|failure| codes(&failure))
}

/// What a user reads about a program, which must fail.
#[track_caller]
fn messages(program: Result<Program, Failure>, limits: Limits) -> String {
    canonical_json(program, limits).expect_err("the program must fail").to_string()
}

/// Introduces one case of a snapshot with the start of its source, on one line.
fn heading(text: &str) -> String {
    let start = text.chars().take(200).flat_map(char::escape_debug).collect::<String>();
    format!("=== {}\n", start.replace("\\\"", "\"").trim_end())
}

/// Each program, followed by its messages, for a snapshot. A program has `; ` for its line breaks.
#[track_caller]
fn rejections(programs: &[&str]) -> String {
    let mut report = String::new();
    for program in programs {
        report += &heading(program);
        report += &messages(compile(&program.replace("; ", "\n")), Limits::default());
    }
    report
}

fn eval(text: &str) -> String {
    outcome(compile(text), Limits::default())
}

/// Checks the canonical JSON of each program. A program has `; ` for its line breaks.
#[track_caller]
fn expect(cases: &[(&str, &str)]) {
    for (program, expected) in cases {
        assert_eq!(eval(&program.replace("; ", "\n")), *expected, "{program}");
    }
}
