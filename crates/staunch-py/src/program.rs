//! A lowered model.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use staunch_core::loader::{DiskLoader, LoadError, Loader};
use staunch_core::{Language, Source};
use staunch_study::Model;

use crate::report::{self, Error};

/// The file at `path`. A pipe is refused, since Ctrl-C could not end the wait for it.
pub fn read(path: &Path) -> Result<Source, LoadError> {
    DiskLoader::around(path)?.load(path)
}

/// A STARK model, checked and lowered.
#[pyclass(frozen, module = "staunch._native")]
pub struct Program(pub Model);

#[pymethods]
impl Program {
    /// It keeps the GIL, so that the threads of a worker that miss a cache together lower a model once.
    #[new]
    fn new(name: &str, text: &str) -> Result<Self, Error> {
        Ok(Self(Model::compile(Source::new(name, text))?))
    }

    /// The model in a file.
    #[staticmethod]
    fn open(path: PathBuf) -> Result<Self, Error> {
        let source = read(&path)?;
        Language::expect_model(&path).map_err(Error::usage)?;
        Ok(Self(Model::compile(source)?))
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.source().name()
    }

    #[getter]
    fn text(&self) -> &str {
        self.0.source().text()
    }

    /// Issues its warnings, at the line that is so many `frames` up.
    fn warn(&self, py: Python<'_>, frames: u32) -> PyResult<()> {
        report::warn(py, self.0.sources(), self.0.warnings(), frames)
    }
}
