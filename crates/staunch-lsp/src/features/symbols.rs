//! The outline of a document.

use gen_lsp_types::{self as lsp, SymbolKind as Icon};
use staunch_core::editor::{Heading, Kind};

use crate::checked::Checked;
use crate::workspace::Workspace;

/// The levels of an outline. A client's JSON parser may refuse many more.
const DEEPEST: usize = 24;

pub fn symbols(workspace: &mut Workspace, uri: &lsp::Uri) -> Option<lsp::DocumentSymbolResponse> {
    let (checked, file) = workspace.analysed(uri)?;
    let headings = Vec::from_iter(checked.index.headings.iter().filter(|heading| heading.span.file == file));
    let symbols = nested(&checked, &headings, DEEPEST, workspace.client.newer_symbol_kinds);
    if workspace.client.nested_symbols {
        return Some(symbols.into());
    }
    let mut list = Vec::new();
    flatten(symbols, uri, None, &mut list);
    Some(list.into())
}

/// Adds `symbols` to `list`, each before its children, which name it as their container.
fn flatten(
    symbols: Vec<lsp::DocumentSymbol>,
    uri: &lsp::Uri,
    container: Option<&str>,
    list: &mut Vec<lsp::SymbolInformation>,
) {
    for lsp::DocumentSymbol { name, kind, range, children, .. } in symbols {
        let container_name = container.map(String::from);
        #[expect(deprecated, reason = "the field must be given")]
        list.push(lsp::SymbolInformation {
            deprecated: None,
            location: lsp::Location { uri: uri.clone(), range },
            base_symbol_information: lsp::BaseSymbolInformation {
                name: name.clone(),
                kind,
                tags: None,
                container_name,
            },
        });
        flatten(children.unwrap_or_default(), uri, Some(&name), list);
    }
}

fn nested(
    checked: &Checked,
    mut headings: &[&Heading],
    levels: usize,
    has_newer_kinds: bool,
) -> Vec<lsp::DocumentSymbol> {
    let mut symbols = Vec::new();
    while let Some((heading, rest)) = headings.split_first().filter(|_| levels > 0) {
        let inner;
        (inner, headings) = rest.split_at(rest.iter().take_while(|it| heading.extent.covers(it.extent)).count());
        let declared = checked.index.references_at(heading.span).last().map(|it| checked.definition(it));
        let detail = declared.map(|it| &it.detail).filter(|it| heading.kind != Kind::Block && !it.contains('\n'));
        #[expect(deprecated, reason = "the field must be given")]
        symbols.push(lsp::DocumentSymbol {
            // The protocol forbids a blank name, which an error tag can have.
            name: if heading.title.trim().is_empty() { format!("{:?}", heading.title) } else { heading.title.clone() },
            detail: detail.cloned(),
            kind: icon(heading.kind, has_newer_kinds),
            tags: None,
            deprecated: None,
            range: checked.range(heading.extent),
            selection_range: checked.range(heading.span),
            children: Some(nested(checked, inner, levels - 1, has_newer_kinds)),
        });
    }
    symbols
}

fn icon(kind: Kind, has_newer_kinds: bool) -> Icon {
    match kind {
        Kind::Struct if !has_newer_kinds => Icon::Class,
        Kind::Block if !has_newer_kinds => Icon::Namespace,
        Kind::Variant | Kind::Label | Kind::Keyword | Kind::State if !has_newer_kinds => Icon::Constant,
        Kind::File => Icon::File,
        Kind::Module => Icon::Module,
        Kind::Struct => Icon::Struct,
        Kind::Enum => Icon::Enum,
        Kind::Variant => Icon::EnumMember,
        Kind::Field => Icon::Field,
        Kind::Block => Icon::Object,
        Kind::Label | Kind::Keyword => Icon::Key,
        Kind::Function => Icon::Function,
        Kind::Method => Icon::Method,
        Kind::Parameter | Kind::Variable => Icon::Variable,
        Kind::Constant => Icon::Constant,
        Kind::State => Icon::Event,
        Kind::Property => Icon::Property,
    }
}
