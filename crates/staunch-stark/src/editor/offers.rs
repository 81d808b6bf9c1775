//! What could stand in place of the word at an editor's cursor.

use staunch_core::Span;
use staunch_core::editor::{Class, Kind};

use super::{Indexer, builtins};
use crate::ast::{Command, Declaration};
use crate::check::{DefKind, Probe};
use crate::syntax::classified;

const DECLARATION_KEYWORDS: &[&str] = &[
    "const",
    "param",
    "type",
    "variables",
    "function",
    "component",
    "environment",
    "penalty",
    "perturbation",
    "distance",
    "formula",
];
/// What starts a part of a declaration, where no name can.
const INNER_KEYWORDS: &[&str] = &["return", "if", "else", "let", "variables", "controller", "state", "init"];

impl Indexer<'_> {
    pub(super) fn offers(&mut self, probe: Option<Probe>) {
        let is_answered = |probe: &Probe| probe.wanted.is_some() || !probe.candidates.is_empty();
        let Some(Probe { name, wanted, candidates }) = probe.filter(is_answered) else { return self.offer_openers() };
        let span = self.span(name);
        self.index.offer(span, candidates.into_iter().filter_map(|candidate| self.definitions[candidate]));
        let is_offered =
            |kind| wanted == Some(DefKind::Const) || wanted == Some(DefKind::Function) && kind == Kind::Function;
        for entry in builtins().members("").filter(|entry| is_offered(entry.definition.kind)) {
            let builtin = self.index.builtin(entry);
            self.index.offer(span, [builtin]);
        }
        let keywords: &[&str] = match wanted {
            Some(DefKind::Const) => &["true", "false"],
            Some(DefKind::Type(_)) => &["int", "real", "bool"],
            _ => self.command_keywords(span),
        };
        self.index.offer_keywords(span, keywords);
    }

    /// The keywords that could stand at `name`, if that starts a command.
    fn command_keywords(&self, name: Span) -> &'static [&'static str] {
        let mut commands = self.tree.commands.values();
        let starts_command = commands.any(|it| it.span.start == name.start && matches!(it.kind, Command::Assign(_)));
        let declaration = self.tree.declarations.iter().find(|declaration| declaration.span.covers(name));
        match declaration.filter(|_| starts_command).map(|declaration| &declaration.kind) {
            Some(Declaration::Component(_)) => &["step", "exec", "if", "else", "let", "when"],
            Some(_) => &["if", "else", "let", "when"],
            None => &[],
        }
    }

    /// A word that the resolver never saw may be the start of a keyword, if it stands where something new begins.
    fn offer_openers(&mut self) {
        let mut depth = 0_usize;
        let mut previous = ";";
        for token in classified(self.text).into_iter().filter(|token| token.kind != Class::Comment) {
            if token.kind == Class::Name && self.index.has_cursor(token.span) && matches!(previous, ";" | "{" | "}") {
                return self
                    .index
                    .offer_keywords(token.span, if depth == 0 { DECLARATION_KEYWORDS } else { INNER_KEYWORDS });
            }
            previous = &self.text[token.span.range()];
            match previous {
                "{" => depth += 1,
                "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
    }
}
