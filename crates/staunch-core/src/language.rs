use std::path::Path;

/// One of the three languages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Language {
    Stark,
    Starlark,
    Stav,
}

impl Language {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::Stark, Self::Starlark, Self::Stav];

    /// The one that the extension of `path` names, in any case.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::ALL.into_iter().find(|language| language.extensions().iter().any(|it| extension.eq_ignore_ascii_case(it)))
    }

    /// The one that has this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|language| language.name() == name)
    }

    /// What a flag or an editor calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stark => "stark",
            Self::Starlark => "starlark",
            Self::Stav => "stav",
        }
    }

    /// Those of its files, without the dot.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Stark => &["stark", "jspec"],
            Self::Starlark => &["star", "bzl", "sky"],
            Self::Stav => &["stav"],
        }
    }
}
