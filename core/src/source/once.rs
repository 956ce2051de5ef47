//! Input that can be read only once, unless it is first copied to a temporary file.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;

use super::Content;
use crate::{Control, Error, Result};

/// Bytes copied between two looks at whether the call was cancelled.
pub(super) const COPY_STEP: u64 = 1 << 20;

/// A stream. Clones share it.
#[derive(Clone)]
pub(super) struct Once(Arc<Mutex<State>>);

enum State {
    /// Opened late, since opening a FIFO waits for its writer.
    Unread(Box<dyn FnOnce() -> Result<Content> + Send>),
    SpooledBytes(File),
    SpooledRows(File),
    Used,
}

impl Once {
    pub fn new(open: impl FnOnce() -> Result<Content> + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(State::Unread(Box::new(open)))))
    }

    pub fn open(&self, name: &str) -> Result<Content> {
        let mut state = self.lock();
        match &*state {
            State::SpooledBytes(file) => rewound(file, name).map(Content::File),
            State::SpooledRows(file) => {
                let rows = StreamReader::try_new(BufReader::new(rewound(file, name)?), None);
                Ok(Content::Arrow(Box::new(rows.map_err(|error| spool_failed(name, error))?)))
            }
            State::Unread(_) | State::Used => match mem::replace(&mut *state, State::Used) {
                State::Unread(open) => open(),
                _ => Err(Error::source(format!("{name} is a stream, and was already read"))),
            },
        }
    }

    pub fn spool(&self, name: &str, control: &Control) -> Result<()> {
        if !matches!(*self.lock(), State::Unread(_)) {
            return Ok(());
        }
        // It has no name, so not even a killed process leaves the rows behind.
        let file = tempfile::tempfile().map_err(|error| spool_failed(name, error))?;
        let spooled = match self.open(name)? {
            Content::Arrow(rows) => copy_rows(rows, &file, name, control).map(|()| State::SpooledRows(file)),
            Content::Stream(bytes) => copy_bytes(bytes, &file, name, control).map(|()| State::SpooledBytes(file)),
            Content::File(_) | Content::Memory(_) => unreachable!("a stream opens as bytes or as rows"),
        };
        *self.lock() = spooled?;
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn copy_bytes(mut bytes: impl Read, mut file: &File, name: &str, control: &Control) -> Result<()> {
    while io::copy(&mut bytes.by_ref().take(COPY_STEP), &mut file).map_err(|error| spool_failed(name, error))? > 0 {
        control.proceed()?;
    }
    Ok(())
}

fn copy_rows(rows: impl RecordBatchReader, file: &File, name: &str, control: &Control) -> Result<()> {
    let failed = |error| spool_failed(name, error);
    let mut writer = StreamWriter::try_new_buffered(file, &rows.schema()).map_err(failed)?;
    for batch in rows {
        control.proceed()?;
        writer.write(&batch.map_err(failed)?).map_err(failed)?;
    }
    writer.finish().and_then(|()| writer.flush()).map_err(failed)
}

fn rewound(mut file: &File, name: &str) -> Result<File> {
    file.rewind().and_then(|()| file.try_clone()).map_err(|error| spool_failed(name, error))
}

fn spool_failed(name: &str, error: impl Display) -> Error {
    Error::source(format!("cannot copy {name} to a temporary file: {error}"))
}
