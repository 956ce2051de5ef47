//! Earlier loads, read back from `fastload_loads`.

use jiff::Timestamp;
use serde::Serialize;

use super::anomaly::Anomaly;
use crate::Result;
use crate::db::{Database, Row, Value};

/// One load as the audit table has it, with its files summed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PastLoad {
    /// As in its report.
    pub load_id: String,
    /// The spec's path or key.
    pub spec: Option<String>,
    /// The table written.
    pub table: String,
    /// The mode.
    pub mode: String,
    /// The inputs, in the order read.
    pub files: Vec<String>,
    /// `loaded`, `skipped` or `failed`.
    pub status: String,
    /// One sentence on the outcome.
    pub message: String,
    /// Who ran it.
    pub user: Option<String>,
    /// Where it ran.
    pub host: Option<String>,
    /// When it began.
    pub started_at: Timestamp,
    /// Time taken.
    pub seconds: f64,
    /// The most bytes that its process had held in memory.
    pub peak_memory: Option<u64>,
    /// Bytes of input read.
    pub bytes: u64,
    /// Data rows read, valid or not.
    pub rows_read: u64,
    /// Rows committed.
    pub rows_loaded: u64,
    /// Rows that broke the spec.
    pub rows_invalid: u64,
    /// How it stands out from the table's loads before it.
    pub anomalies: Vec<Anomaly>,
}

/// The loads whose rows meet an SQL condition, oldest first.
pub(crate) fn read(db: &mut dyn Database, condition: &str, params: &[Value]) -> Result<Vec<PastLoad>> {
    let sql = format!(
        "SELECT load_id, spec, table_name, mode, status, message, user_name, host_name, started_at, seconds, \
         peak_memory, source, bytes, rows_read, rows_loaded, rows_invalid \
         FROM fastload_loads WHERE {condition} ORDER BY started_at, load_id, file_number"
    );
    let mut loads: Vec<PastLoad> = Vec::new();
    for row in db.query(&sql, params)? {
        let file = of_one_file(&row);
        match loads.last_mut().filter(|load| load.load_id == file.load_id) {
            None => loads.push(file),
            Some(load) => {
                load.files.extend(file.files);
                load.bytes += file.bytes;
                load.rows_read += file.rows_read;
                load.rows_loaded += file.rows_loaded;
                load.rows_invalid += file.rows_invalid;
                // A load that took one of its files has loaded, though it skipped others.
                if file.status == "loaded" {
                    load.status = file.status;
                }
            }
        }
    }
    Ok(loads)
}

fn of_one_file(row: &Row) -> PastLoad {
    let text = |at: usize| row[at].text().map(str::to_owned);
    let count = |at: usize| row[at].int().and_then(|count| u64::try_from(count).ok());
    PastLoad {
        load_id: text(0).unwrap_or_default(),
        spec: text(1),
        table: text(2).unwrap_or_default(),
        mode: text(3).unwrap_or_default(),
        status: text(4).unwrap_or_default(),
        message: text(5).unwrap_or_default(),
        user: text(6),
        host: text(7),
        started_at: row[8].time().unwrap_or_default(),
        seconds: row[9].float().unwrap_or_default(),
        peak_memory: count(10),
        files: text(11).into_iter().filter(|source| !source.is_empty()).collect(),
        bytes: count(12).unwrap_or_default(),
        rows_read: count(13).unwrap_or_default(),
        rows_loaded: count(14).unwrap_or_default(),
        rows_invalid: count(15).unwrap_or_default(),
        anomalies: Vec::new(),
    }
}
