//! The `proto` library.

use std::rc::Rc;

use staunch_core::Source;
use staunch_starlark::libraries::proto::Library;
use staunch_starlark::{Environment, Module, Thread, testing};

fn library() -> Library {
    let mut compiler = protox::Compiler::new([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/starlark/proto")]).unwrap();
    Library::new(compiler.open_files(["shop.proto", "legacy.proto"]).unwrap().descriptor_pool()).unwrap()
}

#[test]
fn scripts_make_and_encode_messages() {
    let report = testing::run(&Source::new("proto.star", include_str!("proto/proto.star")), |options| {
        let (mut thread, mut environment) = (Thread::default(), Environment::with_libraries(options));
        environment.insert("proto", library().module());
        thread.set_loader(Rc::new(|_: &mut Thread, _: &str, _: &Source| Ok::<Module, _>(testing::assert_module())));
        (thread, environment)
    });
    assert!(report.failures.is_empty(), "{}", String::from_iter(report.failures.iter().map(|it| it.render())));
    assert!(report.functions > 5);
}

#[test]
fn a_host_hands_messages_in_and_out() {
    let (library, mut environment) = (library(), Environment::default());
    environment.insert("item", library.decode("shop.Order.Item", b"\x0a\x01a").unwrap());
    let item = Thread::default().eval("item.count = 5\nitem", &environment).unwrap();
    assert_eq!(library.encode(&item).unwrap(), b"\x0a\x01a\x10\x05");
}

/// Messages nest 100 deep, in either encoding and either way.
pub fn use_the_deepest_message() {
    let mut environment = crate::environment();
    environment.insert("proto", library().module());
    let eval = |depth: usize, text: &str| {
        let made = format!(
            "Order = proto.file('shop.proto').Order\nm = Order()\nfor _ in range({depth} - 1): m = Order(parent = m)\n"
        );
        Thread::default().eval(&(made + text), &environment).map(|value| value.truth())
    };
    let both_ways =
        "m == proto.unmarshal(Order, proto.marshal(m)) and m == proto.unmarshal_text(Order, proto.marshal_text(m))";
    assert!(eval(100, both_ways).unwrap());
    for too_deep in ["proto.marshal(m)", "proto.unmarshal_text(Order, 'parent {' * 101 + '}' * 101)"] {
        assert!(eval(101, too_deep).unwrap_err().message().contains("levels deep"), "{too_deep}");
    }
    assert!(eval(9000, "str(m) and m == m").unwrap());
    let dicts = "d = {}\nfor _ in range(50000): d = {'parent': d}\nOrder(d)";
    assert_eq!(eval(1, dicts).unwrap_err().kind(), Some(staunch_starlark::DiagnosticKind::Depth));
}
