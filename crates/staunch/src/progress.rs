//! The progress bar.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use staunch_study::Progress;

use crate::console::Console;

/// A run that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);
const BAR_LENGTH: u64 = 10_000;

#[derive(Default)]
pub struct Bar {
    progress: Progress,
    shown: Option<ProgressBar>,
}

impl Bar {
    /// What it shows.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Takes it off the terminal for good.
    pub fn clear(&self) {
        self.shown.iter().for_each(ProgressBar::finish_and_clear);
    }
}

/// Calls `run`, and meanwhile shows a bar on a terminal, unless the run `streams` its results to one.
pub fn watch<T>(console: &Console, streams: bool, run: impl FnOnce(&Bar) -> T) -> T {
    if !console.is_human() || !io::stderr().is_terminal() || streams && io::stdout().is_terminal() {
        return run(&Bar::default());
    }
    let style = ProgressStyle::with_template("{bar:40} {percent:>3}%  {elapsed} so far, about {eta} left  {msg}");
    let shown = ProgressBar::new(BAR_LENGTH).with_style(style.expect("the template is well formed"));
    let bar = &Bar { shown: Some(shown.clone()), ..Bar::default() };
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let start = Instant::now();
            while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) && !shown.is_finished() {
                if start.elapsed() >= PATIENCE {
                    let round =
                        bar.progress.round().map(|round| format!("round {}, {} pairs", round.number, round.pairs));
                    shown.set_message(round.unwrap_or_default());
                    shown.set_position((bar.progress.fraction() * BAR_LENGTH as f64) as u64);
                }
            }
            bar.clear();
        });
        let _running = running;
        run(bar)
    })
}
