//! From a syntax tree to a specification that is known to be right.

mod builtins;
mod flow;
mod lint;
mod resolve;
mod symbols;
mod typecheck;
mod whole;

use staunch_core::{Diagnostics, Reports, Severity};

pub use builtins::Builtin;
pub(crate) use resolve::Probe;
pub use symbols::{DefId, DefKind, Definition, Symbol, SymbolTable};
pub use typecheck::TypeTable;

use crate::semantics::constants;
use crate::syntax::ast::Tree;
use crate::{UntypedStarkSpecification, lower};

/// A specification whose names are resolved, whose types agree, and whose constants can be evaluated.
///
/// Only [`UntypedStarkSpecification::check`] makes one.
#[derive(Clone, Debug)]
pub struct StarkSpecification {
    tree: Tree,
    symbols: SymbolTable,
    types: TypeTable,
    warnings: Diagnostics,
}

impl UntypedStarkSpecification {
    /// Resolves names, checks types and evaluates the constants.
    ///
    /// Each pass skips what an earlier one found wrong and goes on, so one call reports every mistake, each once. The
    /// error holds the warnings too.
    pub fn check(self) -> Result<StarkSpecification, Diagnostics> {
        self.check_counting(&mut 0)
    }

    /// The same, and adds to `operations` those that the constants took, for a host that charges for them.
    pub fn check_counting(self, operations: &mut u64) -> Result<StarkSpecification, Diagnostics> {
        let Self { tree, errors } = self;
        let (symbols, types, diagnostics) = passes(&tree, errors, None, operations);
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        Ok(StarkSpecification { tree, symbols, types, warnings: diagnostics })
    }
}

/// Runs every pass over a tree that has these syntax errors.
pub(crate) fn passes(
    tree: &Tree,
    mut diagnostics: Reports,
    probe: Option<&mut Probe>,
    operations: &mut u64,
) -> (SymbolTable, TypeTable, Diagnostics) {
    let symbols = resolve::resolve(tree, &mut diagnostics, probe);
    let types = typecheck::typecheck(tree, &symbols, &mut diagnostics);
    flow::check_states(tree, &mut diagnostics);
    // Constants are evaluated on the IR, as they are for a run, so that there is one evaluator for them.
    let draft = lower::draft(tree, &symbols, &types);
    let is_constant = constants::diagnose(&draft, operations, &mut diagnostics);
    // These guess at what the author meant, which is only noise beside a real mistake.
    if diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
        lint::int_ratios(&draft, &is_constant, &mut diagnostics);
        lint::replaced_writes(tree, &symbols, &types, &mut diagnostics);
        lint::dividing_comments(tree, &mut diagnostics);
        lint::hidden_draws(tree, &symbols, &types, &mut diagnostics);
        lint::endless_execs(&draft, &mut diagnostics);
    }
    (symbols, types, diagnostics.into())
}

impl StarkSpecification {
    /// The syntax tree.
    #[doc(hidden)]
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// What each name means.
    pub fn symbols(&self) -> &SymbolTable {
        &self.symbols
    }

    /// The type of each expression and definition.
    pub fn types(&self) -> &TypeTable {
        &self.types
    }

    /// What is allowed, but may not be meant.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }
}
