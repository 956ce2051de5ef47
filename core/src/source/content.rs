//! What a caller can load from, and what that becomes once it is opened.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::RecordBatchReader;

use crate::{Error, Result};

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

impl Content {
    /// The first bytes, and the content with them still in it.
    pub fn peek(self, count: usize, name: &str) -> Result<(Vec<u8>, Self)> {
        let mut first = Vec::new();
        let mut read_first = |bytes: &mut dyn Read| bytes.take(count as u64).read_to_end(&mut first);
        let whole = match self {
            Self::File(mut file) => read_first(&mut file).and_then(|_| file.rewind()).map(|()| Self::File(file)),
            other => {
                let mut rest = other.into_reader()?;
                read_first(&mut rest).map(|_| Self::Stream(Box::new(Cursor::new(first.clone()).chain(rest))))
            }
        };
        Ok((first, whole.map_err(|error| Error::unreadable(name, error))?))
    }

    pub fn into_reader(self) -> Result<Box<dyn Read + Send>> {
        /// `Cursor` needs the bytes themselves to be `AsRef`.
        struct Bytes(SharedBytes);
        impl AsRef<[u8]> for Bytes {
            fn as_ref(&self) -> &[u8] {
                (*self.0).as_ref()
            }
        }
        match self {
            Self::File(file) => Ok(Box::new(file)),
            Self::Memory(bytes) => Ok(Box::new(Cursor::new(Bytes(bytes)))),
            Self::Stream(reader) => Ok(reader),
            Self::Arrow(_) => Err(Error::spec("an Arrow source has rows, not bytes")),
        }
    }
}
