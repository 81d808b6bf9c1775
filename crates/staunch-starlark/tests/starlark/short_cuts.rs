//! The compiler has short cuts for common forms. Each gives the value or the failure of the same code with the form hidden
//! behind a call of `same`.

use staunch_starlark::Source;

use crate::{assert_frees_all, collecting, environment};

const VALUES: &str = r#"None; True; 0; -7; 9999999; 10000000; 1 << 70; 2.0; 0.5; ""; "é"; "a longer string"; b"\xff"; (); (1,);
    (1, "b"); []; [3, 1, 1]; [(1, 2), (3, 4)]; {}; {"a": 1, "b": [2]}; set([2]); range(3); struct(items = lambda: [(1, 2)])"#;

/// The text of what `body` returns, or the message of its failure, when `x` is `value`.
fn outcome(body: &str, value: &str) -> Result<String, String> {
    let text = format!("def same(value): return value\ndef f(x):\n    {body}\nresult = repr(f({}))", value.trim());
    let module = collecting().run(Source::new("m.star", text), &environment());
    module.map(|module| module.get("result").unwrap().to_string()).map_err(|failure| failure.message().to_string())
}

/// Tries `body` on every value, with the part between `«` and `»` as it stands and hidden.
#[track_caller]
fn assert_same_when_hidden(body: &str) {
    let (direct, hidden) = (body.replace(['«', '»'], ""), body.replace('«', "same(").replace('»', ")"));
    let mut successes = 0;
    for value in VALUES.split(';') {
        assert_frees_all(|| {
            let result = outcome(&direct, value);
            assert_eq!(result, outcome(&hidden, value), "`{direct}` with {value}");
            successes += usize::from(result.is_ok());
        });
    }
    assert!(successes > 0, "`{direct}` always fails");
}

#[test]
fn a_literal_template_is_filled_like_any_other() {
    for template in ["%s", "<%r>", "%d%%", "%x", "%c", "%e", "%s and %s", "%(a)s", "no field"] {
        assert_same_when_hidden(&format!("return «{template:?}» % x"));
    }
    for template in ["%s %r", "%d, %o", "%s%s"] {
        assert_same_when_hidden(&format!("return «{template:?}» % (x, x)"));
    }
    for template in ["{}", "{0!r}{0}", "{{{name}}}", "{} {name!s}", ""] {
        assert_same_when_hidden(&format!("return «{template:?}».format(x, name = [x])"));
    }
}

#[test]
fn a_loop_over_pairs_is_like_one_over_their_list() {
    for pairs in ["x.items()", "enumerate(x)", "zip(x, x)", "zip(x, (5,))", "zip([5, 6, 7], x)"] {
        assert_same_when_hidden(&format!("return [(b, a) for a, b in «{pairs}»]"));
        assert_same_when_hidden(&format!("return [(a, b, c) for a, b in «{pairs}» for c in (a, b, 0)]"));
        // The list is made before the loop starts, so its source may change.
        let change = "x.clear() if hasattr(x, 'clear') else None";
        assert_same_when_hidden(&format!("return [(a, b, {change}) for a, b in «{pairs}»], x"));
    }
}

#[test]
fn a_method_is_called_alike_whatever_its_place_has_seen_before() {
    // The call meets an earlier receiver, which may be of another type, and then `x` twice.
    for (earlier, method, arguments) in [
        ("[1, 2]", "pop", ""),
        ("{0: 0}", "pop", "0"),
        ("[1, 2]", "index", "1"),
        ("'aa'", "count", "x"),
        ("{0: 0}", "get", "'a', x"),
        ("{0: 0}", "items", ""),
    ] {
        assert_same_when_hidden(&format!("return [«it.{method}»({arguments}) for it in [{earlier}, x, x]], x"));
    }
}
