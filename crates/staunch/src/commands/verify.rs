use std::io;

use staunch_core::{Diagnostic, Sources};
use staunch_stark::eval::{Analysis, Semantics, TruthValue, Verdict};
use staunch_stark::ir::{FormulaId, IrProgram};

use super::evidence;
use crate::arguments::Verify;
use crate::console::{Console, Outcome, Status};
use crate::model::{FLAGS, Model};
use crate::progress::watch;
use crate::table::{Format, Look, Row, Table, headings};

/// The verdicts of some formulas at some steps.
pub struct Verdicts<'a> {
    pub program: &'a IrProgram,
    formulas: &'a [FormulaId],
    steps: &'a [u64],
    pub verdicts: Vec<Verdict>,
}

impl Verdicts<'_> {
    /// The formula and the step of the verdict at `index`.
    pub fn subject(&self, index: usize) -> (&str, u64) {
        (&self.program.formulas[self.formulas[index / self.steps.len()]].name, self.steps[index % self.steps.len()])
    }

    /// The cells that every format starts with.
    pub fn fill(&self, index: usize, row: &mut Row<'_>) {
        let (formula, step) = self.subject(index);
        row.word(formula);
        row.int(step);
        row.word(self.verdicts[index].truth.name());
    }
}

pub fn verify(console: &Console, arguments: &Verify) -> Outcome {
    let model = Model::for_run(console, &arguments.run)?;
    let program = &model.program;
    let formulas: Vec<_> = match arguments.formulas.as_slice() {
        [] => program.formulas.iter().map(|(id, _)| id).collect(),
        names => model.named(names.iter().map(|name| program.formula(name)).collect())?,
    };
    if formulas.is_empty() {
        let warning = Diagnostic::warning("the model has no formula, so nothing is verified").with_code("K0805");
        console.report(&Sources::default(), &[warning]);
    }
    let semantics = if arguments.boolean { Semantics::Boolean } else { Semantics::ThreeValued };
    let steps = &arguments.estimate.at.0;
    let verdicts = watch(console, false, arguments.estimate.options(arguments.run.seed), |options| {
        Analysis::new(program, options)?.verify(&formulas, steps, semantics)
    });
    let verdicts = verdicts.map_err(|error| model.failed(&error, &FLAGS))?;

    let status = match verdicts.iter().map(|verdict| verdict.truth).min() {
        Some(TruthValue::False) => Status::SomeFalse,
        Some(TruthValue::Unknown) => Status::SomeUnknown,
        Some(TruthValue::True) | None => Status::Success,
    };
    let (results, out) = (Verdicts { program, formulas: &formulas, steps, verdicts }, io::stdout().lock());
    let written = match arguments.run.output {
        Format::Table => evidence::write(out, &results, arguments, console.colors_stdout),
        format => {
            let mut table =
                Table::new(out, format, headings(["formula", "step", "verdict"].map(|name| (name, Look::Text))));
            table.rows(results.verdicts.len(), |index, row| results.fill(index, row)).and_then(|()| table.finish())
        }
    };
    console.written(written, status)
}
