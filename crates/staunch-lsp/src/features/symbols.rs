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
    Some(nested(&checked, &headings, DEEPEST).into())
}

fn nested(checked: &Checked, mut headings: &[&Heading], levels: usize) -> Vec<lsp::DocumentSymbol> {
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
            kind: icon(heading.kind),
            tags: None,
            deprecated: None,
            range: checked.range(heading.extent),
            selection_range: checked.range(heading.span),
            children: Some(nested(checked, inner, levels - 1)),
        });
    }
    symbols
}

fn icon(kind: Kind) -> Icon {
    match kind {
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
