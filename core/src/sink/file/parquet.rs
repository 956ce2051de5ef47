//! Parquet files. Each row group is encoded and compressed by one worker.

use std::fs::File;
use std::{io, mem};

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_schema::SchemaRef;
use hashbrown::HashSet;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Compression;
use parquet::errors::Result;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::{Encoder, Format};
use crate::workers::{Ordered, Workers};

const GROUP_ROWS: usize = 128 << 10;
const GROUP_BYTES: usize = 32 << 20;
/// More row groups under way than this would only wait for the disk, and take memory.
const MAX_PENDING_GROUPS: usize = 16;
const ROWS_PER_STEP: usize = 4 << 10;
const SAMPLE_ROWS: usize = 16 << 10;

pub(super) const FORMAT: Format = Format {
    start: |file, schema, workers| Ok(Box::new(ParquetEncoder::new(file, schema, workers))),
    is_empty: |file| {
        ParquetMetaDataReader::new().parse_and_finish(&file).is_ok_and(|footer| footer.file_metadata().num_rows() == 0)
    },
};

struct ParquetEncoder {
    file: File,
    schema: SchemaRef,
    /// Opened with the first row group, whose values choose the encodings.
    output: Option<Output>,
    gathered: Vec<RecordBatch>,
    gathered_rows: usize,
    gathered_bytes: usize,
    encoding: Ordered<Result<Vec<ArrowColumnChunk>>>,
    threads: usize,
    groups_begun: usize,
}

struct Output {
    writer: SerializedFileWriter<File>,
    columns: ArrowRowGroupWriterFactory,
}

impl ParquetEncoder {
    fn new(file: File, schema: SchemaRef, workers: &Workers) -> Self {
        Self {
            file,
            schema,
            output: None,
            gathered: Vec::new(),
            gathered_rows: 0,
            gathered_bytes: 0,
            encoding: Ordered::new(workers),
            threads: workers.threads(),
            groups_begun: 0,
        }
    }

    fn output(&mut self) -> Result<&mut Output> {
        Ok(match &mut self.output {
            Some(output) => output,
            unopened => {
                let properties = properties(self.gathered.iter().max_by_key(|rows| rows.num_rows()));
                let writer = ArrowWriter::try_new(self.file.try_clone()?, self.schema.clone(), Some(properties))?;
                let (writer, columns) = writer.into_serialized_writer()?;
                unopened.insert(Output { writer, columns })
            }
        })
    }

    fn begin_group(&mut self) -> Result<()> {
        let index = self.groups_begun;
        let output = self.output()?;
        let writers = output.columns.create_column_writers(index)?;
        let pending = index - output.writer.flushed_row_groups().len();
        if pending > self.threads.min(MAX_PENDING_GROUPS) {
            self.store_group()?;
        }
        let batches = mem::take(&mut self.gathered);
        self.encoding.push(move || encode_group(writers, batches));
        (self.gathered_rows, self.gathered_bytes, self.groups_begun) = (0, 0, index + 1);
        Ok(())
    }

    /// Writes the oldest row group to the file. False if none is under way.
    fn store_group(&mut self) -> Result<bool> {
        let Some(chunks) = self.encoding.pop() else { return Ok(false) };
        let mut group = self.output()?.writer.next_row_group()?;
        for chunk in chunks? {
            chunk.append_to_row_group(&mut group)?;
        }
        group.close()?;
        Ok(true)
    }
}

impl Encoder for ParquetEncoder {
    fn write(&mut self, rows: RecordBatch) -> io::Result<()> {
        self.gathered_rows += rows.num_rows();
        self.gathered_bytes += rows.get_array_memory_size();
        self.gathered.push(rows);
        if self.gathered_rows >= GROUP_ROWS || self.gathered_bytes >= GROUP_BYTES {
            self.begin_group()?;
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        if self.gathered_rows > 0 {
            self.begin_group()?;
        }
        while self.store_group()? {}
        self.output()?.writer.finish()?;
        Ok(())
    }
}

fn encode_group(mut writers: Vec<ArrowColumnWriter>, batches: Vec<RecordBatch>) -> Result<Vec<ArrowColumnChunk>> {
    for rows in batches {
        for ((writer, field), values) in writers.iter_mut().zip(rows.schema_ref().fields()).zip(rows.columns()) {
            compute_leaves(field, values)?.iter().try_for_each(|leaf| writer.write(leaf))?;
        }
    }
    writers.into_iter().map(ArrowColumnWriter::close).collect()
}

/// A dictionary is the dearest part of encoding, and is wasted on values that do not repeat.
fn properties(sample: Option<&RecordBatch>) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_write_batch_size(ROWS_PER_STEP)
        .set_statistics_enabled(EnabledStatistics::Chunk);
    for (field, values) in sample.iter().flat_map(|rows| rows.schema_ref().fields().iter().zip(rows.columns())) {
        properties = properties.set_column_dictionary_enabled(field.name().as_str().into(), repeats_often(values));
    }
    properties.build()
}

/// One repeat in four of a full sample means at most some 27,000 distinct values, a fifth of a row group.
fn repeats_often(values: &dyn Array) -> bool {
    let sample = values.slice(0, values.len().min(SAMPLE_ROWS));
    let data = sample.to_data();
    let cells: Vec<&[u8]> = if let Some(texts) = sample.as_string_opt::<i32>() {
        texts.iter().flatten().map(str::as_bytes).collect()
    } else if let Some(width) = sample.data_type().primitive_width() {
        let all = data.buffers()[0].chunks_exact(width).zip(0..sample.len());
        all.filter(|&(_, row)| sample.is_valid(row)).map(|(cell, _)| cell).collect()
    } else {
        return false;
    };
    let repeats = cells.len() - cells.iter().collect::<HashSet<_>>().len();
    repeats * 4 >= cells.len()
}
