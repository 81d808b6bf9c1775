//! Types and their refinements.

use staunch_core::Node;
use staunch_core::parsing::{Descent, Parse};

use super::Parser;
use crate::code::Code;
use crate::syntax::TokenKind;
use crate::syntax::tree::{Bound, Name, Predicate, Qualified, Type, TypeKind};

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Parse<Type> {
        self.nested(|parser| {
            let first = parser.span();
            let kind = parser.unrefined_type()?;
            let mut predicates = Vec::new();
            let mut introducer = TokenKind::Where;
            while parser.eat(introducer) {
                predicates.push(parser.predicate()?);
                introducer = TokenKind::And;
            }
            Ok(Type { span: parser.since(first), kind, predicates })
        })
    }

    pub(super) fn is_capitalised(&self, name: Name) -> bool {
        self.text.as_bytes()[name.start as usize].is_ascii_uppercase()
    }

    #[inline(always)]
    fn unrefined_type(&mut self) -> Parse<TypeKind> {
        let first = self.name("a type")?;
        if self.source(first) == "Fn" && self.at(TokenKind::OpenParenthesis) {
            let parameters = self.list(TokenKind::OpenParenthesis, Self::ty)?;
            self.expect(TokenKind::Arrow)?;
            return Ok(TypeKind::Function(parameters, self.ty()?.into()));
        }
        let name = if self.is_capitalised(first) {
            Qualified { module: None, name: first }
        } else {
            self.qualified(first, "a type")?
        };
        if !self.is_capitalised(name.name) {
            let message = format!("expected a type, found `{}`", self.source(name.name));
            self.report(Code::Syntax.at(name.name, message).with_help("the name of a type starts with a capital"));
        }
        Ok(TypeKind::Named(name, self.after(TokenKind::Less, Self::type_arguments)?.unwrap_or_default()))
    }

    /// `first`, or `first.name`.
    fn qualified(&mut self, first: Name, role: &str) -> Parse<Qualified> {
        let member = self.after(TokenKind::Dot, |parser| parser.name(role))?;
        Ok(Qualified { module: member.map(|_| first), name: member.unwrap_or(first) })
    }

    fn type_arguments(&mut self) -> Parse<Vec<Type>> {
        let mut arguments = Vec::with_capacity(2);
        arguments.push(self.ty()?);
        loop {
            self.join_line_before(TokenKind::Comma);
            self.join_line_before(TokenKind::Greater);
            let has_comma = self.eat(TokenKind::Comma);
            if self.eat(TokenKind::Greater) {
                return Ok(arguments);
            }
            if !has_comma {
                return Err(self.expected("`,` or `>`"));
            }
            arguments.push(self.ty()?);
        }
    }

    fn predicate(&mut self) -> Parse<Node<Predicate>> {
        let first = self.span();
        if self.eat(TokenKind::Name) {
            let name = self.qualified(first, "a function's name")?;
            let has_arguments = self.at(TokenKind::OpenParenthesis);
            let arguments =
                has_arguments.then(|| self.list(TokenKind::OpenParenthesis, Self::expression)).transpose()?;
            return Ok(self.node(first, Predicate::Call(name, arguments)));
        }
        let low = self.bound()?;
        let inclusive = self.eat(TokenKind::InclusiveRange);
        if !inclusive && !self.eat(TokenKind::Range) {
            return Err(self.expected(if low.is_some() { "`..` or `..=`" } else { "a range or a function's name" }));
        }
        let high = self.bound()?;
        Ok(self.node(first, Predicate::Range { low, high, inclusive }))
    }

    fn bound(&mut self) -> Parse<Option<Node<Bound>>> {
        let first = self.span();
        let is_negative = self.eat(TokenKind::Minus);
        let bound = match self.peek() {
            TokenKind::Int => Bound::Int(if is_negative { -self.integer() } else { self.integer() }),
            TokenKind::Float => Bound::Float(if is_negative { -self.float() } else { self.float() }),
            _ if is_negative => return Err(self.expected("a number")),
            _ => return Ok(None),
        };
        Ok(Some(self.node(first, bound)))
    }
}
