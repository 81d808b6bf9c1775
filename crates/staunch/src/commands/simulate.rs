use std::collections::BTreeSet;
use std::io::{self, Write};

use staunch_stark::eval::{EvalError, EvolutionSequence, Options, SampleSets, Summary};
use staunch_stark::ir::{Column, IrProgram};
use staunch_stark::{Type, Value};

use crate::arguments::Simulate;
use crate::console::{Console, Outcome, Status};
use crate::model::{FLAGS, Model};
use crate::progress::watch;
use crate::table::{Look, Table, headings};

/// Streams the rows. After an error in the run, those of the earlier steps stand.
pub fn simulate(console: &Console, arguments: &Simulate) -> Outcome {
    let model = Model::for_run(console, &arguments.run)?;
    let program = &model.program;
    let columns: Vec<_> = match arguments.columns.as_slice() {
        [] => program.variable_columns().collect(),
        names => model.named(names.iter().map(|name| program.column(name.trim())).collect())?,
    };
    let perturbation =
        model.named(arguments.perturbation.as_ref().map(|name| program.perturbation(name)).transpose())?;
    let perturbation = perturbation.map(|perturbation| (perturbation, arguments.applied_at));

    let options = Options { samples: arguments.samples, seed: arguments.run.seed, ..Options::default() };
    let written = watch(console, true, options, |options| {
        let sequence = EvolutionSequence::perturbed(program, &columns, perturbation, options)?;
        Rows { program, columns: &columns, arguments }.stream(sequence)
    });
    console.written(written.map_err(|error| model.failed(&error, &FLAGS))?, Status::Success)
}

struct Rows<'a> {
    program: &'a IrProgram,
    columns: &'a [Column],
    arguments: &'a Simulate,
}

impl Rows<'_> {
    fn stream(&self, mut sequence: EvolutionSequence) -> Result<io::Result<()>, EvalError> {
        let last = self.arguments.steps;
        sequence.expect(last)?;
        let mut table = Table::new(io::stdout().lock(), self.arguments.run.output, self.headings());
        let mut next = 0;
        while next <= last {
            let sets = match sequence.sample(next..=last) {
                Ok(sets) => sets,
                Err(error) => {
                    // The error in the model is the one to report, whatever becomes of this.
                    _ = (next > 0).then(|| table.finish());
                    return Err(error);
                }
            };
            next = sets.steps().end() + 1;
            let written = if self.arguments.summary {
                self.summaries(&mut table, &sets)
            } else {
                self.samples(&mut table, &sets)
            };
            if written.is_err() {
                return Ok(written);
            }
        }
        Ok(table.finish())
    }

    fn headings(&self) -> Vec<(String, Look)> {
        if self.arguments.summary {
            let names = ["step", "name", "mean", "sd", "min", "p05", "p50", "p95", "max"];
            return headings(names.map(|name| (name, if name == "name" { Look::Text } else { Look::Number })));
        }
        let mut headings = headings([("step", Look::Number), ("sample", Look::Number)]);
        let mut taken: BTreeSet<_> = headings.iter().map(|(name, _)| name.clone()).collect();
        for &column in self.columns {
            let mut name = self.program.column_name(column).to_owned();
            while !taken.insert(name.clone()) {
                name.insert_str(0, "var.");
            }
            let look = if matches!(self.program.column_type(column), Type::Int | Type::Real) {
                Look::Number
            } else {
                Look::Text
            };
            headings.push((name, look));
        }
        headings
    }

    fn samples(&self, table: &mut Table<impl Write>, sets: &SampleSets<'_>) -> io::Result<()> {
        let samples = self.arguments.samples as usize;
        table.rows(sets.steps().count() * samples, |index, row| {
            let (step, sample) = (sets.steps().start() + (index / samples) as u64, index % samples);
            row.int(step);
            row.int(sample);
            for column in 0..self.columns.len() {
                match sets.set(step, column).value(sample) {
                    Value::Int(int) => row.int(int),
                    Value::Real(real) => row.real(real),
                    Value::Bool(truth) => row.bool(truth),
                    Value::Enum(id, index) => row.word(&self.program.enums[id].values[index as usize]),
                }
            }
        })
    }

    fn summaries(&self, table: &mut Table<impl Write>, sets: &SampleSets<'_>) -> io::Result<()> {
        let (summaries, columns) = (sets.summaries(), self.columns.len());
        table.rows(summaries.len(), |index, row| {
            let Summary { mean, sd, min, p05, p50, p95, max } = summaries[index];
            row.int(sets.steps().start() + (index / columns) as u64);
            row.word(self.program.column_name(self.columns[index % columns]));
            [mean, sd, min, p05, p50, p95, max].into_iter().for_each(|real| row.real(real));
        })
    }
}
