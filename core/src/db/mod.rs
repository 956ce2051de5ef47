//! Connections, SQL dialects and bulk writers, and fastload's own tables.

pub(crate) mod audit;
mod database;
mod dialect;
#[cfg(feature = "mssql")]
mod mssql;
#[cfg(feature = "mysql")]
mod mysql;
#[cfg(feature = "net")]
mod net;
pub(crate) mod own_tables;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;
mod table;
mod target;
mod unquote;
mod value;
#[cfg(any(feature = "postgres", feature = "mysql"))]
mod wire;

use std::time::{Duration, Instant};

pub(crate) use database::{Bulk, Database, NextBatch, Swap, lock_wait, transaction};
pub(crate) use dialect::Dialect;
pub(crate) use table::{Generated, Table, TableColumn, TableName};
pub(crate) use target::{Address, Target};
pub(crate) use value::{Row, Value};

use crate::{Control, Error, Result};

/// Opens a connection. Once `control` is cancelled, its waits end within a second.
pub(crate) fn connect(target: &Target, control: &Control) -> Result<Box<dyn Database>> {
    match target {
        #[cfg(feature = "postgres")]
        Target::Postgres(address) => Ok(Box::new(postgres::Postgres::connect(address, control)?)),
        #[cfg(feature = "sqlite")]
        Target::Sqlite(path) => Ok(Box::new(sqlite::Sqlite::open(path, control)?)),

        #[cfg(feature = "mysql")]
        Target::MySql(address) => Ok(Box::new(mysql::MySql::connect(address, control)?)),

        #[cfg(feature = "mssql")]
        Target::SqlServer(address) => Ok(Box::new(mssql::SqlServer::connect(address, control)?)),

        Target::Parquet(_) | Target::Arrow(_) => Err(Error::spec(format!("{target} is a file; name a database"))),
        #[allow(unreachable_patterns, reason = "reached when a driver's feature is off")]
        _ => Err(Error::spec(format!("this build has no driver for {target}"))),
    }
}

/// Opens a connection for tidying up after a failure, which may be a cancellation. It gives up by itself.
pub(crate) fn connect_after_failure(target: &Target, failed: &Control) -> Result<Box<dyn Database>> {
    // Whoever cancels expects a prompt end.
    let patience = Duration::from_secs(if failed.is_cancelled() { 2 } else { 30 });
    let deadline = Instant::now() + patience;
    let control = Control::watched_by(move |control| {
        if Instant::now() >= deadline {
            control.cancel();
        }
    });
    connect(target, &control)
}
