use staunch_core::{Diagnostics, FileId, Source, Sources};
use staunch_stark::ir::IrProgram;
use staunch_stark::{UntypedStarkSpecification, lower};

use crate::{Error, ErrorKind};

/// A STARK model, lowered once for any number of [studies](Self::study).
#[derive(Clone, Debug)]
pub struct Model {
    sources: Sources,
    program: IrProgram,
    warnings: Diagnostics,
}

impl Model {
    /// Checks and lowers `source`.
    pub fn compile(source: Source) -> Result<Self, Error> {
        Self::compile_counting(source, &mut 0)
    }

    /// The same, and adds to `operations` those that its constants took.
    pub(crate) fn compile_counting(source: Source, operations: &mut u64) -> Result<Self, Error> {
        let sources = Sources::from(source);
        let invalid = |diagnostics: Diagnostics| Error::new(ErrorKind::Invalid, &sources, diagnostics);
        let parsed = UntypedStarkSpecification::parse_recovering(sources[FileId::ENTRY].text());
        let specification = parsed.check_counting(operations).map_err(invalid)?;
        let warnings = specification.warnings().clone();
        let program = lower(&specification).map_err(|errors| invalid([&warnings[..], &errors].concat().into()))?;
        Ok(Self { sources, program, warnings })
    }

    /// Its file.
    pub fn source(&self) -> &Source {
        &self.sources[FileId::ENTRY]
    }

    /// The same, for rendering diagnostics.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// What it is lowered to.
    pub fn program(&self) -> &IrProgram {
        &self.program
    }

    /// What is allowed, but may not be meant.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }
}
