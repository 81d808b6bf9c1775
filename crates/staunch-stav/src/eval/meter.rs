//! The limits of an evaluation, and the count against them. Whatever is built is charged before it is allocated.

use staunch_core::Span;
use staunch_core::limits::{Bytes, Cancellation};

use super::Run;
use crate::code::Code;
use crate::value::{ELEMENT, Height, Value, height_above};

/// Fuel is handed out in slices of this many steps, and cancellation is checked between slices.
const SLICE: u64 = 1 << 18;
/// The bytes that one step builds or reads.
const BYTES_IN_A_STEP: usize = 64;
/// The bytes that a collection takes besides its elements.
const HEADER: usize = 16;

/// What one evaluation may use.
#[derive(Clone, Debug)]
pub struct Limits {
    /// Steps. They bound the time.
    pub fuel: u64,
    /// The bytes of all values that are ever built, which bounds the memory. The same limit applies separately to the
    /// result, with its shared parts written out.
    pub size: Bytes,
    /// The size of one string.
    pub string: Bytes,
    /// The elements of one collection.
    pub elements: usize,
    /// How deeply calls may nest. The expressions around each call count as levels too.
    pub nesting: u32,
    /// The levels of a value or an attribute path; at most 200.
    pub depth: u8,
    /// Lets another thread stop the evaluation.
    pub cancellation: Cancellation,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel: 50_000_000,
            size: Bytes(512 << 20),
            string: Bytes(16 << 20),
            elements: 10_000_000,
            nesting: 384,
            depth: 128,
            cancellation: Cancellation::default(),
        }
    }
}

pub struct Meter {
    pub limits: Limits,
    /// The steps left in this slice. An expression only decrements it, so it may go below zero. Loops, calls and
    /// statements test it.
    pub fuel: i64,
    /// The steps left beyond this slice.
    reserve: u64,
    /// The bytes charged so far. They are never given back.
    built: u64,
    pub nesting: u32,
}

impl Meter {
    pub fn new(limits: &Limits) -> Self {
        Self {
            limits: Limits { depth: limits.depth.min(200), ..limits.clone() },
            fuel: 0,
            reserve: limits.fuel,
            built: 0,
            nesting: 0,
        }
    }

    pub fn steps(&self) -> u64 {
        (self.limits.fuel - self.reserve).saturating_add_signed(-self.fuel)
    }

    #[inline]
    pub fn spend(&mut self, steps: usize, span: Span) -> Run<()> {
        self.fuel -= steps.min(1 << 60) as i64;
        if self.fuel < 0 { self.refuel(span) } else { Ok(()) }
    }

    #[cold]
    fn refuel(&mut self, span: Span) -> Run<()> {
        if self.limits.cancellation.is_cancelled() {
            return Code::TooMuchWork.fail(span, "the evaluation was cancelled");
        }
        let Some(left) = self.reserve.checked_add_signed(self.fuel) else {
            let error = Code::TooMuchWork.at(span, format!("evaluation needs more than {} steps", self.limits.fuel));
            return Err(error.with_help("compute less, or raise the limit with `--fuel`").into());
        };
        self.fuel = left.min(SLICE) as i64;
        self.reserve = left.saturating_sub(SLICE);
        Ok(())
    }

    /// Charges for looking at some bytes.
    #[inline]
    pub fn read(&mut self, bytes: usize, span: Span) -> Run<()> {
        self.spend(bytes / BYTES_IN_A_STEP, span)
    }

    /// Charges for sorting values by `keys`.
    pub fn sort<'v>(&mut self, keys: impl ExactSizeIterator<Item = &'v Value>, span: Span) -> Run<()> {
        let rounds = keys.len().max(1).ilog2() as usize;
        self.read(keys.map(|key| key.bytes() + 8).sum::<usize>().saturating_mul(rounds), span)
    }

    #[inline]
    pub fn allocate(&mut self, bytes: usize, span: Span) -> Run<()> {
        self.built = self.built.saturating_add(bytes as u64);
        if self.built > self.limits.size.0 {
            return too_large(span, format_args!("evaluation builds more than {}", self.limits.size));
        }
        self.read(bytes, span)
    }

    /// Charges for `added` bytes of a string that then has `length`.
    #[inline]
    pub fn grow_string(&mut self, added: usize, length: usize, span: Span) -> Run<()> {
        if length as u64 > self.limits.string.0 {
            return too_large(span, format_args!("a string is longer than {} bytes", self.limits.string.0));
        }
        self.allocate(added, span)
    }

    #[inline]
    pub fn string(&mut self, length: usize, span: Span) -> Run<()> {
        self.grow_string(length, length, span)
    }

    /// The bytes of the longest string that may be built now.
    pub fn room_for_string(&self) -> u64 {
        self.limits.string.0.min(self.limits.size.0.saturating_sub(self.built))
    }

    /// Charges for `added` elements of a collection that then has `length`.
    #[inline]
    pub fn grow_collection(&mut self, added: usize, length: usize, span: Span) -> Run<()> {
        if length > self.limits.elements {
            return too_large(span, format_args!("a collection has more than {} elements", self.limits.elements));
        }
        self.allocate(added.saturating_mul(ELEMENT), span)?;
        self.spend(added, span)
    }

    #[inline]
    pub fn collection(&mut self, length: usize, span: Span) -> Run<()> {
        self.built = self.built.saturating_add(HEADER as u64);
        self.grow_collection(length, length, span)
    }

    /// Each entry of a map is two elements.
    pub fn map(&mut self, entries: usize, span: Span) -> Run<()> {
        self.collection(entries, span)?;
        self.allocate(entries * ELEMENT, span)
    }

    /// The height of a value that holds `items`, or an error if that is past the limit on depth.
    #[inline]
    pub fn height(&self, items: &[Value], span: Span) -> Run<Height> {
        let height = height_above(items);
        if height > self.limits.depth { self.too_deep(span) } else { Ok(height) }
    }

    pub fn too_deep<T>(&self, span: Span) -> Run<T> {
        too_large(span, format_args!("a value nests more than {} levels deep", self.limits.depth))
    }

    /// Adds `levels` to the nesting. The caller subtracts them again, unless an error ends the evaluation.
    #[inline]
    pub fn descend(&mut self, levels: u32, span: Span) -> Run<()> {
        self.nesting += levels;
        if self.nesting > self.limits.nesting { self.too_nested(span) } else { Ok(()) }
    }

    #[cold]
    fn too_nested(&self, span: Span) -> Run<()> {
        Code::TooMuchWork.fail(span, format!("evaluation nests more than {} levels deep", self.limits.nesting))
    }
}

#[cold]
pub fn too_large<T>(span: Span, message: std::fmt::Arguments<'_>) -> Run<T> {
    Err(Code::TooLarge.at(span, message.to_string()).with_help("build less, or raise the size limits").into())
}
