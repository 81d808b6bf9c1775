//! Answers `eval`, `compute` and `check`.

use staunch_core::Diagnostic;
use staunch_core::limits::Bytes;
use staunch_stark::Value;
use staunch_stark::eval::{
    Analysis, EvalError, EvalErrorKind, EvolutionSequence, MemoryCause, Monitor, Options, TruthValue,
};
use staunch_stark::ir::{Arenas, Column, IrProgram, NameError, PenaltyId};
use staunch_study::{Advisor, Error, Model};

use super::command::{Query, Word};
use super::session::Failure;
use super::settings::{SPELLING, Settings};
use crate::console::Console;
use crate::progress::watch;
use crate::{machine, model};

/// The values at each of `steps` in turn.
pub fn answer(
    console: &Console,
    model: &Model,
    settings: Settings,
    monitor: &Monitor,
    query: Query<'_>,
    steps: &[u64],
) -> Result<Vec<f64>, Failure> {
    let program = model.program();
    let run = |run: &dyn Fn(Options) -> Result<Vec<f64>, EvalError>| {
        machine::start_threads();
        let options = Options { max_memory: machine::available_memory(), ..settings.options() };
        let with = |monitor| run(Options { monitor, ..options.clone() });
        watch(console, false, |bar| bar.progress().track(monitor, 1.0, with))
    };
    let values = match query {
        Query::Eval(penalty) => {
            let penalty = find(program, penalty, Arenas::penalty)?;
            run(&|options| sorted_penalties(program, penalty, steps, settings.size_or_default(), options))
        }
        Query::Compute { distance, perturbation, applied_at } => {
            let distance = find(program, distance, Arenas::distance)?;
            let perturbation = find(program, perturbation, Arenas::perturbation)?;
            run(&|options| {
                // Only the values are shown, so the published method need not resample.
                let analysis =
                    Analysis::new(program, Options { bootstrap: options.bootstrap.and(Some(0)), ..options })?;
                let last = steps.iter().copied().max();
                let warning = last.and_then(|last| analysis.idle_distance(distance, perturbation, applied_at, last));
                console.report(model.sources(), warning.as_slice());
                Ok(analysis
                    .distance(distance, perturbation, applied_at, steps)?
                    .iter()
                    .map(|measured| measured.ci.value)
                    .collect())
            })
        }
        Query::Check(semantics, formula) => {
            let formula = find(program, formula, Arenas::formula)?;
            run(&|options| {
                let advisor = Advisor::new(program, &options, SPELLING);
                let analysis = Analysis::new(program, options)?;
                console.report(model.sources(), &analysis.idle_atoms(&[formula]));
                let verdicts = analysis.verify(&[formula], steps, semantics)?;
                advisor.advice(verdicts.iter()).iter().for_each(|advice| console.remark(advice));
                Ok(verdicts.iter().map(|verdict| number(verdict.truth)).collect())
            })
        }
    };
    values
        .inspect_err(|error| _ = model::report(console, &Error::of_run(error, model.sources(), SPELLING)))
        .map_err(|_| None)
}

fn find<T>(program: &Arenas, name: Word<'_>, find: fn(&Arenas, &str) -> Result<T, NameError>) -> Result<T, Failure> {
    find(program, name.text).map_err(|error| Some(Diagnostic::from(error).at(name.span).into()))
}

fn number(truth: TruthValue) -> f64 {
    match truth {
        TruthValue::True => 1.0,
        TruthValue::Unknown => 0.0,
        TruthValue::False => -1.0,
    }
}

/// The sorted values of `penalty` at each of `steps`, which may be in any order.
fn sorted_penalties(
    program: &IrProgram,
    penalty: PenaltyId,
    steps: &[u64],
    samples: u64,
    options: Options,
) -> Result<Vec<f64>, EvalError> {
    let needed = Bytes(size_of::<f64>() as u64) * samples * steps.len() as u64;
    let Some(rest) = options.max_memory.0.checked_sub(needed.0) else {
        return Err(
            EvalErrorKind::OutOfMemory { cause: MemoryCause::Samples, needed, limit: options.max_memory }.into()
        );
    };
    let options = Options { samples: Some(samples), max_memory: Bytes(rest), ..options };
    let samples = samples as usize;
    let mut sequence = EvolutionSequence::new(program, &[Column::Penalty(penalty)], options)?;
    sequence.expect(steps.iter().copied().max().unwrap_or(0))?;

    let mut values = vec![0.0; samples * steps.len()];
    let mut rows: Vec<_> = steps.iter().copied().zip(values.chunks_mut(samples)).collect();
    rows.sort_by_key(|&(step, _)| step);
    for (step, row) in rows {
        let sets = sequence.sample(step..=step)?;
        row.iter_mut().zip(sets.set(step, 0).values().map(Value::to_real)).for_each(|(cell, value)| *cell = value);
        row.sort_unstable_by(f64::total_cmp);
    }
    Ok(values)
}
