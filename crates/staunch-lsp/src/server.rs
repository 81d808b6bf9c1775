//! The main loop, on one thread: messages in order, and diagnostics whenever none is waiting.
//!
//! An edit only changes the text. So a burst of edits costs one analysis, and a lone edit waits for no timer.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use gen_lsp_types::{self as lsp, LspNotificationMethod as Note, LspRequestMethod as Method};
use lsp_server::{ErrorCode, Message, Notification, Request, Response, ResponseError};
use serde_json::Value;
use staunch_host::machine::is_running;

use crate::capabilities::{self, ClientSupport};
use crate::features::{self, Published};
use crate::transport::{Inbox, Incoming};
use crate::workspace::Workspace;
use crate::{Ending, Settings};

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

pub struct Server<'a> {
    inbox: Inbox,
    output: &'a mut dyn Write,
    phase: Phase,
    workspace: Workspace,
    published: Published,
    /// Whether something has changed since diagnostics were last published.
    is_stale: bool,
    /// Whether the client is still to be asked to watch the disk.
    must_register_watchers: bool,
}

type Answer = Result<Value, ResponseError>;

impl<'a> Server<'a> {
    pub fn new(settings: Settings, inbox: Inbox, output: &'a mut dyn Write) -> Self {
        Self {
            inbox,
            output,
            phase: Phase::Starting,
            workspace: Workspace::new(settings),
            published: Published::default(),
            is_stale: false,
            must_register_watchers: false,
        }
    }

    pub fn run(mut self) -> io::Result<Ending> {
        loop {
            let message = match self.inbox.next() {
                Incoming::Message(message) => message,
                Incoming::End => break,
                Incoming::Malformed(reason) => return Ok(Ending::Malformed(reason)),
            };
            match message {
                Message::Request(Request { id, method, params }) => {
                    let response_result = if self.inbox.is_cancelled(&id) {
                        Err(error(ErrorCode::RequestCanceled, "cancelled"))
                    } else {
                        guarded(|| self.request(&method, params)).and_then(|answer| answer)
                    };
                    self.send(Response { id, response_result })?;
                }
                Message::Notification(it) if Note::from(&*it.method) == Note::Exit => break,
                Message::Notification(it) if self.phase == Phase::Serving => self.notification(it)?,
                Message::Notification(_) | Message::Response(_) => {}
            }
            if self.is_stale && self.phase == Phase::Serving {
                self.publish()?;
            }
        }
        Ok(if self.phase == Phase::ShutDown { Ending::Orderly } else { Ending::Abrupt })
    }

    fn send(&mut self, message: impl Into<Message>) -> io::Result<()> {
        message.into().write(&mut self.output)
    }

    /// Analyses the open documents and publishes their diagnostics. It returns early if a message arrives; the analyses
    /// that are done stay cached for the next attempt.
    fn publish(&mut self) -> io::Result<()> {
        let mut other_documents = Vec::new();
        for uri in self.workspace.files.other_uris() {
            if self.inbox.has_message() {
                return Ok(());
            }
            other_documents.extend(guarded(|| features::of_document(&mut self.workspace, &uri)).ok().flatten());
        }
        let mut analyses = Vec::new();
        for path in self.workspace.files.open_paths() {
            if self.inbox.has_message() {
                return Ok(());
            }
            analyses.extend(guarded(|| self.workspace.analysis_of(&path)).ok().flatten());
        }
        self.is_stale = false;
        self.workspace.keep_only(&analyses);
        for params in guarded(|| self.published.update(&self.workspace, &analyses, other_documents)).unwrap_or_default()
        {
            self.send(Notification::new(Note::TextDocumentPublishDiagnostics.into(), params))?;
        }
        Ok(())
    }

    fn request(&mut self, method: &str, params: Value) -> Answer {
        match (self.phase, Method::from(method)) {
            (Phase::Starting, Method::Initialize) => {
                answer::<lsp::InitializeRequest>(params, |params| Ok(self.initialize(params)))
            }
            (Phase::Starting, _) => Err(error(ErrorCode::ServerNotInitialized, "`initialize` must come first")),
            (Phase::ShutDown, _) => Err(error(ErrorCode::InvalidRequest, "the server has shut down")),
            (_, Method::Initialize) => Err(error(ErrorCode::InvalidRequest, "the server is initialized already")),
            (_, Method::Shutdown) => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (_, method) => match params["textDocument"]["uri"].as_str().map(lsp::Uri::from) {
                Some(uri) => self.workspace.seen_from(&uri, |workspace| feature(workspace, method, params)),
                None => feature(&mut self.workspace, method, params),
            },
        }
    }

    fn initialize(&mut self, params: lsp::InitializeParams) -> lsp::InitializeResult {
        // Watch the editor's process only if it is visible now. A server in a container never sees it, and must not
        // conclude that it has ended.
        if let Some(process_id) = params.process_id.and_then(|id| u32::try_from(id).ok()).filter(|&id| is_running(id)) {
            self.inbox.end_with_process(process_id);
        }
        let client = ClientSupport::of(&params.capabilities);
        self.workspace.client = client;
        self.must_register_watchers = client.file_watchers;
        capabilities::folders(params).iter().for_each(|folder| self.workspace.add_folder(folder));
        self.phase = Phase::Serving;
        capabilities::of_server(client)
    }

    fn notification(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        if Note::from(&*method) == Note::Initialized && std::mem::take(&mut self.must_register_watchers) {
            return self.send(Request::new(
                0.into(),
                Method::ClientRegisterCapability.into(),
                capabilities::watchers(),
            ));
        }
        self.is_stale = true;
        // A notification has no answer, so only the log can tell of a bad one.
        if let Ok(Err(error)) = guarded(|| change(&mut self.workspace, Note::from(&*method), params)) {
            log::warn!("ignored a malformed `{method}`: {error}");
        }
        Ok(())
    }
}

fn feature(workspace: &mut Workspace, method: Method<'_>, params: Value) -> Answer {
    match method {
        Method::TextDocumentHover => {
            answer::<lsp::HoverRequest>(params, |it| Ok(features::hover(workspace, &it.text_document_position_params)))
        }
        Method::TextDocumentDefinition => answer::<lsp::DefinitionRequest>(params, |it| {
            Ok(features::definition(workspace, &it.text_document_position_params))
        }),
        Method::TextDocumentReferences => answer::<lsp::ReferencesRequest>(params, |it| {
            Ok(features::references(workspace, &it.text_document_position_params, it.context.include_declaration))
        }),
        Method::TextDocumentDocumentHighlight => answer::<lsp::DocumentHighlightRequest>(params, |it| {
            Ok(features::highlights(workspace, &it.text_document_position_params))
        }),
        Method::TextDocumentPrepareRename => answer::<lsp::PrepareRenameRequest>(params, |it| {
            features::prepare_rename(workspace, &it.text_document_position_params).map(Some)
        }),
        Method::TextDocumentRename => answer::<lsp::RenameRequest>(params, |it| {
            features::rename(workspace, &it.text_document_position_params, &it.new_name).map(Some)
        }),
        Method::TextDocumentCompletion => answer::<lsp::CompletionRequest>(params, |it| {
            Ok(features::completion(workspace, &it.text_document_position_params))
        }),
        Method::TextDocumentSignatureHelp => answer::<lsp::SignatureHelpRequest>(params, |it| {
            Ok(features::signature_help(workspace, &it.text_document_position_params))
        }),
        Method::TextDocumentDocumentSymbol => {
            answer::<lsp::DocumentSymbolRequest>(params, |it| Ok(features::symbols(workspace, &it.text_document.uri)))
        }
        Method::TextDocumentSemanticTokensFull => {
            answer::<lsp::SemanticTokensRequest>(params, |it| Ok(features::tokens(workspace, &it.text_document.uri)))
        }
        Method::TextDocumentFormatting => answer::<lsp::DocumentFormattingRequest>(params, |it| {
            Ok(features::formatting(&workspace.files, &it.text_document.uri))
        }),
        other => Err(error(ErrorCode::MethodNotFound, format!("unknown method `{other}`"))),
    }
}

fn change(workspace: &mut Workspace, method: Note<'_>, params: Value) -> serde_json::Result<()> {
    use serde_json::from_value;
    match method {
        Note::TextDocumentDidOpen => {
            workspace.open(from_value::<lsp::DidOpenTextDocumentParams>(params)?.text_document)
        }
        Note::TextDocumentDidChange => workspace.edit(from_value(params)?),
        Note::TextDocumentDidClose => {
            workspace.close(&from_value::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri);
        }
        Note::TextDocumentDidSave | Note::WorkspaceDidChangeWatchedFiles => workspace.forget_disk(),
        Note::WorkspaceDidChangeWorkspaceFolders => {
            let lsp::DidChangeWorkspaceFoldersParams { event } = from_value(params)?;
            event.removed.iter().for_each(|folder| workspace.remove_folder(&folder.uri));
            event.added.iter().for_each(|folder| workspace.add_folder(&folder.uri));
        }
        _ => {}
    }
    Ok(())
}

/// Decodes the parameters, calls `handle`, and encodes its result. An error from `handle` is shown to the user.
fn answer<R: lsp::Request>(params: Value, handle: impl FnOnce(R::Params) -> Result<R::Result, String>) -> Answer {
    let params = serde_json::from_value(params).map_err(|reason| error(ErrorCode::InvalidParams, reason))?;
    let result = handle(params).map_err(|reason| error(ErrorCode::RequestFailed, reason))?;
    serde_json::to_value(result).map_err(|reason| error(ErrorCode::InternalError, reason))
}

/// Turns a panic into an error response; the panic hook has already written it to stderr. The workspace stays
/// consistent, since an analysis is stored only once it is complete.
fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, ResponseError> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| error(ErrorCode::InternalError, "a bug in staunch; see its stderr"))
}

fn error(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError { code: code as i32, message: message.to_string(), data: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let answer = guarded(|| answer::<lsp::ShutdownRequest>(Value::Null, |()| panic!("in a handler")));
        assert_eq!(answer.unwrap_err().code, ErrorCode::InternalError as i32);
    }
}
