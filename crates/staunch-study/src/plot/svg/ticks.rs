//! Round numbers along an axis.

use crate::evidence::rounded;

/// An axis that holds some values.
#[derive(Debug)]
pub struct Scale {
    low: f64,
    high: f64,
    /// The ticks, each with its label.
    pub ticks: Vec<(f64, String)>,
}

/// How an axis meets the ends of its values.
#[derive(Clone, Copy, PartialEq)]
pub enum Ends {
    /// It ends at the values.
    Tight,
    /// It goes on to the next tick.
    Round,
}

impl Scale {
    /// An axis from `low` to `high`, with about `most` ticks. They are 1, 2 or 5 times a power of ten apart, and
    /// `whole` if that is asked.
    pub fn new(low: f64, high: f64, most: usize, whole: bool, ends: Ends) -> Self {
        // Half of the largest real leaves room for a difference.
        let [mut low, mut high] = [low, high].map(|end| end.clamp(-8e307, 8e307));
        if high - low <= low.abs() * 1e-12 + 1e-300 {
            let room = if whole || low.abs() < 1e-290 { 1.0 } else { low.abs() / 10.0 }.max(low.abs() * 1e-9);
            low = if low == 0.0 && ends == Ends::Round { 0.0 } else { low - room };
            high += room;
        }
        let least = ((high - low) / most.max(2) as f64).max(if whole { 1.0 } else { 0.0 });
        let power = libm::log10(least).floor() as i32;
        let steps = [(1, power), (2, power), (5, power), (1, power + 1)];
        let (digit, power) =
            steps.into_iter().find(|&(digit, power)| decimal(digit, power) >= least).unwrap_or(steps[3]);

        let [from, to] = [low, high].map(|end| rounded(end / decimal(digit, power), 15));
        let [first, last] = if ends == Ends::Round { [from.floor(), to.ceil()] } else { [from.ceil(), to.floor()] };
        let values: Vec<_> = (first as i64..=last as i64).map(|index| decimal(index * digit, power)).collect();
        let values: Vec<_> = values.into_iter().filter(|value| value.abs() <= 8e307).collect();
        let (low, high) = values.iter().fold((low, high), |(low, high), &value| (low.min(value), high.max(value)));
        let magnitude = low.abs().max(high.abs());
        Self { low, high, ticks: values.into_iter().map(|value| (value, label(value, power, magnitude))).collect() }
    }

    /// An axis of this `length` with `labels` at 0, 1, …. If they do not all get their `room`, every so-manyth is
    /// shown, chosen so that those are short, which makes them round.
    pub fn of_categories(labels: &[String], length: f64, room: impl Fn(&str) -> f64) -> Self {
        let shown = |(stride, first): (usize, usize)| labels.iter().enumerate().skip(first).step_by(stride);
        let fits = |&choice: &(usize, usize)| {
            choice.0 >= labels.len()
                || shown(choice).all(|(_, label)| room(label) <= choice.0 as f64 * length / labels.len() as f64)
        };
        let strides = (0..10).flat_map(|power| [1, 2, 4, 5].map(|digit| digit * 10usize.pow(power)));
        let choices = strides
            .take_while(|&stride| stride <= 2 * labels.len())
            .flat_map(|stride| (0..stride.min(labels.len())).map(move |first| (stride, first)));
        let mut choices = choices.filter(fits).peekable();
        let least = choices.peek().map_or(1, |&(stride, _)| stride);
        let near = choices.take_while(|&(stride, _)| least > 1 && stride <= least * 5 / 2);
        let choice = near.min_by_key(|&choice| shown(choice).map(|(_, label)| label.len()).max()).unwrap_or((1, 0));
        let ticks = shown(choice).map(|(index, label)| (index as f64, label.clone()));
        Self { low: -0.5, high: labels.len() as f64 - 0.5, ticks: ticks.collect() }
    }

    /// Where `value` is, from 0 to 1.
    pub fn place(&self, value: f64) -> f64 {
        (value.clamp(self.low, self.high) - self.low) / (self.high - self.low)
    }

    /// The ticks at their places, on an axis that runs from `start` for `length`.
    pub fn placed(&self, start: f64, length: f64) -> Vec<(f64, String)> {
        self.ticks.iter().map(|(value, label)| (start + length * self.place(*value), label.clone())).collect()
    }
}

/// The real that is nearest to `digits` times ten to the `power`.
fn decimal(digits: i64, power: i32) -> f64 {
    format!("{digits}e{power}").parse().unwrap_or(f64::NAN)
}

fn label(value: f64, power: i32, magnitude: f64) -> String {
    let text = match value {
        0.0 => "0".into(),
        _ if magnitude < 1e-4 || magnitude >= 1e7 && power > 2 => format!("{value:e}"),
        _ => format!("{value:.*}", (-power).max(0) as usize),
    };
    text.replace('-', "−")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(range: (f64, f64), whole: bool, ends: Ends) -> String {
        Vec::from_iter(Scale::new(range.0, range.1, 5, whole, ends).ticks.into_iter().map(|(_, label)| label)).join(" ")
    }

    #[test]
    fn ticks_are_round_and_labelled_alike() {
        assert_eq!(labels((0.0, 0.3), false, Ends::Round), "0 0.1 0.2 0.3");
        assert_eq!(labels((-0.012, 0.071), false, Ends::Round), "−0.02 0 0.02 0.04 0.06 0.08");
        assert_eq!(labels((3.0, 288.0), true, Ends::Tight), "100 200");
        assert_eq!(labels((0.0, 2.0), true, Ends::Tight), "0 1 2");
        assert_eq!(labels((0.0, 3e-7), false, Ends::Round), "0 1e−7 2e−7 3e−7");
        assert_eq!(labels((7.0, 7.0), true, Ends::Tight), "6 7 8");
        assert_eq!(labels((0.0, 0.0), false, Ends::Round), "0 0.2 0.4 0.6 0.8 1.0");
    }

    #[test]
    fn crowded_categories_are_thinned_to_the_round_ones() {
        let shown = |count: u32, length| {
            let labels: Vec<_> = (1..=count).map(|index| (f64::from(index) / 4.0).to_string()).collect();
            Vec::from_iter(Scale::of_categories(&labels, length, |_| 30.0).ticks.into_iter().map(|(_, label)| label))
        };
        assert_eq!(shown(3, 300.0), ["0.25", "0.5", "0.75"]);
        assert_eq!(shown(16, 300.0), ["1", "2", "3", "4"]);
        assert_eq!(shown(7, 1.0), ["1"]);
    }

    #[test]
    fn any_finite_range_has_a_few_distinct_ticks_and_places() {
        let reals =
            [f64::MIN, -1e19, -1.0, -5e-324, 0.0, 5e-324, 1e-300, 1.0, 1.0 + 1e-15, 1.0 + 1e-11, 9e18, f64::MAX];
        for (index, &low) in reals.iter().enumerate() {
            for (&high, whole) in reals[index..].iter().flat_map(|high| [(high, false), (high, true)]) {
                let scale = Scale::new(low, high, 5, whole, Ends::Round);
                let mut labels: Vec<_> = scale.ticks.iter().map(|(_, label)| label).collect();
                labels.dedup();
                assert!((1..=8).contains(&labels.len()) && labels.len() == scale.ticks.len(), "{scale:?}");
                assert!([low, high].iter().all(|&end| (0.0..=1.0).contains(&scale.place(end))), "{scale:?}");
            }
        }
    }
}
