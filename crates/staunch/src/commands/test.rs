use std::path::{Path, PathBuf};

use clap::Args;
use staunch_core::{Diagnostic, Language};
use staunch_host::script;
use staunch_starlark::{DiagnosticKind, testing};

use crate::console::{Console, Outcome, Status};
use crate::script::arguments::Setting;
use crate::script::{Host, Output};
use crate::{input, walk};

#[derive(Args)]
pub struct Test {
    /// Test files; a directory means those below it that are named `*_test` or `test_*`, or have a `test_*` function, a
    /// `load` of `assert.star` or several chunks
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    setting: Setting,
}

/// A file that may be a test.
struct Candidate<'a> {
    path: PathBuf,
    /// The directory that it was found below. A file that the user names has none, and is always a test.
    directory: Option<&'a Path>,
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
    let mut candidates = Vec::new();
    for argument in &arguments.paths {
        let directory = argument.is_dir().then_some(argument.as_path());
        let paths = walk::files(console, argument, Language::Starlark)?;
        candidates.extend(paths.into_iter().map(|path| Candidate { path, directory }));
    }
    let host = Host::new(console, &arguments.setting, Output::stdout());
    let mut totals = Totals::default();
    let mut status = Status::Success;
    for candidate in &candidates {
        let report = match run_file(&host, candidate) {
            Ok(Some(report)) => report,
            Ok(None) => continue,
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
    if totals.files == 0 && status == Status::Success {
        let error = Diagnostic::error("there is no Starlark file to test").with_help(
            "a test file is named `*_test.star` or `test_*.star`, or has a `test_*` function, a `load` of `assert.star` \
             or several chunks; name any other file to run it as a test",
        );
        return Err(console.fail(Status::Usage, error));
    }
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

/// Gives no report for a library or a script that was found in a directory.
fn run_file(host: &Host<'_>, candidate: &Candidate<'_>) -> Outcome<Option<testing::Report>> {
    let source = input::read_script(host.console, &candidate.path)?;
    if candidate.directory.is_some() && !testing::is_test_file(&source) {
        return Ok(None);
    }
    let root = host.setting.root_dir.as_deref().or(candidate.directory);
    let files = script::files(root, Some(&candidate.path)).map_err(|error| host.console.fail(Status::Io, error))?;
    let dialect = &host.setting.dialect;
    let report = testing::run(&source, |options| {
        // The code under test has the dialect that it has under `run`. A chunk's options are for the chunk alone.
        let (thread, mut environment) = host.thread(files.clone(), dialect.options(), testing::modules());
        environment.options = dialect.widen(options);
        (thread, environment)
    });
    if !report.warnings.is_empty() {
        host.flush(Status::Success)?;
        host.console.report(&source.into(), &report.warnings);
    }
    Ok(Some(report))
}
