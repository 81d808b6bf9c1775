//! Follows the [`Dataflow`] beside a perturbed run, to tell at which steps a penalty is exact.

use crate::engine::{Engine, Probe};
use crate::eval::EvalError;
use crate::ir::PerturbationId;
use crate::tape::{Causes, Dataflow, Marks};

/// What can have changed each variable, at one step of a run.
#[derive(Clone)]
pub(super) struct Exactness {
    marks: Marks,
    step: u64,
    /// Whether the last step changed no mark. Then no later one does either, until a perturbation acts.
    is_steady: bool,
    /// The perturbation, and the step at which it was applied.
    applied: Option<(PerturbationId, u64)>,
}

fn dataflow(engine: &Engine) -> &Dataflow {
    engine.dataflow.as_ref().expect("the engine of paired runs has a dataflow")
}

impl Exactness {
    /// That of the nominal run at step 0.
    pub fn new(engine: &Engine) -> Self {
        let mut marks = dataflow(engine).unmarked();
        dataflow(engine).run(engine.tape.entries.initial, &mut marks);
        Self { marks, step: 0, is_steady: false, applied: None }
    }

    /// That of a run to which `perturbation` is applied at `start`. This one, of the nominal run, moves to that step.
    pub fn perturbed(&mut self, engine: &Engine, perturbation: PerturbationId, start: u64) -> Result<Self, EvalError> {
        if self.step > start {
            *self = Self::new(engine);
        }
        self.advance(engine, start)?;
        let mut perturbed = Self { applied: Some((perturbation, start)), ..self.clone() };
        perturbed.perturb(engine);
        Ok(perturbed)
    }

    /// What can have changed the values of `probe`. Probes are asked for in the order of their steps.
    pub fn causes(&mut self, engine: &Engine, probe: Probe) -> Result<Causes, EvalError> {
        self.advance(engine, probe.step)?;
        Ok(dataflow(engine).output(probe.column, &mut self.marks))
    }

    fn advance(&mut self, engine: &Engine, last: u64) -> Result<(), EvalError> {
        while self.step < last {
            if self.is_steady && self.applied.is_none() {
                self.step = last;
                break;
            }
            engine.monitor.check()?;
            self.step += 1;
            if !self.is_steady {
                let changes = engine.tape.entries.step.map(|routine| dataflow(engine).run(routine, &mut self.marks));
                self.is_steady = !changes.contains(&true);
            }
            self.perturb(engine);
        }
        Ok(())
    }

    fn perturb(&mut self, engine: &Engine) {
        let action = self.applied.and_then(|(perturbation, start)| engine.action(perturbation, self.step - start));
        if action.is_some_and(|routine| dataflow(engine).perturb(routine, &mut self.marks)) {
            self.is_steady = false;
        }
    }
}
