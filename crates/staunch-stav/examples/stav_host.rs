//! A host that uses `main.stav` in the present directory in one way many times, for `benches/wide` to time.
//!
//! `cargo run --release -p staunch-stav --example stav_host (compile|evaluate|deserialize|origins) COUNT`

use std::collections::BTreeMap;
use std::env;
use std::error::Error;
use std::hint::black_box;

use serde::Deserialize;
use staunch_stav::{Compiler, Data, DiskLoader, Path, Tree};

/// What a program may import as `host/request`.
const REQUEST: &str = "let number: Int = 0\nlet tags: List<Str> = []";

#[derive(Deserialize)]
#[expect(dead_code, reason = "only the time that filling it takes matters")]
struct Service<'a> {
    image: &'a str,
    port: u16,
    weight: f64,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    probe: Probe,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(dead_code, reason = "only the time that filling it takes matters")]
enum Probe {
    Off,
    Http { path: String, every: u32 },
}

#[expect(clippy::disallowed_methods, reason = "a command, which reads arguments")]
fn main() -> Result<(), Box<dyn Error>> {
    const USAGE: &str = "usage: stav_host (compile|evaluate|deserialize|origins) COUNT";
    let [task, count]: [String; 2] = Vec::from_iter(env::args().skip(1)).try_into().or(Err(USAGE))?;
    let count = count.parse::<i64>()?;
    let loader = DiskLoader::new(".".as_ref())?;
    let compiler = Compiler::new("", &loader).module("host/request", REQUEST);
    let program = compiler.compile(&["main.stav"])?;
    let services: Path = "services".parse()?;
    match task.as_str() {
        "compile" => {
            for _ in 0..count {
                black_box(compiler.compile(&["main.stav"])?);
            }
        }
        "evaluate" => {
            for number in 0..count {
                let tags = Data::List(vec![Data::String("blue".into()), Data::String("eu".into())]);
                let evaluation = program.evaluation().input("host/request", "number", Data::Int(number));
                black_box(evaluation.input("host/request", "tags", tags).run()?);
            }
        }
        "deserialize" => {
            let configuration = program.evaluate()?;
            for _ in 0..count {
                black_box(configuration.deserialize::<BTreeMap<&str, Service<'_>>>(&services)?);
            }
        }
        "origins" => {
            let configuration = program.evaluate()?;
            for (name, _) in configuration.get(&services)?.entries().take(count.try_into()?) {
                black_box(configuration.origin(&Path::from_iter(["services", name, "port"])).ok_or("no origin")?);
            }
        }
        _ => return Err(USAGE.into()),
    }
    Ok(())
}
