//! Finds the programs that a Stav file belongs to.
//!
//! Statements can be checked only against a struct, and a part file does not say which. Nor does an *overlay*, a file
//! that is merged after an entry, as `prod.stav` is in `eval base.stav prod.stav`. So the server searches the folder
//! for the entries that lead to the file.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use staunch_core::Language;
use staunch_core::loader::normalised;
use staunch_stav::editor::{Outline, Usage};

use crate::checked::Program;
use crate::files::Files;
use crate::loader;

/// Finds programs, and caches what it learns of each file and folder.
#[derive(Default)]
pub struct ProgramFinder {
    root_struct: String,
    /// The source files below each root.
    listings: BTreeMap<PathBuf, Rc<[PathBuf]>>,
    summaries: BTreeMap<PathBuf, Rc<Summary>>,
    graphs: BTreeMap<PathBuf, Rc<Graph>>,
}

/// How the files below one root lead to each other.
#[derive(Default)]
struct Graph {
    /// For each file, those that import or include it.
    users: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// The files that declare the root struct.
    entries: Vec<(PathBuf, Rc<Summary>)>,
}

struct Summary {
    outline: Outline,
    /// The files that it imports or includes.
    links: Vec<PathBuf>,
}

impl ProgramFinder {
    pub fn new(root_struct: &str) -> Self {
        Self { root_struct: root_struct.into(), ..Self::default() }
    }

    pub fn forget(&mut self, path: &Path) {
        if self.summaries.remove(path).is_some() {
            self.graphs.clear();
        }
    }

    /// The programs in which to resolve the names of `path`; there is at least one. An entry or a library is its own
    /// program. A part file has one for each program that includes it.
    pub fn defining_programs(&mut self, files: &Files, path: &Path) -> Vec<Program> {
        let outline = &self.summary(files, path).outline;
        let stands_alone = outline.root.is_some() || outline.has_declarations && !outline.has_statements;
        let around = if stands_alone { Vec::new() } else { self.programs(files, path) };
        if around.is_empty() { vec![alone(path, outline)] } else { around }
    }

    /// Every outermost program that contains `path`, found by following imports and includes backward. Those with a
    /// real entry come first, nearest first.
    pub fn programs(&mut self, files: &Files, path: &Path) -> Vec<Program> {
        let graph = self.graph(files, &files.root(path));
        let mut programs = Vec::new();
        let mut seen = BTreeSet::from([path]);
        let mut pending = VecDeque::from([path]);
        while let Some(path) = pending.pop_front() {
            let outline = &self.summary(files, path).outline;
            match graph.users.get(path).filter(|_| outline.root.is_none()) {
                Some(users) => pending.extend(users.iter().map(PathBuf::as_path).filter(|user| seen.insert(user))),
                None => {
                    programs.push(as_overlay(path, outline, &graph.entries).unwrap_or_else(|| alone(path, outline)))
                }
            }
        }
        programs.sort_by_key(|program| program.usage);
        programs
    }

    fn graph(&mut self, files: &Files, root: &Path) -> Rc<Graph> {
        if let Some(known) = self.graphs.get(root) {
            return Rc::clone(known);
        }
        let paths = Rc::clone(self.listings.entry(root.into()).or_insert_with(|| files.list(root).paths.into()));
        let mut graph = Graph::default();
        for path in paths.iter().filter(|path| files.language(path) == Some(Language::Stav)) {
            let summary = self.summary(files, path);
            summary.links.iter().for_each(|link| graph.users.entry(link.clone()).or_default().push(path.clone()));
            if summary.outline.root.is_some() {
                graph.entries.push((path.clone(), summary));
            }
        }
        Rc::clone(self.graphs.entry(root.into()).or_insert(graph.into()))
    }

    fn summary(&mut self, files: &Files, path: &Path) -> Rc<Summary> {
        let summary = self.summaries.entry(path.into()).or_insert_with(|| {
            let outline =
                loader::read(files, path).map(|it| Outline::of(it.text(), &self.root_struct)).unwrap_or_default();
            let links = outline.links.iter().map(|link| normalised(&path.with_file_name("").join(link))).collect();
            Summary { outline, links }.into()
        });
        Rc::clone(summary)
    }
}

/// The program that consists of this file alone. What the file holds decides how it is checked.
fn alone(path: &Path, outline: &Outline) -> Program {
    let usage = match (outline.has_declarations, outline.has_statements) {
        _ if outline.root.is_some() => Usage::Entry,
        (true, true) => Usage::Entry,
        (false, true) => Usage::Fragment,
        (_, false) => Usage::Library,
    };
    Program { usage, ..Program::of_file(Language::Stav, path) }
}

/// Guesses whether a file that nothing includes is an overlay. It is if an entry in its folder or above has a root
/// struct with at least half of the names that the file sets. The best match wins, and then the nearest.
fn as_overlay(path: &Path, outline: &Outline, entries: &[(PathBuf, Rc<Summary>)]) -> Option<Program> {
    if outline.root.is_some() || outline.sets.is_empty() {
        return None;
    }
    let entries = entries.iter().rev().filter_map(|(entry, summary)| {
        let folder = entry.parent().filter(|folder| path.starts_with(folder))?;
        let names = BTreeSet::from_iter(summary.outline.root.as_ref()?);
        let known = outline.sets.iter().filter(|name| names.contains(name)).count();
        (2 * known >= outline.sets.len()).then_some((entry, (known, folder.components().count())))
    });
    let (entry, _) = entries.max_by_key(|entry| entry.1)?;
    Some(Program { overlay: Some(path.into()), ..Program::of_file(Language::Stav, entry) })
}
