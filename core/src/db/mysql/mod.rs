//! MySQL and MariaDB.

mod bulk;
mod connect;
mod delete;
mod dependents;
mod hook;
mod types;
mod value;

use std::time::Duration;

use mysql_async::Conn;
use mysql_async::prelude::Queryable;

use super::database::not_a_table;
use super::net::{Runtime, STATEMENT_LOCK_TIMEOUT};
use super::wire::refusal;
use super::{Address, Bulk, Database, Dialect, NextBatch, Row, Swap, Table, TableColumn, TableName, Value};
use crate::rules::Capacity;
use crate::spec::ColumnType;
use crate::{Control, Error, Result};

const SERVER: &str = "MySQL";
const SQL: Dialect = Dialect::MySql;
const MAX_NAME_CHARS: usize = 64;
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(200);

/// Errors and warnings that are the rows' fault, where the SQLSTATE does not tell that, or tells too little.
const ROW_FAULTS: &[(&[u16], &str)] = &[
    (&[1062], "a unique key would repeat"),
    (&[1118, 1153], "a row is too large"),
    (&[1366], "a value does not suit its column"),
    (&[1451], "a foreign key points at a row to be removed: from a row that stays, or in a loop or a long chain"),
    (&[1452], "a foreign key would be broken; within one table, a row must come after the row that it points at"),
    (&[3819, 4025], "a constraint would be broken"),
];

/// The server's own `sql_mode` could turn empty text into NULL, or a zero into the next number.
const SESSION: &str = "SET NAMES utf8mb4, autocommit = 1, sql_notes = 1, sql_safe_updates = 0,
    sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'";

/// A join's own tables are several times slower once they pass these sizes, which are 16 MiB by default.
const JOINS_IN_MEMORY: &str = "SET tmp_table_size = GREATEST(@@tmp_table_size, 256 << 20),
    max_heap_table_size = GREATEST(@@max_heap_table_size, 256 << 20)";

/// Named locks are the whole server's, and ours are a database's.
const LOCK_NAME: &str = "CONCAT(CRC32(COALESCE(DATABASE(), '')), ' ', ?)";

const FIND_TABLE: &str = "
    SELECT table_schema, table_name, engine, transactions
    FROM information_schema.tables LEFT JOIN information_schema.engines USING (engine)
    WHERE table_schema = ? AND table_name = ?";

const TABLES: &str = "
    SELECT table_name FROM information_schema.tables
    WHERE table_schema = COALESCE(?, DATABASE()) AND LOCATE(?, table_name) = 1";

const UNIQUE_KEYS: &str = "
    SELECT GROUP_CONCAT(column_name SEPARATOR '\\0') FROM information_schema.statistics
    WHERE table_schema = ? AND table_name = ? AND non_unique = 0 GROUP BY index_name";

pub(super) struct MySql {
    /// Taken only by `drop`.
    conn: Option<Conn>,
    runtime: Runtime,
    is_mariadb: bool,
    takes_infile: bool,
    has_hook_committed: bool,
}

impl MySql {
    pub fn connect(address: &Address, control: &Control) -> Result<Self> {
        let runtime = Runtime::new(control)?;
        let conn = Some(connect::connect(address, &runtime)?);
        let mut db = Self { conn, runtime, is_mariadb: false, takes_infile: false, has_hook_committed: false };
        let seconds = STATEMENT_LOCK_TIMEOUT.as_secs();
        db.run(&format!("{SESSION}, lock_wait_timeout = {seconds}, innodb_lock_wait_timeout = {seconds}"))?;
        let facts = db.query("SELECT @@version LIKE '%MariaDB%', @@local_infile", &[])?;
        (db.is_mariadb, db.takes_infile) = (facts[0][0].is_true(), facts[0][1].is_true());
        if db.is_mariadb {
            // This allows a table of so many columns that only some rows fit.
            db.run("SET innodb_strict_mode = 0")?;
        }
        Ok(db)
    }

    fn conn(&mut self) -> &mut Conn {
        self.conn.as_mut().expect("open until dropped")
    }

    fn wait<T>(&mut self, work: impl AsyncFnOnce(&mut Conn) -> mysql_async::Result<T>) -> Result<T> {
        self.runtime.wait(work(self.conn.as_mut().expect("open until dropped")))?.map_err(failure)
    }

    fn run(&mut self, sql: &str) -> Result<()> {
        self.wait(async |conn| conn.query_drop(sql).await)
    }

    /// One of the session's status counters.
    fn counter(&mut self, name: &str) -> Result<i64> {
        let rows = self.query(&format!("SHOW SESSION STATUS LIKE '{name}'"), &[])?;
        Ok(rows.first().and_then(|row| row[1].int()).unwrap_or(0))
    }

    /// Runs a statement that publishes rows, deaf to cancellation.
    fn finish(&mut self, sql: &str) -> Result<()> {
        self.runtime.finish(self.conn.as_mut().expect("open until dropped").query_drop(sql)).map_err(failure)
    }
}

/// The server logs a warning for each connection that ends without a goodbye.
impl Drop for MySql {
    fn drop(&mut self) {
        if let Some(conn) = self.conn.take() {
            self.runtime.finish(async { tokio::time::timeout(GOODBYE_TIMEOUT, conn.disconnect()).await.ok() });
        }
    }
}

impl Database for MySql {
    fn dialect(&self) -> Dialect {
        SQL
    }

    fn execute(&mut self, sql: &str, params: &[Value]) -> Result<u64> {
        match params {
            [] => self.run(sql),
            _ => self.wait(async |conn| conn.exec_drop(sql, value::params(params)).await),
        }?;
        Ok(self.conn().affected_rows())
    }

    fn query(&mut self, sql: &str, params: &[Value]) -> Result<Vec<Row>> {
        self.wait(async |conn| conn.exec_map(sql, value::params(params), value::row).await)
    }

    /// With autocommit off, a hook's DDL ends one transaction and starts the next, so no half load is kept.
    fn begin(&mut self) -> Result<()> {
        self.run("SET autocommit = 0")
    }

    fn commit(&mut self) -> Result<()> {
        self.finish("COMMIT; SET autocommit = 1")
    }

    fn rollback(&mut self) -> Result<()> {
        self.run("ROLLBACK; SET autocommit = 1")
    }

    fn run_hook(&mut self, sql: &str) -> Result<()> {
        self.run_watched(sql)
    }

    fn has_hook_committed(&self) -> bool {
        self.has_hook_committed
    }

    fn lock(&mut self, name: &str, wait: Duration) -> Result<bool> {
        let sql = format!("SELECT GET_LOCK({LOCK_NAME}, {})", wait.as_secs_f64());
        Ok(self.query(&sql, &[name.into()])?[0][0].is_true())
    }

    fn unlock(&mut self, name: &str) -> Result<()> {
        self.query(&format!("SELECT RELEASE_LOCK({LOCK_NAME})"), &[name.into()]).map(drop)
    }

    fn resolve(&mut self, table: &TableName) -> Result<TableName> {
        if table.name.chars().count() > MAX_NAME_CHARS {
            return Err(Error::spec(format!("the name {table} is longer than MySQL's {MAX_NAME_CHARS} characters")));
        }
        let schema = match &table.schema {
            Some(schema) => schema.clone(),
            None => self.texts("SELECT DATABASE()", &[])?.pop().ok_or_else(|| {
                Error::spec("no database is named; end the target in /DATABASE, or call the table DATABASE.TABLE")
            })?,
        };
        let asked = TableName { schema: Some(schema), name: table.name.clone() };
        let found = self.query(FIND_TABLE, &parts(&asked))?.pop();
        Ok(found.map_or(asked, |row| TableName::from_row(&row)))
    }

    fn describe(&mut self, table: &TableName) -> Result<Option<Table>> {
        let Some(found) = self.query(FIND_TABLE, &parts(table))?.pop() else { return Ok(None) };
        match (found[2].text(), found[3].text()) {
            (_, Some("YES")) => {}
            (None, _) => return Err(not_a_table(table)),
            (Some(engine), _) => {
                return Err(Error::spec(format!(
                    "{table} uses {engine}, which has no transactions to undo a failed load; convert it to InnoDB"
                )));
            }
        }
        let rows = self.query(types::COLUMNS, &parts(table))?;
        Ok(Some(Table { columns: rows.iter().map(|row| types::column(row)).collect() }))
    }

    fn tables(&mut self, schema: Option<&str>, prefix: &str) -> Result<Vec<String>> {
        self.texts(TABLES, &[schema.into(), prefix.into()])
    }

    fn column_type(&self, kind: ColumnType, in_key: bool) -> (String, Capacity) {
        types::declare(kind, in_key, if self.is_mariadb { "utf8mb4_nopad_bin" } else { "utf8mb4_0900_bin" })
    }

    fn fit_together(&self, columns: &mut [TableColumn], key: &[String]) {
        types::fit_together(columns, key);
    }

    fn dependents(&mut self, table: &TableName) -> Result<Vec<String>> {
        self.read_dependents(table)
    }

    fn cascades(&mut self, table: &TableName) -> Result<Vec<TableName>> {
        self.read_cascades(table)
    }

    fn bulk_write(&mut self, into: Bulk<'_>, next: NextBatch<'_>) -> Result<u64> {
        // Only where instants are written, as the zone also decides what a default of `NOW()` stores in a `datetime`.
        if into.columns.iter().any(|column| column.declared.starts_with("timestamp")) {
            self.run("SET time_zone = '+00:00'")?;
        }
        if self.takes_infile { self.load_data(into, next) } else { self.insert(into, next) }
    }

    fn clear(&mut self, table: &TableName) -> Result<()> {
        let quoted = SQL.table(table);
        self.delete_leaves(table, &format!("DELETE t FROM {quoted} AS t WHERE 1 = 1"))?;
        self.run(&format!("DELETE FROM {quoted}"))
    }

    fn delete_many(&mut self, table: &TableName, sql: &str) -> Result<u64> {
        Ok(self.delete_leaves(table, sql)? + self.execute(sql, &[])?)
    }

    /// With no index on either side, a join would compare all pairs of rows. One added later would commit.
    fn create_temporary(
        &mut self,
        table: &TableName,
        columns: &[TableColumn],
        target: &TableName,
        key: &[String],
    ) -> Result<bool> {
        self.run(JOINS_IN_MEMORY)?;
        let create = SQL.create_temporary(table, columns);
        let unique = self.texts(UNIQUE_KEYS, &parts(target))?;
        if unique.iter().any(|names| names.split('\0').all(|name| key.iter().any(|part| part == name))) {
            return self.run(&create).map(|()| false);
        }
        let index: Vec<_> = columns.iter().filter(|column| key.contains(&column.name)).map(types::index_part).collect();
        self.run(&format!("{}, INDEX ({}))", create.strip_suffix(')').unwrap_or(&create), index.join(", ")))?;
        Ok(true)
    }

    /// Grants stay with a table's name, so they need no copying.
    fn swap(&mut self, swaps: &[Swap]) -> Result<()> {
        let (mut renames, mut retired) = (Vec::new(), Vec::new());
        for Swap { staging, target, replaces, .. } in swaps {
            if *replaces {
                // Named as a staging table, so that the next load removes it if this one cannot.
                let old = SQL.table(&staging.sibling(&format!("{}{}", staging.name, Swap::RETIRED)));
                renames.push(format!("{} TO {old}", SQL.table(target)));
                retired.push(old);
            }
            renames.push(format!("{} TO {}", SQL.table(staging), SQL.table(target)));
        }
        self.finish(&format!("RENAME TABLE {}", renames.join(", ")))?;
        if !retired.is_empty() {
            self.finish(&format!("DROP TABLE {}", retired.join(", "))).ok();
        }
        Ok(())
    }
}

fn parts(table: &TableName) -> [Value; 2] {
    [table.schema.clone().into(), table.name.as_str().into()]
}

/// The innermost error, without the headings that the driver puts around it.
fn cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}

fn cause_in_rows(code: u16) -> Option<&'static str> {
    ROW_FAULTS.iter().find(|(codes, _)| codes.contains(&code)).map(|(_, cause)| *cause)
}

fn row_fault(cause: &str, code: u16, words: String) -> Error {
    Error::target(format!("{SERVER} refused: {cause} (code {code})")).with_detail(words).blaming_rows(true)
}

fn failure(error: mysql_async::Error) -> Error {
    match error {
        mysql_async::Error::Server(refused) => match cause_in_rows(refused.code) {
            Some(cause) => row_fault(cause, refused.code, refused.to_string()),
            None => refusal(SERVER, &refused.state, refused.to_string()),
        },
        _ => Error::target(format!("the connection to {SERVER} failed: {}", cause(&error))),
    }
}
