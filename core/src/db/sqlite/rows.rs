//! An Arrow batch as a virtual table, so that one `INSERT … SELECT` takes all its rows with nothing bound or copied.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::sync::{Arc, Mutex};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, BinaryArray, RecordBatch, StringArray};
use arrow_buffer::{NullBuffer, ScalarBuffer};
use arrow_schema::DataType;
use rusqlite::types::{Assign, ToSql};
use rusqlite::vtab::{Context, Filters, IndexInfo, Module, VTab, VTabConnection, VTabCursor};
use rusqlite::{Connection, Result, ffi};

/// The name of the virtual table.
pub(super) const NAME: &str = "fastload_batch";

/// What the virtual table shows.
#[derive(Clone)]
pub(super) struct Shown {
    width: usize,
    batch: Arc<Mutex<Option<RecordBatch>>>,
}

impl Shown {
    pub fn register(connection: &Connection, width: usize) -> Result<Self> {
        const MODULE: Module<BatchTable> = Module::eponymous_only_module();
        let shown = Self { width, batch: Arc::default() };
        connection.create_module(NAME, &MODULE, Some(shown.clone()))?;
        Ok(shown)
    }

    /// Shows a batch while a statement runs. SQLite borrows its text for that long.
    pub fn during<T>(&self, batch: RecordBatch, statement: impl FnOnce() -> T) -> T {
        let show = |batch| *self.batch.lock().expect("nothing panics under this lock") = batch;
        show(Some(batch));
        let outcome = statement();
        show(None);
        outcome
    }
}

#[repr(C)]
struct BatchTable {
    base: ffi::sqlite3_vtab,
    shown: Shown,
}

// SAFETY: only SQLite touches the pointers in `base`, on the thread that holds the connection.
unsafe impl Send for BatchTable {}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab`.
unsafe impl VTab for BatchTable {
    type Aux = Shown;
    type Cursor<'a> = Cursor<'a>;

    fn connect(
        _connection: &mut VTabConnection,
        shown: Option<&Shown>,
        _module: &str,
        _database: &str,
        _table: &str,
        _args: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let shown = shown.expect("the module is registered with its rows").clone();
        let columns: Vec<_> = (0..shown.width).map(|index| format!("c{index}")).collect();
        let schema = CString::new(format!("CREATE TABLE x({})", columns.join(",")))?;
        Ok((schema.into(), Self { base: ffi::sqlite3_vtab::default(), shown }))
    }

    fn best_index(&self, _info: &mut IndexInfo) -> Result<bool> {
        Ok(true)
    }

    fn open(&self) -> Result<Cursor<'_>> {
        Ok(Cursor {
            base: ffi::sqlite3_vtab_cursor::default(),
            shown: &self.shown,
            columns: Vec::new(),
            row: 0,
            rows: 0,
        })
    }
}

#[repr(C)]
struct Cursor<'a> {
    base: ffi::sqlite3_vtab_cursor,
    shown: &'a Shown,
    columns: Vec<Column>,
    row: usize,
    rows: usize,
}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(&mut self, _plan: c_int, _plan_name: Option<&CStr>, _args: &Filters<'_>) -> Result<()> {
        let batch = self.shown.batch.lock().expect("nothing panics under this lock");
        self.columns = batch.iter().flat_map(RecordBatch::columns).map(Column::new).collect();
        self.rows = batch.as_ref().map_or(0, RecordBatch::num_rows);
        self.row = 0;
        Ok(())
    }

    fn next(&mut self) -> Result<()> {
        self.row += 1;
        Ok(())
    }

    fn eof(&self) -> bool {
        self.row >= self.rows
    }

    #[inline]
    fn column(&self, context: &mut Context, index: c_int) -> Result<()> {
        let Column { nulls, values } = &self.columns[index as usize];
        match values {
            // A result that is not set is NULL.
            _ if nulls.as_ref().is_some_and(|nulls| nulls.is_null(self.row)) => Ok(()),
            Values::Integer(values) => context.set_result(values[self.row]),
            Values::Real(values) => context.set_result(values[self.row]),
            Values::Text(values) => context.set_result(Borrowed(values.value(self.row))),
            Values::Blob(values) => context.set_result(values.value(self.row)),
        }
    }

    fn rowid(&self) -> Result<i64> {
        Ok(self.row as i64)
    }
}

struct Column {
    nulls: Option<NullBuffer>,
    values: Values,
}

enum Values {
    Integer(ScalarBuffer<i64>),
    Real(ScalarBuffer<f64>),
    Text(StringArray),
    Blob(BinaryArray),
}

impl Column {
    fn new(array: &ArrayRef) -> Self {
        let values = match array.data_type() {
            DataType::Int64 => Values::Integer(array.as_primitive::<Int64Type>().values().clone()),
            DataType::Float64 => Values::Real(array.as_primitive::<Float64Type>().values().clone()),
            DataType::Utf8 => Values::Text(array.as_string().clone()),
            _ => Values::Blob(array.as_binary().clone()),
        };
        Self { nulls: array.nulls().filter(|nulls| nulls.null_count() > 0).cloned(), values }
    }
}

/// Text of the batch that is shown.
struct Borrowed<'a>(&'a str);

impl ToSql for Borrowed<'_> {
    #[inline]
    fn to_sql(&self, assign: Assign) -> Result<()> {
        // SAFETY: `Shown::during` keeps the batch alive and unchanged until the statement that reads it has ended.
        unsafe { assign.assign_text(self.0, ffi::SQLITE_STATIC()) }
    }
}
