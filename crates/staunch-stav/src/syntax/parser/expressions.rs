//! The expressions that start with a keyword, and operators.

use staunch_core::Node;
use staunch_core::parsing::{Descent, Parse};

use super::{MAX_DEPTH, Parser};
use crate::code::Code;
use crate::syntax::TokenKind;
use crate::syntax::tree::{Arm, Binary, Expr, ExprKind, If, Lambda, Let, Match, Operator};

/// How tightly an operator holds its operands, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Coalesce,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
}

impl Precedence {
    /// The loosest operator that the right operand of this one may hold. Only `??` groups to the right.
    fn of_right_operand(self) -> Self {
        match self {
            Self::Coalesce => Self::Coalesce,
            Self::Or => Self::And,
            Self::And => Self::Comparison,
            Self::Comparison => Self::Sum,
            Self::Sum => Self::Product,
            Self::Product | Self::Prefix => Self::Prefix,
        }
    }
}

fn binary_operator(kind: TokenKind) -> Option<(Operator, Precedence)> {
    Some(match kind {
        TokenKind::Coalesce => (Operator::Coalesce, Precedence::Coalesce),
        TokenKind::Or => (Operator::Or, Precedence::Or),
        TokenKind::And => (Operator::And, Precedence::And),
        TokenKind::Equal => (Operator::Equal, Precedence::Comparison),
        TokenKind::NotEqual => (Operator::NotEqual, Precedence::Comparison),
        TokenKind::Less => (Operator::Less, Precedence::Comparison),
        TokenKind::LessOrEqual => (Operator::LessOrEqual, Precedence::Comparison),
        TokenKind::Greater => (Operator::Greater, Precedence::Comparison),
        TokenKind::GreaterOrEqual => (Operator::GreaterOrEqual, Precedence::Comparison),
        TokenKind::Plus => (Operator::Add, Precedence::Sum),
        TokenKind::Minus => (Operator::Subtract, Precedence::Sum),
        TokenKind::Concatenate => (Operator::Concatenate, Precedence::Sum),
        TokenKind::Star => (Operator::Multiply, Precedence::Product),
        TokenKind::Slash => (Operator::Divide, Precedence::Product),
        TokenKind::Percent => (Operator::Remainder, Precedence::Product),
        _ => return None,
    })
}

impl Parser<'_> {
    /// Most expressions are one token, which needs no descent through the levels of precedence.
    #[inline(always)]
    pub(super) fn expression(&mut self) -> Parse<Expr> {
        if self.peek_ahead(1).ends_expression()
            && self.depth.nesting() < MAX_DEPTH
            && let Some(atom) = self.atom()
        {
            self.depth.count_leaf();
            return Ok(atom);
        }
        self.any_expression()
    }

    fn any_expression(&mut self) -> Parse<Expr> {
        self.nested(|parser| {
            let first = parser.span();
            let rest = match parser.peek() {
                TokenKind::If => Self::conditional,
                TokenKind::Match => Self::matching,
                TokenKind::Let => Self::bindings,
                TokenKind::Fn => Self::lambda,
                TokenKind::Part => Self::part,
                _ => return parser.operators(Precedence::Coalesce),
            };
            parser.advance();
            let kind = rest(parser)?;
            Ok(parser.node(first, kind))
        })
    }

    fn conditional(&mut self) -> Parse<ExprKind> {
        let mut branches = Vec::new();
        loop {
            branches.push((self.with_head(true, Self::expression)?, self.branch()?));
            self.expect(TokenKind::Else)?;
            if !self.eat(TokenKind::If) {
                return Ok(ExprKind::If(If { branches, otherwise: self.branch()? }.into()));
            }
        }
    }

    fn branch(&mut self) -> Parse<Expr> {
        let opening = self.expect(TokenKind::OpenBrace)?;
        self.enclosed(opening, TokenKind::CloseBrace)
    }

    fn matching(&mut self) -> Parse<ExprKind> {
        let subject = self.with_head(true, Self::expression)?;
        let arms = self.list(TokenKind::OpenBrace, |parser| {
            let pattern = parser.pattern()?;
            let guard = parser.after(TokenKind::If, Self::expression)?;
            parser.expect(TokenKind::FatArrow)?;
            Ok(Arm { pattern, guard, value: parser.expression()? })
        })?;
        Ok(ExprKind::Match(Match { subject, arms }.into()))
    }

    fn bindings(&mut self) -> Parse<ExprKind> {
        let mut bindings = vec![self.binding()?];
        while self.eat(TokenKind::Comma) {
            bindings.push(self.binding()?);
        }
        self.join_line_before(TokenKind::In);
        self.expect(TokenKind::In)?;
        Ok(ExprKind::Let(Let { bindings, body: self.expression()? }.into()))
    }

    fn lambda(&mut self) -> Parse<ExprKind> {
        let parameters = self.parameters()?;
        let result = self.after(TokenKind::Arrow, Self::ty)?;
        self.expect(TokenKind::Assign)?;
        Ok(ExprKind::Lambda(Lambda { parameters, result, body: self.expression()? }.into()))
    }

    fn part(&mut self) -> Parse<ExprKind> {
        Ok(ExprKind::Part(self.body()?.into()))
    }

    /// Operands joined by operators that are at least as tight as `loosest`.
    #[inline(always)]
    fn operators(&mut self, loosest: Precedence) -> Parse<Expr> {
        let first = self.prefixed();
        match first {
            Ok(left) if binary_operator(self.peek()).is_some() => self.operators_after(left, loosest),
            _ => first,
        }
    }

    #[inline(never)]
    fn operators_after(&mut self, mut left: Expr, loosest: Precedence) -> Parse<Expr> {
        let mut is_comparison = false;
        while let Some((kind, precedence)) = binary_operator(self.peek()).filter(|found| found.1 >= loosest) {
            if is_comparison && precedence == Precedence::Comparison {
                let chained = Code::ChainedComparison.at(self.span(), "comparisons do not chain");
                self.report(chained.with_help("join them with `&&`, or put one in parentheses"));
            }
            is_comparison = precedence == Precedence::Comparison;
            self.deepen()?;
            let operator = Node { kind, span: self.span() };
            let right = self.nested(|parser| {
                parser.advance();
                parser.operators(precedence.of_right_operand())
            })?;
            left = self.node(left.span, ExprKind::Binary(Binary { left, operator, right }.into()));
        }
        Ok(left)
    }

    #[inline(always)]
    fn prefixed(&mut self) -> Parse<Expr> {
        match self.peek() {
            TokenKind::Not => self.prefix_operation(ExprKind::Not),
            TokenKind::Minus => self.prefix_operation(ExprKind::Negate),
            _ => self.postfixed(),
        }
    }

    fn prefix_operation(&mut self, operation: fn(Box<Expr>) -> ExprKind) -> Parse<Expr> {
        self.nested(|parser| {
            let first = parser.advance();
            let operand = parser.prefixed()?;
            Ok(parser.node(first, operation(operand.into())))
        })
    }
}
