//! Literals, comprehensions, and the members, indices and calls that follow them.

use ecow::EcoString;
use staunch_core::parsing::{Descent, Parse};
use staunch_core::{Node, Span};

use super::Parser;
use crate::code::Code;
use crate::syntax::TokenKind;
use crate::syntax::literal::{self, Decoder};
use crate::syntax::tree::{Braces, Call, Expr, ExprKind, Key, Loop, Name, Piece, Qualified};

impl Parser<'_> {
    #[inline(always)]
    pub(super) fn postfixed(&mut self) -> Parse<Expr> {
        use TokenKind::{Dot, OpenBracket, OpenParenthesis, OptionalDot};
        let primary = self.primary();
        match primary {
            Ok(operand) if matches!(self.peek(), Dot | OptionalDot | OpenBracket | OpenParenthesis) => {
                self.postfixes(operand)
            }
            _ => primary,
        }
    }

    #[inline(never)]
    fn postfixes(&mut self, mut operand: Expr) -> Parse<Expr> {
        use TokenKind::{CloseBracket, Dot, OpenBracket, OpenParenthesis, OptionalDot};
        while let link @ (Dot | OptionalDot | OpenBracket | OpenParenthesis) = self.peek() {
            self.deepen()?;
            let first = operand.span;
            let kind = if link == OpenParenthesis {
                ExprKind::Call(Call { callee: operand, arguments: self.arguments()? }.into())
            } else {
                let opening = self.advance();
                match link {
                    Dot => ExprKind::Member(operand.into(), self.field_name()?),
                    OptionalDot => ExprKind::OptionalMember(operand.into(), self.field_name()?),
                    _ => ExprKind::Index((operand, self.enclosed(opening, CloseBracket)?).into()),
                }
            };
            operand = self.node(first, kind);
        }
        Ok(operand)
    }

    /// An expression, and the bracket that matches the one at `opening`.
    pub(super) fn enclosed(&mut self, opening: Span, closer: TokenKind) -> Parse<Expr> {
        self.inside(closer, |parser| {
            let inner = parser.expression()?;
            parser.close(opening, closer)?;
            Ok(inner)
        })
    }

    fn arguments(&mut self) -> Parse<Vec<(Option<Name>, Expr)>> {
        let mut has_named = false;
        let mut is_reported = false;
        self.list(TokenKind::OpenParenthesis, |parser| {
            let is_named = parser.at(TokenKind::Name) && parser.peek_ahead(1) == TokenKind::Assign;
            let name = is_named.then(|| parser.advance());
            if is_named {
                parser.advance();
            }
            let value = parser.expression()?;
            if has_named && !is_named && !is_reported {
                parser.report(
                    Code::PositionalAfterNamed.at(value.span, "positional arguments must come before named ones"),
                );
                is_reported = true;
            }
            has_named |= is_named;
            Ok((name, value))
        })
    }

    /// Takes the next token if it can be a whole expression.
    #[inline(always)]
    pub(super) fn atom(&mut self) -> Option<Expr> {
        let span = self.span();
        let kind = match self.peek() {
            TokenKind::Name => ExprKind::Name,
            TokenKind::Int => ExprKind::Int(literal::integer(self.source(span)).unwrap_or_default()),
            TokenKind::Float => ExprKind::Float(literal::float(self.source(span)).unwrap_or_default()),
            TokenKind::Str => ExprKind::Str(EcoString::from(&*Decoder::whole(self.source(span)))),
            TokenKind::True => ExprKind::Bool(true),
            TokenKind::False => ExprKind::Bool(false),
            TokenKind::None => ExprKind::None,
            TokenKind::SelfValue => ExprKind::SelfValue,
            TokenKind::Symbol => ExprKind::Symbol,
            TokenKind::Path => {
                self.tree.paths.push(span);
                ExprKind::Path
            }
            _ => return None,
        };
        self.position += 1;
        Some(Node { kind, span })
    }

    #[inline(always)]
    fn primary(&mut self) -> Parse<Expr> {
        let first = self.span();
        let kind = match self.peek() {
            TokenKind::Name if let Some(ty) = self.struct_name() => self.braces(Some(ty))?,
            TokenKind::StrHead => return self.string(),
            TokenKind::OpenParenthesis => {
                self.advance();
                ExprKind::Parenthesised(self.enclosed(first, TokenKind::CloseParenthesis)?.into())
            }
            TokenKind::OpenBracket if self.peek_ahead(1) == TokenKind::For => {
                self.inside(TokenKind::CloseBracket, Self::comprehension)?
            }
            TokenKind::OpenBrace if self.peek_ahead(1) == TokenKind::For => {
                self.inside(TokenKind::CloseBrace, Self::comprehension)?
            }
            TokenKind::OpenBracket => ExprKind::List(self.list(TokenKind::OpenBracket, Self::expression)?.into()),
            TokenKind::OpenBrace => self.braces(None)?,
            TokenKind::If | TokenKind::Match | TokenKind::Let | TokenKind::Fn | TokenKind::Part => {
                let message = format!("an operand cannot start with `{}`", self.source(first));
                return Err(Code::Syntax.at(first, message).with_help("put it in parentheses").into());
            }
            _ => return self.atom().ok_or_else(|| self.expected("an expression")),
        };
        Ok(self.node(first, kind))
    }

    /// Takes the token that stands for `meaning`.
    pub(super) fn single_token<T>(&mut self, meaning: T) -> T {
        self.advance();
        meaning
    }

    pub(super) fn integer(&mut self) -> i64 {
        let span = self.advance();
        literal::integer(self.source(span)).unwrap_or_default()
    }

    pub(super) fn float(&mut self) -> f64 {
        let span = self.advance();
        literal::float(self.source(span)).unwrap_or_default()
    }

    /// Takes `Name` or `module.Name` if it starts a struct literal.
    fn struct_name(&mut self) -> Option<Qualified> {
        let is_qualified = self.peek_ahead(1) == TokenKind::Dot && self.peek_ahead(2) == TokenKind::Name;
        let length = if is_qualified { 3 } else { 1 };
        if self.peek_ahead(length) != TokenKind::OpenBrace || self.is_in_head {
            return None;
        }
        let name = self.lexemes[self.position + length - 1].span(self.file);
        let ty = Qualified { module: is_qualified.then(|| self.span()), name };
        if !self.is_capitalised(name) {
            return None;
        }
        self.position += length;
        Some(ty)
    }

    fn braces(&mut self, ty: Option<Qualified>) -> Parse<ExprKind> {
        let entries = self.list(TokenKind::OpenBrace, |parser| {
            let is_labelled = matches!(parser.peek_ahead(1), TokenKind::Name | TokenKind::Str);
            if parser.at(TokenKind::Name) && parser.peek_ahead(1 + usize::from(is_labelled)) == TokenKind::OpenBrace {
                let block = Code::BlockInLiteral.at(parser.span(), "a literal holds entries, not blocks");
                return Err(block.with_help("write `key = { … }`").into());
            }
            parser.entry()
        })?;
        Ok(ExprKind::Braces(Braces { ty, entries }.into()))
    }

    #[inline(always)]
    fn entry(&mut self) -> Parse<(Key, Expr)> {
        let key = self.key("a key")?;
        self.expect(TokenKind::Assign)?;
        Ok((key, self.expression()?))
    }

    fn comprehension(&mut self) -> Parse<ExprKind> {
        let is_list = self.at(TokenKind::OpenBracket);
        let opening = self.advance();
        let head = self.loop_head()?;
        self.join_line_before(TokenKind::If);
        let clause = Box::new(Loop { filter: self.after(TokenKind::If, Self::expression)?, ..head });
        self.join_line_before(TokenKind::Arrow);
        self.expect(TokenKind::Arrow)?;
        if is_list {
            return Ok(ExprKind::ListOf(clause, self.enclosed(opening, TokenKind::CloseBracket)?.into()));
        }
        let entry = self.entry()?;
        self.close(opening, TokenKind::CloseBrace)?;
        Ok(ExprKind::MapOf(clause, entry.into()))
    }

    pub(super) fn string(&mut self) -> Parse<Expr> {
        let first = self.span();
        if let Some(plain) = self.atom() {
            return Ok(plain);
        }
        self.advance();
        let values = self.with_head(false, Self::interpolations).inspect_err(|_| self.skip_rest_of_string())?;
        let span = self.since(first);
        let decoder = Decoder::new(self.source(span));
        let text = |token: Span| {
            let text = decoder.piece(self.source(token), token == first, token.end == span.end);
            (!text.is_empty()).then(|| Piece::Text(EcoString::from(&*text)))
        };
        let mut pieces = Vec::with_capacity(2 * values.len() + 1);
        pieces.extend(text(first));
        for (value, after) in values {
            pieces.push(Piece::Value(value));
            pieces.extend(text(after));
        }
        Ok(Node { kind: ExprKind::Template(pieces.into()), span })
    }

    /// Each interpolated value of a string, with the token that follows it.
    fn interpolations(&mut self) -> Parse<Vec<(Expr, Span)>> {
        let mut values = Vec::new();
        loop {
            let value = self.expression()?;
            let is_last = self.at(TokenKind::StrTail);
            if !is_last && !self.at(TokenKind::StrMiddle) {
                return Err(self.expected("`}`"));
            }
            values.push((value, self.advance()));
            if is_last {
                return Ok(values);
            }
        }
    }
}
