//! The grammar of declarations, and recovery from an error in one.

use staunch_core::parsing::{Depth, Parse};
use staunch_core::{Diagnostic, Reports};

use super::ast::{Binding, Component, Declaration, Interval, NameId, State, Tree, TypeName, Variable};
use super::commands::Context;
use super::lexer::{Kind, is_in_name};
use super::parser::Parser;

/// The words that start a declaration.
const DECLARATIONS: [Kind; 12] = {
    use Kind::*;
    [Const, Param, Type, Global, Variables, Function, Component, Environment, Penalty, Perturbation, Distance, Formula]
};

impl Parser<'_> {
    pub fn specification(mut self) -> (Tree, Reports) {
        let mut errors = Reports::default();
        while self.peek() != Kind::End {
            let first = self.token();
            self.cursor.open_braces = 0;
            self.depth = Depth::default();
            match self.declaration() {
                Ok(declaration) => self.tree.declarations.push(self.node(first.span, declaration)),
                Err(error) => {
                    errors.push(*error);
                    // The offending token is the first, or is already reported: either way, move.
                    if self.token().span == first.span || self.peek() == Kind::UnclosedComment {
                        self.take();
                    }
                    errors.extend(self.skip_to_declaration(first.kind == Kind::Component));
                    let skipped = self.text(first.span.to(self.cursor.previous.span));
                    self.tree.unparsed_words.extend(skipped.split(|next| !is_in_name(next)).map(Box::from));
                }
            }
        }
        (self.tree, errors)
    }

    /// Skips the rest of a broken declaration. An unclosed comment hides all that follows, so it is still reported.
    fn skip_to_declaration(&mut self, in_component: bool) -> Option<Diagnostic> {
        while !self.at_declaration(in_component) {
            if self.peek() == Kind::UnclosedComment {
                let error = self.unexpected("a declaration");
                self.take();
                return Some(*error);
            }
            self.take();
        }
        None
    }

    /// A reserved word alone does not tell: the mistake is often that it was used as a name.
    fn at_declaration(&mut self, in_component: bool) -> bool {
        use Kind::*;
        let outside = self.cursor.open_braces == 0;
        let after_declaration = outside && matches!(self.cursor.previous.kind, Semicolon | CloseBrace);
        match self.look_ahead::<3>() {
            [End, ..] => true,
            [Variables, ..] if in_component && !after_declaration => false,
            [Const | Param | Type | Penalty | Perturbation | Distance | Formula, name, next] => {
                after_declaration || (name, next) == (Name, Equals)
            }
            [Function | Component, name, next] => {
                after_declaration || name == Name && matches!(next, OpenParen | OpenBrace)
            }
            [Variables | Environment | Global, next, _] => after_declaration || matches!(next, OpenBrace | Variables),
            _ => false,
        }
    }

    fn declaration(&mut self) -> Parse<Declaration> {
        let first = self.token();
        let rest: fn(&mut Self) -> Parse<Declaration> = match first.kind {
            Kind::Const if self.look_ahead::<4>()[3] == Kind::OpenBracket => Self::table,
            Kind::Const => {
                |parser| parser.definition(Self::expr, |name, value| Declaration::Const(Binding { name, value }))
            }
            Kind::Param => {
                |parser| parser.definition(Self::expr, |name, value| Declaration::Param(Binding { name, value }))
            }
            Kind::Type => |parser| {
                let values = |parser: &mut Self| parser.separated(Kind::Bar, Self::name);
                parser.definition(values, |name, values| Declaration::Type { name, values })
            },
            Kind::Global => |parser| {
                parser.expect(Kind::Variables)?;
                Ok(Declaration::Variables { global: true, variables: parser.braced(Self::variable)? })
            },
            Kind::Variables => {
                |parser| Ok(Declaration::Variables { global: false, variables: parser.braced(Self::variable)? })
            }
            Kind::Function => Self::function,
            Kind::Component => Self::component,
            Kind::Environment => |parser| {
                let keyword = parser.cursor.previous.span;
                Ok(Declaration::Environment { keyword, body: parser.block(Context::Environment)? })
            },
            Kind::Penalty => |parser| {
                let binding = parser.binding()?;
                // Whatever else follows shows that the expression did not end where its author meant it to.
                if !parser.eat(Kind::Semicolon) && !DECLARATIONS.contains(&parser.peek()) && parser.peek() != Kind::End
                {
                    return Err(parser.unexpected("`;` or a declaration"));
                }
                Ok(Declaration::Penalty(binding))
            },
            Kind::Perturbation => {
                |parser| parser.definition(Self::perturbation, |name, value| Declaration::Perturbation { name, value })
            }
            Kind::Distance => {
                |parser| parser.definition(Self::distance, |name, value| Declaration::Distance { name, value })
            }
            Kind::Formula => {
                |parser| parser.definition(Self::formula, |name, value| Declaration::Formula { name, value })
            }
            _ => return Err(self.not_a_declaration()),
        };
        self.take();
        rest(self)
    }

    fn not_a_declaration(&mut self) -> Box<Diagnostic> {
        use Kind::*;
        let error = self.unexpected("a declaration");
        let first = self.token();
        let help = match (first.kind, self.text(first.span)) {
            (Name, "load") => Some("this looks like a script, not a model; run it with `staunch shell`".into()),
            (Int | Real | Bool | Boolean, _) => Some("a variable is declared inside `variables { … }`".into()),
            (Name, name) => staunch_core::suggest::did_you_mean(name, DECLARATIONS.into_iter().filter_map(Kind::text)),
            _ => None,
        };
        Diagnostic { help: help.or(error.help), ..*error }.into()
    }

    /// `name = value ;`
    fn definition<T>(
        &mut self,
        value: impl FnOnce(&mut Self) -> Parse<T>,
        declaration: impl FnOnce(NameId, T) -> Declaration,
    ) -> Parse<Declaration> {
        let name = self.name()?;
        self.expect(Kind::Equals)?;
        let value = value(self)?;
        self.expect(Kind::Semicolon)?;
        Ok(declaration(name, value))
    }

    fn table(&mut self) -> Parse<Declaration> {
        let name = self.token().span;
        self.tables.insert(self.text(name));
        let values = |parser: &mut Self| parser.bracketed(|parser| parser.separated(Kind::Comma, Self::expr));
        self.definition(values, |name, values| Declaration::Table { name, values })
    }

    pub fn binding(&mut self) -> Parse<Binding> {
        let name = self.name()?;
        self.expect(Kind::Equals)?;
        Ok(Binding { name, value: self.expr()? })
    }

    pub fn interval(&mut self) -> Parse<Interval> {
        let start = self.token().span;
        let (from, to) = self.bracketed(|parser| parser.pair(Self::expr))?;
        Ok(Interval { from, to, span: start.to(self.cursor.previous.span) })
    }

    fn type_name(&mut self) -> Parse<TypeName> {
        let ty = match self.peek() {
            Kind::Int => TypeName::Int,
            Kind::Real => TypeName::Real,
            Kind::Bool | Kind::Boolean => TypeName::Bool,
            Kind::Name => return Ok(TypeName::Named(self.name()?)),
            _ => return Err(self.unexpected("a type")),
        };
        self.take();
        Ok(ty)
    }

    fn variable(&mut self) -> Parse<Variable> {
        let ty = self.type_name()?;
        let has_no_name = self.peek() == Kind::Equals;
        let name = self.name().map_err(|error| match has_no_name {
            true => error.with_help("a variable has a type and a name, as in `real x = 0;`").into(),
            false => error,
        })?;
        let range = self.eat(Kind::Range).then(|| self.interval()).transpose()?;
        self.expect(Kind::Equals)?;
        let initial = self.expr()?;
        self.expect(Kind::Semicolon)?;
        Ok(Variable { ty, name, range, initial })
    }

    fn function(&mut self) -> Parse<Declaration> {
        let name = self.name()?;
        let parameters = self.argument_list(|parser| Ok((parser.type_name()?, parser.name()?)))?;
        let body = self.enclosed(Kind::OpenBrace, Kind::CloseBrace, Self::body)?;
        Ok(Declaration::Function { name, parameters, body })
    }

    fn component(&mut self) -> Parse<Declaration> {
        let name = self.name()?;
        self.enclosed(Kind::OpenBrace, Kind::CloseBrace, |parser| {
            parser.expect(Kind::Variables)?;
            let variables = parser.braced(Self::variable)?;
            parser.expect(Kind::Controller)?;
            let states = parser.braced(Self::state)?;
            parser.expect(Kind::Init)?;
            let threads = parser.separated(Kind::BarBar, Self::name)?;
            Ok(Declaration::Component(Component { name, variables, states, threads }))
        })
    }

    fn state(&mut self) -> Parse<State> {
        if !self.eat(Kind::AiState) {
            self.expect(Kind::State)?;
        }
        Ok(State { name: self.name()?, body: self.block(Context::Controller)? })
    }
}
