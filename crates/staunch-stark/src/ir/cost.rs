//! How much work a call stands for. No function is recursive, but a short program can still make 2^60 calls.

use staunch_core::limits::deeper;

use super::{Arenas, ExprNode, ExprRef, FunctionIr, StmtNode, StmtRef};
use crate::arena::IdVec;

/// Counts of nodes, with each call replaced by the body of its function. They saturate.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    /// In all branches: the size of the code if it were inlined.
    pub size: u64,
    /// On the longest path: the most that one sample can evaluate.
    pub path: u64,
}

impl Cost {
    const NODE: Self = Self { size: 1, path: 1 };

    fn then(self, next: Self) -> Self {
        Self { size: self.size.saturating_add(next.size), path: self.path.saturating_add(next.path) }
    }

    fn or(self, other: Self) -> Self {
        Self { size: self.size.saturating_add(other.size), path: self.path.max(other.path) }
    }
}

/// The cost of one call of each function.
pub(crate) fn of_functions(arenas: &Arenas) -> IdVec<FunctionIr, Cost> {
    let mut meter = Meter { arenas, functions: IdVec::default() };
    for function in arenas.functions.values() {
        meter.functions.push(meter.stmt(function.body));
    }
    meter.functions
}

struct Meter<'a> {
    arenas: &'a Arenas,
    functions: IdVec<FunctionIr, Cost>,
}

impl Meter<'_> {
    fn stmt(&self, stmt: StmtRef) -> Cost {
        deeper(|| match self.arenas.stmts[stmt] {
            StmtNode::Return(value) => self.expr(value),
            StmtNode::If { condition, then, otherwise } => {
                self.expr(condition).then(self.stmt(then).or(self.stmt(otherwise)))
            }
            StmtNode::Let { value, body, .. } => self.expr(value).then(self.stmt(body)),
        })
    }

    fn expr(&self, expr: ExprRef) -> Cost {
        let operands = self.arenas.operands(expr).map(|operand| self.expr(operand));
        deeper(|| match self.arenas.exprs[expr] {
            ExprNode::If { condition, then, otherwise } => {
                self.expr(condition).then(self.expr(then).or(self.expr(otherwise)))
            }
            ExprNode::Choice { .. } => operands.fold(Cost::NODE, Cost::or).then(Cost::NODE),
            ExprNode::Call { function, .. } => operands.fold(self.functions[function], Cost::then).then(Cost::NODE),
            _ => operands.fold(Cost::NODE, Cost::then),
        })
    }
}
