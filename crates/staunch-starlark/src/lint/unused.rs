//! Names that are bound and never read.
//!
//! Only a name that its author chose to bind counts. A parameter, a loop variable, a part of an unpacking and the error
//! of a catch block are there because the syntax or a caller wants one, and another file may load a global.

use staunch_core::{Diagnostic, Reports};

use crate::ast::{Expr, NameId, Stmt};
use crate::resolve::Home;
use crate::{DiagnosticKind, ResolvedFile};

/// What binds a name without reading it.
#[derive(Clone, Copy)]
enum Binder {
    Load,
    Assignment,
    Def,
}

pub(super) fn warnings(file: &ResolvedFile) -> Reports {
    let tree = file.tree();
    let mut binders = tree.names.parallel(None);
    for statement in tree.stmts.values() {
        match statement.kind {
            Stmt::Load { ref imports, .. } => imports.iter().for_each(|it| binders[it.local] = Some(Binder::Load)),
            Stmt::Def(name, _) => binders[name] = Some(Binder::Def),
            Stmt::Assign { target, operator: None, .. } if let Expr::Name(name) = tree.exprs[target].kind => {
                binders[name] = Some(Binder::Assignment);
            }
            _ => {}
        }
    }
    let mut is_used = file.variables().parallel(false);
    for expr in tree.exprs.values() {
        if let Expr::Name(name) = expr.kind
            && binders[name].is_none()
            && let Some(variable) = file.variable(name)
        {
            is_used[variable] = true;
        }
    }
    let unused = file.variables().iter().filter(|&(id, variable)| !is_used[id] && variable.home != Home::Global);
    let unused = unused.map(|(_, variable)| variable.name).filter(|&name| !tree.text(name).starts_with('_'));
    unused.filter_map(|name| Some(warning(file, name, binders[name]?))).collect()
}

fn warning(file: &ResolvedFile, name: NameId, binder: Binder) -> Diagnostic {
    let text = file.tree().text(name).escape_debug();
    let span = file.tree().names[name].span;
    match binder {
        Binder::Load => DiagnosticKind::UnusedLoad
            .at(span, format!("{text} is loaded and never used"))
            .with_help("remove it; a file that loads this one does not get it"),
        Binder::Assignment => DiagnosticKind::UnusedLocal
            .at(span, format!("local variable {text} is never used"))
            .with_help(format!("remove it, or name it `_{text}` if that is meant")),
        Binder::Def => DiagnosticKind::UnusedLocal.at(span, format!("local function {text} is never used")),
    }
}
