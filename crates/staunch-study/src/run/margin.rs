//! Bisects for the values of a param at which a verdict turns.

use staunch_stark::Value;
use staunch_stark::eval::TruthValue;

use super::{Job, Run};
use crate::Error;
use crate::evidence::rounded;
use crate::study::Search;

impl Run<'_> {
    /// The true and the false value that are nearest the turn.
    pub(super) fn margin(&self, search: &Search, point: usize, job: &Job<'_>) -> Result<[Option<Value>; 2], Error> {
        let study = self.study;
        bisect(search, |value| {
            let verdicts = job.track(1.0 / search.expected_tries(), |options| {
                let analysis = self.member(point, Some(value)).analysis(options)?;
                analysis.verify(&[search.formula], &study.request.at, study.semantics())
            });
            let verdicts =
                verdicts.map_err(|error| study.failed(&error, study.swept(point).chain([(search.param, value)])))?;
            Ok(verdicts.iter().map(|verdict| verdict.truth).min().unwrap_or(TruthValue::True))
        })
    }
}

impl Search {
    /// About how many values it tries: both ends, and two bisections that start as one.
    pub(super) fn expected_tries(&self) -> f64 {
        2.0 + 1.5 * libm::log2(width(self.range) / self.tolerance).max(0.0)
    }
}

fn bisect(
    search: &Search,
    mut verdict: impl FnMut(Value) -> Result<TruthValue, Error>,
) -> Result<[Option<Value>; 2], Error> {
    // From the end that is more true to the other.
    let mut tried = vec![(search.range[0], verdict(search.range[0])?), (search.range[1], verdict(search.range[1])?)];
    if tried[0].1 < tried[1].1 {
        tried.reverse();
    }
    // The first of `tried` that is at most as true as `level`, once it is near enough to the one before.
    let mut first_at_most = |level: TruthValue| -> Result<_, Error> {
        loop {
            let first = tried.iter().position(|&(_, truth)| truth <= level).unwrap_or(tried.len());
            let [before, at] = [first.checked_sub(1), Some(first)].map(|index| Some(tried.get(index?)?.0));
            let bracket = before.zip(at).map(<[Value; 2]>::from).filter(|&bracket| width(bracket) > search.tolerance);
            let Some(middle) = bracket.and_then(between) else { return Ok((before, at)) };
            tried.insert(first, (middle, verdict(middle)?));
        }
    };
    Ok([first_at_most(TruthValue::Unknown)?.0, first_at_most(TruthValue::False)?.1])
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

    /// The margin of a verdict that has the three `truths`, and turns after each of `turns`.
    fn margin(range: [Value; 2], tolerance: f64, turns: [f64; 2], truths: [TruthValue; 3]) -> [Option<f64>; 2] {
        let search = Search { formula: Id::new(0), param: Id::new(0), range, tolerance };
        let verdict = |value: Value| Ok(truths[turns.partition_point(|&turn| turn < value.to_real())]);
        bisect(&search, verdict).unwrap().map(|side| side.map(Value::to_real))
    }

    #[test]
    fn both_sides_of_the_unknown_stretch_are_found_whichever_way_it_goes() {
        let ints = [Value::Int(-50), Value::Int(100)];
        for (truths, expected) in [
            ([True, Unknown, False], [Some(10.0), Some(31.0)]),
            ([False, Unknown, True], [Some(31.0), Some(10.0)]),
            ([True, False, False], [Some(10.0), Some(11.0)]),
            ([True, Unknown, Unknown], [Some(10.0), None]),
            ([Unknown, Unknown, True], [Some(31.0), None]),
            ([False, Unknown, Unknown], [None, Some(10.0)]),
            ([Unknown, Unknown, False], [None, Some(31.0)]),
            ([True; 3], [Some(100.0), None]),
            ([False; 3], [None, Some(-50.0)]),
            ([Unknown; 3], [None, None]),
        ] {
            assert_eq!(margin(ints, 0.15, [10.0, 30.0], truths), expected, "{truths:?}");
        }
    }

    #[test]
    fn reals_are_found_to_the_tolerance_or_to_the_last_bit() {
        let (turns, truths) = ([0.31415, 0.7], [True, Unknown, False]);
        let [Some(last), Some(first)] = margin([0.0, 1.0].map(Value::Real), 0.001, turns, truths) else { panic!() };
        assert!((0.31315..=0.31415).contains(&last) && 0.7 < first && first <= 0.701, "{last} {first}");
        let exact = margin([f64::MIN, f64::MAX].map(Value::Real), 1e-300, turns, truths);
        assert_eq!(exact, [Some(0.31415), Some(0.7f64.next_up())]);
    }
}
