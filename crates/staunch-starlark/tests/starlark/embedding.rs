//! What a host can do beyond the examples, with the types that starlark-go's own tests need of their host.

use std::rc::Rc;
use std::time::{Duration, SystemTime};

use staunch_core::Source;
use staunch_core::data::Data;
use staunch_core::loader::MemoryLoader;
use staunch_starlark::ast::BinaryOperator;
use staunch_starlark::{
    Arguments, Callee, DiagnosticKind, Environment, Failure, FileLoader, FileOptions, Module, Object, Result, Side,
    Tag, Thread, Value,
};

use crate::{assert_frees_all, collecting, environment};

/// Takes any field but those that start with `no`, and can be a mapping of them.
struct Fields;

impl Object for Fields {
    fn type_name(&self) -> &str {
        "fields"
    }

    fn field(&self, this: &Value, name: &str) -> Result<Option<Value>> {
        self.get(this, &name.into())
    }

    fn field_names(&self, this: &Value) -> Vec<String> {
        this.attached().to().unwrap()
    }

    fn set_field(&self, this: &Value, name: &str, value: Value) -> Result<bool> {
        Ok(!name.starts_with("no") && this.attached().set_index(&name.into(), value).map(|()| true)?)
    }

    fn binary(&self, _: &Value, operator: BinaryOperator, _: &Value, side: Side) -> Result<Option<Value>> {
        Ok((operator == BinaryOperator::Add).then(|| format!("{side:?}").into()))
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn get(&self, this: &Value, key: &Value) -> Result<Option<Value>> {
        this.attached().contains(key)?.then(|| this.attached().index(key)).transpose()
    }
}

struct Fibonacci;

impl Object for Fibonacci {
    fn type_name(&self) -> &str {
        "fibonacci"
    }

    fn iterate(&self, _: &Value) -> Option<Box<dyn Iterator<Item = Result<Value>>>> {
        let next = |(a, b): &(Value, Value)| Some((b.clone(), a.binary(BinaryOperator::Add, b).ok()?));
        Some(Box::new(std::iter::successors(Some((0.into(), 1.into())), next).map(|pair| Ok(pair.0))))
    }
}

/// The constructor of branded structs.
struct Symbol;

impl Object for Symbol {
    fn type_name(&self) -> &str {
        "symbol"
    }

    fn callee(&self) -> Option<Callee> {
        Some(Callee::Plain)
    }

    fn call(&self, this: &Value, _: &mut Thread, arguments: &Arguments<'_>) -> Result<Value> {
        Ok(Value::branded(
            this.clone(),
            arguments.keywords().map(|(name, value)| (name.as_str().unwrap(), value.clone())),
        ))
    }
}

fn eval(text: &str) -> Result<String> {
    let mut environment = environment();
    environment.insert("fields", Value::function("fields", |_, _| Ok(Value::object_with(Fields, Value::dict([])?))));
    environment.insert("gensym", Value::function("gensym", |_, _| Ok(Value::object(Symbol))));
    environment.insert("fibonacci", Value::object(Fibonacci));
    environment.insert("freeze", staunch_starlark::testing::assert_module().get("freeze"));
    collecting().eval(text, &environment)?.repr()
}

fn message(text: &str) -> String {
    eval(text).unwrap_err().to_string()
}

#[test]
fn a_host_type_has_fields() -> Result<()> {
    let made = "f = fields()\nf.x = [1]\nf.x += [2]\nf.call = len\nf.forty_five = 45\n";
    let used =
        "f.x, f.call('abc'), dir(f), hasattr(f, 'y'), getattr(f, 'y', 0), f['forty_five'], 'x' in f, '%(x)s' % f";
    assert_eq!(
        eval(&format!("{made}{used}"))?,
        r#"([1, 2], 3, ["call", "forty_five", "x"], False, 0, 45, True, "[1, 2]")"#
    );
    assert_eq!(
        message(&format!("{made}f.FortyFive")),
        "fields has no .FortyFive field or method (did you mean .forty_five?)"
    );
    assert!(message(&format!("{made}f.noForty_Five = 1")).ends_with("(did you mean .forty_five?)"));
    assert_eq!(message(&format!("{made}freeze(f)\nf.x.append(1)")), "append: cannot append to frozen list");
    assert!(message(&format!("{made}freeze(f).y = 1")).contains("frozen"));
    assert_eq!(message("fields()[1] = 2"), "fields value does not support item assignment");
    Ok(())
}

#[test]
fn a_host_type_has_operators_on_either_side() -> Result<()> {
    assert_eq!(eval("x = []\nx += fields()\nx, fields() + 1")?, r#"("Right", "Left")"#);
    assert_eq!(message("1 - fields()"), "unknown binary op: int - fields");
    Ok(())
}

#[test]
fn a_host_iterable_may_be_endless() -> Result<()> {
    assert_eq!(
        eval("for n in fibonacci:\n  if n > 1 << 64: break\nn, zip(fibonacci, range(2))")?,
        "(19740274219868223167, [(0, 0), (1, 1)])"
    );
    assert_eq!(message("a, b = fibonacci"), "too many values to unpack (want 2)");
    Ok(())
}

#[test]
fn branded_structs_differ_by_their_constructors() -> Result<()> {
    let made = "a, b = gensym(), gensym()\n";
    let used = "a(x = 1) == a(x = 1), a(x = 1) == b(x = 1), a(x = 1) == struct(x = 1), a(x = 1) + a(y = 2)";
    assert_eq!(eval(&format!("{made}{used}"))?, "(True, False, False, <symbol>(x = 1, y = 2))");
    assert!(message(&format!("{made}a() + struct()")).ends_with("different constructors: <symbol> + struct"));
    assert_eq!(message(&format!("{made}a().x")), "<symbol> struct has no .x attribute");
    Ok(())
}

#[test]
fn a_cycle_through_a_host_type_is_freed() {
    assert_frees_all(|| assert_eq!(eval("f = fields()\nf.me = [f, lambda: f]\nlen(f.me)").unwrap(), "2"));
}

#[test]
fn the_calls_of_a_hosts_builtins_are_checked_before_the_run() {
    let mut environment = environment();
    environment.insert("plain", Value::function("plain", |_, _| Ok(Tag::new("Data").into())));
    environment.insert("risky", Value::error_function("risky", |_, _| Ok(Tag::new("Signal").into())));
    let eval = |text| collecting().eval(text, &environment);
    let failure = eval("print(1)\nrisky()\nplain() catch 0").unwrap_err();
    assert_eq!(Vec::from_iter(failure.mistakes().unwrap().1.iter().filter_map(|it| it.code)), ["S0201", "S0202"]);
    assert_eq!(eval("plain(), risky() catch 0").unwrap().to_string(), "(Data, 0)");
    assert_eq!(eval("[risky][0]()").unwrap_err().kind(), Some(DiagnosticKind::UncaughtError));
}

#[test]
fn a_failure_keeps_its_error_its_backtrace_and_its_cleanup_failures() {
    let text = "T = error_tags('Low', 'High')
def risky()!:
    return T.High(message = 'why', cause = T.Low(), extra = [1])
def work():
    defer fail('second')
    risky() catch e:
        fail(e)
work()";
    let failure = collecting().run(Source::new("m.star", text), &environment()).unwrap_err();
    let failure: Failure = std::thread::spawn(|| failure).join().unwrap();
    let error = failure.error().unwrap();
    assert_eq!(
        (error.tag.name(), &*error.message, &error.extra),
        ("High", "why", &Some(Data::List(vec![Data::Int(1)])))
    );
    insta::assert_snapshot!(failure.render());
}

#[test]
fn an_error_that_a_cleanup_failure_replaces_is_named() {
    let failure = eval("def f()!:\n  defer fail('late')\n  return error_tags('Lost').Lost\nf() catch 0").unwrap_err();
    assert!(failure.render().contains("was returning the error Lost"));
}

#[test]
fn a_builtin_sees_the_calls_the_clock_and_its_own_state() -> Result<()> {
    let (mut thread, mut environment) = (collecting(), environment());
    let trace = Value::function("trace", |thread, _| {
        let frames = Vec::from_iter(thread.call_stack().map(|frame| frame.to_string()));
        thread.local::<Vec<String>>().extend(frames);
        Ok(Value::NONE)
    });
    environment.insert("trace", trace);
    thread.set_clock(|| SystemTime::UNIX_EPOCH + Duration::from_secs(60));
    thread.run(Source::new("m.star", "def f():\n  trace()\nf()\nprint(time.now())"), &environment)?;
    assert_eq!(thread.local::<Vec<String>>(), &["m.star:3:1: in <toplevel>", "m.star:2:3: in f"]);
    assert_eq!(thread.take_output(), "1970-01-01 00:01:00 +0000 UTC\n");
    Ok(())
}

#[test]
fn later_code_sees_the_globals_of_its_module() -> Result<()> {
    let (mut thread, module, environment) = (collecting(), Module::default(), environment());
    let mut run =
        |text| thread.compile(Source::new("in", text), &environment, &module).and_then(|it| thread.execute(it));
    run("x = 1\ndef get(): return x")?;
    run("x = x + 1\n_hidden = 0\nunbound = 1 // 0").unwrap_err();
    assert_eq!(run("get()")?.as_int(), Some(2));
    assert_eq!(run("unbound").unwrap_err().message(), "undefined: unbound");
    assert_eq!(format!("{module:?}"), r#"{"x": 2, "get": <function get>}"#);
    module.freeze();
    assert_eq!(run("x = 3").unwrap_err().message(), "cannot bind a global of frozen module");
    Ok(())
}

#[test]
fn files_load_from_memory_once_and_export_only_their_globals() {
    let mut files = MemoryLoader::default();
    files.insert("lib/a.star", "load('../b.star', 'b')\na = b");
    files.insert("b.star", "print('b runs')\nb = []");
    files.insert("broken.star", "x = nowhere");
    let (mut thread, environment) = (collecting(), Environment::new(FileOptions::default()));
    assert!(
        thread.eval("load('b.star', 'b')", &environment).unwrap_err().message().ends_with("the host has no loader")
    );
    thread.set_loader(Rc::new(FileLoader::new(files, environment.clone())));
    let mut eval = |text| thread.eval(text, &environment);
    assert!(
        eval("load('lib/a.star', 'a')\nload('./b.star', 'b')\na.append(b)").unwrap_err().message().contains("frozen")
    );
    assert_eq!(eval("load('lib/a.star', 'b')").unwrap_err().message(), "load: name b not found in module");
    assert!(eval("load('broken.star', 'x')").unwrap_err().render().contains("loaded by, most recent call last:"));
    assert_eq!(thread.take_output(), "b runs\n");
}

#[test]
fn values_go_through_serde_and_back() -> Result<()> {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Shape {
        Unit,
        Wrapped(Option<char>),
        Named { wide: i128, by_number: std::collections::BTreeMap<u8, (f32, ())> },
    }
    let shapes =
        vec![Shape::Unit, Shape::Wrapped(None), Shape::Named { wide: i128::MIN, by_number: [(1, (0.5, ()))].into() }];
    let value = Value::from_serde(&shapes)?;
    let named = "struct(by_number = {1: (0.5, None)}, wide = -170141183460469231731687303715884105728)";
    assert_eq!(value.repr()?, format!(r#"["Unit", {{"Wrapped": None}}, {{"Named": {named}}}]"#));
    assert_eq!(value.to_serde::<Vec<Shape>>()?, shapes);
    assert_eq!(
        Value::tuple([1.into(), 2.into()]).to_serde::<(u8,)>().unwrap_err().message(),
        "invalid length 2, expected 1 element in sequence"
    );

    let cyclic = collecting().eval("x = []\nx.append(x)\nx", &environment())?;
    assert!(serde_json::to_string(&cyclic).unwrap_err().to_string().contains("maximum recursion depth"));
    assert_eq!(cyclic.to_data().unwrap_err().message(), "it holds itself");
    Ok(())
}

#[test]
fn a_file_loader_takes_only_starlark_files_unless_it_is_told() {
    let load = |takes_any_name| {
        let mut files = staunch_starlark::MemoryLoader::default();
        files.insert("settings.env", "KEY = 1");
        let loader = FileLoader::new(files, Environment::default());
        let mut thread = Thread::default();
        thread.set_loader(Rc::new(if takes_any_name { loader.with_any_name() } else { loader }));
        thread.eval("load('settings.env', 'KEY')\nKEY", &Environment::default())
    };
    assert_eq!(load(false).unwrap_err().kind(), Some(DiagnosticKind::Load));
    assert_eq!(load(true).unwrap().as_int(), Some(1));
}

#[test]
fn later_code_sees_the_globals_of_a_module_of_any_size() {
    for count in [3, 3000] {
        let (mut thread, module) = (Thread::default(), Module::default());
        let mut run = |text: &str| {
            let program = thread.compile(Source::new("input", text), &Environment::default(), &module)?;
            thread.execute(program)
        };
        run(&String::from_iter((0..count).map(|n| format!("global{n} = {n}\n")))).unwrap();
        run("len = 40").unwrap();
        assert_eq!(run("(lambda: global2 + len)()").unwrap().as_int(), Some(42));
        assert_eq!(run("globall2").unwrap_err().message().contains("did you mean global2?"), count == 3);
    }
}
