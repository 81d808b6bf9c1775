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
pub use diagnostics::Published;
pub use formatting::formatting;
pub use hover::hover;
pub use navigation::{definition, highlights, references};
pub use rename::{prepare_rename, rename};
pub use signature::signature_help;
pub use symbols::symbols;
pub use tokens::{legend, tokens};

fn markdown(text: impl Into<String>) -> lsp::MarkupContent {
    lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: text.into() }
}

fn documentation(text: &str) -> Option<lsp::Documentation> {
    (!text.is_empty()).then(|| markdown(text).into())
}
