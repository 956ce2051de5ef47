//! PostgreSQL, by `COPY`.

mod binary;
mod catalog;
mod connect;
mod types;
mod value;

use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, SimpleQueryMessage};

use self::binary::Binary;
use super::database::{hook_ends_transaction, not_a_table};
use super::net::{Runtime, STATEMENT_LOCK_TIMEOUT};
use super::wire::text::Text;
use super::wire::{Encoded, refusal, send_encoded};
use super::{Address, Bulk, Database, Dialect, Generated, NextBatch, Row, Swap, Table, TableColumn, TableName, Value};
use crate::rules::{Capacity, Charset};
use crate::spec::ColumnType;
use crate::{Control, Error, Result};

const SERVER: &str = "PostgreSQL";
const SQL: Dialect = Dialect::Postgres;
/// The server would silently cut a longer name.
const MAX_NAME_BYTES: usize = 63;
const LOCK_POLL: Duration = Duration::from_millis(50);

/// For the rest of the transaction. With the default of 4 MB, a hash join of any size goes through files.
const JOINS_IN_MEMORY: &str =
    "SELECT set_config('work_mem', '64MB', true) WHERE pg_size_bytes(current_setting('work_mem')) < 64 << 20";

pub(super) struct Postgres {
    client: Client,
    runtime: Runtime,
}

impl Postgres {
    pub fn connect(address: &Address, control: &Control) -> Result<Self> {
        let runtime = Runtime::new(control)?;
        let mut db = Self { client: connect::connect(address, &runtime)?, runtime };
        db.run(&format!("SET lock_timeout = {}", STATEMENT_LOCK_TIMEOUT.as_millis()))?;
        Ok(db)
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        self.runtime.wait(work)?.map_err(failure)
    }

    fn run(&mut self, sql: &str) -> Result<()> {
        self.wait(self.client.batch_execute(sql))
    }

    /// Runs the statements that a catalog query writes.
    fn run_generated(&mut self, query: &str, params: &[Value]) -> Result<()> {
        let statements = self.texts(query, params)?;
        self.run(&statements.join(";"))
    }
}

impl Database for Postgres {
    fn dialect(&self) -> Dialect {
        SQL
    }

    fn execute(&mut self, sql: &str, params: &[Value]) -> Result<u64> {
        if !params.is_empty() {
            return self.wait(self.client.execute_raw(&SQL.number_params(sql), params));
        }
        let count = async |rows, message| match message {
            SimpleQueryMessage::CommandComplete(more) => Ok(rows + more),
            _ => Ok(rows),
        };
        self.wait(async { self.client.simple_query_raw(sql).await?.try_fold(0, count).await })
    }

    fn query(&mut self, sql: &str, params: &[Value]) -> Result<Vec<Row>> {
        let sql = if params.is_empty() { sql.to_owned() } else { SQL.number_params(sql) };
        self.wait(async {
            let rows: Vec<_> = self.client.query_raw(&sql, params).await?.try_collect().await?;
            rows.iter().map(|row| (0..row.len()).map(|index| row.try_get(index)).collect()).collect()
        })
    }

    fn begin(&mut self) -> Result<()> {
        self.run("BEGIN")
    }

    fn commit(&mut self) -> Result<()> {
        // In a failed transaction COMMIT alone would roll back without an error.
        self.runtime.finish(self.client.batch_execute("SELECT; COMMIT")).map_err(failure)
    }

    fn rollback(&mut self) -> Result<()> {
        self.run("ROLLBACK")
    }

    /// A commit reads a held cursor to its end, and so fails on this one. A rollback closes it.
    fn run_hook(&mut self, sql: &str) -> Result<()> {
        self.run("DECLARE fastload_hook CURSOR WITH HOLD FOR SELECT 1 / floor(random())")?;
        let outcome = self.run(sql);
        match self.runtime.wait(self.client.batch_execute("CLOSE fastload_hook"))? {
            Err(error) if error.code() == Some(&SqlState::INVALID_CURSOR_NAME) => Err(hook_ends_transaction()),
            closed => outcome.and(closed.map_err(failure)),
        }
    }

    /// It asks again and again, since a wait that timed out would fail the open transaction.
    fn lock(&mut self, name: &str, wait: Duration) -> Result<bool> {
        let started = Instant::now();
        while !self.query("SELECT pg_try_advisory_lock(hashtextextended(?, 0))", &[name.into()])?[0][0].is_true() {
            if started.elapsed() >= wait {
                return Ok(false);
            }
            std::thread::sleep(LOCK_POLL);
        }
        Ok(true)
    }

    fn unlock(&mut self, name: &str) -> Result<()> {
        self.execute("SELECT pg_advisory_unlock(hashtextextended(?, 0))", &[name.into()]).map(drop)
    }

    fn resolve(&mut self, table: &TableName) -> Result<TableName> {
        table.schema.iter().chain([&table.name]).try_for_each(|name| check_name(name))?;
        let rows = self.query(catalog::RESOLVE, &[table.schema.clone().into(), table.name.as_str().into()])?;
        Ok(TableName::from_row(&rows[0]))
    }

    fn describe(&mut self, table: &TableName) -> Result<Option<Table>> {
        match self.query(catalog::IS_TABLE, &[quoted(table)])?.first() {
            None => return Ok(None),
            Some(row) if row[0].is_true() => {}
            Some(_) => return Err(not_a_table(table)),
        }
        let rows = self.query(catalog::COLUMNS, &[quoted(table)])?;
        Ok(Some(Table { columns: rows.iter().map(|row| column(row)).collect() }))
    }

    fn tables(&mut self, schema: Option<&str>, prefix: &str) -> Result<Vec<String>> {
        self.texts(catalog::TABLES, &[schema.into(), prefix.into()])
    }

    fn column_type(&self, kind: ColumnType, _in_key: bool) -> (String, Capacity) {
        types::declare(kind)
    }

    fn dependents(&mut self, table: &TableName) -> Result<Vec<String>> {
        self.texts(catalog::DEPENDENTS, &[quoted(table)])
    }

    fn cascades(&mut self, table: &TableName) -> Result<Vec<TableName>> {
        Ok(self.query(catalog::CASCADES, &[quoted(table)])?.iter().map(|row| TableName::from_row(row)).collect())
    }

    /// Binary, unless a column has a type that only the server can read from text, such as `inet` or an array.
    fn bulk_write(&mut self, into: Bulk<'_>, next: NextBatch<'_>) -> Result<u64> {
        let (table, names) = (SQL.table(into.table), SQL.list(into.columns.iter().map(|column| &column.name)));
        let shape = self.wait(self.client.prepare(&format!("SELECT {names} FROM {table}")))?;
        let is_binary = shape.columns().iter().all(|column| binary::suits(column.type_()));
        let statement = format!("COPY {table} ({names}) FROM STDIN {}", if is_binary { "(FORMAT binary)" } else { "" });
        let mut copy = Box::pin(self.wait(self.client.copy_in(&statement))?);
        let mut send = |piece: Bytes| self.wait(copy.feed(piece));
        if is_binary {
            send(binary::HEADER.into())?;
            send_encoded(Binary, into.workers, next, |batch: Encoded| {
                batch.pieces.into_iter().try_for_each(&mut send)
            })?;
            send(binary::TRAILER.into())?;
        } else {
            send_encoded(Text::Copy, into.workers, next, |batch| batch.pieces.into_iter().try_for_each(&mut send))?;
        }
        self.wait(copy.as_mut().finish())
    }

    /// The key is left for `swap`: an index is built much faster than it is kept up.
    fn create_staging(&mut self, table: &TableName, columns: &[TableColumn], _key: &[String]) -> Result<()> {
        columns.iter().try_for_each(|column| check_name(&column.name))?;
        self.run(&SQL.create_table(table, columns, &[]))
    }

    fn swap(&mut self, swaps: &[Swap]) -> Result<()> {
        // All indexes come first, since readers wait from the first DROP on.
        for swap in swaps.iter().filter(|swap| !swap.key.is_empty()) {
            self.run(&format!("ALTER TABLE {} ADD PRIMARY KEY ({})", SQL.table(&swap.staging), SQL.list(&swap.key)))?;
        }
        for Swap { staging, target, replaces, .. } in swaps {
            if *replaces {
                self.run_generated(catalog::COPY_GRANTS, &[quoted(target), quoted(staging)])?;
                self.run(&format!("DROP TABLE {}", SQL.table(target)))?;
            }
            self.run(&format!("ALTER TABLE {} RENAME TO {}", SQL.table(staging), SQL.quote(&target.name)))?;
            self.run_generated(catalog::NAME_KEY, &[quoted(target)])?;
        }
        Ok(())
    }

    fn index_temporary(&mut self, table: &TableName, key: &[String]) -> Result<()> {
        self.run(JOINS_IN_MEMORY)?;
        self.run(&format!("ANALYZE {} ({})", SQL.table(table), SQL.list(key)))
    }

    fn insert_select(&mut self, table: &TableName, columns: &[TableColumn], select: &str) -> Result<u64> {
        let names = SQL.list(columns.iter().map(|column| &column.name));
        self.execute(&format!("INSERT INTO {} ({names}) OVERRIDING SYSTEM VALUE {select}", SQL.table(table)), &[])
    }
}

fn quoted(table: &TableName) -> Value {
    SQL.table(table).into()
}

fn check_name(name: &str) -> Result<()> {
    if name.len() > MAX_NAME_BYTES {
        return Err(Error::spec(format!("the name {name:?} is longer than PostgreSQL's {MAX_NAME_BYTES} bytes")));
    }
    Ok(())
}

/// Reads a row of `catalog::COLUMNS`.
fn column(row: &[Value]) -> TableColumn {
    let [name, declared, base, modifier, required, filled, identity, computed, labels, foreign_money, encoding] = row
    else {
        unreachable!("the query has these columns")
    };
    let mut capacity = types::capacity(base.text().unwrap_or_default(), modifier.int().unwrap_or(-1));
    capacity.labels = labels.text().and_then(|labels| serde_json::from_str(labels).ok());
    if capacity.refuses_nul {
        capacity.charset = encoding.text().and_then(code_page);
    }
    TableColumn {
        name: name.text().unwrap_or_default().to_owned(),
        declared: declared.text().unwrap_or_default().to_owned(),
        // Where `lc_monetary` has another decimal mark, the server would misread an amount.
        capacity: if foreign_money.is_true() { Capacity::default() } else { capacity },
        nullable: !required.is_true(),
        has_default: filled.is_true() || identity.is_true(),
        generated: match (identity.is_true(), computed.is_true()) {
            (true, _) => Some(Generated::Identity),
            (_, true) => Some(Generated::Computed),
            _ => None,
        },
    }
}

fn code_page(encoding: &str) -> Option<Charset> {
    let encoding = encoding_rs::Encoding::for_label(encoding.replace("WIN", "cp").as_bytes());
    encoding.filter(|encoding| encoding.is_single_byte()).map(Charset::CodePage)
}

fn failure(error: tokio_postgres::Error) -> Error {
    match error.as_db_error() {
        Some(refused) => refusal(SERVER, refused.code().code(), refused.to_string()),
        None => Error::target(format!("the connection to {SERVER} failed: {}", connect::cause(&error))),
    }
}
