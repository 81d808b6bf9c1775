use staunch_core::{Diagnostic, Span};

/// The classes of mistake, found before the run or during it.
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
    /// A call of `fail`.
    Fail,
    /// An operation that its operands do not allow, such as a division by zero.
    Fault,
    /// An error that came back where nothing handles it.
    UncaughtError,
    /// A module that cannot be loaded.
    Load,
    /// The fuel has run out.
    Fuel,
    /// The values need more memory than they may have, or one is too large.
    Memory,
    /// Calls or values are nested too deeply.
    Depth,
    /// The host has cancelled the run.
    Cancelled,
    /// An assertion or an expectation of a test that does not hold.
    Test,
    /// A value that cannot be written as data.
    NotData,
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
            Self::Fail => "S0301",
            Self::Fault => "S0302",
            Self::UncaughtError => "S0303",
            Self::Load => "S0304",
            Self::Fuel => "S0401",
            Self::Memory => "S0402",
            Self::Depth => "S0403",
            Self::Cancelled => "S0404",
            Self::Test => "S0501",
            Self::NotData => "S0502",
        }
    }

    pub(crate) fn at(self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).with_code(self.code()).at(span)
    }
}
