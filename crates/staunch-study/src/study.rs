//! A request whose names and values a model has accepted.

use staunch_core::Diagnostics;
use staunch_stark::eval::{EvalError, Semantics};
use staunch_stark::ir::{Column, DistanceId, FormulaId, IrProgram, PerturbationId, SlotId};
use staunch_stark::{Type, Value};

use crate::grid::Grid;
use crate::{Cell, Error, ErrorKind, Model, Question, Request, Setting};

/// A request that is ready to [run](Self::run).
#[derive(Clone, Debug)]
pub struct Study<'a> {
    pub(crate) model: &'a Model,
    pub(crate) request: &'a Request,
    /// With the params that do not vary set.
    pub(crate) program: IrProgram,
    pub(crate) grid: Grid,
    pub(crate) task: Task,
}

/// A [`Question`], resolved.
#[derive(Clone, Debug)]
pub(crate) enum Task {
    Simulate(Simulate),
    Distance(DistanceId, PerturbationId),
    Verify(Vec<FormulaId>),
    Margin(Search),
}

#[derive(Clone, Debug)]
pub(crate) struct Simulate {
    pub last: u64,
    pub summary: bool,
    pub columns: Vec<Column>,
    pub perturbation: Option<(PerturbationId, u64)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Search {
    pub formula: FormulaId,
    pub param: SlotId,
    pub range: [Value; 2],
    pub tolerance: f64,
}

impl Model {
    /// Looks up the names of `request`, and checks its values. Nothing runs yet.
    pub fn study<'a>(&'a self, request: &'a Request) -> Result<Study<'a>, Error> {
        let mut program = self.program().clone();
        for (name, setting) in &request.params {
            if let Some(value) = setting.resolve(&program, name)? {
                program.set_param(name, value)?;
            }
        }
        let grid = Grid::new(&program, &request.sweep)?;
        let task = Task::new(&program, request)?;
        if let Task::Margin(Search { param, .. }) = task
            && grid.params.contains(&param)
        {
            return Err(Error::usage(format!("`{}` cannot be both searched and swept", program.slots[param].name)));
        }
        Ok(Study { model: self, request, program, grid, task })
    }
}

impl Task {
    fn new(program: &IrProgram, request: &Request) -> Result<Self, Error> {
        Ok(match &request.question {
            Question::Simulate { steps, summary, columns, perturbation } => {
                let columns = match columns.as_slice() {
                    [] => program.variable_columns().collect(),
                    names => names.iter().map(|name| program.column(name.trim())).collect::<Result<_, _>>()?,
                };
                let perturbation = match perturbation {
                    Some(name) => Some((program.perturbation(name)?, request.applied_at)),
                    None if request.applied_at == 0 => None,
                    None => return Err(Error::usage("`applied_at` needs a `perturbation`")),
                };
                Self::Simulate(Simulate { last: *steps, summary: *summary, columns, perturbation })
            }
            Question::Distance { distance, perturbation } => {
                Self::Distance(program.distance(distance)?, program.perturbation(perturbation)?)
            }
            Question::Verify { formulas } => Self::Verify(match formulas.as_slice() {
                [] => program.formulas.iter().map(|(id, _)| id).collect(),
                names => names.iter().map(|name| program.formula(name)).collect::<Result<_, _>>()?,
            }),
            Question::Margin { formula, param, low, high, tolerance } => {
                Self::Margin(Search::new(program, program.formula(formula)?, param, [low, high], *tolerance)?)
            }
        })
    }
}

impl Search {
    fn new(
        program: &IrProgram,
        formula: FormulaId,
        name: &str,
        [low, high]: [&Setting; 2],
        tolerance: Option<f64>,
    ) -> Result<Self, Error> {
        let param = program.param(name)?;
        if !matches!(program.slots[param].ty, Type::Int | Type::Real) {
            return Err(Error::usage(format!("`{name}` is not a number, so it has no margin; sweep it")));
        }
        let range = [low.value(program, param)?, high.value(program, param)?];
        let [low, high] = range.map(Value::to_real);
        if !(low <= high && low.is_finite() && high.is_finite()) {
            return Err(Error::usage(format!("the range of `{name}` must be finite, and start with its low end")));
        }
        if tolerance.is_some_and(|tolerance| !(tolerance > 0.0 && tolerance.is_finite())) {
            return Err(Error::usage("the tolerance must be finite, and above 0"));
        }
        Ok(Self { formula, param, range, tolerance: tolerance.unwrap_or(high / 1000.0 - low / 1000.0) })
    }
}

impl Study<'_> {
    /// The points of its sweep; one, if there is none.
    pub fn points(&self) -> usize {
        self.grid.len
    }

    /// The rows that each point gives.
    pub fn rows_for_a_point(&self) -> u64 {
        let Request { at, options, .. } = self.request;
        match &self.task {
            Task::Simulate(Simulate { last, summary, columns, .. }) => {
                last.saturating_add(1).saturating_mul(if *summary { columns.len() as u64 } else { options.samples })
            }
            Task::Distance(..) => at.len() as u64,
            Task::Verify(formulas) => (formulas.len() * at.len()) as u64,
            Task::Margin(_) => 1,
        }
    }

    pub(crate) fn semantics(&self) -> Semantics {
        if self.request.boolean { Semantics::Boolean } else { Semantics::ThreeValued }
    }

    /// Whether its distances have confidence intervals.
    pub fn has_intervals(&self) -> bool {
        !self.request.boolean && self.request.options.bootstrap > 1
    }

    /// `NAME=VALUE` for each of `params`.
    pub(crate) fn assignments(&self, params: impl IntoIterator<Item = (SlotId, Value)>) -> Vec<String> {
        let text = |(slot, value)| format!("{}={}", self.program.slots[slot].name, Cell::of(value, &self.program));
        params.into_iter().map(text).collect()
    }

    /// The swept params with their values at `point`.
    pub(crate) fn swept(&self, point: usize) -> impl Iterator<Item = (SlotId, Value)> {
        self.grid.params.iter().copied().zip(self.grid.point(point))
    }

    /// The params that are set, and not swept.
    pub(crate) fn fixed(&self) -> impl Iterator<Item = (SlotId, Value)> {
        self.program.overrides().iter().copied().filter(|(slot, _)| !self.grid.params.contains(slot))
    }

    /// `error`, with a note of the `params` that it came with.
    fn at(&self, error: Error, params: impl IntoIterator<Item = (SlotId, Value)>) -> Error {
        match self.assignments(params) {
            assignments if assignments.is_empty() || error.kind != ErrorKind::Runtime => error,
            assignments => error.with_note(&format!("with {}", assignments.join(", "))),
        }
    }

    pub(crate) fn failed(&self, error: &EvalError, params: impl IntoIterator<Item = (SlotId, Value)>) -> Error {
        self.at(Error::of_run(error, self.model.sources(), self.request.spelling), params)
    }

    pub(crate) fn bad_constants(&self, diagnostics: Diagnostics, point: usize) -> Error {
        let error = Error::new(ErrorKind::Runtime, self.model.sources(), diagnostics);
        self.of_point(self.at(error, self.swept(point)), point)
    }

    pub(crate) fn of_point(&self, error: Error, point: usize) -> Error {
        Error { point: (!self.grid.params.is_empty()).then_some(point), ..error }
    }
}
