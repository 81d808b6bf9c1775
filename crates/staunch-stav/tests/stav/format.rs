//! The formatter.

use crate::samples;

use samples::{EVERY_FORM, Random};
use staunch_core::FileId;
use staunch_stav::syntax::{TokenKind, parse, tokens};

fn format(text: &str) -> String {
    staunch_stav::format(FileId::ENTRY, text).unwrap_or_else(|errors| panic!("{errors} in\n{text}"))
}

/// In both texts of a case, `…` stands for a name of 50 characters.
fn assert_formats(cases: &[(&str, &str)]) {
    let expand = |text: &str| text.replace('…', &"x".repeat(50));
    for (text, expected) in cases {
        assert_eq!(format(&expand(text)), expand(expected));
        assert_eq!(format(&expand(expected)), expand(expected));
    }
}

#[test]
fn formatted_text_is_a_fixed_point() {
    assert_eq!(format(EVERY_FORM), EVERY_FORM);
}

#[test]
fn spacing_is_normalised() {
    assert_formats(&[
        ("\n \n", ""),
        ("\n\na=1,b{}\n\n\n\nstruct C{\n}", "a = 1\nb { }\n\nstruct C {}\n"),
        ("let a:  L<I where - 1 ..= 2,> =[\n1,\n\n2,]", "let a: L<I where -1..=2> = [1, 2]\n"),
        ("a=[b . c,./d .e,f@1 .g,\"#{ 1+1 }\"]", "a = [b.c, ./d .e, f@1 .g, \"#{ 1+1 }\"]\n"),
    ]);
}

#[test]
fn what_does_not_fit_is_broken_from_the_outside() {
    assert_formats(&[
        ("a = f([…], …)", "a = f(\n  […],\n  …,\n)\n"),
        ("a = … + …", "a = … + …\n"),
        ("a = if b { … } else { … }", "a = if b {\n  …\n} else {\n  …\n}\n"),
        ("a = let b = …, cc = … in 1", "a = let b  = …,\n        cc = …\n    in 1\n"),
        ("fn …() -> A = …", "fn …() -> A =\n  …\n"),
        ("type A = … | …", "type A =\n  | …\n  | …\n"),
    ]);
}

#[test]
fn a_line_has_a_hundred_characters() {
    let call = |length| format(&format!("a = f(\"{}\") # not counted", "é".repeat(length)));
    assert_eq!((call(91).lines().count(), call(92).lines().count()), (1, 3));
}

#[test]
fn runs_of_keys_are_aligned() {
    assert_formats(&[
        ("a = 1\nbb = 2\n\nccc = 3\n# d\ne = 4", "a  = 1\nbb = 2\n\nccc = 3\n# d\ne = 4\n"),
        ("a = 1\nbb = 2\n… = 3", "a = 1\nbb = 2\n… = 3\n"),
        ("struct A { b: B,\ncc: C }", "struct A {\n  b:  B\n  cc: C\n}\n"),
        ("struct A { b: B\n## c\ndd: D\n# e\nf: F }", "struct A {\n  b:  B\n  ## c\n  dd: D\n  # e\n  f: F\n}\n"),
        ("a = match b { 1 => 2, 33 => 4 }", "a = match b {\n  1  => 2\n  33 => 4\n}\n"),
    ]);
}

#[test]
fn comments_stay_with_their_neighbours() {
    assert_formats(&[
        ("a = [1 # b\n# c\n,2] # d  ", "a = [\n  1, # b\n  # c\n  2,\n] # d\n"),
        ("a { # b\n}", "a { # b\n}\n"),
        ("a = (let\n# b\n\nc = 1 in c)", "a = (let # b\n         c = 1\n     in c)\n"),
        ("a = b # c\n++ d", "a = b # c\n  ++ d\n"),
        ("type A = b # c\n## d\n| e", "type A =\n  | b # c\n  ## d\n  | e\n"),
    ]);
}

#[test]
fn a_byte_order_mark_and_crlf_stay() {
    let saved_on_windows = format!("\u{feff}{}", EVERY_FORM.replace('\n', "\r\n"));
    assert_eq!(format(&saved_on_windows.replace(" -> ", "  ->  ")), saved_on_windows);
}

#[test]
fn a_file_that_does_not_parse_gives_its_errors() {
    assert_eq!(staunch_stav::format(FileId::ENTRY, "a 1").unwrap_err()[0].code, Some("E0201"));
}

/// The tree without its places, the tokens that are no separators, and the comments.
fn meaning(text: &str) -> (String, Vec<&str>, Vec<&str>) {
    let file = parse(FileId::ENTRY, text).0;
    let shape = format!("{:?}", file.items).replace(|character: char| character.is_ascii_digit(), "");
    let words = tokens(FileId::ENTRY, text).into_iter().filter(|token| {
        !matches!(token.kind, TokenKind::Comma | TokenKind::LineBreak | TokenKind::Bar | TokenKind::Comment)
    });
    let comments = file.comments.iter().map(|comment| text[comment.range()].trim_end());
    (shape, words.map(|token| &text[token.span.range()]).collect(), comments.collect())
}

#[test]
fn any_layout_formats_to_a_fixed_point_with_the_same_meaning() {
    let long = "x".repeat(40);
    let pieces = [" # a\n", "\n# b\n\n# c\n", "\n", "\n\n", "  ", ",", &long];
    let mut random = Random(2);
    for _ in 0..40 {
        let mut text = EVERY_FORM.to_owned();
        for _ in 0..60 {
            let changed = random.insert(&text, &pieces);
            if parse(FileId::ENTRY, &changed).1.is_empty() {
                text = changed;
            }
        }
        let formatted = format(&text);
        assert_eq!(format(&formatted), formatted);
        assert_eq!(meaning(&formatted), meaning(&text));
    }
}
