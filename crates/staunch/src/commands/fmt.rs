use std::io::{self, Write};
use std::path::Path;

use staunch_core::{Diagnostic, FileId, Source, loader};

use crate::arguments::Fmt;
use crate::console::{Console, Outcome, Status};
use crate::input::{self, Language};
use crate::output;

/// Formats every file that it can, and gives the gravest status of any.
pub fn fmt(console: &Console, arguments: &Fmt) -> Outcome {
    let mut status = Status::Success;
    let mut note = |outcome: Outcome| status = status.max(outcome.unwrap_or_else(|failed| failed));
    for path in &arguments.paths {
        if path == Path::new("-") {
            note(standard_input(console, arguments.check));
            continue;
        }
        match input::own_files(console, path, Language::Stav) {
            Ok(files) => files.iter().for_each(|path| note(file(console, path, arguments))),
            Err(failed) => note(Err(failed)),
        }
    }
    Ok(status)
}

fn standard_input(console: &Console, is_check: bool) -> Outcome {
    let source =
        loader::read(Path::new("<stdin>"), io::stdin().lock()).map_err(|error| console.fail(Status::Io, error))?;
    let text = formatted(console, &source)?;
    if is_check {
        list_if_changed(console, &source, &text)
    } else {
        console.written(io::stdout().write_all(text.as_bytes()), Status::Success)
    }
}

fn file(console: &Console, path: &Path, arguments: &Fmt) -> Outcome {
    if arguments.language.is_none() && Language::of(path).is_some_and(|language| language != Language::Stav) {
        return Err(console.fail(
            Status::Usage,
            Diagnostic::error(format!("`{}` is not Stav, which is all that `fmt` knows", path.display())),
        ));
    }
    let source = input::read(path).map_err(|error| console.fail(Status::Io, error))?;
    let text = formatted(console, &source)?;
    if arguments.check || text == source.text() {
        return list_if_changed(console, &source, &text);
    }
    console.saved(path, output::replace(path, |mut file| file.write_all(text.as_bytes())))?;
    Ok(Status::Success)
}

fn formatted(console: &Console, source: &Source) -> Outcome<String> {
    staunch_stav::format(FileId::ENTRY, source.text()).map_err(|errors| {
        console.report(&source.clone().into(), &errors);
        Status::Error
    })
}

fn list_if_changed(console: &Console, source: &Source, text: &str) -> Outcome {
    if text == source.text() {
        Ok(Status::Success)
    } else {
        console.written(writeln!(io::stdout(), "{}", source.name()), Status::Error)
    }
}
