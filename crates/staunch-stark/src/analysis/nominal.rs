//! The nominal side of an analysis. Its draws do not depend on what is asked, so whatever is not kept can be run again.

use std::collections::BTreeMap;
use std::sync::Arc;

use staunch_core::limits::Bytes;

use crate::engine::ensemble::Ensemble;
use crate::engine::{Engine, Probe};
use crate::eval::{EvalError, Options};
use crate::ir::{PenaltyId, PerturbationId};
use crate::stats::sort;

/// The most ensembles that wait at different steps.
const MOST_ORIGINS: u64 = 8;

/// What it may keep, of ensembles and again of penalties, beyond what it cannot do without.
pub(crate) fn spare_memory(options: &Options) -> Bytes {
    Bytes((options.max_memory.0 / 16).min(64 << 20))
}

pub(crate) struct Nominal {
    /// Whether a perturbation will be applied at more than one step, so that anything is worth keeping.
    is_revisited: bool,
    /// Ensembles at steps where perturbations started. A formula moves forward at a few offsets at once, and each of
    /// those comes to have one of these.
    origins: Vec<Ensemble>,
    /// The ensemble that runs on from there, beside the perturbed one.
    ahead: Option<Ensemble>,
    sorted: BTreeMap<Probe, Arc<[f64]>>,
}

impl Nominal {
    pub fn new(is_revisited: bool) -> Self {
        Self { is_revisited, origins: Vec::new(), ahead: None, sorted: BTreeMap::new() }
    }

    /// `scale` copies of each sample at `start`, to which `perturbation` is about to be applied.
    pub fn replicate(
        &mut self,
        engine: &Engine,
        perturbation: PerturbationId,
        start: u64,
    ) -> Result<Ensemble, EvalError> {
        self.origins.sort_by_key(|origin| origin.step);
        let earlier = match self.origins.iter().rposition(|origin| origin.step <= start) {
            Some(nearest) => self.origins.remove(nearest),
            None => {
                let affordable =
                    spare_memory(&engine.options).0 / Ensemble::memory(&engine.tape, engine.options.samples).0.max(1);
                self.origins.truncate(affordable.min(MOST_ORIGINS - 1) as usize);
                engine.nominal()
            }
        };
        let origin = engine.origin(earlier, start)?;
        let copies = origin.replicate(&engine.tape, engine.options.scale as usize, perturbation);
        if self.is_revisited {
            self.origins.push(origin);
        } else {
            self.ahead = Some(origin);
        }
        Ok(copies)
    }

    /// The sorted values of each of `probes`, which are in order, and not before the `start` of the last replication.
    /// The engine's columns are the `penalties`.
    pub fn sorted(
        &mut self,
        (engine, penalties): (&Engine, &[PenaltyId]),
        start: u64,
        probes: &[Probe],
        buffer: &mut Vec<u64>,
    ) -> Result<Vec<Arc<[f64]>>, EvalError> {
        let Engine { kin, options, .. } = engine;
        let recall = |probe: &Probe| {
            self.sorted.get(probe).cloned().or_else(|| kin.sorted(options, penalties[probe.column], probe.step))
        };
        let known: Vec<_> = probes.iter().map(recall).collect();
        let missing: Vec<_> =
            probes.iter().zip(&known).filter(|(_, set)| set.is_none()).map(|(&probe, _)| probe).collect();
        let samples = engine.options.samples as usize;
        buffer.resize(missing.len() * samples, 0);
        if let Some((first, last)) = missing.first().zip(missing.last()) {
            let ahead = self.ahead.take().filter(|ahead| (start..=first.step).contains(&ahead.step));
            let mut ahead = ahead.or_else(|| self.origins.last().cloned()).unwrap_or_else(|| engine.nominal());
            engine.advance(&mut ahead, last.step, &missing, buffer)?;
            self.ahead = Some(ahead);
        }
        let values = bytemuck::cast_slice_mut(buffer);
        sort::sort_columns(values, samples);

        let mut fresh = missing.iter().zip(values.chunks(samples)).map(|(probe, set)| {
            let set = Arc::from(set);
            kin.keep_sorted(options, penalties[probe.column], probe.step, &set);
            set
        });
        let all: Vec<_> = known.into_iter().filter_map(|set| set.or_else(|| fresh.next())).collect();
        if self.is_revisited {
            self.keep(start, probes.iter().copied().zip(all.iter().cloned()), options);
        }
        Ok(all)
    }

    /// Windows move forward, so the steps before `start` are the first to make room.
    fn keep(&mut self, start: u64, sets: impl Iterator<Item = (Probe, Arc<[f64]>)>, options: &Options) {
        let capacity = spare_memory(options).0 as usize / (options.samples as usize * size_of::<f64>() + 64);
        for (probe, set) in sets {
            if self.sorted.len() >= capacity
                && self.sorted.first_key_value().is_some_and(|(oldest, _)| oldest.step < start)
            {
                self.sorted.pop_first();
            }
            if self.sorted.len() < capacity {
                self.sorted.insert(probe, set);
            }
        }
    }
}
