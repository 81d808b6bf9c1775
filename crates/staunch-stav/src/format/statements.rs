//! Statements and bodies.

use staunch_core::printing::{AlignmentCell, Print};

use super::Printer;
use super::lists::Style;
use crate::syntax::tree::{Binding, Body, Expr, Key, Loop, Statement, StatementKind};

impl Printer<'_> {
    pub(super) fn body(&mut self, body: &Body) {
        if body.kind.is_empty() && !self.has_comment_before(body.span.end) {
            self.word();
            self.token();
        } else {
            self.list(Style::AsWritten, &body.kind, Self::statement);
        }
    }

    /// Gives the key of an attribute, which alone is aligned.
    pub(super) fn statement(&mut self, statement: &Statement) -> Option<AlignmentCell> {
        self.node(|printer| {
            match &statement.kind {
                StatementKind::Attribute(keys, value) => return printer.attribute(keys, value),
                StatementKind::Block(_, label, body) => {
                    printer.word();
                    if let Some(label) = label {
                        printer.expression(label);
                        printer.space();
                    }
                    printer.body(body);
                }
                StatementKind::Let(binding) => {
                    printer.word();
                    printer.bound_name(binding);
                    printer.infix();
                    printer.expression(&binding.value);
                }
                StatementKind::Include(included) => {
                    printer.word();
                    printer.expression(included);
                }
                StatementKind::If(branches, otherwise) => printer.conditional_statement(branches, otherwise.as_ref()),
                StatementKind::For(head, body) => {
                    printer.loop_head(head);
                    printer.space();
                    printer.body(body);
                }
            }
            None
        })
    }

    /// `a.b = value`, which may also be the entry of a literal.
    pub(super) fn attribute(&mut self, keys: &[Key], value: &Expr) -> Option<AlignmentCell> {
        self.assignment(value, |printer| {
            for (index, key) in keys.iter().enumerate() {
                if index > 0 {
                    printer.token();
                }
                printer.expression(key);
            }
        })
    }

    /// `name` or `name: Type`
    pub(super) fn bound_name(&mut self, binding: &Binding) {
        self.token();
        if let Some(ty) = &binding.ty {
            self.word();
            self.ty(ty);
        }
    }

    /// `key = value` or `key => value`, whose key may be aligned.
    pub(super) fn assignment(&mut self, value: &Expr, key: impl FnOnce(&mut Self)) -> Option<AlignmentCell> {
        let start = self.document.place();
        self.node(|printer| {
            key(printer);
            printer.continue_after_comments();
        });
        let cell = self.cell(start);
        self.node(|printer| {
            printer.infix();
            printer.expression(value);
        });
        cell
    }

    fn conditional_statement(&mut self, branches: &[(Expr, Body)], otherwise: Option<&Body>) {
        let Some(((condition, body), later)) = branches.split_first() else { return };
        self.word();
        self.expression(condition);
        self.space();
        self.body(body);
        if !later.is_empty() {
            self.infix();
            self.node(|printer| printer.conditional_statement(later, otherwise));
        } else if let Some(body) = otherwise {
            self.infix();
            self.body(body);
        }
    }

    /// `for first, second in source if filter`
    pub(super) fn loop_head(&mut self, head: &Loop) {
        self.word();
        self.token();
        if head.second.is_some() {
            self.word();
            self.token();
        }
        self.infix();
        self.expression(&head.source);
        if let Some(filter) = &head.filter {
            self.infix();
            self.expression(filter);
        }
    }
}
