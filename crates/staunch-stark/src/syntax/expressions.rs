//! The grammar of expressions, by precedence climbing.

use staunch_core::parsing::{Descent, Parse};

use super::ast::{BinaryOperator, Expr, ExprId, NameId, Relation, UnaryOperator};
use super::lexer::Kind;
use super::parser::Parser;
use crate::DiagnosticKind;

/// From loosest to tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Conditional,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Sign,
}

pub(super) fn relation(kind: Kind) -> Option<Relation> {
    Some(match kind {
        Kind::Less => Relation::Less,
        Kind::LessEqual => Relation::LessOrEqual,
        Kind::EqualEqual => Relation::Equal,
        Kind::BangEqual => Relation::NotEqual,
        Kind::GreaterEqual => Relation::GreaterOrEqual,
        Kind::Greater => Relation::Greater,
        _ => return None,
    })
}

/// An operator, its level, and the level of its right operand.
fn binary_operator(kind: Kind) -> Option<(BinaryOperator, Level, Level)> {
    Some(match kind {
        Kind::BarBar | Kind::Bar => (BinaryOperator::Or, Level::Or, Level::And),
        Kind::AmpAmp | Kind::Amp => (BinaryOperator::And, Level::And, Level::Comparison),
        Kind::Plus => (BinaryOperator::Add, Level::Sum, Level::Product),
        Kind::Minus => (BinaryOperator::Subtract, Level::Sum, Level::Product),
        Kind::Star => (BinaryOperator::Multiply, Level::Product, Level::Sign),
        Kind::Slash => (BinaryOperator::Divide, Level::Product, Level::Sign),
        Kind::SlashSlash => (BinaryOperator::FloorDivide, Level::Product, Level::Sign),
        Kind::Percent => (BinaryOperator::Remainder, Level::Product, Level::Sign),
        Kind::Caret => (BinaryOperator::Power, Level::Sign, Level::Sign),
        _ => (BinaryOperator::Compare(relation(kind)?), Level::Comparison, Level::Sum),
    })
}

impl Parser<'_> {
    pub fn expr(&mut self) -> Parse<ExprId> {
        self.expr_from(Level::Conditional)
    }

    /// An expression from `+` and `-` down.
    pub fn sum(&mut self) -> Parse<ExprId> {
        self.expr_from(Level::Sum)
    }

    fn expr_from(&mut self, loosest: Level) -> Parse<ExprId> {
        self.nested(|parser| {
            let start = parser.token().span;
            let mut left = parser.prefixed()?;
            loop {
                let expr = match binary_operator(parser.peek_operator()) {
                    Some((BinaryOperator::Power, ..)) if parser.forbids_power => return Err(parser.ambiguous_power()),
                    Some((operator, level, right)) if level >= loosest => {
                        parser.deepen()?;
                        parser.take_operator();
                        Expr::Binary(operator, left, parser.expr_from(right)?)
                    }
                    None if loosest == Level::Conditional && parser.eat(Kind::Question) => {
                        parser.deepen()?;
                        let then = parser.expr()?;
                        parser.expect(Kind::Colon)?;
                        Expr::Conditional { condition: left, then, otherwise: parser.expr()? }
                    }
                    _ => return Ok(left),
                };
                left = parser.tree.exprs.push(parser.node(start, expr));
            }
        })
    }

    fn ambiguous_power(&mut self) -> Box<staunch_core::Diagnostic> {
        let error = DiagnosticKind::Syntax.at(self.token().span, "this `^` could be a power or a repetition");
        error.with_help("add parentheses: `([…]@2)^3` repeats, and `[…]@(2^3)` is a power").into()
    }

    fn prefixed(&mut self) -> Parse<ExprId> {
        let (operator, level) = match self.peek() {
            Kind::Bang => (UnaryOperator::Not, Level::Comparison),
            Kind::Minus => (UnaryOperator::Minus, Level::Sign),
            Kind::Plus => (UnaryOperator::Plus, Level::Sign),
            _ => return self.operand(),
        };
        let start = self.take().span;
        let operand = self.expr_from(level)?;
        Ok(self.tree.exprs.push(self.node(start, Expr::Unary(operator, operand))))
    }

    pub fn operand(&mut self) -> Parse<ExprId> {
        let start = self.token().span;
        let expr = match self.peek() {
            Kind::OpenParen => self.parenthesised(Self::expr).map(Expr::Parenthesised),
            Kind::Name => self.named_operand(self.text(start)),
            _ => self.literal(),
        };
        let has_brackets = self.cursor.previous.span != start;
        if expr.is_err() || has_brackets && self.peek_operator() != Kind::Star {
            self.not_weights.insert(start.start);
        }
        Ok(self.tree.exprs.push(self.node(start, expr?)))
    }

    fn literal(&mut self) -> Parse<Expr> {
        let token = self.token();
        let text = self.text(token.span);
        let literal = match (token.kind, text.parse()) {
            (Kind::IntLiteral, _) => Expr::Int(text.parse().ok()),
            (Kind::RealLiteral, Ok(real)) => Expr::Real(real),
            (Kind::True | Kind::False, _) => Expr::Bool(token.kind == Kind::True),
            (Kind::OpenBracket, _) => {
                let error = self.unexpected("an expression");
                return Err(error.with_note("a table is the whole value of a `const`: `const T = [1, 2];`").into());
            }
            _ => return Err(self.unexpected_name("an expression")),
        };
        self.take();
        Ok(literal)
    }

    fn named_operand(&mut self, text: &str) -> Parse<Expr> {
        let name = self.name()?;
        match self.peek_operator() {
            Kind::OpenParen => Ok(Expr::Call(name, self.argument_list(Self::expr)?)),
            Kind::OpenBracket => self.bracketed(|parser| parser.draw_or_index(name, text)),
            _ => Ok(Expr::Name(name)),
        }
    }

    /// What is in the brackets after `name`.
    fn draw_or_index(&mut self, name: NameId, text: &str) -> Parse<Expr> {
        let first = self.expr()?;
        let second = |parser: &mut Self| parser.expect(Kind::Comma).and_then(|()| parser.expr());
        Ok(match text {
            _ if self.peek() != Kind::Comma && self.tables.contains(text) => Expr::Index(name, first),
            "R" => Expr::Uniform(first, second(self)?),
            "N" => Expr::Gaussian(first, second(self)?),
            "U" => {
                let mut options = vec![first];
                while self.peek() == Kind::Comma {
                    options.push(second(self)?);
                }
                Expr::Choice(options)
            }
            _ => Expr::Index(name, first),
        })
    }

    /// Any number of `item`s in parentheses, with commas between them.
    pub fn argument_list<T>(&mut self, item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        self.parenthesised(|parser| match parser.peek() {
            Kind::CloseParen => Ok(Vec::new()),
            _ => parser.separated(Kind::Comma, item),
        })
    }
}
