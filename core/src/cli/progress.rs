//! What goes on beside a call: the progress bar, and the watch for SIGINT and SIGTERM.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::{Control, ErrorKind, Progress};

const TICK: Duration = Duration::from_millis(50);

/// Set by the first signal. A second one ends the process at once, which leaves the rollback to the target.
static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let interrupted = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, ErrorKind::Cancelled.exit_status().into(), interrupted.clone())
            .and_then(|_| flag::register(signal, interrupted.clone()))
            .expect("any process may handle these signals");
    }
    interrupted
});

/// Runs a call that a signal cancels, under a bar if standard error is a terminal.
pub(super) fn attend<T>(call: impl FnOnce(Control) -> T) -> T {
    attend_under(ProgressBar::no_length(), call)
}

/// Runs a call that a signal cancels, and that writes its own log.
pub(super) fn attend_quietly<T>(call: impl FnOnce(Control) -> T) -> T {
    attend_under(ProgressBar::hidden(), call)
}

fn attend_under<T>(bar: ProgressBar, call: impl FnOnce(Control) -> T) -> T {
    let (interrupted, control) = (&*INTERRUPTED, Control::default());
    let (running, finished) = channel::<()>();
    let watched = control.clone();
    thread::scope(|scope| {
        scope.spawn(move || {
            while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                if interrupted.load(Relaxed) {
                    watched.cancel();
                }
                draw(&bar, watched.progress());
            }
            bar.finish_and_clear();
        });
        let _running = running;
        call(control)
    })
}

fn draw(bar: &ProgressBar, Progress { rows, bytes, total_bytes }: Progress) {
    let template = match total_bytes {
        Some(_) => "{wide_bar} {percent:>3}%  {msg}  {bytes_per_sec}  {eta} left",
        None => "{spinner} {bytes}  {msg}  {bytes_per_sec}",
    };
    bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
    bar.set_message(format!("{} rows", HumanCount(rows)));
    bar.update(|state| {
        state.set_len(total_bytes.unwrap_or(bytes));
        state.set_pos(bytes);
    });
}
