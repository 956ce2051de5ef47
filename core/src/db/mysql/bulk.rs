//! Rows to the server: `LOAD DATA LOCAL` from memory, or `INSERT` where the server has that off.

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use mysql_async::prelude::Queryable;

use super::{MySql, SERVER, SQL, cause_in_rows, row_fault};
use crate::db::wire::text::Text;
use crate::db::wire::{PIECE_BYTES, send_encoded};
use crate::db::{Bulk, NextBatch, TableColumn};
use crate::rules::Takes;
use crate::spec::ColumnType;
use crate::{Error, Result};

impl MySql {
    /// One statement a batch, so that a fault shows at once and a slow input cannot time the server out.
    pub(super) fn load_data(&mut self, into: Bulk<'_>, next: NextBatch<'_>) -> Result<u64> {
        let statement = load_statement(into);
        let mut total = 0;
        send_encoded(Text::LoadData, into.workers, next, |batch| {
            let packets = stream::iter(batch.pieces.into_iter().flat_map(packets).map(Ok));
            // This handler serves one request, whatever file the server names. There is no other, so no file is read.
            self.conn().set_infile_handler(async { Ok(packets.boxed()) });
            let stored = self.store(statement.as_bytes())?;
            total += stored;
            check_count(stored, batch.rows)
        })?;
        Ok(total)
    }

    pub(super) fn insert(&mut self, into: Bulk<'_>, next: NextBatch<'_>) -> Result<u64> {
        let names = SQL.list(into.columns.iter().map(|column| &column.name));
        let start = format!("INSERT INTO {} ({names}) VALUES ", SQL.table(into.table));
        let mut total = 0;
        send_encoded(Text::Tuples, into.workers, next, |batch| {
            let statements = batch.pieces.iter().map(|tuples| [start.as_bytes(), tuples].concat());
            let stored = statements.map(|statement| self.store(&statement)).sum::<Result<u64>>()?;
            total += stored;
            check_count(stored, batch.rows)
        })?;
        Ok(total)
    }

    /// With LOCAL the server drops or changes a bad row and only warns, even in strict mode. So a warning is a failure.
    fn store(&mut self, statement: &[u8]) -> Result<u64> {
        self.wait(async |conn| conn.query_drop(statement).await)?;
        if self.conn().get_warnings() == 0 {
            return Ok(self.conn().affected_rows());
        }
        let warning = self.wait(async |conn| conn.query_first::<(String, u16, String), _>("SHOW WARNINGS").await)?;
        let (_, code, words) = warning.unwrap_or_default();
        Err(row_fault(cause_in_rows(code).unwrap_or("a row would not be stored as it is"), code, words))
    }
}

fn check_count(stored: u64, sent: u64) -> Result<()> {
    if stored != sent {
        return Err(Error::target(format!("{SERVER} stored {stored} of a batch of {sent} rows")));
    }
    Ok(())
}

/// Bytes and bits have no spelling as text, so they pass through a variable.
fn load_statement(into: Bulk<'_>) -> String {
    let (mut fields, mut settings) = (Vec::new(), Vec::new());
    for (index, column) in into.columns.iter().enumerate() {
        let (name, variable) = (SQL.quote(&column.name), format!("@fastload_{index}"));
        if column.capacity.takes == Takes::Type(ColumnType::Binary) {
            settings.push(format!("{name} = UNHEX({variable})"));
        } else if column.declared.starts_with("bit(") {
            settings.push(format!("{name} = CAST({variable} AS UNSIGNED)"));
        } else {
            fields.push(name);
            continue;
        }
        fields.push(variable);
    }
    let set = if settings.is_empty() { "" } else { "SET" };
    let (table, fields, settings) = (SQL.table(into.table), fields.join(", "), settings.join(", "));
    // The server reads bytes faster than characters.
    let charset = if into.columns.iter().all(takes_utf8_as_bytes) { "binary" } else { "utf8mb4" };
    format!("LOAD DATA LOCAL INFILE 'rows' INTO TABLE {table} CHARACTER SET {charset} ({fields}) {set} {settings}")
}

/// Other character sets need converting, and types such as `json` and `uuid` give bytes another meaning.
fn takes_utf8_as_bytes(column: &TableColumn) -> bool {
    if !matches!(column.capacity.takes, Takes::Type(kind) if kind.is_text() || kind == ColumnType::Uuid) {
        return true;
    }
    let (kind, collation) = column.declared.rsplit_once(" COLLATE ").unwrap_or((&column.declared, "utf8mb4_"));
    (kind.starts_with("varchar(") || kind.starts_with("char(") || kind.ends_with("text"))
        && collation.starts_with("utf8mb4_")
}

/// A long row must not make a packet longer than `max_allowed_packet`.
fn packets(mut piece: Bytes) -> impl Iterator<Item = Bytes> {
    std::iter::from_fn(move || (!piece.is_empty()).then(|| piece.split_to(piece.len().min(2 * PIECE_BYTES))))
}
