//! The instructions of the machine, and the compiled form of a function.
//!
//! A call has a frame of registers: its parameters, then its other variables, then temporaries. The arguments of a call
//! are in the highest temporaries in use, where they become the first registers of the callee's frame.
//!
//! Dispatch costs more than most instructions do, so common pairs are fused. An instruction with `K` in its name has a
//! constant as an operand, which saves loading it, and a comparison is one instruction with its jump.
//!
//! An instruction that *takes* a register moves the value out and leaves the register unbound. That saves a change of
//! the reference count.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use staunch_core::{FileId, Source, Span};

use crate::ast::{BinaryOperator, UnaryOperator};
use crate::runtime::buffer::Buffer;
use crate::runtime::heap::{Handle, InstructionField};
use crate::runtime::module::Globals;
use crate::runtime::value::Dict;
use crate::runtime::value::attribute::InlineCache;
use crate::{Frame, Value};

/// The most bytes of a function's name that a frame keeps. A backtrace may copy the name many times.
const LONGEST_FRAME_NAME: usize = 256;

/// A register of the present frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reg(pub u16);

/// The stack from the start of a frame. It is as long as any [`Reg`] can reach, so that no access needs a check. A few
/// more make that true of the state of a loop too.
pub(crate) type Registers = [Value; (1 << 16) + 4];

/// The index of an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target(pub u32);

/// An ordering comparison, as the set of outcomes for which it succeeds. From the lowest bit, they are less, equal,
/// greater and unordered. So `<=` is `0b0011`, and `not (a <= b)` is `0b1100`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OrderTest(u8);

/// Bit flags for what a call has beyond plain arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct CallFlags(pub u8);

/// A call that gives a list of pairs, which a loop with two targets can do without.
#[derive(Clone, Copy, Debug)]
pub(crate) enum PairSource {
    /// `x.items()`
    Items,
    /// `enumerate(x)`
    Enumerate,
    /// `zip(x, y)`
    Zip,
}

impl Reg {
    /// No register: a bound that a slice leaves out.
    pub const ABSENT: Self = Self(u16::MAX);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline(always)]
    pub fn plus(self, offset: usize) -> Self {
        Self(self.0.wrapping_add(offset as u16))
    }

    /// The indices of `count` registers from this one.
    #[inline(always)]
    pub fn span(self, count: u16) -> Range<usize> {
        self.index()..self.index() + usize::from(count)
    }
}

impl Index<&Reg> for Registers {
    type Output = Value;

    #[inline(always)]
    fn index(&self, register: &Reg) -> &Value {
        &self[register.index()]
    }
}

impl IndexMut<&Reg> for Registers {
    #[inline(always)]
    fn index_mut(&mut self, register: &Reg) -> &mut Value {
        &mut self[register.index()]
    }
}

impl OrderTest {
    const ORDERS: [(BinaryOperator, u8); 4] = [
        (BinaryOperator::Less, 0b001),
        (BinaryOperator::LessOrEqual, 0b011),
        (BinaryOperator::Greater, 0b100),
        (BinaryOperator::GreaterOrEqual, 0b110),
    ];

    /// The test that succeeds when the operator, if it is one of order, gives `wanted`.
    pub fn new(operator: BinaryOperator, wanted: bool) -> Option<Self> {
        let (_, bits) = Self::ORDERS.into_iter().find(|&(other, _)| other == operator)?;
        Some(Self(if wanted { bits } else { bits ^ 0b1111 }))
    }

    fn wanted(self) -> bool {
        !self.accepts(None)
    }

    pub fn operator(self) -> BinaryOperator {
        let bits = if self.wanted() { self.0 } else { self.0 ^ 0b1111 };
        Self::ORDERS.into_iter().find(|&(_, other)| other == bits).map_or(BinaryOperator::Less, |order| order.0)
    }

    #[inline(always)]
    pub fn accepts(self, order: Option<Ordering>) -> bool {
        self.0 >> order.map_or(3, |order| order as i8 + 1) & 1 == 1
    }

    /// Like `accepts` for the order of two ints, in fewer machine instructions.
    #[inline(always)]
    pub fn accepts_ints(self, left: i64, right: i64) -> bool {
        u32::from(self.0) >> (u32::from(left >= right) + u32::from(left > right)) & 1 == 1
    }
}

impl CallFlags {
    /// A receiver follows the callee, as [`Op::Method`] leaves them.
    pub const METHOD: u8 = 1;
    /// After the named arguments comes `*args`.
    pub const REST: u8 = 2;
    /// Last comes `**kwargs`.
    pub const KEYWORDS: u8 = 4;
    /// The call is made when the function ends.
    pub const DEFER: u8 = 8;
    /// The call is made if the function ends in an error or a failure.
    pub const ERRDEFER: u8 = 16;

    #[inline(always)]
    pub fn has(self, mask: u8) -> bool {
        self.0 & mask != 0
    }
}

/// A field of an instruction, as the disassembler and the patching of jumps see it.
pub(crate) trait Operand {
    fn show(&self) -> String;

    fn constant(&self) -> Option<&Value> {
        None
    }

    fn target(&mut self) -> Option<&mut Target> {
        None
    }
}

macro_rules! plain_operands {
    ($($operand:ty: |$it:pat_param| $text:expr;)*) => {$(
        impl Operand for $operand where Self: Send + Sync {
            fn show(&self) -> String {
                let $it = *self;
                $text
            }
        }
    )*};
}

plain_operands! {
    Reg: |register| if register == Reg::ABSENT { "_".into() } else { format!("r{}", register.0) };
    [Reg; 5]: |registers| registers.iter().filter(|&&it| it != Reg::ABSENT).map(Reg::show).collect::<Vec<_>>().join(" ");
    u16: |count| count.to_string();
    u32: |count| count.to_string();
    bool: |wanted| wanted.to_string();
    UnaryOperator: |operator| operator.to_string();
    OrderTest: |test| format!("{}{}", if test.wanted() { "" } else { "!" }, test.operator());
    PairSource: |source| format!("{source:?}").to_lowercase();
    InlineCache: |_| String::new();
    CallFlags: |flags| {
        let names = ["method", "*", "**", "defer", "errdefer"].into_iter().enumerate();
        names.filter(|(bit, _)| flags.has(1 << bit)).map(|(_, name)| name).collect::<Vec<_>>().join(" ")
    };
}

impl Operand for Value {
    fn show(&self) -> String {
        self.cast::<Code>().map_or_else(|| self.brief(), |code| format!("<code of {}>", code.info.name))
    }

    fn constant(&self) -> Option<&Value> {
        Some(self)
    }
}

impl Operand for Target {
    fn show(&self) -> String {
        format!("-> {}", self.0)
    }

    fn target(&mut self) -> Option<&mut Target> {
        Some(self)
    }
}

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident($($field:ident: $operand:ty),*),)*) => {
        pub(crate) enum Op {
            $($(#[$doc])* $name($($operand),*),)*
        }

        impl Op {
            fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(..) => stringify!($name),)*
                }
            }

            /// Visits the constants that the instruction owns. The heap's safety rests on this, so it names every field.
            #[inline]
            pub fn trace(&self, visit: &mut impl FnMut(&Value)) {
                match self {
                    $(Self::$name($($field),*) => { $(InstructionField::trace($field, visit);)* })*
                }
            }

            #[inline]
            fn operands(&self, mut visit: impl FnMut(&dyn Operand)) {
                match self {
                    $(Self::$name($($field),*) => { $(visit($field);)* })*
                }
            }

            pub fn target(&mut self) -> Option<&mut Target> {
                match self {
                    $(Self::$name($($field),*) => None $(.or($field.target()))*,)*
                }
            }
        }
    };
}

instructions! {
    /// `to = from`
    Move(to: Reg, from: Reg),
    /// Copies up to five registers to those from `first` on; an absent one is passed over.
    Moves(first: Reg, from: [Reg; 5]),
    /// `to = from`, taking it.
    Take(to: Reg, from: Reg),
    /// `to = value`
    Constant(to: Reg, value: Value),
    /// Marks a variable as not bound yet.
    Unbind(variable: Reg),
    /// Fails if a variable is not bound.
    Check(variable: Reg, name: Value),
    /// `to = ` a global, or a name from `load`.
    Global(to: Reg, slot: u32),
    /// Binds a global, taking `from`.
    SetGlobal(slot: u32, from: Reg),
    /// Moves a variable into a new cell, for the functions inside this one to share.
    NewCell(variable: Reg),
    /// `to = ` what a cell holds.
    Cell(to: Reg, cell: Reg, name: Value),
    /// Binds the variable in a cell, taking `from`.
    SetCell(cell: Reg, from: Reg),
    /// `to = ` a value or a cell that the function has captured.
    Captured(to: Reg, index: u32),
    /// `to = ` what a captured cell holds.
    CapturedCell(to: Reg, index: u32, name: Value),

    /// `to = left + right`, and likewise for those below.
    Add(to: Reg, left: Reg, right: Reg),
    Subtract(to: Reg, left: Reg, right: Reg),
    Multiply(to: Reg, left: Reg, right: Reg),
    Divide(to: Reg, left: Reg, right: Reg),
    FloorDivide(to: Reg, left: Reg, right: Reg),
    Remainder(to: Reg, left: Reg, right: Reg),
    BitAnd(to: Reg, left: Reg, right: Reg),
    BitOr(to: Reg, left: Reg, right: Reg),
    BitXor(to: Reg, left: Reg, right: Reg),
    ShiftLeft(to: Reg, left: Reg, right: Reg),
    ShiftRight(to: Reg, left: Reg, right: Reg),
    AddK(to: Reg, left: Reg, right: Value),
    SubtractK(to: Reg, left: Reg, right: Value),
    MultiplyK(to: Reg, left: Reg, right: Value),
    DivideK(to: Reg, left: Reg, right: Value),
    FloorDivideK(to: Reg, left: Reg, right: Value),
    RemainderK(to: Reg, left: Reg, right: Value),
    BitAndK(to: Reg, left: Reg, right: Value),
    BitOrK(to: Reg, left: Reg, right: Value),
    BitXorK(to: Reg, left: Reg, right: Value),
    ShiftLeftK(to: Reg, left: Reg, right: Value),
    ShiftRightK(to: Reg, left: Reg, right: Value),
    KAdd(to: Reg, left: Value, right: Reg),
    KSubtract(to: Reg, left: Value, right: Reg),
    KMultiply(to: Reg, left: Value, right: Reg),
    KDivide(to: Reg, left: Value, right: Reg),
    KRemainder(to: Reg, left: Value, right: Reg),
    /// Any addition but the last in `x = x + a + b …`. If `left` is a long string, the sum is put off: `to` is left
    /// unbound, and the two registers after it hold the string and the text to append. See `vm/append.rs`.
    AddPart(to: Reg, left: Reg, right: Reg),
    AddPartK(to: Reg, left: Reg, right: Value),
    /// `to += right`
    AddAssign(to: Reg, right: Reg),
    AddAssignK(to: Reg, right: Value),
    /// `to |= right`
    OrAssign(to: Reg, right: Reg),
    /// `to = operator operand`
    Unary(operator: UnaryOperator, to: Reg, operand: Reg),
    /// `to = ` the text of an f-string, of `template % (…)`, or if `is_method` of `template.format(…)`. It takes `count`
    /// registers. `pieces` is the parsed template: see `builtins/format.rs`.
    Format(to: Reg, pieces: Value, first: Reg, count: u16, is_method: bool),
    /// `to = template % operand`, for a template with one field. `parsed` is a tuple of the template and then its pieces.
    FormatOne(to: Reg, parsed: Value, operand: Reg),

    /// `to = ` whether `left` and `right` pass the test.
    Order(to: Reg, left: Reg, test: OrderTest, right: Reg),
    OrderK(to: Reg, left: Reg, test: OrderTest, right: Value),
    /// `to = (left == right) == wanted`
    Equal(to: Reg, left: Reg, right: Reg, wanted: bool),
    EqualK(to: Reg, left: Reg, right: Value, wanted: bool),
    /// `to = (item in container) == wanted`
    In(to: Reg, item: Reg, container: Reg, wanted: bool),
    /// `to = (type(object) == name) == wanted`
    IsType(to: Reg, object: Reg, name: Value, wanted: bool),

    Jump(target: Target),
    /// Jumps if the truth of `condition` equals `wanted`. The jumps below are `Order`, `Equal`, `In` and `IsType` fused
    /// with a jump, which is taken if the result is true.
    JumpIf(condition: Reg, wanted: bool, target: Target),
    JumpOrder(left: Reg, test: OrderTest, right: Reg, target: Target),
    JumpOrderK(left: Reg, test: OrderTest, right: Value, target: Target),
    JumpEqual(left: Reg, right: Reg, wanted: bool, target: Target),
    JumpEqualK(left: Reg, right: Value, wanted: bool, target: Target),
    JumpIn(item: Reg, container: Reg, wanted: bool, target: Target),
    JumpType(object: Reg, name: Value, wanted: bool, target: Target),
    /// Jumps back to the start of a `while`, and pays for its body.
    Repeat(steps: u32, target: Target),
    /// Starts a loop in three registers from `state`, and jumps to its `Next`.
    StartLoop(state: Reg, iterable: Reg, target: Target),
    /// The same over a `range` whose `count` arguments are in those registers.
    StartRange(state: Reg, count: u16, target: Target),
    /// The same over the pairs that `source` gives of the values in those registers. Unless they are of the usual types,
    /// it goes on to the instructions that make the call.
    StartPairs(source: PairSource, state: Reg, target: Target),
    /// Pays for the body and jumps to it, with the next element in `to`; or ends the loop.
    Next(to: Reg, state: Reg, steps: u32, target: Target),
    /// The same for two targets.
    NextPair(first: Reg, second: Reg, state: Reg, steps: u32, target: Target),
    /// Ends a loop early.
    EndLoop(state: Reg),

    /// `to = object[key]`
    Index(to: Reg, object: Reg, key: Reg),
    IndexK(to: Reg, object: Reg, key: Value),
    /// `object[key] = from`, taking it if `takes`.
    SetIndex(object: Reg, key: Reg, from: Reg, takes: bool),
    SetIndexK(object: Reg, key: Value, from: Reg, takes: bool),
    /// `object[key] = value`
    SetIndexToK(object: Reg, key: Reg, value: Value),
    /// `to = object[start:end:step]`
    Slice(to: Reg, object: Reg, start: Reg, end: Reg, step: Reg),
    /// `to = object.name`
    Attribute(to: Reg, object: Reg, name: Value, cache: InlineCache),
    /// `object.name = from`
    SetAttribute(object: Reg, name: Value, from: Reg),
    /// `to = len(object)`
    Length(to: Reg, object: Reg),
    /// Spreads a sequence over `count` registers from `first`.
    Unpack(first: Reg, count: u16, from: Reg),

    /// `to = […]`, taking `count` registers.
    List(to: Reg, first: Reg, count: u16),
    /// `to = ` a new list of the elements of a tuple.
    ListK(to: Reg, items: Value),
    /// Takes `count` more registers into a list that is being made.
    Extend(list: Reg, first: Reg, count: u16),
    /// Adds to a list that is being made. If each turn of one loop does so, `state` is that loop's, and otherwise absent.
    Append(list: Reg, from: Reg, state: Reg),
    /// If `object` is a list, does `object.append(item)`, and jumps over the instructions that call any method.
    AppendIfList(object: Reg, item: Reg, target: Target),
    /// `to = (…)`, taking `count` registers.
    Tuple(to: Reg, first: Reg, count: u16),
    /// `to = ` a new dict with the keys of another, taking a register for each.
    Dict(to: Reg, keys: Value, first: Reg, count: u16),
    /// Adds to a dict that is being made. In a literal, the key must be new.
    Insert(dict: Reg, key: Reg, from: Reg, must_be_new: bool),
    /// `to = struct(…)`, taking a register for each of the sorted names.
    Struct(to: Reg, names: Value, first: Reg, count: u16),
    /// `to = ` a function, taking its captures, its defaults and its types.
    Function(to: Reg, code: Value, first: Reg, count: u16),

    /// Turns the value of an annotation into a type. `subject` says what is annotated, for a failure.
    ToType(annotation: Reg, subject: Value),
    /// Fails unless `value` matches the type at `index` in the function's tail.
    Expect(value: Reg, index: u32, subject: Value),
    /// The same for each value of `*args` or `**kwargs`.
    ExpectEach(values: Reg, index: u32, subject: Value),
    /// The same for a result, unless that is an error and the function returns errors.
    ExpectResult(result: Reg, index: u32),
    /// Fails unless `value` matches the type in `wanted`.
    ExpectAssigned(value: Reg, wanted: Reg, subject: Value),

    /// `to = callee(…)`, taking `count` positional arguments.
    Call(to: Reg, callee: Reg, first: Reg, count: u16),
    /// The same for a global.
    CallGlobal(to: Reg, slot: u32, first: Reg, count: u16),
    /// The same for a builtin that needs no thread and returns no error.
    CallBuiltin(to: Reg, builtin: Value, first: Reg, count: u16),
    /// The same with one argument, which is not taken.
    CallBuiltinOn(to: Reg, builtin: Value, argument: Reg),
    /// A short cut for a call whose arguments are ready before its method is looked up. If the cache of the `Method` after
    /// it has the method, it calls that with `count` registers, and jumps over the instructions that call anything.
    CallCached(to: Reg, first: Reg, count: u16, target: Target),
    CallCachedK(to: Reg, argument: Value, target: Target),
    /// Puts a method at `base` and its receiver after it, or else a field and nothing.
    Method(base: Reg, object: Reg, name: Value, cache: InlineCache),
    /// Calls what `Method` left, taking it and the positional arguments after it.
    CallMethod(to: Reg, base: Reg, count: u16),
    /// Any other call. It takes the callee at `base` and `count` registers after it; `names` is a tuple.
    CallWith(to: Reg, base: Reg, count: u16, names: Value, flags: CallFlags),
    /// Marks the call before it as under `try`. It does nothing when run: the unwinder looks for it after a call that
    /// returned an error, and then passes the error on.
    Try(),
    /// Marks the call before it as under `catch`. If the call succeeded, this jumps over the handler. If it returned an
    /// error, the unwinder puts that in `error` and resumes after this instruction.
    Catch(error: Reg, target: Target),
    /// Makes an error of a bare tag. If the catch block may return the error again, it `keeps_trail`.
    Wrap(error: Reg, keeps_trail: bool),
    /// Fails: a catch block has come to its end.
    FellThrough(),
    /// Ends the function, taking its result.
    Return(result: Reg),
    ReturnK(result: Value),

    /// `to = ` the module that the host's loader gives.
    Load(to: Reg, name: Value),
    /// Binds a slot to a global of a loaded module.
    Import(slot: u32, module: Reg, name: Value),
    /// Lets a profiler look at the calls.
    Sample(),
    /// Lets a debugger stop before a statement.
    Step(),
}

const _: () = assert!(size_of::<Op>() == 16);

/// A compiled function. Its tail holds the instructions.
pub(crate) struct Code {
    pub globals: Handle<Globals>,
    /// Its keys are the parameters that have names, in order. A positional-only one is a tuple of its name, so that no
    /// keyword finds it.
    pub parameters: Handle<Dict>,
    /// A value as large as the source text. All the functions of a file share it, so the text counts as memory once,
    /// for as long as any of them is alive.
    pub text: Value,
    pub layout: Layout,
    pub info: Info,
}

/// What a call needs to know. The registers start with the named parameters, then `*args`, then `**kwargs`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Layout {
    /// The leading parameters that have no default.
    pub required: u16,
    /// The parameters that may be given by position.
    pub positional: u16,
    /// Those and the keyword-only ones.
    pub named: u16,
    /// The number of positional arguments that needs no binding, or `u16::MAX` if there is none.
    pub exact_count: u16,
    pub registers: u16,
    pub captures: u32,
    /// The first instruction.
    pub entry: u32,
    /// The fuel that a call pays in advance, for the instructions outside the function's loops.
    pub steps: u32,
    /// Where the stack looks for other calls of the function, to detect recursion.
    pub bucket: u8,
    pub has_rest: bool,
    pub has_keywords: bool,
    /// Whether all its parameters are positional.
    pub is_simple: bool,
    pub returns_errors: bool,
    pub has_defers: bool,
    /// Whether it returns errors or has defers.
    pub may_unwind: bool,
    pub may_recurse: bool,
}

/// What only messages and unwinding need.
pub(crate) struct Info {
    pub name: Box<str>,
    pub source: Arc<Source>,
    /// One for each instruction.
    pub places: Buffer<InstructionSpan>,
    /// The instructions of each `for`, and the register of its state.
    pub loops: Box<[(Range<u32>, Reg)]>,
    /// The function's variables, if it is compiled for a debugger.
    pub locals: Box<[Local]>,
}

/// A variable as a debugger sees it.
pub(crate) struct Local {
    pub name: Box<str>,
    pub place: LocalPlace,
    /// The instructions during which it exists.
    pub lifetime: Range<u32>,
}

/// Where a variable is kept. The value there may be a cell, which then holds the variable's own.
#[derive(Clone, Copy)]
pub(crate) enum LocalPlace {
    Register(Reg),
    /// At this index in the function's tail.
    Capture(u32),
}

/// The source text of an instruction, as byte offsets. Its operator is the first token at or after `operator_from`.
#[derive(Clone, Copy)]
pub(crate) struct InstructionSpan {
    pub start: u32,
    pub operator_from: u32,
    pub end: u32,
}

impl From<Span> for InstructionSpan {
    fn from(span: Span) -> Self {
        Self { start: span.start, operator_from: span.start, end: span.end }
    }
}

impl Info {
    /// The whole expression if its operator is on its first line, and otherwise the part from the operator on.
    fn span(&self, instruction: usize) -> Span {
        let InstructionSpan { start, operator_from, end } = self.places[instruction];
        let text = self.source.text();
        let mut rest = text[operator_from as usize..end as usize].trim_start_matches([' ', '\t', '\r', '\n', '\\']);
        while let Some((_, next_line)) = rest.strip_prefix('#').and_then(|comment| comment.split_once('\n')) {
            rest = next_line.trim_start();
        }
        let start = start as usize;
        let operator = end as usize - rest.len();
        let end = end as usize;
        let is_on_first_line = self.source.position(start).line == self.source.position(operator).line;
        Span::new(FileId::ENTRY, if is_on_first_line { start } else { operator }..end)
    }

    pub fn frame(&self, instruction: usize) -> Frame {
        let function = self.name[..self.name.floor_char_boundary(LONGEST_FRAME_NAME)].into();
        Frame { function, source: Arc::clone(&self.source), span: self.span(instruction) }
    }
}

impl Handle<Code> {
    /// Lists the instructions, and then those of the functions inside.
    pub fn disassemble(&self, out: &mut impl Write) -> fmt::Result {
        let mut pending = vec![self.clone()];
        while let Some(code) = pending.pop() {
            let Info { name, source, .. } = &code.info;
            let layout = code.layout;
            let mut inner = Vec::new();
            writeln!(out, "{name} in {}: {} registers, from {}", source.name(), layout.registers, layout.entry)?;
            for (index, op) in code.tail().iter().enumerate() {
                let mut operands = Vec::new();
                op.operands(|operand| {
                    let text = operand.show();
                    if !text.is_empty() {
                        operands.push(text);
                    }
                    if let Some(function) = operand.constant().and_then(Value::cast::<Code>) {
                        inner.push(function.clone());
                    }
                });
                let line = source.position(code.info.span(index).start as usize).line;
                writeln!(
                    out,
                    "{}",
                    format!("{index:5}  line {line:<4} {:13}{}", op.name(), operands.join(", ")).trim_end()
                )?;
            }
            pending.extend(inner.into_iter().rev());
        }
        Ok(())
    }
}
