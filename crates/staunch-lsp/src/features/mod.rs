//! What an editor can ask for. Each feature serves all three languages.

mod completion;
mod diagnostics;
mod formatting;
mod hover;
mod navigation;
mod rename;
mod signature;
mod symbols;
mod tokens;

use gen_lsp_types as lsp;

pub use completion::completion;
pub use diagnostics::{Published, of_document};
pub use formatting::formatting;
pub use hover::hover;
pub use navigation::{definition, highlights, references};
pub use rename::{prepare_rename, rename};
pub use signature::signature_help;
pub use symbols::symbols;
pub use tokens::{legend, tokens};

fn markup(text: String, is_markdown: bool) -> lsp::MarkupContent {
    let kind = if is_markdown { lsp::MarkupKind::Markdown } else { lsp::MarkupKind::PlainText };
    lsp::MarkupContent { kind, value: text }
}

fn documentation(text: &str, is_markdown: bool) -> Option<lsp::Documentation> {
    match text {
        "" => None,
        _ if is_markdown => Some(markup(text.into(), true).into()),
        _ => Some(lsp::Documentation::String(text.into())),
    }
}
