//! A Parquet or Arrow file as a target: written aside, synced, then renamed.

mod arrow;
mod aside;
#[cfg(feature = "parquet")]
mod parquet;

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use self::aside::Aside;
use super::{Batches, Sink, Written};
use crate::db::Target;
use crate::rules::Check;
use crate::workers::Workers;
use crate::{Error, Mode, Result, Spec};

/// Writes batches in one file format.
trait Encoder {
    fn write(&mut self, rows: RecordBatch) -> io::Result<()>;

    /// Writes whatever is held back, and the footer.
    fn finish(&mut self) -> io::Result<()>;
}

struct Format {
    start: fn(File, SchemaRef, &Workers) -> io::Result<Box<dyn Encoder>>,
    /// Whether a file is of this format and has no rows.
    is_empty: fn(File) -> bool,
}

pub(crate) struct FileSink {
    path: PathBuf,
    format: Format,
    workers: Workers,
    draft: Option<Draft>,
}

struct Draft {
    aside: Aside,
    encoder: Box<dyn Encoder>,
    /// False where `create` found no file, so that one which appears meanwhile is not lost.
    overwrites: bool,
}

impl FileSink {
    pub fn new(target: &Target, workers: &Workers) -> Result<Self> {
        let (path, format) = match target {
            Target::Arrow(path) => (path, arrow::FORMAT),
            #[cfg(feature = "parquet")]
            Target::Parquet(path) => (path, parquet::FORMAT),
            _ => return Err(Error::spec(format!("this build cannot write {target}"))),
        };
        Ok(Self { path: path.clone(), format, workers: workers.clone(), draft: None })
    }

    fn check(&self, spec: &Spec) -> Result<()> {
        if !matches!(spec.mode, Mode::Create | Mode::Replace | Mode::Refill) {
            return Err(Error::spec("a Parquet or Arrow file takes only the modes create, replace and refill"));
        }
        if !spec.pre_sql.is_empty() || !spec.post_sql.is_empty() {
            return Err(Error::spec("pre_sql and post_sql need a database, and the target is a file"));
        }
        if self.draft.is_some() {
            return Err(Error::spec("a Parquet or Arrow file holds one table; give the job a database as its target"));
        }
        Ok(())
    }

    fn holds_rows(&self) -> io::Result<bool> {
        Ok(self.path.metadata()?.len() > 0 && !(self.format.is_empty)(File::open(&self.path)?))
    }

    fn start(&self, spec: &Spec, overwrites: bool) -> io::Result<Draft> {
        let aside = Aside::new(&self.path)?;
        let encoder = (self.format.start)(aside.file().try_clone()?, spec.schema(), &self.workers)?;
        Ok(Draft { aside, encoder, overwrites })
    }

    fn failure(&self) -> impl Fn(io::Error) -> Error + use<> {
        let path = self.path.clone();
        move |error| Error::target(format!("cannot write {}: {error}", path.display()))
    }
}

impl Sink for FileSink {
    fn prepare(&mut self, spec: &Arc<Spec>) -> Result<Vec<Box<dyn Check>>> {
        self.check(spec)?;
        let (exists, creates) = (self.path.exists(), spec.mode == Mode::Create);
        if exists && !self.path.is_file() {
            return Err(Error::target(format!("cannot write {}: it is not a regular file", self.path.display())));
        }
        if exists && creates && self.holds_rows().map_err(self.failure())? {
            let path = self.path.display();
            return Err(Error::spec(format!("{path} already holds rows; overwrite it with mode replace or refill")));
        }
        self.draft = Some(self.start(spec, exists || !creates).map_err(self.failure())?);
        Ok(Vec::new())
    }

    fn write(&mut self, next: Batches<'_>) -> Result<Written> {
        let failure = self.failure();
        let draft = self.draft.as_mut().expect("`prepare` comes first");
        let mut rows = 0;
        while let Some(batch) = next()? {
            rows += batch.rows.num_rows() as u64;
            draft.encoder.write(batch.rows).map_err(&failure)?;
            draft.aside.start_writeback();
        }
        draft.encoder.finish().map_err(failure)?;
        Ok(Written { rows, is_new: true, ..Written::default() })
    }

    fn publish(&mut self) -> Result<()> {
        let Some(draft) = self.draft.take() else { return Ok(()) };
        draft.aside.publish(draft.overwrites).map_err(self.failure())
    }

    fn abort(self) {
        drop(self.draft);
    }
}
