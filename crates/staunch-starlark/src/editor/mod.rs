//! What an editor asks about Starlark. Nothing is run: the answers come from the resolver, and from a guess at what each
//! variable holds.

mod definitions;
mod files;
mod guess;
mod offers;
mod references;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::HashMap;
use staunch_core::editor::{Analysis, Catalogue, DefinitionId, Entry, Grammar, Index};
use staunch_core::loader::Loader;
use staunch_core::{Diagnostic, FileId, Source, Sources, Span};

use crate::testing::check::check_test;
use crate::{FileOptions, ParsedFile, Predeclared};
use files::File;
use guess::Guesses;

/// Starlark's tokens, and its builtins with the libraries.
pub static GRAMMAR: Grammar = Grammar {
    tokens: crate::syntax::classified,
    syntax_errors: |text| ParsedFile::parse_with_tokens(FileId::ENTRY, text).0.errors.len(),
    endings: &[("", ":"), ("", ": pass"), ("\"", ""), ("'", ""), (" else x", ""), (": x", ""), ("()", "")],
    builtins,
};

/// What a file is checked against.
pub struct Host<'a> {
    /// The features that it may use.
    pub options: FileOptions,
    /// The names that it need not bind.
    pub predeclared: &'a Predeclared,
    /// Describes those of them that are the host's own, and their members.
    pub catalogue: &'a Catalogue,
    /// Serves the files that it loads.
    pub loader: &'a dyn Loader,
}

/// Checks and indexes `source`, and reads what it needs of the files that it loads. Only its own names are listed.
///
/// The diagnostics are those of [`check`](crate::check), and an error for each `load` that would fail.
pub fn analyse(source: Source, host: &Host<'_>, cursor: Option<usize>) -> Analysis {
    let mut indexer = Indexer {
        host,
        sources: Sources::default(),
        files: Vec::new(),
        identities: HashMap::default(),
        loads: HashMap::default(),
        guesses: Guesses::default(),
        definitions: HashMap::default(),
        index: Index::new(cursor.map(|offset| Span::new(FileId::ENTRY, offset..offset))),
        diagnostics: Vec::new(),
    };
    let (file, errors) = indexer.add(source);
    indexer.diagnostics = check_test(&indexer.sources[FileId::ENTRY], host.options, host.predeclared)
        .unwrap_or_else(|| if errors.is_empty() { file.resolved.warnings().to_vec() } else { errors });
    indexer.references(&file);
    if cursor.is_some() {
        indexer.offers(&file);
    }
    Analysis { sources: indexer.sources, diagnostics: indexer.diagnostics.into(), index: indexer.index.finish() }
}

struct Indexer<'a> {
    host: &'a Host<'a>,
    sources: Sources,
    /// By the numbers of the sources.
    files: Vec<Rc<File>>,
    identities: HashMap<PathBuf, FileId>,
    /// What each file has loaded under each name, so that the loader is asked once.
    loads: HashMap<(FileId, Box<str>), FileId>,
    guesses: Guesses<'a>,
    /// By the name that first binds it.
    definitions: HashMap<Span, DefinitionId>,
    index: Index,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Indexer<'a> {
    fn file(&self, id: FileId) -> Rc<File> {
        Rc::clone(&self.files[id.index()])
    }

    fn builtin(&self, path: &str) -> Option<&'a Entry> {
        self.host.catalogue.get(path).or_else(|| builtins().get(path))
    }

    fn builtin_members(&self, owner: &str) -> Vec<&'a Entry> {
        self.host.catalogue.members(owner).chain(builtins().members(owner)).collect()
    }
}

/// The builtins, as an editor shows them.
pub fn builtins() -> &'static Catalogue {
    static BUILTINS: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::parse(include_str!("builtins.txt")));
    &BUILTINS
}
