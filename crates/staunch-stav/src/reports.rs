//! The diagnostics that a stage has found so far.

use staunch_core::{Diagnostic, Severity};

/// The errors that are kept, and apart from them the warnings. One byte of a file can be an error, which takes hundreds.
const MOST: usize = 50_000;

#[derive(Default)]
pub struct Reports {
    kept: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
    count: usize,
    /// Whether they are only counted.
    pub is_muted: bool,
}

impl Reports {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.count += 1;
        if self.is_muted {
            return;
        }
        let alike = if diagnostic.severity == Severity::Error { &mut self.errors } else { &mut self.warnings };
        *alike += 1;
        if *alike <= MOST {
            self.kept.push(diagnostic);
        } else if *alike == MOST + 1
            && let Some(last) = self.kept.last_mut()
        {
            last.notes.push(format!("only {MOST} of the {}s are listed", diagnostic.severity));
        }
    }

    /// How many there have been, kept or not.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn into_vec(self) -> Vec<Diagnostic> {
        self.kept
    }
}

impl Extend<Diagnostic> for Reports {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        diagnostics.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }
}
