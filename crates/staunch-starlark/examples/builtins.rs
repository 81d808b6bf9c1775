//! A builtin, an error-returning builtin, and the three ways in which a call can end.

#![expect(clippy::print_stdout, reason = "an example shows its results")]

use std::collections::BTreeMap;

use staunch_starlark::{Builtin, Environment, Limits, Result, Source, Tag, Thread, Value, fail};

const SCRIPT: &str = r#"
def price(item, count = 1)!:
    errdefer print("no price for", item)
    return percent(try lookup(item) * count, of = 120)
"#;

static PERCENT: Builtin = Builtin::new("percent", |arguments| {
    let (amount, of): (f64, Option<u32>) = arguments.named(["amount", "of"])?;
    if amount < 0.0 {
        fail!("{amount} is negative");
    }
    Ok((amount * f64::from(of.unwrap_or(100)) / 100.0).into())
});

fn main() -> Result<()> {
    let (prices, unknown) = (BTreeMap::from([("nail", 5)]), Tag::new("UnknownItem"));
    let tag = unknown.clone();
    let lookup = Value::error_function("lookup", move |_, arguments| {
        let (item,): (&str,) = arguments.positional()?;
        Ok(prices.get(item).map_or_else(|| tag.error(item).into(), |&price| price.into()))
    });

    let mut environment = Environment::default();
    environment.insert("percent", &PERCENT);
    environment.insert("lookup", lookup);
    let mut thread = Thread::new(Limits { fuel: 10_000, ..Limits::default() });
    let price = thread.run(Source::new("shop.star", SCRIPT), &environment)?.get("price").expect("the script has it");

    let value = thread.try_call(&price, &["nail".into()], &[("count", 10.into())])?;
    assert_eq!(value?.as_float(), Some(60.0));

    let error = thread.try_call(&price, &["glue".into()], &[])?.unwrap_err();
    assert_eq!((error.tag(), error.message()), (&unknown, "glue".into()));

    let failure = thread.try_call(&price, &["nail".into(), (-1).into()], &[]).unwrap_err();
    assert_eq!(failure.message(), "percent: -5 is negative");

    print!("{}{}", thread.take_output(), failure.render());
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
