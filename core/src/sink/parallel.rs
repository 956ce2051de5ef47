//! Filling a committed staging table over several connections.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread;

use arrow_array::RecordBatch;

use crate::db::{Bulk, Database, Dialect, NextBatch};
use crate::workers::Workers;
use crate::{Error, ErrorKind, Result};

/// An input of fewer batches is written before another connection would have logged in.
const BATCHES_WORTH_SHARING: usize = 3;

/// A server inserts on one thread for each connection.
const MAX_CONNECTIONS: usize = 4;

/// How many connections fill a staging table fastest.
pub(super) fn connections(dialect: Dialect, has_key: bool, workers: &Workers) -> usize {
    match dialect {
        Dialect::Sqlite => 1,
        // InnoDB numbers such rows from one counter, so all connections would fight over the last page.
        Dialect::MySql if !has_key => 1,
        _ => workers.threads().min(MAX_CONNECTIONS),
    }
}

/// Writes over `db` and others from `connect`, each in a transaction of its own. Each takes a batch when it is ready.
pub(super) fn fill(
    db: &mut dyn Database,
    connect: &(dyn Fn() -> Result<Box<dyn Database>> + Sync),
    connections: usize,
    into: Bulk<'_>,
    next: NextBatch<'_>,
) -> Result<u64> {
    let mut first = VecDeque::new();
    while first.len() < BATCHES_WORTH_SHARING {
        match next()? {
            Some(batch) => first.push_back(batch),
            None => return write(db, into, &mut || Ok(first.pop_front())),
        }
    }
    let into = Bulk { is_shared: true, ..into };
    let (sender, receiver) = sync_channel(connections);
    let queue = Queue { batches: Arc::new(Mutex::new(receiver)), has_failed: &AtomicBool::new(false) };
    let has_failed = queue.has_failed;
    thread::scope(|scope| {
        let mut writers = Vec::new();
        for queue in vec![queue.clone(); connections - 1] {
            // A server that is short of connections only makes the load slower.
            writers.push(scope.spawn(move || connect().map_or(Ok(0), |mut db| queue.drain(&mut *db, into))));
        }
        writers.push(scope.spawn(move || queue.drain(db, into)));

        let mut feed = || {
            while let Some(batch) = first.pop_front().map_or_else(&mut *next, |batch| Ok(Some(batch)))? {
                if has_failed.load(Relaxed) || sender.send(batch).is_err() {
                    break;
                }
            }
            Ok(0)
        };
        let mut outcomes: Vec<Result<u64>> = vec![feed().inspect_err(|_| has_failed.store(true, Relaxed))];
        drop(sender);
        outcomes.extend(
            writers.into_iter().map(|writer| writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        );
        // The cause comes before the writers that it stopped.
        outcomes.sort_by_key(|outcome| outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled));
        outcomes.into_iter().sum()
    })
}

#[derive(Clone)]
struct Queue<'a> {
    batches: Arc<Mutex<Receiver<RecordBatch>>>,
    has_failed: &'a AtomicBool,
}

impl Queue<'_> {
    fn drain(self, db: &mut dyn Database, into: Bulk<'_>) -> Result<u64> {
        let mut next = || {
            let batch = self.batches.lock().expect("nothing panics under this lock").recv().ok();
            if self.has_failed.load(Relaxed) { Err(Error::new(ErrorKind::Cancelled, "interrupted")) } else { Ok(batch) }
        };
        write(db, into, &mut next).inspect_err(|_| self.has_failed.store(true, Relaxed))
    }
}

fn write(db: &mut dyn Database, into: Bulk<'_>, next: NextBatch<'_>) -> Result<u64> {
    db.begin()?;
    let written = db.bulk_write(into, next)?;
    db.commit()?;
    Ok(written)
}
