//! The diagnostics that a stage has found so far.

use crate::{Diagnostic, Diagnostics, Severity};

/// Collects diagnostics, and keeps only the first [`Reports::MOST`] of each severity. Each byte of a file can cause an
/// error, and a diagnostic takes hundreds of bytes.
#[derive(Clone, Debug, Default)]
pub struct Reports {
    kept: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
    count: usize,
    /// While this is set, new diagnostics are counted but not kept.
    pub is_muted: bool,
}

impl Reports {
    /// How many errors are kept, and separately how many warnings.
    pub const MOST: usize = 50_000;

    /// Adds one.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.count += 1;
        if self.is_muted {
            return;
        }
        let alike = if diagnostic.severity == Severity::Error { &mut self.errors } else { &mut self.warnings };
        *alike += 1;
        if *alike <= Self::MOST {
            self.kept.push(diagnostic);
        } else if *alike == Self::MOST + 1
            && let Some(last) = self.kept.last_mut()
        {
            last.notes.push(format!("only {} of the {}s are listed", Self::MOST, diagnostic.severity));
        }
    }

    /// How many there have been, kept or not.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Those that are kept, in the order in which they came.
    pub fn into_vec(self) -> Vec<Diagnostic> {
        self.kept
    }
}

impl Extend<Diagnostic> for Reports {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        diagnostics.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }
}

impl FromIterator<Diagnostic> for Reports {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        let mut reports = Self::default();
        reports.extend(diagnostics);
        reports
    }
}

impl std::ops::Deref for Reports {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.kept
    }
}

impl From<Reports> for Diagnostics {
    fn from(reports: Reports) -> Self {
        reports.kept.into()
    }
}
