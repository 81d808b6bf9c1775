use std::io::Write;
use std::sync::Arc;

use staunch_core::Source;
use staunch_starlark::{Environment, Module, Thread};

use crate::console::{Console, Outcome, Status};
use crate::script::arguments::Run;
use crate::script::profile::Profile;
use crate::script::{Host, Output, repl};
use crate::{input, output};

pub fn run(console: &Console, arguments: &Run) -> Outcome {
    let file = arguments.file.as_deref().map(|path| input::open_script(console, path)).transpose()?;
    let source = file.or_else(|| arguments.text.as_deref().map(|text| Source::new("<command line>", text)));
    let host = Host::new(console, &arguments.setting, Output::stdout());
    let (mut thread, environment) =
        host.thread(host.files(arguments.file.as_deref())?, arguments.setting.dialect.options(), []);
    let profile = arguments.profile.as_ref().map(|path| (path, Profile::attach(&mut thread)));

    let module = Module::default();
    let outcome = match source {
        Some(source) => run_source(&host, &mut thread, source.into(), &environment, &module, arguments.disassemble),
        None => repl::run(&host, &mut thread, environment, &module),
    };
    if let Some((path, profile)) = profile {
        console.saved(path, output::replace(path, |file| profile.write(file)))?;
    }
    let status = outcome?;
    if arguments.showenv {
        let mut globals = module.public_globals();
        globals.sort_by(|left, right| left.0.cmp(&right.0));
        for (name, value) in globals {
            _ = writeln!(host.output.clone(), "{name} = {}", host.judge(thread.bounded(|_| value.repr()))?);
        }
    }
    // The process is about to end, which frees the values faster.
    std::mem::forget((thread, module));
    host.flush(status)
}

fn run_source(
    host: &Host<'_>,
    thread: &mut Thread,
    source: Arc<Source>,
    environment: &Environment,
    module: &Module,
    lists_instructions: bool,
) -> Outcome {
    let program = host.judge(thread.compile(source, environment, module))?;
    if lists_instructions {
        host.console.remark(program.to_string().trim_end());
    }
    host.judge(thread.execute(program)).and(Ok(Status::Success))
}
