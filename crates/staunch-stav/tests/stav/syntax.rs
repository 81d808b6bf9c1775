//! The lexer and the parser.

use crate::samples;

use insta::assert_snapshot;
use samples::{EVERY_FORM, Random};
use staunch_core::{FileId, Format, Source, Sources};
use staunch_stav::syntax::tree::{Expr, ExprKind, Item, Piece, StatementKind};
use staunch_stav::syntax::{MAX_FILE, TokenKind, parse, tokens};

/// Each text, followed by the errors that the parser alone finds in it.
fn syntax_errors(texts: &[&str]) -> String {
    let mut report = String::new();
    for &text in texts {
        let sources = Sources::from(Source::new("main.stav", text));
        let (_, errors) = parse(FileId::ENTRY, text);
        report += &crate::heading(text);
        report.extend(errors.iter().map(|error| error.render(&sources, Format::Plain)));
    }
    report
}

/// An expression with the values of its literals, and parentheses around each operation.
fn sketch(expression: &str) -> String {
    fn write(expression: &Expr, text: &str) -> String {
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.to_string(),
            Piece::Value(value) => format!("<{}>", write(value, text)),
        };
        match &expression.kind {
            ExprKind::Int(value) => value.to_string(),
            ExprKind::Float(value) => format!("{value:?}"),
            ExprKind::Str(value) => value.to_string(),
            ExprKind::Template(pieces) => pieces.iter().map(piece).collect(),
            ExprKind::Negate(operand) => format!("(-{})", write(operand, text)),
            ExprKind::Binary(binary) => {
                let operator = &text[binary.operator.span.range()];
                format!("({} {operator} {})", write(&binary.left, text), write(&binary.right, text))
            }
            _ => text[expression.span.range()].into(),
        }
    }
    let text = format!("a = {expression}");
    let Some(Item::Statement(setting)) = parse(FileId::ENTRY, &text).0.items.pop() else { panic!() };
    let StatementKind::Attribute(_, value) = setting.kind else { panic!() };
    write(&value, &text)
}

#[test]
fn operators_group_by_precedence() {
    assert_eq!(sketch("a ?? b ?? c || d && e < f"), "(a ?? (b ?? (c || (d && (e < f)))))");
    assert_eq!(sketch("a - b ++ c * -d.e % f"), "((a - b) ++ ((c * (-d.e)) % f))");
    assert_eq!(sketch("rows-1 -1 +\n v2.1\n # why\n ++ x"), "(((rows-1 - 1) + v2.1) ++ x)");
}

#[test]
fn literals_have_their_values() {
    for (literal, value) in [
        ("0xf_F", "255"),
        ("0o17", "15"),
        ("0b101", "5"),
        ("9_223_372_036_854_775_807", "9223372036854775807"),
        ("1_0.5E-1", "1.05"),
        ("1e-999", "0.0"),
        (r#""\\\"\n\t\r\0\#{\u{1F600}""#, "\\\"\n\t\r\0#{😀"),
        (r#"r"\n#{a}\""#, r"\n#{a}\"),
        (r##""#{a}#{"b#{c}"} d""##, "<a><b<c>> d"),
        ("\"\"\"\n  \"\"\"", ""),
        ("\"\"\"\n  a\\n\n \n   #{b} \\#{c}\n  #{d} \n  \"\"\"", "a\\n\n\n <b> #{c}\n<d> \n"),
        ("r\"\"\"\r\n\t\\#{a}\r\n\r\n\t\"\"\"", "\\#{a}\n\n"),
    ] {
        assert_eq!(sketch(literal), value, "{literal}");
    }
}

#[test]
fn lexical_errors_have_their_codes_and_places() {
    assert_snapshot!(syntax_errors(&[
        "\u{feff}a = 1\r\nb = \u{feff}",
        "a =\u{a0}1",
        "a = [30s, 1__0, 0b12, 0x, 1e]",
        &format!("{} = {}", "a".repeat(255), "b".repeat(256)),
        "a = b @3",
        "a = [0755, 0, 00.5]",
        "a = [-9223372036854775808, 1e309]",
        "a = \"b#{c +\nd = \"e",
        r#"a = "\q\u{d800}\u{}""#,
        "a = \"\"\"b\n\"\"\"",
        "a = \"\"\"\nb\"\"\"",
        "a = \"\"\"\n\tb\n  \"\"\"",
        "a = 1;",
        "a = \"\r\" # \r.",
        &" ".repeat(MAX_FILE.0 as usize + 1)
    ]));
}

#[test]
fn syntax_errors_have_their_codes_and_places() {
    assert_snapshot!(syntax_errors(&[
        "a 1\nb c",
        "a = { b { c = 1 } }",
        "a = f(b = 1, 2, 3)",
        "struct a {}\ntype b = c",
        "struct A { b:Int, c:int, d :Int }",
        "a = 1 < 2 == b",
        "a { fn b() -> Int = 1 }",
        "a = 1 + if b { 1 } else { 2 }",
        "if a == B {} {}",
        "a.\"b#{1}\" = 2\ninclude \"./#{c}\"",
        "a = 1\nimport \"b\" as c",
        "a = match b { \"#{c}\" => 1 }"
    ]));
}

#[test]
fn each_mistake_is_reported_once() {
    assert_snapshot!(syntax_errors(&[
        "a = [1 2, 3 4]\nb = )",
        "a = f(1 2, 3 4)",
        "a { b = [1 }\nc 1",
        "a {\nb {\nc = (1",
        "a = [\"#{1 2, 3}\", 4 5]",
        "a = [1,,2]"
    ]));
}

#[test]
fn a_broken_file_still_names_the_files_that_it_needs() {
    let text = "import \"./a.stav\" as a\nb { c = ), include \"./d.stav\" } # e\nf = \"#{ ./g }\"";
    let (file, errors) = parse(FileId::ENTRY, text);
    assert_eq!(errors.len(), 1);
    assert!(matches!(&file.items[0], Item::Import(import) if &*import.path.kind == "./a.stav"));
    let (statement, path) = &file.part_files[0];
    assert_eq!((&text[statement.range()], &*path.kind), ("include \"./d.stav\"", "./d.stav"));
    assert_eq!((&text[file.comments[0].range()], &text[file.paths[0].range()]), ("# e", "./g"));
}

#[test]
fn a_setting_is_one_attribute() {
    let files = crate::loader([("main.stav", "struct Root { a: Map<Str, List<Int>> }")]);
    let set = |text| staunch_stav::Compiler::new("", &files).set(text).compile(&["main.stav"]);
    assert!(set("a.\"b c\" = [1]\n").is_ok());
    for text in ["", "a", "a {}", "let a = 1", "a = 1, b = 2", "a = 01", "a = $", "struct A {}"] {
        let errors = set(text).unwrap_err().diagnostics;
        assert!(errors.len() == 1 && errors[0].code < Some("E03"), "{text:?}");
    }
}

#[test]
fn tokens_include_comments_and_the_pieces_of_strings() {
    use TokenKind::*;
    let kinds: Vec<_> =
        tokens(FileId::ENTRY, "a = \"#{b@1}#{./c}\" # d\nlet $").iter().map(|token| token.kind).collect();
    assert_eq!(kinds, [Name, Assign, StrHead, Symbol, StrMiddle, Path, StrTail, Comment, LineBreak, Let, Invalid]);
}

#[test]
fn many_errors_are_all_reported() {
    for (line, each) in [("a 1\n", 1), ("a = \"#{(\n", 1), ("a = [1 2] $\n", 2)] {
        assert_eq!(parse(FileId::ENTRY, &line.repeat(20_000)).1.len(), 20_000 * each);
    }
}

#[test]
fn damaged_text_gives_errors_that_lie_in_it() {
    let pieces =
        ["\"", "\"\"\"", "r\"", "#{", "}", "{", "(", ")", "]", ",", "\\", "\\u{", "é", "\r", "\0", "\n", " if ", "0x"];
    let mut random = Random(1);
    for _ in 0..1000 {
        let mut text = (0..3).fold(EVERY_FORM.to_owned(), |text, _| random.insert(&text, &pieces));
        text.truncate(text.floor_char_boundary(random.below(2 * text.len())));
        for error in parse(FileId::ENTRY, &text).1 {
            assert!(error.code.is_some() && text.get(error.span().unwrap().range()).is_some(), "{text}");
        }
    }
}
