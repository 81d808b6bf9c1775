//! Runs machine code. This is the only `unsafe` code of the crate.
//!
//! It rests on three things that the [`Assembler`](super::x86::Assembler) sees to. The code has only instructions that this
//! processor has. It keeps to the System V convention. And every address that it forms is one of its four arguments plus
//! an offset that is counted in its [`Extents`], plus the index of a loop. No address depends on a sample's value.

use std::cell::Cell;

use memmap2::{Mmap, MmapMut};

use super::places::{Area, Extents};
use super::x86::Assembled;
use crate::tape::{CHUNK, Mask};

#[cfg(target_arch = "x86_64")]
type Function = unsafe extern "sysv64" fn(*mut u64, *mut Mask, *const u64, *mut u64, usize);
/// No code is made for other processors.
#[cfg(not(target_arch = "x86_64"))]
type Function = unsafe extern "C" fn(*mut u64, *mut Mask, *const u64, *mut u64, usize);

/// Functions in memory that can be run, and can no longer be written.
pub(super) struct Executable {
    memory: Mmap,
    entries: Vec<usize>,
    constants: Vec<u64>,
    extents: Extents,
}

impl Executable {
    /// It fails where the system does not let a process make code.
    pub fn new(assembled: Assembled) -> std::io::Result<Self> {
        let (code, entries, constants, extents) = assembled.into_parts();
        assert!(extents.bytes_of(Area::Constants) <= size_of_val(&constants[..]));
        let mut memory = MmapMut::map_anon(code.len())?;
        memory.copy_from_slice(&code);
        Ok(Self { memory: memory.make_exec()?, entries, constants, extents })
    }

    pub fn scratch_words(&self) -> usize {
        self.extents.bytes_of(Area::Scratch).div_ceil(size_of::<u64>())
    }

    /// Runs the function with this `number` on a block of `len` samples.
    #[expect(unsafe_code, reason = "a call to code that was made at run time")]
    #[inline]
    pub fn run(
        &self,
        number: usize,
        columns: &[Cell<[u64; CHUNK]>],
        masks: &mut [Mask],
        scratch: &mut [u64],
        len: usize,
    ) {
        assert!(len <= self.extents.block_size);
        assert!(self.extents.bytes_of(Area::Columns) <= size_of_val(columns));
        assert!(self.extents.bytes_of(Area::Masks) <= size_of_val(masks));
        assert!(self.extents.bytes_of(Area::Scratch) <= size_of_val(scratch));
        let entry = self.memory[self.entries[number]..].as_ptr();
        // SAFETY: a function starts at `entry`, and `self` keeps it mapped. Each area is as long as the code needs. A block
        // holds a whole number of chunks, so no loop goes past its end. The columns are cells, and so may be written
        // through a shared reference. Any bits are valid in each area.
        unsafe {
            let function = std::mem::transmute::<*const u8, Function>(entry);
            let columns = columns.as_ptr().cast_mut().cast();
            function(
                columns,
                masks.as_mut_ptr(),
                self.constants.as_ptr(),
                scratch.as_mut_ptr(),
                len * size_of::<u64>(),
            );
        }
    }
}
