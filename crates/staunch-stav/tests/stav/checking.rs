//! Names, types and totality.

use insta::assert_snapshot;

use crate::{compile, eval, expect, rejections};

#[test]
fn one_mistake_gives_one_error() {
    assert_snapshot!(rejections(&[
        "struct Root { a: Lst<Int> = [b], c: Int = len(self.a) + 1 }",
        "struct Root {}; let a = nope; let b = a.x[1] + 2; let c = [for i in a -> i ++ 1]",
        "type S = a | b; struct Root { n: Int = match S.a { S.z => 1, _ => 2 } }",
        "struct Root {}; nope { x = 1 }"
    ]));
}

#[test]
fn types_have_names_of_their_own() {
    expect(&[("struct A { n: Int }; fn A() -> A = { n = 1 }; struct Root { a: A = A() }", r#"{"a":{"n":1}}"#)]);
    assert_snapshot!(rejections(&["struct A {}; type A = a; struct Root {}"]));
}

#[test]
fn expected_types_reach_where_the_original_loses_them() {
    expect(&[
        ("struct Root { n: Int = 0 }; include if true { part { n = 1 } } else { (part { n = 2 }) }", r#"{"n":1}"#),
        ("struct Root { f: Option<Float> = fold([1], 0, fn(a: Float, b: Int) = a + 0.5) }", r#"{"f":0.5}"#),
        ("type S = f(p: Option<Int>); struct Root { s: S = f() }", r#"{"s":{"f":{"p":null}}}"#),
    ]);
    assert_snapshot!(rejections(&[r#"struct Root { l: List<Int> = map([1], (fn(i: Int) = "wrong")) }"#]));
}

#[test]
fn a_refinement_sees_only_the_top_level_and_tests_keys_too() {
    assert_snapshot!(rejections(&[
        "fn over(a: Int, b: Int) -> Bool = a > b; fn f(a: Int, b: Int where over(a)) -> Int = b; struct Root {}",
        "struct Root {}; let m: Map<Str where 2.., Int> = { a = 1 }",
        "struct Root { m: Map<Str where 2.., Int> }; m.ab = 1; m.c = 2",
        "fn never(d: Data) -> Bool = false; struct Root { d: Data where never = none }"
    ]));
}

#[test]
fn every_way_back_to_a_function_is_refused() {
    expect(&[(
        "struct A { n: Int = f() }; fn f() -> Int = (A { n = 1 }).n; struct Root { a: A = {} }",
        r#"{"a":{"n":1}}"#,
    )]);
    assert_snapshot!(rejections(&[
        "fn f(n: Int = f(1)) -> Int = n; struct Root {}",
        "fn f(n: Int = 1 + g()) -> Int = n; fn g() -> Int = f(1); struct Root {}",
        "struct A { n: Int = f() }; struct B { a: A = {} }; fn f() -> Int = (B {}).a.n; struct Root {}",
        "struct A { n: Int where ok }; fn ok(n: Int) -> Bool = (A { n = 1 }).n > 0; struct Root {}",
        "type S = s(n: Int = f()); fn f() -> Int = let _ = S.s() in 1; struct Root {}",
        "struct Root {}; let x = f(); fn f() -> Int = x"
    ]));
}

#[test]
fn a_match_says_what_it_misses() {
    let text = "type D = open | shut(key: Option<Bool>, n: Int)
        struct Root { n: Int = match D.open { open => 0, shut(key = none | true, ..) => 1 } }";
    let message = &compile(text).err().unwrap().diagnostics[0].message;
    assert_eq!(message, "this `match` does not cover `shut(key = false, ..)`");
}

#[test]
fn a_wide_match_is_not_too_costly() {
    let each = |piece: fn(usize) -> String| (0..20_000).map(piece).collect::<String>();
    let variants = each(|i| format!("| v{i}\n"));
    let arms = each(|i| format!("v{i} => {i}\n"));
    expect(&[(&format!("type T = {variants}struct Root {{ n: Int = match T.v777 {{ {arms} }} }}"), r#"{"n":777}"#)]);
}

#[test]
fn a_move_never_takes_what_is_read_later() {
    let program = |body: &str| {
        format!(
            "struct P {{ a: List<Int>, b: Int = 0 }}; struct Root {{ r: Data = f(range(0, 1), P {{ a = range(5, 6) }}) }}; fn f(x: List<Int>, p: P) -> Data = {body}"
        )
    };
    for (body, expected) in [
        ("[x ++ [1], x]", "[[0,1],[0]]"),
        ("[for i in [1, 2] -> x ++ [i]]", "[[0,1],[0,2]]"),
        ("[p.a ++ [1], p]", r#"[[5,1],{"a":[5],"b":0}]"#),
        ("let q = p in [p.a ++ [1], q.a]", "[[5,1],[5]]"),
        ("let y = x ++ [1], g = fn() = x in [y, g()]", "[[0,1],[0]]"),
        ("match 1 { _ if len(x ++ [1]) > 2 => 0, _ => x }", "[0]"),
        ("if len(x ++ [1]) > 2 { 0 } else if len(x) == 1 { x } else { 1 }", "[0]"),
    ] {
        expect(&[(&program(body), &format!(r#"{{"r":{expected}}}"#))]);
    }
    let part = "struct Root { l: List<Int> }; fn p(x: List<Int>) -> Part<Root> = let y = x ++ [1] in part { l = x ++ y }; include p(range(0, 1))";
    expect(&[(part, r#"{"l":[0,0,1]}"#)]);
}

#[test]
fn patterns_match_whole_strings() {
    expect(&[(
        r#"struct Root { l: List<Bool> = [matches("a", "(?x) a # comment"), matches("é a", r"é\b \ba"), matches("éa", r"é\ba"), matches("ab", "a")] }"#,
        r#"{"l":[true,true,false,false]}"#,
    )]);
}

#[test]
fn equal_zeros_and_an_empty_table_print_as_the_original_does() {
    let toml = |text| {
        let program = compile(text).unwrap();
        program.evaluate().unwrap().document(&Default::default(), staunch_stav::Notation::Toml).unwrap().to_string()
    };
    assert_eq!(
        toml("struct Root { l: List<Float> = [min(0.0, -0.0), max(0.0, -0.0), -0] }"),
        "l = [0.0, -0.0, -0.0]\n"
    );
    assert_eq!(toml("struct Root { o: Option<Int> }"), "");
}

#[test]
fn sorting_and_removing_duplicates_keep_the_first_of_equals() {
    let root = "struct Root { d: Data }; d = ";
    expect(&[
        (
            &format!("{root}[sort([3, -1, 3, 2]), unique([3, -1, 3, 2]), toList(toSet([3, -1, 3]))]"),
            r#"{"d":[[-1,2,3,3],[3,-1,2],[-1,3]]}"#,
        ),
        (&format!(r#"{root}[sort(["b", "", "ab"]), unique(["b", "", "b"])]"#), r#"{"d":[["","ab","b"],["b",""]]}"#),
        (&format!("{root}[for x in sort([1.0, 0.0, -0.0]) -> toStr(x)]"), r#"{"d":["0.0","-0.0","1.0"]}"#),
        ("let s: Set<Int> = [2, 1, 2]; struct Root { d: Data = [toList(s) ++ [0], s] }", r#"{"d":[[1,2,0],[1,2]]}"#),
    ]);
}

#[test]
fn names_are_found_on_both_sides_of_the_count_at_which_they_are_hashed() {
    for count in 1..40 {
        let each = |item: fn(usize) -> String| Vec::from_iter((0..count).map(item)).join(", ");
        let sum: usize = (0..count).sum();

        // Each local is shadowed for a while, and then read twice, so that only the second read may move it.
        let outer = each(|index| format!("x{index} = [{index}]"));
        let inner = each(|index| format!("x{index} = [1]"));
        let reads = format!("flatten([{}])", each(|index| format!("x{index}")));
        let all = format!("let {outer} in (let {inner} in {reads}) ++ {reads} ++ {reads}");
        let locals = format!("struct Root {{ n: Int = fold(({all}), 0, fn(a: Int, b: Int) = a + b) }}");
        assert_eq!(eval(&locals), format!(r#"{{"n":{}}}"#, count + 2 * sum));

        let declared = each(|index| format!("f{index}: Int"));
        let given = each(|index| format!("f{index} = {index}"));
        let reads = each(|index| format!("s.f{index}")).replace(',', " +");
        let fields = format!("struct S {{ {declared} }}\nlet s = S {{ {given} }}\nstruct Root {{ n: Int = {reads} }}");
        assert_eq!(eval(&fields), format!(r#"{{"n":{sum}}}"#));

        let repeated = |key: &str| eval(&format!("let m = {{ {given}, \"{key}\" = 0 }}\nstruct Root {{}}"));
        assert_eq!(repeated("other"), "{}");
        assert_eq!(repeated("f0"), eval("let m = { a = 1, a = 2 }\nstruct Root {}"));
    }
}
