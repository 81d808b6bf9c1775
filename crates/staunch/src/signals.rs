//! What Ctrl-C and the other signals do.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock};

use signal_hook::consts::SIGINT;
use signal_hook::flag;

/// Whether Ctrl-C sets a flag, and does not end the process.
static IS_INTERRUPT_CAUGHT: AtomicBool = AtomicBool::new(false);

/// Each piece of [`uninterrupted`] work reads it, and a signal waits to write it.
static WORK: RwLock<()> = RwLock::new(());

/// A flag that Ctrl-C sets from now on, in place of ending the process.
pub fn catch_interrupts() -> Arc<AtomicBool> {
    catch(Arc::default())
}

/// The same, but one that finds the flag set does end the process.
pub fn catch_first_interrupt() -> Arc<AtomicBool> {
    let is_interrupted = Arc::default();
    _ = flag::register_conditional_default(SIGINT, Arc::clone(&is_interrupted));
    catch(is_interrupted)
}

fn catch(is_interrupted: Arc<AtomicBool>) -> Arc<AtomicBool> {
    IS_INTERRUPT_CAUGHT.store(flag::register(SIGINT, Arc::clone(&is_interrupted)).is_ok(), Ordering::Relaxed);
    is_interrupted
}

/// Makes a write past `ulimit -f` fail as one to a full disk does. Otherwise it would kill the process.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}

/// Lets `work` finish before Ctrl-C or SIGTERM ends the process. It must not wait for anyone.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(unix)]
    {
        static WATCHING: std::sync::Once = std::sync::Once::new();
        WATCHING.call_once(|| _ = watch());
    }
    let _working = WORK.read();
    work()
}

#[cfg(unix)]
fn watch() -> std::io::Result<()> {
    let interrupt = (!IS_INTERRUPT_CAUGHT.load(Ordering::Relaxed)).then_some(SIGINT);
    let mut signals = signal_hook::iterator::Signals::new(interrupt.into_iter().chain([signal_hook::consts::SIGTERM]))?;
    let end = move || {
        for signal in &mut signals {
            let _idle = WORK.write();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(end).map(drop)
}
