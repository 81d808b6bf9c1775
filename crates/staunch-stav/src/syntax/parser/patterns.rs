//! The patterns of a `match`.

use staunch_core::parsing::{Descent, Parse};

use super::Parser;
use crate::code::Code;
use crate::syntax::TokenKind;
use crate::syntax::tree::{ExprKind, Pattern, PatternKind, Payload};

impl Parser<'_> {
    pub(super) fn pattern(&mut self) -> Parse<Pattern> {
        self.nested(|parser| {
            let first = parser.alternative()?;
            if !parser.at(TokenKind::Bar) {
                return Ok(first);
            }
            let mut alternatives = vec![first];
            while parser.eat(TokenKind::Bar) {
                alternatives.push(parser.alternative()?);
            }
            Ok(parser.node(alternatives[0].span, PatternKind::Alternatives(alternatives)))
        })
    }

    fn alternative(&mut self) -> Parse<Pattern> {
        let first = self.span();
        let kind = match self.peek() {
            TokenKind::Name if self.source(first) == "_" => self.single_token(PatternKind::Wildcard),
            TokenKind::Name => self.named_pattern()?,
            TokenKind::None => self.single_token(PatternKind::None),
            TokenKind::True => self.single_token(PatternKind::Bool(true)),
            TokenKind::False => self.single_token(PatternKind::Bool(false)),
            TokenKind::Int => PatternKind::Int(self.integer()),
            TokenKind::Minus => {
                self.advance();
                if !self.at(TokenKind::Int) {
                    return Err(self.expected("an integer"));
                }
                PatternKind::Int(-self.integer())
            }
            TokenKind::Str | TokenKind::StrHead => match self.string()?.kind {
                ExprKind::Str(text) => PatternKind::Str(text.as_str().into()),
                _ => return Err(Code::Mismatch.at(self.since(first), "a pattern cannot interpolate").into()),
            },
            _ => return Err(self.expected("a pattern")),
        };
        Ok(self.node(first, kind))
    }

    fn named_pattern(&mut self) -> Parse<PatternKind> {
        let mut names = vec![self.advance()];
        while self.peek_ahead(1) == TokenKind::Name && self.eat(TokenKind::Dot) {
            names.push(self.advance());
        }
        let payload = self.at(TokenKind::OpenParenthesis).then(|| self.payload()).transpose()?;
        Ok(PatternKind::Named(names, payload))
    }

    fn payload(&mut self) -> Parse<Payload> {
        let mut payload = Payload { fields: Vec::new(), has_rest: false };
        self.list(TokenKind::OpenParenthesis, |parser| {
            if payload.has_rest {
                parser.report(Code::Syntax.at(parser.span(), "nothing may follow `..` in a pattern"));
            }
            if parser.eat(TokenKind::Range) {
                payload.has_rest = true;
            } else {
                let name = parser.name("a field's name or `..`")?;
                payload.fields.push((name, parser.after(TokenKind::Assign, Self::pattern)?));
            }
            Ok(())
        })?;
        Ok(payload)
    }
}
