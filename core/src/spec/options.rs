//! What a single call may change. The command, Python and Node all fill this one struct.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::{Document, Mode};
use crate::Result;

/// Settings for one call. Each one that is set wins over the spec's.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The target: a database URL or a file path.
    pub to: Option<String>,
    /// The table to load.
    pub table: Option<String>,
    /// What becomes of the rows already there.
    pub mode: Option<Mode>,
    /// The columns that identify a row.
    pub key: Option<Vec<String>>,
    /// How many invalid rows the load passes over.
    pub max_invalid_rows: Option<u64>,
    /// Where the input is moved after the commit.
    pub archive_dir: Option<String>,
    /// The file that gets the invalid rows.
    pub rejects: Option<PathBuf>,
    /// Values for the spec's `${name}`s.
    pub vars: BTreeMap<String, String>,
    /// Append a file even though the table has already taken it.
    pub force: bool,
    /// The input is a corrected rejects file.
    pub mended: bool,
    /// Threads that parse and encode; by default, one a core.
    pub threads: Option<usize>,
}

impl Options {
    /// Takes the options as keys and values, with the same errors as a spec gives.
    pub fn from_value(value: Value) -> Result<Self> {
        Document::from_value("options", value)?.parse()
    }
}
