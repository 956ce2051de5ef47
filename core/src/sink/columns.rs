//! Which column of the table each column of the spec goes to, and batches in the table's types.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, RecordBatch};
use arrow_select::filter::filter_record_batch;

use super::{Batch, Batches};
use crate::db::{Database, Generated, Table, TableColumn, TableName};
use crate::rules::{Check, Fit, Reason, Takes};
use crate::spec::Column;
use crate::workers::{Ordered, Workers};
use crate::{Error, Result, Spec};

/// The table's columns, in the spec's order.
#[derive(Clone)]
pub(super) struct Columns {
    pub targets: Vec<TableColumn>,
    fits: Vec<Arc<Fit>>,
}

impl Columns {
    /// Those of a table made from the spec.
    pub fn declare(db: &dyn Database, spec: &Spec, table: &TableName) -> Result<Self> {
        let declare = |column: &Column| {
            let (declared, capacity) = db.column_type(column.kind, spec.key.contains(&column.name));
            let nullable = !spec.requires(column);
            TableColumn { name: column.name.clone(), declared, capacity, nullable, ..TableColumn::default() }
        };
        let mut targets: Vec<_> = spec.columns.iter().map(declare).collect();
        db.fit_together(&mut targets, &spec.key);
        Self::new(spec, table, targets)
    }

    /// Those of an existing table, matched by name: exactly, else in any letter case.
    pub fn find(existing: &Table, spec: &Spec, table: &TableName) -> Result<Self> {
        let folded: Vec<_> = existing.columns.iter().map(|column| column.name.to_lowercase()).collect();
        let mut is_taken = vec![false; folded.len()];
        let mut targets = Vec::new();
        for name in spec.columns.iter().map(|column| &column.name) {
            let refuse = |why: &str| Err(Error::spec(format!("column {name:?} {why}")));
            let lowercase = name.to_lowercase();
            let exact = existing.columns.iter().position(|column| column.name == *name);
            let Some(found) = exact.or_else(|| folded.iter().position(|name| *name == lowercase)) else {
                return refuse(&format!(
                    "is not in table {table}; add it there, drop it from the spec, or use `replace`"
                ));
            };
            if std::mem::replace(&mut is_taken[found], true) {
                return refuse(&format!("goes to the same column of {table} as another; rename one"));
            }
            if existing.columns[found].generated == Some(Generated::Computed) {
                return refuse(&format!("is computed by table {table}; drop it from the spec"));
            }
            targets.push(existing.columns[found].clone());
        }
        Self::new(spec, table, targets)
    }

    fn new(spec: &Spec, table: &TableName, targets: Vec<TableColumn>) -> Result<Self> {
        let fit = |(index, (column, target)): (usize, (&Column, &TableColumn))| {
            let may_be_null = target.nullable || spec.requires(column);
            let fit = Fit::new(index, column.kind, &target.capacity, &target.declared, may_be_null);
            fit.map(Arc::new).ok_or_else(|| unfit(column, target, table))
        };
        let fits = spec.columns.iter().zip(&targets).enumerate().map(fit).collect::<Result<_>>()?;
        Ok(Self { targets, fits })
    }

    pub fn checks(&self) -> Vec<Box<dyn Check>> {
        let needed = self.fits.iter().filter(|fit| fit.has_checks());
        needed.map(|fit| Box::new(SharedFit(fit.clone())) as Box<dyn Check>).collect()
    }

    /// The columns at these positions of the spec.
    pub fn select(&self, positions: &[usize]) -> Self {
        Self {
            targets: positions.iter().map(|&at| self.targets[at].clone()).collect(),
            fits: positions.iter().map(|&at| self.fits[at].clone()).collect(),
        }
    }

    /// Picks these columns from a batch in the spec's schema, and converts them.
    fn converter(&self) -> impl Fn(&RecordBatch) -> RecordBatch + Send + Sync + 'static + use<> {
        let columns = self.clone();
        move |rows| columns.assemble(columns.fits.iter().map(|fit| rows.column(fit.column())))
    }

    /// Converts a batch of just these columns, less the rows that the table could not hold.
    pub fn convert_fitting(&self, rows: &RecordBatch) -> RecordBatch {
        let mut fitting = vec![true; rows.num_rows()];
        for (fit, values) in self.fits.iter().zip(rows.columns()) {
            fit.check(values, &mut |row, _| fitting[row] = false);
        }
        let rows = filter_record_batch(rows, &BooleanArray::from(fitting)).expect("the mask has the batch's length");
        self.assemble(rows.columns().iter())
    }

    fn assemble<'a>(&self, values: impl Iterator<Item = &'a ArrayRef>) -> RecordBatch {
        let converted = self.fits.iter().zip(values).map(|(fit, values)| fit.convert(values));
        let named = self.targets.iter().zip(converted).map(|(target, values)| (&target.name, values, true));
        RecordBatch::try_from_iter_with_nullable(named).expect("columns of one batch have one length")
    }

    /// The batches of `next`, converted on the workers.
    pub fn convert_all<'a, N>(
        &self,
        workers: &Workers,
        mut next: N,
    ) -> impl FnMut() -> Result<Option<RecordBatch>> + use<'a, N>
    where
        N: FnMut() -> Result<Option<RecordBatch>> + 'a,
    {
        let is_work = self.fits.iter().any(|fit| fit.converts());
        let convert = Arc::new(self.converter());
        let mut converting = Ordered::new(workers);
        let mut has_ended = false;
        move || {
            while !has_ended && !converting.is_full() {
                match next()? {
                    Some(rows) if is_work => {
                        let convert = convert.clone();
                        converting.push(move || convert(&rows));
                    }
                    Some(rows) => return Ok(Some(convert(&rows))),
                    None => has_ended = true,
                }
            }
            Ok(converting.pop())
        }
    }
}

fn unfit(column: &Column, target: &TableColumn, table: &TableName) -> Error {
    let advice = match target.capacity.takes {
        Takes::Type(kind) => format!("give it the type `{kind}`"),
        Takes::Nothing => "no type does, so drop it from the spec".to_owned(),
        _ => "give it a number type".to_owned(),
    };
    Error::spec(format!(
        "column {:?} is {} in the spec, which does not convert exactly to its {} in table {table}; {advice}",
        column.name, column.kind, target.declared
    ))
}

struct SharedFit(Arc<Fit>);

impl Check for SharedFit {
    fn column(&self) -> usize {
        self.0.column()
    }

    fn check(&self, values: &dyn arrow_array::Array, broken: &mut dyn FnMut(usize, &Reason)) {
        self.0.check(values, broken);
    }
}

/// The input, cut into runs of batches whose files have the same columns.
pub(super) struct Runs<'a> {
    batches: Batches<'a>,
    held: Option<Batch>,
    has_ended: bool,
    present: Arc<[bool]>,
    /// Rows handed out.
    pub rows: u64,
    pub invalid_keys: Vec<RecordBatch>,
}

impl<'a> Runs<'a> {
    pub fn new(batches: Batches<'a>) -> Self {
        Self { batches, held: None, has_ended: false, present: Arc::default(), rows: 0, invalid_keys: Vec::new() }
    }

    /// Starts the next run, and gives the positions of the columns that it has.
    pub fn start(&mut self) -> Result<Option<Vec<usize>>> {
        self.held = self.pull()?;
        let Some(batch) = &self.held else { return Ok(None) };
        self.present = batch.present.clone();
        Ok(Some((0..self.present.len()).filter(|&column| self.present[column]).collect()))
    }

    /// The run's next rows.
    pub fn next_in_run(&mut self) -> Result<Option<RecordBatch>> {
        self.held = self.pull()?;
        if self.held.as_ref().is_some_and(|batch| batch.present == self.present) {
            self.next_in_any()
        } else {
            Ok(None)
        }
    }

    /// The next rows, whichever columns their file has.
    pub fn next_in_any(&mut self) -> Result<Option<RecordBatch>> {
        let rows = self.pull()?.map(|batch| batch.rows);
        self.rows += rows.as_ref().map_or(0, |rows| rows.num_rows() as u64);
        Ok(rows)
    }

    fn pull(&mut self) -> Result<Option<Batch>> {
        while self.held.is_none() && !self.has_ended {
            match (self.batches)()? {
                Some(mut batch) => {
                    self.invalid_keys.extend(batch.invalid_keys.take());
                    self.held = Some(batch).filter(|batch| batch.rows.num_rows() > 0);
                }
                None => self.has_ended = true,
            }
        }
        Ok(self.held.take())
    }
}
