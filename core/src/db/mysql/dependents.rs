//! What else a change to a table would reach. The catalog shows only what the login has rights on.

use mysql_async::prelude::Queryable;

use super::{MySql, SQL, parts};
use crate::db::{Database, TableName};
use crate::{Error, Result};

const VIEWS: &str = "
    SELECT CONCAT('view ', table_name) FROM information_schema.views WHERE LOCATE(?, view_definition)";

const TRIGGERS: &str = "
    SELECT CONCAT('trigger ', trigger_name) FROM information_schema.triggers
    WHERE event_object_schema = ? AND event_object_table = ?";

const FOREIGN_KEYS: &str = "
    SELECT CONCAT('foreign key ', constraint_name) FROM information_schema.referential_constraints
    WHERE (?, ?) IN ((constraint_schema, table_name), (unique_constraint_schema, referenced_table_name))";

const CASCADES: &str = "
    SELECT DISTINCT constraint_schema, table_name FROM information_schema.referential_constraints
    WHERE unique_constraint_schema = ? AND referenced_table_name = ? AND delete_rule NOT IN ('RESTRICT', 'NO ACTION')";

const INDEXES: &str = "SELECT index_name FROM information_schema.statistics WHERE table_schema = ? AND table_name = ?";

/// MariaDB hides the foreign keys of a table that the login may only read.
const READ_ONLY: &str = "
    SELECT table_name FROM information_schema.columns WHERE table_schema = ? AND privileges = 'select' LIMIT 1";

const NO_SUCH_TABLE: u16 = 1146;
const DENIED: [u16; 2] = [1044, 1142];

impl MySql {
    pub(super) fn read_dependents(&mut self, table: &TableName) -> Result<Vec<String>> {
        let views = self.texts(VIEWS, &[SQL.table(table).into()])?;
        Ok([views, self.texts(FOREIGN_KEYS, &parts(table))?, self.texts(TRIGGERS, &parts(table))?].concat())
    }

    pub(super) fn read_cascades(&mut self, table: &TableName) -> Result<Vec<TableName>> {
        let seen: Vec<_> = self.query(CASCADES, &parts(table))?.iter().map(|row| TableName::from_row(row)).collect();
        if seen.iter().any(|name| name != table) {
            return Ok(seen);
        }
        let mut may_cascade = self.can_be_referenced(table)?;
        if self.is_mariadb && may_cascade {
            // The first time, the server may also open its statistics.
            let mut opens_more = || Ok::<_, Error>(self.tables_opened_by_delete(table)? > 1 + seen.len() as i64);
            may_cascade = opens_more()? && opens_more()?;
            if may_cascade && self.texts(TRIGGERS, &parts(table))?.is_empty() {
                return Err(Error::spec(format!(
                    "deleting from {table} would cascade through a foreign key or a trigger that this login cannot see; \
                     use mode `merge`, or to see which, grant it REFERENCES on the database and TRIGGER on the table"
                )));
            }
        }
        if may_cascade && !self.sees_all_beside(table)? {
            return Err(Error::spec(format!(
                "this login cannot see whether deleting from {table} would cascade through a foreign key; \
                 use mode `merge`, or grant it REFERENCES on the database"
            )));
        }
        Ok(seen)
    }

    /// A foreign key needs an index on the table that it points at.
    fn can_be_referenced(&mut self, table: &TableName) -> Result<bool> {
        Ok(!self.texts(INDEXES, &parts(table))?.is_empty())
    }

    /// Whether the login has a right on the table's whole database, by role or not. Only then is it told that a table
    /// is missing.
    fn sees_all_beside(&mut self, table: &TableName) -> Result<bool> {
        if self.is_mariadb && !self.texts(READ_ONLY, &[table.schema.clone().into()])?.is_empty() {
            return Ok(false);
        }
        let sql = format!("SHOW CREATE TABLE {}", SQL.table(&table.sibling("fastload_absent")));
        self.wait(async |conn| match conn.query_drop(sql).await {
            Err(mysql_async::Error::Server(refused)) if refused.code == NO_SUCH_TABLE => Ok(true),
            Err(mysql_async::Error::Server(refused)) if DENIED.contains(&refused.code) => Ok(false),
            outcome => outcome.map(|()| true),
        })
    }

    /// MariaDB opens every table that a delete could change, whatever the login's rights, even for no rows.
    fn tables_opened_by_delete(&mut self, table: &TableName) -> Result<i64> {
        let opened = |db: &mut Self| -> Result<i64> {
            Ok(db.counter("Table_open_cache_hits")? + db.counter("Table_open_cache_misses")?)
        };
        let before = opened(self)?;
        self.run(&format!("DELETE FROM {} WHERE 0", SQL.table(table)))?;
        Ok(opened(self)? - before)
    }
}
