//! Liveness analysis: finds the last use of each local, and turns it from a copy into a move. The moved value is then
//! unshared, so `items ++ [x]` in a `fold` appends in place.
//!
//! The walk visits expressions in the reverse of their order of evaluation, and keeps the set of reads that come later.
//! A read that is not in the set yet is the last.

use foldhash::HashSet;
use smallvec::SmallVec;
use staunch_core::limits::deeper;

use crate::builtin::Builtin;
use crate::pages::PagedArena;
use crate::program::{Capture, Expr, FoldShape, Function, Loop, Op, Slot, Variable};

/// A read of a local.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Read {
    Whole(Slot),
    Field(Slot, u32),
    /// Recorded with each `Field`, so that one look-up tells whether some field of the local is read later.
    AnyField(Slot),
    /// A `part`, which may read any local.
    Everything,
}

/// The reads up to this many are searched one by one, and only the others are hashed.
const MOST_UNINDEXED_READS: usize = 16;

/// A set of reads that knows the order in which they were added, so that those of one branch can be removed again.
#[derive(Default)]
struct Reads {
    log: SmallVec<[Read; MOST_UNINDEXED_READS]>,
    index: Option<HashSet<Read>>,
}

impl Reads {
    fn contains(&self, read: &Read) -> bool {
        self.log.iter().take(MOST_UNINDEXED_READS).any(|other| other == read)
            || self.index.as_ref().is_some_and(|index| index.contains(read))
    }

    /// Adds `read`, and returns whether it is new.
    fn insert(&mut self, read: Read) -> bool {
        if self.contains(&read) {
            return false;
        }
        if self.log.len() >= MOST_UNINDEXED_READS {
            self.index.get_or_insert_default().insert(read);
        }
        self.log.push(read);
        true
    }

    /// Removes and returns all but the first `count`.
    fn split_off(&mut self, count: usize) -> Vec<Read> {
        let removed = self.log[count..].to_vec();
        self.log.truncate(count);
        if let Some(index) = &mut self.index {
            removed.iter().for_each(|read| _ = index.remove(read));
        }
        removed
    }
}

struct Walk<'a> {
    functions: &'a PagedArena<Function>,
    /// The reads that are evaluated after the current point.
    later: Reads,
    /// The first slot of the innermost loop. A local in a lower slot is read again in the next round, so it is never
    /// moved.
    first_loop_slot: Slot,
    /// How many expressions may read the first parameter.
    reads_of_first: usize,
}

/// Turns the last uses in a function's `body` into moves, and returns the function's [`FoldShape`].
pub fn mark(body: &mut Expr, functions: &PagedArena<Function>) -> FoldShape {
    if body.constant().is_some() {
        return FoldShape::Unknown;
    }
    let mut walk = Walk { functions, later: Reads::default(), first_loop_slot: 0, reads_of_first: 0 };
    walk.expr(body);
    match &body.op {
        Op::Builtin(Builtin::Union, _, arguments) if matches!(arguments[0].op, Op::Take(0)) => FoldShape::Unites,
        _ if prepending_branches(body) == Some(walk.reads_of_first) => FoldShape::Prepends,
        _ => FoldShape::Unknown,
    }
}

/// The number of branches of `expr`, if the value of each ends in the first parameter. If that equals the number of
/// reads of the parameter, the function uses it for nothing else.
fn prepending_branches(expr: &Expr) -> Option<usize> {
    deeper(|| match &expr.op {
        Op::Take(0) => Some(1),
        Op::Concatenate(pair) => prepending_branches(&pair.1),
        Op::Template(pieces) => matches!(pieces.last()?.op, Op::Take(0)).then_some(1),
        Op::Let(_, body) => prepending_branches(body),
        Op::If(branches, otherwise) => {
            branches.iter().map(|branch| &branch.1).chain([&**otherwise]).map(prepending_branches).sum()
        }
        Op::Match(_, arms) => arms.iter().map(|arm| prepending_branches(&arm.value)).sum(),
        _ => None,
    })
}

impl Walk<'_> {
    /// Records a read. Returns whether it is the last of its kind.
    fn read(&mut self, read: Read) -> bool {
        if matches!(read, Read::Whole(0) | Read::AnyField(0) | Read::Everything) {
            self.reads_of_first += 1;
        }
        self.later.insert(read)
    }

    /// Whether no later round of a loop needs `slot`, and no later read is `overlap`.
    fn may_move(&self, slot: Slot, overlap: Read) -> bool {
        slot >= self.first_loop_slot && !self.later.contains(&overlap) && !self.later.contains(&Read::Everything)
    }

    fn all(&mut self, exprs: &mut [Expr]) {
        exprs.iter_mut().rev().for_each(|expr| self.expr(expr));
    }

    /// Walks one branch of an `if` or a `match`. Its reads are taken out of `later` and returned, since the other
    /// branches do not run before it. The caller restores them for the conditions, which do.
    fn branch(&mut self, expr: &mut Expr) -> Vec<Read> {
        let before = self.later.log.len();
        self.expr(expr);
        self.later.split_off(before)
    }

    fn restore(&mut self, reads: Vec<Read>) {
        reads.into_iter().for_each(|read| _ = self.later.insert(read));
    }

    /// Walks a comprehension, whose filter and `body` run many times.
    fn repeated<const N: usize>(&mut self, head: &mut Loop, body: [&mut Expr; N]) {
        let first_loop_slot = std::mem::replace(&mut self.first_loop_slot, head.slot);
        body.into_iter().rev().chain(&mut head.filter).for_each(|expr| self.expr(expr));
        self.first_loop_slot = first_loop_slot;
        self.expr(&mut head.source);
    }

    fn expr(&mut self, expr: &mut Expr) {
        deeper(|| match &mut expr.op {
            Op::Constant(_) | Op::Take(_) | Op::TakeField(..) | Op::Captured(_) | Op::Global(_) => {}
            &mut Op::Local(slot) => {
                if self.read(Read::Whole(slot)) && self.may_move(slot, Read::AnyField(slot)) {
                    expr.op = Op::Take(slot);
                }
            }
            &mut Op::LocalField(slot, field) => {
                self.read(Read::AnyField(slot));
                if self.read(Read::Field(slot, field)) && self.may_move(slot, Read::Whole(slot)) {
                    expr.op = Op::TakeField(slot, field);
                }
            }
            Op::Closure(function) => {
                for capture in &self.functions[*function].captures {
                    if let Capture::Variable(Variable::Local(slot)) = *capture {
                        self.read(Read::Whole(slot));
                    }
                }
            }
            // The statements of a part are not walked, so nothing moves before one.
            Op::Part(_) => _ = self.read(Read::Everything),
            Op::Field(inner, _)
            | Op::OptionalField(inner, _)
            | Op::Not(inner)
            | Op::Negate(inner)
            | Op::Deep(inner) => self.expr(inner),
            Op::Label(_, inner) | Op::Variant(_, inner) | Op::Matches(_, inner) | Op::Refined(_, inner) => {
                self.expr(inner)
            }
            Op::Index(pair)
            | Op::Int(_, _, pair)
            | Op::Float(_, _, pair)
            | Op::CompareInts(_, pair)
            | Op::Compare(_, pair)
            | Op::Equal(_, pair)
            | Op::Concatenate(pair)
            | Op::And(pair)
            | Op::Or(pair)
            | Op::Coalesce(pair) => {
                self.expr(&mut pair.1);
                self.expr(&mut pair.0);
            }
            Op::Template(all) | Op::List(all) | Op::Map(all) | Op::Record(_, all) | Op::Draft(_, all) => self.all(all),
            Op::Call(_, _, all) | Op::Apply(_, all) | Op::Builtin(_, _, all) | Op::FirstFit(_, all) => self.all(all),
            Op::Let(bindings, body) => {
                self.expr(body);
                bindings.iter_mut().rev().for_each(|binding| self.expr(&mut binding.1));
            }
            Op::If(branches, otherwise) => {
                let values = Vec::from_iter(branches.iter_mut().map(|branch| self.branch(&mut branch.1)));
                self.expr(otherwise);
                for (branch, reads) in branches.iter_mut().zip(values).rev() {
                    self.restore(reads);
                    self.expr(&mut branch.0);
                }
            }
            Op::Match(subject, arms) => {
                let values = Vec::from_iter(arms.iter_mut().map(|arm| self.branch(&mut arm.value)));
                for (arm, reads) in arms.iter_mut().zip(values).rev() {
                    self.restore(reads);
                    arm.guard.iter_mut().for_each(|guard| self.expr(guard));
                }
                self.expr(subject);
            }
            Op::ListOf(head, element) => self.repeated(head, [element]),
            Op::MapOf(head, entry) => self.repeated(head, [&mut entry.0, &mut entry.1]),
        });
    }
}
