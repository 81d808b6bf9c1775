//! The work that a program causes grows as its text and its steps do, or it is stopped.

use staunch_core::limits::Bytes;
use staunch_stav::{Compiler, Limits, Notation, Path};

use crate::{compile, eval, lines, loader, outcome};

fn steps(text: &str) -> u64 {
    compile(text).unwrap().evaluate().unwrap().steps()
}

fn code_within(text: &str, limits: Limits) -> String {
    outcome(compile(text), limits).chars().take(5).collect()
}

#[test]
fn growing_in_a_fold_is_linear() {
    for fold in [
        "fold(range(0, N), [0], fn(l: List<Int>, i: Int) = if i % 2 == 0 { [i] ++ l } else { l })",
        r##"fold(range(0, N), "", fn(s: Str, i: Int) = "#{i % 10},#{s}")"##,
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
fn what_the_output_repeats_counts_for_its_size() {
    let name = "v".repeat(255);
    let open = "[".repeat(120);
    let close = "]".repeat(120);
    for value in [
        format!("[for i in range(0, 20_000) -> T.{name}]"),
        format!("let l = range(0, 20_000) in {open}l{close}"),
        format!(r##"{{ "{}" = {{for i in range(0, 5000) -> "#{{i}}" = {{}}}} }}"##, "k".repeat(1000)),
    ] {
        let program = |statement| format!("type T = {name}\nstruct Root {{ d: Data = 0 }}\n{statement} = {value}");
        let limits = || Limits { size: Bytes(4 << 20), ..Limits::default() };
        assert_eq!(code_within(&program("let unused: Data"), limits()), r#"{"d":"#);
        assert_eq!(code_within(&program("d"), limits()), "E0612");
    }
}

/// `count` entries below a key of as many bytes.
fn below_a_long_key(count: usize, entry: &str) -> String {
    let key = "k".repeat(count);
    format!(
        "struct S {{ l: List<Int> = [] }}\nstruct Root {{ m: Map<Str, Map<Str, S>> }}\n\
        m.\"{key}\" = {{for i in range(0, {count}) -> \"#{{i}}\" = {entry}}}"
    )
}

#[test]
fn a_long_key_is_written_once() {
    for notation in [Notation::Json, Notation::Toml, Notation::Yaml] {
        let length = |count| {
            let program = compile(&below_a_long_key(count, "{}")).unwrap();
            program.evaluate().unwrap().document(&Path::default(), notation).unwrap().to_string().len()
        };
        assert!(length(30_000) < 12 * length(3000), "{notation:?}");
    }
}

#[test]
fn a_list_of_contributions_shares_its_paths_and_fits_the_size_limit() {
    let listed = |text: &str| {
        let program = compile(text).unwrap();
        let limits = Limits { size: Bytes(32 << 20), ..Limits::default() };
        let value = program.evaluation().limits(limits).run().unwrap();
        assert!(value.origin(&Path::default()).is_some());
        value.contributions(&Path::default()).map(|all| all.len()).map_err(|failure| failure.is_too_large())
    };
    assert_eq!(listed(&below_a_long_key(1000, "{}")), Ok(1000));
    assert_eq!(listed(&below_a_long_key(10_000, "{}")), Err(true));
    let key = "k".repeat(10_000);
    assert_eq!(
        listed(&format!("struct Root {{ m: Map<Str, Int> }}\nfor i in range(0, 10_000) {{ m.\"{key}\" = 1 }}")),
        Ok(10_000)
    );
}

#[test]
fn a_check_whose_work_is_a_product_is_stopped() {
    type Program = fn(usize) -> String;
    let programs: [Program; 6] = [
        |n| format!("fn f({}) -> Int = 0\nlet l = [{}]", lines(n, |i| format!("p{i}: Int = 0,")), "f(),".repeat(n)),
        |n| {
            let parameters = lines(n, |i| format!("p{i}: Int,"));
            format!("fn f({parameters}) -> List<Part<Root>> = [{}]", "part {},".repeat(n))
        },
        |n| {
            let bindings = lines(10 * n, |i| format!("a{i} = 0,"));
            let reads = lines(10 * n, |i| format!("a{i}"));
            format!("let f = let {bindings} z = 0 in {} [{reads}]", "fn() = ".repeat(n / 15))
        },
        |n| {
            let fields = lines(n, |i| format!("f{i}: Int = zero()"));
            format!("fn zero() -> Int = 0\nstruct S {{ {fields} }}\nfn f() -> List<S> = [{}]", "{},".repeat(n))
        },
        |n| {
            let variants = lines(n, |i| format!("| variant{i}"));
            format!("type T = {variants}fn f(t: T) -> List<Int> = [{}]", "match t { x => 0 },".repeat(n))
        },
        |n| {
            let structs =
                lines(n, |i| format!("struct S{i} {{}}\nlet p{i}: Part<S{i}> = part {{ include \"./{n}.stav\" }}"));
            format!("{structs}let l = 0")
        },
    ];
    for program in programs {
        let check = |size: usize| {
            let main = format!("struct Root {{}}\n{}", program(size));
            let part = "let a = 1\n".repeat(size / 6);
            let files = loader([("main.stav", &*main), (&format!("{size}.stav"), &*part)]);
            let failure = Compiler::new("", &files).compile(&["main.stav"]).err();
            failure.map(|failure| Vec::from_iter(failure.diagnostics.iter().map(|error| error.message.clone())))
        };
        assert_eq!(check(300), None, "{}", program(1));
        assert_eq!(check(3000).unwrap_or_default(), ["the program is too costly to check"], "{}", program(1));
    }
}

#[test]
fn no_message_repeats_something_large() {
    let wide = format!("Fn({}) -> Int", "Int,".repeat(8));
    let blanks = " ".repeat(10_000);
    let wide = (0..3).fold(wide, |inner, _| format!("Fn({}) -> Int", format!("{inner},").repeat(8)));
    let cycle = lines(1000, |i| format!("f{i}: Int = self.f{}", (i + 1) % 1000));
    for program in [
        format!("struct Root {{}}\nfn f(g: {wide}) -> Int = g"),
        format!("import \"./lib.stav\" as lib\nstruct Root {{ n: Int = lib{blanks}.f(x = 1) }}"),
        format!("struct Root {{ {cycle} }}\nf0 = self.f1"),
        format!(
            "struct S {{}}\nstruct Root {{ s: Map<Str, S> = {{}} block s, m: Map<Str, Ref<S>> }}\nm.\"{blanks}\" = no"
        ),
    ] {
        let files = loader([("main.stav", &*program), ("lib.stav", "fn f() -> Int = 0")]);
        let failure = Compiler::new("", &files).compile(&["main.stav"]).and_then(|it| it.evaluate().map(drop));
        let failure = failure.unwrap_err();
        let error = &failure.diagnostics[0];
        assert!(error.message.len() + error.notes.concat().len() < 500, "{error}");
    }
}

#[test]
fn suggestions_stop_sooner_for_long_names() {
    let suggestions = |name: &str| {
        let others = lines(1000, |i| format!("f{i}: Int"));
        let uses = format!("{name}x = 1\n").repeat(20);
        let failure = compile(&format!("struct Root {{ {others} {name}: Int }}\n{uses}")).unwrap_err();
        failure.diagnostics.iter().filter(|error| error.help.is_some()).count()
    };
    assert_eq!(suggestions("a_long_field"), 20);
    assert!((1..20).contains(&suggestions(&"field".repeat(19))));
}

#[test]
fn the_classes_of_a_pattern_are_priced_before_they_are_expanded() {
    let program = |pattern: &str| format!(r#"struct Root {{ b: Bool = matches("", r"{pattern}" ++ "") }}"#);
    for class in [r"[\s\S]", r"[\x00-\x{10FFFF}]", r"\p{Any}", "[a[^b]]", "[[:^alpha:]]"] {
        assert!(eval(&program(&format!("(?i){}", format!("{class}{{0}}").repeat(20)))).starts_with("E0609"), "{class}");
        assert_eq!(eval(&program(&format!("{class}{{0}}").repeat(20))), r#"{"b":true}"#);
    }
    assert!(steps(&program(r"(?i)[\s\S]{0}")) > 100 * steps(&program(r"(?i)[a-z]{0}")));
}
