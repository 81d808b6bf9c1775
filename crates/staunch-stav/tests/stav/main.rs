//! Tests of the library.

mod charges;
mod checking;
mod depth;
mod embedding;
mod format;
mod generator;
mod growing;
mod limits;
mod merging;
mod random;
mod samples;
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

/// The code and the primary position of each diagnostic.
fn places(failure: &Failure) -> String {
    let place = |diagnostic: &staunch_core::Diagnostic| {
        let position = diagnostic.span().map(|span| failure.sources[span.file].position(span.start as usize));
        let position = position.map(|it| format!("@{}:{}", it.line, it.column)).unwrap_or_default();
        format!("{}{position}", diagnostic.code.unwrap())
    };
    Vec::from_iter(failure.diagnostics.iter().map(place)).join(" ")
}

/// The canonical JSON of a program, or the places of its errors.
fn outcome(program: Result<Program, Failure>, limits: Limits) -> String {
    let json = |program: Program| {
        let value = program.evaluation().limits(limits).run()?;
        Ok(value.document(&Path::default(), Notation::CanonicalJson)?.to_string().trim_end().to_owned())
    };
    program.and_then(json).unwrap_or_else(|failure| places(&failure))
}

fn eval(text: &str) -> String {
    outcome(compile(text), Limits::default())
}

/// Each program has `;` for its line breaks.
#[track_caller]
fn expect(cases: &[(&str, &str)]) {
    for (program, expected) in cases {
        assert_eq!(eval(&program.replace("; ", "\n")), *expected, "{program}");
    }
}
