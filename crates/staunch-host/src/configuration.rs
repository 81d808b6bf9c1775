//! Stav programs on the disk.

use std::path::{Path, PathBuf};

use staunch_core::Source;
use staunch_core::limits::Bytes;
use staunch_core::loader::{DiskLoader, LoadError, Loader, ReadLog};
use staunch_stav::{Compiler, Failure, Limits, Program};

use crate::machine;

/// What a user may say of a program, beside its entries.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setup<'a> {
    /// The directory that its files cannot leave; that of the first entry by default.
    pub root_dir: Option<&'a Path>,
    /// The root struct, in place of `Root`.
    pub root_struct: Option<&'a str>,
    /// The directory that serves `std/NAME`.
    pub std: Option<&'a Path>,
    /// Contributions that beat every priority, each as `ATTR=EXPR`.
    pub settings: &'a [String],
    /// Where to note each file that is read.
    pub read_log: Option<&'a ReadLog>,
}

impl Setup<'_> {
    /// Checks the program that has these `entries`. The outer error is that of a directory that cannot be opened.
    pub fn compile(self, entries: &[PathBuf]) -> Result<Result<Program, Failure>, LoadError> {
        let open = |directory: &Path| {
            let loader = DiskLoader::new(if directory == Path::new("") { Path::new(".") } else { directory });
            loader.map(|loader| loader.logging(self.read_log).remembering_folders())
        };
        let directory = self.root_dir.or_else(|| entries.first()?.parent()).unwrap_or(Path::new(""));
        let loader = open(directory)?;
        let standard = self.std.map(open).transpose()?;
        let named_files = NamedFiles(self.read_log);
        let compiler = Compiler::new(directory, &loader).data_entries(&named_files);
        let mut compiler = self.settings.iter().fold(compiler, Compiler::set);
        if let Some((directory, loader)) = self.std.zip(standard.as_ref()) {
            compiler = compiler.standard_modules(directory, loader);
        }
        if let Some(name) = self.root_struct {
            compiler = compiler.root_struct(name);
        }
        Ok(compiler.compile(entries))
    }
}

/// Reads the files that the user has named, wherever they are.
struct NamedFiles<'a>(Option<&'a ReadLog>);

impl Loader for NamedFiles<'_> {
    fn load(&self, path: &Path) -> Result<Source, LoadError> {
        DiskLoader::around(path)?.logging(self.0).load(path)
    }
}

/// The default limits, but for those that the user gives. The values must also fit in the memory that is free.
pub fn limits(fuel: Option<u64>, max_memory: Option<Bytes>) -> Limits {
    let defaults = Limits::default();
    // A collection that grows has spare capacity, and is copied when that runs out.
    let most = Bytes(machine::available_memory().0 / 2);
    let size = max_memory.unwrap_or(defaults.size).min(most);
    Limits { fuel: fuel.unwrap_or(defaults.fuel), size, ..defaults }
}
