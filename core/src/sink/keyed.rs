//! `append_new`, `merge` and `sync` into an existing table.
//!
//! The rows go to temporary tables with the target's types and collations, one for each set of columns that the files
//! have. DELETE, UPDATE and INSERT then do the rest; MERGE is not on every server.

use std::mem::take;

use super::Written;
use super::columns::{Columns, Runs};
use crate::db::{Bulk, Database, Dialect, Generated, NextBatch, TableColumn, TableName};
use crate::spec::ColumnType;
use crate::workers::Workers;
use crate::{Error, Mode, Result, Spec};

pub(super) struct Keyed<'a> {
    pub db: &'a mut dyn Database,
    pub workers: &'a Workers,
    pub spec: &'a Spec,
    pub table: &'a TableName,
    pub columns: &'a Columns,
    /// Tells this load's temporary tables from those of the job's other loads.
    pub number: usize,
}

/// A temporary table of input rows.
struct Part {
    table: TableName,
    positions: Vec<usize>,
    columns: Columns,
    /// Whether a join is quick only if it starts from the target.
    has_only_index: bool,
}

impl Keyed<'_> {
    pub fn write(mut self, runs: &mut Runs<'_>) -> Result<Written> {
        let mut parts: Vec<Part> = Vec::new();
        while let Some(positions) = runs.start()? {
            let known = parts.iter().position(|part| part.positions == positions);
            if known.is_none() {
                parts.push(self.create_part(parts.len(), positions)?);
            }
            let part = &parts[known.unwrap_or(parts.len() - 1)];
            self.fill(part, &mut part.columns.convert_all(self.workers, || runs.next_in_run()))?;
        }
        for part in &parts {
            self.db.index_temporary(&part.table, &self.key())?;
        }
        self.refuse_repeats(&parts)?;

        // Deleting first frees the values of other unique columns for the rows that stay.
        let deleted = match self.spec.mode {
            Mode::Sync => self.delete_absent(&parts, runs)?,
            _ => 0,
        };
        let (mut inserted, mut updated) = (0, 0);
        for part in &parts {
            if self.spec.mode != Mode::AppendNew {
                updated += self.update(part)?;
            }
            inserted += self.insert_absent(part)?;
        }
        let (inserted, updated, deleted) = (Some(inserted), Some(updated), Some(deleted));
        Ok(Written { rows: runs.rows, is_new: false, inserted, updated, deleted })
    }

    fn key(&self) -> Vec<String> {
        self.spec.key_columns().iter().map(|&at| self.columns.targets[at].name.clone()).collect()
    }

    fn create_part(&mut self, index: usize, positions: Vec<usize>) -> Result<Part> {
        let dialect = self.db.dialect();
        let table = dialect.temporary(&format!("fastload_rows_{}_{index}", self.number));
        let columns = self.columns.select(&positions);
        let has_only_index = self.db.create_temporary(&table, &plain(&columns.targets), self.table, &self.key())?;
        Ok(Part { table, positions, columns, has_only_index })
    }

    fn fill(&mut self, part: &Part, next: NextBatch<'_>) -> Result<()> {
        let columns = plain(&part.columns.targets);
        let into =
            Bulk { table: &part.table, columns: &columns, is_staging: true, is_shared: false, workers: self.workers };
        self.db.bulk_write(into, next).map(drop)
    }

    /// The keys differ as bytes, but a collation may ignore case, accents or trailing spaces, and SQL Server
    /// ignores trailing zero bytes.
    fn refuse_repeats(&mut self, parts: &[Part]) -> Result<()> {
        let is_collated = |kind: ColumnType| kind.is_text() || kind == ColumnType::Binary;
        if parts.is_empty() || !self.spec.key_columns().iter().any(|&at| is_collated(self.spec.columns[at].kind)) {
            return Ok(());
        }
        let dialect = self.db.dialect();
        let key = dialect.list(self.key());
        let selects: Vec<_> =
            parts.iter().map(|part| format!("SELECT {key} FROM {}", dialect.table(&part.table))).collect();
        let repeats = format!("1 FROM ({}) k GROUP BY {key} HAVING COUNT(*) > 1", selects.join(" UNION ALL "));
        if self.db.query(&dialect.select_first(1, &repeats), &[])?.is_empty() {
            return Ok(());
        }
        Err(Error::data(format!(
            "two rows have the same key under the collation of {}, which may ignore letter case, accents or trailing \
             spaces; make the keys differ",
            self.table
        )))
    }

    fn delete_absent(&mut self, parts: &[Part], runs: &mut Runs<'_>) -> Result<u64> {
        let mut invalid = None;
        if !runs.invalid_keys.is_empty() {
            let part = self.create_part(parts.len(), self.spec.key_columns())?;
            let mut keys = take(&mut runs.invalid_keys).into_iter().map(|keys| part.columns.convert_fitting(&keys));
            self.fill(&part, &mut || Ok(keys.find(|keys| keys.num_rows() > 0)))?;
            self.db.index_temporary(&part.table, &self.key())?;
            invalid = Some(part);
        }
        let dialect = self.db.dialect();
        let mut sql = match dialect {
            Dialect::SqlServer | Dialect::MySql => format!("DELETE t FROM {} WHERE 1 = 1", self.target()),
            Dialect::Sqlite | Dialect::Postgres => format!("DELETE FROM {} WHERE 1 = 1", self.target()),
        };
        for part in parts.iter().chain(&invalid) {
            sql += &format!(
                " AND NOT EXISTS (SELECT 1 FROM {} AS s WHERE {})",
                dialect.table(&part.table),
                self.same_key()
            );
        }
        self.db.delete_many(self.table, &sql)
    }

    fn update(&mut self, part: &Part) -> Result<u64> {
        let dialect = self.db.dialect();
        let key = self.key();
        let is_updated =
            |column: &&TableColumn| !key.contains(&column.name) && column.generated != Some(Generated::Identity);
        let owner = if dialect == Dialect::MySql { "t." } else { "" };
        let assign = |column: &TableColumn| format!("{owner}{0} = s.{0}", dialect.quote(&column.name));
        let set = part.columns.targets.iter().filter(is_updated).map(assign).collect::<Vec<_>>().join(", ");
        if set.is_empty() {
            return Ok(0);
        }
        let (target, rows, same_key) = (self.target(), dialect.table(&part.table), self.same_key());
        let sql = match dialect {
            Dialect::Sqlite | Dialect::Postgres => {
                format!(
                    "UPDATE{} {target} SET {set} FROM {rows} AS s WHERE {same_key}",
                    self.db.on_conflict(self.table)?
                )
            }
            Dialect::MySql => format!("UPDATE {target} JOIN {rows} AS s ON {same_key} SET {set}"),
            Dialect::SqlServer => format!("UPDATE t SET {set} FROM {target} JOIN {rows} AS s ON {same_key}"),
        };
        self.db.execute(&sql, &[])
    }

    /// A join, since SQLite builds a missing index for that, and not for a subquery.
    fn insert_absent(&mut self, part: &Part) -> Result<u64> {
        let dialect = self.db.dialect();
        let values: Vec<_> =
            part.columns.targets.iter().map(|column| format!("s.{}", dialect.quote(&column.name))).collect();
        let (rows, target, same_key) = (dialect.table(&part.table), self.target(), self.same_key());
        let mut select = format!("SELECT {} FROM {rows} AS s", values.join(", "));
        if part.has_only_index {
            self.db.execute(&format!("DELETE s FROM {target} JOIN {rows} AS s ON {same_key}"), &[])?;
        } else {
            select += &format!(" LEFT JOIN {target} ON {same_key} WHERE t.{} IS NULL", dialect.quote(&self.key()[0]));
        }
        self.db.insert_select(self.table, &part.columns.targets, &select)
    }

    /// The table, as `t`. SQL Server's readers would see half a statement's work between its row locks.
    fn target(&self) -> String {
        let dialect = self.db.dialect();
        let lock = if dialect == Dialect::SqlServer { " WITH (TABLOCKX)" } else { "" };
        format!("{} AS t{lock}", dialect.table(self.table))
    }

    fn same_key(&self) -> String {
        let equal = |name: &String| format!("t.{0} = s.{0}", self.db.dialect().quote(name));
        self.key().iter().map(equal).collect::<Vec<_>>().join(" AND ")
    }
}

/// The columns as a temporary table has them.
fn plain(columns: &[TableColumn]) -> Vec<TableColumn> {
    let plain =
        |column: &TableColumn| TableColumn { nullable: true, has_default: false, generated: None, ..column.clone() };
    columns.iter().map(plain).collect()
}
