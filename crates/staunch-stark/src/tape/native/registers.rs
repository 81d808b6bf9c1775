//! Gives the values of a stage their vector registers, and emits its instructions.
//!
//! A stage has no branches, so the next use of each value is known. When a register is needed and none is free, the value
//! that is needed last gives way (Belady's rule).

use foldhash::HashMap;

use super::graph::{Kind, Node, NodeId};
use super::places::Place;
use super::x86::Assembler;
use crate::arena::{Arena, IdVec};

/// A loop takes several vectors of samples at once, so that no instruction waits for the one before. This is the value of
/// a node for one of them.
type Value = (NodeId, usize);

#[derive(Default)]
struct Life {
    register: Option<usize>,
    /// Where memory holds it.
    place: Option<Place>,
    /// The steps that have yet to read it, the last first.
    uses: Vec<usize>,
}

struct Allocator<'a> {
    assembler: &'a mut Assembler,
    lives: HashMap<Value, Life>,
    /// What each register holds.
    holders: Vec<Option<Value>>,
}

/// Emits the nodes of `stage` for so many `vectors`. A node that has one of `places` is found or kept there.
pub(super) fn emit_stage(
    assembler: &mut Assembler,
    nodes: &Arena<Node>,
    places: &IdVec<Node, Option<Place>>,
    stage: &[NodeId],
    vectors: usize,
) {
    let steps: Vec<Value> = stage.iter().flat_map(|&node| (0..vectors).map(move |vector| (node, vector))).collect();
    let place_of = |(node, vector): Value| places[node].map(|place| place.of_vector(vector));
    let inputs = |(node, vector): Value| {
        // A selection reads its mask from memory, and all vectors share a number that is the same for every sample.
        let operands = &nodes[node].operands[usize::from(nodes[node].kind == Kind::SelectByMask)..];
        operands.iter().map(move |&operand| match nodes[operand].kind {
            Kind::Constant(_) | Kind::Argument(_) => (operand, 0),
            _ => (operand, vector),
        })
    };

    // 1. List the uses of each value.
    let mut lives: HashMap<Value, Life> = HashMap::default();
    let mut value_at = HashMap::default();
    for (index, &step) in steps.iter().enumerate().rev() {
        for input in inputs(step) {
            lives.entry(input).or_insert_with(|| Life { place: place_of(input), ..Life::default() }).uses.push(index);
            value_at.extend(place_of(input).map(|place| (place, input)));
        }
    }

    // 2. Take each step: bring its inputs into registers, free those that it reads last, and find one for its result.
    let mut allocator = Allocator { holders: vec![None; assembler.registers()], assembler, lives };
    for &step @ (node, vector) in &steps {
        let Node { kind, operands } = &nodes[node];
        let registers: Vec<_> = inputs(step).map(|input| allocator.register_of(input)).collect();
        if kind.is_write() {
            let place = place_of(step).expect("a write has a place");
            value_at.get(&place).into_iter().for_each(|&old| allocator.move_out(old));
            allocator.assembler.store(place, registers[0]);
        }
        inputs(step).for_each(|input| allocator.end_use(input));
        match *kind {
            _ if kind.is_write() => {}
            Kind::Compare(comparison) => {
                let place = place_of(step).expect("a later stage reads it");
                allocator.assembler.compare(comparison, place, [registers[0], registers[1]]);
            }
            _ => {
                let target = allocator.free_register();
                let mask = place_of((operands[0], vector));
                allocator.assembler.compute(*kind, target, &registers, mask);
                place_of(step).into_iter().for_each(|place| allocator.assembler.store(place, target));
                allocator.hold(step, target);
            }
        }
    }
}

impl Allocator<'_> {
    fn life(&mut self, value: Value) -> &mut Life {
        self.lives.entry(value).or_default()
    }

    /// Notes that `register` has `value`, unless this stage has no use for that.
    fn hold(&mut self, value: Value, register: usize) {
        if !self.life(value).uses.is_empty() {
            self.life(value).register = Some(register);
            self.holders[register] = Some(value);
        }
    }

    fn register_of(&mut self, value: Value) -> usize {
        self.life(value).register.unwrap_or_else(|| {
            let register = self.free_register();
            let place = self.life(value).place.expect("a value that is in no register is in memory");
            self.assembler.load(register, place);
            self.hold(value, register);
            register
        })
    }

    fn end_use(&mut self, value: Value) {
        let life = self.life(value);
        life.uses.pop();
        if let Some(register) = life.register.filter(|_| life.uses.is_empty()) {
            self.holders[register] = None;
        }
    }

    /// Saves `value`, whose place in memory is about to be overwritten, if it is still needed.
    fn move_out(&mut self, value: Value) {
        if !self.life(value).uses.is_empty() {
            self.register_of(value);
            self.life(value).place = None;
        }
    }

    fn free_register(&mut self) -> usize {
        if let Some(register) = self.holders.iter().position(Option::is_none) {
            return register;
        }
        let next_use = |(_, value): &(usize, &Value)| self.lives[*value].uses.last().copied();
        let (register, &value) =
            self.holders.iter().flatten().enumerate().max_by_key(next_use).expect("there are some");
        if self.life(value).place.is_none() {
            let place = self.assembler.spill_place();
            self.assembler.store(place, register);
            self.life(value).place = Some(place);
        }
        self.life(value).register = None;
        self.holders[register] = None;
        register
    }
}
