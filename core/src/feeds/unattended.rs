//! What the watcher and the queue's worker share: their log, their pauses, and their start.

use std::time::{Duration, Instant};

use twox_hash::XxHash3_128;

use crate::db::{self, Database, Target, audit};
use crate::{Control, Error, ErrorKind, Options, Report, Result};

/// How long a stop can go unnoticed.
pub(super) const TICK: Duration = Duration::from_millis(100);
/// The longest pause before the target is tried again.
pub(super) const TARGET_PAUSE: Duration = Duration::from_secs(30);

/// Hears what unattended work does.
pub(crate) trait Log {
    /// A file was loaded, skipped or refused.
    fn load(&self, spec: &str, report: &Report);
    /// Something is wrong, and will be tried again.
    fn trouble(&self, message: &str);
}

/// How unattended work runs.
#[derive(Clone, Copy)]
pub(crate) struct Duty<'a> {
    pub options: &'a Options,
    /// Cancelling it rolls back the load under way, and ends the work without an error.
    pub control: &'a Control,
    pub log: &'a dyn Log,
    /// The time between two looks for work.
    pub poll: Duration,
    /// Stop when nothing is waiting, and fail rather than try again.
    pub once: bool,
}

impl Duty<'_> {
    /// Waits until the database is up. It must then have the audit table.
    pub(super) fn start(&self, target: &Target) -> Result<Box<dyn Database>> {
        let mut retry = Retry::default();
        let mut db = loop {
            match db::connect(target, self.control) {
                Err(error) if error.kind() == ErrorKind::Target => self.endure(error, &mut retry)?,
                connected => break connected?,
            }
            self.sleep(retry.remaining())?;
        };
        audit::open(&mut *db)?;
        Ok(db)
    }

    /// Logs trouble, unless it is the same as last time, and puts off the next try.
    pub(super) fn endure(&self, error: Error, retry: &mut Retry) -> Result<()> {
        self.control.proceed()?;
        if self.once {
            return Err(error);
        }
        if retry.cause != error.message() {
            self.log.trouble(error.message());
        }
        retry.put_off(&error, TARGET_PAUSE);
        Ok(())
    }

    pub(super) fn sleep(&self, time: Duration) -> Result<()> {
        let started = Instant::now();
        while started.elapsed() < time {
            self.control.proceed()?;
            std::thread::sleep(TICK.min(time));
        }
        self.control.proceed()
    }

    /// Being stopped is how unattended work is meant to end.
    pub(super) fn until_stopped(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        work().or_else(|error| if self.control.is_cancelled() { Ok(()) } else { Err(error) })
    }
}

/// A pause that doubles with each failure in a row.
#[derive(Default)]
pub(super) struct Retry {
    pause: Duration,
    until: Option<Instant>,
    cause: String,
}

impl Retry {
    pub fn put_off(&mut self, error: &Error, longest: Duration) {
        self.pause = (self.pause * 2).clamp(Duration::from_millis(500), longest);
        self.until = Some(Instant::now() + self.pause);
        error.message().clone_into(&mut self.cause);
    }

    pub fn remaining(&self) -> Duration {
        self.until.map_or(Duration::ZERO, |until| until.saturating_duration_since(Instant::now()))
    }
}

/// 32 characters that stand for a text, in a key or a lock's name.
pub(super) fn short_hash(text: &str) -> String {
    format!("{:032x}", XxHash3_128::oneshot(text.as_bytes()))
}
