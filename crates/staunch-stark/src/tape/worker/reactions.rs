//! Takes the networks of a `reactions` block through a step.
//!
//! The species move from the state into a [`Vessel`], where the rounds run, and back when a sample's time is up. A network
//! with only mass action needs nothing more. Any other stops between rounds, to run its routines on the state.
//!
//! A large network in which a firing changes few rates goes to [`super::lone`] instead.

use std::ops::ControlFlow;

use fearless_simd::dispatch;

use super::lone::LoneRun;
use super::rounds::{Account, Occasion};
use super::vessel::{LARGEST_SAFE_RATE, Vessel};
use super::{Worker, fail, samples_of};
use crate::limits::{MAX_ROUNDS, MAX_SPECIES};
use crate::semantics::random::{Sequence, Trajectory};
use crate::tape::Mask;
use crate::tape::builder::COUNTERS;
use crate::tape::phases::{Method, Network, Rates, Routines};

const SAMPLES: usize = Mask::BITS as usize;

/// One network on its way through a step.
struct Run<'a, 'tape> {
    worker: &'a mut Worker<'tape>,
    vessel: &'a mut Vessel,
    network: &'a Network,
    routines: &'a Routines,
    occasion: Occasion,
    /// The firings of each sample in the block's earlier networks. One that leaves the vessel adds those of this one.
    firings: &'a mut [u64; SAMPLES],
    /// The rounds so far.
    rounds: u64,
    /// The samples that are in the vessel.
    running: Mask,
}

impl Worker<'_> {
    pub(super) fn react(
        &mut self,
        networks: &[Network],
        period: f64,
        occasion: Occasion,
        account: &mut Account<'_>,
    ) -> ControlFlow<()> {
        let mut vessel = self.vessel.take().unwrap_or_default();
        let mut firings = [0; SAMPLES];
        for network in networks {
            let running = self.undecided();
            let firings = &mut firings;
            match &network.method {
                Method::AllRates(routines) => {
                    let vessel = &mut *vessel;
                    let run = Run { worker: self, vessel, network, routines, occasion, firings, rounds: 0, running };
                    run.until(period, account)?;
                }
                Method::ChangedRates(dependencies) => {
                    let mut run = LoneRun::new(self, network, dependencies, occasion);
                    samples_of(running)
                        .try_for_each(|sample| run.until(sample, period, &mut firings[sample], account))?;
                }
            }
        }
        self.vessel = Some(vessel);
        ControlFlow::Continue(())
    }
}

impl Run<'_, '_> {
    fn until(mut self, period: f64, account: &mut Account<'_>) -> ControlFlow<()> {
        let Self { network, routines, .. } = self;
        let level = self.worker.backend.level;
        self.fill_vessel();
        let are_steady_rates_known = self.compute_steady_rates_once();
        let most_earlier_firings = self.firings.iter().copied().max().unwrap_or(0);
        while self.running != 0 {
            // 1. Compute the rates that need a routine.
            if !are_steady_rates_known {
                self.store(0..network.species.len());
                self.compute(&routines.steady, 0);
            }
            if !routines.varying.results.is_empty() {
                self.store(routines.exposed.iter().copied());
                self.compute(&routines.varying, 0);
            }

            // 2. Fire one reaction in each sample whose time is not up.
            let vessel = &mut *self.vessel;
            let ended = dispatch!(level, simd => vessel.round(simd, network, period));
            for (place, reaction) in vessel.overflows.drain(..) {
                fail(&mut self.worker.failure, 1 << vessel.samples[place], network.reactions[reaction].invalid_rate);
            }
            account.charge(network.fuel * (vessel.samples.len() as u64 - u64::from(ended.count_ones())))?;
            if most_earlier_firings + self.rounds >= MAX_ROUNDS {
                self.fail_past_the_limit(ended);
            }
            self.run_commands();

            // 3. Put back the samples that are done.
            if ended != 0 || self.running & !self.worker.undecided() != 0 {
                self.retire(ended);
            }
            self.rounds += 1;
        }
        ControlFlow::Continue(())
    }

    fn fill_vessel(&mut self) {
        self.vessel.start(self.network, self.routines, self.running);
        self.load(0..self.network.species.len(), self.running);
        let counters = self.worker.column(COUNTERS);
        for (group, sequences) in self.network.groups.iter().zip(&mut self.vessel.sequences) {
            let key = self.occasion.key.join(group.key);
            for (sequence, &sample) in sequences.0.iter_mut().zip(&self.vessel.samples) {
                *sequence = f64::from_bits(key.sequence(Trajectory(counters[usize::from(sample)])).0);
            }
        }
        let vessel = &mut *self.vessel;
        dispatch!(self.worker.backend.level, _ => vessel.draw_first_budgets());
    }

    /// Copies some `species` from the state to the vessel. Of the `checked` samples, those with too large an amount fail.
    fn load(&mut self, species: impl Iterator<Item = usize>, checked: Mask) {
        let mut too_large: Mask = 0;
        for species in species {
            let column = self.worker.column(self.network.species[species]);
            for (amount, &sample) in self.vessel.species[species].0.iter_mut().zip(&self.vessel.samples) {
                let int = column[usize::from(sample)] as i64;
                if !(-MAX_SPECIES..=MAX_SPECIES).contains(&int) {
                    too_large |= 1 << sample;
                }
                self.vessel.needs_care |= int < 0;
                *amount = int as f64;
            }
        }
        fail(&mut self.worker.failure, too_large & checked, self.network.species_too_large);
    }

    /// Copies some `species` from the vessel to the state.
    fn store(&mut self, species: impl Iterator<Item = usize>) {
        let level = self.worker.backend.level;
        for species in species {
            let column = self.worker.column(self.network.species[species]);
            let vessel = &*self.vessel;
            dispatch!(level, simd => vessel.copy_amounts(simd, species, column));
        }
    }

    /// Computes the steady rates for the whole step, even those of reactions that cannot fire yet. Says whether that
    /// worked. If one of them fails, that is an error only once its reaction can fire, so each round must compute them.
    fn compute_steady_rates_once(&mut self) -> bool {
        let failure = self.worker.failure;
        self.compute(&self.routines.steady, self.running);
        std::mem::replace(&mut self.worker.failure, failure) == failure
    }

    fn compute(&mut self, rates: &Rates, speculating: Mask) {
        if rates.results.is_empty() {
            return;
        }
        *self.worker.mask(self.network.running) = self.running;
        *self.worker.mask(self.network.speculating) = speculating;
        self.worker.run(rates.routine, self.occasion.key, self.occasion.time);
        for &(result, number) in &rates.results {
            let column = self.worker.column(result);
            for (rate, &sample) in self.vessel.rates[number].0.iter_mut().zip(&self.vessel.samples) {
                *rate = f64::from_bits(column[usize::from(sample)]);
                self.vessel.needs_care |= *rate > LARGEST_SAFE_RATE;
            }
        }
    }

    /// Fails each sample that has just fired once too often. None has at the places that have `ended`.
    fn fail_past_the_limit(&mut self, ended: Mask) {
        for (place, &sample) in self.vessel.samples.iter().enumerate() {
            if ended >> place & 1 == 0 && self.firings[usize::from(sample)] + self.rounds >= MAX_ROUNDS {
                fail(&mut self.worker.failure, 1 << sample, self.occasion.too_many_rounds);
            }
        }
    }

    /// Runs the commands of the reactions that have just fired.
    fn run_commands(&mut self) {
        let Some(routine) = self.routines.commands else { return };
        // A batch may have places with no sample.
        let occupied = Mask::MAX >> (SAMPLES - self.vessel.samples.len());
        let mut all_places = 0;
        for (reaction, places) in self.network.reactions.iter().zip(&mut self.vessel.fired) {
            let Some(fired) = reaction.fired else { continue };
            let places = std::mem::take(places) & occupied;
            *self.worker.mask(fired) = samples_of(places).fold(0, |mask, place| mask | 1 << self.vessel.samples[place]);
            all_places |= places;
        }
        if all_places == 0 {
            return;
        }

        // While the commands run, each sample draws under a number that comes from its firing.
        let mut own_counters = [0; SAMPLES];
        let counters = self.worker.column(COUNTERS);
        own_counters[..counters.len()].copy_from_slice(counters);
        for place in samples_of(all_places) {
            let sequence = Sequence(self.vessel.next.sequence.0[place].to_bits());
            counters[usize::from(self.vessel.samples[place])] = sequence.of_commands().0;
        }
        self.store(self.routines.exposed.iter().copied());
        self.worker.run(routine, self.occasion.key, self.occasion.time);
        // Only the samples that ran commands are checked, or an error would depend on a sample's neighbours.
        let ran_commands = samples_of(all_places).fold(0, |mask, place| mask | 1 << self.vessel.samples[place]);
        self.load(self.routines.exposed.iter().copied(), ran_commands);
        let counters = self.worker.column(COUNTERS);
        counters.copy_from_slice(&own_counters[..counters.len()]);
    }

    /// Takes out the samples at the places that have `ended`, and those that need not go on after a failure.
    fn retire(&mut self, mut ended: Mask) {
        let undecided = self.worker.undecided();
        if self.running & !undecided != 0 {
            let places = self.vessel.samples.iter().enumerate();
            places.filter(|&(_, &sample)| undecided >> sample & 1 == 0).for_each(|(place, _)| ended |= 1 << place);
        }
        // The last place goes first, so that no sample that is to be taken out moves.
        while let Some(place) = ended.checked_ilog2() {
            ended ^= 1 << place;
            let sample = usize::from(self.vessel.samples[place as usize]);
            for (species, &register) in self.network.species.iter().enumerate() {
                self.worker.column(register)[sample] = self.vessel.species[species].0[place as usize] as i64 as u64;
            }
            self.firings[sample] += self.rounds;
            self.running &= !(1 << sample);
            self.vessel.remove(place as usize);
        }
    }
}
