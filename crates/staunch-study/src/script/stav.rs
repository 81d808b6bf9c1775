//! `stav.eval`

use std::sync::LazyLock;

use staunch_core::Language;
use staunch_core::limits::Bytes;
use staunch_starlark::{Arguments, Builtin, DiagnosticKind, Failure, Result, Tag, Thread, Value, meter};
use staunch_stav::{Compiler, Limits};

use super::files::Metered;
use super::{Access, error, path_argument, unreadable};

static INVALID: LazyLock<Tag> = LazyLock::new(|| Tag::new("Invalid"));
static EVAL: Builtin = Builtin::with_thread("stav.eval", eval).returning_errors();

pub fn module() -> Value {
    Value::module("stav", [("eval", (&EVAL).into()), ("errors", Value::error_tags([&*INVALID]))])
}

fn eval(thread: &mut Thread, arguments: &Arguments<'_>) -> Result<Value> {
    let name = path_argument(arguments)?;
    let access = Access::of(thread)?;
    let path = match access.locate(thread, name, Language::Stav) {
        Ok(path) => path,
        Err(cause) => return Ok(unreadable(&INVALID, cause)),
    };
    let files = Metered::new(&*access.files);
    let compiled = Compiler::new(&access.root, &files).compile(&[path]);
    let compiled_size = files.finish()?;
    let program = match compiled {
        Ok(program) => program,
        Err(failure) => return Ok(error(&INVALID, failure)),
    };

    // With one step more than the script has, an evaluation that runs out leaves the script with none.
    let own = Limits::default();
    let limits = Limits {
        fuel: own.fuel.min(meter::fuel_left().saturating_add(1)),
        size: own.size.min(Bytes(meter::memory_left().saturating_sub(compiled_size) as u64)),
        cancellation: thread.cancellation(),
        ..own
    };
    let is_confined = limits.size < own.size;
    let outcome = program.evaluation().limits(limits).run();
    meter::charge(outcome.as_ref().map_or_else(|failure| failure.steps, |value| value.steps()) as usize)?;
    meter::check()?;
    match outcome {
        Ok(value) => Value::from_data(value.root()),
        Err(failure) if is_confined && failure.is_too_large() => Err(Failure::of_kind(
            DiagnosticKind::Memory,
            format_args!("out of memory in `{name}`: {}", failure.diagnostics[0].message),
        )),
        Err(failure) => Ok(error(&INVALID, failure)),
    }
}
