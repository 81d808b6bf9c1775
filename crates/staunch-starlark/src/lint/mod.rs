//! The warnings: what is allowed, but is hardly what its author meant.

mod dropped_errors;
mod flow;
mod keys;
mod unused;

use staunch_core::{Diagnostics, Reports};

use crate::ResolvedFile;

impl ResolvedFile {
    /// All its warnings, in source order. Finding them takes time linear in the file, which a run does not spend.
    ///
    /// ```
    /// use staunch_starlark::{FileId, FileOptions, ParsedFile, Predeclared, Source};
    ///
    /// let source = Source::new("m.star", "def f():\n    total = 0");
    /// let parsed = ParsedFile::parse(FileId::ENTRY, &source);
    /// let file = parsed.resolve(&source, FileOptions::default(), &Predeclared::universe())?;
    /// assert_eq!(file.warnings().to_string(), "warning[S0802]: local variable total is never used");
    /// # Ok::<(), staunch_core::Diagnostics>(())
    /// ```
    pub fn warnings(&self) -> Diagnostics {
        let found =
            [unused::warnings(self), flow::warnings(self), keys::warnings(self), dropped_errors::warnings(self)];
        Reports::from_iter(found.into_iter().flat_map(Reports::into_vec)).into()
    }
}
