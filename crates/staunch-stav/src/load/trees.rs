//! Hands the syntax of each file to the checker, and parses it only then.
//!
//! A syntax tree takes ten times the memory of its text. So the loader only [skims](syntax::skim) libraries and part
//! files for their paths, and each is parsed when the checker reaches it and freed right after. That parse also tests
//! the skim. If it finds a syntax error, an item that the file's role forbids, or other paths, the result of the check is
//! void, and the program is loaded again without skimming.

use staunch_core::{FileId, Span};

use super::{File, Loaded};
use crate::syntax::tree::{self, Item, Statement, StatementKind};
use crate::syntax::{self, Parsed};

/// How much of a file its [`File::tree`] has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// All but the statements other than `let`.
    Parsed,
    /// Only what a skim finds, which no parse has tested yet.
    Skimmed,
    /// The same, and a parse has found the skim right.
    Confirmed,
    /// The same, and a parse has found the skim wrong.
    Refuted,
}

impl Loaded {
    /// All the items of a library that was skimmed. None if [`File::tree`] has them.
    pub fn unparsed_items(&self, file: FileId) -> Option<Vec<Item>> {
        let file = &self.files[file.index()];
        file.is_skimmed().then(|| {
            let mut items = Vec::new();
            self.parse_skimmed(file, |item| items.push(item));
            items
        })
    }

    /// Visits the top-level statements of `file` in order, `let`s included. Each is freed after its visit, so a second
    /// call parses the file again.
    pub fn each_statement(&self, file: FileId, mut visit: impl FnMut(&Statement)) {
        let file = &self.files[file.index()];
        let visit_item = |item: Item| statement_of(&item).into_iter().for_each(&mut visit);
        if file.is_skimmed() {
            return self.parse_skimmed(file, visit_item);
        }
        let Some(others) = file.statements.take() else {
            return syntax::salvage_each_item(file.id, self.sources[file.id].text(), visit_item);
        };

        // The `let`s are in the tree, so the two lists are merged back into source order.
        let mut bindings = file.tree.items.iter().filter_map(statement_of).peekable();
        for statement in others {
            std::iter::from_fn(|| bindings.next_if(|binding| binding.span < statement.span)).for_each(&mut visit);
            visit(&statement);
        }
        bindings.for_each(visit);
    }

    /// Whether every skim was right. It parses the files that the checker has not reached.
    pub fn skims_were_right(&self) -> bool {
        self.files.iter().all(|file| {
            if file.extent.get() == Extent::Skimmed {
                self.parse_skimmed(file, drop);
            }
            file.extent.get() != Extent::Refuted
        })
    }

    /// Visits the items of `file` up to the first that is wrong, and notes whether its skim was right.
    fn parse_skimmed(&self, file: &File, mut visit: impl FnMut(Item)) {
        let mut imports = Vec::new();
        let mut is_sound = true;
        let Parsed { tree, errors, .. } =
            syntax::parse_each_item(file.id, self.sources[file.id].text(), |item, has_errors| {
                imports.extend(import_span(&item));
                is_sound &= !has_errors && file.may_hold(&item);
                if is_sound {
                    visit(item);
                }
            });
        let includes = |tree: &tree::File| Vec::from_iter(tree.part_files.iter().map(|include| include.0));
        let is_right = is_sound
            && errors.is_empty()
            && file.tree.items.iter().filter_map(import_span).eq(imports)
            && includes(&file.tree) == includes(&tree)
            && file.tree.paths == tree.paths;
        file.extent.set(if is_right { Extent::Confirmed } else { Extent::Refuted });
    }
}

impl File {
    pub fn is_skimmed(&self) -> bool {
        self.extent.get() != Extent::Parsed
    }

    /// Whether its roles allow `item`.
    fn may_hold(&self, item: &Item) -> bool {
        match statement_of(item) {
            Some(statement) => !self.is_library || is_binding(statement),
            None => !self.is_part || declaration_span(item).is_none(),
        }
    }
}

/// Moves every statement other than `let` out of `items`.
pub fn take_statements(items: &mut Vec<Item>) -> Vec<Statement> {
    let statements = std::mem::take(items).into_iter().filter_map(|item| match item {
        Item::Statement(statement) if !is_binding(&statement) => Some(statement),
        _ => {
            items.push(item);
            None
        }
    });
    let mut statements = Vec::from_iter(statements);
    statements.shrink_to_fit();
    statements
}

pub fn is_binding(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Let(_))
}

/// The span of `item`, if it declares a type or a function.
pub fn declaration_span(item: &Item) -> Option<Span> {
    match item {
        Item::Import(_) | Item::Statement(_) => None,
        Item::Struct(declaration) => Some(declaration.span),
        Item::Sum(declaration) => Some(declaration.span),
        Item::Alias(declaration) => Some(declaration.span),
        Item::Function(declaration) => Some(declaration.span),
    }
}

fn statement_of(item: &Item) -> Option<&Statement> {
    if let Item::Statement(statement) = item { Some(statement) } else { None }
}

fn import_span(item: &Item) -> Option<Span> {
    if let Item::Import(import) = item { Some(import.span) } else { None }
}
