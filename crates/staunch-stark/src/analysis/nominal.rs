//! The nominal side of a comparison. Its draws do not depend on what is asked, so whatever is not kept can be run again.

use std::sync::Arc;

use super::cache::{CacheView, NominalColumn};
use crate::engine::ensemble::Ensemble;
use crate::engine::{Engine, Origins, Probe};
use crate::eval::EvalError;
use crate::ir::PenaltyId;
use crate::stats::sort;

/// How a [`Nominal`] is to work.
#[derive(Clone, Copy)]
pub(super) struct NominalSettings {
    pub samples: u64,
    /// Whether its columns are sorted. If not, they are in the order of their samples.
    pub is_sorted: bool,
    /// Whether its columns are worth putting in the cache.
    pub keeps_columns: bool,
    /// How many ensembles may wait at steps where perturbations started.
    pub most_origins: usize,
}

pub(super) struct Nominal {
    settings: NominalSettings,
    /// The ensembles that wait. A formula moves forward at a few offsets at once, and each of those comes to have one.
    /// The last is that of the present start.
    origins: Vec<Ensemble>,
    /// The ensemble that runs on from there, beside the perturbed one.
    ahead: Option<Ensemble>,
    /// The columns of the present batch: those that the cache had, and one after the other those that it had not.
    cached: Vec<Option<Arc<[f64]>>>,
    simulated: Vec<u64>,
}

impl Nominal {
    pub fn new(settings: NominalSettings) -> Self {
        Self { settings, origins: Vec::new(), ahead: None, cached: Vec::new(), simulated: Vec::new() }
    }

    fn at_the_beginning(&self, engine: &Engine) -> Ensemble {
        Ensemble::new(&engine.tape, self.settings.samples as usize)
    }

    /// The ensemble at `start`, where a perturbation is about to be applied.
    pub fn origin(&mut self, engine: &Engine, cache: &CacheView, start: u64) -> Result<&Ensemble, EvalError> {
        self.origins.sort_by_key(|origin| origin.step);
        let earlier = match self.origins.iter().rposition(|origin| origin.step <= start) {
            Some(nearest) => self.origins.remove(nearest),
            None => {
                self.origins.truncate(self.settings.most_origins.saturating_sub(1));
                self.at_the_beginning(engine)
            }
        };
        let origin = cache.origin(engine, earlier, start)?;
        Ok(if self.settings.most_origins == 0 { self.ahead.insert(origin) } else { self.origins.push_mut(origin) })
    }

    /// The values of each of `probes`, which are in order, and not before the `start` of the last [origin](Self::origin).
    /// The engine's columns are the `penalties`.
    pub fn columns(
        &mut self,
        engine: &Engine,
        cache: &CacheView,
        penalties: &[PenaltyId],
        start: u64,
        probes: &[Probe],
    ) -> Result<Vec<&[f64]>, EvalError> {
        let NominalSettings { samples, is_sorted, keeps_columns, .. } = self.settings;
        let key = |probe: &Probe| NominalColumn {
            seed: engine.seed,
            samples,
            is_sorted,
            penalty: penalties[probe.column],
            step: probe.step,
        };
        self.cached = probes.iter().map(|probe| cache.column(key(probe))).collect();
        let uncached = probes.iter().zip(&self.cached).filter(|(_, cached)| cached.is_none());
        let missing: Vec<_> = uncached.map(|(&probe, _)| probe).collect();

        let len = samples as usize;
        if self.simulated.len() < missing.len() * len {
            self.simulated.resize(missing.len() * len, 0);
        }
        if let Some((first, last)) = missing.first().zip(missing.last()) {
            let ahead = self.ahead.take().filter(|ahead| (start..=first.step).contains(&ahead.step));
            let mut ahead =
                ahead.or_else(|| self.origins.last().cloned()).unwrap_or_else(|| self.at_the_beginning(engine));
            engine.advance(&mut ahead, last.step, &missing, &mut self.simulated)?;
            self.ahead = Some(ahead);
        }
        let simulated: &mut [f64] = bytemuck::cast_slice_mut(&mut self.simulated[..missing.len() * len]);
        if is_sorted {
            sort::sort_columns(simulated, len);
        }
        if keeps_columns {
            missing.iter().zip(simulated.chunks(len)).for_each(|(probe, values)| cache.keep_column(key(probe), values));
        }

        let mut simulated = simulated.chunks(len);
        Ok(self.cached.iter().filter_map(|cached| cached.as_deref().or_else(|| simulated.next())).collect())
    }
}
