//! A run of an input's rows, sorted into valid and invalid.

use arrow_array::{BooleanArray, RecordBatch};
use arrow_buffer::BooleanBufferBuilder;
use arrow_select::concat::concat_batches;
use arrow_select::filter::filter_record_batch;

use super::Settings;
use crate::convert::Problem;
use crate::parse::{Flaw, Origin};
use crate::rules::{PreparedKeys, Reason};
use crate::{Error, Excerpt, Spec};

/// Why a row is invalid. Words are found only for the faults that are shown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Why {
    Row(Flaw),
    Value(Problem),
    Rule(Reason),
    /// The target cannot store the value.
    Unfit(Reason),
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub origin: Origin,
    /// A position in the spec, unless the fault is the whole row's.
    pub column: Option<usize>,
    pub why: Why,
}

/// Goes back to the input for what a report shows of a row.
pub(crate) trait Quotation: Send {
    /// For each of one row's faults, the cell, and the row with that cell marked.
    fn cells(&self, faults: &[Fault]) -> Vec<(Option<String>, Option<Excerpt>)>;

    /// The row as the input has it, with a row terminator.
    fn raw(&self, faults: &[Fault]) -> Vec<u8>;

    fn explain(&self, flaw: Flaw) -> String;
}

pub(crate) struct Piece {
    /// The valid rows.
    pub rows: RecordBatch,
    /// Of the valid rows.
    pub origins: Vec<Origin>,
    /// In file order, and by column within a row.
    pub faults: Vec<Fault>,
    pub blank: Vec<Origin>,
    /// The key columns of the invalid rows, if they were asked for.
    pub invalid_keys: Option<RecordBatch>,
    /// The input is refused at this row, whatever the tolerance.
    pub halt: Option<(Origin, Error)>,
    pub(super) first_line: u64,
    pub(super) keys: Option<PreparedKeys>,
    pub(super) quotation: Box<dyn Quotation>,
}

impl Piece {
    /// The faults of each invalid row.
    pub fn invalid_rows(&self) -> impl Iterator<Item = &[Fault]> {
        self.faults.chunk_by(|a, b| a.origin == b.origin)
    }

    pub fn line(&self, origin: Origin) -> u64 {
        self.first_line + u64::from(origin.line)
    }

    pub fn quotation(&self) -> &dyn Quotation {
        &*self.quotation
    }

    pub fn reason(&self, fault: &Fault, spec: &Spec) -> String {
        match &fault.why {
            Why::Row(flaw) => self.quotation.explain(*flaw),
            Why::Value(problem) => {
                fault.column.map(|column| problem.explain(&spec.columns[column])).unwrap_or_default()
            }
            Why::Rule(reason) | Why::Unfit(reason) => reason.to_string(),
        }
    }

    /// Keeps the earliest reason to stop.
    pub fn halt_at(&mut self, origin: Origin, error: Error) {
        if self.halt.as_ref().is_none_or(|(earlier, _)| origin < *earlier) {
            self.halt = Some((origin, error));
        }
    }

    /// Makes rows invalid. Each fault gives a position in `rows` and one in the spec; a cell keeps only its first.
    pub(super) fn reject(&mut self, mut faults: Vec<(usize, usize, Why)>, settings: &Settings) {
        if faults.is_empty() {
            return;
        }
        faults.sort_by_key(|&(row, column, _)| (row, column));
        faults.dedup_by_key(|&mut (row, column, _)| (row, column));
        if settings.invalid_keys {
            self.keep_keys(&faults, &settings.spec.key_columns());
        }
        let valid = mask(self.origins.len(), true, faults.iter().map(|&(row, ..)| row));
        let origins = &self.origins;
        self.faults.extend(faults.into_iter().map(|(row, column, why)| Fault {
            origin: origins[row],
            column: Some(column),
            why,
        }));
        self.faults.sort_by_key(|fault| fault.origin);
        let runs: Vec<_> = valid.values().set_slices().map(|(start, end)| &origins[start..end]).collect();
        self.origins = runs.concat();
        self.rows = filter_record_batch(&self.rows, &valid).expect("the mask is as long as the batch");
    }

    /// A key that the target cannot store is not in the target, and needs no keeping.
    fn keep_keys(&mut self, faults: &[(usize, usize, Why)], key: &[usize]) {
        let is_lost = |(_, column, why): &(usize, usize, Why)| key.contains(column) && !matches!(why, Why::Rule(_));
        let rows =
            faults.chunk_by(|a, b| a.0 == b.0).filter(|faults| !faults.iter().any(is_lost)).map(|faults| faults[0].0);
        let wanted = mask(self.origins.len(), false, rows);
        let keys = self.rows.project(key).and_then(|keys| filter_record_batch(&keys, &wanted));
        let all = keys.and_then(|keys| concat_batches(&keys.schema(), self.invalid_keys.iter().chain([&keys])));
        self.invalid_keys = Some(all.expect("the key's columns are in the batch"));
    }
}

fn mask(length: usize, usual: bool, exceptions: impl Iterator<Item = usize>) -> BooleanArray {
    let mut bits = BooleanBufferBuilder::new(length);
    bits.append_n(length, usual);
    exceptions.for_each(|row| bits.set_bit(row, !usual));
    bits.finish().into()
}
