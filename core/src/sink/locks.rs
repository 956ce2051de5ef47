//! The lock of a table, and its staging table.
//!
//! Both are named after the table's key. So a staging table is in use exactly while its lock is held, and whoever gets
//! the lock may drop what a killed load left.

use std::sync::Arc;
use std::time::Duration;

use crate::db::{Database, Swap, TableName, own_tables};
use crate::{Error, Result, Spec};

/// How long cleaning up waits for the server to notice that the failed connection is gone.
const RELOCK_WAIT: Duration = Duration::from_secs(3);
const STAGING_PREFIX: &str = "fastload_stage_";

pub(super) fn staging_table(table: &TableName) -> TableName {
    table.sibling(&format!("{STAGING_PREFIX}{}", table.key()))
}

/// The resolved name of a resolved spec's table.
pub(crate) fn table_of(db: &mut dyn Database, spec: &Spec) -> Result<TableName> {
    let name = spec.table.as_deref().ok_or_else(|| Error::spec("no table is named; give `table` or --table"))?;
    let table = db.resolve(&TableName::parse(name)?)?;
    if own_tables::NAMES.contains(&table.name.as_str()) {
        return Err(Error::spec(format!("{table} is one of fastload's own tables; name another")));
    }
    Ok(table)
}

/// Locks the specs' tables in name order, so that two jobs cannot deadlock, and gives them in that order.
pub(crate) fn lock_tables(db: &mut dyn Database, specs: &[Arc<Spec>], wait: Duration) -> Result<Vec<TableName>> {
    let mut tables = specs.iter().map(|spec| table_of(db, spec)).collect::<Result<Vec<_>>>()?;
    tables.sort();
    tables.dedup();
    for table in &tables {
        if !db.lock(&lock_name(&table.key()), wait)? {
            return Err(Error::target(format!("another load of {table} is still running after {} s", wait.as_secs())));
        }
    }
    Ok(tables)
}

fn lock_name(key: &str) -> String {
    format!("fastload_{key}")
}

/// Drops the staging tables, beside the tables whose locks are held, that no other load is using.
pub(super) fn sweep(db: &mut dyn Database, held: &[TableName]) -> Result<()> {
    let keys: Vec<_> = held.iter().map(TableName::key).collect();
    for table in held.chunk_by(|one, other| one.schema == other.schema).map(|schema| &schema[0]) {
        for name in db.tables(table.schema.as_deref(), STAGING_PREFIX)? {
            let is_key = |key: &&str| key.len() == keys[0].len() && key.bytes().all(|byte| byte.is_ascii_hexdigit());
            let Some(key) = name.trim_end_matches(Swap::RETIRED).strip_prefix(STAGING_PREFIX).filter(is_key) else {
                continue;
            };
            if keys.iter().any(|held| held == key) {
                drop_table(db, &table.sibling(&name))?;
            } else if db.lock(&lock_name(key), Duration::ZERO)? {
                // It may belong to a login whose tables this one cannot drop.
                drop_table(db, &table.sibling(&name)).ok();
                db.unlock(&lock_name(key))?;
            }
        }
    }
    Ok(())
}

/// Drops what a failed load had to commit: its staging tables, and the targets that it `created`.
pub(super) fn drop_leftovers(db: &mut dyn Database, specs: &[Arc<Spec>], created: &[TableName]) -> Result<()> {
    let held = lock_tables(db, specs, RELOCK_WAIT)?;
    sweep(db, &held)?;
    for table in created {
        // Another load may have filled it since the lock was lost.
        if is_empty(db, table)? {
            drop_table(db, table)?;
        }
    }
    Ok(())
}

pub(super) fn is_empty(db: &mut dyn Database, table: &TableName) -> Result<bool> {
    let sql = db.dialect().select_first(1, &format!("1 FROM {}", db.dialect().table(table)));
    Ok(db.query(&sql, &[])?.is_empty())
}

fn drop_table(db: &mut dyn Database, table: &TableName) -> Result<()> {
    db.execute(&format!("DROP TABLE {}", db.dialect().table(table)), &[]).map(drop)
}
