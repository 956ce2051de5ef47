//! SQLite, the embedded target.
//!
//! The database's journal mode is left as it is, and every commit is synced. A write transaction locks the whole file,
//! which stands in for the tables' locks.

mod catalog;
mod rows;

use std::path::Path;
use std::time::Duration;

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::types::{Assign, ToSql, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, params_from_iter};

use super::database::hook_ends_transaction;
use super::{Bulk, Database, Dialect, NextBatch, Row, Swap, Table, TableName, Value, lock_wait};
use crate::rules::{Capacity, storage_class};
use crate::spec::ColumnType;
use crate::{Control, Error, Result};

/// The page size applies only to a new file. Until a load outgrows the cache, readers go on reading the old rows.
const SETTINGS: &str = "PRAGMA page_size = 16384; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; \
    PRAGMA cache_size = -32768; PRAGMA temp_store = FILE; PRAGMA temp.cache_size = -16384";

const ROWS_PER_DELETE: u32 = 100_000;
const BUSY_PAUSE: Duration = Duration::from_millis(10);
const STEPS_BETWEEN_CANCEL_CHECKS: i32 = 1_000_000;

type Authorizer = fn(AuthContext<'_>) -> Authorization;

pub(super) struct Sqlite {
    connection: Connection,
    control: Control,
}

impl Sqlite {
    pub fn open(path: &Path, control: &Control) -> Result<Self> {
        let open = || {
            let flags =
                OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            // Under `./`, a name that starts with `file:` is not read as a URI.
            let mut connection = Connection::open_with_flags(Path::new(".").join(path), flags)?;
            let (waiting, running) = (control.clone(), control.clone());
            let patience = lock_wait();
            connection.busy_handler(Some(move |tries: i32| {
                std::thread::sleep(BUSY_PAUSE);
                !waiting.is_cancelled() && BUSY_PAUSE * tries.unsigned_abs() < patience
            }))?;
            connection.progress_handler(STEPS_BETWEEN_CANCEL_CHECKS, Some(move || running.is_cancelled()))?;
            connection.execute_batch(SETTINGS)?;
            Ok(connection)
        };
        let connection = open().map_err(|error| {
            let cause = failure(error);
            control.proceed().err().unwrap_or_else(|| Error::target(format!("cannot open {}: {cause}", path.display())))
        })?;
        Ok(Self { connection, control: control.clone() })
    }

    fn run<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection).map_err(|error| self.control.proceed().err().unwrap_or_else(|| failure(error)))
    }
}

/// SQLite's words name tables and columns, never values, unless a trigger or a function in SQL of the user's made them.
fn failure(error: rusqlite::Error) -> Error {
    const FROM_TRIGGER: i32 = rusqlite::ffi::SQLITE_CONSTRAINT_TRIGGER;
    let blames_rows = matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::ConstraintViolation | ErrorCode::TypeMismatch | ErrorCode::TooBig)
    );
    let failure = match error.sqlite_error() {
        Some(cause) if cause.code == ErrorCode::DatabaseBusy => Error::target(format!(
            "the SQLite file is still locked by another connection after {} s",
            lock_wait().as_secs()
        )),
        Some(cause) if cause.code == ErrorCode::AuthorizationForStatementDenied => hook_ends_transaction(),
        Some(cause) if cause.code != ErrorCode::Unknown && cause.extended_code.get() != FROM_TRIGGER => {
            Error::target(format!("SQLite: {error}"))
        }
        _ => Error::target("SQLite refused a statement").with_detail(error.to_string()),
    };
    failure.blaming_rows(blames_rows)
}

impl ToSql for Value {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => assign.assign_null(),
            Self::Int(value) => value.to_sql(assign),
            Self::Float(value) => value.to_sql(assign),
            Self::Text(text) => text.to_sql(assign),
            Self::Time(time) => time.strftime("%Y-%m-%d %H:%M:%S%.6f+00:00").to_string().to_sql(assign),
        }
    }
}

fn read_value(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(value) => Value::Int(value),
        ValueRef::Real(value) => Value::Float(value),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Value::Text(String::from_utf8_lossy(bytes).into_owned()),
    }
}

impl Database for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn execute(&mut self, sql: &str, params: &[Value]) -> Result<u64> {
        self.run(|connection| match params {
            [] => connection.execute_batch(sql),
            _ => connection.execute(sql, params_from_iter(params)).map(drop),
        })?;
        Ok(self.connection.changes())
    }

    fn query(&mut self, sql: &str, params: &[Value]) -> Result<Vec<Row>> {
        self.run(|connection| {
            let mut statement = connection.prepare(sql)?;
            let width = statement.column_count();
            let read = |row: &rusqlite::Row<'_>| (0..width).map(|index| row.get_ref(index).map(read_value)).collect();
            statement.query_map(params_from_iter(params), read)?.collect()
        })
    }

    fn begin(&mut self) -> Result<()> {
        // Each batch is a statement, and a row may refer to one in a later batch.
        self.execute("BEGIN IMMEDIATE; PRAGMA defer_foreign_keys = ON", &[]).map(drop)
    }

    fn commit(&mut self) -> Result<()> {
        self.execute("COMMIT", &[]).map(drop)
    }

    fn rollback(&mut self) -> Result<()> {
        if self.connection.is_autocommit() { Ok(()) } else { self.execute("ROLLBACK", &[]).map(drop) }
    }

    fn run_hook(&mut self, sql: &str) -> Result<()> {
        let guard: Authorizer = |context| match context.action {
            AuthAction::Transaction { .. } => Authorization::Deny,
            _ => Authorization::Allow,
        };
        self.connection.authorizer(Some(guard)).map_err(failure)?;
        let outcome = self.execute(sql, &[]);
        outcome.and(self.connection.authorizer(None::<Authorizer>).map_err(failure))
    }

    fn lock(&mut self, _name: &str, _wait: Duration) -> Result<bool> {
        Ok(true)
    }

    fn unlock(&mut self, _name: &str) -> Result<()> {
        Ok(())
    }

    /// SQLite has no schemas. The servers' default ones are dropped, and another becomes part of the name, so that two
    /// tables never fall together.
    fn resolve(&mut self, table: &TableName) -> Result<TableName> {
        let is_default = |schema: &str| ["main", "dbo", "public"].iter().any(|name| name.eq_ignore_ascii_case(schema));
        let name = if table.schema.as_deref().is_none_or(is_default) { table.name.clone() } else { table.to_string() };
        let sql = "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name = ? COLLATE NOCASE";
        Ok(TableName::bare(self.names(sql, &name)?.first().unwrap_or(&name)))
    }

    fn describe(&mut self, table: &TableName) -> Result<Option<Table>> {
        self.read_table(table)
    }

    fn tables(&mut self, _schema: Option<&str>, prefix: &str) -> Result<Vec<String>> {
        self.names("SELECT name FROM sqlite_schema WHERE type = 'table' AND instr(name, ?) = 1", prefix)
    }

    fn column_type(&self, kind: ColumnType, _in_key: bool) -> (String, Capacity) {
        let stored = storage_class(kind);
        let declared = match stored {
            ColumnType::BigInt => "INTEGER",
            ColumnType::Double => "REAL",
            ColumnType::Binary => "BLOB",
            _ => "TEXT",
        };
        // SQLite would store NaN as NULL.
        (declared.to_owned(), Capacity { refuses_nan: true, ..Capacity::of(stored) })
    }

    fn dependents(&mut self, table: &TableName) -> Result<Vec<String>> {
        self.read_dependents(table)
    }

    fn cascades(&mut self, table: &TableName) -> Result<Vec<TableName>> {
        Ok(self.read_cascades(table)?.iter().map(|name| TableName::bare(name)).collect())
    }

    /// `ON CONFLICT IGNORE` would drop a row, and `REPLACE` delete one. Other tables go without, since the override
    /// reaches into their triggers.
    fn on_conflict(&mut self, table: &TableName) -> Result<&'static str> {
        Ok(if self.resolves_conflicts(table)? { " OR ABORT" } else { "" })
    }

    fn bulk_write(&mut self, into: Bulk<'_>, next: NextBatch<'_>) -> Result<u64> {
        let names = self.dialect().list(into.columns.iter().map(|column| &column.name));
        let (on_conflict, table) = (self.on_conflict(into.table)?, self.dialect().table(into.table));
        let sql = format!("INSERT{on_conflict} INTO {table} ({names}) SELECT * FROM {}", rows::NAME);
        let shown = self.run(|connection| rows::Shown::register(connection, into.columns.len()))?;
        let mut insert = self.connection.prepare(&sql).map_err(failure)?;
        let mut written = 0;
        while let Some(batch) = next()? {
            written += self.run(|_| shown.during(batch, || insert.execute([])))? as u64;
        }
        Ok(written)
    }

    fn swap(&mut self, swaps: &[Swap]) -> Result<()> {
        for Swap { staging, target, .. } in swaps {
            let (staging, target) = (self.dialect().table(staging), self.dialect().table(target));
            // The legacy rename does not fail on a view that awaits this table.
            let sql = format!(
                "DROP TABLE IF EXISTS {target}; PRAGMA legacy_alter_table = ON; \
                 ALTER TABLE {staging} RENAME TO {target}; PRAGMA legacy_alter_table = OFF"
            );
            self.execute(&sql, &[])?;
        }
        Ok(())
    }

    fn clear(&mut self, table: &TableName) -> Result<()> {
        let sql = format!("DELETE FROM {}", self.dialect().table(table));
        // With no trigger or foreign key to serve, SQLite frees the pages without visiting the rows.
        if self.read_dependents(table)?.is_empty() {
            return self.execute(&sql, &[]).map(drop);
        }
        self.delete_many(table, &format!("{sql} WHERE true")).map(drop)
    }

    /// SQLite lists in memory the rowids that a statement will delete, so each statement gets a range of them.
    fn delete_many(&mut self, table: &TableName, sql: &str) -> Result<u64> {
        if !self.has_rowid(table)? {
            return self.execute(sql, &[]);
        }
        let quoted = self.dialect().table(table);
        let (mut first, mut deleted) = (i64::MIN, 0);
        loop {
            let in_range = format!("_rowid_ >= {first}");
            let beyond =
                format!("SELECT _rowid_ FROM {quoted} WHERE {in_range} ORDER BY 1 LIMIT 1 OFFSET {ROWS_PER_DELETE}");
            let Some(next) = self.query(&beyond, &[])?.first().and_then(|row| row[0].int()) else {
                return Ok(deleted + self.execute(&format!("{sql} AND {in_range}"), &[])?);
            };
            deleted += self.execute(&format!("{sql} AND {in_range} AND _rowid_ < {next}"), &[])?;
            first = next;
        }
    }

    fn index_temporary(&mut self, table: &TableName, key: &[String]) -> Result<()> {
        let dialect = self.dialect();
        let index = dialect.quote(&format!("{}_key", table.name));
        self.execute(&format!("CREATE INDEX {index} ON {} ({})", dialect.table(table), dialect.list(key)), &[])
            .map(drop)
    }
}
