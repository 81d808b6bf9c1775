//! The command line. The doc comments here are the text of `--help`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use staunch_core::{Diagnostic, data};
use staunch_stark::eval::Options;

use crate::commands;
use crate::configuration::Schema;
use crate::console::{Console, Status};
use crate::script::arguments as script;
use crate::steps::Steps;
use crate::table::Format;

const EXIT_STATUSES: &str = "\
Exit status:
  0  Success; for `verify`, every verdict is true
  1  The program has an error or is past a limit, a test failed, or `fmt --check` found a change
  2  Usage error
  3  A file could not be read or written
  4  `verify`: some verdict is false
  5  `verify`: none is false, and some is unknown";

/// Model a stochastic system in STARK, verify how well it withstands perturbation, evaluate Stav configuration, and
/// run Starlark scripts.
#[derive(Parser)]
#[command(version, after_help = EXIT_STATUSES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// How diagnostics are written to stderr
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human", help_heading = "Global options")]
    pub message_format: MessageFormat,
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", help_heading = "Global options")]
    pub color: ColorChoice,
    /// Worker threads; never changes a result [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "Global options")]
    pub threads: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MessageFormat {
    Human,
    Json,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Report every mistake in some files, without running them
    Check(commands::Check),
    /// Format source files in place
    Fmt(commands::Fmt),
    /// Serve an editor over stdin and stdout, by the Language Server Protocol
    Lsp(commands::Lsp),
    /// Say what the code of a diagnostic means, with examples
    Explain(commands::Explain),
    /// Print a script that completes this command in a shell
    Completions(commands::Completions),
    /// Print trajectories of a model, or their statistics
    Simulate(Simulate),
    /// Measure how far a perturbation pushes a model
    Distance(Distance),
    /// Decide a model's formulas, and show the evidence
    #[command(after_help = EXIT_STATUSES)]
    Verify(Verify),
    /// Run scripts in the command language of the Java tool, or type its commands
    Shell(Shell),
    /// Run a Starlark script, or start a REPL
    Run(script::Run),
    /// Print the value of a Stav program, or the data that a Starlark file defines
    Eval(Eval),
    /// Run Starlark test files
    Test(script::Test),
}

#[derive(Args)]
pub struct Eval {
    /// Stav entries, which merge in order; or one Starlark file, whose public globals are printed if they are data
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The notation
    #[arg(short, long, value_name = "FORMAT", default_value = "json")]
    pub output: Notation,
    /// Write the JSON of RFC 8785: sorted, and with no blanks
    #[arg(long)]
    pub canonical: bool,
    /// Print only this part, such as `servers."eu.west".0`
    #[arg(long, value_name = "ATTR")]
    pub path: Option<data::Path>,
    #[command(flatten)]
    pub schema: Schema,
    /// Add a contribution that beats every priority; repeatable
    #[arg(long, value_name = "ATTR=EXPR", help_heading = "Stav")]
    pub set: Vec<String>,
    /// In place of the value, list every contribution to this attribute; `*` marks the winners
    #[arg(long, value_name = "ATTR", help_heading = "Stav", conflicts_with_all = ["path", "output", "canonical"])]
    pub why: Option<data::Path>,
    #[command(flatten)]
    pub setting: script::Setting,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Notation {
    Json,
    Toml,
    Yaml,
}

#[derive(Args)]
pub struct Simulate {
    #[command(flatten)]
    pub run: Run,
    /// The last step; the first is 0
    #[arg(long, value_name = "N")]
    pub steps: u64,
    /// Trajectories
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = at_least_one)]
    pub samples: u64,
    /// Print the mean, deviation and quantiles of each column, in place of the samples
    #[arg(long)]
    pub summary: bool,
    /// Variables and penalties to print [default: every variable]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// A perturbation to apply
    #[arg(long, value_name = "NAME")]
    pub perturbation: Option<String>,
    /// The step at which the perturbation starts
    #[arg(long, value_name = "T", default_value_t = 0, requires = "perturbation")]
    pub applied_at: u64,
}

#[derive(Args)]
pub struct Distance {
    #[command(flatten)]
    pub run: Run,
    /// The name of a distance
    pub distance: String,
    /// The perturbation to apply
    #[arg(long, value_name = "NAME")]
    pub perturbation: String,
    /// The step at which the perturbation starts
    #[arg(long, value_name = "T", default_value_t = 0)]
    pub applied_at: u64,
    #[command(flatten)]
    pub estimate: Estimate,
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    pub run: Run,
    /// Names of formulas [default: all, in source order]
    #[arg(value_name = "FORMULA")]
    pub formulas: Vec<String>,
    /// Compare values and not confidence intervals, so that no verdict is unknown
    #[arg(long)]
    pub boolean: bool,
    #[command(flatten)]
    pub estimate: Estimate,
}

#[derive(Args)]
pub struct Shell {
    /// Files of commands [default: standard input]
    #[arg(value_name = "SCRIPT")]
    pub scripts: Vec<PathBuf>,
}

/// What every command that runs a model takes.
#[derive(Args)]
pub struct Run {
    /// The model: `.stark` or `.jspec`
    pub model: PathBuf,
    /// The same seed gives the same bytes
    #[arg(long, value_name = "S", default_value_t = Options::default().seed)]
    pub seed: u64,
    /// Override a param; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// The format of the results
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    pub output: Format,
}

/// What `distance` and `verify` take.
#[derive(Args)]
pub struct Estimate {
    /// Steps: `7`, `0,10,50`, or `0..=300:10` (inclusive, with a stride)
    #[arg(long, value_name = "STEPS", default_value = "0")]
    pub at: Steps,
    /// Trajectories in the nominal ensemble
    #[arg(long, value_name = "K", default_value_t = Options::default().samples, value_parser = at_least_one)]
    pub samples: u64,
    /// Perturbed replicas of each nominal sample
    #[arg(long, value_name = "L", default_value_t = Options::default().scale, value_parser = at_least_one)]
    pub scale: u64,
    /// Resamples behind a confidence interval; with 0 it is just the value
    #[arg(long, value_name = "M", default_value_t = Options::default().bootstrap)]
    pub bootstrap: u64,
    /// Half-width of a confidence interval, in standard errors
    #[arg(long, value_name = "Z", default_value_t = Options::default().z, value_parser = confidence, allow_negative_numbers = true)]
    pub z: f64,
}

impl Estimate {
    pub fn options(&self, seed: u64) -> Options {
        Options {
            samples: self.samples,
            scale: self.scale,
            bootstrap: self.bootstrap,
            z: self.z,
            seed,
            ..Options::default()
        }
    }
}

pub fn at_least_one(text: &str) -> Result<u64, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("expected a whole number, at least 1")
}

pub fn confidence(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|z| (0.0..f64::INFINITY).contains(z)).ok_or("expected a number that is not negative")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.trim().into()))
}

impl Arguments {
    /// The arguments, or the status after help, the version or a usage error has been printed.
    pub fn from_command_line() -> Result<Self, Status> {
        // How to print a usage error must be known though the arguments do not parse.
        let words = script::with_two_dashes(std::env::args_os());
        let has = |flag: &str, value: &str| {
            words.windows(2).any(|pair| pair[0] == flag && pair[1] == value)
                || words.contains(&format!("{flag}={value}").into())
        };
        let color =
            [ColorChoice::Always, ColorChoice::Never].into_iter().find(|color| has("--color", &color.to_string()));
        let command = <Self as clap::CommandFactory>::command().color(color.unwrap_or_default());
        let parsed =
            command.try_get_matches_from(&words).and_then(|matches| clap::FromArgMatches::from_arg_matches(&matches));
        parsed.map_err(|error| {
            if error.use_stderr() && has("--message-format", "json") {
                let text = error.to_string();
                let message = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
                return Console::new(MessageFormat::Json, ColorChoice::Never)
                    .fail(Status::Usage, Diagnostic::error(message));
            }
            _ = error.print();
            if error.use_stderr() { Status::Usage } else { Status::Success }
        })
    }
}
