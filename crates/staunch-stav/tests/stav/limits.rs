//! What is within the limits works on a small stack, and what is not is stopped.

use staunch_core::limits::Bytes;
use staunch_stav::{Compiler, Limits};

use crate::{compile, eval, loader, outcome};

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn steps(text: &str) -> u64 {
    compile(text).unwrap().evaluate().unwrap().steps()
}

fn code_within(text: &str, limits: Limits) -> String {
    outcome(compile(text), limits).chars().take(5).collect()
}

#[test]
fn appending_in_a_fold_is_linear() {
    for fold in [
        "fold(range(0, N), [0], fn(l: List<Int>, i: Int) = l ++ [i])",
        r##"fold(range(0, N), "", fn(s: Str, i: Int) = s ++ "#{i % 10}" ++ ",")"##,
        "fold(range(0, N), [0], fn(l: List<Int>, i: Int) = if len(l) % 2 == 0 { l ++ [i] } else { grow(l) })",
        r##"fold(range(0, N), "", fn(s: Str, i: Int) = "#{s},#{i % 10}")"##,
        r##"fold(range(0, N), { a = 0 }, fn(m: Map<Str, Int>, i: Int) = union(m, { "#{i}" = i }))"##,
        r##"fold(range(0, N), { a = 0 }, fn(m: Map<Str, Int>, i: Int) = union(m, { "#{1_000_000 + i}" = len(m) }))"##,
        "fold(range(0, N), A { l = [] }, fn(a: A, i: Int) = A { l = a.l ++ [i], n = a.n + 1 }).l",
    ] {
        let program = |count| {
            let declarations = "struct A { l: List<Int>, n: Int = 0 }\nfn grow(l: List<Int>) -> List<Int> = l ++ [0]";
            format!("{declarations}\nstruct Root {{ n: Int = len({}) }}", fold.replace('N', count))
        };
        assert!(steps(&program("100_000")) < 12 * steps(&program("10_000")), "{fold}");
    }
}

#[test]
fn steps_are_near_those_of_the_original_and_exact() {
    let program = "struct Root { n: Int = fold(range(0, 1000), 0, fn(s: Int, i: Int) = s + i) }";
    let fuel = steps(program);
    assert!((4000..4600).contains(&fuel), "{fuel}");
    assert_eq!(outcome(compile(program), Limits { fuel, ..Limits::default() }), r#"{"n":499500}"#);
    assert_eq!(code_within(program, Limits { fuel: fuel - 1, ..Limits::default() }), "E0611");
}

#[test]
fn all_work_on_a_large_value_is_charged() {
    let values = r#"let s = fold(range(0, 17), "a", fn(s: Str, i: Int) = s ++ s), let l = range(0, 10_000), let k = range(0, 10_000)
        let m = {for i in [1] -> "b#{s}" = 1}, let texts = [s, s], let wide = {for i in l -> "k#{i}" = i}
        fn all(l: List<Int where 0..>) -> Bool = true"#;
    for work in [
        "len(s)",
        "s < s",
        "contains(s, \"b\")",
        "l == k",
        "contains(l, -1)",
        "all(l)",
        "matches(s, \"a*\")",
        "sort(texts)",
        "unique(texts)",
        "hasKey(m, s)",
        "trim(s)",
        "parseInt(s)",
        "startsWith(s, s)",
        "replace(s, \"a\", \"\")",
        "union(m, m)",
        "union(wide, { a = 1 })",
        "fold([1], wide, fn(w: Map<Str, Int>, i: Int) = union(w, {}))",
    ] {
        let program = format!("struct Root {{}}\n{values}\nfor i in range(0, 1000) {{ let _ = {work} }}");
        assert_eq!(code_within(&program, Limits { fuel: 500_000, ..Limits::default() }), "E0611", "{work}");
    }
}

#[test]
fn all_that_is_kept_is_charged() {
    let doubling = lines(40, |i| format!("struct S{} {{ l: S{i} = {{}}, r: S{i} = {{}} }}", i + 1));
    for program in [
        format!("struct S0 {{}}\n{doubling}struct Root {{ s: S40 = {{}} }}"),
        format!("struct S0 {{}}\n{doubling}struct Root {{}}\nlet s = S40 {{}}"),
        "struct Root { n: Int }\nlet l = range(0, 1000)\nfor a in l { for b in l { n = 1 } }".into(),
        "struct Root { n: Int }\nlet l = range(0, 1000)\nlet p: Part<Root> = part { for a in l { for b in l { n = 1 } } }".into(),
        "struct Root { l: List<List<Int>> }\nlet k = range(0, 1000)\nl = [for i in k -> k]".into(),
        r##"struct Root { l: List<Bool> = [for i in range(0, 1000) -> matches("", r"\w{9}" ++ "#{i}")] }"##.into(),
        "struct P { a: Int }\nstruct Root { m: Map<Str, P> block p }\nfor i in range(0, 5000) { p \"#{i}\" {} }".into(),
    ] {
        assert_eq!(code_within(&program, Limits { size: Bytes(4 << 20), ..Limits::default() }), "E0612", "{program}");
    }
}

#[test]
fn a_cancelled_evaluation_stops() {
    let limits = Limits::default();
    limits.cancellation.cancel();
    assert_eq!(code_within("struct Root { l: List<Int> = range(0, 9) }", limits), "E0611");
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
        let (open, close) = ("[".repeat(120), "]".repeat(120));
        let calls = lines(10, |i| format!("fn f{}() -> Int = len({open}f{i}(){close})", i + 1));
        assert!(eval(&format!("struct Root {{ n: Int = f10() }}\nfn f0() -> Int = 0\n{calls}")).starts_with("E0611"));
        let structs = lines(5000, |i| format!("struct S{} {{ s: S{i} = {{}} }}", i + 1));
        assert!(eval(&format!("struct S0 {{}}\n{structs}struct Root {{ s: S5000 = {{}} }}")).starts_with("E0612"));
        assert!(eval(&format!("struct S0 {{}}\n{structs}struct Root {{}}\nlet s = S5000 {{}}")).starts_with("E0611"));
    });
}
