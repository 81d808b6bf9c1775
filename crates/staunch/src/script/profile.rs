//! Where a script's time goes, as folded stacks: a line for each chain of calls, with its microseconds.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::rc::Rc;
use std::time::{Duration, Instant};

use staunch_starlark::Thread;

/// The time of calls that are deeper than this goes to the one at this depth.
const DEEPEST: usize = 200;

/// How often the stack is written down.
const PERIOD: Duration = Duration::from_micros(200);

pub struct Profile(Rc<RefCell<BTreeMap<String, Duration>>>);

impl Profile {
    /// Samples what `thread` compiles from now on.
    pub fn attach(thread: &mut Thread) -> Self {
        let profile = Self(Rc::default());
        let mut last = None::<Instant>;
        let times = Rc::clone(&profile.0);
        thread.set_sampler(move |thread| {
            let elapsed = last.map_or(Duration::from_micros(1), |last| last.elapsed());
            if last.is_none() || elapsed >= PERIOD {
                let frames = thread.call_stack().take(DEEPEST);
                let names =
                    frames.map(|frame| format!("{} ({})", frame.function, frame.source.name().replace(is_unfit, "_")));
                *times.borrow_mut().entry(Vec::from_iter(names).join(";")).or_default() += elapsed;
                last = Some(Instant::now());
            }
        });
        profile
    }

    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        self.0.borrow().iter().try_for_each(|(stack, time)| writeln!(out, "{stack} {}", time.as_micros()))?;
        out.flush()
    }
}

/// Whether a character of a file's name would break the format, or command a terminal that shows the profile.
fn is_unfit(character: char) -> bool {
    character == ';' || character.is_control()
}
