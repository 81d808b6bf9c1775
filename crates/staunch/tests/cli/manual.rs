//! What the manual shows is what the command prints.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Folder, Ran, staunch};

pub fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

fn files(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

/// The fenced blocks of `page` that are marked as `language`.
fn blocks<'a>(page: &'a str, language: &str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn every_transcript_is_true() {
    let mut commands = 0;
    for path in files("docs").chain([root().join("README.md")]) {
        for transcript in blocks(&read(&path), "console").flat_map(|block| block.split("$ staunch ").skip(1)) {
            let (arguments, expected) = transcript.split_once('\n').unwrap();
            let ran = Ran::from(staunch(root(), arguments).output().unwrap());
            assert_eq!((ran.stdout + &ran.stderr).trim_end(), expected.trim_end(), "{}: {arguments}", path.display());
            commands += 1;
        }
    }
    assert!(commands >= 8);
}

#[test]
fn every_plot_is_what_its_command_draws() {
    let (folder, pages) =
        (Folder::new(), String::from_iter(files("docs").chain([root().join("README.md")]).map(|path| read(&path))));
    let commands = pages.lines().filter_map(|line| line.strip_prefix("staunch ")?.split_once(" --plot docs/"));
    let commands = BTreeSet::from_iter(commands);
    assert_eq!(commands.len(), files("docs/images").count());
    for (arguments, image) in commands {
        staunch(root(), arguments).arg("--plot").arg(folder.path().join("plot.svg")).output().unwrap();
        assert!(folder.read("plot.svg") == read(&root().join("docs").join(image)), "{image} is out of date");
    }
}

#[test]
fn the_tutorial_quotes_its_model() {
    let (model, tutorial) = (read(&root().join("examples/fridge.stark")), read(&root().join("docs/tutorial.md")));
    let quotes: Vec<_> = blocks(&tutorial, "stark").collect();
    assert!(quotes.len() >= 4);
    quotes.iter().for_each(|quote| assert!(model.contains(quote), "{quote}"));
}

#[test]
fn the_study_quotes_its_files() {
    let page = read(&root().join("docs/study.md"));
    let quotes = ["stark", "stav", "starlark"].map(|language| Vec::from_iter(blocks(&page, language)));
    let files = String::from_iter(files("examples/tower").map(|path| read(&path)));
    assert!(quotes.iter().all(|quotes| !quotes.is_empty()));
    quotes.concat().iter().for_each(|quote| assert!(files.contains(quote), "{quote}"));
}

#[test]
fn the_starlark_in_the_manual_runs() {
    let (folder, mut programs) = (Folder::new(), 0);
    for page in files("docs").map(|path| read(&path)) {
        for (program, output) in blocks(&page, "python").zip(blocks(&page, "output")) {
            folder.write("page.star", program);
            assert_eq!(folder.run("run page.star"), Ran { status: 0, stdout: output.into(), stderr: String::new() });
            programs += 1;
        }
        for test in blocks(&page, "python test") {
            folder.write("page.star", test);
            assert!(folder.run("test page.star").stderr.starts_with("ok"));
            programs += 1;
        }
    }
    assert!(programs >= 3);
}

#[test]
fn the_stav_in_the_manual_gives_what_follows_it() {
    let (folder, mut programs) = (Folder::new(), 0);
    for page in files("docs").map(|path| read(&path)) {
        let fenced = Vec::from_iter(page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')));
        for pair in fenced.windows(2) {
            let [("stav", program), (kind @ ("json" | "output"), expected)] = *pair else { continue };
            folder.write("main.stav", program);
            let ran = folder.run("eval main.stav");
            let is_shown = if kind == "json" { ran.stdout == expected } else { ran.stderr.contains(expected.trim()) };
            assert!(is_shown, "{program}{ran:?}");
            programs += 1;
        }
    }
    assert!(programs >= 5);
}

#[test]
fn every_example_runs_without_a_warning() {
    for path in files("examples").filter(|path| path.extension().is_some_and(|it| it == "stark")) {
        let ran = Ran::from(staunch(root(), "verify --samples 20 -o csv").arg(&path).output().unwrap());
        assert!(ran.stderr.is_empty() && ran.stdout.lines().count() > 2, "{}: {ran:?}", path.display());
    }
}

#[test]
fn what_the_manual_shows_as_formatted_is() {
    let (folder, page) = (Folder::new(), read(&root().join("docs/formatting.md")));
    for (language, name) in [("python formatted", "page.star"), ("stark formatted", "page.stark")] {
        folder.write(name, blocks(&page, language).next().unwrap());
        assert_eq!(folder.run(&format!("fmt --check {name}")).status, 0, "{name}");
    }
}
