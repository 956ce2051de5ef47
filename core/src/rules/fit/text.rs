//! Columns spelled as text, without loss.

use std::io::Write;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, StringArray};
use arrow_buffer::OffsetBuffer;

use crate::rules::plain_text::*;
use crate::spec::ColumnType;

pub(super) fn spell(values: &dyn Array, kind: ColumnType) -> StringArray {
    match kind {
        ColumnType::Boolean => build(values, |row, out| write_shown(out, values.as_boolean().value(row))),
        ColumnType::TinyInt => each::<UInt8Type>(values, write_integer),
        ColumnType::SmallInt => each::<Int16Type>(values, write_integer),
        ColumnType::Int => each::<Int32Type>(values, write_integer),
        ColumnType::BigInt => each::<Int64Type>(values, write_integer),
        ColumnType::Real => each::<Float32Type>(values, |out, value| write_shown(out, format_args!("{value:?}"))),
        ColumnType::Double => each::<Float64Type>(values, |out, value| write_shown(out, format_args!("{value:?}"))),
        ColumnType::Decimal { scale, .. } => {
            each::<Decimal128Type>(values, |out, value| write_decimal(out, value, scale))
        }
        ColumnType::Text | ColumnType::Varchar(_) => values.as_string().clone(),
        ColumnType::Date => each::<Date32Type>(values, write_date),
        ColumnType::Time => each::<Time64MicrosecondType>(values, write_time),
        ColumnType::Timestamp => each::<TimestampMicrosecondType>(values, write_timestamp),
        ColumnType::TimestampTz => each::<TimestampMicrosecondType>(values, |out, micros| {
            write_timestamp(out, micros);
            out.extend(b"+00:00");
        }),
        ColumnType::Uuid => build(values, |row, out| write_uuid(out, values.as_fixed_size_binary().value(row))),
        ColumnType::Binary => unreachable!("bytes are never converted to text"),
    }
}

fn each<T: ArrowPrimitiveType>(values: &dyn Array, push: impl Fn(&mut Vec<u8>, T::Native)) -> StringArray {
    let natives = values.as_primitive::<T>().values();
    build(values, |row, out| push(out, natives[row]))
}

fn build(values: &dyn Array, push: impl Fn(usize, &mut Vec<u8>)) -> StringArray {
    let nulls = values.nulls();
    let mut bytes = Vec::with_capacity(values.len() * 12);
    let mut ends = Vec::with_capacity(values.len() + 1);
    ends.push(0);
    for row in 0..values.len() {
        if nulls.is_none_or(|nulls| nulls.is_valid(row)) {
            push(row, &mut bytes);
        }
        ends.push(i32::try_from(bytes.len()).expect("a batch's text is under 2 GiB"));
    }
    StringArray::new(OffsetBuffer::new(ends.into()), bytes.into(), nulls.cloned())
}

fn write_shown(out: &mut Vec<u8>, value: impl std::fmt::Display) {
    write!(out, "{value}").expect("a Vec takes every write");
}
