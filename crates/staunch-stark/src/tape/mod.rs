//! The engine's code: a model, with its constants known, as flat routines over columns of samples.
//!
//! A block of up to 128 samples runs together. A number lives in a *column*, with one word for each sample; a bool lives
//! in a *mask*, with one bit for each. An instruction is one loop over a column, so the cost of decoding it is shared.
//!
//! There are no branches within a sample. Both sides of an `if` are computed, and [`Action::Select`] keeps what each
//! sample chose. Errors are raised only under the mask of the samples that really got there. A stretch of code that no
//! sample of the block needs is jumped over, and one that only a [few](sparse) need is run for them one at a time.
//!
//! A step is a list of [`phases`]. Most are one routine. A `repeat`, `timed` or `reactions` block runs its routines round
//! after round, so a routine writes the state only at its end, and its own loops never nest.
//!
//! [`compile`] turns the IR into instructions, through a [`builder`] that folds, shares and drops what it
//! can with the help of [`bounds`]. Then [`optimise`] tidies them, [`assemble`] gives them registers, and a [`Worker`]
//! runs them, with the help of [`native`] code where that pays. [`dataflow`] follows the same instructions to find what holds of every sample.

mod assemble;
mod block;
mod bounds;
mod builder;
mod compile;
mod dataflow;
mod native;
mod optimise;
mod phases;
mod sparse;
mod worker;

use std::ops::Range;
use std::sync::Mutex;

use foldhash::HashMap;
use staunch_core::Span;
use staunch_core::limits::Bytes;

pub(crate) use compile::{compile, compile_for_observed_states};
pub(crate) use dataflow::{Causes, Dataflow, Facts, Mode};
pub use native::MachineCode;
pub(crate) use phases::{Block, Feedback, Phase};
pub(crate) use worker::{Backend, Worker};

use crate::arena::{Arena, Id, IdVec};
use crate::eval::{EvalError, EvalErrorKind, Moment};
use crate::ir::{Arenas, PerturbationRef, SlotId};
use crate::semantics::kernel::Kernel;
use crate::semantics::random::DrawKey;
use builder::{Reg, Register};

/// The samples that a kernel handles in one unrolled piece. A constant is one chunk, which stands for a whole column.
pub(crate) const CHUNK: usize = 16;

pub(crate) type Mask = u128;

/// The chunks of the widest block.
pub(crate) const MAX_WIDTH: usize = Mask::BITS as usize / CHUNK;

/// The masks that every tape starts with: no sample, and every sample of the block.
const FIXED_MASKS: usize = 2;

/// While it is built, `R` is a virtual register. In a [`Tape`] it is the index of a mask, or of a column's first chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Instruction<R> {
    action: Action,
    target: R,
    operands: [R; 3],
}

/// What an instruction does with its target and its operands `a`, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Action {
    /// The kernel of columns; a column, or a mask if it is a test.
    Apply(Kernel),
    /// The column `a`.
    Copy,
    /// The column `b` where the mask `a` is set, and the column `c` elsewhere.
    Select,
    /// 64 random bits for each of the trajectories `a`.
    Draw(DrawKey),
    /// The number of the step whose state is read.
    Time,
    /// The values of a table at the indices `a`. One that is outside it gives some value.
    LookUp(Id<Table>),
    /// For the samples of the mask `c`: the element at the index `a` of the array that starts at `b`.
    Gather(ArrayLayout),
    /// For the samples of the mask `c`: writes `b` to the element at the index `a` of the array that starts at the target.
    Scatter(ArrayLayout),
    /// The mask `a`.
    CopyMask,
    /// The mask `a & b`.
    And,
    /// The mask `a & !b`.
    AndNot,
    /// The mask `a | b`.
    Or,
    /// Fails the samples of the mask `a & b`.
    Trap(Id<Trap>),
    /// Runs a function that was too large to inline, unless the mask `a` is empty.
    Call(Id<Routine>, DrawKey),
    /// Jumps forward to this index if the mask `a` is empty.
    Skip(u32),
    /// Jumps back to this index, for the next round of a turn, unless the mask `a` is empty.
    Repeat(u32),
    /// Runs the machine code of this and some of the next instructions. Only the [`native`] copy of a tape has it.
    Native(Id<native::Stretch>),
    /// Where the innermost open `Skip` lands. This and the next two are gone from a finished tape.
    EndSkip,
    /// Where the next `Repeat` lands.
    Loop,
    Nothing,
}

/// The elements of an array are registers of the state that follow each other. An index outside it names some element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct ArrayLayout {
    len: u32,
    /// Whether they are masks, and not columns.
    holds_masks: bool,
}

impl Instruction<Reg> {
    /// The first element of the array that it indexes, and the number of elements.
    fn array(&self) -> Option<(Reg, usize)> {
        match self.action {
            Action::Gather(layout) => Some((self.operands[1], layout.len as usize)),
            Action::Scatter(layout) => Some((self.target, layout.len as usize)),
            _ => None,
        }
    }
}

/// The registers of an [array](Instruction::array).
fn elements(array: (Reg, usize)) -> impl Iterator<Item = Reg> {
    let (first, len) = array;
    (first.index()..first.index() + len).map(Id::new)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Trap {
    pub kind: EvalErrorKind,
    pub span: Span,
}

impl Trap {
    /// The error of a trajectory of `ir` that meets it at `moment`.
    pub fn error(self, ir: &Arenas, moment: Moment) -> EvalError {
        let text = ir.assertion_texts.get(&self.span).filter(|_| self.kind == EvalErrorKind::AssertionFailed);
        EvalError { kind: self.kind, span: Some(self.span), moment: Some(moment), detail: text.cloned() }
    }
}

/// The values of a constant table.
#[derive(Clone, Debug)]
struct Table(Box<[u64]>);

/// A stretch of the tape.
#[derive(Clone, Debug)]
pub(crate) struct Routine(Range<usize>);

/// How to get one column of results.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Output<R = u32> {
    /// What computes it, unless it is a part of the state.
    routine: Option<Id<Routine>>,
    column: R,
}

/// The ways into a tape.
#[derive(Debug)]
pub(crate) struct Entries<R = u32> {
    /// Sets a state of zeros to the initial values.
    pub initial: Id<Routine>,
    /// The controllers, the feedback, each block of rounds, and the environment.
    pub step: Vec<Phase>,
    /// The assignments of each atomic perturbation.
    pub perturbations: HashMap<PerturbationRef, Id<Routine>>,
    /// One for each column that was asked for.
    pub outputs: Vec<Output<R>>,
    /// The register of each variable. Only those that the tape [keeps](Tape::keeps) have a place in it.
    variables: Vec<Reg>,
}

impl Entries<Reg> {
    /// The registers that are read or written from outside the routines.
    fn registers(&self) -> impl Iterator<Item = Reg> {
        self.outputs.iter().map(|output| output.column).chain(self.step.iter().flat_map(Phase::registers))
    }
}

/// A compiled model.
#[derive(Debug)]
pub(crate) struct Tape {
    pub entries: Entries,
    instructions: Vec<Instruction<u32>>,
    /// One for each instruction.
    hints: Vec<native::Hint>,
    native: native::LazyNative,
    routines: Arena<Routine>,
    traps: Arena<Trap>,
    tables: Arena<Table>,
    /// The index of the mask, or of the column's first chunk, that each virtual register has become.
    addresses: IdVec<Register, u32>,
    /// The chunks of a column.
    width: usize,
    /// The register file starts with a chunk for each of these. The columns follow: the trajectories' counters, the
    /// state, and the rest.
    constants: Vec<u64>,
    pub state_columns: usize,
    columns: usize,
    /// Which of the variables and the threads' registers make up the state. Two tapes of one model that agree on this,
    /// and on the constants that a step reads, can run the same ensemble.
    pub layout: Vec<bool>,
    /// The state's masks follow the fixed ones.
    pub state_masks: usize,
    masks: usize,
    /// The register files of the workers that have ended. A short pass may use a sliver of a large tape, and must not
    /// pay for setting all of it up.
    spare_words: Mutex<Vec<Vec<u64>>>,
}

impl Tape {
    /// The samples of a full block.
    pub fn block_size(&self) -> usize {
        self.width * CHUNK
    }

    /// The memory of the state of one block.
    pub fn block_memory(&self) -> Bytes {
        Bytes((self.state_columns * self.block_size() * size_of::<u64>() + self.state_masks * size_of::<Mask>()) as u64)
    }

    /// The memory of one [`Worker`].
    pub fn worker_memory(&self) -> Bytes {
        Bytes((self.words() * size_of::<u64>() + self.masks * size_of::<Mask>()) as u64)
    }

    fn words(&self) -> usize {
        self.constants.len() * CHUNK + self.columns * self.block_size()
    }

    /// Whether some output depends on `variable`.
    pub fn keeps(&self, variable: SlotId) -> bool {
        self.layout[variable.index()]
    }

    pub fn has_draws(&self) -> bool {
        self.instructions.iter().any(|instruction| matches!(instruction.action, Action::Draw(_)))
    }

    /// A rough measure of the time that `routine` takes.
    pub fn length(&self, routine: Id<Routine>) -> usize {
        self.routines[routine].0.len()
    }
}
