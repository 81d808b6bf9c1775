//! Reads a `.case` file. `tests/conformance/README.md` describes the format.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use staunch_starlark::{Environment, Source, Thread};

const SETTINGS: [&str; 6] = ["run", "same as", "differs from", "exit", "seconds", "memory"];
const CHECKS: [&str; 7] = ["stdout", "csv", "diagnostics", "stdout has", "stderr has", "stdout lacks", "stderr lacks"];

#[derive(Default)]
pub struct Case {
    pub settings: BTreeMap<String, String>,
    /// The content of each file to make, by its path.
    pub files: BTreeMap<String, Vec<u8>>,
    /// The target of each link to make.
    pub links: BTreeMap<String, String>,
    /// What some files must hold after the run.
    pub after: BTreeMap<String, String>,
    /// The body of each section that checks the output.
    pub checks: BTreeMap<String, String>,
}

/// Each case, with its name in the form `folder/case`.
pub fn all() -> Vec<(String, PathBuf)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/conformance/cases");
    let paths = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let named = |path: PathBuf| {
        let folder = path.parent().unwrap().file_name().unwrap().display();
        (format!("{folder}/{}", path.file_stem().unwrap().display()), path)
    };
    paths.filter(|path| path.extension().is_some_and(|it| it == "case")).map(named).collect()
}

impl Case {
    pub fn read(path: &Path) -> Self {
        let mut case = Self::default();
        let mut sections: Vec<(String, String)> = Vec::new();
        for line in fs::read_to_string(path).unwrap().split_inclusive('\n') {
            if let Some(name) = line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n")) {
                sections.push((name.into(), String::new()));
            } else if let Some((_, body)) = sections.last_mut() {
                body.push_str(line);
            } else if let Some((name, value)) = line.split_once(':').filter(|(name, _)| SETTINGS.contains(name)) {
                case.settings.insert(name.into(), value.trim().into());
            }
        }
        for (name, body) in sections {
            if CHECKS.contains(&name.as_str()) {
                case.checks.insert(name, body);
            } else if let Some(path) = name.strip_suffix(" (starlark)") {
                case.files.insert(path.into(), evaluate(&body));
            } else if let Some(path) = name.strip_suffix(" (link)") {
                case.links.insert(path.into(), body.trim().into());
            } else if let Some(path) = name.strip_suffix(" (after)") {
                case.after.insert(path.into(), body);
            } else {
                case.files.insert(name, body.into());
            }
        }
        case
    }
}

/// The bytes of the string, or the bytes, that a Starlark `expression` gives.
fn evaluate(expression: &str) -> Vec<u8> {
    let source = Source::new("content.star", format!("content = bytes(({expression}))"));
    let module = Thread::default().run(source, &Environment::default()).unwrap();
    module.get("content").unwrap().as_bytes().unwrap().to_vec()
}
