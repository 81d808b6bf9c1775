//! Rust values into a script, and its result back out, through serde.

#![expect(clippy::print_stdout, reason = "an example shows its results")]

use serde::{Deserialize, Serialize};
use staunch_starlark::{Environment, Result, Thread, Value};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Service {
    name: String,
    ports: Vec<u16>,
    scaling: Scaling,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Scaling {
    Fixed,
    Between(u32, u32),
}

fn main() -> Result<()> {
    let mut environment = Environment::default();
    environment
        .insert("base", Value::from_serde(&Service { name: "api".into(), ports: vec![80], scaling: Scaling::Fixed })?);
    let mut thread = Thread::default();

    let script = "dict(name = base.name + '-eu', ports = base.ports + [443], scaling = {'Between': (2, 8)})";
    let value = thread.eval(script, &environment)?;
    let service: Service = thread.bounded(|_| value.to_serde())?;
    assert_eq!(service, Service { name: "api-eu".into(), ports: vec![80, 443], scaling: Scaling::Between(2, 8) });
    println!("{service:?}\n{}", serde_json::json!(value));

    let wrong = thread.eval("dict(name = 'a', ports = [1, 70000], scaling = 'Fixed')", &environment)?;
    let failure = wrong.to_serde::<Service>().unwrap_err();
    assert_eq!(failure.message(), r#"at "ports": at 1: invalid value: integer `70000`, expected u16"#);
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
