//! A build tool checks a project once, evaluates it for several machines, and lists the packages that each needs.

use std::sync::Arc;

use staunch_stav::{Compiler, Data, Limits, MemoryLoader, SymbolType};

const PROJECT: &str = r#"
import "build/machine" as machine

struct Root { jobs: Int, needs: Set<Package> = [] }

jobs  = machine.cores * 2
needs = [Rust@1.95]
if machine.cores > 8 { needs = [package("mold@#{1 + 1}")] }
"#;

#[cfg_attr(test, test)]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut files = MemoryLoader::default();
    files.insert("project.stav", PROJECT);
    let package = SymbolType {
        name: "Package".into(),
        constructor: "package".into(),
        accepts_words: true,
        accepts_strings: false,
        canonicalise: Arc::new(|text| {
            text.contains('@').then(|| text.to_lowercase()).ok_or("it has no version".into())
        }),
    };
    let compiler =
        Compiler::new("", &files).module("build/machine", "let cores: Int where 1.. = 1").symbol_type(package);
    let program = compiler.compile(&["project.stav"])?;

    for (cores, expected) in [(4, &["rust@1.95"][..]), (16, &["mold@2", "rust@1.95"])] {
        let limits = Limits { fuel: 100_000, ..Limits::default() };
        let configuration =
            program.evaluation().limits(limits).input("build/machine", "cores", Data::Int(cores)).run()?;
        assert_eq!(configuration.deserialize::<i64>(&"jobs".parse()?)?, cores * 2);
        assert_eq!(Vec::from_iter(configuration.symbols().iter().map(|symbol| symbol.text)), expected);
    }
    Ok(())
}
