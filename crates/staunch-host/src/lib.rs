//! What a program that users run needs beside the languages: the machine's threads and memory, and the rules for
//! programs on its disk. The `staunch` command and the Python package both take them from here, and so agree.

pub mod configuration;
pub mod machine;
pub mod script;

use staunch_core::Diagnostic;
use staunch_study::{Model, Question, Request};

/// What the user is told of a `request` that `model` accepts, but that may not be meant.
pub fn warning_of(model: &Model, request: &Request) -> Option<Diagnostic> {
    let is_idle = matches!(request.question, Question::Verify { .. }) && model.program().formulas.is_empty();
    is_idle.then(|| Diagnostic::warning("the model has no formula, so nothing is verified").with_code("K0805"))
}
