//! Lays a sheet's cells out as rows of one width.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use calamine::DataRef;

use super::cell::push_cell;
use super::limits::{MAX_CELLS, MAX_ROWS, check_text, past_limit};
use crate::spec::{MAX_COLUMNS, MAX_ROW_BYTES};

const BUFFER: usize = 256 << 10;

/// The width is known only after the last cell, so rows wait in a temporary file, each up to its last value.
pub(super) struct Grid {
    waiting: BufWriter<File>,
    waiting_bytes: u64,
    /// The bytes and fields of each row that waits.
    sizes: Vec<(u32, u32)>,
    row: Vec<u8>,
    row_fields: usize,
    first_column: usize,
    width: usize,
}

impl Grid {
    pub fn new() -> io::Result<Self> {
        let waiting = BufWriter::with_capacity(BUFFER, tempfile::tempfile()?);
        let (sizes, row) = Default::default();
        Ok(Self { waiting, waiting_bytes: 0, sizes, row, row_fields: 0, first_column: MAX_COLUMNS, width: 0 })
    }

    /// Cells come row by row, and are counted from 0.
    pub fn add(&mut self, row: usize, column: usize, cell: &DataRef) -> io::Result<()> {
        if matches!(cell, DataRef::Empty | DataRef::SharedString("")) || *cell == DataRef::String(String::new()) {
            return Ok(());
        }
        if (row, column) < (self.sizes.len(), self.row_fields) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "its cells are out of order"));
        }
        (self.first_column, self.width) = (self.first_column.min(column), self.width.max(column + 1));
        if row >= MAX_ROWS || column >= MAX_COLUMNS || (row + 1) * self.width > MAX_CELLS {
            return Err(past_limit("spans more than 1,048,576 rows, 16,384 columns or 100 million cells"));
        }
        while self.sizes.len() < row {
            self.end_row()?;
        }
        self.row.resize(self.row.len() + column + 1 - self.row_fields.max(1), b',');
        self.row_fields = column + 1;
        push_cell(&mut self.row, cell)?;
        if self.row.len() > MAX_ROW_BYTES { Err(past_limit("has a row of more than 64 MiB")) } else { Ok(()) }
    }

    /// The text, less the empty columns on the left.
    pub fn finish(mut self) -> io::Result<File> {
        if self.width == 0 {
            return tempfile::tempfile();
        }
        self.end_row()?;
        let mut waiting = BufReader::with_capacity(BUFFER, self.waiting.into_inner()?);
        waiting.rewind()?;
        let mut text = BufWriter::with_capacity(BUFFER, tempfile::tempfile()?);
        let mut row = self.row;
        for (bytes, fields) in self.sizes {
            row.resize(bytes as usize, 0);
            waiting.read_exact(&mut row)?;
            row.resize(row.len() + self.width - fields.max(1) as usize, b',');
            row.push(b'\n');
            text.write_all(&row[self.first_column..])?;
        }
        let mut text = text.into_inner()?;
        text.rewind().map(|()| text)
    }

    fn end_row(&mut self) -> io::Result<()> {
        self.waiting_bytes += self.row.len() as u64;
        check_text(self.waiting_bytes)?;
        self.waiting.write_all(&self.row)?;
        self.sizes.push((self.row.len() as u32, self.row_fields as u32));
        self.row.clear();
        self.row_fields = 0;
        Ok(())
    }
}
