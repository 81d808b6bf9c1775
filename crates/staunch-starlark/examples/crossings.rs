//! Crosses between the host and a script many times, for `benches/wide` to time: `crossings in|out|threads|eval COUNT`.

#![expect(clippy::print_stdout, reason = "an example shows its results")]

use staunch_starlark::{Environment, FileOptions, Result, Source, Thread, Value, fail};

const SCRIPT: &str = "
def successor(n):
    return n + 1

def count_with_the_host(count):
    total = 0
    for _ in range(count):
        total = host_successor(total)
    return total
";

/// Counts up to `count`, with one crossing for each step.
fn cross(way: &str, count: u32) -> Result<Value> {
    let successor =
        Value::function("host_successor", |_, arguments| arguments.positional().map(|(n,): (i64,)| (n + 1).into()));
    let (mut thread, mut environment) = (Thread::default(), Environment::with_libraries(FileOptions::default()));
    environment.insert("host_successor", successor);
    let module = thread.run(Source::new("count.star", SCRIPT), &environment)?;
    let [successor, count_with_the_host] =
        ["successor", "count_with_the_host"].map(|name| module.get(name).expect("the script has it"));

    let (mut steps, zero) = (0..count, Value::from(0));
    match way {
        "in" => steps.try_fold(zero, |total, _| thread.call(&successor, &[total])),
        "out" => thread.call(&count_with_the_host, &[count.into()]),
        "threads" => steps.try_fold(zero, |total, _| Thread::default().call(&successor, &[total])),
        "eval" => steps.try_fold(zero, |total, _| Thread::default().eval(&format!("abs({total}) + 1"), &environment)),
        _ => fail!("got {way}, want in, out, threads or eval"),
    }
}

#[expect(clippy::disallowed_methods, reason = "a program has arguments")]
fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [way, count] = &arguments[..] else { fail!("want a way to cross, and a count") };
    println!("{}", cross(way, count.parse().or_else(|error| fail!("{count}: {error}"))?)?);
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    ["in", "out", "threads", "eval"]
        .into_iter()
        .try_for_each(|way| cross(way, 3).map(|total| assert_eq!(total.as_int(), Some(3))))
}
