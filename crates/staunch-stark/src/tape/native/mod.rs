//! Machine code for the stretches of a tape that have no branch worth taking.
//!
//! The interpreter makes a pass over memory for each instruction. A stretch of machine code takes a few samples through
//! many instructions while their values are in registers. It gives the same bits, because it is made by running the same
//! kernels on [`symbols`]. The interpreter stays in charge: it takes the jumps and the calls, and runs what does not
//! vectorise. It runs everything on a processor without AVX2, and until a tape has done enough work to pay for compiling.
//!
//! [`stretches`] cuts each routine up. For each stretch, [`trace`] builds a [`graph`] of vector instructions, [`schedule`]
//! divides it into loops, [`registers`] allocates registers, and [`x86`] emits it. [`executable`] runs the result.

mod executable;
mod graph;
mod places;
mod registers;
mod schedule;
mod stretches;
mod symbols;
mod trace;
mod x86;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fmt, iter};

use fearless_simd::Level;

use super::block::Columns;
use super::{Action, Backend, CHUNK, Instruction, Mask, Routine, Tape, Trap};
use crate::arena::{Arena, Id, IdVec};
use crate::semantics::random::DrawKey;
use executable::Executable;
use graph::Kind;
use places::{Area, Place, Shape};
use trace::{Argument, Trace};
use x86::Assembler;

/// Compiling one instruction takes about as long as interpreting this many kernels on a block…
const KERNELS_TO_COMPILE_ONE: u64 = 150;
/// …and getting ready to compile takes about as long as this many.
const KERNELS_TO_START: u64 = 10_000;

/// When a model is compiled to machine code, on a processor with AVX2 or AVX-512. It changes no result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MachineCode {
    /// Once the interpreter has run the model for about as long as compiling it takes.
    #[default]
    WhenItPays,
    /// Before the first step.
    AtOnce,
    /// Never: the interpreter runs everything.
    Never,
}

/// What the code generator needs to know of an instruction, and cannot tell once registers have been reused.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hint {
    /// No instruction after this one reads the value that it writes.
    pub needed_until: u32,
    /// Whether the quick form of its kernel holds for all the operands that it can get.
    pub has_no_special_case: bool,
    /// Whether it is a `Skip` that most blocks are expected to take.
    pub is_rare: bool,
}

/// The machine code of a tape, from when it is made.
#[derive(Default)]
pub(super) struct LazyNative {
    /// The kernels that have been interpreted until then.
    interpreted: AtomicU64,
    /// `None` if it cannot be made.
    native: OnceLock<Option<Native>>,
}

impl LazyNative {
    /// The machine code of `tape`, if there is any by now.
    #[inline]
    pub fn get(&self, tape: &Tape, Backend { level, machine_code }: Backend) -> Option<&Native> {
        match machine_code {
            MachineCode::WhenItPays => self.native.get()?.as_ref(),
            MachineCode::AtOnce => self.native.get_or_init(|| Native::compile(tape, level)).as_ref(),
            MachineCode::Never => None,
        }
    }

    /// Counts `kernels` that the interpreter has run on a block, and compiles `tape` once there have been enough.
    pub fn count(&self, tape: &Tape, Backend { level, machine_code }: Backend, kernels: u64) {
        if machine_code != MachineCode::WhenItPays || self.native.get().is_some() {
            return;
        }
        // The worker that crosses the line compiles, and the others go on meanwhile.
        let line = KERNELS_TO_START + KERNELS_TO_COMPILE_ONE * tape.instructions.len() as u64;
        let before = self.interpreted.fetch_add(kernels, Relaxed);
        if before < line && line <= before + kernels {
            self.native.get_or_init(|| Native::compile(tape, level));
        }
    }
}

impl fmt::Debug for LazyNative {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LazyNative").field("interpreted", &self.interpreted).finish_non_exhaustive()
    }
}

pub(super) struct Native {
    /// Those of the tape, with an [`Action::Native`] in place of the first of each stretch.
    pub instructions: Vec<Instruction<u32>>,
    stretches: Arena<Stretch>,
    /// It has a function for each stretch.
    executable: Executable,
}

/// Some instructions that follow each other, as one function.
pub(super) struct Stretch {
    /// The index of the instruction after them.
    end: usize,
    /// Each with the word of scratch memory in which the function expects it.
    arguments: Vec<(Argument, usize)>,
    /// Each with the first word of the mask in which the function leaves the samples that meet it.
    traps: Vec<(Id<Trap>, usize)>,
}

/// Where in a run a stretch is run, and on how many samples.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub len: usize,
    pub place: DrawKey,
    pub time: u64,
}

impl Native {
    #[cold]
    fn compile(tape: &Tape, level: Level) -> Option<Self> {
        let mut assembler = Assembler::new(level, tape.block_size())?;
        let mut instructions = tape.instructions.clone();
        let mut stretches = Arena::default();
        for range in tape.routines.values().flat_map(|Routine(code)| stretches::stretches(tape, code.clone())) {
            let stretch = emit_stretch(&mut assembler, &trace::trace(tape, range.clone()), range.end);
            instructions[range.start].action = Action::Native(stretches.push(stretch));
        }
        if stretches.is_empty() {
            return None;
        }
        let executable =
            Executable::new(assembler.finish()).inspect_err(|error| log::debug!("no machine code: {error}"));
        log::debug!("made machine code for {} stretches", stretches.len());
        Some(Self { instructions, stretches, executable: executable.ok()? })
    }

    /// The scratch memory that [`Self::run`] needs.
    pub fn scratch_words(&self) -> usize {
        self.executable.scratch_words()
    }

    /// Runs `stretch`, and gives the index of the instruction after it. `fail` is told of each trap, in order.
    #[inline]
    pub fn run(
        &self,
        stretch: Id<Stretch>,
        (columns, masks, scratch): (Columns<'_>, &mut [Mask], &mut [u64]),
        Call { len, place, time }: Call,
        mut fail: impl FnMut(Mask, Id<Trap>),
    ) -> usize {
        let Stretch { end, arguments, traps } = &self.stretches[stretch];
        for &(argument, word) in arguments {
            scratch[word] = match argument {
                Argument::Time => time,
                Argument::Seed(site) => place.join(site).seed(),
            };
        }
        self.executable.run(stretch.index(), columns.chunks, masks, scratch, len);
        for &(trap, word) in traps {
            fail(Mask::from(scratch[word]) | Mask::from(scratch[word + 1]) << u64::BITS, trap);
        }
        *end
    }
}

/// Emits the function of the stretch that has this `trace`, and that ends before the instruction at `end`.
fn emit_stretch(assembler: &mut Assembler, trace: &Trace, end: usize) -> Stretch {
    let schedule::Schedule { stages, outlives_stage } = schedule::schedule(trace, assembler.chains());
    assembler.open_function();

    // 1. Give a place in memory to all that comes in, goes out, or passes between stages.
    let arguments: Vec<_> = trace.arguments.iter().map(|_| assembler.scratch_place(Shape::Word)).collect();
    let failures: Vec<_> = trace.traps.iter().map(|_| assembler.scratch_place(Shape::Mask)).collect();
    let place = |(id, node): (_, &graph::Node)| match node.kind {
        Kind::Constant(bits) => Some(assembler.constant_place(bits)),
        Kind::Argument(number) => Some(arguments[number]),
        Kind::Column(chunk) | Kind::WriteColumn(chunk) => {
            Some(Place::new(Area::Columns, chunk as usize * size_of::<[u64; CHUNK]>(), Shape::Column))
        }
        Kind::Mask(index) | Kind::WriteMask(index) => {
            Some(Place::new(Area::Masks, index as usize * size_of::<Mask>(), Shape::Mask))
        }
        Kind::WriteFailures(number) => Some(failures[number]),
        _ if !outlives_stage[id] => None,
        Kind::Compare(_) | Kind::Logic(_) => Some(assembler.scratch_place(Shape::Mask)),
        _ => Some(assembler.scratch_place(Shape::Column)),
    };
    let places: IdVec<_, _> = trace.nodes.iter().map(place).collect();

    // 2. Emit the stages.
    for (number, stage) in stages.iter().enumerate().filter(|(_, stage)| !stage.is_empty()) {
        if schedule::is_loop(number) {
            let vectors = assembler.open_loop();
            registers::emit_stage(assembler, &trace.nodes, &places, stage, vectors);
            assembler.close_loop();
        } else {
            registers::emit_stage(assembler, &trace.nodes, &places, stage, 1);
        }
    }
    assembler.close_function();

    let word = |place: Place| place.offset / size_of::<u64>();
    Stretch {
        end,
        arguments: iter::zip(trace.arguments.iter().copied(), arguments.into_iter().map(word)).collect(),
        traps: iter::zip(trace.traps.iter().copied(), failures.into_iter().map(word)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::engine::ensemble::Ensemble;
    use crate::engine::{Engine, Purpose};
    use crate::eval::Options;
    use crate::semantics::constants::Constants;
    use crate::{UntypedStarkSpecification, lower};

    #[test]
    fn a_long_run_gets_machine_code_and_a_short_one_does_not() {
        let source = "variables { real x = 0; } environment { x' = x * 0.5 + R[-1, 1]; }";
        let program = lower(&UntypedStarkSpecification::parse_recovering(source).check().unwrap()).unwrap();
        let columns = Vec::from_iter(program.variable_columns());
        let purpose = Purpose { columns: &columns, perturbations: &[], trajectories: 256, needs_dataflow: false };
        let engine =
            Engine::new(Arc::new(Constants::evaluate(&program).unwrap()), &Options::default(), purpose).unwrap();
        let backend = engine.tuning.backend();
        let mut ensemble = Ensemble::new(&engine.tape, 256);
        let mut has_machine_code_at = |step| {
            engine.advance(&mut ensemble, step, &[], &mut []).unwrap();
            engine.tape.native.get(&engine.tape, backend).is_some()
        };
        assert!(!has_machine_code_at(100));
        assert_eq!(has_machine_code_at(10_000), Assembler::new(backend.level, CHUNK).is_some());
    }
}
