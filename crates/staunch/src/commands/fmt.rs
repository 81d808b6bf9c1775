use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use staunch_core::limits::MAX_SOURCE;
use staunch_core::{Diagnostic, FileId, Language, Source, loader};

use crate::console::{Console, Outcome, Status};
use crate::{batch, input, output, walk};

#[derive(Args)]
pub struct Fmt {
    /// Files; a directory means the source files below it, but no link or hidden entry; `-` is stdin
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// List the files that would change, and change none
    #[arg(long)]
    check: bool,
    /// The language of stdin and of named files, and the only one that is taken from a directory
    #[arg(long, value_parser = PossibleValuesParser::new(Language::ALL.map(Language::name)).try_map(language))]
    language: Option<Language>,
}

fn language(name: String) -> Result<Language, &'static str> {
    Language::named(&name).ok_or("no such language")
}

/// Formats every file that it can, and gives the gravest status of any.
pub fn fmt(console: &Console, arguments: &Fmt) -> Outcome {
    let (inputs, status) = walk::sources(console, &arguments.paths, arguments.language);
    Ok(status
        .max(batch::run(console, &inputs, |console, input, results| file(console, &input.path, arguments, results))?))
}

fn file(console: &Console, path: &Path, arguments: &Fmt, results: &mut String) -> Outcome {
    let is_stdin = path == Path::new("-");
    let source = match is_stdin {
        true => loader::read(input::STDIN.as_ref(), io::stdin()).map_err(|error| console.fail(Status::Io, error))?,
        false => input::read(console, path)?,
    };
    let text = formatted(console, &source, arguments.language.or(Language::of(path)))?;
    let is_changed = text != source.text();
    if arguments.check && is_changed {
        _ = writeln!(results, "{}", source.name());
        return Ok(Status::Error);
    }
    if is_stdin && !arguments.check {
        *results = text;
    } else if is_changed {
        console.saved(path, output::replace(path, |mut file| file.write_all(text.as_bytes())))?;
    }
    Ok(Status::Success)
}

fn formatted(console: &Console, source: &Source, language: Option<Language>) -> Outcome<String> {
    // `stav fmt` takes a file of any name.
    let (formatted, largest) = match language.unwrap_or(Language::Stav) {
        Language::Stark => (staunch_stark::format(source.text()), MAX_SOURCE),
        Language::Starlark => (staunch_starlark::format(FileId::ENTRY, source.text()), MAX_SOURCE),
        Language::Stav => (staunch_stav::format(FileId::ENTRY, source.text()), staunch_stav::syntax::MAX_FILE),
    };
    match formatted {
        Ok(text) if text.len() as u64 <= largest.0 => Ok(text),
        Ok(_) => {
            let message = format!("formatting would make `{}` larger than {largest}", source.name());
            Err(console.fail(Status::Error, Diagnostic::error(message).with_note("it could then not be read")))
        }
        Err(errors) => {
            let mut errors = errors.to_vec();
            if let (None, Some(last)) = (language, errors.last_mut()) {
                last.notes.push("this was read as Stav; `--language` names another language".into());
            }
            console.report(&source.clone().into(), &errors);
            Err(Status::Error)
        }
    }
}
