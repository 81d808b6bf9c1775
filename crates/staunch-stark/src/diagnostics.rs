use staunch_core::{Diagnostic, Span};

/// The classes of mistake that are found without running a model. Those of a run are
/// [`EvalErrorKind`](crate::eval::EvalErrorKind)s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// A token that the grammar does not allow here.
    Syntax,
    /// A character that is no part of the language, or a comment with no end.
    Lexical,
    /// A source that is too large or nested too deeply.
    SourceLimit,
    /// A name with no declaration, or with one that comes later.
    UnknownName,
    /// A second declaration of a name, or a second environment.
    Duplicate,
    /// A name of one kind where another is needed.
    WrongKind,
    /// A value of the wrong type.
    TypeMismatch,
    /// A call with too few or too many arguments.
    WrongArity,
    /// A read of a variable or a draw, where none is allowed.
    ForbiddenEffect,
    /// An int literal that needs more than 64 bits.
    IntTooLarge,
    /// Calls that could take too long for one step.
    StepTooCostly,
    /// An int division of constants that drops a remainder. A warning.
    DroppedRemainder,
    /// A real that is truncated into an int. A warning.
    Truncation,
    /// A state with a path that has no `step` or `exec`. A warning.
    ThreadMayStop,
    /// A command after one that always ends the turn. A warning.
    Unreachable,
}

impl DiagnosticKind {
    /// The code that its diagnostics carry.
    pub fn code(self) -> &'static str {
        match self {
            Self::Syntax => "K0001",
            Self::Lexical => "K0002",
            Self::SourceLimit => "K0003",
            Self::UnknownName => "K0101",
            Self::Duplicate => "K0102",
            Self::WrongKind => "K0103",
            Self::TypeMismatch => "K0201",
            Self::WrongArity => "K0202",
            Self::ForbiddenEffect => "K0203",
            Self::IntTooLarge => "K0204",
            Self::StepTooCostly => "K0205",
            Self::DroppedRemainder => "K0801",
            Self::Truncation => "K0802",
            Self::ThreadMayStop => "K0803",
            Self::Unreachable => "K0804",
        }
    }

    pub(crate) fn at(self, span: Span, message: impl Into<String>) -> Diagnostic {
        let is_warning =
            matches!(self, Self::DroppedRemainder | Self::Truncation | Self::ThreadMayStop | Self::Unreachable);
        let diagnostic = if is_warning { Diagnostic::warning(message) } else { Diagnostic::error(message) };
        diagnostic.with_code(self.code()).at(span)
    }
}
