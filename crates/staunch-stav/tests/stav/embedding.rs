//! What a host can do.

use std::collections::BTreeMap;
use std::sync::Arc;

use insta::assert_snapshot;
use staunch_core::Source;
use staunch_stav::{Compiler, Data, Limits, Notation, Path, Priority, SymbolType, Tree, View};

use crate::{compile, loader, messages, outcome};

fn path(text: &str) -> Path {
    text.parse().unwrap()
}

fn run(compiler: &Compiler<'_>, entries: &[&str]) -> String {
    outcome(compiler.compile(entries), Limits::default())
}

#[track_caller]
fn errors(compiler: &Compiler<'_>, entries: &[&str]) -> String {
    messages(compiler.compile(entries), Limits::default())
}

#[test]
fn entries_merge_in_order_after_the_implicit_parts() {
    let files = loader([
        ("a/base.stav", "struct Site { l: List<Int> }\nfn two() -> Int = one + 1\nl = [one]"),
        ("b/more.stav", "l = [two()]\ninclude \"./last.stav\""),
        ("b/last.stav", "l = [3]"),
        ("b/first.stav", "l = [0]"),
        ("a/clash.stav", "struct Site {}\nlet one = 2"),
    ]);
    let compiler = Compiler::new("a", &files).import_root("b", &files).root_struct("Site");
    let compiler = compiler.prelude(Source::new("prelude", "let one = 1"));
    let mut report = errors(&compiler, &["a/clash.stav"]);
    report += &errors(&compiler, &["a/base.stav", "a/./base.stav"]);
    report += &errors(&compiler, &["c/base.stav"]);
    let compiler = compiler.implicit_part("b/first.stav");
    assert_eq!(run(&compiler, &["a/base.stav", "b/more.stav"]), r#"{"l":[0,1,2,3]}"#);
    let program = compiler.compile(&["a/base.stav", "b/more.stav"]).unwrap();
    let read = Vec::from_iter(program.sources().iter().map(Source::name));
    assert_eq!(read, ["a/base.stav", "b/more.stav", "b/first.stav", "prelude", "b/last.stav"]);
    report += &errors(&compiler.prelude(Source::new("bad", "import \"std/x\" as x")), &["a/base.stav"]);
    assert_snapshot!(report);
}

#[test]
fn a_setting_is_checked_and_beats_force() {
    let files = loader([("main.stav", "struct Root { n: Int where 1.., p: Option<Path> }\nlet k = 4\nn = force(1)")]);
    let with = |setting| run(&Compiler::new("", &files).set(setting), &["main.stav"]);
    assert_eq!(with("n = k * 2"), r#"{"n":8,"p":null}"#);
    assert_eq!(with("p=./a/../b"), r#"{"n":1,"p":"b"}"#);
    let refused = |setting| errors(&Compiler::new("", &files).set(setting), &["main.stav"]);
    assert_snapshot!(["n=0", "n=true", "m=1", "let n = 1"].map(refused).concat());
}

#[test]
fn inputs_are_checked_and_completed() {
    let files =
        loader([("main.stav", "import \"host/facts\" as facts\nstruct Root { all: Data = [facts.cpu, facts.twice] }")]);
    let module = "type Kind = arm | x86(level: Int = 2)\nstruct Cpu { kind: Kind, cores: Int where 1.. = 2, threads: Int = self.cores * 2 }
let cpu: Cpu = { kind = arm }\nlet twice = cpu.cores * 2";
    let program = Compiler::new("", &files).module("host/facts", module).compile(&["main.stav"]).unwrap();
    let with = |name, entries: &[(&str, Data)]| {
        let value = Data::Map(entries.iter().map(|(key, value)| ((*key).into(), value.clone())).collect());
        let result = program.evaluation().input("host/facts", name, value).run();
        let json = |it: staunch_stav::Configuration<'_>| {
            it.document(&path("all"), Notation::CanonicalJson).unwrap().to_string()
        };
        result.map_or_else(|failure| failure.to_string(), json)
    };
    let arm = Data::String("arm".into());
    let x86 = Data::Map(vec![("x86".into(), Data::Map(Vec::new()))]);
    assert_eq!(
        with("cpu", &[("kind", x86), ("cores", Data::Int(8))]),
        "[{\"cores\":8,\"kind\":{\"x86\":{\"level\":2}},\"threads\":16},16]\n"
    );
    let refusals = [
        with("cpu", &[("kind", arm.clone()), ("cores", Data::Int(0))]),
        with("cpu", &[("kind", arm.clone()), ("cores", Data::Float(1.0))]),
        with("cpu", &[("kind", arm), ("cors", Data::Int(1))]),
        with("cpu", &[]),
        with("twice", &[]),
    ];
    assert_snapshot!(refusals.concat());
    std::thread::scope(|scope| assert!(scope.spawn(|| program.evaluate()).join().unwrap().is_ok()));
}

#[test]
fn symbols_are_canonical_and_listed() {
    let canonicalise =
        Arc::new(|text: &str| if text.contains(' ') { Err("it has a space".into()) } else { Ok(text.to_lowercase()) });
    let tool = SymbolType {
        name: "Tool".into(),
        constructor: "tool".into(),
        accepts_words: true,
        accepts_strings: false,
        canonicalise,
    };
    let compiled = |value: &str| {
        let files = loader([("main.stav", &*format!("struct Root {{ s: Set<Tool> }}\ns = {value}"))]);
        Compiler::new("", &files).symbol_type(tool.clone()).compile(&["main.stav"])
    };
    let program = compiled(r#"[Node@22:lts, go, tool("G" ++ "O")]"#).unwrap();
    let value = program.evaluate().unwrap();
    let symbols =
        Vec::from_iter(value.symbols().iter().map(|it| format!("{} {} {} {}", it.ty, it.text, it.path, it.span.start)));
    assert_eq!(symbols, ["Tool go s.0 47", "Tool node@22:lts s.1 34"]);
    let failures =
        [r#"["go"]"#, r#"[tool("a b")]"#, r#"[tool("a" ++ " b")]"#].map(|it| messages(compiled(it), Limits::default()));
    assert_snapshot!(failures.concat());
}

#[test]
fn extra_labels_resolve_references() {
    let program =
        compile("struct N {}\nstruct Root { ns: Map<Str, N> = {} block n, more: Str = \"x\", r: Ref<N> = x }").unwrap();
    let labels = |root: View<'_>| vec![("N".into(), serde::Deserialize::deserialize(root.entry(1).1).unwrap())];
    assert_snapshot!(program.evaluate().unwrap_err());
    assert!(program.evaluation().extra_labels(&labels).run().is_ok());
}

const LAYERS: &str = "type Sink = off | file(name: Str, sync: Bool = false)
struct Root { n: Int = 1, late: Int = self.n, l: List<Int>, m: Map<Str, Int>, s: Sink, o: Option<Int> }
l = [1, 2]
l = [3]
m = { a = 1,
  b = 2 }
m.a = force(5)
late = default(7)
s file { name = \"log\" }";

#[test]
fn each_part_of_the_value_has_an_origin() {
    let program = compile(LAYERS).unwrap();
    let value = program.evaluate().unwrap();
    let line = |span: staunch_core::Span| program.sources()[span.file].position(span.start as usize).line;
    let origin = |text| value.origin(&path(text)).map(|origin| (line(origin.span), origin.priority));
    use Priority::{Declared, Default, Force, Plain};
    let expected = [(2, Declared), (3, Plain), (4, Plain), (7, Force), (6, Plain), (9, Plain), (1, Declared)];
    assert_eq!(["n", "l.1", "l.2", "m.a", "m.b", "s.file.name", "s.file.sync"].map(origin), expected.map(Some));
    assert_eq!(["o", "l.3", "nope"].map(origin), [None; 3]);
    let said = value.contributions(&path("late")).unwrap().into_iter().map(|it| (it.priority, it.value, it.has_won));
    assert_eq!(Vec::from_iter(said), [(Declared, "self.n".into(), false), (Default, "7".into(), true)]);
}

#[test]
fn origins_are_found_with_the_inputs_and_after_a_cancellation() {
    let files = loader([("main.stav", "import \"h/i\" as h\nstruct Root { n: Int = 0 }\nif h.on { n = 1 }")]);
    let program = Compiler::new("", &files).module("h/i", "let on: Bool = false").compile(&["main.stav"]).unwrap();
    let limits = Limits::default();
    let evaluation = program.evaluation().limits(limits.clone()).input("not/imported", "x", Data::Null);
    let value = evaluation.input("h/i", "on", Data::Bool(true)).run().unwrap();
    limits.cancellation.cancel();
    assert_eq!(value.origin(&path("n")).unwrap().priority, Priority::Plain);
}

#[test]
fn serde_reads_any_path_and_blames_the_source() {
    #[derive(Debug, PartialEq, serde::Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Sink<'a> {
        Off,
        File { name: &'a str, sync: bool },
    }
    let program = compile(LAYERS).unwrap();
    let value = program.evaluate().unwrap();
    assert_eq!(value.deserialize::<Sink<'_>>(&path("s")).unwrap(), Sink::File { name: "log", sync: false });
    assert_eq!(value.deserialize::<Option<u8>>(&path("o")).unwrap(), None);
    assert_eq!(value.deserialize::<BTreeMap<String, f32>>(&path("m")).unwrap()["a"], 5.0);
    let wrong_type = value.deserialize::<(u8, u8, bool)>(&path("l")).unwrap_err();
    let wrong_length = value.deserialize::<(u8, u8)>(&path("l")).unwrap_err();
    assert_snapshot!(format!("{wrong_type}{wrong_length}"));
    assert_eq!(value.get(&path("l")).unwrap().to_data(), Data::List([1, 2, 3].map(Data::Int).into()));
}
