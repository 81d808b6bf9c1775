use std::io::{self, BufWriter, Write};

use staunch_core::data::{self, Data};
use staunch_core::{Diagnostic, Sources};
use staunch_starlark::{DiagnosticKind, Module};

use crate::console::{Console, Outcome, Status};
use crate::input;
use crate::script::arguments::{Eval, Notation};
use crate::script::{Host, Output};

pub fn eval(console: &Console, arguments: &Eval) -> Outcome {
    let notation = match (arguments.output, arguments.canonical) {
        (Notation::Json, false) => data::Notation::Json,
        (Notation::Json, true) => data::Notation::CanonicalJson,
        (Notation::Toml, false) => data::Notation::Toml,
        (Notation::Yaml, false) => data::Notation::Yaml,
        (_, true) => return Err(console.fail(Status::Usage, Diagnostic::error("`--canonical` is only for JSON"))),
    };
    let source = input::open_script(console, &arguments.file)?;
    let host = Host::new(console, &arguments.setting, Output::new(io::stderr()));
    let (mut thread, environment) =
        host.thread(host.files(Some(&arguments.file))?, arguments.setting.dialect.options(), []);
    let module = host.judge(thread.run(source, &environment))?;
    let (data, left_out) = host.judge(thread.bounded(|_| module.to_data()))?;
    warn_of_mixtures(console, &module, &left_out);

    let not_data = |error: Diagnostic| console.fail(Status::Error, error.with_code(DiagnosticKind::NotData.code()));
    let part: &Data =
        arguments.path.as_ref().map_or(Ok(&data), |path| path.select(&data)).map_err(|error| not_data(*error))?;
    let document = part.document(notation).map_err(|error| not_data(Diagnostic::error(error.to_string())))?;
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    console.written(write!(out, "{document}").and_then(|()| out.flush()), Status::Success)
}

/// Nobody expects a function to be printed, but a list or a dict may hold one by mistake.
fn warn_of_mixtures(console: &Console, module: &Module, left_out: &[String]) {
    let is_mixture =
        |name: &&String| module.get(name).is_some_and(|value| value.is_iterable() || value.type_name() == "struct");
    let warning = |name| {
        Diagnostic::warning(format!(
            "`{name}` is left out, since it holds a function or something else that is not data"
        ))
        .with_code(DiagnosticKind::NotData.code())
        .with_help(format!("if that is meant, call it `_{name}`"))
    };
    console.report(&Sources::default(), &Vec::from_iter(left_out.iter().filter(is_mixture).map(warning)));
}
