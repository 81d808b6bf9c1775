//! What the client and the server tell each other at the start.

use gen_lsp_types as lsp;
use staunch_core::Language;

use crate::features;

pub fn of_server() -> lsp::InitializeResult {
    let characters = |all: &str| Some(all.chars().map(String::from).collect());
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::Incremental),
        save: Some(true.into()),
        ..Default::default()
    };
    let tokens =
        lsp::SemanticTokensOptions { legend: features::legend(), full: Some(true.into()), ..Default::default() };
    let folders =
        lsp::WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(true.into()) };
    let capabilities = lsp::ServerCapabilities {
        position_encoding: Some(lsp::PositionEncodingKind::UTF16),
        text_document_sync: Some(sync.into()),
        completion_provider: Some(lsp::CompletionOptions { trigger_characters: characters("."), ..Default::default() }),
        hover_provider: Some(true.into()),
        signature_help_provider: Some(lsp::SignatureHelpOptions {
            trigger_characters: characters("(,["),
            ..Default::default()
        }),
        definition_provider: Some(true.into()),
        references_provider: Some(true.into()),
        document_highlight_provider: Some(true.into()),
        document_symbol_provider: Some(true.into()),
        document_formatting_provider: Some(true.into()),
        rename_provider: Some(lsp::RenameOptions { prepare_provider: Some(true), ..Default::default() }.into()),
        semantic_tokens_provider: Some(tokens.into()),
        workspace: Some(lsp::WorkspaceOptions { workspace_folders: Some(folders), ..Default::default() }),
        ..Default::default()
    };
    let server_info = lsp::ServerInfo { name: "staunch".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
    lsp::InitializeResult { capabilities, server_info: Some(server_info) }
}

pub fn folders(params: lsp::InitializeParams) -> Vec<lsp::Uri> {
    match params.workspace_folders_initialize_params.workspace_folders {
        Some(lsp::WorkspaceFolders::WorkspaceFolderList(folders)) if !folders.is_empty() => {
            folders.into_iter().map(|folder| folder.uri).collect()
        }
        #[expect(deprecated, reason = "some clients send nothing else")]
        _ => params.root_uri.into_iter().collect(),
    }
}

pub fn can_watch_files(params: &lsp::InitializeParams) -> bool {
    let watching = params.capabilities.workspace.as_ref().and_then(|it| it.did_change_watched_files.as_ref());
    watching.is_some_and(|watching| watching.dynamic_registration == Some(true))
}

/// Asks the client to tell of changes to source files on the disk.
pub fn watchers() -> lsp::RegistrationParams {
    let pattern = format!("**/*.{{{}}}", Language::ALL.map(Language::extensions).concat().join(","));
    let registration = lsp::Registration {
        id: "sources".into(),
        method: lsp::LspNotificationMethod::WorkspaceDidChangeWatchedFiles.into(),
        register_options: Some(serde_json::json!({ "watchers": [{ "globPattern": pattern }] })),
    };
    lsp::RegistrationParams { registrations: vec![registration] }
}
