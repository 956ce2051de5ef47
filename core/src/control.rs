//! Watching and stopping a call from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use serde::Serialize;

use crate::{Error, ErrorKind, Result};

/// A handle on a running call. Clones share one state.
#[derive(Clone, Default)]
pub struct Control(Arc<State>);

type Watcher = Box<dyn Fn(&Control) + Send + Sync>;

#[derive(Default)]
struct State {
    watcher: Option<Watcher>,
    cancelled: AtomicBool,
    rows: AtomicU64,
    bytes: AtomicU64,
    total_bytes: AtomicU64,
}

/// How far a call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Progress {
    /// Data rows read.
    pub rows: u64,
    /// Bytes of input read.
    pub bytes: u64,
    /// Bytes of input in all, where that is known.
    pub total_bytes: Option<u64>,
}

impl Control {
    /// A control that calls `watcher` whenever [`Control::is_cancelled`] is asked, on the thread that asks.
    /// That lets a caller with no thread to spare follow the call and cancel it.
    pub fn watched_by(watcher: impl Fn(&Self) + Send + Sync + 'static) -> Self {
        Self(Arc::new(State { watcher: Some(Box::new(watcher)), ..State::default() }))
    }

    /// Asks the call to stop and roll back. It then fails with [`ErrorKind::Cancelled`].
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Whether [`Control::cancel`] was called.
    pub fn is_cancelled(&self) -> bool {
        if let Some(watcher) = &self.0.watcher {
            watcher(self);
        }
        self.0.cancelled.load(Relaxed)
    }

    /// How far the call has come.
    pub fn progress(&self) -> Progress {
        Progress {
            rows: self.0.rows.load(Relaxed),
            bytes: self.0.bytes.load(Relaxed),
            total_bytes: Some(self.0.total_bytes.load(Relaxed)).filter(|&total| total > 0),
        }
    }

    /// Fails once the call is cancelled.
    pub(crate) fn proceed(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::new(ErrorKind::Cancelled, "interrupted")) } else { Ok(()) }
    }

    pub(crate) fn report_progress(&self, progress: Progress) {
        self.0.rows.store(progress.rows, Relaxed);
        self.0.bytes.store(progress.bytes, Relaxed);
        self.0.total_bytes.store(progress.total_bytes.unwrap_or(0), Relaxed);
    }
}
