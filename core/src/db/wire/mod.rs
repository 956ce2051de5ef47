//! What the PostgreSQL and MySQL drivers share: their TLS options, and rows encoded on the workers.

mod sqlstate;
pub(super) mod text;
pub(super) mod tls;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryArray, BooleanArray, FixedSizeBinaryArray, RecordBatch, StringArray, types};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use bytes::Bytes;

pub(super) use self::sqlstate::refusal;
use super::NextBatch;
use crate::Result;
use crate::workers::{Ordered, Workers};

/// Small enough to stay in the server's cache and under any `max_allowed_packet`.
pub(super) const PIECE_BYTES: usize = 256 << 10;

/// Encoding is many times faster than any server, so more would only take memory.
const BATCHES_AHEAD: usize = 2;

/// A batch as a server takes it.
pub(super) struct Encoded {
    pub rows: u64,
    /// Whole rows each: about `PIECE_BYTES`, or more where a row is long.
    pub pieces: Vec<Bytes>,
}

/// Appends one row to a piece.
pub(super) trait RowFormat: Copy + Send + 'static {
    fn write_row(self, columns: &[Column<'_>], row: usize, piece: &mut Vec<u8>);
}

/// Hands each batch to `send`, in order, while the workers encode the following ones.
pub(super) fn send_encoded(
    format: impl RowFormat,
    workers: &Workers,
    next: NextBatch<'_>,
    mut send: impl FnMut(Encoded) -> Result<()>,
) -> Result<()> {
    let mut encoding = Ordered::new(workers);
    let mut begun = 0;
    while let Some(rows) = next()? {
        encoding.push(move || encode(format, &rows));
        begun += 1;
        if begun >= BATCHES_AHEAD {
            encoding.pop().map_or(Ok(()), &mut send)?;
        }
    }
    std::iter::from_fn(|| encoding.pop()).try_for_each(send)
}

fn encode(format: impl RowFormat, batch: &RecordBatch) -> Encoded {
    let columns: Vec<_> = batch.columns().iter().map(Column::new).collect();
    let mut pieces = Vec::new();
    let mut row = 0;
    while row < batch.num_rows() {
        // The eighth is room for the row that crosses the line.
        let mut piece = Vec::with_capacity(PIECE_BYTES + PIECE_BYTES / 8);
        while row < batch.num_rows() && piece.len() < PIECE_BYTES {
            format.write_row(&columns, row, &mut piece);
            row += 1;
        }
        pieces.push(piece.into());
    }
    Encoded { rows: row as u64, pieces }
}

/// An array whose type has been looked up once.
pub(super) struct Column<'a> {
    pub values: Values<'a>,
    nulls: Option<&'a NullBuffer>,
}

pub(super) enum Values<'a> {
    Boolean(&'a BooleanArray),
    TinyInt(&'a [u8]),
    SmallInt(&'a [i16]),
    Int(&'a [i32]),
    BigInt(&'a [i64]),
    Real(&'a [f32]),
    Double(&'a [f64]),
    Decimal { unscaled: &'a [i128], scale: u8 },
    Text(&'a StringArray),
    Date(&'a [i32]),
    Time(&'a [i64]),
    Timestamp { micros: &'a [i64], is_utc: bool },
    Uuid(&'a FixedSizeBinaryArray),
    Binary(&'a BinaryArray),
}

impl<'a> Column<'a> {
    fn new(array: &'a ArrayRef) -> Self {
        let values = match array.data_type() {
            DataType::Boolean => Values::Boolean(array.as_boolean()),
            DataType::UInt8 => Values::TinyInt(array.as_primitive::<types::UInt8Type>().values()),
            DataType::Int16 => Values::SmallInt(array.as_primitive::<types::Int16Type>().values()),
            DataType::Int32 => Values::Int(array.as_primitive::<types::Int32Type>().values()),
            DataType::Int64 => Values::BigInt(array.as_primitive::<types::Int64Type>().values()),
            DataType::Float32 => Values::Real(array.as_primitive::<types::Float32Type>().values()),
            DataType::Float64 => Values::Double(array.as_primitive::<types::Float64Type>().values()),
            DataType::Decimal128(_, scale) => Values::Decimal {
                unscaled: array.as_primitive::<types::Decimal128Type>().values(),
                scale: scale.cast_unsigned(),
            },
            DataType::Utf8 => Values::Text(array.as_string()),
            DataType::Date32 => Values::Date(array.as_primitive::<types::Date32Type>().values()),
            DataType::Time64(_) => Values::Time(array.as_primitive::<types::Time64MicrosecondType>().values()),
            DataType::Timestamp(_, zone) => Values::Timestamp {
                micros: array.as_primitive::<types::TimestampMicrosecondType>().values(),
                is_utc: zone.is_some(),
            },
            DataType::FixedSizeBinary(_) => Values::Uuid(array.as_fixed_size_binary()),
            DataType::Binary => Values::Binary(array.as_binary()),
            other => unreachable!("no spec type is held as {other}"),
        };
        Self { values, nulls: array.nulls() }
    }

    #[inline(always)]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row))
    }
}
