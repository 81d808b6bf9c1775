//! What an evaluation remembers, for as long as its [`Demand`] says that it may be asked for again.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::demand::Demand;
use super::shape::Node;
use super::window::Stretch;

pub(super) struct Memo<'a, N, T> {
    demand: &'a Demand<N>,
    nodes: HashMap<N, NodeMemo<T>>,
}

pub(super) struct NodeMemo<T> {
    lookback: Option<u64>,
    /// Whether the node is evaluated at more than one step, so that two of its windows can overlap.
    is_repeated: bool,
    values: BTreeMap<u64, T>,
    /// The parts of its windows, by their first step and the power of two that is their length.
    stretches: BTreeMap<(u64, u32), Stretch<T>>,
}

impl<'a, N: Node, T> Memo<'a, N, T> {
    pub fn new(demand: &'a Demand<N>) -> Self {
        Self { demand, nodes: HashMap::default() }
    }

    pub fn of(&mut self, node: N) -> &mut NodeMemo<T> {
        self.nodes.entry(node).or_insert_with(|| {
            let need = &self.demand.nodes[&node];
            NodeMemo {
                lookback: need.lookback,
                is_repeated: need.steps.len() > 1,
                values: BTreeMap::new(),
                stretches: BTreeMap::new(),
            }
        })
    }
}

impl<T: Copy> NodeMemo<T> {
    pub fn value(&self, step: u64) -> Option<T> {
        self.values.get(&step).copied()
    }

    pub fn keep_value(&mut self, step: u64, value: T) {
        // The first step that may still be asked for.
        let first = self.lookback.map_or(0, |lookback| (step + 1).saturating_sub(lookback));
        while self.values.first_key_value().is_some_and(|(&oldest, _)| oldest < first) {
            self.values.pop_first();
        }
        if step >= first {
            self.values.insert(step, value);
        }
    }

    pub fn stretch(&self, first: u64, power: u32) -> Option<Stretch<T>> {
        self.stretches.get(&(first, power)).copied()
    }

    pub fn keep_stretch(&mut self, first: u64, power: u32, stretch: Stretch<T>) {
        if self.is_repeated {
            self.stretches.insert((first, power), stretch);
        }
    }

    /// Notes that a window of the node starts at `first`. If its windows come in order, no later one starts before that.
    pub fn start_window(&mut self, first: u64) {
        while self.lookback.is_some() && self.stretches.first_key_value().is_some_and(|(key, _)| key.0 < first) {
            self.stretches.pop_first();
        }
    }
}
