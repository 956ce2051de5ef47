//! Ctrl-C and progress, while a call runs without the GIL.

use std::panic::resume_unwind;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use fastload::{Control, Progress};
use pyo3::prelude::*;

use crate::exception;

const INTERVAL: Duration = Duration::from_millis(100);

/// Python runs signal handlers only when its own thread lets it, so that thread does the watching.
pub struct Watch {
    pub control: Control,
    watcher: Arc<Watcher>,
}

struct Watcher {
    caller: ThreadId,
    progress: Option<Py<PyAny>>,
    looked: Mutex<Instant>,
    /// What a signal handler or the progress callback raised.
    raised: Mutex<Option<PyErr>>,
}

impl Watch {
    pub fn new(progress: Option<Py<PyAny>>) -> Self {
        let looked = Mutex::new(Instant::now());
        let watcher = Arc::new(Watcher { caller: thread::current().id(), progress, looked, raised: Mutex::default() });
        let shared = watcher.clone();
        Self { control: Control::watched_by(move |control| shared.look(control)), watcher }
    }

    /// Runs a call on a thread of its own, so that Ctrl-C is seen even while it waits for a server.
    pub fn run<T: Send>(
        self,
        py: Python<'_>,
        call: impl FnOnce(&Control) -> fastload::Result<T> + Send,
    ) -> PyResult<T> {
        let outcome = self.run_here(py, |control| {
            let (running, finished) = channel::<()>();
            thread::scope(|scope| {
                let worker = scope.spawn(move || {
                    let _running = running;
                    call(control)
                });
                while finished.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    self.watcher.look(control);
                }
                worker.join().unwrap_or_else(|panic| resume_unwind(panic))
            })
        })?;
        self.report_progress(py)?;
        Ok(outcome)
    }

    /// Runs a call on this thread, which watches whenever the core asks whether to go on.
    pub fn run_here<T: Send>(
        &self,
        py: Python<'_>,
        call: impl FnOnce(&Control) -> fastload::Result<T> + Send,
    ) -> PyResult<T> {
        let outcome = py.detach(|| call(&self.control));
        match self.take_raised() {
            Some(raised) => Err(raised),
            None => outcome.map_err(|error| exception(py, &error)),
        }
    }

    pub fn report_progress(&self, py: Python<'_>) -> PyResult<()> {
        self.watcher.report_progress(py, &self.control)
    }

    fn take_raised(&self) -> Option<PyErr> {
        lock(&self.watcher.raised).take()
    }
}

impl Watcher {
    fn look(&self, control: &Control) {
        if thread::current().id() != self.caller || lock(&self.looked).elapsed() < INTERVAL {
            return;
        }
        *lock(&self.looked) = Instant::now();
        let outcome = Python::try_attach(|py| py.check_signals().and_then(|()| self.report_progress(py, control)));
        if let Some(Err(raised)) = outcome {
            lock(&self.raised).get_or_insert(raised);
            control.cancel();
        }
    }

    fn report_progress(&self, py: Python<'_>, control: &Control) -> PyResult<()> {
        let Progress { rows, bytes, total_bytes } = control.progress();
        self.progress.as_ref().map_or(Ok(()), |callback| callback.call1(py, (rows, bytes, total_bytes)).map(drop))
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
