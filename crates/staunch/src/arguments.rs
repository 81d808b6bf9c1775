//! The command line. The doc comments here are the text of `--help`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use staunch_core::{Diagnostic, data};

use crate::commands;
use crate::configuration::Schema;
use crate::console::{Console, Status};
use crate::script::arguments as script;
use crate::study::arguments as study;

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
    Simulate(study::Simulate),
    /// Measure how far a perturbation pushes a model
    Distance(study::Distance),
    /// Decide a model's formulas, and show the evidence
    #[command(after_help = EXIT_STATUSES)]
    Verify(study::Verify),
    /// Find the value of a param at which a verdict turns
    Margin(study::Margin),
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
pub struct Shell {
    /// Files of commands [default: standard input]
    #[arg(value_name = "SCRIPT")]
    pub scripts: Vec<PathBuf>,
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
