//! The errors and warnings of every open document's program, in whichever file they are.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use gen_lsp_types::{self as lsp, Uri};
use staunch_core::{Diagnostic, Severity};

use crate::checked::Checked;
use crate::files::Files;

/// The diagnostics that one program gives one file. More would only slow the editor.
const MOST_SHOWN: usize = 1000;

/// What the client has been told of each file.
#[derive(Default)]
pub struct Published(BTreeMap<String, lsp::PublishDiagnosticsParams>);

impl Published {
    /// What to send, so that the client shows just the diagnostics of these programs.
    pub fn update(&mut self, files: &Files, programs: &[Rc<Checked>]) -> Vec<lsp::PublishDiagnosticsParams> {
        let open = files.open_paths();
        let mut by_file = BTreeMap::from_iter(open.iter().map(|path| (path.as_path(), Vec::new())));
        for (_, checked) in BTreeMap::from_iter(programs.iter().map(|checked| (&checked.program, checked))) {
            for (path, found) in of_program(files, checked) {
                // Several programs may share a file.
                let known = by_file.entry(path).or_default();
                let new = Vec::from_iter(found.into_iter().filter(|diagnostic| !known.contains(diagnostic)));
                known.extend(new);
            }
        }
        let now = by_file.into_iter().map(|(path, diagnostics)| {
            let (uri, version) = (files.uri(path), files.document(path).map(|document| document.version));
            (uri.to_string(), lsp::PublishDiagnosticsParams { uri, version, diagnostics })
        });
        let before = std::mem::replace(&mut self.0, now.collect());
        let cleared = before.keys().filter(|uri| !self.0.contains_key(*uri)).map(|uri| lsp::PublishDiagnosticsParams {
            uri: Uri::from(uri.as_str()),
            version: None,
            diagnostics: Vec::new(),
        });
        let changed = self.0.iter().filter(|(uri, params)| before.get(*uri) != Some(params));
        cleared.chain(changed.map(|(_, params)| params.clone())).collect()
    }
}

fn of_program<'a>(files: &Files, checked: &'a Checked) -> BTreeMap<&'a Path, Vec<lsp::Diagnostic>> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for diagnostic in checked.diagnostics.iter() {
        let path = diagnostic.span().map_or(&*checked.program.entry, |span| checked.path(span.file));
        let found = by_file.entry(path).or_default();
        if found.len() < MOST_SHOWN {
            found.push(converted(files, checked, diagnostic));
        }
    }
    by_file
}

fn converted(files: &Files, checked: &Checked, diagnostic: &Diagnostic) -> lsp::Diagnostic {
    let (primary, secondary): (Vec<_>, Vec<_>) = diagnostic.labels.iter().partition(|label| label.primary);
    let mut lines = vec![diagnostic.message.clone()];
    lines.extend(primary.into_iter().map(|label| label.message.clone()).filter(|message| !message.is_empty()));
    lines.extend(diagnostic.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
    let related = Vec::from_iter(secondary.into_iter().map(|label| lsp::DiagnosticRelatedInformation {
        location: checked.location(files, label.span),
        message: label.message.clone(),
    }));
    lsp::Diagnostic {
        range: diagnostic.span().map(|span| checked.range(span)).unwrap_or_default(),
        severity: Some(match diagnostic.severity {
            Severity::Error => lsp::DiagnosticSeverity::Error,
            Severity::Warning => lsp::DiagnosticSeverity::Warning,
        }),
        code: diagnostic.code.map(|code| code.to_owned().into()),
        source: Some("staunch".into()),
        message: lines.join("\n").into(),
        related_information: Some(related).filter(|related| !related.is_empty()),
        ..Default::default()
    }
}
