//! A host that follows one long trajectory, or asks many small questions. `benches/wide` times it.
//!
//! Usage: `stark_host (follow | ask) COUNT`

#![expect(
    clippy::print_stdout,
    clippy::disallowed_methods,
    reason = "an example takes arguments and shows its results"
)]

use std::error::Error;
use std::ops::ControlFlow;

use staunch_stark::eval::{Analysis, Options, Simulation, TruthValue};
use staunch_stark::{UntypedStarkSpecification, Value, lower};

const MODEL: &str = r"
    param PUSH = 0.5;
    variables { real x = 0; }
    environment { x' = 0.9 * x + N[0, 1]; }
    penalty level = x;
    perturbation shove = [x <- x + PUSH]@0;
    distance rise = \G[0, 5] < level;
    formula calm = \D[rise, shove] <= 2;
";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [task, count] = &arguments[..] else { return Err("usage: stark_host (follow | ask) COUNT".into()) };
    let count = count.parse()?;
    let mut program = lower(&UntypedStarkSpecification::parse(MODEL)?.check()?)?;
    if task == "follow" {
        let mut highest = f64::MIN;
        let mut observer = |_, state: &[Value]| {
            highest = highest.max(state[0].to_real());
            ControlFlow::Continue(())
        };
        Simulation::new(&program, 0)?.run(count, &mut observer)?;
        println!("the highest level was {highest}");
        return Ok(());
    }
    let mut verdicts = Vec::new();
    for index in 0..count {
        program.set_param("PUSH", Value::Real(4.0 * index as f64 / count as f64))?;
        let analysis = Analysis::new(&program, Options::default())?;
        verdicts.push(analysis.check(program.formula("calm")?, 0)?);
    }
    println!("{} were true", verdicts.iter().filter(|&&verdict| verdict == TruthValue::True).count());
    Ok(())
}
