//! A name's declaration and documentation, and for a Stav field its merged values.

use std::rc::Rc;

use gen_lsp_types as lsp;
use staunch_core::editor::Kind;
use staunch_core::limits::Bytes;
use staunch_core::{Language, Span};
use staunch_stav::editor::{Merged, Usage};
use staunch_stav::{Contribution, Limits};

use super::markup;
use crate::checked::Checked;
use crate::workspace::{Cursor, Workspace};

/// The most values of a field that are shown, and the most contributions to each.
const MOST_SHOWN: usize = 5;

/// The limits of the evaluation behind a hover, low enough that no program blocks the server for long.
const FUEL: u64 = 1_000_000;
const SIZE: Bytes = Bytes(16 << 20);

pub fn hover(workspace: &mut Workspace, params: &lsp::TextDocumentPositionParams) -> Option<lsp::Hover> {
    let cursor = workspace.cursor(params)?;
    let checked = &cursor.checked;
    let reference = cursor.reference()?;
    let language = checked.program.language;
    let definition = checked.definition(reference);
    let is_markdown = workspace.client.markdown_in_hover;
    let mut declaration = definition.detail.clone();
    if is_markdown {
        let fence = backquotes_for(&declaration, 3);
        declaration = format!("{fence}{}\n{declaration}\n{fence}", language.name());
    }
    let mut sections = vec![declaration];
    if !definition.documentation.is_empty() {
        sections.push(definition.documentation.clone());
    }
    if let (Language::Stav, Kind::Field, Some(field)) = (language, definition.kind, definition.origin) {
        sections.extend(merged_values(workspace, &cursor, field, reference.span));
    }
    Some(lsp::Hover {
        contents: markup(sections.join("\n\n"), is_markdown).into(),
        range: Some(checked.range(reference.span)),
    })
}

fn merged_values(workspace: &mut Workspace, cursor: &Cursor, field: Span, name: Span) -> Option<String> {
    let here = &cursor.checked;
    // A library has values only in a program that imports it.
    let whole = match here.program.usage {
        Usage::Entry => Rc::clone(here),
        Usage::Library | Usage::Fragment => workspace.outermost(here.path(name.file))?,
    };
    let moved = |span: Span| Some(Span { file: whole.file(here.path(span.file))?, ..span });
    let limits = Limits { fuel: FUEL, size: SIZE, ..Limits::default() };
    match whole.values.as_ref()?.of_field(moved(field)?, moved(name)?, MOST_SHOWN + 1, limits) {
        Ok(places) if places.is_empty() => None,
        Ok(places) => Some(shown(&places, "\n- …", |place| format!("\n- {}", item(workspace, &whole, place)))),
        Err(failure) => Some(format!("No merged value: {}", failure.diagnostics.first()?.message)),
    }
    .map(|text| format!("---\n{text}"))
}

fn item(workspace: &Workspace, checked: &Checked, Merged { path, value, winners }: &Merged) -> String {
    let is_markdown = workspace.client.markdown_in_hover;
    let link = |span: Span| {
        let lsp::Location { uri, range } = checked.location(&workspace.files, span);
        let line = range.start.line + 1;
        let place = format!("{}:{line}", checked.sources[span.file].name());
        if is_markdown { format!("[{place}](<{uri}#L{line}>)") } else { place }
    };
    let origin = |winner: &Contribution| {
        let via = winner.included_at.map(|include| format!(", included at {}", link(include))).unwrap_or_default();
        format!("\n  - {} at {}{via}", winner.priority, link(winner.span))
    };
    let mut origins = Vec::from_iter(winners.iter().take(MOST_SHOWN * MOST_SHOWN).map(origin));
    origins.dedup();
    let setting = format!("{path} = {value}");
    let quotes = if is_markdown { backquotes_for(&setting, 1) } else { String::new() };
    format!("{quotes}{setting}{quotes}{}", shown(&origins, "\n  - …", String::clone))
}

/// The first few `items`, and `more` if there are others.
fn shown<T>(items: &[T], more: &str, line: impl Fn(&T) -> String) -> String {
    let mut text: String = items.iter().take(MOST_SHOWN).map(line).collect();
    if items.len() > MOST_SHOWN {
        text.push_str(more);
    }
    text
}

/// A Markdown fence for `code`: at least `least` backquotes, and more than any run of them in `code`.
fn backquotes_for(code: &str, least: usize) -> String {
    "`".repeat(code.split(|character| character != '`').map(|run| run.len() + 1).fold(least, usize::max))
}
