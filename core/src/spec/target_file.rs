//! The targets that are named by a path.

use std::path::Path;

pub(crate) enum TargetFile {
    Sqlite,
    Parquet,
    Arrow,
}

impl TargetFile {
    /// What a path's extension stands for, in any letter case.
    pub fn of(path: &str) -> Option<Self> {
        match Path::new(path).extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "db" | "sqlite" | "sqlite3" => Some(Self::Sqlite),
            "parquet" => Some(Self::Parquet),
            "arrow" => Some(Self::Arrow),
            _ => None,
        }
    }
}
