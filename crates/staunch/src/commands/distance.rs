use std::io;

use staunch_stark::eval::{Analysis, Ci};

use crate::arguments::Distance;
use crate::console::{Console, Outcome, Status};
use crate::model::{FLAGS, Model};
use crate::progress::watch;
use crate::table::{Look, Table, headings};

pub fn distance(console: &Console, arguments: &Distance) -> Outcome {
    let model = Model::for_run(console, &arguments.run)?;
    let distance = model.named(model.program.distance(&arguments.distance))?;
    let perturbation = model.named(model.program.perturbation(&arguments.perturbation))?;
    let steps = &arguments.estimate.at.0;
    let measurements = watch(console, false, arguments.estimate.options(arguments.run.seed), |options| {
        Analysis::new(&model.program, options)?.distance(distance, perturbation, arguments.applied_at, steps)
    });
    let measurements = measurements.map_err(|error| model.failed(&error, &FLAGS))?;

    let names = ["step", "value", "low", "high"].map(|name| (name, Look::Number));
    let mut table = Table::new(io::stdout().lock(), arguments.run.output, headings(names));
    let rows = table.rows(steps.len(), |index, row| {
        let Ci { value, low, high } = measurements[index].ci;
        row.int(steps[index]);
        [value, low, high].into_iter().for_each(|real| row.real(real));
    });
    console.written(rows.and_then(|()| table.finish()), Status::Success)
}
