//! Values spelled as text, without loss: ISO dates and times, and decimals with all their places.

use std::io::Write;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, StringArray};
use arrow_buffer::OffsetBuffer;
use jiff::civil::{Date, date};

use super::MICROS_PER_DAY;
use crate::spec::ColumnType;

pub(super) fn spell(values: &dyn Array, kind: ColumnType) -> StringArray {
    match kind {
        ColumnType::Boolean => build(values, |row, out| push_shown(out, values.as_boolean().value(row))),
        ColumnType::TinyInt => each::<UInt8Type>(values, push_integer),
        ColumnType::SmallInt => each::<Int16Type>(values, push_integer),
        ColumnType::Int => each::<Int32Type>(values, push_integer),
        ColumnType::BigInt => each::<Int64Type>(values, push_integer),
        ColumnType::Real => each::<Float32Type>(values, |out, value| push_shown(out, format_args!("{value:?}"))),
        ColumnType::Double => each::<Float64Type>(values, |out, value| push_shown(out, format_args!("{value:?}"))),
        ColumnType::Decimal { scale, .. } => {
            each::<Decimal128Type>(values, |out, value| push_decimal(out, value, scale))
        }
        ColumnType::Text | ColumnType::Varchar(_) => values.as_string().clone(),
        ColumnType::Date => each::<Date32Type>(values, push_date),
        ColumnType::Time => each::<Time64MicrosecondType>(values, push_time),
        ColumnType::Timestamp => each::<TimestampMicrosecondType>(values, push_timestamp),
        ColumnType::TimestampTz => each::<TimestampMicrosecondType>(values, |out, micros| {
            push_timestamp(out, micros);
            out.extend(b"+00:00");
        }),
        ColumnType::Uuid => build(values, |row, out| {
            let uuid = uuid::Uuid::from_slice(values.as_fixed_size_binary().value(row)).expect("a UUID has 16 bytes");
            out.extend(uuid.hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()).as_bytes());
        }),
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

fn push_shown(out: &mut Vec<u8>, value: impl std::fmt::Display) {
    write!(out, "{value}").expect("a Vec takes every write");
}

fn push_integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend(itoa::Buffer::new().format(value).as_bytes());
}

fn push_decimal(out: &mut Vec<u8>, unscaled: i128, scale: u8) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(unscaled.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(unscaled.unsigned_abs()),
    };
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale.into()));
    if unscaled < 0 {
        out.push(b'-');
    }
    out.extend(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + usize::from(scale) - fraction.len(), b'0');
        out.extend(fraction);
    }
}

fn pair(value: i64) -> [u8; 2] {
    [b'0' + (value / 10 % 10) as u8, b'0' + (value % 10) as u8]
}

fn push_date(out: &mut Vec<u8>, days: i32) {
    const EPOCH: Date = date(1970, 1, 1);
    let day = EPOCH.saturating_add(jiff::SignedDuration::from_hours(24 * i64::from(days)));
    let year = i64::from(day.year());
    let [[y0, y1], [y2, y3], [m0, m1], [d0, d1]] = [year / 100, year, day.month().into(), day.day().into()].map(pair);
    out.extend([y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1]);
}

fn push_time(out: &mut Vec<u8>, micros: i64) {
    let (seconds, fraction) = (micros / 1_000_000, micros % 1_000_000);
    let [[h0, h1], [m0, m1], [s0, s1]] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(pair);
    out.extend([h0, h1, b':', m0, m1, b':', s0, s1]);
    if fraction != 0 {
        out.push(b'.');
        out.extend([fraction / 10_000, fraction / 100, fraction].map(pair).as_flattened());
    }
}

fn push_timestamp(out: &mut Vec<u8>, micros: i64) {
    push_date(out, micros.div_euclid(MICROS_PER_DAY) as i32);
    out.push(b' ');
    push_time(out, micros.rem_euclid(MICROS_PER_DAY));
}
