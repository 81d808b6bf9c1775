//! The errors and warnings of every open document's program, in whichever file they are.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use gen_lsp_types::{self as lsp, Uri};
use staunch_core::{Diagnostic, Severity};

use crate::checked::Checked;
use crate::workspace::Workspace;

/// The most diagnostics that one program shows in one file. More would only slow the editor.
const MOST_SHOWN: usize = 1000;

/// What the client has been told of each file.
#[derive(Default)]
pub struct Published(BTreeMap<String, lsp::PublishDiagnosticsParams>);

impl Published {
    /// The notifications that bring the client up to date: one for each file whose diagnostics have changed or gone.
    ///
    /// `other_documents` has the diagnostics of the documents that are not current, because their file is also open
    /// under another URI.
    pub fn update(
        &mut self,
        workspace: &Workspace,
        programs: &[Rc<Checked>],
        other_documents: Vec<lsp::PublishDiagnosticsParams>,
    ) -> Vec<lsp::PublishDiagnosticsParams> {
        let files = &workspace.files;
        let open = files.open_paths();
        let mut by_file = BTreeMap::from_iter(open.iter().map(|path| (path.as_path(), Vec::new())));
        for (_, checked) in BTreeMap::from_iter(programs.iter().map(|checked| (&checked.program, checked))) {
            for (path, found) in of_program(workspace, checked) {
                // Several programs may share a file.
                let known = by_file.entry(path).or_default();
                let new = Vec::from_iter(found.into_iter().filter(|diagnostic| !known.contains(diagnostic)));
                known.extend(new);
            }
        }
        let now = by_file.into_iter().map(|(path, diagnostics)| {
            let uri = files.uri(path);
            let version = files.document(path).map(|document| document.version);
            lsp::PublishDiagnosticsParams { uri, version, diagnostics }
        });
        let now = now.chain(other_documents).map(|params| (params.uri.to_string(), params));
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

/// The diagnostics of one document, for its own text.
pub fn of_document(workspace: &mut Workspace, uri: &Uri) -> Option<lsp::PublishDiagnosticsParams> {
    workspace.seen_from(uri, |workspace| {
        let (checked, file) = workspace.analysed(uri)?;
        let diagnostics = of_program(workspace, &checked).remove(checked.path(file)).unwrap_or_default();
        let version = workspace.files.document_at(uri).map(|document| document.version);
        Some(lsp::PublishDiagnosticsParams { uri: uri.clone(), version, diagnostics })
    })
}

fn of_program<'a>(workspace: &Workspace, checked: &'a Checked) -> BTreeMap<&'a Path, Vec<lsp::Diagnostic>> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for diagnostic in checked.diagnostics.iter() {
        let path = diagnostic.span().map_or(&*checked.program.entry, |span| checked.path(span.file));
        let found = by_file.entry(path).or_default();
        if found.len() < MOST_SHOWN {
            found.push(converted(workspace, checked, diagnostic));
        }
    }
    by_file
}

fn converted(workspace: &Workspace, checked: &Checked, diagnostic: &Diagnostic) -> lsp::Diagnostic {
    let (primary, secondary): (Vec<_>, Vec<_>) = diagnostic.labels.iter().partition(|label| label.primary);
    let mut lines = vec![diagnostic.message.clone()];
    lines.extend(primary.into_iter().map(|label| label.message.clone()).filter(|message| !message.is_empty()));
    lines.extend(diagnostic.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
    let mut related = Vec::new();
    for label in secondary {
        let location = checked.location(&workspace.files, label.span);
        if workspace.client.related_information {
            related.push(lsp::DiagnosticRelatedInformation { location, message: label.message.clone() });
        } else {
            let file = checked.sources[label.span.file].name();
            lines.push(format!("{file}:{}: {}", location.range.start.line + 1, label.message));
        }
    }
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
