//! The editor's documents and folders. A file is known by its real path, whichever URI or link names it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gen_lsp_types::{self as lsp, TextDocumentContentChangeEvent as Change, Uri};
use staunch_core::Language;
use staunch_core::loader::{DiskLoader, Loader, normalised};

use crate::{lines, uri};

/// The entries that one search of a folder looks at.
const MOST_ENTRIES: usize = 200_000;

/// Folders of what is built or fetched, which a search skips like the hidden ones.
const GENERATED: [&str; 2] = ["node_modules", "target"];

pub struct Document {
    pub uri: Uri,
    pub language: Language,
    pub version: i32,
    pub text: String,
}

#[derive(Default)]
pub struct Files {
    documents: BTreeMap<PathBuf, Document>,
    /// By its real path, each folder as the editor spells it.
    folders: BTreeMap<PathBuf, PathBuf>,
    root_dir: Option<PathBuf>,
}

/// The source files below a folder.
pub struct Listing {
    pub paths: Vec<PathBuf>,
    /// Whether the search came to its end.
    pub is_complete: bool,
}

impl Document {
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::TextDocumentContentChangeWholeDocument(whole) => self.text = whole.text,
            Change::TextDocumentContentChangePartial(part) => {
                let [start, end] = [part.range.start, part.range.end].map(|it| lines::offset(&self.text, it));
                self.text.replace_range(start.min(end)..start.max(end), &part.text);
            }
        }
    }
}

impl Files {
    pub fn new(root_dir: Option<&Path>) -> Self {
        Self { root_dir: root_dir.map(real_path), ..Self::default() }
    }

    pub fn add_folder(&mut self, folder: &Uri) {
        self.folders.extend(uri::to_path(folder).map(|given| (real_path(&given), given)));
    }

    pub fn remove_folder(&mut self, folder: &Uri) {
        self.folders.retain(|_, given| Some(&*given) != uri::to_path(folder).as_ref());
    }

    /// The path of a document. One that is no file gets a bare name, and so has no folder.
    pub fn path(&self, uri: &Uri) -> PathBuf {
        match self.documents.iter().find(|(_, document)| document.uri == *uri) {
            Some((path, _)) => path.clone(),
            None => uri::to_path(uri).map_or_else(|| uri::encoded(uri.as_ref(), b"").into(), |path| real_path(&path)),
        }
    }

    /// The URI by which the editor knows a file, or would.
    pub fn uri(&self, path: &Path) -> Uri {
        let in_folder = |(real, given): (&PathBuf, &PathBuf)| Some(given.join(path.strip_prefix(real).ok()?));
        match self.documents.get(path) {
            Some(document) => document.uri.clone(),
            None => uri::from_path(self.folders.iter().find_map(in_folder).as_deref().unwrap_or(path)),
        }
    }

    /// A document in none of the languages is ignored.
    pub fn open(&mut self, lsp::TextDocumentItem { uri, language_id, version, text }: lsp::TextDocumentItem) {
        let path = self.path(&uri);
        if let Some(language) = Language::of(&path).or(Language::named(language_id.as_str())) {
            self.documents.insert(path, Document { uri, language, version, text });
        }
    }

    pub fn close(&mut self, uri: &Uri) {
        self.documents.remove(&self.path(uri));
    }

    pub fn document(&self, path: &Path) -> Option<&Document> {
        self.documents.get(path)
    }

    pub fn document_mut(&mut self, path: &Path) -> Option<&mut Document> {
        self.documents.get_mut(path)
    }

    pub fn open_paths(&self) -> Vec<PathBuf> {
        self.documents.keys().cloned().collect()
    }

    pub fn language(&self, path: &Path) -> Option<Language> {
        self.document(path).map(|document| document.language).or(Language::of(path))
    }

    /// The directory that the program of a file cannot leave: the given one, the outermost folder that holds the file,
    /// or else its own.
    pub fn root(&self, path: &Path) -> PathBuf {
        let root = self.root_dir.iter().chain(self.folders.keys()).find(|root| path.starts_with(root) && path != *root);
        root.map_or(path.parent().unwrap_or(path), PathBuf::as_path).into()
    }

    /// The open documents below `root`, and the source files on the disk. Links are not followed.
    pub fn list(&self, root: &Path) -> Listing {
        let is_entered = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !name.starts_with('.') && !GENERATED.contains(&&*name)
        };
        let mut entries = walkdir::WalkDir::new(root).into_iter().filter_entry(is_entered).flatten();
        let files = entries.by_ref().take(MOST_ENTRIES).filter(|entry| entry.file_type().is_file());
        let sources = files.map(walkdir::DirEntry::into_path).filter(|path| Language::of(path).is_some());
        let open = self.documents.keys().filter(|path| path.starts_with(root) && path.has_root() == root.has_root());
        let mut paths = Vec::from_iter(sources.chain(open.cloned()));
        paths.sort();
        paths.dedup();
        Listing { paths, is_complete: entries.next().is_none() }
    }
}

/// `path` with its links resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    let path = normalised(&std::path::absolute(path).unwrap_or_else(|_| path.into()));
    let disk = path.ancestors().last().and_then(|top| DiskLoader::new(top).ok());
    let resolved = path.ancestors().find_map(|folder| {
        let real = disk.as_ref()?.identify(folder).ok()?;
        Some(real.iter().chain(path.strip_prefix(folder).ok()?).collect())
    });
    resolved.unwrap_or(path)
}
