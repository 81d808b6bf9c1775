//! What an editor asks about Stav. The answers come from the loader and the checker, which go on past any error.

mod merged;
mod outline;

use std::path::Path;
use std::sync::LazyLock;

use staunch_core::editor::{Analysis, Catalogue, Class, Grammar, Index, Token};
use staunch_core::{FileId, Span};

pub use merged::{Merged, Values};
pub use outline::Outline;

use crate::check::{self, Indexed};
use crate::code::Code;
use crate::syntax::{self, TokenKind};
use crate::{Compiler, Failure, load};

/// Stav's tokens and builtins.
pub static GRAMMAR: Grammar = Grammar {
    tokens,
    syntax_errors: |text| syntax::parse(FileId::ENTRY, text).1.len(),
    endings: &[
        (" = x", ""),
        ("", " {}"),
        ("", " => x"),
        (" => x", ""),
        ("", " { x } else { x }"),
        (" -> x", ""),
        ("", " = x"),
        ("", " -> X = x"),
        ("}\"", ""),
    ],
    builtins,
};

/// How the first file of an analysis is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// It declares the root struct.
    Entry,
    /// It is imported.
    Library,
    /// It sets the fields of some struct, and nothing says which. Only its syntax and its paths can be judged.
    Fragment,
}

impl Compiler<'_> {
    /// Checks a program as far as it can. The diagnostics are those of [`Self::compile`].
    ///
    /// `cursor` is the name of a file and an offset in it. The values are there if the program has no error.
    #[doc(hidden)]
    pub fn analyse(
        &self,
        entries: &[&Path],
        usage: Usage,
        cursor: Option<(&str, usize)>,
    ) -> (Analysis, Option<Values>) {
        let (mut loaded, load_errors) = load::salvage(self, entries);
        let Some(&first) = loaded.entries.first() else {
            return (
                Analysis { sources: loaded.sources, diagnostics: load_errors.into(), ..Analysis::default() },
                None,
            );
        };
        loaded.files[first.index()].is_library |= usage == Usage::Library;
        let cursor = cursor.and_then(|(name, offset)| {
            let file = loaded.files.iter().find(|file| loaded.sources[file.id].path() == Path::new(name))?;
            Some(Span::new(file.id, offset..offset))
        });
        let mut indexed = Indexed { index: Index::new(cursor), ..Indexed::default() };
        let (sources, checked, program) = match check::program(self, &loaded, Some(&mut indexed)) {
            Ok(program) => (program.sources.clone(), program.warnings.clone(), Some(program)),
            Err(Failure { sources, diagnostics, .. }) => (sources, diagnostics, None),
        };
        // After a syntax or loading error the trees are incomplete, so the checker's errors may be spurious and are
        // left out.
        let is_whole = load_errors.is_empty();
        let checked = checked.iter().filter(|diagnostic| match usage {
            Usage::Entry => is_whole,
            Usage::Library => is_whole && diagnostic.code != Some(Code::NoRoot.code()),
            Usage::Fragment => false,
        });
        let diagnostics = Vec::from_iter(load_errors.into_iter().chain(checked.cloned())).into();
        let values = program.filter(|_| is_whole).map(|program| Values { program, settings: indexed.settings });
        (Analysis { sources, diagnostics, index: indexed.index }, values)
    }
}

pub(crate) fn builtins() -> &'static Catalogue {
    static BUILTINS: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::parse(include_str!("builtins.txt")));
    &BUILTINS
}

fn tokens(text: &str) -> Vec<Token> {
    let class = |kind: TokenKind| match kind {
        TokenKind::Name | TokenKind::KeywordName => Some(Class::Name),
        TokenKind::Int | TokenKind::Float => Some(Class::Number),
        TokenKind::Str | TokenKind::StrHead | TokenKind::StrMiddle | TokenKind::StrTail => Some(Class::String),
        TokenKind::Path | TokenKind::Symbol => Some(Class::String),
        TokenKind::Comment => Some(Class::Comment),
        TokenKind::LineBreak => None,
        _ => Some(if kind.is_keyword() { Class::Keyword } else { Class::Punctuation }),
    };
    let tokens = syntax::tokens(FileId::ENTRY, text).into_iter();
    tokens.filter_map(|token| Some(Token { kind: class(token.kind)?, span: token.span })).collect()
}

#[cfg(test)]
mod tests {
    use staunch_core::editor::Kind;

    use super::*;
    use crate::builtin::Builtin;

    #[test]
    fn the_catalogue_has_each_builtin_with_its_arity() {
        let functions = builtins().members("").filter(|entry| entry.definition.kind == Kind::Function);
        let listed = functions.map(|entry| (entry.path, entry.definition.parameters.as_ref().unwrap().len()));
        let mut real = Vec::from_iter(Builtin::NAMES.iter().map(|&name| (name, Builtin::named(name).unwrap().arity())));
        real.sort_unstable();
        assert_eq!(Vec::from_iter(listed), real);
    }
}
