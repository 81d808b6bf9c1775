//! Emits the x86-64 instructions of each kind of node, for AVX2 or AVX-512. `iced-x86` encodes them.
//!
//! Each function that it emits follows the System V convention, on every operating system. It takes the address of each
//! [`Area`] in turn, and then the bytes of a column that hold samples. It calls nothing, and does not use the stack.

use fearless_simd::Level;
use foldhash::HashMap;
use iced_x86::Code::*;
use iced_x86::{Encoder, IcedError, Instruction, MemoryOperand, Register};

use super::graph::{Comparison, Kind, Logic, Primitive};
use super::places::{Area, Extents, Place, Shape};
use crate::ir::Relation;
use crate::tape::CHUNK;

/// The register of the last argument.
const END: Register = Register::R8;
/// How far a loop has come: in the bytes of a column, and in those of a mask.
const COLUMN_INDEX: Register = Register::R9;
const MASK_INDEX: Register = Register::R10;

/// AVX2 needs so many registers for what AVX-512 does in one instruction.
const AVX2_TEMPORARIES: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Extension {
    Avx2,
    Avx512,
}

/// Machine code, and what it needs in order to run. Only an [`Assembler`] can make it.
pub(super) struct Assembled {
    code: Vec<u8>,
    /// Where each function starts.
    entries: Vec<usize>,
    constants: Vec<u64>,
    extents: Extents,
}

impl Assembled {
    pub fn into_parts(self) -> (Vec<u8>, Vec<usize>, Vec<u64>, Extents) {
        (self.code, self.entries, self.constants, self.extents)
    }
}

pub(super) struct Assembler {
    extension: Extension,
    encoder: Encoder,
    /// The bytes so far.
    len: usize,
    entries: Vec<usize>,
    /// It starts with the shifts that move each bit of a byte to the sign of a word.
    constants: Vec<u64>,
    constant_indices: HashMap<u64, usize>,
    extents: Extents,
    /// The bytes of scratch memory that the present function has taken.
    scratch: usize,
    /// Where the open loop starts. Outside a loop, a register holds the mask of a whole block.
    loop_start: Option<usize>,
}

impl Assembler {
    /// For blocks of at most `block_size` samples. `None` if it has no instructions for a processor of this `level`.
    pub fn new(level: Level, block_size: usize) -> Option<Self> {
        Some(Self {
            extension: extension(level)?,
            encoder: Encoder::new(64),
            len: 0,
            entries: Vec::new(),
            constants: (56..64).rev().collect(),
            constant_indices: HashMap::default(),
            extents: Extents::new(block_size),
            scratch: 0,
            loop_start: None,
        })
    }

    pub fn finish(mut self) -> Assembled {
        let Self { entries, constants, extents, .. } = self;
        Assembled { code: self.encoder.take_buffer(), entries, constants, extents }
    }

    pub fn open_function(&mut self) {
        self.entries.push(self.len);
        self.scratch = 0;
    }

    pub fn close_function(&mut self) {
        self.emit(Ok(Instruction::with(VEX_Vzeroupper)));
        self.emit(Ok(Instruction::with(Retnq)));
    }

    /// Starts a loop that takes a chunk of samples in each round, and gives the number of vectors in that.
    pub fn open_loop(&mut self) -> usize {
        for index in [COLUMN_INDEX, MASK_INDEX] {
            self.emit(Instruction::with2(Xor_r64_rm64, index, index));
        }
        self.loop_start = Some(self.len);
        CHUNK / self.lanes()
    }

    pub fn close_loop(&mut self) {
        let samples = CHUNK as i32;
        let start = self.loop_start.take().expect("a loop is open");
        self.emit(Instruction::with2(Add_rm64_imm32, COLUMN_INDEX, samples * 8));
        self.emit(Instruction::with2(Add_rm64_imm8, MASK_INDEX, samples / 8));
        self.emit(Instruction::with2(Cmp_r64_rm64, COLUMN_INDEX, END));
        self.emit(Instruction::with_branch(Jb_rel32_64, start as u64));
    }

    /// How many vector registers may hold values.
    pub fn registers(&self) -> usize {
        if self.is_avx512() && self.loop_start.is_some() { 32 } else { 16 - AVX2_TEMPORARIES }
    }

    /// How many chains of instructions a loop has the registers to work on side by side.
    pub fn chains(&self) -> usize {
        self.either(2, 5)
    }

    pub fn constant_place(&mut self, bits: u64) -> Place {
        let index = *self.constant_indices.entry(bits).or_insert_with(|| {
            self.constants.push(bits);
            self.constants.len() - 1
        });
        Place::new(Area::Constants, index * size_of::<u64>(), Shape::Word)
    }

    /// A place that nothing else in this function has.
    pub fn scratch_place(&mut self, shape: Shape) -> Place {
        let size = self.extents.size_of(shape);
        let offset = self.scratch.next_multiple_of(size.min(64));
        self.scratch = offset + size;
        let place = Place::new(Area::Scratch, offset, shape);
        self.extents.include(place);
        place
    }

    /// The same, for the value of a register.
    pub fn spill_place(&mut self) -> Place {
        self.scratch_place(if self.loop_start.is_some() { Shape::Vector } else { Shape::Mask })
    }

    pub fn load(&mut self, register: usize, place: Place) {
        let code = match place.shape {
            Shape::Mask => VEX_Vmovupd_xmm_xmmm128,
            Shape::Word => self.either(VEX_Vbroadcastsd_ymm_m64, EVEX_Vbroadcastsd_zmm_k1z_xmmm64),
            Shape::Column | Shape::Vector => self.either(VEX_Vmovupd_ymm_ymmm256, EVEX_Vmovupd_zmm_k1z_zmmm512),
        };
        let memory = self.memory(place);
        self.emit(Instruction::with2(code, self.vector(register), memory));
    }

    pub fn store(&mut self, place: Place, register: usize) {
        let code = match place.shape {
            Shape::Mask => VEX_Vmovupd_xmmm128_xmm,
            Shape::Column | Shape::Vector => self.either(VEX_Vmovupd_ymmm256_ymm, EVEX_Vmovupd_zmmm512_k1z_zmm),
            Shape::Word => unreachable!("such a number is only read"),
        };
        let memory = self.memory(place);
        self.emit(Instruction::with2(code, memory, self.vector(register)));
    }

    /// Writes where `comparison` holds of the `operands` to their samples' bits of the mask at `place`.
    pub fn compare(&mut self, comparison: Comparison, place: Place, operands: [usize; 2]) {
        let truths = self.truths(comparison, operands.map(|operand| self.vector(operand)));
        let byte = self.memory(place);
        if self.is_avx512() {
            self.emit(Instruction::with2(VEX_Kmovb_m8_kr, byte, truths));
        } else if place.vector.is_multiple_of(2) {
            // A vector has four samples. These bits wait for those of the next vector, which follows at once.
            self.emit(Instruction::with2(VEX_Vmovmskpd_r32_ymm, Register::R11D, truths));
        } else {
            self.emit(Instruction::with2(VEX_Vmovmskpd_r32_ymm, Register::EAX, truths));
            self.emit(Instruction::with2(Shl_rm32_imm8, Register::EAX, 4));
            self.emit(Instruction::with2(Or_r32_rm32, Register::EAX, Register::R11D));
            self.emit(Instruction::with2(Mov_rm8_r8, byte, Register::AL));
        }
    }

    /// Works out a node of this `kind`. Only its last instruction writes `target`, which may therefore be an operand.
    ///
    /// A selection by a mask finds that at `mask`, and not among the `operands`.
    pub fn compute(&mut self, kind: Kind, target: usize, operands: &[usize], mask: Option<Place>) {
        let target = self.vector(target);
        let [a, b, c, d] = std::array::from_fn(|index| operands.get(index).map_or(target, |&it| self.vector(it)));
        match kind {
            Kind::Apply(primitive) => self.primitive(primitive, target, a, b),
            Kind::SelectByComparison(comparison) => {
                let truths = self.truths(comparison, [a, b]);
                self.blend(target, truths, c, d);
            }
            Kind::SelectByMask => {
                let truths = self.truths_at(mask.expect("an earlier stage has left it in memory"));
                self.blend(target, truths, a, b);
            }
            Kind::Logic(Logic::And) => self.emit(Instruction::with3(VEX_Vpand_xmm_xmm_xmmm128, target, a, b)),
            Kind::Logic(Logic::AndNot) => self.emit(Instruction::with3(VEX_Vpandn_xmm_xmm_xmmm128, target, b, a)),
            Kind::Logic(Logic::Or) => self.emit(Instruction::with3(VEX_Vpor_xmm_xmm_xmmm128, target, a, b)),
            _ => unreachable!("{kind:?} computes nothing"),
        }
    }

    #[rustfmt::skip]
    fn primitive(&mut self, primitive: Primitive, target: Register, a: Register, b: Register) {
        // Bit 3 of a rounding mode keeps the instruction from flagging an inexact result.
        const DOWN: u32 = 0b1001;
        const UP: u32 = 0b1010;
        const TOWARD_ZERO: u32 = 0b1011;
        let binary = |avx2, avx512| Instruction::with3(self.either(avx2, avx512), target, a, b);
        let with_number = |avx2, avx512, number: u32| Instruction::with3(self.either(avx2, avx512), target, a, number);
        let round = |mode| with_number(VEX_Vroundpd_ymm_ymmm256_imm8, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae, mode);
        let instruction = match primitive {
            Primitive::Add => binary(VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er),
            Primitive::Subtract => binary(VEX_Vsubpd_ymm_ymm_ymmm256, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er),
            Primitive::Multiply => binary(VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er),
            Primitive::Divide => binary(VEX_Vdivpd_ymm_ymm_ymmm256, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er),
            Primitive::Lesser => binary(VEX_Vminpd_ymm_ymm_ymmm256, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae),
            Primitive::Greater => binary(VEX_Vmaxpd_ymm_ymm_ymmm256, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae),
            Primitive::Sqrt => Instruction::with2(self.either(VEX_Vsqrtpd_ymm_ymmm256, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er), target, a),
            Primitive::Floor => round(DOWN),
            Primitive::Ceil => round(UP),
            Primitive::Trunc => round(TOWARD_ZERO),
            Primitive::IntAdd => binary(VEX_Vpaddq_ymm_ymm_ymmm256, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64),
            Primitive::IntSubtract => binary(VEX_Vpsubq_ymm_ymm_ymmm256, EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64),
            Primitive::IntMultiply if self.is_avx512() => Instruction::with3(EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64, target, a, b),
            Primitive::IntMultiply => return self.multiply_by_halves(target, a, b),
            Primitive::IntLesser if self.is_avx512() => Instruction::with3(EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64, target, a, b),
            Primitive::IntGreater if self.is_avx512() => Instruction::with3(EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64, target, a, b),
            Primitive::IntLesser | Primitive::IntGreater => {
                let compared = if primitive == Primitive::IntGreater { [a, b] } else { [b, a] };
                let truths = self.truths(Comparison::IntGreater, compared);
                return self.blend(target, truths, a, b);
            }
            Primitive::And => binary(VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandq_zmm_k1z_zmm_zmmm512b64),
            Primitive::Or => binary(VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vporq_zmm_k1z_zmm_zmmm512b64),
            Primitive::Xor => binary(VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxorq_zmm_k1z_zmm_zmmm512b64),
            Primitive::ShiftLeft(places) => with_number(VEX_Vpsllq_ymm_ymm_imm8, EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8, places),
            Primitive::ShiftRight(places) => with_number(VEX_Vpsrlq_ymm_ymm_imm8, EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8, places),
        };
        self.emit(instruction);
    }

    /// AVX2 multiplies only the low halves of words: a·b = low(a)·low(b) + (high(a)·low(b) + low(a)·high(b))·2^32.
    fn multiply_by_halves(&mut self, target: Register, a: Register, b: Register) {
        let [first, second] = self.temporaries();
        for (product, high, low) in [(first, a, b), (second, b, a)] {
            self.emit(Instruction::with3(VEX_Vpsrlq_ymm_ymm_imm8, product, high, 32));
            self.emit(Instruction::with3(VEX_Vpmuludq_ymm_ymm_ymmm256, product, product, low));
        }
        self.emit(Instruction::with3(VEX_Vpaddq_ymm_ymm_ymmm256, first, first, second));
        self.emit(Instruction::with3(VEX_Vpsllq_ymm_ymm_imm8, first, first, 32));
        self.emit(Instruction::with3(VEX_Vpmuludq_ymm_ymm_ymmm256, second, a, b));
        self.emit(Instruction::with3(VEX_Vpaddq_ymm_ymm_ymmm256, target, first, second));
    }

    /// Gives a register that says where `comparison` holds: by its bits for AVX-512, and by its signs for AVX2.
    fn truths(&mut self, comparison: Comparison, [a, b]: [Register; 2]) -> Register {
        let truths = self.either(self.temporaries()[0], Register::K1);
        let instruction = match comparison {
            Comparison::Reals(relation) => {
                let code = self.either(VEX_Vcmppd_ymm_ymm_ymmm256_imm8, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae);
                Instruction::with4(code, truths, a, b, predicate(relation))
            }
            Comparison::IntsEqual => {
                let code = self.either(VEX_Vpcmpeqq_ymm_ymm_ymmm256, EVEX_Vpcmpeqq_kr_k1_zmm_zmmm512b64);
                Instruction::with3(code, truths, a, b)
            }
            Comparison::IntGreater => {
                let code = self.either(VEX_Vpcmpgtq_ymm_ymm_ymmm256, EVEX_Vpcmpgtq_kr_k1_zmm_zmmm512b64);
                Instruction::with3(code, truths, a, b)
            }
        };
        self.emit(instruction);
        truths
    }

    /// The same for where the `mask` is set.
    fn truths_at(&mut self, mask: Place) -> Register {
        let byte = self.memory(mask);
        if self.is_avx512() {
            self.emit(Instruction::with2(VEX_Kmovb_kr_km8, Register::K1, byte));
            return Register::K1;
        }
        let [truths, _] = self.temporaries();
        let shifts = MemoryOperand::with_base_displ(base(Area::Constants), (mask.vector % 2 * 32) as i64);
        self.emit(Instruction::with2(VEX_Vpbroadcastb_ymm_xmmm8, truths, byte));
        self.emit(Instruction::with3(VEX_Vpsllvq_ymm_ymm_ymmm256, truths, truths, shifts));
        truths
    }

    fn blend(&mut self, target: Register, truths: Register, then: Register, otherwise: Register) {
        self.emit(if self.is_avx512() {
            Instruction::with3(EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64, target, otherwise, then).map(|mut blend| {
                blend.set_op_mask(truths);
                blend
            })
        } else {
            Instruction::with4(VEX_Vblendvpd_ymm_ymm_ymmm256_ymm, target, otherwise, then, truths)
        });
    }

    /// The address of `place`. In a loop, that of a column or a mask moves on with the samples.
    fn memory(&mut self, place: Place) -> MemoryOperand {
        self.extents.include(place);
        let samples_before = place.vector * self.lanes();
        let (index, within) = match place.shape {
            Shape::Column => (COLUMN_INDEX, samples_before * size_of::<u64>()),
            Shape::Mask if self.loop_start.is_some() => (MASK_INDEX, samples_before / 8),
            Shape::Mask | Shape::Word | Shape::Vector => (Register::None, 0),
        };
        MemoryOperand::with_base_index_scale_displ_size(base(place.area), index, 1, (place.offset + within) as i64, 1)
    }

    fn vector(&self, register: usize) -> Register {
        let first =
            if self.loop_start.is_some() { self.either(Register::YMM0, Register::ZMM0) } else { Register::XMM0 };
        first + register as u32
    }

    fn temporaries(&self) -> [Register; AVX2_TEMPORARIES] {
        [Register::YMM14, Register::YMM15]
    }

    /// The samples of a vector.
    fn lanes(&self) -> usize {
        self.either(4, 8)
    }

    fn is_avx512(&self) -> bool {
        self.extension == Extension::Avx512
    }

    fn either<T>(&self, avx2: T, avx512: T) -> T {
        if self.is_avx512() { avx512 } else { avx2 }
    }

    fn emit(&mut self, instruction: Result<Instruction, IcedError>) {
        let length = instruction.and_then(|instruction| self.encoder.encode(&instruction, self.len as u64));
        self.len += length.expect("each instruction is given operands of the kinds that it takes");
    }
}

#[cfg(target_arch = "x86_64")]
fn extension(level: Level) -> Option<Extension> {
    level.as_avx512().map(|_| Extension::Avx512).or(level.as_avx2().map(|_| Extension::Avx2))
}

#[cfg(not(target_arch = "x86_64"))]
fn extension(_: Level) -> Option<Extension> {
    None
}

/// The register of the argument that has the address of `area`.
fn base(area: Area) -> Register {
    match area {
        Area::Columns => Register::RDI,
        Area::Masks => Register::RSI,
        Area::Constants => Register::RDX,
        Area::Scratch => Register::RCX,
    }
}

/// The number by which `vcmppd` knows `relation`. As in Rust, only `!=` holds of a NaN.
fn predicate(relation: Relation) -> u32 {
    match relation {
        Relation::Equal => 0x00,
        Relation::NotEqual => 0x04,
        Relation::Less => 0x11,
        Relation::LessOrEqual => 0x12,
        Relation::GreaterOrEqual => 0x1D,
        Relation::Greater => 0x1E,
    }
}
