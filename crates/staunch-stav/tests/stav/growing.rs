//! Maps and strings that grow in place give what a copy would.

use std::collections::BTreeMap;

use staunch_core::limits::Bytes;
use staunch_stav::Limits;

use crate::{compile, eval, expect, outcome};

/// Every map of some of five keys, with `value` under each.
fn small_maps(value: u8) -> impl Iterator<Item = BTreeMap<char, u8>> + Clone {
    let keys = |mask: u8| ('a'..='e').zip(0..).filter(move |(_, bit)| mask >> bit & 1 == 1);
    (0..32).map(move |mask| keys(mask).map(|(key, _)| (key, value)).collect())
}

#[test]
fn the_second_map_wins_whichever_is_larger_or_shared() {
    let literal = |map: &BTreeMap<char, u8>| {
        format!("{{ {} }}", Vec::from_iter(map.iter().map(|(key, value)| format!("{key} = {value}"))).join(", "))
    };
    for (first, second) in small_maps(1).flat_map(|first| small_maps(2).map(move |second| (first.clone(), second))) {
        let a = literal(&first);
        let b = literal(&second);
        let program = format!(
            "let a: Map<Str, Int> = {a}, let b: Map<Str, Int> = {b}
            fn unite(a: Map<Str, Int>, b: Map<Str, Int>) -> Map<Str, Int> = union(a, b)
            struct Root {{ all: List<Map<Str, Int>> = [unite({a}, {b}), unite(a, b), fold([b], a, unite), a, b] }}"
        );
        let united = BTreeMap::from_iter(first.clone().into_iter().chain(second.clone()));
        let expected = serde_json::json!({ "all": [united, united, united, first, second] });
        assert_eq!(eval(&program), expected.to_string());
    }
}

#[test]
fn a_union_is_as_deep_as_what_stays_in_it() {
    let is_allowed = |union: &str| {
        let program = format!(
            "struct Root {{}}\nfn m(a: Data, b: Data) -> Map<Str, Data> = {{ a = a, b = b }}
            fn just(a: Data) -> Map<Str, Data> = {{ a = a }}\nlet wrapped = [{union}]"
        );
        outcome(compile(&program), Limits { depth: 3, ..Limits::default() }) == "{}"
    };
    assert!(is_allowed("union(m([[1]], 1), just(1))") && is_allowed("union(just([[1]]), m(1, 1))"));
    assert!(!is_allowed("union(m([[1]], [[1]]), just(1))") && !is_allowed("union(m(1, 1), just([[1]]))"));
}

#[test]
fn a_fold_of_unions_sees_its_accumulator_if_it_looks() {
    let program = |parameter: &str, step: &str| {
        let fold = format!("fold([2, 1, 4], {{ k0 = 9, z = 9 }}, fn(m: Map<Str, Int>{parameter}, i: Int) = {step})");
        format!("struct Root {{ m: Map<Str, Int> = {fold} }}")
    };
    expect(&[
        (&program("", r#"union(m, { "k#{i % 2}" = i })"#), r#"{"m":{"k0":4,"k1":1,"z":9}}"#),
        (&program("", r#"union({ "k#{i % 2}" = i }, m)"#), r#"{"m":{"k0":9,"k1":1,"z":9}}"#),
        (&program("", r#"union(m, { "k#{i}" = len(m) })"#), r#"{"m":{"k0":9,"k1":3,"k2":2,"k4":4,"z":9}}"#),
        (&program("", "union(m, {for k in [1] -> \"z\" = m[\"z\"] + i})"), r#"{"m":{"k0":9,"z":16}}"#),
        (&program(" where 2..", r#"union(m, { z = i })"#), r#"{"m":{"k0":9,"z":4}}"#),
    ]);
    assert!(eval(&program(" where ..3", r#"union(m, { "k#{i}" = i })"#)).starts_with("E0803"));
}

#[test]
fn a_long_string_that_starts_an_interpolation_keeps_its_other_holders() {
    let program = r##"let long = join([for i in range(0, 2000) -> "x"], "")
        fn extend(s: Str, n: Int) -> Str = "#{s}#{n}-#{"#{n}"}"
        let results = [extend(long, 1), extend(extend(long, 2), 3), long]
        struct Root { tails: List<Str> = [for s in results -> replace(s, long, "")] }"##;
    assert_eq!(eval(program), r#"{"tails":["1-1","2-23-3",""]}"#);
    assert!(outcome(compile(program), Limits { string: Bytes(2005), ..Limits::default() }).starts_with("E0612"));
}

#[test]
fn a_fold_that_prepends_sees_its_accumulator_if_it_looks() {
    for (ty, start, step, expected) in [
        ("List<Int>", "[0]", "[i, -i] ++ a", "[3,-3,2,-2,1,-1,0]"),
        ("List<Int>", "[0]", "match i { 2 => a, n => let m = n in [m] ++ ([9] ++ a) }", "[3,9,1,9,0]"),
        ("List<Int>", "[0]", "[len(a)] ++ a", "[3,2,1,0]"),
        ("List<Int>", "[0]", "if len(a) > 2 { a } else { [i] ++ a }", "[2,1,0]"),
        ("List<Int>", "[0]", "if i == 2 { [i] } else { [i] ++ a }", "[3,2]"),
        ("List<Int>", "[0]", "let f = fn() = len(a) in [f()] ++ a", "[3,2,1,0]"),
        ("List<Int> where 1..", "[0]", "[i] ++ a", "[3,2,1,0]"),
        ("Str", r#""z""#, r##""#{i},#{a}""##, r#""3,2,1,z""#),
        ("Str", r#""z""#, r##""#{a}#{i}" ++ a"##, r#""z1z2z1z3z1z2z1z""#),
        ("Str", r#""z""#, "a", r#""z""#),
        ("Int", "7", "a", "7"),
    ] {
        let program = format!("struct Root {{ d: Data = fold([1, 2, 3], {start}, fn(a: {ty}, i: Int) = {step}) }}");
        assert_eq!(eval(&program), format!(r#"{{"d":{expected}}}"#), "{step}");
    }
}
