//! Arrow batches to a target, all or nothing.

mod columns;
mod database;
pub(crate) mod file;
mod keyed;
mod locks;
mod parallel;

pub(crate) use database::DatabaseSink;
pub(crate) use locks::{lock_tables, table_of};

use std::sync::Arc;

use arrow_array::RecordBatch;

use crate::rules::Check;
use crate::{Result, Spec};

/// Valid rows on their way to a target.
pub(crate) struct Batch {
    /// In the spec's schema.
    pub rows: RecordBatch,
    /// False for a column that the file lacks. It is all NULL here, and is not written to a table.
    pub present: Arc<[bool]>,
    /// The key columns of invalid rows, which `sync` counts as present.
    pub invalid_keys: Option<RecordBatch>,
}

/// Gives the next batch, or `None` once the whole input has passed its checks.
pub(crate) type Batches<'a> = &'a mut dyn FnMut() -> Result<Option<Batch>>;

/// What a write did.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Written {
    /// Rows taken from the input.
    pub rows: u64,
    /// No earlier row is left in the table.
    pub is_new: bool,
    pub inserted: Option<u64>,
    pub updated: Option<u64>,
    pub deleted: Option<u64>,
}

/// A target. Each table is prepared and written in turn; then all are published together, or none.
pub(crate) trait Sink {
    /// Readies the table of a resolved spec, or refuses its mode. Gives the checks for what the target cannot store.
    fn prepare(&mut self, spec: &Arc<Spec>) -> Result<Vec<Box<dyn Check>>>;

    /// Whether the table last prepared holds rows, all of which its mode keeps.
    fn keeps_earlier_rows(&self) -> bool {
        false
    }

    /// Writes the table last prepared, where no reader sees it yet. An error from `next` is returned as it is.
    fn write(&mut self, next: Batches<'_>) -> Result<Written>;

    /// Makes everything written durable and visible.
    fn publish(&mut self) -> Result<()>;

    /// After any failure, leaves the target as it was.
    fn abort(self)
    where
        Self: Sized;
}
