//! The mean of a penalty, or the probability of an event, with a confidence interval.

use super::lanes::extremes;
use super::mean::MeanBound;
use super::summary::{mean, mean_and_deviation};
use super::{Ci, Ends, Looks, Risk, Support, binomial};

/// All that an interval needs to know of the samples.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MeanEstimate {
    pub value: f64,
    samples: u64,
    support: Support,
    spread: Spread,
}

#[derive(Clone, Copy, Debug)]
enum Spread {
    /// So many samples have the greater of the two values.
    TwoValued { hits: u64 },
    /// The deviation has the divisor n.
    Real { deviation: f64, reach: f64 },
}

impl MeanEstimate {
    /// The mean of the `perturbed` values. The `nominal` ones count towards the reach.
    pub fn new(nominal: &[f64], perturbed: &[f64], support: Support) -> Self {
        let samples = perturbed.len() as u64;
        let spread = if support.has_two_near_values() {
            Spread::TwoValued { hits: perturbed.iter().filter(|&&value| value > support.least).count() as u64 }
        } else {
            let (least_x, greatest_x) = extremes(nominal);
            let (least_y, greatest_y) = extremes(perturbed);
            let deviation = if samples > 1 { mean_and_deviation(perturbed).1 } else { 0.0 };
            Spread::Real {
                deviation: deviation * ((samples - 1) as f64 / samples as f64).sqrt(),
                reach: support.reach(greatest_x.max(greatest_y) - least_x.min(least_y), samples),
            }
        };
        Self { value: mean(perturbed), samples, support, spread }
    }

    /// The probability of an event that was seen in `hits` of so many `samples`.
    pub fn of_event(hits: u64, samples: u64) -> Self {
        let support = Support { least: 0.0, greatest: 1.0, is_two_valued: true };
        Self { value: hits as f64 / samples as f64, samples, support, spread: Spread::TwoValued { hits } }
    }

    /// The confidence interval. The chance that an end is wrong at any of the `looks` is at most its risk.
    pub fn interval(&self, risks: Ends<Risk>, looks: Looks) -> Ci {
        let Self { value, samples, support, .. } = *self;
        let (low, high) = match self.spread {
            Spread::TwoValued { hits } => {
                let low = binomial::lower_bound(hits, samples, risks.low.divided_by(looks.count as f64));
                let high = binomial::upper_bound(hits, samples, risks.high.divided_by(looks.count as f64));
                (support.least + support.width() * low, support.least + support.width() * high)
            }
            Spread::Real { reach: f64::INFINITY, .. } => (f64::NEG_INFINITY, f64::INFINITY),
            Spread::Real { deviation, reach } => {
                // However few the samples, no value is further than the reach from their mean.
                let gap = |risk| MeanBound::new(samples, reach, risk, looks).gap(deviation).min(reach);
                (value - gap(risks.low), value + gap(risks.high))
            }
        };
        Ci { value, low: low.max(support.least).min(value), high: high.min(support.greatest).max(value) }
    }
}
