//! Checks on Arrow batches, shared by text, sheets and Arrow input.

mod capacity;
mod cells;
mod fit;
pub(crate) mod plain_text;
mod repeats;
mod seen;
mod stated;

pub(crate) use capacity::{Capacity, Charset, Length, Takes, Tick};
pub(crate) use fit::{Fit, storage_class};
pub(crate) use repeats::{KeyHasher, PreparedKeys, Repeats};
pub(crate) use stated::checks;

use std::sync::Arc;

use arrow_array::Array;

/// Why a row is invalid: what was expected and, after `"; "`, what to change. It never holds a cell.
pub(crate) type Reason = Arc<str>;

/// A rule on the values of one column. It runs on the worker threads.
pub(crate) trait Check: Send + Sync {
    /// The column's position in the spec.
    fn column(&self) -> usize;

    /// Reports each row that breaks the rule, in rising order.
    fn check(&self, values: &dyn Array, broken: &mut dyn FnMut(usize, &Reason));
}
