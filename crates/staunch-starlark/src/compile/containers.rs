//! Tuples, lists, dicts and comprehensions.

use staunch_core::Span;
use staunch_core::limits::deeper;

use super::builder::Enclosing;
use super::{Compiler, Storage};
use crate::Value;
use crate::ast::{Clause, Expr, ExprId, NameId};
use crate::runtime::builtins::universe;
use crate::runtime::code::{LocalPlace, Op, Reg};
use crate::runtime::value::Table;

/// The most elements of a literal that are in registers at one time. A longer literal is built in chunks.
const CHUNK: usize = 32;

impl Compiler<'_> {
    /// Evaluates `exprs` into new temporaries, and gives the first and how many.
    pub fn evaluate_consecutive(&mut self, exprs: impl ExactSizeIterator<Item = ExprId>) -> (Reg, u16) {
        let count = exprs.len();
        let first = self.builder.reserve(count);
        self.fill(exprs.enumerate().map(|(index, expr)| (first.plus(index), expr)).collect());
        (first, count as u16)
    }

    /// Evaluates each expression into its temporary. Variables cannot change meanwhile, so they are copied last, several
    /// with one instruction.
    pub fn fill(&mut self, slots: Vec<(Reg, ExprId)>) {
        let mut copies = Vec::new();
        for (to, expr) in slots {
            match self.named_register(expr) {
                Some(from) => copies.push((to, from, self.tree.exprs[expr].span)),
                None => self.evaluate(expr, to),
            }
        }
        copies.sort_unstable();
        let mut rest = &copies[..];
        while let [(first, from, span), ..] = *rest {
            let mut sources = [Reg::ABSENT; 5];
            let count = rest.iter().take_while(|copy| copy.0.index() < first.index() + sources.len()).count();
            rest[..count].iter().for_each(|&(to, from, _)| sources[to.index() - first.index()] = from);
            self.builder.emit(if count == 1 { Op::Move(first, from) } else { Op::Moves(first, sources) }, span);
            rest = &rest[count..];
        }
    }

    pub fn tuple(&mut self, items: &[ExprId], to: Reg, span: Span) {
        let op = if items.len() <= CHUNK {
            let (first, count) = self.evaluate_consecutive(items.iter().copied());
            Op::Tuple(to, first, count)
        } else {
            let list = self.builder.reserve(1);
            self.list(items, list, span);
            Op::CallBuiltin(to, (&universe::TUPLE).into(), list, 1)
        };
        self.builder.emit(op, span);
    }

    pub fn list(&mut self, items: &[ExprId], to: Reg, span: Span) {
        if let Some(items) = self.constants.tuple(items).filter(|_| !items.is_empty()) {
            self.builder.emit(Op::ListK(to, items), span);
            return;
        }
        let chunk = |this: &mut Self, op: fn(Reg, Reg, u16) -> Op, list, items: &[ExprId]| {
            let (first, count) = this.scoped(|this| this.evaluate_consecutive(items.iter().copied()));
            this.builder.emit(op(list, first, count), span);
        };
        if items.len() <= CHUNK {
            return chunk(self, Op::List, to, items);
        }
        self.build(to, span, |this, list| {
            chunk(this, Op::List, list, &[]);
            items.chunks(CHUNK).for_each(|items| chunk(this, Op::Extend, list, items));
        });
    }

    pub fn dict(&mut self, entries: &[(ExprId, ExprId)], to: Reg, span: Span) {
        let mut keys = Table::default();
        let is_new_constant = |&(key, _): &(ExprId, ExprId)| {
            self.constants.get(key).is_some_and(|key| matches!(keys.insert(key, Value::NONE), Ok(None)))
        };
        if entries.len() <= CHUNK && entries.iter().all(is_new_constant) {
            let (first, count) = self.evaluate_consecutive(entries.iter().map(|&(_, value)| value));
            self.builder.emit(Op::Dict(to, keys.into_dict(), first, count), span);
            return;
        }
        self.build(to, span, |this, dict| {
            this.dict(&[], dict, span);
            entries.iter().for_each(|&(key, value)| this.insert(dict, key, value, true));
        });
    }

    fn insert(&mut self, dict: Reg, key: ExprId, value: ExprId, must_be_new: bool) {
        let op = self.scoped(|this| Op::Insert(dict, this.operand(key), this.operand(value), must_be_new));
        self.builder.emit(op, self.tree.exprs[key].span);
    }

    pub fn comprehension(&mut self, key: Option<ExprId>, value: ExprId, clauses: &[Clause], to: Reg, span: Span) {
        self.build(to, span, |this, result| {
            if key.is_some() {
                this.dict(&[], result, span)
            } else {
                this.list(&[], result, span)
            }
            this.conditionally(|this| {
                let shown = this.builder.locals.len();
                this.declare(clauses, span);
                this.clauses(clauses, &|this| match key {
                    Some(key) => this.insert(result, key, value, false),
                    None => {
                        let state = match (clauses, this.builder.enclosing.last()) {
                            ([Clause::For { .. }], Some(&Enclosing::Loop { state: Some(state), .. })) => state,
                            _ => Reg::ABSENT,
                        };
                        let op = this.scoped(|this| Op::Append(result, this.operand(value), state));
                        this.builder.emit(op, span);
                    }
                });
                let end = this.builder.here().0;
                this.builder.locals[shown..]
                    .iter_mut()
                    .for_each(|local| local.lifetime.end = local.lifetime.end.min(end));
            });
        });
    }

    /// Allocates temporaries for the variables of a comprehension. Each run of the comprehension has fresh variables,
    /// so one that could be read before it is bound is first set to unbound.
    fn declare(&mut self, clauses: &[Clause], span: Span) {
        let mut may_be_read_early = false;
        for clause in clauses {
            let Clause::For { target, .. } = *clause else { continue };
            let mut names = Vec::new();
            may_be_read_early |= !self.names_in(target, &mut names);
            for variable in names.into_iter().map(|name| self.variable(name)).collect::<Vec<_>>() {
                if self.storage[variable] != Storage::Unassigned {
                    continue;
                }
                let register = self.allocate(variable, false);
                let is_cell = self.storage[variable] == Storage::Cell(register);
                if may_be_read_early || is_cell || self.hooks.steps {
                    self.builder.emit(Op::Unbind(register), span);
                }
                if is_cell {
                    self.builder.emit(Op::NewCell(register), span);
                }
                self.show(variable, LocalPlace::Register(register));
            }
            may_be_read_early = true;
        }
    }

    /// Adds the names that `target` binds to `names`. Returns false if it also has other targets, such as `x[i]`.
    fn names_in(&self, target: ExprId, names: &mut Vec<NameId>) -> bool {
        match self.tree.exprs[self.tree.unparenthesised(target)].kind {
            Expr::Name(name) => {
                names.push(name);
                true
            }
            Expr::Tuple(ref items) | Expr::List(ref items) => {
                items.iter().filter(|&&item| !deeper(|| self.names_in(item, names))).count() == 0
            }
            _ => false,
        }
    }

    fn clauses(&mut self, clauses: &[Clause], produce: &dyn Fn(&mut Self)) {
        match clauses.split_first() {
            None => produce(self),
            Some((&Clause::For { target, iterable }, rest)) => {
                self.for_loop(target, iterable, None, |this| this.clauses(rest, produce));
            }
            Some((&Clause::If(condition), rest)) => {
                let is_false = self.jump_if(condition, false);
                self.conditionally(|this| this.clauses(rest, produce));
                self.builder.patch_jumps(is_false);
            }
        }
    }
}
