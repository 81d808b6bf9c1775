use std::io::{self, BufWriter, Write};
use std::mem::ManuallyDrop;

use staunch_core::data::{self, Data};
use staunch_core::{Diagnostic, Sources};
use staunch_starlark::DiagnosticKind;

use super::why;
use crate::arguments::{Eval, Notation};
use crate::configuration;
use crate::console::{Console, Outcome, Status};
use crate::input::{self, Language};
use crate::machine;
use crate::script::{Host, Output};

pub fn eval(console: &Console, arguments: &Eval) -> Outcome {
    let notation = match (arguments.output, arguments.canonical) {
        (Notation::Json, false) => data::Notation::Json,
        (Notation::Json, true) => data::Notation::CanonicalJson,
        (Notation::Toml, false) => data::Notation::Toml,
        (Notation::Yaml, false) => data::Notation::Yaml,
        (_, true) => return Err(console.fail(Status::Usage, Diagnostic::error("`--canonical` is only for JSON"))),
    };
    let Eval { files, schema, set, why, .. } = arguments;
    let is_for_stav =
        files.len() > 1 || schema.root.is_some() || schema.std.is_some() || !set.is_empty() || why.is_some();
    let is_stav = |path| Language::of(path).map_or(is_for_stav, |language| language == Language::Stav);
    match files.iter().find(|path| !is_stav(path)) {
        None => configuration(console, arguments, notation),
        Some(_) if !is_for_stav => script(console, arguments, notation),
        Some(path) => {
            let error = Diagnostic::error(format!("`{}` is not Stav", path.display()));
            Err(console.fail(
                Status::Usage,
                error.with_note("only Stav takes several files, `--root`, `--std`, `--set` and `--why`"),
            ))
        }
    }
}

fn configuration(console: &Console, arguments: &Eval, notation: data::Notation) -> Outcome {
    let Eval { files, schema, set, setting, .. } = arguments;
    let compile = || configuration::compile(console, files, (schema, setting.root_dir.as_deref()), set);
    // The command is about to end, which frees these faster than dropping them would.
    let program = ManuallyDrop::new(machine::returning_memory(compile)?);
    let limits = staunch_host::configuration::limits(setting.fuel, setting.max_memory);
    let failed = |failure| configuration::report(console, &failure);
    let evaluation = program.evaluation().limits(limits);
    let evaluation = if arguments.why.is_some() { evaluation.keep_origins() } else { evaluation };
    let value = ManuallyDrop::new(evaluation.run().map_err(failed)?);
    if let Some(path) = &arguments.why {
        let contributions = value.contributions(path).map_err(failed)?;
        return print(console, |out| why::write(out, program.sources(), &contributions));
    }
    let document = value.document(&arguments.path.clone().unwrap_or_default(), notation).map_err(failed)?;
    print(console, |out| write!(out, "{document}"))
}

fn print(console: &Console, write: impl FnOnce(&mut BufWriter<io::StdoutLock<'_>>) -> io::Result<()>) -> Outcome {
    let mut out = BufWriter::new(io::stdout().lock());
    console.written(write(&mut out).and_then(|()| out.flush()), Status::Success)
}

fn script(console: &Console, arguments: &Eval, notation: data::Notation) -> Outcome {
    let source = input::open_script(console, &arguments.files[0])?;
    let host = Host::new(console, &arguments.setting, Output::new(io::stderr()));
    let (mut thread, environment) =
        host.thread(host.files(Some(&arguments.files[0]))?, arguments.setting.dialect.options(), []);
    let module = host.judge(thread.run(source, &environment))?;
    let (data, warnings) = host.judge(staunch_host::script::data(&mut thread, &module))?;
    console.report(&Sources::default(), &warnings);

    let not_data = |error: Diagnostic| console.fail(Status::Error, error.with_code(DiagnosticKind::NotData.code()));
    let part: &Data =
        arguments.path.as_ref().map_or(Ok(&data), |path| path.select(&data)).map_err(|error| not_data(*error))?;
    let document = part.document(notation).map_err(|error| not_data(Diagnostic::error(error.to_string())))?;
    print(console, |out| write!(out, "{document}"))
}
