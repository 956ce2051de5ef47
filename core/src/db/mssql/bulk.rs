//! Bulk copy.
//!
//! Rows go straight into the table in one `INSERT BULK`. What the driver cannot send that way goes through the relay, a
//! temporary table of plain types, and from there by one `INSERT … SELECT`: all rows, if the driver would misdeclare a
//! column, and otherwise only those with a value past its 64 KiB.

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use tiberius::SqlBulkCopyOption::{CheckConstraints, FireTriggers, KeepIdentity, KeepNulls, TableLock};
use tiberius::{BulkLoadRequest, TokenRow, TypeInfo, VarLenType};

use super::SQL;
use super::catalog::drops_repeated_keys;
use super::cells::{Cells, cells};
use super::login::Socket;
use super::session::{Server, Session, failure};
use super::types::{SOUND_NVARCHAR_UNITS, declare};
use crate::db::{Bulk, Generated, NextBatch, TableColumn, TableName};
use crate::rules::{Charset, Takes};
use crate::spec::ColumnType;
use crate::{Error, Result};

const RELAY: &str = "fastload_relay";
/// The length that stands for `(max)`, which the driver takes for a limit in bytes.
const MAX: usize = 0xFFFF;
/// 38 digits, a sign, a point and a zero.
const LONGEST_DECIMAL: u32 = 41;

pub(super) fn write(session: &mut Session, into: Bulk<'_>, next: NextBatch<'_>) -> Result<u64> {
    let direct = Route::direct(session, into)?;
    let mut relay = None;
    let mut rows = 0;
    loop {
        let route = match &direct {
            Some(route) => route,
            None => Relay::open(&mut relay, session, into.columns).map(|relay| &relay.route)?,
        };
        let Copied { sent, counted, oversized } = route.copy(session, next)?;
        if !counted.contains(&sent) && drops_repeated_keys(session, into.table)? {
            return Err(rows_dropped(into.table));
        }
        rows += sent;
        let Some((batch, oversized)) = oversized else { break };
        Relay::open(&mut relay, session, into.columns)?.insert(session, &batch, &oversized)?;
        rows += oversized.len() as u64;
    }
    if let Some(relay) = relay {
        relay.empty_into(session, into)?;
    }
    Ok(rows)
}

pub(super) fn insert_select(
    session: &mut Session,
    into: &TableName,
    columns: &[TableColumn],
    select: &str,
) -> Result<u64> {
    let (table, names) = (SQL.table(into), SQL.list(columns.iter().map(|column| &column.name)));
    let mut expected = None;
    if drops_repeated_keys(session, into)? {
        expected = Some(session.row(&format!("SELECT COUNT_BIG(*) FROM ({select}) AS selected"), &[])?);
    }
    let has_identity = columns.iter().any(|column| column.generated == Some(Generated::Identity));
    if has_identity {
        session.execute(&format!("SET IDENTITY_INSERT {table} ON"))?;
    }
    let rows = session.execute(&format!("INSERT INTO {table} WITH (TABLOCK) ({names}) {select}"))?;
    if has_identity {
        session.execute(&format!("SET IDENTITY_INSERT {table} OFF"))?;
    }
    if expected.is_some_and(|expected| expected != [rows.into()]) { Err(rows_dropped(into)) } else { Ok(rows) }
}

fn rows_dropped(table: &TableName) -> Error {
    Error::target(format!("{table} took fewer rows than were sent; an index with IGNORE_DUP_KEY drops repeated keys"))
        .blaming_rows(true)
}

/// A table's quoted names, and its types as the driver will learn them.
struct Route {
    table: String,
    columns: Vec<String>,
    wires: Vec<TypeInfo>,
}

/// What one `INSERT BULK` did.
struct Copied {
    sent: u64,
    /// The server's counts: its own, and those of any triggers' statements.
    counted: Vec<u64>,
    /// The batch at which it stopped, and its rows that were left out.
    oversized: Option<(RecordBatch, Vec<usize>)>,
}

impl Route {
    fn new(session: &mut Session, table: &TableName, columns: &[TableColumn]) -> Result<Self> {
        let (table, columns) = (SQL.table(table), Vec::from_iter(columns.iter().map(|column| SQL.quote(&column.name))));
        let names: Vec<_> = columns.iter().map(String::as_str).collect();
        let metadata =
            session.lend(|client, runtime| runtime.wait(client.column_metadata(&table, &names))?.map_err(failure))?;
        Ok(Self { table, columns, wires: metadata.into_iter().map(|column| column.base.ty).collect() })
    }

    /// The route straight into a table, if the driver can take it.
    fn direct(session: &mut Session, into: Bulk<'_>) -> Result<Option<Self>> {
        let mut names = into.columns.iter().map(|column| &column.name).chain([&into.table.name]);
        let would_skip_triggers = session.server.is_babelfish && !into.is_staging;
        if would_skip_triggers || names.any(|name| name.contains(|c: char| c.is_ascii_control())) {
            return Ok(None);
        }
        let route = Self::new(session, into.table, into.columns)?;
        let is_sound =
            route.wires.iter().zip(into.columns).all(|(wire, column)| is_sound(wire, column, session.server));
        Ok(is_sound.then_some(route))
    }

    /// Sends batches until the last, or until one that has an oversized row.
    fn copy(&self, session: &mut Session, next: NextBatch<'_>) -> Result<Copied> {
        let names: Vec<_> = self.columns.iter().map(String::as_str).collect();
        // Connections share the table lock of a heap. On a user's table, it keeps readers from seeing half a load.
        let hints = CheckConstraints | FireTriggers | KeepNulls | KeepIdentity | TableLock;
        let mut batch = next()?;
        if batch.is_none() {
            return Ok(Copied { sent: 0, counted: vec![0], oversized: None });
        }
        session.lend(|client, runtime| {
            let start = client.bulk_insert_with_options(&self.table, &names, hints, &[]);
            let mut request = runtime.wait(start)?.map_err(failure)?;
            let (mut sent, mut oversized) = (0, None);
            while let Some(rows) = batch {
                let left_out = self.oversized_rows(&rows);
                runtime.wait(self.send(&mut request, &rows, &left_out))?.map_err(failure)?;
                sent += (rows.num_rows() - left_out.len()) as u64;
                if !left_out.is_empty() {
                    oversized = Some((rows, left_out));
                    break;
                }
                batch = next()?;
            }
            let counted = runtime.wait(request.finalize())?.map_err(failure)?.into_iter().collect();
            Ok(Copied { sent, counted, oversized })
        })
    }

    async fn send<'a>(
        &self,
        request: &mut BulkLoadRequest<'a, Socket>,
        batch: &RecordBatch,
        left_out: &[usize],
    ) -> tiberius::Result<()> {
        let columns = self.cells(batch);
        for index in (0..batch.num_rows()).filter(|index| left_out.binary_search(index).is_err()) {
            let mut row = TokenRow::with_capacity(columns.len());
            columns.iter().for_each(|cell| row.push(cell(index)));
            // SAFETY: the signature asks that borrowed text outlive the request, but `send` consumes the row, encodes
            // it into a buffer of its own and keeps nothing else. Cargo.toml pins the version of which this is known.
            let row = unsafe { std::mem::transmute::<TokenRow<'_>, TokenRow<'a>>(row) };
            request.send(row).await?;
        }
        Ok(())
    }

    fn cells<'a>(&self, batch: &'a RecordBatch) -> Vec<Cells<'a>> {
        batch.columns().iter().zip(&self.wires).map(|(array, wire)| cells(array.as_ref(), wire)).collect()
    }

    /// The rows, in order, with a `(max)` value that may be too long for the driver. UTF-16 at most doubles a text.
    fn oversized_rows(&self, batch: &RecordBatch) -> Vec<usize> {
        let mut rows = Vec::new();
        for (array, wire) in batch.columns().iter().zip(&self.wires) {
            let (offsets, limit) = match (array.as_string_opt::<i32>(), array.as_binary_opt::<i32>()) {
                _ if !matches!(wire, TypeInfo::VarLenSized(sized) if sized.len() == MAX) => continue,
                (Some(texts), _) => (texts.offsets(), MAX / 2),
                (_, Some(binaries)) => (binaries.offsets(), MAX),
                _ => continue,
            };
            rows.extend(offsets.lengths().enumerate().filter(|&(_, length)| length > limit).map(|(row, _)| row));
        }
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}

/// Whether the driver declares and encodes a column as the server will read it.
fn is_sound(wire: &TypeInfo, column: &TableColumn, server: Server) -> bool {
    use VarLenType::{BigChar, BigVarChar, DatetimeOffsetn, Datetimen, Image, NChar, NVarchar, Text, Timen};
    match wire {
        _ if travels_as_text(column, server) => false,
        TypeInfo::FixedLen(fixed) => *fixed != tiberius::FixedLenType::Datetime4,
        TypeInfo::VarLenSizedPrecision { .. } => true,
        TypeInfo::Xml { .. } | TypeInfo::Udt(_) => false,
        TypeInfo::VarLenSized(sized) => match sized.r#type() {
            NVarchar | NChar => sized.len() <= 2 * SOUND_NVARCHAR_UNITS || sized.len() == MAX,
            // The statement names no collation, so the bytes are read in the default code page.
            BigVarChar | BigChar | Text => server.code_page.is_some_and(|page| {
                column.capacity.charset == Some(Charset::CodePage(page))
                    && sized.collation().is_some_and(|collation| collation.encoding() == Ok(page))
            }),
            // These are declared with no scale, which means the finest.
            Timen | DatetimeOffsetn => sized.len() == 7 || server.is_babelfish,
            Datetimen => sized.len() == 8,
            Image => false,
            _ => true,
        },
    }
}

/// Whether a column's values arrive exactly only as text.
fn travels_as_text(column: &TableColumn, server: Server) -> bool {
    match column.capacity.takes {
        // The driver sends as few bytes as a value needs, and Babelfish reads 16 regardless. The driver also counts a
        // digit before the point where the column has none.
        Takes::Type(ColumnType::Decimal { precision, scale }) => server.is_babelfish || scale == precision,
        // Babelfish passes a time through a float, and can lose a microsecond.
        Takes::Type(ColumnType::Time) => server.is_babelfish,
        _ => false,
    }
}

struct Relay {
    route: Route,
    /// Its columns, each converted for the table.
    select: String,
}

impl Relay {
    /// The relay in `slot`, created if need be.
    fn open<'a>(slot: &'a mut Option<Self>, session: &mut Session, columns: &[TableColumn]) -> Result<&'a Self> {
        let relay = slot.take().map_or_else(|| Self::create(session, columns), Ok)?;
        Ok(slot.insert(relay))
    }

    fn create(session: &mut Session, columns: &[TableColumn]) -> Result<Self> {
        let (mut plain, mut select) = (Vec::new(), Vec::new());
        for (index, column) in columns.iter().enumerate() {
            let name = format!("c{index}");
            let (kind, value) = match column.capacity.takes {
                Takes::Type(kind) if travels_as_text(column, session.server) => {
                    let (declared, _) = declare(kind, false, session.server);
                    (ColumnType::Varchar(LONGEST_DECIMAL), format!("CAST({name} AS {declared}) AS {name}"))
                }
                Takes::Type(kind) => (kind, name.clone()),
                _ => return Err(Error::target(format!("column {} has a type that cannot be loaded", column.name))),
            };
            let (declared, _) = declare(kind, false, session.server);
            plain.push(TableColumn { name, declared, nullable: true, ..TableColumn::default() });
            select.push(value);
        }
        let table = SQL.temporary(RELAY);
        session.execute(&SQL.create_temporary(&table, &plain))?;
        Ok(Self { route: Route::new(session, &table, &plain)?, select: select.join(", ") })
    }

    fn insert(&self, session: &mut Session, batch: &RecordBatch, rows: &[usize]) -> Result<()> {
        let columns = self.route.cells(batch);
        let insert = format!("INSERT INTO {} VALUES ({})", self.route.table, vec!["?"; columns.len()].join(", "));
        for &row in rows {
            let values =
                columns.iter().zip(batch.columns()).map(|(cell, array)| array.is_valid(row).then(|| cell(row)));
            session.execute_with(&insert, &Vec::from_iter(values))?;
        }
        Ok(())
    }

    fn empty_into(self, session: &mut Session, into: Bulk<'_>) -> Result<()> {
        if into.is_shared {
            // Two connections that each kept their bulk lock while they waited to insert would deadlock.
            session.commit()?;
            session.begin()?;
        }
        let relay = &self.route.table;
        let select = format!("SELECT {} FROM {relay}", self.select);
        insert_select(session, into.table, into.columns, &select)?;
        session.execute(&format!("DROP TABLE {relay}")).map(drop)
    }
}
