//! The lines that a file will have, before any is broken: one for each simple statement and each head of a block.

use staunch_core::limits::deeper;
use staunch_core::parsing::Parse;

use crate::DiagnosticKind;
use crate::ast::{Body, Expr, ExprId, Stmt, StmtId, Tree};
use crate::limits::MAX_FORMATTED_NESTING;

#[derive(Clone, Copy)]
pub(super) struct Line {
    /// How many blocks it is in.
    pub depth: usize,
    pub kind: LineKind,
}

#[derive(Clone, Copy)]
pub(super) enum LineKind {
    /// A statement, up to its first block.
    Statement(StmtId),
    Elif(ExprId),
    Else,
}

pub(super) fn lines(tree: &Tree) -> Parse<Vec<Line>> {
    let mut outline = Outline { tree, lines: Vec::with_capacity(tree.stmts.len()) };
    outline.suite(&tree.statements, 0)?;
    Ok(outline.lines)
}

struct Outline<'a> {
    tree: &'a Tree,
    lines: Vec<Line>,
}

impl Outline<'_> {
    fn suite(&mut self, statements: &[StmtId], depth: usize) -> Parse<()> {
        deeper(|| statements.iter().try_for_each(|&statement| self.statement(statement, depth)))
    }

    fn statement(&mut self, statement: StmtId, depth: usize) -> Parse<()> {
        let tree = self.tree;
        // The layout stops indenting at some depth, which would change what the program means.
        if depth > MAX_FORMATTED_NESTING {
            let message = format!("blocks that are nested more than {MAX_FORMATTED_NESTING} deep cannot be formatted");
            return Err(DiagnosticKind::SourceLimit.at(tree.stmts[statement].span, message).into());
        }
        self.lines.push(Line { depth, kind: LineKind::Statement(statement) });
        let body = match &tree.stmts[statement].kind {
            Stmt::Def(_, function) if let Body::Def(body) = &tree.functions[*function].body => body,
            Stmt::For { body, .. } | Stmt::While(_, body) => body,
            Stmt::If(branches, otherwise) => {
                for (index, (condition, body)) in branches.iter().enumerate() {
                    if index > 0 {
                        self.lines.push(Line { depth, kind: LineKind::Elif(*condition) });
                    }
                    self.suite(body, depth + 1)?;
                }
                let Some(body) = otherwise else { return Ok(()) };
                self.lines.push(Line { depth, kind: LineKind::Else });
                body
            }
            _ => match tree.catch_block(statement).map(|block| &tree.exprs[block].kind) {
                Some(Expr::CatchBlock { body, .. }) => body,
                _ => return Ok(()),
            },
        };
        self.suite(body, depth + 1)
    }
}
