use std::path::Path;

use staunch_core::Language;
use staunch_core::limits::Bytes;
use staunch_stav::editor::{GRAMMAR, Usage};
use staunch_stav::{Compiler, Failure, Limits, Notation};

use super::{files, judge_diagnostics, judge_documents, judge_source};

const ENTRY: &str = "main.stav";

fn judge(failure: &Failure) {
    assert!(failure.diagnostics.has_errors());
    judge_diagnostics(&failure.sources, &failure.diagnostics);
}

pub fn source(text: &str) {
    let (entry, loader) = files(ENTRY, text);
    let compiler = Compiler::new("", &loader);
    let analyse = |cursor| compiler.analyse(&[Path::new(ENTRY)], Usage::Entry, Some((ENTRY, cursor))).0;
    judge_source(Language::Stav, &GRAMMAR, entry.text(), analyse);
    _ = compiler.compile(&[ENTRY]).inspect_err(judge);
}

/// A program that checks gives diagnostics, or a value that can be written and traced, the same by both ways of merging.
pub fn run(text: &str) {
    let loader = files(ENTRY, text).1;
    let Ok(program) = Compiler::new("", &loader).compile(&[ENTRY]) else { return };
    let evaluation = || program.evaluation().limits(Limits { fuel: 50_000, size: Bytes(1 << 20), ..Limits::default() });
    let Ok(configuration) = evaluation().run().inspect_err(judge) else { return };
    let root = Default::default();
    judge_documents(|notation| configuration.document(&root, notation).inspect_err(judge).ok());
    _ = configuration.contributions(&root).inspect_err(judge);

    // It has more to store, so it may not fit.
    let Ok(traced) = evaluation().keep_origins().run().inspect_err(|failure| {
        assert!(matches!(failure.diagnostics[0].code, Some("E0611" | "E0612")), "{failure}");
    }) else {
        return;
    };
    let [plain, traced] =
        [configuration, traced].map(|it| it.document(&root, Notation::Yaml).map(|document| document.to_string()).ok());
    assert_eq!(plain, traced);
}
