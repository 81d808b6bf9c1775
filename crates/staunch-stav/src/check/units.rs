//! The order in which files are checked. A *unit* is a group of files whose declarations may refer to each other. Most
//! are one library, which is parsed, checked and freed while it is still in the processor's cache.

use staunch_core::FileId;
use staunch_core::arena::Id;

use super::Checker;
use super::declare::top_level_binding;
use super::late::SelfContext;
use crate::syntax::tree::Item;
use crate::types::Shape;

impl Checker<'_> {
    /// Checks the prelude, the libraries and the entries. Returns the root struct, if there is one.
    pub(super) fn units(&mut self, root_struct: &str) -> Option<Id<Shape>> {
        let loaded = self.loaded;
        let is_library = |id: &FileId| loaded.files[id.index()].is_library;
        let libraries = loaded.order.iter().copied().filter(|id| is_library(id) && !loaded.prelude.contains(id));
        let entries = loaded.entries.iter().copied().filter(|id| !is_library(id));

        // An entry sees the entries before it. So if one is also imported, the imports give no order.
        if loaded.entries.iter().any(is_library) {
            let all = Vec::from_iter(loaded.prelude.iter().copied().chain(libraries).chain(entries));
            return self.unit(&all, Some(root_struct));
        }
        self.unit(&loaded.prelude, None);
        libraries.for_each(|library| _ = self.unit(&[library], None));
        self.unit(&Vec::from_iter(entries), Some(root_struct))
    }

    /// Checks `files`, whose globals run in this order. The unit of the entries is given the name of the root struct, and
    /// returns that struct.
    fn unit(&mut self, files: &[FileId], root_struct: Option<&str>) -> Option<Id<Shape>> {
        let loaded = self.loaded;
        let unparsed = Vec::from_iter(files.iter().map(|&file| loaded.unparsed_items(file)));
        let items = files
            .iter()
            .zip(&unparsed)
            .map(|(file, unparsed)| -> &[Item] { unparsed.as_ref().unwrap_or(&loaded.files[file.index()].tree.items) });

        // Declare every top-level name, type and signature, so that bodies can use them in any order.
        let definitions = self.declare(items.clone().flatten());
        let root = root_struct.and_then(|name| self.root(name));

        // Compile the globals and the statements, and then the functions and defaults, which need the globals' types.
        if root_struct.is_some() {
            self.implicit_parts(root);
        }
        for (&file, items) in files.iter().zip(items) {
            if loaded.files[file.index()].is_library {
                let bindings = items.iter().filter_map(top_level_binding);
                bindings.for_each(|binding| _ = self.global(binding, SelfContext::forbidding("a library")));
            } else {
                self.entry(file, root);
            }
        }
        self.define(definitions);
        root
    }
}
