//! No document and no place in it makes a request fail, panic or hang.

use serde_json::{Value, json};

use crate::editor::{Editor, position, range};
use crate::{stark, starlark, stav};

const AT_A_PLACE: [&str; 8] = [
    "hover",
    "definition",
    "references",
    "documentHighlight",
    "prepareRename",
    "rename",
    "completion",
    "signatureHelp",
];

const PIECES: [&str; 24] = [
    "(", ")", "[", "]", "{", "}", "\"", "\"\"\"", "#{", ".", ",", "=", ":", ";", "'", "\n", "\r\n", "    ", "//", "/*",
    "😀", "\u{feff}", " self.", " if ",
];

/// A refusal to rename is the only error that an answer may be.
const REQUEST_FAILED: i64 = -32803;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn place(&mut self, text: &str) -> usize {
        let place = text.floor_char_boundary(self.below(text.len() + 1));
        place - usize::from(text[..place].ends_with('\r'))
    }

    fn mutated(&mut self, source: &str) -> String {
        let mut text = source.to_owned();
        for _ in 0..self.below(4) {
            let start = self.place(&text);
            let end = start + self.place(&text[start..text.floor_char_boundary(start + 40)]);
            match self.below(5) {
                0 => text.truncate(start),
                1 => text.replace_range(start..end, ""),
                2 => text = [&text[..end], &text[start..]].concat(),
                _ => text.insert_str(start, PIECES[self.below(PIECES.len())]),
            }
        }
        text
    }
}

/// Asks all that can be asked at `places`. Whatever range an answer has must exist.
fn ask_everything(editor: &mut Editor, name: &str, places: &[usize]) {
    let source = editor.text(name);
    for (&place, method) in places.iter().flat_map(|place| AT_A_PLACE.map(|method| (place, method))) {
        let context = json!({ "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false });
        let params = json!({ "position": position(&source, place), "newName": "Other", "context": context });
        let answer = editor.ask_of(method, name, params).or_else(|error| match error {
            (REQUEST_FAILED, _) if method.ends_with("ename") => Ok(Value::Null),
            error => Err(error),
        });
        let answer = answer.unwrap_or_else(|error| panic!("{method} at {place}: {error:?}\n{source:.5000}"));
        let ranges = [&answer["range"], &answer[0]["textEdit"]["range"]];
        ranges.into_iter().filter(|it| !it.is_null()).for_each(|it| assert!(source.get(range(&source, it)).is_some()));
    }
    editor.outline(name);
    editor.formatted(name);
}

#[test]
fn truncated_and_mutated_sources_are_served_at_any_place() {
    let others = [("main.star", starlark::SCRIPT), ("lib/store.star", starlark::LIBRARY), ("m.stark", stark::MODEL)];
    let every_form = ("forms.stav", include_str!("../../../staunch-stav/tests/stav/samples/every_form.stav"));
    let files = [&stav::FLEET[..], &others, &[every_form]].concat();
    let rounds = std::env::var("STAUNCH_EDITS").map_or(90, |rounds| rounds.parse().unwrap());
    let (mut editor, mut random) = (Editor::new(&files), Random(6));
    for (name, source) in files.iter().cycle().take(rounds) {
        let text = random.mutated(source);
        editor.set(name, &text);
        ask_everything(&mut editor, name, &[random.place(&text), random.place(&text), random.place(&text), text.len()]);
        editor.tokens(name);
        editor.diagnostics(name);
        // A mutation that stays is what the next file's program has to bear.
        if random.below(3) > 0 {
            editor.close(name);
        }
    }
}

#[test]
fn deep_and_long_documents_are_served() {
    let nested = |open: &str, close: &str, levels| format!("{}x{}", open.repeat(levels), close.repeat(levels));
    let chain = String::from_iter((0..5000).map(|link| format!("a{link} = struct(b = a{}).b\n", link + 1)));
    let documents = [
        ("a.stav", format!("struct Root {{ a: Int }}\na = {}", nested("(", ")", 20_000))),
        ("a.stav", format!("struct Root {{ a: Int }}\n{}", nested("a {\n", "}", 250))),
        ("a.stav", format!("struct Root {{ a: Int }}\na = {}", nested("[", "", 20_000))),
        ("a.star", format!("x = {}", nested("f(", ")", 20_000))),
        ("a.star", format!("x = 1\ny = x{}", ".a()".repeat(2000))),
        ("a.star", chain + "a5000 = a0"),
        ("a.star", format!("x = 1; {}", "é = x + '😀'; ".repeat(3000))),
        ("a.stark", format!("const A = {};", nested("abs(", ")", 20_000))),
        ("a.stark", format!("environment {}", nested("{", "}", 20_000))),
    ];
    let mut editor = Editor::new(&[]);
    for (name, text) in documents {
        editor.set(name, &text);
        ask_everything(&mut editor, name, &[text.floor_char_boundary(text.len() / 2), text.len()]);
        editor.ask_of("semanticTokens/full", name, json!({})).unwrap();
        assert!(editor.published(name).len() <= 1000);
    }
}

#[test]
fn a_document_that_is_too_large_says_so() {
    let (mut editor, huge) = (Editor::new(&[]), " ".repeat((16 << 20) + 1));
    for name in ["a.stav", "a.star", "a.stark"] {
        editor.set(name, &huge);
        assert_eq!(editor.ask_of("hover", name, json!({ "position": position("", 0) })), Ok(Value::Null));
        assert!(editor.published(name)[0]["message"].as_str().unwrap().contains("larger than"), "{name}");
        editor.close(name);
    }
}
