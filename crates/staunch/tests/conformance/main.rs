//! Runs the black-box cases in `tests/conformance/cases`, each as a test of its own.
//!
//! They run the binary that Cargo has built, or else the one that `STAUNCH_CASES_BINARY` names.

mod case;
mod checks;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use case::Case;
use libtest_mimic::{Arguments, Failed, Trial};

/// A case gets this many times its seconds. They catch a hang, and must not fail an unoptimised build on a busy machine.
const PATIENCE: u32 = 10;

struct Output {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

fn main() {
    let trials = case::all().into_iter().map(|(name, path)| {
        let needs_unix = !cfg!(unix) && !Case::read(&path).links.is_empty();
        Trial::test(name, move || run_case(&Case::read(&path))).with_ignored_flag(needs_unix)
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn run_case(case: &Case) -> Result<(), Failed> {
    // 1. Make the files, in an empty folder.
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    for path in case.files.keys().chain(case.links.keys()) {
        fs::create_dir_all(folder.join(path).parent().unwrap())?;
    }
    for (path, content) in &case.files {
        fs::write(folder.join(path), content)?;
    }
    #[cfg(unix)]
    for (path, target) in &case.links {
        std::os::unix::fs::symlink(target, folder.join(path))?;
    }

    // 2. Run the command, and check its status and its output.
    let Output { status, stdout, stderr } = execute(case, &case.settings["run"], folder)?;
    let allowed = case.settings.get("exit").map_or("0", String::as_str);
    if !allowed.split('|').any(|allowed| allowed.parse().ok() == status) || stderr.contains("panicked at") {
        return Err(format!("the status is {status:?}, and {allowed} was expected:\n{stderr:.2000}").into());
    }
    for (name, expected) in &case.checks {
        checks::check(name, expected, &stdout, &stderr)?;
    }

    // 3. Compare it with other commands, and check the files that it leaves.
    for (setting, must_be_equal) in [("same as", true), ("differs from", false)] {
        if let Some(arguments) = case.settings.get(setting) {
            let other = execute(case, arguments, folder)?.stdout;
            if other.is_empty() || (other == stdout) != must_be_equal {
                return Err(format!("`{setting}` does not hold").into());
            }
        }
    }
    for (path, content) in &case.after {
        if fs::read_to_string(folder.join(path))? != *content {
            return Err(format!("{path} is not as expected afterwards").into());
        }
    }
    Ok(())
}

/// The binary, under the case's cap on memory where the system has one.
fn command(case: &Case) -> Result<Command, Failed> {
    let binary = std::env::var_os("STAUNCH_CASES_BINARY").map_or(env!("CARGO_BIN_EXE_staunch").into(), PathBuf::from);
    if !cfg!(target_os = "linux") {
        return Ok(Command::new(binary));
    }
    let mebibytes: u64 = case.settings.get("memory").map_or(Ok(4096), |memory| memory.parse())?;
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("ulimit -d {} && exec \"$0\" \"$@\"", mebibytes << 10)).arg(binary);
    Ok(shell)
}

fn execute(case: &Case, arguments: &str, folder: &Path) -> Result<Output, Failed> {
    let mut command = command(case)?;
    command.current_dir(folder).env_remove("RUST_LOG").args(shlex::split(arguments).ok_or("a quote is not closed")?);
    if case.checks.contains_key("diagnostics") {
        command.args(["--message-format", "json"]);
    }
    // The streams are files, so that nothing blocks on a full pipe while this thread watches the clock.
    let streams = tempfile::tempdir()?;
    let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|name| streams.path().join(name));
    fs::write(&stdin, case.files.get("stdin").map_or(&[][..], Vec::as_slice))?;
    let mut child =
        command.stdin(File::open(stdin)?).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?).spawn()?;

    let seconds = case.settings.get("seconds").map_or(Ok(20), |seconds| seconds.parse())?;
    let deadline = Instant::now() + Duration::from_secs(seconds) * PATIENCE;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if Instant::now() > deadline {
            child.kill()?;
            child.wait()?;
            return Err("it gave no answer in time".into());
        }
        std::thread::sleep(Duration::from_millis(2));
    };
    let text = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Output { status: status.code(), stdout: text(stdout)?, stderr: text(stderr)? })
}
