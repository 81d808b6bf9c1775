//! The top level: imports and declarations.

use staunch_core::parsing::{Descent, Parse};

use super::statements::constant_text;
use super::{Parser, already_reported};
use crate::code::Code;
use crate::syntax::TokenKind;
use crate::syntax::tree::{Alias, Field, Function, Import, Item, Lambda, Name, Struct, Sum, Type, Variant};

impl Parser<'_> {
    /// The next item of the top level that can be parsed. Errors on the way are reported.
    pub fn next_item(&mut self) -> Option<Item> {
        while !self.at(TokenKind::End) {
            if self.is_past_imports && self.at(TokenKind::Import) {
                self.report(Code::LateImport.at(self.span(), "imports must come before all other items"));
            }
            self.is_past_imports |= !self.at(TokenKind::Import);
            let start = self.position;
            let (item, failure) = match self.nested(Self::item) {
                Ok(item) if self.separator() || self.at(TokenKind::End) => return Some(item),
                Ok(item) => (Some(item), self.expected("a line break")),
                Err(failure) => (None, failure),
            };
            self.recover(*failure, start);
            self.separator();
            if item.is_some() {
                return item;
            }
        }
        None
    }

    pub(super) fn item(&mut self) -> Parse<Item> {
        Ok(match self.peek() {
            TokenKind::Import => Item::Import(self.import()?.into()),
            TokenKind::Struct => Item::Struct(self.structure()?.into()),
            TokenKind::Type => Item::Sum(self.sum()?.into()),
            TokenKind::Fn => Item::Function(self.function()?.into()),
            _ if self.at_untagged_type() => Item::Sum(self.sum()?.into()),
            _ if self.at_alias() => Item::Alias(self.alias()?.into()),
            _ => Item::Statement(self.statement()?),
        })
    }

    /// Whether an import or a declaration starts here.
    pub(super) fn at_declaration(&self) -> bool {
        use TokenKind::{Fn, Import, Struct, Type};
        matches!(self.peek(), Import | Struct | Type | Fn) || self.at_untagged_type() || self.at_alias()
    }

    fn at_untagged_type(&self) -> bool {
        self.peek_ahead(1) == TokenKind::Type && self.at_word("untagged")
    }

    fn at_alias(&self) -> bool {
        self.peek_ahead(1) == TokenKind::Name && self.peek_ahead(2) == TokenKind::Assign && self.at_word("alias")
    }

    fn alias(&mut self) -> Parse<Alias> {
        let first = self.advance();
        let name = self.type_name()?;
        self.expect(TokenKind::Assign)?;
        let ty = self.ty()?;
        Ok(Alias { span: self.since(first), name, ty })
    }

    fn import(&mut self) -> Parse<Import> {
        let first = self.advance();
        if !matches!(self.peek(), TokenKind::Str | TokenKind::StrHead) {
            return Err(self.expected("a path in quotes"));
        }
        let literal = self.constant_key("the path of an import")?;
        self.expect(TokenKind::As)?;
        let alias = self.declared_name("an alias")?;
        let path = constant_text(&literal).ok_or_else(already_reported)?;
        Ok(Import { span: self.since(first), path, alias })
    }

    fn structure(&mut self) -> Parse<Struct> {
        let first = self.advance();
        let name = self.type_name()?;
        let fields = self.list(TokenKind::OpenBrace, Self::field)?;
        Ok(Struct { span: self.since(first), name, fields })
    }

    /// `name: type listed by key = default block kind`
    fn field(&mut self) -> Parse<Field> {
        let name = if self.at(TokenKind::Symbol) { self.declared_name("a field's name")? } else { self.field_name()? };
        let is_left_out_if_none = self.eat(TokenKind::OptionalColon);
        let ty = if is_left_out_if_none { self.ty()? } else { self.annotation(name)? };
        let listed_by = self.at_word("listed").then(|| self.listed_by()).transpose()?;
        let default = self.after(TokenKind::Assign, Self::expression)?;
        let block = self.after(TokenKind::Block, |parser| parser.name("the kind of the block"))?;
        Ok(Field { span: self.since(name), name, is_left_out_if_none, ty, listed_by, default, block })
    }

    fn listed_by(&mut self) -> Parse<Name> {
        self.advance();
        if !self.at_word("by") {
            return Err(self.expected("`by`"));
        }
        self.advance();
        self.field_name()
    }

    /// A name, a keyword, or a string that does not interpolate.
    pub(super) fn field_name(&mut self) -> Parse<Name> {
        match self.peek() {
            TokenKind::Name | TokenKind::KeywordName | TokenKind::Str => Ok(self.advance()),
            _ => self.constant_key("a field's name").and_then(|_| Err(already_reported())),
        }
    }

    fn sum(&mut self) -> Parse<Sum> {
        let first = self.span();
        let is_untagged = self.eat(TokenKind::Name);
        self.advance();
        let name = self.type_name()?;
        self.expect(TokenKind::Assign)?;
        self.eat(TokenKind::Bar);
        let mut variants = vec![self.variant()?];
        while self.eat(TokenKind::Bar) {
            variants.push(self.variant()?);
        }
        Ok(Sum { span: self.since(first), name, is_untagged, variants })
    }

    fn variant(&mut self) -> Parse<Variant> {
        let name = self.name("a variant's name")?;
        let payload = self.at(TokenKind::OpenParenthesis).then(|| self.parameters()).transpose()?;
        Ok(Variant { span: self.since(name), name, payload })
    }

    fn function(&mut self) -> Parse<Function> {
        let first = self.advance();
        let name = self.name("a function's name")?;
        let parameters = self.parameters()?;
        self.expect(TokenKind::Arrow)?;
        let result = Some(self.ty()?);
        self.expect(TokenKind::Assign)?;
        let body = self.expression()?;
        Ok(Function { span: self.since(first), name, lambda: Lambda { parameters, result, body } })
    }

    pub(super) fn parameters(&mut self) -> Parse<Vec<Field>> {
        self.list(TokenKind::OpenParenthesis, Self::parameter)
    }

    fn parameter(&mut self) -> Parse<Field> {
        let name = self.declared_name("a parameter's name")?;
        let ty = self.annotation(name)?;
        let default = self.after(TokenKind::Assign, Self::expression)?;
        Ok(Field {
            span: self.since(name),
            name,
            is_left_out_if_none: false,
            ty,
            listed_by: None,
            default,
            block: None,
        })
    }

    /// A name that a type may follow. With no blank after the colon, the two may have been read as a symbol word.
    pub(super) fn declared_name(&mut self, role: &str) -> Parse<Name> {
        if self.at(TokenKind::Symbol) {
            return Err(self.unexpected(Code::GluedColon, role).with_help("write `name: Type`, with a space").into());
        }
        self.name(role)
    }

    /// The `: Type` after `name`.
    pub(super) fn annotation(&mut self, name: Name) -> Parse<Type> {
        let colon = self.expect(TokenKind::Colon)?;
        if name.end == colon.start && colon.end == self.span().start && self.at(TokenKind::Name) {
            let help = format!("write `{}: {}`", self.source(name), self.source(self.span()));
            self.report(Code::GluedColon.at(name.to(self.span()), "the colon needs a space after it").with_help(help));
        }
        self.ty()
    }

    fn type_name(&mut self) -> Parse<Name> {
        let name = self.name("a type's name")?;
        if !self.is_capitalised(name) {
            self.report(Code::LowerCaseType.at(name, "the name of a type must start with a capital letter"));
        }
        Ok(name)
    }
}
