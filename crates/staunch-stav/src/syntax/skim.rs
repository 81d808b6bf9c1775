//! Finds what a file refers to without parsing it.

use memchr::memmem;
use staunch_core::{FileId, Node};

use super::TokenKind::{As, Import, Include, Name, Path, Str};
use super::literal::Decoder;
use super::{Lexeme, lexer, tree};

/// A tree that has only the imports, the part files and the path literals of `text`.
///
/// It is right for nearly every correct file, but it reports no errors, and can miss a path with escapes in it or an
/// import that takes several lines. So the caller must compare it with the result of a real parse.
pub(crate) fn skim(file: FileId, text: &str) -> tree::File {
    let mut skimmed = tree::File::default();

    // Nothing is of interest after the last line that has one of these. Most often that leaves only the imports.
    let last = ["./", "import"].map(|mark| memmem::find_iter(text.as_bytes(), mark).last());
    let Some(last) = last[0].max(last[1]) else { return skimmed };
    let end = text[last..].find('\n').map_or(text.len(), |length| last + length + 1);

    let lexemes = lexer::lex(file, &text[..end]).lexemes;
    let string = |lexeme: &Lexeme| {
        let span = lexeme.span(file);
        Node { kind: Decoder::whole(&text[span.range()]).into(), span }
    };
    for (index, first) in lexemes.iter().enumerate() {
        let up_to = |last: &Lexeme| first.span(file).to(last.span(file));
        match (first.kind, &lexemes[index + 1..]) {
            (Path, _) => skimmed.paths.push(first.span(file)),
            (Include, [path, ..]) if path.kind == Str => skimmed.part_files.push((up_to(path), string(path))),
            (Import, [path, word, alias, ..]) if [path.kind, word.kind, alias.kind] == [Str, As, Name] => {
                let import = tree::Import { span: up_to(alias), path: string(path), alias: alias.span(file) };
                skimmed.items.push(tree::Item::Import(import.into()));
            }
            _ => {}
        }
    }
    skimmed
}
