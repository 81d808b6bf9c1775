//! Every entry point is safe on a small thread, with the deepest input that it allows.

use std::path::Path as FilePath;

use serde::de::IgnoredAny;
use staunch_core::FileId;
use staunch_core::data::MAX_DEPTH;
use staunch_stav::editor::{Outline, Usage};
use staunch_stav::{Compiler, Data, Limits, Notation, Path, Tree, syntax};

use crate::{codes, compile, eval, lines, loader, outcome};

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

const PRELUDE: &str = "struct Root { d: Data = 0, z: Int = 0 }\nfn id(d: Data) -> Data = d\nlet yes = true\n";

/// What stands before a nest, opens a level, is innermost, closes a level, and stands after.
const FORMS: [[&str; 5]; 22] = [
    ["d = ", "(", "1", ")", ""],
    ["d = ", "id(", "1", ")", ""],
    ["d = ", "abs(", "1", ")", ""],
    ["d = ", "len([", "self.z", "])", ""],
    ["d = ", "len({ a = ", "1", " })", ""],
    ["d = ", "\"#{", "1", "}\"", ""],
    ["d = ", "!", "yes", "", ""],
    ["d = ", "-", "self.z", "", ""],
    ["d = ", "", "1", " + 1", ""],
    ["d = ", "", "\"a\"", " ++ \"b\"", ""],
    ["d = ", "first([1]) ?? ", "1", "", ""],
    ["d = ", "if yes { ", "1", " } else { 0 }", ""],
    ["d = ", "match 1 { _ => ", "1", " }", ""],
    ["d = ", "let a = ", "1", " in a", ""],
    ["d = ", "len([for i in [1] -> ", "1", "])", ""],
    ["d = ", "(fn() = ", "1", ")()", ""],
    ["d = ", "fold([1], 0, fn(a: Int, b: Int) = ", "1", ")", ""],
    ["", "if yes { ", "d = 1", " }", ""],
    ["", "for i in [1] { ", "d = 1", " }", ""],
    ["", "include part { ", "d = 1", " }", ""],
    ["let l: ", "List<", "Int where 1..", ">", " = []"],
    ["let l: List<", "Fn() -> ", "Int", "", "> = []"],
];

/// The last of `text(0)`, `text(1)` and so on that parses.
fn deepest(text: impl Fn(usize) -> String) -> String {
    let depths = Vec::from_iter(1..300);
    let depth = depths.partition_point(|&depth| syntax::parse(FileId::ENTRY, &text(depth)).1.is_empty());
    for past in [depth + 1, 5000] {
        assert!(codes(&compile(&text(past)).unwrap_err()).starts_with("E0211"), "{}", text(1));
    }
    text(depth)
}

fn nest([before, open, middle, close, after]: [&str; 5], depth: usize) -> String {
    [before, &open.repeat(depth), middle, &close.repeat(depth), after].concat()
}

/// Sums that each hold the next, and a pattern that goes through them all.
fn nested_pattern(depth: usize) -> String {
    let sums = lines(depth, |i| format!("type T{} = v(x: Option<T{i}>)", i + 1));
    let value = nest(["", "v(", "none", ")", ""], depth.min(120));
    let pattern = nest(["", "v(x = none | ", "_", ")", ""], depth);
    format!("type T0 = end\n{sums}let t: T{depth} = {value}\nfn f() -> Data = match t {{ {pattern} => 1 }}")
}

/// Does all that can be done with a program whose module `host/in` has the input `d`, and gives its value.
fn use_in_every_way(text: &str, input: Data, limits: Limits) -> Data {
    let (tree, _) = syntax::parse(FileId::ENTRY, text);
    assert!(format!("{tree:?}").len() > text.len() / 2 && !syntax::tokens(FileId::ENTRY, text).is_empty());
    assert!(staunch_stav::format(FileId::ENTRY, text).is_ok() && Outline::of(text, "Root").root.is_some());

    let files = loader([("main.stav", text)]);
    let compiler = Compiler::new("", &files).module("host/in", "let d: Data = 0");
    let (analysis, values) =
        compiler.analyse(&[FilePath::new("main.stav")], Usage::Entry, Some(("main.stav", text.len() / 2)));
    assert!(values.is_some(), "{}", analysis.diagnostics);

    let program = compiler.compile(&["main.stav"]).unwrap();
    let value = program.evaluation().limits(limits).input("host/in", "d", input).run().unwrap();
    let root = Path::default();
    let data = value.root().to_data();
    for notation in [Notation::Json, Notation::CanonicalJson, Notation::Toml, Notation::Yaml] {
        assert_eq!(value.document(&root, notation).unwrap().to_string(), data.document(notation).unwrap().to_string());
    }
    let way = std::iter::successors(Some(("", value.root())), |(_, view)| view.entries().next());
    let innermost = Path::from_iter(way.skip(1).map(|(key, _)| if key.is_empty() { "0" } else { key }));
    assert!(value.origin(&innermost).is_some() && !value.contributions(&root).unwrap().is_empty());
    assert!(value.deserialize::<IgnoredAny>(&root).is_ok() && value.deserialize::<[u8; 3]>(&innermost).is_err());
    assert!(value.deserialize::<serde_json::Value>(&root).unwrap().is_object() && value.symbols().is_empty());
    assert!(format!("{program:?} {value:?}").len() < 200);
    data
}

#[test]
fn every_entry_point_takes_the_deepest_input() {
    on_small_stack(|| {
        let forms = FORMS.map(|form| deepest(|depth| format!("{PRELUDE}{}", nest(form, depth))));
        let pattern = deepest(|depth| format!("{PRELUDE}{}\nd = f()", nested_pattern(depth)));
        let members = deepest(|depth| {
            let structs = lines(depth, |i| format!("struct S{} {{ s: Option<S{i}> }}", i + 1));
            format!("{PRELUDE}struct S0 {{}}\n{structs}let s: Option<S{depth}> = none\nd = s{}", "?.s".repeat(depth))
        });
        for text in forms.iter().chain([&pattern, &members]) {
            use_in_every_way(text, Data::Null, Limits { nesting: 1000, ..Limits::default() });
        }

        // A host may allow 200 levels, one of which is the root.
        let highest = || Limits { depth: u8::MAX, ..Limits::default() };
        let wrapped = |levels| (0..levels).fold(Data::Int(1), |inner, _| Data::Map(vec![("k".into(), inner)]));
        let structs = lines(198, |i| format!("struct K{} {{ k: K{i} }}", i + 1));
        let maps = nest(["", "Map<Str, ", "Int", ">", ""], 199);
        for (ty, statements) in [
            ("Data", "d = input.d, d = input.d".into()),
            ("K198", nest(["d { ", "k { ", "k = 1", " }", " }"], 198) + "\nstruct K0 { k: Int }\n" + &structs),
            (&*maps, format!("d{} = 1", ".k".repeat(199))),
            (&*maps, nest(["let one = 1, d = ", "{ k = ", "one", " }", ""], 199)),
        ] {
            let text = format!("import \"host/in\" as input\nstruct Root {{ d: {ty} }}\n{statements}");
            assert!(use_in_every_way(&text, wrapped(199), highest()) == Data::Map(vec![("d".into(), wrapped(199))]));
        }

        let data = wrapped(MAX_DEPTH);
        assert!(data.clone() == data && (&data).to_data() == data);
        assert_eq!(format!("{data:?}").matches('k').count(), MAX_DEPTH);
        let files = loader([("main.stav", "import \"host/in\" as input\nstruct Root {}")]);
        let program = Compiler::new("", &files).module("host/in", "let d: Data = 0").compile(&["main.stav"]).unwrap();
        assert!(program.evaluation().input("host/in", "d", data).run().unwrap_err().is_too_large());
    });
}

/// Each field of a chain is computed a little further up the stack than the last, so one is computed where least is left.
#[test]
fn the_deepest_work_fits_wherever_on_the_stack_it_starts() {
    on_small_stack(|| {
        const LINKS: usize = 4000;
        let chain = lines(LINKS, |i| format!("f{i}: Int = let _ = f(self.f{}) in self.f{0} + 1", i + 1));
        let pattern = nest(["", "(?:a|", "b", ")+", ""], 80);
        for work in [
            nest(["", "abs(", "n", ")", ""], 250),
            nest(["", "len([for i in [1] -> ", "n", "])", ""], 125),
            format!("matches(\"\", \"{pattern}#{{n / 20}}\")"),
        ] {
            let text = format!("struct Root {{ {chain} f{LINKS}: Int = 0 }}\nfn f(n: Int) -> Data = {work}");
            assert!(eval(&text).starts_with(r#"{"f0":4000,"#), "{work}");
        }
    });
}

#[test]
fn long_chains_are_no_nesting() {
    on_small_stack(|| {
        const LINKS: usize = 10_000;
        let lets = lines(LINKS, |i| format!("let a{} = a{i} + 1", i + 1));
        assert_eq!(eval(&format!("struct Root {{ n: Int = a{LINKS} }}\nlet a0 = 0\n{lets}")), r#"{"n":10000}"#);
        assert_eq!(
            eval(&format!("struct Root {{ z: Int = 0, n: Int }}\nlet a0 = self.z\n{lets}n = a{LINKS}")),
            r#"{"n":10000,"z":0}"#
        );
        let forward = lines(LINKS, |i| format!("let a{i} = f{i}()\nfn f{i}() -> Int = a{} + 1", i + 1));
        assert_eq!(eval(&format!("struct Root {{ n: Int = a0 }}\n{forward}let a{LINKS} = 0")), r#"{"n":10000}"#);
        let fields =
            format!("{{ {} f{LINKS}: Int = 0 }}", lines(LINKS, |i| format!("f{i}: Int = self.f{} + 1", i + 1)));
        assert!(eval(&format!("struct Root {fields}")).starts_with(r#"{"f0":10000,"#));
        assert_eq!(eval(&format!("struct S {fields}\nstruct Root {{ n: Int = (S {{}}).f0 }}")), r#"{"n":10000}"#);

        let mut files = loader([(
            "main.stav",
            "struct Root { n: Int }\ninclude \"./0.stav\"\ninclude part { include \"./0.stav\" }",
        )]);
        (0..LINKS).for_each(|i| files.insert(format!("{i}.stav"), format!("include \"./{}.stav\"", i + 1)));
        files.insert(format!("{LINKS}.stav"), "n = 1");
        assert_eq!(outcome(Compiler::new("", &files).compile(&["main.stav"]), Limits::default()), r#"{"n":1}"#);
    });
}

#[test]
fn deep_closures_parts_and_calls_do_not_overflow() {
    on_small_stack(|| {
        let parts = "let none_yet: Part<Root> = part { n = 1 }
            include fold(range(0, 50_000), none_yet, fn(p: Part<Root>, i: Int) -> Part<Root> = part { include p })";
        assert_eq!(eval(&format!("struct Root {{ n: Int }}\n{parts}")), r#"{"n":1}"#);
        let closures = "fn chain() -> Fn() -> Int = fold(range(0, 100_000), fn() = 1, fn(g: Fn() -> Int, i: Int) = let l = [g] in fn() = l[0]())
            fn p(f: Fn() -> Int) -> Part<Root> = part { l = [1] }, include p(chain()), include p(chain())";
        assert_eq!(eval(&format!("struct Root {{ l: List<Int> }}\n{closures}")), r#"{"l":[1]}"#);
        let open = "[".repeat(120);
        let close = "]".repeat(120);
        let calls = lines(10, |i| format!("fn f{}() -> Int = len({open}f{i}(){close})", i + 1));
        assert!(eval(&format!("struct Root {{ n: Int = f10() }}\nfn f0() -> Int = 0\n{calls}")).starts_with("E0611"));
        let structs = lines(5000, |i| format!("struct S{} {{ s: S{i} = {{}} }}", i + 1));
        assert!(eval(&format!("struct S0 {{}}\n{structs}struct Root {{ s: S5000 = {{}} }}")).starts_with("E0612"));
        assert!(eval(&format!("struct S0 {{}}\n{structs}struct Root {{}}\nlet s = S5000 {{}}")).starts_with("E0611"));
    });
}
