//! SQL Server and Azure SQL, through tiberius.

mod bulk;
mod catalog;
mod cells;
mod login;
mod session;
mod settings;
mod types;

use std::time::Duration;

use self::session::Session;
use super::{Address, Bulk, Database, Dialect, NextBatch, Row, Swap, Table, TableColumn, TableName, Value};
use crate::rules::Capacity;
use crate::spec::ColumnType;
use crate::{Control, Error, Result};

const SQL: Dialect = Dialect::SqlServer;

pub(super) struct SqlServer(Session);

impl SqlServer {
    pub fn connect(address: &Address, control: &Control) -> Result<Self> {
        Session::connect(address, control).map(Self)
    }
}

impl Database for SqlServer {
    fn dialect(&self) -> Dialect {
        SQL
    }

    fn execute(&mut self, sql: &str, params: &[Value]) -> Result<u64> {
        match params {
            [] => self.0.execute(sql),
            _ => self.0.execute_with(sql, &Vec::from_iter(params.iter().map(cells::parameter))),
        }
    }

    fn query(&mut self, sql: &str, params: &[Value]) -> Result<Vec<Row>> {
        self.0.query(sql, params)
    }

    fn begin(&mut self) -> Result<()> {
        self.0.begin()
    }

    fn commit(&mut self) -> Result<()> {
        self.0.commit()
    }

    fn rollback(&mut self) -> Result<()> {
        self.0.rollback()
    }

    fn run_hook(&mut self, sql: &str) -> Result<()> {
        self.0.execute(sql).map(drop)
    }

    fn lock(&mut self, name: &str, wait: Duration) -> Result<bool> {
        let sql = "DECLARE @outcome int;
            EXEC @outcome = sp_getapplock @Resource = ?, @LockMode = 'Exclusive', @LockOwner = 'Session',
                @LockTimeout = ?;
            SELECT @outcome";
        // With no wait at all, Babelfish reports a lock that is taken as a failure.
        let millis = Value::Int(wait.as_millis().clamp(1, i32::MAX as u128) as i64);
        match self.0.row(sql, &[name.into(), millis])? {
            [Value::Int(0..)] => Ok(true),
            [Value::Int(-1)] => Ok(false),
            [Value::Int(-999)] if wait.is_zero() && self.0.server.is_babelfish => Ok(false),
            _ => Err(Error::target("SQL Server refused fastload's lock, as it does to end a deadlock")),
        }
    }

    fn unlock(&mut self, name: &str) -> Result<()> {
        self.query("EXEC sp_releaseapplock @Resource = ?, @LockOwner = 'Session'", &[name.into()]).map(drop)
    }

    fn resolve(&mut self, table: &TableName) -> Result<TableName> {
        catalog::resolve(&mut self.0, table)
    }

    fn describe(&mut self, table: &TableName) -> Result<Option<Table>> {
        catalog::describe(&mut self.0, table)
    }

    fn tables(&mut self, schema: Option<&str>, prefix: &str) -> Result<Vec<String>> {
        catalog::tables(&mut self.0, schema, prefix)
    }

    fn column_type(&self, kind: ColumnType, in_key: bool) -> (String, Capacity) {
        types::declare(kind, in_key, self.0.server)
    }

    fn dependents(&mut self, table: &TableName) -> Result<Vec<String>> {
        catalog::dependents(&mut self.0, table)
    }

    fn cascades(&mut self, table: &TableName) -> Result<Vec<TableName>> {
        catalog::cascades(&mut self.0, table)
    }

    fn bulk_write(&mut self, into: Bulk<'_>, next: NextBatch<'_>) -> Result<u64> {
        if into.is_shared {
            self.0.beside_bulk_locks(|session| bulk::write(session, into, next))
        } else {
            bulk::write(&mut self.0, into, next)
        }
    }

    /// Only a table with no index lets connections share its lock, so `swap` adds the key.
    fn create_staging(&mut self, table: &TableName, columns: &[TableColumn], _key: &[String]) -> Result<()> {
        self.0.execute(&SQL.create_table(table, columns, &[])).map(drop)
    }

    fn swap(&mut self, swaps: &[Swap]) -> Result<()> {
        // Keys take long to build, and readers wait from the first DROP on.
        for Swap { staging, key, .. } in swaps.iter().filter(|swap| !swap.key.is_empty()) {
            self.0.execute(&format!("ALTER TABLE {} ADD PRIMARY KEY ({})", SQL.table(staging), SQL.list(key)))?;
        }
        for Swap { staging, target, replaces, .. } in swaps {
            if *replaces {
                for statement in catalog::permissions(&mut self.0, target, staging)? {
                    self.0.execute(&statement)?;
                }
                self.0.execute(&format!("DROP TABLE {}", SQL.table(target)))?;
            }
            self.query("EXEC sp_rename ?, ?, 'OBJECT'", &[SQL.table(staging).into(), target.name.as_str().into()])?;
        }
        Ok(())
    }

    /// TRUNCATE would reset the identity, pass over triggers, and shut out even the readers of a snapshot.
    fn clear(&mut self, table: &TableName) -> Result<()> {
        self.0.execute(&format!("DELETE FROM {} WITH (TABLOCKX)", SQL.table(table))).map(drop)
    }

    fn insert_select(&mut self, table: &TableName, columns: &[TableColumn], select: &str) -> Result<u64> {
        bulk::insert_select(&mut self.0, table, columns, select)
    }
}
