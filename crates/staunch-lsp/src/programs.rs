//! Which programs a Stav file belongs to.
//!
//! Statements mean something only against a struct, and a part file or an overlay does not say which. So the server
//! looks through the folder for the entries that lead to it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use staunch_core::Language;
use staunch_core::loader::normalised;
use staunch_stav::editor::{Outline, Usage};

use crate::checked::Program;
use crate::files::Files;
use crate::loader;

/// What is known of the files that have been looked at.
pub struct Survey {
    root_struct: String,
    /// The Stav files below each root.
    listings: BTreeMap<PathBuf, Rc<[PathBuf]>>,
    summaries: BTreeMap<PathBuf, Rc<Summary>>,
}

struct Summary {
    outline: Outline,
    /// The files that it imports or includes.
    links: Vec<PathBuf>,
}

impl Survey {
    pub fn new(root_struct: &str) -> Self {
        Self { root_struct: root_struct.into(), listings: BTreeMap::new(), summaries: BTreeMap::new() }
    }

    pub fn forget(&mut self, path: &Path) {
        self.summaries.remove(path);
    }

    /// The programs that give the names of `path` their meanings, of which there is at least one. An entry or a library
    /// needs no other file to, but a part file may be included into several structs.
    pub fn meanings(&mut self, files: &Files, path: &Path) -> Vec<Program> {
        let outline = &self.summary(files, path).outline;
        let stands_alone = outline.root.is_some() || outline.has_declarations && !outline.has_statements;
        let around = if stands_alone { Vec::new() } else { self.programs(files, path) };
        if around.is_empty() { vec![alone(path, outline)] } else { around }
    }

    /// Every outermost program that holds `path`: first those that have an entry, and of those the nearest.
    pub fn programs(&mut self, files: &Files, path: &Path) -> Vec<Program> {
        let root = files.root(path);
        let list =
            || files.list(&root).paths.into_iter().filter(|it| files.language(it) == Some(Language::Stav)).collect();
        let paths = Rc::clone(self.listings.entry(root.clone()).or_insert_with(list));
        let all = Vec::from_iter(paths.iter().map(|path| (path.as_path(), self.summary(files, path))));

        let (mut programs, mut seen) = (Vec::new(), BTreeSet::from([path]));
        let mut pending = VecDeque::from([(path, self.summary(files, path))]);
        while let Some((path, summary)) = pending.pop_front() {
            let users = Vec::from_iter(all.iter().filter(|(_, user)| user.links.iter().any(|link| link == path)));
            if summary.outline.root.is_some() || users.is_empty() {
                programs
                    .push(as_overlay(path, &summary.outline, &all).unwrap_or_else(|| alone(path, &summary.outline)));
            } else {
                pending.extend(users.into_iter().filter(|user| seen.insert(user.0)).cloned());
            }
        }
        programs.sort_by_key(|program| program.usage);
        programs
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

fn alone(path: &Path, outline: &Outline) -> Program {
    let usage = match (outline.has_declarations, outline.has_statements) {
        _ if outline.root.is_some() => Usage::Entry,
        (true, true) => Usage::Entry,
        (false, true) => Usage::Fragment,
        (_, false) => Usage::Library,
    };
    Program { usage, ..Program::of_file(Language::Stav, path) }
}

/// A file that nothing names may be meant to merge after an entry. It is taken to, if the root struct of an entry beside
/// or above it has at least half of what it sets.
fn as_overlay(path: &Path, outline: &Outline, all: &[(&Path, Rc<Summary>)]) -> Option<Program> {
    if outline.root.is_some() || outline.sets.is_empty() {
        return None;
    }
    let entries = all.iter().rev().filter_map(|(entry, summary)| {
        let folder = entry.parent().filter(|folder| path.starts_with(folder))?;
        let names = BTreeSet::from_iter(summary.outline.root.as_ref()?);
        let known = outline.sets.iter().filter(|name| names.contains(name)).count();
        (2 * known >= outline.sets.len()).then_some((entry, (known, folder.components().count())))
    });
    let (entry, _) = entries.max_by_key(|entry| entry.1)?;
    Some(Program { overlay: Some(path.into()), ..Program::of_file(Language::Stav, entry) })
}
