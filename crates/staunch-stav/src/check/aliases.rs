//! Aliases. An alias is only a name: it resolves to the [`Ty`] that it stands for, and each use of it shares the
//! refinement that was compiled in the file that declares it.

use staunch_core::Span;
use staunch_core::arena::Id;
use staunch_core::graph::Graph;

use super::Checker;
use super::declare::{Declaration, Namespace};
use crate::code::{Code, cycle_note};
use crate::program::Refinement;
use crate::syntax::tree::{self, Qualified, TypeKind};
use crate::types::{BROKEN, Ty};

/// The levels of the deepest type, with its aliases written out. The parser has the same limit for one that is written.
const MAX_DEPTH: usize = 256;

pub struct Alias {
    /// All of its declaration.
    pub span: Span,
    /// [`BROKEN`] until it is resolved, and for good if it is on a cycle.
    pub ty: Ty,
    pub refinement: Option<Id<Refinement>>,
    /// The levels of its type.
    depth: usize,
}

impl Alias {
    pub fn new(span: Span) -> Self {
        Self { span, ty: BROKEN, refinement: None, depth: 0 }
    }
}

/// Calls `visit` with `written` and each type inside it, and with its level, which starts at 1.
pub fn each_type<'t>(written: &'t tree::Type, mut visit: impl FnMut(&'t tree::Type, usize)) {
    let mut pending = vec![(written, 1)];
    while let Some((written, level)) = pending.pop() {
        visit(written, level);
        let (arguments, result) = match &written.kind {
            TypeKind::Named(_, arguments) => (arguments, None),
            TypeKind::Function(parameters, result) => (parameters, Some(&**result)),
        };
        pending.extend(arguments.iter().chain(result).map(|inner| (inner, level + 1)));
    }
}

impl Checker<'_> {
    /// Gives a type to each of the aliases that were `declared` last, and reports cycles. Returns them with their ids,
    /// each after those that it mentions.
    pub(super) fn resolve_aliases<'t>(&mut self, declared: &[&'t tree::Alias]) -> Vec<(Id<Alias>, &'t tree::Alias)> {
        let first = self.aliases.len() - declared.len();
        let mut graph = Graph::with_nodes(declared.len());
        for (node, alias) in declared.iter().enumerate() {
            each_type(&alias.ty, |written, _| {
                if let Some(other) = self.alias_named_by(written).and_then(|other| other.index().checked_sub(first)) {
                    graph.link(node, other, alias.name);
                }
            });
        }
        let analysis = graph.analyse();
        for cycle in &analysis.cycles {
            let name = cycle[0].1;
            let error = Code::RecursiveType.at(name, format!("the alias `{}` stands for itself", self.text(name)));
            self.diagnostics.push(error.with_note(cycle_note(cycle, |step| self.text(step.1).into())));
        }

        // An alias on a cycle mentions one that is still broken, and so stays broken itself.
        let order = Vec::from_iter(analysis.order.into_iter().map(|node| (Id::new(first + node), declared[node])));
        order.iter().for_each(|&(id, written)| self.resolve_alias(id, written));
        order
    }

    fn resolve_alias(&mut self, id: Id<Alias>, declared: &tree::Alias) {
        let ty = self.ty(&declared.ty);
        let mut depth = 0;
        each_type(&declared.ty, |written, level| {
            let own = self.alias_named_by(written).map_or(1, |other| self.aliases[other].depth);
            depth = depth.max(level - 1 + own);
        });
        if depth > MAX_DEPTH {
            let message = format!("with its aliases written out, this type is more than {MAX_DEPTH} levels deep");
            self.report(Code::TooDeep, declared.ty.span, message);
        } else if ty != BROKEN {
            self.aliases[id].ty = ty;
            self.aliases[id].depth = depth;
        }
    }

    /// The alias that `written` names, if it names one. This reports nothing.
    pub(super) fn alias_named_by(&self, written: &tree::Type) -> Option<Id<Alias>> {
        let TypeKind::Named(Qualified { module, name }, _) = written.kind else { return None };
        if self.aliases.is_empty() {
            return None;
        }
        let found = match module.map(|module| self.declared(module.file, Namespace::Values, self.text(module))) {
            None => self.declared(name.file, Namespace::Types, self.text(name)),
            Some(Some(Declaration::Module(file))) => self.member(file, Namespace::Types, self.text(name)),
            Some(_) => None,
        };
        if let Some(Declaration::Alias(index)) = found { Some(Id::new(index as usize)) } else { None }
    }

    /// The type that a declaration names, if it names one.
    pub(super) fn type_of(&self, declaration: Declaration) -> Option<Ty> {
        match declaration {
            Declaration::Type(ty) => Some(ty),
            Declaration::Alias(index) => Some(self.aliases[Id::new(index as usize)].ty),
            _ => None,
        }
    }

    /// The refinement of an alias, for a use of it at `span`. The function around that use calls its predicates.
    pub(super) fn use_alias(&mut self, alias: Id<Alias>, span: Span) -> Option<Id<Refinement>> {
        let refinement = self.aliases[alias].refinement?;
        let levels = self.nested_refinements(refinement);
        let units = levels.iter().map(|&level| 1 + self.code.refinements[level].predicates.len()).sum();
        if !self.budget.affords(units, span, "give the alias fewer refinements") {
            return None;
        }
        for test in self.predicates(Some(refinement)) {
            self.uses.mention(test, span);
        }
        Some(refinement)
    }
}
