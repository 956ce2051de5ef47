//! fastload's own tables, and the migrations that bring a database's copy of them up to date.

use std::time::Duration;

use super::{Database, Dialect, TableColumn, TableName, transaction};
use crate::spec::ColumnType::{self, BigInt, Double, Int, Text, TimestampTz, Varchar};
use crate::{Error, Result};

/// Holds one row for each migration that has run.
const FORMAT: &str = "fastload_format";
pub(crate) const NAMES: [&str; 5] = [FORMAT, "fastload_loads", "fastload_specs", "fastload_arrivals", "fastload_queue"];
const LOCK_WAIT: Duration = Duration::from_secs(60);

/// The format's version is the number of these that have run, so add only at the end. Where DDL commits, one may have
/// been stopped halfway, and must be safe to run again.
const MIGRATIONS: &[fn(&mut dyn Database) -> Result<()>] = &[create_loads, create_feeds];

fn create_loads(db: &mut dyn Database) -> Result<()> {
    let columns = [
        ("load_id", Varchar(36)),
        ("file_number", Int),
        ("spec", Text),
        ("table_name", Text),
        ("table_key", Varchar(32)),
        ("table_load", BigInt),
        ("mode", Varchar(16)),
        ("new_table", Int),
        ("file_name", Text),
        ("source", Text),
        ("content_hash", Varchar(64)),
        ("user_name", Text),
        ("host_name", Text),
        ("started_at", TimestampTz),
        ("seconds", Double),
        ("bytes", BigInt),
        ("rows_read", BigInt),
        ("rows_loaded", BigInt),
        ("rows_invalid", BigInt),
        ("rows_inserted", BigInt),
        ("rows_updated", BigInt),
        ("rows_deleted", BigInt),
        ("peak_memory", BigInt),
        ("status", Varchar(16)),
        ("error_kind", Varchar(16)),
        ("message", Text),
        ("to_archive", Int),
        ("archived_to", Text),
    ];
    if create(db, "fastload_loads", &columns, &["load_id", "file_number"])? {
        db.execute("CREATE INDEX fastload_loads_by_table ON fastload_loads (table_key, table_load)", &[])?;
    }
    Ok(())
}

fn create_feeds(db: &mut dyn Database) -> Result<()> {
    let specs = [
        ("spec_key", Varchar(200)),
        ("version", Int),
        ("body", Text),
        ("folder", Text),
        ("added_by", Text),
        ("added_at", TimestampTz),
    ];
    create(db, "fastload_specs", &specs, &["spec_key", "version"])?;
    let arrivals = [
        ("table_key", Varchar(32)),
        ("file_key", Varchar(32)),
        ("source", Text),
        ("modified_at", TimestampTz),
        ("fate", Varchar(16)),
        ("spec_edition", Varchar(32)),
        ("load_id", Varchar(36)),
    ];
    create(db, "fastload_arrivals", &arrivals, &["table_key", "file_key"])?;
    if exists(db, "fastload_queue")? { Ok(()) } else { create_queue(db) }
}

/// Any client can add a request by its `spec` and `path` alone.
fn create_queue(db: &mut dyn Database) -> Result<()> {
    let dialect = db.dialect();
    let counter = match dialect {
        Dialect::Sqlite => "INTEGER",
        Dialect::Postgres => "BIGINT GENERATED ALWAYS AS IDENTITY",
        Dialect::MySql => "BIGINT AUTO_INCREMENT",
        Dialect::SqlServer => "BIGINT IDENTITY(1, 1)",
    };
    let of = |kind| db.column_type(kind, false).0;
    let columns = [
        ("id", counter.to_owned(), false),
        ("spec", db.column_type(Varchar(200), true).0, false),
        ("path", of(Text), false),
        ("status", format!("{} DEFAULT 'waiting'", of(Varchar(16))), false),
        ("attempts", format!("{} DEFAULT 0", of(Int)), false),
        ("requested_at", format!("{} DEFAULT ({})", of(TimestampTz), dialect.now()), false),
        ("finished_at", of(TimestampTz), true),
        ("worker", of(Text), true),
        ("load_id", of(Varchar(36)), true),
        ("message", of(Text), true),
    ];
    let columns = columns.map(|(name, declared, nullable)| TableColumn {
        name: name.into(),
        declared,
        nullable,
        ..TableColumn::default()
    });
    db.execute(&dialect.create_table(&TableName::bare("fastload_queue"), &columns, &["id".into()]), &[])?;
    db.execute("CREATE INDEX fastload_queue_by_status ON fastload_queue (status)", &[]).map(drop)
}

/// Creates or migrates the tables, in a transaction of its own. A newer format is refused.
pub(crate) fn ensure(db: &mut dyn Database) -> Result<()> {
    if version(db)? == MIGRATIONS.len() {
        return Ok(());
    }
    if !db.lock(FORMAT, LOCK_WAIT)? {
        return Err(Error::target("another process is still setting up fastload's tables"));
    }
    let migrated = transaction(db, |db| {
        create(db, FORMAT, &[("version", Int)], &["version"])?;
        for (done, migrate) in MIGRATIONS.iter().enumerate().skip(version(db)?) {
            migrate(db)?;
            db.execute(&format!("INSERT INTO {FORMAT} (version) VALUES ({})", done + 1), &[])?;
        }
        Ok(())
    });
    migrated.and(db.unlock(FORMAT))
}

/// How many migrations have run: 0 where fastload has no tables. A newer format is refused.
pub(crate) fn version(db: &mut dyn Database) -> Result<usize> {
    let version = stored_version(db)?;
    if version > MIGRATIONS.len() {
        return Err(Error::target(format!(
            "fastload's tables here have format {version}, newer than the {} that this program knows; upgrade fastload",
            MIGRATIONS.len()
        )));
    }
    Ok(version)
}

/// Whether a later fastload has migrated the tables.
pub(crate) fn are_newer(db: &mut dyn Database) -> bool {
    stored_version(db).is_ok_and(|version| version > MIGRATIONS.len())
}

fn stored_version(db: &mut dyn Database) -> Result<usize> {
    if !exists(db, FORMAT)? {
        return Ok(0);
    }
    let rows = db.query(&format!("SELECT MAX(version) FROM {FORMAT}"), &[])?;
    Ok(rows.first().and_then(|row| row[0].int()).unwrap_or(0) as usize)
}

pub(crate) fn exists(db: &mut dyn Database, name: &str) -> Result<bool> {
    let table = db.resolve(&TableName::bare(name))?;
    Ok(db.tables(table.schema.as_deref(), name)?.iter().any(|found| found == name))
}

/// Creates a table unless it exists, and says whether it did. Only the key's columns refuse NULL.
fn create(db: &mut dyn Database, name: &str, columns: &[(&str, ColumnType)], key: &[&str]) -> Result<bool> {
    if exists(db, name)? {
        return Ok(false);
    }
    let declare = |&(name, kind): &(&str, ColumnType)| {
        let in_key = key.contains(&name);
        let (declared, _) = db.column_type(kind, in_key);
        TableColumn { name: name.to_owned(), declared, nullable: !in_key, ..TableColumn::default() }
    };
    let columns: Vec<_> = columns.iter().map(declare).collect();
    let key: Vec<_> = key.iter().map(|&name| name.to_owned()).collect();
    db.execute(&db.dialect().create_table(&TableName::bare(name), &columns, &key), &[])?;
    Ok(true)
}
