//! Shows an invalid row of an Arrow input, and copies it as a sheet's row would be written.

use arrow_array::RecordBatch;

use super::piece::{Fault, Quotation};
use super::quotation::shorten;
use crate::Excerpt;
use crate::convert::{printed, value_type};
use crate::parse::Flaw;
use crate::source::push_quoted;

pub(super) struct ArrowQuotation {
    pub rows: RecordBatch,
    /// For each column of the spec, its field in `rows`.
    pub fields: Vec<Option<usize>>,
}

impl ArrowQuotation {
    fn cell(&self, fault: &Fault, field: usize) -> Option<String> {
        let texts = printed(&self.rows.column(field).slice(fault.origin.offset as usize, 1)).ok()?;
        texts.iter().next()?.map(str::to_owned)
    }
}

impl Quotation for ArrowQuotation {
    fn cells(&self, faults: &[Fault]) -> Vec<(Option<String>, Option<Excerpt>)> {
        let value = |fault: &Fault| Some(shorten(self.cell(fault, self.fields[fault.column?]?)?.as_bytes()));
        faults.iter().map(|fault| (value(fault), None)).collect()
    }

    fn raw(&self, faults: &[Fault]) -> Vec<u8> {
        let mut row = Vec::new();
        for (field, values) in self.rows.columns().iter().enumerate() {
            let data_type = value_type(values.data_type());
            match self.cell(&faults[0], field) {
                Some(text) if data_type.is_string() || data_type.is_nested() => {
                    push_quoted(&mut row, text.as_bytes(), b'"');
                }
                text => row.extend(text.unwrap_or_default().bytes()),
            }
            row.push(if field + 1 < self.rows.num_columns() { b',' } else { b'\n' });
        }
        row
    }

    /// Arrow rows cannot be malformed.
    fn explain(&self, _: Flaw) -> String {
        String::new()
    }
}
