//! The three languages.

use std::path::Path;

use staunch_core::FileId;
use staunch_core::editor::Grammar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    Stark,
    Starlark,
    Stav,
}

pub const EXTENSIONS: [(&str, Language); 6] = [
    ("stark", Language::Stark),
    ("jspec", Language::Stark),
    ("star", Language::Starlark),
    ("bzl", Language::Starlark),
    ("sky", Language::Starlark),
    ("stav", Language::Stav),
];

impl Language {
    /// The one that the extension names.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        EXTENSIONS.into_iter().find(|known| extension.eq_ignore_ascii_case(known.0)).map(|known| known.1)
    }

    /// The one that an editor calls `id`.
    pub fn with_id(id: &str) -> Option<Self> {
        [Self::Stark, Self::Starlark, Self::Stav].into_iter().find(|language| language.id() == id)
    }

    pub fn id(self) -> &'static str {
        match self {
            Self::Stark => "stark",
            Self::Starlark => "starlark",
            Self::Stav => "stav",
        }
    }

    pub fn grammar(self) -> &'static Grammar {
        match self {
            Self::Stark => &staunch_stark::editor::GRAMMAR,
            Self::Starlark => &staunch_starlark::editor::GRAMMAR,
            Self::Stav => &staunch_stav::editor::GRAMMAR,
        }
    }

    /// None if `text` does not parse.
    pub fn format(self, text: &str) -> Option<String> {
        match self {
            Self::Stark => staunch_stark::format(text),
            Self::Starlark => staunch_starlark::format(FileId::ENTRY, text),
            Self::Stav => staunch_stav::format(FileId::ENTRY, text),
        }
        .ok()
    }
}
