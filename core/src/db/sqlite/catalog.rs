//! What SQLite's catalog says of a table.

use super::{Sqlite, failure};
use crate::Result;
use crate::db::database::not_a_table;
use crate::db::{Database, Dialect, Generated, Row, Table, TableColumn, TableName};
use crate::rules::{Capacity, Takes};
use crate::spec::ColumnType;

/// The tables whose foreign keys point at the table given as parameter.
const REFERRERS: &str = "SELECT DISTINCT t.name FROM sqlite_schema t, pragma_foreign_key_list(t.name) f \
    WHERE t.type = 'table' AND f.\"table\" = ?1 COLLATE NOCASE";

impl Sqlite {
    pub(super) fn names(&mut self, sql: &str, param: &str) -> Result<Vec<String>> {
        self.texts(sql, &[param.into()])
    }

    pub(super) fn read_table(&mut self, table: &TableName) -> Result<Option<Table>> {
        let name = [table.name.as_str().into()];
        let found = self.query("SELECT type, strict FROM pragma_table_list(?) WHERE schema = 'main'", &name)?;
        let Some(found) = found.first() else { return Ok(None) };
        if found[0].text() == Some("view") {
            return Err(not_a_table(table));
        }
        // Of all primary keys only the rowid has no index.
        let sql = "SELECT name, upper(type), \"notnull\", dflt_value IS NOT NULL, hidden, \
            pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk') FROM pragma_table_xinfo(?1)";
        let rows = self.query(sql, &name)?;
        let columns = rows.iter().map(|row| self.read_column(table, row, found[1].is_true()));
        Ok(Some(Table { columns: columns.collect::<Result<_>>()? }))
    }

    fn read_column(&self, table: &TableName, row: &Row, is_strict: bool) -> Result<TableColumn> {
        let name = row[0].text().unwrap_or_default();
        let (affinity, takes) = affinity(row[1].text().unwrap_or_default(), is_strict);
        let is_rowid = row[5].is_true();
        let (_, collation, ..) = self.connection.column_metadata(Some("main"), &table.name, name).map_err(failure)?;
        let declared = match collation.as_ref().map(|collation| collation.to_string_lossy()) {
            Some(collation) if collation != "BINARY" => {
                format!("{affinity} COLLATE {}", Dialect::Sqlite.quote(&collation))
            }
            _ => affinity.to_owned(),
        };
        Ok(TableColumn {
            name: name.to_owned(),
            declared,
            capacity: Capacity { takes, refuses_nan: true, ..Capacity::default() },
            // The rowid would turn a NULL into the next number.
            nullable: !row[2].is_true() && !is_rowid,
            has_default: row[3].is_true() || is_rowid,
            generated: row[4].is_true().then_some(Generated::Computed),
        })
    }

    /// Whether `_rowid_` means the table's rowid.
    pub(super) fn has_rowid(&mut self, table: &TableName) -> Result<bool> {
        let sql = "SELECT name FROM pragma_table_list(?1) WHERE NOT wr \
            AND NOT EXISTS (SELECT 1 FROM pragma_table_xinfo(?1) WHERE name = '_rowid_' COLLATE NOCASE)";
        Ok(!self.names(sql, &table.name)?.is_empty())
    }

    /// Whether the table's definition has an `ON CONFLICT` clause.
    pub(super) fn resolves_conflicts(&mut self, table: &TableName) -> Result<bool> {
        let definitions = self.names("SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ?", &table.name)?;
        Ok(definitions.iter().any(|sql| mentions(sql, "conflict")))
    }

    pub(super) fn read_dependents(&mut self, table: &TableName) -> Result<Vec<String>> {
        let referrers = self.names(REFERRERS, &table.name)?;
        let mut found: Vec<_> = referrers.iter().map(|name| format!("a foreign key of {name}")).collect();
        let referred = self.names("SELECT \"table\" FROM pragma_foreign_key_list(?)", &table.name)?;
        if !referred.is_empty() && !referrers.contains(&table.name) {
            found.push(format!("a foreign key of {table}"));
        }
        // SQLite records no dependencies, so look for the name in the definitions.
        let definitions =
            self.query("SELECT type, name, sql FROM sqlite_schema WHERE type IN ('view', 'trigger')", &[])?;
        for row in &definitions {
            let [kind, name, sql] = [0, 1, 2].map(|index| row[index].text().unwrap_or_default());
            if mentions(sql, &table.name) {
                found.push(format!("{kind} {name}"));
            }
        }
        Ok(found)
    }

    pub(super) fn read_cascades(&mut self, table: &TableName) -> Result<Vec<String>> {
        self.names(&format!("{REFERRERS} AND f.on_delete NOT IN ('NO ACTION', 'RESTRICT')"), &table.name)
    }
}

/// A declared type's affinity, by SQLite's own rules, and what that takes.
fn affinity(declared: &str, is_strict: bool) -> (&'static str, Takes) {
    let has = |words: &[&str]| words.iter().any(|word| declared.contains(word));
    match declared {
        "INT" | "INTEGER" if is_strict => ("INTEGER", Takes::Type(ColumnType::BigInt)),
        "BLOB" if is_strict => ("BLOB", Takes::Type(ColumnType::Binary)),
        _ if has(&["INT"]) => ("INTEGER", Takes::AnyStorageClass { numeric_affinity: true }),
        _ if has(&["CHAR", "CLOB", "TEXT"]) => ("TEXT", Takes::Type(ColumnType::Text)),
        _ if has(&["BLOB"]) || declared.is_empty() || (is_strict && declared == "ANY") => {
            ("BLOB", Takes::AnyStorageClass { numeric_affinity: false })
        }
        _ if has(&["REAL", "FLOA", "DOUB"]) => ("REAL", Takes::Type(ColumnType::Double)),
        _ => ("NUMERIC", Takes::AnyStorageClass { numeric_affinity: true }),
    }
}

/// Whether SQL holds a name as a whole word, in any letter case.
fn mentions(sql: &str, name: &str) -> bool {
    let (sql, name) = (sql.to_ascii_lowercase(), name.to_ascii_lowercase());
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let stands_alone =
        |(at, found): (usize, &str)| !sql[..at].ends_with(is_word) && !sql[at + found.len()..].starts_with(is_word);
    sql.match_indices(&name).any(stands_alone) || sql.contains(&Dialect::Sqlite.quote(&name))
}
