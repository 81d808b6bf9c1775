use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::arguments::Arguments;
use crate::console::{Console, Outcome, Status};

#[derive(Args)]
pub struct Completions {
    /// The shell that is to read it
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn completions(console: &Console, arguments: &Completions) -> Outcome {
    // The generator panics if it cannot write, so it does not get stdout.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Arguments::command(), "staunch", &mut script);
    console.print(String::from_utf8_lossy(&script), Status::Success)
}
