//! The progress bar.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use staunch_stark::eval::{Monitor, Options};

use crate::console::Console;
use crate::machine;

/// A run that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);
const BAR_LENGTH: u64 = 10_000;

/// Calls `run` with `options`, completed with this machine's memory. It shows a bar on a terminal, unless the run
/// `streams` its results to one.
pub fn watch<T>(console: &Console, streams: bool, options: Options, run: impl FnOnce(Options) -> T) -> T {
    let options = Options { max_memory: machine::available_memory(), ..options };
    if !console.is_human() || !io::stderr().is_terminal() || streams && io::stdout().is_terminal() {
        return run(options);
    }
    let (running, finished) = mpsc::channel::<()>();
    let monitor = options.monitor.clone();
    std::thread::scope(|scope| {
        scope.spawn(move || draw(&monitor, &finished));
        let _running = running;
        run(options)
    })
}

fn draw(monitor: &Monitor, finished: &mpsc::Receiver<()>) {
    let style = ProgressStyle::with_template("{bar:40} {percent:>3}%  {elapsed} so far, up to {eta} left");
    let bar = ProgressBar::new(BAR_LENGTH).with_style(style.expect("the template is well formed"));
    let start = Instant::now();
    while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        if start.elapsed() >= PATIENCE {
            bar.set_position((monitor.progress() * BAR_LENGTH as f64) as u64);
        }
    }
    bar.finish_and_clear();
}
