//! Priorities, defaults, `self` and parts.

use insta::assert_snapshot;
use staunch_stav::{Compiler, Limits};

use crate::{expect, loader, messages, outcome, rejections};

#[test]
fn an_outer_default_takes_the_place_of_an_inner_one() {
    let inner = "struct H { m: Map<Str, Int> = { a = 1 }, n: Int = 1 }";
    expect(&[
        (
            &format!("{inner}; struct Root {{ h: H = {{ m = {{ b = 2 }} }} }}; h.m.c = 3"),
            r#"{"h":{"m":{"b":2,"c":3},"n":1}}"#,
        ),
        (&format!("{inner}; struct Root {{ h: H }}; h = {{ m = {{ b = 2 }} }}"), r#"{"h":{"m":{"a":1,"b":2},"n":1}}"#),
        (
            &format!("{inner}; struct Root {{ k: Int = 2, h: H = {{ n = self.k }} }}"),
            r#"{"h":{"m":{"a":1},"n":2},"k":2}"#,
        ),
        (
            "struct H { l: List<Int> = [5] ++ [] }; struct Root { a: H = {}, b: H = self.a }",
            r#"{"a":{"l":[5]},"b":{"l":[5]}}"#,
        ),
        ("struct H { n: Int = 1 / 0 }; struct Root { h: H = { n = 1 } }", r#"{"h":{"n":1}}"#),
    ]);
}

#[test]
fn every_error_of_a_merge_is_reported_but_none_that_follows() {
    assert_snapshot!(rejections(&[
        "type S = a | b; struct Root { s: S, n: Int, q: Int }; n = 1, n = 2; s a {}; s b {}",
        "struct Root { a: Int, b: Int = self.a - 1 }",
        "struct Root { a: Int, b: Int = self.a / 0 }; a = 1, a = 2",
        "struct Root { l: List<Int where 0..> = [-1, 0, -2] }",
        "struct Root { d: Option<Data> }; d = none; d = [1]",
        "struct Root { d: Int, n: Int = 0, b: Int = 1 / self.n }",
        "type S = a | b; struct Root { n: Int = 0, b: Int = 1 / self.n, s: S }; s a {}; s b {}",
        "struct P { x: Int = 0 }; struct Root { p: P }; p = { x = 1 }; p = { x = 2 }"
    ]));
}

#[test]
fn an_entry_that_is_none_leaves_a_merged_map() {
    expect(&[
        ("struct Root { m: Map<Str, Option<Int>> = { a = 1, b = 2 } }; m.a = none", r#"{"m":{"b":2}}"#),
        ("struct H {}; struct Root { m: Map<Str, Option<H>>, o: Option<H> }; m.a = self.o", r#"{"m":{},"o":null}"#),
        ("struct Root { m: Map<Str, Option<Int>>, o: Option<Int> }; m.a = self.o", r#"{"m":{"a":null},"o":null}"#),
    ]);
}

#[test]
fn data_never_has_a_key_twice() {
    let program =
        "type S = b | a; struct Root { d: Data }; let m: Map<S, Int> = { b = 1, a = 2 }; d = m; d = { a = 2 }";
    expect(&[(program, r#"{"d":{"a":2,"b":1}}"#)]);
}

#[test]
fn a_late_binding_has_a_value_for_each_block_and_each_round() {
    let program = r##"struct H { n: Int, l: List<Int> }; struct Root { hs: Map<Str, H> block h }
        let p: Part<H> = part { for i in [1, 2] { let a = self.n * i, let b = a + a, l = [a, b] } }
        for n in [1, 10] { h "#{n}" { include p, n = n } }"##;
    expect(&[(program, r#"{"hs":{"1":{"l":[1,2,2,4],"n":1},"10":{"l":[10,20,20,40],"n":10}}}"#)]);
}

#[test]
fn a_late_binding_stays_in_its_body() {
    expect(&[("struct Root { n: Int = 1 }; let unused = self.n / 0", r#"{"n":1}"#)]);
    assert_snapshot!(rejections(&[
        "struct Root { n: Int = 1, m: Int = a }; let a = self.n",
        "struct Root { n: Int = 1, m: Int }; let a = self.n; include part { m = a }",
        "struct Root { n: Int = 1 }; let a = self.n; n = a"
    ]));
}

#[test]
fn parts_differ_by_all_that_is_in_scope() {
    let root = "struct Root { l: List<Int> }";
    expect(&[
        (&format!("{root}; for unused in [1, 2, 1] {{ include part {{ l = [0] }} }}"), r#"{"l":[0,0]}"#),
        (
            &format!(
                "{root}; fn add(n: Int) -> Fn() -> Int = fn() = n; fn p(f: Fn() -> Int) -> Part<Root> = part {{ l = [f()] }}; include p(add(1)), include p(add(2)), include p(add(1))"
            ),
            r#"{"l":[1,2]}"#,
        ),
    ]);
}

#[test]
fn an_entry_of_a_map_leaves_no_trace_in_the_next() {
    // So many fields are found by hash.
    let fields = String::from_iter(('a'..='n').map(|name| format!("{name}: Int = 0 + 0, ")));
    let wide = format!(
        "struct W {{ {fields} }}; struct Root {{ ws: Map<Str, W>, sums: List<Int> = [for k, w in self.ws -> w.a + w.n] }}"
    );
    let output =
        crate::eval(&format!("{wide}; ws = {{ x = {{ a = 1 }}, y = {{ n = 2 }} }}; ws.z.n = 3").replace("; ", "\n"));
    assert!(output.starts_with(r#"{"sums":[1,2,3],"#), "{output}");

    let types = "struct P { n: Int where odd = 1 }; fn odd(n: Int) -> Bool = n % 2 == 1";
    let root = format!("{types}; struct Root {{ ps: Map<Str, P>, z: Map<Str, Int> = {{ k = 3 }} }}");
    expect(&[(&format!("{root}; ps = {{ a = {{ n = self.z[\"k\"] }} }}"), r#"{"ps":{"a":{"n":3}},"z":{"k":3}}"#)]);
    assert_snapshot!(rejections(&[
        &format!("{root}; ps = {{ a = {{}}, b = {{ n = 2 }}, c = {{}} }}"),
        "struct P { n: Int = 0 }; struct Q { ps: Map<Str, P>, r: Int }; struct Root { q: Q }; q.ps.a = { n = 1 }"
    ]));
}

#[test]
fn a_part_file_serves_each_struct_that_it_reaches_by_any_way() {
    let files = loader([
        (
            "main.stav",
            "struct A { l: List<Int> }\nstruct B { n: Int = 0, l: List<Float> }\nstruct Root { a: A, b: B }
            b { include \"./outer.stav\" }\na { include \"./inner.stav\" }",
        ),
        ("outer.stav", "include \"./inner.stav\""),
        ("inner.stav", "let x = 1\nif x == 1 { l = [1] }\nlet y = 2\nlet z = y\nif z == 2 { l = [2] }\nlet last = z"),
    ]);
    let program = Compiler::new("", &files).compile(&["main.stav"]);
    assert_eq!(outcome(program, Limits::default()), r#"{"a":{"l":[1,2]},"b":{"l":[1,2],"n":0}}"#);
}

#[test]
fn a_block_of_constants_counts_where_it_stands() {
    let types = "struct H { l: List<Int> = [], m: Map<Str, List<Int>> = {} }; struct G { hs: Map<Str, H> block h }";
    let root = format!("{types}; struct Root {{ g: Option<G> }}");
    expect(&[
        (
            &format!(
                "{root}; g {{ h a {{ l = [1], l = [2] }}, hs.a.l = [3], h a {{ l = [2 + 2] }}, h a {{ l = [5] }} }}"
            ),
            r#"{"g":{"hs":{"a":{"l":[1,2,3,4,5],"m":{}}}}}"#,
        ),
        (
            &format!("{root}; g {{ h a {{ m = {{ k = [1] }}, m.k = [2], m {{ k = [3] }} }} }}; g.hs.a.m.k = [4]"),
            r#"{"g":{"hs":{"a":{"l":[],"m":{"k":[1,2,3,4]}}}}}"#,
        ),
        (&format!("{root}; g = force(none); g {{ h a {{ l = [1] }} }}"), r#"{"g":null}"#),
    ]);
    assert_snapshot!(rejections(&[&format!("{root}; g = force(none); g {{ h a {{ l = force([1]) }} }}")]));
    let too_deep = crate::compile(
        &format!("{root}; g = force(none); g {{ h a {{ m.k = [] }} }}; let _ = 1 / 0").replace("; ", "\n"),
    );
    assert_snapshot!(messages(too_deep, Limits { depth: 4, ..Limits::default() }));
}
