use std::io::{self, BufWriter, Write};

use staunch_core::{FileId, Source};
use staunch_starlark::{Callee, Environment, ParsedFile};

use crate::arguments::Check;
use crate::configuration;
use crate::console::{Console, Outcome, Status};
use crate::input::{self, Language};
use crate::model::Model;

/// The names that are kept for the modules of experiments.
const RESERVED: [&str; 3] = ["stark", "stav", "csv"];

/// Checks every file, and gives the gravest status of any.
pub fn check(console: &Console, arguments: &Check) -> Outcome {
    let mut status = Status::Success;
    for path in &arguments.files {
        let checked = if Language::of(path) == Some(Language::Stav) {
            let place = (&arguments.schema, arguments.root_dir.as_deref());
            configuration::compile(console, std::slice::from_ref(path), place, &[]).and(Ok(None))
        } else {
            input::open(console, path).and_then(|(language, source)| match language {
                Language::Stark => Model::compile(console, source).map(Some),
                _ => check_script(console, source, arguments).and(Ok(None)),
            })
        };
        match checked {
            Ok(Some(model)) if arguments.ir => {
                let heading =
                    if arguments.files.len() > 1 { format!("// {}\n", path.display()) } else { String::new() };
                let mut out = BufWriter::new(io::stdout().lock());
                console.written(write!(out, "{heading}{}", model.program).and_then(|()| out.flush()), status)?;
            }
            Ok(_) => {}
            Err(failed) => status = status.max(failed),
        }
    }
    Ok(status)
}

fn check_script(console: &Console, source: Source, arguments: &Check) -> Outcome<()> {
    let options = arguments.dialect.options();
    let mut predeclared = Environment::with_libraries(options).predeclared();
    RESERVED.into_iter().for_each(|name| predeclared.insert(name, Callee::Plain));
    let Err(errors) = ParsedFile::parse(FileId::ENTRY, &source).resolve(&source, options, &predeclared) else {
        return Ok(());
    };
    console.report(&source.into(), &errors);
    Err(Status::Error)
}
