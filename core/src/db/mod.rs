//! Connections, SQL dialects and bulk writers, and fastload's own tables.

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
mod table;
mod target;
mod value;
#[cfg(any(feature = "postgres", feature = "mysql"))]
mod wire;

pub(crate) use database::{Bulk, Database, NextBatch, Swap, transaction};
pub(crate) use dialect::Dialect;
pub(crate) use table::{Generated, Table, TableColumn, TableName};
pub(crate) use target::{Address, Target};
pub(crate) use value::{Row, Value};

use crate::{Control, Error, Result};

/// Opens a connection. Once `control` is cancelled, its waits end within a second.
pub(crate) fn connect(target: &Target, control: &Control) -> Result<Box<dyn Database>> {
    match target {
        // #[cfg(feature = "sqlite")]
        // Target::Sqlite(path) => Ok(Box::new(sqlite::Sqlite::open(path, control)?)),
        #[cfg(feature = "postgres")]
        Target::Postgres(address) => Ok(Box::new(postgres::Postgres::connect(address, control)?)),

        #[cfg(feature = "mysql")]
        Target::MySql(address) => Ok(Box::new(mysql::MySql::connect(address, control)?)),

        #[cfg(feature = "mssql")]
        Target::SqlServer(address) => Ok(Box::new(mssql::SqlServer::connect(address, control)?)),

        Target::Parquet(_) | Target::Arrow(_) => Err(Error::spec(format!("{target} is a file; name a database"))),
        #[allow(unreachable_patterns, reason = "reached when a driver's feature is off")]
        _ => Err(Error::spec(format!("this build has no driver for {target}"))),
    }
}
