//! Name resolution. A name that is wrong stays unresolved, and the later passes skip what depends on it.

use std::collections::BTreeMap;

use foldhash::HashMap;
use staunch_core::limits::deeper;
use staunch_core::suggest::{did_you_mean, is_affordable};
use staunch_core::{Diagnostic, Reports, Span};

use super::{Builtin, DefId, DefKind, Definition, Symbol, SymbolTable};
use crate::DiagnosticKind;
use crate::arena::Id;
use crate::syntax::ast::{
    Assignment, Binding, Body, BodyId, Command, CommandId, Component, Declaration, DistanceExpression, DistanceId,
    Expr, ExprId, FormulaId, Interval, NameId, PerturbationExpression, PerturbationId, RobtlFormula, Tree, TypeName,
    Variable,
};

/// An editor's question: what could stand in place of one name.
pub(crate) struct Probe {
    pub name: NameId,
    /// `Const` if any value fits there, or else `Variable`, `Function` or `Type` if such a thing does.
    pub wanted: Option<DefKind>,
    /// What is visible there and fits, the innermost first.
    pub candidates: Vec<DefId>,
}

pub(super) fn resolve(tree: &Tree, diagnostics: &mut Reports, probe: Option<&mut Probe>) -> SymbolTable {
    let mut resolver = Resolver {
        tree,
        diagnostics,
        table: SymbolTable { definitions: Default::default(), symbols: tree.names.parallel(None) },
        globals: Namespace::new(),
        states: Namespace::new(),
        locals: Scopes::default(),
        earlier_lets: Scopes::default(),
        environment: None,
        in_environment: false,
        declaration: None,
        probe,
    };
    resolver.declare_globals();
    for declaration in &tree.declarations {
        resolver.declaration = Some(declaration.span);
        resolver.declaration(&declaration.kind);
    }
    log::debug!("resolved {} names to {} definitions", tree.names.len(), resolver.table.definitions.len());
    resolver.table
}

/// `None` marks a name that was declared twice: its uses cannot be judged.
type Namespace<'a> = BTreeMap<&'a str, (DefId, Option<DefKind>)>;

/// Nested scopes, in which the latest binding of a name wins.
#[derive(Default)]
struct Scopes<'a> {
    bindings: HashMap<&'a str, Vec<DefId>>,
    order: Vec<&'a str>,
}

impl<'a> Scopes<'a> {
    fn bind(&mut self, name: &'a str, definition: DefId) {
        self.bindings.entry(name).or_default().push(definition);
        self.order.push(name);
    }

    fn find(&self, name: &str) -> Option<DefId> {
        self.bindings.get(name)?.last().copied()
    }

    fn truncate(&mut self, count: usize) {
        for name in self.order.drain(count..) {
            self.bindings.entry(name).or_default().pop();
        }
    }
}

struct Resolver<'a> {
    tree: &'a Tree,
    diagnostics: &'a mut Reports,
    table: SymbolTable,
    globals: Namespace<'a>,
    /// The states of the component that is being resolved.
    states: Namespace<'a>,
    locals: Scopes<'a>,
    /// The `let`s of the open blocks of the environment, which outlive their bodies.
    earlier_lets: Scopes<'a>,
    environment: Option<Span>,
    in_environment: bool,
    /// The declaration that is being resolved. Only what was declared before it is visible, variables aside.
    declaration: Option<Span>,
    probe: Option<&'a mut Probe>,
}

impl<'a> Resolver<'a> {
    fn text(&self, name: NameId) -> &'a str {
        &self.tree.names[name].text
    }

    fn span(&self, name: NameId) -> Span {
        self.tree.names[name].span
    }

    fn declared_at(&self, definition: DefId) -> Span {
        self.span(self.table.definitions[definition].name)
    }

    fn define(&mut self, name: NameId, kind: DefKind) -> DefId {
        log::trace!("`{}` is {}", self.text(name), kind.noun());
        let definition = self.table.definitions.push(Definition { name, kind });
        self.table.symbols[name] = Some(Symbol::Defined(definition));
        definition
    }

    fn declare(&mut self, namespace: &mut Namespace<'a>, name: NameId, kind: DefKind) {
        let text = self.text(name);
        let definition = self.define(name, kind);
        let (first, known_kind) = namespace.entry(text).or_insert((definition, Some(kind)));
        let error = if kind == DefKind::Function && Builtin::named(text).is_some() {
            DiagnosticKind::Duplicate.at(self.span(name), format!("`{text}` is a built-in function"))
        } else if *first != definition {
            DiagnosticKind::Duplicate
                .at(self.span(name), format!("`{text}` is declared twice"))
                .with_label(self.declared_at(*first), "first declared here")
        } else {
            return;
        };
        *known_kind = None;
        self.diagnostics.push(error);
    }

    fn declare_globals(&mut self) {
        let mut names = Vec::new();
        let mut types = 0;
        let variables = |variables: &'a [Variable]| variables.iter().map(|variable| (variable.name, DefKind::Variable));
        for declaration in &self.tree.declarations {
            match &declaration.kind {
                Declaration::Const(binding) => names.push((binding.name, DefKind::Const)),
                Declaration::Param(binding) => names.push((binding.name, DefKind::Param)),
                Declaration::Table { name, .. } => names.push((*name, DefKind::Table)),
                Declaration::Type { name, values } => {
                    let id = Id::new(types);
                    types += 1;
                    names.push((*name, DefKind::Type(id)));
                    names.extend(values.iter().zip(0..).map(|(&value, index)| (value, DefKind::EnumValue(id, index))));
                }
                Declaration::Variables { variables: declared, .. } => names.extend(variables(declared)),
                Declaration::Function { name, .. } => names.push((*name, DefKind::Function)),
                Declaration::Component(component) => {
                    names.push((component.name, DefKind::Component));
                    names.extend(variables(&component.variables));
                }
                Declaration::Environment { .. } => {}
                Declaration::Penalty(binding) => names.push((binding.name, DefKind::Penalty)),
                Declaration::Perturbation { name, .. } => names.push((*name, DefKind::Perturbation)),
                Declaration::Distance { name, .. } => names.push((*name, DefKind::Distance)),
                Declaration::Formula { name, .. } => names.push((*name, DefKind::Formula)),
            }
        }
        self.globals = self.namespace(names);
    }

    fn namespace(&mut self, names: impl IntoIterator<Item = (NameId, DefKind)>) -> Namespace<'a> {
        let mut namespace = Namespace::new();
        for (name, kind) in names {
            self.declare(&mut namespace, name, kind);
        }
        namespace
    }

    fn is_visible(&self, definition: DefId) -> bool {
        self.table.definitions[definition].kind == DefKind::Variable
            || self.declaration.is_some_and(|current| self.declared_at(definition).start < current.start)
    }

    fn visible_global(&self, text: &str) -> Option<(DefId, Option<DefKind>)> {
        self.globals.get(text).copied().filter(|&(definition, kind)| kind.is_none() || self.is_visible(definition))
    }

    /// Resolves `name` to a top-level declaration that `fits`, which is described as `noun`.
    fn refer(&mut self, name: NameId, noun: &str, fits: impl Fn(DefKind) -> bool) {
        self.answer_probe(name, &fits);
        let text = self.text(name);
        let error = match self.visible_global(text) {
            Some((_, None)) => return,
            Some((definition, Some(kind))) if fits(kind) => {
                return self.table.symbols[name] = Some(Symbol::Defined(definition));
            }
            Some((definition, Some(_))) => self.wrong_kind(name, definition, noun),
            None if self.tree.unparsed_words.contains(text) => return,
            None => match self.globals.get(text) {
                Some(&(later, _)) => DiagnosticKind::UnknownName
                    .at(self.span(name), format!("`{text}` is used before its declaration is complete"))
                    .with_label(self.declared_at(later), "declared here")
                    .with_note("only variables and states may be used early, so nothing can refer to itself"),
                None => self.unknown(name, noun, self.candidates(fits)),
            },
        };
        self.diagnostics.push(error);
    }

    fn answer_probe(&mut self, name: NameId, fits: impl Fn(DefKind) -> bool) {
        let Some(probe) = self.probe.take_if(|probe| probe.name == name) else { return };
        let kinds = [DefKind::Const, DefKind::Variable, DefKind::Function, DefKind::Type(Id::new(0))];
        probe.wanted = kinds.into_iter().find(|&kind| fits(kind));
        let locals = [&self.locals, &self.earlier_lets].into_iter();
        let locals = locals.flat_map(|scopes| scopes.order.iter().rev().filter_map(|name| scopes.find(name)));
        let globals = self.globals.values().map(|global| global.0).filter(|&global| self.is_visible(global));
        // An expression may also start with a call or an index.
        let starts_value = |kind| fits(DefKind::Const) && matches!(kind, DefKind::Function | DefKind::Table);
        let visible = locals.chain(self.states.values().map(|state| state.0)).chain(globals);
        let kind = |definition: DefId| self.table.definitions[definition].kind;
        probe.candidates.extend(visible.filter(|&it| fits(kind(it)) || starts_value(kind(it))));
    }

    fn wrong_kind(&self, name: NameId, definition: DefId, noun: &str) -> Diagnostic {
        let text = self.text(name);
        let kind = self.table.definitions[definition].kind;
        let mut error = DiagnosticKind::WrongKind
            .at(self.span(name), format!("`{text}` is {}, not {noun}", kind.noun()))
            .with_label(self.declared_at(definition), "declared here");
        error.help = match (kind, noun) {
            (DefKind::Table, _) => Some(format!("its values are `{text}[0]` and so on")),
            (DefKind::Penalty, "a distance") => Some(format!("`< {text}` is the distance that measures its rise")),
            (DefKind::Distance, "a perturbation") => Some("an atom is `\\D[distance, perturbation]`".into()),
            _ => None,
        };
        error
    }

    fn refer_to(&mut self, name: NameId, kind: DefKind) {
        self.refer(name, kind.noun(), |found| found == kind);
    }

    fn candidates(&self, fits: impl Fn(DefKind) -> bool) -> impl Iterator<Item = &'a str> {
        let locals = if fits(DefKind::Local) { self.locals.order.as_slice() } else { &[] };
        let builtins = fits(DefKind::Function).then(|| Builtin::all().map(Builtin::name));
        let types = fits(DefKind::Type(Id::new(0))).then_some(["int", "real", "bool"]);
        let values = fits(DefKind::Const).then_some(["time", "PI"]);
        let globals = self.globals.iter().filter(move |(_, (_, kind))| kind.is_some_and(&fits));
        (locals.iter().copied())
            .chain(globals.map(|(&name, _)| name))
            .chain(builtins.into_iter().flatten().map(|name| -> &'a str { name }))
            .chain(types.into_iter().flatten())
            .chain(values.into_iter().flatten())
    }

    fn unknown(&self, name: NameId, noun: &str, candidates: impl Iterator<Item = &'a str>) -> Diagnostic {
        let text = self.text(name);
        let span = self.span(name);
        let mut error = DiagnosticKind::UnknownName.at(span, format!("`{text}` is not declared as {noun}"));
        error.notes.extend(self.tree.floor_division_note(span).map(String::from));
        error.help = match (text, noun) {
            ("float" | "double", "a type") => Some("write `real`".into()),
            ("True" | "False", "a value") => Some(format!("write `{}`", text.to_lowercase())),
            ("R" | "N" | "U", "a function") => Some(format!("a draw has square brackets: `{text}[a, b]`")),
            _ => None,
        };
        if error.help.is_none() && is_affordable(self.diagnostics.len(), text, self.table.definitions.len()) {
            error.help = did_you_mean(text, candidates);
        }
        error
    }

    fn value(&mut self, name: NameId) {
        let text = self.text(name);
        let symbol = match self.locals.find(text) {
            Some(local) => Some(Symbol::Defined(local)),
            None if self.visible_global(text).is_some() || self.tree.unparsed_words.contains(text) => None,
            None => self.earlier_lets.find(text).map(Symbol::Defined).or_else(|| {
                Symbol::PREDECLARED
                    .into_iter()
                    .find_map(|(predeclared, symbol)| (predeclared == text).then_some(symbol))
            }),
        };
        match symbol {
            Some(_) => self.table.symbols[name] = symbol,
            None => self.refer(name, "a value", DefKind::is_value),
        }
    }

    fn table(&mut self, name: NameId) {
        let text = self.text(name);
        let Some(local) = self.locals.find(text) else { return self.refer_to(name, DefKind::Table) };
        self.diagnostics.push(self.wrong_kind(name, local, DefKind::Table.noun()));
    }

    fn function(&mut self, name: NameId) {
        let text = self.text(name);
        match Builtin::named(text) {
            Some(_) if matches!(self.globals.get(text), Some((_, None))) => {}
            Some(builtin) => self.table.symbols[name] = Some(Symbol::Builtin(builtin)),
            None => self.refer_to(name, DefKind::Function),
        }
    }

    fn state(&mut self, name: NameId) {
        self.answer_probe(name, |kind| kind == DefKind::State);
        match self.states.get(self.text(name)) {
            Some(&(definition, _)) => self.table.symbols[name] = Some(Symbol::Defined(definition)),
            None => {
                let error = self.unknown(name, "a state of this component", self.states.keys().copied());
                self.diagnostics.push(error);
            }
        }
    }

    fn type_name(&mut self, ty: TypeName) {
        if let TypeName::Named(name) = ty {
            self.refer(name, "a type", |kind| matches!(kind, DefKind::Type(_)));
        }
    }

    fn declaration(&mut self, declaration: &'a Declaration) {
        match declaration {
            Declaration::Const(binding) | Declaration::Param(binding) | Declaration::Penalty(binding) => {
                self.expr(binding.value);
            }
            Declaration::Table { values, .. } => self.exprs(values),
            Declaration::Type { .. } => {}
            Declaration::Variables { variables, .. } => self.variables(variables),
            Declaration::Function { parameters, body, .. } => {
                parameters.iter().for_each(|&(ty, _)| self.type_name(ty));
                for (text, (definition, _)) in
                    self.namespace(parameters.iter().map(|&(_, name)| (name, DefKind::Local)))
                {
                    self.locals.bind(text, definition);
                }
                self.body(*body);
                self.locals.truncate(0);
            }
            Declaration::Component(component) => self.component(component),
            Declaration::Environment { keyword, body } => self.environment(*keyword, *body),
            Declaration::Perturbation { value, .. } => self.perturbation(*value),
            Declaration::Distance { value, .. } => self.distance(*value),
            Declaration::Formula { value, .. } => self.formula(*value),
        }
    }

    fn variables(&mut self, variables: &[Variable]) {
        for variable in variables {
            self.type_name(variable.ty);
            variable.range.into_iter().for_each(|range| self.interval(range));
            self.expr(variable.initial);
        }
    }

    fn interval(&mut self, interval: Interval) {
        self.exprs(&[interval.from, interval.to]);
    }

    fn component(&mut self, component: &Component) {
        self.variables(&component.variables);
        self.states = self.namespace(component.states.iter().map(|state| (state.name, DefKind::State)));
        component.states.iter().for_each(|state| self.command(state.body));
        component.threads.iter().for_each(|&thread| self.state(thread));
    }

    fn environment(&mut self, keyword: Span, body: CommandId) {
        if let Some(first) = self.environment {
            let error = DiagnosticKind::Duplicate.at(keyword, "a model has one environment");
            self.diagnostics.push(error.with_label(first, "the first is here").with_help("merge the two blocks"));
        }
        self.environment.get_or_insert(keyword);
        self.in_environment = true;
        self.command(body);
        self.in_environment = false;
    }

    fn with_bindings(&mut self, bindings: &[Binding], body: impl FnOnce(&mut Self)) {
        let outer = self.locals.order.len();
        for binding in bindings {
            self.expr(binding.value);
            let text = self.text(binding.name);
            let definition = self.define(binding.name, DefKind::Local);
            self.locals.bind(text, definition);
            if self.in_environment {
                self.earlier_lets.bind(text, definition);
            }
        }
        body(self);
        self.locals.truncate(outer);
    }

    fn body(&mut self, body: BodyId) {
        deeper(|| match self.tree.bodies[body].kind {
            Body::Return(value) => self.expr(value),
            Body::If { condition, then, otherwise } => {
                self.expr(condition);
                self.body(then);
                self.body(otherwise);
            }
            Body::Let(binding, body) => self.with_bindings(&[binding], |resolver| resolver.body(body)),
            Body::Block(body) => self.body(body),
        });
    }

    fn block(&mut self, commands: &[CommandId]) {
        let outer = self.earlier_lets.order.len();
        commands.iter().for_each(|&command| self.command(command));
        self.earlier_lets.truncate(outer);
    }

    fn command(&mut self, command: CommandId) {
        deeper(|| match &self.tree.commands[command].kind {
            Command::Assign(assignment) => self.assignment(assignment),
            Command::Step { delay, target } => {
                self.exprs(delay.as_slice());
                self.state(*target);
            }
            Command::Exec(target) => self.state(*target),
            Command::Let(bindings, body) => self.with_bindings(bindings, |resolver| resolver.command(*body)),
            Command::If { condition, then, otherwise } => {
                self.expr(*condition);
                self.block(&[*then]);
                self.block(otherwise.as_slice());
            }
            Command::Block(commands) => self.block(commands),
        });
    }

    fn assignment(&mut self, assignment: &Assignment) {
        self.exprs(assignment.guard.as_slice());
        self.refer_to(assignment.target, DefKind::Variable);
        self.expr(assignment.value);
    }

    fn exprs(&mut self, exprs: &[ExprId]) {
        exprs.iter().for_each(|&expr| self.expr(expr));
    }

    fn expr(&mut self, expr: ExprId) {
        deeper(|| match self.tree.exprs[expr].kind {
            Expr::Int(_) | Expr::Real(_) | Expr::Bool(_) => {}
            Expr::Name(name) => self.value(name),
            Expr::Parenthesised(operand) | Expr::Unary(_, operand) => self.expr(operand),
            Expr::Binary(_, left, right) | Expr::Uniform(left, right) | Expr::Gaussian(left, right) => {
                self.exprs(&[left, right]);
            }
            Expr::Conditional { condition, then, otherwise } => self.exprs(&[condition, then, otherwise]),
            Expr::Call(name, ref arguments) => {
                self.function(name);
                self.exprs(arguments);
            }
            Expr::Index(name, index) => {
                self.table(name);
                self.expr(index);
            }
            Expr::Choice(ref options) => self.exprs(options),
        });
    }

    fn perturbation(&mut self, perturbation: PerturbationId) {
        deeper(|| match &self.tree.perturbations[perturbation].kind {
            PerturbationExpression::Nil => {}
            PerturbationExpression::Idle(slots) => self.expr(*slots),
            PerturbationExpression::Reference(name) => self.refer_to(*name, DefKind::Perturbation),
            PerturbationExpression::Parenthesised(inner) => self.perturbation(*inner),
            PerturbationExpression::Atomic { bindings, assignments, delay } => {
                self.with_bindings(bindings, |resolver| {
                    assignments.iter().for_each(|assignment| resolver.assignment(assignment));
                });
                self.expr(*delay);
            }
            PerturbationExpression::Repeat(inner, count) => {
                self.perturbation(*inner);
                self.exprs(count.as_slice());
            }
            PerturbationExpression::Sequence(parts) => parts.iter().for_each(|&part| self.perturbation(part)),
        });
    }

    fn distance(&mut self, distance: DistanceId) {
        deeper(|| match self.tree.distances[distance].kind {
            DistanceExpression::Atom(_, penalty) => self.refer_to(penalty, DefKind::Penalty),
            DistanceExpression::Reference(name) => self.refer_to(name, DefKind::Distance),
            DistanceExpression::Parenthesised(inner) => self.distance(inner),
            DistanceExpression::Min(left, right) | DistanceExpression::Max(left, right) => {
                self.distance(left);
                self.distance(right);
            }
            DistanceExpression::Temporal(temporal) => {
                self.interval(temporal.window);
                temporal.operator.operands().for_each(|operand| self.distance(operand));
            }
            DistanceExpression::Sum(ref terms) => {
                for &(weight, term) in terms {
                    self.expr(weight);
                    self.distance(term);
                }
            }
            DistanceExpression::Compare(inner, _, threshold) => {
                self.distance(inner);
                self.expr(threshold);
            }
        });
    }

    fn formula(&mut self, formula: FormulaId) {
        deeper(|| match self.tree.formulas[formula].kind {
            RobtlFormula::Constant(_) => {}
            RobtlFormula::Reference(name) => self.refer_to(name, DefKind::Formula),
            RobtlFormula::Parenthesised(inner) | RobtlFormula::Not(inner) => self.formula(inner),
            RobtlFormula::Atom { distance, perturbation, threshold, .. } => {
                self.refer_to(distance, DefKind::Distance);
                self.refer_to(perturbation, DefKind::Perturbation);
                self.expr(threshold);
            }
            RobtlFormula::And(left, right) | RobtlFormula::Or(left, right) | RobtlFormula::Implies(left, right) => {
                self.formula(left);
                self.formula(right);
            }
            RobtlFormula::Temporal(temporal) => {
                self.interval(temporal.window);
                temporal.operator.operands().for_each(|operand| self.formula(operand));
            }
        });
    }
}
