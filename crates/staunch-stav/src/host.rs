//! What a host says about a program before it is checked.

use std::collections::BTreeMap;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use staunch_core::Source;
use staunch_core::loader::Loader;

use crate::{Failure, Program, check, load};

/// Loads and checks programs.
pub struct Compiler<'a> {
    pub(crate) roots: Vec<Root<'a>>,
    pub(crate) standard: Option<Root<'a>>,
    pub(crate) data_entries: Option<&'a dyn Loader>,
    pub(crate) root_struct: String,
    pub(crate) prelude: Vec<Source>,
    pub(crate) implicit_parts: Vec<PathBuf>,
    pub(crate) modules: BTreeMap<String, String>,
    pub(crate) symbols: Vec<SymbolType>,
    pub(crate) settings: Vec<Setting>,
}

/// An attribute that beats every priority.
pub(crate) struct Setting {
    /// `ATTR = VALUE`
    pub text: String,
    /// Where the value starts, if it is JSON and not an expression.
    pub json_from: Option<usize>,
}

/// A directory that imports and paths cannot leave.
pub(crate) struct Root<'a> {
    pub directory: PathBuf,
    pub loader: &'a dyn Loader,
}

/// A type of names that only the host understands, such as `node@22.1`. A bare name is always a literal of it.
#[derive(Clone)]
pub struct SymbolType {
    /// The name of the type.
    pub name: String,
    /// The name of the function that makes one from a `Str`.
    pub constructor: String,
    /// Whether a symbol word is a literal of it.
    pub accepts_words: bool,
    /// Whether a string is.
    pub accepts_strings: bool,
    /// Gives the one spelling of a text, or the reason to refuse it.
    pub canonicalise: Arc<Canonicalise>,
}

type Canonicalise = dyn Fn(&str) -> Result<String, String> + Send + Sync;

impl<'a> Compiler<'a> {
    /// The name of the root struct, unless [another](Self::root_struct) is given.
    pub const DEFAULT_ROOT: &'static str = "Root";

    /// A compiler for the files below `directory`, which `loader` serves under paths that start with it.
    pub fn new(directory: impl Into<PathBuf>, loader: &'a dyn Loader) -> Self {
        Self {
            roots: vec![Root { directory: directory.into(), loader }],
            standard: None,
            data_entries: None,
            root_struct: Self::DEFAULT_ROOT.into(),
            prelude: Vec::new(),
            implicit_parts: Vec::new(),
            modules: BTreeMap::new(),
            symbols: Vec::new(),
            settings: Vec::new(),
        }
    }

    /// Adds an import root. An entry or an implicit part belongs to the first root that holds it.
    pub fn import_root(mut self, directory: impl Into<PathBuf>, loader: &'a dyn Loader) -> Self {
        self.roots.push(Root { directory: directory.into(), loader });
        self
    }

    /// Serves `std/NAME` from `NAME.stav` below `directory`.
    pub fn standard_modules(self, directory: impl Into<PathBuf>, loader: &'a dyn Loader) -> Self {
        Self { standard: Some(Root { directory: directory.into(), loader }), ..self }
    }

    /// Reads the entries that are JSON, YAML or TOML files through `loader`, so that they may lie outside every root.
    pub fn data_entries(self, loader: &'a dyn Loader) -> Self {
        Self { data_entries: Some(loader), ..self }
    }

    /// Names the root struct, in place of `Root`. The first entry or the prelude declares it.
    pub fn root_struct(self, name: impl Into<String>) -> Self {
        Self { root_struct: name.into(), ..self }
    }

    /// Adds a library whose declarations are in scope in every other file. It cannot import.
    pub fn prelude(mut self, source: Source) -> Self {
        self.prelude.push(source);
        self
    }

    /// Adds a part file that is included before the entries.
    pub fn implicit_part(mut self, path: impl Into<PathBuf>) -> Self {
        self.implicit_parts.push(path.into());
        self
    }

    /// Serves `text` to `import "namespace/name"`. Its annotated bindings are [inputs](crate::Evaluation::input).
    pub fn module(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.modules.insert(name.into(), text.into());
        self
    }

    /// Puts a symbol type and its constructor in scope everywhere.
    pub fn symbol_type(mut self, symbol: SymbolType) -> Self {
        self.symbols.push(symbol);
        self
    }

    /// Adds an attribute of the root, such as `server.port = 8443`, that beats every priority.
    pub fn set(mut self, attribute: impl Into<String>) -> Self {
        self.settings.push(Setting { text: attribute.into(), json_from: None });
        self
    }

    /// Like [`set`](Self::set), with a value that is the text `json`. It is read as a data file is, by the type of the
    /// `attribute`: a map may be a struct, and a string a variant. Nothing in it is evaluated.
    pub fn set_json(mut self, attribute: &str, json: &str) -> Self {
        let start = format!("{attribute} = ");
        self.settings.push(Setting { json_from: Some(start.len()), text: start + json });
        self
    }

    /// Checks the program whose entry files merge in this order. Each sees the declarations of those before it.
    /// An entry after the first may be a JSON, YAML or TOML file.
    pub fn compile(&self, entries: &[impl AsRef<Path>]) -> Result<Program, Failure> {
        let entries = Vec::from_iter(entries.iter().map(AsRef::as_ref));
        load::program(self, &entries, |loaded| check::program(self, loaded, None))
    }
}
