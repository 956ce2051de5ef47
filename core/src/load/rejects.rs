//! The rejects file, and the list of reasons beside it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::source::{archived, companion};
use crate::{Error, Report, Result, RowError};

/// Writes nothing until there is an invalid row.
pub(super) struct Rejects {
    wanted: PathBuf,
    started: Timestamp,
    header: Vec<u8>,
    open: Option<Opened>,
}

struct Opened {
    rows: BufWriter<File>,
    reasons: BufWriter<File>,
}

impl Rejects {
    pub fn new(wanted: PathBuf, started: Timestamp) -> Self {
        Self { wanted, started, header: Vec::new(), open: None }
    }

    /// Rows under another header go to another file, so that each can be loaded when it is mended.
    pub fn begin_input(&mut self, header: Vec<u8>) -> Result<()> {
        if header != self.header {
            self.close()?;
            self.header = header;
        }
        Ok(())
    }

    pub fn write(&mut self, row: &[u8], errors: &[RowError], report: &mut Report) -> Result<()> {
        let mut write = || {
            let opened = match &mut self.open {
                Some(opened) => opened,
                None => {
                    let opened = self.create(report)?;
                    self.open.insert(opened)
                }
            };
            opened.rows.write_all(row)?;
            errors.iter().try_for_each(|error| {
                serde_json::to_writer(&mut opened.reasons, error)?;
                opened.reasons.write_all(b"\n")
            })
        };
        write().map_err(|error| self.failed(&error))
    }

    /// The rows must be on disk before the load commits and its input is moved away.
    pub fn close(&mut self) -> Result<()> {
        let mut files = self.open.take().into_iter().flat_map(|opened| [opened.rows, opened.reasons]);
        files.try_for_each(|file| file.into_inner()?.sync_all()).map_err(|error| self.failed(&error))
    }

    fn create(&self, report: &mut Report) -> io::Result<Opened> {
        if let Some(folder) = self.wanted.parent() {
            fs::create_dir_all(folder)?;
        }
        let name = self.wanted.file_name().unwrap_or_default().to_string_lossy();
        let others = archived(&name, self.started).map(|name| self.wanted.with_file_name(name));
        for path in [self.wanted.clone()].into_iter().chain(others) {
            let mut opened = match create_pair(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                outcome => outcome?,
            };
            if path != self.wanted {
                report.warnings.push(format!(
                    "{} is taken, so these rejects are in {}",
                    self.wanted.display(),
                    path.display()
                ));
            }
            report.rejects.push(path.display().to_string());
            opened.rows.write_all(&self.header)?;
            return Ok(opened);
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }

    fn failed(&self, error: &io::Error) -> Error {
        Error::target(format!("cannot write the rejects file {}: {error}", self.wanted.display()))
    }
}

/// The reasons come first, since they are what keeps a glob or a watcher from taking the rows for an input.
fn create_pair(path: &Path) -> io::Result<Opened> {
    if path.symlink_metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    let reasons = BufWriter::new(File::create_new(companion(path))?);
    let rows = File::create_new(path).inspect_err(|_| drop(fs::remove_file(companion(path))))?;
    Ok(Opened { rows: BufWriter::new(rows), reasons })
}
