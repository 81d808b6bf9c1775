//! Gives the estimates of perturbed runs: from the cache, or else from a [`Runner`].

use std::sync::Arc;

use super::Analysis;
use super::estimates::{AtomEstimates, AtomSteps, Series};
use super::method::Sampling;
use super::plan::Scope;
use super::runner::{CompiledModel, Runner};
use crate::eval::EvalError;
use crate::ir::PerturbationId;

/// One perturbed run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Run {
    pub sampling: Sampling,
    pub perturbation: PerturbationId,
    /// The step at which the perturbation is applied.
    pub start: u64,
}

/// Makes the runs of one request.
pub(super) struct Comparison<'a> {
    analysis: &'a Analysis,
    scope: Scope,
    /// These two are made when they are first needed. In a family, the cache may have all the estimates.
    model: Option<CompiledModel>,
    runner: Option<Runner>,
}

impl<'a> Comparison<'a> {
    /// Outside a family, this refuses at once a request whose `first` round does not fit in memory.
    pub fn new(analysis: &'a Analysis, scope: Scope, first: Sampling) -> Result<Self, EvalError> {
        let mut comparison = Self { analysis, scope, model: None, runner: None };
        if !analysis.cache.has_siblings() {
            comparison.prepare(first)?;
        }
        Ok(comparison)
    }

    /// Whether estimates that are made now for another distance will still be there when that asks for them.
    pub fn can_share_runs(&self) -> bool {
        self.scope.shares_runs && self.analysis.cache.holds_series(Series::memory(self.scope.estimates))
    }

    /// Whether the cache has all the `wanted` estimates of `run`.
    pub fn knows(&self, run: Run, wanted: &AtomSteps) -> bool {
        self.recall(run, &mut wanted.clone()).1
    }

    /// What the cache has of the `wanted` atoms, and whether that is all. Leaves in `wanted` only what is missing.
    fn recall(&self, run: Run, wanted: &mut AtomSteps) -> (AtomEstimates, bool) {
        let mut known = AtomEstimates::new();
        wanted.retain(|&atom, steps| {
            if let Some(series) = self.analysis.cache.series(run, atom) {
                *steps = steps.without(&series.steps);
                known.insert(atom, series);
            }
            steps.len() > 0
        });
        (known, wanted.is_empty())
    }

    /// At least the `wanted` estimates of `run`.
    pub fn estimate(&mut self, run: Run, mut wanted: AtomSteps) -> Result<AtomEstimates, EvalError> {
        let (mut estimates, is_complete) = self.recall(run, &mut wanted);
        if is_complete {
            return Ok(estimates);
        }
        let analysis = self.analysis;
        let may_ask_again = self.scope.shares_runs;
        let (model, runner) = self.prepare(run.sampling)?;
        for (atom, fresh) in runner.run(analysis, model, run, wanted)? {
            let all = Arc::new(match estimates.get(&atom) {
                Some(known) => known.union(&fresh),
                None => fresh,
            });
            analysis.cache.keep_series(run, atom, &all, may_ask_again);
            estimates.insert(atom, all);
        }
        Ok(estimates)
    }

    /// The model, and a runner for `sampling`.
    fn prepare(&mut self, sampling: Sampling) -> Result<(&CompiledModel, &mut Runner), EvalError> {
        let model = match &mut self.model {
            Some(model) => model,
            none => none.insert(CompiledModel::new(self.analysis, &self.scope, sampling)?),
        };
        // The runner of another round gives its memory back first.
        self.runner.take_if(|runner| runner.sampling != sampling);
        let runner = match &mut self.runner {
            Some(runner) => runner,
            none => none.insert(Runner::new(self.analysis, &self.scope, model, sampling)?),
        };
        Ok((model, runner))
    }
}
