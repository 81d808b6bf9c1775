//! The progress bar, and Ctrl-C.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::SIGINT;
use staunch_stark::eval::{Monitor, Options};

use crate::console::Console;
use crate::machine;

/// A run that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);
const BAR_LENGTH: u64 = 10_000;

/// What Ctrl-C ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Interrupt {
    Process,
    /// Only the run, which fails as cancelled.
    Run,
}

struct Flags {
    /// While this is set, Ctrl-C does what it always does.
    is_idle: Arc<AtomicBool>,
    was_pressed: Arc<AtomicBool>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags { is_idle: Arc::new(true.into()), was_pressed: Arc::default() };
    // Without these handlers Ctrl-C still ends the process; it just leaves the bar behind.
    _ = signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&flags.is_idle));
    _ = signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&flags.was_pressed));
    _ = signal_hook::flag::register(SIGINT, Arc::clone(&flags.was_pressed));
    flags
});

/// Calls `run` with `options`, completed with this machine's memory. It shows a bar on a terminal, unless the run
/// `streams` its results to one.
pub fn watch<T>(
    console: &Console,
    interrupt: Interrupt,
    streams: bool,
    options: Options,
    run: impl FnOnce(Options) -> T,
) -> T {
    let options = Options { max_memory: machine::available_memory(), ..options };
    let shows_bar = console.is_human() && io::stderr().is_terminal() && !(streams && io::stdout().is_terminal());
    if !shows_bar && interrupt == Interrupt::Process {
        return run(options);
    }

    let monitor = Monitor::new(Arc::clone(&FLAGS.was_pressed).into());
    FLAGS.is_idle.store(false, SeqCst);
    let (running, finished) = mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        let watched = monitor.clone();
        scope.spawn(move || {
            if shows_bar {
                draw(&watched, &finished);
            }
            // The run may be stuck in a write, where it cannot see the flag.
            end_if_interrupted(interrupt);
        });
        let _running = running;
        run(Options { monitor, ..options })
    });
    FLAGS.is_idle.store(true, SeqCst);
    end_if_interrupted(interrupt);
    FLAGS.was_pressed.store(false, SeqCst);
    result
}

/// Dies of the signal, so that a shell loop around the command stops too.
fn end_if_interrupted(interrupt: Interrupt) {
    if interrupt == Interrupt::Process && FLAGS.was_pressed.load(SeqCst) {
        _ = signal_hook::low_level::emulate_default_handler(SIGINT);
    }
}

fn draw(monitor: &Monitor, finished: &mpsc::Receiver<()>) {
    let style = ProgressStyle::with_template("{bar:40} {percent:>3}%  {elapsed} so far, up to {eta} left");
    let bar = ProgressBar::new(BAR_LENGTH).with_style(style.expect("the template is well formed"));
    let start = Instant::now();
    while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) && !monitor.cancellation.is_cancelled() {
        if start.elapsed() >= PATIENCE {
            bar.set_position((monitor.progress() * BAR_LENGTH as f64) as u64);
        }
    }
    bar.finish_and_clear();
}
