//! The binary format of `COPY`.

use tokio_postgres::types::{Kind, Type};

use crate::db::wire::{Column, RowFormat, Values};
use crate::rules::plain_text::MICROS_PER_DAY;

/// The signature, no flags and no extension.
pub(super) const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
pub(super) const TRAILER: &[u8] = &(-1_i16).to_be_bytes();

/// From 1970 to 2000, where the server's calendar starts.
const EPOCH_DAYS: i32 = 10_957;
pub(super) const EPOCH_MICROS: i64 = EPOCH_DAYS as i64 * MICROS_PER_DAY;

/// A `numeric` is held in digits of this base, four decimal ones each.
pub(super) const NUMERIC_BASE: u16 = 10_000;
pub(super) const NUMERIC_NEGATIVE: u16 = 0x4000;

/// Whether what `Binary` writes for the column's capacity is this type's own format.
pub(super) fn suits(kind: &Type) -> bool {
    let numbers = [Type::BOOL, Type::INT2, Type::INT4, Type::INT8, Type::FLOAT4, Type::FLOAT8, Type::NUMERIC];
    let strings = [Type::TEXT, Type::VARCHAR, Type::BPCHAR, Type::JSON, Type::UUID, Type::BYTEA];
    let times = [Type::DATE, Type::TIME, Type::TIMESTAMP, Type::TIMESTAMPTZ];
    numbers.contains(kind) || strings.contains(kind) || times.contains(kind) || matches!(kind.kind(), Kind::Enum(_))
}

#[derive(Clone, Copy)]
pub(super) struct Binary;

impl RowFormat for Binary {
    #[inline]
    fn write_row(self, columns: &[Column<'_>], row: usize, out: &mut Vec<u8>) {
        out.extend_from_slice(&(columns.len() as i16).to_be_bytes());
        for column in columns {
            match column.values {
                _ if column.is_null(row) => out.extend_from_slice(&(-1_i32).to_be_bytes()),
                Values::Boolean(values) => write_field(&[values.value(row).into()], out),
                Values::TinyInt(values) => write_field(&i16::from(values[row]).to_be_bytes(), out),
                Values::SmallInt(values) => write_field(&values[row].to_be_bytes(), out),
                Values::Int(values) => write_field(&values[row].to_be_bytes(), out),
                Values::BigInt(values) | Values::Time(values) => write_field(&values[row].to_be_bytes(), out),
                Values::Real(values) => write_field(&values[row].to_be_bytes(), out),
                Values::Double(values) => write_field(&values[row].to_be_bytes(), out),
                Values::Decimal { unscaled, scale } => write_numeric(unscaled[row], scale, out),
                Values::Text(values) => write_field(values.value(row).as_bytes(), out),
                Values::Date(days) => write_field(&(days[row] - EPOCH_DAYS).to_be_bytes(), out),
                Values::Timestamp { micros, .. } => write_field(&(micros[row] - EPOCH_MICROS).to_be_bytes(), out),
                Values::Uuid(values) => write_field(values.value(row), out),
                Values::Binary(values) => write_field(values.value(row), out),
            }
        }
    }
}

#[inline(always)]
fn write_field(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(&(bytes.len() as i32).to_be_bytes());
    out.extend_from_slice(bytes);
}

/// Writes the count of digits, the power of the first, the sign, the scale, and the digits.
fn write_numeric(unscaled: i128, scale: u8, out: &mut Vec<u8>) {
    // The point must fall between two digits, so the last one takes only what the scale leaves over.
    let (last, mut rest) = match scale % 4 {
        0 => split_last::<10_000>(unscaled.unsigned_abs()),
        1 => split_last::<10>(unscaled.unsigned_abs()),
        2 => split_last::<100>(unscaled.unsigned_abs()),
        _ => split_last::<1000>(unscaled.unsigned_abs()),
    };
    let mut digits = [last; 11];
    let mut count = 1;
    while rest > 0 {
        (digits[count], rest) = split_last::<10_000>(rest);
        count += 1;
    }
    let power = count as i16 - 1 - i16::from(scale.div_ceil(4));
    let sign = if unscaled < 0 { NUMERIC_NEGATIVE } else { 0 };
    out.extend_from_slice(&(8 + 2 * count as i32).to_be_bytes());
    for word in [count as u16, power.cast_unsigned(), sign, scale.into()] {
        out.extend_from_slice(&word.to_be_bytes());
    }
    for digit in digits[..count].iter().rev() {
        out.extend_from_slice(&digit.to_be_bytes());
    }
}

/// The remainder by `UNIT`, padded on the right to a whole digit, and the quotient.
#[inline(always)]
fn split_last<const UNIT: u16>(value: u128) -> (u16, u128) {
    // Dividing in 128 bits is slow, and seldom needed.
    let (last, rest) = match u64::try_from(value) {
        Ok(small) => ((small % u64::from(UNIT)) as u16, (small / u64::from(UNIT)).into()),
        Err(_) => ((value % u128::from(UNIT)) as u16, value / u128::from(UNIT)),
    };
    (last * (NUMERIC_BASE / UNIT), rest)
}
