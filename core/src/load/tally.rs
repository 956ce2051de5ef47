//! Counts rows and faults into a report, and says when a load must stop.

use std::sync::Arc;

use foldhash::HashMap;

use super::rejects::Rejects;
use crate::engine::{Fault, Piece, Why};
use crate::parse::Origin;
use crate::spec::OnInvalid;
use crate::{Error, Problem, Report, Result, RowError, Spec};

/// What is done at the first row past the tolerance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strictness {
    Stop,
    /// Fail at the end, with every problem listed.
    ReadOn,
    /// Only this many valid rows are wanted, whatever is around them.
    Sample(u64),
}

pub(super) struct Tally {
    spec: Arc<Spec>,
    pub strictness: Strictness,
    /// A mended file is a part of one, so the bounds on its rows do not apply.
    is_mended: bool,
    /// The key's columns, if each invalid row's key must be readable.
    needed_key: Option<Vec<usize>>,
    pub rejects: Option<Rejects>,
    pub report: Report,
    /// The place in `report.problems` of each kind of fault.
    kinds: HashMap<(Option<usize>, Why), usize>,
    /// Why the load will fail, while reading on.
    refusal: Option<Error>,
}

impl Tally {
    pub fn new(spec: Arc<Spec>, report: Report, is_mended: bool, needs_invalid_keys: bool) -> Self {
        let needed_key = needs_invalid_keys.then(|| spec.key_columns());
        Self {
            spec,
            strictness: Strictness::Stop,
            is_mended,
            needed_key,
            rejects: None,
            report,
            kinds: HashMap::default(),
            refusal: None,
        }
    }

    pub fn valid_rows(&self) -> u64 {
        self.report.rows_read - self.report.rows_invalid
    }

    pub fn has_enough(&self) -> bool {
        matches!(self.strictness, Strictness::Sample(wanted) if self.valid_rows() >= wanted)
    }

    /// Counts a piece up to the row at which the load stops, if there is one. Returns how many valid rows that takes.
    pub fn add(&mut self, file: &str, piece: &mut Piece) -> Result<usize> {
        let (mut end, mut outcome) = self.stopping_row(piece);
        let is_before = |origin: &Origin, end: Option<Origin>| end.is_none_or(|end| *origin < end);
        for faults in piece.invalid_rows() {
            if !is_before(&faults[0].origin, end) {
                break;
            }
            self.add_invalid(file, piece, faults)?;
            if self.refusal.is_none() {
                self.refusal = self.reason_to_stop(file, piece, faults);
            }
            if let (Strictness::Stop, Some(error)) = (self.strictness, &self.refusal) {
                (end, outcome) = (Some(faults[0].origin), Err(error.clone()));
            }
        }
        let valid = piece.origins.partition_point(|origin| is_before(origin, end));
        self.report.rows_read += valid as u64;
        self.report.rows_blank += piece.blank.partition_point(|origin| is_before(origin, end)) as u64;
        outcome.map(|()| valid)
    }

    /// The checks that need all of the input.
    pub fn finish(&mut self) -> Result<()> {
        let (valid, invalid, tolerance) = (self.valid_rows(), self.report.rows_invalid, self.spec.max_invalid_rows);
        let least = self.spec.min_rows.unwrap_or(self.spec.mode.removes_rows().into());
        match (self.refusal.take(), self.spec.max_rows) {
            _ if matches!(self.strictness, Strictness::Sample(_)) => Ok(()),
            _ if invalid > tolerance => Err(Error::data(format!(
                "{invalid} of {} rows are invalid, and `max_invalid_rows` is {tolerance}",
                self.report.rows_read
            ))),
            (Some(error), _) => Err(error),
            _ if self.is_mended => Ok(()),
            (_, Some(most)) if valid > most => Err(too_many_rows(most)),
            _ if valid < least => {
                let why = if self.spec.min_rows.is_none() {
                    ", since this mode removes rows; set it to 0 to empty the table"
                } else {
                    ""
                };
                Err(Error::data(format!("the input has {valid} valid rows, and `min_rows` is {least}{why}")))
            }
            _ => Ok(()),
        }
    }

    /// The first row of a piece that is not counted for a reason other than the tolerance, and that reason.
    fn stopping_row(&self, piece: &mut Piece) -> (Option<Origin>, Result<()>) {
        let row_after =
            |most: u64| piece.origins.get(usize::try_from(most.checked_sub(self.valid_rows())?).ok()?).copied();
        let enough = if let Strictness::Sample(wanted) = self.strictness { row_after(wanted) } else { None };
        if let Some(most) = self.spec.max_rows.filter(|_| self.strictness == Strictness::Stop && !self.is_mended)
            && let Some(origin) = row_after(most)
        {
            piece.halt_at(origin, too_many_rows(most));
        }
        let halt = piece.halt.take().filter(|(origin, _)| enough.is_none_or(|enough| *origin < enough));
        halt.map_or((enough, Ok(())), |(origin, error)| (Some(origin), Err(error)))
    }

    fn add_invalid(&mut self, file: &str, piece: &Piece, faults: &[Fault]) -> Result<()> {
        let Self { spec, report, kinds, rejects, .. } = self;
        let line = piece.line(faults[0].origin);
        report.rows_read += 1;
        report.rows_invalid += 1;
        let mut problems = Vec::new();
        let is_shown = rejects.is_some() || report.errors.len() < Report::MAX_ERRORS;
        for fault in faults {
            let index = *kinds.entry((fault.column, fault.why.clone())).or_insert_with(|| {
                let (column, reason) =
                    (fault.column.map(|column| spec.columns[column].name.clone()), piece.reason(fault, spec));
                report.problems.push(Problem {
                    column,
                    reason,
                    rows: 0,
                    first_file: file.to_owned(),
                    first_line: line,
                });
                report.problems.len() - 1
            });
            report.problems[index].rows += 1;
            problems.extend(is_shown.then_some(index));
        }
        if !is_shown {
            return Ok(());
        }
        let errors = problems.into_iter().zip(piece.quotation().cells(faults)).map(|(index, (value, excerpt))| {
            let Problem { column, reason, .. } = &report.problems[index];
            RowError {
                file: file.to_owned(),
                line: Some(line),
                column: column.clone(),
                value,
                reason: reason.clone(),
                excerpt,
            }
        });
        let errors: Vec<_> = errors.collect();
        if let Some(rejects) = rejects {
            rejects.write(&piece.quotation().raw(faults), &errors, report)?;
        }
        report.errors.extend(errors.into_iter().take(Report::MAX_ERRORS - report.errors.len()));
        Ok(())
    }

    fn reason_to_stop(&self, file: &str, piece: &Piece, faults: &[Fault]) -> Option<Error> {
        let (spec, line) = (&self.spec, piece.line(faults[0].origin));
        let describe = |fault: &Fault| {
            let column = fault.column.map(|column| format!(", column `{}`", spec.columns[column].name));
            format!("line {line} of {file}{}: {}", column.unwrap_or_default(), piece.reason(fault, spec))
        };
        let aborts =
            |fault: &&Fault| fault.column.is_some_and(|column| spec.columns[column].on_invalid == OnInvalid::Abort);
        let hides_key = |fault: &&Fault| {
            let is_in_key = |key: &Vec<usize>| fault.column.is_none_or(|column| key.contains(&column));
            matches!(fault.why, Why::Row(_) | Why::Value(_)) && self.needed_key.as_ref().is_some_and(is_in_key)
        };
        let message = if let Some(fault) = faults.iter().find(aborts) {
            format!("a column whose `on_invalid` is \"abort\" has an invalid value, at {}", describe(fault))
        } else if self.report.rows_invalid > spec.max_invalid_rows {
            format!(
                "more rows are invalid than `max_invalid_rows` ({}) allows, at {}",
                spec.max_invalid_rows,
                describe(&faults[0])
            )
        } else {
            format!(
                "sync would delete a row whose `key` cannot be read, at {}",
                describe(faults.iter().find(hides_key)?)
            )
        };
        Some(Error::data(message))
    }
}

fn too_many_rows(most: u64) -> Error {
    Error::data(format!("the input has more than {most} valid rows, which is `max_rows`"))
}
