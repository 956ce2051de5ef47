//! Working through the queue.
//!
//! A worker holds a lock on a spec while it does that spec's oldest request, which keeps each feed in order. The lock
//! ends with the worker's connection, so a `running` request whose lock is free has lost its worker. The request is
//! marked `done` in the load's own transaction, and only by its latest attempt: it cannot be done twice.

use std::collections::HashMap;
use std::time::Duration;

use super::feed::Feed;
use super::queue::{self, IS_OPEN, Request};
use super::unattended::{Duty, Retry, TARGET_PAUSE};
use super::{catalog, turn};
use crate::db::{self, Database, Target, Value};
use crate::{Error, ErrorKind, Report, Result};

/// After so many, a request fails: it may be what kills its workers.
const MAX_ATTEMPTS: i64 = 10;

/// Does requests until the duty's control is cancelled.
pub(crate) fn work(duty: Duty) -> Result<()> {
    let target = Target::choose(duty.options.to.as_deref(), true)?;
    duty.until_stopped(|| {
        let mut connection = Some(duty.start(&target)?);
        let mut worker = Worker { duty, target: &target, paused: HashMap::new() };
        let mut retry = Retry::default();
        loop {
            let db = connection.take().map_or_else(|| db::connect(&target, duty.control), Ok);
            match db.and_then(|mut db| Ok((worker.round(&mut *db)?, db))) {
                Ok((false, _)) if duty.once && worker.paused.is_empty() => return Ok(()),
                Ok((was_busy, db)) => {
                    (connection, retry) = (Some(db), Retry::default());
                    duty.sleep(if was_busy { Duration::ZERO } else { duty.poll })?;
                }
                Err(error) => {
                    duty.endure(error, &mut retry)?;
                    duty.sleep(retry.remaining())?;
                }
            }
        }
    })
}

struct Worker<'a> {
    duty: Duty<'a>,
    target: &'a Target,
    /// The requests that are to be tried again, by id.
    paused: HashMap<i64, Retry>,
}

impl Worker<'_> {
    /// Does the oldest request of each spec that is free, and says whether there was any.
    fn round(&mut self, db: &mut dyn Database) -> Result<bool> {
        let oldest = format!("id IN (SELECT MIN(id) FROM fastload_queue WHERE {IS_OPEN} GROUP BY spec)");
        let requests = queue::select(db, &oldest, &[])?;
        self.paused.retain(|id, _| requests.iter().any(|request| request.id == *id));
        let mut was_busy = false;
        for request in requests {
            let is_paused = self.paused.get(&request.id).is_some_and(|retry| !retry.remaining().is_zero());
            if !is_paused {
                let done = turn::if_free(db, self.target, &format!("queue {}", request.spec), |db| {
                    Attempt::claim(db, &request)?.map_or(Ok(()), |attempt| self.conclude(db, &attempt))
                })?;
                was_busy |= done.is_some();
            }
        }
        Ok(was_busy)
    }

    fn conclude(&mut self, db: &mut dyn Database, attempt: &Attempt) -> Result<()> {
        let Err(error) = self.load(db, attempt) else { return Ok(()) };
        if self.duty.control.is_cancelled() {
            // The usual connection no longer waits for anything.
            return attempt.end(
                &mut *db::connect_after_failure(self.target, self.duty.control)?,
                "waiting",
                &error.report(),
            );
        }
        let is_final = error.blames_rows() || error.kind() == ErrorKind::Spec || attempt.number >= MAX_ATTEMPTS;
        attempt.end(db, if is_final { "failed" } else { "waiting" }, &error.report())?;
        if !is_final && self.duty.once {
            return Err(error);
        }
        self.paused.entry(attempt.request.id).or_default().put_off(&error, TARGET_PAUSE);
        Ok(())
    }

    fn load(&self, db: &mut dyn Database, attempt: &Attempt) -> Result<Report> {
        let Request { id, spec, path, .. } = attempt.request;
        let mut prepare = || {
            if attempt.number > MAX_ATTEMPTS {
                return Err(Error::spec(format!("given up after {MAX_ATTEMPTS} attempts that did not finish")));
            }
            let feed = Feed::new(catalog::get(db, spec, None)?.parse()?, self.duty.options)?;
            if feed.target != *self.target {
                return Err(feed.spec.error_at("target", "is not the queue's database; remove it, or give --to"));
            }
            Ok((feed.requested(path)?, feed))
        };
        // The path is any client's text, and may hold a password, so the log names the request.
        let log = |error: &Error| {
            self.duty
                .log
                .load(spec, &Report { message: format!("request {id}: {}", error.message()), ..error.report() });
        };
        let (input, feed) = prepare().inspect_err(log)?;
        feed.load(self.duty, &input, |db, report| attempt.end(db, "done", report))
    }
}

/// One worker's claim on a request.
struct Attempt<'a> {
    request: &'a Request,
    number: i64,
}

impl<'a> Attempt<'a> {
    /// `None` if the request has moved on since it was read.
    fn claim(db: &mut dyn Database, request: &'a Request) -> Result<Option<Self>> {
        let sql = format!(
            "UPDATE fastload_queue SET status = 'running', attempts = attempts + 1, worker = ? \
             WHERE id = ? AND attempts = ? AND {IS_OPEN}"
        );
        let worker = format!("{}:{}", whoami::hostname().unwrap_or_default(), std::process::id());
        let claimed = db.execute(&sql, &[worker.into(), request.id.into(), request.attempts.into()])? == 1;
        Ok(claimed.then_some(Self { request, number: request.attempts + 1 }))
    }

    /// Fails unless this attempt still has the request.
    fn end(&self, db: &mut dyn Database, status: &str, report: &Report) -> Result<()> {
        let finished = if status == "waiting" { "NULL" } else { db.dialect().now() };
        let sql = format!(
            "UPDATE fastload_queue SET status = ?, finished_at = {finished}, load_id = ?, message = ? \
             WHERE id = ? AND attempts = ? AND status = 'running'"
        );
        let load_id: Value = Some(report.load_id.as_str()).filter(|id| !id.is_empty()).into();
        let params =
            [status.into(), load_id, report.message.as_str().into(), self.request.id.into(), self.number.into()];
        match db.execute(&sql, &params)? {
            0 => Err(Error::target(format!("request {} is no longer this worker's", self.request.id))),
            _ => Ok(()),
        }
    }
}
