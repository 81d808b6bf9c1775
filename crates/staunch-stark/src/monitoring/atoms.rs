//! The value of an atom in the observed states of one step.

use std::collections::BTreeSet;

use staunch_core::limits::Bytes;

use crate::Value;
use crate::arena::Id;
use crate::engine::ensemble::Numbering;
use crate::engine::monitor::Cost;
use crate::engine::options::admit;
use crate::engine::timeline::Timelines;
use crate::eval::{EvalError, EvalErrorKind, MemoryCause, Moment, Options, Replica};
use crate::ir::{Atom, AtomForm, Column, Direction, DistanceIr, PathIr, PenaltyId, PerturbationId, SlotId};
use crate::semantics::constants::Constants;
use crate::semantics::random::{DrawKey, Stream};
use crate::stats::{sort, wasserstein};
use crate::tape::{self, Output, Routine, Tape, Worker};

const DEFAULT_COPIES: u64 = 10_000;

/// What an atom measures.
#[derive(Clone, Copy)]
enum Measure {
    /// The share of the runs in which a condition holds.
    Share(Output),
    /// The distance of a penalty from its distribution once a perturbation's first slot has been applied.
    Distance { penalty: Output, direction: Direction, perturbation: PerturbationId, action: Option<Id<Routine>> },
}

pub(super) struct Atoms {
    constants: Constants,
    tape: Tape,
    /// Those that the atoms need.
    pub variables: Vec<SlotId>,
    measures: Vec<Measure>,
    /// The least number of perturbed copies of all the runs together.
    least_copies: u64,
    /// What evaluating one state costs.
    fuel: u64,
    /// The values of the last penalty in the observed states, and in their perturbed copies. They are kept to save
    /// allocating them.
    observed: Vec<f64>,
    perturbed: Vec<f64>,
}

/// The states in which a penalty is evaluated.
#[derive(Clone, Copy)]
struct States<'a> {
    step: u64,
    runs: usize,
    values: &'a [Value],
    copies: usize,
    /// What is applied to each copy, and the perturbation whose slot that is.
    action: Option<(Id<Routine>, PerturbationId)>,
}

impl Atoms {
    /// An atom is known by its position in `atoms` from here on.
    pub fn new(constants: Constants, atoms: &[Atom], options: &Options) -> Result<Self, EvalError> {
        // 1. Find the penalty of each atom, and the first slot of its perturbation.
        let ir = &constants.program;
        let timelines = Timelines::new(&constants);
        let mut penalties: Vec<PenaltyId> = Vec::new();
        let mut slots = Vec::new();
        for atom in atoms {
            penalties.push(match (atom.form, &ir.distance_nodes[ir.distances[atom.distance].root]) {
                (AtomForm::Distl(_, penalty), _) => penalty,
                (
                    AtomForm::Probability { is_perturbed: false },
                    &DistanceIr::Probability { path: PathIr::Condition(condition), .. },
                ) => condition,
                _ => return Err(EvalErrorKind::NotObservable.at(ir.expr_spans[atom.threshold])),
            });
            slots.push(timelines.at(ir, ir.perturbations[atom.perturbation].root, 0));
        }

        // 2. Compile them. The tape keeps just the variables that they need.
        let columns: Vec<_> = penalties.into_iter().map(Column::Penalty).collect();
        let atomics = Vec::from_iter(BTreeSet::from_iter(slots.iter().copied().flatten()));
        let tape = tape::compile_for_observed_states(&constants, &columns, &atomics)?;
        let measure = |((atom, &penalty), slot): ((&Atom, &Output), Option<_>)| match atom.form {
            AtomForm::Distl(kind, _) => Measure::Distance {
                penalty,
                direction: kind.meaning().0,
                perturbation: atom.perturbation,
                action: slot.map(|atomic| tape.entries.perturbations[&atomic]),
            },
            _ => Measure::Share(penalty),
        };
        let measures = atoms.iter().zip(&tape.entries.outputs).zip(slots).map(measure).collect();

        // With no draws, the copies of a state would all be alike.
        let least_copies = if tape.has_draws() { options.samples.unwrap_or(DEFAULT_COPIES) } else { 1 };
        admit(
            options.max_memory,
            least_copies,
            &[(memory_of(least_copies) + tape.worker_memory(), MemoryCause::Samples)],
        )?;
        Ok(Self {
            variables: ir.variables.iter().map(|variable| variable.slot).filter(|&slot| tape.keeps(slot)).collect(),
            fuel: Cost::of_step(ir).fuel as u64,
            constants,
            tape,
            measures,
            least_copies,
            observed: Vec::new(),
            perturbed: Vec::new(),
        })
    }

    /// Whether `values` are the variables of so many `runs`.
    pub fn fits(&self, runs: usize, values: &[Value]) -> bool {
        let types = self.variables.iter().map(|&slot| self.constants.program.slots[slot].ty);
        let is_of = |(value, ty): (&Value, _)| value.ty() == ty && !value.to_real().is_nan();
        values.len() == runs * self.variables.len() && values.iter().zip(types.cycle()).all(is_of)
    }

    /// The value of the `atom` with that number at `step`, where so many `runs` have these `values`.
    pub fn value(
        &mut self,
        atom: usize,
        step: u64,
        runs: usize,
        values: &[Value],
        options: &Options,
    ) -> Result<f64, EvalError> {
        let mut observed = std::mem::take(&mut self.observed);
        let states = States { step, runs, values, copies: 1, action: None };
        let value = match self.measures[atom] {
            Measure::Share(condition) => {
                self.evaluate(condition, states, options, &mut observed)?;
                observed.iter().sum::<f64>() / runs as f64
            }
            Measure::Distance { action: None, .. } => 0.0,
            Measure::Distance { penalty, direction, perturbation, action: Some(action) } => {
                let mut perturbed = std::mem::take(&mut self.perturbed);
                let copies = (self.least_copies as usize).div_ceil(runs);
                admit(options.max_memory, 1, &[(memory_of((runs * copies) as u64), MemoryCause::Samples)])?;
                self.evaluate(penalty, states, options, &mut observed)?;
                self.evaluate(
                    penalty,
                    States { copies, action: Some((action, perturbation)), ..states },
                    options,
                    &mut perturbed,
                )?;
                // One observed value meets all the perturbed ones, in any order.
                if runs > 1 {
                    sort::sort_columns(&mut observed, runs);
                    sort::sort_columns(&mut perturbed, runs * copies);
                }
                let distance = wasserstein::of_replicas(&observed, &perturbed, direction);
                self.perturbed = perturbed;
                distance
            }
        };
        self.observed = observed;
        Ok(value)
    }

    /// Fills `results` with the value of `penalty` in each of `states`.
    fn evaluate(
        &self,
        penalty: Output,
        states: States<'_>,
        options: &Options,
        results: &mut Vec<f64>,
    ) -> Result<(), EvalError> {
        let States { step, runs, values, copies, action } = states;
        let ir = &self.constants.program;
        options.monitor.fuel.take(self.fuel * (runs * copies) as u64)?;
        let numbering = Numbering { first_sample: 0, scale: copies };
        let mut worker = Worker::new(&self.tape, options.tuning.backend());
        results.clear();
        for first in (0..runs * copies).step_by(self.tape.block_size()) {
            options.monitor.check()?;
            let block = first..(runs * copies).min(first + self.tape.block_size());
            worker.start(numbering.trajectories(block.clone()));
            if !ir.assigned_params.is_empty() {
                worker.run(self.tape.entries.initial, DrawKey::default(), step);
            }
            for (position, &variable) in self.variables.iter().enumerate() {
                worker.set_variable(
                    variable,
                    block.clone().map(|copy| values[copy / copies * self.variables.len() + position]),
                );
            }
            let name = action.map(|(routine, perturbation)| {
                let name = &ir.perturbations[perturbation].name;
                worker.run(routine, Stream::perturbed(options.seed, name, step).at(step), step);
                name
            });
            results.extend_from_slice(bytemuck::cast_slice(worker.output(penalty, step)));
            if let Some((lane, trap)) = worker.failure() {
                let (sample, index) = numbering.of(first + lane);
                let replica =
                    name.map(|name| Box::new(Replica { index, perturbation: name.clone(), applied_at: step }));
                return Err(trap.error(ir, Moment { step, sample, replica }));
            }
        }
        Ok(())
    }
}

/// The memory for the penalties of so many `copies`: those of the copies and of the runs, and a spare column to sort with.
fn memory_of(copies: u64) -> Bytes {
    Bytes(size_of::<f64>() as u64) * copies * 3
}
