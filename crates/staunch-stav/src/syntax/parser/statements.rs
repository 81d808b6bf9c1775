//! Statements and bodies.

use staunch_core::parsing::{Descent, Parse};
use staunch_core::{Node, Span};

use super::{Parser, already_reported};
use crate::code::Code;
use crate::syntax::TokenKind;
use crate::syntax::tree::{Binding, Body, Expr, ExprKind, Key, Loop, Statement, StatementKind};

/// The value and the span of a string with no interpolation.
pub(super) fn constant_text(expression: &Expr) -> Option<Node<Box<str>>> {
    let ExprKind::Str(text) = &expression.kind else { return None };
    Some(Node { kind: text.as_str().into(), span: expression.span })
}

impl Parser<'_> {
    pub(super) fn body(&mut self) -> Parse<Body> {
        let first = self.span();
        let statements = self.list(TokenKind::OpenBrace, |parser| parser.nested(Self::statement))?;
        Ok(self.node(first, statements))
    }

    pub(super) fn statement(&mut self) -> Parse<Statement> {
        let first = self.span();
        let kind = match self.peek() {
            _ if self.at_declaration() => {
                let message = format!("`{}` is allowed only at the top level of a file", self.source(first));
                self.report(Code::DeclarationInBody.at(first, message));
                return self.item().and_then(|_| Err(already_reported()));
            }
            TokenKind::Name | TokenKind::Str | TokenKind::StrHead => self.attribute_or_block()?,
            TokenKind::KeywordName if self.source(first) != "self" => self.attribute_or_block()?,
            TokenKind::Let => {
                self.advance();
                StatementKind::Let(self.binding()?.into())
            }
            TokenKind::Include => self.include()?,
            TokenKind::If => self.conditional_statement()?,
            TokenKind::For => StatementKind::For(self.with_head(true, Self::loop_head)?.into(), self.body()?),
            _ => return Err(self.expected("a statement")),
        };
        Ok(self.node(first, kind))
    }

    #[inline(always)]
    fn attribute_or_block(&mut self) -> Parse<StatementKind> {
        const ROLE: &str = "the key of an attribute";
        let first = self.constant_key(ROLE)?;
        let is_name = matches!(first.kind, ExprKind::Name);
        match self.peek() {
            TokenKind::Assign | TokenKind::Dot => {
                let mut keys = vec![first];
                while self.eat(TokenKind::Dot) {
                    keys.push(self.constant_key(ROLE)?);
                }
                self.expect(TokenKind::Assign)?;
                Ok(StatementKind::Attribute(keys, self.expression()?))
            }
            TokenKind::OpenBrace if is_name => Ok(StatementKind::Block(first.span, None, self.body()?)),
            TokenKind::Name | TokenKind::Str | TokenKind::StrHead if is_name => {
                let label = self.key("a label")?;
                if !self.at(TokenKind::OpenBrace) {
                    return Err(self.unexpected(Code::BadStatement, "`{` after the label of a block"));
                }
                Ok(StatementKind::Block(first.span, Some(label.into()), self.body()?))
            }
            _ => Err(self.unexpected(Code::BadStatement, if is_name { "`=` or `{`" } else { "`=`" })),
        }
    }

    /// A name or a string.
    #[inline(always)]
    pub(super) fn key(&mut self, role: &str) -> Parse<Key> {
        match self.peek() {
            TokenKind::Name | TokenKind::KeywordName => Ok(Node { kind: ExprKind::Name, span: self.advance() }),
            TokenKind::Str | TokenKind::StrHead => self.string(),
            _ => Err(self.expected(role)),
        }
    }

    /// A name, or a string that does not interpolate.
    #[inline(always)]
    pub(super) fn constant_key(&mut self, role: &str) -> Parse<Key> {
        if self.at(TokenKind::StrHead) {
            self.refuse_interpolation(self.span(), role);
        }
        self.key(role)
    }

    /// Reports the `#{` that ends `head`.
    fn refuse_interpolation(&mut self, head: Span, role: &str) {
        self.report(Code::Interpolated.at(Span { start: head.end - 2, ..head }, format!("{role} cannot interpolate")));
    }

    fn include(&mut self) -> Parse<StatementKind> {
        let first = self.advance();
        let head = self.span();
        let included = self.expression()?;
        if matches!(included.kind, ExprKind::Template(_)) {
            self.refuse_interpolation(head, "the path of a part file");
        }
        self.tree.part_files.extend(constant_text(&included).map(|path| (first.to(path.span), path)));
        Ok(StatementKind::Include(included))
    }

    fn conditional_statement(&mut self) -> Parse<StatementKind> {
        let mut branches = Vec::new();
        while self.eat(TokenKind::If) {
            branches.push((self.with_head(true, Self::expression)?, self.body()?));
            if !self.eat(TokenKind::Else) {
                return Ok(StatementKind::If(branches, None));
            }
        }
        Ok(StatementKind::If(branches, Some(self.body()?)))
    }

    /// `for first, second in source`
    pub(super) fn loop_head(&mut self) -> Parse<Loop> {
        self.advance();
        let first = self.name("a name")?;
        let second = self.after(TokenKind::Comma, |parser| parser.name("a name"))?;
        self.expect(TokenKind::In)?;
        Ok(Loop { first, second, source: self.expression()?, filter: None })
    }

    pub(super) fn binding(&mut self) -> Parse<Binding> {
        let name = self.declared_name("a name")?;
        let ty = self.at(TokenKind::Colon).then(|| self.annotation(name)).transpose()?;
        self.expect(TokenKind::Assign)?;
        Ok(Binding { name, ty, value: self.with_head(false, Self::expression)? })
    }
}
