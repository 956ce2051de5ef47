//! An input's valid rows as a stream of Arrow batches.

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::{Intake, Plan};
use crate::{Error, ErrorKind, Report, Result, Status};

/// Batches of valid rows, in file order. They own their memory, and outlive both this reader and the file.
///
/// A stream that fails ends in its error, and gives that error from then on.
pub struct Rows {
    schema: SchemaRef,
    state: State,
    /// Whether the rows count as loaded.
    hands_out: bool,
    handed_out: u64,
}

enum State {
    Reading(Box<Intake>),
    Done(Box<Report>),
    Failed(Error),
}

impl Rows {
    pub(super) fn new(plan: &Plan, intake: Intake, hands_out: bool) -> Self {
        Self { schema: plan.spec.schema(), state: State::Reading(Box::new(intake)), hands_out, handed_out: 0 }
    }

    /// Reads the first header, so that a file that does not fit fails the call and not the stream.
    pub(super) fn open(&mut self) -> Result<()> {
        let State::Reading(intake) = &mut self.state else { return Ok(()) };
        intake.open_next().map(drop).map_err(|error| error.with_report(intake.report()))
    }

    /// The next batch, which is never empty, or `None` once all of the input has passed its checks.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            let intake = match &mut self.state {
                State::Reading(intake) => intake,
                State::Done(_) => return Ok(None),
                State::Failed(error) => return Err(error.clone()),
            };
            self.state = match intake.next() {
                Ok(Some(batch)) => {
                    self.handed_out += if self.hands_out { batch.rows.num_rows() as u64 } else { 0 };
                    return Ok(Some(batch.rows));
                }
                Ok(None) => State::Done(Box::new(self.report())),
                Err(error) => State::Failed(error.with_report(intake.report())),
            };
        }
    }

    /// Lets go of the input but keeps the report. A stream that had not ended fails from then on.
    pub fn close(&mut self) {
        if let State::Reading(_) = self.state {
            let closed = Error::new(ErrorKind::Cancelled, "closed before the end of the input");
            self.state = State::Failed(closed.with_report(self.report()));
        }
    }

    /// What has been found so far.
    pub fn report(&self) -> Report {
        match &self.state {
            State::Reading(intake) => {
                let report = intake.report();
                let message =
                    format!("{} of {} rows are valid", report.rows_read - report.rows_invalid, report.rows_read);
                Report { status: Status::Valid, message, rows_loaded: self.handed_out, ..report }
            }
            State::Done(report) => (**report).clone(),
            State::Failed(error) => error.report(),
        }
    }
}

impl Iterator for Rows {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().map_err(|error| ArrowError::ExternalError(Box::new(error))).transpose()
    }
}

impl RecordBatchReader for Rows {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}
