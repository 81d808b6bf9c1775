//! What could stand at the cursor. The client narrows the list as the user types.

use std::collections::BTreeSet;

use gen_lsp_types::{self as lsp, CompletionItemKind as Icon};
use staunch_core::editor::Kind;

use super::documentation;
use crate::lines;
use crate::repair::PLACEHOLDER;
use crate::workspace::Workspace;

pub fn completion(
    workspace: &mut Workspace,
    params: &lsp::TextDocumentPositionParams,
) -> Option<lsp::CompletionResponse> {
    let path = workspace.files.path(&params.text_document.uri);
    let cursor = lines::offset(&workspace.files.document(&path)?.text, params.position);
    let client = workspace.client;
    workspace.repaired(&path, cursor, &[PLACEHOLDER], |checked| {
        let completion = checked.index.completion.as_ref()?;
        let file = checked.file(&path)?;
        let range = checked.lines(file).range(cursor.min(completion.start as usize)..cursor);
        let mut items = Vec::new();
        let mut seen = BTreeSet::new();
        for candidate in &completion.candidates {
            let definition = &checked.index.definitions[candidate.definition];
            let suffix = candidate.suffix;
            let is_placeholder = definition.origin.is_some_and(|origin| checked.index.has_cursor(origin));
            if is_placeholder || !seen.insert((&definition.name, suffix)) {
                continue;
            }
            let new_text = format!("{}{suffix}", definition.name);
            items.push(lsp::CompletionItem {
                label: new_text.trim_end().into(),
                kind: Some(icon(definition.kind, client.newer_completion_kinds)),
                detail: definition.detail.lines().next().map(|line| line.trim_end_matches([' ', '{', '=']).into()),
                documentation: documentation(&definition.documentation, client.markdown_in_completion),
                sort_text: Some(format!("{:07}", items.len())),
                text_edit: Some(lsp::TextEdit { range, new_text }.into()),
                ..Default::default()
            });
        }
        Some(items.into())
    })
}

fn icon(kind: Kind, has_newer_kinds: bool) -> Icon {
    match kind {
        Kind::Struct if !has_newer_kinds => Icon::Class,
        Kind::Variant | Kind::Constant | Kind::State if !has_newer_kinds => Icon::Value,
        Kind::File => Icon::File,
        Kind::Module => Icon::Module,
        Kind::Struct => Icon::Struct,
        Kind::Enum => Icon::Enum,
        Kind::Variant => Icon::EnumMember,
        Kind::Field => Icon::Field,
        Kind::Block => Icon::Constructor,
        Kind::Label => Icon::Reference,
        Kind::Function => Icon::Function,
        Kind::Method => Icon::Method,
        Kind::Parameter | Kind::Variable => Icon::Variable,
        Kind::Constant => Icon::Constant,
        Kind::State => Icon::Event,
        Kind::Property => Icon::Property,
        Kind::Keyword => Icon::Keyword,
    }
}
