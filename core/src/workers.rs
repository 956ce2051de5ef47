//! The threads of one call, and a queue that returns their results in order.

use std::collections::VecDeque;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, OnceLock};
use std::thread;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// A thread pool that belongs to one call, since a global one would not survive `fork`.
/// It starts on first use, so that a small input never pays for it.
#[derive(Clone)]
pub(crate) struct Workers(Arc<Pool>);

struct Pool {
    requested: Option<usize>,
    cores: OnceLock<usize>,
    pool: OnceLock<Option<ThreadPool>>,
}

impl Workers {
    const MAX_THREADS: usize = 256;

    pub fn new(threads: Option<usize>) -> Self {
        Self(Arc::new(Pool { requested: threads, cores: OnceLock::new(), pool: OnceLock::new() }))
    }

    pub fn threads(&self) -> usize {
        let cores = || *self.0.cores.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get));
        self.0.requested.unwrap_or_else(cores).clamp(1, Self::MAX_THREADS)
    }

    /// With one thread, or where the system will start none, the job runs on the caller's.
    fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        let start = || {
            let builder = ThreadPoolBuilder::new().num_threads(self.threads()).thread_name(|_| "fastload".into());
            if self.threads() > 1 { builder.build().ok() } else { None }
        };
        match self.0.pool.get_or_init(start) {
            Some(pool) => pool.spawn_fifo(job),
            None => job(),
        }
    }
}

/// Jobs under way, whose results come back in the order that the jobs were given.
pub(crate) struct Ordered<T> {
    workers: Workers,
    pending: VecDeque<Receiver<thread::Result<T>>>,
}

impl<T: Send + 'static> Ordered<T> {
    pub fn new(workers: &Workers) -> Self {
        Self { workers: workers.clone(), pending: VecDeque::new() }
    }

    /// Enough jobs that no thread runs out while the oldest is awaited.
    pub fn capacity(&self) -> usize {
        match self.workers.threads() {
            1 => 1,
            threads => 2 * threads,
        }
    }

    /// Whether every thread has work. Popping before pushing more is what keeps memory flat.
    pub fn is_full(&self) -> bool {
        self.pending.len() >= self.capacity()
    }

    pub fn push(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        let (sender, receiver) = sync_channel(1);
        self.pending.push_back(receiver);
        self.workers.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(job)))));
    }

    /// Waits for the oldest job. If it panicked, the panic goes on here.
    pub fn pop(&mut self) -> Option<T> {
        let outcome = self.pending.pop_front()?.recv().expect("every job sends its outcome");
        Some(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
