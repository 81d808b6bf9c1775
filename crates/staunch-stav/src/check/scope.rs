//! Local bindings, the frames that hold them, and what an inner frame captures from an outer one.

use foldhash::HashMap;
use staunch_core::arena::Id;
use staunch_core::editor::Kind;

use super::late::{LateBindingScope, SelfContext};
use super::{Checker, Typed, last_use};
use crate::program::{Capture, FoldShape, Function, Nesting, Refinement, Slot, Variable};
use crate::syntax::tree::Name;
use crate::types::{Ty, is_same_name};

/// The first locals, up to this many, are searched one by one. Only the others are hashed.
const MOST_UNINDEXED_LOCALS: usize = 12;

#[derive(Default)]
pub struct Scope<'a> {
    pub locals: Vec<Local<'a>>,
    /// For each name, the index in `locals` of its innermost binding, among those that are hashed.
    innermost: HashMap<&'a str, usize>,
    frames: Vec<Frame>,
    /// The indices of the locals that are parameters or loop variables. Every other local is computed from these, so
    /// they alone identify a `part`.
    inputs: Vec<usize>,
    /// The names of the `let`s that are being checked and are not in scope yet, for a better error if one is used. The
    /// next to be bound is last.
    pub upcoming: Vec<&'a str>,
}

pub struct Local<'a> {
    pub name: &'a str,
    pub span: Name,
    pub ty: Ty,
    /// Set if it reads `self`.
    pub lateness: Option<LateBindingScope>,
    pub is_used: bool,
    frame: usize,
    slot: Slot,
    /// The local of the same name that this one hides, if both are hashed.
    shadowed: Option<usize>,
}

/// A function that is being compiled.
#[derive(Default)]
pub struct Frame {
    pub slots: u32,
    pub nesting: Nesting,
    pub parameter_checks: Vec<(Slot, Id<Refinement>)>,
    captures: Vec<Capture>,
    /// The index of each capture in `captures`.
    positions: HashMap<Capture, u32>,
}

impl Frame {
    pub fn capture(&mut self, capture: Capture) -> Variable {
        Variable::Captured(*self.positions.entry(capture).or_insert_with(|| {
            self.captures.push(capture);
            self.captures.len() as u32 - 1
        }))
    }
}

impl<'a> Scope<'a> {
    /// A scope with one frame and nothing in it.
    pub fn fresh() -> Self {
        Self { frames: vec![Frame::default()], ..Self::default() }
    }

    pub fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("expressions are checked inside a frame")
    }

    pub fn new_slot(&mut self) -> Slot {
        self.frame().slots += 1;
        self.frame().slots - 1
    }

    pub fn bind_to(&mut self, name: &'a str, span: Name, ty: Ty, slot: Slot, lateness: Option<LateBindingScope>) {
        let is_hashed = self.locals.len() >= MOST_UNINDEXED_LOCALS;
        let shadowed = if is_hashed { self.innermost.insert(name, self.locals.len()) } else { None };
        let frame = self.frames.len() - 1;
        self.locals.push(Local { name, span, ty, lateness, is_used: false, frame, slot, shadowed });
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let unindexed = &self.locals[..self.locals.len().min(MOST_UNINDEXED_LOCALS)];
        self.innermost.get(name).copied().or_else(|| unindexed.iter().rposition(|local| is_same_name(local.name, name)))
    }

    /// The variable through which the current frame reads a local. If the local belongs to an outer frame, each frame
    /// in between captures it.
    pub fn reach(&mut self, local: usize) -> Variable {
        let Local { frame, slot, .. } = self.locals[local];
        self.frames[frame + 1..]
            .iter_mut()
            .fold(Variable::Local(slot), |outer, frame| frame.capture(Capture::Variable(outer)))
    }

    /// The slot of a local in its own frame.
    pub fn home(&self, local: usize) -> Variable {
        Variable::Local(self.locals[local].slot)
    }

    /// The frames that [`reach`](Self::reach) crosses.
    pub fn distance(&self, local: usize) -> usize {
        self.frames.len() - 1 - self.locals[local].frame
    }

    /// An upper bound on the work of [`reach_inputs`](Self::reach_inputs).
    pub fn reach_of_inputs(&self) -> usize {
        self.inputs.len() * self.frames.len()
    }

    /// The variables for all the parameters and loop variables in scope.
    pub fn reach_inputs(&mut self) -> Vec<Variable> {
        self.inputs.clone().into_iter().map(|local| self.reach(local)).collect()
    }

    #[inline]
    fn truncate(&mut self, count: usize) {
        if self.locals.len() > count {
            self.unbind(count);
        }
    }

    fn unbind(&mut self, count: usize) {
        self.inputs.truncate(self.inputs.partition_point(|&local| local < count));
        for local in self.locals.iter().skip(count.max(MOST_UNINDEXED_LOCALS)).rev() {
            match local.shadowed {
                Some(shadowed) => self.innermost.insert(local.name, shadowed),
                None => self.innermost.remove(local.name),
            };
        }
        self.locals.truncate(count);
    }
}

impl<'a> Checker<'a> {
    /// Binds the name of a `let`.
    pub(super) fn bind_local(&mut self, name: Name, ty: Ty, lateness: Option<LateBindingScope>) -> Slot {
        self.bind_as(Kind::Variable, name, ty, lateness)
    }

    /// Binds a parameter or a loop variable.
    pub(super) fn bind_input(&mut self, kind: Kind, name: Name, ty: Ty) -> Slot {
        self.scope.inputs.push(self.scope.locals.len());
        self.bind_as(kind, name, ty, None)
    }

    fn bind_as(&mut self, kind: Kind, name: Name, ty: Ty, lateness: Option<LateBindingScope>) -> Slot {
        self.note_binding(name, kind, ty);
        let slot = self.scope.new_slot();
        self.scope.bind_to(self.text(name), name, ty, slot, lateness);
        slot
    }

    /// Runs `inner` in a new scope, whose bindings end when it returns.
    pub(super) fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.scope.locals.len();
        let result = inner(self);
        self.scope.truncate(count);
        result
    }

    /// Compiles an expression in a frame of its own, which captures what it uses.
    pub(super) fn function(&mut self, name: &str, body: impl FnOnce(&mut Self) -> Typed) -> (Function, Ty) {
        self.scope.frames.push(Frame::default());
        let (mut body, ty) = self.scoped(body);
        let Frame { slots, parameter_checks, captures, .. } = self.scope.frames.pop().unwrap_or_default();
        let fold_shape = last_use::mark(&mut body, &self.code.functions);
        // A refinement on the first parameter must see the real accumulator.
        let fold_shape =
            if parameter_checks.iter().any(|check| check.0 == 0) { FoldShape::Unknown } else { fold_shape };
        let parameter_checks = parameter_checks.into();
        (Function { name: name.into(), slots, parameter_checks, captures: captures.into(), fold_shape, body }, ty)
    }

    /// Compiles the body of the reserved function `id`. It sees only top-level names, and is the source of the call
    /// graph's edges for the functions that it mentions.
    pub(super) fn top_function(
        &mut self,
        id: Id<Function>,
        context: SelfContext,
        body: impl FnOnce(&mut Self) -> Typed,
    ) -> Ty {
        // An empty scope is kept, for its allocations.
        let outer = (!self.scope.frames.is_empty()).then(|| std::mem::take(&mut self.scope));
        let owner = self.uses.owner.replace(id);
        let name = self.code.functions[id].name.clone();
        let (function, ty) = self.within(context, |checker| checker.function(&name, body));
        if let Some(outer) = outer {
            self.scope = outer;
        }
        self.uses.owner = owner;
        self.code.functions[id] = function;
        ty
    }
}
