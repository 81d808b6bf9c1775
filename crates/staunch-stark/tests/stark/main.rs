//! Tests of the library through its public interface. `RUST_LOG=staunch_stark=trace` shows each pass.

mod analysis;
mod corners;
mod distributions;
mod ensemble;
mod format;
mod generator;
mod imports;
mod independence;
mod limits;
mod lowering;
mod machine_code;
mod math;
mod monitoring;
mod naive;
mod naive_distances;
mod properties;
mod questions;
mod rounds;
mod runs;
mod search;
mod snapshots;
mod statistics;
mod warnings;

use staunch_stark::ir::IrProgram;
use staunch_stark::{Diagnostics, Source, UntypedStarkSpecification, lower};

fn try_compile(source: &str) -> Result<IrProgram, Diagnostics> {
    _ = env_logger::builder().is_test(true).try_init();
    lower(&UntypedStarkSpecification::parse_recovering(source).check()?)
}

fn compile(source: &str) -> IrProgram {
    let program =
        try_compile(source).unwrap_or_else(|errors| panic!("{}", errors.render(&Source::new("m", source).into())));
    assert_eq!(program.validate(), Ok(()));
    program
}

/// The codes of what `check` says about a model that it refuses.
fn codes(source: &str) -> Vec<&'static str> {
    try_compile(source).err().iter().flat_map(|errors| errors.iter()).filter_map(|error| error.code).collect()
}

/// One line for each number below `count`.
fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect::<Vec<_>>().join("\n")
}
