//! Frozen values on several threads, and when their memory is freed.

use std::sync::Arc;
use std::thread::spawn;

use staunch_core::Source;
use staunch_starlark::{FrozenModule, Object, Value, collect_cycles};

use crate::{assert_frees_all, collecting, environment};

/// Its count tells whether the value that holds it is alive.
struct Witness(#[expect(dead_code, reason = "it is only held")] Arc<()>);

impl Object for Witness {
    fn type_name(&self) -> &str {
        "witness"
    }
}

fn witness() -> (Value, impl Fn() -> bool) {
    let count = Arc::new(());
    (Value::object(Witness(Arc::clone(&count))), move || Arc::strong_count(&count) > 1)
}

fn shared(text: &str, given: Value) -> FrozenModule {
    let mut environment = environment();
    environment.insert("given", given);
    collecting().run(Source::new("m.star", text), &environment).unwrap().share()
}

#[test]
fn threads_use_one_module_at_once() {
    let text = "
TABLE = {'a long key number %d' % n: struct(square = n * n, tags = [n, (n,)]) for n in range(50)}
def _adder(n):
    n += 1
    return lambda x: x + n
add = _adder(1)
def work():
    kept = [TABLE[key].tags for key in sorted(TABLE) if key.startswith('a')]
    return add(len(kept)), max([row.square for row in TABLE.values()]), kept[0]
def change():
    TABLE.popitem()";
    let module = shared(text, Value::NONE);
    let workers = Vec::from_iter((0..4).map(|_| module.clone()).map(|module| {
        spawn(move || {
            assert_frees_all(|| {
                let (mut thread, module) = (collecting(), module.open());
                for _ in 0..50 {
                    assert_eq!(
                        thread.call(&module.get("work").unwrap(), &[]).unwrap().to_string(),
                        "(52, 2401, [0, (0,)])"
                    );
                }
                assert!(thread.call(&module.get("change").unwrap(), &[]).unwrap_err().message().contains("frozen"));
            });
        })
    }));
    drop(module);
    workers.into_iter().for_each(|worker| worker.join().unwrap());
}

#[test]
fn a_value_outlives_the_module_that_it_came_from_and_no_longer() {
    assert_frees_all(|| {
        let (given, is_alive) = witness();
        let module = shared("ring = [given]\nring.append(ring)\ndef f(): return ring", given);
        let ring = module.open().get("ring").unwrap();
        drop(module);
        assert_eq!((ring.to_string(), is_alive()), ("[<witness>, [...]]".into(), true));
        drop(ring);
        assert!(!is_alive());
    });
}

#[test]
fn references_from_before_the_sharing_still_count() {
    assert_frees_all(|| {
        let (inner, is_alive) = witness();
        let (outer, neighbour) = (Value::list([inner.clone()]), Value::list([inner]));
        let frozen = outer.share();
        drop(outer);
        spawn(move || assert!(frozen.open().is_frozen())).join().unwrap();
        assert!(is_alive() && !neighbour.is_frozen());
        drop(neighbour);
        assert!(!is_alive());
    });
}

#[test]
fn a_long_chain_of_arenas_is_freed_on_another_thread() {
    let (first, is_alive) = witness();
    let last = (0..20_000).fold(first.share(), |inner, _| Value::tuple([inner.open()]).share());
    drop(first);
    assert!(is_alive());
    std::thread::Builder::new().stack_size(256 << 10).spawn(|| drop(last)).unwrap().join().unwrap();
    assert!(!is_alive());
}

#[test]
fn a_value_can_be_shared_in_the_middle_of_a_loop_over_it() {
    assert_frees_all(|| {
        let mut environment = environment();
        environment.insert("share", Value::function("share", |_, arguments| Ok(arguments.rest()[0].share().open())));
        let text = "def f(items): return [(share(items), max(items, key = lambda n: len(share(items)))) for _ in items]\nf([1, 2])";
        assert_eq!(collecting().eval(text, &environment).unwrap().to_string(), "[([1, 2], 1), ([1, 2], 1)]");
    });
}

#[test]
fn a_thread_that_ends_frees_its_cycles() {
    let is_alive = spawn(|| {
        let ((given, is_alive), mut environment) = (witness(), environment());
        environment.insert("given", given);
        collecting().eval("def f(): return given", &environment).unwrap();
        is_alive
    });
    assert!(!is_alive.join().unwrap()());
}

#[test]
fn a_cycle_that_the_host_holds_is_kept() {
    let ring = collecting().eval("ring = {}\nring['next'] = (ring,)\nring['next']", &environment()).unwrap();
    collect_cycles();
    assert_eq!(ring.to_string(), r#"({"next": ({...},)},)"#);
}
