//! How the engine divides its work. None of it changes a result.

use fearless_simd::Level;
use staunch_core::limits::Bytes;

use crate::ir::IrProgram;
use crate::tape::{Backend, CHUNK, MAX_WIDTH, MachineCode};

/// How the engine divides its work. The defaults are the fastest; the others are there to show that they agree.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The vector instructions.
    pub vectors: VectorLevel,
    /// When the model is compiled to machine code.
    pub machine_code: MachineCode,
    /// The most samples that run together. It is rounded up to a multiple of 16, from 16 to 128.
    pub block: usize,
    /// The most columns of results that are recorded before they are reduced or handed over.
    pub batch: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            vectors: VectorLevel(Level::new()),
            machine_code: MachineCode::default(),
            block: MAX_WIDTH * CHUNK,
            batch: usize::MAX,
        }
    }
}

impl Tuning {
    pub(crate) fn backend(&self) -> Backend {
        Backend { level: self.vectors.0, machine_code: self.machine_code }
    }

    /// The chunks of a block, for an ensemble of `trajectories` of `program`.
    pub(crate) fn width(&self, trajectories: u64, program: &IrProgram) -> usize {
        // An index that differs between samples jumps about in the state, which is slow once that outgrows the cache.
        const CACHE: usize = 2 << 20;
        let width = (trajectories.min(self.block as u64) as usize).div_ceil(CHUNK).clamp(1, MAX_WIDTH);
        let fitting = CACHE / (program.variables.len().max(1) * CHUNK * size_of::<u64>());
        if fitting < width && program.has_varying_index() { fitting.max(1) } else { width }
    }

    /// How many columns of `trajectories` values to record at once, when each of some `threads` works on `each` at a time.
    pub(crate) fn batch_size(&self, trajectories: u64, each: usize, threads: usize, max_memory: Bytes) -> usize {
        // Small ensembles take more steps at once, to share the cost of starting a pass.
        const SMALLEST: Bytes = Bytes(512 << 10);
        // Large ones do not take more on a machine with many threads.
        const LARGEST: Bytes = Bytes(256 << 20);
        let fitting = |memory: Bytes| (memory.0 / size_of::<u64>() as u64 / trajectories.max(1)) as usize;
        let wanted = (each * threads).min(fitting(LARGEST)).max(each).max(fitting(SMALLEST));
        wanted.min(fitting(Bytes(max_memory.0 / 16))).min(self.batch).max(1)
    }
}

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct VectorLevel(pub(crate) Level);

impl VectorLevel {
    /// All of them, the widest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            best.as_avx512().map(Level::Avx512),
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
            Some(Level::baseline()),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [Some(best)];
        levels.into_iter().flatten().map(Self).collect()
    }
}
