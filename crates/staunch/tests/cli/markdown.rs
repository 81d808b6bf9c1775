//! Just enough Markdown for the pages of this repository, and a test of their links.

use std::fs;
use std::path::{Path, PathBuf};

pub fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// The files below `folder` of the repository, but for those that are hidden or built.
pub fn files(folder: &str) -> impl Iterator<Item = PathBuf> {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && !["target", "node_modules"].contains(&&*name)
    };
    let entries = walkdir::WalkDir::new(root().join(folder)).sort_by_file_name().into_iter().filter_entry(is_own);
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file())
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

pub struct Page {
    /// The lines outside the fenced blocks.
    pub prose: Vec<String>,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Block {
    /// What follows the opening fence.
    pub kind: String,
    pub text: String,
    pub line: usize,
}

impl Page {
    pub fn read(path: &Path) -> Self {
        let (mut page, mut open) = (Self { prose: Vec::new(), blocks: Vec::new() }, None);
        for (index, line) in read(path).lines().enumerate() {
            match (line.trim_start().strip_prefix("```"), &mut open) {
                (Some(kind), None) => open = Some(Block { kind: kind.into(), text: String::new(), line: index + 1 }),
                (Some(_), Some(_)) => page.blocks.extend(open.take()),
                (None, Some(block)) => block.text.extend([line, "\n"]),
                (None, None) => page.prose.push(line.into()),
            }
        }
        assert!(open.is_none(), "{} ends in a block", path.display());
        page
    }

    fn links(&self) -> Vec<String> {
        let outside_code = String::from_iter(self.prose.iter().flat_map(|line| line.split('`').step_by(2)));
        outside_code.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0.into()).collect()
    }

    /// Whether a heading has this anchor on GitHub.
    fn has_anchor(&self, anchor: &str) -> bool {
        let headings = self.prose.iter().filter_map(|line| line.strip_prefix('#'));
        headings.map(|heading| heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-")).any(|heading| {
            heading.chars().filter(|next| next.is_alphanumeric() || "-_".contains(*next)).eq(anchor.chars())
        })
    }
}

#[test]
fn every_relative_link_resolves() {
    let (mut anchors, mut broken) = (0, Vec::new());
    for path in files("").filter(|path| path.extension().is_some_and(|it| it == "md")) {
        // A link stands for a page elsewhere, whose own links start there.
        let path = path.canonicalize().unwrap();
        for link in Page::read(&path).links().into_iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            anchors += anchor.len().min(1);
            if !target.exists() || !anchor.is_empty() && !Page::read(&target).has_anchor(anchor) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(anchors > 0 && broken.is_empty(), "{broken:#?}");
}
