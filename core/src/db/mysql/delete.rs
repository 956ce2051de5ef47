//! Deleting from a table that points at itself. InnoDB checks each row as it goes, not the statement at its end.

use super::{MySql, SQL, parts};
use crate::Result;
use crate::db::{Database, Row, TableName};

/// Each level takes a pass over the table.
const MAX_LEVELS: usize = 100;

const OWN_REFERENCES: &str = "
    SELECT constraint_name, column_name, referenced_column_name FROM information_schema.key_column_usage
    WHERE table_schema = ? AND table_name = ?
        AND BINARY referenced_table_schema = table_schema AND BINARY referenced_table_name = table_name
    ORDER BY constraint_name";

impl MySql {
    /// Runs a DELETE from `table AS t` on the rows that no other points at, level by level. It does nothing
    /// in a table that does not point at itself.
    pub(super) fn delete_leaves(&mut self, table: &TableName, sql: &str) -> Result<u64> {
        let references = self.query(OWN_REFERENCES, &parts(table))?;
        let keys = references.chunk_by(|one, next| one[0].text() == next[0].text());
        let is_leaf: String = keys.map(|key| unreferenced(table, key)).collect();
        let levels = if references.is_empty() { 0 } else { MAX_LEVELS };
        let mut deleted = 0;
        for _ in 0..levels {
            match self.execute(&format!("{sql}{is_leaf}"), &[])? {
                0 => break,
                rows => deleted += rows,
            }
        }
        Ok(deleted)
    }
}

/// The condition that no row points at `t` by one foreign key. `DISTINCT` makes the server read a copy, as a DELETE
/// may not read its own table.
fn unreferenced(table: &TableName, key: &[Row]) -> String {
    let names = |at: usize| key.iter().map(move |row| SQL.quote(row[at].text().unwrap_or_default()));
    let pointers = names(1).collect::<Vec<_>>().join(", ");
    let equal: Vec<_> = names(1).zip(names(2)).map(|(from, to)| format!("p.{from} = t.{to}")).collect();
    let (table, equal) = (SQL.table(table), equal.join(" AND "));
    format!(" AND NOT EXISTS (SELECT 1 FROM (SELECT DISTINCT {pointers} FROM {table}) AS p WHERE {equal})")
}
