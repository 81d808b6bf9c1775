//! A model's warnings, for the params that a study gives it.

use std::collections::BTreeSet;

use staunch_core::{Diagnostic, Diagnostics};
use staunch_stark::DiagnosticKind;

use crate::Study;

/// A larger sweep is looked at in this many evenly spaced points, since each takes an evaluation of the constants.
const MOST_POINTS: usize = 100;

/// Two warnings of one kind at one place are the same warning, whatever numbers they quote.
fn identity(warning: &Diagnostic) -> (Option<&'static str>, Option<(u32, u32)>) {
    (warning.code, warning.span().map(|span| (span.start, span.end)))
}

impl Study<'_> {
    /// The [warnings of its model](crate::Model::warnings), with those that depend on params worked out again for the
    /// values that the request sets or sweeps. The warning of an endless `exec` is left out: if a thread gets there, the
    /// run reports the same place as an error.
    pub fn model_warnings(&self) -> Diagnostics {
        let mut warnings = self.model.warnings().to_vec();
        warnings.retain(|warning| warning.code != Some(DiagnosticKind::EndlessExec.code()));
        if self.program.overrides().is_empty() && self.grid.params.is_empty() {
            return warnings.into();
        }
        let of_defaults: BTreeSet<_> = self.model.program().constant_warnings().iter().map(identity).collect();
        warnings.retain(|warning| !of_defaults.contains(&identity(warning)));

        let mut seen = BTreeSet::new();
        let mut program = self.program.clone();
        let count = self.grid.len.min(MOST_POINTS);
        for index in 0..count {
            let point = index * (self.grid.len - 1) / (count - 1).max(1);
            for (&param, value) in self.grid.params.iter().zip(self.grid.point(point)) {
                let name = &self.program.slots[param].name;
                program.set_param(name, value).expect("the grid has checked its values");
            }
            warnings.extend(program.constant_warnings().iter().filter(|it| seen.insert(identity(it))).cloned());
        }
        warnings.into()
    }
}
