//! The grammar of function bodies, and of the commands of controllers and the environment.

use staunch_core::parsing::{Descent, Parse};

use super::ast::{Assignment, Body, BodyId, Command, CommandId, ExprId};
use super::lexer::Kind;
use super::parser::Parser;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Controller,
    Environment,
}

impl Parser<'_> {
    pub fn body(&mut self) -> Parse<BodyId> {
        self.nested(|parser| {
            let start = parser.token().span;
            let body = if parser.eat(Kind::Return) {
                let value = parser.expr()?;
                parser.expect(Kind::Semicolon)?;
                Body::Return(value)
            } else if parser.eat(Kind::If) {
                let condition = parser.condition()?;
                let then = parser.body()?;
                parser.expect(Kind::Else).map_err(|error| error.with_note("a function returns on every path"))?;
                Body::If { condition, then, otherwise: parser.body()? }
            } else if parser.eat(Kind::Let) {
                let binding = parser.binding()?;
                parser.expect(Kind::In)?;
                Body::Let(binding, parser.body()?)
            } else if parser.peek() == Kind::OpenBrace {
                Body::Block(parser.enclosed(Kind::OpenBrace, Kind::CloseBrace, Self::body)?)
            } else {
                return Err(parser.unexpected("`return`, `if` or `let`"));
            };
            Ok(parser.tree.bodies.push(parser.node(start, body)))
        })
    }

    fn condition(&mut self) -> Parse<ExprId> {
        self.parenthesised(Self::expr)
    }

    pub fn block(&mut self, context: Context) -> Parse<CommandId> {
        let start = self.token().span;
        let commands = self.braced(|parser| parser.command(context))?;
        Ok(self.tree.commands.push(self.node(start, Command::Block(commands))))
    }

    /// What follows `in`, `else` or a condition. Only the environment may leave out the braces.
    fn branch(&mut self, context: Context) -> Parse<CommandId> {
        match context {
            Context::Controller => self.block(context),
            Context::Environment => self.command(context),
        }
    }

    fn command(&mut self, context: Context) -> Parse<CommandId> {
        self.nested(|parser| {
            let start = parser.token().span;
            let command = match (parser.look_ahead(), context) {
                ([Kind::OpenBrace, _], _) => return parser.block(context),
                ([Kind::If, _], _) => parser.if_command(context)?,
                ([Kind::Let, _], _) => parser.let_command(context)?,
                ([Kind::When, _] | [_, Kind::Prime] | [Kind::Name, Kind::Equals], _)
                | ([Kind::Name, _], Context::Environment) => parser.assignment()?,
                (_, Context::Controller) => parser.transition()?,
                (_, Context::Environment) => return Err(parser.unexpected("an assignment, `if`, `let` or `}`")),
            };
            Ok(parser.tree.commands.push(parser.node(start, command)))
        })
    }

    fn if_command(&mut self, context: Context) -> Parse<Command> {
        self.take();
        let condition = self.condition()?;
        let then = self.branch(context)?;
        let otherwise = match self.eat(Kind::Else) {
            false => None,
            true if self.peek() == Kind::If => Some(self.command(context)?),
            true => Some(self.branch(context)?),
        };
        Ok(Command::If { condition, then, otherwise })
    }

    fn let_command(&mut self, context: Context) -> Parse<Command> {
        self.take();
        let bindings = match context {
            Context::Controller => vec![self.binding()?],
            Context::Environment => self.separated(Kind::And, Self::binding)?,
        };
        self.expect(Kind::In)?;
        Ok(Command::Let(bindings, self.branch(context)?))
    }

    fn assignment(&mut self) -> Parse<Command> {
        let guard = self.eat(Kind::When).then(|| self.expr()).transpose()?;
        let target = self.name()?;
        self.expect(Kind::Prime).map_err(|error| {
            error.with_help(format!("an assignment gives the next value: `{}' = …;`", self.tree.names[target].text))
        })?;
        self.expect(Kind::Equals)?;
        let value = self.expr()?;
        self.expect(Kind::Semicolon)?;
        Ok(Command::Assign(Assignment { guard, target, value }))
    }

    fn transition(&mut self) -> Parse<Command> {
        let command = if self.eat(Kind::Exec) {
            Command::Exec(self.name()?)
        } else if self.eat(Kind::Step) {
            Command::Step { delay: None, target: self.name()? }
        } else if self.peek().is_reserved_word() && !matches!(self.peek(), Kind::True | Kind::False) {
            return Err(self.unexpected("a command or `}`"));
        } else {
            let delay = Some(self.expr()?);
            self.expect(Kind::Hash).map_err(|error| {
                error.with_note("a command is `x' = …;`, `step S;`, `k # step S;`, `exec S;`, `if` or `let`")
            })?;
            self.expect(Kind::Step)?;
            Command::Step { delay, target: self.name()? }
        };
        self.expect(Kind::Semicolon)?;
        Ok(command)
    }
}
