//! What a caller can load from, and what that becomes once it is opened.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::RecordBatchReader;

/// Bytes in memory that several threads may read.
pub(crate) type SharedBytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// Something to load.
pub enum Source {
    /// A file, a folder, a glob, a URL, or `-` for standard input.
    Path(PathBuf),
    /// A file's content.
    Bytes(SharedBytes),
    /// A stream of a file's content.
    Reader {
        /// What reports call it. Its extension tells the format.
        name: String,
        /// The stream.
        reader: Box<dyn Read + Send>,
    },
    /// Rows that are already typed.
    Arrow(Box<dyn RecordBatchReader + Send>),
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        Self::Path(path.as_ref().to_owned())
    }
}

/// One opened input.
pub(crate) enum Content {
    /// A regular file, which can be mapped.
    File(File),
    Memory(SharedBytes),
    Stream(Box<dyn Read + Send>),
    Arrow(Box<dyn RecordBatchReader + Send>),
}
