//! A pretend editor on a folder. A place is given as some text of a file, with a `‸` for the cursor.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::Client;

const CURSOR: char = '‸';

/// Each test has this in its URIs, and an editor's own spelling of it.
const FOLDER: (&str, &str) = ("my café", "my%20caf%C3%A9");

const SCRATCH: &str = "untitled:scratch";

pub struct Editor {
    pub client: Client,
    temporary: TempDir,
    buffers: BTreeMap<String, String>,
    version: i64,
    /// The types of semantic tokens.
    legend: Value,
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("no string: {value}"))
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn position(text: &str, offset: usize) -> Value {
    let lines = Vec::from_iter(text[..offset].split('\n'));
    json!({ "line": lines.len() - 1, "character": lines[lines.len() - 1].encode_utf16().count() })
}

/// It panics on a position that does not exist.
fn offset(text: &str, position: &Value) -> usize {
    let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start = text.split_inclusive('\n').take(line).map(str::len).sum();
    let units = Vec::from_iter(text[start..].encode_utf16().take(column));
    assert!(units.len() == column && !units.contains(&10), "{position} is past the end of its line");
    start + String::from_utf16(&units).unwrap().len()
}

pub fn range(text: &str, range: &Value) -> std::ops::Range<usize> {
    offset(text, &range["start"])..offset(text, &range["end"])
}

pub fn edited(old: &str, edits: &Value) -> String {
    let mut new = old.to_owned();
    items(edits).iter().rev().for_each(|edit| new.replace_range(range(old, &edit["range"]), text(&edit["newText"])));
    new
}

/// All that the server asks about.
fn modern_capabilities() -> Value {
    let formats = ["markdown", "plaintext"];
    let kinds = json!({ "valueSet": Vec::from_iter(1..=25) });
    let signature = json!({ "documentationFormat": formats, "parameterInformation": { "labelOffsetSupport": true } });
    json!({ "textDocument": {
        "hover": { "contentFormat": formats },
        "completion": { "completionItem": { "documentationFormat": formats }, "completionItemKind": kinds },
        "signatureHelp": { "signatureInformation": signature },
        "documentSymbol": { "hierarchicalDocumentSymbolSupport": true, "symbolKind": kinds },
        "rename": { "prepareSupport": true },
        "publishDiagnostics": { "relatedInformation": true },
    } })
}

impl Editor {
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::with_flags(files, &[])
    }

    pub fn with_flags(files: &[(&str, &str)], flags: &[&str]) -> Self {
        Self::start(files, flags, modern_capabilities())
    }

    pub fn start(files: &[(&str, &str)], flags: &[&str], capabilities: Value) -> Self {
        let temporary = TempDir::new().unwrap();
        for (name, text) in files.iter().chain([&(".keep", "")]) {
            let path = temporary.path().join(FOLDER.0).join(name);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
        let client = Client::start(&temporary.path().join(FOLDER.0), flags);
        let mut editor = Self { client, temporary, buffers: BTreeMap::new(), version: 0, legend: Value::Null };
        let folders = json!([{ "uri": editor.uri(""), "name": "" }]);
        let params =
            json!({ "processId": null, "rootUri": null, "capabilities": capabilities, "workspaceFolders": folders });
        let mut server = editor.client.request("initialize", params).unwrap();
        editor.legend = server["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"].take();
        editor.client.notify("initialized", json!({}));
        let scratch = json!({ "uri": SCRATCH, "languageId": "starlark", "version": 0, "text": "" });
        editor.client.notify("textDocument/didOpen", json!({ "textDocument": scratch }));
        editor
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.temporary.path().join(FOLDER.0).join(name)
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}/{}/{name}", self.temporary.path().display(), FOLDER.1)
    }

    fn name<'a>(&self, uri: &'a str) -> &'a str {
        uri.strip_prefix(&self.uri("")).unwrap_or_else(|| panic!("{uri} is outside the folder"))
    }

    /// Its buffer, or else what a buffer of it would hold.
    pub fn text(&self, name: &str) -> String {
        let saved = || fs::read_to_string(self.path(name)).unwrap().trim_start_matches('\u{feff}').into();
        self.buffers.get(name).cloned().unwrap_or_else(saved)
    }

    pub fn open(&mut self, name: &str) {
        if !self.buffers.contains_key(name) {
            self.set(name, &self.text(name));
        }
    }

    /// Gives a buffer this text, and opens it if need be.
    pub fn set(&mut self, name: &str, text: &str) {
        if self.buffers.insert(name.into(), text.into()).is_some() {
            return self.change(name, json!({ "text": text }));
        }
        let document = json!({ "uri": self.uri(name), "languageId": "", "version": 0, "text": text });
        self.client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Replaces the first `old` in a buffer, by an incremental change.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        self.open(name);
        let text = self.text(name);
        let start = text.find(old).unwrap();
        let range = json!({ "start": position(&text, start), "end": position(&text, start + old.len()) });
        self.buffers.insert(name.into(), text.replacen(old, new, 1));
        self.change(name, json!({ "range": range, "text": new }));
    }

    fn change(&mut self, name: &str, change: Value) {
        self.version += 1;
        let document = json!({ "uri": self.uri(name), "version": self.version });
        self.client.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [change] }));
    }

    pub fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.client.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// Waits until all diagnostics are in. They come in the order of their URIs, so those of a scratch buffer are last.
    fn settle(&mut self) {
        self.version += 1;
        let (version, client) = (self.version, &mut self.client);
        let params = json!({ "textDocument": { "uri": SCRATCH, "version": version }, "contentChanges": [] });
        client.notify("textDocument/didChange", params);
        client.until(|message| message["params"]["uri"] == SCRATCH && message["params"]["version"] == version);
    }

    /// The latest diagnostics of a file.
    pub fn published(&mut self, name: &str) -> Vec<Value> {
        self.settle();
        let latest = self.client.heard.iter().rfind(|message| message["params"]["uri"] == self.uri(name));
        latest.map_or(&[][..], |message| items(&message["params"]["diagnostics"])).into()
    }

    /// The code of each, and the text that it marks.
    pub fn diagnostics(&mut self, name: &str) -> Vec<String> {
        let (published, source) = (self.published(name), self.text(name));
        published.iter().map(|it| format!("{} {}", text(&it["code"]), &source[range(&source, &it["range"])])).collect()
    }

    pub fn ask_of(&mut self, method: &str, name: &str, mut params: Value) -> Result<Value, (i64, String)> {
        self.open(name);
        params["textDocument"] = json!({ "uri": self.uri(name) });
        self.client.request(&format!("textDocument/{method}"), params)
    }

    pub fn ask_at(&mut self, method: &str, name: &str, place: &str, mut params: Value) -> Result<Value, (i64, String)> {
        let source = self.text(name);
        let start = source.find(&place.replace(CURSOR, "")).unwrap_or_else(|| panic!("no `{place}` in {name}"));
        params["position"] = position(&source, start + place.find(CURSOR).unwrap());
        self.ask_of(method, name, params)
    }

    fn ask_while_typing(&mut self, method: &str, name: &str, typed: &str) -> Value {
        self.set(name, &typed.replace(CURSOR, ""));
        self.ask_at(method, name, typed, json!({})).unwrap()
    }

    pub fn hover(&mut self, name: &str, place: &str) -> String {
        let hover = self.ask_at("hover", name, place, json!({})).unwrap();
        hover["contents"]["value"].as_str().unwrap_or_default().replace(&self.uri(""), "")
    }

    /// Each as `file:line text`.
    fn locations(&self, locations: &Value) -> Vec<String> {
        let shown = |location: &Value| {
            let (name, line) =
                (self.name(text(&location["uri"])), location["range"]["start"]["line"].as_u64().unwrap());
            let source = self.text(name);
            format!("{name}:{} {}", line + 1, &source[range(&source, &location["range"])]).trim_end().into()
        };
        items(locations).iter().map(shown).collect()
    }

    pub fn definition(&mut self, name: &str, place: &str) -> Vec<String> {
        let found = self.ask_at("definition", name, place, json!({})).unwrap();
        self.locations(&found)
    }

    pub fn references(&mut self, name: &str, place: &str) -> Vec<String> {
        let found = self.ask_at("references", name, place, json!({ "context": { "includeDeclaration": true } }));
        self.locations(&found.unwrap())
    }

    /// The lines that would change, as `file: line`, or the reason to refuse.
    pub fn rename(&mut self, name: &str, place: &str, new_name: &str) -> Result<Vec<String>, String> {
        self.ask_at("prepareRename", name, place, json!({})).map_err(|error| error.1)?;
        let edit = self.ask_at("rename", name, place, json!({ "newName": new_name })).map_err(|error| error.1)?;
        let changes = BTreeMap::from_iter(edit["changes"].as_object().unwrap());
        let lines = changes.into_iter().flat_map(|(uri, edits)| {
            let (name, old) = (self.name(uri), self.text(self.name(uri)));
            let new = edited(&old, edits);
            let changed = old.lines().zip(new.lines()).filter(|(old, new)| old != new);
            Vec::from_iter(changed.map(|(_, line)| format!("{name}: {}", line.trim())))
        });
        Ok(lines.collect())
    }

    /// The labels that are offered when a buffer holds `typed`, in order.
    pub fn completions(&mut self, name: &str, typed: &str) -> Vec<String> {
        let offered = self.ask_while_typing("completion", name, typed);
        items(&offered).iter().map(|item| text(&item["label"]).into()).collect()
    }

    /// The signature when a buffer holds `typed`, with the active parameter in `«»`.
    pub fn signature(&mut self, name: &str, typed: &str) -> String {
        let help = self.ask_while_typing("signatureHelp", name, typed);
        let signature = &help["signatures"][0];
        let mut units = Vec::from_iter(signature["label"].as_str().unwrap_or_default().encode_utf16());
        if let Some(active) = help["activeParameter"].as_u64() {
            let ends = items(&signature["parameters"][active as usize]["label"]);
            ends.iter()
                .zip(['«', '»'])
                .rev()
                .for_each(|(end, mark)| units.insert(end.as_u64().unwrap() as usize, mark as u16));
        }
        String::from_utf16(&units).unwrap()
    }

    /// The names of the symbols, each with its children in braces.
    pub fn outline(&mut self, name: &str) -> String {
        fn shown(symbols: &Value) -> String {
            let symbols = items(symbols).iter().map(|symbol| match shown(&symbol["children"]) {
                children if children.is_empty() => text(&symbol["name"]).into(),
                children => format!("{} {{{children}}}", text(&symbol["name"])),
            });
            Vec::from_iter(symbols).join(", ")
        }
        shown(&self.ask_of("documentSymbol", name, json!({})).unwrap())
    }

    /// Each semantic token as `text:type`.
    pub fn tokens(&mut self, name: &str) -> String {
        let (tokens, source) = (self.ask_of("semanticTokens/full", name, json!({})).unwrap(), self.text(name));
        let numbers = Vec::from_iter(items(&tokens["data"]).iter().map(|number| number.as_u64().unwrap()));
        let (mut line, mut column) = (0, 0);
        let tokens = numbers.chunks(5).map(|token| {
            (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
            let [start, end] = [column, column + token[2]].map(|it| json!({ "line": line, "character": it }));
            format!(
                "{}:{}",
                &source[offset(&source, &start)..offset(&source, &end)],
                text(&self.legend[token[3] as usize])
            )
        });
        Vec::from_iter(tokens).join(" ")
    }

    pub fn formatted(&mut self, name: &str) -> String {
        let edits = self.ask_of("formatting", name, json!({ "options": { "tabSize": 8, "insertSpaces": false } }));
        edited(&self.text(name), &edits.unwrap())
    }
}

/// Asserts that `offered` starts with `first`, has all of `others`, and has none of `absent`.
#[track_caller]
pub fn assert_offers(offered: &[String], first: &[&str], others: &[&str], absent: &[&str]) {
    let has = |label: &&str| offered.iter().any(|it| it == label);
    let starts_right = offered.get(..first.len()).is_some_and(|start| start == first);
    assert!(starts_right && others.iter().all(has) && !absent.iter().any(has), "{offered:?}");
}
