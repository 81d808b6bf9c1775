//! Writes random well-typed programs to `DIR/SEED/`, for `benches/stav-differential`.
//!
//! `cargo run -p staunch-stav --example random_programs DIR FIRST COUNT`

#[path = "../tests/stav/generator/mod.rs"]
mod generator;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

#[expect(clippy::disallowed_methods, reason = "a command, which reads arguments and writes files")]
fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [directory, first, count] = arguments.as_slice() else {
        return Err("usage: random_programs DIR FIRST COUNT".into());
    };
    for seed in (first.parse::<u64>()?..=u64::MAX).take(count.parse()?) {
        for (name, text) in generator::program(seed) {
            let path = Path::new(directory).join(seed.to_string()).join(name);
            fs::create_dir_all(path.parent().ok_or("a file has no folder")?)?;
            fs::write(path, text)?;
        }
    }
    Ok(())
}
