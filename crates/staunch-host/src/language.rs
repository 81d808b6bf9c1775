//! What the name of a file says of it.

use std::path::Path;

use staunch_core::Diagnostic;

/// The language of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[expect(missing_docs, reason = "each is the language of its name")]
pub enum Language {
    Stark,
    Starlark,
    Stav,
}

impl Language {
    /// The one that the extension names.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "stark" | "jspec" => Some(Self::Stark),
            "star" | "bzl" | "sky" => Some(Self::Starlark),
            "stav" => Some(Self::Stav),
            _ => None,
        }
    }

    /// The same, where it must name one.
    pub fn of_program(path: &Path) -> Result<Self, Diagnostic> {
        Self::of(path).ok_or_else(|| {
            Diagnostic::error(format!("cannot tell the language of `{}`", path.display()))
                .with_help("STARK is `.stark` or `.jspec`; Stav is `.stav`; Starlark is `.star`, `.bzl` or `.sky`")
        })
    }

    /// Refuses any name but that of a STARK model.
    pub fn expect_model(path: &Path) -> Result<(), Diagnostic> {
        match Self::of_program(path)? {
            Self::Stark => Ok(()),
            Self::Starlark | Self::Stav => Err(Diagnostic::error(format!("`{}` is not a STARK model", path.display()))),
        }
    }

    /// Refuses the name of another language's file. A Starlark file may have any other, such as `BUILD`.
    pub fn expect_script(path: &Path) -> Result<(), Diagnostic> {
        let (kind, help) = match Self::of(path) {
            Some(Self::Stark) => ("a STARK model", "use `simulate`, `distance` or `verify`"),
            Some(Self::Stav) => ("a Stav program", "use `eval`"),
            Some(Self::Starlark) | None => return Ok(()),
        };
        Err(Diagnostic::error(format!("`{}` is {kind}, and not a Starlark script", path.display())).with_help(help))
    }
}
