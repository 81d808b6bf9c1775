//! Brackets, the lists in them, and recovery from errors.

use staunch_core::parsing::Parse;
use staunch_core::{Diagnostic, Span};

use super::{Parser, already_reported, quoted};
use crate::code::Code;
use crate::syntax::TokenKind;

impl Parser<'_> {
    /// Parses items between brackets or braces, separated by commas or line breaks.
    pub(super) fn list<T>(&mut self, opener: TokenKind, item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let opening = self.expect(opener)?;
        let closer = match opener {
            TokenKind::OpenBrace => TokenKind::CloseBrace,
            TokenKind::OpenBracket => TokenKind::CloseBracket,
            _ => TokenKind::CloseParenthesis,
        };
        self.inside(closer, |parser| parser.list_items(opening, closer, item))
    }

    /// Parses what follows an opening bracket, up to and with `closer`.
    pub(super) fn inside<T>(&mut self, closer: TokenKind, content: impl FnOnce(&mut Self) -> T) -> T {
        self.closers.push(closer);
        let parsed = self.with_head(false, content);
        self.closers.pop();
        parsed
    }

    fn list_items<T>(
        &mut self,
        opening: Span,
        closer: TokenKind,
        mut item: impl FnMut(&mut Self) -> Parse<T>,
    ) -> Parse<Vec<T>> {
        let mut items = Vec::new();
        let mut has_failed = false;
        while !self.eat(closer) {
            if self.is_at_ending() {
                return self.give_up(items, self.unclosed(opening));
            }
            let start = self.position;
            let failure = match item(self) {
                Ok(parsed) => {
                    items.push(parsed);
                    if self.separator() || self.is_at_ending() {
                        continue;
                    }
                    if closer == TokenKind::CloseParenthesis {
                        return Err(self.abandon_parentheses());
                    }
                    self.expected(&format!("a line break, `,` or {}", quoted(closer)))
                }
                Err(failure) => failure,
            };
            has_failed = true;
            self.recover(*failure, start);
            if !self.separator() && !self.at(closer) {
                return self.give_up(items, already_reported());
            }
        }
        let items = fitted(items);
        if has_failed { self.give_up(items, already_reported()) } else { Ok(items) }
    }

    #[cold]
    fn give_up<T>(&self, items: Vec<T>, failure: Box<Diagnostic>) -> Parse<Vec<T>> {
        if self.is_salvaging { Ok(items) } else { Err(failure) }
    }

    /// Takes line breaks with at most one comma among them, and says whether there was either.
    pub(super) fn separator(&mut self) -> bool {
        self.eat(TokenKind::LineBreak) | self.eat(TokenKind::Comma)
    }

    /// Takes the bracket that matches the one at `opening`.
    pub(super) fn close(&mut self, opening: Span, closer: TokenKind) -> Parse<Span> {
        self.join_line_before(closer);
        if !self.at(closer) && self.is_at_ending() { Err(self.unclosed(opening)) } else { self.expect(closer) }
    }

    /// Whether the next token closes an enclosing bracket or interpolation, or ends the file.
    fn is_at_ending(&self) -> bool {
        match self.peek() {
            TokenKind::End | TokenKind::StrMiddle | TokenKind::StrTail => true,
            kind => kind.closes() && self.closers.iter().rev().any(|&closer| closer == kind),
        }
    }

    #[cold]
    fn unclosed(&self, opening: Span) -> Box<Diagnostic> {
        Code::Syntax.at(opening, format!("this `{}` is not closed", self.source(opening))).into()
    }

    /// With a comma missing, the rest of the parentheses cannot be told apart, so all of it is skipped.
    #[cold]
    fn abandon_parentheses(&mut self) -> Box<Diagnostic> {
        let failure = self.expected("`,` or `)`");
        self.skip_item();
        while self.eat(TokenKind::Comma) {
            self.skip_item();
        }
        self.eat(TokenKind::CloseParenthesis);
        failure
    }

    /// Reports the failure of the item whose first token was at `start`, and skips the rest of it.
    #[cold]
    pub(super) fn recover(&mut self, failure: Diagnostic, start: usize) {
        self.report(failure);
        if self.position == start && !self.at(TokenKind::StrHead) {
            self.advance();
        }
        self.skip_item();
    }

    /// Skips to the next separator or to the end of the list, over any brackets that open on the way.
    fn skip_item(&mut self) {
        let mut open = 0usize;
        loop {
            let kind = self.peek();
            match kind {
                TokenKind::End | TokenKind::StrMiddle | TokenKind::StrTail => return,
                TokenKind::LineBreak | TokenKind::Comma if open == 0 => return,
                TokenKind::StrHead => {
                    self.advance();
                    self.skip_rest_of_string();
                    continue;
                }
                _ if open == 0 && self.is_at_ending() => return,
                _ if kind.opens() => open += 1,
                _ if kind.closes() => open = open.saturating_sub(1),
                _ => {}
            }
            self.advance();
        }
    }

    /// Skips past the end of the string whose interpolation this is.
    pub(super) fn skip_rest_of_string(&mut self) {
        let mut open = 1usize;
        while open > 0 && !self.at(TokenKind::End) {
            open += usize::from(self.at(TokenKind::StrHead));
            open -= usize::from(self.at(TokenKind::StrTail));
            self.advance();
        }
    }
}

/// Copies `items` to a vector with no spare capacity. `shrink_to_fit` is not enough, since an allocator may keep a
/// block of up to twice the size.
fn fitted<T>(mut items: Vec<T>) -> Vec<T> {
    if items.len() == items.capacity() {
        return items;
    }
    let mut fitted = Vec::with_capacity(items.len());
    fitted.append(&mut items);
    fitted
}
