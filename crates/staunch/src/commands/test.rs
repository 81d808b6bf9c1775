use std::path::{Path, PathBuf};

use clap::Args;
use staunch_core::{Diagnostic, Language};
use staunch_starlark::{DiagnosticKind, FileOptions, testing};

use crate::console::{Console, Outcome, Status};
use crate::script::arguments::Setting;
use crate::script::{Host, Output};
use crate::{input, walk};

#[derive(Args)]
pub struct Test {
    /// Test files; a directory means every Starlark file below it
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    setting: Setting,
}

#[derive(Default)]
struct Totals {
    files: usize,
    chunks: usize,
    functions: usize,
    failures: usize,
}

/// Runs every file, and gives the gravest status of any.
pub fn test(console: &Console, arguments: &Test) -> Outcome {
    let paths = arguments.paths.iter().map(|path| walk::files(console, path, Language::Starlark));
    let paths = paths.collect::<Outcome<Vec<_>>>()?.concat();
    if paths.is_empty() {
        return Err(console.fail(Status::Usage, Diagnostic::error("there is no Starlark file to test")));
    }
    let host = Host::new(console, &arguments.setting, Output::stdout());
    let (mut totals, mut status) = (Totals::default(), Status::Success);
    for path in &paths {
        let report = match run_file(&host, path) {
            Ok(report) => report,
            Err(unreadable) => {
                status = status.max(unreadable);
                continue;
            }
        };
        totals.files += 1;
        totals.chunks += report.chunks;
        totals.functions += report.functions;
        totals.failures += report.failures.len();
        for failure in &report.failures {
            // A test whose output is cut off has not been seen to pass.
            status = status.max(host.report(failure).map_err(|stopped| stopped.max(Status::Error))?);
            if failure.kind() == Some(DiagnosticKind::Cancelled) {
                return Err(status);
            }
        }
    }
    let status = host.flush(status)?;
    let Totals { files, chunks, functions, failures } = totals;
    let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let verdict = match (status, failures) {
        (Status::Success, _) => "ok".into(),
        (_, 0) => "incomplete".into(),
        _ => counted(failures, "failure"),
    };
    let parts = [counted(files, "file"), counted(chunks, "chunk"), counted(functions, "test function")];
    console.remark(&format!("{verdict}: {}", parts.join(", ")));
    Ok(status)
}

fn run_file(host: &Host<'_>, path: &Path) -> Outcome<testing::Report> {
    let (source, files) = (input::read_script(host.console, path)?, host.files(Some(path))?);
    Ok(testing::run(&source, |options| {
        let options = host.setting.dialect.widen(options);
        // The code under test has sets, as it does under `run`, whether or not the chunk asks for them.
        let (thread, mut environment) =
            host.thread(files.clone(), FileOptions { set: true, ..options }, testing::modules());
        environment.options = options;
        (thread, environment)
    }))
}
