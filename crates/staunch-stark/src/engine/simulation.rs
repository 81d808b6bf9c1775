use std::collections::VecDeque;
use std::ops::ControlFlow;

use crate::Value;
use crate::eval::{EvalError, EvolutionSequence, Options};
use crate::ir::IrProgram;

/// Watches a [`Simulation`]. A closure will do.
pub trait Observer {
    /// Gets the variables, in source order, after each step. [`ControlFlow::Break`] ends the run there.
    fn observe(&mut self, step: u64, state: &[Value]) -> ControlFlow<()>;
}

impl<F: FnMut(u64, &[Value]) -> ControlFlow<()>> Observer for F {
    fn observe(&mut self, step: u64, state: &[Value]) -> ControlFlow<()> {
        self(step, state)
    }
}

/// Keeps the whole trajectory.
#[derive(Clone, Debug, Default)]
pub struct RecordingObserver {
    states: Vec<Vec<Value>>,
}

impl RecordingObserver {
    /// The state after each step that it saw.
    pub fn states(&self) -> &[Vec<Value>] {
        &self.states
    }
}

impl Observer for RecordingObserver {
    fn observe(&mut self, _step: u64, state: &[Value]) -> ControlFlow<()> {
        self.states.push(state.to_vec());
        ControlFlow::Continue(())
    }
}

/// One trajectory: sample 0 of the nominal ensemble with the same seed.
///
/// ```
/// use std::ops::ControlFlow;
/// use staunch_stark::eval::Simulation;
/// use staunch_stark::{UntypedStarkSpecification, Value, lower};
///
/// let source = "variables { int n = 1; } environment { n' = 2 * n; }";
/// let program = lower(&UntypedStarkSpecification::parse(source)?.check()?)?;
/// let mut simulation = Simulation::new(&program, 0)?;
/// let mut until_large = |_, state: &[Value]| {
///     if state[0].to_real() > 1000.0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
/// };
/// simulation.run(100, &mut until_large)?;
/// assert_eq!((simulation.current_step(), simulation.state()), (10, &[Value::Int(1024)][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Simulation {
    sequence: EvolutionSequence,
    step: u64,
    state: Vec<Value>,
    /// The states up to step `computed`. An observer cannot change the run, so the engine may work ahead in batches.
    ahead: VecDeque<Value>,
    computed: u64,
}

impl Simulation {
    /// Evaluates the constants and draws the initial state.
    pub fn new(program: &IrProgram, seed: u64) -> Result<Self, EvalError> {
        let columns: Vec<_> = program.variable_columns().collect();
        let mut sequence =
            EvolutionSequence::new(program, &columns, Options { samples: Some(1), seed, ..Options::default() })?;
        let initial = sequence.sample(0..=0)?;
        let state = (0..columns.len()).map(|column| initial.set(0, column).value(0)).collect();
        Ok(Self { sequence, step: 0, state, ahead: VecDeque::new(), computed: 0 })
    }

    /// The number of steps taken so far.
    pub fn current_step(&self) -> u64 {
        self.step
    }

    /// The variables, in source order.
    pub fn state(&self) -> &[Value] {
        &self.state
    }

    /// Takes one step. After an error, the state is still that of the step before.
    pub fn step(&mut self) -> Result<(), EvalError> {
        let variables = self.state.len();
        if self.step == self.computed {
            // Never more than was needed so far, so that little is wasted on a run that stops early.
            let sets = self.sequence.sample(self.step + 1..=2 * self.step + 1)?;
            for step in sets.steps() {
                self.ahead.extend((0..variables).map(|column| sets.set(step, column).value(0)));
            }
            self.computed = *sets.steps().end();
        }
        self.state.clear();
        self.state.extend(self.ahead.drain(..variables));
        self.step += 1;
        Ok(())
    }

    /// Takes `steps` more steps, or fewer if `observer` ends the run.
    pub fn run(&mut self, steps: u64, observer: &mut (impl Observer + ?Sized)) -> Result<(), EvalError> {
        for _ in 0..steps {
            self.step()?;
            if observer.observe(self.step, &self.state).is_break() {
                break;
            }
        }
        Ok(())
    }
}
