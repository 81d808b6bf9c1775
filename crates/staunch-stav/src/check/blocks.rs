//! Checks blocks. The type of the field decides which of four things a block means:
//!
//! - `probe http { … }` chooses a variant of a sum type, and sets its payload;
//! - `host web { … }` sets one entry of a map that has a `block` clause;
//! - `tls { … }` sets the fields of a struct;
//! - `env { … }` sets the entries of any other map.

use staunch_core::Span;

use super::{Checker, Subject};
use crate::code::Code;
use crate::program::{Label, Statement};
use crate::syntax::tree::{self, Key, Name};
use crate::types::{BROKEN, Shape, Ty, Type};

impl<'a> Checker<'a> {
    /// Compiles a block inside a body of type `outer`. Returns None after reporting an error.
    pub(super) fn block(
        &mut self,
        kind: Name,
        label: Option<&Key>,
        body: &tree::Body,
        span: Span,
        outer: Ty,
    ) -> Option<Statement> {
        let (field, ty, has_clause) = self.block_field(kind, outer)?;
        let name = self.text(kind);
        self.note_use(kind, |checker| {
            let Type::Struct(shape) = checker.types[outer] else { return None };
            let span = checker.types.shapes[shape].fields[field as usize].span;
            Some(if has_clause { Subject::Block(span) } else { Subject::Field(span) })
        });
        let (label, inner) = match (self.types[self.types.content(ty)], label) {
            (Type::Sum(sum), Some(label)) => {
                let text = self.constant_label(label)?;
                let variant = self.variant(sum, text, label.span, Code::LabelNotVariant)?;
                (Label::Variant(variant), self.types.shapes[variant].ty)
            }
            (Type::Map(keys, value), Some(label)) if has_clause => {
                if matches!(self.types[keys], Type::Sum(_)) {
                    self.constant_label(label)?;
                }
                self.note_key(label, keys, value, true);
                let key = self.banning(Some("a label"), |checker| checker.key(label, keys, Code::LabelNotVariant));
                (Label::Key(key.into()), value)
            }
            (Type::Map(..) | Type::Struct(_), None) if !has_clause => (Label::None, self.types.content(ty)),
            (Type::Sum(_) | Type::Map(..), None) => {
                self.report(Code::LabelMissing, kind, format!("the block `{name}` needs a label"));
                return None;
            }
            (Type::Map(..) | Type::Struct(_), Some(label)) if !has_clause => {
                self.report(Code::LabelNotAllowed, label.span, format!("the block `{name}` takes no label"));
                return None;
            }
            _ if ty == BROKEN || has_clause => return None,
            _ => {
                let error =
                    Code::UnknownBlock.at(kind, format!("`{name}` is {}, which has no block", self.types.name(ty)));
                self.diagnostics.push(error.with_help(format!("write `{name} = …`")));
                return None;
            }
        };
        let levels = if matches!(label, Label::None) { 1 } else { 2 };
        self.context.depth += levels;
        let body = self.body(&body.kind, inner);
        self.context.depth -= levels;
        Some(Statement::Block { field, label, span, body })
    }

    /// The field that a kind of block sets, its type, and whether a `block` clause names it.
    fn block_field(&mut self, kind: Name, outer: Ty) -> Option<(u32, Ty, bool)> {
        let name = self.text(kind);
        let message = |checker: &Self| format!("{} has no block `{}`", checker.types.name(outer), checker.text(kind));
        let Type::Struct(shape) = self.types[outer] else {
            self.report(Code::UnknownBlock, kind, message(self));
            return None;
        };
        let Shape { blocks, fields, .. } = &self.types.shapes[shape];
        let Some(field) = blocks.get(name).copied().or(fields.find(name)) else {
            let candidates = blocks.keys().map(|kind| &**kind).chain(fields.names());
            self.diagnostics.push(self.unknown(
                Code::UnknownBlock,
                name,
                kind,
                message(self),
                fields.len(),
                candidates,
            ));
            return None;
        };
        Some((field, fields[field as usize].ty, blocks.contains_key(name)))
    }

    fn constant_label<'k>(&mut self, label: &'k Key) -> Option<&'k str>
    where
        'a: 'k,
    {
        let text = self.key_text(label);
        if text.is_none() {
            self.report(Code::LabelNotVariant, label.span, "this label names a variant, so it cannot interpolate");
        }
        text
    }
}
