use staunch_core::{Diagnostic, Span};

/// The classes of mistake that are found without running a file.
///
/// The messages keep the phrases of starlark-go, which existing test files match by regular expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// A token that the grammar does not allow here.
    Syntax,
    /// A stray character, a malformed literal, or wrong indentation.
    Lexical,
    /// A source that is too large or nested too deeply.
    SourceLimit,
    /// A name with no binding.
    Undefined,
    /// A second binding of a top-level name.
    Reassignment,
    /// A statement where it cannot stand, such as `break` outside a loop.
    Misplaced,
    /// A feature that the file's options leave out.
    Dialect,
    /// An expression that cannot be assigned to.
    BadTarget,
    /// Parameters in a wrong order, or with one name twice.
    BadParameters,
    /// Arguments in a wrong order, or with one name twice.
    BadArguments,
    /// A name that `load` cannot give.
    BadLoad,
    /// A call of a `!` function with no `try` or `catch`.
    UnhandledError,
    /// A `try` or `catch` on something that returns no error.
    NothingToHandle,
}

impl DiagnosticKind {
    /// The code that its diagnostics carry.
    pub fn code(self) -> &'static str {
        match self {
            Self::Syntax => "S0001",
            Self::Lexical => "S0002",
            Self::SourceLimit => "S0003",
            Self::Undefined => "S0101",
            Self::Reassignment => "S0102",
            Self::Misplaced => "S0103",
            Self::Dialect => "S0104",
            Self::BadTarget => "S0105",
            Self::BadParameters => "S0106",
            Self::BadArguments => "S0107",
            Self::BadLoad => "S0108",
            Self::UnhandledError => "S0201",
            Self::NothingToHandle => "S0202",
        }
    }

    pub(crate) fn at(self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).with_code(self.code()).at(span)
    }
}
