//! What gets a warning, and what does not.

use staunch_starlark::FileOptions;

use crate::resolve_with;

/// Each case marks the places that get `code` with `«` and `»`, and gets no other warning.
fn assert_warns(code: &str, cases: &[&str]) {
    for marked in cases {
        let text = marked.replace(['«', '»'], "");
        let file = resolve_with(&text, FileOptions { while_loops: true, ..FileOptions::default() }).unwrap();
        let mut found = text.clone();
        for warning in file.warnings().iter().rev() {
            assert_eq!(warning.code, Some(code), "{marked}");
            let range = warning.span().unwrap().range();
            found.insert(range.end, '»');
            found.insert(range.start, '«');
        }
        assert_eq!(found, *marked);
    }
}

#[test]
fn unused_loads() {
    assert_warns(
        "S0801",
        &[
            "load('m', «'a'», «b» = 'c', _d = 'd', 'e')\ndef f(): e()",
            "load('m', «'a'»)\ndef f(a): return a, f.a, f(a = 1)",
        ],
    );
}

#[test]
fn unused_locals() {
    assert_warns(
        "S0802",
        &[
            "a = 1\ndef f():\n «b» = 1\n b = 2\n _c = 3\n def «g»(): pass",
            "def f():\n a = 1\n b = {}\n b[0] = lambda: a",
            "def f(a, b):\n a = 1\n c, d = b\n for e in b: [0 for g in b]\n fetch() catch h: return",
            "def f(items):\n alias = items\n alias += [1]",
        ],
    );
}

#[test]
fn unreachable_code() {
    assert_warns(
        "S0803",
        &[
            "def f():\n return\n «f()»\n f()",
            "def f(a):\n for _ in a:\n  if a: break\n  elif f: continue\n  else: fail()\n  «f()»\n f()",
            "def f(a):\n if a: return\n f()",
            "def f(fail):\n fail()\n f()",
            "def f(a):\n while True:\n  for _ in a: break\n «f()»",
            "def f():\n while True:\n  fetch() catch e: break\n f()",
            "fetch() catch e:\n recover 1\n «print(e)»\nprint()",
        ],
    );
}

#[test]
fn duplicate_keys() {
    assert_warns(
        "S0804",
        &[
            "{'a': 0, «\"\\x61\"»: 0, b'a': 0, 1: 0, «1.0»: 0, «(0x1)»: 0, -1: 0, «-1»: 0, True: 0, 1.5: 0}",
            "{(1, len): 0, ((1,), len): 0, «(1, len)»: 0, len.a: 0, len.b: 0, «len.a»: 0}",
            "{len([]): 0, len([]): {1: 0}, 1: 0}",
        ],
    );
}

#[test]
fn catch_blocks_that_can_reach_their_end() {
    assert_warns(
        "S0805",
        &[
            "fetch() catch «e»: print(e)",
            "a = 1 + fetch() catch «e»:\n if e: recover 1",
            "a = fetch() catch e:\n if e: recover 1\n else: fail(e)",
            "def f():\n return fetch() catch «e»:\n  fetch() catch e: return",
        ],
    );
}

#[test]
fn errors_that_are_made_and_dropped() {
    assert_warns(
        "S0806",
        &[
            "def f()!:\n «tags.A(message = 'no')»\n «tags.A»\n return tags.A\ntags = error_tags('A')",
            "tags = error_tags('A') + error_tags('B')\nA = tags.A\ndef f(x)!:\n «A()»\n x or «A()»\n fetch() catch «A»",
            "load('m', 'errors', 'log')\n«errors.Bad()»\nerrors.append(1)\nlog.Info(message = 'a')",
            "tags = error_tags('A')\ndef f(tags):\n tags.A()\nprint(tags.A())",
            "def f(error_tags):\n tags = error_tags('A')\n tags.A()",
        ],
    );
}

#[test]
fn deferred_calls_that_may_return_an_error() {
    assert_warns(
        "S0807",
        &[
            "def g()!: pass\ndef f()!:\n defer «g()»\n errdefer «fetch()»",
            "def g(): pass\ndef f(h):\n defer g()\n defer h()\n defer print(fetch() catch 0)",
            "def f():\n defer (lambda: fetch() catch None)()",
        ],
    );
}
