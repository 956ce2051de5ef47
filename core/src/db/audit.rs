//! `fastload_loads`: one row for each file of each load.

use jiff::Timestamp;

use super::{Database, TableName, Value, own_tables};
use crate::{ErrorKind, Mode, Report, Result, Status};

/// What a load's rows have in common.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub report: &'a Report,
    /// A file may be skipped in a load that goes on.
    pub status: Status,
    pub spec: Option<&'a str>,
    /// Resolved.
    pub table: &'a TableName,
    pub mode: Mode,
    /// No row of an earlier load is left in the table.
    pub is_new_table: bool,
    pub started: Timestamp,
    pub error_kind: Option<ErrorKind>,
    pub is_to_archive: bool,
}

/// What became of one file.
#[derive(Clone, Default)]
pub(crate) struct FileEntry {
    /// Its place among the load's inputs, from 1.
    pub number: u64,
    pub name: String,
    pub source: String,
    pub hash: Option<String>,
    pub bytes: u64,
    pub rows_read: u64,
    pub rows_loaded: u64,
    pub rows_invalid: u64,
}

/// An earlier load of a file.
pub(crate) struct Past {
    pub load_id: String,
    pub file_number: u64,
    pub hash: Option<String>,
    pub bytes: u64,
    pub mode: Option<Mode>,
    /// The table has taken no load since.
    pub is_latest: bool,
    /// The load was to archive the file, and never got that far.
    pub awaits_archive: bool,
}

/// Creates or migrates the table, and fails unless this login can read it and add to it. No transaction may be open.
pub(crate) fn open(db: &mut dyn Database) -> Result<()> {
    own_tables::ensure(db)?;
    let nothing = "SELECT load_id, file_number FROM fastload_loads WHERE 1 = 0";
    db.execute(&format!("INSERT INTO fastload_loads (load_id, file_number) {nothing}"), &[]).map(drop)
}

/// Adds a file's row. For a `loaded` one the table's lock must be held, as it takes the table's next number.
pub(crate) fn record(db: &mut dyn Database, entry: &Entry<'_>, file: &FileEntry) -> Result<()> {
    let Entry { report, table, .. } = *entry;
    let table_load = match entry.status {
        Status::Loaded => Some(last_load(db, table, "load_id <> ?", report.load_id.as_str().into())? + 1),
        _ => None,
    };
    let fields: [(&str, Value); _] = [
        ("load_id", report.load_id.as_str().into()),
        ("file_number", file.number.into()),
        ("spec", entry.spec.into()),
        ("table_name", report.table.as_deref().into()),
        ("table_key", table.key().into()),
        ("table_load", table_load.into()),
        ("mode", entry.mode.to_string().into()),
        ("new_table", i64::from(entry.is_new_table).into()),
        ("file_name", file.name.as_str().into()),
        ("source", file.source.as_str().into()),
        ("content_hash", file.hash.as_deref().into()),
        ("user_name", whoami::username().ok().into()),
        ("host_name", whoami::hostname().ok().into()),
        ("started_at", entry.started.into()),
        ("seconds", report.seconds.into()),
        ("bytes", file.bytes.into()),
        ("rows_read", file.rows_read.into()),
        ("rows_loaded", file.rows_loaded.into()),
        ("rows_invalid", file.rows_invalid.into()),
        ("rows_inserted", report.rows_inserted.into()),
        ("rows_updated", report.rows_updated.into()),
        ("rows_deleted", report.rows_deleted.into()),
        ("peak_memory", peak_memory().into()),
        ("status", lowercase_name(entry.status).into()),
        ("error_kind", entry.error_kind.map(lowercase_name).into()),
        ("message", report.message.replace('\0', "").into()),
        ("to_archive", i64::from(entry.is_to_archive).into()),
    ];
    let (names, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
    let (names, marks) = (db.dialect().list(&names), vec!["?"; names.len()].join(", "));
    db.execute(&format!("INSERT INTO fastload_loads ({names}) VALUES ({marks})"), &values).map(drop)
}

/// Notes where a loaded file went.
pub(crate) fn record_archive(db: &mut dyn Database, load_id: &str, file_number: u64, place: &str) -> Result<()> {
    let sql = "UPDATE fastload_loads SET archived_to = ? WHERE load_id = ? AND file_number = ?";
    db.execute(sql, &[place.into(), load_id.into(), file_number.into()]).map(drop)
}

/// Whether a load's transaction committed.
pub(crate) fn has_load(db: &mut dyn Database, load_id: &str) -> Result<bool> {
    Ok(!db.query("SELECT file_number FROM fastload_loads WHERE load_id = ?", &[load_id.into()])?.is_empty())
}

/// The files of this name that a table has taken since it was last empty, replaced or refilled, newest first.
pub(crate) fn taken(db: &mut dyn Database, table: &TableName, file_name: &str) -> Result<Vec<Past>> {
    let since = last_load(db, table, "new_table = ?", Value::Int(1))?;
    let latest = last_load(db, table, "status = ?", "loaded".into())?;
    let sql = "SELECT file_name, load_id, file_number, content_hash, bytes, mode, \
        CASE WHEN to_archive = 1 AND archived_to IS NULL THEN 1 ELSE 0 END, table_load \
        FROM fastload_loads WHERE table_key = ? AND table_load >= ? AND file_name = ? ORDER BY table_load DESC";
    let rows = db.query(sql, &[table.key().into(), since.into(), file_name.into()])?;
    // The server's collation may ignore letter case.
    let exact = rows.iter().filter(|row| row[0].text() == Some(file_name));
    let read = |row: &Vec<Value>| Past {
        load_id: row[1].text().unwrap_or_default().to_owned(),
        file_number: row[2].int().unwrap_or(0) as u64,
        hash: row[3].text().map(str::to_owned),
        bytes: row[4].int().unwrap_or(0) as u64,
        mode: row[5].text().and_then(|name| name.parse().ok()),
        awaits_archive: row[6].is_true(),
        is_latest: row[7].int() == Some(latest),
    };
    Ok(exact.map(read).collect())
}

/// Loads are numbered per table, since the clocks of two hosts cannot order them.
fn last_load(db: &mut dyn Database, table: &TableName, condition: &str, param: Value) -> Result<i64> {
    let sql = format!("SELECT MAX(table_load) FROM fastload_loads WHERE table_key = ? AND {condition}");
    Ok(db.query(&sql, &[table.key().into(), param])?.first().and_then(|row| row[0].int()).unwrap_or(0))
}

fn lowercase_name(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

/// The most memory that this process has had resident, in bytes.
#[cfg(unix)]
fn peak_memory() -> Option<u64> {
    // SAFETY: `rusage` is plain numbers, so zeros are a valid one, and `getrusage` only fills it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        (libc::getrusage(libc::RUSAGE_SELF, &mut usage) == 0).then_some(usage)?
    };
    let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    Some(u64::try_from(usage.ru_maxrss).ok()? * unit)
}

#[cfg(not(unix))]
fn peak_memory() -> Option<u64> {
    None
}
