//! What bounds the work of a check that is the product of two things in a program, such as calls and parameters.

use staunch_core::{Diagnostic, Sources, Span};

use crate::code::Code;

/// A unit is about one node of compiled code.
const GRANTED: usize = 4_000_000;
const EARNED_BY_A_BYTE: usize = 2;

pub struct Budget {
    left: usize,
    /// The first place that it did not last for, and the advice for that.
    overrun: Option<(Span, &'static str)>,
}

impl Budget {
    pub fn new(sources: &Sources) -> Self {
        let bytes: usize = sources.iter().map(|source| source.text().len()).sum();
        Self { left: GRANTED + bytes * EARNED_BY_A_BYTE, overrun: None }
    }

    /// Whether the work may be done. If not, the check fails, and the caller leaves something out.
    pub fn affords(&mut self, units: usize, span: Span, advice: &'static str) -> bool {
        if units > self.left {
            self.overrun.get_or_insert((span, advice));
        }
        self.left = self.left.saturating_sub(units);
        !self.is_overrun()
    }

    pub fn is_overrun(&self) -> bool {
        self.overrun.is_some()
    }

    pub fn error(&self) -> Option<Diagnostic> {
        let (span, advice) = self.overrun?;
        Some(Code::TooMuchWork.at(span, "the program is too costly to check").with_help(advice))
    }
}
