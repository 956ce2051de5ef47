//! Arrow IPC files.

use std::fs::File;
use std::io::{self, BufWriter};

use arrow_array::RecordBatch;
use arrow_ipc::reader::FileReader;
use arrow_ipc::writer::FileWriter;

use super::{Encoder, Format};

pub(super) const FORMAT: Format = Format {
    start: |file, schema, _| Ok(Box::new(FileWriter::try_new_buffered(file, &schema).map_err(io::Error::other)?)),
    is_empty: |file| {
        let batches = FileReader::try_new(file, None);
        batches.is_ok_and(|mut batches| batches.all(|rows| rows.is_ok_and(|rows| rows.num_rows() == 0)))
    },
};

impl Encoder for FileWriter<BufWriter<File>> {
    fn write(&mut self, rows: RecordBatch) -> io::Result<()> {
        FileWriter::write(self, &rows).map_err(io::Error::other)
    }

    fn finish(&mut self) -> io::Result<()> {
        FileWriter::finish(self).map_err(io::Error::other)
    }
}
