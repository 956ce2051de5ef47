//! What a call tells its caller.

use std::ops::Range;

use serde::Serialize;

/// How a call ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The rows are committed.
    Loaded,
    /// The input was read within its tolerance, and nothing was written.
    Valid,
    /// The table already holds this input.
    Skipped,
    /// The target is as it was.
    #[default]
    Failed,
}

/// The outcome of a load, a check or a read.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// How the call ended.
    pub status: Status,
    /// One sentence on the outcome. It never holds a cell.
    pub message: String,
    /// The load's id in `fastload_loads`.
    pub load_id: String,
    /// The table written.
    pub table: Option<String>,
    /// The target, without its password.
    pub target: Option<String>,
    /// The inputs, in the order read.
    pub files: Vec<String>,
    /// Data rows read, valid or not.
    pub rows_read: u64,
    /// Rows committed, or handed out by `read`.
    pub rows_loaded: u64,
    /// Rows that broke the spec.
    pub rows_invalid: u64,
    /// Blank rows passed over.
    pub rows_blank: u64,
    /// Rows that a keyed mode added.
    pub rows_inserted: Option<u64>,
    /// Rows that a keyed mode overwrote.
    pub rows_updated: Option<u64>,
    /// Rows that a keyed mode removed.
    pub rows_deleted: Option<u64>,
    /// The first [`Report::MAX_ERRORS`] faults, in file order.
    pub errors: Vec<RowError>,
    /// All faults, counted by column and reason, the most frequent first.
    pub problems: Vec<Problem>,
    /// What the caller should know, though it stopped nothing.
    pub warnings: Vec<String>,
    /// Where each input was moved.
    pub archived_to: Vec<String>,
    /// The rejects files written.
    pub rejects: Vec<String>,
    /// Bytes of input read.
    pub bytes: u64,
    /// Time taken.
    pub seconds: f64,
}

impl Report {
    /// How many faults `errors` lists.
    pub const MAX_ERRORS: usize = 1000;

    /// As JSON for a log or a webhook: `errors` hold cells.
    pub(crate) fn without_errors(&self) -> serde_json::Value {
        let mut report = serde_json::json!(self);
        report.as_object_mut().and_then(|fields| fields.shift_remove("errors"));
        report
    }
}

/// One fault in one row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RowError {
    /// The input that holds the row.
    pub file: String,
    /// The physical line on which the row starts, from 1. A server's refusal has none.
    pub line: Option<u64>,
    /// The column, unless the fault is the whole row's.
    pub column: Option<String>,
    /// The cell, or the server's own words.
    pub value: Option<String>,
    /// What was expected and, after `"; "`, what to change. It never holds a cell.
    pub reason: String,
    /// The row with the cell marked.
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
}

/// All the faults that share a column and a reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// The column, unless the fault is the whole row's.
    pub column: Option<String>,
    /// As in [`RowError::reason`].
    pub reason: String,
    /// How many rows have it.
    pub rows: u64,
    /// The input in which it first shows.
    pub first_file: String,
    /// The line on which it first shows.
    pub first_line: u64,
}

/// A line of text with one part marked, for display as a compiler shows an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// The text, unescaped: it may hold control characters.
    pub text: String,
    /// The bytes of `text` at fault.
    pub marked: Range<usize>,
}
