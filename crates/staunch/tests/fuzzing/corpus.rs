//! Files that people wrote.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use staunch_core::Language;

use crate::case::{self, Case};
use crate::targets::formatting::judge;

/// Judges each source below `folder`, and each chunk of a test file. Gives how many of each language parse.
fn judge_all(folder: &Path) -> BTreeMap<Language, usize> {
    let (mut counts, mut failures) = (BTreeMap::new(), Vec::new());
    for path in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path()) {
        let Some(language) = Language::of(&path) else { continue };
        let Ok(text) = fs::read_to_string(&path) else { continue };
        let has_chunks = language == Language::Starlark && text.contains("\n---\n");
        for piece in text.split("\n---\n").filter(|_| has_chunks).chain([&*text]) {
            match judge(language, piece) {
                Ok(true) => *counts.entry(language).or_default() += 1,
                Ok(false) => {}
                Err((broken, _)) => failures.push(format!("{}: {broken}", path.display())),
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert_eq!(counts.len(), 3);
    counts
}

#[test]
fn the_examples_are_formatted() {
    let examples = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples"));
    judge_all(examples);
    let check =
        std::process::Command::new(env!("CARGO_BIN_EXE_staunch")).args(["fmt", "--check"]).arg(examples).output();
    assert_eq!(String::from_utf8(check.unwrap().stdout).unwrap(), "");
}

#[test]
fn the_sources_of_the_black_box_cases_are_formatted_faithfully() {
    /// The larger ones test limits, and are slow to format without optimisation.
    const LARGEST: usize = 64 << 10;
    let folder = tempfile::tempdir().unwrap();
    for (name, path) in case::all() {
        for (file, content) in Case::read(&path).files.into_iter().filter(|(_, content)| content.len() <= LARGEST) {
            let unique = format!("{name}-{file}").replace(|next: char| next == '/' || next.is_control(), "-");
            fs::write(folder.path().join(unique), content).unwrap();
        }
    }
    assert!(judge_all(folder.path()).values().all(|&count| count > 50));
}

#[test]
#[ignore = "reads the folder that STAUNCH_CORPUS names, which .ci/collect-sources fills"]
#[expect(clippy::print_stdout, reason = "the log of CI shows what was covered")]
fn every_file_of_a_corpus() {
    let counts = judge_all(Path::new(&std::env::var_os("STAUNCH_CORPUS").unwrap()));
    println!("files and chunks that parse: {counts:?}");
}
