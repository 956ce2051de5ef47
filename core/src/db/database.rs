//! What the modes, and fastload's own tables, need from a database.

use std::time::Duration;

use arrow_array::RecordBatch;

use super::{Dialect, Row, Table, TableColumn, TableName, Value};
use crate::rules::Capacity;
use crate::spec::ColumnType;
use crate::workers::Workers;
use crate::{Error, Result};

/// Gives the next rows to write, or `None` after the last. It blocks, so call it outside the async runtime if you can.
pub(crate) type NextBatch<'a> = &'a mut dyn FnMut() -> Result<Option<RecordBatch>>;

/// Where a bulk write goes.
#[derive(Clone, Copy)]
pub(crate) struct Bulk<'a> {
    pub table: &'a TableName,
    /// The columns written, in the batches' order. Each array has the type that its column's capacity takes, and has
    /// passed its checks.
    pub columns: &'a [TableColumn],
    /// The table is fastload's own: nobody reads it, and it has no trigger or default.
    pub is_staging: bool,
    /// Other connections fill this staging table too. The transaction holds nothing else, so a driver may split it.
    pub is_shared: bool,
    /// The threads on which to encode, through `workers::Ordered`.
    pub workers: &'a Workers,
}

/// A filled staging table, and the name that it takes.
pub(crate) struct Swap {
    pub staging: TableName,
    pub target: TableName,
    /// The target exists: it is dropped, and its grants carry over.
    pub replaces: bool,
    /// The primary key that `create_staging` was given.
    pub key: Vec<String>,
}

impl Swap {
    /// Added to a staging table's name where the replaced table needs one until it is dropped.
    pub const RETIRED: &str = "_old";
}

/// One connection.
///
/// Failures are `Error::target`, with the server's own words only in the detail, since they can quote cells. Dropping a
/// connection rolls back and frees its locks. After a failed `bulk_write` or a cancellation it is only dropped.
pub(crate) trait Database: Send {
    fn dialect(&self) -> Dialect;

    /// Runs SQL and counts the rows that it matched, changed or not.
    ///
    /// With parameters, every `?` is one, so such SQL must hold no user's text. Without, it is sent as it is, and may
    /// be several statements.
    fn execute(&mut self, sql: &str, params: &[Value]) -> Result<u64>;

    /// Runs one statement and gives its rows. Parameters are as for `execute`.
    fn query(&mut self, sql: &str, params: &[Value]) -> Result<Vec<Row>>;

    /// The texts in the first column of a query.
    fn texts(&mut self, sql: &str, params: &[Value]) -> Result<Vec<String>> {
        Ok(self.query(sql, params)?.iter().filter_map(|row| row[0].text().map(str::to_owned)).collect())
    }

    /// Starts a transaction that will write.
    fn begin(&mut self) -> Result<()>;

    /// Commits, with no time limit and deaf to cancellation. It fails if the server has rolled back instead.
    fn commit(&mut self) -> Result<()>;

    /// Rolls back, if a transaction is open.
    fn rollback(&mut self) -> Result<()>;

    /// Runs a user's statements in the open transaction. If they would end it, they fail and nothing is committed,
    /// except where DDL commits.
    fn run_hook(&mut self, sql: &str) -> Result<()>;

    /// Where DDL commits, whether the last hook made the server commit.
    fn has_hook_committed(&self) -> bool {
        false
    }

    /// Takes an advisory lock, held across transactions until `unlock` or the connection's end; false if `wait` ran
    /// out. The name is at most 40 ASCII characters, and the lock is per database.
    fn lock(&mut self, name: &str, wait: Duration) -> Result<bool>;

    fn unlock(&mut self, name: &str) -> Result<()>;

    /// The table that a name means to the server: its schema filled in, and spelled as the catalog has it if it exists.
    /// A name too long for the server is refused.
    fn resolve(&mut self, table: &TableName) -> Result<TableName>;

    /// An existing table, or `None`. What cannot take a load all or nothing, such as a MyISAM table, is refused.
    fn describe(&mut self, table: &TableName) -> Result<Option<Table>>;

    /// The tables of a schema whose names start with `prefix`.
    fn tables(&mut self, schema: Option<&str>, prefix: &str) -> Result<Vec<String>>;

    /// The SQL type of a new column, and what it holds. Text in a key must compare exactly and be indexable.
    fn column_type(&self, kind: ColumnType, in_key: bool) -> (String, Capacity);

    /// Changes the types of a new table's columns, if together they would pass the server's limit on a key or a row.
    fn fit_together(&self, _columns: &mut [TableColumn], _key: &[String]) {}

    /// What dropping the table would break or take along: views, foreign keys, triggers and row policies, each in words
    /// such as `view monthly_totals`.
    fn dependents(&mut self, table: &TableName) -> Result<Vec<String>>;

    /// The tables whose rows a delete from this one would delete or change, through a foreign key.
    fn cascades(&mut self, table: &TableName) -> Result<Vec<TableName>>;

    /// Writes all the batches, in the open transaction, and counts the rows. Constraints are checked, triggers fire and
    /// NULLs are kept. An error from `next` is returned as it is.
    fn bulk_write(&mut self, into: Bulk<'_>, next: NextBatch<'_>) -> Result<u64>;

    /// Creates a table that `swap` will publish. A driver may leave the key for `swap` to add.
    fn create_staging(&mut self, table: &TableName, columns: &[TableColumn], key: &[String]) -> Result<()> {
        self.execute(&self.dialect().create_table(table, columns, key), &[]).map(drop)
    }

    /// Gives staging tables their targets' names, at one stroke: in the open transaction, or by one statement where DDL
    /// commits.
    fn swap(&mut self, swaps: &[Swap]) -> Result<()>;

    /// Removes all rows in the open transaction, so that no reader sees the table empty.
    fn clear(&mut self, table: &TableName) -> Result<()> {
        self.execute(&format!("DELETE FROM {}", self.dialect().table(table)), &[]).map(drop)
    }

    /// Creates a temporary table whose rows will be joined to those of `target` on `key`. Returns true if the server
    /// may be quick to look rows up only in this table, and not in the target.
    fn create_temporary(
        &mut self,
        table: &TableName,
        columns: &[TableColumn],
        _target: &TableName,
        _key: &[String],
    ) -> Result<bool> {
        self.execute(&self.dialect().create_temporary(table, columns), &[]).map(|_| false)
    }

    /// What follows `INSERT` or `UPDATE`, so that a conflict fails the statement whatever the table says.
    fn on_conflict(&mut self, _table: &TableName) -> Result<&'static str> {
        Ok("")
    }

    /// Runs a DELETE from `table AS t` that ends in its WHERE clause, and may take any number of rows.
    fn delete_many(&mut self, _table: &TableName, sql: &str) -> Result<u64> {
        self.execute(sql, &[])
    }

    /// Readies a filled temporary table for joins on `key`, by an index or statistics, without committing.
    fn index_temporary(&mut self, _table: &TableName, _key: &[String]) -> Result<()> {
        Ok(())
    }

    /// Runs `INSERT INTO table (columns) select`, keeping the values given for an identity column.
    fn insert_select(&mut self, table: &TableName, columns: &[TableColumn], select: &str) -> Result<u64> {
        let dialect = self.dialect();
        let names = dialect.list(columns.iter().map(|column| &column.name));
        let on_conflict = self.on_conflict(table)?;
        self.execute(&format!("INSERT{on_conflict} INTO {} ({names}) {select}", dialect.table(table)), &[])
    }
}

pub(super) fn hook_ends_transaction() -> Error {
    Error::target("a hook must not begin, commit or roll back the load's transaction")
}

pub(super) fn not_a_table(table: &TableName) -> Error {
    Error::spec(format!("{table} is not a table, but a view or the like; name the table behind it"))
}

/// How long a load waits for another load of its table: `FASTLOAD_LOCK_WAIT` seconds, by default ten minutes.
pub(crate) fn lock_wait() -> Duration {
    let stated = std::env::var("FASTLOAD_LOCK_WAIT").ok().and_then(|seconds| seconds.parse::<u32>().ok());
    Duration::from_secs(stated.unwrap_or(600).into())
}

/// Does `work` in a transaction of its own.
pub(crate) fn transaction<T>(db: &mut dyn Database, work: impl FnOnce(&mut dyn Database) -> Result<T>) -> Result<T> {
    db.begin()?;
    let outcome = work(db).and_then(|value| db.commit().map(|()| value));
    if outcome.is_err() {
        // The first failure is the one to report.
        db.rollback().ok();
    }
    outcome
}
