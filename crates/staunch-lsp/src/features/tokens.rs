//! Semantic tokens. They cover keywords, literals and comments too, so an editor needs no grammar of its own.

use gen_lsp_types as lsp;
use staunch_core::Span;
use staunch_core::editor::{Class, Kind, Role, Token};

use crate::checked::Checked;
use crate::language::grammar;
use crate::workspace::Workspace;

const TYPES: [&str; 16] = [
    "keyword",
    "number",
    "string",
    "comment",
    "namespace",
    "struct",
    "enum",
    "enumMember",
    "property",
    "macro",
    "function",
    "method",
    "parameter",
    "variable",
    "event",
    "interface",
];

/// The bit of each is its position.
const MODIFIERS: [&str; 4] = ["declaration", "modification", "readonly", "defaultLibrary"];

pub fn legend() -> lsp::SemanticTokensLegend {
    lsp::SemanticTokensLegend {
        token_types: TYPES.map(String::from).into(),
        token_modifiers: MODIFIERS.map(String::from).into(),
    }
}

pub fn tokens(workspace: &mut Workspace, uri: &lsp::Uri) -> Option<lsp::SemanticTokens> {
    let (checked, file) = workspace.analysed(uri)?;
    let text = checked.sources[file].text();
    let lines = checked.lines(file);
    let mut data = Vec::new();
    let mut previous = lsp::Position::default();
    for token in (grammar(checked.program.language).tokens)(text) {
        let token = Token { span: Span { file, ..token.span }, ..token };
        let Some((name, token_modifiers_bitset)) = style(&checked, &token) else { continue };
        let token_type = TYPES.iter().position(|known| *known == name)? as u32;
        // Not every client takes a token of several lines.
        let mut offset = token.span.start as usize;
        for piece in text[token.span.range()].split(['\r', '\n']) {
            let lsp::Range { start, end } = lines.range(offset..offset + piece.len());
            offset += piece.len() + 1;
            if !piece.is_empty() {
                let delta_line = start.line - previous.line;
                let delta_start = start.character - if delta_line == 0 { previous.character } else { 0 };
                let length = end.character - start.character;
                data.push(lsp::SemanticToken { delta_line, delta_start, length, token_type, token_modifiers_bitset });
                previous = start;
            }
        }
    }
    Some(lsp::SemanticTokens { result_id: None, data })
}

/// Its type and its modifiers. Punctuation has none, and nor has a name whose meaning is unknown.
fn style(checked: &Checked, token: &Token) -> Option<(&'static str, u32)> {
    let reference = match token.kind {
        Class::Keyword => return Some(("keyword", 0)),
        Class::Number => return Some(("number", 0)),
        Class::String => return Some(("string", 0)),
        Class::Comment => return Some(("comment", 0)),
        Class::Punctuation => return None,
        Class::Name => checked.index.references_at(token.span).last()?,
    };
    let definition = checked.definition(reference);
    let name = match definition.kind {
        Kind::File | Kind::Module => "namespace",
        Kind::Struct => "struct",
        Kind::Enum => "enum",
        Kind::Variant | Kind::Label => "enumMember",
        Kind::Field => "property",
        Kind::Block => "macro",
        Kind::Function => "function",
        Kind::Method => "method",
        Kind::Parameter => "parameter",
        Kind::Variable | Kind::Constant => "variable",
        Kind::State => "event",
        Kind::Property => "interface",
        Kind::Keyword => "keyword",
    };
    let modifiers = [
        reference.role == Role::Declaration,
        reference.role == Role::Write,
        definition.kind == Kind::Constant,
        definition.origin.is_none(),
    ];
    Some((name, modifiers.into_iter().zip(0..).map(|(is_set, bit)| u32::from(is_set) << bit).sum()))
}
