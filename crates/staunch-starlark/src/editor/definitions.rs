//! What an editor shows of a variable or a member.

use staunch_core::Span;
use staunch_core::editor::{Definition, DefinitionId, Kind, comments_above, excerpt};

use super::Indexer;
use super::files::{Binder, File};
use super::guess::{Guess, Member};
use crate::ast::{Body, Expr, FunctionId, Stmt};
use crate::resolve::{Home, VariableId};

impl<'a> Indexer<'a> {
    /// A name that is loaded without an alias has the definition that it has in its module, so a rename covers both.
    pub(super) fn variable(&mut self, file: &File, variable: VariableId) -> DefinitionId {
        let declared = file.resolved.variables()[variable];
        let span = file.tree().names[declared.name].span;
        if let Some(&known) = self.definitions.get(&span) {
            return known;
        }
        let name = file.tree().text(declared.name);
        let binder = file.binders[declared.name];
        let is_unaliased = self.sources[file.id].text()[span.range()].ends_with(['"', '\'']);
        let definition = match binder {
            Some(Binder::Load(statement, position)) if is_unaliased => {
                let module = file.import(statement, position).and_then(|(module, _)| self.load(file.id, module).ok());
                // A name that is itself loaded has its own definition, so that a cycle of loads ends.
                let export = module.as_deref().and_then(|module| Some((module, *module.exports.get(name)?)));
                match export.filter(|&(module, variable)| !is_loaded(module, variable)) {
                    Some((module, variable)) => self.variable(module, variable),
                    None => self.foreign(name),
                }
            }
            _ if declared.home == Home::Predeclared => self.foreign(name),
            _ => {
                let definition = self.describe_variable(file, variable, span, binder);
                self.index.definitions.push(definition)
            }
        };
        self.definitions.insert(span, definition);
        definition
    }

    /// What comes from the host, or from a file that cannot be read.
    pub(super) fn foreign(&mut self, name: &str) -> DefinitionId {
        match self.builtin(name) {
            Some(entry) => self.index.builtin(entry),
            None => self.index.definitions.push(Definition::new(name, Kind::Constant, None, name)),
        }
    }

    fn describe_variable(
        &mut self,
        file: &File,
        variable: VariableId,
        span: Span,
        binder: Option<Binder>,
    ) -> Definition {
        let declared = file.resolved.variables()[variable];
        let guess = self.guess_variable(file, variable);
        let is_fixed =
            !declared.is_rebound && !declared.is_in_comprehension && !matches!(declared.home, Home::Local(_));
        let kind = match binder {
            Some(Binder::Parameter(..)) => Kind::Parameter,
            _ if is_fixed => Kind::Constant,
            _ => Kind::Variable,
        };
        let mut definition = self.describe(file.tree().text(declared.name), kind, span, &guess);
        match binder {
            // One name may stand for several `def`s, of which the first will do.
            Some(Binder::Def(function)) => self.describe_function(&definition.name, span, file, function),
            Some(Binder::Parameter(_, written)) => Definition { detail: self.excerpt(written), ..definition },
            Some(Binder::Assignment(value, _)) if is_fixed && definition.parameters.is_none() => {
                definition.detail += &format!(" = {}", self.excerpt(file.tree().exprs[value].span));
                definition
            }
            _ => definition,
        }
    }

    pub(super) fn member(&mut self, name: &str, member: Member) -> DefinitionId {
        if let Some(&known) = self.definitions.get(&member.span) {
            return known;
        }
        let guess = self.guess_member(member);
        let mut definition = self.describe(name, Kind::Field, member.span, &guess);
        if member.value.is_none() {
            definition = Definition { origin: definition.origin, ..tag(name) }.documented(&definition.documentation);
        } else if definition.kind == Kind::Function {
            definition.kind = Kind::Method;
        }
        *self.definitions.entry(member.span).or_insert(self.index.definitions.push(definition))
    }

    /// Whatever holds a function is shown as that function, under its own name.
    fn describe(&self, name: &str, kind: Kind, span: Span, guess: &Guess<'a>) -> Definition {
        match *guess {
            Guess::Function(home, function) => self.describe_function(name, span, &self.file(home), function),
            Guess::Builtin(entry) => Definition { name: name.into(), origin: Some(span), ..entry.definition.clone() },
            _ => {
                let detail = guess.type_name().map_or_else(|| name.into(), |ty| format!("{name}: {ty}"));
                Definition::new(name, kind, Some(span), detail).documented(&self.comments(span))
            }
        }
    }

    fn describe_function(&self, name: &str, span: Span, home: &File, function: FunctionId) -> Definition {
        let tree = home.tree();
        let declared = &home.tree().functions[function];
        let documentation = match &declared.body {
            Body::Def(suite)
                if let Some(&first) = suite.first()
                    && let Stmt::Expr(expr) = tree.stmts[first].kind
                    && let Expr::String(docstring) = &tree.exprs[expr].kind =>
            {
                markdown(Definition::clipped(docstring))
            }
            Body::Def(_) => self.comments(home.extents[function].unwrap_or(span)),
            Body::Lambda(_) => self.comments(span),
        };
        let parameters = declared.parameters.iter().map(|parameter| self.excerpt(parameter.span));
        Definition::new(name, Kind::Function, Some(span), format!("def {name}"))
            .taking(parameters, if declared.returns_errors { "!" } else { "" })
            .documented(&documentation)
    }

    fn excerpt(&self, span: Span) -> String {
        excerpt(&self.sources[span.file].text()[span.range()])
    }

    /// The text of the comments above the line that `span` starts, perhaps after a quote.
    fn comments(&self, span: Span) -> String {
        let text = self.sources[span.file].text();
        let comments = &self.files[span.file.index()].tree().comments;
        let start = text[..span.start as usize].trim_end_matches(['"', '\'']).len();
        let lines = comments_above(text, comments, start).into_iter().map(|line| line.trim_start_matches('#').trim());
        Vec::from_iter(lines).join("\n")
    }
}

/// An error tag, which is called to make an error.
pub fn tag(name: &str) -> Definition {
    Definition::new(name, Kind::Variant, None, name)
        .taking(["message = …", "cause = None", "extra = None"], " -> error")
}

fn is_loaded(file: &File, variable: VariableId) -> bool {
    matches!(file.binders[file.resolved.variables()[variable].name], Some(Binder::Load(..)))
}

/// A docstring without its margin. A line that is still indented, as under `Args:`, stays a line of its own.
fn markdown(docstring: &str) -> String {
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let rest = || docstring.trim().lines().skip(1).map(str::trim_end);
    let margin = rest().filter(|line| !line.is_empty()).map(indentation).min().unwrap_or(0);
    let mut text = docstring.trim().lines().next().unwrap_or_default().to_owned();
    for line in rest() {
        let line = line.get(margin..).unwrap_or_default();
        text.extend([if indentation(line) > 0 { "  \n" } else { "\n" }, line]);
    }
    text
}
