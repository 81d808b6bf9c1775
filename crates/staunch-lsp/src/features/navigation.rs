//! From a name to its definition, and to its other occurrences.

use std::collections::BTreeSet;

use gen_lsp_types as lsp;
use staunch_core::editor::{Kind, Role};

use crate::loader::Drafts;
use crate::workspace::Workspace;

pub fn definition(
    workspace: &mut Workspace,
    params: &lsp::TextDocumentPositionParams,
) -> Option<lsp::DefinitionResponse> {
    let cursor = workspace.cursor(params)?;
    // A shorthand both declares a binding and names a field. Go to the field, since the binding is right here.
    let is_shared = cursor.references().len() > 1;
    let references = cursor.references().iter().filter(|it| !is_shared || it.role != Role::Declaration);
    let origins = references.filter_map(|reference| cursor.checked.definition(reference).origin);
    let locations = Vec::from_iter(origins.map(|origin| cursor.checked.location(&workspace.files, origin)));
    (!locations.is_empty()).then(|| lsp::Definition::LocationList(locations).into())
}

pub fn references(
    workspace: &mut Workspace,
    params: &lsp::TextDocumentPositionParams,
    includes_declaration: bool,
) -> Option<Vec<lsp::Location>> {
    let cursor = workspace.cursor(params)?;
    let here = &cursor.checked;
    let reference = cursor.reference()?;
    let definition = here.definition(reference);
    let Some(origin) = here.origin(definition) else {
        let uses = here.index.references.iter().filter(|it| it.definition == reference.definition);
        return Some(uses.map(|it| here.location(&workspace.files, it.span)).collect());
    };
    // Only the files that contain this word are analysed. For a file, every spelling of its path contains its stem.
    let is_file = definition.kind == Kind::File;
    let word = if is_file { origin.path.file_stem()?.to_str()? } else { &definition.name };
    let mut found = BTreeSet::new();
    for program in workspace.related(&cursor, definition.kind, &[word]).programs {
        let checked = workspace.check(&program, &Drafts::new(), None);
        let references =
            checked.references_to(origin).filter(|it| includes_declaration || it.role != Role::Declaration);
        found.extend(references.map(|it| (checked.path(it.span.file).to_owned(), checked.range(it.span))));
    }
    Some(found.into_iter().map(|(path, range)| lsp::Location { uri: workspace.files.uri(&path), range }).collect())
}

pub fn highlights(
    workspace: &mut Workspace,
    params: &lsp::TextDocumentPositionParams,
) -> Option<Vec<lsp::DocumentHighlight>> {
    let cursor = workspace.cursor(params)?;
    let checked = &cursor.checked;
    let definition = cursor.reference()?.definition;
    let references = checked.index.references_in(cursor.place.file).iter().filter(|it| it.definition == definition);
    let highlights = references.map(|reference| {
        let kind = match reference.role {
            Role::Read => lsp::DocumentHighlightKind::Read,
            Role::Declaration | Role::Write => lsp::DocumentHighlightKind::Write,
        };
        lsp::DocumentHighlight { range: checked.range(reference.span), kind: Some(kind) }
    });
    Some(highlights.collect())
}
