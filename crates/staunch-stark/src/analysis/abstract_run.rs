//! Follows the [`Dataflow`] beside a pair of runs, to tell at each step whether a penalty is exact, and what it can span.

use foldhash::HashMap;

use crate::engine::ensemble::Applied;
use crate::engine::{Engine, Probe};
use crate::eval::EvalError;
use crate::ir::PerturbationId;
use crate::stats::Support;
use crate::tape::{Causes, Dataflow, Facts, Mode};

/// Intervals are followed exactly for so many steps from the start of a run or of a perturbation. Most that are bounded
/// have come to rest by then, and following the others for ever would cost time.
const STEPS_BEFORE_WIDENING: u64 = 64;

/// The most answers that are kept for later starts.
const MOST_ANSWERS: usize = 1 << 14;

/// What is known of a penalty, by the perturbation and by a probe whose step counts from the start.
type Answers = HashMap<(PerturbationId, Probe), (Causes, Support)>;

/// What is known of the nominal run, from which a pair of runs can part at any start.
pub(super) struct AbstractNominal {
    run: AbstractRun,
    /// Once the nominal run is at rest, all starts look alike, and share these.
    answers: Answers,
}

/// What is known of the nominal run and one perturbed run together.
pub(super) struct AbstractPair<'a> {
    run: AbstractRun,
    applied: Applied,
    /// `None` if the nominal run was not yet at rest when they parted.
    answers: Option<&'a mut Answers>,
}

/// What is known of the state of a run at one step, without sampling.
#[derive(Clone)]
struct AbstractRun {
    facts: Facts,
    step: u64,
    /// Whether the last step changed no fact. Then no later one does either, until a perturbation acts.
    is_at_rest: bool,
    applied: Option<Applied>,
}

fn dataflow(engine: &Engine) -> &Dataflow {
    engine.dataflow.as_ref().expect("the engine of paired runs has a dataflow")
}

impl AbstractNominal {
    pub fn new(engine: &Engine) -> Self {
        Self { run: AbstractRun::new(engine), answers: HashMap::default() }
    }

    /// The pair of runs in which a perturbation is `applied`, at step `first`, which is not after its start. The nominal
    /// run moves to that step.
    pub fn pair(&mut self, engine: &Engine, applied: Applied, first: u64) -> Result<AbstractPair<'_>, EvalError> {
        if self.run.step > first {
            self.run = AbstractRun::new(engine);
        }
        self.run.advance(engine, first)?;
        let mut run = AbstractRun { applied: Some(applied), ..self.run.clone() };
        run.perturb(engine);
        Ok(AbstractPair { run, applied, answers: self.run.is_at_rest.then_some(&mut self.answers) })
    }
}

impl AbstractPair<'_> {
    /// What is known of the penalty of `probe`. Probes are asked for in the order of their steps.
    pub fn penalty(&mut self, engine: &Engine, probe: Probe) -> Result<(Causes, Support), EvalError> {
        let Applied { perturbation, start, .. } = self.applied;
        let question = probe.step.checked_sub(start).map(|step| (perturbation, Probe { step, ..probe }));
        let kept = self.answers.as_mut().zip(question);
        if let Some(&answer) = kept.as_ref().and_then(|(answers, question)| answers.get(question)) {
            return Ok(answer);
        }
        self.run.advance(engine, probe.step)?;
        let answer = dataflow(engine).penalty(probe.column, &mut self.run.facts);
        if let Some((answers, question)) = kept.filter(|(answers, _)| answers.len() < MOST_ANSWERS) {
            answers.insert(question, answer);
        }
        Ok(answer)
    }
}

impl AbstractRun {
    /// The nominal run at step 0.
    fn new(engine: &Engine) -> Self {
        let mut facts = dataflow(engine).initial_facts();
        dataflow(engine).follow(engine.tape.entries.initial, &mut facts, Mode::default());
        Self { facts, step: 0, is_at_rest: false, applied: None }
    }

    fn advance(&mut self, engine: &Engine, last: u64) -> Result<(), EvalError> {
        while self.step < last {
            if self.is_at_rest && self.applied.is_none() {
                self.step = last;
                break;
            }
            engine.monitor.check()?;
            self.step += 1;
            if !self.is_at_rest {
                let since = self.applied.map(|applied| applied.start).filter(|&start| start < self.step).unwrap_or(0);
                let mode = Mode { widens: self.step - since > STEPS_BEFORE_WIDENING, ..Mode::default() };
                self.is_at_rest = true;
                for phase in &engine.tape.entries.step {
                    self.is_at_rest &= !dataflow(engine).follow_phase(phase, &mut self.facts, mode);
                }
            }
            self.perturb(engine);
        }
        Ok(())
    }

    fn perturb(&mut self, engine: &Engine) {
        let Some(Applied { perturbation, start, .. }) = self.applied else { return };
        let Some(slot) = self.step.checked_sub(start) else { return };
        let mode = Mode { is_perturbation: true, widens: slot > STEPS_BEFORE_WIDENING, is_optional: false };
        let action = engine.action(perturbation, slot);
        // From the start on, intervals are followed exactly again, so they may move even if nothing is assigned.
        if action.is_some_and(|routine| dataflow(engine).follow(routine, &mut self.facts, mode)) || slot == 0 {
            self.is_at_rest = false;
        }
    }
}
