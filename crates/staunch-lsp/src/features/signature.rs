//! The parameters of the call around the cursor.

use gen_lsp_types as lsp;

use super::documentation;
use crate::lines;
use crate::repair::PLACEHOLDER;
use crate::workspace::Workspace;

pub fn signature_help(
    workspace: &mut Workspace,
    params: &lsp::TextDocumentPositionParams,
) -> Option<lsp::SignatureHelp> {
    let path = workspace.files.path(&params.text_document.uri);
    let cursor = lines::offset(&workspace.files.document(&path)?.text, params.position);
    let client = workspace.client;
    // Try the placeholder first, for an argument that is not typed yet. Beside an existing argument it may break the
    // syntax, so also try nothing.
    workspace.repaired(&path, cursor, &[PLACEHOLDER, ""], |checked| {
        let call = checked.index.call?;
        let callee = checked.definition(checked.index.references_at(call.callee).last()?);
        let label = &callee.detail;
        let ranges = callee.parameters.as_ref()?;
        let written = Vec::from_iter(ranges.iter().map(|range| &label[range.clone()]));
        let active = match call.keyword {
            Some(keyword) => by_name(&written, &checked.text(keyword).replace(PLACEHOLDER, "")),
            None => by_position(&written, call.position),
        };
        let units = |offset: usize| label[..offset].encode_utf16().count() as u32;
        let parameters = ranges.iter().map(|range| lsp::ParameterInformation {
            label: match client.parameter_offsets {
                true => (units(range.start), units(range.end)).into(),
                false => lsp::ParameterInformationLabel::String(label[range.clone()].into()),
            },
            documentation: None,
        });
        let signature = lsp::SignatureInformation {
            label: label.clone(),
            documentation: documentation(&callee.documentation, client.markdown_in_signature),
            parameters: Some(parameters.collect()),
            active_parameter: None,
        };
        let active_parameter = active.map(|index| (index as u32).into());
        Some(lsp::SignatureHelp { signatures: vec![signature], active_signature: Some(0), active_parameter })
    })
}

/// The parameter so called, or else a `**rest`.
fn by_name(parameters: &[&str], name: &str) -> Option<usize> {
    let is_it = |parameter: &&str| parameter.split([' ', ':', '=']).next() == Some(name);
    parameters.iter().position(is_it).or(parameters.iter().position(|parameter| parameter.starts_with("**")))
}

/// A `*rest` takes every argument from its own position on, and after a bare `*` or a `**rest` none is left.
fn by_position(parameters: &[&str], position: usize) -> Option<usize> {
    match parameters.iter().take(position + 1).position(|parameter| parameter.starts_with('*')) {
        Some(rest) => Some(rest).filter(|&rest| parameters[rest] != "*" && !parameters[rest].starts_with("**")),
        None => (position < parameters.len()).then_some(position),
    }
}
