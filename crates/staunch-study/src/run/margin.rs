//! Finds the values of a param at which a verdict turns: it looks at a grid, and then bisects each turn in it.

use staunch_stark::Value;
use staunch_stark::eval::TruthValue;

use super::{Job, Run};
use crate::Error;
use crate::evidence::rounded;
use crate::study::Search;

/// The parts into which the first look divides the range.
const GRID_STEPS: u32 = 16;

/// The search ends here, wherever it is. Only a verdict that keeps turning, with a tiny tolerance, comes so far.
const MOST_TRIES: usize = 20_000;

/// The true and the false value that are nearest a turn. One is missing where only unknown values lie on that side.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Turn {
    pub last_true: Option<Value>,
    pub first_false: Option<Value>,
}

impl Run<'_> {
    /// The turns at `point`, in ascending order.
    pub(super) fn margin(&self, search: &Search, point: usize, job: &Job<'_>) -> Result<Vec<Turn>, Error> {
        // Which values are tried depends on the samples, so the risk is divided among all that could be.
        let verdicts_at_risk = search.possible_tries() * self.study.request.at.len() as f64;
        let tried = search.tries(|value| {
            let part = 1.0 / search.expected_tries();
            let verdicts = self.verify(job, part, point, Some(value), &[search.formula], verdicts_at_risk)?;
            Ok(verdicts.iter().map(|verdict| verdict.truth).min().unwrap_or(TruthValue::True))
        })?;
        Ok(turns(&tried))
    }
}

impl Search {
    /// About how many values it tries: the grid, and two bisections that start as one.
    pub(super) fn expected_tries(&self) -> f64 {
        let cell = width(self.range) / f64::from(GRID_STEPS);
        self.grid().len() as f64 + 1.5 * libm::log2(cell / self.tolerance).max(0.0)
    }

    /// The most values that it could come to try, whatever the verdicts.
    fn possible_tries(&self) -> f64 {
        // Only a gap wider than the tolerance is split, and each part has at least a third of it.
        let most_gaps = 3.0 * width(self.range) / self.tolerance;
        let values_of_the_type = match self.range[0] {
            Value::Int(_) => width(self.range) + 1.0,
            _ => u64::MAX as f64,
        };
        (f64::from(GRID_STEPS + 1) + most_gaps).min(values_of_the_type)
    }

    /// Evenly spaced values from one end of the range to the other.
    fn grid(&self) -> Vec<Value> {
        let value = |index: u32| match self.range {
            [Value::Int(low), Value::Int(high)] => {
                let offset = (i128::from(high) - i128::from(low)) * i128::from(index) / i128::from(GRID_STEPS);
                Value::Int((i128::from(low) + offset) as i64)
            }
            [low, _] if index == 0 => low,
            [_, high] if index == GRID_STEPS => high,
            range => {
                let [low, high] = range.map(Value::to_real);
                let fraction = f64::from(index) / f64::from(GRID_STEPS);
                Value::Real(rounded(low * (1.0 - fraction) + high * fraction, 15).clamp(low, high))
            }
        };
        let mut grid: Vec<_> = (0..=GRID_STEPS).map(value).collect();
        grid.dedup();
        grid
    }

    /// The values that it tries, in ascending order, each with its `verdict`.
    fn tries(
        &self,
        mut verdict: impl FnMut(Value) -> Result<TruthValue, Error>,
    ) -> Result<Vec<(Value, TruthValue)>, Error> {
        let mut tried = Vec::new();
        for value in self.grid() {
            tried.push((value, verdict(value)?));
        }
        // From left to right, split the gap between two neighbours until they agree or are near enough.
        let mut left = 0;
        while let Some(&[(low, low_truth), (high, high_truth)]) = tried.get(left..left + 2) {
            let needs_split =
                low_truth != high_truth && width([low, high]) > self.tolerance && tried.len() < MOST_TRIES;
            match between([low, high]).filter(|_| needs_split) {
                Some(middle) => tried.insert(left + 1, (middle, verdict(middle)?)),
                None => left += 1,
            }
        }
        Ok(tried)
    }
}

/// The turns among the values that were `tried`. A range with none gives one row that says how far its verdict is known.
fn turns(tried: &[(Value, TruthValue)]) -> Vec<Turn> {
    let turn = |sides: &[(Value, TruthValue)]| {
        let side = |truth| sides.iter().find(|side| side.1 == truth).map(|side| side.0);
        Turn { last_true: side(TruthValue::True), first_false: side(TruthValue::False) }
    };
    let mut turns = Vec::new();
    // The last value so far that was decided, and whether unknown ones have followed it.
    let mut decided = None;
    let mut has_passed_unknown = false;
    for &(value, truth) in tried {
        if truth == TruthValue::Unknown {
            has_passed_unknown = true;
            continue;
        }
        match decided {
            Some(earlier @ (_, earlier_truth)) if earlier_truth != truth => {
                turns.push(turn(&[earlier, (value, truth)]))
            }
            // The verdict may turn and turn back within the unknown stretch, so both of its edges are shown.
            _ if has_passed_unknown => {
                turns.extend(decided.into_iter().chain([(value, truth)]).map(|edge| turn(&[edge])))
            }
            _ => {}
        }
        decided = Some((value, truth));
        has_passed_unknown = false;
    }
    match decided {
        Some((_, TruthValue::False)) if turns.is_empty() && !has_passed_unknown => turns.push(turn(&tried[..1])),
        _ if turns.is_empty() || has_passed_unknown => turns.push(turn(decided.as_slice())),
        _ => {}
    }
    turns
}

fn width(ends: [Value; 2]) -> f64 {
    match ends {
        [Value::Int(a), Value::Int(b)] => a.abs_diff(b) as f64,
        [a, b] => (a.to_real() - b.to_real()).abs(),
    }
}

/// A value near the middle, with as few digits as may be, unless none lies between the two.
fn between(ends: [Value; 2]) -> Option<Value> {
    let middle = match ends {
        [Value::Int(a), Value::Int(b)] => Value::Int(a.midpoint(b)),
        [a, b] => {
            let middle = a.to_real().midpoint(b.to_real());
            let is_near = |real: &f64| (real - middle).abs() <= (a.to_real() - middle).abs() / 4.0;
            Value::Real((1..17).map(|digits| rounded(middle, digits)).find(is_near).unwrap_or(middle))
        }
    };
    (!ends.contains(&middle)).then_some(middle)
}

#[cfg(test)]
mod tests {
    use staunch_core::arena::Id;

    use super::TruthValue::{False, True, Unknown};
    use super::*;

    /// The margin of a verdict that has the `truths` in turn, and changes after each of `changes`.
    fn margin(range: [Value; 2], tolerance: f64, changes: &[f64], truths: &[TruthValue]) -> Vec<[Option<f64>; 2]> {
        let search = Search { formula: Id::new(0), param: Id::new(0), range, tolerance };
        let verdict = |value: Value| Ok(truths[changes.partition_point(|&change| change < value.to_real())]);
        let tried = search.tries(verdict).unwrap();
        assert!(tried.len() as f64 <= search.possible_tries());
        turns(&tried)
            .iter()
            .map(|turn| [turn.last_true, turn.first_false].map(|side| side.map(Value::to_real)))
            .collect()
    }

    #[test]
    fn each_turn_has_a_row_with_the_values_on_both_sides_of_its_unknown_stretch() {
        let ints = [Value::Int(-50), Value::Int(100)];
        for (truths, expected) in [
            ([True, Unknown, False], &[[Some(10.0), Some(31.0)]][..]),
            ([False, Unknown, True], &[[Some(31.0), Some(10.0)]]),
            ([True, False, False], &[[Some(10.0), Some(11.0)]]),
            ([True, False, True], &[[Some(10.0), Some(11.0)], [Some(31.0), Some(30.0)]]),
            ([True, Unknown, True], &[[Some(10.0), None], [Some(31.0), None]]),
            ([True, Unknown, Unknown], &[[Some(10.0), None]]),
            ([Unknown, Unknown, True], &[[Some(31.0), None]]),
            ([False, Unknown, Unknown], &[[None, Some(10.0)]]),
            ([Unknown, Unknown, False], &[[None, Some(31.0)]]),
            ([Unknown, True, False], &[[Some(11.0), None], [Some(30.0), Some(31.0)]]),
            ([True; 3], &[[Some(100.0), None]]),
            ([False; 3], &[[None, Some(-50.0)]]),
            ([Unknown; 3], &[[None, None]]),
        ] {
            assert_eq!(margin(ints, 1.0, &[10.0, 30.0], &truths), expected, "{truths:?}");
        }
        assert_eq!(margin([Value::Int(3); 2], 1.0, &[], &[True]), [[Some(3.0), None]]);
        assert_eq!(margin([i64::MIN, i64::MAX].map(Value::Int), 1.0, &[5.0], &[True, False]), [[Some(5.0), Some(6.0)]]);
    }

    #[test]
    fn reals_are_found_to_the_tolerance_or_to_the_last_bit() {
        let changes = [0.31415, 0.7];
        let truths = [True, Unknown, False];
        let [[Some(last), Some(first)]] = margin([0.0, 1.0].map(Value::Real), 0.001, &changes, &truths)[..] else {
            panic!()
        };
        assert!((0.31315..=0.31415).contains(&last) && 0.7 < first && first <= 0.701, "{last} {first}");
        let exact = margin([f64::MIN, f64::MAX].map(Value::Real), 1e-300, &changes, &truths);
        assert_eq!(exact, [[Some(0.31415), Some(0.7f64.next_up())]]);
    }
}
