//! Opens a STARK model, and reports what goes wrong with it.

use staunch_core::{Diagnostic, FileId, Source, Sources};
use staunch_stark::eval::{EvalError, EvalErrorKind, MemoryCause};
use staunch_stark::ir::{IrProgram, NameError};
use staunch_stark::{UntypedStarkSpecification, lower};

use crate::arguments::Run;
use crate::console::{Console, Outcome, Status};
use crate::input::{self, Language};

pub struct Model<'a> {
    console: &'a Console,
    sources: Sources,
    pub program: IrProgram,
}

/// What the user calls each setting that makes a request large.
pub struct Settings {
    pub samples: &'static str,
    pub scale: &'static str,
    pub bootstrap: &'static str,
    pub steps: &'static str,
}

pub const FLAGS: Settings =
    Settings { samples: "--samples", scale: "--scale", bootstrap: "--bootstrap", steps: "--at" };

impl<'a> Model<'a> {
    /// The model of a command, with its params set.
    pub fn for_run(console: &'a Console, run: &Run) -> Outcome<Self> {
        let (Language::Stark, source) = input::open(console, &run.model)? else {
            let error = Diagnostic::error(format!("`{}` is not a STARK model", run.model.display()));
            return Err(console.fail(Status::Usage, error));
        };
        let mut model = Self::compile(console, source)?;
        for (name, value) in &run.set {
            let result = model.program.set_param_from_text(name, value);
            model.named(result)?;
        }
        if !run.set.is_empty()
            && let Err(errors) = model.program.check_constants()
        {
            console.report(&model.sources, &errors);
            return Err(Status::Error);
        }
        Ok(model)
    }

    pub fn compile(console: &'a Console, source: Source) -> Outcome<Self> {
        let sources = Sources::from(source);
        let parsed = UntypedStarkSpecification::parse_recovering(sources[FileId::ENTRY].text());
        let lowered = parsed.check().and_then(|specification| {
            console.report(&sources, specification.warnings());
            lower(&specification)
        });
        let program = lowered.inspect_err(|errors| console.report(&sources, errors)).map_err(|_| Status::Error)?;
        Ok(Self { console, sources, program })
    }

    /// What was looked up by name, or a usage error.
    pub fn named<T>(&self, found: Result<T, NameError>) -> Outcome<T> {
        found.map_err(|error| self.console.fail(Status::Usage, error))
    }

    /// Reports an error of a run. A request that is too large gets advice in the user's words for the `settings`.
    pub fn failed(&self, error: &EvalError, settings: &Settings) -> Status {
        let Settings { samples, scale, bootstrap, steps } = settings;
        let mut diagnostic = error.to_diagnostic();
        if let EvalErrorKind::OutOfMemory { cause, .. } = error.kind {
            diagnostic.help = Some(match cause {
                MemoryCause::Samples => format!("lower `{samples}`"),
                MemoryCause::Replicas => format!("lower `{samples}` or `{scale}`"),
                MemoryCause::Bootstrap => format!("lower `{bootstrap}`"),
                MemoryCause::Steps => format!("ask for fewer steps with `{steps}`, or shorten the model's intervals"),
            });
        }
        self.console.report(&self.sources, &[diagnostic]);
        Status::Error
    }
}
