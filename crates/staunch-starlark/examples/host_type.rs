//! A type of the host's with fields, a method, an operator, indexing and iteration, which holds values of the script's.

#![expect(clippy::print_stdout, reason = "an example shows its results")]

use staunch_starlark::{BinaryOperator, Builtin, Environment, Object, Printer, Result, Side, Thread, Value, fail};

/// A queue that refuses to grow past its capacity. Its items are in a list that is attached to it, so the heap collects
/// and freezes them.
struct Queue {
    capacity: usize,
}

static METHODS: [Builtin; 1] = [Builtin::with_thread("push", |thread, arguments| {
    let (this, (item,)): (_, (Value,)) = (arguments.receiver(), arguments.positional()?);
    if this.as_object::<Queue>().is_some_and(|queue| this.length() == Some(queue.capacity)) {
        fail!("the queue is full");
    }
    thread.call(&this.attached().attribute("append")?, &[item])
})];

impl Object for Queue {
    fn type_name(&self) -> &str {
        "queue"
    }

    fn print(&self, this: &Value, out: &mut Printer) -> Result<()> {
        out.listed("queue(", [this.attached()], ")", Printer::repr)
    }

    fn methods(&self) -> &'static [Builtin] {
        &METHODS
    }

    fn field(&self, _: &Value, name: &str) -> Result<Option<Value>> {
        Ok((name == "capacity").then(|| self.capacity.into()))
    }

    fn field_names(&self, _: &Value) -> Vec<String> {
        vec!["capacity".into()]
    }

    fn binary(&self, this: &Value, operator: BinaryOperator, other: &Value, _: Side) -> Result<Option<Value>> {
        let (BinaryOperator::Add, Some(Self { capacity })) = (operator, other.as_object()) else { return Ok(None) };
        let items = this.attached().binary(operator, other.attached())?;
        Ok(Some(Value::object_with(Self { capacity: self.capacity.saturating_add(*capacity) }, items)))
    }

    fn length(&self, this: &Value) -> Option<usize> {
        this.attached().length()
    }

    fn element(&self, this: &Value, position: usize) -> Result<Option<Value>> {
        this.attached().index(&position.into()).map(Some)
    }

    fn iterate(&self, this: &Value) -> Option<Box<dyn Iterator<Item = Result<Value>>>> {
        Some(Box::new(this.attached().iterate().ok()?))
    }
}

static QUEUE: Builtin = Builtin::new("queue", |arguments| {
    arguments.positional().map(|(capacity,)| Value::object_with(Queue { capacity }, Value::list([])))
});

const SCRIPT: &str = "
jobs = queue(2)
jobs.push('build')
jobs.push('test')
both = jobs + jobs
both, both.capacity, both[-1], [job.upper() for job in jobs], 'test' in jobs
";

fn main() -> Result<()> {
    let mut environment = Environment::default();
    environment.insert("queue", &QUEUE);
    let result = Thread::default().eval(SCRIPT, &environment)?;
    assert_eq!(result.repr()?, r#"(queue(["build", "test", "build", "test"]), 4, "test", ["BUILD", "TEST"], True)"#);
    println!("{result}");
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
