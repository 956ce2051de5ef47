//! A load's inputs, one after another, as batches of valid rows.

use std::sync::Arc;

use jiff::Timestamp;

use super::Plan;
use super::rejects::Rejects;
use super::tally::{Strictness, Tally};
use crate::engine::{Engine, Pieces, Settings, Tuning};
use crate::rules::Check;
use crate::sink::Batch;
use crate::source::{Digest, Input};
use crate::{Control, Progress, Report, Result};

/// What a caller needs besides the rows.
#[derive(Default)]
pub(crate) struct Wants {
    pub target_checks: Vec<Box<dyn Check>>,
    pub hash: bool,
    pub invalid_keys: bool,
    /// Whether the spec's `rejects` file is written.
    pub rejects: bool,
}

/// One input that was read to its end.
#[derive(Clone, Debug, Default)]
pub(crate) struct FileRead {
    pub hash: Option<String>,
    pub bytes: u64,
    pub rows_read: u64,
    pub rows_valid: u64,
    pub rows_invalid: u64,
}

pub(crate) struct Intake {
    inputs: Vec<Input>,
    engine: Engine,
    tally: Tally,
    control: Control,
    started: Timestamp,
    hashes: bool,
    batch_rows: usize,
    current: Option<Current>,
    files: Vec<FileRead>,
    /// Of all finished inputs together.
    total: FileRead,
    total_bytes: Option<u64>,
    /// Rows that `batch_rows` has held back.
    waiting: Option<Batch>,
}

struct Current {
    pieces: Box<dyn Pieces>,
    digest: Digest,
    present: Arc<[bool]>,
}

impl Intake {
    pub fn new(plan: &Plan, wants: Wants) -> Result<Self> {
        Self::tuned(plan, wants, Tuning::default())
    }

    pub fn tuned(plan: &Plan, wants: Wants, tuning: Tuning) -> Result<Self> {
        let Plan { spec, options, inputs, control, workers, load_id, started } = plan;
        let engine = Engine::new(Settings {
            spec: spec.clone(),
            workers: workers.clone(),
            control: control.clone(),
            load_id: load_id.clone(),
            started: *started,
            mended: options.mended,
            target_checks: wants.target_checks,
            invalid_keys: wants.invalid_keys,
            tuning,
        })?;
        let files = inputs.iter().map(|input| input.name().to_owned()).collect();
        let report = Report { load_id: load_id.clone(), files, ..Report::default() };
        let mut tally = Tally::new(spec.clone(), report, options.mended, wants.invalid_keys);
        tally.rejects = spec.rejects.clone().filter(|_| wants.rejects).map(|path| Rejects::new(path, *started));
        Ok(Self {
            inputs: inputs.clone(),
            engine,
            tally,
            control: control.clone(),
            started: *started,
            hashes: wants.hash,
            batch_rows: spec.batch_rows.unwrap_or(usize::MAX),
            current: None,
            files: Vec::new(),
            total: FileRead::default(),
            total_bytes: inputs.iter().map(Input::size).sum(),
            waiting: None,
        })
    }

    /// Too many invalid rows fail the intake at its end, with every problem listed.
    pub fn read_past_tolerance(&mut self) {
        self.tally.strictness = Strictness::ReadOn;
    }

    /// Ends the intake after this many valid rows, however many are invalid.
    pub fn stop_after(&mut self, rows: u64) {
        self.tally.strictness = Strictness::Sample(rows);
    }

    /// The next rows or keys, or `None` once all of the input has passed its checks.
    pub fn next(&mut self) -> Result<Option<Batch>> {
        let batch = match self.waiting.take() {
            Some(batch) => Some(batch),
            None => self.read_batch()?,
        };
        let Some(mut batch) = batch else {
            self.tally.rejects.iter_mut().try_for_each(Rejects::close)?;
            return self.tally.finish().map(|()| None);
        };
        self.control.proceed()?;
        if let Some(rest @ 1..) = batch.rows.num_rows().checked_sub(self.batch_rows) {
            self.waiting = Some(Batch {
                rows: batch.rows.slice(self.batch_rows, rest),
                present: batch.present.clone(),
                invalid_keys: None,
            });
            batch.rows = batch.rows.slice(0, self.batch_rows);
        }
        Ok(Some(batch))
    }

    /// What has been found so far.
    pub fn report(&self) -> Report {
        let mut report = self.tally.report.clone();
        report.problems.sort_by_key(|problem| std::cmp::Reverse(problem.rows));
        Report { bytes: self.bytes(), seconds: Timestamp::now().duration_since(self.started).as_secs_f64(), ..report }
    }

    pub fn files(&self) -> &[FileRead] {
        &self.files
    }

    /// Makes sure that an input is open. Returns false if none is left.
    pub fn open_next(&mut self) -> Result<bool> {
        if let (None, Some(input)) = (&self.current, self.inputs.get(self.files.len())) {
            let digest = Digest::new(self.hashes);
            let mut pieces = self.engine.open(input.name(), input.file_name(), input.open()?, digest.clone())?;
            self.tally.report.warnings.extend(pieces.take_warnings());
            self.tally.rejects.iter_mut().try_for_each(|rejects| rejects.begin_input(pieces.header()))?;
            self.current = Some(Current { present: pieces.present(), pieces, digest });
        }
        Ok(self.current.is_some())
    }

    fn read_batch(&mut self) -> Result<Option<Batch>> {
        while !self.tally.has_enough() && self.open_next()? {
            let Some(current) = &mut self.current else { break };
            let piece = current.pieces.next();
            self.tally.report.warnings.extend(current.pieces.take_warnings());
            let Some(mut piece) = piece? else {
                self.close_current();
                continue;
            };
            let present = current.present.clone();
            self.engine.admit(&mut piece);
            let valid = self.tally.add(self.inputs[self.files.len()].name(), &mut piece)?;
            self.control.report_progress(Progress {
                rows: self.tally.report.rows_read,
                bytes: self.bytes(),
                total_bytes: self.total_bytes,
            });
            if valid > 0 || piece.invalid_keys.is_some() {
                let rows = if valid < piece.rows.num_rows() { piece.rows.slice(0, valid) } else { piece.rows };
                return Ok(Some(Batch { rows, present, invalid_keys: piece.invalid_keys }));
            }
        }
        Ok(None)
    }

    fn close_current(&mut self) {
        let Report { rows_read, rows_invalid, .. } = self.tally.report;
        let total =
            FileRead { hash: None, bytes: self.bytes(), rows_read, rows_valid: rows_read - rows_invalid, rows_invalid };
        let before = std::mem::replace(&mut self.total, total.clone());
        self.files.push(FileRead {
            hash: self.current.take().and_then(|current| current.digest.hash()),
            bytes: total.bytes - before.bytes,
            rows_read: total.rows_read - before.rows_read,
            rows_valid: total.rows_valid - before.rows_valid,
            rows_invalid: total.rows_invalid - before.rows_invalid,
        });
    }

    fn bytes(&self) -> u64 {
        self.total.bytes + self.current.as_ref().map_or(0, |current| current.digest.bytes())
    }
}
