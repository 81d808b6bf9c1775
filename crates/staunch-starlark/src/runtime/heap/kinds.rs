//! The kinds of object, and what each owns. The heap's safety rests on these lists being exact, so each names every
//! field of its payload: a new field does not compile until it is accounted for.

use super::{Guarded, Mutable, Payload, Value};
use crate::ast::UnaryOperator;
use crate::runtime::buffer::Buffer;
use crate::runtime::code::{CallFlags, Code, Op, OrderTest, PairSource, Reg, Target};
use crate::runtime::module::Globals;
use crate::runtime::types::Type;
use crate::runtime::value::attribute::InlineCache;
use crate::runtime::value::{
    BigFloat, BigInt, BoundMethod, Bytes, ClosureCell, Dict, Error, Function, Host, HostIterator, List, Range, Record,
    Set, Str, Table, Tag, Tuple,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Kind {
    Str,
    Bytes,
    BigInt,
    BigFloat,
    Range,
    Tag,
    // The kinds from here on can hold other values. `holds_values` relies on this order.
    HostIterator,
    Tuple,
    Record,
    Type,
    Function,
    BoundMethod,
    Error,
    Host,
    Code,
    // The kinds from here on are mutable. `is_mutable` relies on this order.
    List,
    Dict,
    Set,
    ClosureCell,
    Globals,
}

impl Kind {
    #[inline(always)]
    pub(super) const fn holds_values(self) -> bool {
        self as u8 >= Self::HostIterator as u8
    }

    #[inline(always)]
    pub(super) const fn is_mutable(self) -> bool {
        self as u8 >= Self::List as u8
    }
}

/// Evaluates `$body` with `$T` as the payload of `$kind`.
macro_rules! with_payload {
    ($kind:expr, $T:ident => $body:expr) => {
        with_payload!(@ $kind, $T, $body, value::Str, value::Bytes, value::BigInt, value::BigFloat, value::Range,
            value::Tag, value::HostIterator, value::Tuple, value::Record, value::Function, value::BoundMethod,
            value::Error, value::Host, types::Type, code::Code, value::List, value::Dict, value::Set, value::ClosureCell,
            module::Globals)
    };
    (@ $kind:expr, $T:ident, $body:expr, $($module:ident::$name:ident),*) => {
        match $kind {
            $($crate::runtime::heap::Kind::$name => {
                type $T = $crate::runtime::$module::$name;
                $body
            })*
        }
    };
}
pub(super) use with_payload;

/// A check at compile time that a field holds no value and no `Cell`: neither of those is `Send + Sync`.
#[inline(always)]
pub(crate) fn assert_holds_no_value(_: &(impl Send + Sync)) {}

/// A type that a field of an instruction may have. [`Op::trace`] calls this on every field, so a field of a new type does
/// not compile until the type is listed here.
///
/// # Safety
///
/// `trace` visits each value that the field owns, once. Those values aside, the type is `Send + Sync`.
pub(crate) unsafe trait InstructionField {
    fn trace(&self, _visit: &mut impl FnMut(&Value)) {}
}

// SAFETY: the one value is visited once.
unsafe impl InstructionField for Value {
    fn trace(&self, visit: &mut impl FnMut(&Value)) {
        visit(self);
    }
}

macro_rules! fields_without_values {
    ($($field:ty),*) => {$(
        // SAFETY: the type is `Send + Sync`, so it holds no value.
        unsafe impl InstructionField for $field where Self: Send + Sync {}
    )*};
}

fields_without_values!(
    bool,
    u16,
    u32,
    Reg,
    [Reg; 5],
    Target,
    OrderTest,
    CallFlags,
    InlineCache,
    UnaryOperator,
    PairSource
);

/// Implements [`Payload`] for types that hold no values. A row gives the type, the item of its tail, and optionally a
/// function for the memory that it holds elsewhere.
macro_rules! leaves {
    ($($name:ident with $item:ty $(, $size:expr)?;)*) => {$(
        // SAFETY: it is `Send + Sync`, so it holds no value and no cell.
        unsafe impl Payload for $name where Self: Send + Sync {
            const KIND: Kind = Kind::$name;
            type Item = $item;

            $(fn fixed_size(&self) -> usize {
                $size(self)
            })?
        }
    )*};
}

leaves! {
    Str with u8;
    Bytes with u8;
    BigInt with (), BigInt::size;
    BigFloat with ();
    Range with ();
    Tag with (), |tag: &Tag| tag.name().len();
}

/// Implements [`Payload`] for immutable types whose tails are values. A row reads `Type { fields with values; other
/// fields } => [the values to trace]`, and optionally has a function for the memory that it holds elsewhere.
macro_rules! immutables {
    ($($name:ident { $($field:ident),* $(; $($plain:ident),*)? } => [$($value:expr),*] $(, $size:expr)?;)*) => {$(
        // SAFETY: the pattern names every field. One before the `;` that is not traced is an unused variable, which is
        // denied. One after it is checked to hold no value.
        unsafe impl Payload for $name {
            const KIND: Kind = Kind::$name;
            type Item = Value;

            #[inline]
            #[deny(unused_variables)]
            fn trace(&self, tail: &[Value], visit: &mut impl FnMut(&Value)) {
                let Self { $($field,)* $($($plain,)*)? } = self;
                $($(assert_holds_no_value($plain);)*)?
                [$($value),*].into_iter().chain(tail).for_each(visit);
            }

            $(fn fixed_size(&self) -> usize {
                $size(self)
            })?
        }
    )*};
}

immutables! {
    Tuple {} => [];
    Record { names, brand; record_kind } => [names.value(), brand];
    Type { ; form, accepts, digest } => [], Type::size;
    Function { code } => [code.value()];
    BoundMethod { receiver; builtin } => [receiver];
    Error { tag, message, cause, extra, trail } => [tag.value(), message, cause, extra, trail];
    Host { attached; object, size } => [attached], |host: &Host| host.size;
}

/// Implements [`Payload`] and [`Mutable`] for types with one [`Guarded`] field. A row gives that field, any other
/// fields, a function that iterates over the values in the contents, and a function for their memory.
macro_rules! mutables {
    ($($name:ident { $field:tt: $content:ty $(, $other:ident)* } $each:expr, $footprint:expr;)*) => {$(
        // SAFETY: `seal` freezes the one field that changes, and the others are checked to hold no value.
        unsafe impl Payload for $name {
            const KIND: Kind = Kind::$name;
            type Item = ();

            #[inline]
            fn trace(&self, _: &[()], visit: &mut impl FnMut(&Value)) {
                let Self { $field: content $(, $other)* } = self;
                $(assert_holds_no_value($other);)*
                content.peek(|content| $each(content).for_each(visit));
            }

            fn is_busy(&self) -> bool {
                self.$field.is_busy()
            }

            fn seal(&self) {
                self.$field.seal();
            }

            fn clear(&self) {
                self.$field.clear();
            }

            fn footprint(&self) -> usize {
                self.$field.peek($footprint).unwrap_or(0)
            }
        }

        impl Mutable for $name {
            type Content = $content;

            #[inline(always)]
            fn guarded(&self) -> &Guarded<$content> {
                &self.$field
            }
        }
    )*};
}

mutables! {
    List { items: Buffer<Value> } <[Value]>::iter, Buffer::footprint;
    Dict { table: Table } Table::owned_values, Table::footprint;
    Set { table: Table } Table::owned_values, Table::footprint;
    ClosureCell { value: Option<Value> } Option::iter, |_| 0;
    Globals { slots: Buffer<Value>, names } <[Value]>::iter, Buffer::footprint;
}

// SAFETY: the pattern names every field of the code, and `Op::trace` every field of each instruction.
unsafe impl Payload for Code {
    const KIND: Kind = Kind::Code;
    type Item = Op;

    fn trace(&self, ops: &[Op], visit: &mut impl FnMut(&Value)) {
        let Self { globals, parameters, text, layout, info } = self;
        assert_holds_no_value(&(layout, info));
        [globals.value(), parameters.value(), text].into_iter().for_each(&mut *visit);
        for op in ops {
            op.trace(visit);
        }
    }

    fn footprint(&self) -> usize {
        self.info.places.footprint()
    }

    fn fixed_size(&self) -> usize {
        self.info.name.len() + size_of_val(&*self.info.loops) + size_of_val(&*self.info.locals)
    }
}

// SAFETY: the values inside a host's iterator cannot be traced. The collector takes them to be held from outside, which
// is safe. Sharing would miss them, but it refuses an object that `is_busy`, and no object refers to an iterator.
unsafe impl Payload for HostIterator {
    const KIND: Kind = Kind::HostIterator;
    type Item = ();

    fn is_busy(&self) -> bool {
        true
    }
}
