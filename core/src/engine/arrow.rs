//! Reads one Arrow input, slice by slice, into the same pieces as text gives.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::arrow_quotation::ArrowQuotation;
use super::form::typed_mark;
use super::judge::{Draft, Judge};
use super::names::{Wanted, converters};
use super::spellings::{Evidence, Spellings};
use super::{Piece, Pieces, Shared};
use crate::convert::{Converted, Converter, Spelling};
use crate::parse::Origin;
use crate::source::push_quoted;
use crate::spec::Column;
use crate::workers::Ordered;
use crate::{Error, Result};

const SLICE_BYTES: usize = 8 << 20;
const FEWEST_SLICE_ROWS: usize = 1 << 10;
const MOST_SLICE_ROWS: usize = 1 << 16;

pub(super) struct ArrowReader {
    name: String,
    /// `None` once it has ended.
    batches: Option<Box<dyn RecordBatchReader + Send>>,
    schema: SchemaRef,
    plan: Arc<ArrowPlan>,
    spellings: Spellings,
    next_line: u64,
    /// The slices that are not handed out yet. The first `started` of them are with the workers.
    waiting: VecDeque<Slice>,
    started: usize,
    queue: Ordered<Result<(Piece, Vec<Evidence>), ArrowError>>,
}

struct ArrowPlan {
    /// For each column of the spec that is read, its field in the input and how to convert it.
    columns: Vec<Option<(usize, Converter)>>,
    judge: Judge,
}

#[derive(Clone)]
struct Slice {
    rows: RecordBatch,
    first_line: u64,
}

impl Slice {
    fn origins(&self) -> Vec<Origin> {
        (0..self.rows.num_rows() as u32).map(|row| Origin { offset: row, line: row }).collect()
    }
}

impl ArrowPlan {
    /// A column that has no spelling is not read.
    fn convert(&self, slice: &Slice, spellings: Vec<Option<Spelling>>) -> Result<Vec<Option<Converted>>, ArrowError> {
        let columns = self.columns.iter().zip(spellings).map(|(column, spelling)| {
            let ((field, converter), spelling) = column.as_ref().zip(spelling)?;
            Some(converter.convert_arrow(slice.rows.column(*field), spelling))
        });
        columns.map(Option::transpose).collect()
    }

    fn read(&self, slice: Slice, spellings: Vec<Option<Spelling>>) -> Result<(Piece, Vec<Evidence>), ArrowError> {
        let (columns, origins) = (self.convert(&slice, spellings)?, slice.origins());
        let evidence = Evidence::gather(&columns, &origins);
        let fields = self.columns.iter().map(|column| Some(column.as_ref()?.0)).collect();
        let quotation = Box::new(ArrowQuotation { rows: slice.rows, fields });
        Ok((self.judge.piece(Draft { columns, origins, ..Draft::default() }, slice.first_line, quotation), evidence))
    }

    fn spec_columns(&self) -> &[Column] {
        &self.judge.shared.settings.spec.columns
    }
}

impl ArrowReader {
    pub fn open(shared: &Arc<Shared>, name: &str, batches: Box<dyn RecordBatchReader + Send>) -> Result<Self> {
        let (spec, schema) = (&shared.settings.spec, batches.schema());
        let names: Vec<_> = schema.fields().iter().map(|field| field.name().clone()).collect();
        let mut spellings = Spellings::new(name, spec.columns.len());
        let wanted = Wanted::new(spec);
        let fields = match spec.file.header {
            None if wanted.score(&names) == 0 => {
                return Err(Error::data(format!("{name} has none of the columns {}", wanted.list())));
            }
            Some(false) if names.len() != wanted.count => {
                let (found, count) = (names.len(), wanted.count);
                return Err(Error::data(format!("{name} has {found} columns, and `header = false` needs {count}")));
            }
            Some(false) => wanted.by_position(name, names.len())?,
            _ => wanted.assign(name, &names, &mut spellings.warnings)?,
        };
        let columns = converters(spec, &fields, |column, field| {
            Converter::for_arrow(column, &spec.file, spec.requires(column), schema.field(field).data_type())
        })?;
        let judge = Judge::new(shared, name, |column| fields[column].is_some())?;
        Ok(Self {
            name: name.to_owned(),
            batches: Some(batches),
            schema,
            plan: Arc::new(ArrowPlan { columns, judge }),
            spellings,
            next_line: 1,
            waiting: VecDeque::new(),
            started: 0,
            queue: Ordered::new(&shared.settings.workers),
        })
    }

    /// The waiting slice at this place, unless the input ends before it.
    fn slice(&mut self, place: usize) -> Result<Option<Slice>> {
        while self.waiting.len() <= place {
            self.plan.judge.shared.settings.control.proceed()?;
            let Some(batch) = self.batches.as_mut().and_then(Iterator::next) else {
                self.batches = None;
                break;
            };
            let batch = batch.map_err(|error| self.failed(&error))?;
            let types = self.schema.fields().iter().map(|field| field.data_type());
            if !batch.columns().iter().map(|column| column.data_type()).eq(types) {
                return Err(Error::source(format!("a batch of {} does not have the stream's schema", self.name)));
            }
            let row_bytes = batch.get_array_memory_size() / batch.num_rows().max(1);
            let step = (SLICE_BYTES / row_bytes.max(1)).clamp(FEWEST_SLICE_ROWS, MOST_SLICE_ROWS);
            for start in (0..batch.num_rows()).step_by(step) {
                let rows = batch.slice(start, step.min(batch.num_rows() - start));
                self.waiting.push_back(Slice { rows, first_line: self.next_line + start as u64 });
            }
            self.next_line += batch.num_rows() as u64;
        }
        Ok(self.waiting.get(place).cloned())
    }

    fn hand_out(&mut self) -> Result<()> {
        while !self.queue.is_full() {
            let Some(slice) = self.slice(self.started)? else { break };
            let plan = self.plan.clone();
            let known =
                (0..plan.columns.len()).map(|column| Some(Spelling::known(self.spellings.way(column)))).collect();
            self.queue.push(move || plan.read(slice, known));
            self.started += 1;
        }
        Ok(())
    }

    /// Reads on, keeping every slice, until the `needed` columns are settled.
    fn look_ahead(&mut self, needed: &[usize]) -> Result<()> {
        let plan = self.plan.clone();
        let mut place = 0;
        while needed.iter().any(|&column| self.spellings.way(column).is_none()) {
            let Some(slice) = self.slice(place)? else { return self.spellings.conclude(needed, plan.spec_columns()) };
            let surveyed = (0..plan.columns.len()).map(|column| needed.contains(&column).then(Spelling::surveying));
            let columns = plan.convert(&slice, surveyed.collect()).map_err(|error| self.failed(&error))?;
            self.spellings.learn(&Evidence::gather(&columns, &slice.origins()), slice.first_line, plan.spec_columns());
            place += 1;
        }
        Ok(())
    }

    /// The producer's words may quote a cell.
    fn failed(&self, error: &ArrowError) -> Error {
        Error::source(format!("cannot read the rows of {}", self.name)).with_detail(error.to_string())
    }
}

impl Pieces for ArrowReader {
    fn next(&mut self) -> Result<Option<Piece>> {
        loop {
            self.hand_out()?;
            let Some(outcome) = self.queue.pop() else { return Ok(None) };
            let (mut piece, evidence) = outcome.map_err(|error| self.failed(&error))?;
            let columns = self.plan.spec_columns();
            self.spellings.learn(&evidence, piece.first_line, columns);
            let guessed = Spellings::guessed(&evidence);
            if guessed.is_empty() {
                if let Some((origin, error)) = self.spellings.contradiction(&evidence, piece.first_line, columns) {
                    piece.halt_at(origin, error);
                }
                self.waiting.pop_front();
                self.started -= 1;
                return Ok(Some(piece));
            }
            while self.queue.pop().is_some() {}
            self.started = 0;
            self.look_ahead(&guessed)?;
        }
    }

    fn present(&self) -> Arc<[bool]> {
        self.plan.judge.present.clone()
    }

    fn header(&self) -> Vec<u8> {
        let spec = &self.plan.judge.shared.settings.spec;
        let mut header = typed_mark(spec).to_vec();
        for (index, field) in self.schema.fields().iter().enumerate().filter(|_| spec.file.header != Some(false)) {
            push_quoted(&mut header, field.name().as_bytes(), b'"');
            header.push(if index + 1 < self.schema.fields().len() { b',' } else { b'\n' });
        }
        header
    }

    fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.spellings.warnings)
    }
}
