//! What names resolve to, and what the options allow.

use staunch_starlark::FileOptions;
use staunch_starlark::limits::MAX_CAPTURES;
use staunch_starlark::resolve::Home;

use crate::{codes, resolve, resolve_with};

/// For each `x` in `text`, the number of its variable among those called `x`, and where that lives.
fn meanings_of_x(text: &str) -> String {
    let file = resolve(text).unwrap();
    let tree = file.tree();
    let variables: Vec<_> =
        file.variables().iter().filter(|(_, variable)| tree.text(variable.name) == "x").map(|(id, _)| id).collect();
    let describe = |(name, _)| {
        let id = file.variable(name).filter(|_| tree.text(name) == "x")?;
        let home = match file.variables()[id].home {
            Home::Local(_) => "Local".into(),
            home => format!("{home:?}"),
        };
        Some(format!(
            "{home}{}{}",
            variables.iter().position(|&other| other == id)?,
            if file.variables()[id].is_captured { "*" } else { "" }
        ))
    };
    tree.names.iter().filter_map(describe).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_name_means_its_innermost_binding_anywhere_in_the_block() {
    let cases = [
        ("def f():\n  print(x)\n  x = 1\nx = 2", "Local0 Local0 Global1"),
        ("x = 1\ndef f(x = x): return x.x(x = x)", "Global0 Local1 Global0 Local1 Local1"),
        ("x = []\n[x for x in x for y in x]", "Global0 File1 File1 Global0 File1"),
        ("def f():\n  fetch() catch x:\n    recover 0\n  return x", "Local0 Local0"),
        ("load('m', 'x')\ndef f(): return x", "File0* File0*"),
        ("def f(x): return [x for _ in ()]", "Local0 Local0"),
        ("def f(x): return lambda: x", "Local0* Local0*"),
    ];
    cases.into_iter().for_each(|(text, expected)| assert_eq!(meanings_of_x(text), expected, "{text}"));
}

#[test]
fn a_function_captures_what_those_inside_it_need_and_no_global() {
    let file = resolve("g = 0\ndef f(a, b):\n  return lambda c: lambda: (a, c, a, g, len)").unwrap();
    let captures = |(id, _)| {
        file.captures(id).iter().map(|&variable| file.tree().text(file.variables()[variable].name)).collect::<String>()
    };
    assert_eq!(file.tree().functions.iter().map(captures).collect::<Vec<_>>(), ["ac", "a", ""]);
}

#[test]
fn captures_that_multiply_out_too_far_are_refused() {
    let nested = |variables: usize| {
        let names = (0..variables).map(|index| format!("a{index}")).collect::<Vec<_>>().join(", ");
        codes(resolve(&format!("def f({names}): return {}[{names}]", "lambda: ".repeat(500))))
    };
    assert!(nested(MAX_CAPTURES / 500).is_empty());
    assert_eq!(nested(MAX_CAPTURES / 500 + 9), ["S0003"]);
}

#[test]
fn each_option_allows_its_own_feature_and_no_other() {
    let none = FileOptions::default();
    let features = [
        ("set()", FileOptions { set: true, ..none }),
        ("def f():\n  while 1: pass", FileOptions { while_loops: true, ..none }),
        ("if 1: pass", FileOptions { top_level_control: true, ..none }),
        ("x = 1\nx += 1", FileOptions { global_reassign: true, ..none }),
    ];
    for (text, needed) in features {
        for (_, options) in features {
            assert_eq!(resolve_with(text, options).is_ok(), options == needed, "{text}");
        }
    }
    assert!(resolve("y = x\nx = 1").is_ok());
    assert_eq!(codes(resolve_with("y = x\nx = 1", features[3].1)), ["S0101"]);
    let loaded = resolve_with("load('m', 'x')", FileOptions { load_binds_globally: true, ..none }).unwrap();
    assert_eq!(loaded.variables().values().map(|variable| variable.home).collect::<Vec<_>>(), [Home::Global]);
}

#[test]
fn a_call_is_judged_only_if_every_binding_of_its_name_agrees() {
    let call = |second: &str| codes(resolve(&format!("def outer():\n  def f()!: pass\n  {second}\n  f()")));
    assert_eq!(call("def f()!: pass"), ["S0201"]);
    assert!(call("def f(): pass").is_empty() && call("f = len").is_empty());
    assert!(resolve("def g(fetch): fetch()").is_ok());
}
