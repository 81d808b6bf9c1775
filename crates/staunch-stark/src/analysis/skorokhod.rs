//! Estimates a Skorokhod distance from the values of its penalty in the two runs.
//!
//! 1. Keep the values at every step that a matching could use.
//! 2. Sort them, and work out the distance of every pair of steps in the band. That is a quick pass for each pair.
//! 3. Find the best [matching](crate::stats::matching), and a cut that every matching crosses.
//! 4. Make a full estimate of only those pairs, and of those with no shift. The matching gives the value, it or the pairs with
//!    no shift give the high end of the interval, and the cut gives the low end.
//!
//! `docs/statistics.md` has the proof.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fearless_simd::dispatch;
use rayon::prelude::*;
use staunch_core::limits::Bytes;

use super::estimates::{Allowance, Estimate};
use crate::eval::{Ci, EvalError, Options};
use crate::logic::atomic::{AtomicDistance, Skorokhod};
use crate::logic::distance::Reading;
use crate::logic::steps::StepSet;
use crate::stats::extremes;
use crate::stats::matching::{self, Pair, Solution};
use crate::stats::summary::safe_scale;
use crate::stats::{Ends, Support, sort, wasserstein};
use crate::tape::Causes;

/// So many steps of the nominal run are compared with each perturbed one while that is in the processor's cache.
const ROWS_AT_ONCE: usize = 8;

/// A generous figure for what a pair of the band can take: in the tables of the search, and as a full estimate.
const MEMORY_FOR_A_PAIR: Bytes = Bytes(64 + size_of::<PairEstimate>() as u64);

/// The quick passes that take about as long as one full estimate.
const PASSES_FOR_AN_ESTIMATE: u64 = 32;

/// The steps of the nominal run that `skorokhod` matches, to be known at each of `steps`.
fn rows_of(skorokhod: Skorokhod, steps: &StepSet) -> StepSet {
    StepSet::new(steps.ranges().map(|range| range.start() + skorokhod.from..=range.end() + skorokhod.to))
}

/// What it takes to estimate a Skorokhod distance at some steps.
pub(super) struct Needs {
    /// The columns of values that are kept at once.
    pub columns: u64,
    /// The work on the samples, as a number of full estimates.
    pub estimates: u64,
    /// The pairs that the searches look at.
    pub evaluations: u64,
    /// Beside the columns.
    pub memory: Bytes,
}

impl Needs {
    pub fn new(skorokhod: Skorokhod, steps: &StepSet) -> Self {
        let rows = rows_of(skorokhod, steps).len();
        let columns = rows + AtomicDistance::Skorokhod(skorokhod).steps_read(steps).len();
        let pairs = rows.saturating_mul(skorokhod.band_width());
        // A cut is usually no longer than a matching can be.
        let chosen = steps.len().saturating_mul(2 * skorokhod.longest_matching() + skorokhod.window_length());
        Self {
            columns: 2 * columns,
            estimates: columns + pairs / PASSES_FOR_AN_ESTIMATE + chosen.min(pairs),
            evaluations: steps.len().saturating_mul(skorokhod.window_length()).saturating_mul(skorokhod.band_width()),
            memory: MEMORY_FOR_A_PAIR * pairs + Bytes((size_of::<Pair>() + size_of::<usize>()) as u64) * chosen,
        }
    }
}

/// The values of the penalty at some steps, one column after the other.
struct Columns {
    steps: StepSet,
    samples: usize,
    values: Vec<f64>,
}

impl Columns {
    fn new(steps: StepSet, samples: usize) -> Self {
        Self { values: Vec::with_capacity(steps.len() as usize * samples), steps, samples }
    }

    fn position(&self, step: u64) -> usize {
        self.steps.rank(step).expect("a pair of the band has its steps")
    }

    fn at(&self, step: u64) -> &[f64] {
        &self.values[self.position(step) * self.samples..][..self.samples]
    }

    /// The first so many `samples` of each column, times `scale`, and sorted.
    fn sorted(&self, samples: usize, scale: f64) -> Self {
        let mut sorted = Self::new(self.steps.clone(), samples);
        for column in self.values.chunks(self.samples) {
            sorted.values.extend(column[..samples].iter().map(|value| value * scale));
        }
        sort::sort_columns(&mut sorted.values, samples);
        sorted
    }
}

/// Gathers the values of a run for one Skorokhod distance.
pub(super) struct Collector {
    skorokhod: Skorokhod,
    nominal: Columns,
    perturbed: Columns,
    /// What is known of the penalty at each step of `perturbed`.
    known: Vec<(Causes, Support)>,
}

impl Collector {
    /// For the distance at each of `steps`.
    pub fn new(skorokhod: Skorokhod, steps: &StepSet, samples: usize) -> Self {
        Self {
            skorokhod,
            nominal: Columns::new(rows_of(skorokhod, steps), samples),
            perturbed: Columns::new(AtomicDistance::Skorokhod(skorokhod).steps_read(steps), samples),
            known: Vec::new(),
        }
    }

    /// Takes the values at the next `step` that the distance reads.
    pub fn take(&mut self, step: u64, nominal: &[f64], perturbed: &[f64], known: (Causes, Support)) {
        if self.nominal.steps.rank(step).is_some() {
            self.nominal.values.extend_from_slice(nominal);
        }
        self.perturbed.values.extend_from_slice(perturbed);
        self.known.push(known);
    }

    /// The estimate at each of `steps`. At most so many `threads` make full estimates at once.
    pub fn finish(self, steps: &StepSet, options: &Options, threads: usize) -> Result<Vec<Estimate>, EvalError> {
        let Skorokhod { from, to, max_shift, .. } = self.skorokhod;
        let width = self.skorokhod.band_width() as usize;
        let distances = self.distances_of_band(options)?;
        let cost = |(i, j): Pair| {
            let distance = distances[self.nominal.position(i) * width + (j + max_shift - i) as usize];
            distance.max(self.skorokhod.price_of(i.abs_diff(j)))
        };
        let solve =
            |step: u64| options.monitor.check().map(|()| matching::solve(step + from..=step + to, max_shift, cost));
        let solutions: Vec<_> = steps.ranges().flatten().map(solve).collect::<Result<_, _>>()?;

        let unshifted = |step: u64| Vec::from_iter((step + from..=step + to).map(|i| (i, i)));
        let mut chosen: BTreeSet<_> = self.nominal.steps.ranges().flatten().map(|i| (i, i)).collect();
        chosen.extend(solutions.iter().flat_map(|solution| solution.matching.iter().chain(&solution.cut)));
        let for_a_thread = chosen.len().div_ceil(threads);
        let estimate = |pair| options.monitor.check().map(|()| (pair, Arc::new(self.estimate(pair))));
        let estimates: BTreeMap<_, _> = Vec::from_iter(chosen)
            .into_par_iter()
            .with_min_len(for_a_thread)
            .map(estimate)
            .collect::<Result<_, _>>()?;

        let of_pairs = |pairs: &[Pair]| pairs.iter().map(|pair| Arc::clone(&estimates[pair])).collect();
        let whole = |(step, Solution { matching, cut }): (u64, &Solution)| {
            let estimate = SkorokhodEstimate {
                skorokhod: self.skorokhod,
                matching: of_pairs(matching),
                cut: of_pairs(cut),
                unshifted: of_pairs(&unshifted(step)),
            };
            Estimate::Skorokhod(estimate.into())
        };
        Ok(steps.ranges().flatten().zip(&solutions).map(whole).collect())
    }

    /// The distance of each pair (i, j), by i and then by j − i.
    fn distances_of_band(&self, options: &Options) -> Result<Vec<f64>, EvalError> {
        let Skorokhod { direction, max_shift, .. } = self.skorokhod;
        let width = self.skorokhod.band_width() as usize;
        // Where nothing is drawn, one sample stands for all.
        let samples = if self.known.iter().any(|(causes, _)| causes.draw) { self.nominal.samples } else { 1 };
        let magnitudes = [&self.nominal, &self.perturbed]
            .map(|columns| extremes(&columns.values))
            .map(|(least, greatest)| greatest.max(-least));
        let scale = safe_scale(magnitudes[0].max(magnitudes[1]));
        let nominal = self.nominal.sorted(samples, scale);
        let perturbed = self.perturbed.sorted(samples, scale);

        let rows: Vec<_> = nominal.steps.ranges().flatten().collect();
        let mut distances = vec![0.0; rows.len() * width];
        let parts = rows.par_chunks(ROWS_AT_ONCE).zip(distances.par_chunks_mut(ROWS_AT_ONCE * width));
        parts.try_for_each(|(rows, distances)| {
            let columns = StepSet::new(rows.iter().map(|i| i.saturating_sub(max_shift)..=i + max_shift));
            for j in columns.ranges().flatten() {
                options.monitor.check()?;
                for (row, &i) in rows.iter().enumerate().filter(|(_, i)| i.abs_diff(j) <= max_shift) {
                    let (xs, ys) = (nominal.at(i), perturbed.at(j));
                    let distance =
                        dispatch!(options.tuning.vectors.0, _ => wasserstein::of_equal_sizes(xs, ys, direction));
                    distances[row * width + (j + max_shift - i) as usize] = distance / scale;
                }
            }
            Ok::<_, EvalError>(())
        })?;
        Ok(distances)
    }

    fn estimate(&self, (i, j): Pair) -> PairEstimate {
        let [(causes_at_i, support_at_i), (causes_at_j, support_at_j)] =
            [i, j].map(|step| self.known[self.perturbed.position(step)]);
        // Two different steps can differ with no perturbation at all.
        let causes = causes_at_i | causes_at_j | Causes { draw: false, perturbation: i != j };
        let known = (causes, support_at_i.union(support_at_j));
        let distance = Estimate::of_move(self.nominal.at(i), self.perturbed.at(j), self.skorokhod.direction, known);
        PairEstimate { pair: (i, j), distance }
    }
}

struct PairEstimate {
    pair: Pair,
    distance: Estimate,
}

/// A Skorokhod distance at one step. Its pairs are shared with the steps near it.
pub(super) struct SkorokhodEstimate {
    skorokhod: Skorokhod,
    matching: Vec<Arc<PairEstimate>>,
    cut: Vec<Arc<PairEstimate>>,
    /// The matching of each step with itself.
    unshifted: Vec<Arc<PairEstimate>>,
}

impl SkorokhodEstimate {
    pub fn memory(&self) -> Bytes {
        MEMORY_FOR_A_PAIR * (self.matching.len() + self.cut.len() + self.unshifted.len()) as u64
    }

    /// The cost of each pair of the matching. Each reading has the pair's two steps.
    pub fn costs_of_matching(&self, allowance: Option<Allowance>) -> impl Iterator<Item = Reading> {
        self.matching.iter().map(move |pair| self.cost(pair, allowance))
    }

    fn cost(&self, estimate: &PairEstimate, allowance: Option<Allowance>) -> Reading {
        let (i, j) = estimate.pair;
        let distance = estimate.distance.read(AtomicDistance::Skorokhod(self.skorokhod), i, allowance);
        let price = Reading::plain(Ci::exact(self.skorokhod.price_of(i.abs_diff(j))), i);
        Reading { matched_step: Some(j), ..distance.max(price) }
    }

    /// The cost of the costliest of `pairs`.
    fn greatest_cost(&self, pairs: &[Arc<PairEstimate>], allowance: Option<Allowance>) -> Reading {
        pairs.iter().map(|pair| self.cost(pair, allowance)).reduce(Reading::max).expect("a matching has a pair")
    }

    pub fn read(&self, allowance: Option<Allowance>) -> Reading {
        let Self { skorokhod, .. } = *self;
        let divided = |low: f64, high: f64| {
            allowance.map(|Allowance { risks, looks }| Allowance {
                risks: Ends { low: risks.low.divided_by(low), high: risks.high.divided_by(high) },
                looks,
            })
        };
        let steps = skorokhod.window_length() as f64;
        if skorokhod.max_shift == 0 {
            // There is just one matching, so this is a `\G`.
            return self.greatest_cost(&self.matching, divided(steps, 1.0));
        }

        // 1. The samples have chosen the matching, so the high ends of all the pairs of the band must hold.
        let longest = skorokhod.longest_matching() as f64;
        let of_band = divided(longest, 2.0 * steps * skorokhod.band_width() as f64);
        let mut reading = self.greatest_cost(&self.matching, of_band);
        let ci = &mut reading.measurement.ci;

        // 2. The matching with no shift gets the other half of that risk. Its runs stay paired, so its bound may be lower.
        let unshifted = self.greatest_cost(&self.unshifted, divided(longest, 2.0));
        ci.high = ci.high.min(unshifted.measurement.ci.high).max(ci.value);

        // 3. Low ends must hold only along the matching that is truly the best, since that crosses the cut.
        ci.low = self.cut.iter().map(|pair| self.cost(pair, of_band).measurement.ci.low).fold(ci.value, f64::min);
        reading
    }
}
