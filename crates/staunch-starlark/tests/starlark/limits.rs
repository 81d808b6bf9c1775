//! Each limit, with a program inside it and one past it.

use staunch_core::limits::Bytes;
use staunch_starlark::DiagnosticKind::{self, Cancelled, Depth, Fuel, Memory};
use staunch_starlark::limits::{MAX_INT_BITS, MAX_RECURSION, MAX_REGISTERS};
use staunch_starlark::{Arguments, Limits, Thread, Value};

use crate::{assert_frees_all, environment};

/// What stops `text`, if anything. However it ends, all its memory must come back.
fn stop(limits: Limits, text: &str) -> Option<DiagnosticKind> {
    let mut kind = None;
    assert_frees_all(|| {
        let failure = Thread::new(limits).eval(text, &environment()).err();
        kind = failure.map(|failure| failure.kind().unwrap_or_else(|| panic!("{}", failure.render())));
    });
    kind
}

fn memory(mebibytes: u64) -> Limits {
    Limits { memory: Bytes(mebibytes << 20), ..Limits::default() }
}

/// Values that are small in memory, and huge to walk.
const TREES: &str = "
def grow(make):
    tree = 1
    for _ in range(60):
        tree = make(tree)
    return tree
lists, others, tuples = [grow(make) for make in (lambda t: [t, t], lambda t: [t, t], lambda t: (t, t))]
";

#[test]
fn fuel_is_exact_and_the_same_each_time() {
    let text = "sorted([str(n) for n in range(3000)])";
    let mut thread = Thread::default();
    thread.eval(text, &environment()).unwrap();
    assert_eq!(stop(Limits { fuel: thread.steps(), ..Limits::default() }, text), None);
    assert_eq!(stop(Limits { fuel: thread.steps() - 1, ..Limits::default() }, text), Some(Fuel));
}

#[test]
fn work_inside_builtins_and_operators_costs_fuel() {
    let setup = format!(
        "{TREES}text, items, big = 'ab ' * 20000, list(range(20000)), int('7' * 3000)\ntwin, table = text[:-1] + ' ', dict(zip(items, items))\nblank, sparse = ' ' * 60000, dict(table)\nfor n in range(1, 9999): sparse.pop(n)"
    );
    let work = "lists == others; lists < others; repr(lists); json.encode(lists); lists in [others]; max(range(1 << 40))
        text.find('x'); text.rfind('x'); text.count('x'); text.strip('ab '); text == twin; text < twin; hash(text); text.isalpha()
        text.startswith(twin); json.decode(blank, 0); any(sparse); text.lower(); text[::2]; text % (); text.format(); text + twin
        -1 in items; items.index(19999); items.insert(0, items.pop()); items * 1; sorted(items); all(items[1:]); (lambda *a: 0)(*items)
        table == table; table.items(); table | table; set(table); big * big; big // (big >> 500); str(big)";
    for work in work.split([';', '\n']) {
        let program = format!("{setup}\nprint('set up')\nfor _ in range(2000): {}", work.trim());
        let mut thread = Thread::new(Limits { fuel: 400_000, ..Limits::default() });
        assert_eq!(thread.eval(&program, &environment()).unwrap_err().kind(), Some(Fuel), "{work}");
        assert_eq!(thread.take_output(), "set up\n");
    }
    assert_eq!(
        stop(Limits { fuel: 400_000, ..Limits::default() }, &format!("{setup}\nfor _ in range(2000): {{tuples: 1}}")),
        None
    );
}

#[test]
fn nothing_swallows_the_end_of_the_fuel() {
    let limits = Limits { fuel: 5000, ..Limits::default() };
    assert_eq!(stop(limits, "json.decode('[' + '1,' * 9000 + '1]', default = 0)"), Some(Fuel));
    let failure =
        Thread::new(limits).eval("def f():\n  defer f()\n  while True: pass\nf()", &environment()).unwrap_err();
    assert_eq!((failure.kind(), failure.cleanup().len()), (Some(Fuel), 0));
}

#[test]
fn live_values_count_as_memory_and_garbage_does_not() {
    assert_eq!(stop(memory(4), "x = 'x' * 3500000"), None);
    assert_eq!(stop(memory(4), "x = 'x' * 4200000"), Some(Memory));
    assert_eq!(stop(memory(1), "for n in range(3000):\n  x = [n] * 1000\n  x.append(x)"), None);
    assert_eq!(
        stop(
            memory(1),
            "def key(n):\n  x = [n] * 1000\n  x.append(lambda: x)\n  return n\nsorted(range(3000), key = key)"
        ),
        None
    );
    let growers = "x = (x,); x = [x]; x = {1: x}; x = (lambda y: lambda: y)(x); x = struct(a = x); x = T(extra = x); x = [x].append";
    for grow in growers.split("; ") {
        assert_eq!(
            stop(memory(1), &format!("x, T = 0, error_tags('T').T\nwhile True: {grow}")),
            Some(Memory),
            "{grow}"
        );
    }
    assert_eq!(stop(memory(1), "def f():\n  while True: defer print()\nf()"), Some(Memory));
    assert_eq!(stop(memory(1), "while True: print('kept for the host')"), Some(Memory));
}

#[test]
fn cycles_are_freed_whether_they_die_young_or_old() {
    let text = "window = [None] * 300
for n in range(30000):
    ring = [n] * 100
    ring.append((ring, window[n % 7] and window[n % 7][0]))
    if n % 5 == 0: window[n // 5 % 300] = ring
if not all([ring[-1][0][0] == ring[0] for ring in window]): fail('a live list was emptied')";
    assert_eq!(stop(memory(2), text), None);
    assert_eq!(stop(Limits::default(), text), None);
}

#[test]
fn a_string_grows_in_linear_fuel_wherever_it_is() {
    let (places, limits) =
        ("text, items, table, key = '', [''], {'a': ''}, 'a'", Limits { fuel: 400_000, ..Limits::default() });
    for grow in ["text += 'more'", "text = text + key", "items[0] += 'more'", "table[key] += key"] {
        let turns = format!("for _ in range(2000):\n    {grow}\n    for _ in range(5): {grow}");
        assert_eq!(stop(limits, &format!("{places}\n{turns}")), None, "{grow}");
        let body = format!("{places}\nread = lambda: text\n{turns}").replace('\n', "\n ");
        assert_eq!(stop(limits, &format!("def f():\n {body}\nf()")), None, "{grow}");
    }
    assert_eq!(stop(memory(1), "items = ['']\nwhile True: items[0] += 'x' * 999"), Some(Memory));
}

#[test]
fn one_huge_value_is_refused_before_it_is_made() {
    let makers = "'x' * (1 << 30); b'x' * (1 << 30); [0] * (1 << 30); (0,) * (1 << 30); list(range(1 << 30)); tuple(range(1 << 50))
        sorted(range(1 << 30)); zip(range(1 << 30)); enumerate(range(1 << 30)); print(*range(1 << 30)); set(range(1 << 30))
        text.join([text] * 9999); text.replace('x', text); text.replace('', text); ('{0}' * 9999).format(text); repr([text] * 9999)
        json.encode([text] * 9999); json.indent('[[[[[[1]]]]]]', indent = text * 9); repr(lists); [text[n:] for n in range(999)]";
    for make in makers.split([';', '\n']) {
        assert_eq!(stop(memory(4), &format!("{TREES}text = 'x' * 99999\n{}", make.trim())), Some(Memory), "{make}");
    }
}

#[test]
fn a_thread_pays_for_what_it_keeps_and_not_for_what_others_do() {
    let (mut thread, mut other) = (Thread::new(memory(1)), Thread::default());
    let make = thread.eval("lambda: 'x' * 400000", &environment()).unwrap();
    let _others = other.eval("'x' * 5000000", &environment()).unwrap();
    (0..10).for_each(|_| drop(thread.call(&make, &[]).unwrap()));
    let kept = [(); 3].map(|()| thread.call(&make, &[]));
    assert_eq!(kept.map(|it| it.is_ok()), [true, true, false]);
}

#[test]
fn a_higher_memory_limit_is_asked_for_when_it_is_needed() {
    let mut thread = Thread::new(memory(1));
    thread.set_higher_memory_limit(|| Bytes(4 << 20));
    assert!(thread.eval("len('x' * 3000000)", &environment()).is_ok());
    assert!(thread.eval("len('x' * 5000000)", &environment()).unwrap_err().message().ends_with("more than 4 MiB"));
}

#[test]
fn a_thread_inside_a_builtin_is_bound_by_the_outer_one() {
    let mut outer = environment();
    outer.insert("spin", Value::function("spin", |_, _| Thread::default().eval("while True: pass", &environment())));
    assert_eq!(
        Thread::new(Limits { fuel: 9999, ..Limits::default() }).eval("spin()", &outer).unwrap_err().kind(),
        Some(Fuel)
    );
}

#[test]
fn another_thread_can_cancel_a_loop_or_a_builtin() {
    for endless in ["while True: pass", "max(range(1 << 60))", "lists == others"] {
        let (mut thread, mut environment) = (Thread::default(), environment());
        let cancellation = thread.cancellation();
        let cancel = move |_: &mut Thread, _: &Arguments<'_>| {
            let cancellation = cancellation.clone();
            std::thread::spawn(move || cancellation.cancel());
            Ok(Value::NONE)
        };
        environment.insert("cancel_soon", Value::function("cancel_soon", cancel));
        assert_eq!(
            thread.eval(&format!("{TREES}cancel_soon()\n{endless}"), &environment).unwrap_err().kind(),
            Some(Cancelled)
        );
        assert_eq!(thread.eval("1", &environment).unwrap_err().kind(), Some(Cancelled));
    }
}

#[test]
fn calls_nest_as_deep_as_the_host_allows() {
    let (limits, down) = (Limits { depth: 5000, ..Limits::default() }, "def down(n): return n and down(n - 1)\n");
    assert_eq!(stop(limits, &format!("{down}down(4998)")), None);
    assert_eq!(stop(limits, &format!("{down}down(4999)")), Some(Depth));
}

#[test]
fn deep_values_and_callbacks_fit_a_small_thread() {
    let check = || {
        let towers = "def tower(n, wrap = lambda x: (x,)):\n  x = 1\n  for _ in range(n): x = wrap(x)\n  return x\n";
        let uses = "repr(tower(N)); tower(N) == tower(N); tower(N) < tower(N); {tower(N): 1}; json.encode(tower(N, lambda x: {'a': x}))
            json.decode('[' * N + ']' * N); down(N // 2)";
        for work in uses.split([';', '\n']) {
            for (depth, expected) in [(MAX_RECURSION - 10, None), (MAX_RECURSION + 10, Some(Depth))] {
                let text =
                    format!("{towers}def down(n): return n and max([n - 1], key = down)\nN = {depth}\n{}", work.trim());
                assert_eq!(stop(Limits::default(), &text), expected, "{work}");
            }
        }
        assert_frees_all(|| {
            drop(Thread::default().eval(&format!("{towers}tower(200000)"), &environment()).unwrap().share())
        });
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn ints_have_a_largest_size() {
    let largest = format!("x = int('f' * {}, 16)\n", MAX_INT_BITS / 4);
    assert_eq!(stop(Limits::default(), &largest), None);
    for larger in ["x + 1", "x * x", "int('9' * 3000000)"] {
        assert_eq!(stop(Limits::default(), &format!("{largest}{larger}")), Some(Memory), "{larger}");
    }
}

#[test]
fn a_function_has_a_most_of_variables() {
    let program =
        |count| format!("def f():\n{}  return v0\nf()", String::from_iter((0..count).map(|n| format!("  v{n} = 7\n"))));
    assert_eq!(Thread::default().eval(&program(MAX_REGISTERS), &environment()).unwrap().as_int(), Some(7));
    let failure = Thread::default().eval(&program(MAX_REGISTERS + 1), &environment()).unwrap_err();
    assert_eq!(failure.mistakes().unwrap().1[0].code, Some("S0003"));
}

#[test]
fn a_report_stays_small() {
    let text = "def f(n):\n  defer fail('x' * 9)\n  return f(n + 1) if n < 500 else fail('x' * 9000000)\nf(0)";
    let failure = Thread::default().eval(text, &environment()).unwrap_err();
    assert_eq!((failure.backtrace().len(), failure.cleanup().len(), failure.message().len() >> 20), (50, 100, 1));
    assert!(
        failure.render().contains("... 452 more calls ...")
            && failure.render().contains("401 more deferred calls failed")
    );
}
