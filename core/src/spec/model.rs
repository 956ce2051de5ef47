//! The shape of a spec. The doc comments here are also the JSON Schema's descriptions.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use arrow_schema::{Schema, SchemaRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::deserializer::deserialize;
use super::parse::Origin;
use super::{Column, FileSpec};
use crate::Error;

/// The most columns that a spec or a row may have.
pub const MAX_COLUMNS: usize = 16_384;
/// The longest row.
pub(crate) const MAX_ROW_BYTES: usize = 64 << 20;

/// How a file is read, checked and loaded.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// The table to load; by default, the spec file's stem.
    #[serde(default, skip_serializing_if = "is_default")]
    pub table: Option<String>,
    /// A database URL or a file path.
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<String>,
    /// What becomes of the rows already there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mode: Mode,
    /// How many invalid rows the load passes over. It stops at the first one past this.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_invalid_rows: u64,
    /// Where the input is moved after the commit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub archive_dir: Option<String>,
    /// The file that gets the invalid rows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rejects: Option<PathBuf>,
    /// The columns that identify a row: required, and unique within a load.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "TextOrList")]
    pub key: Vec<String>,
    /// The fewest valid rows; by default 1 where the mode removes rows, else 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub min_rows: Option<u64>,
    /// The most valid rows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_rows: Option<u64>,
    /// Rows per batch handed to the writer. It never splits the transaction.
    #[serde(default, skip_serializing_if = "is_default")]
    pub batch_rows: Option<usize>,
    /// Check the whole input before the target is touched at all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub validate_first: bool,
    /// Statements run in the load's transaction, before its rows are written.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "TextOrList")]
    pub pre_sql: Vec<String>,
    /// Statements run in the load's transaction, after its rows are written.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "TextOrList")]
    pub post_sql: Vec<String>,
    /// The default input: a file, folder, glob or URL.
    #[serde(default, skip_serializing_if = "is_default")]
    pub path: Option<String>,
    /// A URL that gets the report as a JSON POST after each load.
    #[serde(default, skip_serializing_if = "is_default")]
    pub notify: Option<String>,
    /// Whether each load is recorded in `fastload_loads`; true by default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub audit: Option<bool>,
    /// The file's layout.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: FileSpec,
    /// The table's columns.
    pub columns: Vec<Column>,
    #[serde(skip)]
    pub(crate) origin: Origin,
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
}

// By hand, because `target`, `path` and `notify` may hold passwords.
impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spec").field("table", &self.table).field("columns", &self.columns).finish_non_exhaustive()
    }
}

/// What a load does with the rows already in the table. All modes create a missing table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        deserialize(&name.into()).map_err(|fault| Error::spec(fault.message))
    }
}

/// One text, or a list of them.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only describes the JSON Schema")]
pub(super) enum TextOrList {
    Text(String),
    List(Vec<String>),
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
