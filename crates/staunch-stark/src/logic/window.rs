//! The temporal operators, once for distances and formulas.
//!
//! Both have an *and* (the maximum of distances, the conjunction of verdicts) and an *or*, and `\G`, `\F` and `\U` mean
//! the same in terms of those. A window is cut into aligned stretches of 2^k steps, whose results are remembered. So
//! windows that overlap share their work, in whatever order they are asked for, and a window stops at the first step that
//! decides it.

use std::ops::RangeInclusive;

use super::memo::NodeMemo;
use crate::eval::EvalError;
use crate::ir::TemporalOperator;

/// A stretch of fewer than 2^this steps is quicker to compute again than to look up.
const SMALLEST_REMEMBERED: u32 = 3;

pub(super) trait Lattice: Copy {
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    /// Whether `self.and(other)` need not look at `other`.
    fn decides_and(self) -> bool;
    fn decides_or(self) -> bool;
}

/// What `left \U right` knows of a stretch of steps. `\G` has no right side, and `\F` no left side.
#[derive(Clone, Copy)]
pub(super) struct Stretch<T> {
    /// The left side holds throughout; `None` if that asks nothing.
    holds: Option<T>,
    /// The right side holds somewhere, and the left side until then; `None` if it cannot.
    reaches: Option<T>,
    /// No later step can matter: the left side has failed, or the right side has held.
    is_closed: bool,
}

fn merge<T>(first: Option<T>, second: Option<T>, both: fn(T, T) -> T) -> Option<T> {
    match (first, second) {
        (Some(first), Some(second)) => Some(both(first, second)),
        (first, second) => first.or(second),
    }
}

impl<T: Lattice> Stretch<T> {
    const EMPTY: Self = Self { holds: None, reaches: None, is_closed: false };

    fn of_one_step(holds: Option<T>, reaches: Option<T>) -> Self {
        Self { holds, reaches, is_closed: reaches.is_some_and(T::decides_or) || holds.is_some_and(T::decides_and) }
    }

    /// This stretch followed by `next`, which is computed only if it can matter.
    fn then(self, next: impl FnOnce() -> Result<Self, EvalError>) -> Result<Self, EvalError> {
        if self.is_closed {
            return Ok(self);
        }
        let next = next()?;
        let reaches_later = next.reaches.and_then(|reaches| merge(self.holds, Some(reaches), T::and));
        Ok(Self {
            holds: merge(self.holds, next.holds, T::and),
            reaches: merge(self.reaches, reaches_later, T::or),
            is_closed: next.is_closed,
        })
    }
}

/// Evaluates the nodes of a distance or of a formula.
pub(super) trait Evaluator {
    type Node: Copy;
    type Value: Lattice;

    fn value(&mut self, node: Self::Node, step: u64) -> Result<Self::Value, EvalError>;

    fn memo(&mut self, node: Self::Node) -> &mut NodeMemo<Self::Value>;
}

/// One temporal node.
pub(super) struct Window<Node> {
    pub node: Node,
    pub operator: TemporalOperator<Node>,
}

impl<Node: Copy> Window<Node> {
    /// Its value at `step`, over the `offsets` from there.
    pub fn evaluate<E: Evaluator<Node = Node>>(
        &self,
        evaluator: &mut E,
        step: u64,
        offsets: RangeInclusive<u64>,
    ) -> Result<E::Value, EvalError> {
        let mut first = step + offsets.start();
        let last = step + offsets.end();
        evaluator.memo(self.node).start_window(first);
        let mut whole = Stretch::EMPTY;
        while first < last {
            let power = first.trailing_zeros().min((last - first).ilog2());
            whole = whole.then(|| self.stretch(evaluator, first, power))?;
            first += 1 << power;
        }
        let Stretch { holds, reaches, .. } = whole.then(|| self.single(evaluator, last, true))?;
        // Where the left side fails first, that is the reason, and it is all that `\G` has.
        let failed = holds.filter(|holds| holds.decides_and() && reaches.is_some_and(Lattice::decides_and));
        Ok(failed.or(reaches).or(holds).expect("a window has a step"))
    }

    fn stretch<E: Evaluator<Node = Node>>(
        &self,
        evaluator: &mut E,
        first: u64,
        power: u32,
    ) -> Result<Stretch<E::Value>, EvalError> {
        if power == 0 {
            return self.single(evaluator, first, false);
        }
        let is_remembered = power >= SMALLEST_REMEMBERED;
        if is_remembered && let Some(known) = evaluator.memo(self.node).stretch(first, power) {
            return Ok(known);
        }
        let half = power - 1;
        let stretch =
            self.stretch(evaluator, first, half)?.then(|| self.stretch(evaluator, first + (1 << half), half))?;
        if is_remembered {
            evaluator.memo(self.node).keep_stretch(first, power, stretch);
        }
        Ok(stretch)
    }

    fn single<E: Evaluator<Node = Node>>(
        &self,
        evaluator: &mut E,
        step: u64,
        is_last: bool,
    ) -> Result<Stretch<E::Value>, EvalError> {
        Ok(match self.operator {
            TemporalOperator::Always(operand) => Stretch::of_one_step(Some(evaluator.value(operand, step)?), None),
            TemporalOperator::Eventually(operand) => Stretch::of_one_step(None, Some(evaluator.value(operand, step)?)),
            TemporalOperator::Until(left, right) => {
                let reaches = evaluator.value(right, step)?;
                let holds = (!is_last && !reaches.decides_or()).then(|| evaluator.value(left, step)).transpose()?;
                Stretch::of_one_step(holds, Some(reaches))
            }
        })
    }
}
