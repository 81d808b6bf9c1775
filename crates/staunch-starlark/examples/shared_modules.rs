//! A loader whose cache serves many threads: each module runs once, and all use it without a copy.

#![expect(clippy::print_stdout, reason = "an example shows its results")]

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use staunch_starlark::{Environment, FrozenModule, Load, Module, Result, Source, Thread, fail};

const FILES: [(&str, &str); 2] = [
    ("squares", "print('running squares')\nSQUARES = [n * n for n in range(100)]"),
    ("report", "load('squares', 'SQUARES')\ndef report(n): return '%d squared is %d' % (n, SQUARES[n])"),
];

#[derive(Clone, Default)]
struct Cache(Arc<Mutex<BTreeMap<String, FrozenModule>>>);

impl Load for Cache {
    fn load(&self, thread: &mut Thread, name: &str, _: &Source) -> Result<Module> {
        if let Some(module) = self.0.lock().unwrap().get(name) {
            return Ok(module.open());
        }
        if thread.call_stack().any(|frame| frame.source.name() == name) {
            fail!("it loads itself");
        }
        let Some((_, text)) = FILES.iter().find(|file| file.0 == name) else { fail!("there is no such module") };
        // The lock is not held meanwhile, so two threads may race to run a module. All then use the first one's.
        let module = thread.run(Source::new(name, *text), &Environment::default())?.share();
        Ok(self.0.lock().unwrap().entry(name.into()).or_insert(module).open())
    }
}

/// The report on `number`, and what was printed on the way.
fn job(cache: Cache, number: u32) -> Result<(String, String)> {
    let mut thread = Thread::default();
    thread.set_loader(Rc::new(cache));
    let report = thread.eval(&format!("load('report', 'report')\nreport({number})"), &Environment::default())?;
    Ok((report.to_string(), thread.take_output()))
}

fn main() -> Result<()> {
    let cache = Cache::default();
    assert_eq!(job(cache.clone(), 1)?.1, "running squares\n");
    let workers = [7, 8, 9].map(|number| {
        let cache = cache.clone();
        (number, std::thread::spawn(move || job(cache, number)))
    });
    for (number, worker) in workers {
        let (report, printed) = worker.join().unwrap()?;
        assert_eq!((&report, &*printed), (&format!("{number} squared is {}", number * number), ""));
        println!("{report}");
    }
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
