//! Statements and bodies.

use staunch_core::layout::Place;

use super::Printer;
use super::lists::{Cell, Style};
use crate::syntax::tree::{Binding, Body, Expr, Key, Loop, Statement, StatementKind};

impl Printer<'_> {
    pub(super) fn body(&mut self, body: &Body) {
        let has_comment = self.comments.first().is_some_and(|comment| comment.start < body.span.end);
        if body.kind.is_empty() && !has_comment {
            self.word();
            self.token();
        } else {
            self.list(Style::AsWritten, &body.kind, Self::statement);
        }
    }

    /// Gives the key of an attribute, which alone is aligned.
    pub(super) fn statement(&mut self, statement: &Statement) -> Option<Cell> {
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
                    printer.binding(binding);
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
    pub(super) fn attribute(&mut self, keys: &[Key], value: &Expr) -> Option<Cell> {
        let start = self.document.place();
        for (index, key) in keys.iter().enumerate() {
            if index > 0 {
                self.token();
            }
            self.expression(key);
        }
        self.assigned(start, value)
    }

    pub(super) fn binding(&mut self, binding: &Binding) -> Option<Cell> {
        self.node(|printer| {
            let start = printer.document.place();
            printer.token();
            if let Some(ty) = &binding.ty {
                printer.word();
                printer.ty(ty);
            }
            printer.assigned(start, &binding.value)
        })
    }

    /// The `= value` or `=> value` after a key that starts at `start`.
    pub(super) fn assigned(&mut self, start: Place, value: &Expr) -> Option<Cell> {
        self.continue_after_comments();
        let cell = self.cell(start);
        self.infix();
        self.expression(value);
        cell
    }

    fn conditional_statement(&mut self, branches: &[(Expr, Body)], otherwise: Option<&Body>) {
        for (index, (condition, body)) in branches.iter().enumerate() {
            if index > 0 {
                self.infix();
            }
            self.word();
            self.expression(condition);
            self.space();
            self.body(body);
        }
        if let Some(body) = otherwise {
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
