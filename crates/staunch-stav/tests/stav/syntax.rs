//! The lexer and the parser.

use crate::samples;

use samples::{EVERY_FORM, Random};
use staunch_core::{FileId, Source};
use staunch_stav::syntax::tree::{Expr, ExprKind, Item, Piece, StatementKind};
use staunch_stav::syntax::{MAX_FILE, TokenKind, parse, tokens};

/// Each error as `code@line:column`.
fn errors(text: &str) -> String {
    let source = Source::new("main.stav", text);
    let found = parse(FileId::ENTRY, text).1.into_iter().map(|error| {
        let position = source.position(error.span().unwrap().start as usize);
        format!("{}@{}:{}", error.code.unwrap(), position.line, position.column)
    });
    found.collect::<Vec<_>>().join(" ")
}

fn assert_errors(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(errors(text), *expected, "{text:?}");
    }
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
    assert_errors(&[
        ("\u{feff}a = 1\r\nb = \u{feff}", "E0101@2:5"),
        ("a =\u{a0}1", "E0102@1:4"),
        ("a = [30s, 1__0, 0b12, 0x, 1e]", "E0103@1:6 E0103@1:11 E0103@1:17 E0103@1:23 E0103@1:27"),
        (&format!("{} = {}", "a".repeat(255), "b".repeat(256)), "E0104@1:259"),
        ("a = b @3", "E0105@1:7"),
        ("a = [0755, 0, 00.5]", "E0106@1:6"),
        ("a = [-9223372036854775808, 1e309]", "E0107@1:7 E0107@1:28"),
        ("a = \"b#{c +\nd = \"e", "E0108@1:5 E0108@2:5"),
        (r#"a = "\q\u{d800}\u{}""#, "E0109@1:6 E0109@1:8 E0109@1:16"),
        ("a = \"\"\"b\n\"\"\"", "E0110@1:5"),
        ("a = \"\"\"\nb\"\"\"", "E0111@2:2"),
        ("a = \"\"\"\n\tb\n  \"\"\"", "E0112@2:1"),
        ("a = 1;", "E0113@1:6"),
        ("a = \"\r\" # \r.", "E0114@1:6 E0114@1:11"),
        (&" ".repeat(MAX_FILE.0 as usize + 1), "E0706@1:1"),
    ]);
}

#[test]
fn syntax_errors_have_their_codes_and_places() {
    assert_errors(&[
        ("a 1\nb c", "E0201@1:3 E0201@2:4"),
        ("a = { b { c = 1 } }", "E0202@1:7"),
        ("a = f(b = 1, 2, 3)", "E0203@1:14"),
        ("struct a {}\ntype b = c", "E0205@1:8 E0205@2:6"),
        ("struct A { b:Int, c:int, d :Int }", "E0206@1:12 E0206@1:19"),
        ("a = 1 < 2 == b", "E0207@1:11"),
        ("a { fn b() -> Int = 1 }", "E0208@1:5"),
        ("a = 1 + if b { 1 } else { 2 }", "E0210@1:9"),
        ("if a == B {} {}", "E0210@1:14"),
        ("a.\"b#{1}\" = 2\ninclude \"./#{c}\"", "E0212@1:5 E0212@2:12"),
        ("a = 1\nimport \"b\" as c", "E0213@2:1"),
        ("a = match b { \"#{c}\" => 1 }", "E0401@1:15"),
    ]);
}

#[test]
fn each_mistake_is_reported_once() {
    assert_errors(&[
        ("a = [1 2, 3 4]\nb = )", "E0210@1:8 E0210@1:13 E0210@2:5"),
        ("a = f(1 2, 3 4)", "E0210@1:9"),
        ("a { b = [1 }\nc 1", "E0210@1:9 E0201@2:3"),
        ("a {\nb {\nc = (1", "E0210@3:5"),
        ("a = [\"#{1 2, 3}\", 4 5]", "E0210@1:11 E0210@1:21"),
        ("a = [1,,2]", "E0210@1:8"),
    ]);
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
