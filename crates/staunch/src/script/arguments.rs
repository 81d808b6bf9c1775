//! The command line of `run` and `test`. The doc comments here are the text of `--help`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use staunch_core::limits::Bytes;
use staunch_host::script;
use staunch_starlark::FileOptions;

#[derive(Args)]
pub struct Run {
    /// The script [default: a REPL]
    pub file: Option<PathBuf>,
    /// Run this text in place of a file
    #[arg(short = 'c', value_name = "TEXT", conflicts_with = "file", allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Afterwards, print the public globals, sorted by name
    #[arg(long)]
    pub showenv: bool,
    /// First list the script's instructions on stderr
    #[arg(long)]
    pub disassemble: bool,
    /// Write where the time went as folded stacks, which flame-graph tools open
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
    /// Sets are always on.
    #[arg(long = "set", hide = true)]
    _set: bool,
    #[command(flatten)]
    pub setting: Setting,
}

#[derive(Args)]
pub struct Test {
    /// Test files; a directory means every Starlark file below it
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub setting: Setting,
}

#[derive(Args)]
#[command(next_help_heading = "Starlark")]
pub struct Dialect {
    /// Allow recursion and `while`
    #[arg(long)]
    recursion: bool,
    /// Allow rebinding globals, `while`, and `if` and `for` at the top level
    #[arg(long)]
    globalreassign: bool,
}

/// What every command that runs a script takes.
#[derive(Args)]
#[command(next_help_heading = "Starlark")]
pub struct Setting {
    #[command(flatten)]
    pub dialect: Dialect,
    /// Stop after this many steps [default: no limit; in Stav, 50000000]
    #[arg(long, value_name = "STEPS", help_heading = "Limits")]
    pub fuel: Option<u64>,
    /// Stop if the live values take more than this, such as 64M; in Stav, if all values ever built do [default: half of the
    /// free memory; in Stav, 512M]
    #[arg(long, value_name = "BYTES", help_heading = "Limits", value_parser = size)]
    pub max_memory: Option<Bytes>,
    /// The directory that the program's files cannot leave [default: that of the first]
    #[arg(long, value_name = "DIR", help_heading = "Limits")]
    pub root_dir: Option<PathBuf>,
    /// For testing the collector: look for cycles at every chance.
    #[arg(long, hide = true)]
    pub always_collect: bool,
}

impl Dialect {
    pub fn options(&self) -> FileOptions {
        self.flags().options()
    }

    /// `options`, and what the flags allow.
    pub fn widen(&self, options: FileOptions) -> FileOptions {
        self.flags().widen(options)
    }

    fn flags(&self) -> script::Dialect {
        script::Dialect { recursion: self.recursion, global_reassign: self.globalreassign }
    }
}

fn size(text: &str) -> Result<Bytes, &'static str> {
    let (number, unit) = text.split_at(text.find(|next: char| !next.is_ascii_digit()).unwrap_or(text.len()));
    let power = ["", "K", "M", "G"].iter().position(|other| other.eq_ignore_ascii_case(unit));
    let bytes = number.parse::<u64>().ok().zip(power).and_then(|(number, power)| number.checked_mul(1 << (10 * power)));
    bytes.map(Bytes).ok_or("expected a whole number of bytes, with K, M or G after it or not")
}

/// Respells the flags that starlark-go writes with one dash. Those that it has for what is always on are dropped.
pub fn with_two_dashes(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    const SWITCHES: [&str; 4] = ["recursion", "globalreassign", "showenv", "disassemble"];
    let (mut respelled, mut are_flags_over) = (Vec::<OsString>::new(), false);
    for word in words {
        are_flags_over |= word == "--";
        let is_flag = !are_flags_over && respelled.last().is_some_and(|last| last != "-c");
        let flag = word.to_str().and_then(|word| word.strip_prefix('-')).filter(|_| is_flag).unwrap_or_default();
        match flag.split_once('=').unwrap_or((flag, "true")) {
            ("set" | "float" | "lambda" | "nesteddef" | "bitwise", "true") => {}
            (name, "false") if SWITCHES.contains(&name) => {}
            (name, "true") if SWITCHES.contains(&name) => respelled.push(format!("--{name}").into()),
            ("profile", _) => respelled.push(format!("--{flag}").into()),
            _ => respelled.push(word),
        }
    }
    respelled
}
