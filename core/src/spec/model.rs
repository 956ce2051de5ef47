//! The shape of a spec. The doc comments here are also the JSON Schema's descriptions.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_schema::{Schema, SchemaRef};
use serde::Deserialize;

use super::ColumnType;
use crate::Error;

/// The most columns that a spec or a row may have.
pub const MAX_COLUMNS: usize = 16_384;

/// How a file is read, checked and loaded.
#[derive(Clone, Default)]
pub struct Spec {
    /// The table to load; by default, the spec file's stem.
    pub table: Option<String>,
    /// A database URL or a file path.
    pub target: Option<String>,
    /// What becomes of the rows already there.
    pub mode: Mode,
    /// How many invalid rows the load passes over. It stops at the first one past this.
    pub max_invalid_rows: u64,
    /// Where the input is moved after the commit.
    pub archive_dir: Option<String>,
    /// The file that gets the invalid rows.
    pub rejects: Option<PathBuf>,
    /// The columns that identify a row: required, and unique within a load.
    pub key: Vec<String>,
    /// The fewest valid rows; by default 1 where the mode removes rows, else 0.
    pub min_rows: Option<u64>,
    /// The most valid rows.
    pub max_rows: Option<u64>,
    /// Rows per batch handed to the writer. It never splits the transaction.
    pub batch_rows: Option<usize>,
    /// Check the whole input before the target is touched at all.
    pub validate_first: bool,
    /// Statements run in the load's transaction, before its rows are written.
    pub pre_sql: Vec<String>,
    /// Statements run in the load's transaction, after its rows are written.
    pub post_sql: Vec<String>,
    /// The default input: a file, folder, glob or URL.
    pub path: Option<String>,
    /// A URL that gets the report as a JSON POST after each load.
    pub notify: Option<String>,
    /// Whether each load is recorded in `fastload_loads`; true by default.
    pub audit: Option<bool>,
    /// The file's layout.
    pub file: FileSpec,
    /// The table's columns.
    pub columns: Vec<Column>,
}

impl Spec {
    /// The Arrow schema of the rows that this spec gives.
    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(self.columns.iter().map(|column| column.kind.field(&column.name)).collect::<Vec<_>>()))
    }

    /// Whether NULL and empty text are invalid in this column.
    pub(crate) fn requires(&self, column: &Column) -> bool {
        column.required || self.key.contains(&column.name)
    }

    /// The positions of the key's columns.
    pub(crate) fn key_columns(&self) -> Vec<usize> {
        self.key.iter().filter_map(|name| self.columns.iter().position(|column| column.name == *name)).collect()
    }

    /// A spec error that points at a key, given as `columns.2.min` or `file.trailer`.
    pub(crate) fn error_at(&self, key: &str, message: &str) -> Error {
        Error::spec(format!("{key}: {message}"))
    }
}

/// What a load does with the rows already in the table. All modes create a missing table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Fill a new or empty table.
    #[default]
    Create,
    /// Drop the table and create it again from the spec.
    Replace,
    /// Remove all rows, and keep the table's definition.
    Refill,
    /// Add rows.
    Append,
    /// Add the rows whose key is not there yet.
    AppendNew,
    /// Insert or update by key.
    Merge,
    /// Merge, and delete the rows whose key is not in the input.
    Sync,
}

impl Mode {
    /// Whether rows that the input lacks are removed.
    pub fn removes_rows(self) -> bool {
        matches!(self, Self::Replace | Self::Refill | Self::Sync)
    }

    /// Whether rows are matched by `key`.
    pub fn is_keyed(self) -> bool {
        matches!(self, Self::AppendNew | Self::Merge | Self::Sync)
    }
}

/// A file's layout.
#[derive(Clone, Debug, Default)]
pub struct FileSpec {
    /// The kind of file; by default from its extension, else `delimited`.
    pub format: Option<Format>,
    /// One or more characters, `U+0001` syntax too; by default found among `,` `;` tab `|`.
    pub delimiter: Option<String>,
    /// One ASCII character, `"` by default; empty turns quoting off.
    pub quote: Option<String>,
    /// One ASCII character that makes a following quote, delimiter, line end or escape literal.
    pub escape: Option<String>,
    /// What ends a row; by default LF, CRLF and CR all do.
    pub row_terminator: Option<String>,
    /// Whether a quoted field may hold line breaks.
    pub multiline: Option<bool>,
    /// A WHATWG label, `UTF8_BOM`, `UTF16` or `ascii`; UTF-8 by default. A BOM overrides it.
    pub encoding: Option<Encoding>,
    /// True matches columns by name, false by position. True by default, except for fixed width.
    pub header: Option<bool>,
    /// Lines ignored before the header; by default the header is looked for in the first 100 lines.
    pub skip_rows: Option<u64>,
    /// Rows ignored at the end.
    pub skip_footer: usize,
    /// The prefix of lines that are ignored.
    pub comment: Option<String>,
    /// A regex that the last row must match; its group `rows` must equal the data rows read.
    pub trailer: Option<String>,
    /// All the texts that mean NULL; `[""]` by default.
    pub null: Option<Vec<String>>,
    /// Whether those texts mean NULL in quotes too, in a text column.
    pub quoted_nulls: bool,
    /// Strip spaces around text values, inside and outside their quotes.
    pub trim: Option<bool>,
    /// What becomes of a row that omits its last fields.
    pub short_rows: ShortRows,
    /// The decimal mark, `.` or `,`; by default settled from the data.
    pub decimal: Option<String>,
    /// The thousands mark; empty allows none.
    pub thousands: Option<String>,
    /// What becomes of a column that the file lacks.
    pub missing_columns: Option<MissingColumns>,
    /// What becomes of a column that the spec lacks.
    pub extra_columns: Option<ExtraColumns>,
    /// A workbook's sheet: its name, or its number from 1.
    pub sheet: Option<Sheet>,
}

/// The kinds of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Fields separated by a delimiter.
    Delimited,
    /// Fields at fixed character positions.
    FixedWidth,
    /// An Excel workbook.
    Xlsx,
    /// An Excel 97-2003 workbook.
    Xls,
    /// An OpenDocument spreadsheet.
    Ods,
}

/// How a file's bytes become text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Seven bits only.
    Ascii,
    /// One of the WHATWG's encodings.
    Standard(&'static encoding_rs::Encoding),
}

/// What becomes of a row that omits its last fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ShortRows {
    /// The row is invalid.
    #[default]
    Invalid,
    /// The missing fields are NULL.
    Null,
}

/// What becomes of a column that the file lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissingColumns {
    /// It is NULL.
    Null,
    /// The load is refused.
    Error,
}

/// What becomes of a column that the spec lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtraColumns {
    /// It is not read.
    Ignore,
    /// The load is refused.
    Error,
}

/// Which sheet of a workbook is read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sheet {
    /// Its position, from 1.
    Number(usize),
    /// Its name.
    Name(String),
}

/// What one bad value in a column does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnInvalid {
    /// Its row is invalid, and counts against `max_invalid_rows`.
    #[default]
    Reject,
    /// The load stops, whatever the tolerance.
    Abort,
}

/// A value written in the spec, as text: `12.5`, `2024-01-31`, `true`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal(pub String);

/// One column of the table.
#[derive(Clone, Debug, Default)]
pub struct Column {
    /// Its name in the target.
    pub name: String,
    /// Its header text in the file, if that differs.
    pub source: Option<String>,
    /// Its type.
    pub kind: ColumnType,
    /// NULL and empty text are invalid.
    pub required: bool,
    /// The value that replaces NULL.
    pub default: Option<Literal>,
    /// A strftime pattern, or `excel` for 1900-system serial numbers.
    pub format: Option<String>,
    /// The IANA zone of a `timestamptz` written without an offset.
    pub timezone: Option<String>,
    /// Round surplus decimals half away from zero, and cut surplus fractions of a second.
    pub round: bool,
    /// The least valid value.
    pub min: Option<Literal>,
    /// The greatest valid value.
    pub max: Option<Literal>,
    /// A regex that the whole value must match.
    pub pattern: Option<String>,
    /// All the valid values.
    pub values: Option<Vec<Literal>>,
    /// Later repeats of a value are invalid.
    pub unique: bool,
    /// What one bad value does.
    pub on_invalid: OnInvalid,
    /// Fixed width: the first character position, from 1.
    pub start: Option<usize>,
    /// Fixed width: the last character position.
    pub end: Option<usize>,
    /// Not read from the file: a constant, `${name}`, or `${file}`, `${line}`, `${load_id}`, `${loaded_at}`.
    pub value: Option<Literal>,
    /// Overrides `[file]`'s `null`.
    pub null: Option<Vec<String>>,
    /// Overrides `[file]`'s `trim`.
    pub trim: Option<bool>,
    /// Overrides `[file]`'s `decimal`.
    pub decimal: Option<String>,
    /// Overrides `[file]`'s `thousands`.
    pub thousands: Option<String>,
}
