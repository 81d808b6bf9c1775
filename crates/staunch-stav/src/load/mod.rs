//! Finds and reads the files of a program, breadth first from its entries.
//!
//! A file has up to three roles. An *entry* is named by the host, a *library* by an `import`, and a *part file* by an
//! `include`. An entry or a part file may be data. The result, [`Loaded`], has each file's text and the file that
//! each path names. Entries are parsed here, and other files when the checker reaches them; see [`trees`].
//!
//! The files of `decode` and `text` are the exception. A program may give those names to functions of its own, so only
//! the checker knows which paths are to be opened. It asks [`Attachments`] for them.

mod attachments;
mod trees;

use std::cell::Cell;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use staunch_core::data::Syntax;
use staunch_core::data::read::{DataFile, read};
use staunch_core::graph::Graph;
use staunch_core::limits::Bytes;
use staunch_core::loader::{LoadError, LoadErrorKind, normalised};
use staunch_core::visible::Visible;
use staunch_core::{Diagnostic, FileId, Node, Reports, Source, Sources, Span};

pub use self::attachments::Attachments;
use self::trees::{Extent, declaration_span, is_binding, take_statements};
use crate::code::{Code, cycle_note, data_error};
use crate::failure::Failure;
use crate::host::{Compiler, Root};
use crate::slashes::with_slashes;
use crate::syntax::tree::{self, Item};
use crate::syntax::{self, MAX_FILE};

/// The limit on the size of all files and path values together. A limit on each file is not enough, since symbolic
/// links can give one file any number of names. The prelude and the settings do not count.
const MAX_PROGRAM: Bytes = Bytes(256 << 20);
/// Each file counts for at least this many bytes, which also limits the number of files.
const SMALLEST_FILE: usize = 2 << 10;

/// Every file of a program.
#[derive(Default)]
pub struct Loaded {
    pub sources: Sources,
    /// Indexed by [`FileId::index`].
    pub files: Vec<File>,
    /// Every file, each after the files that it imports or includes.
    pub order: Vec<FileId>,
    /// The host's libraries whose declarations are in scope in every file.
    pub prelude: Vec<FileId>,
    /// The part files that the host includes before the entries.
    pub implicit_parts: Vec<FileId>,
    /// The entry files, followed by one pseudo-file for each `--set`.
    pub entries: Vec<FileId>,
    /// For each entry that is also included somewhere, its id as a part file. The two ids are equal unless a symbolic
    /// link gives the file two names. The evaluator uses this to run such a file only once in the root struct.
    pub included_entries: HashMap<FileId, FileId>,
    /// For the path string of each `import` and `include`, the file that it names.
    pub links: HashMap<Span, FileId>,
    /// For each path literal, such as `./key.pem`, its value: the normalised path, joined to the root directory.
    pub paths: HashMap<Span, String>,
    /// The total so far, to compare with [`MAX_PROGRAM`].
    size: Bytes,
}

/// One file, with its roles. Whether it is an entry is recorded in [`Loaded::entries`].
pub struct File {
    pub id: FileId,
    pub location: FileLocation,
    /// The imports and, unless the file was only skimmed, the declarations and `let`s.
    pub tree: tree::File,
    extent: Cell<Extent>,
    /// The other top-level statements, which are the bulk of a large program. They are kept apart so that they can be
    /// freed early, and then this is None.
    statements: Cell<Option<Vec<tree::Statement>>>,
    /// What it holds, if it is a data file. Its tree is then empty.
    pub data: Option<DataFile>,
    /// The value of a setting that is given as JSON. The tree then has a stand-in for it.
    pub json_value: Option<staunch_core::data::read::Value>,
    /// Whether it is imported, or belongs to the prelude.
    pub is_library: bool,
    /// Whether it is included, by an `include` or as one of the host's implicit parts.
    pub is_part: bool,
}

/// Where the text of a file comes from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum FileLocation {
    /// A file below one of the host's root directories: the index into `Compiler::roots`, and the path inside that
    /// root.
    Rooted(usize, PathBuf),
    /// A data entry that is in no root, by its normalised path.
    Outside(PathBuf),
    /// The module `std/NAME`.
    Standard(String),
    /// A module whose text the host gives.
    Host(String),
    /// One of the sources of [`Loaded::prelude`], whose text the host gives.
    Prelude,
    /// The text of one `--set`.
    Setting,
}

/// The state of one search through the files.
struct ProgramLoader<'a> {
    compiler: &'a Compiler<'a>,
    loaded: Loaded,
    /// The files that have been read already, so that each is read once.
    known: HashMap<FileLocation, FileId>,
    /// Which file imports or includes which.
    graph: Graph,
    /// The files that an earlier search has read.
    already_read: HashMap<FileLocation, Source>,
    parsing: Parsing,
    errors: Reports,
}

/// How a search treats the libraries and part files that it finds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Parsing {
    /// It only skims them.
    Deferred,
    /// It parses them, and so finds every error.
    Strict,
    /// The same, but it keeps as much as possible of a file that has syntax errors, for an editor.
    Salvaging,
}

/// Loads the program that starts at `entries`, and gives it to `check`. Any error, in any file, makes it fail.
///
/// `check` is called a second time if its first result rests on a skim that was wrong.
pub fn program<T>(
    compiler: &Compiler<'_>,
    entries: &[&Path],
    check: impl Fn(&Loaded) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let (mut loaded, mut errors) = walk(compiler, entries, Parsing::Deferred, HashMap::default());
    if loaded.files.iter().any(File::is_skimmed) {
        if let Some(checked) = errors.is_empty().then(|| check(&loaded)).filter(|_| loaded.skims_were_right()) {
            return checked;
        }
        let Loaded { files, sources, .. } = loaded;
        let already_read = files.into_iter().map(|file| (file.location, sources[file.id].clone())).collect();
        drop(sources);
        (loaded, errors) = walk(compiler, entries, Parsing::Strict, already_read);
    }
    if errors.is_empty() { check(&loaded) } else { Err(Failure::new(&loaded.sources, errors)) }
}

/// Loads as much as possible, for an editor, and returns the errors too. If there are errors, [`Loaded::links`] may
/// lack some paths, and some trees may be incomplete.
pub fn salvage(compiler: &Compiler<'_>, entries: &[&Path]) -> (Loaded, Vec<Diagnostic>) {
    walk(compiler, entries, Parsing::Salvaging, HashMap::default())
}

/// The search that [`program`] and [`salvage`] share. It carries on after an error, to report as many as it can.
fn walk(
    compiler: &Compiler<'_>,
    entries: &[&Path],
    parsing: Parsing,
    already_read: HashMap<FileLocation, Source>,
) -> (Loaded, Vec<Diagnostic>) {
    let mut walk = ProgramLoader {
        compiler,
        loaded: Loaded::default(),
        known: HashMap::default(),
        graph: Graph::default(),
        already_read,
        // The files that the host names are never skimmed.
        parsing: if parsing == Parsing::Deferred { Parsing::Strict } else { parsing },
        errors: Reports::default(),
    };

    // Open the files that the host names.
    walk.start(entries);
    walk.parsing = parsing;

    // Open the files that those name, and so on. `files` is the queue: it grows while it is read.
    let mut next = 0;
    while next < walk.loaded.files.len() {
        walk.follow(next);
        next += 1;
    }

    // Every file's roles are known now, so the rules that depend on them can be checked.
    walk.check_roles();
    walk.find_included_entries();
    walk.order();
    (walk.loaded, walk.errors.into_vec())
}

impl ProgramLoader<'_> {
    /// Adds the entries, the settings, the implicit parts and the prelude. The entries and the settings must come
    /// first, since the checker takes an entry's id for its index in [`Loaded::entries`].
    fn start(&mut self, entries: &[&Path]) {
        if entries.is_empty() {
            self.errors.push(Code::NoRoot.unplaced("there is no entry file"));
        }
        for path in entries {
            match self.open_entry(path) {
                Some(file) if self.loaded.entries.iter().any(|&entry| self.is_same_file(entry, file)) => {
                    let message = format!("`{}` is an entry twice", with_slashes(path).display());
                    self.errors.push(Code::EntryTwice.unplaced(message));
                }
                file => self.loaded.entries.extend(file),
            }
        }
        for setting in &self.compiler.settings {
            let file = match setting.json_from {
                Some(start) => self.add_json_setting(&setting.text, start),
                None => self.add(FileLocation::Setting, Source::new("--set", &setting.text)),
            };
            self.loaded.entries.push(file);
        }
        for path in &self.compiler.implicit_parts {
            if let Some(file) = self.open_named(path) {
                self.loaded.files[file.index()].is_part = true;
                self.loaded.implicit_parts.push(file);
            }
        }
        for source in &self.compiler.prelude {
            let file = self.add(FileLocation::Prelude, source.clone());
            self.loaded.files[file.index()].is_library = true;
            self.loaded.prelude.push(file);
        }
    }

    /// Whether two sources are one file, perhaps under two names.
    fn is_same_file(&self, left: FileId, right: FileId) -> bool {
        let identity = |file: FileId| {
            let FileLocation::Rooted(root, inside) = &self.loaded.files[file.index()].location else { return None };
            let root = &self.compiler.roots[*root];
            Some((&root.directory, root.loader.identify(&root.directory.join(inside)).ok()?))
        };
        // The texts are compared first, since that is faster than resolving links.
        let has_same_text = || self.loaded.sources[left].text() == self.loaded.sources[right].text();
        left == right || has_same_text() && identity(left).is_some_and(|left| Some(left) == identity(right))
    }

    /// Fills [`Loaded::included_entries`].
    fn find_included_entries(&mut self) {
        for &entry in &self.loaded.entries {
            if let Some(part) = self.loaded.files.iter().find(|file| file.is_part && self.is_same_file(entry, file.id))
            {
                self.loaded.included_entries.insert(entry, part.id);
            }
        }
    }

    /// Like [`open_named`](Self::open_named), but a data file may be anywhere if the host has a loader for that.
    fn open_entry(&mut self, path: &Path) -> Option<FileId> {
        let Some(loader) = self.compiler.data_entries.filter(|_| Syntax::of(path).is_some()) else {
            return self.open_named(path);
        };
        let location = self.rooted(path).unwrap_or_else(|| FileLocation::Outside(normalised(path)));
        if let Some(&file) = self.known.get(&location) {
            return Some(file);
        }
        let load = || loader.load(&with_slashes(path)).map_err(unreadable);
        let source = self.already_read.remove(&location).map_or_else(load, Ok);
        source.and_then(|source| self.admit(location, source)).map_err(|error| self.errors.push(*error)).ok()
    }

    /// The location of `path` in the first root that holds it.
    fn rooted(&self, path: &Path) -> Option<FileLocation> {
        let mut roots = self.compiler.roots.iter().enumerate();
        roots.find_map(|(index, root)| Some(FileLocation::Rooted(index, path_inside(root, path)?)))
    }

    /// Opens a file that the host names. Reports an error and returns None if it cannot.
    fn open_named(&mut self, path: &Path) -> Option<FileId> {
        let Some(location) = self.rooted(path) else {
            let message = format!("`{}` is outside the root directory", with_slashes(path).display());
            self.errors.push(Code::OutsideRoot.unplaced(message));
            return None;
        };
        self.open(location).map_err(|error| self.errors.push(*error)).ok()
    }

    /// Opens a file that the file with the index `reader` imports or includes.
    fn open_for(&mut self, reader: usize, location: FileLocation) -> Result<FileId, Box<Diagnostic>> {
        if let FileLocation::Rooted(root, inside) = &location
            && Syntax::of(inside).is_some()
        {
            self.compiler.roots[*root].check_visible(&self.loaded.files[reader].location, inside)?;
        }
        self.open(location)
    }

    /// Reads and adds the file at `location`, unless that was done before. The caller adds a span to the error.
    fn open(&mut self, location: FileLocation) -> Result<FileId, Box<Diagnostic>> {
        if let Some(&file) = self.known.get(&location) {
            return Ok(file);
        }
        check_size(self.loaded.size)?;
        let source = match (&location, &self.compiler.standard) {
            _ if !self.already_read.is_empty()
                && let Some(source) = self.already_read.remove(&location) =>
            {
                source
            }
            (FileLocation::Rooted(root, inside), _) => self.compiler.roots[*root].load(inside)?,
            (FileLocation::Host(name), _) => Source::new(name, &self.compiler.modules[name]),
            (FileLocation::Standard(name), Some(root)) => {
                let source = root.load(Path::new(&format!("{name}.stav")))?;
                Source::new(format!("std/{name}"), source.text())
            }
            _ => {
                let error = Code::Unreadable.unplaced("there are no standard modules");
                return Err(error.with_help("name their directory with `--std`").into());
            }
        };
        self.admit(location, source)
    }

    /// Adds a file that has been read, if it is within the limits on size.
    fn admit(&mut self, location: FileLocation, source: Source) -> Result<FileId, Box<Diagnostic>> {
        count_size(&source, &mut self.loaded.size)?;
        let file = self.add(location.clone(), source);
        self.known.insert(location, file);
        Ok(file)
    }

    /// Parses or skims `source`, and adds it as a new file that has no role yet.
    fn add(&mut self, location: FileLocation, source: Source) -> FileId {
        let id = self.loaded.sources.add(source);
        let text = self.loaded.sources[id].text();
        let data_syntax = match &location {
            FileLocation::Rooted(_, path) | FileLocation::Outside(path) => Syntax::of(path),
            _ => None,
        };
        let data = data_syntax.map(|syntax| {
            read(syntax, id, text).map_err(|mistake| self.errors.push(data_error(&mistake))).unwrap_or_default()
        });
        let is_skimmed = self.parsing == Parsing::Deferred && data.is_none();
        let (tree, errors) = match location {
            _ if is_skimmed => (syntax::skim(id, text), Vec::new()),
            _ if data.is_some() => Default::default(),
            FileLocation::Setting => syntax::parse_setting(id, text),
            _ => syntax::parse(id, text),
        };
        let is_salvaged = self.parsing == Parsing::Salvaging && !errors.is_empty();
        let tree = if is_salvaged { syntax::salvage(id, text) } else { tree };
        self.errors.extend(errors);
        let extent = if is_skimmed { Extent::Skimmed } else { Extent::Parsed };
        self.loaded.files.push(File { data, extent: extent.into(), ..File::new(id, location, tree) });
        id
    }

    /// Adds a setting whose `text` is JSON from `start` on. Each half is parsed where it stands, without the other.
    fn add_json_setting(&mut self, text: &str, start: usize) -> FileId {
        let id = self.loaded.sources.add(Source::new("set", text));
        let stand_in = if text.is_char_boundary(start + 1) { "0" } else { "" };
        let (tree, errors) = syntax::parse_setting(id, &[&text[..start], stand_in].concat());
        self.errors.extend(errors);
        let json = read(Syntax::Json, id, &(" ".repeat(start) + &text[start..]));
        let DataFile { mut documents, mistakes } =
            json.unwrap_or_else(|fatal| DataFile { documents: Vec::new(), mistakes: vec![fatal] });
        self.errors.extend(mistakes.iter().map(data_error));
        self.loaded.files.push(File { json_value: documents.pop(), ..File::new(id, FileLocation::Setting, tree) });
        id
    }

    /// Opens the files that the file at `index` imports or includes, and works out the values of its path literals.
    fn follow(&mut self, index: usize) {
        // The tree is moved out for a while, because opening other files changes `files`.
        let tree = std::mem::take(&mut self.loaded.files[index].tree);
        let imports =
            tree.items.iter().filter_map(|item| if let Item::Import(import) = item { Some(import) } else { None });
        let imports = imports.map(|import| (import.span, &import.path, true));
        for (span, path, is_import) in imports.chain(tree.part_files.iter().map(|(span, path)| (*span, path, false))) {
            match self.locate(index, path, is_import).and_then(|location| self.open_for(index, location)) {
                Ok(id) => {
                    let file = &mut self.loaded.files[id.index()];
                    if is_import {
                        file.is_library = true;
                    } else {
                        file.is_part = true;
                        self.drop_statements(id);
                    }
                    self.loaded.links.insert(path.span, id);
                    self.graph.link(index, id.index(), span);
                }
                Err(error) => self.errors.push(error.at(path.span)),
            }
        }

        // A path literal is only normalised. The file that it names is not opened here.
        for &span in &tree.paths {
            let text = &self.loaded.sources[span.file].text()[span.range()];
            match check_size(self.loaded.size).and_then(|()| self.loaded.relative(index, text)) {
                Ok((root, inside)) => {
                    let value = self.compiler.roots[root].path_value(&inside);
                    self.loaded.size = self.loaded.size + Bytes(value.len() as u64);
                    self.loaded.paths.insert(span, value);
                }
                Err(error) => self.errors.push(error.at(span)),
            }
        }
        self.loaded.files[index].tree = tree;
    }

    /// Saves memory by dropping the statements of a part file, which is parsed again when the checker reaches it. A tiny
    /// one is spared: it is charged [`SMALLEST_FILE`] bytes against [`MAX_PROGRAM`], which bounds the memory of all such.
    fn drop_statements(&mut self, part: FileId) {
        let file = &self.loaded.files[part.index()];
        if self.loaded.sources[part].text().len() > SMALLEST_FILE / 4 && file.data.is_none() {
            file.statements.set(None);
        }
    }

    /// Where the `path` of an `import` or an `include` leads. `from` is the index of the file that it is written in.
    ///
    /// A path such as `./a.stav` names a file. It is resolved as text, from the path by which `from` was opened. An
    /// `import` may also name a module of the host or, failing that, a standard module such as `std/NAME`.
    fn locate(&self, from: usize, path: &Node<Box<str>>, is_import: bool) -> Result<FileLocation, Box<Diagnostic>> {
        let text = &*path.kind;
        let is_plain =
            |name: &str| name.split('/').all(|step| !matches!(step, "" | "." | "..") && !step.contains('\\'));
        // A path is in a host module's namespace if their first steps are equal, as in `tool/a` and `tool/b`.
        let in_namespace = |name: &String| name.split_once('/').is_some_and(|it| Some(it.0) == text.split('/').next());
        let has_extension = text.ends_with(".stav") || !is_import && Syntax::of(Path::new(text)).is_some();
        match text.strip_prefix("std/") {
            _ if is_import && self.loaded.files[from].location == FileLocation::Prelude => {
                Err(Code::ImportInPrelude.unplaced("a prelude cannot import").into())
            }
            _ if (text.starts_with("./") || text.starts_with("../")) && has_extension => {
                self.loaded.relative(from, text).map(|(root, inside)| FileLocation::Rooted(root, inside))
            }
            _ if is_import && self.compiler.modules.contains_key(text) => Ok(FileLocation::Host(text.into())),
            Some(name) if is_import && is_plain(name) => Ok(FileLocation::Standard(name.into())),
            _ if is_import && self.compiler.modules.keys().any(in_namespace) => {
                Err(Code::Unreadable.unplaced(format!("there is no module {text:?}")).into())
            }
            _ => {
                let error = Code::UnsupportedPath.unplaced(format!("{text:?} cannot name a file"));
                let error = error.with_help("a path starts with `./` or `../`, and ends in `.stav`");
                Err(match Syntax::of(Path::new(text)) {
                    Some(_) if is_import => error.with_note("`include` and `decode` read data files"),
                    _ => error,
                }
                .into())
            }
        }
    }

    /// Reports statements in libraries, and declarations in part files.
    fn check_roles(&mut self) {
        for file in self.loaded.files.iter().filter(|file| !file.is_skimmed()) {
            if file.is_library {
                let message = "a library holds only imports, declarations and `let`";
                self.loaded.each_statement(file.id, |statement| {
                    if !is_binding(statement) {
                        self.errors.push(Code::StatementInLibrary.at(statement.span, message));
                    }
                });
            }
            if file.is_part {
                self.errors.extend(file.tree.items.iter().filter_map(declaration_span).map(|declaration| {
                    let error =
                        Code::DeclarationInPartFile.at(declaration, "a part file declares no types or functions");
                    error.with_help("move this to a library, and import that")
                }));
            }
        }
    }

    /// Fills [`Loaded::order`], and reports cycles of files.
    fn order(&mut self) {
        let analysis = self.graph.analyse();
        let files = &self.loaded.files;
        for cycle in analysis.cycles {
            let note = cycle_note(&cycle, |step| self.loaded.sources[files[step.0].id].name().into());
            let error = Code::FileCycle.at(cycle[cycle.len() - 1].1, "imports and part files form a cycle");
            self.errors.push(error.with_note(note));
        }

        // The graph has no nodes beyond the last file that has an edge. Those files depend on nothing, so they go last.
        let unlinked = analysis.order.len()..files.len();
        self.loaded.order = analysis.order.into_iter().chain(unlinked).map(|index| files[index].id).collect();
    }
}

impl File {
    /// A parsed file that has no role yet.
    fn new(id: FileId, location: FileLocation, mut tree: tree::File) -> Self {
        let statements = Cell::new(Some(take_statements(&mut tree.items)));
        let extent = Cell::new(Extent::Parsed);
        Self { id, location, tree, extent, statements, data: None, json_value: None, is_library: false, is_part: false }
    }
}

impl Loaded {
    /// Resolves the relative path `text`, which is written in the file `from`. A path in a `--set` is relative to the
    /// first entry.
    fn relative(&self, from: usize, text: &str) -> Result<(usize, PathBuf), Box<Diagnostic>> {
        let anchor = if self.files[from].location == FileLocation::Setting { 0 } else { from };
        self.files[anchor].location.relative(text)
    }
}

impl FileLocation {
    /// Resolves the relative path `text`, which is written in this file. Returns the index of the root and the path
    /// inside it.
    fn relative(&self, text: &str) -> Result<(usize, PathBuf), Box<Diagnostic>> {
        let Self::Rooted(root, file) = self else {
            return Err(Code::UnsupportedPath.unplaced("a module has no directory, and so no relative paths").into());
        };
        let inside = normalised(&file.with_file_name("").join(text));
        if stays_inside(&inside) { Ok((*root, inside)) } else { Err(outside_root(text)) }
    }
}

impl Root<'_> {
    fn load(&self, inside: &Path) -> Result<Source, Box<Diagnostic>> {
        self.loader.load(&with_slashes(&self.directory.join(inside))).map_err(unreadable)
    }

    /// The same, for `text` or `decode`.
    fn load_content(&self, inside: &Path) -> Result<Source, Box<Diagnostic>> {
        self.loader.load_content(&with_slashes(&self.directory.join(inside))).map_err(unreadable)
    }

    /// Fails unless the file at `reader` may see what is in the file at `inside`.
    fn check_visible(&self, reader: &FileLocation, inside: &Path) -> Result<(), Box<Diagnostic>> {
        let whole = |inside: &Path| with_slashes(&self.directory.join(inside)).to_path_buf();
        let reader = if let FileLocation::Rooted(_, file) = reader { file } else { Path::new("setting") };
        Visible::new(self.loader, &self.directory, &whole(reader)).check(&whole(inside)).map_err(unreadable)
    }

    /// The value of a `Path` that leads to `inside`.
    fn path_value(&self, inside: &Path) -> String {
        with_slashes(&self.directory.iter().chain(inside).collect::<PathBuf>()).display().to_string()
    }
}

fn outside_root(text: &str) -> Box<Diagnostic> {
    let error = Code::OutsideRoot.unplaced(format!("`{text}` is outside the root directory"));
    error.with_help("`--root-dir` names a wider root").into()
}

/// Adds the size of `source` to the `total` of a program, and checks both against their limits.
fn count_size(source: &Source, total: &mut Bytes) -> Result<(), Box<Diagnostic>> {
    if source.text().len() as u64 > MAX_FILE.0 {
        return Err(Code::FileTooLarge.unplaced(format!("`{}` is larger than {MAX_FILE}", source.name())).into());
    }
    *total = *total + Bytes(source.text().len().max(SMALLEST_FILE) as u64);
    check_size(*total)
}

fn check_size(total: Bytes) -> Result<(), Box<Diagnostic>> {
    if total > MAX_PROGRAM {
        return Err(Code::FileTooLarge.unplaced(format!("the files are larger than {MAX_PROGRAM} together")).into());
    }
    Ok(())
}

/// `path` relative to `root`, or None if it lies outside.
fn path_inside(root: &Root<'_>, path: &Path) -> Option<PathBuf> {
    // Usually the text of the two paths is enough to tell.
    if let Ok(inside) = normalised(path).strip_prefix(normalised(&root.directory))
        && stays_inside(inside)
    {
        return Some(inside.into());
    }

    // One may be absolute and the other relative, or go through a link, so compare the real directories.
    let identify = |directory: &Path| root.loader.identify(&Path::new(".").join(directory)).ok();
    let folder = identify(path.parent()?)?;
    let inside = folder.strip_prefix(identify(&root.directory)?).ok()?.join(path.file_name()?);
    stays_inside(&inside).then_some(inside)
}

/// Whether a normalised `path` is relative and has no `..`.
fn stays_inside(path: &Path) -> bool {
    path.components().all(|component| matches!(component, Component::Normal(_)))
}

/// The diagnostic for a loader's error, with Stav's code for it.
fn unreadable(error: LoadError) -> Box<Diagnostic> {
    let code = match error.kind {
        LoadErrorKind::OutsideRoot => Code::OutsideRoot,
        LoadErrorKind::NotRegular => Code::NotRegular,
        LoadErrorKind::TooLarge => {
            return Code::FileTooLarge.unplaced(format!("`{}` is larger than {MAX_FILE}", error.path.display())).into();
        }
        LoadErrorKind::Io(_) | LoadErrorKind::NotSource(_) | LoadErrorKind::Utf16 | LoadErrorKind::NotUtf8 { .. } => {
            Code::Unreadable
        }
    };
    Diagnostic::from(error).with_code(code.code()).into()
}
