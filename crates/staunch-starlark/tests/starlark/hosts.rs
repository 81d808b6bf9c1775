//! Hosts that panic, or that come back into the heap while it is at work.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::spawn;

use staunch_starlark::{DiagnosticKind, Environment, Limits, Object, Result, Thread, Value, collect_cycles};

use crate::{assert_frees_all, collecting, environment};

/// Runs one function when it is hashed, and another when it is dropped.
struct Meddler<D: Fn()>(fn(&Value), D);

impl<D: Fn() + Send + Sync + 'static> Object for Meddler<D> {
    fn type_name(&self) -> &str {
        "meddler"
    }

    fn hash(&self, this: &Value) -> Option<u64> {
        self.0(this.attached());
        Some(0)
    }

    fn iterate(&self, _: &Value) -> Option<Box<dyn Iterator<Item = Result<Value>>>> {
        let bomb = Meddler(|_| {}, || panic!("an iterator is dropped"));
        Some(Box::new(std::iter::repeat_with(move || Ok(bomb.type_name().into()))))
    }
}

impl<D: Fn()> Drop for Meddler<D> {
    fn drop(&mut self) {
        self.1();
    }
}

fn on_drop(dropped: impl Fn() + Send + Sync + 'static) -> Value {
    Value::object(Meddler(|_| {}, dropped))
}

/// A counter, and what adds one to it.
fn counter() -> (impl Fn() -> usize, impl Fn() + Clone + Send + Sync) {
    let count = Arc::new(AtomicUsize::new(0));
    let read = Arc::clone(&count);
    (move || read.load(Relaxed), move || _ = count.fetch_add(1, Relaxed))
}

fn with_panic() -> Environment {
    let mut environment = environment();
    environment.insert("panic", Value::function("panic", |_, _| panic!("a builtin")));
    let shielded = Value::function("shielded", |thread, arguments| {
        Ok(catch_unwind(AssertUnwindSafe(|| thread.call(&arguments.rest()[0], &[]))).is_err().into())
    });
    environment.insert("shielded", shielded);
    environment
}

const PANICS: &str = "def inner(kept):\n  defer print('deferred')\n  panic()\ndef outer(): return inner([1])\n";

#[test]
fn a_thread_keeps_its_limits_after_a_panic() {
    assert_frees_all(|| {
        let (mut thread, environment) = (Thread::new(Limits { fuel: 9999, ..Limits::default() }), with_panic());
        assert!(catch_unwind(AssertUnwindSafe(|| thread.eval(&format!("{PANICS}outer()"), &environment))).is_err());
        assert_eq!(thread.call_stack().len(), 0);
        let endless = thread.eval("for _ in range(100000): pass", &environment);
        assert_eq!((endless.unwrap_err().kind(), &*thread.take_output()), (Some(DiagnosticKind::Fuel), ""));
    });
}

#[test]
fn a_script_goes_on_after_a_builtin_has_caught_a_panic() {
    assert_frees_all(|| {
        let (mut thread, text) =
            (collecting(), format!("{PANICS}def f():\n  return [shielded(outer) for _ in (1, 2)]\nf()"));
        assert_eq!(thread.eval(&text, &with_panic()).unwrap().to_string(), "[True, True]");
        assert_eq!(thread.take_output(), "");
    });
}

#[test]
fn a_panic_in_a_drop_stops_nothing_from_being_freed() {
    assert_frees_all(|| {
        let (dropped, count) = counter();
        let bombs = || {
            let bomb = |count: Box<dyn Fn() + Send + Sync>| {
                on_drop(move || {
                    count();
                    panic!("an object is dropped")
                })
            };
            Value::list([bomb(Box::new(count.clone())), bomb(Box::new(count.clone())), Value::NONE])
        };
        drop(bombs());
        drop(bombs().share());
        let ring = bombs();
        ring.set_index(&2.into(), ring.clone()).unwrap();
        drop(ring);
        collect_cycles();
        assert_eq!(dropped(), 6);
        assert!(on_drop(|| {}).iterate().unwrap().next().is_some());
    });
}

#[test]
fn a_key_finds_the_dict_that_it_goes_into_empty_and_locked() {
    assert_frees_all(|| {
        let meddle = |dict: &Value| {
            assert_eq!((dict.length(), dict.to_string()), (Some(0), "{}".into()));
            assert!(dict.set_index(&1.into(), Value::NONE).is_err());
            dict.freeze();
            assert!(catch_unwind(AssertUnwindSafe(|| dict.share())).is_err());
            collect_cycles();
        };
        let dict = Value::dict([("a key that is long".into(), Value::list([]))]).unwrap();
        dict.set_index(&Value::object_with(Meddler(meddle, || {}), dict.clone()), Value::NONE).unwrap();
        assert_eq!(dict.to_string(), r#"{"a key that is long": [], <meddler>: None}"#);
        assert!(!dict.is_frozen());
        dict.freeze();
        assert!(dict.set_index(&1.into(), Value::NONE).is_err());
    });
}

#[test]
fn a_panic_in_a_hash_leaves_the_dict_as_it_was() {
    assert_frees_all(|| {
        let (dict, key) = (Value::dict([]).unwrap(), Value::object(Meddler(|_| panic!("a hash"), || {})));
        assert!(catch_unwind(AssertUnwindSafe(|| dict.set_index(&key, Value::list([])))).is_err());
        dict.set_index(&1.into(), 2.into()).unwrap();
        assert_eq!(dict.to_string(), "{1: 2}");
    });
}

#[test]
fn a_drop_may_run_scripts_and_collect_while_the_collector_frees() {
    assert_frees_all(|| {
        let ((dropped, count), mut environment) = (counter(), environment());
        let make = move |_: &mut Thread, _: &staunch_starlark::Arguments<'_>| {
            let count = count.clone();
            Ok(on_drop(move || {
                let ring = collecting().eval("x = []\nx.append(x)\nx", &crate::environment()).unwrap();
                if ring.share().open().to_string() == "[[...]]" {
                    count();
                }
                collect_cycles();
            }))
        };
        environment.insert("make", Value::function("make", make));
        let text = "def f():\n  a, b = [make()], [make()]\n  a.append(b)\n  b.append(a)\nfor _ in range(3): f()";
        collecting().eval(text, &environment).unwrap();
        collect_cycles();
        assert_eq!(dropped(), 6);
    });
}

#[test]
fn values_in_thread_locals_are_freed_whichever_ends_first() {
    thread_local! {
        static EARLY: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
        static LATE: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
    }
    let (dropped, count) = counter();
    let work = move || {
        EARLY.with_borrow_mut(|early| early.push(on_drop(count.clone())));
        let values = || {
            let changed = Value::list([Value::NONE]);
            changed.set_index(&0.into(), Value::list([on_drop(count.clone())])).unwrap();
            [Value::list([on_drop(count.clone())]).share().open(), changed]
        };
        EARLY.with_borrow_mut(|early| early.extend(values()));
        LATE.with_borrow_mut(|late| late.extend(values()));
    };
    spawn(work).join().unwrap();
    assert_eq!(dropped(), 5);
}
