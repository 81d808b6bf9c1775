//! The fuzzer's [`targets`], on inputs that need no fuzzer: what it once found, real files, and random programs.

#[path = "../conformance/case.rs"]
mod case;
mod corpus;
mod random;
mod targets;

use std::fs;
use std::path::Path;

#[test]
fn what_the_fuzzer_found_stays_mended() {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzzing/regressions")).unwrap();
    let mut inputs = 0;
    for folder in folders.map(Result::unwrap) {
        let target = targets::named(folder.file_name().to_str().unwrap());
        for path in fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path()) {
            let outcome = std::panic::catch_unwind(|| target(&fs::read_to_string(&path).unwrap()));
            assert!(outcome.is_ok(), "{}", path.display());
            inputs += 1;
        }
    }
    assert!(inputs > 0);
}
