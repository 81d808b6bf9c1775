//! Type checking, and the rules on where a variable may be read and a number drawn.
//!
//! An expression that is wrong has no type, and nor has any that holds it, so one mistake gives one error.

use staunch_core::Reports;
use staunch_core::limits::deeper;

use super::whole::Wholeness;
use super::{DefId, DefKind, Definition, Symbol, SymbolTable};
use crate::arena::IdVec;
use crate::ir::EnumInfo;
use crate::syntax::ast::{
    Assignment, BinaryOperator, Binding, Body, BodyId, Command, CommandId, Declaration, DistanceExpression, Expr,
    ExprId, Interval, NameId, Node, PerturbationExpression, Relation, RobtlFormula, Tree, TypeName, UnaryOperator,
    Variable,
};
use crate::{DiagnosticKind, Type};

/// The result of type checking.
#[derive(Clone, Debug)]
pub struct TypeTable {
    exprs: IdVec<Node<Expr>, Option<Type>>,
    definitions: IdVec<Definition, Option<Type>>,
    wholeness: Wholeness,
}

impl TypeTable {
    /// The type of an expression, before any conversion that its place asks for.
    pub fn of_expr(&self, expr: ExprId) -> Option<Type> {
        self.exprs[expr]
    }

    /// The type of a value, of the values of a table, or of what a function returns. Other definitions have none.
    pub fn of_definition(&self, definition: DefId) -> Option<Type> {
        self.definitions[definition]
    }

    /// Whether an expression is an int, or a real that cannot have a fraction.
    pub(crate) fn is_whole(&self, expr: ExprId) -> bool {
        self.wholeness.is_whole(expr)
    }

    /// Whether storing `expr` in something of type `target` may cut a fraction off.
    pub(crate) fn truncates(&self, expr: ExprId, target: Type) -> bool {
        target == Type::Int && self.exprs[expr] == Some(Type::Real) && !self.is_whole(expr)
    }
}

pub(super) fn typecheck(tree: &Tree, symbols: &SymbolTable, diagnostics: &mut Reports) -> TypeTable {
    let mut checker = Checker {
        tree,
        symbols,
        diagnostics,
        table: TypeTable {
            exprs: tree.exprs.parallel(None),
            definitions: symbols.definitions.parallel(None),
            wholeness: Wholeness::new(tree, symbols),
        },
        signatures: symbols.definitions.parallel(Signature::default()),
        type_names: IdVec::default(),
        context: Context::Step,
        effects: Effects::default(),
    };
    for variable in tree.variables() {
        checker.declare(variable.name, checker.named_type(variable.ty));
    }
    for declaration in &tree.declarations {
        if let Declaration::Type { name, .. } = declaration.kind {
            checker.type_names.push(&tree.names[name].text);
        }
    }
    tree.declarations.iter().for_each(|declaration| checker.declaration(&declaration.kind));
    checker.temporal_nodes();
    log::debug!("typed {} expressions", checker.table.exprs.values().flatten().count());
    checker.table
}

#[derive(Clone, Copy, Default)]
struct Effects {
    /// How it depends on the state, as a message puts it.
    reads: Option<&'static str>,
    draws: bool,
}

impl Effects {
    fn reading(how: &'static str) -> Self {
        Self { reads: Some(how), draws: false }
    }
}

#[derive(Clone, Default)]
struct Signature {
    parameters: Vec<Option<Type>>,
    effects: Effects,
}

#[derive(Clone, Copy)]
enum Context {
    /// Holds what to call the place, such as "a range".
    Constant(&'static str),
    Initial,
    Penalty,
    Step,
}

struct Checker<'a> {
    tree: &'a Tree,
    symbols: &'a SymbolTable,
    diagnostics: &'a mut Reports,
    table: TypeTable,
    signatures: IdVec<Definition, Signature>,
    type_names: IdVec<EnumInfo, &'a str>,
    context: Context,
    /// What the function that is being checked does so far.
    effects: Effects,
}

impl Checker<'_> {
    fn named_type(&self, ty: TypeName) -> Option<Type> {
        match ty {
            TypeName::Int => Some(Type::Int),
            TypeName::Real => Some(Type::Real),
            TypeName::Bool => Some(Type::Bool),
            TypeName::Named(name) => match self.symbols.definitions[self.symbols.definition(name)?].kind {
                DefKind::Type(id) => Some(Type::Enum(id)),
                _ => None,
            },
        }
    }

    fn describe(&self, ty: Type) -> String {
        match ty {
            Type::Int => "an int".into(),
            Type::Real => "a real".into(),
            Type::Bool => "a bool".into(),
            Type::Enum(id) => format!("a value of `{}`", self.type_names[id]),
        }
    }

    fn declare(&mut self, name: NameId, ty: Option<Type>) {
        log::trace!("`{}` has the type {ty:?}", self.tree.names[name].text);
        if let Some(definition) = self.symbols.definition(name) {
            self.table.definitions[definition] = ty;
        }
    }

    /// Notes that what `name` declares always gives one of `values`, which have been checked.
    fn note_values(&mut self, name: NameId, values: &[ExprId]) {
        let Some(definition) = self.symbols.definition(name) else { return };
        if self.symbols.definitions[definition].kind != DefKind::Param {
            self.table.wholeness.note_definition(definition, values);
        }
    }

    fn declared_type(&self, name: NameId) -> Option<Type> {
        self.table.definitions[self.symbols.definition(name)?]
    }

    fn within<T>(&mut self, context: Context, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let checked = check(self);
        self.context = outer;
        checked
    }

    fn declaration(&mut self, declaration: &Declaration) {
        match declaration {
            Declaration::Const(binding) => {
                self.within(Context::Constant("a constant"), |checker| checker.bind(binding))
            }
            Declaration::Param(binding) => self.within(Context::Constant("a param"), |checker| checker.bind(binding)),
            Declaration::Table { name, values } => {
                let ty = self.within(Context::Constant("a table"), |checker| checker.alike(values));
                self.declare(*name, ty);
                self.note_values(*name, values);
            }
            Declaration::Variables { variables, .. } => variables.iter().for_each(|variable| self.variable(variable)),
            Declaration::Function { name, parameters, body } => self.function(*name, parameters, *body),
            Declaration::Component(component) => {
                component.variables.iter().for_each(|variable| self.variable(variable));
                component.states.iter().for_each(|state| self.command(state.body));
            }
            Declaration::Environment { body, .. } => self.command(*body),
            Declaration::Penalty(binding) => {
                self.within(Context::Penalty, |checker| checker.expr(binding.value));
                self.require(binding.value, "a number or a bool", |ty| !matches!(ty, Type::Enum(_)));
            }
            Declaration::Type { .. }
            | Declaration::Perturbation { .. }
            | Declaration::Distance { .. }
            | Declaration::Formula { .. } => {}
        }
    }

    /// The nodes of perturbations, distances and formulas have no types and share no names, so any order will do.
    fn temporal_nodes(&mut self) {
        for perturbation in self.tree.perturbations.values() {
            match &perturbation.kind {
                PerturbationExpression::Atomic { bindings, assignments, delay } => {
                    bindings.iter().for_each(|binding| self.bind(binding));
                    assignments.iter().for_each(|assignment| self.assignment(assignment));
                    self.constant("a delay", *delay);
                }
                PerturbationExpression::Idle(slots) => self.constant("a delay", *slots),
                PerturbationExpression::Repeat(_, Some(count)) => self.constant("a count", *count),
                _ => {}
            }
        }
        for distance in self.tree.distances.values() {
            match &distance.kind {
                DistanceExpression::Temporal(temporal) => self.interval("an interval", temporal.window),
                DistanceExpression::Sum(terms) => terms.iter().for_each(|term| self.constant("a weight", term.0)),
                DistanceExpression::Compare(_, _, threshold) => self.constant("a threshold", *threshold),
                _ => {}
            }
        }
        for formula in self.tree.formulas.values() {
            match formula.kind {
                RobtlFormula::Temporal(temporal) => self.interval("an interval", temporal.window),
                RobtlFormula::Atom { threshold, .. } => self.constant("a threshold", threshold),
                _ => {}
            }
        }
    }

    fn constant(&mut self, place: &'static str, expr: ExprId) {
        self.within(Context::Constant(place), |checker| checker.numbers(&[expr]));
    }

    fn interval(&mut self, place: &'static str, interval: Interval) {
        self.within(Context::Constant(place), |checker| checker.numbers(&[interval.from, interval.to]));
    }

    fn variable(&mut self, variable: &Variable) {
        let ty = self.declared_type(variable.name);
        match (variable.range, ty) {
            (Some(range), Some(ty)) if !ty.is_number() => {
                let message = format!("only a number has a range, and this is {}", self.describe(ty));
                self.diagnostics.push(DiagnosticKind::TypeMismatch.at(range.span, message));
            }
            (Some(range), _) => self.interval("a range", range),
            (None, _) => {}
        }
        self.within(Context::Initial, |checker| checker.stored(variable.initial, ty));
    }

    fn function(&mut self, name: NameId, parameters: &[(TypeName, NameId)], body: BodyId) {
        let types: Vec<_> = parameters.iter().map(|&(ty, _)| self.named_type(ty)).collect();
        parameters.iter().zip(&types).for_each(|(&(_, name), &ty)| self.declare(name, ty));
        self.effects = Effects::default();
        let mut returned = Vec::new();
        self.body(body, &mut returned);
        let result = self.common_type(&returned);
        self.declare(name, result);
        self.note_values(name, &returned);
        if let Some(definition) = self.symbols.definition(name) {
            self.signatures[definition] = Signature { parameters: types, effects: self.effects };
        }
    }

    fn bind(&mut self, binding: &Binding) {
        let ty = self.expr(binding.value);
        self.declare(binding.name, ty);
        self.note_values(binding.name, &[binding.value]);
    }

    fn body(&mut self, body: BodyId, returned: &mut Vec<ExprId>) {
        deeper(|| match self.tree.bodies[body].kind {
            Body::Return(value) => {
                self.expr(value);
                returned.push(value);
            }
            Body::If { condition, then, otherwise } => {
                self.bools(&[condition]);
                self.body(then, returned);
                self.body(otherwise, returned);
            }
            Body::Let(binding, body) => {
                self.bind(&binding);
                self.body(body, returned);
            }
            Body::Block(body) => self.body(body, returned),
        });
    }

    fn command(&mut self, command: CommandId) {
        deeper(|| match &self.tree.commands[command].kind {
            Command::Assign(assignment) => self.assignment(assignment),
            Command::Step { delay: Some(delay), .. } => _ = self.stored(*delay, Some(Type::Int)),
            Command::Step { delay: None, .. } | Command::Exec(_) => {}
            Command::Let(bindings, body) => {
                bindings.iter().for_each(|binding| self.bind(binding));
                self.command(*body);
            }
            Command::If { condition, then, otherwise } => {
                self.bools(&[*condition]);
                self.command(*then);
                otherwise.iter().for_each(|&otherwise| self.command(otherwise));
            }
            Command::Block(commands) => commands.iter().for_each(|&command| self.command(command)),
        });
    }

    fn assignment(&mut self, assignment: &Assignment) {
        self.bools(assignment.guard.as_slice());
        self.stored(assignment.value, self.declared_type(assignment.target));
    }

    /// Checks an expression that goes into a variable or an argument of type `target`.
    fn stored(&mut self, expr: ExprId, target: Option<Type>) -> Option<Type> {
        self.expr(expr)?;
        let target = target?;
        if self.table.truncates(expr, target) {
            let warning =
                DiagnosticKind::Truncation.at(self.tree.exprs[expr].span, "this real is truncated into an int");
            self.diagnostics.push(warning.with_help("say how to round it, with `floor` or `ceil`"));
        }
        self.require(expr, &self.describe(target), |found| join(found, target).is_some())
    }

    /// The type of `expr`, which has been checked, if it `fits`. If not, the expression loses it.
    fn require(&mut self, expr: ExprId, expected: &str, fits: impl Fn(Type) -> bool) -> Option<Type> {
        let found = self.table.exprs[expr]?;
        if fits(found) {
            return Some(found);
        }
        let message = format!("expected {expected}, found {}", self.describe(found));
        let mut error = DiagnosticKind::TypeMismatch.at(self.tree.exprs[expr].span, message);
        if found == Type::Bool && fits(Type::Int) {
            error = error.with_help("a bool is not a number; write `… ? 1 : 0`");
        }
        self.diagnostics.push(error);
        self.table.exprs[expr] = None;
        None
    }

    /// Checks the operands of one operator. If several do not fit, the mistake is the operator: it is reported once.
    fn operands(&mut self, exprs: &[ExprId], expected: &str, fits: impl Fn(Type) -> bool) -> Option<Type> {
        exprs.iter().for_each(|&expr| _ = self.expr(expr));
        if let Some(&misfit) = exprs.iter().find(|&&expr| self.table.exprs[expr].is_some_and(|ty| !fits(ty))) {
            self.require(misfit, expected, fits);
            exprs.iter().for_each(|&expr| self.table.exprs[expr] = None);
        }
        self.common_type(exprs)
    }

    /// An int if all are ints, or else a real.
    fn numbers(&mut self, exprs: &[ExprId]) -> Option<Type> {
        self.operands(exprs, "a number", Type::is_number)
    }

    fn bools(&mut self, exprs: &[ExprId]) -> Option<Type> {
        self.operands(exprs, "a bool", |ty| ty == Type::Bool)
    }

    fn alike(&mut self, exprs: &[ExprId]) -> Option<Type> {
        self.operands(exprs, "a value", |_| true)
    }

    /// The type that `exprs`, which have been checked, share.
    fn common_type(&mut self, exprs: &[ExprId]) -> Option<Type> {
        let mut common = exprs.iter().find_map(|&expr| self.table.exprs[expr])?;
        for &expr in exprs {
            let Some(found) = self.table.exprs[expr] else { continue };
            match join(common, found) {
                Some(joined) => common = joined,
                None => {
                    let expected = if common.is_number() { "a number".into() } else { self.describe(common) };
                    return self.require(expr, &format!("{expected}, as before it"), |_| false);
                }
            }
        }
        exprs.iter().all(|&expr| self.table.exprs[expr].is_some()).then_some(common)
    }

    fn expr(&mut self, expr: ExprId) -> Option<Type> {
        let ty = deeper(|| self.infer(expr));
        self.table.exprs[expr] = ty;
        self.table.wholeness.note_expr(self.tree, self.symbols, expr, ty);
        ty
    }

    fn infer(&mut self, expr: ExprId) -> Option<Type> {
        match self.tree.exprs[expr].kind {
            Expr::Int(Some(_)) => Some(Type::Int),
            Expr::Int(None) => {
                let error =
                    DiagnosticKind::IntTooLarge.at(self.tree.exprs[expr].span, "this int needs more than 64 bits");
                self.diagnostics.push(error.with_help("add `.0` to make it a real"));
                None
            }
            Expr::Real(_) => Some(Type::Real),
            Expr::Bool(_) => Some(Type::Bool),
            Expr::Name(name) => self.name(expr, name),
            Expr::Parenthesised(inner) => self.expr(inner),
            Expr::Unary(UnaryOperator::Not, operand) => self.bools(&[operand]),
            Expr::Unary(_, operand) => self.numbers(&[operand]),
            Expr::Binary(operator, left, right) => self.binary(operator, &[left, right]),
            Expr::Conditional { condition, then, otherwise } => {
                self.bools(&[condition]).and(self.alike(&[then, otherwise]))
            }
            Expr::Call(name, ref arguments) => self.call(expr, name, arguments),
            Expr::Index(name, index) => self.numbers(&[index]).and(self.declared_type(name)),
            Expr::Uniform(first, second) | Expr::Gaussian(first, second) => {
                self.draw(expr).and(self.numbers(&[first, second])).and(Some(Type::Real))
            }
            Expr::Choice(ref options) => self.draw(expr).and(self.alike(options)),
        }
    }

    fn name(&mut self, expr: ExprId, name: NameId) -> Option<Type> {
        let definition = match self.symbols.symbol(name)? {
            Symbol::Defined(definition) => definition,
            Symbol::Draw => return self.draw(expr).and(Some(Type::Real)),
            Symbol::Time => return self.perform(expr, Effects::reading("read `time`"), None).and(Some(Type::Int)),
            Symbol::Pi => return Some(Type::Real),
            Symbol::Builtin(_) => return None,
        };
        match self.symbols.definitions[definition].kind {
            DefKind::EnumValue(id, _) => return Some(Type::Enum(id)),
            DefKind::Variable => self.perform(expr, Effects::reading("read a variable"), None)?,
            _ => {}
        }
        self.table.definitions[definition]
    }

    fn binary(&mut self, operator: BinaryOperator, operands: &[ExprId]) -> Option<Type> {
        match operator {
            BinaryOperator::Or | BinaryOperator::And => self.bools(operands),
            BinaryOperator::Compare(Relation::Equal | Relation::NotEqual) => self.alike(operands).and(Some(Type::Bool)),
            BinaryOperator::Compare(_) => self.numbers(operands).and(Some(Type::Bool)),
            BinaryOperator::Power => self.numbers(operands).and(Some(Type::Real)),
            _ => self.numbers(operands),
        }
    }

    fn call(&mut self, expr: ExprId, name: NameId, arguments: &[ExprId]) -> Option<Type> {
        let arity = match self.symbols.symbol(name) {
            Some(Symbol::Builtin(builtin)) if builtin.on_reals.arity() == arguments.len() => {
                return self.numbers(arguments).map(|ty| if builtin.on_ints.is_some() { ty } else { Type::Real });
            }
            Some(Symbol::Builtin(builtin)) => Some(builtin.on_reals.arity()),
            Some(Symbol::Defined(function)) if self.signatures[function].parameters.len() == arguments.len() => {
                let Signature { parameters, effects } = self.signatures[function].clone();
                let mut fits = self.perform(expr, effects, Some(name)).is_some();
                for (&argument, parameter) in arguments.iter().zip(parameters) {
                    fits &= self.stored(argument, parameter).is_some();
                }
                return self.table.definitions[function].filter(|_| fits);
            }
            Some(Symbol::Defined(function)) => Some(self.signatures[function].parameters.len()),
            _ => None,
        };
        arguments.iter().for_each(|&argument| _ = self.expr(argument));
        let plural = if arity? == 1 { "" } else { "s" };
        let message =
            format!("`{}` takes {} argument{plural}, not {}", self.tree.names[name].text, arity?, arguments.len());
        self.diagnostics.push(DiagnosticKind::WrongArity.at(self.tree.exprs[expr].span, message));
        None
    }

    fn draw(&mut self, expr: ExprId) -> Option<()> {
        self.perform(expr, Effects { reads: None, draws: true }, None)
    }

    /// Notes that `expr` has `effects`, itself or `through` a function, and checks that its place allows them.
    fn perform(&mut self, expr: ExprId, effects: Effects, through: Option<NameId>) -> Option<()> {
        self.effects.reads = self.effects.reads.or(effects.reads);
        self.effects.draws |= effects.draws;
        let (place, verb) = match (self.context, effects.reads) {
            (Context::Constant(place), Some(reads)) => (place, reads),
            (Context::Constant(place), None) if effects.draws => (place, "draw a number"),
            (Context::Initial, Some(reads)) => ("an initial value", reads),
            (Context::Penalty, _) if effects.draws => ("a penalty", "draw a number"),
            _ => return Some(()),
        };
        let mut error =
            DiagnosticKind::ForbiddenEffect.at(self.tree.exprs[expr].span, format!("{place} cannot {verb}"));
        if let Some(function) = through {
            error = error.with_note(format!("`{}` does, or a function that it calls", self.tree.names[function].text));
        }
        self.diagnostics.push(error);
        None
    }
}

/// The type that can hold both.
fn join(left: Type, right: Type) -> Option<Type> {
    if left == right { Some(left) } else { (left.is_number() && right.is_number()).then_some(Type::Real) }
}
